// Several buffers in a kernel's dynamic shared memory, each aligned as it needs.
#pragma once

#include <coalesce/device/view/make_view.hpp>
#include <coalesce/layout/regions.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {

/// The buffers, in this order. `bytes_needed<Scratch>()` is the launch's figure, and `region<Scratch, I>()` a buffer.
template <class... Buffers>
struct dynamic_shared {};

namespace detail::views {

/// CUDA aligns dynamic shared memory to 16 bytes, and further if its declaration asks.
inline constexpr integer usual_alignment = 16;
inline constexpr integer greatest_alignment = 1024;

template <class Buffer, class... Values>
constexpr auto find_region_mistake() {
  if constexpr (!is_fine<size_mistake<Buffer, Values...>>) {
    return first_mistake_of<size_mistake<Buffer, Values...>>{};
  } else {
    return first_mistake_of<unless<Buffer::traits::space == space::shared, why::storage_is_in_another_memory_space>,
                            unless<alignment_to_give<Buffer> <= greatest_alignment,
                                   why::storage_is_not_aligned_as_the_buffer_promises<
                                       aligned_to<greatest_alignment>, aligned_to<alignment_to_give<Buffer>>>>>{};
  }
}

template <class... Buffers>
struct sized<dynamic_shared<Buffers...>> {
  template <class... Values>
  struct mistake : first_mistake_of<typename decltype(find_region_mistake<Buffers, Values...>())::type...> {};

  struct placed : carved<number<0>, mp::mp_list<>, Buffers...> {
    // Alignments are powers of two, so the highest bit of their OR is the largest.
    static constexpr integer alignment = power_of_two_above((usual_alignment | ... | alignment_to_give<Buffers>)) / 2;
  };
};

template <class Scratch, std::size_t Which, class... Values>
struct region_mistake : first_mistake_of<why::not_dynamic_shared<Scratch>> {};
template <class... Buffers, std::size_t Which, class... Values>
struct region_mistake<dynamic_shared<Buffers...>, Which, Values...>
    : first_mistake_of<
          unless<(Which < sizeof...(Buffers)), why::no_such_region<why::index<Which>, why::extent<sizeof...(Buffers)>>>,
          size_mistake<dynamic_shared<Buffers...>, Values...>> {};

#ifndef __CUDACC_RTC__
/// Stands in for a block's dynamic shared memory on the host, beside `simulated_thread`.
inline thread_local char* simulated_shared_memory = nullptr;
#endif

/// Every kernel in a file pads its static shared memory to the largest alignment of these declarations, so each asks
/// only for what it needs. Each alignment needs its own name.
#define COALESCE_DETAIL_REGIONS(bytes)                                             \
  if constexpr (Alignment == (bytes)) {                                            \
    extern __shared__ __align__(bytes) char coalesce_regions_aligned_to_##bytes[]; \
    return coalesce_regions_aligned_to_##bytes;                                    \
  }

template <integer Alignment>
COALESCE_DETAIL_INLINE char* dynamic_shared_memory([[maybe_unused]] std::size_t needed) {
#ifdef __CUDA_ARCH__
  if constexpr (verifies) {
    unsigned given = 0;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(given));
    if (given < needed)
      broken("coalesce: the launch gave %lld bytes of dynamic shared memory, of %lld\n", given, needed);
  }
  COALESCE_DETAIL_REGIONS(16)
  COALESCE_DETAIL_REGIONS(32)
  COALESCE_DETAIL_REGIONS(64)
  COALESCE_DETAIL_REGIONS(128)
  COALESCE_DETAIL_REGIONS(256)
  COALESCE_DETAIL_REGIONS(512)
  COALESCE_DETAIL_REGIONS(1024)
#else
  return simulated_shared_memory;
#endif
}

#undef COALESCE_DETAIL_REGIONS

/// `Total` is the bytes of all the regions, as an expression.
template <class Buffer, class Total>
struct region_of {
  char* base;
};

template <class Buffer, class Total>
struct own_buffer<region_of<Buffer, Total>> {
  using type = Buffer;
};

template <class Buffer, class Total>
inline constexpr integer shared_bytes_behind<region_of<Buffer, Total>> = value_of<Total>;

template <class Buffer, class Owner, class Total>
struct memory_from<Buffer, region_of<Owner, Total>> {
  using type = one_base;
  using mistake = typename decltype(find_reuse_mistake<Buffer, Owner>())::type;

  COALESCE_DETAIL_INLINE static type from(region_of<Owner, Total> region) { return type{region.base}; }
};

}  // namespace detail::views

/// Where a region starts, in bytes, given the bound values of the run-time extents of all of them.
template <class Scratch, std::size_t Which, class... Values,
          detail::if_fine<typename detail::views::region_mistake<Scratch, Which, Values...>::type> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE constexpr std::size_t region_offset(Values... values) {
  using starts = typename detail::views::sized<Scratch>::placed::starts;
  return detail::views::size_from<detail::mp::mp_at_c<starts, Which>>(values...);
}
template <class Scratch, std::size_t Which, class... Values>
COALESCE_HOST_DEVICE detail::if_mistaken<typename detail::views::region_mistake<Scratch, Which, Values...>::type>
region_offset(Values...);

/// The memory of one region, for `view`.
template <class Scratch, std::size_t Which, class... Values,
          detail::if_fine<typename detail::views::region_mistake<Scratch, Which, Values...>::type> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE auto region(Values... values) {
  using placed = typename detail::views::sized<Scratch>::placed;
  return detail::views::region_of<detail::mp::mp_at_c<Scratch, Which>, typename placed::end>{
      detail::views::dynamic_shared_memory<placed::alignment>(bytes_needed<Scratch>(values...)) +
      region_offset<Scratch, Which>(values...)};
}
template <class Scratch, std::size_t Which, class... Values>
COALESCE_HOST_DEVICE detail::if_mistaken<typename detail::views::region_mistake<Scratch, Which, Values...>::type>
region(Values...);

}  // namespace coalescing

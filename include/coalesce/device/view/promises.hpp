// Verifies, in a debug build, the assumptions that a proof made about the launch and the memory. ledger.hpp verifies
// values. With NDEBUG, none of this is instantiated.
#pragma once

#include <coalesce/device/view/compute.hpp>
#include <coalesce/hardware/request.hpp>
#include <coalesce/index/evaluate.hpp>
#include <coalesce/layout/shapes.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

#ifndef COALESCE_VERIFY
#ifdef NDEBUG
#define COALESCE_VERIFY 0
#elif defined(__CUDACC_DEBUG__)
#define COALESCE_VERIFY 2
#else
#define COALESCE_VERIFY 1
#endif
#endif

#include <cstdio>
#include <cstdlib>

#ifdef __CUDA_ARCH__
#define COALESCE_DETAIL_COLD __noinline__
#else
#define COALESCE_DETAIL_COLD
#endif

namespace coalescing::detail::views {

inline constexpr bool verifies = COALESCE_VERIFY != 0;

/// Verifying every access makes a kernel many times slower, so device code does it only with COALESCE_VERIFY=2.
#ifdef __CUDA_ARCH__
inline constexpr bool verifies_each_use = COALESCE_VERIFY >= 2;
#else
inline constexpr bool verifies_each_use = verifies;
#endif

/// Prints one line and ends the kernel, or the program.
template <class... Figures>
COALESCE_HOST_DEVICE COALESCE_DETAIL_COLD void report_broken(const char* format, Figures... figures) {
#ifdef __CUDA_ARCH__
  unsigned lanes_below = 0;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes_below));
  const unsigned together = __activemask();
  if ((together & lanes_below) == 0) printf(format, figures...);
  __syncwarp(together);
  __trap();
#else
  std::fprintf(stderr, format, figures...);
  std::abort();
#endif
}

/// Whether to trap without printing, for kernels that cannot afford a function call. interop/hopper.hpp specializes
/// this.
template <class... Figures>
struct breaks_in_silence : std::false_type {};

/// A `char` is for `%c`, and every other figure for `%lld`.
template <class... Figures>
COALESCE_DETAIL_INLINE void broken([[maybe_unused]] const char* format, [[maybe_unused]] Figures... figures) {
#ifdef __CUDA_ARCH__
  if constexpr (breaks_in_silence<Figures...>::value)
    __trap();
  else
#endif
    report_broken(format, static_cast<std::conditional_t<std::is_same_v<Figures, char>, int, integer>>(figures)...);
  COALESCE_DETAIL_UNREACHABLE();  // so that no register is kept for after the call
}

template <integer SizeX, integer SizeY, integer SizeZ>
COALESCE_DETAIL_INLINE bool is_shape(const int* size, block_shape<SizeX, SizeY, SizeZ> /*shape*/) {
  return size[0] == SizeX && size[1] == SizeY && size[2] == SizeZ;
}

template <class... Shapes>
COALESCE_DETAIL_INLINE void verify_block(block_shapes<Shapes...> /*stated*/) {
  const thread_place here = this_thread();
  const int* size = here.block_size;
  if (sizeof...(Shapes) != 0 && !(is_shape(size, Shapes{}) || ...))
    broken("coalesce: the block is %lld x %lld x %lld, which is not the stated shape\n", size[0], size[1], size[2]);
}

/// A proof for a grid covers every smaller grid, unless an expression uses the grid's size. `ledger` checks that case.
template <class Launch>
COALESCE_DETAIL_INLINE void verify_launch() {
  if constexpr (verifies) {
    verify_block(typename Launch::blocks{});
    if constexpr (Launch::grid::kind == grid_kind::fixed) {
      constexpr triple stated = Launch::grid::size;
      const thread_place here = this_thread();
      const int* size = here.grid_size;
      if (size[0] > stated.x || size[1] > stated.y || size[2] > stated.z)
        broken("coalesce: the grid is %lld x %lld x %lld, which is more than stated\n", size[0], size[1], size[2]);
    }
  }
}

/// Gives each size that holds no value the one that a view was given.
template <class Launch, class Given>
struct given_sizes {
  const Given& given;

  template <class Tag>
  COALESCE_DETAIL_INLINE integer operator()(Tag /*size*/) const {
    return value_in<Launch>(expr<Tag>{}, given);
  }
};

template <class Launch, class Condition, class Given>
COALESCE_DETAIL_INLINE void verify_fact([[maybe_unused]] Condition condition, [[maybe_unused]] const Given& given) {
  if constexpr (verifies) {
    if (evaluate_or(0, condition, given_sizes<Launch, Given>{given}) == 0)
      broken("coalesce: the sizes do not meet a fact that `given` states%c", '\n');
  }
}

/// Of a view's settings, only a `grid_of` is verified here.
template <class Launch, class Setting, class Given>
COALESCE_DETAIL_INLINE void verify_grid(const Setting& /*setting*/, const Given& /*given*/) {}
template <class Launch, class... Sizes, class Given>
COALESCE_DETAIL_INLINE void verify_grid([[maybe_unused]] const sized_grid<Sizes...>& grid,
                                        [[maybe_unused]] const Given& given) {
  if constexpr (verifies) {
    const given_sizes<Launch, Given> sizes{given};
    const integer stated[] = {evaluate_or(0, grid.along_x, sizes), evaluate_or(0, grid.along_y, sizes),
                              evaluate_or(0, grid.along_z, sizes)};
    const thread_place here = this_thread();
    const int* size = here.grid_size;
    if (size[0] != stated[0] || size[1] != stated[1] || size[2] != stated[2])
      broken("coalesce: the grid is %lld x %lld x %lld, but grid_of gives %lld x %lld x %lld\n", size[0], size[1],
             size[2], stated[0], stated[1], stated[2]);
  }
}

template <class Traits>
COALESCE_DETAIL_INLINE void verify_alignment(const void* base) {
  const auto offset = static_cast<integer>(reinterpret_cast<std::size_t>(base) % Traits::base_alignment);
  if (offset != Traits::base_offset)
    broken("coalesce: the base is %lld bytes past a multiple of %lld, but the buffer says %lld: state aligned_to\n",
           offset, Traits::base_alignment, Traits::base_offset);
}

/// Verifies that a pointer has the memory space and the alignment that its buffer declares.
template <class Traits>
COALESCE_DETAIL_INLINE void verify_base(const void* base) {
#ifdef __CUDA_ARCH__
  const bool right = Traits::space == space::shared     ? __isShared(base) != 0
                     : Traits::space == space::constant ? __isShared(base) == 0 && __isLocal(base) == 0
                                                        : __isGlobal(base) != 0 || base == nullptr;
  if (!right)
    broken("coalesce: the pointer %llx is not in the buffer's memory space\n", reinterpret_cast<std::size_t>(base));
#endif
  verify_alignment<Traits>(base);
}

template <class Layout>
inline constexpr bool is_pitched = Layout::in_bytes;
template <class Pitch>
inline constexpr bool is_pitched<pitched_by<Pitch>> = true;

/// Rows longer than the pitch overlap, and the last overruns the allocation. A const buffer may overlap on purpose.
template <class Traits, class Launch, class Given>
COALESCE_DETAIL_INLINE void verify_pitch([[maybe_unused]] const Given& given) {
  using columns = mp::mp_back<typename Traits::extents>;
  if constexpr (is_pitched<typename Traits::layout> && !Traits::is_const &&
                !std::is_same_v<columns, number<unbounded>>) {
    using row = decltype(Traits::offset(number<0>{}, columns{}));
    using pitch = decltype(Traits::offset(number<1>{}, number<0>{}));
    if constexpr (is_fine<missing_values<Given, row, pitch>>) {
      const integer length = value_in<Launch>(row{}, given);
      const integer step = value_in<Launch>(pitch{}, given);
      if (length > step) broken("coalesce: a row of %lld is longer than the pitch, %lld\n", length, step);
    }
  }
}

}  // namespace coalescing::detail::views

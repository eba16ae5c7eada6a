// CuTe's thread-value layouts and tiled copies as accesses.
#pragma once

#include <coalesce/analysis/access.hpp>
#include <coalesce/interop/cute/atoms.hpp>
#include <coalesce/interop/cute/partition.hpp>
#include <coalesce/interop/cute/stand_in.hpp>
#include <coalesce/interop/cute/tensors.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class> struct not_a_tiled_copy_or_a_thread_value_layout;
template <class> struct not_a_width_or_a_tile;
template <class, class> struct no_such_dimension;
struct buffer_has_no_static_shape_so_give_tile_of;
struct copy_picks_its_own_width_so_state_it;
struct ends_of_the_copy_differ_in_shape;
// clang-format on
}  // namespace why

namespace detail {

template <class Thread>
struct thread_slice {};

/// The options that follow a copy. Those that are not stated are a width of 0, and `void`.
template <class Width, class Tile, class Thread, class... Options>
struct copy_options {
  static constexpr integer width = value_of<Width>;
  using tile = Tile;
  using thread = Thread;
  using mistake = void;
};
template <class Width, class Tile, class Thread, class Next, class... Rest>
struct copy_options<Width, Tile, Thread, Next, Rest...> : copy_options<operand_or<Next, Width>, Tile, Thread, Rest...> {
  using mistake = first_mistake<unless<is_fine<width_mistake<Next>>, why::not_a_width_or_a_tile<Next>>,
                                unless<value_of<Width> == 0, why::not_a_width_or_a_tile<Next>>,
                                typename copy_options<operand_or<Next, Width>, Tile, Thread, Rest...>::mistake>;
};
template <class Width, class Thread, class Extents, class Origin, class... Rest>
struct copy_options<Width, void, Thread, tile_region<Extents, Origin>, Rest...>
    : copy_options<Width, tile_region<Extents, Origin>, Thread, Rest...> {};
template <class Width, class Tile, class Thread, class... Rest>
struct copy_options<Width, Tile, void, thread_slice<Thread>, Rest...> : copy_options<Width, Tile, Thread, Rest...> {};

/// An argument's mistake is deferred to the analysis, like a variable's.
template <class Type>
using operand_or_mistake = operand_or<Type, expr<mistaken_tag<typename with_short_names<operand_mistake<Type>>::type>>>;

template <class Buffer, class Tile>
struct tile_region_mistake
    : first_mistake_of<unless<mp::mp_all_of<typename Buffer::traits::extents, is_static_extent>::value,
                              why::buffer_has_no_static_shape_so_give_tile_of>> {};
template <class Buffer, class Extents, class... Origin>
struct tile_region_mistake<Buffer, tile_region<Extents, mp::mp_list<Origin...>>>
    : first_mistake_of<place_mistake<Buffer, Origin...>> {};

template <op Op, class Buffer, class Tile>
constexpr auto find_end_mistake() {
  if constexpr (!is_buffer<Buffer>) {
    return first_mistake_of<why::not_a_buffer<Buffer>>{};
  } else {
    return first_mistake_of<typename Buffer::traits::mistake, typename tile_region_mistake<Buffer, Tile>::type,
                            typename operation_mistake<Op, 0, Buffer>::type>{};
  }
}

template <class Mistake, class Access = void>
struct access_or_mistake {
  using mistake = typename with_short_names<Mistake>::type;
  using type = Access;
};

#if (defined(__NVCC__) || defined(__CUDA__)) && !defined(__CUDA_ARCH__)
inline constexpr bool in_host_pass = true;
#else
inline constexpr bool in_host_pass = false;
#endif

/// A copy into `To` from `From`. Either may be `void`, for registers.
template <class To, class From, class Copy, class... Options>
constexpr auto describe_partition() {
  constexpr bool loads = std::is_void_v<To>;
  constexpr bool is_async = !loads && !std::is_void_v<From>;
  using buffer = std::conditional_t<loads, From, To>;
  using source = std::conditional_t<is_async, From, buffer>;
  using said = copy_options<number<0>, void, void, Options...>;
  using tile = std::conditional_t<is_async, void, typename said::tile>;
  using atom = atom_of<Copy>;
  using bad_argument =
      first_mistake<unless<atom::is_a_copy, why::not_a_tiled_copy_or_a_thread_value_layout<Copy>>,
                    typename said::mistake,
                    typename decltype(find_end_mistake < loads ? op::load : op::store, buffer, tile > ())::type,
                    typename decltype(find_end_mistake<op::load, source, typename said::tile>())::type>;
  using bad_atom =
      first_mistake<typename atom::template mistake<is_async>,
                    unless<said::width != 0 || !atom::picks_its_width, why::copy_picks_its_own_width_so_state_it>>;

  if constexpr (in_host_pass && atom::picks_its_width && is_fine<bad_argument> && !is_fine<bad_atom>) {
    return access_or_mistake<void, stand_in_copy>{};
  } else if constexpr (!is_fine<first_mistake<bad_argument, bad_atom>>) {
    return access_or_mistake<first_mistake<bad_argument, bad_atom>>{};
  } else {
    constexpr op operation = loads ? atom::reads : atom::writes;
    constexpr integer width = said::width != 0 ? said::width : atom::width;
    constexpr integer vector = said::width != 0 ? said::width : most(width, atom::vector_bytes);
    constexpr int matrices = is_matrix(operation) ? atom::matrices : 0;
    constexpr bool by_own_index = std::is_void_v<typename said::thread>;
    using thread = std::conditional_t<by_own_index, builtin_expr<builtin::thread_index>, typename said::thread>;
    using near_end = copy_end<loads, buffer, Copy, width, thread, tile>;
    using far_end =
        std::conditional_t<is_async, copy_end<true, source, Copy, width, thread, typename said::tile>, near_end>;
    constexpr bool is_to_shared_from_global =
        near_end::traits::space == space::shared && far_end::traits::space == space::global;
    // Further dimensions at one end are pipeline stages.
    constexpr std::size_t rank = least(near_end::traits::rank, far_end::traits::rank);
    constexpr bool same_shape =
        std::is_same_v<mp::mp_take_c<typename near_end::shape, rank>, mp::mp_take_c<typename far_end::shape, rank>>;
    using instruction =
        site<operation, typename near_end::place, matrices, std::conditional_t<is_async, typename far_end::place, void>,
             std::conditional_t<atom::fills_with_zeros, always, void>>;
    using block = std::conditional_t<by_own_index, block_shapes<block_shape<near_end::threads, 1, 1>>, block_shapes<>>;
    return access_or_mistake<
        first_mistake<unless<loads ? atom::reads_memory : atom::writes_memory, why::that_end_of_this_copy_is_registers>,
                      unless<!is_async || is_to_shared_from_global,
                             why::copy_async_takes_a_bare_shared_store_and_a_bare_global_load>,
                      unless<same_shape, why::ends_of_the_copy_differ_in_shape>,
                      typename near_end::template vector_mistake<vector>,
                      typename far_end::template vector_mistake<vector>>,
        access<instruction, width, always, block>>{};
  }
}

template <class To, class From, class... Arguments>
struct partitioned
    : decltype(describe_partition<typename as_buffer<To>::type, typename as_buffer<From>::type, Arguments...>()) {};

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
// For an incomplete result type, nvcc prints the whole signature with CuTe's types in it. So under nvcc the result is a
// small dummy copy that carries the mistake, which the first query reports.
template <class Mistake>
using mistaken_copy =
    access<site<op::copy_async, place_of<shared<int>, number<0>>, 0, place_of<global<int>, number<0>>>, 0,
           expr<mistaken_tag<if_mistaken<Mistake>>>, block_shapes<block_shape<1, 1, 1>>>;
#define COALESCE_DETAIL_MISTAKEN_COPY \
  { return {}; }
#else
template <class Mistake>
using mistaken_copy = if_mistaken<Mistake>;
#define COALESCE_DETAIL_MISTAKEN_COPY ;
#endif

template <int Dimension, class Access>
struct coordinate_in : mp::mp_identity<number<0>> {};
template <int Dimension, class Site, integer Width, class... Rest>
struct coordinate_in<Dimension, access<Site, Width, Rest...>> {
  static constexpr int rank = Site::place::traits::rank;
  using missing = expr<mistaken_tag<why::no_such_dimension<why::dimension<Dimension>, why::limit<rank>>>>;
  using type = mp::mp_at_c<mp::mp_push_back<typename Site::place::coordinates, missing>,
                           (Dimension >= 0 && Dimension < rank ? Dimension : rank)>;
};

}  // namespace detail

/// The tile of a CuTe shape at these tile coordinates, as `cute::local_tile` takes them.
template <class... Extents, class... Tiles>
COALESCE_HOST_DEVICE constexpr auto tile_of(cute::tuple<Extents...> /*shape*/, Tiles... /*coordinates*/) {
  static_assert(sizeof...(Extents) == sizeof...(Tiles), "coalesce: tile_of takes one coordinate for each extent");
  return detail::tile_region<
      detail::mp::mp_list<detail::operand_type<Extents>...>,
      detail::mp::mp_list<decltype(detail::operand_or_mistake<Tiles>{} * detail::operand_type<Extents>{})...>>{};
}

/// What the kernel gives to `get_slice`, where that is not the thread's index: `slice_of(tx - c<128>)`.
template <class Thread>
COALESCE_HOST_DEVICE constexpr detail::thread_slice<detail::operand_or_mistake<Thread>> slice_of(Thread /*thread*/) {
  return {};
}

/// One of an access's indices, for a guard: what partitioning CuTe's identity tensor gives a kernel.
template <int Dimension, class Access,
          std::enable_if_t<detail::is_access<Access> || std::is_same_v<Access, detail::stand_in_copy>, int> = 0>
COALESCE_HOST_DEVICE constexpr typename detail::coordinate_in<Dimension, Access>::type coordinate_of(
    Access /*access*/) {
  return {};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and template parameter lists
#define COALESCE_DETAIL_ACCESS_BY(name, to, from, ...)                                                             \
  template <__VA_ARGS__, class Copy, class... Options,                                                             \
            detail::if_fine<typename detail::partitioned<to, from, Copy, Options...>::mistake> = 0>                \
  COALESCE_HOST_DEVICE constexpr typename detail::partitioned<to, from, Copy, Options...>::type name(Copy,         \
                                                                                                     Options...) { \
    return {};                                                                                                     \
  }                                                                                                                \
  template <__VA_ARGS__, class Copy, class... Options>                                                             \
  COALESCE_HOST_DEVICE constexpr detail::mistaken_copy<                                                            \
      typename detail::partitioned<to, from, Copy, Options...>::mistake>                                           \
  name(Copy, Options...) COALESCE_DETAIL_MISTAKEN_COPY
// NOLINTEND(bugprone-macro-parentheses)

// Each takes a buffer or the type of a tensor; a `TiledCopy` or a thread-value layout; and then, in any order, a width
// in bytes, a `tile_of` and a `slice_of`.
COALESCE_DETAIL_ACCESS_BY(load_by, void, From, class From)
COALESCE_DETAIL_ACCESS_BY(store_by, To, void, class To)
/// `cp.async`, at both of its ends. The tile is one of `From`.
COALESCE_DETAIL_ACCESS_BY(copy_by, To, From, class To, class From)

#undef COALESCE_DETAIL_ACCESS_BY
#undef COALESCE_DETAIL_MISTAKEN_COPY

}  // namespace coalescing

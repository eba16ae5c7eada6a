// CuTe's thread-value layouts and tiled copies as accesses.
//
// CuTe partitions a tensor of coordinates, and the result becomes one index expression for each dimension. So the
// access names logical elements, as any other does, and can be tried on another layout.
#pragma once

#include <coalesce/analysis/access.hpp>
#include <coalesce/interop/cute/atoms.hpp>
#include <coalesce/interop/cute/layouts.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class> struct not_a_tiled_copy_or_a_thread_value_layout;
template <class> struct not_a_width_or_a_tile;
template <class> struct values_are_not_neighbours_in_memory;
struct buffer_has_no_static_shape_so_give_tile_of;
struct copy_picks_its_own_width_so_state_it;
struct ends_of_the_copy_differ_in_shape;
// clang-format on
}  // namespace why

namespace detail {

template <class Extents, class Origin>
struct tile_region {};

/// The options that follow a copy: a width of 0 and a tile of `void` are not stated.
template <class Width, class Tile, class... Options>
struct copy_options {
  static constexpr integer width = value_of<Width>;
  using tile = Tile;
  using mistake = void;
};
template <class Width, class Tile, class Next, class... Rest>
struct copy_options<Width, Tile, Next, Rest...> : copy_options<mp::mp_eval_or<Width, operand, Next>, Tile, Rest...> {
  using mistake = first_mistake<unless<is_fine<width_mistake<Next>>, why::not_a_width_or_a_tile<Next>>,
                                typename copy_options<Width, Tile, Rest...>::mistake>;
};
template <class Width, class Tile, class Extents, class Origin, class... Rest>
struct copy_options<Width, Tile, tile_region<Extents, Origin>, Rest...>
    : copy_options<Width, tile_region<Extents, Origin>, Rest...> {};

template <class Extent>
using is_static_extent = mp::mp_bool<is_number<Extent> && value_of<Extent> != unbounded>;

/// The threads, the values and the repeats of a copy over a shape, as a CuTe layout whose strides name dimensions.
template <bool IsSource, class Atom, class Values, class Tiler, class Shape>
auto partition(cute::TiledCopy<Atom, Values, Tiler> copy, Shape shape) {
  if constexpr (IsSource) {
    return copy.tidfrg_S(cute::make_identity_tensor(shape)).layout();
  } else {
    return copy.tidfrg_D(cute::make_identity_tensor(shape)).layout();
  }
}
template <bool IsSource, class ThreadsAndValues, class Strides, class Shape>
auto partition(cute::Layout<ThreadsAndValues, Strides> layout, Shape shape) {
  const auto placed = cute::make_identity_layout(shape).compose(layout);
  return cute::make_layout(cute::get<0>(placed), cute::take<1, decltype(layout)::rank>(placed),
                           cute::Layout<cute::_1, cute::_0>{});
}

template <int Dimension, class Stride>
inline constexpr integer step_along = 0;
template <int Dimension, auto Step>
inline constexpr integer step_along<Dimension, cute::ScaledBasis<cute::C<Step>, Dimension>> = Step;

/// One mode of a partition.
template <class Shape, class Stride, class Extents = typename flat<Shape>::type,
          class Strides = typename flat<Stride>::type>
struct spread;
template <class Shape, class Stride, class... Extents, class... Strides>
struct spread<Shape, Stride, mp::mp_list<Extents...>, mp::mp_list<Strides...>> {
  static constexpr integer size = (integer{1} * ... * Extents::value);
  template <int Dimension>
  using along = typename take_digits<mp::mp_list<>, mp::mp_list<Extents...>, numbers<step_along<Dimension, Strides>...>,
                                     mp::mp_list<>>::type;
};

template <char Name, integer End, integer Step = 1>
using counter = std::conditional_t<End <= Step, number<0>, loop_expr<Name, 0, End, Step>>;

/// Where the threads of a copy point, in vectors of `Length` values.
template <class Partition, integer Length>
struct pointers;
template <class ThreadShape, class ValueShape, class RepeatShape, class ThreadStride, class ValueStride,
          class RepeatStride, integer Length>
struct pointers<cute::Layout<cute::tuple<ThreadShape, ValueShape, RepeatShape>,
                             cute::tuple<ThreadStride, ValueStride, RepeatStride>>,
                Length> {
  using threads = spread<ThreadShape, ThreadStride>;
  using values = spread<ValueShape, ValueStride>;
  using repeats =
      mp::mp_transform<spread, typename top_modes<RepeatShape>::type, typename top_modes<RepeatStride>::type>;

  template <int Dimension>
  static constexpr bool are_neighbours =
      mode_traits<typename values::template along<Dimension>>::facts.run % Length == 0;

  template <int Dimension, class Origin>
  static constexpr auto coordinate(Origin origin) {
    const auto own = detail::sum(
        detail::offset_along(typename threads::template along<Dimension>{}, builtin_expr<builtin::thread_index>{}),
        detail::offset_along(typename values::template along<Dimension>{}, counter<'v', values::size, Length>{}));
    return detail::sum(detail::sum(origin, own), repeated<Dimension>(repeats{}));
  }

 private:
  template <int Dimension, char Name = '0'>
  static constexpr number<0> repeated(mp::mp_list<> /*modes*/) {
    return {};
  }
  template <int Dimension, char Name = '0', class First, class... Rest>
  static constexpr auto repeated(mp::mp_list<First, Rest...> /*modes*/) {
    return detail::sum(detail::offset_along(typename First::template along<Dimension>{}, counter<Name, First::size>{}),
                       repeated<Dimension, Name + 1>(mp::mp_list<Rest...>{}));
  }
};

/// One end of a copy: the place in `Buffer`, within a tile of it, or all of it if that is `void`.
template <bool IsSource, class Buffer, class Copy, integer Width, class Tile,
          class Dimensions = mp::make_integer_sequence<int, Buffer::traits::rank>>
struct copy_end : copy_end<IsSource, Buffer, Copy, Width, tile_region<typename Buffer::traits::extents, void>> {};
template <bool IsSource, class Buffer, class Copy, integer Width, class... Extents, class Origin, int... Dimensions>
struct copy_end<IsSource, Buffer, Copy, Width, tile_region<mp::mp_list<Extents...>, Origin>,
                mp::integer_sequence<int, Dimensions...>> {
  using traits = typename Buffer::traits;
  using at = pointers<decltype(detail::partition<IsSource>(std::declval<Copy>(),
                                                           cute::Shape<cute::Int<int{value_of<Extents>}>...>{})),
                      most(1, Width / integer{sizeof(typename traits::element)})>;
  using shape = mp::mp_list<Extents...>;
  using origin = std::conditional_t<std::is_void_v<Origin>, mp::mp_repeat_c<numbers<0>, traits::rank>, Origin>;

  using place = place_of<Buffer, decltype(at::template coordinate<Dimensions>(mp::mp_at_c<origin, Dimensions>{}))...>;
  using mistake =
      unless<at::template are_neighbours<traits::fastest>, why::values_are_not_neighbours_in_memory<why::width<Width>>>;
  using block = block_shapes<block_shape<at::threads::size, 1, 1>>;
};

template <class Buffer, class Tile>
struct region_mistake
    : first_mistake_of<unless<mp::mp_all_of<typename Buffer::traits::extents, is_static_extent>::value,
                              why::buffer_has_no_static_shape_so_give_tile_of>> {};
template <class Buffer, class Extents, class... Origin>
struct region_mistake<Buffer, tile_region<Extents, mp::mp_list<Origin...>>>
    : first_mistake_of<place_mistake<Buffer, Origin...>> {};

template <op Op, class Buffer, class Tile>
constexpr auto find_end_mistake() {
  if constexpr (!is_buffer<Buffer>) {
    return first_mistake_of<why::not_a_buffer<Buffer>>{};
  } else {
    return first_mistake_of<typename Buffer::traits::mistake, typename region_mistake<Buffer, Tile>::type,
                            typename operation_mistake<Op, 0, Buffer>::type>{};
  }
}

template <class Mistake, class Access = void>
struct access_or_mistake {
  using mistake = Mistake;
  using type = Access;
};

/// A copy into `To` from `From`. Either may be `void`, for registers.
template <class To, class From, class Copy, class... Options>
constexpr auto describe_partition() {
  constexpr bool loads = std::is_void_v<To>;
  constexpr bool is_async = !loads && !std::is_void_v<From>;
  using buffer = std::conditional_t<loads, From, To>;
  using source = std::conditional_t<is_async, From, buffer>;
  using said = copy_options<number<0>, void, Options...>;
  using tile = std::conditional_t<is_async, void, typename said::tile>;
  using atom = atom_of<Copy>;
  using mistake =
      first_mistake<unless<atom::is_a_copy, why::not_a_tiled_copy_or_a_thread_value_layout<Copy>>,
                    typename said::mistake,
                    typename decltype(find_end_mistake < loads ? op::load : op::store, buffer, tile > ())::type,
                    typename decltype(find_end_mistake<op::load, source, typename said::tile>())::type,
                    typename atom::template mistake<is_async>,
                    unless<said::width != 0 || !atom::picks_its_width, why::copy_picks_its_own_width_so_state_it>>;

  if constexpr (!is_fine<mistake>) {
    return access_or_mistake<mistake>{};
  } else {
    constexpr op operation = loads ? atom::reads : atom::writes;
    constexpr integer width = said::width != 0 ? said::width : atom::width;
    constexpr int matrices = is_matrix(operation) ? atom::matrices : 0;
    using near = copy_end<loads, buffer, Copy, width, tile>;
    using far = std::conditional_t<is_async, copy_end<true, source, Copy, width, typename said::tile>, near>;
    using far_place = std::conditional_t<is_async, typename far::place, void>;
    constexpr bool is_to_shared_from_global =
        near::traits::space == space::shared && far::traits::space == space::global;
    // Further dimensions at one end are pipeline stages.
    constexpr std::size_t rank = least(near::traits::rank, far::traits::rank);
    constexpr bool same_shape =
        std::is_same_v<mp::mp_take_c<typename near::shape, rank>, mp::mp_take_c<typename far::shape, rank>>;
    return access_or_mistake<
        first_mistake<unless<loads ? atom::reads_memory : atom::writes_memory, why::that_end_of_this_copy_is_registers>,
                      unless<!is_async || is_to_shared_from_global,
                             why::copy_async_takes_a_bare_shared_store_and_a_bare_global_load>,
                      unless<same_shape, why::ends_of_the_copy_differ_in_shape>, typename near::mistake,
                      typename far::mistake>,
        access<site<operation, typename near::place, matrices, far_place>, width, always, typename near::block>>{};
  }
}

template <class To, class From, class... Arguments>
using partitioned = decltype(describe_partition<To, From, Arguments...>());

}  // namespace detail

/// The tile of a CuTe shape at these tile coordinates, as `cute::local_tile` takes them.
template <class... Extents, class... Tiles>
COALESCE_HOST_DEVICE constexpr auto tile_of(cute::tuple<Extents...> /*shape*/, Tiles... /*coordinates*/) {
  static_assert(sizeof...(Extents) == sizeof...(Tiles), "coalesce: tile_of takes one coordinate for each extent");
  return detail::tile_region<detail::mp::mp_list<detail::operand<Extents>...>,
                             detail::mp::mp_list<decltype(Tiles{} * detail::operand<Extents>{})...>>{};
}

/// One of an access's indices, for a guard: what partitioning CuTe's identity tensor gives a kernel.
template <int Dimension, class Access>
COALESCE_HOST_DEVICE constexpr auto coordinate_of(Access /*access*/) {
  using coordinates = typename Access::site::place::coordinates;
  static_assert(Dimension >= 0 && Dimension < int{detail::mp::mp_size<coordinates>::value},
                "coalesce: coordinate_of takes one of the buffer's dimensions, from 0");
  return detail::mp::mp_at_c<coordinates, Dimension>{};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and template parameter lists
#define COALESCE_DETAIL_ACCESS_BY(name, to, from, ...)                                                             \
  template <__VA_ARGS__, class Copy, class... Options,                                                             \
            detail::if_fine<typename detail::partitioned<to, from, Copy, Options...>::mistake> = 0>                \
  COALESCE_HOST_DEVICE constexpr typename detail::partitioned<to, from, Copy, Options...>::type name(Copy,         \
                                                                                                     Options...) { \
    return {};                                                                                                     \
  }                                                                                                                \
  template <__VA_ARGS__, class Copy, class... Options,                                                             \
            class Why = detail::if_mistaken<typename detail::partitioned<to, from, Copy, Options...>::mistake>>    \
  COALESCE_HOST_DEVICE Why name(Copy, Options...);
// NOLINTEND(bugprone-macro-parentheses)

// Each takes a `TiledCopy` or a thread-value layout, and then a width in bytes, a `tile_of`, or both.
COALESCE_DETAIL_ACCESS_BY(load_by, void, From, class From)
COALESCE_DETAIL_ACCESS_BY(store_by, To, void, class To)
/// `cp.async`, at both of its ends. The tile is one of `From`.
COALESCE_DETAIL_ACCESS_BY(copy_by, To, From, class To, class From)

#undef COALESCE_DETAIL_ACCESS_BY

}  // namespace coalescing

// The addresses of each thread of a tiled copy.
//
// CuTe partitions a tensor of coordinates, and the result becomes one index expression for each dimension. So the
// access names logical elements, as any other does, and can be tried on another layout.
#pragma once

#include <coalesce/interop/cute/layouts.hpp>
#include <coalesce/layout/place.hpp>

namespace coalescing {
namespace why {
template <class>
struct values_are_not_neighbours_in_memory;
}

namespace detail {

template <class Extents, class Origin>
struct tile_region {};

template <class Extent>
using is_static_extent = mp::mp_bool<is_number<Extent> && value_of<Extent> != unbounded>;

/// The threads, the values and the repeats of a copy over a shape, as a CuTe layout whose strides name dimensions.
template <bool IsSource, class Atom, class Values, class Tiler, class Shape>
auto partition_by(cute::TiledCopy<Atom, Values, Tiler> copy, Shape shape) {
  if constexpr (IsSource) {
    return copy.tidfrg_S(cute::make_identity_tensor(shape)).layout();
  } else {
    return copy.tidfrg_D(cute::make_identity_tensor(shape)).layout();
  }
}
template <bool IsSource, class ThreadsAndValues, class Strides, class Shape>
auto partition_by(cute::Layout<ThreadsAndValues, Strides> layout, Shape shape) {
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
using counter_up_to = std::conditional_t<End <= Step, number<0>, loop_expr<Name, 0, End, Step>>;

/// Where the threads of a copy point, in vectors of `Length` values. `Thread` is what the kernel gives to `get_slice`.
template <class Partition, integer Length, class Thread>
struct pointers;
template <class ThreadShape, class ValueShape, class RepeatShape, class ThreadStride, class ValueStride,
          class RepeatStride, integer Length, class Thread>
struct pointers<cute::Layout<cute::tuple<ThreadShape, ValueShape, RepeatShape>,
                             cute::tuple<ThreadStride, ValueStride, RepeatStride>>,
                Length, Thread> {
  using threads = spread<ThreadShape, ThreadStride>;
  using values = spread<ValueShape, ValueStride>;
  using repeats =
      mp::mp_transform<spread, typename top_modes<RepeatShape>::type, typename top_modes<RepeatStride>::type>;

  template <int Dimension>
  static constexpr integer neighbours = mode_traits<typename values::template along<Dimension>>::facts.run;

  template <int Dimension, class Origin>
  static constexpr auto coordinate(Origin origin) {
    const auto own = detail::sum(
        detail::offset_along(typename threads::template along<Dimension>{}, Thread{}),
        detail::offset_along(typename values::template along<Dimension>{}, counter_up_to<'v', values::size, Length>{}));
    return detail::sum(detail::sum(origin, own), repeated<Dimension>(repeats{}));
  }

 private:
  template <int Dimension, char Name = '0'>
  static constexpr number<0> repeated(mp::mp_list<> /*modes*/) {
    return {};
  }
  template <int Dimension, char Name = '0', class First, class... Rest>
  static constexpr auto repeated(mp::mp_list<First, Rest...> /*modes*/) {
    return detail::sum(
        detail::offset_along(typename First::template along<Dimension>{}, counter_up_to<Name, First::size>{}),
        repeated<Dimension, Name + 1>(mp::mp_list<Rest...>{}));
  }
};

/// One end of a copy: the place in `Buffer`, within a tile of it, or all of it if that is `void`.
template <bool IsSource, class Buffer, class Copy, integer Width, class Thread, class Tile,
          class Dimensions = mp::make_integer_sequence<int, Buffer::traits::rank>>
struct copy_end : copy_end<IsSource, Buffer, Copy, Width, Thread, tile_region<typename Buffer::traits::extents, void>> {
};
template <bool IsSource, class Buffer, class Copy, integer Width, class Thread, class... Extents, class Origin,
          int... Dimensions>
struct copy_end<IsSource, Buffer, Copy, Width, Thread, tile_region<mp::mp_list<Extents...>, Origin>,
                mp::integer_sequence<int, Dimensions...>> {
  using traits = typename Buffer::traits;
  static constexpr integer element_bytes = sizeof(typename traits::element);
  using at = pointers<decltype(detail::partition_by<IsSource>(std::declval<Copy>(),
                                                              cute::Shape<cute::Int<int{value_of<Extents>}>...>{})),
                      most(1, Width / element_bytes), Thread>;
  using shape = mp::mp_list<Extents...>;
  using origin = std::conditional_t<std::is_void_v<Origin>, mp::mp_repeat_c<numbers<0>, traits::rank>, Origin>;

  using place = place_of<Buffer, decltype(at::template coordinate<Dimensions>(mp::mp_at_c<origin, Dimensions>{}))...>;
  template <integer Bytes>
  using vector_mistake = unless<at::template neighbours<traits::fastest> % most(1, Bytes / element_bytes) == 0,
                                why::values_are_not_neighbours_in_memory<why::width<Bytes>>>;
  static constexpr integer threads = at::threads::size;
};

}  // namespace detail
}  // namespace coalescing

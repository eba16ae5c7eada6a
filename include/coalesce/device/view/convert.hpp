// Copies a buffer into another layout, on the host. Every leaf keeps its bits; padding is not kept.
#pragma once

#include <coalesce/device/view/make_view.hpp>
#include <coalesce/support/error.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {

/// A conversion that would lose data. Nothing has been written.
class invalid_conversion : public detail::error_with_reason {
 public:
  using error_with_reason::error_with_reason;
};

namespace detail::views {

template <class Buffer>
struct read_only;
template <template <class...> class Space, class Element, class... Rest>
struct read_only<Space<Element, Rest...>> {
  using type = Space<const Element, Rest...>;
};

template <class To, class From, class ToMemory, class FromMemory, class... Values>
constexpr auto find_conversion_mistake(mp::mp_list<Values...> /*values*/) {
  using bad_buffer = first_mistake<buffer_mistake<To, Values...>, buffer_mistake<From, Values...>>;
  if constexpr (!is_fine<bad_buffer>) {
    return first_mistake_of<bad_buffer>{};
  } else {
    using extents = typename To::traits::extents;
    return first_mistake_of<
        unless<std::is_same_v<typename To::traits::element, typename From::traits::element> &&
                   std::is_same_v<extents, typename From::traits::extents>,
               why::conversion_needs_the_same_element_and_extents>,
        unless<!mp::mp_contains<extents, number<unbounded>>::value, why::conversion_needs_an_extent_for_each_dimension>,
        unless<!To::traits::is_const, why::store_to_a_const_buffer>, size_mistake<To, Values...>,
        size_mistake<From, Values...>, mp::mp_apply<missing_values, mp::mp_push_front<extents, pack<Values...>>>,
        opening_mistake<true, To, ToMemory, Values...>,
        opening_mistake<true, typename read_only<From>::type, FromMemory, Values...>>{};
  }
}
template <class To, class From, class ToMemory, class FromMemory, class... Values>
using conversion_mistake =
    typename decltype(find_conversion_mistake<To, From, ToMemory, FromMemory>(unbundled<Values...>{}))::type;

/// Numbers the elements of two host views, along the destination's fastest dimension first.
template <class ToView, class FromView>
struct conversion {
  using to_traits = typename decltype(ToView::frame)::buffer::traits;
  using from_traits = typename decltype(FromView::frame)::buffer::traits;
  using element = typename to_traits::element;
  static constexpr int rank = to_traits::rank;

  ToView to;
  FromView from;
  integer extents[rank];
  integer count;

  COALESCE_DETAIL_INLINE void copy(integer number) const {
    integer at[rank];
    for (int turn = 0; turn < rank; ++turn) {
      const int axis = (to_traits::fastest + rank - turn) % rank;
      at[axis] = turn + 1 == rank ? number : number % extents[axis];
      if (turn + 1 != rank) number /= extents[axis];
    }
    copy(at, mp::make_index_sequence<rank>{});
  }

  template <std::size_t... Axes>
  COALESCE_DETAIL_INLINE void copy(const integer (&at)[rank], mp::index_sequence<Axes...> /*all*/) const {
    element value{};
    location_in(from, at[Axes]...).template move<true>(value);
    location_in(to, at[Axes]...).template move<false>(value);
  }

  template <class Frame, class... Indices>
  COALESCE_DETAIL_INLINE static auto location_in(const basic_view<Frame>& view, Indices... indices) {
    return locator<Frame, origin<>, false, mp::index_sequence_for<Indices...>, Indices...>::locate(view.frame, {},
                                                                                                   indices...);
  }
};

template <class Buffer, class... Values>
std::size_t places_in(Values... values) {
  using traits = typename Buffer::traits;
  if constexpr (traits::layout::in_bytes) {
    return bytes_needed<Buffer>(values...) / sizeof(typename traits::element);
  } else {
    return size_from<decltype(traits::count())>(values...);
  }
}

/// The ranges of bytes that a view covers.
template <int Count>
struct footprint_of_view {
  std::size_t begin[Count];
  std::size_t size[Count];
};

template <class Buffer, class... Values>
footprint_of_view<1> bytes_under(one_base memory, Values... values) {
  return {{reinterpret_cast<std::size_t>(memory.base)}, {bytes_needed<Buffer>(values...)}};
}
template <class Buffer, class... Leaves, class... Values>
footprint_of_view<sizeof...(Leaves)> bytes_under(const field_arrays<Leaves...>& memory, Values... values) {
  const std::size_t count = places_in<Buffer>(values...);
  footprint_of_view<sizeof...(Leaves)> all{{}, {count * sizeof(Leaves)...}};
  for (std::size_t i = 0; i < sizeof...(Leaves); ++i) all.begin[i] = reinterpret_cast<std::size_t>(memory.bases[i]);
  return all;
}

template <int Written, int Read>
void refuse_overlap(const footprint_of_view<Written>& to, const footprint_of_view<Read>& from) {
  for (int i = 0; i < Written; ++i) {
    const auto meets = [&](std::size_t begin, std::size_t size) {
      return to.begin[i] < begin + size && begin < to.begin[i] + to.size[i];
    };
    for (int other = 0; other < Read; ++other)
      if (meets(from.begin[other], from.size[other]))
        throw invalid_conversion("coalesce: the destination overlaps the source");
    for (int other = 0; other < i; ++other)
      if (meets(to.begin[other], to.size[other]))
        throw invalid_conversion("coalesce: two arrays of the destination overlap");
  }
}

template <class To, class From, class ToMemory, class FromMemory, class... Extents, class... Values>
auto plan_by_extents(ToMemory&& to_memory, FromMemory&& from_memory, mp::mp_list<Extents...> /*extents*/,
                     Values... values) {
  const integer extents[] = {verified_value(Extents{}, values...)...};
  integer count = 1;
  for (const integer extent : extents) {
    if (extent < 0) throw invalid_conversion("coalesce: an extent is negative");
    count = times(count, extent);
  }
  if (count != 0 && places_in<To>(values...) < static_cast<std::size_t>(count))
    throw invalid_conversion("coalesce: the destination has fewer places than elements: is its pitch too small?");
  auto to = host_view<To>(to_memory, values...);
  auto from = host_view<typename read_only<From>::type>(from_memory, values...);
  conversion<decltype(to), decltype(from)> plan{to, from, {}, count};
  for (std::size_t axis = 0; axis < sizeof...(Extents); ++axis) plan.extents[axis] = extents[axis];
  if (count == 0) return plan;
  refuse_overlap(bytes_under<To>(to.frame.memory, values...), bytes_under<From>(from.frame.memory, values...));
  return plan;
}

template <class To, class From, class ToMemory, class FromMemory, class... Values>
auto plan_conversion(ToMemory&& to, FromMemory&& from, Values... values) {
  return unbundle(
      [&](auto... each) { return plan_by_extents<To, From>(to, from, typename To::traits::extents{}, each...); },
      values...);
}

}  // namespace detail::views

/// `convert<Soa, Aos>(to, from, n)`: both are memory as `host_view` takes it, and the values of the extents follow.
template <class To, class From, class ToMemory, class FromMemory, class... Values,
          detail::if_fine<detail::views::conversion_mistake<To, From, ToMemory&, FromMemory&, Values...>> = 0>
void convert(ToMemory&& to, FromMemory&& from, Values... values) {
  const auto plan = detail::views::plan_conversion<To, From>(to, from, values...);
  for (detail::integer number = 0; number < plan.count; ++number) plan.copy(number);
}
template <class To, class From, class ToMemory, class FromMemory, class... Values>
detail::if_mistaken<detail::views::conversion_mistake<To, From, ToMemory&, FromMemory&, Values...>> convert(
    ToMemory&&, FromMemory&&, Values...);

}  // namespace coalescing

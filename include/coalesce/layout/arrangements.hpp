// How the fields of many records are interleaved: AoS, SoA and AoSoA. Each turns an offset in elements, and a path
// to a field, into an offset in bytes.
#pragma once

#include <coalesce/layout/fields.hpp>
#include <coalesce/layout/wrappers.hpp>

namespace coalescing {
namespace detail {

struct arrangement_base {};

template <class Element, class... Steps>
using leaf_bytes = number<sizeof(typename path<Element, Steps...>::type)>;

/// The fewest records for which every leaf's array is whole sectors.
template <class Element>
inline constexpr integer granule = most(32, widen<Element, 1>().alignment) /
                                   gcd(most(32, widen<Element, 1>().alignment), widen<Element, 1>().leaf_unit);

}  // namespace detail

/// An array of structures: records one after another, as C++ lays them out.
template <class Layout = linear>
struct aos : detail::arrangement_base {
  using layout = Layout;
  template <class Other>
  using with_layout = aos<Other>;
  static constexpr bool splits = false;
  static constexpr long long intact = 0;

  template <class Element, class Count>
  COALESCE_HOST_DEVICE static constexpr auto bytes(Count count) {
    return count * detail::number<sizeof(Element)>{};
  }

  template <class Element, class Count, class Offset, class... Steps>
  COALESCE_HOST_DEVICE static constexpr auto place(Count /*count*/, Offset offset, Steps... steps) {
    return bytes<Element>(offset) + detail::path<Element, Steps...>::template offset<0>(steps...);
  }
};

/// A structure of arrays: one array for each leaf, in the order of declaration, each starting on a 32-byte sector.
template <class Layout = linear>
struct soa : detail::arrangement_base {
  using layout = Layout;
  template <class Other>
  using with_layout = soa<Other>;
  static constexpr bool splits = true;
  static constexpr long long intact = 0;

  template <class Element, class Count>
  COALESCE_HOST_DEVICE static constexpr auto bytes(Count count) {
    return granules<Element>(count) * detail::number<detail::widened_size<Element, detail::granule<Element>>>{};
  }

  template <class Element, class Count, class Offset, class... Steps>
  COALESCE_HOST_DEVICE static constexpr auto place(Count count, Offset offset, Steps... steps) {
    return granules<Element>(count) *
               detail::path<Element, Steps...>::template offset<detail::granule<Element>>(steps...) +
           offset * detail::leaf_bytes<Element, Steps...>{};
  }

 private:
  // `Fact` is a template parameter so that the facts are instantiated only on use.
  template <class Element, class Count, class Fact = at_least<1>>
  COALESCE_HOST_DEVICE static constexpr auto granules([[maybe_unused]] Count count) {
    if constexpr (std::is_same_v<Count, detail::number<detail::unbounded>>) {
      return detail::param_expr<detail::hidden::granules, Fact>{};
    } else {
      return (count + detail::number<detail::granule<Element> - 1>{}) / detail::number<detail::granule<Element>>{};
    }
  }
};

/// An array of small structures of arrays: `struct { float x[Lanes], y[Lanes]; } blocks[]`.
template <long long Lanes, class Layout = linear>
struct aosoa : detail::arrangement_base {
  using layout = Layout;
  template <class Other>
  using with_layout = aosoa<Lanes, Other>;
  static constexpr bool splits = true;
  static constexpr long long intact = Lanes;

  template <class Element, class Count>
  COALESCE_HOST_DEVICE static constexpr auto bytes(Count count) {
    return (count + detail::number<Lanes - 1>{}) / detail::number<Lanes>{} *
           detail::number<detail::widened_size<Element, Lanes>>{};
  }

  template <class Element, class Count, class Offset, class... Steps>
  COALESCE_HOST_DEVICE static constexpr auto place(Count /*count*/, Offset offset, Steps... steps) {
    return offset / detail::number<Lanes>{} * detail::number<detail::widened_size<Element, Lanes>>{} +
           detail::path<Element, Steps...>::template offset<Lanes>(steps...) +
           offset % detail::number<Lanes>{} * detail::leaf_bytes<Element, Steps...>{};
  }
};

namespace detail {

template <class Arrangement>
struct arrangement_mistake : first_mistake_of<> {};
template <long long Lanes, class Layout>
struct arrangement_mistake<aosoa<Lanes, Layout>> : first_mistake_of<shape_mistake<Lanes, Lanes>> {};

}  // namespace detail
}  // namespace coalescing

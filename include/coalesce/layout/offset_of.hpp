// Where a place lies, computed from plain integers. No check needs it, so check.hpp leaves it out.
#pragma once

#include <coalesce/index/evaluate.hpp>
#include <coalesce/layout/place.hpp>

namespace coalescing {
namespace detail {

struct nothing_bound {
  template <class Tag>
  COALESCE_HOST_DEVICE constexpr integer operator()(Tag /*symbol*/) const {
    static_assert(sizeof(Tag) == 0,
                  "coalesce: this offset depends on a run-time value, such as a pitch or the size of an SoA");
    return 0;
  }
};

}  // namespace detail

/// The byte offset of a place, from plain integers and fields: `offset_of<Bodies>(7, field<&Body::x>)`.
template <class Buffer, class... Arguments,
          detail::if_fine<detail::place_mistake<Buffer, decltype(detail::held(Arguments{}))...>> = 0>
COALESCE_HOST_DEVICE constexpr long long offset_of(Arguments... arguments) {
  using place = detail::place_of<Buffer, typename detail::step_of<decltype(detail::held(arguments))>::type...>;
  using target = typename place::path::type;
  static_assert(!Buffer::traits::arrangement::splits || !(detail::is_record<target> || std::is_array_v<target>),
                "coalesce: under soa and aosoa, only a leaf has an offset");
  return detail::evaluate(place::offset(detail::as_step(detail::held(arguments))...), detail::nothing_bound{});
}
template <class Buffer, class... Arguments,
          class Why = detail::if_mistaken<detail::place_mistake<Buffer, decltype(detail::held(Arguments{}))...>>>
COALESCE_HOST_DEVICE Why offset_of(Arguments...);

}  // namespace coalescing

// AoSoA for records that are only a way of indexing, as in `f[cell * 19 + q]`.
#pragma once

#include <coalesce/layout/wrappers.hpp>

namespace coalescing {

/// Treats every `Length` elements as a record, and interleaves `Lanes` records member by member. So with 32 lanes,
/// element `cell * Length + q` moves to `cell / 32 * 32 * Length + q * 32 + cell % 32`.
template <long long Length, long long Lanes, class Layout = linear>
struct flat_aosoa : detail::wrapping<Layout> {
 private:
  static constexpr long long block = detail::most(detail::times(Length, Lanes), 1);

 public:
  static constexpr long long size =
      Layout::size == detail::unbounded ? detail::unbounded : detail::round_up(Layout::size, block);
  static constexpr long long intact = 1;
  using mistake = detail::first_mistake<typename detail::wrapping<Layout>::inner_mistake,
                                        detail::shape_mistake<detail::most(size, block), Length, Lanes>>;

  static constexpr bool grows_by_rows = Layout::grows_by_rows;
  using inner_layout = Layout;
  template <class Count>
  using grown = decltype((Count{} + detail::number<block - 1>{}) / detail::number<block>{} * detail::number<block>{});

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    using detail::number;
    const auto inner = Layout::offset(at...);
    const auto record = inner / number<Length>{};
    return record / number<Lanes>{} * number<block>{} + inner % number<Length>{} * number<Lanes>{} +
           record % number<Lanes>{};
  }
};

}  // namespace coalescing

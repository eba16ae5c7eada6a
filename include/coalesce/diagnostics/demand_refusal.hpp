// The error for a demand that an access does not meet, with each cure that was tried and works.
#pragma once

#include <coalesce/advice/size_limits.hpp>

namespace coalescing::detail {

/// The figures, followed by those of the rest that are not `void`.
template <class Figures, class... Rest>
struct followed_by : first_mistake_of<mp::mp_append<Figures, options_in<Rest...>>> {};

/// `Unmet` is the `verdict_on_demands` that fails.
template <class Unmet, class Access, class... Budgets>
constexpr auto describe_unmet() {
  using end = typename Unmet::access;
  using limits = typename decltype(find_size_limits<Access, Budgets...>())::tag;
  using at = typename whereabouts<end, Unmet>::with_lane;
  constexpr overrun_seen it = Unmet::found.overrun;
  using result = why::result<it.index>;
  using limit = why::limit<it.extent>;
  if constexpr (Unmet::found.flaw != flaw::none) {
    return describe_flaw<end, Unmet>();
  } else if constexpr (!is_refutation(Unmet::result)) {
    using what = first_mistake<unless<it.kind != overrun::grid, why::grid_can_be_launched>,
                               unless<it.kind != overrun::pitch, why::rows_fit_their_pitch>, why::arithmetic_fits>;
    return followed_by<why::not_proved<what>, limits>{};
  } else if constexpr (it.kind == overrun::grid) {
    return followed_by<why::grid_cannot_be_launched<why::grid_dim<'x' + it.dimension>, result, limit>, limits, at>{};
  } else if constexpr (it.kind == overrun::pitch) {
    return first_mistake_of<why::row_is_longer_than_its_pitch<why::row<it.index>, why::pitch<it.extent>, at>>{};
  } else {
    using figures = mp::mp_if_c<it.kind == overrun::wide_step, why::past_64_bits, mp::mp_list<result, limit>>;
    constexpr interval wide = values_of_integer<long long>;
    constexpr bool fits_64_bits = std::is_void_v<unmet_in<end, asks_demands<wide.low, wide.high, false>>>;
    return followed_by<why::arithmetic_overflows<>, figures, unless<!fits_64_bits, why::compute_the_index_in_64_bits>,
                       limits, at>{};
  }
}

template <class Access, class... Budgets>
constexpr auto describe_demand() {
  if constexpr (is_fine<unstated_of<Access, Budgets...>>) {
    return describe_unmet<unmet_of<Access, Budgets...>, Access, Budgets...>();
  } else {
    return first_mistake_of<unstated_of<Access, Budgets...>>{};
  }
}

}  // namespace coalescing::detail

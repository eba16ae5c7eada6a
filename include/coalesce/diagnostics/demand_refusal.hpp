// The error for a demand that an access does not meet, with each cure that was tried and works.
#pragma once

#include <coalesce/advice/size_limits.hpp>

namespace coalescing::detail {

template <class Access, class Unmet, class... Budgets>
constexpr auto find_limits_if_possible() {
  if constexpr (may_be_rewritten<Access> && may_be_rewritten<far_end_of<Access>> &&
                Unmet::found.overrun.kind != overrun::pitch && Unmet::found.flaw == flaw::none) {
    return size_limits_for<Access, Unmet, Budgets...>{};
  } else {
    return mp::mp_list<>{};
  }
}

template <class Access, class... Budgets>
using curing_limits = decltype(find_limits_if_possible<Access, unmet_of<Access, Budgets...>, Budgets...>());

template <class Unmet>
constexpr bool is_cured_in_64_bits() {
  constexpr interval wide = values_of_integer<long long>;
  if constexpr (Unmet::question::fits.high == wide.high && Unmet::question::fits.low == wide.low) {
    return false;
  } else {
    return std::is_void_v<unmet_in<typename Unmet::access, asks_demands<wide.low, wide.high, false>>>;
  }
}

template <class Figures, class... Rest>
using followed_by_any = first_mistake_of<mp::mp_append<Figures, mp::mp_remove<mp::mp_list<Rest...>, void>>>;

template <class Access, class... Budgets>
constexpr auto describe_unmet() {
  using unmet = unmet_of<Access, Budgets...>;
  constexpr overrun_seen it = unmet::found.overrun;
  if constexpr (unmet::found.flaw != flaw::none) {
    return describe_flaw<typename unmet::access, unmet>();
  } else {
    using limits = typename shown_limits<Access, curing_limits<Access, Budgets...>>::type;
    using at = typename whereabouts<typename unmet::access, unmet>::with_lane;
    if constexpr (!is_refutation(unmet::result)) {
      using what = mp::mp_cond<mp::mp_bool<it.kind == overrun::grid>, why::grid_can_be_launched,
                               mp::mp_bool<it.kind == overrun::pitch>, why::rows_fit_their_pitch, mp::mp_true,
                               why::arithmetic_fits>;
      return followed_by_any<why::not_proved<what>, limits>{};
    } else if constexpr (it.kind == overrun::grid) {
      return followed_by_any<
          why::grid_cannot_be_launched<why::grid_dim<'x' + it.dimension>, why::result<it.index>, why::limit<it.extent>>,
          limits, at>{};
    } else if constexpr (it.kind == overrun::pitch) {
      return first_mistake_of<why::row_is_longer_than_its_pitch<why::row<it.index>, why::pitch<it.extent>, at>>{};
    } else {
      using figures = std::conditional_t<it.kind == overrun::wide_step, why::arithmetic_overflows<why::past_64_bits>,
                                         why::arithmetic_overflows<why::result<it.index>, why::limit<it.extent>>>;
      return followed_by_any<figures, unless<!is_cured_in_64_bits<unmet>(), why::compute_the_index_in_64_bits>, limits,
                             at>{};
    }
  }
}

template <class Access, class... Budgets>
constexpr auto describe_demand() {
  if constexpr (is_fine<unstated_of<Access, Budgets...>>) {
    return describe_unmet<Access, Budgets...>();
  } else {
    return first_mistake_of<unstated_of<Access, Budgets...>>{};
  }
}

}  // namespace coalescing::detail

// The same description, evaluated at run time on the host with real values: exact totals for gathers and histograms.
#pragma once

#include <coalesce/support/hide_macros.inc>

#include <coalesce/analysis/bind_job.hpp>
#include <coalesce/check.hpp>
#include <coalesce/engine/count/tally_job.hpp>
#include <coalesce/explain/bad_values.hpp>

#include <coalesce/support/restore_macros.inc>

namespace coalescing {
namespace detail {

/// Alternatives whose block is not the bound one are left out.
template <class Access, class... Bindings>
report tally_one_end(const Bindings&... bindings) {
  findings all{};
  bool block_exists = false;
  mp::mp_for_each<typename plan_of<Access>::every::alternatives>([&](auto kinds) {
    if (!fits_bound_block(mp::mp_first<decltype(kinds)>::settings.block, bindings...)) return;
    block_exists = true;
    findings instructions{};
    mp::mp_for_each<jobs_with<Access, decltype(kinds)>>([&](auto each) {
      findings found = tally_job(*bind_job<decltype(each)>(1, bindings...));
      found.demand(decltype(each)::demand);
      instructions.merge(found, false);
    });
    all.merge(instructions, true);
  });
  if (!block_exists) throw problem(trouble::bad_block);
  return report_of(all);
}

template <class Access, class... Bindings>
report tally_access(const Bindings&... bindings) {
  const report own = tally_one_end<Access>(bindings...);
  if constexpr (has_two_ends<Access>) {
    return with_other_end(own, tally_one_end<other_end_of<Access>>(bindings...));
  } else {
    return own;
  }
}

template <class Access, class... Bindings>
report tally_bound(Access /*access*/, const Bindings&... bindings) {
  return refusing_bad_values([&] { return tally_access<with_indices<Access, Bindings...>>(bindings...); });
}

template <class... Items, class... Bindings>
auto tally_bound(sequence_of<Items...> /*sequence*/, const Bindings&... bindings) {
  return report_on_steps(
      accesses_of<sequence_with_indices<sequence_of<Items...>, Bindings...>>{}, [&](auto access, int step) {
        return refusing_bad_values([&] { return tally_access<decltype(access)>(bindings...); }, step);
      });
}

}  // namespace detail

/// Visits every request of the launch: a `report` for an access, and a `sequence_report` for a sequence. Each run-time
/// value is given by `bind` or `read_from`, and `any_grid` by binding `grid_dim_x` and, unless they are 1, the others.
/// Throws `std::invalid_argument` if a value breaks its facts.
template <class Access, class... Values, detail::if_fine<detail::values_mistake<Access, Values...>> = 0>
auto tally(Access access, const Values&... values) {
  return detail::unbundle([access](const auto&... bindings) { return detail::tally_bound(access, bindings...); },
                          values...);
}
template <class Access, class... Values, class Why = detail::if_mistaken<detail::values_mistake<Access, Values...>>>
detail::refusal_instead_of<Why, report> tally(Access, const Values&...);

}  // namespace coalescing

// The findings of a bound job, from a visit to each of its requests.
#pragma once

#include <coalesce/engine/count/quick_evaluator.hpp>
#include <coalesce/engine/enumerate.hpp>

#include <memory>

namespace coalescing::detail {

/// The base is still unknown: the totals cover every one, and are exact if all agree.
inline findings tally_job(const bound_job& task) {
  const auto at = std::make_unique<request_cursor>(task);
  const auto quickly = std::make_unique<quick_evaluator>(at->evaluator);
  findings& found = at->found;
  totals covered{};
  for (integer base = 0; base < (task.base < 0 ? 1 : task.variables[task.base].values.count); ++base) {
    if (task.base >= 0) at->set_turn(task.base, base);
    found.total = {};
    enumerate(*at, {}, [&] {
      if (!task.costs) return;
      const cost& it = quickly->located_cost();
      found.totals_open = found.totals_open || !it.exact;
      found.total.add({1, it.transactions, it.ideal});
      found.average.add({1, static_cast<double>(it.transactions), static_cast<double>(it.bytes_used),
                         static_cast<double>(it.bytes_moved)},
                        1);
    });
    found.totals_open = found.totals_open || (base > 0 && !(covered == found.total));
    covered.cover(found.total);
  }
  found.total = covered;
  found.width = task.costs ? task.rule.width : 0;
  found.upper_bound_unchecked = !task.upper_bound_checked;
  return found;
}

}  // namespace coalescing::detail

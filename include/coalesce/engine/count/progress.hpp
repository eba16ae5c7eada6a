// How far the analysis of a job has come, and what is concluded from it.
#pragma once

#include <coalesce/engine/count/planner.hpp>

namespace coalescing::detail {

inline constexpr int max_depth = 32;
inline constexpr int max_shears = 5;

/// A split in progress. This is copied after every stage, so the terms of shears, which are rare, are stored
/// separately.
struct pending_split {
  split_kind kind;
  int counter;
  integer first, second, part;
};

/// The current activity in a region that is not split further.
enum class phase : unsigned char { fresh, visiting, bounding };

/// On reaching a long visit, the walk switches to a dry run (`counting`), and then restarts (`again`).
enum class pass : unsigned char { first, counting, again };

struct progress {
  bool done;
  unsigned proved_checks;  // these two are what was shown of the whole job before the walk began
  cost_bound ceiling;
  findings found;
  integer spent;  // in requests
  detail::pass pass;
  integer regions;

  integer base;    // the base that is being tried, where each is tried on its own
  totals settled;  // over the bases before it
  bool open;       // the totals so far stand for one choice of the run-time values, not for all
  bool rough;      // some requests were only bounded, or counted more than once
  int depth;
  pending_split forks[max_depth];
  region_split shears[max_shears];
  detail::phase phase;
  integer position;

  allowance allowed;  // as the current region's plan was made
};

/// Resets the sums. Witnesses and bounds are kept, since finding them twice changes nothing.
constexpr void start_again(progress& state) {
  state.pass = pass::again;
  state.spent = state.regions = state.base = 0;
  state.settled = state.found.total = {};
  state.found.average = {};
}

/// Chooses the run-time value to name in a "not proved" error: data in the address first, else the one with most
/// values.
constexpr obstacle blame(const job& task, const region& box, bit_set on, remedy cure) {
  obstacle blamed{remedy::fix_the_grid, 0};
  integer most_values = 0;
  for (int i = 0; i < task.named_count; ++i) {
    const node& leaf = task.nodes[task.named[i].turn];
    if (leaf.op == operation::number || task.variables[leaf.value].role == role::counted) continue;
    const bool is_data = leaf.op == operation::data;
    integer values = box.points(box.variables[leaf.value].counters() & box.unknown & on) - 1;
    if (is_data && (on & on_data) != 0) values = infinity + (task.nodes[task.address].variables >> leaf.value & 1);
    if (values <= most_values) continue;
    most_values = values;
    blamed = {cure == remedy::share_it && !is_data ? remedy::bound_it : cure, task.named[i].name};
  }
  return blamed;
}

/// Sets the totals as if every request were as bad as the worst.
constexpr void bound_totals(progress& state, integer requests, bool requests_exact) {
  findings& found = state.found;
  const integer transactions = times(requests, found.bound.transactions);
  found.total = {requests, transactions, transactions - least(transactions, times(requests, found.bound.excess))};
  const bool all_alike = found.bound.transactions == (state.rough ? 1 : found.best);
  found.totals_open = found.totals_open || !(requests_exact && all_alike && found.bound.excess == 0);
}

/// `unknowns` are the variables that did not get separate totals for each of their values.
constexpr void conclude(const job& task, progress& state, variable_set unknowns) {
  findings& found = state.found;
  state.done = true;
  found.total = state.settled;
  found.width = task.costs ? task.rule.width : 0;
  found.sign_matters = found.sign_matters || task.has_more_suspects;
  found.upper_bound_unchecked = !task.upper_bound_checked;
  if (found.best == 0) found.best = found.bound.transactions;
  // Normalize the averages to one choice of the run-time values, so that instructions can be added up.
  double choices = 1;
  integer launch = 1;
  for (int i = 0; i < task.variable_count; ++i) {
    const variable& it = task.variables[i];
    if (it.role == role::unknown) choices *= static_cast<double>(it.values.count);
    if (it.role == role::counted) launch = times(launch, it.values.count);
  }
  const averages summed = found.average;
  found.average = {};
  found.average.add(summed, 1 / choices);
  if (task.grid_is == grid_kind::any) return bound_totals(state, infinity, false);
  if (!state.open) return;
  if (task.is_number(task.guard, 1)) return bound_totals(state, launch, true);
  const bool same_requests =
      (task.nodes[task.guard].variables & unknowns) == 0 && !state.rough && found.average.weight < 1e14;
  bound_totals(state, same_requests ? static_cast<integer>(2 * found.average.weight + 1) / 2 : launch, same_requests);
}

}  // namespace coalescing::detail

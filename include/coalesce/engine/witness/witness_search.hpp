// Evaluates real requests in search of a counterexample to what was not proved. A proof also needs one real request,
// because an access that no lane ever executes is reported as a mistake.
#pragma once

#include <coalesce/engine/prove/prover.hpp>
#include <coalesce/engine/witness/evaluate_request.hpp>
#include <coalesce/engine/witness/judge.hpp>
#include <coalesce/engine/witness/launch_probes.hpp>
#include <coalesce/engine/witness/random_probes.hpp>

namespace coalescing::detail {

struct probing {
  int rounds;
  bool has_a_request;  // though none was evaluated
  averages typical;    // of the requests that were tried away from any edge
};

/// Whether nothing that was asked about the job's checks is still open.
constexpr bool settles_checks(const job& task, const question& asked, const proof& proved, const findings& found) {
  return proved.proved_all_checks(task) || (task.costs && (!asked.wants_bounds || found.outside.found));
}

struct witness_search {
  /// Each of the first rounds tries one of the `probed_sizes`, which needs the normal form. Each later one tries some
  /// random requests.
  static constexpr int probes_in_a_round = 16;
  /// A question about figures wants the worst request, so it takes this many rounds of each kind in any case.
  static constexpr int rounds_for_figures = 4;

  /// Counting settles the checks of a launch this small, if need be by visiting every request.
  static constexpr integer few_requests = 4096;

  normal_form& form;
  interpreter& concrete;
  const question& asked;
  const proof& proved;
  probing& state;
  findings& found;
  const job& task = *form.task;

  /// Returns false if it paused because the fuel ran out.
  constexpr bool run(int random_rounds, integer fuel) {
    const int size_rounds = !proved.is_defined ? 0 : asked.wants_figures ? rounds_for_figures : probed_size_count;
    for (; state.rounds < size_rounds + random_rounds && !is_finished(); ++state.rounds) {
      if (concrete.work >= fuel) return false;
      state.rounds < size_rounds ? probe_size(state.rounds) : probe_at_random(state.rounds - size_rounds);
    }
    return true;
  }

  constexpr bool is_refuted() const { return !asked.wants_figures && is_refutation(judge(found, asked).failure); }

  /// Without run-time values, counting finds the worst request, which makes a better error than the first one.
  constexpr bool is_finished() const {
    if (found.flaw != flaw::none) return true;
    if (!found.costliest.found && task.costs) return false;
    const bool knows_checks = proved.is_defined && settles_checks(task, asked, proved, found);
    const bool knows_costs = proved.bound_holds || (asked.wants_figures && state.rounds >= 2 * rounds_for_figures &&
                                                    found.bounds_are_reached());
    const bool is_left_to_count =
        found.costliest.found && !task.has_open_values() && (knows_checks || task.has_few_requests(few_requests));
    return (knows_costs && knows_checks) || is_refuted() || is_left_to_count;
  }

  constexpr void probe_size(int number) {
    if (!task.checks_demands()) return probe_at(probed_sizes[number], 3);
    const integer size = sizes_for_demands[number];
    if (size >= 0) return probe_at(size, 2);
    for (int i = 0; i < form.size && !is_refuted(); ++i)
      if (form.symbols[i].rank == elimination_rank::size) probe_at(-size, 1, ~bit(i));
  }

  constexpr void probe_at_random(int round) {
    // Figures need no small values. A fault is likeliest at the ends, which come first.
    if (asked.wants_figures && proved.is_defined) round += rounds_for_figures;
    for (int i = 0; i < probes_in_a_round && found.flaw == flaw::none; ++i) {
      set_random_probe(concrete, task, round * probes_in_a_round + i);
      request_evaluator{task, concrete, found, {}}.probe(proved.proved_checks);
    }
  }

  /// Tries the first request, some in the interior, and those at each edge and in the corner. Each has some variants,
  /// with the warps and loops a step further on.
  constexpr void probe_at(integer size, integer variants, bit_set small_sizes = 0) {
    // This may add symbols, so it comes before any probe starts.
    polynomial bounds[4] = {};
    int bound_count = 0;
    for (int i = 0; i < task.check_count && bound_count < 4; ++i)
      if (!has_bit(proved.proved_checks, i) && task.checks[i].kind != overrun::wide_step)
        bounds[bound_count++] = form.conjunct_of(task.checks[i].holds, true).value;

    const launch_probe fresh{form, concrete.work};
    launch_probe starts[] = {fresh, fresh, fresh, fresh};
    const bool tries_all_data = state.rounds == 0 && task.has_data() && !task.checks_demands();
    for (integer ahead = 0; ahead <= variants; ++ahead) {
      starts[ahead].start(size, ahead, small_sizes);
      for (int pattern = 0; pattern < (tries_all_data && ahead < 2 ? data_patterns : 1); ++pattern) {
        if (const cost it = try_request(starts[ahead], pattern); it.transactions != 0 && task.costs)
          state.typical.add_request(bound_of(it), 1);
        if (is_finished() && !is_refuted()) return;
      }
    }
    const auto try_edge = [&](launch_probe probe, bit_set counters) {
      if (is_refuted()) return;
      probe.move_to_the_edge(counters, bounds, bound_count);
      try_request(probe, 0);
      if (task.checks_demands() && task.has_data()) try_request(probe, all_at_the_top);
    };
    for (const int which : each_bit{starts[0].counters})
      for (integer ahead = 0; ahead < variants && form.symbols[which].rank == elimination_rank::long_counter; ++ahead)
        try_edge(starts[ahead], bit(which));
    try_edge(starts[0], starts[0].counters);
    if (!task.has_data() || is_refuted()) return;
    // A guard may also bound data, as `label <= classes` does, and data may bound a loop. So it moves first.
    launch_probe& corner = starts[0];
    corner.move_to_the_edge(corner.variables & ~corner.sizes & ~corner.counters, bounds, bound_count);
    corner.move_to_the_edge(corner.counters, bounds, bound_count);
    try_request(corner, launch_probe::no_pattern);
  }

  constexpr cost try_request(const launch_probe& probe, int pattern) {
    if (found.flaw != flaw::none) return {};
    concrete.work += 4;
    probe.set(concrete, pattern);
    return request_evaluator{task, concrete, found, {}}.probe(proved.proved_checks);
  }
};

/// Whether the normal form alone shows a lane that passes the guard.
constexpr bool shows_a_request(const normal_form& form) {
  for (int i = 0; i < form.size; ++i)
    if (form.symbols[i].kind == symbol_kind::opaque) return false;
  integer work = 0;
  launch_probe probe{form, work};
  probe.start(probed_sizes[0], 0);
  return probe.passes_guard();
}

/// Continues the search for about `fuel` loops over the lanes, up to a total of `random_rounds`. Returns false if it is
/// unfinished.
constexpr bool find_witnesses(normal_form& form, const question& asked, const proof& proved, probing& state,
                              findings& found, int random_rounds, integer& fuel) {
  // A complete proof leaves nothing to refute, and no error will show a request.
  const job& task = *form.task;
  if (!asked.wants_figures && proved.bound_holds && settles_checks(task, asked, proved, found) &&
      found.base_must_promise == 0 && (!task.costs || shows_a_request(form))) {
    found.facts_are_met = state.has_a_request = task.costs;
    return true;
  }
  interpreter concrete{};
  concrete.code = &task;
  concrete.changed = ~0U;
  const bool is_done = witness_search{form, concrete, asked, proved, state, found}.run(random_rounds, fuel);
  fuel -= concrete.work;
  return is_done;
}

}  // namespace coalescing::detail

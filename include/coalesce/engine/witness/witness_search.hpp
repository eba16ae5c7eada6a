// Evaluates real requests in search of a counterexample to what was not proved. A proof also needs one real request,
// because an access that no lane ever executes is reported as a mistake.
#pragma once

#include <coalesce/engine/prove/prover.hpp>
#include <coalesce/engine/witness/evaluate_request.hpp>
#include <coalesce/engine/witness/judge.hpp>
#include <coalesce/engine/witness/launch_probes.hpp>

namespace coalescing::detail {

struct probing {
  int rounds;
  averages typical;  // of the requests that were tried away from any edge
};

/// Whether nothing that was asked about the job's checks is still open.
constexpr bool settles_checks(const job& task, const question& asked, const proof& proved, const findings& found) {
  return proved.proved_all_checks(task) || (task.costs && (!asked.wants_bounds || found.outside.found));
}

struct witness_search {
  /// The first rounds try the usual sizes. The next try sizes within the case that the prover failed on.
  static constexpr int usual_rounds = 2;
  static constexpr int rounds_in_the_case = 8;
  /// A question about figures wants the worst request, so it has more rounds before it may stop.
  static constexpr int rounds_for_figures = 4;

  normal_form& form;
  interpreter& concrete;
  const question& asked;
  const proof& proved;
  probing& state;
  findings& found;
  const job& task = *form.task;

  /// Returns false if it paused because the fuel ran out.
  constexpr bool run(integer fuel) {
    for (; state.rounds < probed_size_count + rounds_in_the_case && !is_finished(); ++state.rounds) {
      if (concrete.work >= fuel) return false;
      const int in_the_case = state.rounds - usual_rounds;
      if (in_the_case < 0 || in_the_case >= rounds_in_the_case) {
        probe_size(in_the_case < 0 ? state.rounds : state.rounds - rounds_in_the_case);
      } else if (!proved.bound_holds && proved.cases != 0) {
        launch_probe probe = fresh_probe();
        for (int i = 0; i < proved.depth; ++i) {
          domain& it = probe.domains[proved.path[i].how.symbol];
          it = proved.path[i].how.part_of(it, proved.path[i].part);
        }
        probe_at(probe, 1000 + 5 * in_the_case, 1);
      }
    }
    return true;
  }

  constexpr bool is_refuted() const { return !asked.wants_figures && is_refutation(judge(found, asked).failure); }

  /// Without run-time values, counting finds the worst request, which makes a better error than the first one.
  constexpr bool is_finished() const {
    if (found.flaw != flaw::none) return true;
    if (!found.costliest.found && task.costs) return false;
    const bool knows_costs =
        asked.wants_figures ? state.rounds >= rounds_for_figures + rounds_in_the_case : proved.bound_holds;
    return (knows_costs && settles_checks(task, asked, proved, found)) || is_refuted() ||
           (found.costliest.found && !task.has_open_values());
  }

  constexpr launch_probe fresh_probe() const {
    launch_probe probe{form, concrete.work, {}, {}};
    for (domain& it : probe.domains) it = whole_domain;
    return probe;
  }

  constexpr void probe_size(int number) {
    const launch_probe probe = fresh_probe();
    if (!task.checks_demands()) return probe_at(probe, probed_sizes[number], 3);
    const integer size = sizes_for_demands[number];
    if (size >= 0) return probe_at(probe, size, 2);
    for (bit_set rest = probe.sizes(); rest != 0 && !is_refuted(); rest &= rest - 1)
      probe_at(probe, -size, 1, ~(rest & (0 - rest)));
  }

  /// Tries the first request, some in the interior, and those at each edge and in the corner. Each has some variants,
  /// with the warps and loops a step further on.
  constexpr void probe_at(const launch_probe& fresh, integer size, integer variants, bit_set small_sizes = 0) {
    // This may add symbols, so it comes before any probe starts.
    polynomial bounds[4] = {};
    int bound_count = 0;
    for (int i = 0; i < task.check_count && bound_count < 4; ++i)
      if ((proved.proved_checks >> i & 1) == 0 && task.checks[i].kind != overrun::wide_step)
        bounds[bound_count++] = form.conjunct_of(task.checks[i].holds, true).value;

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
    for (bit_set rest = fresh.long_counters();; rest &= rest - 1) {
      for (integer ahead = 0; ahead < (rest == 0 ? 1 : variants) && !is_refuted(); ++ahead) {
        launch_probe probe = starts[ahead];
        probe.move_to_the_edge(rest == 0 ? fresh.counters() : rest & (0 - rest), bounds, bound_count);
        try_request(probe, 0);
        if (task.checks_demands() && task.has_data()) try_request(probe, all_at_the_top);
      }
      if (rest == 0) break;
    }
  }

  constexpr cost try_request(const launch_probe& probe, int pattern) {
    if (found.flaw != flaw::none) return {};
    request_evaluator evaluator{task, concrete, found, {}};
    concrete.work += 8;
    probe.set(concrete, pattern);
    const cost it = evaluator.observe({~proved.proved_checks, 0, 0});
    if (concrete.fault != fault::none && concrete.fault != fault::too_large) evaluator.record_fault();
    return it;
  }
};

/// Continues the search for about `fuel` loops over the lanes. Returns false if it is unfinished.
constexpr bool find_witnesses(normal_form& form, const question& asked, const proof& proved, probing& state,
                              findings& found, integer& fuel) {
  interpreter concrete{};
  concrete.code = form.task;
  concrete.changed = ~0U;
  const bool is_done = witness_search{form, concrete, asked, proved, state, found}.run(fuel);
  fuel -= concrete.work;
  return is_done;
}

}  // namespace coalescing::detail

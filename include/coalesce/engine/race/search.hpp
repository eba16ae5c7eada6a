// Checks every route between two instructions that could race: first with the solver, then if necessary by enumeration.
#pragma once

#include <coalesce/engine/race/enumerate_meeting.hpp>

namespace coalescing::detail::races {

inline constexpr integer work_of_a_meeting = 300'000;

inline constexpr int max_remembered = 64;

struct search_state {
  bool done;
  finding found;  // a race, or else the first pair that stayed undecided
  bool had_a_doubt;
  integer work;

  // Where the search stands.
  route_key at;
  bool asks_warps_next;
  unsigned long long disjoint[max_remembered];  // the pairs that `scope::grid` has cleared
  formula::probing progress;
  bool is_enumerating;
  batches plan;
  integer task, cleared, meeting_began;
  bool is_in_doubt;
};

/// Equal values give equal bytes only if the types and the widths are equal too.
constexpr bool store_equal_bytes(const mark& a, const mark& b) {
  return a.stored_value != 0 && a.stored_value == b.stored_value && a.stored_type == b.stored_type &&
         a.code.task->rule.width == b.code.task->rule.width;
}

constexpr bool could_race(const outline& kernel, const route_key& at) {
  const mark& a = kernel.marks[at.first];
  const mark& b = kernel.marks[at.second];
  return may_alias(a, b) && (a.writes || b.writes) && !(a.is_atomic && b.is_atomic) && !store_equal_bytes(a, b) &&
         (at.across_turns || at.first <= at.second) && (a.is_global ? !kernel.is_lenient : at.scope > scope::blocks);
}

/// Whether two instructions touch the same bytes, as the load and the store of an update in place do.
constexpr bool are_alike(const mark& first, const mark& second) {
  if (!may_alias(first, second)) return false;
  const job& a = *first.code.task;
  const job& b = *second.code.task;
  bool alike = a.size == b.size && a.address == b.address && a.guard == b.guard && a.rule.width == b.rule.width &&
               a.rule.lanes == b.rule.lanes && a.variable_count == b.variable_count;
  for (int i = 0; i < a.variable_count && alike; ++i)
    alike = first.code.uses[i].id == second.code.uses[i].id && first.code.uses[i].kind == second.code.uses[i].kind &&
            a.variables[i].values.first == b.variables[i].values.first &&
            a.variables[i].values.step == b.variables[i].values.step &&
            a.variables[i].values.count == b.variables[i].values.count;
  for (int at = 0; at < a.size && alike; ++at) {
    const node& x = a.nodes[at];
    const node& y = b.nodes[at];
    alike = x.op != operation::call && x.op == y.op && x.a == y.a && x.b == y.b && x.c == y.c && x.value == y.value;
  }
  return alike;
}

/// Whether a load is followed by a store to the same bytes. The load can then be skipped: anything that races with it
/// also races with the store.
constexpr bool is_beside_its_store(const outline& kernel, int at) {
  const mark& load = kernel.marks[at];
  if (load.writes || load.is_async || load.by_whole_warp || load.code.variables_of(variable_kind::data) != 0)
    return false;
  while (++at < kernel.size && kernel.marks[at].kind == mark_kind::instruction) {
    const mark& it = kernel.marks[at];
    if (it.writes && !it.is_atomic && !it.is_async && it.stored_value == 0 && it.buffer == load.buffer &&
        it.variable == load.variable && are_alike(load, it))
      return true;
  }
  return false;
}

/// The bit that records that no two threads conflict in a pair of global instructions. `bit` is 0 if it cannot be
/// recorded.
struct pair_note {
  int word;
  unsigned long long bit;
};

constexpr pair_note note_for(const outline& kernel, const route_key& at) {
  int ends[] = {at.first, at.second};
  for (int& end : ends) {
    if (!kernel.marks[end].is_global || kernel.marks[end].is_async || end >= max_remembered) return {};
    int first = 0;
    while (first < end && !are_alike(kernel.marks[first], kernel.marks[end])) ++first;
    end = first;
  }
  return {static_cast<int>(least(ends[0], ends[1])), 1ULL << most(ends[0], ends[1])};
}

constexpr void note_doubt(const outline& kernel, search_state& state) {
  state.had_a_doubt = true;
  state.found.within_a_warp = false;
  if (state.found.has_fault != answer::no) return;
  state.found.has_fault = answer::unknown;
  state.found.first.step = kernel.marks[state.at.first].step;
  state.found.second.step = kernel.marks[state.at.second].step;
}

/// Races between blocks come first, since no barrier cures them. Then those within one turn, which are the easier to
/// understand.
constexpr void move_to_next_pair(const outline& kernel, search_state& state) {
  route_key& at = state.at;
  ++state.work;
  at.scope = at.scope <= scope::blocks              ? scope::grid
             : state.found.has_fault == answer::yes ? scope::warps
                                                    : scope::threads;
  if (++at.second < kernel.size && kernel.marks[at.first].kind == mark_kind::instruction) return;
  at.second = 0;
  if (++at.first < kernel.size) return;
  at.first = 0;
  state.done = at.across_turns;
  at.across_turns = at.scope != scope::grid;
  if (at.scope == scope::grid) at.scope = scope::threads;
}

/// A pair is checked for all threads of a block, and again for threads of different warps if a `sync_warp` lies
/// between. After a race within a warp, the search continues for one across warps, since `sync_warp` is a cure only if
/// there is none.
constexpr void conclude(const outline& kernel, const route& way, answer result, search_state& state) {
  finding& found = state.found;
  state.is_enumerating = false;
  if (result == answer::unknown) note_doubt(kernel, state);
  if (result == answer::yes) {
    const int warp_size = kernel.marks[way.key.first].code.task->warp_size;
    state.done = found.across_blocks || found.copy.in_flight ||
                 found.first.thread / warp_size != found.second.thread / warp_size;
    found.within_a_warp = !state.done && !state.had_a_doubt;
  }
  if (state.done) return;
  state.asks_warps_next =
      way.key.scope == scope::threads && (state.asks_warps_next || way.saw_sync_warp || result == answer::yes);
  state.at.choices = result == answer::yes || way.is_too_large ? 0 : way.next_choices();
  if (state.at.choices != 0) return;
  if (!state.asks_warps_next) return move_to_next_pair(kernel, state);
  state.at.scope = scope::warps;
  state.asks_warps_next = false;
}

/// Whether the solver is to be asked the same again, in a later stage.
constexpr bool is_paused(const meeting_solver& solver, search_state& state) {
  if (!state.progress.is_paused) state.meeting_began = state.work;
  state.work += solver.work;
  const bool goes_on = solver.progress.is_paused && state.work - state.meeting_began < work_of_a_meeting;
  state.progress = goes_on ? solver.progress : formula::probing{};
  return goes_on;
}

/// Products of run-time values are only approximated. Fixing the params to numbers makes them exact, which may expose a
/// race.
template <class Choose>
constexpr bool races_with_numbers(const meeting& pair, search_state& state, Choose step_of_param) {
  domains allowed = whole_domains(pair);
  int params = 0;
  for (int i = 0; i < pair.unknown_count; ++i)
    if (pair.unknowns[i].is_param)
      allowed.of[i] = {least(pair.unknowns[i].count - 1, step_of_param(i, params++)), 1, 1};
  if (params == 0) return false;
  meeting_solver solver{{}, &pair, &allowed};
  const answer result = solver.solve(work_of_a_question / 4, state.found);
  state.work += solver.work;
  return result == answer::yes;
}

constexpr bool races_at_small_sizes(const meeting& pair, search_state& state) {
  return races_with_numbers(pair, state, [](int /*unknown*/, int nth) { return 33 + 7 * nth; }) ||
         races_with_numbers(pair, state, [](int /*unknown*/, int nth) { return most(1, 40 - 7 * nth); });
}

constexpr void ask_the_solver(const outline& kernel, const meeting& pair, search_state& state) {
  const domains allowed = whole_domains(pair);
  meeting_solver solver{{}, &pair, &allowed, state.progress};
  answer result = solver.solve(work_of_a_question, state.found);
  const bool is_first_try = !state.progress.is_paused;
  const bool goes_on = is_paused(solver, state);
  if (result == answer::unknown &&
      ((solver.has_values &&
        races_with_numbers(pair, state, [&](int unknown, int /*nth*/) { return solver.values[unknown]; })) ||
       (is_first_try && races_at_small_sizes(pair, state)))) {
    state.progress = {};
    result = answer::yes;
  }
  if (result != answer::unknown) return conclude(kernel, pair.way, result, state);
  state.is_enumerating = !goes_on;
  state.task = -1;
}

constexpr void enumerate_a_batch(const outline& kernel, const meeting& pair, search_state& state) {
  if (state.task < 0) {
    state.meeting_began = state.work;
    state.plan = plan_batches(pair, state.work);
    state.task = state.cleared = 0;
    state.is_in_doubt = !state.plan.chosen.is_complete;
    return;
  }
  batch_search search(pair, state.plan, state.cleared);
  const answer result = search.run(state.task, work_of_a_question, state.found);
  state.work += search.work;
  state.is_in_doubt = state.is_in_doubt || result == answer::unknown;
  state.cleared = search.is_unfinished ? search.cleared : 0;
  if (!search.is_unfinished) ++state.task;
  // Once a proof is impossible, allow only a short search for a race.
  const integer spent = state.work - state.meeting_began;
  const bool is_hopeless = state.is_in_doubt || spent / (state.task + 1) > work_of_a_meeting / state.plan.tasks();
  if (result == answer::yes || state.task == state.plan.tasks())
    return conclude(kernel, pair.way, result != answer::yes && state.is_in_doubt ? answer::unknown : result, state);
  if (spent > (is_hopeless ? work_of_a_meeting / 4 : work_of_a_meeting))
    conclude(kernel, pair.way, answer::unknown, state);
}

constexpr void ask_about_any_two_threads(const meeting& pair, pair_note note, search_state& state) {
  const domains allowed = whole_domains(pair);
  meeting_solver solver{{}, &pair, &allowed, state.progress};
  finding unused{};
  if (solver.solve(work_of_a_question, unused) == answer::no) state.disjoint[note.word] |= note.bit;
  const bool is_first_try = !state.progress.is_paused;
  if (!is_paused(solver, state)) {
    state.at.scope = scope::blocks;
  } else if (search_state trial{}; is_first_try && races_at_small_sizes(pair, trial)) {
    state.progress = {};
    state.at.scope = scope::blocks;
  }
}

constexpr void follow_a_route(const outline& kernel, search_state& state) {
  const pair_note note = note_for(kernel, state.at);
  if ((state.disjoint[note.word] & note.bit) != 0 || is_beside_its_store(kernel, state.at.second) ||
      is_beside_its_store(kernel, state.at.first))
    return move_to_next_pair(kernel, state);
  if (state.at.scope == scope::grid && note.bit == 0) state.at.scope = scope::blocks;
  const route way(kernel, state.at);
  state.work += way.work();
  if (way.is_too_large || !way.arrives)
    return conclude(kernel, way, way.is_too_large ? answer::unknown : answer::no, state);
  const meeting pair(kernel, way);
  state.work += 300;
  if (pair.is_too_large) return conclude(kernel, way, answer::unknown, state);
  if (state.at.scope == scope::grid) return ask_about_any_two_threads(pair, note, state);
  state.is_enumerating ? enumerate_a_batch(kernel, pair, state) : ask_the_solver(kernel, pair, state);
}

/// One stage.
constexpr search_state search_on(const outline& kernel, search_state state) {
  state.done = state.done || kernel.size == 0;
  const bool is_cut_short = kernel.is_cut_short();
  for (const integer began = state.work; !state.done && state.work - began < work_of_a_stage;) {
    if (!could_race(kernel, state.at)) {
      move_to_next_pair(kernel, state);
    } else if (state.work > work_of_a_kernel || is_cut_short) {
      note_doubt(kernel, state);
      state.done = true;
    } else {
      follow_a_route(kernel, state);
    }
  }
  return state;
}

}  // namespace coalescing::detail::races

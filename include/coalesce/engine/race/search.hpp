// Checks every route between two instructions that could race: first with the solver, then if necessary by enumeration.
#pragma once

#include <coalesce/engine/race/enumerate_meeting.hpp>

namespace coalescing::detail::races {

inline constexpr integer work_of_a_meeting = 300'000;

struct race_search;

struct search_state {
  using search = race_search;
  static constexpr int max_remembered = 64;

  bool done;
  finding found;  // a race, or else the first pair that stayed undecided
  bool had_a_doubt;
  integer work;
  int pairs, cleared;  // that have been met, and that are free of races from the first on

  // Where the search stands.
  route_key at;
  bool asks_warps_next;
  unsigned long long disjoint[max_remembered];  // the pairs that `scope::grid` has cleared
  formula::probing progress;
  bool is_enumerating;
  batches plan;
  integer task, meeting_began;
  bool is_in_doubt;
};

/// Whether two instructions touch the same bytes, as the load and the store of an update in place do.
constexpr bool are_alike(const mark& first, const mark& second) {
  if (!may_alias(first, second)) return false;
  const job& a = *first.task;
  const job& b = *second.task;
  bool alike = a.size == b.size && a.address == b.address && a.guard == b.guard && a.rule.width == b.rule.width &&
               a.rule.lanes == b.rule.lanes && a.variable_count == b.variable_count;
  for (int i = 0; i < a.variable_count && alike; ++i) {
    const progression& x = a.variables[i].values;
    const progression& y = b.variables[i].values;
    alike = first.uses[i].id == second.uses[i].id && x.first == y.first && x.step == y.step && x.count == y.count;
  }
  for (int at = 0; at < a.size && alike; ++at) {
    const node& x = a.nodes[at];
    const node& y = b.nodes[at];
    alike = x.op != operation::call && x.op == y.op && x.a == y.a && x.b == y.b && x.c == y.c && x.value == y.value;
  }
  return alike;
}

struct race_search : outline, search_state {
  constexpr void go_on() {
    const bool is_cut_short = passes_a_limit(false);
    done = done || size == 0;
    // A stage ends at a new finding, since the work after `cleared` in a first stage is done again.
    const answer known = found.has_fault;
    for (const integer began = work; !done && work - began < work_of_a_stage && found.has_fault == known;) {
      if (pairs < cleared || !could_race()) {
        move_to_next_pair();
      } else if (work > work_of_a_kernel || is_cut_short) {
        note_doubt();
        done = true;
      } else {
        follow_a_route();
      }
    }
  }

 private:
  constexpr bool could_race() const {
    const mark& a = marks[at.first];
    const mark& b = marks[at.second];
    if (!(a.writes || b.writes) || (a.is_atomic && b.is_atomic) || (!at.across_turns && at.first > at.second) ||
        (a.is_global ? is_lenient : at.scope <= scope::blocks) || !may_alias(a, b))
      return false;
    // Equal values give equal bytes only if the types and the widths are equal too.
    return a.stored_value == 0 || a.stored_value != b.stored_value || a.stored_type != b.stored_type ||
           a.task->rule.width != b.task->rule.width;
  }

  /// Whether a load is followed by a store to the same bytes. The load can then be skipped: anything that races with it
  /// also races with the store.
  constexpr bool is_beside_its_store(int position) const {
    const mark& load = marks[position];
    if (load.writes || load.is_async || load.by_whole_warp || load.data != 0) return false;
    while (++position < size && marks[position].kind == mark_kind::instruction) {
      const mark& it = marks[position];
      if (it.writes && !it.is_atomic && !it.is_async && it.stored_value == 0 && it.buffer == load.buffer &&
          it.variable == load.variable && are_alike(load, it))
        return true;
    }
    return false;
  }

  /// The first instruction that is like a global one, which stands for it in `disjoint`; else `max_remembered`.
  constexpr int remembered_as(int position) const {
    if (!marks[position].is_global || marks[position].is_async) return max_remembered;
    int first = 0;
    while (first < position && !are_alike(marks[first], marks[position])) ++first;
    return first;
  }

  constexpr void note_doubt() {
    had_a_doubt = true;
    found.within_a_warp = false;
    if (found.has_fault != answer::no) return;
    found.has_fault = answer::unknown;
    found.first.step = marks[at.first].step;
    found.second.step = marks[at.second].step;
  }

  /// Races between blocks come first, since no barrier cures them. Then those within one turn, which are the easier to
  /// understand.
  constexpr void move_to_next_pair() {
    ++work;
    if (pairs++ == cleared && found.has_fault == answer::no) ++cleared;
    at.scope = at.scope <= scope::blocks ? scope::grid : found.has_fault == answer::yes ? scope::warps : scope::threads;
    if (++at.second < size && marks[at.first].kind == mark_kind::instruction) return;
    at.second = 0;
    if (++at.first < size) return;
    at.first = 0;
    done = at.across_turns;
    at.across_turns = at.scope != scope::grid;
    if (at.scope == scope::grid) at.scope = scope::threads;
  }

  /// A pair is checked for all threads of a block, and again for threads of different warps if a `sync_warp` lies
  /// between. After a race within a warp, the search continues for one across warps, since `sync_warp` is a cure only
  /// if there is none.
  constexpr void conclude(const route& way, answer result) {
    is_enumerating = false;
    if (result == answer::unknown) note_doubt();
    if (result == answer::yes) {
      const int warp_size = marks[at.first].task->warp_size;
      done = found.across_blocks || found.copy.in_flight ||
             found.first.thread / warp_size != found.second.thread / warp_size;
      found.within_a_warp = !done && !had_a_doubt;
    }
    asks_warps_next = at.scope == scope::threads && (asks_warps_next || way.saw_sync_warp || result == answer::yes);
    at.choices = result == answer::yes || way.is_too_large ? 0 : way.next_choices();
    if (done || at.choices != 0) return;
    if (!asks_warps_next) return move_to_next_pair();
    at.scope = scope::warps;
    asks_warps_next = false;
  }

  /// Products of run-time values are only approximated. Fixing the params makes them exact, which may expose a race.
  /// They get the `values` of a model that was rejected, or else small ones that differ.
  constexpr bool races_with_numbers(const meeting& pair, finding& race, const assignment& values, bool has_values) {
    meeting_solver solver{};
    int params = 0;
    for (int i = 0; i < pair.unknown_count; ++i) {
      if (!pair.unknowns[i].is_param) continue;
      const integer step = has_values ? values.steps[i] : 33 + 7 * params;
      solver.step_of(solver.unknowns, i, {least(pair.unknowns[i].count - 1, step), 1, 1});
      ++params;
    }
    const bool races = params != 0 && solver.solve(pair, work_of_a_question / 4, race) == answer::yes;
    work += solver.work;
    return races;
  }

  /// If `progress` is paused afterwards, the same question is to be asked again.
  constexpr answer ask_the_solver(const meeting& pair, finding& race) {
    const bool is_first_try = !progress.is_paused;
    if (is_first_try) meeting_began = work;
    meeting_solver solver{};
    solver.progress = progress;
    answer result = solver.solve(pair, work_of_a_question, race);
    work += solver.work;
    if (result == answer::unknown && ((solver.has_values && races_with_numbers(pair, race, solver.values, true)) ||
                                      (is_first_try && races_with_numbers(pair, race, {}, false))))
      result = answer::yes;
    progress = solver.progress;
    if (result != answer::unknown || !progress.is_paused || work - meeting_began >= work_of_a_meeting) progress = {};
    return result;
  }

  constexpr void enumerate_a_batch(const meeting& pair) {
    batch_search search{};
    search.pair = &pair;
    search.plan = &plan;
    search.run(task++);
    work += search.work;
    if (search.result == answer::yes) {
      found = search.found;
      return conclude(pair, answer::yes);
    }
    is_in_doubt = is_in_doubt || search.result == answer::unknown;
    if (task == plan.tasks) return conclude(pair, is_in_doubt ? answer::unknown : answer::no);
    // Once a proof is impossible, allow only a short search for a race.
    const integer spent = work - meeting_began;
    const bool is_hopeless = is_in_doubt || spent / (task + 1) > work_of_a_meeting / plan.tasks;
    if (spent > work_of_a_meeting / (is_hopeless ? 4 : 1)) conclude(pair, answer::unknown);
  }

  constexpr void follow_a_route() {
    const int ends[] = {remembered_as(at.first), remembered_as(at.second)};
    const int last = larger(ends[0], ends[1]);
    const unsigned long long bit = last < max_remembered ? 1ULL << last : 0;
    unsigned long long& cleared = disjoint[bit == 0 ? 0 : smaller(ends[0], ends[1])];
    if ((cleared & bit) != 0 || is_beside_its_store(at.second) || is_beside_its_store(at.first))
      return move_to_next_pair();
    if (at.scope == scope::grid && bit == 0) at.scope = scope::blocks;
    const route way(*this, at);
    work += way.work;
    if (way.is_too_large || !way.arrives) return conclude(way, way.is_too_large ? answer::unknown : answer::no);
    const meeting pair(*this, way);
    work += 300;
    if (pair.is_too_large) return conclude(way, answer::unknown);
    if (is_enumerating) return enumerate_a_batch(pair);

    finding of_any_two{};
    const answer result = ask_the_solver(pair, at.scope == scope::grid ? of_any_two : found);
    if (progress.is_paused) return;
    if (at.scope == scope::grid) {
      if (result == answer::no) cleared |= bit;
      at.scope = scope::blocks;
    } else if (result != answer::unknown) {
      conclude(way, result);
    } else {
      is_enumerating = true;
      meeting_began = work;
      task = 0;
      plan = {};
      work += plan.plan(pair);
      is_in_doubt = plan.is_partial;
    }
  }
};

}  // namespace coalescing::detail::races

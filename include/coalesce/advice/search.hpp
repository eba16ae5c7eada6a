// Finds the best candidate for some samples: least excess, then least memory, then the cheapest arithmetic.
//
// The first pass looks only for a cure, so it rejects most candidates at the first sample with any excess. If there is
// no cure, the second pass sums each candidate's excess until it reaches the best so far. Like the analysis, the search
// can pause and resume anywhere.
#pragma once

#include <coalesce/advice/samples.hpp>
#include <coalesce/hardware/cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// The limit of one search, in loops over the lanes. The best so far is then the answer.
inline constexpr integer max_search_work = 120000;

struct rating {
  integer excess, bytes;
  int arithmetic;

  constexpr bool operator<(const rating& other) const {
    if (excess != other.excess) return excess < other.excess;
    return bytes != other.bytes ? bytes < other.bytes : arithmetic < other.arithmetic;
  }
};

struct search_task {
  tile_shape shape;
  const sample_set* const* sets;
  int set_count;
  bool cures_only;

  constexpr void add_sets(const sample_set* const* all, int count) {
    sets = all;
    set_count = count;
    shape.granule = shape.cycle = 1;
    shape.word = 4;
    for (int i = 0; i < count; ++i) {
      const sampled_job& task = *all[i]->task;
      const integer unit = task.unit & -task.unit;
      shape.has_vectors = shape.has_vectors || task.has_vectors;
      shape.granule = most(shape.granule, task.rule.width / unit);
      shape.word = least(shape.word, most(1, 4 / unit));
      shape.cycle = most(shape.cycle, task.rule.far_period / unit);
      for (int d = 0; d < shape.rank; ++d) shape.varying[d] |= all[i]->varying[d];
    }
  }
};

struct layout_search_state {
  bool done = false;
  bool found = false;
  bool weighing = false;  // the second pass
  integer work = 0;
  candidate best{};
  rating best_rating{infinity, 0, 0};

  candidate current = before_first_candidate;
  spacing unpadded{};
  bool under_way = false;
  int set = 0, position = 0;  // the sample that `current` meets next
  integer excess = 0;
  const sample* last_spoiler = nullptr;  // tried first: it tends to reject the next candidate too
  int spoiler_set = -1;                  // -1 if none; with sanitizers, g++ cannot compare the pointer at compile time
};

/// The excess of one sample under a candidate.
constexpr int excess_under(const candidate& tried, const integer* stride, const sampled_job& task, const sample& it,
                           integer& work) {
  const integer mask = ((integer{1} << tried.bits) - 1) << tried.base;
  const integer every = tried.every == 0 ? infinity : tried.every;
  request asked{};
  asked.active = it.active;
  for (lane_mask rest = it.active; rest != 0; rest &= rest - 1) {
    const int lane = COALESCE_DETAIL_CTZ(rest);
    integer at = it.at[0][lane] * stride[0] + it.at[1][lane] * stride[1];
    if (task.rank > 2) at += it.at[2][lane] * stride[2] + it.at[3][lane] * stride[3];
    at = (at ^ (at >> tried.shift & mask)) + at / every * tried.gap;
    asked.address[lane] = at * task.unit + at / task.block * task.jump + it.within[lane];
  }
  work += 4;
  if (task.other_end < 0) {
    const cost found = cost_under(task.rule, asked, false);
    if (task.rule.scheme == scheme::retried_swaps) work += integer{4} * found.degree;  // each round is costed as a load
    return found.excess();
  }
  work += 24;
  request other_end = asked;
  for (int lane = 0; lane < task.warp_size; ++lane) {
    other_end.address[lane] = asked.source[lane] = it.source[lane];
    other_end.source[lane] = asked.address[lane];
  }
  return cost_under(task.rule, asked).excess() + cost_under(task.far_rule, other_end).excess();
}

/// Returns false if it paused because the fuel ran out.
constexpr bool try_candidate(const search_task& task, layout_search_state& state, integer until) {
  const candidate& it = state.current;
  const spacing spaced = it.family == family::padding ? spacing_of(task.shape, it) : state.unpadded;
  const rating own{state.best_rating.excess, storage_bytes(task.shape, it, spaced), arithmetic_of(it)};
  const bool wins_a_tie = own < state.best_rating;
  const integer too_much = least(own.excess + (wins_a_tie ? 1 : 0), state.weighing ? infinity : 1);
  if (too_much == 0 || own.bytes > task.shape.most_bytes) return true;

  if (!state.under_way && too_much == 1 && state.spoiler_set >= 0 &&
      excess_under(it, spaced.strides, *task.sets[state.spoiler_set]->task, *state.last_spoiler, state.work) != 0)
    return true;
  const bool binary = spaced.binary && it.family != family::padding && (it.every & (it.every - 1)) == 0;
  const int alike = own.arithmetic == 0 ? likeness::moved : binary ? likeness::same_bits : likeness::none;
  for (state.under_way = true; state.set < task.set_count; ++state.set, state.position = 0) {
    const sample_set& set = *task.sets[state.set];
    for (; state.position < set.sizes[alike]; ++state.position) {
      if (state.work >= until) return false;
      const sample_set::entry& next = set.entries[alike][state.position];
      state.excess += next.weight * excess_under(it, spaced.strides, *set.task, *next.it, state.work);
      if (state.excess < too_much) continue;
      state.last_spoiler = next.it;
      state.spoiler_set = state.set;
      return true;
    }
  }
  state.found = true;
  state.best = it;
  state.best_rating = {state.excess, own.bytes, own.arithmetic};
  return true;
}

/// Continues the search for about `fuel` loops over the lanes.
constexpr layout_search_state search_on(const search_task& task, layout_search_state state, integer fuel) {
  const integer until = least(state.work + fuel, max_search_work);
  for (; !state.done && state.work < until; ++state.work) {
    if (state.under_way || next_candidate(task.shape, state.current, state.unpadded)) {
      if (!try_candidate(task, state, until)) break;
      state.under_way = false;
      state.excess = state.set = state.position = 0;
      // All later candidates take more memory, or more arithmetic.
      state.done = state.best_rating.excess == 0 && state.best.family <= family::swizzle;
    } else {
      state.done = state.found || state.weighing || task.cures_only;
      state.weighing = true;
      state.current = before_first_candidate;
    }
  }
  return state;
}

}  // namespace coalescing::detail

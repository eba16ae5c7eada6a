// Carries out the steps that only compute, and works out which lanes of the result are known.
#pragma once

#include <coalesce/audit/code/program.hpp>
#include <coalesce/audit/run/warp.hpp>

#include <tuple>

namespace coalescing::detail::auditing {

/// Lanes whose result is known despite an unknown input: `0 & x`, `true || x`, `true ? 4 : x`, `x ? 4 : 4`.
inline lane_set decided_lanes(shortcut kind, const row* const* in) {
  if (kind == shortcut::none || kind == shortcut::approximates) return 0;
  const auto holds = [&](int input, word value) { return in[input]->known & lanes_equal_to(*in[input], value); };
  if (kind == shortcut::zero_decides) return holds(0, 0) | holds(1, 0);
  if (kind == shortcut::ones_decide) return holds(0, yes) | holds(1, yes);
  return (holds(0, yes) & in[1]->known) | (holds(0, 0) & in[2]->known) |
         (in[1]->known & in[2]->known & agreeing_lanes(*in[1], *in[2]));
}

/// The range of inputs that affect these lanes. A selection with a known, uniform condition has only one.
inline std::pair<std::size_t, std::size_t> inputs_that_matter(const step& it, const row* const* in, lane_set lanes) {
  if (it.shortcut == shortcut::selection && (lanes & ~in[0]->known) == 0) {
    if ((lanes & ~lanes_equal_to(*in[0], yes)) == 0) return {1, 2};
    if ((lanes & true_lanes(*in[0])) == 0) return {2, 3};
  }
  return {0, it.in.size()};
}

/// The lanes of a result that are plausible, and those that are undefined, if they are unknown.
inline std::pair<lane_set, lane_set> qualities_of(const step& it, const row* const* in) {
  lane_set plausible = truth(it.does == action::compute), undefined = 0;
  if (it.shortcut == shortcut::selection) {
    const lane_set first = lanes_equal_to(*in[0], yes), second = lanes_equal_to(*in[0], 0);
    const lane_set a = in[1]->undefined_among(every_lane), b = in[2]->undefined_among(every_lane);
    return {in[0]->with_values() & (second | in[1]->with_values()) & (first | in[2]->with_values()),
            in[0]->undefined_among(every_lane) | (a & b) | (in[0]->known & ((first & a) | (second & b)))};
  }
  for (std::size_t i = 0; i < it.in.size(); ++i) {
    plausible &= in[i]->with_values();
    undefined |= in[i]->undefined_among(every_lane);
  }
  return {plausible, undefined};
}

/// The slow path, for a step with an unknown input or in a diverged warp.
inline void compute_some_lanes(const step& it, const row* const* in, lane_set known, lane_set lanes, row& out) {
  row result;
  result.known = known == lanes || it.does == action::unknown ? known : known | decided_lanes(it.shortcut, in);
  if (it.shortcut == shortcut::approximates) result.known = 0;
  if (const lane_set unknown = lanes & ~result.known; unknown != 0) {
    std::tie(result.plausible, result.undefined) = qualities_of(it, in);
    const lane_set telling = (unknown & result.undefined) != 0 ? unknown & result.undefined : 0;
    const auto [first, last] = inputs_that_matter(it, in, lanes);
    bool agrees = first != last;
    for (std::size_t i = last; i-- > first;) {
      if (telling != 0 ? in[i]->undefined_among(telling) != 0 : (unknown & ~in[i]->known) != 0)
        result.origin = in[i]->origin;
      agrees = agrees && is_uniform(*in[i], lanes);
    }
    if (!result.origin) result.origin = it.origin();
    result.same = agrees ? lanes : 0;
  }
  if ((result.with_values() & lanes) != 0) evaluate(it, in, result.lane.data());
  assign(out, result, lanes);
}

/// A vote is unknown if it is not known which lanes take part.
inline void exchange_among_lanes(const step& it, const row* const* in, const warp& owner, lane_set lanes, row& out) {
  const lane_doubts& doubts = owner.doubts;
  const row& guard = *in[0];
  const lane_set undecided = lanes & ~guard.known, active = (lanes & true_lanes(guard)) | undecided;
  if (active == 0) return assign(out, row{}, lanes);
  row result;
  result.origin = it.origin();
  it.across_lanes(in, it.setting, active, result);
  const bool is_ragged = undecided != 0 && !is_uniform(guard, lanes);
  if (it.counts_lanes && (is_ragged || (lanes & (doubts.ragged | doubts.loose)) != 0))
    result = unknown_row(is_ragged ? guard.origin : doubts.origin);
  // A diverged lane may still take part on a GPU, so the result is not certainly undefined.
  if (undecided != 0 || (doubts.maybe | doubts.loose) != 0 || (owner.has_met_apart && lanes != owner.alive))
    result.undefined = 0;
  result.known |= ~active;
  assign(out, result, lanes);
}

}  // namespace coalescing::detail::auditing

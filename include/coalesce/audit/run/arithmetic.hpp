// Carries out the steps that only compute, and works out which lanes of the result are known.
#pragma once

#include <coalesce/audit/code/program.hpp>
#include <coalesce/audit/run/warp.hpp>

namespace coalescing::detail::auditing {

/// Lanes that an operation decides in spite of an unknown input: `0 & x`, `true || x`, `true ? 4 : x`, `x ? 4 : 4`.
inline lane_set decided_lanes(shortcut kind, const row* const* in) {
  if (kind == shortcut::none) return 0;
  const auto holds = [&](int input, word value) { return in[input]->known & lanes_equal_to(*in[input], value); };
  if (kind == shortcut::zero_decides) return holds(0, 0) | holds(1, 0);
  if (kind == shortcut::ones_decide) return holds(0, yes) | holds(1, yes);
  return (holds(0, yes) & in[1]->known) | (holds(0, 0) & in[2]->known) |
         (in[1]->known & in[2]->known & agreeing_lanes(*in[1], *in[2]));
}

/// The inputs that have a say in some lanes. A selection that is known throughout has only one.
inline std::pair<std::size_t, std::size_t> inputs_that_matter(const step& it, const row* const* in, lane_set lanes) {
  if (it.shortcut == shortcut::selection && (lanes & ~in[0]->known) == 0) {
    if ((lanes & ~lanes_equal_to(*in[0], yes)) == 0) return {1, 2};
    if ((lanes & true_lanes(*in[0])) == 0) return {2, 3};
  }
  return {0, it.in.size()};
}

/// For a step with an unknown input, or in a warp that has parted.
inline void compute_some_lanes(const step& it, const row* const* in, lane_set known, lane_set lanes, row& out) {
  row result;
  result.known = known == lanes || it.does == action::unknown ? known : known | decided_lanes(it.shortcut, in);
  if ((result.known & lanes) != 0) evaluate(it, in, result.lane.data());
  if (const lane_set unknown = lanes & ~result.known; unknown != 0) {
    const auto [first, last] = inputs_that_matter(it, in, lanes);
    bool agrees = first != last;
    for (std::size_t i = last; i-- > first;) {
      if ((unknown & ~in[i]->known) != 0) result.origin = in[i]->origin;
      agrees = agrees && is_uniform(*in[i], lanes);
    }
    if (!result.origin) result.origin = it.origin();
    result.same = agrees ? lanes : 0;
  }
  assign(out, result, lanes);
}

/// A vote is unknown if it is not known which lanes take part.
inline void exchange_among_lanes(const step& it, const row* const* in, const lane_doubts& doubts, lane_set lanes,
                                 row& out) {
  const row& guard = *in[0];
  const lane_set undecided = lanes & ~guard.known, active = (lanes & true_lanes(guard)) | undecided;
  if (active == 0) return assign(out, row{}, lanes);
  row result;
  result.origin = it.origin();
  it.across_lanes(in, it.setting, active, result);
  const bool is_ragged = undecided != 0 && !is_uniform(guard, lanes);
  if (it.counts_lanes && (is_ragged || (lanes & (doubts.ragged | doubts.loose)) != 0))
    result = unknown_row(is_ragged ? guard.origin : doubts.origin);
  result.known |= ~active;
  assign(out, result, lanes);
}

}  // namespace coalescing::detail::auditing

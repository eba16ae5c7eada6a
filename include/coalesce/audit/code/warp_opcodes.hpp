// Special registers, and the instructions that look across the lanes of a warp.
#pragma once

#include <coalesce/audit/code/decoder.hpp>

namespace coalescing::detail::auditing {

inline value special_register(decoder& in, std::string_view name) {
  const value lane = in.read(variables::lane_id), own = value(1) << lane;
  if (name == "SRZ") return 0;
  if (name == "SR_LANEID") return lane;
  if (name == "SR_EQMASK") return own;
  if (name == "SR_LTMASK" || name == "SR_GEMASK") return (own - 1) ^ truth(name == "SR_GEMASK");
  if (name == "SR_LEMASK" || name == "SR_GTMASK") return (own + own - 1) ^ truth(name == "SR_GTMASK");
  if (name == "SR_SWINHI") return shared_window;
  if (name == "SR_CgaCtaId") return in.read(variables::cluster_rank);
  if (name == "SR_CgaSize") return 0;  // selects the preferred or the fallback cluster size, which are equal here
  if (name == "SR_SMEMSZ") return word(in.around.shared_size() + 127) / 128 * 128 + in.around.reserved_shared;
  if (is_one_of(name, "SR_TID.X SR_TID.Y SR_TID.Z")) return in.read(variables::thread_id + name.back() - 'X');
  if (is_one_of(name, "SR_CTAID.X SR_CTAID.Y SR_CTAID.Z")) return in.read(variables::block_id + name.back() - 'X');
  return in.unknown(doubt::reason::gpu_state);
}

/// CS2R fills a pair of registers, most often with zeros.
inline void translate_special_register(decoder& in) {
  const bool is_pair = starts_with(in.current().opcode, "CS2") && !in.take("32");
  const int to = in.destination();
  const value result = special_register(in, in.next().text);
  is_pair ? in.write(to, wide{result, result}) : in.write(to, result);
}

/// The function's inputs follow the guard, so they start at `in[1]`.
inline value across_lanes(decoder& in, warp_function function, word setting, std::vector<value> inputs,
                          bool counts_lanes) {
  step it = builder::step_that(action::exchange, doubt::reason::idle_lane, setting);
  it.across_lanes = function;
  it.counts_lanes = counts_lanes;
  inputs.insert(inputs.begin(), in.guard);
  return in.code.result_of(it, inputs);
}

/// Each lane takes `in[1]` from the lane that `in[2]` names.
inline void take_from_lane(const row* const* in, word /*setting*/, lane_set active, row& out) {
  const row &source = *in[1], &from = *in[2];
  out.known = 0;
  for_each_lane(active & from.known, [&](int lane) {
    const word other = from.lane[lane] % warp_size;
    out.lane[lane] = source.lane[other];
    out.known |= ((source.known & active) >> other & 1) << lane;
    out.plausible |= ((source.plausible & active) >> other & 1) << lane;
    out.undefined |= ((source.undefined_among(active) | ~active) >> other & 1) << lane;
  });
  if ((active & ~out.known) == 0) return;
  if (is_uniform(from, active) || is_uniform(source, active)) out.same = active;
  if (out.undefined != 0 && source.undefined_among(active) == 0) return;
  if ((active & ~source.known) != 0) out.origin = source.origin;
  if ((active & ~from.known) != 0) out.origin = from.origin;
}

/// SHFL p, d, a, b, c, as PTX defines shfl: c holds the last lane of a segment, and from bit 8 the segment's mask.
inline void translate_shuffle(decoder& in) {
  const std::string mode = in.take_any("IDX UP DOWN BFLY");
  expect(!mode.empty());
  const int in_range = in.predicate_destination(), to = in.destination();
  const value a = in.integer(), b = in.integer() & 31, c = in.integer(), lane = in.read(variables::lane_id);
  const value segment = c >> 8 & 31, first = lane & segment, limit = first | (c & 31 & ~segment);
  const value other = mode == "UP"     ? lane - b
                      : mode == "DOWN" ? lane + b
                      : mode == "BFLY" ? lane ^ b
                                       : first | (b & ~segment);
  const value inside = ~(mode == "UP" ? less(other, limit, true) : less(limit, other, true));
  in.write(in_range, inside);
  in.write(to, across_lanes(in, take_from_lane, 0, {a, select(inside, other, lane)}, false));
}

enum class folding : word { first, sum, bit_and, bit_or, bit_xor, least, most };

/// Folds the active lanes of `in[1]` into one word for all of them.
inline void fold_lanes(const row* const* in, word setting, lane_set active, row& out) {
  const row& source = *in[1];
  const auto how = static_cast<folding>(setting);
  word total = source.lane[first_lane(active)];
  for_each_lane(how == folding::first ? 0 : active & (active - 1), [&](int lane) {
    const word it = source.lane[lane];
    total = how == folding::sum       ? total + it
            : how == folding::bit_and ? total & it
            : how == folding::bit_or  ? total | it
            : how == folding::bit_xor ? total ^ it
            : how == folding::least   ? std::min(total, it)
                                      : std::max(total, it);
  });
  out.lane.fill(total);
  const lane_set needed = how == folding::first ? lane_bit(first_lane(active)) : active;
  const bool is_decided = how == folding::bit_or && (active & source.known & lanes_equal_to(source, yes)) != 0;
  if ((needed & ~source.known) == 0 || is_decided) return;
  out = {out.lane,
         0,
         active,
         source.origin,
         truth((needed & ~source.with_values()) == 0),
         truth(source.undefined_among(needed) != 0 && how != folding::bit_or)};
}

inline value folded(decoder& in, folding how, value a) {
  return across_lanes(in, fold_lanes, static_cast<word>(how), {a}, how != folding::first);
}

inline value ballot(decoder& in, value predicate) {
  return folded(in, folding::bit_or, predicate & value(1) << in.read(variables::lane_id));
}

/// VOTE [ballot,] p, a.
inline void translate_vote(decoder& in) {
  const std::string mode = in.take_any("ANY ALL EQ");
  const int to = in.next_is(operand::kind::reg) ? in.destination() : variables::zero,
            passed = in.predicate_destination();
  const value a = in.predicate(), any = folded(in, folding::bit_or, a), all = ~folded(in, folding::bit_or, ~a);
  in.write(to, ballot(in, a));
  in.write(passed, mode == "ANY" ? any : mode == "ALL" ? all : all | ~any);
}

inline void translate_reduce(decoder& in) {
  const std::string how = in.take_any("SUM AND OR XOR MIN MAX");
  const word flip = in.take("S32") && is_one_of(how, "MIN MAX") ? 0x80000000 : 0;  // orders signed numbers as unsigned
  const folding kind = how == "SUM"   ? folding::sum
                       : how == "OR"  ? folding::bit_or
                       : how == "XOR" ? folding::bit_xor
                       : how == "MIN" ? folding::least
                       : how == "MAX" ? folding::most
                                      : folding::bit_and;
  const int to = in.destination();
  in.write(to, folded(in, kind, in.integer() ^ flip) ^ flip);
}

/// R2UR [p,] d, a takes one lane's value into a uniform register. p is true in the lanes that have another.
inline void translate_to_uniform(decoder& in) {
  in.ignore("BROADCAST");
  const int differs = in.predicate_destination(), to = in.destination();
  const value own = in.integer(), taken = folded(in, folding::first, own);
  const value guard = std::exchange(in.guard, yes),
              has_lanes = guard.is(yes) ? guard : folded(in, folding::bit_or, guard);
  in.write(to, select(has_lanes, taken, in.read(to, false)));  // in all lanes, as the warp has only one
  in.write(differs,
           select(guard, ~equal(own, taken) | (in.take("OR") ? in.read(differs) : 0), in.read(differs, false)));
}

inline void match_lanes(const row* const* in, word /*setting*/, lane_set active, row& out) {
  for_each_lane(active, [&](int lane) { out.lane[lane] = active & lanes_equal_to(*in[1], in[1]->lane[lane]); });
  if ((active & ~in[1]->known) != 0) out = unknown_row(in[1]->origin);
}

/// MATCH.ANY d, a gives the lanes with the same a. MATCH.ALL p, d, a gives all lanes or none.
inline void translate_match(decoder& in) {
  const bool wants_all = in.take_any("ANY ALL") == "ALL";
  const int passed = in.predicate_destination(), to = in.destination();
  const wide a = in.take("U64") ? in.wide_integer() : wide{in.integer(), 0};
  const value alike =
      across_lanes(in, match_lanes, 0, {a.low}, true) & across_lanes(in, match_lanes, 0, {a.high}, true);
  const value all = equal(alike, ballot(in, yes));
  in.write(to, wants_all ? alike & all : alike);
  in.write(passed, all);
}

/// ELECT p, d, a is true in one lane, which is the first.
inline void translate_elect(decoder& in) {
  const int chosen = in.predicate_destination(), to = in.destination();
  const value lane = in.read(variables::lane_id), leader = folded(in, folding::least, lane | ~in.predicate_or(yes));
  in.write(chosen, equal(lane, leader));
  in.write(to, leader);
}

inline constexpr opcode_entry warp_opcodes[] = {
    {"S2R S2UR CS2R CS2UR", translate_special_register},
    {"SHFL", translate_shuffle},
    {"VOTE VOTEU", translate_vote},
    {"REDUX CREDUX", translate_reduce},
    {"R2UR", translate_to_uniform},
    {"MATCH", translate_match},
    {"ELECT", translate_elect},
};

}  // namespace coalescing::detail::auditing

// Moves, logic, shifts and other operations on bits.
#pragma once

#include <coalesce/audit/code/decoder.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

inline void translate_move(decoder& in) {
  const int to = in.destination();
  in.take("64") ? in.write(to, in.wide_integer()) : in.write(to, in.integer());
  if (in.operands_left() > 0) expect(in.integer().is(0xf));  // all four bytes
}

/// BMOV saves a convergence barrier around a call, and restores it.
inline void translate_barrier_move(decoder& in) {
  in.ignore("32 CLEAR");
  const int to = in.destination();
  in.write(to, in.integer());
}

/// SEL d, a, b, p is `p ? a : b`.
inline void translate_select(decoder& in) {
  const int to = in.destination();
  if (in.take("64")) {
    const wide a = in.wide_integer(), b = in.wide_integer();
    return in.write(to, select(in.predicate(), a, b));
  }
  const value a = in.integer(), b = in.integer();
  in.write(to, select(in.predicate(), a, b));
}

/// Evaluates the function of `count` inputs whose truth table is `table`, with the first input as the highest index
/// bit. It uses Shannon expansion on that input: 0xc0 is `a ? 0b1100 : 0b0000` of b and c, which is `a & b`. So an
/// input that the table ignores, or that another input masks, may be unknown.
inline value by_truth_table(word table, const value* inputs, int count) {
  if (count == 0) return truth((table & 1) != 0);
  const word half = 1U << (count - 1), all = (1U << half) - 1;
  const word if_set = table >> half & all, if_clear = table & all;
  const auto rest = [&](word part) { return by_truth_table(part, inputs + 1, count - 1); };
  const value first = inputs[0];
  if (if_set == if_clear || first.is(0)) return rest(if_clear);
  if (if_clear == 0) return first & rest(if_set);
  if (if_set == all) return first | rest(if_clear);
  if (if_set == (~if_clear & all)) return first ^ rest(if_clear);
  return select(first, rest(if_set), rest(if_clear));
}

inline word next_constant(decoder& in) {
  const value it = in.integer();
  expect(it.is_constant());
  return it.constant;
}

/// LOP3 [p,] d, a, b, c, table, q. The predicate is `d != 0 || q`.
inline void translate_logic(decoder& in) {
  in.ignore("LUT");
  const int nonzero = in.predicate_destination(), to = in.destination();
  const value inputs[] = {in.integer(), in.integer(), in.integer()};
  const value result = by_truth_table(next_constant(in), inputs, 3);
  const value any = less(0, result, false), with = in.predicate_or(0);
  in.write(to, result);
  in.write(nonzero, in.take("PAND") ? any & with : any | with);
}

/// PLOP3 p, q, a, b, c, table of p, table of q. An input can also be a register's sign.
inline void translate_predicate_logic(decoder& in) {
  in.ignore("LUT");
  const int first = in.predicate_destination(), second = in.predicate_destination();
  value inputs[3];
  for (value& input : inputs) {
    const operand& it = in.next();
    expect(it.is == operand::kind::predicate || it.suffix == "SIGN");
    input = it.suffix == "SIGN" ? signed_shift(in.bits(it), 31) : in.bits(it);
  }
  in.write(first, by_truth_table(next_constant(in), inputs, 3));
  in.write(second, by_truth_table(next_constant(in), inputs, 3));
}

/// SHF d, low, count, high shifts the pair, and gives its low word, or with .HI its high one.
inline void translate_funnel_shift(decoder& in) {
  const bool goes_left = in.take_any("L R") == "L", wraps = in.take("W"), wants_high = in.take("HI");
  const std::string type = in.take_any("U32 S32 U64 S64");
  const int to = in.destination();
  const value low = in.integer(), asked = in.integer(), high = in.integer();
  const word limit = ends_with(type, "64") ? 64 : 32;
  const value count = wraps ? asked & (limit - 1) : select(less(asked, limit, false), asked, limit);
  const auto right = [&](value by) { return starts_with(type, "S") ? signed_shift(high, by) : high >> by; };
  const value is_short = less(count, 32, false);
  if (goes_left)
    return in.write(
        to, wants_high ? select(is_short, high << count | low >> (32 - count), low << (count - 32)) : low << count);
  in.write(to, wants_high ? right(count) : select(is_short, low >> count | high << (32 - count), right(count - 32)));
}

/// PRMT d, a, selectors, b. Each hex digit picks one of the eight bytes of b:a; 8 more gives that byte's sign.
inline void translate_permute(decoder& in) {
  const int to = in.destination();
  value a = in.integer();
  const value selectors = in.integer();
  value b = in.integer();
  if (selectors.is_constant() && (selectors.constant & 0x4444) == 0) b = 0;  // it is not used, so it may be unknown
  if (selectors.is_constant() && (selectors.constant & 0x4444) == 0x4444) a = 0;
  const auto permuted = [](word, word low, word digits, word high) {
    word result = 0;
    for (int place = 0; place < 4; ++place, digits >>= 4) {
      const word byte = (std::uint64_t{high} << 32 | low) >> 8 * (digits & 7) & 0xff;
      result |= ((digits & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * place;
    }
    return result;
  };
  in.write(to, compute({}, permuted, a, selectors, b));
}

/// SGXT d, a, n extends the low n bits.
inline void translate_extend(decoder& in) {
  const bool is_signed = !in.take("U32"), wraps = in.take("W");
  const int to = in.destination();
  const value a = in.integer(), asked = in.integer();
  const value count = wraps ? asked & 31 : asked;
  const value unused = (32 - count) & less(count, 32, false);
  in.write(to, is_signed ? signed_shift(a << unused, unused) : a << unused >> unused);
}

/// BMSK d, first, n has n ones.
inline void translate_mask(decoder& in) {
  const value limit = in.take("W") ? 31 : yes;
  const int to = in.destination();
  const value first = in.integer() & limit, count = in.integer() & limit;
  in.write(to, ((value(1) << count) - 1) << first);
}

/// FLO gives the position of the highest non-sign bit, or with .SH the shift that moves it to the top; -1 if there is
/// none.
inline void translate_leading_one(decoder& in) {
  const bool is_signed = !in.take("U32"), as_shift = in.take("SH");
  const int to = in.destination();
  const value a = in.integer();
  const auto place = [](word flip, word x) { return x == 0 ? yes : word(__builtin_clz(x)) ^ flip; };
  in.write(to, compute({as_shift ? 0U : 31U}, place, is_signed ? a ^ signed_shift(a, 31) : a));
}

inline void translate_population(decoder& in) {
  const int to = in.destination();
  in.write(to, compute(
                   {}, [](word, word x) { return word(__builtin_popcount(x)); }, in.integer()));
}

inline void translate_reverse(decoder& in) {
  const int to = in.destination();
  value bits = in.integer();
  word distance = 1;
  for (const word lower : {0x55555555U, 0x33333333U, 0x0f0f0f0fU, 0x00ff00ffU, 0x0000ffffU}) {
    bits = select(lower, bits >> distance, bits << distance);
    distance *= 2;
  }
  in.write(to, bits);
}

/// The first variable of PR or UPR, which stand for all seven predicates.
inline int predicate_file(decoder& in) {
  const std::string& name = in.next().text;
  expect(is_one_of(name, "PR UPR"));
  return name == "PR" ? variables::predicate : variables::uniform_predicate;
}

inline word first_bit_of(const std::string& byte) {
  expect(byte.empty() || is_one_of(byte, "B0 B1 B2 B3"));
  return byte.empty() ? 0 : 8 * word(byte[1] - '0');
}

/// P2R d, PR, a, mask puts the predicates of the mask into one byte of a.
inline void translate_pack_predicates(decoder& in) {
  const word first = first_bit_of(in.take_any("B0 B1 B2 B3"));
  const int to = in.destination(), file = predicate_file(in);
  value result = in.integer();
  const word mask = next_constant(in);
  for_each_lane(mask & 0x7f, [&](int i) { result = select(1U << (first + i), in.read(file + i), result); });
  in.write(to, result);
}

/// R2P PR, a, mask takes them out again.
inline void translate_unpack_predicates(decoder& in) {
  const int file = predicate_file(in);
  const operand& source = in.next();
  const value bits = in.bits(source);
  const word first = first_bit_of(source.suffix), mask = in.operands_left() > 0 ? next_constant(in) : yes;
  for_each_lane(mask & 0x7f, [&](int i) { in.write(file + i, field(bits, first + i, 1, true)); });
}

inline constexpr opcode_entry bit_opcodes[] = {
    {"MOV", translate_move},
    {"BMOV", translate_barrier_move},
    {"SEL", translate_select},
    {"LOP3", translate_logic},
    {"PLOP3", translate_predicate_logic},
    {"SHF", translate_funnel_shift},
    {"PRMT", translate_permute},
    {"SGXT", translate_extend},
    {"BMSK", translate_mask},
    {"FLO", translate_leading_one},
    {"POPC", translate_population},
    {"BREV", translate_reverse},
    {"P2R P2UR", translate_pack_predicates},
    {"R2P R2UP", translate_unpack_predicates},
};

}  // namespace coalescing::detail::auditing

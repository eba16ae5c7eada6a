// Floating point. It reaches addresses more often than one would think: integer division goes through a reciprocal,
// and `HFMA2 R0, -RZ, RZ, 0, 5.9e-08` is how the compiler loads the integer 1.
#pragma once

#include <coalesce/audit/code/integer_opcodes.hpp>
#include <coalesce/audit/code/real.hpp>

namespace coalescing::detail::auditing {

/// By the opcode's first letter, after the U of a uniform one.
inline format format_of_opcode(decoder& in) {
  const std::string& name = in.current().opcode;
  const char letter = name[name[0] == 'U' ? 1 : 0];
  return letter == 'D' ? format::f64 : letter == 'F' ? format::f32 : in.take("BF16_V2") ? format::bf16 : format::f16;
}

/// Expresses a sum or a product as a fused multiply-add. The zero added to a product must preserve the sign of a zero.
inline real arithmetic(const std::string& opcode, const std::vector<real>& operands, int rounding) {
  expect(operands.size() == (has(opcode, "FMA") ? 3 : 2));
  const real a = operands[0], b = operands[1];
  if (has(opcode, "ADD")) return fused(a, real_constant(a.is, 1), b, rounding);
  return fused(a, b, has(opcode, "MUL") ? real_constant(a.is, rounding == FE_DOWNWARD ? 0.0 : -0.0) : operands[2],
               rounding);
}

inline void translate_arithmetic(decoder& in) {
  const format type = format_of_opcode(in);
  const int rounding = take_rounding(in), to = in.destination();
  const bool flushes = in.take("FTZ");
  std::vector<real> operands;
  while (in.operands_left() > 0) operands.push_back(flushed(read_real(in, in.next(), type), flushes));
  if (const std::string scale = in.take_any("D2 D4 D8 M2 M4 M8"); !scale.empty() && !operands.empty()) {
    const long double factor = scale[1] - '0';
    operands[0] =
        arithmetic("MUL", {operands[0], real_constant(type, scale[0] == 'M' ? factor : 1 / factor)}, rounding);
  }
  write_real(in, to, saturated(flushed(arithmetic(in.current().opcode, operands, rounding), flushes), in.take("SAT")));
}

/// Two halves at once; or with .F32, the lower one as a float.
inline void translate_half_arithmetic(decoder& in) {
  in.ignore("MMA");
  const format type = format_of_opcode(in);
  const bool widens = in.take("F32"), saturates = in.take("SAT");
  const int to = in.destination();
  std::vector<real> lower, upper;
  while (in.operands_left() > 0) {
    const auto halves = read_halves(in, type);
    lower.push_back(widens ? converted(halves[0], format::f32) : halves[0]);
    upper.push_back(halves[1]);
  }
  const auto result = [&](const std::vector<real>& operands) {
    return saturated(arithmetic(in.current().opcode, operands, FE_TONEAREST), saturates);
  };
  in.write(to, widens ? result(lower).bits.low : packed(result(lower), result(upper)));
}

/// The tests in the order of their sets of outcomes. Those that end in U also pass a NaN.
inline word take_outcomes(decoder& in) {
  const char* const tests = "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T";
  const std::vector<std::string_view> names = split(tests, " ");
  const auto found = std::find(names.begin(), names.end(), in.take_any(tests));
  expect(found != names.end());
  return word(found - names.begin());
}

inline value is_nan(real a) { return has_outcome(is_unordered, a, a); }

/// FSETP p, q, a, b, with. DSETP.MIN says whether a is the one to keep, and q whether both are NaN.
inline void translate_float_compare(decoder& in) {
  const format type = format_of_opcode(in);
  const bool flushes = in.take("FTZ");
  const comparison_result result(in);
  const real a = flushed(read_real(in, in.next(), type), flushes), b = flushed(read_real(in, in.next(), type), flushes);
  if (const std::string kept = in.take_any("MIN MAX"); !kept.empty()) {
    const value keeps_a = has_outcome(kept == "MIN" ? is_less : is_greater, a, b) | is_nan(b);
    return result.write(in, keeps_a, is_nan(a) & is_nan(b), in.predicate());
  }
  const value holds = has_outcome(take_outcomes(in), a, b);
  result.write(in, holds, ~holds, in.predicate());
}

/// HSETP2 p, q, a, b, with: p is of the lower halves, and q of the upper.
inline void translate_half_compare(decoder& in) {
  const format type = format_of_opcode(in);
  const word outcomes = take_outcomes(in);
  const comparison_result result(in);
  const auto a = read_halves(in, type), b = read_halves(in, type);
  result.write(in, has_outcome(outcomes, a[0], b[0]), has_outcome(outcomes, a[1], b[1]), in.predicate());
}

/// FSET d, a, b, with: all ones, or with .BF the float 1.
inline void translate_float_set(decoder& in) {
  const bool flushes = in.take("FTZ");
  const int to = in.destination();
  const comparison_result result(in);
  const real a = read_real(in, in.next(), format::f32), b = read_real(in, in.next(), format::f32);
  const value holds = has_outcome(take_outcomes(in), flushed(a, flushes), flushed(b, flushes));
  in.write(to, result.combined(holds, in.predicate()) & (in.take("BF") ? float_bits(1) : yes));
}

/// The lesser if `wants_least`, and else the greater. A number wins over a NaN, and -0 is less than 0.
inline real min_or_max(real a, real b, value wants_least) {
  const value x = a.bits.low, y = b.bits.low;
  const value ordered = select(has_outcome(is_less, a, b) ^ wants_least, y, x);
  const value chosen = select(has_outcome(is_equal, a, b), select(wants_least, x | y, x & y), ordered);
  return {a.is, {select(is_nan(a), y, select(is_nan(b), x, chosen)), 0}};
}

inline void translate_float_min_max(decoder& in) {
  const bool flushes = in.take("FTZ");
  const int to = in.destination();
  std::vector<real> operands;
  while (!in.next_is(operand::kind::predicate))
    operands.push_back(flushed(read_real(in, in.next(), format::f32), flushes));
  const value wants_least = in.predicate();
  expect(!operands.empty());
  real result = operands[0];
  for (std::size_t i = 1; i < operands.size(); ++i) result = min_or_max(result, operands[i], wants_least);
  write_real(in, to, result);
}

inline void translate_half_min_max(decoder& in) {
  const format type = format_of_opcode(in);
  const int to = in.destination();
  const auto a = read_halves(in, type), b = read_halves(in, type);
  const value wants_least = in.predicate();
  in.write(to, packed(min_or_max(a[0], b[0], wants_least), min_or_max(a[1], b[1], wants_least)));
}

/// FSEL also moves the halves of doubles, and a listing does not give the bits of a constant that looks like a NaN.
inline void translate_float_select(decoder& in) {
  const bool flushes = in.take("FTZ");
  const int to = in.destination();
  value choices[2];
  for (value& choice : choices) {
    const operand& it = in.next();
    choice = ends_with(it.text, "NAN") ? in.unknown(doubt::reason::opcode)
                                       : flushed(read_real(in, it, format::f32), flushes).bits.low;
  }
  in.write(to, select(in.predicate(), choices[0], choices[1]));
}

/// F2F names its result's format and then its operand's. FRND rounds to a whole number in the same format.
inline void translate_conversion(decoder& in) {
  in.ignore("NTZ");
  const std::string& name = in.current().opcode;
  const bool flushes = in.take("FTZ"), rounds = has(name, "FRND");
  const format floating = format_named(in.take_any(float_formats), format::f32);
  const format other = has(name, "F2F") || rounds ? format_named(in.take_any(float_formats), floating)
                                                  : format_named(in.take_any(integer_formats), format::s32);
  const format to = has(name, "F2I") ? other : floating, from = has(name, "F2I") ? floating : other;
  const int rounding = take_rounding(in), destination = in.destination();
  const real a = flushed(read_real(in, in.next(), from), flushes);
  write_real(in, destination, flushed(converted(a, to, rounding, rounds), flushes));
}

/// F2FP d, upper, lower makes two halves of two floats.
inline void translate_pack(decoder& in) {
  const format type = format_named(in.take_any("F16 BF16"), format::f16);
  in.ignore("F32");
  expect(in.take("PACK_AB"));
  const int rounding = take_rounding(in), to = in.destination();
  const real upper = read_real(in, in.next(), format::f32), lower = read_real(in, in.next(), format::f32);
  in.write(to, packed(converted(lower, type, rounding), converted(upper, type, rounding)));
}

inline constexpr opcode_entry float_opcodes[] = {
    {"FADD FMUL FFMA DADD DMUL DFMA", translate_arithmetic},
    {"HADD2 HMUL2 HFMA2", translate_half_arithmetic},
    {"FSETP DSETP", translate_float_compare},
    {"HSETP2", translate_half_compare},
    {"FSET", translate_float_set},
    {"FMNMX FMNMX3", translate_float_min_max},
    {"HMNMX2", translate_half_min_max},
    {"FSEL", translate_float_select},
    {"F2F F2I I2F I2FP FRND", translate_conversion},
    {"F2FP", translate_pack},
};

}  // namespace coalescing::detail::auditing

// Values with a number format: reading them from operands, converting, comparing, and arithmetic.
#pragma once

#include <coalesce/audit/code/decoder.hpp>
#include <coalesce/audit/code/number_formats.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

struct real {
  format is;
  wide bits;  // a format of up to 32 bits has them at the bottom of the low word
};

inline real real_constant(format it, long double number) { return {it, wide_constant(encode(it, number))}; }
inline std::uint64_t both(word low, word high) { return std::uint64_t{high} << 32 | low; }

/// Calls `function(setting, words...)`, which returns 64 bits, for the low word and if need be for the high one.
template <class Function, class... Values>
real compute_real(format result, word setting, int rounding, Function function, Values... in) {
  const auto part = [&](word shift) {
    const auto shifted = [function](word both_settings, auto... words) {
      return word(function(both_settings >> 8, words...) >> (both_settings & 0xff));
    };
    return compute({setting << 8 | shift, shortcut::none, rounding}, shifted, in...);
  };
  return {result, {part(0), bits_of(result) == 64 ? part(32) : 0}};
}

inline real converted(real a, format to, int rounding = FE_TONEAREST, bool to_whole_number = false) {
  const auto convert = [](word how, word low, word high) {
    const auto from = static_cast<format>(how & 15);
    const long double number = decode(from, both(low, high));
    return encode(static_cast<format>(how >> 4 & 15), how >> 8 != 0 ? std::nearbyint(number) : number, from);
  };
  const word how = word(a.is) | word(to) << 4 | word{to_whole_number} << 8;
  return compute_real(to, how, rounding, convert, a.bits.low, a.bits.high);
}

/// .FTZ: a subnormal float counts as zero.
inline real flushed(real a, bool flushes) {
  if (!flushes || a.is != format::f32) return a;
  return {a.is,
          {compute(
               {}, [](word, word x) { return (x & 0x7f800000) == 0 ? x & 0x80000000 : x; }, a.bits.low),
           0}};
}

/// The outcomes of comparing two numbers. A test is the set of those that pass it.
enum outcome : word { is_less = 1, is_equal = 2, is_greater = 4, is_unordered = 8 };

inline value has_outcome(word outcomes, real a, real b) {
  const auto test = [](word how, word a_low, word a_high, word b_low, word b_high) {
    const auto it = static_cast<format>(how >> 4);
    const long double x = decode(it, both(a_low, a_high)), y = decode(it, both(b_low, b_high));
    return truth((how & (x < y ? is_less : x == y ? is_equal : x > y ? is_greater : is_unordered)) != 0);
  };
  return compute({word(a.is) << 4 | outcomes}, test, a.bits.low, a.bits.high, b.bits.low, b.bits.high);
}

/// .SAT: clamps to [0, 1], and takes a NaN to 0.
inline real saturated(real a, bool saturates) {
  if (!saturates) return a;
  const real zero = real_constant(a.is, 0), one = real_constant(a.is, 1);
  return {a.is,
          select(has_outcome(is_greater, a, zero), select(has_outcome(is_less, a, one), a.bits, one.bits), wide{})};
}

/// a * b + c, rounded once. Halves go through doubles, which hold their products exactly.
inline real fused(real a, real b, real c, int rounding) {
  if (a.is == format::f32) {
    const auto single = [](word, word x, word y, word z) {
      return float_bits(std::fma(same_bits<float>(x), same_bits<float>(y), same_bits<float>(z)));
    };
    return {a.is, {compute({0, shortcut::none, rounding}, single, a.bits.low, b.bits.low, c.bits.low), 0}};
  }
  if (a.is != format::f64) {
    const auto widened = [](real it) { return converted(it, format::f64); };
    return converted(fused(widened(a), widened(b), widened(c), rounding), a.is, rounding);
  }
  const auto twice = [](word, word x0, word x1, word y0, word y1, word z0, word z1) {
    return same_bits<std::uint64_t>(
        std::fma(same_bits<double>(both(x0, x1)), same_bits<double>(both(y0, y1)), same_bits<double>(both(z0, z1))));
  };
  return compute_real(a.is, 0, rounding, twice, a.bits.low, a.bits.high, b.bits.low, b.bits.high, c.bits.low,
                      c.bits.high);
}

inline int take_rounding(decoder& in) {
  const std::string mode = in.take_any("RN RZ RM RP TRUNC FLOOR CEIL");
  return is_one_of(mode, "RZ TRUNC")   ? FE_TOWARDZERO
         : is_one_of(mode, "RM FLOOR") ? FE_DOWNWARD
         : is_one_of(mode, "RP CEIL")  ? FE_UPWARD
                                       : FE_TONEAREST;
}

/// An operand with its signs. Of a pair of halves it is the lower, or the upper if `half` is 1; a suffix such as
/// .H1_H0 names the half for the upper and then for the lower. Of an integer, .B2 or .H1 names a part.
inline real read_real(decoder& in, const operand& it, format type, int half = 0) {
  if (it.is == operand::kind::number && is_float(type)) {
    const auto number = to_real(it.text);
    expect(number || ends_with(it.text, "NAN"));
    return real_constant(type, number.value_or(NAN));
  }
  const int size = bits_of(type);
  wide bits = {in.bits(it, 0), size == 64 ? in.bits(it, 1) : 0};
  if (size < 32) {
    expect(it.suffix.empty() || is_one_of(it.suffix, "H0_H0 H1_H1 H0_H1 H1_H0 H0 H1 B0 B1 B2 B3"));
    const word part = it.suffix.empty() ? half : (half == 1 ? it.suffix[1] : it.suffix.back()) - '0';
    bits.low = bits.low >> (part * (starts_with(it.suffix, "B") ? 8 : 16)) & ((1U << size) - 1);
  } else {
    expect(it.suffix.empty());
  }
  expect(is_float(type) || (!it.absolute && !it.negated));
  value& top = size == 64 ? bits.high : bits.low;
  const word sign = 1U << (size - 1) % 32;
  top = (top & (it.absolute ? ~sign : yes)) ^ (it.negated ? sign : 0);
  return {type, bits};
}

/// The next operand as two halves, the lower first. A constant is written as two numbers, the upper first.
inline std::array<real, 2> read_halves(decoder& in, format type) {
  const operand& upper = in.next();
  const operand& lower = upper.is == operand::kind::number ? in.next() : upper;
  return {read_real(in, lower, type, 0), read_real(in, upper, type, 1)};
}

inline value packed(real lower, real upper) { return lower.bits.low | upper.bits.low << 16; }

inline void write_real(decoder& in, int to, real result) {
  bits_of(result.is) == 64 ? in.write(to, result.bits) : in.write(to, result.bits.low);
}

}  // namespace coalescing::detail::auditing

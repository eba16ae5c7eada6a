// Integer arithmetic and comparisons. A uniform variant, such as UIADD3, has the same translation as its base opcode.
#pragma once

#include <coalesce/audit/code/decoder.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

/// A sum as the adder makes it. `-b` is `~b + 1`, and that 1 can carry: 5 - 0 carries, and so does 5 - 5.
class adder {
 public:
  void add(value term, bool negated = false) {
    total_ = negated ? total_ - term : total_ + term;
    exact_ = exact_ + wide{negated ? ~term : term, 0} + wide{word{negated}, 0};
  }
  void add(decoder& in) {
    const operand& it = in.next();
    expect(!it.absolute);
    add(in.bits(it), it.negated);
  }
  void add_carries(decoder& in) {
    while (in.next_is(operand::kind::predicate)) add(in.predicate() & 1);
  }

  /// Three terms can carry twice. Whoever reads the two predicates adds both.
  void write(decoder& in, int to, int carry, int second_carry = variables::zero) const {
    in.write(to, total_);
    in.write(carry, less(0, exact_.high, false));
    in.write(second_carry, less(1, exact_.high, false));
  }

 private:
  value total_;
  wide exact_;  // slicing removes its steps unless a carry is used
};

/// Applies `operation(a, b)` to each field of a packed type, such as S16x2, or else to whole words.
template <class Operation>
value by_fields(const std::string& packed_type, value a, value b, Operation operation) {
  if (packed_type.empty()) return operation(a, b);
  const word bits = has(packed_type, "16") ? 16 : 8;
  const bool is_signed = packed_type[0] == 'S';
  value all;
  for (word first = 0; first < 32; first += bits) {
    const value one = operation(field(a, first, bits, is_signed), field(b, first, bits, is_signed));
    all = all | field(one, 0, bits, false) << first;
  }
  return all;
}

inline constexpr const char* packed_types = "16x2 S16x2 U16x2 S8x4 U8x4";

/// IADD3 d, [carry, [carry,]] a, b, c [, carry in, carry in]. IADD and VIADD have two terms.
inline void translate_add(decoder& in) {
  in.ignore("X");
  const int to = in.destination(), carry = in.predicate_destination(), second_carry = in.predicate_destination();
  if (const std::string packed = in.take_any(packed_types); !packed.empty()) {
    expect(!in.current().operands[1].negated && !in.current().operands.back().negated);
    const value a = in.integer(), b = in.integer();
    return in.write(to, by_fields(packed, a, b, [](value x, value y) { return x + y; }));
  }
  const auto has_term = [&] { return in.operands_left() > 0 && !in.next_is(operand::kind::predicate); };
  if (in.take("64")) {
    expect(carry == variables::zero && second_carry == variables::zero);
    wide total;
    while (has_term()) total = total + in.wide_integer();
    return in.write(to, total);
  }
  adder sum;
  while (has_term()) sum.add(in);
  sum.add_carries(in);
  sum.write(in, to, carry, second_carry);
}

/// The high word of a * b + c.
inline value high_product(value a, value b, wide c, bool is_signed) {
  const word sign = is_signed ? 0x80000000 : 0;
  if (b.is_constant() && b.constant > 1 && b.constant != sign && (b.constant & (b.constant - 1)) == 0) {
    // An element's size, as in most addresses. Flipping the sign bit adds 2^31, which makes the shift unsigned.
    const auto shifted = [](word sign_and_shift, word x, word low_addend, word high_addend) {
      const word bit = sign_and_shift & 0x80000000, n = sign_and_shift & 31;
      return ((x ^ bit) >> (32 - n)) - (bit >> (32 - n)) + high_addend - truth((x << n) + low_addend < low_addend);
    };
    return compute({sign | first_lane(b.constant)}, shifted, a, c.low, c.high);
  }
  const auto high = [](word sign_bit, word x, word y, word low_addend, word high_addend) {
    // A negative factor is 2^32 less than its unsigned value, so subtract the other factor from the high word.
    const word correction = (truth((x & sign_bit) != 0) & y) + (truth((y & sign_bit) != 0) & x);
    return word((std::uint64_t{x} * y + low_addend) >> 32) + high_addend - correction;
  };
  return compute({sign}, high, a, b, c.low, c.high);
}

/// IMAD d, [carry,] a, b, c [, carry in]. With .WIDE or .HI, c is a pair of registers.
inline void translate_multiply_add(decoder& in) {
  in.ignore("MOV IADD SHL X");
  const bool is_signed = !in.take("U32");
  const std::string part = in.take_any("WIDE HI");
  const int to = in.destination(), carry = in.predicate_destination();
  const value a = in.integer(), b = in.integer();
  if (part.empty()) {
    adder sum;
    sum.add(a * b);
    sum.add(in);
    sum.add_carries(in);
    return sum.write(in, to, carry);
  }
  const operand& addend = in.next();
  wide c = {in.bits(addend, 0), in.bits(addend, 1)};
  if (addend.negated) c = {~c.low, ~c.high};
  const value carry_in = in.predicate_or(truth(addend.negated));
  const wide partial = {a * b + c.low, high_product(a, b, c, is_signed)};
  const wide total = partial + wide{carry_in & 1, 0};
  part == "HI" ? in.write(to, total.high) : in.write(to, total);
  in.write(carry, less(partial, c, false) | (carry_in & equal(total, wide{})));
}

/// LEA d, [carry,] a, b, [high of a,] shift [, carry in] adds b to the low or the high word of the shifted a.
inline void translate_scaled_add(decoder& in) {
  in.ignore("X");
  const bool is_high = in.take("HI"), extends = in.take("SX32");
  const int to = in.destination(), carry = in.predicate_destination();
  operand scaled = in.next();
  const bool inverted = std::exchange(scaled.inverted, false);  // signs apply after the shift
  adder sum;
  sum.add(in);
  const value low = in.bits(scaled);
  value high = signed_shift(low, 31);
  if (is_high && !extends) {
    const operand& upper = in.next();
    expect(!upper.negated && !upper.inverted);
    high = in.bits(upper);
  }
  const value shift = in.integer();
  const value shifted = is_high ? high << shift | low >> (32 - shift) : low << shift;
  sum.add(inverted ? ~shifted : shifted, scaled.negated);
  sum.add_carries(in);
  sum.write(in, to, carry);
}

/// Writes a comparison's predicate and its opposite, each combined with the next operand by .AND, .OR or .XOR.
class comparison_result {
 public:
  explicit comparison_result(decoder& in)
      : combination_(in.take_any("AND OR XOR")),
        first_(in.predicate_destination()),
        second_(in.predicate_destination()) {}

  value combined(value test, value with) const {
    return combination_ == "OR" ? test | with : combination_ == "XOR" ? test ^ with : test & with;
  }
  void write(decoder& in, value first, value second, value with) const {
    in.write(first_, combined(first, with));
    in.write(second_, combined(second, with));
  }

 private:
  std::string combination_;
  int first_, second_;
};

template <class Number>
value compared(const std::string& test, Number a, Number b, bool is_signed) {
  expect(!test.empty());
  if (test == "EQ" || test == "NE") return equal(a, b) ^ truth(test == "NE");
  const value is_less = test == "LT" || test == "GE" ? less(a, b, is_signed) : less(b, a, is_signed);
  return is_less ^ truth(test[1] == 'E');
}

/// ISETP p, q, a, b, with [, low]. With .EX it compares high words, and `low` decides where those are equal.
inline void translate_compare(decoder& in) {
  const std::string test = in.take_any("EQ NE LT LE GT GE"), type = in.take_any("U32 S32 U64 S64");
  const bool is_signed = !starts_with(type, "U");
  const comparison_result result(in);
  if (ends_with(type, "64")) {
    const wide a = in.wide_integer(), b = in.wide_integer();
    const value holds = compared(test, a, b, is_signed);
    return result.write(in, holds, ~holds, in.predicate());
  }
  const value a = in.integer(), b = in.integer(), with = in.predicate();
  value holds = compared(test, a, b, is_signed);
  if (in.take("EX")) holds = select(equal(a, b), in.predicate(), holds);
  result.write(in, holds, ~holds, with);
}

/// IMNMX d, a, b, p is the lesser if p, and else the greater. VIMNMX3 has three operands, and VIADDMNMX adds two of
/// them.
inline void translate_min_max(decoder& in) {
  const auto skip_unused_predicates = [&in] {
    while (in.next_is(operand::kind::predicate)) expect(in.next().variable == variables::zero);
  };
  const std::string packed = in.take_any(packed_types), type = in.take_any("U32 S32 U64 S64");
  const bool is_signed = !starts_with(type, "U");
  skip_unused_predicates();
  const int to = in.destination();
  skip_unused_predicates();
  if (ends_with(type, "64")) {
    const wide a = in.wide_integer(), b = in.wide_integer();
    in.write(to, select(less(a, b, is_signed) ^ in.predicate(), b, a));
    return skip_unused_predicates();
  }
  std::vector<value> operands = {in.integer(), in.integer()};
  if (!in.next_is(operand::kind::predicate)) operands.push_back(in.integer());
  const value wants_least = in.predicate();
  const auto chosen = [&](value x, value y) { return select(less(x, y, is_signed) ^ wants_least, y, x); };
  value result = has(in.current().opcode, "ADD")
                     ? by_fields(packed, operands[0], operands[1], [](value x, value y) { return x + y; })
                     : by_fields(packed, operands[0], operands[1], chosen);
  if (operands.size() == 3) result = by_fields(packed, result, operands[2], chosen);
  if (in.take("RELU")) result = by_fields(packed, result, 0, [](value x, value) { return x & ~less(x, 0, true); });
  in.write(to, result);
  skip_unused_predicates();
}

inline void translate_absolute(decoder& in) {
  const int to = in.destination();
  const value a = in.integer();
  in.write(to, compute(
                   {}, [](word, word x) { return int(x) < 0 ? 0 - x : x; }, a));
}

/// VABSDIFF d, a, b, c is |a - b| + c.
inline void translate_difference(decoder& in) {
  const bool is_signed = !in.take("U32");
  const int to = in.destination();
  const value a = in.integer(), b = in.integer();
  in.write(to, select(less(a, b, is_signed), b - a, a - b) + in.integer());
}

/// IDP.4A d, a, b, c adds the products of four pairs of bytes to c.
inline void translate_dot_product(decoder& in) {
  expect(in.take("4A"));
  const bool a_is_signed = in.take_any("S8 U8") == "S8", b_is_signed = in.take_any("S8 U8") == "S8";
  const int to = in.destination();
  const value a = in.integer(), b = in.integer();
  value total = in.integer();
  for (word first = 0; first < 32; first += 8)
    total = total + field(a, first, 8, a_is_signed) * field(b, first, 8, b_is_signed);
  in.write(to, total);
}

inline constexpr opcode_entry integer_opcodes[] = {
    {"IADD3 IADD VIADD", translate_add},
    {"IMAD", translate_multiply_add},
    {"LEA", translate_scaled_add},
    {"ISETP", translate_compare},
    {"IMNMX VIMNMX VIMNMX3 VIADDMNMX", translate_min_max},
    {"IABS", translate_absolute},
    {"VABSDIFF", translate_difference},
    {"IDP", translate_dot_product},
};

}  // namespace coalescing::detail::auditing

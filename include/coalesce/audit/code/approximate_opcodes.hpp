// The special function unit, whose last bits only the hardware knows.
//
// Division and square roots refine its result, so the host's approximation gives the same final value. Anywhere else,
// as in `__expf(x)` or `rsqrtf(x)`, a result is known only where it is exact: at 0, 1, 4 and the like.
#pragma once

#include <coalesce/audit/code/real.hpp>

#include <cstdint>
#include <set>

namespace coalescing::detail::auditing {

/// Whether the result of the MUFU at `from` goes into one of the compiler's corrections:
///
///     integer division   IADD3 R3, R2, 0xffffffe   moves the reciprocal's bits to one side, perhaps after an FMUL
///     float division     FFMA R3, R2, -R0, 1       its residual
///     square root        FMUL R3, R2, 0.5          for one step of Newton's method
inline bool is_corrected(const listing& text, std::size_t from, bool is_root, bool may_be_scaled = true) {
  constexpr std::size_t reach = 256;
  const auto& all = text.instructions;
  const auto is_result = [&](const operand& it) {
    return it.is == operand::kind::reg && it.variable == all[from].operands[0].variable;
  };
  std::set<std::size_t> reached = {from + 1};  // where the register may still hold the result
  for (const std::size_t at : reached) {
    if (at >= std::min(all.size(), from + reach)) break;
    const std::vector<operand>& operands = all[at].operands;
    const std::string& opcode = all[at].opcode;
    const bool is_guarded = all[at].guard.variable != variables::zero;
    if (operands.empty() || is_guarded || !is_result(operands[0])) reached.insert(at + 1);
    if (operands.empty()) continue;
    if (const auto label = text.labels.find(operands.back().text); opcode == "BRA" && label != text.labels.end())
      reached.insert(label->second);
    if (std::any_of(operands.begin() + 1, operands.end(), is_result)) {
      const bool is_product = has(opcode, "FMUL"),
                 is_residual = may_be_scaled && has(opcode, "FFMA") && is_one_of(operands.back().text, "1 -1");
      const auto is_number = [](const operand& it) { return it.is == operand::kind::number; };
      const bool moves_bits = has(opcode, "IADD") && std::any_of(operands.begin(), operands.end(), is_number);
      if (is_root ? is_product && operands.back().text == "0.5" : is_residual || moves_bits) return true;
      if (opcode == "R2UR" && all[from].opcode != "R2UR" && is_corrected(text, at, is_root, may_be_scaled)) return true;
      if (!is_root && is_product && may_be_scaled && is_corrected(text, at, false, false)) return true;
    }
  }
  return false;
}

inline constexpr const char* special_functions = "RCP RSQ SQRT EX2 LG2 SIN COS TANH";

/// By its place in `special_functions`.
inline float special_function(word which, float x) {
  switch (which) {
    case 0: return 1 / x;
    case 1: return static_cast<float>(1 / std::sqrt(double{x}));
    case 2: return std::sqrt(x);
    case 3: return std::exp2(x);
    case 4: return std::log2(x);
    case 5: return std::sin(x);
    case 6: return std::cos(x);
    default: return std::tanh(x);
  }
}

inline bool is_exact_at(word which, float x) {
  const float result = special_function(which, x);
  const auto is_power_of_two = [](float it) { return (float_bits(it) & 0x7fffff) == 0; };  // or zero, or infinite
  if (x == 0 || !std::isfinite(x) || std::isnan(result)) return true;
  if (which == 3) return x == std::floor(x) || x < -150 || x > 128;
  return which < 3 ? is_power_of_two(x) && is_power_of_two(result) : which == 4 && x == 1;
}

inline void translate_special_function(decoder& in) {
  const int to = in.destination();
  const operand& source = in.next();
  if (const std::string name = in.take_any("RCP64H RSQ64H"); !name.empty()) {  // from a double's high word to another's
    const value high = source.is == operand::kind::number ? read_real(in, source, format::f64).bits.high
                                                          : read_real(in, source, format::f32).bits.low;
    const auto start = [](word is_root, word bits) {
      const auto x = same_bits<double>(both(0, bits));
      return word(same_bits<std::uint64_t>(1 / (is_root != 0 ? std::sqrt(x) : x)) >> 32);
    };
    return in.write(to, compute({name == "RSQ64H"}, start, high));
  }
  const std::vector<std::string_view> names = split(special_functions, " ");
  const word which = word(std::find(names.begin(), names.end(), in.take_any(special_functions)) - names.begin());
  expect(which < names.size());
  const value x = flushed(read_real(in, source, format::f32), true).bits.low;
  const auto function = [](word it, word bits) { return float_bits(special_function(it, same_bits<float>(bits))); };
  const value result = flushed({format::f32, {compute({which}, function, x), 0}}, true).bits.low;
  if (which < 2 && is_corrected(in.text, in.code.instruction, which == 1)) return in.write(to, result);

  const value exact = compute(
      {which}, [](word it, word bits) { return truth(is_exact_at(it, same_bits<float>(bits))); }, x);
  in.write(to, select(exact, result, approximately(in.code, result)));
}

/// FCHK p, a, b sends a division to its slow path. That path is right for all operands, so erring towards it is safe.
inline void translate_division_check(decoder& in) {
  const int to = in.predicate_destination();
  const real a = read_real(in, in.next(), format::f32), b = read_real(in, in.next(), format::f32);
  const auto is_extreme = [](real it) { return less(100, field(it.bits.low, 23, 8, false) - 77, false); };
  in.write(to, is_extreme(a) | is_extreme(b));
}

inline constexpr opcode_entry approximate_opcodes[] = {
    {"MUFU", translate_special_function},
    {"FCHK", translate_division_check},
};

}  // namespace coalescing::detail::auditing

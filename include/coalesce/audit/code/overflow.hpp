// Detects overflow in the 32-bit products that become indices. A product above 2^32 may wrap back into its buffer,
// where no bounds check notices it. That needs a buffer of more than 4 GiB, so other launches skip this.
#pragma once

#include <coalesce/audit/code/decoder.hpp>
#include <coalesce/audit/code/uses.hpp>

namespace coalescing::detail::auditing {

inline bool may_wrap_inside(const environment& around) {
  return std::any_of(around.buffers.begin(), around.buffers.end(),
                     [](const buffer& it) { return it.size.value_or(0) > 1ULL << 32; });
}

/// If the instruction is `a * b + c` or `(a << b) + c` in 32 bits, adds a step that computes the lost multiples of
/// 2^32.
inline void watch_product(decoder& in) {
  const sass_instruction& it = in.current();
  const std::string name = starts_with(it.opcode, "U") ? it.mnemonic().substr(1) : it.mnemonic();
  const bool is_lea = name == "LEA", shifts = is_lea || name == "SHF.L.U32";
  const auto is_plain = [](const operand& each) {
    return !each.negated && each.is != operand::kind::predicate && each.is != operand::kind::symbol;
  };
  if ((!shifts && !is_one_of(name, "IMAD IMAD.U32 IMAD.SHL.U32")) || it.operands.size() != 4 ||
      !std::all_of(it.operands.begin(), it.operands.end(), is_plain))
    return;
  const value a = in.bits(it.operands[1]), second = in.bits(it.operands[2]), third = in.bits(it.operands[3]);
  const value b = is_lea   ? value(1) << third
                  : shifts ? value(1) << second
                           : second,
              c = is_lea   ? second
                  : shifts ? 0
                           : third;
  const auto lost = [](word, word x, word y, word z) {
    const long long exact = 1LL * static_cast<int>(x) * static_cast<int>(y) + static_cast<int>(z);
    return exact < 0 ? 0 : static_cast<word>(exact >> 32);
  };
  // A shift may also be the low half of one in 64 bits.
  in.add(action::watch_product, {compute({}, lost, a, b, c)}, word{shifts || it.has("SHL")});
}

/// The global accesses whose addresses are sums and products of an instruction's result. None if it also goes into a
/// mask or a division, as a hash does.
inline std::set<int> accesses_indexed_by(int product, const listing& text, const register_uses& uses,
                                         const step_program& code) {
  std::set<int> found;
  std::set<std::pair<int, int>> seen;
  bool is_hashed = false;
  for (std::vector<int> waiting = {product}; !waiting.empty() && !is_hashed;) {
    const int writer = waiting.back();
    waiting.pop_back();
    const auto visit = [&](int at, int variable) {
      if (at < 0) return false;
      const sass_instruction& it = text.instructions[at];
      const std::string opcode = starts_with(it.opcode, "U") ? it.opcode.substr(1) : it.opcode;
      const bool extends_sign = it.has("S32") && it.operands.size() == 4 && it.operands[2].text == "0x1f";
      is_hashed = is_one_of(opcode, "I2F I2FP LOP3 PRMT IABS") || (opcode == "IMAD" && it.has("HI")) ||
                  (opcode == "SHF" && it.has("R") && !extends_sign);
      if (is_one_of(opcode, "IADD3 IADD VIADD IMAD LEA MOV SHF R2UR") && seen.emplace(at, -1).second)
        waiting.push_back(at);
      const auto is_address = [&](const operand& each) {
        return !each.terms.empty() && each.terms[0].variable == variable;
      };
      for (const step& each : code.steps[at])
        if (each.does == action::access && code.accesses[each.target].memory == memory_kind::global &&
            std::any_of(it.operands.begin(), it.operands.end(), is_address))
          found.insert(each.target);
      return !is_hashed;
    };
    for (const step& each : code.steps[writer])
      for (const int out : each.out)
        if (out < variables::predicate && !is_hashed && seen.emplace(writer, out).second)
          uses.for_each_reader(writer, out, register_uses::all_bytes,
                               [&](int at, word /*bytes*/) { return visit(at, out); });
  }
  return is_hashed ? std::set<int>{} : found;
}

/// Links each access to the products that its address uses, and removes the watch steps of all other products.
inline void link_products(const listing& text, const register_uses& uses, step_program& code) {
  for (int at = 0; at < static_cast<int>(code.steps.size()); ++at) {
    std::vector<step>& steps = code.steps[at];
    const auto watch =
        std::find_if(steps.begin(), steps.end(), [](const step& it) { return it.does == action::watch_product; });
    if (watch == steps.end()) continue;
    const std::set<int> indexed = accesses_indexed_by(at, text, uses, code);
    for (const int index : indexed) code.accesses[index].products.push_back({at, watch->setting != 0});
    if (indexed.empty()) steps.erase(watch);
  }
}

}  // namespace coalescing::detail::auditing

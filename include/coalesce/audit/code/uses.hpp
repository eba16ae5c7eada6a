// Def-use chains: which instructions read a register that another wrote, and which of its bytes.
#pragma once

#include <coalesce/audit/code/flow.hpp>

#include <set>

namespace coalescing::detail::auditing {

class register_uses {
 public:
  static constexpr word all_bytes = 0xf;

  register_uses(const listing& text, const control_flow& flow, const step_program& code)
      : text_(text), flow_(flow), code_(code) {}

  bool writes(int at, int variable) const {
    return std::any_of(code_.steps[at].begin(), code_.steps[at].end(),
                       [&](const step& it) { return std::count(it.out.begin(), it.out.end(), variable) != 0; });
  }

  /// `PRMT R8, a, 0x7610, R8` writes a number of 16 bits, and keeps the upper half of R8.
  bool writes_lower_half(int at) const {
    const sass_instruction& it = text_.instructions[at];
    return it.mnemonic() == "PRMT" && it.operands.size() == 4 && it.operands[2].text == "0x7610" &&
           it.operands[0].variable == it.operands[3].variable && it.operands[0].variable != it.operands[1].variable;
  }

  /// Calls `visit(at, bytes)` for each instruction that may read some of these bytes, until it gives false. The bytes
  /// are a bit each, and `at` is -1 if the code may go anywhere.
  template <class Visit>
  void for_each_reader(int start, int variable, word bytes, Visit visit) const {
    std::set<std::pair<int, word>> seen;
    for (std::vector<std::pair<int, word>> waiting = {{start, bytes}}; !waiting.empty();) {
      const auto [last, held] = waiting.back();
      const control_flow::node& node = flow_.nodes[last];
      waiting.pop_back();
      if (node.goes_anywhere && !visit(-1, held)) return;
      for (const auto* others : {&node.next, &node.callees, &node.callers}) {
        for (const int at : *others) {
          if (!seen.emplace(at, held).second) continue;
          if (const word read = bytes_read(at, variable) & held; read != 0 && !visit(at, read)) return;
          const bool overwrites = writes(at, variable) && text_.instructions[at].guard.variable == variables::zero;
          const word left = !overwrites ? held : writes_lower_half(at) ? held & 0xc : 0;
          if (left != 0) waiting.emplace_back(at, left);
        }
      }
    }
  }

  word bytes_used(int start, int variable) const {
    word used = 0;
    for_each_reader(start, variable, all_bytes, [&](int /*at*/, word read) { return (used |= read) != all_bytes; });
    return used;
  }

  /// Whether the upper half of an instruction's result can matter. In a sum, a product or a move it reaches only the
  /// upper half of the next result.
  bool is_upper_half_used(int start) const {
    std::set<int> seen = {start};
    bool is_used = false;
    for (std::vector<int> waiting = {start}; !waiting.empty() && !is_used;) {
      const int writer = waiting.back();
      waiting.pop_back();
      for_each_reader(writer, text_.instructions[writer].operands[0].variable, 0xc, [&](int at, word /*bytes*/) {
        is_used = at < 0 || !only_carries_upwards(text_.instructions[at]);
        if (!is_used && seen.insert(at).second) waiting.push_back(at);
        return !is_used;
      });
    }
    return is_used;
  }

 private:
  static bool only_carries_upwards(const sass_instruction& it) {
    const bool has_one_result =
        it.operands.size() > 1 && it.operands[0].is == operand::kind::reg &&
        (it.operands[1].is != operand::kind::predicate || it.operands[1].variable == variables::zero);
    return has_one_result &&
           is_one_of(
               it.mnemonic(),
               "MOV SEL VIADD IADD IADD3 LOP3.LUT LEA IMAD IMAD.MOV IMAD.MOV.U32 IMAD.IADD IMAD.SHL.U32 IMAD.U32");
  }

  word bytes_read(int at, int variable) const {
    const sass_instruction& it = text_.instructions[at];
    if (it.opcode == "CALL" && flow_.nodes[at].callees.empty()) return all_bytes;
    const auto is_read_by = [&](const step& each) { return std::count(each.in.begin(), each.in.end(), variable) != 0; };
    if (!code_.is_opaque[at] && std::none_of(code_.steps[at].begin(), code_.steps[at].end(), is_read_by)) return 0;

    // An operand names the first of several registers. The result is read only to be kept where the guard is false.
    const int reach = it.opcode == "STTM" || ends_with(it.opcode, "GMMA") ? 128 : it.opcode == "DMMA" ? 16 : 4;
    const bool is_written = writes(at, variable);
    bool has_passed_result = !is_written, is_named = false, is_covered = false;
    word bytes = 0;
    for (std::size_t i = 0; i < it.operands.size(); ++i) {
      const operand& each = it.operands[i];
      const auto is_near = [&](int first) { return first >= 0 && variable >= first && variable < first + reach; };
      if (std::any_of(each.terms.begin(), each.terms.end(),
                      [&](auto& term) { return term.variable == variable || term.variable + 1 == variable; }) &&
          variable > 0)
        return all_bytes;
      if (each.is != operand::kind::reg || !std::exchange(has_passed_result, true)) continue;
      is_covered = is_covered || is_near(each.variable);
      if (each.variable != variable) continue;
      is_named = true;
      bytes |= bytes_of_operand(at, i);
    }
    return is_named ? bytes : is_covered || !(is_written || code_.is_opaque[at]) ? all_bytes : 0;
  }

  word bytes_of_operand(int at, std::size_t index) const {
    const sass_instruction& it = text_.instructions[at];
    const std::vector<operand>& all = it.operands;
    if (all[index].suffix == "H0_H0" || all[index].suffix == "H1_H1") return all[index].suffix == "H0_H0" ? 0x3 : 0xc;
    if (is_one_of(it.opcode, "STS STG STL ST")) return it.has("U8") ? 0x1 : it.has("U16") ? 0x3 : all_bytes;
    if (writes_lower_half(at) && index == 3) return 0;
    word bytes = 0;
    if (const auto selector = it.mnemonic() == "PRMT" && all.size() == 4 ? to_integer(all[2].text) : std::nullopt) {
      for (int byte = 0; byte < 4; ++byte) bytes |= 1U << (*selector >> 4 * byte & 7);
      return (index == 1 ? bytes : bytes >> 4) & all_bytes;
    }
    const bool is_and =
        it.opcode == "LOP3" && index + 3 < all.size() && all[index + 3].text == "0xc0" && index + 5 == all.size();
    const auto mask = is_and ? to_integer(all[index + 1].text) : std::nullopt;
    for (int byte = 0; byte < 4; ++byte) bytes |= word{!mask || (*mask >> 8 * byte & 0xff) != 0} << byte;
    return bytes;
  }

  const listing& text_;
  const control_flow& flow_;
  const step_program& code_;
};

}  // namespace coalescing::detail::auditing

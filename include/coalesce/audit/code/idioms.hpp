// Recognizes idioms that only the surrounding code reveals: a load that the compiler widened, the plain load of an
// atomic that became a compare-and-swap loop, and a load that polls a flag.
#pragma once

#include <coalesce/audit/code/uses.hpp>

namespace coalescing::detail::auditing {

class idiom_finder {
 public:
  idiom_finder(const listing& text, const control_flow& flow, step_program& code)
      : text_(text), flow_(flow), code_(code), uses_(text, flow, code) {}

  void apply() {
    for (memory_access& it : code_.accesses) {
      if (it.agent != agent::thread || it.memory == memory_kind::constant) continue;
      if (it.operation == op::load && it.width >= 4 && it.width <= 16) find_unused_bytes(it);
      if (it.atomic == atomic_kind::swap || it.atomic == atomic_kind::spin) find_first_load(it);
    }
    for (int at = 0; at < flow_.size(); ++at) {
      if (uses_.writes_lower_half(at)) clear_unused_upper_half(at);
      for (const int next : flow_.nodes[at].next)
        if (next <= at && at - next < longest_loop) find_polling(next, at);
    }
  }

 private:
  static constexpr int longest_loop = 96;

  const operand* address_of(const memory_access& it) const {
    const std::vector<operand>& all = text_.instructions[it.instruction].operands;
    const auto found =
        std::find_if(all.begin(), all.end(), [](auto& each) { return each.is == operand::kind::address; });
    return found == all.end() ? nullptr : &*found;
  }

  /// ptxas reads three floats with one LDS.128.
  void find_unused_bytes(memory_access& it) const {
    const int first = text_.instructions[it.instruction].operands[0].variable;
    for (int index = 0; first >= 0 && index < it.width / 4; ++index)
      it.unused_bytes |= (register_uses::all_bytes & ~uses_.bytes_used(it.instruction, first + index)) << 4 * index;
    if (it.used_bytes() == 0) it.unused_bytes = 0;
  }

  /// ptxas keeps a bool or a short in the lower half of a register, and leaves in the upper half whatever was there. If
  /// that is unknown and never read, it must not make the whole register unknown.
  void clear_unused_upper_half(int at) {
    const int variable = text_.instructions[at].operands[0].variable;
    if (uses_.is_upper_half_used(at)) return;
    code_.constants.push_back(filled_with(0));
    for (step& it : code_.steps[at])
      if (it.shortcut != shortcut::selection)  // which keeps the register where the guard is false
        std::replace(it.in.begin(), it.in.end(), variable, -static_cast<int>(code_.constants.size()));
  }

  /// The registers that a compare-and-swap compares with.
  int expected_register(const memory_access& it) const {
    const std::vector<operand>& all = text_.instructions[it.instruction].operands;
    return all[all.size() - 2].variable;
  }

  /// `old = *p; do { ... } while (atomicCAS(p, old, f(old)) != old)` is one atomic. Its load is the one whose result
  /// is compared, perhaps after some moves.
  void find_first_load(memory_access& swap) {
    int variable = expected_register(swap);
    for (int at = swap.instruction - 1; at >= std::max(swap.instruction - 4 * longest_loop, 0) && variable >= 0; --at) {
      if (!uses_.writes(at, variable)) continue;
      const sass_instruction& source = text_.instructions[at];
      if (source.opcode == "MOV" || source.has("MOV")) {
        variable = source.operands[source.opcode == "MOV" ? 1 : 3].variable;
        continue;
      }
      for (memory_access& load : code_.accesses) {
        if (load.instruction != at || load.operation != op::load || load.memory == memory_kind::constant) continue;
        load.scope = swap.scope;
        load.is_volatile = false;
        load.may_be_narrower = swap.may_be_narrower = true;
      }
      return;
    }
  }

  /// The variables that are not loop-invariant at one instruction of a loop. The compiler may recompute an invariant
  /// address in every iteration.
  std::set<int> varying_before(int instruction, int first, int last) const {
    std::set<int> varying;
    for (int at = first; at <= last; ++at)
      for (const step& it : code_.steps[at]) varying.insert(it.out.begin(), it.out.end());
    for (int at = first; at < instruction; ++at) {
      for (const step& it : code_.steps[at]) {
        const bool varies = it.does != action::compute ||
                            std::any_of(it.in.begin(), it.in.end(), [&](int in) { return varying.count(in) != 0; });
        for (const int out : it.out) varies ? void(varying.insert(out)) : void(varying.erase(out));
      }
    }
    return varying;
  }

  /// A loop that stores nothing, and reads one address again and again, waits for another thread.
  void find_polling(int first, int last) {
    std::vector<memory_access*> loads;
    for (memory_access& it : code_.accesses) {
      if (it.instruction < first || it.instruction > last || it.memory == memory_kind::constant) continue;
      if (it.agent != agent::thread || it.may_be_narrower || (it.writes() && it.operation != op::atomic)) return;
      const operand* address = address_of(it);
      const bool is_repeated =
          it.scope != atomic_scope::none || (it.memory == memory_kind::shared && it.operation == op::load);
      if (!is_repeated || address == nullptr) continue;
      const std::set<int> varying = varying_before(it.instruction, first, last);
      if (std::none_of(address->terms.begin(), address->terms.end(),
                       [&](auto& term) { return varying.count(term.variable) != 0; }))
        loads.push_back(&it);
    }
    for (int at = first; at <= last; ++at)
      if (text_.instructions[at].opcode == "BAR") return;
    for (memory_access* it : loads) mark_as_polling(*it);
  }

  /// In shared memory a volatile load is a plain LDS. The compiler may have peeled off the loop's first turn.
  void mark_as_polling(memory_access& load) {
    load.polls = true;
    for (memory_access& it : code_.accesses)
      if (it.operation == op::load && it.memory == load.memory && it.scope == atomic_scope::none &&
          it.agent == agent::thread && (&it == &load || has_same_line(it, load))) {
        it.scope = atomic_scope::block;
        it.polls = true;
      }
  }

  bool has_same_line(const memory_access& a, const memory_access& b) const {
    const std::vector<source_line>&one = *text_.instructions[a.instruction].lines,
          &other = *text_.instructions[b.instruction].lines;
    return a.offset == b.offset && !one.empty() && !other.empty() && one[0].line == other[0].line &&
           one[0].file == other[0].file;
  }

  const listing& text_;
  const control_flow& flow_;
  step_program& code_;
  const register_uses uses_;
};

}  // namespace coalescing::detail::auditing

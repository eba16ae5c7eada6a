// What an opcode's translation sees of its instruction: modifiers to take, operands to read in order, results to write.
#pragma once

#include <coalesce/audit/binary/listing.hpp>
#include <coalesce/audit/code/environment.hpp>
#include <coalesce/audit/code/value.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

/// Thrown for a modifier or an operand that a translation does not expect. Guessing could give a false pass.
struct not_understood {};

inline void expect(bool holds) {
  if (!holds) throw not_understood{};
}

class decoder {
 public:
  const environment& around;
  const listing& text;
  builder code;
  value guard;

  decoder(const environment& its_environment, const listing& its_text) : around(its_environment), text(its_text) {
    code.built.steps.resize(text.instructions.size());
    code.built.is_opaque.resize(text.instructions.size());
    code.built.variable_count = variables::count;
  }

  const sass_instruction& current() const { return text.instructions[code.instruction]; }

  /// Starts on an instruction, or starts again on one that was not understood.
  void begin(int index) {
    code.instruction = index;
    code.built.steps[index].clear();
    modifiers_ = current().modifiers;
    next_ = 0;
    writes_.clear();
    guard = yes;  // while the guard itself is read
    guard = current().guard.is == operand::kind::predicate ? bits(current().guard) : unknown(doubt::reason::opcode);
  }

  /// Commits the writes. All inputs have been read by now, so `IADD3 R0, P0, R0, R1` carries from the old R0.
  void finish() {
    for (auto& [variable, result] : writes_) {
      if (!result.is_constant() && result.variable < variables::count) result = code.result_of(copying(), {result});
    }
    std::vector<value> merged;
    for (const auto& [variable, result] : writes_) merged.push_back(select(guard, result, read(variable, false)));
    for (std::size_t i = 0; i < writes_.size(); ++i) code.add(copying(), {merged[i]}, {{code, writes_[i].first}});
    for (std::size_t i = 0; i < writes_.size(); ++i) remember(writes_[i].first, writes_[i].second, merged[i]);
  }

  /// Other paths can arrive at a label, so nothing is known there of what the registers hold.
  void pass_label() { recent_.clear(); }

  // Modifiers. One that no translation takes or ignores makes the instruction not understood.

  bool take(std::string_view modifier) { return !take_any(modifier).empty(); }
  std::string take_any(std::string_view list) {
    const auto found =
        std::find_if(modifiers_.begin(), modifiers_.end(), [&](auto& it) { return is_one_of(it, list); });
    if (found == modifiers_.end()) return "";
    const std::string taken = *found;
    modifiers_.erase(found);
    return taken;
  }
  void ignore(std::string_view list) {
    while (take(list)) {
    }
  }
  void ignore_the_rest() {
    modifiers_.clear();
    next_ = current().operands.size();
  }
  bool is_used_up() const { return modifiers_.empty() && operands_left() == 0; }

  // Operands.

  std::size_t operands_left() const { return current().operands.size() - next_; }
  bool next_is(operand::kind kind) const { return operands_left() > 0 && current().operands[next_].is == kind; }
  const operand& next() {
    expect(operands_left() > 0);
    return current().operands[next_++];
  }
  const operand& next(operand::kind kind) {
    expect(next_is(kind));
    return next();
  }

  /// The variable of a result.
  int destination() { return next(operand::kind::reg).variable; }
  int predicate_destination() { return next_is(operand::kind::predicate) ? next().variable : variables::zero; }

  value predicate() { return bits(next(operand::kind::predicate)); }
  value predicate_or(value otherwise) { return next_is(operand::kind::predicate) ? predicate() : otherwise; }

  value integer() {
    const operand& it = next();
    expect(!it.absolute && (it.suffix.empty() || it.is == operand::kind::symbol));
    return it.negated ? 0 - bits(it) : bits(it);
  }
  wide wide_integer() {
    const operand& it = next();
    expect(!it.absolute);
    const wide plain = {bits(it, 0), bits(it, 1)};
    return it.negated ? wide{~plain.low, ~plain.high} + wide{1, 0} : plain;
  }

  /// Word `part` of an operand, with `~` and `!` applied, but not `-`.
  value bits(const operand& it, int part = 0) {
    const value plain = plain_bits(it, part);
    return it.inverted ? ~plain : plain;
  }

  value read(int variable, bool under_guard = true) {
    if (variable == variables::zero) return 0;
    expect(variable < variables::count);
    const auto found = recent_.find(variable);
    if (found == recent_.end()) return {code, variable};
    const recent_write& last = found->second;
    const bool holds = last.guard == variables::zero || (under_guard && last.guard == current().guard.variable &&
                                                         last.inverted == current().guard.inverted);
    return holds ? last.result : value(code, variable);
  }

  void write(int variable, value result, int part = 0) {
    if (variable == variables::zero) return;
    expect(variable + part < variables::count);
    writes_.emplace_back(variable + part, result);
  }
  void write(int variable, wide result) {
    write(variable, result.low);
    write(variable, result.high, 1);
  }

  value unknown(doubt::reason why) { return code.unknown(why); }
  step& add(action does, std::vector<value> in = {}, word setting = 0, doubt::reason why = doubt::reason::none) {
    in.insert(in.begin(), guard);
    return code.add(builder::step_that(does, why, setting), in);
  }
  void leave_open(subject what, doubt::reason why) { add(action::open_question, {}, static_cast<word>(what), why); }

  /// Adds an access that some other kind of step makes, and gives its index.
  int declare(memory_access it) {
    it.instruction = code.instruction;
    code.built.accesses.push_back(it);
    return static_cast<int>(code.built.accesses.size()) - 1;
  }

  /// Adds a memory step, and gives the words that it reads.
  std::vector<value> add_access(const memory_access& it, const std::vector<value>& in, int words) {
    std::vector<value> results;
    for (int i = 0; i < words; ++i) results.push_back(code.temporary());
    code.add(builder::step_that(action::access), in, results).target = declare(it);
    return results;
  }

  /// The registers of an address, added up. They have 64 bits where `is_wide`, unless a suffix says otherwise.
  wide sum_of_terms(const operand& it, bool is_wide) {
    wide sum;
    for (const address_term& term : it.terms) {
      expect(term.suffix.empty() || is_one_of(term.suffix, "64 U32 X4 X8 X16"));
      const word scale = starts_with(term.suffix, "X") ? word(*to_integer(term.suffix.substr(1))) : 1;
      const bool has_high = is_wide && term.variable != variables::zero && (term.suffix.empty() || term.suffix == "64");
      sum = sum + wide{read(term.variable) * scale, has_high ? read(term.variable + 1) : 0};
    }
    return is_wide ? sum : wide{sum.low, 0};
  }

  /// The words at a constant address, which an indexed load leaves to run time. A narrow word is not extended.
  std::vector<value> load_constant(const operand& it, int width, int first_word, bool is_counted) {
    const value index = sum_of_terms(it, false).low;
    const long long offset = it.offset + 4 * first_word;
    const int words = (width + 3) / 4;
    const bool is_outside = index.is_constant() && !index.is(0) && starts_with(current().opcode, "LDC") &&
                            !around.holds_constant(it.bank, it.offset, int(index.constant + offset), width);
    if (index.is_constant() && !is_outside) {
      std::vector<value> found;
      for (int i = 0; i < words; ++i) {
        const auto known = around.banks[it.bank].read(word(index.constant + offset + 4 * i), std::min(width, 4));
        found.push_back(known ? *known : code.unknown(environment::doubt_about(it.bank), {index}));
      }
      return found;
    }
    memory_access load;
    load.memory = memory_kind::constant;
    load.bank = it.bank;
    load.width = width;
    load.offset = offset;
    load.is_counted = is_counted || is_outside;
    return add_access(load, {guard, index, 0, 0, 0}, words);
  }

  /// The first instruction within `reach` of this one, which may be negative, that passes a test; or null.
  template <class Test>
  const sass_instruction* nearby(int reach, Test test) const {
    const int direction = reach < 0 ? -1 : 1, size = static_cast<int>(text.instructions.size());
    for (int at = code.instruction + direction; at >= 0 && at < size && reach != 0; at += direction, reach -= direction)
      if (test(text.instructions[at])) return &text.instructions[at];
    return nullptr;
  }

  /// Whether this instruction was inlined from a header of the toolkit's whose path has `part`.
  bool comes_from(std::string_view part) const {
    return std::any_of(current().lines->begin(), current().lines->end(),
                       [&](const source_line& it) { return has(it.file, part); });
  }

  /// What the cubin says of an instruction holds only in the kernel's own section.
  bool is_in_kernel() const { return current().offset == code.instruction * instruction_bytes; }

  /// The index of the instruction at a label; -1 if there is none.
  int label(const std::string& name) const {
    const auto found = text.labels.find(name);
    return found == text.labels.end() ? -1 : found->second;
  }

 private:
  /// A register's last written value, for forwarding within a basic block. A constant can be folded. And after `@P0
  /// IMAD R2, ...` with P0 unknown, R2 is unknown in general, but known to a later `@P0 LDG [R2]`.
  struct recent_write {
    value result;
    int guard;
    bool inverted;
  };

  void remember(int variable, value result, value merged) {
    if (variables::is_convergence_barrier(variable)) return;  // other steps write those too
    recent_.erase(variable);
    for (auto it = recent_.begin(); it != recent_.end();) it = it->second.guard == variable ? recent_.erase(it) : ++it;
    const operand& condition = current().guard;
    const auto is_guard = [&](const auto& write) { return write.first == condition.variable; };
    if (merged.is_constant()) {
      recent_[variable] = {merged, variables::zero, false};
    } else if (!guard.is_constant() && std::none_of(writes_.begin(), writes_.end(), is_guard)) {
      recent_[variable] = {result, condition.variable, condition.inverted};
    }
  }

  /// An instruction's address is its index times its size. Code that was linked with -rdc also names variables.
  std::uint64_t address_of(const std::string& symbol) const {
    const std::size_t plus = symbol.find(" + ");  // as in (kernel + .L_x_1@srel)
    const std::string name = plus == std::string::npos ? symbol : symbol.substr(plus + 3, symbol.rfind('@') - plus - 3);
    if (label(name) >= 0) return std::uint64_t{instruction_bytes} * label(name);
    const auto address = around.address_of(name);
    expect(address.has_value());
    return *address;
  }

  value plain_bits(const operand& it, int part) {
    switch (it.is) {
      case operand::kind::reg: return it.variable == variables::zero ? 0 : read(it.variable + part);
      case operand::kind::predicate: return it.variable == variables::zero ? yes : read(it.variable);
      case operand::kind::constant: return load_constant(it, 4, part, false)[0];
      case operand::kind::symbol: return word(address_of(it.text) >> (it.suffix == "hi" || part == 1 ? 32 : 0));
      default: break;
    }
    const auto number = to_integer(it.text);
    expect(it.is == operand::kind::number && number && part < 2);
    return word(static_cast<std::uint64_t>(*number) >> 32 * part);
  }

  std::vector<std::string> modifiers_;
  std::size_t next_ = 0;
  std::vector<std::pair<int, value>> writes_;
  std::map<int, recent_write> recent_;
};

/// Opcodes, with a space between them, and their translation.
struct opcode_entry {
  const char* names;
  void (*translate)(decoder&);
};

}  // namespace coalescing::detail::auditing

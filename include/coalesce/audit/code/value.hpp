// Opcodes are written as ordinary expressions on values. Each operator adds a step to the program, or folds constants.
#pragma once

#include <coalesce/audit/code/program.hpp>

#include <cstdint>
#include <map>
#include <utility>

namespace coalescing::detail::auditing {

class builder;

/// A variable of the program, or a constant.
struct value {
  builder* code = nullptr;
  int variable = -1;
  word constant = 0;

  value(word number = 0) : constant(number) {}
  value(builder& owner, int index) : code(&owner), variable(index) {}

  bool is_constant() const { return code == nullptr; }
  bool is(word number) const { return is_constant() && constant == number; }
};

class builder {
 public:
  step_program built;
  int instruction = 0;  // the one whose steps are being added

  value temporary() { return {*this, built.variable_count++}; }

  step& add(step it, const std::vector<value>& in, const std::vector<value>& out = {}) {
    it.instruction = instruction;
    for (const value& each : in) it.in.push_back(each.is_constant() ? ~constant_row(each.constant) : each.variable);
    for (const value& each : out) it.out.push_back(each.variable);
    return built.steps[instruction].emplace_back(std::move(it));
  }

  /// Reuses a result that the same instruction has already computed (local value numbering).
  value result_of(step it, const std::vector<value>& in) {
    const step& added = add(std::move(it), in, {temporary()});
    std::vector<step>& all = built.steps[instruction];
    for (const step& earlier : all) {
      if (&earlier == &added || earlier.function == nullptr || earlier.function != added.function ||
          earlier.setting != added.setting || earlier.rounding != added.rounding || earlier.in != added.in)
        continue;
      all.pop_back();
      return {*this, earlier.out[0]};
    }
    return {*this, added.out[0]};
  }

  /// An unknown value. If it is a function of some `inputs`, lanes with equal inputs get equal values.
  value unknown(doubt::reason why, const std::vector<value>& inputs = {}) {
    return result_of(step_that(action::unknown, why), inputs);
  }

  static step step_that(action does, doubt::reason why = doubt::reason::none, word setting = 0) {
    step it;
    it.does = does;
    it.why = why;
    it.setting = setting;
    return it;
  }

 private:
  int constant_row(word number) {
    const auto [place, is_new] = constants_.emplace(number, static_cast<int>(built.constants.size()));
    if (is_new) built.constants.push_back(filled_with(number));
    return place->second;
  }

  std::map<word, int> constants_;
};

inline value computed(const step& how, const std::vector<value>& in) {
  for (const value& each : in)
    if (!each.is_constant()) return each.code->result_of(how, in);
  row constants[most_computed_inputs], result;
  const row* pointers[most_computed_inputs] = {};
  for (std::size_t i = 0; i < in.size(); ++i) {
    constants[i] = filled_with(in[i].constant);
    pointers[i] = &constants[i];
  }
  evaluate(how, pointers, result.lane.data());
  return result.lane[0];
}

/// A step that calls `function(setting, words...)`, which has no state, in each lane.
template <class Function, std::size_t... Inputs>
step lanewise(word setting, Function function, std::index_sequence<Inputs...> /*inputs*/) {
  static const Function kept = function;  // a plain function pointer can then reach it
  step it = builder::step_that(action::compute, doubt::reason::none, setting);
  it.function = [](const row* const* in, word its_setting, word* out) {
    const word* const from[] = {in[Inputs]->lane.data()...};
    word result[warp_size];  // since `out` may be an input, writing to it directly would stop vectorisation
    for (int lane = 0; lane < warp_size; ++lane) result[lane] = kept(its_setting, from[Inputs][lane]...);
    for (int lane = 0; lane < warp_size; ++lane) out[lane] = result[lane];
  };
  return it;
}

struct computing {
  word setting = 0;
  auditing::shortcut shortcut = auditing::shortcut::none;
  int rounding = FE_TONEAREST;
};

template <class Function, class... Values>
value compute(computing how, Function function, Values... in) {
  step it = lanewise(how.setting, function, std::index_sequence_for<Values...>{});
  it.shortcut = how.shortcut;
  it.rounding = how.rounding;
  return computed(it, {value(in)...});
}

inline constexpr word truth(bool holds) { return holds ? yes : 0; }

// A lambda's first parameter is the step's setting.

inline value operator+(value a, value b) {
  return a.is(0)   ? b
         : b.is(0) ? a
                   : compute(
                         {}, [](word, word x, word y) { return x + y; }, a, b);
}
inline value operator-(value a, value b) {
  return b.is(0) ? a
                 : compute(
                       {}, [](word, word x, word y) { return x - y; }, a, b);
}
inline value operator&(value a, value b) {
  if (a.is(0) || b.is(yes)) return a;
  if (b.is(0) || a.is(yes)) return b;
  return compute(
      {0, shortcut::zero_decides}, [](word, word x, word y) { return x & y; }, a, b);
}
inline value operator|(value a, value b) {
  if (a.is(yes) || b.is(0)) return a;
  if (b.is(yes) || a.is(0)) return b;
  return compute(
      {0, shortcut::ones_decide}, [](word, word x, word y) { return x | y; }, a, b);
}
inline value operator^(value a, value b) {
  return a.is(0)   ? b
         : b.is(0) ? a
                   : compute(
                         {}, [](word, word x, word y) { return x ^ y; }, a, b);
}
inline value operator~(value a) { return a ^ yes; }

/// A shift by 32 or more leaves nothing, or only the sign.
inline value operator<<(value a, value by) {
  if (a.is(0) || by.is(0)) return a;
  if (!by.is_constant())
    return compute(
        {}, [](word, word x, word n) { return n < 32 ? x << n : 0; }, a, by);
  return by.constant < 32 ? compute(
                                {by.constant}, [](word n, word x) { return x << n; }, a)
                          : 0;
}
inline value operator>>(value a, value by) {
  if (a.is(0) || by.is(0)) return a;
  if (!by.is_constant())
    return compute(
        {}, [](word, word x, word n) { return n < 32 ? x >> n : 0; }, a, by);
  return by.constant < 32 ? compute(
                                {by.constant}, [](word n, word x) { return x >> n; }, a)
                          : 0;
}
inline value signed_shift(value a, value by) {
  if (!by.is_constant())
    return compute(
        {}, [](word, word x, word n) { return word(int(x) >> (n < 32 ? n : 31)); }, a, by);
  return compute(
      {by.constant < 32 ? by.constant : 31}, [](word n, word x) { return word(int(x) >> n); }, a);
}

inline value operator*(value a, value b) {
  if (a.is_constant() && !b.is_constant()) std::swap(a, b);
  if (b.is(0)) return b;
  if (b.is_constant() && (b.constant & (b.constant - 1)) == 0) return a << word(__builtin_ctz(b.constant));
  return compute(
      {0, shortcut::zero_decides}, [](word, word x, word y) { return x * y; }, a, b);
}

/// `mask ? a : b`, bit by bit.
inline value select(value mask, value a, value b) {
  if (mask.is(yes) || mask.is(0)) return mask.is(0) ? b : a;
  return compute(
      {0, shortcut::selection}, [](word, word m, word x, word y) { return (m & x) | (~m & y); }, mask, a, b);
}

inline value equal(value a, value b) {
  return compute(
      {}, [](word, word x, word y) { return truth(x == y); }, a, b);
}
inline value less(value a, value b, bool is_signed) {
  const word flip = is_signed ? 0 : 0x80000000;
  return compute(
      {flip}, [](word bit, word x, word y) { return truth(int(x ^ bit) < int(y ^ bit)); }, a, b);
}

/// A copy into a temporary, which preserves a register's value when the register is overwritten.
inline step copying() {
  return lanewise(
      0, [](word, word x) { return x; }, std::index_sequence<0>{});
}

/// A value whose last bits are the hardware's own.
inline value approximately(builder& code, value a) {
  step it = lanewise(
      1, [](word one, word x) { return x * one; }, std::index_sequence<0>{});
  it.shortcut = shortcut::approximates;
  it.why = doubt::reason::approximation;
  return code.result_of(it, {a});
}

/// The bits from `first` on, `count` of them, extended to a word.
inline value field(value a, word first, word count, bool is_signed) {
  const value top = a << (32 - first - count);
  return is_signed ? signed_shift(top, 32 - count) : top >> (32 - count);
}

/// 64 bits.
struct wide {
  value low, high;
};

inline wide wide_constant(std::uint64_t number) { return {word(number), word(number >> 32)}; }
inline wide operator+(wide a, wide b) {
  const value low = a.low + b.low;
  const value carry = a.low.is(0) || b.low.is(0) ? 0 : less(low, a.low, false);
  return {low, a.high + b.high - carry};
}
inline wide select(value mask, wide a, wide b) { return {select(mask, a.low, b.low), select(mask, a.high, b.high)}; }
inline value equal(wide a, wide b) { return equal(a.low, b.low) & equal(a.high, b.high); }
inline value less(wide a, wide b, bool is_signed) {
  return select(equal(a.high, b.high), less(a.low, b.low, false), less(a.high, b.high, is_signed));
}

}  // namespace coalescing::detail::auditing

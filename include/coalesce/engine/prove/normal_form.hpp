// Writes a job's nodes as polynomials in symbols, and its guard as facts.
//
// It also proves that the arithmetic is defined: each divisor is positive, and each shift count and table index is in
// range, given the preceding conjuncts of the guard. If that fails, the whole normal form is unusable.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/prove/inequalities.hpp>
#include <coalesce/engine/prove/rewriting.hpp>

namespace coalescing::detail {

inline constexpr int max_conjuncts = 24;

/// One part of a guard: `value >= 0`, or `value == 0`.
struct conjunct {
  polynomial value;
  bool is_equation;
  bool varies;  // by lane; set only in `normal_form::guard`
};

struct normal_form : inequalities {
  const job* task;
  bool may_fault;
  bool watches_signs;
  bool sign_may_matter;
  int conjunct_count;
  conjunct guard[max_conjuncts];
  polynomial address;
  bool is_formed[max_nodes];
  polynomial forms[max_nodes];

  constexpr bool is_usable() const { return !full && !may_fault && !address.overflowed; }

  constexpr void build(const job& of, bool with_signs = false) {
    task = &of;
    watches_signs = with_signs;
    assume_condition(of.guard, true);
    if (of.other_end >= 0) form_of(of.other_end);
    address = simplest_address(*this, form_of(of.address));
  }

  /// Whether a condition holds in every lane that passes the guard.
  constexpr bool proves_condition(int at, bool holds = true) {
    const node& it = task->nodes[at];
    if (it.op == operation::logical_not) return proves_condition(it.a, !holds);
    if (it.op == operation::logical_and && holds) return proves_condition(it.a) && proves_condition(it.b);
    const conjunct wanted = conjunct_of(at, holds);
    return is_usable() && (wanted.is_equation ? proves_zero(wanted.value) : proves(wanted.value));
  }

  constexpr conjunct conjunct_of(int at, bool holds) {
    const node& it = task->nodes[at];
    if (it.op == operation::logical_not) return conjunct_of(it.a, !holds);
    if (it.op == operation::less) return {holds ? gap(it.b, it.a, -1) : gap(it.a, it.b, 0), false, false};
    if (it.op == operation::equal) {
      const polynomial apart = gap(it.a, it.b, 0);
      if (holds) return {apart, true, false};
      if (const integer sign = sign_of(apart); sign != 0) return {affine(apart, sign, -1), false, false};
    }
    return {holds ? affine(form_of(at), 1, -1) : affine(form_of(at), -1, 0), false, false};
  }

  /// Whether the guard fails in every lane when the test of a warp-uniform choice has this outcome.
  constexpr bool rules_out(int choice, bool outcome) {
    const symbol& it = symbols[choice];
    if (known.size + 3 > max_facts) return false;
    const int facts_before = known.size;
    assume(outcome ? it.test : affine(it.test, -1, -1));
    assume_zero(difference(symbol_polynomial(choice), outcome ? it.a : it.b));
    bool is_impossible = false;
    for (int i = 0; i < conjunct_count && !is_impossible; ++i)
      is_impossible = has_bit(uses(guard[i].value), choice) && proves(affine(guard[i].value, -1, -1));
    known.size = facts_before;
    return is_impossible;
  }

  /// Whether `a - b` of a choice is `distance` wherever its test has this value, even in lanes that fail the guard.
  constexpr bool sides_differ_by(const symbol& choice, integer tested, integer distance) {
    const polynomial gap = added(choice.a, choice.b, -1, -distance);
    const polynomial edge = affine(choice.test, 1, -tested);
    if (are_equal(affine(edge, multiple_in(gap, edge), 0), gap)) return true;
    bool has_a_choice = false;
    for (const int which : each_bit{gap.counters() & ~edge.counters()})
      has_a_choice = has_a_choice || symbols[which].kind == symbol_kind::choice;
    if (!has_a_choice) return false;
    const fact_list before = known;
    known.size = 0;
    assume(edge);
    assume(affine(edge, -1, 0));
    const bool meet = proves_zero(gap);
    known = before;
    return meet;
  }

  constexpr bool proves_within(int at, interval allowed) {
    const polynomial value = form_of(at);
    return is_usable() && proves(affine(value, 1, -allowed.low)) &&
           (allowed.high == infinity || proves(affine(value, -1, allowed.high)));
  }

 private:
  constexpr void assume_condition(int at, bool holds) {
    const node& it = task->nodes[at];
    if (it.op == operation::logical_not) return assume_condition(it.a, !holds);
    if (it.op == operation::logical_and && holds) {
      assume_condition(it.a, true);
      return assume_condition(it.b, true);
    }
    const conjunct part = conjunct_of(at, holds);
    if (!part.is_equation && range(part.value).low >= 0) return;
    full = full || conjunct_count == max_conjuncts || part.value.overflowed;
    if (full) return;
    const polynomial shorter = shortened_by_divisions(*this, part.value);
    guard[conjunct_count++] = {part.is_equation ? shorter : without_quotients(*this, shorter), part.is_equation,
                               varies(part.value.counters())};
    part.is_equation ? assume_zero(part.value) : assume(part.value);
  }

  /// 1 if the value is never negative, -1 if it is never positive, else 0. At the edge of its range an equation is an
  /// inequality: after `x < w`, `x != w - 1` is `x < w - 1`.
  constexpr integer sign_of(const polynomial& value) {
    return proves(value) ? 1 : proves(affine(value, -1, 0)) ? -1 : 0;
  }

  /// `a - b + constant`, of two nodes.
  constexpr polynomial gap(int a, int b, integer constant) {
    const polynomial& first = form_of(a);
    return added(first, form_of(b), -1, constant);
  }

  constexpr const polynomial& form_of(int at) {
    if (is_formed[at]) return forms[at];
    const node& it = task->nodes[at];
    ++steps_taken;
    is_formed[at] = true;
    forms[at] = derive(it);
    full = full || forms[at].overflowed;
    for (int i = 0; watches_signs && i < task->suspect_count && !sign_may_matter; ++i)
      sign_may_matter = task->suspects[i].operand == at && !proves(forms[at]);
    return forms[at];
  }

  constexpr polynomial derive(const node& it) {
    if (full || may_fault) return {};
    // Form the operands here and not in each rule, so that the call depth grows by only two per operation.
    if (is_arithmetic(it.op)) {
      form_of(it.a);
      form_of(it.b);
    }
    const polynomial& a = forms[it.a];
    const polynomial& b = forms[it.b];
    switch (it.op) {
      case operation::number: return constant_polynomial(it.value);
      case operation::lane: return new_symbol(symbol_kind::lane, elimination_rank::thread, {0, task->warp_size - 1}, 1);
      case operation::variable:
      case operation::data: return variable_form(static_cast<int>(it.value));
      case operation::select: return select_form(it);
      case operation::call: return call_form(it);
      case operation::step:
        if (!proves(affine(form_of(it.a), 1, -1)) && !proves(affine(a, -1, -1))) may_fault = true;
        return a;
      case COALESCE_DETAIL_CONDITION: return choose_by(it, constant_polynomial(1), {});
      case operation::add: return added(a, b);
      case operation::subtract: return shortened_by_divisions(*this, difference(a, b));
      case operation::multiply: return multiplied(a, b);
      case operation::divide:
      case operation::remainder: return division_form(it.op, a, b);
      case operation::shift_left:
      case operation::shift_right: return shift_form(it.op, a, b);
      case operation::bit_and:
      case operation::bit_or:
      case operation::bit_xor: return bits_form(it.op, a, b);
      case operation::argument:
      case COALESCE_DETAIL_SHORTHAND: break;
    }
    return {};
  }

  constexpr polynomial new_symbol(symbol_kind kind, elimination_rank rank, interval values, int lanes, int number = 0) {
    return symbol_polynomial(add_symbol({kind, rank, values, 0, lanes, number, operation::call, {}, {}, {}}));
  }

  /// Writes a `multiple_of<8, 3>` as `8 * s + 3`, so that the polynomials keep its congruence.
  constexpr polynomial variable_form(int index) {
    const variable& it = task->variables[index];
    const integer step = magnitude(it.values.step);
    const elimination_rank rank = it.role == role::data      ? elimination_rank::thread
                                  : it.role == role::unknown ? elimination_rank::size
                                  : it.values.count <= 64    ? elimination_rank::short_counter
                                                             : elimination_rank::long_counter;
    const polynomial steps = new_symbol(symbol_kind::variable, rank, quotient(it.values.span(), step),
                                        it.role == role::data ? it.group : 0, index);
    return affine(steps, step, floor_remainder(it.values.first, step));
  }

  /// `condition ? a : b`, as choices that each test one inequality.
  constexpr polynomial choose_by(const node& condition, const polynomial& a, const polynomial& b) {
    ++steps_taken;
    if (condition.op == operation::number) return condition.value != 0 ? a : b;
    if (condition.op == operation::logical_not) return choose_by(task->nodes[condition.a], b, a);
    if (condition.op == operation::less) return choose(gap(condition.b, condition.a, -1), a, b);
    if (condition.op == operation::equal) {
      const polynomial apart = gap(condition.a, condition.b, 0);
      if (const integer sign = sign_of(apart); sign != 0) return choose(affine(apart, -sign, 0), a, b);
      return choose(apart, choose(affine(apart, -1, 0), a, b), b);
    }
    if (!is_usable()) return {};
    return choose_by(task->nodes[condition.a], choose_by(task->nodes[condition.b], a, b), b);
  }

  constexpr polynomial select_form(const node& it) {
    const polynomial& a = form_of(it.b);
    return choose_by(task->nodes[it.a], a, form_of(it.c));
  }

  /// Never call the function here: it may be undefined in a lane that fails the guard.
  constexpr polynomial call_form(const node& it) {
    const callee& function = task->callees[it.value];
    const integer last = function.size == infinity ? infinity : function.size - 1;
    for (int link = it.a; task->nodes[link].op == operation::argument; link = task->nodes[link].b) {
      form_of(task->nodes[link].a);
      if (function.size >= 0 && !proves_within(task->nodes[link].a, {0, last})) may_fault = true;
    }
    if (!is_finite(function.values)) may_fault = true;
    return new_symbol(symbol_kind::opaque, elimination_rank::derived, function.values, it.varies ? 1 : 0);
  }

  /// C++ rounds towards zero, which for a negative value is up: `-7 / 4` is `(-7 + 3) / 4` rounded down.
  constexpr polynomial division_form(operation op, const polynomial& value, const polynomial& divisor) {
    may_fault = may_fault || range(divisor).high < 1 || !proves(affine(divisor, 1, -1));
    if (may_fault) return {};
    const bool wants_remainder = op == operation::remainder;
    const bool is_positive = proves(value);
    if (is_positive && divisor.size != 0 && proves(added(affine(value, -1, -1), divisor, 2))) {
      // At a periodic boundary, `(x + 1) % w` wraps at most once.
      const polynomial past = difference(value, divisor);
      if (proves(affine(past, -1, -1))) return wants_remainder ? value : polynomial{};
      if (!wants_remainder) return choose(past, constant_polynomial(1), {});
      const polynomial wrapped = choose(past, past, value);
      assume(wrapped);
      assume(added(divisor, wrapped, -1, -1));
      return wrapped;
    }
    // Form the quotient even for a remainder, since its bound helps: `i < w * h` and `i % w < w - 1` imply `i + 1 < w *
    // h`.
    const polynomial whole = wants_remainder && divisor.size == 0 ? polynomial{} : quotient_of(value, divisor);
    const polynomial down = wants_remainder ? divide(value, divisor, true) : whole;
    if (is_positive && range(down).low < 0) assume(down);
    if (is_positive) return down;
    const polynomial up = divide(added(value, divisor, 1, -1), divisor, wants_remainder);
    return choose(value, down, wants_remainder ? added(up, divisor, -1, 1) : up);
  }

  constexpr polynomial bits_form(operation op, const polynomial& a, const polynomial& b) {
    if (op == operation::bit_and && b.size == 0) {
      // A mask of contiguous ones extracts a bit field: `x & 0b11100` is `x / 4 % 8 * 4`.
      const integer lowest = b.constant & -b.constant;
      if (lowest == 0) return {};
      const integer values = b.constant / lowest + 1;
      if (values == 0 || is_power_of_two(values)) {
        const polynomial above = divide(a, constant_polynomial(lowest), false);
        return affine(values == 0 ? above : divide(above, constant_polynomial(values), true), lowest, 0);
      }
    }
    const interval x = range(a);
    const interval y = range(b);
    if (x.low >= 0 && (y.low < 0 || x.high < y.high)) return bits_form(op, b, a);
    const integer period = y.low < 0 ? infinity : power_of_two_above(y.high);
    if (period >= infinity) return opaque(op, a, b, any_integer);
    // Only the bits up to the smaller operand's highest bit can change.
    const polynomial low = divide(a, constant_polynomial(period), true);
    polynomial result = opaque(op, low, b, {0, op == operation::bit_and ? y.high : period - 1});
    if (op != operation::bit_and) result.add(divide(a, constant_polynomial(period), false), period);
    return result;
  }

  constexpr polynomial shift_form(operation op, const polynomial& value, const polynomial& count) {
    const interval counts = range(count);
    may_fault = may_fault || counts.low < 0 || counts.high > longest_shift;
    if (may_fault) return {};
    const interval powers = powers_of_two(counts);
    const polynomial power = count.size == 0 ? constant_polynomial(powers.low)
                                             : opaque(operation::shift_left, constant_polynomial(1), count, powers);
    if (op == operation::shift_right) return quotient_of(value, power);
    const polynomial result = multiplied(value, power);
    may_fault = may_fault || !is_finite(range(result));
    return result;
  }

  constexpr polynomial opaque(operation op, const polynomial& a, const polynomial& b, interval values) {
    return symbol_polynomial(
        add_symbol({symbol_kind::opaque, elimination_rank::derived, values, 0, 0, 0, op, a, b, {}}));
  }
};

}  // namespace coalescing::detail

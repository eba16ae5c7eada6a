// Guesses which thread and turn of a store writes a given place, as a function of that place: a Skolem function.
//
// An index is read as a mixed-radix number. For `tile[j + tx / 8][tx % 8 * 8]` with j in steps of 16, row r gives
// j = r / 16 * 16 and tx / 8 = r % 16; column c gives tx % 8 = c / 8; and those two give tx. Whatever cannot be
// inverted keeps the value that it has in one known writer, the anchor. The caller proves the guess, so a poor one
// costs only time.
#pragma once

#include <coalesce/engine/race/instances.hpp>

namespace coalescing::detail::races {

class inverter {
 public:
  int is_outside = formula::nothing;  // the clause that a guess is outside its variable's assumed range

  /// `anchor` has the `free` variables and the lane at the anchor's values.
  constexpr inverter(block_encoder& in, const mark& store, variable_set free, translation& anchor, instance& guess)
      : in_(in), store_(store), nodes_(store.task->nodes), free_(free), anchor_(anchor), guess_(guess) {}

  /// Makes a node reach `target`, or fall short of it by less than the smallest stride.
  constexpr void aim(int at, const amount& target) { move(at, in_.plus(target, in_.value(anchor_, at), -1)); }

  /// Inverts the operands of the quotients and remainders that were met, outermost first.
  constexpr void finish() {
    for (int at = store_.task->size - 1; at >= 0; --at)
      if (wanted_[at] != 0) move(at, in_.in_slot(wanted_[at]));
  }

 private:
  static constexpr int max_digits = 8;

  /// A node whose value is `values.first + values.step * digit`.
  struct digit {
    int at;
    progression values;
    amount stride;     // the index's step for each of the digit's, which is not negative
    amount at_anchor;  // the node's distance from `values.first` there
  };
  /// A number, and its digits by falling stride.
  struct digits {
    amount rest;
    int count;
    digit all[max_digits];
  };

  constexpr bool is_free(int at) const { return nodes_[at].varies || (nodes_[at].variables & free_) != 0; }

  /// What a quotient or a right shift divides by; else 0.
  constexpr integer divisor_of(const node& it) const {
    const integer by = nodes_[it.b].value;
    return it.op == operation::divide ? by : it.op == operation::shift_right && by <= longest_shift ? 1LL << by : 0;
  }

  /// The count is 0 if the node cannot be inverted.
  constexpr progression values_of(const node& it) const {
    if (it.op == operation::lane) return {0, 1, store_.lane_count()};
    if (class_of(it.op) == op_class::leaf)
      return (it.variables & free_) != 0 ? store_.task->variables[it.value].values : progression{};
    const integer by = nodes_[it.b].value;
    if (nodes_[it.b].op != operation::number || by <= 0) return {};
    if (it.op == operation::bit_and) return {0, by & -by, by / (by & -by) + 1};
    return {0, 1, it.op == operation::remainder ? by : divisor_of(it) != 0 ? infinity : 0};
  }

  /// A run-time stride is assumed to be the largest.
  static constexpr integer rank_of(const amount& stride) { return stride.is_constant() ? stride.range.low : infinity; }

  constexpr void collect(int at, const amount& factor, digits& out, int depth) {
    const node& it = nodes_[at];
    if (!is_free(at) || depth++ == encoder::max_depth) return;
    if (it.op == operation::add || it.op == operation::subtract || it.op == operation::bit_or) {
      collect(it.a, factor, out, depth);
      collect(it.b, in_.stepped(factor, 0, it.op == operation::subtract ? -1 : 1), out, depth);
    } else if (it.op == operation::select) {
      collect(is_free(it.b) ? it.b : it.c, factor, out, depth);
    } else if (can_overflow(it.op) && !is_free(it.b)) {
      collect(it.a, in_.apply(it.op, factor, in_.value(anchor_, it.b)), out, depth);
    } else if (it.op == operation::multiply && !is_free(it.a)) {
      collect(it.b, in_.multiply(factor, in_.value(anchor_, it.a)), out, depth);
    } else if (moved_[at] != 0) {
      out.rest = in_.plus(out.rest, in_.multiply(factor, in_.in_slot(moved_[at])), -1);
    } else {
      add_digit(at, factor, out);
    }
  }

  /// Of two digits with equal strides, the first stays.
  constexpr void add_digit(int at, const amount& factor, digits& out) {
    progression values = values_of(nodes_[at]);
    if (values.count == 0 || out.count == max_digits) return;
    if ((factor.range.high < 0) != (values.step < 0)) {
      if (values.count <= max_bound) values.first += (values.count - 1) * values.step;
      values.step = -values.step;
    }
    const amount stride = in_.stepped(factor, 0, values.step);
    const integer rank = rank_of(stride);
    int place = 0;
    while (place < out.count && rank_of(out.all[place].stride) > rank) ++place;
    if (rank == 0 || (place < out.count && rank_of(out.all[place].stride) == rank)) return;
    for (int i = out.count++; i > place; --i) out.all[i] = out.all[i - 1];
    out.all[place] = {at, values, stride, in_.stepped(in_.value(anchor_, at), -values.first)};
    out.rest = in_.plus(out.rest, in_.multiply(factor, out.all[place].at_anchor), 1);
  }

  constexpr void move(int at, const amount& distance) {
    digits index{};
    amount& rest = index.rest = distance;
    collect(at, exactly(1), index, 0);
    for (int i = 0; i < index.count; ++i, in_.work += 40) {
      const digit& it = index.all[i];
      const integer plain = rank_of(it.stride);
      const amount number =
          plain < infinity ? in_.round_down(rest, plain) : in_.divide(operation::divide, rest, it.stride);
      rest = plain < infinity ? in_.low_part(rest, plain) : in_.divide(operation::remainder, rest, it.stride);
      set_digit(it, number);
    }
  }

  constexpr void set_digit(const digit& it, const amount& number) {
    const node& leaf = nodes_[it.at];
    const amount change = in_.plus(in_.stepped(number, 0, it.values.step), it.at_anchor, -1);
    moved_[it.at] = in_.keep(change);
    if (class_of(leaf.op) != op_class::leaf) {
      short& slot = wanted_[leaf.a];
      slot = in_.keep(in_.plus(slot == 0 ? amount{} : in_.in_slot(slot), change, most(divisor_of(leaf), 1)));
      return;
    }
    const progression values = values_of(leaf);
    amount step = number;
    if (it.values.step != values.step)
      step = in_.stepped(number, it.values.first == values.first ? 0 : values.count - 1, -1);
    const bool is_endless = (leaf.variables & store_.task->turns) != 0;  // the guard ends a `range`
    if (const interval allowed{0, is_endless ? infinity : values.count - 1}; !contains(allowed, step.range)) {
      is_outside = in_.either(is_outside, in_.less(step, {}));
      if (!is_endless) is_outside = in_.either(is_outside, in_.less(constant_form(allowed.high), step));
      step = narrowed(step, allowed);
      if (is_empty(step.range)) return void(is_outside = formula::anything);
    }
    guess_.slots[leaf.op == operation::lane ? lane_id : store_.uses[leaf.value].id] = in_.keep(step);
  }

  block_encoder& in_;
  const mark& store_;
  const node* nodes_;
  variable_set free_;
  translation& anchor_;
  instance& guess_;
  short moved_[max_nodes] = {};   // the slot of the change from the anchor that a digit has made
  short wanted_[max_nodes] = {};  // and of the change that an operand is still to make
};

}  // namespace coalescing::detail::races

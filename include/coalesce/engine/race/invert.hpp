// Guesses which thread and turn of a store writes a given place, as a function of that place: a Skolem function.
//
// An index is read as a mixed-radix number. For `tile[j + tx / 8][tx % 8 * 8]` with j in steps of 16, row r gives
// j = r / 16 * 16 and tx / 8 = r % 16; column c gives tx % 8 = c / 8; and those two give tx. Whatever cannot be
// inverted keeps the value that it has in one known writer, the anchor. The caller proves the guess, so a poor one
// costs only time.
#pragma once

#include <coalesce/engine/race/instances.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

class inverter {
 public:
  int is_outside = formula::nothing;  // the clause that a guess is outside its variable's assumed range

  /// `anchor` has the `free` variables and the lane at the anchor's values.
  constexpr inverter(block_encoder& in, const named_job& code, variable_set free, translation& anchor, instance& guess)
      : in_(in), code_(code), task_(*code.task), free_(free), anchor_(anchor), guess_(guess) {}

  /// Makes a node reach `target`, or fall short of it by less than the smallest stride.
  constexpr void aim(int at, const amount& target) { move(at, in_.plus(target, in_.value(anchor_, at), -1)); }

  /// Inverts the operands of the quotients and remainders that were met, outermost first.
  constexpr void finish() {
    for (int at = task_.size - 1; at >= 0; --at)
      if (wanted_[at] != 0) move(at, changes_[wanted_[at] - 1]);
  }

 private:
  static constexpr int max_digits = 8;
  static constexpr int max_changes = 32;

  /// A node whose value is `values.first + values.step * digit`, and the index's step for each of its own.
  struct digit {
    int at;
    progression values;
    amount factor;
  };
  struct digits {
    int count;
    digit all[max_digits];
  };

  constexpr bool is_free(int at) const { return task_.nodes[at].varies || (task_.nodes[at].variables & free_) != 0; }

  /// The count is 0 if the node cannot be inverted.
  constexpr progression values_of(const node& it) const {
    if (it.op == operation::lane) return {0, 1, COALESCE_DETAIL_POPCOUNT(task_.rule.lanes)};
    if (it.op == operation::variable || it.op == operation::data)
      return (it.variables & free_) != 0 ? task_.variables[it.value].values : progression{};
    const integer by = task_.nodes[it.b].op == operation::number ? task_.nodes[it.b].value : 0;
    if (by <= 0) return {};
    if (it.op == operation::divide || (it.op == operation::shift_right && by <= longest_shift)) return {0, 1, infinity};
    if (it.op == operation::remainder) return {0, 1, by};
    return it.op == operation::bit_and ? progression{0, by & -by, by / (by & -by) + 1} : progression{};
  }

  constexpr void collect(int at, const amount& factor, digits& out, int depth) {
    const node& it = task_.nodes[at];
    if (!is_free(at) || depth == encoder::max_depth) return;
    if (it.op == operation::add || it.op == operation::subtract || it.op == operation::bit_or) {
      collect(it.a, factor, out, depth + 1);
      return collect(it.b, it.op == operation::subtract ? in_.plus(exactly(0), factor, -1) : factor, out, depth + 1);
    }
    if (it.op == operation::select) return collect(is_free(it.b) ? it.b : it.c, factor, out, depth + 1);
    if ((it.op == operation::multiply || it.op == operation::shift_left) && !is_free(it.b))
      return collect(it.a, in_.apply(it.op, factor, in_.value(anchor_, it.b)), out, depth + 1);
    if (it.op == operation::multiply && !is_free(it.a))
      return collect(it.b, in_.multiply(factor, in_.value(anchor_, it.a)), out, depth + 1);
    for (int i = 0; i < out.count; ++i)
      if (out.all[i].at == at) return void(out.all[i].factor = in_.plus(out.all[i].factor, factor, 1));
    if (values_of(it).count != 0 && out.count < max_digits) out.all[out.count++] = {at, values_of(it), factor};
  }

  /// A run-time stride is assumed to be the largest.
  static constexpr integer stride_of(const digit& it) {
    return it.factor.is_constant() ? magnitude(times(it.factor.range.low, it.values.step)) : infinity;
  }

  /// Sorts by stride, largest first, and makes each stride positive. Of equal strides, the longest digit stays.
  static constexpr digits in_order(const digits& given) {
    digits sorted{};
    for (integer below = infinity + 1; sorted.count < given.count;) {
      int best = -1;
      for (int i = 0; i < given.count; ++i) {
        const integer stride = stride_of(given.all[i]);
        if (stride == 0 || stride >= below || (best >= 0 && stride < stride_of(given.all[best]))) continue;
        if (best < 0 || stride > stride_of(given.all[best]) || given.all[i].values.count > given.all[best].values.count)
          best = i;
      }
      if (best < 0) break;
      digit& it = sorted.all[sorted.count++] = given.all[best];
      below = stride_of(it);
      if ((it.factor.range.high < 0) == (it.values.step < 0)) continue;
      if (it.values.count <= max_bound) it.values.first += (it.values.count - 1) * it.values.step;
      it.values.step = -it.values.step;
    }
    return sorted;
  }

  constexpr void move(int at, amount rest) {
    digits all{};
    digits open{};
    collect(at, exactly(1), all, 0);
    for (int i = 0; i < all.count; ++i) {
      const digit& it = all.all[i];
      if (moved_[it.at] == 0) open.all[open.count++] = it;
      if (moved_[it.at] != 0) rest = in_.plus(rest, in_.multiply(it.factor, changes_[moved_[it.at] - 1]), -1);
    }
    open = in_order(open);
    amount from_first[max_digits] = {};
    for (int i = 0; i < open.count; ++i) {
      from_first[i] = in_.plus(in_.value(anchor_, open.all[i].at), exactly(open.all[i].values.first), -1);
      rest = in_.plus(rest, in_.multiply(open.all[i].factor, from_first[i]), 1);
    }
    for (int i = 0; i < open.count; ++i, in_.work += 40) {
      const digit& it = open.all[i];
      const amount stride = in_.plus(exactly(0), it.factor, it.values.step);
      const bool is_plain = stride.is_constant();
      const amount number =
          is_plain ? in_.round_down(rest, stride.range.low) : in_.divide(operation::divide, rest, stride);
      rest = is_plain ? in_.low_part(rest, stride.range.low) : in_.divide(operation::remainder, rest, stride);
      set_digit(it, number, in_.plus(in_.plus(exactly(0), number, it.values.step), from_first[i], -1));
    }
  }

  constexpr void add_change(char& slot, const amount& change, integer factor) {
    if (slot == 0 && change_count_ == max_changes) return;
    if (slot == 0) changes_[(slot = static_cast<char>(++change_count_)) - 1] = exactly(0);
    changes_[slot - 1] = in_.plus(changes_[slot - 1], change, factor);
  }

  constexpr void set_digit(const digit& it, const amount& number, const amount& change) {
    const node& leaf = task_.nodes[it.at];
    add_change(moved_[it.at], change, 1);
    if (leaf.op != operation::lane && leaf.op != operation::variable && leaf.op != operation::data) {
      const integer by = task_.nodes[leaf.b].value;
      return add_change(wanted_[leaf.a], change,
                        leaf.op == operation::divide        ? by
                        : leaf.op == operation::shift_right ? integer{1} << by
                                                            : 1);
    }
    const progression values = values_of(leaf);
    amount step = it.values.step == values.step
                      ? number
                      : in_.plus(exactly(it.values.first == values.first ? 0 : values.count - 1), number, -1);
    const bool is_endless = (leaf.variables & task_.turns) != 0;  // the guard ends a `range`
    if (const interval allowed{0, is_endless ? infinity : values.count - 1}; !contains(allowed, step.range)) {
      is_outside = in_.either(is_outside, in_.less(step.form, constant_form(0)));
      if (!is_endless) is_outside = in_.either(is_outside, in_.at_most(constant_form(values.count), step.form));
      step.range = overlap(step.range, allowed);
      if (is_empty(step.range)) return void(is_outside = formula::anything);
    }
    in_.set(guess_, leaf.op == operation::lane ? lane_id : code_.uses[leaf.value].id, step);
  }

  block_encoder& in_;
  const named_job& code_;
  const job& task_;
  variable_set free_;
  translation& anchor_;
  instance& guess_;
  int change_count_ = 0;
  amount changes_[max_changes] = {};  // from the anchor's values
  char moved_[max_nodes] = {};        // one more than the number of the change that a digit has made
  char wanted_[max_nodes] = {};       // and of the change that an operand is still to make
};

}  // namespace coalescing::detail::races

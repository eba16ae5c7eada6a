// Runs a program for all lanes of one warp.
//
// A value is stored as `scale * row[lane] + offset`, so adding or multiplying by a warp-uniform value needs no loop
// over lanes. Results are cached until a variable that they use changes. A node is computed only for the lanes that
// need it, so neither an inactive lane nor the untaken side of a `select` can fault.
#pragma once

#include <coalesce/engine/ir/program.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// A variable's value in each lane. A positive cycle repeats the ramp `first + step * (lane % cycle)`; a negative one
/// adds the step in every lane that is not a multiple of it. Where lanes share in groups, a group counts as one lane.
struct lane_values {
  integer first;
  integer step;
  int cycle;
  int group;

  COALESCE_HOST_DEVICE constexpr integer in_lane(int lane) const {
    if (cycle == 0) return first;
    lane /= group;
    return cycle > 0 ? first + step * (lane % cycle) : lane % cycle == 0 ? first : first + step;
  }
};

struct lane_view {
  int row;
  integer scale;
  integer offset;
  integer reach;  // bounds the magnitude of the value, and of its parts
};

struct interpreter {
  const program* code;
  lane_values variables[max_variables];
  variable_set changed;
  detail::fault fault;  // the first since `restart`
  int faulty_lane;
  integer work;                   // loops over the lanes so far
  lane_mask computed[max_nodes];  // the lanes for which a node's view holds
  lane_mask reached[max_nodes];   // the lanes that asked for it, or for a comparison, since its variables changed
  lane_view views[max_nodes];
  lane_source arguments[max_arguments];
  integer rows[max_nodes][max_lanes];

  constexpr void set(int index, integer value) {
    if (variables[index].first == value && variables[index].cycle == 0) return;
    variables[index] = {value, 0, 0, 1};
    changed |= 1U << index;
  }

  constexpr void set(int index, lane_values values) {
    variables[index] = values;
    changed |= 1U << index;
  }

  /// Call after setting variables, and after a fault.
  constexpr void restart() {
    const bool faulted = fault != fault::none;
    for (int at = faulted || changed != 0 ? code->size : 0; at-- > 0;)
      if (faulted || (code->nodes[at].variables & changed) != 0) computed[at] = reached[at] = 0;
    changed = 0;
    fault = fault::none;
  }

  /// The node must already have been computed for this lane.
  constexpr integer in_lane(int at, int lane) const {
    const lane_view& view = views[at];
    return view.scale == 0 ? view.offset : view.scale * rows[view.row][lane] + view.offset;
  }

  constexpr integer value(int at, int lane) {
    if ((computed[at] >> lane & 1) == 0) compute_node(at, lane_mask{1} << lane);
    return in_lane(at, lane);
  }

  /// Copies a node's value out, for at least the lanes that need it.
  constexpr void values(int at, lane_mask need, integer (&out)[max_lanes]) {
    run(at, need);
    const int row = views[at].row;
    const integer scale = views[at].scale;
    const integer offset = views[at].offset;
    ++work;
    for (int lane = 0, end = code->warp_size; lane < end; lane += 2) {  // in pairs, which halves the loop's own cost
      out[lane] = scale * rows[row][lane] + offset;
      out[lane + 1] = scale * rows[row][lane + 1] + offset;
    }
  }

  constexpr interval range(int at, lane_mask lanes) {
    run(at, lanes);
    const lane_view view = views[at];
    if (view.scale == 0) return {view.offset, view.offset};
    ++work;
    // The row of the lane index ascends, so only its ends matter.
    if (code->nodes[view.row].op == operation::lane && lanes != 0)
      lanes = (lanes & (0 - lanes)) | lane_mask{1} << (63 - COALESCE_DETAIL_CLZ(lanes));
    interval all{infinity, -infinity};
    for (; lanes != 0; lanes &= lanes - 1) {
      const integer entry = view.scale * rows[view.row][COALESCE_DETAIL_CTZ(lanes)] + view.offset;
      if (entry < all.low) all.low = entry;
      if (entry > all.high) all.high = entry;
    }
    return all;
  }

  /// The subset of `need` in which a condition holds.
  constexpr lane_mask test(int at, lane_mask need) {
    const node& it = code->nodes[at];
    if (need == 0 || it.op == operation::number) return it.value != 0 ? need : 0;
    if (it.op == operation::logical_not) return need & ~test(it.a, need);
    if (it.op == operation::logical_and) return test(it.b, test(it.a, need));
    reached[at] |= need;
    run(it.a, need);
    run(it.b, need);
    const lane_view x = views[it.a];
    const lane_view y = views[it.b];
    const bool less = it.op == operation::less;
    if (x.scale == 0 && y.scale == 0) return (less ? x.offset < y.offset : x.offset == y.offset) ? need : 0;
    if (less && y.scale == 0 && x.reach < y.offset) return need;
    ++work;
    lane_mask result = 0;
    for (int lane = 0, end = code->warp_size; lane < end; ++lane) {
      const integer difference = x.scale * rows[x.row][lane] + x.offset - y.scale * rows[y.row][lane] - y.offset;
      result |= static_cast<lane_mask>(less ? difference < 0 : difference == 0) << lane;
    }
    return result & need;
  }

  constexpr void run(int at, lane_mask need) {
    if ((need & ~computed[at]) != 0) compute_node(at, need);
  }

  /// A sum or product that only changes a view's scale and offset. Returns false if it needs a loop over the lanes, or
  /// may be too large.
  constexpr bool run_affine(int at, const node& it) {
    const lane_view& x = views[it.a];
    const lane_view& y = views[it.b];
    const int row = x.scale == 0 ? y.row : x.row;
    if (it.op == operation::add || it.op == operation::subtract) {
      const integer sign = it.op == operation::add ? 1 : -1;
      if ((y.scale != 0 && y.row != row) || x.reach + y.reach >= infinity) return false;
      views[at] = {row, x.scale + sign * y.scale, x.offset + sign * y.offset, x.reach + y.reach};
      return true;
    }
    // A scale can exceed the reach if its row holds only zeros.
    const integer scales = x.scale + y.scale;
    const bool is_small = (x.reach | y.reach | (scales < 0 ? -scales : scales)) >> 30 == 0;
    if (it.op != operation::multiply || (x.scale != 0 && y.scale != 0) ||
        (!is_small && times(most(x.reach, magnitude(x.scale)), most(y.reach, magnitude(y.scale))) >= infinity))
      return false;
    views[at] = {row, x.scale * y.offset + y.scale * x.offset, x.offset * y.offset, x.reach * y.reach};
    return true;
  }

 private:
  constexpr void compute_node(int at, lane_mask need) {
    const node& it = code->nodes[at];
    reached[at] |= need;
    need |= computed[at];  // other nodes may be views of this one's row
    switch (it.op) {
      case operation::number: set_uniform(at, it.value, need); break;
      case operation::variable: set_uniform(at, variables[it.value].first, need); break;
      case operation::lane: fill(at, {0, 1, code->warp_size, 1}); return;
      case operation::data: fill(at, variables[it.value]); return;
      case operation::select: run_select(at, need); break;
      case operation::call: run_call(at, need); break;
      case operation::step: run_step(at, need); break;
      case COALESCE_DETAIL_CONDITION: run_condition(at, need); break;
      case operation::argument:
      case COALESCE_DETAIL_SHORTHAND: break;
      case COALESCE_DETAIL_ARITHMETIC:  // Bypassing `run` halves the call depth for a chain of operations.
        if ((need & ~computed[it.a]) != 0) compute_node(it.a, need);
        if ((need & ~computed[it.b]) != 0) compute_node(it.b, need);
        if (!run_affine(at, it)) run_arithmetic(at, it.op, views[it.a], views[it.b], need);
    }
    computed[at] = it.varies ? need : ~lane_mask{0};
  }

  constexpr void fail(detail::fault kind, lane_mask lanes) {
    if (fault != fault::none) return;
    fault = kind;
    faulty_lane = COALESCE_DETAIL_CTZ(lanes);
  }

  constexpr void set_uniform(int at, integer value, lane_mask need) {
    if (value <= -infinity || value >= infinity) {
      fail(fault::too_large, need);
      value = 0;
    }
    views[at] = {at, 0, value, value < 0 ? -value : value};
  }

  COALESCE_DETAIL_OUT_OF_LINE constexpr void fill(int at, lane_values source) {
    computed[at] = ~lane_mask{0};
    if (source.cycle == 0) return set_uniform(at, source.first, 1);
    ++work;
    const bool is_ramp = source.cycle == code->warp_size && source.group == 1;
    for (int lane = 0, end = code->warp_size; lane < end; ++lane)
      rows[at][lane] = is_ramp ? source.first + source.step * lane : source.in_lane(lane);
    views[at] = {at, 1, 0,
                 magnitude(source.first) + magnitude(source.step) * (source.cycle > 0 ? source.cycle - 1 : 1)};
  }

  COALESCE_DETAIL_OUT_OF_LINE constexpr void run_condition(int at, lane_mask need) {
    const lane_mask result = test(at, need);
    if (result == 0 || result == need) return set_uniform(at, result == 0 ? 0 : 1, need);
    ++work;
    for (int lane = 0, end = code->warp_size; lane < end; ++lane)
      rows[at][lane] = static_cast<integer>(result >> lane & 1);
    views[at] = {at, 1, 0, 1};
  }

  COALESCE_DETAIL_OUT_OF_LINE constexpr void run_step(int at, lane_mask need) {
    const int step = code->nodes[at].a;
    run(step, need);
    for (lane_mask rest = need; rest != 0; rest &= views[step].scale == 0 ? 0 : rest - 1)
      if (in_lane(step, COALESCE_DETAIL_CTZ(rest)) == 0) fail(fault::zero_step, rest);
    views[at] = views[step];
  }

  COALESCE_DETAIL_OUT_OF_LINE constexpr void run_select(int at, lane_mask need) {
    const node& it = code->nodes[at];
    const lane_mask taken = test(it.a, need);
    run(it.b, taken);
    run(it.c, need & ~taken);
    if (taken == 0 || taken == need) {
      views[at] = views[taken == 0 ? it.c : it.b];
      return;
    }
    const lane_view x = views[it.b];
    const lane_view y = views[it.c];
    ++work;
    for (int lane = 0, end = code->warp_size; lane < end; ++lane)
      rows[at][lane] =
          (taken >> lane & 1) != 0 ? x.scale * rows[x.row][lane] + x.offset : y.scale * rows[y.row][lane] + y.offset;
    views[at] = {at, 1, 0, most(x.reach, y.reach)};
  }

  COALESCE_DETAIL_OUT_OF_LINE constexpr void run_call(int at, lane_mask need) {
    const callee& function = code->callees[code->nodes[at].value];
    int count = 0;
    bool uniform = true;
    for (int link = code->nodes[at].a; code->nodes[link].op == operation::argument; link = code->nodes[link].b) {
      run(code->nodes[link].a, need);
      if (function.size >= 0) check_table_index(code->nodes[link].a, function.size, need);
    }
    // Do not call the user's function with the placeholder for a value that faulted.
    if (fault != fault::none) return set_uniform(at, 0, need);
    for (int link = code->nodes[at].a; code->nodes[link].op == operation::argument; link = code->nodes[link].b) {
      const lane_view& view = views[code->nodes[link].a];
      arguments[count++] = {rows[view.row], view.scale, view.offset};
      uniform = uniform && view.scale == 0;
    }
    work += uniform ? 1 : function.size < 0 ? call_work : 2;
    if (!uniform && need != first_lanes(code->warp_size))
      for (int lane = 0, end = code->warp_size; lane < end; ++lane) rows[at][lane] = 0;
    const integer reach = function.call(function.context, arguments, uniform ? need & (0 - need) : need, rows[at]);
    if (uniform || reach >= infinity)
      return set_uniform(at, reach >= infinity ? infinity : rows[at][COALESCE_DETAIL_CTZ(need)], need);
    views[at] = {at, 1, 0, reach};
  }

  constexpr void check_table_index(int index, integer size, lane_mask need) {
    if (code->nodes[index].never_negative && views[index].reach < size) return;
    const lane_view view = views[index];
    ++work;
    for (; need != 0; need &= need - 1) {
      const integer value = view.scale * rows[view.row][COALESCE_DETAIL_CTZ(need)] + view.offset;
      if (value < 0 || value >= size) return fail(size == infinity ? fault::negative_bits : fault::outside_table, need);
    }
  }

  /// A bound on the magnitude of the result in every lane; infinite if a lane may fault.
  static constexpr integer reach_without_faults(operation op, const lane_view& x, const lane_view& y) {
    if (op == operation::add || op == operation::subtract) return x.reach + y.reach;
    if (op == operation::multiply) return times(x.reach, y.reach);
    const integer b = y.scale == 0 ? y.offset : -1;
    if (op == operation::bit_and && b >= 0) return b;
    if (op == operation::bit_and || op == operation::bit_or || op == operation::bit_xor)
      return power_of_two_above(x.reach | y.reach);
    if (op == operation::divide && b > 0) return x.reach / b;
    if (op == operation::remainder && b > 0) return b - 1;
    if (b < 0 || b > longest_shift) return infinity;
    return op == operation::shift_left    ? times(x.reach, integer{1} << b)
           : op == operation::shift_right ? (x.reach >> b) + 1
                                          : infinity;
  }

  /// Computes all lanes, whether needed or not, if none can fault. Calling `compute` for each lane would take a
  /// constant evaluator several times as long.
  COALESCE_DETAIL_OUT_OF_LINE constexpr void run_arithmetic(int at, operation op, const lane_view x, const lane_view y,
                                                            lane_mask need) {
    if (x.scale == 0 && y.scale == 0) {
      const computed_value result = compute(op, x.offset, y.offset);
      if (result.fault != fault::none) fail(result.fault, need);
      return set_uniform(at, result.value, need);
    }
    const integer reach = reach_without_faults(op, x, y);
    if (reach >= infinity) return run_checked(at, op, x, y, need);
    if (op == operation::shift_left && is_finite(times(x.scale, integer{1} << y.offset))) {
      views[at] = {x.row, x.scale * (integer{1} << y.offset), x.offset * (integer{1} << y.offset), reach};
      return;
    }
    for (int lane = 0, end = code->warp_size; lane < end; ++lane) {
      const integer a = x.scale * rows[x.row][lane] + x.offset;
      const integer b = y.scale == 0 ? y.offset : y.scale * rows[y.row][lane] + y.offset;
      rows[at][lane] = op == operation::add           ? a + b
                       : op == operation::divide      ? a / b
                       : op == operation::remainder   ? a % b
                       : op == operation::bit_and     ? a & b
                       : op == operation::shift_right ? a >> b
                       : op == operation::bit_xor     ? a ^ b
                       : op == operation::subtract    ? a - b
                       : op == operation::multiply    ? a * b
                                                      : compute(op, a, b).value;
    }
    views[at] = {at, 1, 0, reach};
    ++work;
  }

  constexpr void run_checked(int at, operation op, const lane_view x, const lane_view y, lane_mask need) {
    integer bits = 0;
    work += 3;
    for (int lane = 0, end = code->warp_size; lane < end; ++lane) {
      rows[at][lane] = 0;
      if ((need >> lane & 1) == 0) continue;
      const computed_value result =
          compute(op, x.scale * rows[x.row][lane] + x.offset, y.scale * rows[y.row][lane] + y.offset);
      if (result.fault != fault::none) fail(result.fault, lane_mask{1} << lane);
      rows[at][lane] = result.value;
      bits |= result.value < 0 ? -result.value : result.value;
    }
    views[at] = {at, 1, 0, bits};
  }

  /// The assumed cost of a user's function, in loops over the lanes.
  static constexpr int call_work = 12;
};

}  // namespace coalescing::detail

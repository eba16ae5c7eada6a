// Evaluates one real request and adds it to the findings. Every counterexample comes from here, so each is real.
#pragma once

#include <coalesce/engine/witness/findings.hpp>

namespace coalescing::detail {

/// What must be checked lane by lane, because the symbolic run could not decide it.
struct watch_list {
  unsigned checks;
  unsigned indices;
  unsigned suspects;
};

inline constexpr watch_list watch_everything{~0U, ~0U, ~0U};

struct request_evaluator {
  const job& task;
  interpreter& concrete;
  findings& found;
  request asked;

  /// The cost of the request at the interpreter's variables. It has no transactions if no lane is active, or if the
  /// arithmetic faults; the interpreter then holds the fault.
  constexpr cost observe(const watch_list& watched) {
    if (!locate() || !inspect(watched)) return {};
    const cost it = explained_cost();
    if (task.costs) weigh(it);
    return it;
  }

  /// Observes a request that a search has chosen. Values that are too large to compute only make it useless.
  constexpr cost probe(unsigned proved_checks) {
    concrete.work += 4;
    const cost it = observe({~proved_checks, 0, 0});
    if (concrete.fault != fault::none && concrete.fault != fault::too_large) record_fault();
    return it;
  }

  /// Computes the request's lanes and addresses; false if there is none.
  constexpr bool locate() {
    concrete.restart();
    if (!found.facts_are_met) found.facts_are_met = concrete.test(task.given, 1) != 0 && concrete.fault == fault::none;
    asked.active = concrete.test(task.guard, task.rule.lanes);
    if (asked.active == 0 || concrete.fault != fault::none) return false;
    concrete.run(task.address, asked.active);
    if (task.other_end >= 0) concrete.values(task.other_end, asked.active, asked.source);
    return concrete.fault == fault::none;
  }

  constexpr cost explained_cost() {
    concrete.values(task.address, asked.active, asked.address);
    concrete.work += cost_work;
    return task.cost_of_request(asked);
  }

  /// Checks for errors that no budget can allow: bounds, alignment and partial warps. Returns false if the arithmetic
  /// faults.
  constexpr bool inspect(const watch_list& watched) {
    if ((watched.checks | watched.indices | watched.suspects) != 0) watch(watched);
    if (concrete.fault != fault::none) return false;
    if (task.whole_warp && asked.active != task.rule.lanes)
      record_flaw(flaw::partial_warp, COALESCE_DETAIL_CTZ(task.rule.lanes & ~asked.active));
    if (!found.misaligned.found) check_alignment();
    return true;
  }

  /// A second request with the same figures and cause changes nothing here.
  constexpr void weigh(const cost& it) {
    if (may_be_too_low(task.rule, asked, it))
      raise(found.feared, lane_by_lane(task.rule, COALESCE_DETAIL_POPCOUNT(asked.active), it.bytes_used));
    if (found.best == 0 || it.transactions < found.best) found.best = it.transactions;
    found.raise_bound(bound_of(it), cause_bit(it.cause) & any_cause, it.basis);
    // Describing a request takes far longer than costing it.
    if (const auto replaced = found.replaced_by(it); replaced.size != 0)
      replaced.fill(describe(it, COALESCE_DETAIL_CTZ(asked.active)));
  }

  /// Call when `observe` has left a fault in the interpreter.
  constexpr void record_fault() {
    found.fault = concrete.fault;
    record_flaw(flaw::arithmetic, concrete.faulty_lane);
  }

 private:
  static constexpr int cost_work = 5;

  constexpr void record_flaw(flaw kind, int lane) {
    found.flaw = kind;
    found.outside = describe({}, lane);
  }

  constexpr void check_alignment() {
    const integer low_bits = task.rule.width - 1;
    const lane_view& view = concrete.views[task.address];
    concrete.run(task.address, asked.active);  // Describing a witness may have restarted the lanes.
    if (((view.scale | view.offset) & low_bits) == 0) return;
    ++concrete.work;
    for (lane_mask rest = asked.active; rest != 0; rest &= rest - 1) {
      if (((view.scale * concrete.rows[view.row][COALESCE_DETAIL_CTZ(rest)] + view.offset) & low_bits) == 0) continue;
      found.misaligned = describe(explained_cost(), COALESCE_DETAIL_CTZ(rest));
      return;
    }
  }

  /// The lanes in which a step overflows 64 bits. From operands that the interpreter can hold, only a product can.
  constexpr lane_mask past_64_bits(const lane_check& check) {
    const node& step = task.nodes[check.index];
    if (step.op != operation::multiply && step.op != operation::shift_left) {
      concrete.run(check.index, asked.active);
      return 0;
    }
    lane_mask past = 0;
    concrete.run(step.a, asked.active);
    concrete.run(step.b, asked.active);
    for (const int lane : each_bit{concrete.fault == fault::none ? asked.active : 0}) {
      const integer a = concrete.in_lane(step.a, lane);
      const integer b = concrete.in_lane(step.b, lane);
      const integer factor = step.op == operation::multiply ? b : compute(step.op, 1, b).value;
      const unsigned long long largest =
          check.dimension == 1 ? ~0ULL : (1ULL << 63) - ((a < 0) == (factor < 0) ? 1 : 0);
      if (factor != 0 &&
          static_cast<unsigned long long>(magnitude(a)) > largest / static_cast<unsigned long long>(magnitude(factor)))
        past |= bit(lane);
    }
    return past;
  }

  constexpr void watch(const watch_list& watched) {
    for (int i = 0; i < task.check_count; ++i) {
      const lane_check& check = task.checks[i];
      bool& failed = check.kind == overrun::torn ? found.may_be_torn : found.may_be_outside;
      if (!has_bit(watched.checks, i) || (failed && found.outside.found)) continue;
      const bool is_wide = check.kind == overrun::wide_step;
      const lane_mask bad = is_wide ? past_64_bits(check) : asked.active & ~concrete.test(check.holds, asked.active);
      if (bad == 0 || concrete.fault != fault::none) continue;
      failed = true;
      if (found.outside.found) continue;
      const int lane = COALESCE_DETAIL_CTZ(bad);
      found.overrun = {check.kind, check.dimension, is_wide ? infinity : concrete.value(check.index, lane),
                       check.extent < 0 ? -1 : concrete.value(check.extent, lane)};
      found.outside = describe(explained_cost(), lane);
    }
    for (int i = 0; i < task.index_count && !found.may_pass_32_bits; ++i) {
      if ((watched.indices >> i & 1) == 0) continue;
      concrete.run(task.indices[i], asked.active);
      found.may_pass_32_bits = concrete.views[task.indices[i]].reach > int_max &&
                               !contains(int_values, concrete.range(task.indices[i], asked.active));
    }
    for (int i = 0; i < task.suspect_count && !found.sign_matters; ++i) {
      const signed_operand& suspect = task.suspects[i];
      const lane_mask reached = concrete.reached[suspect.of] & task.rule.lanes;
      if ((watched.suspects >> i & 1) != 0 && reached != 0)
        found.sign_matters = concrete.range(suspect.operand, reached).low < 0;
    }
  }

  constexpr integer builtin_value(builtin which, integer otherwise) {
    const int at = task.existing(which);
    return at < 0 ? otherwise : concrete.value(at, 0);
  }

  constexpr witness describe(const cost& it, int lane) {
    const detail::fault before = concrete.fault;
    witness seen{};
    static_cast<cost&>(seen) = it;
    if (it.transactions != 0) add_footprint(task.rule, asked, seen);
    seen.found = true;
    seen.target = task.target;
    seen.block_size = task.block;
    seen.grid_size = task.grid;
    seen.lane = lane;
    seen.active = asked.active;
    if (before == fault::none && (asked.active >> lane & 1) != 0) seen.address = concrete.value(task.address, lane);
    seen.base_offset = concrete.value(task.base_address, 0);
    seen.piece = concrete.value(task.piece, 0);
    seen.width = task.rule.width;
    seen.value_count = task.named_count;
    seen.block = {builtin_value(builtin::bx, 0), builtin_value(builtin::by, 0), builtin_value(builtin::bz, 0)};
    if (task.grid_is == grid_kind::any)
      seen.grid_size = {builtin_value(builtin::grid_dim_x, seen.block.x + 1),
                        builtin_value(builtin::grid_dim_y, seen.block.y + 1),
                        builtin_value(builtin::grid_dim_z, seen.block.z + 1)};
    seen.warp = static_cast<int>(builtin_value(builtin::warp, 0));
    for (int i = 0; i < task.named_count; ++i) {
      const named_node& named = task.named[i];
      const node& leaf = task.nodes[named.turn];
      if (leaf.op == operation::data) {
        seen.values[i] = {named.name, concrete.variables[leaf.value], 0};
      } else if (leaf.op == operation::call && (concrete.computed[named.value] >> lane & 1) == 0) {
        seen.values[i].name = named.name;  // an array that this lane did not read
      } else {
        seen.values[i] = {named.name, {concrete.value(named.value, lane), 0, 0, 1}, concrete.value(named.turn, 0)};
      }
    }
    if (concrete.fault != before) concrete.restart();
    return seen;
  }
};

}  // namespace coalescing::detail

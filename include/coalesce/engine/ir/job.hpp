// One instruction of an access, under one GPU's rule and one block shape, as plain data.
#pragma once

#include <coalesce/engine/ir/named_program.hpp>
#include <coalesce/hardware/cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline constexpr int max_indices = 12;
inline constexpr int max_checks = 32;

inline constexpr unsigned any_cause = 0xfffe;

constexpr unsigned cause_bit(cause which) { return 1U << static_cast<int>(which); }

enum class overrun : unsigned char {
  bounds,   // an index is negative or past its extent
  row_end,  // a vector starts inside a row, or a record, and ends past it
  torn,     // a vector's elements are not contiguous in this layout
  // The requirements of demands.hpp.
  grid,       // a size of the grid cannot be launched
  pitch,      // a row is longer than its pitch
  step,       // a step of the arithmetic does not fit its type
  wide_step,  // the same for 64 bits; `holds` is sufficient but not necessary; `dimension` is 1 if unsigned
};

/// A condition that every active lane must meet.
struct lane_check {
  int holds;
  overrun kind;
  int index;
  int extent;     // or `no_node`
  int dimension;  // -1 for the offset that a user's own map gives
};

/// A place's coordinates, then its indices into array members.
struct place_nodes {
  int indices[max_indices];
  int extents[max_indices];
  int element_offset;
  int byte_offset;
};

/// What a job's budgets count. The last two are for global memory, and come as jobs of their own.
enum class counting : unsigned char {
  transactions,
  lines,            // as transactions of 128 bytes
  partial_sectors,  // as the excess
};

struct job : named_program {
  detail::counting counting;
  detail::rule rule;
  const char* target;
  int guard;
  int stated_guard;
  int before_loops;  // the part of the guard that depends on no `range`

  int address;
  int other_end;  // of a copy; else -1
  int base;       // the variable that counts the possible bases, or -1
  int base_address;
  int piece;             // the byte offset of this instruction within the element
  integer record_bytes;  // the stride if lanes read one field of consecutive records; else 0
  bool whole_warp;       // the instruction is undefined unless all lanes that it uses take part
  bool costs;            // false for a job that only makes checks
  bool upper_bound_checked;
  int check_count;
  int index_count;
  lane_check checks[max_checks];
  int indices[max_checks];  // values that a kernel might keep in an `int`

  constexpr variable_set variables_with(role kind) const {
    variable_set all = 0;
    for (int i = 0; i < variable_count; ++i)
      if (variables[i].role == kind) all |= 1U << i;
    return all;
  }

  constexpr bool checks_demands() const { return check_count != 0 && checks[0].kind >= overrun::grid; }
  constexpr bool has_data() const { return variables_with(role::data) != 0; }

  /// Whether anything but a buffer's base is known only at run time.
  constexpr bool has_open_values() const {
    variable_set in_named = 0;
    for (int i = 0; i < named_count; ++i) in_named |= nodes[named[i].value].variables;
    return grid_is == grid_kind::any || (in_named & ~variables_with(role::counted)) != 0;
  }

  /// Whether the variables of the address and the guard have at most `limit` combinations of values.
  constexpr bool has_few_requests(integer limit) const {
    integer requests = 1;
    for (variable_set rest = nodes[address].variables | nodes[guard].variables; rest != 0; rest &= rest - 1) {
      const variable& it = variables[COALESCE_DETAIL_CTZ(rest)];
      requests = times(requests, it.role == role::data ? infinity : it.values.count);
    }
    return requests <= limit;
  }

  /// Whether the global address depends on per-lane data. Any pattern in such addresses is a coincidence.
  constexpr bool is_gather() const {
    return rule.scheme <= scheme::refetched_sectors && (nodes[address].variables & variables_with(role::data)) != 0;
  }

  /// The possible causes of excess in a request that has not been evaluated.
  constexpr unsigned possible_causes() const {
    if (!is_gather() || other_end >= 0) return any_cause;
    return cause_bit(cause::scattered) | (rule.atomic ? cause_bit(cause::same_address) : 0);
  }

  /// Refines the cause that the rule found. The rule sees only addresses, but the job knows how they were computed.
  constexpr cause cause_of(const cost& it, const request& asked) const {
    if (it.cause < cause::off_sector || it.cause > cause::stride) return it.cause;
    if (is_gather()) return cause::scattered;
    if (it.cause != cause::stride || record_bytes == 0) return it.cause;
    const integer first = asked.address[COALESCE_DETAIL_CTZ(asked.active)];
    lane_mask rest = asked.active;
    while (rest != 0 && asked.address[COALESCE_DETAIL_CTZ(rest)] == first) rest &= rest - 1;
    return rest != 0 && magnitude(asked.address[COALESCE_DETAIL_CTZ(rest)] - first) == record_bytes ? cause::record_gaps
                                                                                                    : cause::stride;
  }

  constexpr cost cost_of_request(const request& asked) const {
    cost it = cost_under(rule, asked);
    it.cause = cause_of(it, asked);
    if (counting == counting::transactions) return it;
    add_footprint(rule, asked, it);
    it.basis = rule.basis;
    it.exact = true;
    it.transactions =
        counting == counting::lines ? it.lines : count_distinct(asked.address, asked.active, sector_shift);
    it.ideal = it.transactions - (counting == counting::lines ? 0 : it.partial_sectors);
    return it;
  }

  constexpr void add_check(const lane_check& check) {
    if (is_number(check.holds, 1)) return;
    full = full || check_count == max_checks;
    if (!full) checks[check_count++] = check;
  }

  constexpr void add_index(int index) {
    full = full || index_count == max_checks;
    if (!full) indices[index_count++] = index;
  }

  /// Adds the checks that `length` elements from `index` lie within the extent. `no_node` means no upper bound.
  constexpr void add_bounds(int index, int extent, int dimension, integer length, overrun past_the_end) {
    add_index(index);
    if (extent == no_node) upper_bound_checked = false;
    if (!nodes[index].never_negative)
      add_check({binary(operation::greater_equal, index, number(0)), overrun::bounds, index, extent, dimension});
    if (extent == no_node) return;
    add_check({binary(operation::less, index, extent), overrun::bounds, index, extent, dimension});
    if (length == 1) return;
    const int last = plus(index, number(length - 1));
    add_check({binary(operation::less, last, extent), past_the_end, past_the_end == overrun::bounds ? last : index,
               extent, dimension});
  }

  /// Adds the bounds checks for `length` elements along the fastest dimension. A user's map must also stay below
  /// `storage`, unless that is negative.
  constexpr void check_bounds(const place_nodes& at, int rank, int count, int fastest, integer length,
                              integer storage) {
    for (int i = 0; i < count; ++i)
      add_bounds(at.indices[i], at.extents[i], i, i == fastest ? length : 1,
                 rank == 1 ? overrun::bounds : overrun::row_end);
    if (storage >= 0) add_bounds(at.element_offset, number(storage), -1, length, overrun::bounds);
    if (storage < 0 && rank > 1) add_index(at.element_offset);
  }

  /// Turns this into a job without costs that checks contiguity: the element `further` positions into a vector must
  /// have the byte distance `gap` from the first.
  constexpr void check_tears(const place_nodes& at, int fastest, int further, integer bytes, int gap) {
    int holds = binary(operation::equal, gap, scale(further, bytes));
    // The bounds job reports an element outside the buffer. Do not evaluate a user's map for it here.
    if (at.extents[fastest] != no_node) {
      const int is_past = binary(operation::greater_equal, plus(at.indices[fastest], further), at.extents[fastest]);
      holds = binary(operation::logical_or, is_past, holds);
    }
    add_check({holds, overrun::torn, at.indices[fastest], no_node, fastest});
    costs = false;
  }

  /// Makes this a job without costs, which checks that all lanes pass the guard, or none.
  constexpr void require_whole_warp() {
    rule.lanes = first_lanes(warp_size);
    address = number(0);
    costs = false;
    whole_warp = true;
  }

  /// Call before `set_address`. A line has 128 bytes, so the count of lines depends on the base modulo 128.
  constexpr void count(detail::counting what) {
    counting = what;
    if (what == counting::lines) rule.shift_period = rule.far_period = larger(rule.shift_period, 1 << line_shift);
  }

  /// The base is any address congruent to `offset` modulo `alignment`. Costs are periodic, so one period of bases
  /// suffices.
  constexpr void set_address(int byte_offset, integer pieces, integer alignment, integer offset) {
    piece = declare({0, rule.width, pieces}, role::counted);
    base = rule.shift_period > alignment ? variable_count : -1;
    base_address = declare({offset, alignment, most(1, rule.shift_period / alignment)}, role::unknown);
    address = plus(plus(byte_offset, piece), base_address);
  }

  constexpr void set_other_end(int byte_offset, integer alignment, integer offset) {
    alignment = most(alignment, rule.width);
    other_end = plus(plus(byte_offset, piece),
                     declare({offset, alignment, most(1, rule.source_period / alignment)}, role::unknown));
  }

  constexpr void finish(int user_guard) {
    stated_guard = user_guard;
    before_loops = both(both(given, blocks_exist()), in_block);
    bool may_hoist = true;
    const int within_loops = turns == 0 ? user_guard : hoist(condition(user_guard), may_hoist);
    guard = before_loops;
    for (int i = 0; i < named_count; ++i)
      if (named[i].running >= 0) guard = both(guard, named[i].running);
    guard = both(guard, within_loops);
  }

 private:
  /// A guard may enclose a loop and protect its bounds. Hoists the loop-invariant conjuncts and returns the rest.
  /// Nothing moves ahead of a conjunct that may fault: `r % w < 8 && w > 0` divides before it tests.
  constexpr int hoist(int at, bool& may_hoist) {
    const node it = nodes[at];
    if (it.op == operation::logical_and && !full) {
      const int first = hoist(it.a, may_hoist);
      return both(first, hoist(it.b, may_hoist));
    }
    may_hoist = may_hoist && !it.may_fault;
    if ((it.variables & turns) != 0 || !may_hoist) return at;
    before_loops = both(before_loops, at);
    return number(1);
  }
};

constexpr void begin_job(job& out, const rule& under, const char* target, int warp_size, triple block,
                         grid_kind grid_is, triple grid) {
  out.rule = under;
  out.target = target;
  out.other_end = out.base = -1;
  out.costs = out.upper_bound_checked = true;
  out.begin(warp_size, block, grid_is, grid);
  out.piece = out.base_address = out.number(0);
}

}  // namespace coalescing::detail

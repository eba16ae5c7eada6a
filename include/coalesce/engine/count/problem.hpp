// The errors that can stop an enumeration, as plain data. `tally` and `measure` catch them and write their own
// messages.
#pragma once

#include <coalesce/engine/ir/launch_program.hpp>

#include <exception>

namespace coalescing::detail {

enum class trouble {
  bad_value,       // `name` is `value`, which `facts` do not allow
  bad_element,     // likewise, at `index` of the array that was given for it
  bad_grid,        // likewise, for the grid's size along the axis `index`
  broken_fact,     // a condition of `given` does not hold
  undefined_grid,  // a size of `grid_of` has no value
  bad_block,       // the bound block size is not one that was described
  lanes_differ,    // groups of `size` lanes should share `name`, but one reads `value` and `other_value`
  outside_array,   // `index` is read of the `size` elements given for `name`
  arithmetic,      // see `fault`
  partial_warp,
  too_many_requests,    // more than `size`
  too_many_operations,  // likewise
};

struct problem : std::exception {
  explicit problem(trouble what, integer of_name = 0) : kind(what), name(of_name) {}

  trouble kind;
  integer name;
  progression facts{};
  integer value = 0, other_value = 0, index = 0, size = 0;
  detail::fault fault = fault::none;
  // The request in which it occurred.
  triple block{};
  int warp = 0, lane = 0;
};

constexpr bool allows(progression facts, integer value) {
  if (!contains(facts.span(), value)) return false;
  return facts.step == 1 || (value - facts.first) % facts.step == 0;
}

[[noreturn]] inline void throw_broken_facts(trouble kind, integer name, progression facts, integer value,
                                            integer index = 0) {
  problem it(kind, name);
  it.facts = facts;
  it.value = value;
  it.index = index;
  throw problem(it);
}

[[noreturn]] inline void throw_past_limit(trouble kind, integer limit) {
  problem it(kind);
  it.size = limit;
  throw problem(it);
}

}  // namespace coalescing::detail

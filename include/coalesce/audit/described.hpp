// The totals of a kernel's descriptions over an audited launch. This is the only part of the audit that sees their
// types.
#pragma once

#include <coalesce/audit/output/differences.hpp>
#include <coalesce/tally.hpp>

#include <tuple>

namespace coalescing::detail::auditing {

/// Tallies the access as a one-step sequence, so that an array's index repeats only the accesses that read that array.
/// A description with no grid, or with `any_grid`, gets the launch's grid.
template <class Access, class... Values>
sequence_report<1> tally_over(const launch_findings& launch, Access it, const Values&... values) {
  const auto with_block = [&](const auto&... more) {
    return coalescing::tally(sequence(it), coalescing::bind(block_dim_x, launch.block.x),
                             coalescing::bind(block_dim_y, launch.block.y),
                             coalescing::bind(block_dim_z, launch.block.z), values..., more...);
  };
  if constexpr (Access::grid::kind == grid_kind::fixed) {
    return with_block();
  } else if constexpr (Access::grid::kind != grid_kind::any) {
    return tally_over(launch, it.over(any_grid), values...);
  } else {
    return with_block(coalescing::bind(grid_dim_x, launch.grid.x), coalescing::bind(grid_dim_y, launch.grid.y),
                      coalescing::bind(grid_dim_z, launch.grid.z));
  }
}

/// One entry for each memory that the access touches: two for a copy.
inline void add_ends(std::vector<described_access>& to, const std::string& name, op operation,
                     const sequence_report<1>& all) {
  const int width = all.steps[0].width;
  const auto add = [&](memory_kind memory, const launch_totals& it, long long passes) {
    if (it.requests > 0)
      to.push_back({name, memory, operation, width, {it.requests, it.transactions / passes, it.ideal / passes}});
  };
  add(memory_kind::global, all.in_global, 1);
  add(memory_kind::shared, all.in_shared, 1);
  add(memory_kind::constant, all.in_constant, width == 8 ? 2 : 1);  // an LDC.64 reads once
}

template <class Part>
auto unless_description(const Part& part) {
  if constexpr (is_access<Part> || is_sequence<Part>) {
    return std::tuple<>();
  } else {
    return std::tuple<const Part&>(part);
  }
}

template <class Part>
auto accesses_in(const Part& /*part*/) {
  if constexpr (is_access<Part> || is_sequence<Part>) {
    return accesses_of<sequence_from<Part>>();
  } else {
    return sequence_of<>();
  }
}

/// Of the `parts`, those that are neither accesses nor sequences are values for all of them.
template <class... Parts>
std::vector<std::string> differences_from(const launch_findings& launch, const Parts&... parts) {
  std::vector<described_access> described;
  std::vector<std::string> messages;
  int number = 0;
  const auto values = std::tuple_cat(unless_description(parts)...);
  mp::mp_for_each<mp::mp_append<mp::mp_list<>, decltype(accesses_in(parts))...>>([&](auto access) {
    const std::string name = "description " + std::to_string(++number);
    try {
      add_ends(described, name, decltype(access)::site::operation,
               std::apply([&](const auto&... each) { return tally_over(launch, access, each...); }, values));
    } catch (const std::invalid_argument& problem) {
      messages.emplace_back(
          trimmed(message_at({}, launch, "error", name + " does not fit this launch: " + problem.what())));
    }
  });
  for (std::string& it : description_matcher(launch).differences(std::move(described)))
    messages.push_back(std::move(it));
  return messages;
}

}  // namespace coalescing::detail::auditing

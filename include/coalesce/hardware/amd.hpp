// AMD's GPUs as targets: global memory, and the local data share, which is shared memory. docs/reference/hardware.md
// gives the source of each rule.
#pragma once

#include <coalesce/hardware/architecture.hpp>

namespace coalescing {
namespace detail {

constexpr lane_mask lanes_from(int first, int last) { return first_lanes(last + 1) & ~first_lanes(first); }

/// The same groups again for lanes 32 to 63.
constexpr lane_groups in_both_halves(lane_groups groups) {
  for (int i = 0; i < groups.count; ++i) groups.lanes[groups.count + i] = groups.lanes[i] << 32;
  groups.count *= 2;
  return groups;
}

/// Each lane group is the consecutive lanes that fill the banks once. That is published for reads, and assumed for
/// writes.
constexpr architecture amd(const char* name, int lanes, int banks) {
  architecture gpu{};
  gpu.name = name;
  gpu.lanes = gpu.issue_lanes = lanes;
  gpu.shared_bytes = 65536;
  for (int size = 0; size < 3; ++size)
    gpu.shared.load[size] = gpu.shared.store[size] = {lane_groups::of(banks >> size, lanes), banks};
  gpu.add(space::shared, op::load, 4 | 8 | 16, basis::published);
  gpu.add(space::shared, op::load, 1 | 2, basis::assumed);
  gpu.add(space::shared, op::store, 1 | 2 | 4 | 8 | 16, basis::assumed);

  // The banks execute atomics natively, for floats too. Lanes with the same address are serialized.
  gpu.shared.adds_by_swapping = false;
  gpu.shared_adds = {4, 4, 4, 8};
  const op atomics[] = {op::atomic, op::reduction, op::increment, op::float_atomic, op::float_reduction};
  for (const op operation : atomics) {
    gpu.add(space::shared, operation, 4 | 8, basis::assumed);
    if (lanes == 64 && operation <= op::increment) gpu.add(space::shared, operation, 4, basis::published);
  }

  // A load asks L2 for whole lines, and a store for halves of them.
  gpu.global.load_bytes = 128;
  gpu.global.store_bytes = 64;
  gpu.add(space::global, op::load, 1 | 2 | 4 | 8 | 16, basis::published);
  gpu.add(space::global, op::store, 1 | 2 | 4 | 8 | 16, basis::assumed);
  return gpu;
}

constexpr lane_groups crossed_quads() {
  return {4,
          {lanes_from(0, 3) | lanes_from(20, 23), lanes_from(4, 7) | lanes_from(16, 19),
           lanes_from(8, 11) | lanes_from(28, 31), lanes_from(12, 15) | lanes_from(24, 27)}};
}

constexpr architecture cdna(int version) {
  architecture gpu = version == 3 ? amd("cdna3", 64, 32) : amd("cdna4", 64, 64);
  if (version == 3) {
    gpu.shared.load[2].groups = in_both_halves(crossed_quads());
    gpu.add(space::shared, op::store, 16, basis::published);
    gpu.add(space::global, op::store, 1 | 2 | 4 | 8 | 16, basis::published);
  } else {
    gpu.shared_bytes = 160 * 1024;
    gpu.add(space::global, op::load, 1 | 2 | 4 | 8 | 16, basis::assumed);
    const lane_mask outer = lanes_from(0, 3) | lanes_from(12, 15) | lanes_from(20, 27);
    gpu.shared.load[2].groups = in_both_halves({2, {outer, first_lanes(32) ^ outer}});
    // The 8-byte write is reported to use only 32 banks. The other writes are assumed to do the same.
    for (int size = 0; size < 3; ++size) gpu.shared.store[size] = {lane_groups::of(32 >> size, 64), 32};
  }
  return gpu;
}

constexpr architecture rdna(int version) {
  architecture gpu = amd(version == 3 ? "rdna3" : "rdna4", 32, 32);
  gpu.shared_adds = {version == 3 ? 0 : 4, version == 3 ? 0 : 4, 4, 0};
  if (version == 3) gpu.shared.load[2].groups = crossed_quads();
  return gpu;
}

template <int Version>
struct amd_cdna {
  static constexpr architecture rules = cdna(Version);
};

template <int Version>
struct amd_rdna {
  static constexpr architecture rules = rdna(Version);
};

}  // namespace detail

inline constexpr detail::amd_cdna<3> cdna3{};
inline constexpr detail::amd_cdna<4> cdna4{};
inline constexpr detail::amd_rdna<3> rdna3{};
inline constexpr detail::amd_rdna<4> rdna4{};

}  // namespace coalescing

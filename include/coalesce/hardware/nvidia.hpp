// NVIDIA's generations. docs/reference/hardware.md gives the source of each rule.
#pragma once

#include <coalesce/hardware/architecture.hpp>

namespace coalescing::detail {

/// A later GPU, which a newer nvcc may compile for, is assumed to have this one's rules.
inline constexpr int newest_nvidia = 121;

inline constexpr int widths_to_8 = 1 | 2 | 4 | 8;
inline constexpr int widths_to_16 = widths_to_8 | 16;

// CUDA 12.8 compiles for 10.x and 12.x, but their 32-byte loads and stores came with 12.9.
#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 8
inline constexpr int widths_from_blackwell = widths_to_16;
#else
inline constexpr int widths_from_blackwell = widths_to_16 | 32;
#endif

/// From 8.0 on, the system keeps 1 KiB of the multiprocessor's shared memory for each block.
constexpr int nvidia_shared_kibibytes(int version) {
  if (version < 70) return version < 20 ? 16 : 48;
  if (version < 80) return version == 75 ? 64 : 96;
  if (version == 80 || version == 87) return 163;
  return version < 90 || version >= 120 ? 99 : 227;
}

constexpr void set_nvidia_global(int version, architecture& gpu) {
  if (version < 20) {
    gpu.issue_lanes = 16;
    gpu.global.scheme = version < 12 ? global_rules::coalescer::in_order : global_rules::coalescer::shrinking;
  } else if (version < 50) {
    gpu.global.load_bytes = version < 30 ? 128 : 32;
    gpu.global.group_bytes = 128;
  }
}

constexpr void set_nvidia_shared(int version, shared_rules& shared) {
  const bool tesla = version < 20;
  const bool kepler = version >= 30 && version < 50;
  for (int size = 0; size < 3; ++size) {
    // A group asks for one row of the banks: 128 bytes, or 256 on Kepler.
    const int lanes = tesla ? 16 : kepler ? (size == 2 ? 16 : 32) : 32 >> size;
    const int surcharge = version / 10 == 2 && size == 2 ? 1 : 0;
    shared.load[size] = shared.store[size] = {lane_groups::of(lanes, 32), tesla ? 16 : 32, surcharge};
  }
  shared.words_at_once = kepler ? 2 : 1;
  shared.pairs_loads = version >= 50;
  shared.one_broadcast = tesla;
  shared.merges_increments = version >= 80;
  shared.reads_every_row_address = version < 80;
}

constexpr void add_nvidia_loads_and_stores(int version, architecture& gpu) {
  const basis source = version == 90 ? basis::measured : basis::published;
  const op both[] = {op::load, op::store};
  for (const op operation : both) {
    gpu.add(space::global, operation, version >= 100 ? widths_from_blackwell : widths_to_16, source);
    gpu.add(space::shared, operation, widths_to_16, source);
    if (version / 10 == 5) gpu.add(space::global, operation, widths_to_16, basis::assumed);  // the guide starts at 6.0
    // The guide stops at 8 bytes for 3.x, and at 4 from 5.0 on; pairing is reported for 7.0 to 7.5.
    if (version / 10 == 3) gpu.add(space::shared, operation, 16, basis::assumed);
    if (version >= 50 && version / 10 != 7 && version != 90) gpu.add(space::shared, operation, 8 | 16, basis::assumed);
  }
  gpu.add(space::constant, op::load, widths_to_8, source);
  if (version != 90) gpu.add(space::constant, op::load, 8, basis::assumed);
}

constexpr void add_nvidia_atomics(int version, architecture& gpu) {
  const basis source = version == 90 ? basis::measured : basis::assumed;
  const int global = version >= 12 ? 4 | 8 : version == 11 ? 4 : 0;
  const int shared = version >= 20 ? 4 | 8 : version >= 12 ? 4 : 0;
  const int floats = version >= 70 ? 2 | 4 | 8 : version >= 60 ? 4 | 8 : version >= 20 ? 4 : 0;
  const int vectors = version >= 90 ? 16 : 0;
  gpu.add(space::global, op::atomic, global | vectors, source);
  gpu.add(space::shared, op::atomic, shared | vectors, source);
  gpu.add(space::global, op::reduction, global, source);
  gpu.add(space::shared, op::reduction, shared, source);
  gpu.add(space::global, op::increment, global, source);
  gpu.add(space::shared, op::increment, shared & 4, source);
  const op both[] = {op::float_atomic, op::float_reduction};
  for (const op operation : both) {
    gpu.add(space::global, operation, floats | vectors, source);
    gpu.add(space::shared, operation, floats, source);
  }
  const int halves = version >= 70 ? 2 | 4 : version >= 60 ? 4 : 0;
  gpu.shared_adds = {halves, version >= 90 ? 2 | 4 : 0, 4, 8};
  gpu.global_adds = version >= 90 ? float_adds{2 | 4 | 8 | 16, 2 | 4 | 8 | 16, 4 | 8 | 16, 8} : gpu.shared_adds;
}

constexpr void add_nvidia_matrices_and_copies(int version, architecture& gpu) {
  const basis source = version == 90 ? basis::measured : basis::assumed;
  if (version >= 75) gpu.add(space::shared, op::load_matrix, 16, source);
  if (version >= 90) gpu.add(space::shared, op::store_matrix, 16, source);
  if (version < 80) return;
  const space ends[] = {space::global, space::shared};
  for (const space end : ends) {
    gpu.add(end, op::copy_async, 4 | 8 | 16, source);
    gpu.add(end, op::copy_async_past_l1, 16, source);
  }
}

/// `version` is ten times the compute capability.
constexpr architecture nvidia(int version, const char* name) {
  architecture gpu{};
  gpu.name = name;
  gpu.shared_bytes = 1024 * nvidia_shared_kibibytes(version);
  gpu.constant_bytes = 65536;
  set_nvidia_global(version, gpu);
  set_nvidia_shared(version, gpu.shared);
  add_nvidia_loads_and_stores(version, gpu);
  add_nvidia_atomics(version, gpu);
  add_nvidia_matrices_and_copies(version, gpu);
  return version > newest_nvidia ? gpu.assumed_for(name) : gpu;
}

/// 2.x compiled with -dlcm=cg: loads go past L1.
constexpr architecture past_l1(architecture gpu) {
  gpu.global.load_bytes = 32;
  return gpu;
}

/// 3.x after cudaSharedMemBankSizeEightByte.
constexpr architecture with_wide_banks(architecture gpu) {
  gpu.shared.bank_bytes = 8;
  gpu.shared.words_at_once = 1;
  return gpu;
}

}  // namespace coalescing::detail

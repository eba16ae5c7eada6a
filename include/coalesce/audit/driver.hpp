// What the driver does with a launch: it completes the shape from the kernel's attributes, or refuses it.
#pragma once

#include <coalesce/audit/binary/architectures.hpp>
#include <coalesce/audit/code/environment.hpp>

namespace coalescing::detail::auditing {

[[noreturn]] inline void refuse_launch(const kernel& it, const std::string& why) {
  throw audit_error(in_quotes(it.signature.name) + " cannot be launched with " + why);
}

inline dimensions dimensions_of(const std::array<unsigned, 3>& it) { return {it[0], it[1], it[2]}; }

/// The GPU that was named, which may be later than the code; or else the code's own.
inline int gpu_architecture(const kernel& it, const audit_launch& launch) {
  return std::max(architecture_in(launch.architecture), it.file->architecture());
}

/// Both limits assume that the host has opted in, through cudaFuncSetAttribute.
inline bool is_data_centre_gpu(int architecture) { return architecture >= 90 && architecture < 120; }
inline int most_blocks_of_a_cluster(int architecture) {
  return is_data_centre_gpu(architecture) ? 16 : architecture >= 90 ? 8 : 1;
}
inline std::size_t most_shared_bytes(int architecture) {
  return std::size_t{1024} * (is_data_centre_gpu(architecture)           ? 227
                              : architecture == 80 || architecture == 87 ? 163
                                                                         : 99);
}

/// As in cuda_occupancy.h: a thread's registers are rounded up to a multiple of 8, and warps are allocated in fours.
inline int most_threads_for(unsigned registers) {
  constexpr long long registers_of_a_block = 65536;
  const long long of_a_warp = (std::max(registers, 1U) + 7LL) / 8 * 8 * warp_size;
  return static_cast<int>(registers_of_a_block / of_a_warp / 4 * 4 * warp_size);
}

inline void check_block(const kernel& it, dimensions block) {
  const std::string blocks = "blocks of " + product_of(block) + " threads: ";
  const dimensions most = dimensions_of(it.most_threads), required = dimensions_of(it.required_block);
  if (block.x > 1024 || block.y > 1024 || block.z > 64 || block.count() == 0 || block.count() > 1024)
    refuse_launch(it, blocks + "a block has 1 to 1024 threads, and at most 64 along z");
  if (most.x != 0 && block.count() > most.count())
    refuse_launch(it, blocks + "its __launch_bounds__ allow " + std::to_string(most.count()));
  if (required.x != 0 && product_of(block) != product_of(required))
    refuse_launch(it, blocks + "it requires " + product_of(required));
  if (block.count() > most_threads_for(it.registers))
    refuse_launch(it, blocks + "its " + counted(it.registers, "register") + " for each thread allow " +
                          std::to_string(most_threads_for(it.registers)) + ". Use fewer, or __launch_bounds__");
}

inline dimensions cluster_of(const kernel& it, const audit_launch& launch) {
  if (it.needs_cluster && !it.has_cluster_size && !launch.cluster)
    refuse_launch(it, "no cluster size: it has __cluster_dims__() with none. Give one (--cluster)");
  const dimensions cluster = launch.cluster.value_or(dimensions_of(it.cluster));
  const std::string clusters = "clusters of " + product_of(cluster) + " blocks: ";
  const int gpu = gpu_architecture(it, launch), most = most_blocks_of_a_cluster(gpu);
  if (it.has_cluster_size && product_of(cluster) != product_of(dimensions_of(it.cluster)))
    refuse_launch(it, clusters + "it requires " + product_of(dimensions_of(it.cluster)));
  if (std::max({cluster.x, cluster.y, cluster.z}) > 16 || cluster.count() == 0 || cluster.count() > most)
    refuse_launch(it, clusters + sm_name(gpu) + (most == 1 ? " has no clusters" : " has 1 to " + std::to_string(most)));
  if (it.most_cluster_blocks != 0 && cluster.count() > it.most_cluster_blocks)
    refuse_launch(it, clusters + "its __launch_bounds__ allow " + std::to_string(it.most_cluster_blocks));
  return cluster;
}

/// The launch as it runs: its cluster is set, and its grid counts blocks. The grid that is given for a kernel with
/// `__block_size__` counts clusters, and its block may be left at 1, as between `<<<` and `>>>`.
inline audit_launch as_launched(const kernel& it, audit_launch launch) {
  const dimensions cluster = cluster_of(it, launch), given = launch.grid;
  const dimensions unit = it.grid_counts_clusters ? cluster : dimensions();
  const std::string grids = "a grid of " + product_of(given) + (it.grid_counts_clusters ? " clusters: " : " blocks: ");
  if (given.x > 0x7fffffff / unit.x || given.y > 0xffff / unit.y || given.z > 0xffff / unit.z || given.count() == 0)
    refuse_launch(it, grids + "a grid has 1 to 2147483647 blocks along x, and to 65535 along y and z");
  launch.cluster = cluster;
  launch.grid = {given.x * unit.x, given.y * unit.y, given.z * unit.z};
  if (launch.grid.x % cluster.x != 0 || launch.grid.y % cluster.y != 0 || launch.grid.z % cluster.z != 0)
    refuse_launch(it, grids + "its clusters have " + product_of(cluster));
  if (it.grid_counts_clusters && product_of(launch.block) == "1") launch.block = dimensions_of(it.required_block);
  check_block(it, launch.block);
  return launch;
}

/// Refuses more memory than a block, or an audit, can have.
inline void check_memory(const environment& around) {
  const kernel& it = around.code;
  const int gpu = gpu_architecture(it, around.launch);
  const std::size_t limit = most_shared_bytes(gpu);
  if (around.launch.dynamic_shared > limit || it.static_shared > 2 * limit ||
      around.shared_size() > static_cast<long long>(limit))
    refuse_launch(it, std::to_string(around.launch.dynamic_shared) + " bytes of dynamic shared memory: a block of " +
                          sm_name(gpu) + " has " + std::to_string(limit) + " in all");
  for (const buffer& each : around.buffers)
    if (each.size.value_or(0) >= largest_buffer)
      refuse_launch(it, each.name + " of " + std::to_string(*each.size) + " bytes: an audit takes less than 2^39");
}

}  // namespace coalescing::detail::auditing

// The timing model of a GPU. Each rate comes from one microbenchmark in bench/forecast/measure_rates.cu, which prints
// this table for the card that it runs on.
#pragma once

namespace coalescing {

/// The inside of a multiprocessor, which only the forecast of an audited launch uses. The defaults are Hopper's.
struct core_rates {
  int registers = 65536;
  double shared_kilobytes = 228;

  // The cycles for which one warp's instruction holds a pipe of its scheduler.
  double float_cycles = 1;
  double integer_cycles = 2;  // also comparisons, selections and integer products
  double half_cycles = 1;
  double double_cycles = 2;
  double special_cycles = 8;  // special functions, and conversions between formats
  double address_cycles = 2;  // of the one unit for constants, special registers and barriers

  // The multiply-adds of 16-bit values that a scheduler's tensor core does in a cycle.
  double mma_products = 308;
  double wgmma_products = 468;

  // Latencies in cycles.
  double special_latency = 18;
  double shared_latency = 23;  // also of a shuffle, a constant and a special register
  double l1_latency = 35;
  double use_latency = 25;  // the arithmetic between two loads, which `l2_ns` and `dram_ns` include
  double barrier_latency = 12;
  double block_latency = 285;  // from the end of a block to the start of the one that takes its place

  // What a read waits on top of `l2_ns` or `dram_ns`, when that level is two-thirds busy.
  double l2_queue_ns = 18;
  double dram_queue_ns = 78;   // only reading
  double copy_queue_ns = 187;  // reading and writing alike
};

struct gpu_rates {
  const char* name;

  // Multiprocessors.
  int multiprocessors;
  int resident_threads;    // on each
  int resident_blocks;     // likewise
  double l1_kilobytes;     // of each, with its shared memory
  double gigahertz;        // L1 and shared memory take a cycle for a wavefront, and L2 sends a sector in one
  int merged_store_lines;  // L1 merges a warp's back-to-back stores of words if each covers at most so many lines

  // L2.
  double l2_megabytes;       // effective capacity: a cyclic read of this size misses half the time
  double write_sector_ps;    // a written sector
  double partial_sector_ps;  // a sector of a line in which some are written only in part
  double write_line_ps;      // the least for a line, as when a request writes one sector of it
  double hot_atomic_ns;      // an atomic on a sector, where all go to the same few lines

  // DRAM.
  double dram_gb_per_s;  // only reading, or only writing
  double copy_gb_per_s;  // half reads and half writes; bus turnaround takes time
  double dram_line_ps;   // the least for a line, however little of it moves
  double dram_page_ps;   // the least for 256 aligned bytes, as for a scattered sector
  double early_fill_ps;  // a line that is written back before its sectors are whole, and so is read and written again

  // Latencies.
  double launch_us;
  double dispatch_ns;  // from the start of one block to that of the next
  double block_ns;     // the life of a block that does nothing
  double l2_ns;
  double dram_ns;
  double barrier_ns;  // a load from shared memory, a store and a barrier, one after another

  core_rates core{};
};

// clang-format off
inline constexpr gpu_rates h100{"H100",
    132, 2048, 32, 256, 1.98, 6,
    38, 7.8, 9.8, 13.3, 0.65,
    3200, 3010, 23, 32, 120,
    3, 0.6, 390, 157, 362, 40};
inline constexpr gpu_rates h200{"H200",
    132, 2048, 32, 256, 1.98, 6,
    44, 6.7, 8.2, 12.1, 0.60,
    4682, 4130, 20.6, 25.8, 59,
    3.1, 0.60, 359, 155, 360, 32};
// clang-format on

}  // namespace coalescing

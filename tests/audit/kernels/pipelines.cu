// mbarriers, the copy engine, clusters and the tensor cores, for sm_90a and sm_100a. pipelines.tsv has faulty and sound
// launches of each kernel, with labels from the PTX ISA.
#include <cooperative_groups.h>

#include <cstdint>

#define KERNEL extern "C" __global__ void
#define INLINE __device__ __forceinline__

namespace cg = cooperative_groups;

namespace {

struct alignas(64) tensor_map {
  char bytes[128];
};

INLINE unsigned at(const void* it) { return unsigned(__cvta_generic_to_shared(it)); }
INLINE void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void initialize(uint64_t* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at(barrier)), "r"(arrivals) : "memory");
}
INLINE void arrive(uint64_t* barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at(barrier)) : "memory");
}
INLINE void expect(uint64_t* barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at(barrier)), "r"(bytes) : "memory");
}
INLINE bool has_ended(uint64_t* barrier, int parity) {
  unsigned passed = 0;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(passed)
               : "r"(at(barrier)), "r"(parity)
               : "memory");
  return passed != 0;
}
INLINE void wait(uint64_t* barrier, int parity) {
  while (!has_ended(barrier, parity)) {
  }
}

INLINE void bulk_load(void* to, const void* from, int bytes, uint64_t* barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(at(to)),
               "l"(from), "r"(bytes), "r"(at(barrier))
               : "memory");
}

/// Makes a barrier for one arrival, and shows it to the block.
INLINE void set_up(uint64_t* barrier) {
  if (threadIdx.x == 0) initialize(barrier, 1);
  proxy_fence();
  __syncthreads();
}

}  // namespace

// A producer warp and two consumer warps share two stages. Each bit of `mistakes` is one.
enum mistake {
  no_empty_wait = 1,
  wrong_parity = 2,
  too_many_bytes = 4,
  early_release = 8,
  no_barrier_after_setup = 16
};
KERNEL ring(float* out, const float* in, int tiles, int mistakes) {
  alignas(128) __shared__ float stages[2][64];
  __shared__ uint64_t full[2], empty[2];
  for (int stage = 0; threadIdx.x == 0 && stage < 2; ++stage) {
    initialize(&full[stage], 1);
    initialize(&empty[stage], 64);
  }
  proxy_fence();
  if (!(mistakes & no_barrier_after_setup)) __syncthreads();
  float sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    const int stage = tile % 2, parity = tile / 2 % 2;
    if (threadIdx.x == 64) {
      if (!(mistakes & no_empty_wait)) wait(&empty[stage], parity ^ 1);
      expect(&full[stage], mistakes & too_many_bytes ? 512 : 256);
      bulk_load(stages[stage], in + tile * 64, 256, &full[stage]);
    } else if (threadIdx.x < 64) {
      wait(&full[stage], mistakes & wrong_parity ? parity ^ 1 : parity);
      if (mistakes & early_release) arrive(&empty[stage]);
      sum += stages[stage][63 - threadIdx.x];
      proxy_fence();
      if (!(mistakes & early_release)) arrive(&empty[stage]);
    }
  }
  if (threadIdx.x < 64) out[threadIdx.x] = sum;
}

// A probe of a barrier that fails does not wait. The indices that then come by a bulk copy decide the addresses.
KERNEL handed_indices(float* out, const int* indices) {
  alignas(16) __shared__ int copied[4];
  __shared__ uint64_t full;
  set_up(&full);
  const bool was_early = has_ended(&full, 0);
  __syncthreads();
  if (threadIdx.x == 32) {
    expect(&full, sizeof copied);
    bulk_load(copied, indices, sizeof copied, &full);
  }
  if (!was_early) wait(&full, 0);
  if (threadIdx.x < 4) out[copied[threadIdx.x]] = 1;
}

KERNEL bulk_stores(float* out, const float* in, int fences, int waits, int offset) {
  alignas(128) __shared__ float tile[64];
  for (int turn = 0; turn < 2; ++turn) {
    tile[threadIdx.x] = in[turn * 64 + threadIdx.x];
    if (fences) proxy_fence();
    __syncthreads();
    if (threadIdx.x == 0) {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(
                       out + turn * 64 + offset),
                   "r"(at(tile))
                   : "memory");
      if (waits) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    __syncthreads();
  }
}

// Each block copies a box of 32 x 8 floats from one tensor to another, `rows` further down than the block before.
KERNEL tensor_copies(const __grid_constant__ tensor_map from, const __grid_constant__ tensor_map to, int rows,
                     int offset) {
  alignas(1024) __shared__ float tile[8 * 32 + 32];
  __shared__ uint64_t full;
  set_up(&full);
  if (threadIdx.x != 0) return;
  const int row = blockIdx.x * rows;
  expect(&full, 1024);
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, %2}], [%3];" ::"r"(
          at(tile + offset)),
      "l"(&from), "r"(row), "r"(at(&full))
      : "memory");
  wait(&full, 0);
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {0, %2}], [%0];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"r"(at(tile + offset)),
      "l"(&to), "r"(row)
      : "memory");
}

// Each block writes to the next one's shared memory. `skipped` names the cluster barrier that is left out.
KERNEL next_block(float* out, const float* in, int skipped) {
  __shared__ float cells[32];
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned i = blockIdx.x * 32 + threadIdx.x, next = (cluster.block_rank() + 1) % cluster.num_blocks();
  if (skipped != 1) cluster.sync();
  cluster.map_shared_rank(cells, next)[threadIdx.x] = in[i];
  if (skipped != 2) cluster.sync();
  out[i] = cells[threadIdx.x] + cluster.map_shared_rank(cells, next)[31 - threadIdx.x];
  if (skipped != 3) cluster.sync();
}

// The first block of each pair fetches a tile for both, or only for itself.
KERNEL __cluster_dims__(2) multicast(float* out, const float* in, int blocks) {
  alignas(128) __shared__ float tile[32];
  __shared__ uint64_t full;
  set_up(&full);
  if (threadIdx.x == 0) expect(&full, sizeof tile);
  cg::this_cluster().sync();
  if (threadIdx.x == 0 && blockIdx.x % 2 == 0)
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], "
        "%3;" ::"r"(at(tile)),
        "l"(in), "r"(at(&full)), "h"(uint16_t(blocks))
        : "memory");
  wait(&full, 0);
  out[blockIdx.x * 32 + threadIdx.x] = tile[threadIdx.x];
}

// Tiles of 64 threads synchronise through the system's part of shared memory.
KERNEL wide_tiles(float* out, const float* in, int partner) {
  __shared__ float cells[128];
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  cells[threadIdx.x] = in[threadIdx.x];
  tile.sync();
  out[threadIdx.x] = cells[threadIdx.x ^ partner];
}

// The tensor cores multiply 64 + 8 rows of 16 halves, twice. The tile is refilled in between, with or without a wait.
KERNEL products(float* out, const uint4* in, int fences, int waits) {
  alignas(128) __shared__ uint4 tile[144];
  const auto descriptor = [](const void* it) {
    return (at(it) & 0x3ffff) >> 4 | uint64_t{8} << 16 | uint64_t{16} << 32;
  };
  float sums[4] = {};
#ifndef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ unsigned columns;
  __shared__ uint64_t done;
  if (threadIdx.x < 32)
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;" ::"r"(at(&columns)) : "memory");
  set_up(&done);
#endif
  for (int turn = 0; turn < 2; ++turn) {
    for (int i = threadIdx.x; i < 144; i += 128) tile[i] = in[turn * 144 + i];
    if (fences) proxy_fence();
    __syncthreads();
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile(
        "wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(descriptor(tile)), "l"(descriptor(tile + 128))
        : "memory");
    if (waits) __syncthreads();  // a warp's wait covers only its own reads
#else
    constexpr unsigned shape = 4 << 24 | 1 << 17 | 1 << 4;  // 64 x 8, into floats
    constexpr uint64_t version = uint64_t{1} << 46;
    if (threadIdx.x == 0)
      asm volatile(
          "tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, 1;"
          "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%4];" ::"r"(columns),
          "l"(descriptor(tile) | version), "l"(descriptor(tile + 128) | version), "r"(shape), "r"(at(&done))
          : "memory");
    if (waits) wait(&done, turn);
    __syncthreads();
#endif
  }
#ifndef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x2.b32 {%0, %1}, [%2]; tcgen05.wait::ld.sync.aligned;"
               : "=f"(sums[0]), "=f"(sums[1])
               : "r"(columns + (threadIdx.x / 32 << 21)));
  __syncthreads();
  if (threadIdx.x < 32) asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(columns));
#endif
  out[threadIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}

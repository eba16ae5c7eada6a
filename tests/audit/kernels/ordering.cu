// Races, unwritten values, divergence, deadlocks and traps, on every architecture. ordering.tsv has faulty and sound
// launches of each kernel, with labels from the PTX ISA and the programming guide.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#ifdef __NVCC__
#pragma nv_diag_suppress static_var_with_dynamic_init
#define SHARED_OBJECT __shared__
#else
#define SHARED_OBJECT  // clang, which only lints this file, refuses a shared object with a constructor
#endif

#define KERNEL extern "C" __global__ void

namespace cg = cooperative_groups;

// Each half of a warp synchronises by itself.
KERNEL half_warps(float* out, const float* in, int partner) {
  __shared__ float cells[32];
  cells[threadIdx.x] = in[threadIdx.x];
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  out[threadIdx.x] = cells[threadIdx.x ^ partner];
}

// Warp 0 arrives and goes on, and warp 1 waits. An arrival acquires nothing, so only warp 1 may read the other's data.
KERNEL arrive_and_sync(float* out, const float* in, int reader) {
  __shared__ float cells[64];
  cells[threadIdx.x] = in[threadIdx.x];
  if (threadIdx.x < 32) {
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
  }
  if (int(threadIdx.x / 32) == reader) out[threadIdx.x] = cells[threadIdx.x ^ 32];
}

// Two warps wait at a barrier for `threads`, while the others wait for them.
KERNEL counted_barrier(float* out, int threads) {
  if (threadIdx.x < 64) asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory");
  __syncthreads();
  out[threadIdx.x] = 1;
}

KERNEL split_barrier(float* out, const float* in, int count) {
  __shared__ float cells[64];
  cells[threadIdx.x] = in[threadIdx.x];
  if (int(threadIdx.x) < count) {
    __syncthreads();
    out[64 + threadIdx.x] = cells[threadIdx.x ^ 1];
  }
  __syncthreads();
  out[threadIdx.x] = cells[63 - threadIdx.x];
}

// The lanes that skip the barrier go on to the code after it, and exit.
KERNEL skipped_barrier(float* out, const float* in, int count) {
  if (int(threadIdx.x) < count) {
    for (int i = 0; i < count; ++i) out[64 + threadIdx.x] += in[i];
    __syncthreads();
    out[128 + threadIdx.x] = out[64 + (threadIdx.x ^ 1)];
  }
  out[threadIdx.x] = 1;
}

// Whichever threads find something raise one flag.
KERNEL found_flag(int* flag, const float* in) {
  if (in[blockIdx.x * blockDim.x + threadIdx.x] > 3) *flag = 1;
}

// cuda::pipeline keeps its stage in a byte, and the compiler leaves stale data in the rest of that register.
KERNEL staged_pipeline(float* out, const float* in, int tiles, int waits) {
  __shared__ float stages[2][64];
  SHARED_OBJECT cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  float sum = 0;
  for (int tile = 0, fetched = 0; tile < tiles; ++tile) {
    for (; fetched < tiles && fetched < tile + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + fetched * 64, sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    if (waits) pipeline.consumer_wait();
    sum += stages[tile % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

KERNEL masked_vote(int* out, const int* in, unsigned mask) {
  out[threadIdx.x] = __ballot_sync(mask, in[threadIdx.x] > 0);
}

// Lanes from `count` on have exited. The others use what they shuffle down only if `uses_all`, or if it came from one
// of them.
KERNEL ragged_shuffle(float* out, const float* in, int count, int uses_all) {
  if (int(threadIdx.x) >= count) return;
  const float own = in[threadIdx.x], next = __shfl_down_sync(__activemask(), own, 1);
  out[threadIdx.x] = uses_all || int(threadIdx.x) + 1 < count ? own + next : own;
}

// A partial tile goes through shared memory twice. Its unwritten tail does no harm until it is stored.
KERNEL partial_tile(float* out, const float* in, int filled, int stored) {
  __shared__ float first[64], second[64];
  if (int(threadIdx.x) < filled) first[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  second[63 - threadIdx.x] = 2 * first[63 - threadIdx.x];
  __syncthreads();
  if (int(threadIdx.x) < stored) out[threadIdx.x] = second[threadIdx.x];
}

KERNEL uncleared_bins(int* out, int clears) {
  __shared__ int bins[8];
  if (clears && threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 8], 2);
  __syncthreads();
  if (threadIdx.x < 8) out[threadIdx.x] = bins[threadIdx.x];
}

KERNEL partial_stack(float* out, const float* in, int count) {
  float window[32];
  for (int i = 0; i < count; ++i) window[i] = in[i];
  out[threadIdx.x] = window[threadIdx.x];
}

// An assertion on the arguments, and one on data that is not given.
KERNEL asserts(float* out, const float* in, int limit) {
  assert(int(threadIdx.x) < limit);
  assert(in[threadIdx.x] >= 0);
  out[threadIdx.x] = 1;
}

__constant__ float taps[8];
KERNEL constant_taps(float* out, int last) { out[threadIdx.x] = taps[min(int(threadIdx.x), last)]; }

struct eight_floats {
  float at[8];
};
KERNEL parameter_taps(float* out, const __grid_constant__ eight_floats given, int last) {
  out[threadIdx.x] = given.at[min(int(threadIdx.x), last)];
}

// The offset of a row is computed in an unsigned int, or in 64 bits.
KERNEL wrapped_rows(char* out, unsigned first, unsigned pitch, int is_wide) {
  if (is_wide) {
    out[size_t{first + blockIdx.x} * pitch + threadIdx.x] = 1;
  } else {
    out[(first + blockIdx.x) * pitch + threadIdx.x] = 2;
  }
}

// The compiler reads three floats with one load of four, while another thread writes the fourth.
KERNEL widened_load(float* out, const float* in) {
  __shared__ float4 bodies[64];
  bodies[threadIdx.x] = make_float4(in[threadIdx.x], 1, 2, 3);
  __syncthreads();
  const float4& other = bodies[63 - threadIdx.x];
  bodies[threadIdx.x].w = other.x * other.y + other.z;
  __syncthreads();
  out[threadIdx.x] = bodies[threadIdx.x ^ 1].w;
}

// All lanes store a sum: the same after a butterfly, and different ones after a shift down.
KERNEL stored_sums(float* out, const float* in, int is_butterfly) {
  float sum = in[threadIdx.x];
  for (int gap = 16; gap > 0; gap /= 2)
    sum += is_butterfly ? __shfl_xor_sync(~0U, sum, gap) : __shfl_down_sync(~0U, sum, gap);
  out[threadIdx.x / 32] = sum;
}

// Blocks store overlapping ranges of one array, of which each word comes from its own place or from the block's.
KERNEL overlapping_blocks(float* out, const float* in, int stride, int shift) {
  out[blockIdx.x * stride + threadIdx.x] = in[blockIdx.x * (stride + shift) + threadIdx.x];
}

// Each warp stores a line, and then the line that lies `shift` words further on.
KERNEL two_stores(int* out, int shift, int syncs) {
  out[threadIdx.x] = 1;
  if (syncs != 0) __syncthreads();
  out[threadIdx.x + shift] = 2;
}

KERNEL stencil_in_place(float* x, int reach) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float next = x[i + reach];
  __syncthreads();
  x[i] += next;
}

KERNEL block_scope_atomics(int* total, int is_wide) {
  if (is_wide) {
    atomicAdd(total, int(threadIdx.x));
  } else {
    atomicAdd_block(total, int(threadIdx.x));
  }
}

// The last block to take a ticket adds up the others' parts, and resets the counter.
__device__ unsigned tickets;
KERNEL last_block(float* total, float* parts, const float* in, int fences) {
  __shared__ bool is_last;
  parts[blockIdx.x * 32 + threadIdx.x] = in[blockIdx.x * 32 + threadIdx.x];
  if (fences) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(&tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  float sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) sum += parts[block * 32 + threadIdx.x];
  total[threadIdx.x] = sum;
  if (threadIdx.x == 0) tickets = 0;
}

// Each block waits for the flag of the one `distance` before it, and adds that one's sum to its own.
KERNEL look_back(float* sums, int* flags, const float* in, int releases, int distance) {
  using flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
  float sum = in[blockIdx.x];
  if (int(blockIdx.x) >= distance) {
    while (flag(flags[blockIdx.x - distance]).load(cuda::memory_order_acquire) == 0) {
    }
    sum += sums[blockIdx.x - distance];
  }
  sums[blockIdx.x] = sum;
  if (releases) __threadfence();
  flag(flags[blockIdx.x]).store(1, cuda::memory_order_relaxed);
}

// All lanes of all warps take one lock.
KERNEL locked_sum(int* total, int* lock, int fences) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += int(threadIdx.x) + 1;
  if (fences) __threadfence();
  atomicExch(lock, 0);
}

// `volatile` does not make an update atomic.
KERNEL volatile_sum(volatile int* totals, int stride) { totals[blockIdx.x * stride] = totals[blockIdx.x * stride] + 1; }

KERNEL shared_flag(float* out, const float* in, int fences) {
  __shared__ float value;
  __shared__ volatile int is_ready;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    value = *in;
    if (fences) __threadfence_block();
    is_ready = 1;
  } else if (threadIdx.x == 0) {
    while (is_ready == 0) {
    }
    __threadfence_block();
    *out = value;
  }
}

KERNEL grid_barrier(float* out, float* stage, const float* in, int syncs) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  stage[i] = in[i];
  if (syncs) cg::this_grid().sync();
  out[i] = stage[count - 1 - i];
}

// Two stages, each filled by cp.async and handed over by a barrier object that expects `extra` more threads than come.
KERNEL barrier_objects(float* out, const float* in, int waits, int extra) {
  using barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ float stages[2][64];
  SHARED_OBJECT barrier filled;
  if (threadIdx.x == 0) init(&filled, blockDim.x + extra);
  __syncthreads();
  float sum = 0;
  for (int turn = 0; turn < 4; ++turn) {
    cuda::memcpy_async(&stages[turn % 2][threadIdx.x], in + turn * 64 + threadIdx.x, sizeof(float), filled);
    if (waits) {
      filled.arrive_and_wait();
    } else {
      __syncthreads();
    }
    sum += stages[turn % 2][63 - threadIdx.x];
  }
  out[threadIdx.x] = sum;
}

// These become a plain load and a compare-and-swap loop, on a word of which the last half is outside the buffer.
KERNEL expanded_atomics(__half* halves, unsigned long long* out) {
  __shared__ unsigned long long most;
  if (threadIdx.x == 0) most = 0;
  __syncthreads();
  atomicMax(&most, out[threadIdx.x]);
  atomicAdd(halves + threadIdx.x % 33, __float2half(1));
  __syncthreads();
  out[threadIdx.x] = most;
}

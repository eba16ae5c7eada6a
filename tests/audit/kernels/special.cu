// Kernels for the less usual instructions. special.tsv has their launches and counters.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <mma.h>
// NOLINTBEGIN(clang-diagnostic-sign-compare): kernels compare threadIdx with an int, and the counters are of this code

namespace cg = cooperative_groups;

static __device__ unsigned shared_address(const void* pointer) { return unsigned(__cvta_generic_to_shared(pointer)); }

// cp.async through L1 at each width, with strides at both ends.
extern "C" __global__ void copy_through_l1(float* out, const float* in, int from, int to) {
  __shared__ __align__(16) float stage[3][2048];
  const int t = threadIdx.x;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(&stage[0][t * to])), "l"(in + t * from));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(shared_address(&stage[1][2 * t * to])),
               "l"(in + 2 * t * from));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(shared_address(&stage[2][4 * t * to])),
               "l"(in + 4 * t * from));
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[t] = stage[0][t] + stage[1][t] + stage[2][t];
}

// cp.async past L1, into padded rows, where threads from `readers` on write zeros, and the others read `bytes`.
extern "C" __global__ void copy_with_zeros(float* out, const float* in, int readers, int bytes, int padding) {
  __shared__ __align__(16) float stage[2][2048];
  const int t = threadIdx.x, at = 4 * t + t / 8 * padding;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(&stage[0][at])), "l"(in + 4 * t),
               "r"(t < readers ? 16 : 0));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(&stage[1][at])), "l"(in + 4 * t),
               "r"(t < readers ? bytes : 0));
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[t] = stage[0][t] + stage[1][t];
}

// Float and double adds in shared memory, which are loops. Each warp has words of its own.
extern "C" __global__ void spin_loops(float* out, const float* in, int sharing, int stride) {
  __shared__ float singles[4][256];
  __shared__ double doubles[4][256];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int i = lane; i < 256; i += 32) singles[warp][i] = 0, doubles[warp][i] = 0;
  __syncwarp();
  atomicAdd(&singles[warp][lane / sharing * stride], in[threadIdx.x] + 1);
  atomicAdd(&doubles[warp][lane / sharing * stride], double(in[threadIdx.x] + 1));
  __syncwarp();
  out[threadIdx.x] = singles[warp][lane] + float(doubles[warp][lane]);
}

// All warps add their data to the same floats.
extern "C" __global__ void contended_adds(float* out, const float* in, int bins) {
  __shared__ float sums[64];
  if (threadIdx.x < 64) sums[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&sums[threadIdx.x % bins], in[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x < bins) out[threadIdx.x] = sums[threadIdx.x];
}

// One integer atomic in shared memory, chosen by `which`.
extern "C" __global__ void shared_updates(unsigned* out, int which, int sharing, int stride) {
  __shared__ unsigned words[1024];
  __shared__ unsigned long long pairs[1024];
  const unsigned t = threadIdx.x, at = t / sharing * stride;
  for (unsigned i = t; i < 1024; i += blockDim.x) words[i] = 0, pairs[i] = 0;
  __syncthreads();
  unsigned old = 0;
  if (which == 0) old = atomicCAS(&words[at], t, 7);
  if (which == 1) old = unsigned(atomicCAS(&pairs[at], t, 7));
  if (which == 2) old = atomicInc(&words[at], 100);
  if (which == 3) old = unsigned(atomicExch(&pairs[at], t));
  if (which == 4) atomicOr(&words[at], t);
  if (which == 5) old = atomicAdd(&words[at], 1);
  out[t] = old;
}

// One atomic in global memory, chosen by `which`.
extern "C" __global__ void global_updates(unsigned* out, char* data, int which, int sharing, int stride) {
  const unsigned t = threadIdx.x, at = t / sharing * stride;
  unsigned old = 0;
  if (which == 0) old = atomicCAS(reinterpret_cast<unsigned*>(data) + at, t, 7);
  if (which == 1) old = unsigned(atomicCAS(reinterpret_cast<unsigned long long*>(data) + at, t, 7));
  if (which == 2) atomicAdd(reinterpret_cast<double*>(data) + at, 1.0);
  if (which == 3) old = unsigned(atomicAdd(reinterpret_cast<float*>(data) + at, 1.0F));
  if (which == 4) atomicAdd(reinterpret_cast<__half2*>(data) + at, __half2(1, 1));
  if (which == 5) atomicMin(reinterpret_cast<long long*>(data) + at, -1LL * t);
  out[t] = old;
}

static __device__ __attribute__((noinline)) float bump(float* total, int* count) {
  atomicAdd(total, 1.0F);
  atomicAdd(count, int(threadIdx.x));
  return *total;
}

// Generic pointers, of which some lanes' are global and the others' shared.
extern "C" __global__ void generic_pointers(float* out, int* counts, int split) {
  __shared__ float totals[128];
  __shared__ int tallies[128];
  const int t = threadIdx.x;
  totals[t] = 0, tallies[t] = 0;
  out[128 + t] = t % 32 < split ? bump(totals + t, tallies + t) : bump(out + t, counts + t);
  float* either = t % 32 < split ? totals + t : out + 256 + 2 * t;
  *either = float(t);
}

// Bytes, shorts and vectors in local memory.
extern "C" __global__ void local_widths(float* out, const float* in, int n, int step) {
  unsigned char bytes[64];
  double2 pairs[8];
  const int t = threadIdx.x;
  for (int i = 0; i < n; ++i) bytes[(i + t * step) % 64] = i, pairs[(i + t * step) % 8] = {in[i], 1};
  const double2 pair = pairs[t * step % 8];
  out[t] = float(bytes[t * step % 64] + pair.x * pair.y);
}

// A tile of wmma, from global and from shared memory, and back through shared memory.
extern "C" __global__ void wmma_tile(float* out, const __half* in, int pitch) {
  namespace wmma = nvcuda::wmma;
  __shared__ __align__(32) __half right[16 * 64];
  __shared__ __align__(32) float product[16 * 64];
  for (int i = threadIdx.x; i < 16 * pitch; i += 32) right[i] = in[i];
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 0);
  wmma::load_matrix_sync(a, in, pitch);
  wmma::load_matrix_sync(b, right, pitch);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(product, c, pitch, wmma::mem_row_major);
  __syncwarp();
  out[threadIdx.x] = product[threadIdx.x];
}

// Tiles of 8 lanes loop a different number of times, and reduce in each turn.
extern "C" __global__ void tiles_apart(float* out, const float* in, int n) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  for (int i = threadIdx.x / 8; i < n; i += 3) {
    const float sum = cg::reduce(tile, in[i * 8 + tile.thread_rank()], cg::plus<float>());
    if (tile.thread_rank() == 0) out[i] = sum;
    tile.sync();
  }
  out[n + threadIdx.x] = 0;
}

// Lanes group themselves by a key, and each group's first lane stores.
extern "C" __global__ void matched_groups(unsigned* out, int keys) {
  const unsigned key = threadIdx.x * 7 % keys, group = __match_any_sync(0xffffffff, key);
  const unsigned sum = __reduce_add_sync(group, threadIdx.x);
  out[threadIdx.x] = sum;
  __syncwarp(group);
  if (threadIdx.x % 32 == __ffs(group) - 1) out[256 + key * 8] = sum;
}

static __device__ __attribute__((noinline)) int descend(int* out, int depth) {
  if (depth <= int(threadIdx.x % 5)) return 1;
  out[depth * 32 + threadIdx.x] = depth;
  return descend(out, depth - 1) * depth + descend(out, depth - 2);
}
static __device__ __attribute__((noinline)) int twice(const int* in) { return in[2 * threadIdx.x]; }
static __device__ __attribute__((noinline)) int thrice(const int* in) { return in[3 * threadIdx.x] + in[0]; }

// Recursion, a call through a pointer, and a switch.
extern "C" __global__ void calls_and_cases(int* out, const int* in, int depth) {
  const int t = threadIdx.x;
  int (*const chosen)(const int*) = t % depth == 0 ? twice : thrice;
  int sum = descend(out, depth) + chosen(in);
  switch ((t + depth) % 9) {
    case 0: sum += in[t]; break;
    case 1: sum *= in[2 * t + 1]; break;
    case 2: out[t + 512] = sum; break;
    case 3: sum -= in[t / 2]; [[fallthrough]];
    case 4: sum ^= in[t + 64]; break;
    case 5: return;
    case 6: sum = in[5 * t] / (sum | 1); break;
    case 7: out[2 * t + 600] = 7; break;
    default: sum = 0;
  }
  out[t] = sum;
}

// One warp hands indices to the other through shared memory, between named barriers.
extern "C" __global__ void named_barriers(float* out, int stride) {
  __shared__ int indices[32];
  if (threadIdx.x < 32) {
    indices[threadIdx.x] = threadIdx.x * stride;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x * stride] = float(indices[63 - threadIdx.x]);
  }
}

// A scan in shared memory decides where each thread stores.
extern "C" __global__ void scanned_offsets(int* out, int modulus) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = t % modulus;
  for (int distance = 1; distance < 128; distance *= 2) {
    __syncthreads();
    const int earlier = t >= distance ? sums[t - distance] : 0;
    __syncthreads();
    sums[t] += earlier;
  }
  out[sums[t] + __syncthreads_count(t % modulus == 1)] = t;
}

// A rotated image, whose addresses come from sines, a division and a square root.
extern "C" __global__ void rotated(float* out, const float* in, float angle, float zoom, int size) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  const float radius = sqrtf(float(x * x + y * y)) / zoom, turn = atan2f(float(y), float(x)) + angle;
  const int from_x = __float2int_rd(radius * cosf(turn)), from_y = int(rint(radius * sin(double(turn))));
  if (from_x >= 0 && from_x < size && from_y >= 0 && from_y < size) out[y * size + x] = in[from_y * size + from_x];
}

// Lanes that wait at the end of a loop with an atomic in it may be let go early, since that loop has a YIELD.
extern "C" __global__ void yielding_loop(float* out, const float* in, int turns) {
  const int t = threadIdx.x;
  float sum = 0;
  for (int i = t % 3; i < turns + t % 4; ++i) {
    sum += in[(i * 5 + t) % 256];
    atomicAdd(out + 256 + t, sum);
    sum += in[i * 2];
  }
  out[t] = sum;
}

// Only part of a warp takes the first __syncwarp, while the rest waits at the second.
extern "C" __global__ void nested_syncs(int* out, int lanes) {
  const int t = threadIdx.x;
  if (t < lanes) {
    for (int distance = 1; distance < lanes; distance *= 2)
      out[t + 64] = __shfl_up_sync((1U << lanes) - 1, t, distance);
  }
  __syncwarp();
  out[t] = 1;
}

// A generic atomic on 64 bits, in global or in shared memory.
extern "C" __global__ void wide_generic(unsigned long long* out, int split) {
  __shared__ unsigned long long cells[32];
  cells[threadIdx.x] = 0;
  unsigned long long* either = int(threadIdx.x) < split ? cells : out;
  asm volatile("" : "+l"(either));
  out[32 + threadIdx.x] = atomicExch(either + threadIdx.x, threadIdx.x);
}
// NOLINTEND(clang-diagnostic-sign-compare)

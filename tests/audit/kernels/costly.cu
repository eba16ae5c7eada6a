// Kernels for the tests of the audit's forecast and fixes, in time_test.py. Build for sm_90.
#define KERNEL extern "C" __global__ void

namespace {
__device__ int global_thread() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
}  // namespace

KERNEL add(float* out, const float* a, const float* b) {
  out[global_thread()] = a[global_thread()] + b[global_thread()];
}

KERNEL gather(float* out, const float* in, const int* keys) { out[global_thread()] = in[keys[global_thread()]]; }

// The store has twice its ideal sectors, which the arithmetic hides.
KERNEL polynomial(float* out, double x) {
  double sum = global_thread();
#pragma unroll 64
  for (int i = 0; i < 1024; ++i) sum = sum * x + 0.25;
  out[2 * global_thread()] = static_cast<float>(sum);
}

// Half of the warps do the arithmetic, in a branch that no address depends on.
KERNEL half_the_warps(float* out, double x) {
  double sum = global_thread();
  if (threadIdx.x / 128 % 2 != 0) {
#pragma unroll
    for (int i = 0; i < 256; ++i) sum = sum * x + 0.25;
  }
  __syncwarp();
  out[global_thread()] = static_cast<float>(sum);
}

// One thread has the copy engine store the block's 4 KiB, so the tile can have no other layout.
KERNEL dense_tile(float* out) {
  alignas(128) __shared__ float tile[32][32];
  for (int j = 0; j < 32; ++j) static_cast<volatile float*>(tile[threadIdx.x])[j] = static_cast<float>(j);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 4096;" ::"l"(out + blockIdx.x * 1024ULL),
               "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile)))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Only `halo` conflicts. Its lanes are 64 bytes apart, as long as a row of `plain`.
KERNEL diagonal(int* out) {
  __shared__ volatile int halo[17][17], plain[16][16];
  const int t = static_cast<int>(threadIdx.x);
  halo[15 - t][t] = plain[15 - t][t] = t;
  __syncthreads();
  out[t] = halo[t][15 - t] + plain[t][15 - t];
}

// Only the first round's indices are known, and what suits them suits no other round.
KERNEL sort_indices(const float* keys, int* out, int rounds) {
  __shared__ int order[256];
  const int t = static_cast<int>(threadIdx.x);
  order[t] = t;
  __syncthreads();
  for (int j = 1; j < rounds; j *= 2) {
    if (const int u = t ^ j; u > t && keys[order[t]] > keys[order[u]]) {
      const int kept = order[t];
      order[t] = order[u];
      order[u] = kept;
    }
    __syncthreads();
  }
  out[t] = order[t];
}

// The tile is filled down its columns, and read by whole warps at one address.
KERNEL crossed_fill(float* out, int reads) {
  __shared__ volatile float tile[32][32];
  tile[threadIdx.x][threadIdx.y] = 1;
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < reads; ++k) sum += tile[k % 32][threadIdx.y];
  out[threadIdx.y * 32 + threadIdx.x] = sum;
}

KERNEL sum_records(float* out, const float* in, int length) {
  float sum = 0;
  for (int i = 0; i < length; ++i) sum += in[global_thread() * length + i];
  out[global_thread()] = sum;
}

template <int Bins>
__device__ void count_keys(int* out, const int* keys, int length) {
  int counts[Bins] = {};
  for (int i = 0; i < length; ++i) ++counts[keys[i * 32 + threadIdx.x] & (Bins - 1)];
  for (int bin = 0; bin < Bins; ++bin) out[bin * 32 + threadIdx.x] = counts[bin];
}
KERNEL count_8(int* out, const int* keys, int length) { count_keys<8>(out, keys, length); }
KERNEL count_32(int* out, const int* keys, int length) { count_keys<32>(out, keys, length); }

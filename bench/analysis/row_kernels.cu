// A file as a team would have it: five kernel templates in eleven instantiations, with each access proved. For compile
// times: -DBARE leaves the checks out.
#include <cuda_fp16.h>

#ifdef BARE
#define PROVE(...)
#else
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

constexpr auto rows = co::param<'r', co::at_least<1>>;
constexpr auto length = co::param<'k', co::at_least<1>>;
constexpr auto stride = co::param<'s', co::at_least<1>>;
template <class Element, class Extent>
using array = co::global<Element, co::extent_of<Extent>>;
template <int Threads>
constexpr auto column = co::range<'c'>(tx, length, co::c<Threads>);
template <int Threads, class Element = float>
constexpr auto row_load = co::load<array<Element, decltype(rows * length)>>(bx* length + column<Threads>);
template <int Threads, class Element = float>
constexpr auto row_store = co::store<array<Element, decltype(rows * length)>>(bx* length + column<Threads>);

#define PROVE(...)                                                                                                     \
  static_assert(co::check((__VA_ARGS__).over(co::block<Threads>, co::grid_of(rows)), co::allow<co::cause::off_sector>, \
                          co::strict_for<long long>))
#endif

__device__ inline float warp_sum(float value) {
  for (int distance = 16; distance != 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

template <int Threads>
__device__ float block_sum(float value) {
  value = warp_sum(value);
  if constexpr (Threads > 32) {
    __shared__ float sums[32];
    PROVE(co::sequence(co::store<COALESCE_SHARED(sums)>(warp).when(lane == 0_c), co::sync_threads,
                       co::load<COALESCE_SHARED(sums)>(lane).when(lane < co::c<Threads / 32>), co::sync_threads)
              .repeated());
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
    __syncthreads();
    value = warp_sum(threadIdx.x % 32 < Threads / 32 ? sums[threadIdx.x % 32] : 0.0F);
    __syncthreads();
  }
  return value;
}

template <int Threads, class Element>
__global__ void softmax(const Element* in, Element* out, int k) {
  PROVE(row_load<Threads, Element>);
  PROVE(row_store<Threads, Element>);
  const long long first = static_cast<long long>(blockIdx.x) * k;
  float sum = 0;
  for (long long c = threadIdx.x; c < k; c += Threads) sum += expf(static_cast<float>(in[first + c]));
  sum = block_sum<Threads>(sum);
  for (long long c = threadIdx.x; c < k; c += Threads)
    out[first + c] = Element(expf(static_cast<float>(in[first + c])) / sum);
}

template <int Threads>
__global__ void centre(const float* in, const float* bias, float* out, int k) {
  PROVE(row_load<Threads>);
  PROVE(co::load<array<float, decltype(length)>>(column<Threads>));
  PROVE(row_store<Threads>);
  const long long first = static_cast<long long>(blockIdx.x) * k;
  float sum = 0;
  for (long long c = threadIdx.x; c < k; c += Threads) sum += in[first + c];
  const float mean = block_sum<Threads>(sum) / static_cast<float>(k);
  for (long long c = threadIdx.x; c < k; c += Threads) out[first + c] = in[first + c] - mean + bias[c];
}

template <int Threads>
__global__ void normalize(const float* in, float* out, int k, int s) {
  PROVE(co::load<array<float, decltype(rows * stride)>>(bx * stride + column<Threads>).given(length <= stride));
  PROVE(row_store<Threads>);
  in += static_cast<long long>(blockIdx.x) * s;
  out += static_cast<long long>(blockIdx.x) * k;
  float squares = 0;
  for (long long c = threadIdx.x; c < k; c += Threads) squares += in[c] * in[c];
  const float scale = rsqrtf(block_sum<Threads>(squares));
  for (long long c = threadIdx.x; c < k; c += Threads) out[c] = in[c] * scale;
}

template <int Threads>
__global__ void sum_chunks(const float* in, float* sums, int k, int s) {
  PROVE(co::load<array<float, decltype(stride)>>(
      co::range<'j'>(bx * length + tx, min(bx * length + length, stride), co::c<Threads>)));
  PROVE(co::store<array<float, decltype(rows)>>(bx).when(tx == 0_c));
  const long long first = static_cast<long long>(blockIdx.x) * k;
  float sum = 0;
  for (long long j = first + threadIdx.x; j < min(first + k, static_cast<long long>(s)); j += Threads) sum += in[j];
  sum = block_sum<Threads>(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <int Threads>
__global__ void reverse_rows(const float* in, float* out, int k) {
  PROVE(co::load<array<float, decltype(rows * length)>>(bx * length + (length - 1_c - column<Threads>)));
  PROVE(row_store<Threads>);
  const long long first = static_cast<long long>(blockIdx.x) * k;
  for (long long c = threadIdx.x; c < k; c += Threads) out[first + c] = in[first + (k - 1 - c)];
}

void launch_all(const float* in, float* out, const __half* half_in, __half* half_out, int r, int k) {
  softmax<256><<<r, 256>>>(in, out, k);
  softmax<1024><<<r, 1024>>>(in, out, k);
  softmax<256><<<r, 256>>>(half_in, half_out, k);
  softmax<1024><<<r, 1024>>>(half_in, half_out, k);
  centre<32><<<r, 32>>>(in, in, out, k);
  centre<1024><<<r, 1024>>>(in, in, out, k);
  normalize<32><<<r, 32>>>(in, out, k, k);
  normalize<1024><<<r, 1024>>>(in, out, k, k);
  sum_chunks<32><<<r, 32>>>(in, out, k, r * k);
  sum_chunks<1024><<<r, 1024>>>(in, out, k, r * k);
  reverse_rows<256><<<r, 256>>>(in, out, k);
}

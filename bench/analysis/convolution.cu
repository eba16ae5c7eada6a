// A 5 x 5 convolution with every size open, whose halo tile is loaded through a flat index. For compile times: with
// -DBARE it is indexed by hand, and otherwise through views.
#ifdef BARE

__global__ void convolve(const float* in, const float* weights, float* out, int height, int width) {
  __shared__ float tile[12][36];
  const long long top = blockIdx.y * 8LL;
  const long long left = blockIdx.x * 32LL;
  for (unsigned q = threadIdx.y * 32 + threadIdx.x; q < 12 * 36; q += 256) {
    const long long row = min(max(top + q / 36 - 2, 0LL), height - 1LL);
    const long long column = min(max(left + q % 36 - 2, 0LL), width - 1LL);
    tile[q / 36][q % 36] = in[row * width + column];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < 5; ++j) sum += weights[i * 5 + j] * tile[threadIdx.y + i][threadIdx.x + j];
  const long long row = top + threadIdx.y;
  const long long column = left + threadIdx.x;
  if (row < height && column < width) out[row * width + column] = sum;
}

#else

#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

constexpr auto rows = co::param<'h', co::at_least<1>>;
constexpr auto columns = co::param<'w', co::at_least<1>>;
template <class Pixel>
using Image = co::global<Pixel, co::extent_of<decltype(rows * columns)>>;

__global__ void convolve(const float* in, const float* weights, float* out, int height, int width) {
  constexpr auto block = co::block<32, 8>;
  const auto h = co::bind(rows, height);
  const auto w = co::bind(columns, width);
  const auto from = co::view<Image<const float>>(in, block, co::max_transactions<7>);
  const auto to = co::view<Image<float>>(out, block, co::max_excess<1>);
  const auto filter = co::view<co::global<const float[5][5]>>(weights, block);
  __shared__ co::storage<co::shared<float[12][36]>> storage;
  const auto tile = co::view(storage, block);
  for (auto q : co::each(co::range<'q'>(co::thread_index, 12_c * 36_c, 256_c))) {
    const auto row = min(max(by * 8_c + q / 36_c - 2_c, 0_c), h - 1_c);
    const auto column = min(max(bx * 32_c + q % 36_c - 2_c, 0_c), w - 1_c);
    tile(q / 36_c, q % 36_c) = from(row * w + column);
  }
  __syncthreads();
  float sum = 0;
  for (auto i : co::each(co::loop<'i', 0, 5>))
    for (auto j : co::each(co::loop<'j', 0, 5>)) sum += filter(i, j) * tile(ty + i, tx + j);
  const auto row = by * 8_c + ty;
  const auto column = bx * 32_c + tx;
  to.when(row < h && column < w)(row * w + column) = sum;
}

#endif

// 5. Each thread writes Width neighbouring elements, so in each store the lanes are Width elements apart.
// Giving a thread every 256th element of its block's share writes the same array without a wasted sector.
#pragma once

#include "support/example.hpp"

namespace examples::neighbours {

constexpr int threads = 256;
constexpr int blocks = 1 << 14;
constexpr auto block = co::block<threads>;
constexpr auto grid = co::grid<blocks>;

template <class Number, int Width>
using Ramp = co::global<Number[blocks * threads * Width]>;

template <class Number, int Width>
constexpr auto write_neighbours = co::store<Ramp<Number, Width>>((bx * co::c<threads> + tx) * co::c<Width> +
                                                                 co::loop<'w', 0, Width>)
                                      .over(block, grid);

template <class Number, int Width>
__global__ void ramp_neighbours(Number* out) {
  static_assert(co::analyze(write_neighbours<Number, Width>).cause == co::cause::stride);
  for (int w = 0; w < Width; ++w) {
    const unsigned at = (blockIdx.x * threads + threadIdx.x) * Width + w;
    out[at] = static_cast<Number>(at);
  }
}

template <class Number, int Width>
constexpr auto write_interleaved =
    co::store<Ramp<Number, Width>>((bx * co::c<Width> + co::loop<'w', 0, Width>)*co::c<threads> + tx).over(block, grid);

template <class Number, int Width>
__global__ void ramp_interleaved(Number* out) {
  static_assert(co::check(write_interleaved<Number, Width>));
  for (int w = 0; w < Width; ++w) {
    const unsigned at = (blockIdx.x * Width + w) * threads + threadIdx.x;
    out[at] = static_cast<Number>(at);
  }
}

template <class Number, int Width, void (*Kernel)(Number*)>
trial prepare() {
  const device_array<Number> out(blocks * threads * Width);
  const auto launch = [=] { gpu::launch(Kernel, blocks, threads, out.get()); };
  const auto matches_cpu = [=] {
    const std::vector<Number> ramp = out.download();
    return for_all(blocks * threads * Width, [&](int i) { return ramp[i] == static_cast<Number>(i); });
  };
  return {launch, matches_cpu};
}

template <class Number, int Width>
variant before(const char* layout) {
  const totals stores = sum(write_neighbours<Number, Width>);
  return {"ramp_neighbours",
          layout,
          "sectors",
          stores,
          {{}, stores},
          forecast_of<write_neighbours<Number, Width>>,
          prepare<Number, Width, ramp_neighbours<Number, Width>>};
}

template <class Number, int Width>
variant after(const char* layout) {
  const totals stores = sum(write_interleaved<Number, Width>);
  return {"ramp_interleaved",
          layout,
          "sectors",
          stores,
          {{}, stores},
          forecast_of<write_interleaved<Number, Width>>,
          prepare<Number, Width, ramp_interleaved<Number, Width>>};
}

inline example describe() {
  return {"Each thread writes WIDTH neighbours",
          {before<float, 3>("3 floats"), after<float, 3>("3 floats"), before<float, 10>("10 floats"),
           after<float, 10>("10 floats"), before<double, 2>("2 doubles"), after<double, 2>("2 doubles")}};
}

}  // namespace examples::neighbours

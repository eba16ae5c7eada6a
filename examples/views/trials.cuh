// Data, a launch and the CPU's answer for each example. The kernel is an argument, so a benchmark can pass another.
#pragma once

#include <cmath>

#include "kernels.cuh"
#include "trial.cuh"

namespace trials {

// The gap after each row must still hold the poison. `step` above 1 skips places, where the CPU would take minutes.
template <class Expected>
bool matrix_is(const array<float>& out, int width, int pitch, Expected expected, std::size_t step = 1) {
  const std::vector<float> values = out.download();
  for (std::size_t i = 0; i < values.size(); i += step) {
    const int row = static_cast<int>(i / pitch), column = static_cast<int>(i % pitch);
    if (column < width ? values[i] != expected(row, column) : !std::isnan(values[i])) return false;
  }
  return true;
}

inline int pitch_for(int width) { return (width + 7) / 8 * 8; }

template <class Kernel>
void launch_transpose(Kernel kernel, const float* in, float* out, int height, int width) {
  const dim3 grid(blocks_for(height, 64), blocks_for(width, 64));
  kernel<<<grid, dim3(64, 8)>>>(in, out, height, width, pitch_for(width), pitch_for(height));
}

inline trial<const float*, float*, int, int, int, int> transpose(int height, int width) {
  const int p = pitch_for(width), q = pitch_for(height);
  const auto in = noisy<float>(std::size_t{1} * height * p, 1 << 24);
  const array<float> out{std::size_t{1} * width * q};
  return {[=](auto kernel) { launch_transpose(kernel, in.data(), out.data(), height, width); },
          [=] { out.fill_bytes(0xff); },
          [=] { return matrix_is(out, height, q, [=](int y, int x) { return noise(x * p + y, 1 << 24); }); }};
}

inline bool is_accelerated(const std::vector<Body>& before, const std::vector<Body>& after) {
  for (std::size_t i = 0; i < before.size(); i += 1 + (before.size() * before.size() >> 25)) {
    const Body &old = before[i], &now = after[i];
    float3 sum{};
    for (const Body& source : before) pull(sum, {old.x, old.y, old.z}, {source.x, source.y, source.z, source.mass});
    const float error = std::hypot(old.vx + sum.x - now.vx, old.vy + sum.y - now.vy, old.vz + sum.z - now.vz);
    if (!(error <= 1e-3F * (1 + std::hypot(sum.x, sum.y, sum.z))) || now.x != old.x || now.mass != old.mass)
      return false;
  }
  return true;
}

template <class Arrangement>
trial<void*, int> nbody(int count) {
  using Plain = with_views::Bodies<co::aos<>>;
  using Arranged = with_views::Bodies<Arrangement>;
  const auto n = co::bind(co::param<'n', with_views::BodyCount>, count);
  std::vector<Body> bodies(count);
  for (int i = 0; i < count; ++i) {
    const auto next = [&](int field) { return static_cast<float>(noise(7 * i + field, 50)); };
    bodies[i] = {next(0), next(1), next(2), 1 + next(3), next(4), next(5), next(6)};
  }
  const array<Body> plain{bodies.size()};
  const array<char> memory{co::bytes_needed<Arranged>(n)};
  return {[=](auto kernel) { kernel<<<blocks_for(count, 256), 256>>>(memory.data(), count); },
          [=] {
            plain.upload(bodies);
            gpu::require(co::convert_on_device<Arranged, Plain>(nullptr, memory.data(), plain.data(), n));
          },
          [=] {
            std::vector<Body> after(count);
            co::convert<Plain, Arranged>(after.data(), memory.download().data(), n);
            return is_accelerated(bodies, after);
          }};
}

inline trial<const float*, float*, long long> reduce(long long count) {
  const int limit = count < (1 << 22) ? 4 : 2;
  const auto in = noisy<float>(count, limit);
  const array<float> total{1};
  constexpr std::size_t scratch = co::bytes_needed<with_views::Scratch>();
  return {[=](auto kernel) { kernel<<<1024, 256, scratch>>>(in.data(), total.data(), count); },
          [=] { total.fill_bytes(0); },
          [=] {
            double sum = 0;
            for (long long i = 0; i < count; ++i) sum += noise(i, limit);
            return std::abs(total.download()[0] - sum) <= (sum < (1 << 24) ? 0 : 1e-4 * sum);
          }};
}

inline trial<const int*, int*, int> scan(int count) {
  const auto in = noisy<int>(count, 1000);
  const array<int> out{in.size};
  return {[=](auto kernel) { kernel<<<blocks_for(count, 512), 256>>>(in.data(), out.data(), count); },
          [=] { out.fill_bytes(0xff); },
          [=] {
            const std::vector<int> values = out.download();
            for (int i = 0; i < count; ++i)
              if (values[i] != (i % 512 == 0 ? 0 : values[i - 1] + noise(i - 1, 1000))) return false;
            return true;
          }};
}

inline trial<const float*, float*, int, int, int> laplacian(int height, int width) {
  const int pitch = pitch_for(width);
  const auto in = noisy<float>(std::size_t{1} * height * pitch, 1000);
  const array<float> out{in.size};
  const auto at = [=](int y, int x) {
    return y < 0 || y >= height || x < 0 || x >= width ? 0 : noise(y * pitch + x, 1000);
  };
  const auto expected = [=](int y, int x) {
    return at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1) - 4 * at(y, x);
  };
  const dim3 grid(blocks_for(width, 32), blocks_for(height, 8));
  return {[=](auto kernel) { kernel<<<grid, dim3(32, 8)>>>(in.data(), out.data(), height, width, pitch); },
          [=] { out.fill_bytes(0xff); }, [=] { return matrix_is(out, width, pitch, expected); }};
}

inline trial<const unsigned char*, unsigned*, int> histogram(int count) {
  const auto in = noisy<unsigned char>(count, 256);
  const array<unsigned> totals{256};
  return {[=](auto kernel) { kernel<<<1024, 256>>>(in.data(), totals.data(), count); }, [=] { totals.fill_bytes(0); },
          [=] {
            std::vector<unsigned> expected(256);
            for (int i = 0; i < count; ++i) ++expected[noise(i, 256)];
            return totals.download() == expected;
          }};
}

inline bool runs_half_gemm() {
  cudaFuncAttributes attributes{};
  gpu::require(cudaFuncGetAttributes(&attributes, with_views::half_gemm));
  return attributes.ptxVersion >= 80;
}

// Floats multiply A by B; halves, A by B's transpose.
template <class Element>
trial<const Element*, const Element*, float*, int, int, int> gemm(int m, int n, int k) {
  constexpr bool halves = std::is_same_v<Element, __half>;
  constexpr int side = halves ? 64 : 128;
  const auto a = noisy<Element>(std::size_t{1} * m * k, 8);
  const auto b = noisy<Element>(std::size_t{1} * n * k, 8, a.size);
  const array<float> c{std::size_t{1} * m * n};
  const auto expected = [=](int y, int x) {
    int sum = 0;
    for (int i = 0; i < k; ++i) sum += noise(y * k + i, 8) * noise(a.size + (halves ? x * k + i : i * n + x), 8);
    return sum;
  };
  const dim3 grid(blocks_for(n, side), blocks_for(m, side));
  return {[=](auto kernel) { kernel<<<grid, halves ? 128 : 256>>>(a.data(), b.data(), c.data(), m, n, k); },
          [=] { c.fill_bytes(0xff); }, [=] { return matrix_is(c, n, n, expected, c.size * k >> 26 | 1); }};
}

inline trial<const __half*, const __half*, __half*, int, int, int> pipelined_gemm(const half_product& data) {
  const dim3 grid(blocks_for(data.n, 64), blocks_for(data.m, 128));
  constexpr std::size_t bytes = co::bytes_needed<with_views::Pipeline>();
  return {[=](auto kernel) {
            kernel<<<grid, 128, bytes>>>(data.a.data(), data.b.data(), data.c.data(), data.m, data.n, data.k);
          },
          [=] { data.c.fill_bytes(0xff); }, [=] { return data.matches_cpu(); }};
}

}  // namespace trials

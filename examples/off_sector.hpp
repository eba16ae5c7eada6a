// 2. Adjacent lanes read adjacent elements, and still move more than the ideal: a warp that starts inside a 32-byte
// sector ends inside another. Starting each chunk or row on a sector cures it.
#pragma once

#include "support/example.hpp"

namespace examples::off_sector {

constexpr int threads = 512;
constexpr int blocks = 1 << 15;
constexpr auto block = co::block<threads>;
constexpr auto grid = co::grid<blocks>;

// Chunks of 512 float2, whose starts come from a table. All that the kernel knows of a start is its Multiple.

using Samples = co::global<float2[blocks * threads]>;
using WholeChunk = co::at_most<(blocks - 1LL) * threads>;
template <int Multiple>
constexpr auto read_chunk = co::load<Samples>(co::param<'s', WholeChunk, co::multiple_of<Multiple>> + tx).over(block);

template <int Multiple>
__global__ void chunk_power(const float2* samples, const int* starts, float* power) {
  if constexpr (Multiple == 1) {
    static_assert(!co::coalesced(read_chunk<Multiple>));
    static_assert(co::check(read_chunk<Multiple>, co::max_excess<1>));
  } else {
    static_assert(co::check(read_chunk<Multiple>));
  }
  const float2 sample = samples[starts[blockIdx.x] + threadIdx.x];
  power[blockIdx.x * threads + threadIdx.x] = sample.x * sample.x + sample.y * sample.y;
}

// Totals need the starts, but only their place within a sector. The table below cycles through those places.
template <int Multiple>
constexpr auto read_chunks = co::load<Samples>(bx* co::c<Multiple> % 4_c + tx).over(block, grid);

constexpr auto read_start = co::load<co::global<int[blocks]>>(bx).over(block, grid);
constexpr auto write_power = co::store<co::global<float[blocks * threads]>>(bx * co::c<threads> + tx).over(block, grid);

inline std::vector<int> table_of_starts(int multiple) {
  std::vector<int> table = random_numbers<int>(blocks, (blocks - 1) * threads / 4);
  for (int chunk = 0; chunk < blocks; ++chunk) table[chunk] = table[chunk] * 4 + chunk * multiple % 4;
  return table;
}

// A forecast needs the real starts, to know how much of the buffer is read.
template <int Multiple>
double forecast_chunks(const co::gpu_rates& rates) {
  constexpr auto start = co::data<'s', WholeChunk>;
  const std::vector<int> table = table_of_starts(Multiple);
  constexpr auto kernel = co::sequence(read_start, co::load<Samples>(start + tx), write_power).over(block, grid);
  return co::forecast(kernel, rates, co::read_from(start, table, bx)).microseconds;
}

template <int Multiple>
trial prepare_chunks() {
  const std::vector<int> table = table_of_starts(Multiple);
  const device_array<int> starts(table);
  const device_array<float> samples(random_numbers<float>(2 * blocks * threads, 1000)), power(blocks * threads);
  const auto launch = [=] {
    gpu::launch(chunk_power<Multiple>, blocks, threads, reinterpret_cast<const float2*>(samples.get()), starts.get(),
                power.get());
  };
  const auto matches_cpu = [=] {
    const std::vector<float> in = samples.download(), out = power.download();
    return for_all(blocks * threads, [&](int i) {
      const int real = 2 * (table[i / threads] + i % threads);
      return out[i] == in[real] * in[real] + in[real + 1] * in[real + 1];
    });
  };
  return {launch, matches_cpu};
}

template <int Multiple>
variant chunks(const char* layout) {
  const traffic predicted{sum(read_start, read_chunks<Multiple>), sum(write_power)};
  return {"chunk_power",           layout, "sectors", sum(read_chunks<Multiple>), predicted, forecast_chunks<Multiple>,
          prepare_chunks<Multiple>};
}

// Rows of 340 indices. A row is 42.5 sectors long, so every other one starts in the middle of a sector.

constexpr int columns = 340;
template <class Int, int Padding>
using Rows = co::global<Int, co::padded<co::row_major<blocks, columns>, Padding>>;
template <int Padding>
constexpr auto read_row = co::load<Rows<const int, Padding>>(bx, tx).when(tx < co::c<columns>).over(block, grid);
template <int Padding>
constexpr auto write_row = co::store<Rows<int, Padding>>(bx, tx).when(tx < co::c<columns>).over(block, grid);

template <int Padding>
__global__ void rebase_rows(const int* in, int* out, int base) {
  if constexpr (Padding == 0) {
    static_assert(co::analyze(read_row<Padding>).cause == co::cause::off_sector);
    static_assert(co::check(read_row<Padding>, co::allow<co::cause::off_sector>));
  } else {
    static_assert(co::check(read_row<Padding>) && co::check(write_row<Padding>));
  }
  const unsigned at = blockIdx.x * (columns + Padding) + threadIdx.x;
  if (threadIdx.x < columns) out[at] = in[at] + base;
}

template <int Padding>
trial prepare_rows() {
  static constexpr int pitch = columns + Padding, base = 7;
  const device_array<int> in(random_numbers<int>(blocks * pitch, 1 << 30)), out(blocks * pitch);
  const auto launch = [=] { gpu::launch(rebase_rows<Padding>, blocks, threads, in.get(), out.get(), base); };
  const auto matches_cpu = [=] {
    const std::vector<int> before = in.download(), after = out.download();
    return for_all(blocks * pitch, [&](int i) { return i % pitch >= columns || after[i] == before[i] + base; });
  };
  return {launch, matches_cpu};
}

template <int Padding>
constexpr auto rebase = co::sequence(read_row<Padding>, write_row<Padding>);

template <int Padding>
variant rows(const char* layout) {
  const traffic predicted{sum(read_row<Padding>), sum(write_row<Padding>)};
  return {"rebase_rows",        layout, "sectors", predicted.global_loads, predicted, forecast_of<rebase<Padding>>,
          prepare_rows<Padding>};
}

inline example describe() {
  return {"Adjacent lanes that start off a sector",
          {chunks<1>("any start"), chunks<4>("starts on a sector"), rows<0>("pitch 340"), rows<4>("pitch 344")}};
}

}  // namespace examples::off_sector

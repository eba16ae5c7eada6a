// A work-efficient exclusive scan of 512 values in each block, with its tree in shared memory.
#pragma once

#include <coalesce/check.hpp>

namespace scan {

namespace co = coalescing;
using namespace co::symbols;

constexpr int threads = 256;
constexpr int values = 2 * threads;
constexpr auto block = co::block<threads>;

// One unused word after every 32 is the usual cure for the tree's doubling stride.
__host__ __device__ constexpr int slot(int i) { return i + i / 32; }
using Plain = co::shared<int[values]>;
using Tree = co::shared<int, co::skewed<co::row_major<values>, 32, 1>>;

constexpr auto level = co::loop<'l', 0, 9>;
constexpr auto busy = (tx << level) < co::c<threads>;
constexpr auto left = ((2_c * tx + 1_c) << level) - 1_c;
constexpr auto right = ((2_c * tx + 2_c) << level) - 1_c;

template <class Buffer>
constexpr auto read_left = co::load<Buffer>(left).when(busy).over(block);
template <class Buffer>
constexpr auto write_right = co::store<Buffer>(right).when(busy).over(block);

// The same through the kernel's own function.
constexpr auto through_slot = co::load<co::shared<int[slot(values)]>>(co::apply<slot>(left)).when(busy).over(block);

constexpr auto own = tx + co::loop<'h', 0, values, threads>;
constexpr auto position = bx * co::c<values> + own;
constexpr auto n = co::param<'n', co::at_least<1>>;
using Values = co::global<int, co::extent_of<decltype(n)>>;
constexpr auto read_input =
    co::load<Values>(position).when(position < n).over(block, co::grid_of(co::ceil_div(n, co::c<values>)));

__global__ void exclusive(const int* in, int* out, int size) {
  __shared__ int tree[slot(values)];
  const int thread = threadIdx.x;
  const int first = blockIdx.x * values;

  static_assert(co::check(read_input) && co::check(co::store<Tree>(own).over(block)));
  for (int i = thread; i < values; i += threads) tree[slot(i)] = first + i < size ? in[first + i] : 0;

  static_assert(co::check(read_left<Tree>) && co::check(write_right<Tree>) && co::check(through_slot));
  for (int l = 0; l < 9; ++l) {
    __syncthreads();
    if (thread < threads >> l) tree[slot(((2 * thread + 2) << l) - 1)] += tree[slot(((2 * thread + 1) << l) - 1)];
  }
  if (thread == 0) tree[slot(values - 1)] = 0;
  for (int l = 8; l >= 0; --l) {
    __syncthreads();
    if (thread >= threads >> l) continue;
    int& low = tree[slot(((2 * thread + 1) << l) - 1)];
    int& high = tree[slot(((2 * thread + 2) << l) - 1)];
    const int sum = low + high;
    low = high;
    high = sum;
  }
  __syncthreads();
  for (int i = thread; i < values && first + i < size; i += threads) out[first + i] = tree[slot(i)];
}

}  // namespace scan

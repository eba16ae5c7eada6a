// A program on Thrust and CUB, which choose their kernels and grids by what the device says. Exits with 0 if its
// results are right.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  constexpr int size = 20'000;
  std::vector<int> keys(size), got(size);
  for (int i = 0; i < size; ++i) keys[i] = i * 7919 % size;
  thrust::device_vector<int> order(keys.begin(), keys.end()), counts(size), gathered(size);
  int wrong = 0;
  const auto expect = [&](const char* what, const thrust::device_vector<int>& values, const std::vector<int>& right) {
    thrust::copy(values.begin(), values.end(), got.begin());
    if (got != right) std::printf("%d: %s is wrong\n", ++wrong, what);
  };

  thrust::sequence(counts.begin(), counts.end());
  thrust::gather(order.begin(), order.end(), counts.begin(), gathered.begin());
  expect("gather", gathered, keys);
  if (thrust::reduce(gathered.rbegin(), gathered.rend()) != size * (size - 1) / 2) std::printf("%d: reduce\n", ++wrong);

  std::vector<int> sums(size);
  std::partial_sum(keys.begin(), keys.end(), sums.begin());
  thrust::inclusive_scan(gathered.begin(), gathered.end(), counts.begin());
  expect("scan", counts, sums);

  std::sort(keys.begin(), keys.end());
  thrust::sort(order.begin(), order.end());
  expect("sort", order, keys);
  return wrong;
}

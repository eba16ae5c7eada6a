// The kernels of the test programs, and what their scenarios share.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

// Ends the program with status 3.
#define EXPECT(condition) ((condition) ? (void)0 : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(3)))
#define OK(call) EXPECT((call) == cudaSuccess)

#ifndef STRIDE
#define STRIDE 1
#endif

__constant__ int multiplier;
__device__ int table[4] = {10, 20, 30, 40};
__device__ int* table_end = table + 3;
__managed__ int managed_total = 5;

__device__ inline int thread_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void make_order(int* order) { order[thread_index()] = thread_index() * multiplier; }

__global__ void gather(int* out, const int* in, const int* order) {
  out[thread_index()] = in[STRIDE * order[thread_index()]];  // the gather
}

#ifndef AMOUNT
#define AMOUNT int
#endif

__global__ void add(int* data, AMOUNT amount) {
  data[thread_index()] += amount;  // the update
}

__global__ void shift(int* out, const int* in) { out[thread_index()] = in[thread_index() + 1]; }

__global__ void read_clock(int* out) { out[thread_index()] = static_cast<int>(clock()) | 1; }

__global__ void use_variables() {
  table[0] = *table_end + multiplier;
  managed_total += table[1];
}

struct node {
  node* next;
  int value;
};

__global__ void sum_list(const node* it, int* sum) {
  int total = 0;
  for (; it != nullptr; it = it->next) total += it->value;
  *sum = total;
}

__global__ void store_through(int* const* pointers, int* direct) {
  *pointers[0] += 1;
  *direct += 10;
}

__global__ void __launch_bounds__(128) reverse(int* data) {
  extern __shared__ int staged[];
  __shared__ int fixed[256];
  staged[threadIdx.x] = fixed[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = (staged[blockDim.x - 1 - threadIdx.x] + fixed[blockDim.x - 1 - threadIdx.x]) / 2;
}

__global__ void load_box(const __grid_constant__ CUtensorMap map, int* out) {
  alignas(128) __shared__ int box[32];
  alignas(8) __shared__ unsigned long long barrier;
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(box)),
             done = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(done) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(done) : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 1}], [%2];"
                 :
                 : "r"(to), "l"(&map), "r"(done)
                 : "memory");
  }
  __syncthreads();
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(done)
               : "memory");
  out[threadIdx.x] = box[threadIdx.x];
}

inline std::vector<int> counting(int count, int first = 0) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

template <class Element>
Element* upload(const std::vector<Element>& from) {
  Element* to = nullptr;
  OK(cudaMalloc(&to, from.size() * sizeof(Element)));
  OK(cudaMemcpy(to, from.data(), from.size() * sizeof(Element), cudaMemcpyHostToDevice));
  return to;
}

inline std::vector<int> download(const int* from, int count) {
  std::vector<int> to(count, -1);
  OK(cudaMemcpy(to.data(), from, count * sizeof(int), cudaMemcpyDeviceToHost));
  return to;
}

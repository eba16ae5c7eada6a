// Hopper's barriers, tensor copies and warpgroup products, as inline PTX. They need code for sm_90a.
#pragma once

#include <cuda.h>
#include <cuda_fp16.h>

namespace hopper {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

class barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(address()), "r"(arrivals) : "memory");
  }
  __device__ void arrive() { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory"); }
  __device__ void arrive_and_expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes) : "memory");
  }
  // Until a phase of this parity has ended. On a new barrier, parity 1 counts as ended.
  __device__ void wait(int parity) {
    for (int done = 0; done == 0;)
      asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}"
                   : "=r"(done)
                   : "r"(address()), "r"(parity)
                   : "memory");
  }
  __device__ unsigned address() const { return shared_address(&state_); }

 private:
  unsigned long long state_;
};

__device__ inline void load_box(void* to, const CUtensorMap& map, int row, int column, const barrier& arrival) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared_address(to)), "l"(&map), "r"(column), "r"(row), "r"(arrival.address())
               : "memory");
}

__device__ inline void store_box(const CUtensorMap& map, int row, int column, const void* from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :
               : "l"(&map), "r"(column), "r"(row), "r"(shared_address(from))
               : "memory");
}

__device__ inline void finish_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Shows this thread's ordinary stores to the copy engine and the tensor cores.
__device__ inline void publish_stores() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// A barrier for the first threads of the block alone.
template <int Threads>
__device__ void sync_first() {
  asm volatile("bar.sync 1, %0;" ::"n"(Threads) : "memory");
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Adds the product of 64 x 16 of A and 128 x 16 of B, each given by its descriptor. The flags transpose them.
template <int TransposeA = 0, int TransposeB = 0>
__device__ void multiply(float (&sum)[64], unsigned long long a, unsigned long long b) {
#define FOUR(i) "+f"(sum[i]), "+f"(sum[(i) + 1]), "+f"(sum[(i) + 2]), "+f"(sum[(i) + 3])
#define SIXTEEN(i) FOUR(i), FOUR((i) + 4), FOUR((i) + 8), FOUR((i) + 12)
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1, %66, %67;"
      : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
      : "l"(a), "l"(b), "n"(TransposeA), "n"(TransposeB));
#undef SIXTEEN
#undef FOUR
}

// Keeps the compiler from moving its own reads and writes of the sums in among the products.
__device__ inline void pin(float (&sum)[64]) {
  for (float& one : sum) asm volatile("" : "+f"(one)::"memory");
}

// Eight sums, of 16 x 16 in a warp, as the four registers of `stmatrix`.
__device__ inline void as_halves(unsigned (&pairs)[4], const float* sums) {
  for (int i = 0; i < 4; ++i) {
    const __half2_raw pair = __floats2half2_rn(sums[2 * i], sums[2 * i + 1]);
    memcpy(&pairs[i], &pair, sizeof pair);
  }
}

}  // namespace hopper

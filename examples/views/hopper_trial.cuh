// The tensor maps, the launch and the CPU's answer for the Hopper GEMM.
#pragma once

#include "hopper_gemm.cuh"
#include "tensor_map.cuh"
#include "trial.cuh"

namespace trials {

// Code for sm_90a runs on compute capability 9.0 alone.
inline bool runs_hopper_gemm() {
  cudaDeviceProp properties{};
  gpu::require(cudaGetDeviceProperties(&properties, 0));
  return properties.major == 9;
}

template <class Box>
CUtensorMap map_of(Box box, const array<__half>& matrix, int height, int width) {
  const auto h = co::bind(co::param<'h'>, height);
  const auto w = co::bind(co::param<'w', co::multiple_of<8>>, width);
  CUtensorMap map{};
  if (hopper::encode(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, matrix.data(), co::shape_of(box, h, w)) != CUDA_SUCCESS)
    throw std::runtime_error("the driver refused a tensor map");
  return map;
}

inline trial<CUtensorMap, CUtensorMap, CUtensorMap, int> hopper_gemm(const half_product& data) {
  const CUtensorMap a = map_of(with_views::box_of_a, data.a, data.m, data.k);
  const CUtensorMap b = map_of(with_views::box_of_b, data.b, data.n, data.k);
  const CUtensorMap c = map_of(with_views::box_of_c, data.c, data.m, data.n);
  constexpr int bytes = co::bytes_needed<with_views::HopperStages>();
  return {[=](auto kernel) {
            gpu::require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
            kernel<<<dim3(blocks_for(data.n, 256), blocks_for(data.m, 128)), 288, bytes>>>(a, b, c, data.k);
          },
          [=] { data.c.fill_bytes(0xff); }, [=] { return data.matches_cpu(); }};
}

}  // namespace trials

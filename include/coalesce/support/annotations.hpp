// The annotations that nvcc requires on constexpr functions and objects that kernels use.
#pragma once

#ifdef __CUDACC__
#define COALESCE_HOST_DEVICE __host__ __device__
#else
#define COALESCE_HOST_DEVICE
#endif

// Keeps a rare, large path out of a hot function at run time.
#if defined(__GNUC__) && !defined(__CUDACC_RTC__)
#define COALESCE_DETAIL_OUT_OF_LINE [[gnu::noinline]]
#else
#define COALESCE_DETAIL_OUT_OF_LINE
#endif

// Calling a function object takes its address, and a host object has none on the device.
#ifdef __CUDA_ARCH__
#define COALESCE_FUNCTION_OBJECT __device__ constexpr
#else
#define COALESCE_FUNCTION_OBJECT inline constexpr
#endif

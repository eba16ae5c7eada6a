// All of the example kernels but Hopper's own.
#pragma once

#include "half_gemm.cuh"
#include "histogram.cuh"
#include "nbody.cuh"
#include "pipelined_gemm.cuh"
#include "reduction.cuh"
#include "scan.cuh"
#include "sgemm.cuh"
#include "stencil.cuh"
#include "transpose.cuh"

// A PyTorch extension with checks and views on `at::Half` and `at::BFloat16`. extension_test.py builds and runs it.
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>
#include <torch/types.h>

#include "kernels.cuh"

namespace {

/// Calls `launch` with a null pointer of the tensor's element type.
template <class Launch>
void dispatch(const at::Tensor& matrix, const Launch& launch) {
  TORCH_CHECK(matrix.is_cuda() && matrix.dim() == 2 && matrix.stride(1) == 1, "expected a CUDA matrix of rows");
  if (matrix.scalar_type() == at::kHalf)
    launch(static_cast<at::Half*>(nullptr));
  else
    launch(static_cast<at::BFloat16*>(nullptr));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

at::Tensor transposed(const at::Tensor& in) {
  at::Tensor out = at::empty({in.size(1), in.size(0)}, in.options());
  dispatch(in, [&](auto* type) {
    using Scalar = std::remove_pointer_t<decltype(type)>;
    TORCH_CHECK(in.is_contiguous() && in.size(0) == in.size(1), "expected a contiguous square matrix");
    launch_transpose<TILE_PADDING>(in.const_data_ptr<Scalar>(), out.mutable_data_ptr<Scalar>(), in.size(0),
                                   c10::cuda::getCurrentCUDAStream());
  });
  return out;
}

void triple_in_place(const at::Tensor& matrix) {
  dispatch(matrix, [&](auto* type) {
    using Scalar = std::remove_pointer_t<decltype(type)>;
    TORCH_CHECK(matrix.is_contiguous(), "expected a contiguous matrix");
    launch_triple(matrix.mutable_data_ptr<Scalar>(), matrix.numel(), c10::cuda::getCurrentCUDAStream());
  });
}

void scale(const at::Tensor& matrix, double factor) {
  dispatch(matrix, [&](auto* type) {
    using Scalar = std::remove_pointer_t<decltype(type)>;
    launch_scale(matrix.mutable_data_ptr<Scalar>(), matrix.size(0), matrix.size(1), matrix.stride(0),
                 static_cast<float>(factor), c10::cuda::getCurrentCUDAStream());
  });
}

at::Tensor column_sums(const at::Tensor& matrix) {
  at::Tensor sums = at::zeros({matrix.size(1)}, matrix.options());
  dispatch(matrix, [&](auto* type) {
    using Scalar = std::remove_pointer_t<decltype(type)>;
    TORCH_CHECK(matrix.is_contiguous() && matrix.size(1) == 64, "expected contiguous rows of 64");
    launch_column_sums(matrix.const_data_ptr<Scalar>(), sums.mutable_data_ptr<Scalar>(), matrix.size(0),
                       c10::cuda::getCurrentCUDAStream());
  });
  return sums;
}

}  // namespace

TORCH_LIBRARY(coalesce_test, library) {
  library.def("transposed", transposed);
  library.def("triple(Tensor(a!) matrix) -> ()", triple_in_place);
  library.def("scale(Tensor(a!) matrix, float factor) -> ()", scale);
  library.def("column_sums", column_sums);
}

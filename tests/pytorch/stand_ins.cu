// The extension's kernels where there is no PyTorch: under its flags, on types with the names and conversions of its
// own.
#include "kernels.cuh"

struct alignas(2) c10::Half {
  Half() = default;
  __device__ Half(float value) : x(__half_as_ushort(__float2half(value))) {}
  __device__ operator float() const { return __half2float(__ushort_as_half(x)); }
  __device__ Half& operator+=(Half other) { return *this = static_cast<float>(*this) + static_cast<float>(other); }
  unsigned short x;
};
struct alignas(2) c10::BFloat16 {
  BFloat16() = default;
  __device__ BFloat16(float value) : x(__bfloat16_as_ushort(__float2bfloat16(value))) {}
  __device__ operator float() const { return __bfloat162float(__ushort_as_bfloat16(x)); }
  __device__ BFloat16& operator+=(BFloat16 other) {
    return *this = static_cast<float>(*this) + static_cast<float>(other);
  }
  unsigned short x;
};

template <class Scalar>
void launch_all(Scalar* in, Scalar* out) {
  launch_transpose<2>(in, out, 64, nullptr);
  launch_triple(in, 64, nullptr);
  launch_scale(in, 64, 64, 64, 2, nullptr);
  launch_column_sums(in, out, 64, nullptr);
}
template void launch_all(c10::Half*, c10::Half*);
template void launch_all(c10::BFloat16*, c10::BFloat16*);

#ifdef FAIL_unpadded_tile
// error: bank_conflict<ways<16
// raised in a header
template void launch_transpose<0>(const c10::Half*, c10::Half*, int, cudaStream_t);
#else
template void launch_transpose<6>(const c10::Half*, c10::Half*, int, cudaStream_t);
#endif

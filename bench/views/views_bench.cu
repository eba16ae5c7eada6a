// Times each kernel written with views beside its hand-indexed twin, and the transpose and the conversions beside a
// device-to-device copy.
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

#include <string>
#include <views/trials.cuh>

#include "by_hand.cuh"
#include "gemms_by_hand.cuh"
#include "timing.cuh"

namespace {

using namespace trials;

template <class Trial>
void compare(const char* name, const Trial& trial, typename Trial::kernel viewed, typename Trial::kernel plain) {
  require(trial.passes(viewed) && trial.passes(plain), name);
  const auto times = median_milliseconds({[&] { trial.launch(viewed); }, [&] { trial.launch(plain); }});
  std::printf("%-28s %9.4f %9.4f %7.3f\n", name, times[0], times[1], times[0] / times[1]);
}

// The smaller size leaves a large GPU three quarters empty, where the order of instructions counts for more.
template <class Arrangement>
void compare_nbody(const std::string& arrangement) {
  for (const int bits : {16, 18})
    compare(("n-body, 2^" + std::to_string(bits) + ", " + arrangement).c_str(), nbody<Arrangement>(1 << bits),
            with_views::accelerate<Arrangement>, by_hand::accelerate<Arrangement>);
}

void print_beside_copy(const char* name, double time, double copy) {
  std::printf("%-28s %9.4f %9.4f %6.1f%%\n", name, time, copy, 100 * copy / time);
}

void time_transpose(const array<char>& from, const array<char>& to) {
  constexpr int side = 16384;
  const auto* in = reinterpret_cast<const float*>(from.data());
  auto* out = reinterpret_cast<float*>(to.data());
  std::vector<std::function<void()>> rivals{
      [&] { gpu::require(cudaMemcpyAsync(out, in, sizeof(float) * side * side, cudaMemcpyDeviceToDevice)); },
      [&] { launch_transpose(with_views::transpose, in, out, side, side); }};
#ifdef WITH_CUBLAS
  cublasHandle_t handle = nullptr;
  require(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "cublasCreate");
  rivals.emplace_back([&] {
    const float one = 1, zero = 0;
    require(cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, side, side, &one, in, side, &zero, out, side, out, side) ==
                CUBLAS_STATUS_SUCCESS,
            "geam");
  });
#endif
  const auto times = median_milliseconds(rivals);
  print_beside_copy("transpose, 16384 squared", times[1], times[0]);
#ifdef WITH_CUBLAS
  print_beside_copy("cuBLAS geam", times[2], times[0]);
  cublasDestroy(handle);
#endif
}

template <class To, class From>
void time_conversion(const char* name, const array<char>& from, const array<char>& to) {
  const auto n = co::bind(co::param<'n', with_views::BodyCount>, 1 << 24);
  using Source = with_views::Bodies<From>;
  using Destination = with_views::Bodies<To>;
  const std::size_t bytes = co::bytes_needed<Source>(n);
  const auto times = median_milliseconds(
      {[&] { gpu::require(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice)); },
       [&] { gpu::require(co::convert_on_device<Destination, Source>(nullptr, to.data(), from.data(), n)); }});
  print_beside_copy(name, times[1], times[0]);

  std::vector<char> expected(bytes);
  co::convert<Destination, Source>(expected.data(), array<char>{bytes, from.memory}.download().data(), n);
  require(expected == array<char>{bytes, to.memory}.download(), name);
}

}  // namespace

int main() {
  if (const char* obstacle = gpu::why_unavailable()) {
    std::printf("skipped: %s, so nothing was measured\n", obstacle);
    return 77;
  }
  std::printf("%s, %s\n%-28s %9s %9s %7s\n", gpu::name(), build_kind, "milliseconds", "views", "by hand", "ratio");
  compare("transpose, 8191 x 8190", transpose(8191, 8190), with_views::transpose, by_hand::transpose);
  compare_nbody<co::aos<>>("AoS");
  compare_nbody<co::soa<>>("SoA");
  compare_nbody<co::aosoa<32>>("AoSoA");
  compare("reduction, 2^27", reduce(1 << 27), with_views::reduce, by_hand::reduce);
  compare("scan, 2^26", scan(1 << 26), with_views::scan, by_hand::scan);
  compare("stencil, 8192 squared", laplacian(8192, 8192), with_views::laplacian, by_hand::laplacian);
  compare("histogram, 2^28", histogram(1 << 28), with_views::histogram, by_hand::histogram);
  compare("SGEMM, 4096 cubed", gemm<float>(4096, 4096, 4096), with_views::sgemm, by_hand::sgemm);
  if (runs_half_gemm()) {
    compare("half GEMM, 4096 cubed", gemm<__half>(4096, 4096, 4096), with_views::half_gemm, by_hand::half_gemm);
    compare("pipelined GEMM, 4096 cubed", pipelined_gemm({4096, 4096, 4096}), with_views::pipelined_gemm,
            by_hand::pipelined_gemm);
  }

  std::printf("\n%-28s %9s %9s %7s\n", "milliseconds", "kernel", "copy", "speed");
  const auto from = noisy<char>(std::size_t{1} << 30, 64);
  const array<char> to{from.size};
  time_transpose(from, to);
  time_conversion<co::soa<>, co::aos<>>("AoS to SoA, 2^24 bodies", from, to);
  time_conversion<co::aos<>, co::soa<>>("SoA to AoS, 2^24 bodies", from, to);
  return all_right ? 0 : 1;
}

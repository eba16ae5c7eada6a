// Kernels compiled at run time. NVRTC needs no GPU.
#include <doctest/doctest.h>
#include <nvrtc.h>

#include <string>
#include <vector>

namespace {

struct compilation {
  bool succeeded;
  std::string log;
  std::string ptx;
};

compilation compile(const char* source, std::vector<const char*> options) {
  options.insert(options.end(), {"-default-device", "-I" COALESCE_SOURCE_DIR "/include",
                                 "-I" COALESCE_SOURCE_DIR "/include/coalesce/nvrtc", COALESCE_NVRTC_INCLUDES});
  options.push_back("--diag-suppress=186");  // a comparison in recent versions of Mp11
  nvrtcProgram program = nullptr;
  REQUIRE(nvrtcCreateProgram(&program, source, "kernel.cu", 0, nullptr, nullptr) == NVRTC_SUCCESS);
  compilation result{
      nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) == NVRTC_SUCCESS, {}, {}};

  const auto read = [&](auto get_size, auto get_text) {
    std::size_t size = 0;
    get_size(program, &size);
    std::vector<char> text(size + 1);
    get_text(program, text.data());
    return std::string(text.data());
  };
  result.log = read(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  if (result.succeeded) result.ptx = read(nvrtcGetPTXSize, nvrtcGetPTX);
  nvrtcDestroyProgram(&program);
  return result;
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

const char* const checked = R"(
#include <coalesce/check.hpp>
namespace co = coalescing;

extern "C" __global__ void transpose_tile(float* data) {
  __shared__ float tile[32][PITCH];
  tile[threadIdx.y][threadIdx.x] = data[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  static_assert(co::check(co::load<COALESCE_SHARED(tile)>(co::tx, co::ty).over(co::block<32, 32>)));
  data[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
})";

TEST_CASE("a good layout compiles without a warning, and a bad one is refused with its figures and its fix") {
  const compilation good = compile(checked, {"-DPITCH=33"});
  CHECK(good.log == "");
  CHECK(has(good.ptx, "ld.shared"));

  const compilation bad = compile(checked, {"-DPITCH=32"});
  INFO(bad.log);
  CHECK_FALSE(bad.succeeded);
  CHECK((has(bad.log, "bank_conflict<") && has(bad.log, "ways<32") && has(bad.log, "pad_rows_by<1")));
}

TEST_CASE("records, lambdas, advice and views") {
  const compilation result = compile(R"(
#include <coalesce/view.hpp>
namespace co = coalescing;
using namespace co::symbols;

static_assert(COALESCE_DETAIL_CTZ(1) == 0 && COALESCE_DETAIL_CTZ(3ULL << 62) == 62 && COALESCE_DETAIL_CTZ(48) == 4);
static_assert(COALESCE_DETAIL_CLZ(1) == 63 && COALESCE_DETAIL_CLZ(~0ULL) == 0 && COALESCE_DETAIL_CLZ(5ULL << 32) == 29);
static_assert(COALESCE_DETAIL_POPCOUNT(~0ULL) == 64 && COALESCE_DETAIL_POPCOUNT(0) == 0);
static_assert(COALESCE_DETAIL_POPCOUNT32(0x80f1) == 6);

struct Body { char kind; double mass; float x; };
COALESCE_RECORD(Body, kind, mass, x);
static_assert(co::offset_of<co::global<Body>>(1, co::field<&Body::x>) == 24 + 16);

constexpr auto pairs = co::load<co::shared<float[64]>>([](auto threadIdx) { return 2 * threadIdx.x; }).over(co::block<32>);
static_assert(co::conflict_degree(pairs) == 2 && co::advise(pairs).cured);

extern "C" __global__ void twice(float* values, int count) {
  constexpr auto size = co::param<'n', co::at_least<1>>;
  const auto n = co::bind(size, count);
  const auto all = co::view<co::global<float, co::extent_of<decltype(size)>>>(values, co::block<256>, co::grid_of(co::ceil_div(n, 256_c)));
  all.given(n % 256_c == 0_c)(bx * 256_c + tx) *= 2.0F;
})",
                                     {"-std=c++20"});
  CHECK(result.log == "");
  CHECK(has(result.ptx, "st.global"));
}

}  // namespace

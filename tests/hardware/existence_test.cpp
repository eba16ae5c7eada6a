// Atomics exist only for the types that a GPU can add, and buffers only at sizes that it can hold. The expected answers
// are those of the PTX ISA's `atom` and `red`, and of the programming guide's table of compute capabilities.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <coalesce/hardware/amd.hpp>

#include <array>

// Stand-ins with the names of the real types, and none of their conversions.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half {
  unsigned short bits;
};
struct __nv_bfloat16 {
  unsigned short bits;
};
// NOLINTEND(bugprone-reserved-identifier)
struct c10::Half {
  unsigned short x;
};
struct c10::BFloat16 {
  unsigned short x;
};

template <int Kind>
struct Brain {
  Brain(float);
  unsigned short bits;
};
template <>
struct coalescing::adds_as<Brain<1>> {
  using type = __nv_bfloat16;
};

namespace {

namespace co = coalescing;
using namespace co::symbols;

using half = __half;
template <class Number>
struct alignas(2 * sizeof(Number)) two {
  Number x, y;
};
template <class Number>
struct alignas(4 * sizeof(Number)) four {
  Number x, y, z, w;
};

struct Fixed {
  using value_type = float;
  int raw;
};

struct Sums {
  float weight;
  int count;
};
COALESCE_RECORD(Sums, weight, count);

constexpr auto one_warp = co::block<32>;

/// A description that makes no sense has no report.
template <class Access>
constexpr bool exists(Access /*access*/) {
  return co::detail::is_fine<co::detail::description_mistake<Access>>;
}

template <template <class...> class Space, class Element, class Target = decltype(co::sm_90)>
constexpr bool adds(Target target = {}) {
  return exists(co::reduction<Space<Element>>(tx).over(one_warp).on(target));
}

template <long long Bytes, template <class...> class Space = co::shared, class Target>
constexpr bool holds_exactly(Target target) {
  return exists(co::load<Space<char[Bytes]>>(tx).over(one_warp).on(target)) &&
         !exists(co::load<Space<char[Bytes + 1]>>(tx).over(one_warp).on(target));
}

template <class Layout, int Span, class... Place>
constexpr bool is_a_tma_layout(Place... place) {
  return exists(co::load<co::shared<short, co::tma_swizzled<Layout, Span>>>(place...).over(one_warp));
}

}  // namespace

TEST_CASE("vectors are added only in global memory, and from 9.0 on") {
  CHECK((adds<co::global, two<float>>() && adds<co::global, four<float>>() && adds<co::global, four<half>>()));
  CHECK_FALSE((adds<co::shared, two<float>>() || adds<co::shared, four<half>>()));
  CHECK_FALSE((adds<co::global, two<float>>(co::sm_89) || adds<co::global, four<half>>(co::sm_89)));
  CHECK_FALSE((adds<co::global, two<double>>() || adds<co::global, two<int>>() || adds<co::global, four<char>>()));
  CHECK_FALSE((adds<co::global, short>() || adds<co::global, Sums>()));
}

TEST_CASE("each format of halves has its first generation") {
  CHECK((adds<co::shared, half>(co::sm_70) && !adds<co::shared, half>(co::sm_61)));
  CHECK((adds<co::global, __nv_bfloat16>() && !adds<co::global, __nv_bfloat16>(co::sm_89)));
  CHECK((adds<co::shared, two<half>>(co::sm_60) && !adds<co::shared, two<half>>(co::sm_52)));
  CHECK((adds<co::global, two<__nv_bfloat16>>() && !adds<co::global, two<__nv_bfloat16>>(co::sm_89)));
}

TEST_CASE("a format is known by name or by the trait, and never by shape") {
  CHECK((adds<co::global, c10::Half>(co::sm_70) && adds<co::global, std::array<c10::Half, 2>>(co::sm_60)));
  CHECK((adds<co::global, c10::BFloat16>() && !adds<co::global, c10::BFloat16>(co::sm_89)));
  CHECK((adds<co::global, two<Brain<1>>>() && !adds<co::global, Brain<1>>(co::sm_89)));
  CHECK_FALSE((adds<co::global, Brain<0>>() || adds<co::global, two<Brain<0>>>()));

  struct Tagged {
    half x, y;
    int tag;
  };
  CHECK_FALSE((adds<co::global, Fixed>() || adds<co::global, Tagged>()));
  // It may be an add, which is a load and a swap of two wavefronts.
  CHECK(co::analyze(co::atomic<co::shared<Fixed[32]>>(tx).over(one_warp)).transactions == 3);
  CHECK(co::analyze(co::atomic<co::shared<two<half>[32]>>(tx).over(one_warp)).transactions == 3);
}

TEST_CASE("a width makes a vector of an atomic's operand") {
  constexpr auto pairs = co::reduction<co::global<float>>(tx * 2_c).width(8_c).over(one_warp);
  CHECK((exists(pairs) && !exists(pairs.on(co::sm_80))));
  CHECK_FALSE(exists(co::reduction<co::shared<float>>(tx * 2_c).width(8_c).over(one_warp)));
  CHECK_FALSE(exists(co::reduction<co::global<double>>(tx * 2_c).width(16_c).over(one_warp)));
  CHECK(exists(co::reduction<co::shared<two<float>>>(tx).width(4_c).over(one_warp)));
  // Two ints as one 64-bit add are a loop, of a load and a swap in each half-warp.
  using Ints = co::shared<int, co::aligned_to<8>>;
  CHECK(co::analyze(co::reduction<Ints>(tx * 2_c).width(8_c).over(one_warp)).transactions == 6);
}

TEST_CASE("each leaf of a record has its own atomic, and what cannot be added is exchanged") {
  CHECK(co::analyze(co::reduction<co::shared<Sums, co::soa<>>>(tx).over(one_warp)).transactions == 3 + 1);
  CHECK(co::analyze(co::atomic<co::shared<four<int>>>(tx).over(one_warp)).transactions == 4);
}

TEST_CASE("targets with equal rules are proved once, and the answer covers each") {
  constexpr auto read = co::load<co::shared<float[32]>>(tx).over(one_warp);
  CHECK(boost::mp11::mp_size<co::detail::distinct_jobs<decltype(read.on(co::sm_90, co::sm_80, co::sm_120))>>::value ==
        1);
  CHECK(co::analyze(read.on(co::sm_90, co::sm_80)).basis == co::basis::published);
  CHECK(co::analyze(read.on(co::sm_90, co::sm_13, co::sm_80)).worst.transactions == 2);  // one for each half-warp
  CHECK_FALSE(exists(co::load<co::shared<char[100 * 1024]>>(tx).over(one_warp).on(co::sm_80, co::sm_86)));
}

TEST_CASE("a buffer fits the most that a block can opt in to") {
  CHECK(holds_exactly<16384>(co::sm_13));
  CHECK(holds_exactly<49152>(co::sm_61));
  CHECK(holds_exactly<65536>(co::sm_75));
  CHECK(holds_exactly<163 * 1024>(co::sm_80));
  CHECK(holds_exactly<99 * 1024>(co::sm_88));
  CHECK(holds_exactly<227 * 1024>(co::sm_110));
  CHECK(holds_exactly<99 * 1024>(co::sm_120));
  CHECK(holds_exactly<65536>(co::cdna3));
  CHECK(holds_exactly<65536, co::constant>(co::sm_90));
}

TEST_CASE("a tensor map's rows are no longer than its swizzle") {
  CHECK((is_a_tma_layout<co::row_major<512, 64>, 128>(0_c, tx) && !is_a_tma_layout<co::row_major<8, 64>, 64>(0_c, tx)));
  CHECK_FALSE(is_a_tma_layout<co::col_major<128, 8>, 128>(tx, 0_c));
  CHECK(is_a_tma_layout<co::tiled<64, 128, 64, 64>, 128>(0_c, tx));
  CHECK(is_a_tma_layout<co::row_major<2, 64, 64>, 128>(1_c, 0_c, tx));
  CHECK(is_a_tma_layout<co::row_major<4096>, 128>(tx));
}

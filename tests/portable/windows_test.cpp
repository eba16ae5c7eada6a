// Each part of the library on the portable path, after the macros of windows.h. .ci/windows runs this with the real
// windows.h and a `long` of 32 bits.
#include <doctest/doctest.h>

#define COALESCE_DETAIL_PORTABLE 1
#include "windows_macros.hpp"

// These come first, since the other headers set `min` and `max` aside for all that they include.
#include <coalesce/verify.hpp>
#include <coalesce/view.hpp>

#include <coalesce/explain.hpp>
#include <coalesce/forecast.hpp>
#include <coalesce/interop/hana.hpp>
#include <coalesce/interop/hopper.hpp>
#include <coalesce/tally.hpp>

#include "checks.hpp"

TEST_CASE("the macros are as they were") {
  const small letter = 'a';
  CHECK(max(letter, min('b', 'c')) == 'b');
}

TEST_CASE("counts, sizes and offsets pass 32 bits") {
  constexpr long long blocks = 1LL << 30;  // of 8 warps, each of 4 sectors
  constexpr co::report all =
      co::analyze(co::load<co::global<float>>(bx * 256_c + tx).over(co::block<256>, co::grid<blocks>));
  CHECK(all.transactions == blocks * 32);

  constexpr auto start = co::param<'s', co::at_most<(1LL << 40)>>;
  constexpr auto access = co::load<co::global<float>>(start + tx).over(co::block<32>);
  CHECK(co::tally(access, co::bind(start, 1LL << 35)).transactions == 4);
  CHECK(co::tally(access, co::bind(start, (1LL << 35) + 1)).transactions == 5);
  CHECK_THROWS_WITH(co::verify(access, co::bind(start, 1LL << 41)), doctest::Contains("2199023255552"));
  CHECK(co::bytes_needed<co::global<float, co::extent_of<decltype(start)>>>(co::bind(start, 1LL << 35)) == 1LL << 37);
}

TEST_CASE("a view places a record's fields") {
  alignas(256) float memory[64] = {};
  co::host_view<co::global<Point[32], co::soa<>>>(static_cast<void*>(memory))(3).y = 5;
  CHECK(memory[32 + 3] == 5);
}

TEST_CASE("an explanation names the fault and the fix") {
  const std::string text = co::explanation_of(column<Plain>).text();
  CHECK(text.find("32-way bank conflict") != std::string::npos);
  CHECK(text.find("co::padded<co::row_major<32, 32>, 1>") != std::string::npos);
}

TEST_CASE("a forecast of 8 GiB takes about the time of the H100's bandwidth") {
  constexpr auto read = co::load<co::global<const float[], co::aligned_to<256>>>((bx * 256_c + tx) * 4_c).width(16_c);
  const co::estimate it = co::forecast(read.over(co::block<256>, co::grid<(1 << 21)>), co::h100);
  CHECK(it.microseconds == doctest::Approx(8.59e9 / 3.35e6).epsilon(0.25));
}

TEST_CASE("a name is read from a signature in MSVC's form") {
  const auto name_in = [](const char* signature) { return std::string(co::detail::argument_in(signature).data()); };
  CHECK(name_in("auto __cdecl coalescing::detail::type_name<float>(void)") == "float");
  CHECK(name_in("auto __cdecl coalescing::detail::type_name<struct coalescing::padded<struct "
                "coalescing::row_major<32,32>,1> >(void)") == "co::padded<co::row_major<32,32>,1>");
  CHECK(name_in("auto __cdecl coalescing::detail::type_name<class `anonymous-namespace'::subclass *>(void)") ==
        "subclass *");
}

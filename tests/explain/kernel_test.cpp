// What `explain` says of a sequence, and of its time.
#include <doctest/doctest.h>

#include <coalesce/explain.hpp>

namespace co = coalescing;
using namespace co::symbols;
using doctest::Contains;

namespace {

/// With each run of blanks and line breaks as one blank.
doctest::String flowed(const std::string& text) {
  std::string out;
  for (const char letter : text)
    if (const bool blank = letter == ' ' || letter == '\n'; !blank || (!out.empty() && out.back() != ' '))
      out += blank ? ' ' : letter;
  return out.c_str();
}

}  // namespace

TEST_CASE("a race, and a fix that suits all steps") {
  using Tile = co::shared<float[32][32], co::aligned_to<16>>;
  const co::kernel_explanation it = co::explanation_of(
      co::sequence(co::store<Tile>(tx / 8_c, tx % 8_c * 4_c).width(16_c), co::load<Tile>(lane % 8_c, warp))
          .over(co::block<256>),
      "a <b>");
  const doctest::String text = flowed(it.text());
  CHECK(text == Contains("Put __syncthreads() between them, such as before step 1."));
  CHECK(text == Contains("steps step 1, LDS: 8-way bank conflict step 0, STS.128: conflict-free"));
  CHECK(text == Contains("Pad each row by 4 elements."));
  CHECK(flowed(it.json()) == Contains(R"({"name":"a \u003cb>","races":{"verdict":"refuted")"));
  CHECK(flowed(it.html("a <b>")) == Contains("<h1>a &#60;b&#62;</h1><p>A race: "));
  CHECK(it.step(1).tile_svg().has_value());
  CHECK_THROWS_AS(it.step(2), std::out_of_range);
}

TEST_CASE("steps are ranked by time and not by sectors, and a free excess is called so") {
  constexpr auto i = bx * 256_c + tx;
  constexpr auto read = co::load<co::global<const float>>(i * 5_c + co::loop<'f', 0, 5>);
  constexpr auto write = co::store<co::global<float>>(i * 8_c + co::loop<'f', 0, 8, 4>);
  const auto blocks = co::bind(co::grid_dim_x, 1 << 16);
  const doctest::String text =
      flowed(co::explanation_of(co::sequence(read, write).over(co::block<256>, co::any_grid), co::h100, blocks).text());
  CHECK(text == Contains("an estimate of memory time, not a proof"));
  CHECK(text == Contains("steps step 1, STG"));
  CHECK(text == Contains("This excess costs about"));
  CHECK(text == Contains("the kernel then takes about"));
  CHECK(flowed(co::explanation_of(read.over(co::block<256>, co::any_grid), co::h100, blocks).text()) ==
        Contains("This excess is free: the kernel is limited by DRAM"));
}

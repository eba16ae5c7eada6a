// Each promise that a debug build verifies, kept and then broken.
#define COALESCE_VERIFY 1
#include <device/child_process.hpp>
#include <device/simulation.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

constexpr auto one_warp = co::block<32>;
alignas(256) float memory[4096];
using Floats = co::global<float[4096]>;

template <class Buffer = Floats, class... Settings>
auto in_one_warp(Settings... settings) {
  become_thread({2}, {32}, {0, 0, 0}, {0, 0, 0});
  return co::view<Buffer>(memory, one_warp, settings...);
}

}  // namespace

TEST_CASE("the block's shape") {
  require_broken("the block is 32 x 2 x 1", [](bool wrong) {
    become_thread({}, {32, wrong ? 2 : 4}, {0, 0, 0}, {0, 0, 0});
    co::view<Floats>(memory, co::one_of(one_warp, co::block<32, 4>))(tx) = 1;
  });
}

TEST_CASE("a grid no larger than stated") {
  require_broken("the grid is 5 x 1 x 1", [](bool wrong) {
    become_thread({wrong ? 5 : 3}, {32}, {0, 0, 0}, {0, 0, 0});
    co::view<Floats>(memory, one_warp, co::grid<4>)(tx) = 1;
  });
}

TEST_CASE("the very grid where its size enters the index") {
  require_broken("grid_dim_x is 2, but was stated as 4", [](bool wrong) {
    if (wrong) in_one_warp(co::grid<4>)(co::grid_dim_x * 8_c + tx) = 1;
    in_one_warp(co::grid<2>)(co::grid_dim_x * 8_c + tx) = 1;
  });
}

TEST_CASE("a grid_of that stands in for a guard") {
  constexpr auto size = co::param<'n', co::at_least<32>, co::multiple_of<32>>;
  require_broken("the grid is 2 x 1 x 1, but grid_of gives 3 x 1 x 1", [=](bool wrong) {
    const auto n = co::bind(size, wrong ? 96 : 64);
    in_one_warp<co::global<float, co::extent_of<decltype(size)>>>(co::grid_of(n / 32_c))(bx * 32_c + tx) = 1;
  });
}

TEST_CASE("a fact that relates sizes") {
  require_broken("the sizes do not meet a fact", [](bool wrong) {
    const auto rows = co::bind(co::param<'h', co::at_least<1>>, wrong ? 129 : 128);
    const auto columns = co::bind(co::param<'w', co::at_least<32>, co::multiple_of<32>>, 32);
    in_one_warp().given(rows * columns <= 4096_c)((rows - 1_c) * columns + tx) = 1;
  });
}

TEST_CASE("rows fit their pitch") {
  using Image = co::global<float, co::pitched<'p'>, co::extent<'h'>, co::extent<'w'>>;
  require_broken("a row of 33 is longer than the pitch, 32", [](bool wrong) {
    co::host_view<Image>(memory, co::bind(co::param<'p'>, 32), co::bind(co::param<'w'>, wrong ? 33 : 32))(0, 0) = 1;
  });
}

TEST_CASE("a value's range") {
  require_broken("'n' is 65, but its facts say from 0 to 64", [](bool wrong) {
    in_one_warp().when(tx < co::bind(co::param<'n', co::at_most<64>>, wrong ? 65 : 64))(tx) = 1;
  });
}

TEST_CASE("a value's multiple") {
  require_broken("'n' is 12, but its facts say 0 plus a multiple of 8", [](bool wrong) {
    in_one_warp()(co::bind(co::param<'n', co::multiple_of<8>, co::at_most<64>>, wrong ? 12 : 16) + tx) = 1;
  });
}

TEST_CASE("a turn of a loop") {
  require_broken("'j' is 48, which is no turn",
                 [](bool wrong) { in_one_warp()(co::bind(co::loop<'j', 0, 128, 32>, wrong ? 48 : 96) + tx) = 1; });
}

TEST_CASE("one name in the buffer and in the guard") {
  require_broken("'n' is both 20 and 30", [](bool wrong) {
    const auto view = in_one_warp<co::global<float, co::extent<'n'>>>(co::bind(co::param<'n'>, 20));
    view.when(tx < co::bind(co::param<'n'>, wrong ? 30 : 20))(tx) = 1;
  });
}

TEST_CASE("nested loops of one name") {
  require_broken("'j' is both 0 and 1", [](bool wrong) {
    for (auto outer : co::each(co::loop<'j', 0, 2>))
      for (auto inner : co::each(co::loop<'j', 0, 2>))
        if (wrong || co::value_of(inner) == co::value_of(outer)) in_one_warp()(tx * (outer - inner + 1_c)) = 1;
  });
}

TEST_CASE("a value bound to an expression") {
  require_broken("1 is bound to an expression whose value is 0",
                 [](bool wrong) { in_one_warp()(co::bind(lane, wrong ? 1 : 0)) = 1; });
}

TEST_CASE("a pointer's alignment") {
  require_broken("the base is 4 bytes past a multiple of 256", [](bool wrong) {
    become_thread({}, {32}, {0, 0, 0}, {0, 0, 0});
    co::view<Floats>(memory + (wrong ? 1 : 64), one_warp)(tx) = 1;
  });
}

TEST_CASE("an unchecked index") {
  require_broken("index 8 is outside its extent, 8",
                 [](bool wrong) { co::host_view<co::global<float[4][8]>>(memory)(1, wrong ? 8 : 7) = 1; });
}

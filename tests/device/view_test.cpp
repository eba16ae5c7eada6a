// Views on the host's simulated threads, against plain indexing.
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <numeric>
#include <vector>

namespace co = coalescing;
using namespace co::symbols;

namespace {

constexpr auto one_warp = co::block<32>;

struct alignas(256) Floats {
  float at[4096];
  Floats() { std::iota(at, at + 4096, 0.0F); }
};

struct alignas(16) Four {
  float v[4];
};

}  // namespace

TEST_CASE("a ragged transpose through a swizzled tile") {
  using Tile = co::shared<float, co::swizzled<co::row_major<32, 32>, 5, 0, 5>>;
  using Matrix = co::global<float, co::pitched<'p', co::multiple_of<8>>, co::extent<'n'>, co::extent<'n'>>;
  constexpr auto block = co::block<32, 8>;
  const auto n = co::bind(co::param<'n'>, 45);
  const auto pitch = co::bind(co::param<'p', co::multiple_of<8>>, 48);
  Floats in, out;
  co::storage<Tile> storage{};
  simulate(
      {2, 2}, {32, 8},
      [&] {
        const auto from = co::view<Matrix>(in.at, block, pitch, n).given(n <= pitch);
        for (auto j : co::each(co::loop<'j', 0, 32, 8>)) {
          const auto row = by * 32_c + ty + j;
          const auto column = bx * 32_c + tx;
          co::view(storage, block)(ty + j, tx) = from.when(row < n && column < n)(row, column);
        }
      },
      [&] {
        const auto to = co::view<Matrix>(out.at, block, pitch, n).given(n <= pitch).window(bx * 32_c, by * 32_c);
        for (auto j : co::each(co::loop<'j', 0, 32, 8>))
          to.when(bx * 32_c + ty + j < n).when(by * 32_c + tx < n)(ty + j, tx) = co::view(storage, block)(tx, ty + j);
      });
  for (int i = 0; i < 4096; ++i) REQUIRE(out.at[i] == (i / 48 < 45 && i % 48 < 45 ? i % 48 * 48 + i / 48 : i));
}

TEST_CASE("a copy keeps the value that was read") {
  Floats data;
  become_thread({}, {32}, {0, 0, 0}, {3, 0, 0});
  const auto view = co::view<co::global<float[4096]>>(data.at, one_warp);
  auto before = view(tx);
  view(tx) = view(tx + 32_c);
  CHECK(float{before} == 3);
  CHECK(data.at[3] == 35);

  // Both sides have one type here, which must not make it a plain copy of the object.
  view(tx) = before;
  CHECK(data.at[3] == 3);
}

TEST_CASE("compound assignments and atomics") {
  alignas(256) int cell[32] = {100};
  become_thread({}, {32}, {0, 0, 0}, {0, 0, 0});
  const auto view = co::view<co::global<int[32]>>(cell, one_warp);
  int plain = 100;
  const auto both = [&](auto update) {
    update([&]() -> int& { return plain; });
    update([&] { return view(tx); });
    CHECK(cell[0] == plain);
  };
  both([](auto at) { at() += 7, at() *= 3, at() -= 2, at() /= 2, at() %= 100; });
  both([](auto at) { at() <<= 4, at() |= 3, at() ^= 0x55, at() &= 0x1fe, at() >>= 1; });
  both([](auto at) { ++at(), at()++, at()++, --at(), at() *= 1.5, at()--; });

  cell[0] = 5;
  view(tx).atomic_add(2);
  view(tx).atomic_increment();
  CHECK(view(tx).fetch_add(2) == 8);
  CHECK(view(tx).fetch_min(6) == 10);
  CHECK(view(tx).fetch_max(12) == 6);
  CHECK(view(tx).fetch_and(5) == 12);
  CHECK(view(tx).fetch_or(3) == 4);
  CHECK(view(tx).fetch_xor(1) == 7);
  CHECK(view(tx).exchange(9) == 6);
  CHECK(view(tx).compare_and_swap(8, 1) == 9);
  CHECK(view(tx).compare_and_swap(9, 1) == 9);
  CHECK(cell[0] == 1);
}

TEST_CASE("a thread that fails a guard reads zero, writes nothing, and computes no index") {
  Floats data;
  simulate({}, {32}, [&] {
    const auto first = co::when(tx > 0_c && tx < 9_c);
    const auto view = co::view<co::global<float[4096]>>(data.at, one_warp, first, co::max_excess<4>);
    CHECK(view(64_c / tx) == (first ? 64 / co::value_of(tx) : 0));
    CHECK((view.load_pointer(tx) != nullptr) == bool{first});
    view(tx + 128_c) = -1;
    view(tx + 256_c).atomic_add(1);
  });
  for (int i = 0; i < 32; ++i) {
    CHECK(data.at[128 + i] == (i > 0 && i < 9 ? -1 : 128 + i));
    CHECK(data.at[256 + i] == 256 + i + (i > 0 && i < 9 ? 1 : 0));
  }
}

TEST_CASE("slices, windows, vectors, pointers and another type") {
  using Stages = co::shared<float, co::row_major<2, 4, 128>, co::aligned_to<16>>;
  static_assert(sizeof(co::storage<Stages>) == 4096 && alignof(co::storage<Stages>) == 16);
  co::storage<Stages> storage{};
  float(&plain)[2][4][128] = reinterpret_cast<float(&)[2][4][128]>(storage);
  become_thread({}, {32}, {0, 0, 0}, {5, 0, 0});
  const auto stages = co::view(storage, one_warp);
  const auto k = co::bind(co::param<'k'>, 7);

  const auto stage = stages.slice(k % 2_c);
  co::as<Four>(stage)(2_c, tx * 4_c) = {{1, 2, 3, 4}};
  CHECK(stage.store_pointer(2_c, tx) == &plain[1][2][5]);
  CHECK(stage.window(1_c, 16_c).slice(1_c).window(1_c)(tx) == 3);
  CHECK(stages.unchecked(1, 2, tx * 4_c + 3_c) == 4);
  CHECK(Four(co::as<Four>(stages)(1_c, 2_c, tx * 4_c)).v[1] == 2);
  CHECK(co::view<co::shared<unsigned[1024]>>(storage, one_warp)(tx + 783_c) == 0x3f800000U);
}

TEST_CASE("an index read from memory") {
  alignas(256) unsigned char symbols[32] = {7, 7, 200};
  alignas(256) int counts[256] = {};
  simulate({}, {32}, [&] {
    const auto symbol =
        co::bind(co::data<'s', co::at_most<255>>, co::view<co::global<unsigned char[32]>>(symbols, one_warp)(tx));
    co::view<co::global<int[256]>>(counts, one_warp, co::max_transactions<32>)(symbol).atomic_increment();
  });
  CHECK((counts[0] == 29 && counts[7] == 2 && counts[200] == 1));
}

TEST_CASE("each takes the turns of a plain for") {
  become_thread({}, {32}, {0, 0, 0}, {3, 0, 0});
  const auto turns = [](auto loop) {
    std::vector<long long> all;
    for (auto i : co::each(loop)) all.push_back(co::value_of(i));
    return all;
  };
  using list = std::vector<long long>;
  const auto signed_step = [](int step) { return co::bind(co::param<'s', co::at_least<-9>>, step); };
  CHECK(turns(co::loop<'i', 1, 8, 3>) == list{1, 4, 7});
  CHECK(turns(co::loop<'i', 4, -1, -2>) == list{4, 2, 0});
  CHECK(turns(co::range<'i'>(tx, 70_c, 32_c)) == list{3, 35, 67});
  CHECK(turns(co::range<'i'>(tx, 3_c)).empty());
  CHECK(turns(co::range<'i'>(tx, 0_c, signed_step(-2))) == list{3, 1});
  CHECK(turns(co::range<'i'>(tx, 6_c, signed_step(2))) == list{3, 5});
  // The step past the last turn leaves an int.
  CHECK(turns(co::loop<'i', 2147483000, 2147483647, 500>) == list{2147483000, 2147483500});
}

TEST_CASE("lanes and warps follow the block's shape") {
  simulate({}, {12, 5, 3}, [next = 0]() mutable {
    constexpr auto block = co::block<12, 5, 3>;
    CHECK(co::value_of(co::thread_index, block) == next);
    CHECK(co::value_of(lane, block) == next % 32);
    CHECK(co::value_of(warp) == next / 32);
    ++next;
  });
}

TEST_CASE("regions of dynamic shared memory start where their elements may") {
  using Sums = co::shared<float[14]>;
  using Vectors = co::shared<Four[32]>;
  using Scratch = co::dynamic_shared<Sums, Vectors, co::shared<char[3]>, co::shared<char[8], co::aligned_to<32, 4>>>;
  static_assert(co::region_offset<Scratch, 1>() == 64 && co::region_offset<Scratch, 2>() == 576);
  static_assert(co::region_offset<Scratch, 3>() == 580 && co::bytes_needed<Scratch>() == 588);

  using Open = co::dynamic_shared<co::shared<float, co::extent<'w', co::at_most<32>>>, Vectors>;
  for (int warps = 0; warps <= 32; ++warps) {
    const auto count = co::bind(co::param<'w', co::at_most<32>>, warps);
    CHECK(co::bytes_needed<Open>(count) == (warps + 3) / 4 * 16 + 512);
    Floats memory;
    co::detail::views::simulated_shared_memory = reinterpret_cast<char*>(memory.at);
    become_thread({}, {32}, {0, 0, 0}, {2, 0, 0});
    CHECK(Four(co::view(co::region<Open, 1>(count), one_warp)(tx)).v[0] == (warps + 3) / 4 * 4 + 8);
  }
}

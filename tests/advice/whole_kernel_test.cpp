// Fixes and advice for the steps of a sequence, and for layouts that may not change.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <coalesce/layout/offset_of.hpp>
#include <set>

using namespace coalescing;

namespace {

template <class Change, class Fix>
constexpr bool is(Fix fix) {
  return std::is_same_v<typename Fix::change, Change> && fix.found;
}

template <class Change, class Fix>
constexpr bool cures_by(Fix fix) {
  return is<Change>(fix) && fix.cures;
}

constexpr auto i = bx * 128_c + tx;
constexpr auto q = loop<'q', 0, 19>;
constexpr auto n = param<'n'>;

template <class Described>
constexpr auto on_any_grid(Described it) {
  return it.over(block<128>, any_grid);
}

/// For buffers that have no extent.
template <class Described>
constexpr auto fix_of_cost(Described it) {
  return fix_of(it, lenient);
}

struct Pixel {
  unsigned char r, g, b;
};

}  // namespace

TEST_CASE("a fix for one read keeps the vectors of the fill whole") {
  using Tile = shared<float[32][32], aligned_to<16>>;
  constexpr auto fill = store<Tile>(tx / 8_c, tx % 8_c * 4_c).width(16_c);
  constexpr auto read = load<Tile>(lane % 8_c, warp);
  static_assert(is<why::pad_rows_by<1>>(fix_of(read.over(block<256>))));
  constexpr auto fix = fix_of(sequence(fill, sync_threads, read).over(block<256>));
  static_assert(cures_by<why::pad_rows_by<4>>(fix) && fix.step == 1 && !fix.changes_stored_format && check(fix.fixed));

  // Where the fill takes the memory for another type, no layout is offered.
  using Named = shared<float[32][32], aligned_to<16>, named<'T'>>;
  CHECK(
      !fix_of(sequence(store<shared<double[512], named<'T'>>>(tx), sync_threads, rebind<Named>(read)).over(block<256>))
           .found);
}

TEST_CASE("two changes where neither cures alone") {
  using Operand = shared<float[8][128], aligned_to<16>>;
  constexpr auto sgemm = sequence(store<Operand>(warp, lane * 4_c).width(16_c), sync_threads,
                                  load<Operand>(loop<'k', 0, 8>, tx % 16_c * 8_c + loop<'m', 0, 8>));
  CHECK(cures_by<why::together<why::use_vectors<why::name<'m'>, why::width<16>>,
                               why::use_layout<swizzled<row_major<8, 128>, 1, 2, 3>>>>(fix_of(sgemm.over(block<256>))));
  CHECK(cures_by<why::together<why::use_layout<flat_aosoa<19, 32>>, why::round_up<why::name<'n'>, multiple_of<8>>>>(
      fix_of_cost(on_any_grid(sequence(load<global<float>>((by * n + i) * 19_c + q))))));
}

TEST_CASE("a buffer that takes another's type stays apart from it") {
  using Padded = shared<float, padded<row_major<32, 32>, 1>>;
  CHECK(cures_by<why::pad_rows_by<1>>(
      fix_of(sequence(store<Padded>(ty, tx), load<shared<float[32][32]>>(tx, ty)).over(block<32, 8>))));
}

TEST_CASE("threads are renumbered only if all steps gain or lose nothing") {
  using In = global<const float>;
  using Out = global<float>;
  constexpr auto down = tx * 1024_c + ty;
  CHECK(cures_by<why::swap_x_and_y>(fix_of_cost(sequence(load<In>(down), store<Out>(down)).over(block<32, 32>))));
  CHECK(cures_by<why::stage_through_shared>(
      fix_of_cost(sequence(load<In>(ty * 1024_c + tx), store<Out>(down)).over(block<32, 8>))));
  using Cells = shared<int[32][33]>;
  constexpr auto by_warps = sequence(store<Cells>(ty, tx), sync_warp, load<Cells>(ty, tx ^ 1_c), store<Out>(down));
  CHECK(cures_by<why::stage_through_shared>(fix_of_cost(by_warps.over(block<32, 32>))));
}

TEST_CASE("a thread keeps its cell") {
  using Split = why::use_layout<flat_aosoa<19, 32>>;
  constexpr auto fix = fix_of_cost(on_any_grid(load<global<float>>(i * 19_c + q).when(i < n)));
  static_assert(cures_by<Split>(fix) && fix.changes_stored_format);
  using Cells = global<float>;
  static_assert(cures_by<Split>(
      fix_of_cost(on_any_grid(sequence(load<Cells>(i * 19_c + q), store<Cells>(i * 19_c + q)).repeated(q)))));
  static_assert(
      cures_by<Split>(fix_of_cost(on_any_grid(sequence(load<Cells>(i * 19_c), load<Cells>(i * 19_c + 5_c))))));
  static_assert(
      is<why::use_layout<col_major<128, 19>>>(fix_of_cost(load<global<float[128][19]>>(tx, q).over(block<128>))));
  static_assert(advise(on_any_grid(load<Cells>(i * 19_c + q))).cured);

  using Bytes = global<char, flat_aosoa<3, 4, row_major<30>>>;
  CHECK((offset_of<Bytes>(3) == 1 && offset_of<Bytes>(1) == 4 && offset_of<Bytes>(12) == 12 &&
         size_in_bytes<Bytes> == 36));
  std::set<long long> places;
  for (int at = 0; at < 30; ++at) places.insert(offset_of<Bytes>(at));
  CHECK((places.size() == 30 && *places.rbegin() < 36));
}

TEST_CASE("a fixed layout is staged, peeled, or moved in narrower parts") {
  constexpr auto staged = fix_of_cost(on_any_grid(load<global<Pixel, fixed_layout>>(i)));
  static_assert(cures_by<why::stage_through_shared>(staged) && !staged.changes_stored_format);
  static_assert(
      cures_by<why::stage_through_shared>(fix_of_cost(on_any_grid(load<global<float, fixed_layout>>(i * 19_c + q)))));
  static_assert(!advise(load<global<float[128][19], fixed_layout>>(tx, q).over(block<128>)).cured);

  using Bytes = global<unsigned char, fixed_layout>;
  static_assert(is<why::stage_through_shared>(
      fix_of_cost(on_any_grid(sequence(store<Bytes>(2_c * i), store<Bytes>(2_c * i + 1_c))))));
  static_assert(!fix_of_cost(on_any_grid(sequence(store<Bytes>(3_c * i), store<Bytes>(3_c * i + 1_c)))).found);

  using Peel = why::peel_a_head_up_to<why::bytes<32>>;
  using Window = global<float, fixed_layout>;
  constexpr auto start = param<'s'>;
  static_assert(cures_by<Peel>(fix_of_cost(on_any_grid(load<Window>(start + i)))));
  static_assert(
      cures_by<Peel>(fix_of_cost(on_any_grid(load<global<float, aligned_to<4>, fixed_layout>>(4_c * i).width(16_c)))));
  static_assert(
      cures_by<Peel>(fix_of_cost(on_any_grid(sequence(load<Window>(i + 3_c), store<global<float>>(i + 11_c))))));

  // Peeling would move the other step off its sector.
  constexpr auto narrow = fix_of_cost(
      on_any_grid(sequence(load<Window>(4_c * i + 2_c).width(16_c), store<global<float>>(4_c * i).width(16_c))));
  CHECK((is<why::use_narrower<why::width<8>>>(narrow) && !narrow.cures));
  CHECK(analyze(narrow.fixed).steps[0].aligned);
}

TEST_CASE("the copy engine's bytes get only the engine's swizzles, however they are spelt") {
  constexpr auto rows =
      load_matrix<shared<short[64][64], aligned_to<1024>, for_copy_engine>, 4>(lane, 0_c).over(block<32>);
  static_assert(cures_by<why::use_engine_layout<tma_swizzled<row_major<64, 64>, 128>>>(fix_of(rows)) &&
                advise(rows).cured);

  constexpr auto pairs = store<shared<float[64][32]>>(lane / 4_c, lane % 4_c * 2_c).width(8_c).over(block<32>);
  using ByHand = swizzled<row_major<64, 32>, 3, 2, 3>;
  static_assert(advise(rebind<shared<float, ByHand, aligned_to<128>>>(pairs)).cured);
  constexpr auto on_the_engine = rebind<shared<float, ByHand, aligned_to<1024>>>(pairs);
  static_assert(!advise(on_the_engine).cured);
  CHECK(cures_by<why::use_engine_layout<tma_swizzled<tiled<64, 32, 64, 8>, 32>>>(fix_of(on_the_engine)));
  CHECK(!fix_of(rebind<shared<float, ByHand, aligned_to<1024>, fixed_layout>>(pairs)).found);
}

TEST_CASE("a constant table moves to shared memory, and a race gets its barrier") {
  static_assert(cures_by<why::copy_to_shared<row_major<32>>>(fix_of(load<constant<float[32]>>(tx).over(block<32>))));
  constexpr auto looked_up = fix_of(load<constant<float[256]>>(data<'k', at_most<255>>).over(block<32>));
  CHECK((is<why::copy_to_shared<row_major<256>>>(looked_up) && !looked_up.cures));
  using Cells = shared<int[64]>;
  CHECK(cures_by<why::put_sync_threads_before<why::step<1>>>(
      fix_of(sequence(store<Cells>(tx), load<Cells>(63_c - tx)).over(block<64>))));
  CHECK(!fix_of(store<Cells>(tx).over(block<64>)).found);
}

TEST_CASE("padding that is part of the array's type") {
  using Tile = shared<short[2][4][136], aligned_to<16>>;
  constexpr auto h = loop<'h', 0, 2>;
  constexpr auto stage = store<Tile>(warp, lane / 8_c, lane % 8_c * 16_c + h * 8_c).width(16_c).over(block<64>);
  constexpr auto read = load<Tile>(warp, h * 2_c + lane / 16_c, lane % 16_c * 8_c).width(16_c).over(block<64>);
  using Cured = swizzled<row_major<2, 4, 128>, 1, 3, 3>;
  constexpr auto told = advise(stage, read, padding_columns<8>);
  static_assert(told.cured && told.extra_bytes == -128 &&
                std::is_same_v<decltype(told)::buffer, shared<short, Cured, aligned_to<16>>>);

  constexpr auto kernel = sequence(stage, sync_warp, read);
  constexpr auto found = advise(kernel);
  static_assert(found.cured && std::is_same_v<decltype(found)::buffer_of_step<1>, decltype(told)::buffer> &&
                check(found.sequence));
  CHECK((found.before.excess() == 16 && found.after.excess() == 0));
  CHECK(cures_by<why::use_layout<Cured>>(fix_of(kernel)));
}

TEST_CASE("advice for a sequence covers each buffer") {
  using First = shared<float[16][16], named<'A'>>;
  using Second = shared<float[16][16], named<'B'>>;
  constexpr auto both = advise(
      sequence(store<First>(ty, tx), store<Second>(tx, ty), sync_threads, load<First>(tx, ty)).over(block<16, 16>));
  static_assert(both.cured && check(both.sequence));
  CHECK((both.before.excess() == 2 * 56 && both.extra_bytes == 0));
}

TEST_CASE("a rounder size is carried by its name, though another order of dimensions lists the sizes differently") {
  constexpr auto m = param<'m'>;
  using Matrix = global<float, row_major_of<decltype(m), decltype(n)>>;
  constexpr auto fix = fix_of_cost(on_any_grid(sequence(load<Matrix>(i, by).when(i < m && by < n))));
  CHECK(cures_by<why::together<why::use_layout<col_major_of<decltype(m), decltype(n)>>,
                               why::round_up<why::name<'m'>, multiple_of<8>>>>(fix));
}

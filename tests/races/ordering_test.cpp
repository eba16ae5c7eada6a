// Global races, copies in flight and unwritten memory, through the public interface. Each answer was worked out by hand
// from the kernel that it describes.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>

namespace {

namespace co = coalescing;
namespace why = co::why;
using namespace co::symbols;
using co::load, co::sequence, co::store;

using Floats = co::global<float>;
using Cells = co::shared<float[256]>;
constexpr auto block = co::block<256>;
constexpr auto tile_block = co::block<32, 8>;
constexpr auto sync = co::sync_threads;
constexpr auto n = co::param<'n'>;
constexpr auto w = co::param<'w'>;
constexpr auto h = co::param<'h'>;
constexpr auto k = co::range<'k'>(0_c, n);
constexpr auto i = bx * 256_c + tx;
constexpr auto x = bx * 32_c + tx;
constexpr auto y = by * 8_c + ty;

template <class Index>
constexpr auto update(Index index) {
  return sequence(load<Floats>(index), store<Floats>(index));
}

template <class Kernel, class Block = decltype(block)>
constexpr co::race race_in(Kernel kernel, Block shape = block) {
  return co::race_of(kernel.over(shape, co::any_grid));
}
template <class... Arguments>
constexpr bool is_proved(Arguments... arguments) {
  return race_in(arguments...).verdict == co::verdict::proved;
}

/// What `check` says of races and unwritten memory; `void` if it passes.
template <class Kernel>
using fault_of = typename decltype(co::detail::describe_ordering<Kernel>())::type;

template <class Kernel>
constexpr bool is_sound(Kernel /*kernel*/) {
  return std::is_void_v<fault_of<Kernel>>;
}
template <long long... Indices, class Kernel>
constexpr bool reads_unwritten(Kernel /*kernel*/) {
  return co::detail::mp::mp_contains<fault_of<Kernel>, why::element<Indices...>>::value;
}
template <class Cure, class Kernel>
constexpr bool is_cured_by(Kernel /*kernel*/) {
  return co::detail::mp::mp_contains<fault_of<Kernel>, Cure>::value;
}

constexpr int reversed(int index) { return index % 16 * 16 + index / 16; }

template <int Stages, int Pending>
constexpr auto ring() {
  using Ring = co::shared<float[Stages][256]>;
  constexpr auto fetch = [](auto tile) {
    const auto copy =
        co::copy_async(store<Ring>(tile % co::c<Stages>, tx), load<co::global<const float>>(tile * 256_c + tx));
    return sequence(copy.when(tile < n), co::commit_copies);
  };
  constexpr auto first = co::loop<'f', 0, Stages - 1>;
  constexpr auto turn =
      sequence(co::wait_copies<Pending>, sync, fetch(k + co::c<Stages - 1>), load<Ring>(k % co::c<Stages>, 255_c - tx));
  return sequence(fetch(first).repeated(first), turn.repeated(k)).over(block);
}

}  // namespace

TEST_CASE("everyday indices into global memory are proved at every size") {
  constexpr auto strided = co::range<'s'>(i, n, co::grid_dim_x * 256_c);
  constexpr auto pitch = co::param<'p'>;
  CHECK(is_proved(update(strided)));
  CHECK(is_proved(update(bx * w + co::range<'c'>(tx, w, 256_c))));
  CHECK(is_proved(update(bz * h * w + y * w + x).when(x < w && y < h), tile_block));
  CHECK(is_proved(update(bz * (h * w) + y * w + x).when(x < w && y < h), tile_block));
  CHECK(is_proved(update(strided / w * pitch + strided % w).given(w <= pitch)));
  CHECK(is_proved(update(i % w * h + i / w).when(i < w * h)));
  CHECK(is_proved(update((i / (w * h) * h + i / w % h) * w + i % w).when(i < n)));
  CHECK(is_proved(sequence(co::reduction<Floats>(co::data<'d'>), co::atomic<Floats>(0_c))));
  CHECK(co::race_free(update(bz * 4294967296_c + y * 8192_c + x).over(tile_block, co::grid<256, 1024, 4>)));
}

TEST_CASE("a race between blocks names both, and no barrier") {
  constexpr co::race stencil = race_in(sequence(load<Floats>(i + 1_c), sync, store<Floats>(i)));
  CHECK((stencil.in_global && stencil.across_blocks && stencil.cure == co::barrier::none));
  CHECK((stencil.first.thread == 255 && stencil.second.thread == 0 &&
         stencil.second.block.x == stencil.first.block.x + 1));
  CHECK(race_in(update(co::range<'s'>(i, n, 256_c))).across_blocks);
  CHECK(race_in(update(y * h + x).when(x < w && y < h), tile_block).verdict == co::verdict::refuted);
  CHECK(co::race_of(store<Floats>(i).over(block, co::grid<4, 2>)).across_blocks);
  CHECK(co::race_of(store<Floats>(tx).over(block, co::grid_of(co::ceil_div(n, 256_c)))).first.value_of('n') > 256);
  CHECK(co::race_free(store<Floats>(tx).over(block, co::any_grid), co::lenient));

  constexpr auto mirrored = load<Floats>(bx * 256_c + 255_c - tx);
  CHECK(race_in(sequence(store<Floats>(i), mirrored)).cure == co::barrier::threads);
  CHECK(is_proved(sequence(store<Floats>(i), sync, mirrored)));
}

TEST_CASE("a scatter needs distinct indices, and a flag one value") {
  CHECK(race_in(store<Floats>(co::data<'d'>)).verdict == co::verdict::refuted);
  CHECK(is_proved(store<Floats>(co::data<'d', co::distinct_in_grid>)));
  constexpr auto rank = co::data<'r', co::at_most<255>, co::distinct_in_block>;
  CHECK((race_in(store<Floats>(rank)).across_blocks && is_proved(store<Floats>(bx * 256_c + rank))));
  constexpr auto row = co::data<'r', co::same_in_warp, co::distinct_in_grid>;
  CHECK((is_proved(store<Floats>(row * 32_c + lane)) && !is_proved(store<Floats>(row))));

  constexpr auto flag = store<Floats>(0_c);
  CHECK(is_proved(sequence(co::storing(1_c, flag), co::storing(1_c, flag.when(i < n)))));
  CHECK(race_in(sequence(co::storing(1_c, flag), co::storing(0_c, flag))).second.step == 1);
  CHECK(race_in(sequence(co::storing(1_c, flag), flag.when(i == 0_c))).second.step == 1);
  CHECK(race_in(sequence(co::storing(1_c, flag), load<Floats>(0_c))).second.step == 1);
}

TEST_CASE("a copy is in flight until its thread has waited for its group") {
  constexpr auto copy = co::copy_async(store<Cells>(tx), load<Floats>(tx));
  constexpr auto own = load<Cells>(tx);
  constexpr auto other = load<Cells>(255_c - tx);
  constexpr auto commit = co::commit_copies;
  constexpr auto wait = co::wait_copies<0>;
  CHECK(is_sound(sequence(copy, commit, wait, own).over(block)));
  CHECK(is_sound(sequence(copy, commit, wait, sync, other).over(block)));
  CHECK(is_cured_by<why::put_sync_threads_before<why::step<1>>>(sequence(copy, commit, sync, wait, other).over(block)));
  CHECK(is_cured_by<why::commit_and_wait_for_the_copy_before<why::step<1>>>(sequence(copy, wait, own).over(block)));
  CHECK(is_cured_by<why::put_wait_copies_before<why::pending<0>, why::step<1>>>(
      sequence(copy, commit, sync, own).over(block)));
  CHECK(co::race_of(sequence(copy, commit, sequence(wait).when(tx < 255_c), sync, other).over(block)).first.thread ==
        255);
  CHECK(co::race_of(sequence(copy, commit, store<Floats>(tx)).over(block)).in_flight);
  CHECK(co::race_free(sequence(copy, sync, other).over(block), co::lenient));
}

TEST_CASE("rings of any depth") {
  CHECK((is_sound(ring<2, 0>()) && is_sound(ring<7, 5>())));
  CHECK(is_cured_by<why::wait_copies_is_short_change<why::pending<6>, why::pending<5>>>(ring<7, 6>()));
}

TEST_CASE("each element that is read was written, at every size") {
  static constexpr auto half = 128_c >> co::loop<'l', 0, 8>;
  constexpr auto reduce = [](auto guard) {
    const auto level = sequence(sequence(load<Cells>(tx + half), store<Cells>(tx)).when(tx < half && guard), sync);
    return sequence(store<Cells>(tx).when(i < n), sync, level.repeated(co::loop<'l', 0, 8>)).over(block, co::any_grid);
  };
  CHECK((is_sound(reduce(i + half < n)) && !is_sound(reduce(i < n))));

  using Halo = co::shared<float[10][35]>;
  static constexpr auto window = load<Halo>(ty + co::loop<'a', 0, 3>, tx + co::loop<'b', 0, 3>);
  constexpr auto filled_to = [](auto end) {
    const auto flat = co::range<'f'>(co::thread_index, end, 256_c);
    return sequence(store<Halo>(flat / 34_c, flat % 34_c), sync, window).over(tile_block);
  };
  CHECK((is_sound(filled_to(340_c)) && reads_unwritten<9, 33>(filled_to(339_c))));

  using Bins = co::shared<int>;
  constexpr auto count = co::increment<Bins>(co::data<'d'>).when(co::data<'d'> < n);
  CHECK(is_sound(sequence(store<Bins>(co::range<'b'>(tx, n, 256_c)), sync, count).over(block)));
  CHECK(reads_unwritten<256>(sequence(store<Bins>(tx), sync, count).over(block)));
}

TEST_CASE("a store counts only if it comes first, and is sure to run") {
  constexpr auto put = store<Cells>(tx);
  constexpr auto get = load<Cells>(tx);
  CHECK(is_sound(sequence(get).over(block)));
  CHECK(reads_unwritten<0>(sequence(get, put).repeated(k).over(block)));
  CHECK(is_sound(sequence(get.when(k > 0_c), put).repeated(k).over(block)));
  CHECK(reads_unwritten<0>(sequence(sequence(put).repeated(k), get).over(block)));
  CHECK(reads_unwritten<0>(sequence(sequence(put).repeated(), get).over(block)));
  constexpr auto is_small = co::data<'d'> < 5_c;
  CHECK(reads_unwritten<0>(sequence(put.when(is_small), get).over(block)));
  CHECK(is_sound(sequence(put.when(is_small), put.when(!is_small), sync, load<Cells>(255_c - tx)).over(block)));
}

TEST_CASE("stores through swizzles, functions, permutations and other types") {
  using Tile = co::shared<float[32][32]>;
  constexpr auto row = ty + co::loop<'j', 0, 32, 8>;
  constexpr auto turned = load<Tile>(tx, row ^ tx);
  CHECK(is_sound(sequence(store<Tile>(row, tx ^ row), sync, turned).over(tile_block)));
  CHECK(reads_unwritten<31, 0>(
      sequence(store<Tile>(row, tx ^ row).when(row + tx < 62_c), sync, turned).over(tile_block)));
  CHECK(is_sound(sequence(store<Cells>(co::apply<reversed>(tx)), sync, load<Cells>(tx)).over(block)));
  CHECK(is_sound(sequence(store<Cells>(co::data<'r', co::at_most<255>, co::distinct_in_block>), sync, load<Cells>(tx))
                     .over(block)));
  CHECK(!is_sound(sequence(store<Cells>(co::data<'r', co::at_most<255>, co::distinct_in_block>).when(tx > 0_c), sync,
                           load<Cells>(tx))
                      .over(block)));
  constexpr auto words = load<co::shared<int[128], co::named<'m'>>>(tx / 2_c);
  using Shorts = co::shared<short[256], co::named<'m'>>;
  CHECK(is_sound(sequence(store<Shorts>(tx), sync, words).over(block)));
  CHECK(reads_unwritten<127>(sequence(store<Shorts>(tx).when(tx < 255_c), sync, words).over(block)));
}

TEST_CASE("a bitonic sort, with partners found by XOR and by a mask") {
  using Keys = co::shared<int[512]>;
  static constexpr auto size = co::loop<'s', 1, 9>;
  static constexpr auto level = co::range<'j'>(size - 1_c, -1_c, -1_c);
  constexpr auto sort = [](auto low, auto high, auto guard) {
    const auto swap = sequence(load<Keys>(low), load<Keys>(high), store<Keys>(low), store<Keys>(high)).when(guard);
    return sequence(store<Keys>(tx), store<Keys>(tx + 256_c), sequence(sync, swap).repeated(level).repeated(size))
        .over(block);
  };
  constexpr auto stride = 1_c << level;
  constexpr auto low = 2_c * tx - (tx & (stride - 1_c));
  CHECK((is_sound(sort(tx, tx ^ stride, tx < (tx ^ stride))) && is_sound(sort(low, low + stride, tx >= 0_c))));
  CHECK(co::race_of(sort(tx, tx ^ stride, tx >= 0_c)).verdict == co::verdict::refuted);
  CHECK(co::race_of(sort(low, low + 1_c, tx >= 0_c)).verdict == co::verdict::refuted);
}

TEST_CASE("barriers in nested loops, and under guards that the block shares") {
  static constexpr auto put = store<Cells>(tx);
  static constexpr auto mirror = load<Cells>(255_c - tx);
  constexpr auto from = [](auto size) {
    return sequence(put, sequence(sync).repeated(co::range<'j'>(0_c, size)), mirror, sync).repeated(size);
  };
  CHECK((is_proved(from(co::loop<'s', 1, 7>)) && race_in(from(co::loop<'s', 0, 7>)).first.value_of('s') == 0));
  // Only the last turn of the outer loop reaches the read, and there the inner loop has turns.
  constexpr auto size = co::loop<'s', 0, 3>;
  CHECK(is_proved(
      sequence(sequence(sync, put, sequence(sync).repeated(co::range<'j'>(0_c, size))).repeated(size), mirror)));
  CHECK(is_proved(sequence(put, sequence(sync).when(bx < n), mirror.when(bx < n))));
  CHECK(race_in(sequence(put, sequence(sync).when(bx < n), mirror)).verdict == co::verdict::refuted);
  CHECK(is_proved(sequence(put, sync, mirror).when(i < n).given(n % 256_c == 0_c)));
  CHECK(is_proved(sequence(put, co::sync_warp, load<Cells>(tx ^ 1_c)).when(warp == 0_c)));
}

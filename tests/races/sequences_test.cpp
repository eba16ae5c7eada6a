// Races, through the public interface. Each answer was worked out by hand from the kernel that it describes.
#include <doctest/doctest.h>

#include "kernels.hpp"

namespace {

using namespace race_kernels;
using Cells = co::shared<int[512]>;
constexpr auto block = co::block<64>;
constexpr auto put = co::store<Cells>(tx);
constexpr auto mirror = co::load<Cells>(63_c - tx);
constexpr auto sync = co::sync_threads;
constexpr auto k = co::range<'k'>(0_c, n);

template <class... Parts>
constexpr co::race race_among(Parts... parts) {
  return co::race_of(co::sequence(parts...).over(block, co::any_grid));
}
template <class... Parts>
constexpr bool is_proved(Parts... parts) {
  return race_among(parts...).verdict == co::verdict::proved;
}
template <class... Parts>
constexpr bool is_refuted(Parts... parts) {
  return race_among(parts...).verdict == co::verdict::refuted;
}

constexpr int shuffled(int index) { return index * 37 % 64; }
constexpr int folded(int index) { return index * 38 % 64; }

}  // namespace

TEST_CASE("everyday kernels are proved, and refuted when they are spoilt") {
  CHECK((co::race_free(sgemm<true>()) && co::race_of(sgemm<false>()).across_turns));
  CHECK((co::race_free(reduction<true>()) && co::race_of(reduction<false>()).cure == co::barrier::warp));
  CHECK((co::race_free(scan<true>()) && co::race_of(scan<false>()).cure == co::barrier::threads));
  CHECK((co::race_free(ping_pong_scan<true>()) && co::race_of(ping_pong_scan<false>()).second.step == 3));
  CHECK((co::race_free(stencil<true>()) && co::race_of(stencil<false>()).verdict == co::verdict::refuted));
  CHECK(co::race_free(double_buffer<true>()));
  CHECK((co::race_free(dynamic_rows<true>()) && co::race_of(dynamic_rows<false>()).cure == co::barrier::none));
  CHECK((co::race_free(histogram<true>()) && co::race_of(histogram<false>()).first.step == 1));
}

TEST_CASE("a race names its threads, its byte and its values") {
  constexpr co::race found = race_among(put, co::load<Cells>(n).when(tx == 40_c));
  CHECK((found.first.step == 0 && found.second.step == 1 && found.second.thread == 40));
  CHECK((found.byte == 4 * found.first.thread && found.second.value_of('n') == found.first.thread));
  CHECK((found.first.thread < 32 && found.cure == co::barrier::threads && found.block_size.x == 64));
}

TEST_CASE("a barrier in a loop holds only if the loop has a turn") {
  constexpr auto wait = co::sequence(sync);
  CHECK(is_proved(put, wait.repeated(co::loop<'k', 0, 4>), mirror));
  CHECK(is_refuted(put, wait.repeated(), mirror));
  CHECK(race_among(put, wait.repeated(k), mirror).verdict == co::verdict::refuted);
  CHECK(is_proved(put, wait.repeated(co::range<'k'>(0_c, co::param<'m', co::at_least<1>>)), mirror));
}

TEST_CASE("a counter advances between turns, and a param does not") {
  constexpr auto stages = [](auto stage) {
    return co::sequence(co::store<Cells>(stage % 2_c * 64_c + tx), sync,
                        co::load<Cells>(stage % 2_c * 64_c + 63_c - tx));
  };
  CHECK(is_proved(stages(k).repeated(k)));
  CHECK(co::race_free(stages(k).over(block, k)));
  CHECK(is_refuted(stages(n).repeated(k)));
  CHECK(is_refuted(stages(2_c * k).repeated(k)));
}

TEST_CASE("data that lanes share may differ between warps, and between turns") {
  constexpr auto shift = co::data<'s', co::same_in_warp, co::at_most<31>>;
  CHECK(is_refuted(co::store<Cells>(shift + tx)));
  CHECK(is_proved(co::store<Cells>(shift + warp * 64_c + lane), co::load<Cells>(shift + warp * 64_c + lane)));
  CHECK(is_refuted(co::sequence(co::store<Cells>(shift + warp * 64_c + lane)).repeated()));
  constexpr auto pair_shift = co::data<'p', co::same_in_lanes<2>, co::at_most<1>>;
  CHECK(is_proved(co::store<Cells>(tx / 2_c * 4_c + tx % 2_c + pair_shift)));
  CHECK(is_refuted(co::store<Cells>(tx + pair_shift)));
}

TEST_CASE("which buffers are the same memory") {
  using Named = co::shared<int[512], co::named<'a'>>;
  CHECK(is_proved(put, co::load<Named>(63_c - tx)));
  CHECK(is_refuted(put, co::load<co::shared<const int[512], co::aligned_to<16>>>(63_c - tx)));
  constexpr auto bytes = co::load<co::shared<char[2048], co::named<'a'>>>(4_c * tx + co::loop<'b', 0, 5>);
  CHECK(race_among(co::store<Named>(tx), bytes).second.value_of('b') == 4);
  CHECK(is_proved(co::store<co::global<int>>(bx * 64_c + tx), co::load<co::global<const int>>(0_c)));
}

TEST_CASE("vectors, copies, matrices and functions") {
  using Wide = co::shared<short[1024], co::aligned_to<16>>;
  constexpr auto rows = co::store<Wide>(8_c * tx).width(16_c);
  CHECK(is_proved(rows, co::load<Wide>(8_c * tx + 7_c)));
  CHECK(is_refuted(rows, co::load<Wide>(8_c * tx + 8_c)));
  CHECK(race_among(rows, co::load_matrix<Wide, 4>(8_c * tx)).cure == co::barrier::warp);
  CHECK(is_proved(rows, co::sync_warp, co::load_matrix<Wide, 4>(8_c * tx)));
  CHECK(is_refuted(co::copy_async(put, co::load<co::global<int>>(tx)), mirror));
  CHECK(is_proved(co::store<Cells>(co::apply<shuffled>(tx)).when(bx * 64_c + tx < n)));
  CHECK(is_refuted(co::store<Cells>(co::apply<folded>(tx)).when(bx * 64_c + tx < n)));
}

TEST_CASE("every block shape counts, and what cannot be told is not proved") {
  CHECK(co::race_of(co::store<Cells>(tx % 64_c).over(co::one_of(block, co::block<96>))).block_size.x == 96);
  constexpr auto i = co::range<'i'>(tx, n, 64_c);
  CHECK(is_proved(co::store<co::shared<int>>(i ^ (i >> 3_c & 7_c))));
  CHECK(race_among(co::store<co::shared<int>>(i / 64_c * 64_c + co::apply<shuffled>(i % 64_c))).verdict ==
        co::verdict::undecided);
}

TEST_CASE("a loop may start at the thread's index, if all threads take the same turns") {
  constexpr auto i = co::range<'i'>(tx, co::param<'m', co::multiple_of<64>>, 64_c);
  CHECK(is_proved(co::sequence(put, sync, mirror, sync).repeated(i)));
}

TEST_CASE("analyze adds up the steps") {
  constexpr auto body = co::sequence(co::load<co::global<int>>(2_c * tx), put, sync, co::load<Cells>(2_c * tx), sync);
  constexpr auto all = co::analyze(body.repeated(co::loop<'k', 0, 3>).over(block, co::grid<5>));
  CHECK((all.in_global.transactions == 30 * 8 && all.in_shared.requests == 60 && all.in_shared.excess() == 30));
  CHECK((all.in_shared.exact && all.steps[2].degree == 2 && all.verdict == co::verdict::refuted));
  constexpr auto open = co::analyze(co::sequence(put, co::sequence(sync, mirror).repeated()).over(block));
  CHECK((open.steps[0].totals_exact && !open.steps[1].totals_exact && open.verdict == co::verdict::proved));
  CHECK(co::analyze(co::sequence(put, mirror).over(block)).verdict == co::verdict::refuted);
}

template <int Steps, class Index>
constexpr auto stirred(Index index) {
  if constexpr (Steps == 0) {
    return index;
  } else {
    return stirred<Steps - 1>((index + co::c<Steps>) % 64_c);
  }
}

TEST_CASE("an access with too many operations is refused, and not proved from those that fit") {
  using too_long = decltype(co::sequence(co::store<co::shared<int[64]>>(stirred<100>(tx) / 2_c)).over(co::block<64>));
  CHECK(std::is_same_v<co::detail::subject_mistake<too_long>::type,
                       co::why::in_step<co::why::step<0>, co::why::too_many_operations<co::why::limit<256>>>>);
}

// `popcount` in each part of the library that takes an expression, against a count by division.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <coalesce/device/measure/preparation.hpp>
#include <coalesce/tally.hpp>
#include <device/simulation.hpp>

#include <set>
#include <stdexcept>

namespace co = coalescing;
namespace detail = coalescing::detail;
using namespace co::symbols;

namespace {

constexpr int ones_in(long long value) { return value == 0 ? 0 : static_cast<int>(value % 2) + ones_in(value / 2); }

using Floats = co::global<float>;
using Cells = co::shared<int[64]>;
constexpr auto n = co::param<'n'>;
constexpr auto block = co::block<64>;

template <class Type>
constexpr bool is_negative_operand = false;
template <class Where>
constexpr bool is_negative_operand<co::why::popcount_of_a_negative_value<Where>> = true;

template <class Access>
constexpr bool is_refused(Access access) {
  return is_negative_operand<decltype(co::analyze(access))>;
}

static_assert(std::is_same_v<decltype(co::popcount(5)), decltype(co::as_unsigned(5))>, "a plain int is refused");

}  // namespace

TEST_CASE("analyze, tally and measure count the sectors of a plain loop") {
  long long sectors = 0;
  for (int first = 0; first < 5 * 64; first += 32) {
    std::set<int> seen;
    for (int i = first; i < first + 32; ++i) seen.insert(ones_in(i * 3000000001LL) * 3 / 8);
    sectors += static_cast<long long>(seen.size());
  }
  constexpr auto access =
      co::load<Floats>(co::popcount((bx * 64_c + tx) * 3000000001_c) * 3_c).over(block, co::grid<5>);
  constexpr co::report report = co::analyze(access);
  CHECK((report.totals_exact && report.transactions == sectors));
  CHECK(co::tally(access).transactions == sectors);
  CHECK(detail::prepare<detail::launch_with<std::remove_const_t<decltype(access)>>>().seen.expected.transactions ==
        sectors);
}

TEST_CASE("conflicts are proved and refuted") {
  // 0 to 31 have six different counts.
  static_assert(co::check(co::load<Cells>(co::popcount(lane)).over(block)));
  static_assert(co::analyze(co::load<co::shared<int[256]>>(co::popcount(lane) * 32_c).over(block)).worst.degree == 6);
  static_assert(co::check(co::load<co::shared<int[128]>>(co::popcount(n) + tx).over(block)));
}

TEST_CASE("a negative value is refused, unless a guard or a fact rules it out") {
  CHECK(is_refused(co::load<Cells>(co::popcount(tx - 1_c)).over(block)));
  CHECK(is_refused(co::load<Cells>(co::popcount(-1_c)).over(block)));
  CHECK(is_refused(co::load<Cells>(tx).when(co::popcount(1000000_c - n) < 99_c).over(block)));
  static_assert(co::check(co::load<Cells>(co::popcount(n - 1_c)).when(n > 0_c).over(block)));
  static_assert(co::check(co::load<Cells>(co::popcount(co::param<'m', co::at_least<1>> - 1_c)).over(block)));
  static_assert(co::check(co::load<Cells>(co::popcount(co::as_unsigned(tx - 1_c)) / 2_c).over(block)));

  constexpr auto access = co::load<Cells>(co::popcount(tx + n - 1_c)).over(block);
  CHECK(co::tally(access, co::bind(n, 1)).requests == 2);
  CHECK_THROWS_AS(co::tally(access, co::bind(n, 0)), std::invalid_argument);
}

TEST_CASE("a view counts at either width") {
  alignas(256) static int cells[64];
  constexpr auto wide = co::param<'w', co::at_most<(1LL << 60)>>;
  int wrong = 0;
  simulate({}, {64}, [&] {
    const int thread = co::value_of(tx);
    const auto view = co::view<Cells>(cells, block);
    wrong += view.load_pointer(co::popcount(tx)) != cells + ones_in(thread);
    for (const long long value : {0LL, 0x7fffffffLL, 0x80000000LL, 0x123456789abcdefLL, (1LL << 60) - 1})
      wrong += co::value_of(co::popcount(co::bind(wide, value) ^ tx)) != ones_in(value ^ thread);
    wrong += co::value_of(co::popcount(co::as_unsigned(-tx))) != ones_in(0U - thread);
  });
  CHECK(wrong == 0);
}

TEST_CASE("threads race where their counts are equal") {
  constexpr auto shared_cells = co::store<Cells>(co::popcount(tx));
  constexpr auto own_cells = co::store<Cells>(co::popcount((1_c << tx) - 1_c));
  constexpr co::race found = co::race_of(co::sequence(shared_cells, co::load<Cells>(6_c).when(tx == 0_c)).over(block));
  CHECK(found.verdict == co::verdict::refuted);
  CHECK(found.byte == 4 * ones_in(found.first.thread));
  CHECK(co::race_free(co::sequence(own_cells, co::load<Cells>(tx)).over(co::block<32>)));
  CHECK(!co::race_free(co::sequence(own_cells, co::load<Cells>(31_c - tx)).over(co::block<32>)));
}

// Code that `explain` prints can be pasted: each case is compiled, and must come back as it was written.
#include <doctest/doctest.h>

#include <algorithm>
#include <coalesce/explain/access_to_source.hpp>
#include <coalesce/index/bind.hpp>

namespace co = coalescing;
using namespace co::symbols;

enum class loop_name { row };
struct Pair {
  int first[2];
  int second;
};
COALESCE_RECORD(Pair, first, second);
constexpr int twice(int x, int y) { return 2 * x + y; }
constexpr int table[] = {3, 1, 2};

namespace {

std::string without_blanks(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  return text;
}

template <class Expression>
std::string of_expression(Expression /*expression*/) {
  return without_blanks(co::detail::spell<Expression>());
}

template <class Access>
std::string of_access(Access /*access*/) {
  return without_blanks(co::detail::spell_access<Access>("Buffer"));
}

}  // namespace

#define CHECK_EXPRESSION(...) CHECK(of_expression(__VA_ARGS__) == without_blanks(#__VA_ARGS__))
#define CHECK_ACCESS(...) CHECK(of_access(__VA_ARGS__) == without_blanks(#__VA_ARGS__))
#define CHECK_TYPE(...) CHECK(without_blanks(co::detail::spell<__VA_ARGS__>()) == without_blanks(#__VA_ARGS__))

TEST_CASE("expressions keep the brackets that they need") {
  CHECK_EXPRESSION((bx * 32_c + tx) * 3_c - (ty - tz) - lane / (warp * 2_c) % 5_c);
  CHECK_EXPRESSION(((tx >> 2_c) & 7_c) ^ (ty | (1_c << (lane + 1_c))));
  CHECK_EXPRESSION(-(-tx) + ~(ty + -3_c) * !bz);
  CHECK_EXPRESSION((tx + 1_c < by && ty != 0_c) || ((tx <= 3_c) == (ty >= 4_c)));
  CHECK_EXPRESSION(co::select(tx > 3_c, co::min(tx, co::block_dim_y), co::max(co::as_unsigned(ty), co::grid_dim_z)));
}

TEST_CASE("variables and functions keep their names and facts") {
  CHECK_EXPRESSION(co::loop<'j', 0, 32, 8> + co::loop<loop_name::row, 4, 9> +
                   co::range<'r'>(co::thread_index, 99_c, 2_c));
  CHECK_EXPRESSION(co::param<'n'> + co::param<'p', co::at_least<32>, co::multiple_of<8>>);
  CHECK_EXPRESSION(co::data<'d', co::at_least<-7>, co::at_most<9>, co::multiple_of<4, 1>, co::same_in_warp>);
  CHECK_EXPRESSION(co::data<'d', co::same_in_lanes<8>>);
  CHECK_EXPRESSION(co::apply<twice>(tx, 0_c) + co::lookup<table>(ty));
  CHECK_EXPRESSION(2_c * co::popcount(tx & (ty + 1_c)) - co::popcount(0_c));
  CHECK(of_expression(co::bind(co::param<'n'>, 5) * tx) == "co::param<'n'>*tx");
}

TEST_CASE("buffers") {
  CHECK_TYPE(co::shared<float[32][33], co::aligned_to<16>>);
  CHECK_TYPE(co::shared<float, co::swizzled<co::col_major<16, 16>, 3, 1, 4>>);
  CHECK_TYPE(co::global<const Pair, co::soa<co::linear>, co::extent<'n', co::multiple_of<4>>>);
  CHECK_TYPE(co::global<int, co::pitched<'p', co::at_least<1>>, co::aligned_to<32, 28>>);
  CHECK_TYPE(co::constant<Pair, co::aosoa<8, co::padded<co::row_major<4, 8>, 1>>>);
}

TEST_CASE("accesses") {
  {
    using Buffer = co::global<Pair>;
    CHECK_ACCESS(co::atomic<Buffer>(tx, co::field<&Pair::first>, ty)
                     .when(tx < 9_c)
                     .when(ty < 2_c)
                     .over(co::block<32, 1, 2>, co::any_grid, co::loop<'t', 0, 4>));
    CHECK_ACCESS(co::store<Buffer>(bx)
                     .width(4_c)
                     .over(co::one_of(co::block<32>, co::block<8, 8>), co::grid<2, 3>)
                     .on(co::sm_80, co::sm_13));
  }
  using Buffer = co::shared<float[64][8]>;
  CHECK_ACCESS(co::load_matrix<Buffer, 2>(lane, 0_c).over(co::block<32>));
  CHECK_ACCESS(co::copy_async(co::store<Buffer>(tx, 0_c), co::load<co::global<float>>(4_c * tx))
                   .width(16_c)
                   .over(co::block<64>));
}

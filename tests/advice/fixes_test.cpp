// The fix in a failed check. Each is then applied by hand.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <coalesce/diagnostics/message.hpp>
#include <string>

using namespace coalescing;
using doctest::Contains;

template <class Described, class... Budgets>
doctest::String error_of(Described /*described*/, Budgets... /*budgets*/) {
  static constexpr detail::fixed_string words = detail::message_for<detail::refusal_of<Described, Budgets...>>();
  std::string text = words.data();
  for (std::size_t at = 0; (at = text.find("co::")) != std::string::npos;) text.erase(at, 4);
  return text.c_str();
}

struct Body {
  float x, y, z;
};
COALESCE_RECORD(Body, x, y, z);

template <int Alignment>
struct alignas(Alignment) Point {
  float x, y, z;
};

using Floats = global<float>;
template <class Layout>
constexpr auto halves =
    store<shared<short, Layout, aligned_to<16>>>(lane / 8_c, lane % 8_c * 16_c).width(16_c).over(block<32>);

TEST_CASE("pad rows") {
  CHECK(error_of(load<shared<float[32][32]>>(tx, ty).over(block<32, 8>)) ==
        Contains("bank_conflict<ways<32>, lanes<0, 1>, bank<0>, width<4>, pad_rows_by<1>, at<"));
  static_assert(check(load<shared<float[32][33]>>(tx, ty).over(block<32, 8>)));
}

TEST_CASE("swizzle") {
  CHECK(error_of(halves<row_major<4, 128>>) ==
        Contains("width<16>, use_layout<swizzled<row_major<4, 128>, 1, 3, 3>>, at<"));
  static_assert(check(halves<swizzled<row_major<4, 128>, 1, 3, 3>>));
}

TEST_CASE("padded by hand") {
  CHECK(error_of(load<shared<float[16][17]>>(ty, tx).over(block<16, 16>)) ==
        Contains("use_layout<row_major<16, 16>>, at<"));
  static_assert(check(load<shared<float[16][16]>>(ty, tx).over(block<16, 16>)));
}

TEST_CASE("soa") {
  CHECK(error_of(load<global<Body>>(tx, field<&Body::x>).over(block<32>)) ==
        Contains("record_gaps, width<4>, use_layout<soa<"));
  static_assert(check(load<global<Body, soa<>>>(tx, field<&Body::x>).over(block<32>), lenient));
}

TEST_CASE("order") {
  CHECK(error_of(load<global<float[32][40]>>(tx, 3_c).over(block<32>)) == Contains("use_layout<col_major<32, 40>>"));
  static_assert(check(load<global<float, col_major<32, 40>>>(tx, 3_c).over(block<32>)));
}

TEST_CASE("vectors") {
  CHECK(error_of(store<Floats>(4_c * tx + loop<'w', 0, 4>).over(block<32>)) ==
        Contains("stride, width<4>, use_vectors<name<'w'>, width<16>, aligned_to<256"));
  static_assert(check(store<global<float[128], aligned_to<256>>>(4_c * tx).width(16_c).over(block<32>)));
}

TEST_CASE("aligned vectors") {
  CHECK(error_of(store<shared<float>>(2_c * tx + loop<'w', 0, 2>).over(block<32>)) ==
        Contains("use_vectors<name<'w'>, width<8>, aligned_to<8"));
  static_assert(check(store<shared<float, aligned_to<8>>>(2_c * tx).width(8_c).over(block<32>), lenient));
}

TEST_CASE("align struct") {
  CHECK(error_of(load<global<Point<4>>>(tx).over(block<32>)) == Contains("align_struct_to<bytes<16>>"));
  static_assert(check(load<global<Point<16>>>(tx).over(block<32>), lenient));
}

TEST_CASE("swap") {
  CHECK(error_of(load<Floats>(tx * 1024_c + ty).over(block<32, 8>)) == Contains("swap_x_and_y"));
  static_assert(check(load<Floats>(ty * 1024_c + tx).over(block<8, 32>), lenient));
  CHECK(error_of(load<Floats>(tx * param<'p'> + ty).over(block<32, 8>)) ==
        Contains("together<swap_x_and_y, round_up<name<'p'>, multiple_of<8, 0>>>"));
}

TEST_CASE("a misaligned size gets the weakest fact, though an excess remains") {
  using Aligned = global<const float, aligned_to<16>>;
  CHECK(error_of(load<Aligned>(param<'p'> + tx * 32_c).width(16_c).over(block<32>)) ==
        Contains("to_align<round_up<name<'p'>, multiple_of<4, 0>>>"));
}

TEST_CASE("pitch") {
  CHECK(error_of(load<global<float, pitched<'p'>>>(by, tx).over(block<32>, any_grid)) ==
        Contains("off_sector, width<4>, round_up<name<'p'>, multiple_of<8"));
  static_assert(check(load<global<float, pitched<'p', multiple_of<8>>>>(by, tx).over(block<32>, any_grid), lenient));
}

TEST_CASE("base") {
  CHECK(error_of(load<Floats>(tx + 1_c).over(block<32>)) == Contains("move_base_to<aligned_to<32, 28>>"));
  static_assert(check(load<global<float, aligned_to<32, 28>>>(tx + 1_c).over(block<32>), lenient));
}

TEST_CASE("shared base") {
  CHECK(error_of(load<shared<char[128]>>(4_c * tx + tx % 2_c * 3_c).over(block<32>)) ==
        Contains("width<1>, move_base_to<aligned_to<4"));
  static_assert(check(load<shared<char[128], aligned_to<4>>>(4_c * tx + tx % 2_c * 3_c).over(block<32>)));
}

TEST_CASE("a run of neighbours stays with its thread, unless nothing else helps") {
  constexpr auto w = loop<'w', 0, 3>;
  CHECK(error_of(store<Floats>(3_c * tx + w).over(block<64>)) == Contains("flat_aosoa<3, 32"));
  CHECK(error_of(store<Floats>(3_c * tx + w).over(block<64>)) == Contains("This changes the stored format"));
  static_assert(check(store<global<float, flat_aosoa<3, 32>>>(3_c * tx + w).over(block<64>), lenient));
  const doctest::String last = error_of(reduction<global<int, fixed_layout>>(3_c * tx + w).over(block<64>));
  CHECK((last == Contains("put_a_block_apart<name<'w'>>") && last == Contains("This assumes that no thread needs")));
  static_assert(check(reduction<global<int>>(tx + 64_c * w).over(block<64>), lenient));
}

TEST_CASE("guarded loop is no vector") {
  CHECK(error_of(store<Floats>(4_c * tx + loop<'w', 0, 4>).when(loop<'w', 0, 4> != 2_c).over(block<32>)) ==
        Contains("stride, width<4>, use_layout<"));
  static_assert(check(store<Floats>(4_c * tx + loop<'w', 0, 4>).when(loop<'w', 0, 4> != 2_c).over(block<32>),
                      max_excess<12>, lenient));
}

TEST_CASE("misaligned") {
  CHECK(error_of(load<global<float[4][33]>>(tx / 8_c, tx % 8_c * 4_c).width(16_c).over(block<32>)) ==
        Contains("misaligned<byte_offset<132>, width<16>, pad_rows_by<7>, at<"));
  static_assert(
      check(load<global<float[4][40], aligned_to<256>>>(tx / 8_c, tx % 8_c * 4_c).width(16_c).over(block<32>)));
}

TEST_CASE("budget") {
  CHECK(error_of(load<shared<float[32][32]>>(tx, 0_c).over(block<32>), max_transactions<2>) ==
        Contains("too_many_transactions<wavefronts<32>, limit<2>, width<4>, pad_rows_by<1>, at<"));
  static_assert(check(load<shared<float[32][34]>>(tx, 0_c).over(block<32>), max_transactions<2>));
}

TEST_CASE("no fix within the budget") {
  CHECK(error_of(load<Floats>(tx + 1_c).over(block<32>), max_transactions<3>) ==
        Contains("too_many_transactions<sectors<5>, limit<3>, width<4>, at<"));
  static_assert(check(load<Floats>(tx + 1_c).over(block<32>), max_transactions<5>, lenient));
}

template <int Multiple>
constexpr auto half_rows = load<Floats>(bx*(param<'c', multiple_of<Multiple>> / 2_c) + tx).over(block<32>, grid<2>);
TEST_CASE("round up before a division") {
  CHECK(error_of(half_rows<4>) == Contains("round_up<name<'c'>, multiple_of<16"));
  static_assert(check(half_rows<16>, lenient));
}

template <int Multiple>
constexpr auto named_pitch = param<'p', multiple_of<Multiple>>;
template <int Multiple>
constexpr auto named_rows = load<global<float, pitched_by<decltype(named_pitch<Multiple>)>>>(bx, tx).over(block<32>,
                                                                                                          grid<2>);
TEST_CASE("round up a pitch named by decltype") {
  CHECK(error_of(named_rows<4>) == Contains("round_up<name<'p'>, multiple_of<8"));
  static_assert(check(named_rows<8>, lenient));
}

template <int Bits>
using Swizzled = shared<short, swizzled<row_major<16, 64>, Bits, 3, 3>, aligned_to<128>>;
TEST_CASE("wrong swizzle") {
  CHECK(error_of(load_matrix<Swizzled<2>, 1>(lane % 8_c, 0_c).over(block<32>)) ==
        Contains("use_layout<swizzled<row_major<16, 64>, 3, 3, 3>>"));
  static_assert(check(load_matrix<Swizzled<3>, 1>(lane % 8_c, 0_c).over(block<32>)));
}

template <int Multiple>
constexpr auto fill =
    copy_async_past_l1(store<Swizzled<3>>(tx / 8_c, tx % 8_c * 8_c),
                       load<global<short>>(tx / 8_c * param<'p', at_least<64>, at_most<128>, multiple_of<Multiple>> +
                                           tx % 8_c * 8_c))
        .width(16_c)
        .over(block<32>);
TEST_CASE("a fault at the source outranks a doubt") {
  CHECK(error_of(fill<4>) == Contains("misaligned<byte_offset<136>, width<16>"));
  static_assert(aligned(fill<8>));
}

TEST_CASE("a fix for a copy that is only bounded") {
  CHECK(error_of(fill<16>, lenient) == Contains("Round 'p' up to a multiple of 32"));
  static_assert(check(fill<32>, lenient));
}

// A pitch in bytes is rounded in bytes, and an index beside it in elements.
template <int Multiple>
using ByteRows = global<short, pitched_bytes<'p', at_least<128>, multiple_of<Multiple>>>;
template <int Multiple>
constexpr auto fill_from_byte_rows = copy_async_past_l1(store<Swizzled<3>>(tx / 8_c, tx % 8_c * 8_c),
                                                        load<ByteRows<Multiple>>(tx / 8_c, tx % 8_c * 8_c))
                                         .width(16_c)
                                         .over(block<32>);
TEST_CASE("round a copys pitch in bytes") {
  CHECK(error_of(fill_from_byte_rows<16>) == Contains("round_up<name<'p'>, multiple_of<64"));
  static_assert(check(fill_from_byte_rows<64>, lenient));
}

TEST_CASE("round a column beside a pitch in bytes") {
  CHECK(error_of(load<ByteRows<32>>(1_c, tx + param<'x'>).over(block<32>)) ==
        Contains("round_up<name<'x'>, multiple_of<16"));
  static_assert(check(load<ByteRows<32>>(1_c, tx + param<'x', multiple_of<16>>).over(block<32>), lenient));
}

TEST_CASE("a sentence is built from a type's name, however it is printed") {
  const auto in_words = [](const char* name) {
    return std::string(detail::in_words(name, detail::failure_words).data());
  };
  CHECK(in_words("is_at_most<of<of<name<'>'>, '+', constant<1>>, '*', of<name<','>, '/', name<size::k>>>, 7>") ==
        ".given((> + 1_c) * (, / size::k) <= 7_c)");
  CHECK(in_words("is_at_most<of<name<110>,45,of<grid_dim<120>,43,constant<2>>>,7>") ==
        ".given(n - (co::grid_dim_x + 2_c) <= 7_c)");
  CHECK(in_words("by<step<1>, thread<2>, block<3, 4, 5>, value<'n', 6>>") == "thread 2 of block (3, 4, 5) in step 1");
  CHECK(in_words("by<step<1>, thread<2>>") == "thread 2 in step 1");
  CHECK(in_words("by<step<1>, thr") == "thread  in step 1");  // a name that was cut short
  CHECK(in_words("strides_must_not_be_negative").empty());
}

// Arguments that would be dropped, misread or too much for a compiler.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Floats = co::global<float[1024], co::aligned_to<256>>;
constexpr auto one_warp = co::block<32>;

#ifndef __CUDACC__
struct dim3 {
  unsigned x, y, z;
};
#endif

template <class Expression, int... Steps>
constexpr auto chain(Expression start, std::integer_sequence<int, Steps...> /*steps*/) {
  return (start + ... + co::c<Steps * 0>);
}
template <int Hundreds, class Expression>
constexpr auto long_chain(Expression start) {
  if constexpr (Hundreds == 0) {
    return start;
  } else {
    return long_chain<Hundreds - 1>(chain(start, std::make_integer_sequence<int, 100>{}));
  }
}

template <int Rounds, class Expression>
constexpr auto mixed(Expression start) {
  if constexpr (Rounds == 0) {
    return start;
  } else {
    return mixed<Rounds - 1>((start * 5_c + 3_c) % 1024_c);
  }
}
#ifdef __CUDACC__
constexpr int most_rounds = 27;
#else
constexpr int most_rounds = 78;
#endif

constexpr int small_table[32] = {};
[[maybe_unused]] constexpr char huge_table[1 << 20] = {};
enum { like_n = 'n' };

#ifdef FAIL_a_guard_in_over
// error: a_guard_goes_in_when_not_in_over
static_assert(co::check(co::load<Floats>(tx).over(one_warp, tx % 2_c == 0_c)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp, 1_c << co::loop<'s', 0, 4>)));
#endif

#ifdef FAIL_no_loop_in_over
// error: expression_in_over_has_no_loop
static_assert(co::check(co::load<Floats>(tx).over(one_warp, ty)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp, co::range<'j'>(0_c, 4_c))));
#endif

#ifdef FAIL_two_blocks
// error: two_blocks_in_one_over_use_one_of
static_assert(co::check(co::load<Floats>(tx).over(co::block<64>, one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx).over(co::block<64>).over(one_warp)));
#endif

#ifdef FAIL_two_grids
// error: two_grids_in_one_over
static_assert(co::check(co::load<Floats>(tx).over(one_warp, co::grid<2>, co::any_grid)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp, co::any_grid)));
#endif

#ifdef FAIL_a_number_for_a_block
// error: a_number_is_no_block
static_assert(co::check(co::load<Floats>(tx).over(32)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp)));
#endif

#ifdef FAIL_a_dim3_for_a_block
// error: dim3_is_a_run_time_value
static_assert(co::check(co::load<Floats>(tx).over(dim3{32, 1, 1})));
#else
static_assert(co::check(co::load<Floats>(tx).over(co::block<32, 1, 1>)));
#endif

#ifdef FAIL_a_float_in_an_index
// error: floating_point_in_an_index
constexpr auto half = tx * 0.5F;
#else
static_assert(co::coalesced(co::load<Floats>(tx / 2_c).over(one_warp)));
#endif

#ifdef FAIL_an_extent_of_minus_one
// error: out_of_bounds<index<0>, extent<-1>
static_assert(co::check(co::load<co::global<float, co::extent_of<decltype(co::c<-1>)>>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float, co::extent_of<decltype(32_c)>>>(tx).over(one_warp)));
#endif

#ifdef FAIL_a_number_for_an_extents_name
// error: extent_and_pitched_take_a_name.*given<1024>
static_assert(co::check(co::load<co::global<float, co::extent<1024>>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float, co::row_major<1024>>>(tx).over(one_warp)));
#endif

#ifdef FAIL_a_number_for_a_pitchs_name
// error: extent_and_pitched_take_a_name
static_assert(co::check(co::load<co::global<float, co::pitched<64>>>(ty, tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float, co::pitched<'p'>>>(ty, tx).over(one_warp), co::lenient));
#endif

#ifdef FAIL_a_character_and_an_enumerator_of_one_value
// error: one_name_with_two_sets_of_facts
static_assert(co::check(co::load<co::global<float>>(tx + 8_c * co::param<'n'> * co::param<like_n>).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float>>(tx + 8_c * co::param<'m'> * co::param<like_n>).over(one_warp),
                        co::lenient));
#endif

#ifdef FAIL_void_for_an_element
// error: element_must_be_a_complete_type<void>
constexpr auto nothing = co::load<co::global<void>>(tx);
#else
static_assert(co::check(co::load<co::global<char[32]>>(tx).over(one_warp)));
#endif

#ifdef FAIL_a_shape_given_twice
// error: an_array_type_and_a_layout_both_give_the_shape
constexpr auto twice = co::load<co::shared<float[32][32], co::swizzled<co::row_major<32, 32>, 5, 0, 5>>>(tx, ty);
#else
static_assert(co::in_bounds(co::load<co::shared<float[4], co::row_major<32, 4>>>(tx, ty).over(one_warp)));
#endif

#ifdef FAIL_a_huge_padding
// error: buffer_too_large
constexpr auto padded = co::load<co::global<float, co::padded<co::row_major<2, 32>, 0x7fffffffffffffff>>>(ty, tx);
#else
static_assert(
    co::check(co::load<co::global<float, co::padded<co::row_major<2, 32>, 1LL << 40>>>(ty, tx).over(one_warp)));
#endif

#ifdef FAIL_huge_moduli
// error: value_passes_61_bits<name<
static_assert(co::check(co::load<Floats>(tx +
                                         co::param<'n', co::multiple_of<1LL << 40>, co::multiple_of<(1LL << 40) - 1>>)
                            .over(one_warp)));
#else
// 1000003 * 166672 is 5 past a multiple of 1000033.
static_assert(co::analyze(co::load<Floats>(co::param<'n', co::multiple_of<1000003>, co::multiple_of<1000033, 5>,
                                                     co::at_most<1000003LL * 1000033>>)
                              .over(one_warp))
                  .worst.value_of('n') == 1000003LL * 166672);
#endif

#ifdef FAIL_a_huge_table
// error: table_too_large<limit<262144>>
static_assert(co::check(co::load<Floats>(tx + co::lookup<huge_table>(tx)).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx + co::lookup<small_table>(tx)).over(one_warp)));
#endif

#ifdef FAIL_a_long_chain
// error: too_many_operations
static_assert(co::check(co::load<Floats>(long_chain<10>(tx)).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(long_chain<1>(tx)).over(one_warp)));
#endif

#ifdef FAIL_a_chain_too_deep_to_walk
// error: too_many_operations
static_assert(co::check(co::store<co::shared<float>>(mixed<most_rounds + 3>(tx)).over(one_warp)));
#else
static_assert(co::analyze(co::store<co::shared<float>>(mixed<most_rounds>(tx)).over(one_warp)).worst.degree == 1);
[[maybe_unused]] constexpr auto walked =
    co::analyze(co::store<co::shared<float>>(mixed<most_rounds - 1>(tx + co::param<'n'>)).over(one_warp));
#endif

constexpr int scrambled(int index) { return index * 37 % 1021; }
template <int Blocks>
constexpr auto irregular = co::load<Floats>(co::apply<scrambled>(bx * 256_c + tx))
                               .when(tx % 3_c != by)
                               .over(co::block<256>, co::grid<Blocks, 3>);
#ifdef FAIL_too_many_requests_in_all
// error: too_many_distinct_requests
static_assert(co::analyze(irregular<1000>).requests == 24000);
#else
static_assert(co::analyze(irregular<2>).requests == 48);
#endif

#ifdef FAIL_a_plain_bool
// error: plain_int
static_assert(co::check(co::load<Floats>(tx).when(tx < 8_c && sizeof(int) == 4).over(one_warp)));
#else
// While it reads a template, nvcc takes a comparison that depends on `Rows` for a bool.
template <int Rows>
constexpr bool is_fine() {
  constexpr auto column = co::select(ty < co::c<Rows>, tx, 0_c) + 8_c * (ty == co::c<Rows>);
  static_assert(co::check(co::load<Floats>(column).over(one_warp)));
  return co::check(co::load<Floats>(tx).when(tx < 8_c && ty < co::c<Rows>).over(one_warp));
}
static_assert(is_fine<4>());
#endif

struct Body {
  float x, y;
};
#ifdef FAIL_a_misspelt_member
// error: COALESCE_RECORD.Body, .... is misspelt
// raised in a header
COALESCE_RECORD(Body, x, yy);
#else
COALESCE_RECORD(Body, x, y);
#endif
static_assert(
    co::check(co::load<co::global<Body, co::soa<co::row_major<32>>>>(tx, co::field<&Body::x>).over(one_warp)));

#ifdef FAIL_a_bit_field
// error: lists a bit-field or a reference
// raised in a header
struct Flags {
  int kind : 3;
};
COALESCE_RECORD(Flags, kind);
#else
struct Flags {
  int kind;
};
COALESCE_RECORD(Flags, kind);
#endif

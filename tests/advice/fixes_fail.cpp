// The fix in a failed check, and the refusals of `advise` and `rebind`. Each twin applies the fix by hand.
#include <coalesce/check.hpp>

using namespace coalescing;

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
constexpr auto rows = store<shared<float[32][32]>>(ty, tx).over(block<32, 2>);

#ifdef FAIL_pad_rows
// error: bank_conflict<ways<32>, lanes<0, 1>, bank<0>, width<4>, pad_rows_by<1>, at<
static_assert(check(load<shared<float[32][32]>>(tx, ty).over(block<32, 8>)));
#else
static_assert(check(load<shared<float[32][33]>>(tx, ty).over(block<32, 8>)));
#endif

#ifdef FAIL_swizzle
// error: width<16>, use_layout<swizzled<row_major<4, 128>, 1, 3, 3>>, at<
static_assert(check(halves<row_major<4, 128>>));
#else
static_assert(check(halves<swizzled<row_major<4, 128>, 1, 3, 3>>));
#endif

#ifdef FAIL_padded_by_hand
// error: use_layout<row_major<16, 16>>, at<
static_assert(check(load<shared<float[16][17]>>(ty, tx).over(block<16, 16>)));
#else
static_assert(check(load<shared<float[16][16]>>(ty, tx).over(block<16, 16>)));
#endif

#ifdef FAIL_soa
// error: record_gaps, width<4>, use_layout<soa<(linear)?>>, at<
static_assert(check(load<global<Body>>(tx, field<&Body::x>).over(block<32>)));
#else
static_assert(check(load<global<Body, soa<>>>(tx, field<&Body::x>).over(block<32>)));
#endif

#ifdef FAIL_order
// error: use_layout<col_major<32, 40>>
static_assert(check(load<global<float[32][40]>>(tx, 3_c).over(block<32>)));
#else
static_assert(check(load<global<float, col_major<32, 40>>>(tx, 3_c).over(block<32>)));
#endif

#ifdef FAIL_vectors
// error: stride, width<4>, use_vectors<name<'w'>, width<16>>, at<
static_assert(check(store<Floats>(4_c * tx + loop<'w', 0, 4>).over(block<32>)));
#else
static_assert(check(store<Floats>(4_c * tx).width(16_c).over(block<32>)));
#endif

#ifdef FAIL_aligned_vectors
// error: use_vectors<name<'w'>, width<8>, aligned_to<8(, 0)?>>
static_assert(check(store<shared<float>>(2_c * tx + loop<'w', 0, 2>).over(block<32>)));
#else
static_assert(check(store<shared<float, aligned_to<8>>>(2_c * tx).width(8_c).over(block<32>)));
#endif

#ifdef FAIL_align_struct
// error: align_struct_to<bytes<16>>
static_assert(check(load<global<Point<4>>>(tx).over(block<32>)));
#else
static_assert(check(load<global<Point<16>>>(tx).over(block<32>)));
#endif

#ifdef FAIL_swap
// error: swap_x_and_y
static_assert(check(load<Floats>(tx * 1024_c + ty).over(block<32, 8>)));
#else
static_assert(check(load<Floats>(ty * 1024_c + tx).over(block<8, 32>)));
#endif

#ifdef FAIL_pitch
// error: off_sector, width<4>, round_up<name<'p'>, multiple_of<8(, 0)?>>
static_assert(check(load<global<float, pitched<'p'>>>(by, tx).over(block<32>, any_grid)));
#else
static_assert(check(load<global<float, pitched<'p', multiple_of<8>>>>(by, tx).over(block<32>, any_grid)));
#endif

#ifdef FAIL_base
// error: move_base_to<aligned_to<32, 28>>
static_assert(check(load<Floats>(tx + 1_c).over(block<32>)));
#else
static_assert(check(load<global<float, aligned_to<32, 28>>>(tx + 1_c).over(block<32>)));
#endif

#ifdef FAIL_shared_base
// error: width<1>, move_base_to<aligned_to<4(, 0)?>>
static_assert(check(load<shared<char[128]>>(4_c * tx + tx % 2_c * 3_c).over(block<32>)));
#else
static_assert(check(load<shared<char[128], aligned_to<4>>>(4_c * tx + tx % 2_c * 3_c).over(block<32>)));
#endif

#ifdef FAIL_block_apart
// error: put_a_block_apart<name<'w'>>
static_assert(check(store<Floats>(3_c * tx + loop<'w', 0, 3>).over(block<64>)));
#else
static_assert(check(store<Floats>(tx + 64_c * loop<'w', 0, 3>).over(block<64>)));
#endif

#ifdef FAIL_guarded_loop_is_no_vector
// error: stride, width<4>, at<
static_assert(check(store<Floats>(4_c * tx + loop<'w', 0, 4>).when(loop<'w', 0, 4> != 2_c).over(block<32>)));
#else
static_assert(check(store<Floats>(4_c * tx + loop<'w', 0, 4>).when(loop<'w', 0, 4> != 2_c).over(block<32>),
                    max_excess<12>));
#endif

#ifdef FAIL_misaligned
// error: misaligned<byte_offset<132>, width<16>, pad_rows_by<7>, at<
static_assert(check(load<global<float[4][33]>>(tx / 8_c, tx % 8_c * 4_c).width(16_c).over(block<32>)));
#else
static_assert(check(load<global<float[4][40]>>(tx / 8_c, tx % 8_c * 4_c).width(16_c).over(block<32>)));
#endif

#ifdef FAIL_budget
// error: too_many_transactions<wavefronts<32>, limit<2>, width<4>, pad_rows_by<1>, at<
static_assert(check(load<shared<float[32][32]>>(tx, 0_c).over(block<32>), max_transactions<2>));
#else
static_assert(check(load<shared<float[32][34]>>(tx, 0_c).over(block<32>), max_transactions<2>));
#endif

#ifdef FAIL_no_fix_within_the_budget
// error: too_many_transactions<sectors<5>, limit<3>, width<4>, at<
static_assert(check(load<Floats>(tx + 1_c).over(block<32>), max_transactions<3>));
#else
static_assert(check(load<Floats>(tx + 1_c).over(block<32>), max_transactions<5>));
#endif

#ifdef FAIL_advise_nothing
// error: advise_takes_at_least_one_access
static_assert(advise(padding_only).cured);
#else
static_assert(advise(rows, padding_only).cured);
#endif

#ifdef FAIL_advise_two_buffers
// error: accesses_name_different_buffers
static_assert(advise(rows, load<shared<float[32][33]>>(ty, tx).over(block<32>)).cured);
#else
static_assert(advise(rows, load<shared<const float, row_major<32, 32>>>(ty, tx).over(block<32>)).cured);
#endif

#ifdef FAIL_advise_no_launch
// error: no_block_add_over_block
static_assert(advise(rows, load<shared<float[32][32]>>(ty, tx)).cured);
#else
static_assert(advise(rows, load<shared<float[32][32]>>(ty, tx).over(block<32>)).cured);
#endif

#ifdef FAIL_advise_a_number
// error: not_an_access<int>
static_assert(advise(rows, 128).cured);
#else
static_assert(advise(rows, max_extra_bytes<128>).cured);
#endif

#ifdef FAIL_rebind_other_memory
// error: rebind_takes_a_buffer_in_the_same_memory
static_assert(check(rebind<global<float[32][32]>>(rows)));
#else
static_assert(check(rebind<shared<float[32][40]>>(rows)));
#endif

#ifdef FAIL_rebind_other_rank
// error: wrong_number_of_indices<given<2>, needs<1>>
static_assert(check(rebind<shared<float[1024]>>(rows)));
#else
static_assert(check(rebind<shared<float[2][512]>>(rows)));
#endif

template <int Multiple>
constexpr auto half_rows = load<Floats>(bx*(param<'c', multiple_of<Multiple>> / 2_c) + tx).over(block<32>, grid<2>);
#ifdef FAIL_round_up_before_a_division
// error: round_up<name<'c'>, multiple_of<16
static_assert(check(half_rows<4>));
#else
static_assert(check(half_rows<16>));
#endif

template <int Multiple>
constexpr auto named_pitch = param<'p', multiple_of<Multiple>>;
template <int Multiple>
constexpr auto named_rows = load<global<float, pitched_by<decltype(named_pitch<Multiple>)>>>(bx, tx).over(block<32>,
                                                                                                          grid<2>);
#ifdef FAIL_round_up_a_pitch_named_by_decltype
// error: round_up<name<'p'>, multiple_of<8
static_assert(check(named_rows<4>));
#else
static_assert(check(named_rows<8>));
#endif

template <int Bits>
using Swizzled = shared<short, swizzled<row_major<16, 64>, Bits, 3, 3>, aligned_to<128>>;
#ifdef FAIL_wrong_swizzle
// error: use_layout<swizzled<row_major<16, 64>, 3, 3, 3>>
static_assert(check(load_matrix<Swizzled<2>, 1>(lane % 8_c, 0_c).over(block<32>)));
#else
static_assert(check(load_matrix<Swizzled<3>, 1>(lane % 8_c, 0_c).over(block<32>)));
#endif

template <int Multiple>
constexpr auto fill =
    copy_async_past_l1(store<Swizzled<3>>(tx / 8_c, tx % 8_c * 8_c),
                       load<global<short>>(tx / 8_c * param<'p', at_least<64>, at_most<128>, multiple_of<Multiple>> +
                                           tx % 8_c * 8_c))
        .width(16_c)
        .over(block<32>);
#ifdef FAIL_a_fault_at_the_source_outranks_a_doubt
// error: misaligned<byte_offset<136>, width<16>
static_assert(check(fill<4>));
#else
static_assert(aligned(fill<8>));
#endif
#ifdef FAIL_a_fix_for_a_copy_that_is_only_bounded
// error: not_proved<.*round_up<name<'p'>, multiple_of<32
static_assert(check(fill<16>));
#else
static_assert(check(fill<32>));
#endif

// A pitch in bytes is rounded in bytes, and an index beside it in elements.
template <int Multiple>
using ByteRows = global<short, pitched_bytes<'p', at_least<128>, multiple_of<Multiple>>>;
template <int Multiple>
constexpr auto fill_from_byte_rows = copy_async_past_l1(store<Swizzled<3>>(tx / 8_c, tx % 8_c * 8_c),
                                                        load<ByteRows<Multiple>>(tx / 8_c, tx % 8_c * 8_c))
                                         .width(16_c)
                                         .over(block<32>);
#ifdef FAIL_round_a_copys_pitch_in_bytes
// error: round_up<name<'p'>, multiple_of<64
static_assert(check(fill_from_byte_rows<16>));
#else
static_assert(check(fill_from_byte_rows<64>));
#endif
#ifdef FAIL_round_a_column_beside_a_pitch_in_bytes
// error: round_up<name<'x'>, multiple_of<16
static_assert(check(load<ByteRows<32>>(1_c, tx + param<'x'>).over(block<32>)));
#else
static_assert(check(load<ByteRows<32>>(1_c, tx + param<'x', multiple_of<16>>).over(block<32>)));
#endif

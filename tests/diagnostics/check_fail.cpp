// What a failed check says.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Floats = co::global<float[1024], co::aligned_to<256>>;
using Words = co::shared<float[1024]>;
constexpr auto one_warp = co::block<32>;
constexpr int scatter(int thread, int block) { return thread * (block % 7) % 32; }

#ifdef FAIL_bank_conflict
// error: bank_conflict<ways<32>, lanes<0, 1>, bank<0>, width<4>
static_assert(co::check(co::load<co::shared<float[32][32]>>(tx, 0_c).over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float[32][33]>>(tx, 0_c).over(one_warp)));
#endif

#ifdef FAIL_degree_budget
// error: bank_conflict<ways<4>, lanes<0, 8>, bank<3>
static_assert(co::check(co::load<Words>(4_c * tx + 3_c).over(one_warp), co::max_degree<3>));
#else
static_assert(co::check(co::load<Words>(4_c * tx + 3_c).over(one_warp), co::max_degree<4>));
#endif

#ifdef FAIL_stride_is_no_stencil
// error: uncoalesced<sectors<8>, ideal<4>, stride
static_assert(co::check(co::load<Floats>(2_c * tx).over(one_warp), co::max_excess<1>));
#else
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::max_excess<1>));
#endif

#ifdef FAIL_other_cause
// error: uncoalesced<sectors<8>, ideal<4>, stride
static_assert(co::check(co::load<Floats>(2_c * tx).over(one_warp), co::allow<co::cause::off_sector>));
#else
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::allow<co::cause::off_sector>));
#endif

#ifdef FAIL_degree_excuses_no_sectors
// error: uncoalesced<sectors<5>, ideal<4>, off_sector
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::max_degree<32>));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp), co::max_degree<32>));
#endif

#ifdef FAIL_transactions
// error: too_many_transactions<sectors<5>, limit<4>
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::max_transactions<4>));
#else
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::max_transactions<5>));
#endif

#ifdef FAIL_efficiency
// error: efficiency_too_low<percent<80>, limit<81>
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::min_efficiency<81>));
#else
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::min_efficiency<80>));
#endif

#ifdef FAIL_atomics
// error: atomics_collide<ways<2>, lanes<0, 1>
static_assert(co::check(co::atomic<co::shared<int[32]>>(tx / 2_c).over(one_warp)));
#else
static_assert(co::check(co::atomic<co::shared<int[32]>>(tx).over(one_warp)));
#endif

#ifdef FAIL_constant_reads
// error: constant_reads_serialize<reads<32>, ideal<1>
static_assert(co::check(co::load<co::constant<float[32]>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::constant<float[32]>>(warp).over(one_warp)));
#endif

#ifdef FAIL_misaligned
// error: misaligned<byte_offset<4>, width<16>
static_assert(co::check(co::load<Floats>(4_c * tx + 1_c).width(16_c).over(one_warp), co::max_excess<32>));
#else
static_assert(co::check(co::load<Floats>(4_c * tx + 4_c).width(16_c).over(one_warp), co::max_excess<32>));
#endif

#ifdef FAIL_shared_base
// error: base_must_promise<aligned_to<16
static_assert(co::check(co::load<co::shared<float[128]>>(4_c * tx).width(16_c).over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float[128], co::aligned_to<16>>>(4_c * tx).width(16_c).over(one_warp)));
#endif

#ifdef FAIL_tensor_copy_base
// error: base_must_promise<aligned_to<1024
static_assert(co::check(
    co::load<co::shared<float, co::tma_swizzled<co::row_major<8, 32>, 128>, co::aligned_to<128>>>(0_c, tx).over(
        one_warp)));
#else
static_assert(co::check(
    co::load<co::shared<float, co::tma_swizzled<co::row_major<8, 32>, 128>, co::aligned_to<1024>>>(0_c, tx).over(
        one_warp)));
#endif

#ifdef FAIL_out_of_bounds
// error: out_of_bounds<index<31>, extent<31>, dimension<1>, at<warp<0>, lane<31>
static_assert(co::check(co::load<co::shared<float[4][31]>>(0_c, tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float[4][32]>>(0_c, tx).over(one_warp)));
#endif

#ifdef FAIL_negative_index
// error: out_of_bounds<index<-1>, is_negative
static_assert(co::check(co::load<Words>(tx - 1_c).over(one_warp)));
#else
static_assert(co::check(co::load<Words>(tx - 1_c).when(tx > 0_c).over(one_warp)));
#endif

#ifdef FAIL_forgotten_guard
// error: out_of_bounds<.*only_tiny_sizes_fail<name<[^>]*>, at_least<32>
// output: say so with .when
static_assert(co::check(co::load<co::global<float, co::extent<'n'>>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float, co::extent<'n'>>>(tx).when(tx < co::param<'n'>).over(one_warp)));
#endif

#ifdef FAIL_row_end
// error: vector_crosses_the_end_of_a_row<index<4>, extent<6>, width<16>
static_assert(co::check(co::load<co::shared<float[8][6], co::aligned_to<16>>>(0_c, 4_c).width(16_c).over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float[8][8], co::aligned_to<16>>>(0_c, 4_c).width(16_c).over(one_warp)));
#endif

#ifdef FAIL_torn
// error: vector_torn_by_the_layout<index<0>, width<16>
static_assert(co::check(co::load<co::shared<float, co::skewed<co::row_major<8>, 2, 2>, co::aligned_to<16>>>(0_c)
                            .width(16_c)
                            .over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float, co::skewed<co::row_major<8>, 4, 4>, co::aligned_to<16>>>(0_c)
                            .width(16_c)
                            .over(one_warp)));
#endif

#ifdef FAIL_not_proved
// error: not_proved<in_bounds, give_a_smaller_fixed_grid>
static_assert(co::check(co::load<Words>(co::apply<scatter>(tx, bx)).over(one_warp, co::any_grid)));
#else
static_assert(co::check(co::load<Words>(co::apply<scatter>(tx, bx)).over(one_warp, co::grid<50>)));
#endif

#ifdef FAIL_not_proved_for_data
// No remedy is named: same_in_warp would leave the function with too many arguments to try.
// error: not_proved<up_to<ways<32>, wavefronts<32>>>
static_assert(co::check(co::load<Words>(co::apply<scatter>(tx, co::data<'d'>) & 1023_c).over(one_warp)));
#else
static_assert(co::check(
    co::load<Words>(co::apply<scatter>(tx, co::data<'d', co::same_in_warp, co::at_most<99>>) & 1023_c).over(one_warp)));
#endif

constexpr int in_order(int row, int column) { return 8 * row + column; }
template <int Size>
constexpr auto last_vector =
    co::store<co::shared<float, co::mapped<in_order, Size, 16, 8>, co::aligned_to<16>>>(tx / 2_c, tx % 2_c * 4_c)
        .width(16_c)
        .over(co::block<32>);
#ifdef FAIL_vector_past_the_size_of_a_map
// error: out_of_bounds<index<127>, extent<126>, dimension<-1>
static_assert(co::check(last_vector<126>));
#else
static_assert(co::check(last_vector<128>));
#endif

// Buffers, accesses and launches that make no sense.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Floats = co::global<float[1024], co::aligned_to<256>>;
constexpr auto one_warp = co::block<32>;

struct Point {
  float x, y;
};
struct alignas(16) Declared {
  float x, y, z, w;
};

#ifdef FAIL_omitted_member
// error: omits a member
// raised in a header
COALESCE_RECORD(Declared, x, y, z);
#else
COALESCE_RECORD(Declared, x, y, z, w);
#endif

#ifdef FAIL_undeclared_record
// error: record_not_declared_with_COALESCE_RECORD<Point>
static_assert(co::check(co::load<co::global<Point[1]>>(0_c, co::field<&Point::x>).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<Point[1]>>(0_c).over(one_warp)));
#endif

#ifdef FAIL_indices
// error: wrong_number_of_indices<given<1>, needs<2>>
static_assert(co::check(co::load<co::shared<float[4][32]>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float[4][32]>>(ty, tx).over(one_warp)));
#endif

#ifdef FAIL_no_block
// error: no_block_add_over_block
static_assert(co::check(co::load<Floats>(tx)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp)));
#endif

#ifdef FAIL_no_grid
// error: block_index_needs_a_grid
static_assert(co::check(co::load<Floats>(bx).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(bx).over(one_warp, co::grid<1024>)));
#endif

#ifdef FAIL_threads
// error: too_many_threads_in_a_block<given<1056>, limit<1024>>
static_assert(co::check(co::load<Floats>(tx).over(co::block<32, 33>)));
#else
static_assert(co::check(co::load<Floats>(tx).over(co::block<32, 32>)));
#endif

#ifdef FAIL_grid_size
// error: grid_size_out_of_range
static_assert(co::check(co::load<Floats>(tx).over(one_warp, co::grid<1, 65536>)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp, co::grid<1, 65535>)));
#endif

#ifdef FAIL_width
// error: gpu_lacks_this_width<width<32>>
static_assert(co::check(co::load<Floats>(8_c * tx).width(32_c).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(8_c * tx).width(32_c).over(one_warp).on(co::sm_100)));
#endif

#ifdef FAIL_plain_width
// error: width_must_be_a_constant
static_assert(co::check(co::load<Floats>(4_c * tx).width(16).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(4_c * tx).width(16_c).over(one_warp)));
#endif

#ifdef FAIL_instruction
// error: gpu_lacks_this_instruction
static_assert(co::check(
    co::store_matrix<co::shared<short[256], co::aligned_to<16>>, 1>(8_c * lane).over(one_warp).on(co::sm_80)));
#else
static_assert(co::check(co::store_matrix<co::shared<short[256], co::aligned_to<16>>, 1>(8_c * lane).over(one_warp)));
#endif

#ifdef FAIL_partial_matrix
// error: matrix_instruction_needs_the_whole_warp
static_assert(
    co::check(co::load_matrix<co::shared<short[256], co::aligned_to<16>>, 4>(8_c * lane).over(co::block<48>)));
#else
static_assert(
    co::check(co::load_matrix<co::shared<short[256], co::aligned_to<16>>, 4>(8_c * lane).over(co::block<64>)));
#endif

using Fragments = co::shared<short[256], co::aligned_to<16>>;
#ifdef FAIL_matrix_without_the_lanes_that_name_no_row
// error: matrix_instruction_needs_the_whole_warp
static_assert(co::check(co::load_matrix<Fragments, 1>(8_c * lane).when(tx < 40_c).over(co::block<64>)));
#else
static_assert(co::check(co::load_matrix<Fragments, 1>(8_c * lane).when(tx < 32_c).over(co::block<64>)));
#endif

#ifdef FAIL_constant_store
// error: constant_memory_is_read_only
static_assert(co::check(co::store<co::constant<float[1]>>(0_c).over(one_warp)));
#else
static_assert(co::check(co::load<co::constant<float[1]>>(0_c).over(one_warp)));
#endif

#ifdef FAIL_const_store
// error: store_to_a_const_buffer
static_assert(co::check(co::store<co::global<const float[32]>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<const float[32]>>(tx).over(one_warp)));
#endif

#ifdef FAIL_swizzle_collapses
// error: swizzle_is_not_one_to_one
static_assert(
    co::check(co::load<co::shared<float, co::swizzled<co::row_major<32, 32>, 5, 0, 0>>>(tx, 0_c).over(one_warp)));
#else
static_assert(
    co::check(co::load<co::shared<float, co::swizzled<co::row_major<32, 32>, 5, 0, 5>>>(tx, 0_c).over(one_warp)));
#endif

#ifdef FAIL_swizzle_leaves
// error: swizzle_leaves_the_buffer<extent<99>>
static_assert(
    co::check(co::load<co::shared<float, co::swizzled<co::row_major<3, 33>, 5, 0, 5>>>(0_c, tx).over(one_warp)));
#else
static_assert(
    co::check(co::load<co::shared<float, co::swizzled<co::row_major<3, 32>, 5, 0, 5>>>(0_c, tx).over(one_warp)));
#endif

#ifdef FAIL_not_a_layout
// error: not_a_layout_or_a_fact_about_a_buffer<int>
static_assert(co::check(co::load<co::shared<float, int>>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::shared<float, co::row_major<32>>>(tx).over(one_warp)));
#endif

#ifdef FAIL_not_a_budget
// error: not_a_budget<int>
static_assert(co::check(co::load<Floats>(tx).over(one_warp), 2));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp), co::max_excess<2>));
#endif

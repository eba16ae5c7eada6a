// A fix as each compiler prints it, and the refusals of `advise`, `rebind` and `fix_of`.
#include <coalesce/check.hpp>

using namespace coalescing;

constexpr auto rows = store<shared<float[32][32]>>(ty, tx).over(block<32, 2>);

template <class Tile>
constexpr auto fill_and_read = sequence(store<Tile>(tx / 8_c, tx % 8_c * 4_c).width(16_c), sync_threads,
                                        load<Tile>(lane % 8_c, warp))
                                   .over(block<256>);
#ifdef FAIL_fix_for_all_steps
// error: in_step<step<1>, bank_conflict<ways<8>.*pad_rows_by<4>, at<
// output: [Pp]ad (the|each) row
static_assert(check(fill_and_read<shared<float[32][32], aligned_to<16>>>));
#else
static_assert(check(fill_and_read<shared<float[32][36], aligned_to<16>>>));
#endif

#ifdef FAIL_constant_table
// error: constant_reads_serialize<.*copy_to_shared<row_major<32>>
// output: copy the table to shared memory
static_assert(check(load<constant<float[32]>>(tx).over(block<32>)));
#else
static_assert(check(load<shared<float[32]>>(tx).over(block<32>)));
#endif

#ifdef FAIL_used_columns
// error: an_access_uses_the_padding_columns
static_assert(advise(rows, padding_columns<1>).cured);
#else
static_assert(advise(rebind<shared<float[32][33]>>(rows), padding_columns<1>).cured);
#endif

#ifdef FAIL_fix_of_a_number
// error: not_an_access<int>
static_assert(!fix_of(1).found);
#else
static_assert(!fix_of(rows).found);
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

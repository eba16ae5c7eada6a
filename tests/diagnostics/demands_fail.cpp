// The default's demands, the budgets for lines, the facts that cure a check, and the words in its error.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Floats = co::global<float>;
constexpr auto one_warp = co::block<32>;
constexpr auto n = co::param<'n'>;
constexpr auto i = bx * 256_c + tx;
constexpr auto block = co::block<256>;
using Vector = co::global<float, co::extent<'n'>>;
constexpr auto guarded = co::load<Vector>(i).when(i < n);

// Row 61,681 is the first whose last byte passes 2^31.
template <long long Rows>
constexpr auto marks =
    co::store<co::global<char, co::row_major<Rows * 34816>>>(bx * 34816_c + tx).over(co::block<128>, co::grid<Rows>);

template <long long Most, class Size = decltype(co::param<'n', co::at_most<Most>>)>
constexpr auto grid_stride =
    co::load<co::global<float, co::extent_of<Size>>>(co::range<'j'>(i, Size{}, 1024_c)).over(block, co::grid<4>);

template <class... Facts>
constexpr auto vectors = co::load<Floats>(by* co::param<'w', Facts...> + co::param<'o', co::multiple_of<4>> + tx * 4_c)
                             .width(16_c)
                             .over(one_warp, co::any_grid);

template <class... Facts>
constexpr auto third(Facts... /*facts*/) {
  return co::load<co::global<float, co::extent<'n', Facts...>>>(2_c).over(one_warp);
}

constexpr int scatter(int a, int b) { return a % 32 + 32 * (b % 7); }

#ifdef FAIL_no_extent
// error: dimension_has_no_extent<dimension<0>, give_the_buffer_an_extent>
static_assert(co::check(co::load<Floats>(tx).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp), co::lenient, co::steps_fit<int>));
#endif

#ifdef FAIL_no_extent_for_the_columns
// error: dimension_has_no_extent<dimension<1>
static_assert(
    co::check(co::load<co::global<float, co::pitched<'p'>, co::extent_of<decltype(1_c)>>>(ty, tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float[1][32]>>(ty, tx).over(one_warp)));
#endif

#ifdef FAIL_an_offset_passes_an_int
// error: arithmetic_overflows<result<2147485696>, limit<2147483647>, compute_the_index_in_64_bits.*block<61681
static_assert(co::check(marks<61682>));
#else
static_assert(co::check(marks<61681>, co::strict) && co::check(marks<61682>, co::strict_for<unsigned>));
#endif

#ifdef FAIL_an_index_wraps_before_its_guard
// error: arithmetic_overflows<.*limit<2147483647>, compute_the_index_in_64_bits
static_assert(co::check(guarded.over(block, co::any_grid)));
#else
static_assert(co::check(guarded.over(block, co::grid<1 << 23>)));
static_assert(co::check(guarded.over(block, co::any_grid), co::strict_for<long long>));
#endif

// In a grid of one block, bx is a constant, and so is the whole guard.
template <long long Factor>
constexpr auto constant_guard = co::load<co::global<float, co::row_major<32>>>(tx)
                                    .when((bx + 128_c) * co::c<Factor> < 100_c)
                                    .over(one_warp, co::grid_of(1_c));

#ifdef FAIL_a_constant_step_wraps
// error: arithmetic_overflows<result<-4294967296>
static_assert(co::check(constant_guard<-(1 << 25)>));
#else
static_assert(co::check(constant_guard<-(1 << 24)>));
#endif

#ifdef FAIL_a_loop_wraps_as_it_ends
// error: arithmetic_overflows<result<2147483648>
static_assert(co::check(grid_stride<(1LL << 31) - 1023>));
#else
static_assert(co::check(grid_stride<(1LL << 31) - 1024>));
#endif

#ifdef FAIL_a_step_wraps_though_the_index_fits
// error: arithmetic_overflows
static_assert(co::check(co::load<Floats>(tx * co::c<1 << 27> / co::c<1 << 27>).over(one_warp), co::lenient,
                        co::steps_fit<int>));
#else
static_assert(co::check(co::load<Floats>(select(tx < 16_c, tx* co::c<1 << 27> / co::c<1 << 27>, tx)).over(one_warp),
                        co::lenient, co::steps_fit<int>));
#endif

#ifdef FAIL_strict_excuses_no_excess
// error: uncoalesced<sectors<8>
static_assert(co::check(co::load<co::global<float[64]>>(2_c * tx).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float[64]>>(2_c * tx).over(one_warp), co::max_excess<4>));
#endif

#ifdef FAIL_not_an_integer
// error: not_an_integer_type<float>
static_assert(co::check(co::load<Floats>(tx).over(one_warp), co::steps_fit<float>));
#else
static_assert(co::check(co::load<Floats>(tx).over(one_warp), co::lenient, co::steps_fit<short>));
#endif

#ifdef FAIL_a_cost_comes_before_a_missing_extent
// error: uncoalesced<sectors<8>
static_assert(co::check(co::load<Floats>(2_c * tx).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(2_c * tx).over(one_warp), co::any_cost, co::lenient));
#endif

#ifdef FAIL_a_vector_on_a_pointer_that_may_be_a_slice
// error: base_must_promise<aligned_to<16
static_assert(co::check(co::load<co::global<float[128]>>(4_c * tx).width(16_c).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float[128], co::aligned_to<32>>>(4_c * tx).width(16_c).over(one_warp)));
#endif

constexpr auto rows = co::param<'r', co::at_least<1>, co::at_most<65535>>;
constexpr auto columns = co::param<'c', co::at_least<1>>;
constexpr auto pitch = co::param<'p', co::at_least<1>>;
using Pitched =
    co::global<float, co::pitched_by<decltype(pitch)>, co::extent_of<decltype(rows)>, co::extent_of<decltype(columns)>>;
constexpr auto of_pitched = co::load<Pitched>(by, tx).when(tx < columns).over(one_warp, co::grid_of(1_c, rows));
#ifdef FAIL_rows_that_overlap
// error: row_is_longer_than_its_pitch<row<
static_assert(co::check(of_pitched, co::any_cost, co::strict_for<long long>));
#else
static_assert(co::check(of_pitched.given(columns <= pitch), co::any_cost, co::strict_for<long long>));
#endif

constexpr auto of_matrix = co::load<co::global<float, co::extent_of<decltype(rows * columns)>>>(by * columns + i)
                               .when(i < columns)
                               .over(block, co::grid_of(co::ceil_div(columns, 256_c), rows));
#ifdef FAIL_both_cures_of_an_overflow
// error: arithmetic_overflows<.*compute_the_index_in_64_bits, limit_the_sizes<.*is_at_most<
static_assert(co::check(of_matrix, co::any_cost));
#else
static_assert(co::check(of_matrix, co::any_cost, co::strict_for<long long>));
static_assert(co::check(of_matrix.given(rows * columns <= 2147483648_c), co::any_cost));
#endif

#ifdef FAIL_a_grid_that_is_too_tall
// error: grid_cannot_be_launched<grid_dim<[^>]*>, result<[0-9]*>, limit<65535>
static_assert(co::check(co::load<co::global<float[32]>>(tx).over(one_warp, co::grid_of(1_c, columns))));
#else
static_assert(co::check(co::load<co::global<float[32]>>(tx).over(one_warp, co::grid_of(columns, rows))));
#endif

#ifdef FAIL_facts_that_nothing_meets
// error: no_sizes_found_that_meet_the_facts
static_assert(co::check(of_matrix.given(rows < columns && columns < rows), co::any_cost));
#else
static_assert(co::check(of_matrix.given(rows < columns && columns < 3_c), co::any_cost));
#endif

#ifdef FAIL_a_fact_about_a_thread
// error: given_takes_a_fact_about_sizes
static_assert(co::check(co::load<Vector>(tx).over(one_warp).given(tx < n)));
#else
static_assert(co::check(co::load<Vector>(tx).over(one_warp).given(co::block_dim_x <= n)));
#endif

#ifdef FAIL_a_grid_of_threads
// error: grid_of_takes_expressions_of_params_and_constants
static_assert(co::check(co::load<co::global<float[32]>>(tx).over(one_warp, co::grid_of(tx))));
#else
static_assert(co::check(co::load<co::global<float[32]>>(tx).over(one_warp, co::grid_of(rows * 2_c))));
#endif

#ifdef FAIL_too_many_lines
// error: too_many_transactions<lines<2>, limit<1>
static_assert(co::check(co::load<Floats>(tx + 8_c * n).over(one_warp), co::max_lines<1>, co::lenient));
#else
static_assert(co::check(co::load<Floats>(tx + 32_c * n).over(one_warp), co::max_lines<1>, co::lenient));
#endif

#ifdef FAIL_partly_written_sectors
// error: too_many_transactions<partial_sectors<2>, limit<1>
static_assert(co::check(co::store<Floats>(tx + 1_c).over(one_warp), co::max_partial_sectors<1>, co::lenient));
#else
static_assert(co::check(co::store<Floats>(i).when(i < n).over(block, co::any_grid), co::max_partial_sectors<1>,
                        co::lenient));
#endif

#ifdef FAIL_the_weakest_multiple
// error: misaligned<.*round_up<name<[^>]*>, multiple_of<4(, 0)?>>, at<.*value<[^>]*, 1001>
static_assert(co::check(vectors<>, co::max_excess<1>, co::lenient));
#else
static_assert(co::check(vectors<co::multiple_of<4>>, co::max_excess<1>, co::lenient));
#endif

#ifdef FAIL_only_tiny_sizes
// error: only_tiny_sizes_fail<name<[^>]*>, at_least<3>>
// error(gcc): only at tiny sizes
// error(clang): only at tiny sizes
static_assert(co::check(third()));
#else
static_assert(co::check(third(co::at_least<3>{})));
#endif

#ifdef FAIL_a_remedy_that_was_tried
// error: not_proved<up_to<ways<32>.*give_at_most_or_a_guard_for<[^>]*, at_most<255>>
static_assert(co::check(co::load<co::shared<float>>(co::apply<scatter>(tx, n) & 1023_c).over(one_warp), co::lenient));
#else
static_assert(co::check(
    co::load<co::shared<float>>(co::apply<scatter>(tx, co::param<'n', co::at_most<255>>) & 1023_c).over(one_warp),
    co::lenient));
#endif

template <class Width>
constexpr auto torus(Width w) {
  return co::load<Floats>((i / w + rows - 1_c) % rows * w + (i % w + 1_c) % w)
      .when(i < w * rows)
      .over(block, co::any_grid);
}
#ifdef FAIL_a_divisor_that_may_be_shorter_than_a_warp
// error: not_proved<.*give_at_least_for<[^>]*, at_least<32>>
static_assert(co::check(torus(columns), co::max_transactions<10>, co::lenient));
#else
static_assert(co::check(torus(co::param<'c', co::at_least<32>>), co::max_transactions<10>, co::lenient));
#endif

// A warp reads one element of each of two rows: at most 2 sectors where 1 would do.
constexpr auto pivots = co::load<Floats>((by * 16_c + ty) * columns + n)
                            .when(bx * 16_c + tx < columns && by * 16_c + ty < columns && n < columns)
                            .over(co::block<16, 16>, co::any_grid);
#ifdef FAIL_an_allowed_cause_that_is_not_proved
// error: not_proved<up_to<sectors<2>.*proved_with_max_excess<1>>
static_assert(co::check(pivots, co::allow<co::cause::stride>, co::lenient));
#else
static_assert(co::check(pivots, co::max_excess<1>, co::lenient));
#endif

#ifdef FAIL_in_words
// error: bank_conflict<ways<32>
// error(gcc): a bank conflict: pad the rows
// error(clang): a bank conflict: pad the rows
// output(nvcc): A 32-way bank conflict: lanes 0 and 1 .* Pad each row by 1 element
static_assert(co::check(co::load<co::shared<float[32][32]>>(tx, ty).over(co::block<32, 32>)));
#else
static_assert(co::check(co::load<co::shared<float[32][33]>>(tx, ty).over(co::block<32, 32>)));
#endif

// nvcc gives only a warning, which this turns into an error for the test to see.
#ifdef __CUDACC__
#pragma nv_diag_error 2809
#endif
#ifdef FAIL_a_bare_statement
// error(gcc): uncoalesced<sectors<8>
// error(clang): uncoalesced<sectors<8>
// error(nvcc): ignoring return value
void bare() { co::check(co::load<Floats>(2_c * tx).over(one_warp)); }
#else
void bare() { co::check(co::load<co::global<float[32]>>(tx).over(one_warp)); }
#endif

// Under SFINAE a check that fails is only false.
#if __cplusplus <= 202302L
template <class Access, class = void>
constexpr bool is_accepted = false;
template <class Access>
constexpr bool is_accepted<Access, std::enable_if_t<co::check(Access{}, co::lenient)>> = true;
static_assert(is_accepted<decltype(co::load<Floats>(tx).over(one_warp))>);
static_assert(!is_accepted<decltype(co::load<Floats>(3_c * tx).over(one_warp))>);
#endif

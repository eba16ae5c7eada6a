// Expressions that make no sense.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Floats = co::global<float[1024], co::aligned_to<256>>;
constexpr auto one_warp = co::block<32>;
constexpr int three[] = {2, 0, 1};
constexpr int first_of(int first, int /*second*/) { return first; }

#ifdef FAIL_plain_int
// error: plain_int_write_33_c
static_assert(co::check(co::load<Floats>(tx + 32).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx + 32_c).over(one_warp)));
#endif

#ifdef FAIL_local_tx
// error: plain_int_write_33_c.*co_tx
inline bool hides(unsigned tx) { return co::check(co::load<Floats>(tx).over(one_warp)); }
#else
inline bool hides(unsigned tx) { return tx != 0 && co::check(co::load<Floats>(co::tx).over(one_warp)); }
#endif

#ifdef FAIL_plain_int_in_min
// error: plain_int_write_33_c
static_assert(co::check(co::load<Floats>(co::min(tx, 40)).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(co::min(tx, 40_c)).over(one_warp)));
#endif

#ifdef FAIL_zero_step
// error: zero_step<name<
static_assert(co::check(co::load<Floats>(tx + co::loop<'j', 0, 64, 0>).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx + co::loop<'j', 0, 64, 32>).over(one_warp)));
#endif

#ifdef FAIL_step_may_be_zero
// error: zero_step<at<.*value<.*, 0>
static_assert(co::check(co::load<Floats>(co::range<'j'>(0_c, 9_c, co::param<'s'>)).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(co::range<'j'>(0_c, 9_c, co::param<'s', co::at_least<1>>)).over(one_warp),
                        co::lenient));
#endif

#ifdef FAIL_empty_loop
// error: loop_never_runs<name<
static_assert(co::check(co::load<Floats>(co::loop<'j', 8, 0>).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(co::loop<'j', 8, 0, -1>).over(one_warp)));
#endif

#ifdef FAIL_two_ranges
// error: one_name_with_two_ranges<name<
static_assert(co::check(co::load<Floats>(co::loop<'j', 0, 4> + co::loop<'j', 0, 8>).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(co::loop<'j', 0, 4> + co::loop<'k', 0, 8>).over(one_warp)));
#endif

#ifdef FAIL_two_sets_of_facts
// error: one_name_with_two_sets_of_facts<name<
static_assert(
    co::check(co::load<co::global<float>>(co::param<'n'> + co::param<'n', co::multiple_of<4>>).over(one_warp)));
#else
static_assert(co::check(co::load<co::global<float>>(co::param<'n'> + co::param<'n', co::at_least<0>>).over(one_warp),
                        co::lenient));
#endif

#ifdef FAIL_impossible_facts
// error: no_value_satisfies_the_facts_of<name<
static_assert(
    co::check(co::load<co::global<float>>(co::param<'n', co::multiple_of<4>, co::multiple_of<2, 1>>).over(one_warp)));
#else
static_assert(
    co::check(co::load<co::global<float>>(co::param<'n', co::multiple_of<3>, co::multiple_of<2, 1>>).over(one_warp),
              co::lenient));
#endif

#ifdef FAIL_division_by_zero
// error: division_by_zero<at<warp<0>, lane<3>
static_assert(!co::coalesced(co::load<Floats>(64_c / (3_c - tx) + 64_c).over(one_warp)));
#else
static_assert(!co::coalesced(co::load<Floats>(64_c / (3_c - tx) + 64_c).when(tx != 3_c).over(one_warp)));
#endif

#ifdef FAIL_shift
// error: shift_overflows<at<warp<1>, lane<29>
static_assert(co::analyze(co::load<Floats>((1_c << tx) % 7_c).over(co::block<64>)).aligned);
#else
static_assert(co::analyze(co::load<Floats>((1_c << tx) % 7_c).when(tx < 61_c).over(co::block<64>)).aligned);
#endif

#ifdef FAIL_too_large
// error: value_passes_61_bits
static_assert(co::check(co::load<Floats>(tx * 0x100000000_c * 0x100000000_c % 3_c).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx * 0x100000000_c % 3_c).over(one_warp), co::strict_for<long long>));
#endif

#ifdef FAIL_outside_table
// error: lookup_outside_its_table<at<warp<0>, lane<3>
static_assert(co::check(co::load<Floats>(co::lookup<three>(tx)).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(co::lookup<three>(tx % 3_c)).over(one_warp)));
#endif

#ifdef FAIL_arguments
// error: wrong_number_of_arguments<given<1>, needs<2>>
static_assert(co::check(co::load<Floats>(co::apply<first_of>(tx)).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(co::apply<first_of>(tx, ty)).over(one_warp)));
#endif

#ifdef FAIL_dead_guard
// error: no_lane_ever_passes_the_guard
static_assert(co::check(co::load<Floats>(tx).when(tx > 31_c).over(one_warp)));
#else
static_assert(co::check(co::load<Floats>(tx).when(tx > 30_c).over(one_warp)));
#endif

#ifdef FAIL_too_much_work
// error: too_many_distinct_requests_describe_the_index_as_data<limit<16384>>
static_assert(co::analyze(co::load<Floats>(tx * bx % 100003_c).over(one_warp, co::grid<100000>)).aligned);
#else
static_assert(co::in_bounds(co::load<Floats>(tx * bx % 100003_c).over(one_warp, co::grid<10>)));
#endif

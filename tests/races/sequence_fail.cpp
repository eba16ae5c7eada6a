#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Cells = co::shared<int[128]>;
constexpr auto block = co::block<64>;
constexpr auto put = co::store<Cells>(tx);
constexpr auto n = co::param<'n'>;

#ifdef FAIL_missing_barrier
// error: race<by<step<0>, thread<1>>, by<step<1>, thread<0>>, byte_offset<4>, put_sync_warp_before<step<1>>>
// output(nvcc): thread 1 in step 0 and thread 0 in step 1 touch byte 4
static_assert(co::check(co::sequence(put, co::load<Cells>(1_c).when(tx == 0_c)).over(block)));
#else
static_assert(co::check(co::sequence(put, co::sync_warp, co::load<Cells>(1_c).when(tx == 0_c)).over(block)));
#endif

#ifdef FAIL_fault_before_race
// error: in_step<step<1>, out_of_bounds<index<128>
static_assert(co::check(co::sequence(put, co::load<Cells>(tx + 65_c)).over(block)));
#else
static_assert(
    co::check(co::sequence(put, co::sync_threads, co::within(co::load<Cells>(2_c * tx), co::max_degree<2>)).over(block),
              co::lenient));
#endif

#ifdef FAIL_divergent_barrier
// error: threads_may_leave_a_loop_with_a_barrier_in_different_turns<name<.*'i'
static_assert(co::race_free(co::sequence(put, co::sync_threads).repeated(co::range<'i'>(tx, n, 64_c)).over(block)));
#else
static_assert(co::race_free(co::sequence(put, co::sync_warp).repeated(co::range<'i'>(warp, n, 2_c)).over(block)));
#endif

using Out = co::global<int[4096]>;
#ifdef FAIL_two_blocks
// error: global_race<by<step<0>, thread<0>, block<[01], 0, 0>>, by<step<0>, thread<0>, block<[01], 0, 0>>,
// byte_offset<0>, no_barrier_orders_two_blocks> output(nvcc): No barrier orders two blocks
static_assert(co::check(co::sequence(co::store<Out>(tx)).over(block, co::grid<2>)));
#else
static_assert(co::check(co::sequence(co::store<Out>(tx)).over(block, co::grid<2>), co::lenient));
#endif

#ifdef FAIL_unwritten
// error: uninitialized<by<step<1>, thread<63>>, element<64>, byte_offset<256>
// output(nvcc): thread 63 in step 1 reads element .64. of shared memory
static_assert(co::check(co::sequence(put, co::sync_threads, co::load<Cells>(tx + 1_c)).over(block)));
#else
static_assert(co::check(co::sequence(put, co::sync_threads, co::load<Cells>(tx + 1_c)).over(block), co::lenient));
#endif

constexpr auto fetch = co::sequence(co::copy_async(put, co::load<Out>(tx)), co::commit_copies);
#ifdef FAIL_short_wait
// error: race_with_a_copy_in_flight<.*wait_copies_is_short_change<pending<1>, pending<0>>
// output(nvcc): change it to wait_copies<0>
static_assert(co::check(co::sequence(fetch, co::wait_copies<1>, co::load<Cells>(tx)).over(block).on(co::sm_90)));
#else
constexpr auto landed = co::sequence(fetch, co::wait_copies<0>, co::load<Cells>(tx)).over(block).on(co::sm_90);
static_assert(co::check(landed));
// Were the quick path to stop being a constant expression under some compiler, only compile times would show it.
using outline = co::detail::mp::mp_first<co::detail::outlines_of<std::decay_t<decltype(landed)>>>;
static_assert(co::detail::cleared_in<co::detail::races::search_state, outline, false> == co::detail::all_cleared);
static_assert(co::detail::cleared_in<co::detail::races::unwritten_state, outline, true> == co::detail::all_cleared);
#endif

// The other mistakes, without a compilation for each.
template <class Why, class Sequence>
constexpr bool has(Sequence /*sequence*/) {
  return std::is_same_v<co::detail::refusal_of<Sequence>, Why>;
}
namespace why = co::why;
constexpr auto k = co::loop<'k', 0, 2>;
static_assert(has<why::sequence_has_no_access>(co::sequence(co::sync_threads).over(block)));
static_assert(has<why::not_an_access_a_barrier_or_a_sequence<int>>(co::sequence(put, 3).over(block)));
static_assert(has<why::in_step<why::step<1>, why::no_block_add_over_block>>(co::sequence(put.over(block), put)));
static_assert(has<why::steps_differ_in_their_block_grid_or_targets>(co::sequence(put.over(block),
                                                                                 put.over(co::block<32>))));
static_assert(has<why::in_step<why::step<0>, why::a_guard_goes_in_when_not_in_over>>(co::sequence(put).over(block,
                                                                                                            tx < n)));
static_assert(has<why::in_step<why::step<0>, why::two_blocks_in_one_over_use_one_of>>(
    co::sequence(put).over(block, k, co::block<32>)));
static_assert(has<why::repeated_takes_a_loop_or_a_range<int>>(co::sequence(put).repeated(8).over(block)));
static_assert(has<why::divergent_barrier_under_a_guard_that_threads_may_not_share>(
    co::sequence(put, co::sync_warp).when(tx < n).over(block)));
static_assert(has<why::counter_already_repeats_an_outer_loop<why::name<'k'>>>(co::sequence(put).repeated(k).over(block,
                                                                                                                 k)));
static_assert(has<why::bounds_use_a_loop_that_does_not_repeat_the_sequence<why::name<'i'>>>(
    co::sequence(put).repeated(co::range<'i'>(0_c, k)).over(block)));
static_assert(has<why::loops_nested_too_deeply<why::limit<6>>>(
    co::sequence(put).repeated().repeated().repeated().repeated().repeated().repeated().repeated().over(block)));
static_assert(has<why::one_name_with_two_sets_of_facts<why::name<'n'>>>(
    co::sequence(put.when(tx < n), put.when(tx < co::param<'n', co::at_most<9>>)).over(block)));
static_assert(has<why::guard_uses_a_loop_that_does_not_repeat_the_sequence>(
    co::sequence(put, co::sync_threads).when(k > 0_c).over(block)));
static_assert(has<why::wait_copies_takes_a_count_from_0_up>(co::sequence(put, co::wait_copies<-1>).over(block)));
static_assert(has<why::storing_takes_a_constant_or_a_size_and_then_a_store>(co::storing(tx, put).over(block)));
static_assert(
    has<why::storing_takes_a_constant_or_a_size_and_then_a_store>(co::storing(1_c, co::load<Cells>(tx)).over(block)));

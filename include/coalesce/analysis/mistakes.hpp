// Finds the mistake in an invalid description, as a `why::` type.
#pragma once

#include <coalesce/analysis/stages.hpp>

namespace coalescing::detail {

/// The loops and run-time values that the user named.
template <class Access>
using named_symbols = mp::mp_copy_if<symbols_of_access<Access>, is_named>;

template <class Symbol>
inline constexpr bool is_hidden = std::is_same_v<std::remove_const_t<decltype(symbol_traits<Symbol>::name)>, hidden>;

/// `why::at<...>` for a witness, given as a type with `static constexpr const witness& seen`.
template <class Access, class Seen, class Symbols = named_symbols<Access>>
struct whereabouts;
template <class Access, class Seen, class... Symbols>
struct whereabouts<Access, Seen, mp::mp_list<Symbols...>> {
  template <class Symbol>
  using value = mp::mp_if_c<is_hidden<Symbol>, mp::mp_list<>,
                            mp::mp_list<why::value<symbol_traits<Symbol>::name,
                                                   Seen::seen.value_of(symbol_traits<Symbol>::name, Seen::seen.lane)>>>;
  using block = mp::mp_if_c<Access::grid::kind == grid_kind::unstated, mp::mp_list<>,
                            mp::mp_list<why::block<Seen::seen.block.x, Seen::seen.block.y, Seen::seen.block.z>>>;
  using type = mp::mp_append<why::at<>, block, mp::mp_list<why::warp<Seen::seen.warp>>, value<Symbols>...>;
  using with_lane = mp::mp_append<why::at<>, block, mp::mp_list<why::warp<Seen::seen.warp>, why::lane<Seen::seen.lane>>,
                                  value<Symbols>...>;
};

template <class Answer>
struct faulty_request {
  static constexpr const witness& seen = Answer::found.outside;
};

/// For the flaws that have no place.
template <flaw Kind>
using mistake_for =
    first_mistake<unless<Kind != flaw::too_much_work, why::too_many_distinct_requests_describe_the_index_as_data<
                                                          why::limit<work_limits{}.requests>>>,
                  unless<Kind != flaw::too_many_operations, why::too_many_operations<why::limit<max_nodes>>>,
                  unless<Kind != flaw::no_grid, why::block_index_needs_a_grid_or_any_grid>>;

/// For an answer whose findings have a flaw.
template <class Access, class Answer>
constexpr auto describe_flaw() {
  constexpr flaw kind = Answer::found.flaw;
  if constexpr (kind >= flaw::too_much_work) {
    return first_mistake_of<mistake_for<kind>>{};
  } else {
    using at = typename whereabouts<Access, faulty_request<Answer>>::with_lane;
    using by_fault = mp::mp_list<why::matrix_instruction_needs_the_whole_warp<at>, why::division_by_zero<at>,
                                 why::shift_overflows<at>, why::lookup_outside_its_table<at>, why::zero_step<at>,
                                 why::value_passes_61_bits<at>, why::popcount_of_a_negative_value<at>>;
    return first_mistake_of<
        mp::mp_at_c<by_fault, kind == flaw::partial_warp ? 0 : static_cast<int>(Answer::found.fault)>>{};
  }
}

template <class Access, class Question>
constexpr auto find_flaw() {
  if constexpr (constexpr ruling it = ruling_on<Access, Question>; (it & has_a_flaw) == 0) {
    constexpr bool has_facts = mp::mp_any_of<symbols_of_access<Access>, is_fact>::value;
    return first_mistake_of<unless<!has_facts || (it & meets_its_facts) != 0, why::no_sizes_found_that_meet_the_facts>,
                            unless<(it & may_have_requests) != 0, why::no_lane_ever_passes_the_guard>>{};
  } else {
    return describe_flaw<Access, answer_for<Access, Question>>();
  }
}

template <class Access, class FarEnd, class... Near, class... Far>
first_mistake_of<typename job_with<Access, Near>::mistake..., typename job_with<FarEnd, Far>::mistake...>
    mistake_of_jobs(mp::mp_list<Near...>, mp::mp_list<Far...>);
template <class... Near, class... Far>
first_mistake_of<mistake_for<flaw_in(compiled<Near>)>..., mistake_for<flaw_in(compiled<Far>)>...> flaw_of_jobs(
    mp::mp_list<Near...>, mp::mp_list<Far...>);

/// The mistakes that can be found from the types alone.
template <class Access>
constexpr auto find_static_mistake() {
  if constexpr (!is_access<Access>) {
    return first_mistake_of<why::not_an_access<Access>>{};
  } else if constexpr (!is_fine<first_mistake<typename Access::blocks::mistake, typename Access::grid::mistake>>) {
    // An invalid block argument also leaves the block missing. Report the guard's mistake first, since it has the real
    // cause.
    return first_mistake_of<symbol_mistake<symbols_of<typename Access::guard>>, typename Access::blocks::mistake,
                            typename Access::grid::mistake>{};
  } else {
    return decltype(mistake_of_jobs<Access, far_end_of<Access>>(distinct_kinds<Access>{},
                                                                distinct_kinds<far_end_of<Access>>{})){};
  }
}

template <class Access>
using static_mistake = typename decltype(find_static_mistake<Access>())::type;

/// With `void` for the question, only what can be told without looking at any request.
template <class Access, class Question, class OtherQuestion = Question>
constexpr auto find_mistake() {
  if constexpr (!is_fine<static_mistake<Access>>) {
    return first_mistake_of<static_mistake<Access>>{};
  } else if constexpr (std::is_void_v<Question>) {
    return decltype(flaw_of_jobs(distinct_jobs<Access>{}, distinct_jobs<far_end_of<Access>>{})){};
  } else if constexpr (has_two_ends<Access>) {
    return first_mistake_of<typename decltype(find_flaw<Access, Question>())::type,
                            typename decltype(find_flaw<other_end_of<Access>, OtherQuestion>())::type>{};
  } else {
    return find_flaw<Access, Question>();
  }
}

template <class Access>
using description_mistake = typename decltype(find_mistake<Access, void>())::type;

/// `void` if the description is valid. Some mistakes, such as a division by zero, appear only in a request, so this
/// runs the engine on the question.
template <class Access, class Question = asks_everything>
using mistake_after_analysis = typename decltype(find_mistake<Access, Question>())::type;

}  // namespace coalescing::detail

// `analyze` and the predicates. They fail the build only for a description that is invalid, and a predicate is true
// only if it is proved for every warp, iteration and permitted value.
#pragma once

#include <coalesce/analysis/demands.hpp>
#include <coalesce/analysis/report.hpp>

namespace coalescing {
namespace detail {

/// The figures are those of one end of a copy, but the verdict and the flags cover both ends.
constexpr report with_other_end(report own, const report& other) {
  own.aligned = own.aligned && other.aligned;
  own.in_bounds = own.in_bounds && other.in_bounds;
  own.may_leave_bounds = own.may_leave_bounds || other.may_leave_bounds;
  own.upper_bound_checked = own.upper_bound_checked && other.upper_bound_checked;
  own.may_pass_32_bits = own.may_pass_32_bits || other.may_pass_32_bits;
  if (own.verdict != verdict::refuted && other.verdict != verdict::proved) {
    own.verdict = other.verdict;
    own.counterexample = other.counterexample;
  }
  return own;
}

template <class Access>
constexpr report make_report() {
  if constexpr (has_two_ends<Access>) {
    return with_other_end(report_of(findings_of<Access>), report_of(findings_of<other_end_of<Access>>));
  } else {
    return report_of(findings_of<Access>);
  }
}

// Device code may call no unannotated constexpr function, but it may read these.
template <class Access>
inline constexpr report report_for = make_report<Access>();

/// A copy is coalesced at its global end and conflict-free at its shared one.
template <class Access, space Space>
using end_in =
    mp::mp_if_c<!has_two_ends<Access> || Access::site::place::traits::space == Space, Access, other_end_of<Access>>;

template <class Access, class Question>
inline constexpr ruling ruling_on_both_ends = ruling_on<Access, Question> | ruling_on<far_end_of<Access>, Question>;

// Each predicate asks the engine for its own property alone.
using asks_excess = asks<false, false, 0>;
using asks_alignment = asks<false, true>;
using asks_bounds = asks<true, false>;

template <class Access>
inline constexpr bool is_without_excess = (ruling_on<Access, asks_excess> & any_failure) == 0;

template <class Access>
inline constexpr bool is_aligned = (ruling_on_both_ends<Access, asks_alignment> & any_failure) == 0;

template <class Access>
inline constexpr bool is_in_bounds = (ruling_on_both_ends<Access, asks_bounds> & any_failure) == 0 &&
                                     has_every_extent<typename Access::site::place::traits>&& has_every_extent<
                                         typename far_end_of<Access>::site::place::traits>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define COALESCE_DETAIL_QUESTION(Result, name, asked, ...)                                                        \
  template <class Access, detail::if_fine<detail::mistake_after_analysis<Access, detail::asked>> = 0>             \
  [[nodiscard]] COALESCE_HOST_DEVICE constexpr Result name(Access /*access*/) {                                   \
    constexpr Result answer = __VA_ARGS__;                                                                        \
    return answer;                                                                                                \
  }                                                                                                               \
  template <class Access, class Why = detail::if_mistaken<detail::mistake_after_analysis<Access, detail::asked>>> \
  COALESCE_DETAIL_REFUSES(Why, name(Access))                                                                      \
  COALESCE_HOST_DEVICE Result name(detail::after_an_error);
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_QUESTION(report, analyze, asks_everything, detail::report_for<Access>)
/// The wavefronts of the worst lane group; an upper bound if `analyze(access).exact` is false.
COALESCE_DETAIL_QUESTION(int, conflict_degree, asks_everything,
                         detail::report_for<detail::end_in<Access, space::shared>>.degree)
COALESCE_DETAIL_QUESTION(bool, conflict_free, asks_excess,
                         detail::is_without_excess<detail::end_in<Access, space::shared>>)
COALESCE_DETAIL_QUESTION(bool, coalesced, asks_excess, detail::is_without_excess<detail::end_in<Access, space::global>>)
COALESCE_DETAIL_QUESTION(bool, aligned, asks_alignment, detail::is_aligned<Access>)
COALESCE_DETAIL_QUESTION(bool, in_bounds, asks_bounds, detail::is_in_bounds<Access>)

#undef COALESCE_DETAIL_QUESTION

}  // namespace coalescing

// The result of `load_by` and related functions in nvcc's host pass, when the copy atom is only a placeholder.
//
// Traits that choose their atoms by `__CUDA_ARCH__` give nvcc's host pass a default copy with no known instruction. The
// device pass checks the real atom, so the host pass accepts every assertion about the placeholder.
#pragma once

#include <coalesce/analysis/access.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {
namespace why {
/// Never defined, so that a program that uses such an answer at run time fails to link.
COALESCE_HOST_DEVICE void the_host_pass_has_no_answer_for_a_stand_in_atom();
}  // namespace why

namespace detail {

/// Satisfies any comparison in a `static_assert`. It cannot be stored as a number or printed.
struct assumed_answer {
  COALESCE_HOST_DEVICE constexpr explicit operator bool() const {
    if (!COALESCE_DETAIL_IN_CONSTANT_EVALUATION()) why::the_host_pass_has_no_answer_for_a_stand_in_atom();
    return true;
  }
  COALESCE_HOST_DEVICE constexpr assumed_answer operator!() const { return {}; }
  COALESCE_HOST_DEVICE constexpr assumed_answer operator==(integer /*figure*/) const { return {}; }
  COALESCE_HOST_DEVICE constexpr assumed_answer operator<=(integer /*figure*/) const { return {}; }
  COALESCE_HOST_DEVICE constexpr assumed_answer operator<(integer /*figure*/) const { return {}; }
};

/// Takes an access's modifiers, and ignores them.
struct stand_in_copy {
#define COALESCE_DETAIL_IGNORE(name)                                                           \
  template <class... Arguments>                                                                \
  COALESCE_HOST_DEVICE constexpr stand_in_copy name(const Arguments&... /*arguments*/) const { \
    return {};                                                                                 \
  }
  COALESCE_DETAIL_IGNORE(width)
  COALESCE_DETAIL_IGNORE(when)
  COALESCE_DETAIL_IGNORE(given)
  COALESCE_DETAIL_IGNORE(over)
  COALESCE_DETAIL_IGNORE(on)
#undef COALESCE_DETAIL_IGNORE
};

template <>
inline constexpr bool has_two_ends<stand_in_copy> = false;

}  // namespace detail

template <class... Budgets>
COALESCE_HOST_DEVICE constexpr detail::assumed_answer check(detail::stand_in_copy /*copy*/, Budgets... /*budgets*/) {
  return {};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define COALESCE_DETAIL_ASSUME(Result, name) \
  COALESCE_HOST_DEVICE constexpr Result name(detail::stand_in_copy /*copy*/) { return {}; }
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_ASSUME(detail::assumed_answer, coalesced)
COALESCE_DETAIL_ASSUME(detail::assumed_answer, conflict_free)
COALESCE_DETAIL_ASSUME(detail::assumed_answer, conflict_degree)
COALESCE_DETAIL_ASSUME(detail::assumed_answer, aligned)
COALESCE_DETAIL_ASSUME(detail::assumed_answer, in_bounds)
COALESCE_DETAIL_ASSUME(detail::stand_in_copy, source_of)

#undef COALESCE_DETAIL_ASSUME

}  // namespace coalescing

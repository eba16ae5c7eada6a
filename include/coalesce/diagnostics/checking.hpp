// Defines `check` for each compiler, so that a failure gives one short error with as much text as that compiler can
// print.
#pragma once

#include <coalesce/analysis/questions.hpp>
#include <coalesce/diagnostics/refusal.hpp>
#include <coalesce/support/compiler.hpp>

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
#include <coalesce/diagnostics/nvcc_output.hpp>
#elif defined(__cpp_static_assert) && __cpp_static_assert >= 202306L && COALESCE_DETAIL_STANDARD > 202302L
#define COALESCE_DETAIL_SENTENCES
#include <coalesce/diagnostics/message.hpp>
#else
#include <coalesce/diagnostics/words.hpp>
#endif

namespace coalescing {

/// True, or one compile error with the figures. Without budgets, no request may have any excess. No budget excuses an
/// access that is misaligned or out of bounds.
template <class Access, class... Budgets, detail::if_fine<detail::refusal_of<Access, Budgets...>> = 0>
COALESCE_HOST_DEVICE constexpr bool check(Access /*access*/, Budgets... /*budgets*/) {
  return true;
}

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
// For an incomplete result type, nvcc prints the whole signature and every alias in it. So under nvcc the call fails
// one step later, on a private member, and the error shows only the reason.
namespace why {
template <class Because>
class refused;
/// Never defined. nvcc overlooks the private member where a call with a run-time argument is a bare statement. It then
/// only warns of the discarded result, and ptxas or the linker stops here.
template <class Because>
COALESCE_HOST_DEVICE void check_failed();
}  // namespace why

template <class Access, class... Budgets>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr why::refused<detail::if_mistaken<detail::refusal_of<Access, Budgets...>>>
check(Access /*access*/, Budgets... /*budgets*/) {
  if (!COALESCE_DETAIL_IN_CONSTANT_EVALUATION()) why::check_failed<detail::refusal_of<Access, Budgets...>>();
  return {};
}

template <class Because>
class why::refused {
  template <class Access, class... Budgets>
  friend COALESCE_HOST_DEVICE constexpr refused<detail::if_mistaken<detail::refusal_of<Access, Budgets...>>>
  coalescing::check(Access, Budgets...);
  // Explicit, so that `enable_if_t<check(...)>` fails before this is evaluated, and prints nothing.
  COALESCE_HOST_DEVICE constexpr explicit operator bool() const { return detail::print_message<Because>(); }
  ~refused() = default;
};
#elif defined(COALESCE_DETAIL_SENTENCES)
// C++26 takes a computed message.
template <class Access, class... Budgets, class Why = detail::if_mistaken<detail::refusal_of<Access, Budgets...>>>
COALESCE_HOST_DEVICE constexpr bool check(Access /*access*/, Budgets... /*budgets*/) {
  static_assert(false, detail::message_for<Why>());
  return true;
}
#elif defined(__clang__)
template <class Access, class... Budgets, class Why = detail::if_mistaken<detail::refusal_of<Access, Budgets...>>>
COALESCE_HOST_DEVICE constexpr typename why::worded<Why>::type check(Access /*access*/, Budgets... /*budgets*/) {
  return {};
}

template <class Because, bool>
class why::refused {
  template <class Access, class... Budgets, class Why>
  friend COALESCE_HOST_DEVICE constexpr typename why::worded<Why>::type coalescing::check(Access, Budgets...);
  ~refused() = default;

 public:
  COALESCE_HOST_DEVICE constexpr operator bool() const { return true; }  // so that no second error follows
};
#else
template <class Access, class... Budgets, class Why = detail::if_mistaken<detail::refusal_of<Access, Budgets...>>>
COALESCE_HOST_DEVICE why::refused<Why> check(Access, Budgets...);
#endif

COALESCE_HOST_DEVICE bool check(detail::after_an_error, ...);

}  // namespace coalescing

// `cp.async` from one view to another, checked as the copy that it is.
#pragma once

#include <coalesce/device/view/reference.hpp>

namespace coalescing {
namespace detail::views {

template <class Access, class... Budgets>
using refusal_under = first_mistake_of<refusal_of<Access, Budgets...>>;

/// A thread copies if it passes the destination's guard. If it fails the source's, it copies zeros.
template <op Op, class To, class From>
using described_copy =
    access<site<Op, typename To::described_place, 0, typename From::described_place, typename From::described_guard>,
           sizeof(typename To::value_type), typename To::described_guard, typename To::launch::blocks,
           std::conditional_t<std::is_same_v<typename From::launch::grid, every_grid>, typename To::launch::grid,
                              typename From::launch::grid>,
           mp::mp_unique<mp::mp_append<typename To::targets, typename From::targets>>>;

template <op Op, class To, class From>
constexpr auto find_copy_refusal() {
  using source = typename From::frame_type;
  // A copy's cost depends on its offset within a line, which the analysis does not know for separately allocated
  // arrays.
  constexpr bool is_placed =
      std::is_same_v<typename To::frame_type::memory_type, one_base> &&
      (std::is_same_v<typename source::memory_type, one_base> || !has_static_size<typename From::buffer>);
  using mistake = first_mistake<
      unless<To::traits::space == space::shared && From::traits::space == space::global && is_placed && To::checked &&
                 From::checked,
             why::copy_async_takes_a_bare_shared_store_and_a_bare_global_load>,
      typename operation_mistake<op::store, 0, typename To::buffer>::type,
      unless<std::is_same_v<typename To::value_type, typename From::value_type>,
             why::ends_of_the_copy_move_different_types<typename To::value_type, typename From::value_type>>,
      unless<std::is_same_v<typename To::launch::blocks, typename From::launch::blocks>,
             why::views_of_a_copy_must_state_one_block>>;
  if constexpr (!is_fine<mistake>) {
    return first_mistake_of<mistake>{};
  } else {
    using copy = described_copy<Op, To, From>;
    using budgets = mp::mp_append<typename To::frame_type::budgets, typename source::budgets, mp::mp_list<widens>>;
    return mp::mp_apply<refusal_under, mp::mp_push_front<budgets, copy>>{};
  }
}
template <op Op, class To, class From>
using copy_refusal = typename decltype(find_copy_refusal<Op, To, From>())::type;

/// The proof assumes that a name used at both ends has the same value, so verify that.
template <class To, class From, std::size_t... Near, std::size_t... Given, std::size_t... Far>
COALESCE_DETAIL_INLINE void verify_both_ends(const To& to, const From& from, mp::index_sequence<Near...> /*near*/,
                                             mp::index_sequence<Given...> /*given*/,
                                             mp::index_sequence<Far...> /*far*/) {
  if (to.frame.passes() && from.frame.passes())
    verify_everything<typename From::launch>(from.frame.given, from.frame.guard.condition, to.frame.guard.condition,
                                             item_at<Near>(to.arguments)..., item_at<Given>(to.frame.given)...,
                                             item_at<Far>(from.arguments)...);
}

template <op Op, class To, class From>
COALESCE_DETAIL_INLINE void issue_copy(const To& to, const From& from) {
  if constexpr (verifies_each_use)
    verify_both_ends(to, from, typename decltype(to.arguments)::positions{},
                     typename decltype(to.frame.given)::positions{}, typename decltype(from.arguments)::positions{});
  constexpr int bytes = sizeof(typename To::value_type);
  if (!to.frame.passes()) return;
#ifdef __CUDA_ARCH__
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(to.address()));
  const int read = from.frame.passes() ? bytes : 0;
  if constexpr (Op == op::copy_async)
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(row), "l"(from.any_address()), "n"(bytes),
                 "r"(read)
                 : "memory");
  else
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(row), "l"(from.any_address()), "r"(read)
                 : "memory");
#else
  if (from.frame.passes())
    std::memcpy(to.address(), from.address(), bytes);
  else
    std::memset(to.address(), 0, bytes);
#endif
}

}  // namespace detail::views

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define COALESCE_DETAIL_COPY(name)                                                                                 \
  template <class To, class From, detail::if_fine<detail::views::copy_refusal<op::name, To, From>> = 0>            \
  COALESCE_DETAIL_INLINE auto name(const detail::views::unread<To>& to, const detail::views::unread<From>& from) { \
    detail::views::issue_copy<op::name>(to.at, from.at);                                                           \
    return detail::views::described_copy<op::name, To, From>{};                                                    \
  }                                                                                                                \
  template <class To, class From>                                                                                  \
  COALESCE_HOST_DEVICE detail::rejection<detail::views::copy_refusal<op::name, To, From>> name(                    \
      const detail::views::unread<To>&, const detail::views::unread<From>&);
// NOLINTEND(bugprone-macro-parentheses)

/// `cp.async.ca`: `copy_async(tile.at(y, x), matrix.when(row < m).at(row, column))`. The kernel commits and waits.
/// It returns its description, for a sequence.
COALESCE_DETAIL_COPY(copy_async)
/// `cp.async.cg`.
COALESCE_DETAIL_COPY(copy_async_past_l1)

#undef COALESCE_DETAIL_COPY

}  // namespace coalescing

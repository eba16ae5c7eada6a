// Loops and conditions that the analysis sees: `each`, `when` and `value_of`.
//
// Each optionally takes a block and a grid after its expression, which help it to prove that 32 bits are enough.
#pragma once

#include <coalesce/device/view/ledger.hpp>
#include <coalesce/device/view/settings.hpp>

namespace coalescing {
namespace detail::views {

template <class Expression, class... Arguments>
constexpr auto find_value_mistake() {
  if constexpr (!is_fine<operand_mistake<Expression>>) {
    return first_mistake_of<operand_mistake<Expression>>{};
  } else {
    return first_mistake_of<view_launch_mistake<Arguments...>,
                            missing_values<pack<Arguments...>, operand_type<Expression>>>{};
  }
}
template <class Expression, class... Arguments>
using value_mistake = typename decltype(find_value_mistake<Expression, Arguments...>())::type;

template <class Expression, class... Arguments>
COALESCE_DETAIL_INLINE auto verified_value(Expression expression, Arguments... arguments) {
  using launch = typename settings<Arguments...>::launch;
  const auto given = pack_of(arguments...);
  verify_launch<launch>();
  (verify_grid<launch>(arguments, given), ...);
  verify_values<launch>(given, expression);
  return value_in<launch>(expression, given);
}

/// Both the range of a `for` and its iterator. `Direction` is the step's sign, or 0 if that is known only at run time.
template <class Symbol, class Counter, int Direction>
struct turns {
  struct past_the_last {};
  Symbol symbol;
  Counter now;
  Counter stop;
  Counter step;

  COALESCE_DETAIL_INLINE turns begin() const { return *this; }
  COALESCE_DETAIL_INLINE past_the_last end() const { return {}; }
  COALESCE_DETAIL_INLINE expr<holding<Counter>, Symbol> operator*() const { return {{now}, symbol}; }
  COALESCE_DETAIL_INLINE void operator++() { now += step; }
  COALESCE_DETAIL_INLINE bool operator!=(past_the_last /*end*/) const {
    return Direction > 0 || (Direction == 0 && step > 0) ? now < stop : now > stop;
  }
};

template <class Symbol>
struct loop_bounds {
  template <class... Arguments>
  using mistake = why::each_takes_a_loop_or_a_range<Symbol>;
};
template <auto Name, integer Begin, integer End, integer Step>
struct loop_bounds<expr<loop_tag<Name, Begin, End, Step>>> {
  template <class... Arguments>
  using mistake = first_mistake<unless<Step != 0, why::zero_step<why::name<Name>>>, view_launch_mistake<Arguments...>>;

  COALESCE_DETAIL_INLINE static expr<range_tag<Name>, number<Begin>, number<End>, number<Step>> of(
      expr<loop_tag<Name, Begin, End, Step>> /*loop*/) {
    return {};
  }
};
template <auto Name, class Begin, class End, class Step>
struct loop_bounds<expr<range_tag<Name>, Begin, End, Step>> {
  using symbol = expr<range_tag<Name>, Begin, End, Step>;
  template <class... Arguments>
  using mistake =
      first_mistake<unless<!std::is_same_v<Step, number<0>>, why::zero_step<why::name<Name>>>,
                    view_launch_mistake<Arguments...>, missing_values<pack<Arguments...>, Begin, End, Step>>;

  COALESCE_DETAIL_INLINE static symbol of(symbol range) { return range; }
};

template <class Symbol, class... Arguments>
using each_mistake = typename loop_bounds<Symbol>::template mistake<Arguments...>;

}  // namespace detail::views

/// The plain integer that an expression has in this thread: an `int` if the facts prove that it fits.
template <class Expression, class... Launch, detail::if_fine<detail::views::value_mistake<Expression, Launch...>> = 0>
COALESCE_DETAIL_INLINE auto value_of(Expression expression, Launch... launch) {
  return detail::views::verified_value(detail::as_operand(expression), launch...);
}
template <class Expression, class... Launch>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::views::value_mistake<Expression, Launch...>> value_of(Expression,
                                                                                                       Launch...);

/// A guard for an `if`, and for the `when` of the views that it covers.
template <class Condition, class... Launch, detail::if_fine<detail::views::value_mistake<Condition, Launch...>> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE detail::views::guard<detail::operand_type<Condition>> when(Condition condition,
                                                                                                Launch... launch) {
  return {detail::as_operand(condition), coalescing::value_of(condition, launch...) != 0};
}
template <class Condition, class... Launch>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::views::value_mistake<Condition, Launch...>> when(Condition, Launch...);

/// `for (auto j : each(loop<'j', 0, 32, 8>))` runs a `loop` or a `range`, with `j` bound to each turn's value.
template <class Symbol, class... Launch, detail::if_fine<detail::views::each_mistake<Symbol, Launch...>> = 0>
COALESCE_DETAIL_INLINE auto each(Symbol symbol, Launch... launch) {
  namespace views = detail::views;
  using known = views::known<typename views::settings<Launch...>::launch>;
  const auto bounds = views::loop_bounds<Symbol>::of(symbol);
  using step = decltype(bounds.third);
  using overshoot =
      detail::expr<detail::operation_tag<detail::operation::add>, std::remove_const_t<decltype(bounds)>, step>;
  using counter = views::integer_for<known, decltype(bounds.first), decltype(bounds.second), step, overshoot>;
  constexpr detail::interval steps = views::range_of<step, known>;
  return views::turns<Symbol, counter,
                      (steps.low >= 0    ? 1
                       : steps.high <= 0 ? -1
                                         : 0)>{symbol, views::verified_value(bounds.first, launch...),
                                               views::verified_value(bounds.second, launch...),
                                               views::verified_value(bounds.third, launch...)};
}
template <class Symbol, class... Launch>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::views::each_mistake<Symbol, Launch...>> each(Symbol, Launch...);

}  // namespace coalescing

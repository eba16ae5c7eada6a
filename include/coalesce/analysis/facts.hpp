// Conditions and expressions of sizes alone: the facts of `given`, and the sizes of `grid_of`.
#pragma once

#include <coalesce/index/lowering.hpp>

namespace coalescing {
namespace why {
struct given_takes_a_fact_about_sizes_so_put_threads_loops_and_data_in_when;
struct grid_of_takes_expressions_of_params_and_constants;
}  // namespace why

namespace detail {

/// Whether an expression has one value in a whole launch. `Last` is the last of the launch's own sizes that it may use.
template <class Expression, builtin Last>
inline constexpr bool is_of_sizes = false;
template <integer Value, builtin Last>
inline constexpr bool is_of_sizes<number<Value>, Last> = true;
template <auto Name, integer First, integer Step, integer Count, builtin Last>
inline constexpr bool is_of_sizes<expr<value_tag<Name, sharing::launch, First, Step, Count>>, Last> = true;
template <class Mistake, builtin Last>
inline constexpr bool is_of_sizes<expr<mistaken_tag<Mistake>>, Last> = true;  // so that it is the one reported
template <builtin Which, builtin Last>
inline constexpr bool is_of_sizes<builtin_expr<Which>, Last> = Which >= builtin::block_dim_x&& Which <= Last &&
                                                               (Which<builtin::bx || Which> builtin::bz);
template <operation Operation, class... Operands, builtin Last>
inline constexpr bool is_of_sizes<expr<operation_tag<Operation>, Operands...>, Last> = (is_of_sizes<Operands, Last> &&
                                                                                        ...);
template <class Callee, class Arguments, builtin Last>
inline constexpr bool is_of_sizes<expr<call_tag<Callee>, Arguments>, Last> = is_of_sizes<Arguments, Last>;
template <class Value, class Symbol, builtin Last>
inline constexpr bool is_of_sizes<expr<holding<Value>, Symbol>, Last> = is_of_sizes<Symbol, Last>;

/// In a guard, `expr<given_tag<Condition>>` is always true. It carries a fact, which a job collects as one of its
/// symbols.
template <class Condition>
struct given_tag : mention_tag {};

template <class Condition>
using fact_mistake_in =
    first_mistake<operand_mistake<Condition>,
                  unless<is_of_sizes<operand_or<Condition, number<1>>, builtin::grid_dim_z>,
                         why::given_takes_a_fact_about_sizes_so_put_threads_loops_and_data_in_when>>;

template <class Condition>
using stated_fact = expr<given_tag<typename without_values<operand_type<Condition>>::type>>;

template <class Symbol>
struct is_fact : std::false_type {};
template <class Condition>
struct is_fact<given_tag<Condition>> : std::true_type {};

template <class Condition>
inline constexpr auto symbols_in<expr<given_tag<Condition>>> = symbol_after<given_tag<Condition>, Condition>{};
template <class Numbered, class Condition>
inline constexpr syntax syntax_of<Numbered, expr<given_tag<Condition>>>{syntax_kind::number, 1};
template <class Numbered, class Condition>
inline constexpr syntax syntax_of<Numbered, given_tag<Condition>>{
    syntax_kind::fact, 0, 1, {syntax_at<Numbered, Condition>}};

}  // namespace detail
}  // namespace coalescing

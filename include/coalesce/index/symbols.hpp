// The symbols of an expression: its loops, run-time values and callees, each once and after those that it uses.
#pragma once

#include <coalesce/engine/ir/named_program.hpp>
#include <coalesce/index/functions.hpp>
#include <coalesce/index/variables.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

/// An expression without the values that its nodes hold.
template <class Expression>
struct without_values;
template <class Tag, class... Operands>
struct without_values<expr<Tag, Operands...>> {
  using type = expr<Tag, typename without_values<Operands>::type...>;
};
template <class Value, class Symbol>
struct without_values<expr<holding<Value>, Symbol>> : without_values<Symbol> {};

/// An operation on two large operands is a symbol too, so that it is lowered only once. With one large operand the work
/// grows only linearly. `Seal` is the operation's `seal<>::tag`.
template <class Seal>
struct large_part {};

template <class Expression>
inline constexpr bool is_large_operation = false;
template <operation Operation, class... Operands>
inline constexpr bool is_large_operation<expr<operation_tag<Operation>, Operands...>> =
    (0 + ... + (size_of<Operands>.nodes > 64 || size_of<Operands>.has_seals)) > 1;

template <bool IsLarge>
struct part_kind {
  template <class Expression>
  using type = Expression;
};
template <>
struct part_kind<true> {
  template <class Expression>
  using type = large_part<typename seal<typename without_values<Expression>::type>::tag>;
};

/// The expression itself, or the `large_part` that stands for it.
template <class Expression>
using as_part = typename part_kind<is_large_operation<Expression>>::template type<Expression>;

/// The type of this variable is the list of symbols. It is not a class, because nvcc mangles the name of every class
/// that it instantiates, and these names are long. Without `auto`, nvcc would give every specialization this type.
template <class Expression, class = void>
inline constexpr auto symbols_in = mp::mp_list<>{};

template <class... Lists>
struct all_symbols;
template <class... Lists>
struct all_symbols<const Lists...> : mp::united<Lists...> {};

template <class... Expressions>
using symbols_of = typename all_symbols<decltype(symbols_in<as_part<Expressions>>)...>::type;

/// The symbols of some expressions, and then one that uses them.
template <class Symbol, class... Expressions>
using symbol_after = mp::mp_set_union<symbols_of<Expressions...>, mp::mp_list<Symbol>>;

template <class Tag>
inline constexpr auto symbols_in<expr<Tag>, std::void_t<typename Tag::sealed>> = symbols_of<typename Tag::sealed>{};
template <class Tag, class First, class... Rest>
inline constexpr auto symbols_in<expr<Tag, First, Rest...>> = symbols_of<First, Rest...>{};
template <class Seal>
inline constexpr auto symbols_in<large_part<Seal>> =
    typename all_symbols<decltype(symbols_in<typename Seal::sealed>), const mp::mp_list<large_part<Seal>>>::type{};
template <auto Name, integer Begin, integer End, integer Step>
inline constexpr auto symbols_in<expr<loop_tag<Name, Begin, End, Step>>> =
    mp::mp_list<expr<loop_tag<Name, Begin, End, Step>>>{};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
inline constexpr auto symbols_in<expr<value_tag<Name, Sharing, First, Step, Count>>> =
    mp::mp_list<expr<value_tag<Name, Sharing, First, Step, Count>>>{};
template <class Mistake>
inline constexpr auto symbols_in<expr<mistaken_tag<Mistake>>> = mp::mp_list<mistaken_tag<Mistake>>{};
template <auto Name, class Begin, class End, class Step>
inline constexpr auto symbols_in<expr<range_tag<Name>, Begin, End, Step>> =
    symbol_after<typename without_values<expr<range_tag<Name>, Begin, End, Step>>::type, Begin, End, Step>{};
template <class Callee, class Arguments>
inline constexpr auto symbols_in<expr<call_tag<Callee>, Arguments>> = symbol_after<call_tag<Callee>, Arguments>{};

/// What a symbol is called, what is wrong with it, and the mistake if another symbol has its name.
template <class Symbol>
struct symbol_traits {
  using key = Symbol;
  using clash = void;
  using mistake = void;
};

template <auto Name, class Clash, class Mistake = void>
struct named_symbol {
  static constexpr auto name = Name;
  using key = why::name<Name>;
  using clash = Clash;
  using mistake = Mistake;
};

template <auto Name, bool Steps, bool Runs = true, class Key = why::name<Name>>
using named_loop =
    named_symbol<Name, why::one_name_with_two_ranges<Key>,
                 first_mistake<unless<Steps, why::zero_step<Key>>, unless<Runs, why::loop_never_runs<Key>>>>;

template <auto Name, integer Begin, integer End, integer Step>
struct symbol_traits<expr<loop_tag<Name, Begin, End, Step>>>
    : named_loop<Name, Step != 0, loop_tag<Name, Begin, End, Step>::count != 0> {};
template <auto Name, class Begin, class End, class Step>
struct symbol_traits<expr<range_tag<Name>, Begin, End, Step>> : named_loop<Name, !std::is_same_v<Step, number<0>>> {};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct symbol_traits<expr<value_tag<Name, Sharing, First, Step, Count>>>
    : named_symbol<Name, why::one_name_with_two_sets_of_facts<why::name<Name>>> {};
template <class Mistake>
struct symbol_traits<mistaken_tag<Mistake>> {
  using key = mistaken_tag<Mistake>;
  using clash = void;
  using mistake = Mistake;
};
template <class Callee>
struct symbol_traits<call_tag<Callee>> {
  using key = call_tag<Callee>;
  using clash = void;
  using mistake = typename callee_mistake<Callee>::type;
};

template <class Symbol>
using is_named = std::bool_constant<!is_fine<typename symbol_traits<Symbol>::clash>>;

template <class Symbol>
struct is_callee : std::false_type {};
template <class Callee>
struct is_callee<call_tag<Callee>> : std::true_type {};

template <class Symbol>
struct is_run_time_value : std::false_type {};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct is_run_time_value<expr<value_tag<Name, Sharing, First, Step, Count>>> : std::true_type {};

/// A witness stores a name as a number, so a character and an enumerator with the same value are the same name.
template <class Symbol, bool = is_named<Symbol>::value>
inline constexpr integer number_of_name = infinity;
template <class Symbol>
inline constexpr integer number_of_name<Symbol, true> = static_cast<integer>(symbol_traits<Symbol>::name);

/// The position of the first symbol that has a mistake of its own, or else of the first whose name another has too.
template <class... Symbols>
constexpr std::size_t first_bad_symbol() {
  constexpr std::size_t count = sizeof...(Symbols);
  const bool fine[] = {is_fine<typename symbol_traits<Symbols>::mistake>..., true};
  const integer names[] = {number_of_name<Symbols>..., infinity};
  for (std::size_t i = 0; i != count; ++i)
    if (!fine[i]) return i;
  for (std::size_t i = 0; i != count; ++i)
    for (std::size_t j = i + 1; j != count && names[i] != infinity; ++j)
      if (names[i] == names[j]) return i;
  return count;
}

template <class... Symbols>
constexpr auto find_symbol_mistake(mp::mp_list<Symbols...> /*symbols*/) {
  if constexpr (constexpr std::size_t bad = first_bad_symbol<Symbols...>(); bad != sizeof...(Symbols)) {
    using traits = symbol_traits<mp::mp_at_c<mp::mp_list<Symbols...>, bad>>;
    return first_mistake_of<typename traits::mistake, typename traits::clash>{};
  } else {
    return first_mistake_of<
        unless<(0 + ... + is_named<Symbols>::value) <= max_named, why::too_many_variables<why::limit<max_named>>>,
        unless<(0 + ... + is_callee<Symbols>::value) <= max_callees,
               why::too_many_variables<why::limit<max_callees>>>>{};
  }
}

template <class Symbols>
using symbol_mistake = typename decltype(find_symbol_mistake(Symbols{}))::type;

}  // namespace coalescing::detail

// From an expression's type to a program. Mp11 gathers the named variables and functions that it uses.
#pragma once

#include <coalesce/engine/ir/named_program.hpp>
#include <coalesce/index/functions.hpp>
#include <coalesce/index/threads.hpp>
#include <coalesce/index/variables.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

/// `expr<mention_tag, Loop>` is always true. It adds a loop that repeats an access but does not occur in its index.
struct mention_tag {};

/// An expression without the values that its nodes hold.
template <class Expression>
struct without_values;
template <class Tag, class... Operands>
struct without_values<expr<Tag, Operands...>> {
  using type = expr<Tag, typename without_values<Operands>::type...>;
};
template <class Value, class Symbol>
struct without_values<expr<holding<Value>, Symbol>> : without_values<Symbol> {};

/// The loops, run-time values and callees in an expression, each after those that it uses, with repeats.
template <class Expression, class = void>
struct symbols_in {
  using type = mp::mp_list<>;
};
template <class Tag>
struct symbols_in<expr<Tag>, std::void_t<typename Tag::sealed>> : symbols_in<typename Tag::sealed> {};
template <class... Expressions>
using symbols_in_all = mp::mp_append<typename symbols_in<Expressions>::type...>;

/// An operation on two large operands is lowered only once and then reused, like a variable. With one large operand the
/// work grows only linearly, so that needs no caching. `Tag` is the operation's seal.
template <class Tag>
struct large_part_in {};
template <class Expression>
using large_part = large_part_in<typename seal<Expression>::tag>;

template <class Expression>
inline constexpr bool is_large_operation = false;
template <operation Operation, class... Operands>
inline constexpr bool is_large_operation<expr<operation_tag<Operation>, Operands...>> =
    (0 + ... + (size_of<Operands>.nodes > 64 || size_of<Operands>.has_seals)) > 1;

template <bool IsLarge, class Expression, class Symbols>
struct with_large_part {
  using type = Symbols;
};
template <class Expression, class Symbols>
struct with_large_part<true, Expression, Symbols> {
  using type = mp::mp_push_back<mp::mp_unique<Symbols>, large_part<typename without_values<Expression>::type>>;
};

template <class Tag, class First, class... Rest>
struct symbols_in<expr<Tag, First, Rest...>>
    : with_large_part<is_large_operation<expr<Tag, First, Rest...>>, expr<Tag, First, Rest...>,
                      symbols_in_all<First, Rest...>> {};
template <auto Name, integer Begin, integer End, integer Step>
struct symbols_in<expr<loop_tag<Name, Begin, End, Step>>> {
  using type = mp::mp_list<expr<loop_tag<Name, Begin, End, Step>>>;
};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct symbols_in<expr<value_tag<Name, Sharing, First, Step, Count>>> {
  using type = mp::mp_list<expr<value_tag<Name, Sharing, First, Step, Count>>>;
};
template <class Mistake>
struct symbols_in<expr<mistaken_tag<Mistake>>> {
  using type = mp::mp_list<mistaken_tag<Mistake>>;
};
template <auto Name, class Begin, class End, class Step>
struct symbols_in<expr<range_tag<Name>, Begin, End, Step>> {
  using type = mp::mp_append<symbols_in_all<Begin, End, Step>,
                             mp::mp_list<typename without_values<expr<range_tag<Name>, Begin, End, Step>>::type>>;
};
template <class Callee, class Arguments>
struct symbols_in<expr<call_tag<Callee>, Arguments>> {
  using type = mp::mp_append<symbols_in_all<Arguments>, mp::mp_list<call_tag<Callee>>>;
};

template <class... Expressions>
using symbols_of = mp::mp_unique<symbols_in_all<Expressions...>>;

template <class Symbols, class Expression, class = void>
struct lower {
  static constexpr int into(named_program& out) {
    return out.symbol_at(mp::mp_find<Symbols, typename without_values<Expression>::type>::value);
  }
};
template <class Symbols, class Tag>
struct lower<Symbols, expr<Tag>, std::void_t<typename Tag::sealed>> : lower<Symbols, typename Tag::sealed> {};
template <class Symbols, integer Value>
struct lower<Symbols, number<Value>> {
  static constexpr int into(named_program& out) { return out.number(Value); }
};
template <class Symbols, builtin Which>
struct lower<Symbols, builtin_expr<Which>> {
  static constexpr int into(named_program& out) { return out.node_of(Which); }
};
template <class Symbols, class Value, class Symbol>
struct lower<Symbols, expr<holding<Value>, Symbol>> : lower<Symbols, Symbol> {};
template <class Symbols, class Loop>
struct lower<Symbols, expr<mention_tag, Loop>> : lower<Symbols, number<1>> {};
template <class Symbols, class Expression>
struct lower_operation;
template <class Symbols, operation Operation, class... Operands>
struct lower_operation<Symbols, expr<operation_tag<Operation>, Operands...>> {
  static constexpr int into(named_program& out) {
    const int operands[3] = {lower<Symbols, Operands>::into(out)...};
    return out.user_operation(Operation, sizeof...(Operands), operands);
  }
};
template <class Symbols, operation Operation, class First, class... Rest>
struct lower<Symbols, expr<operation_tag<Operation>, First, Rest...>>
    : std::conditional_t<
          is_large_operation<expr<operation_tag<Operation>, First, Rest...>>,
          lower<Symbols, large_part<typename without_values<expr<operation_tag<Operation>, First, Rest...>>::type>>,
          lower_operation<Symbols, expr<operation_tag<Operation>, First, Rest...>>> {};
template <class Symbols, class Tag>
struct lower<Symbols, large_part_in<Tag>> {
  static constexpr int into(named_program& out) {
    return out.symbol_at(mp::mp_find<Symbols, large_part_in<Tag>>::value);
  }
};
template <class Symbols, class Callee, class Arguments>
struct lower<Symbols, expr<call_tag<Callee>, Arguments>> {
  static constexpr int into(named_program& out) {
    return out.call(out.symbol_at(mp::mp_find<Symbols, call_tag<Callee>>::value), lower<Symbols, Arguments>::into(out));
  }
};

/// What each kind of symbol is called, what is wrong with it, and how it enters a program.
template <class Symbol>
struct symbol_traits;

template <auto Name, integer Begin, integer End, integer Step>
struct symbol_traits<expr<loop_tag<Name, Begin, End, Step>>> {
  static constexpr auto name = Name;
  static constexpr integer count = loop_tag<Name, Begin, End, Step>::count;
  using key = why::name<Name>;
  using clash = why::one_name_with_two_ranges<key>;
  using mistake = first_mistake<unless<Step != 0, why::zero_step<key>>, unless<count != 0, why::loop_never_runs<key>>>;

  template <class Symbols>
  static constexpr void declare(named_program& out) {
    out.add_variable(static_cast<integer>(Name), {Begin, Step, count}, role::counted);
  }
};

template <auto Name, class Begin, class End, class Step>
struct symbol_traits<expr<range_tag<Name>, Begin, End, Step>> {
  static constexpr auto name = Name;
  using key = why::name<Name>;
  using clash = why::one_name_with_two_ranges<key>;
  using mistake = unless<!std::is_same_v<Step, number<0>>, why::zero_step<key>>;

  template <class Symbols>
  static constexpr void declare(named_program& out) {
    const int begin = lower<Symbols, Begin>::into(out);
    const int end = lower<Symbols, End>::into(out);
    out.add_range(static_cast<integer>(Name), begin, end, lower<Symbols, Step>::into(out));
  }
};

template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct symbol_traits<expr<value_tag<Name, Sharing, First, Step, Count>>> {
  static constexpr auto name = Name;
  using key = why::name<Name>;
  using clash = why::one_name_with_two_sets_of_facts<key>;
  using mistake = void;

  template <class Symbols>
  static constexpr void declare(named_program& out) {
    const bool by_lane = lanes_sharing(Sharing) < out.warp_size;
    out.add_variable(static_cast<integer>(Name), {First, Step, Count}, by_lane ? role::data : role::unknown,
                     lanes_sharing(Sharing));
  }
};

template <class Tag>
struct symbol_traits<large_part_in<Tag>> {
  using key = Tag;
  using clash = void;
  using mistake = void;
  template <class Symbols>
  static constexpr void declare(named_program& out) {
    out.add_symbol(lower_operation<Symbols, typename Tag::sealed>::into(out));
  }
};

template <class Mistake>
struct symbol_traits<mistaken_tag<Mistake>> {
  using key = mistaken_tag<Mistake>;
  using clash = void;
  using mistake = Mistake;
};

template <class Callee>
struct for_analysis : Callee {};
template <const auto& Table>
struct for_analysis<table_callee<Table>> {
  static constexpr integer call(integer index) { return table_callee<Table>::entry(index); }
};

template <class Callee, class Positions = std::make_integer_sequence<int, Callee::arity>>
struct call_through;
template <class Callee, int... Positions>
struct call_through<Callee, std::integer_sequence<int, Positions...>> {
  static constexpr integer call(const void* /*context*/, [[maybe_unused]] const lane_source* in, lane_mask lanes,
                                integer* results) {
    integer bits = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = COALESCE_DETAIL_CTZ(lanes);
      const integer result =
          for_analysis<Callee>::call((in[Positions].scale * in[Positions].row[lane] + in[Positions].offset)...);
      if (result <= -infinity || result >= infinity) return infinity;
      results[lane] = result;
      bits |= result < 0 ? -result : result;
    }
    return bits;
  }
};

template <class Callee>
struct symbol_traits<call_tag<Callee>> {
  using key = call_tag<Callee>;
  using clash = void;
  using mistake = typename callee_mistake<Callee>::type;

  template <class Symbols>
  static constexpr void declare(named_program& out) {
    out.add_callee({&call_through<Callee>::call, nullptr, Callee::values, Callee::size});
  }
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
constexpr auto find_symbol_mistake() {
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
struct symbol_table;
template <class... Symbols>
struct symbol_table<mp::mp_list<Symbols...>> {
  using list = mp::mp_list<Symbols...>;
  using mistake = typename decltype(find_symbol_mistake<Symbols...>())::type;

  static constexpr void declare([[maybe_unused]] named_program& out) {
    [[maybe_unused]] const bool done[] = {true, (symbol_traits<Symbols>::template declare<list>(out), true)...};
  }
};

}  // namespace coalescing::detail

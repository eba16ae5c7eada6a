// From an expression's type to a program. A type becomes a constant syntax tree, and plain functions lower that tree.
// So an expression instantiates one variable for each node, and no class or function.
#pragma once

#include <coalesce/engine/ir/syntax.hpp>
#include <coalesce/index/symbols.hpp>
#include <coalesce/index/threads.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// `expr<mention_tag, Loop>` is always true. It adds a loop that repeats an access but does not occur in its index.
struct mention_tag {};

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
inline constexpr callee callee_of{&call_through<Callee>::call, nullptr, Callee::values, Callee::size};

template <class Symbol>
struct is_numbered : is_callee<Symbol> {};
template <class Seal>
struct is_numbered<large_part<Seal>> : std::true_type {};

/// A tree refers to a variable by name, and to any other symbol by its position in this list. The list is usually
/// empty, so accesses share their trees.
template <class Symbols>
using numbered_in = mp::mp_copy_if<Symbols, is_numbered>;

/// The tree of an expression or of a symbol. A type without a specialization does not compile.
template <class Numbered, class Expression, class = void>
inline constexpr syntax syntax_of = Expression::has_no_syntax;

template <class Numbered, class Expression>
inline constexpr const syntax* syntax_at = &syntax_of<Numbered, as_part<Expression>>;

template <class Numbered, integer Value>
inline constexpr syntax syntax_of<Numbered, number<Value>>{syntax_kind::number, Value};
template <class Numbered, builtin Which>
inline constexpr syntax syntax_of<Numbered, builtin_expr<Which>>{syntax_kind::builtin, static_cast<integer>(Which)};
template <class Numbered, operation Operation, class... Operands>
inline constexpr syntax syntax_of<Numbered, expr<operation_tag<Operation>, Operands...>>{
    syntax_kind::operation,
    static_cast<integer>(Operation),
    sizeof...(Operands),
    {&syntax_of<Numbered, as_part<Operands>>...}};
template <class Numbered, class Loop>
inline constexpr syntax syntax_of<Numbered, expr<mention_tag, Loop>>{syntax_kind::number, 1};
template <class Numbered, class Tag>
inline constexpr syntax syntax_of<Numbered, expr<Tag>, std::void_t<typename Tag::sealed>> =
    syntax_of<Numbered, as_part<typename Tag::sealed>>;
template <class Numbered, class Value, class Symbol>
inline constexpr syntax syntax_of<Numbered, expr<holding<Value>, Symbol>> = syntax_of<Numbered, as_part<Symbol>>;

template <class Numbered, auto Name, integer Begin, integer End, integer Step>
inline constexpr syntax syntax_of<Numbered, expr<loop_tag<Name, Begin, End, Step>>>{
    syntax_kind::loop, static_cast<integer>(Name), 0, {}, {Begin, Step, loop_tag<Name, Begin, End, Step>::count}};
template <class Numbered, auto Name, sharing Sharing, integer First, integer Step, integer Count>
inline constexpr syntax syntax_of<Numbered, expr<value_tag<Name, Sharing, First, Step, Count>>>{
    syntax_kind::value, static_cast<integer>(Name), lanes_sharing(Sharing), {}, {First, Step, Count}};
template <class Numbered, auto Name, class Begin, class End, class Step>
inline constexpr syntax syntax_of<Numbered, expr<range_tag<Name>, Begin, End, Step>>{
    syntax_kind::range,
    static_cast<integer>(Name),
    3,
    {syntax_at<Numbered, Begin>, syntax_at<Numbered, End>, syntax_at<Numbered, Step>}};

template <class Numbered, class Seal>
inline constexpr syntax syntax_of<Numbered, large_part<Seal>>{syntax_kind::large_part,
                                                              mp::mp_find<Numbered, large_part<Seal>>::value,
                                                              1,
                                                              {&syntax_of<Numbered, typename Seal::sealed>}};
template <class Numbered, class Callee>
inline constexpr syntax syntax_of<Numbered, call_tag<Callee>>{syntax_kind::callee, 0, 0, {}, {}, &callee_of<Callee>};
template <class Numbered, class Callee, class Arguments>
inline constexpr syntax syntax_of<Numbered, expr<call_tag<Callee>, Arguments>>{
    syntax_kind::call, mp::mp_find<Numbered, call_tag<Callee>>::value, 1, {syntax_at<Numbered, Arguments>}};

template <class... Symbols>
constexpr void declare_symbols([[maybe_unused]] named_program& out, mp::mp_list<Symbols...> /*symbols*/) {
  (declare_symbol(out, syntax_of<numbered_in<mp::mp_list<Symbols...>>, Symbols>), ...);
}

/// Adds an expression to a program in which `Symbols` are declared, and returns its node.
template <class Symbols, class Expression>
constexpr int lower(named_program& out) {
  return lower_tree(out, *syntax_at<numbered_in<Symbols>, Expression>);
}

}  // namespace coalescing::detail

// Expressions and buffers as source code, for a reader with `namespace co` and `co::symbols` in scope.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/diagnostics/fixed_string.hpp>
#include <coalesce/layout/flat_aosoa.hpp>
#include <coalesce/layout/notes.hpp>
#include <coalesce/support/mp11.hpp>

#include <initializer_list>
#include <string>

namespace coalescing {
template <class Layout, class... Params>
struct from_cute;
}

namespace coalescing::detail {

/// A character in quotes, an enumerator or a function.
template <auto Value>
constexpr auto value_name() {
  return argument_in(COALESCE_DETAIL_SIGNATURE);
}

template <const auto& Object>
constexpr auto object_name() {
  return argument_in(COALESCE_DETAIL_SIGNATURE);
}

/// Leaves out empty parts.
inline std::string join(std::initializer_list<std::string> parts, const char* between = ", ") {
  std::string all;
  for (const std::string& part : parts)
    if (!part.empty()) all += (all.empty() ? "" : between) + part;
  return all;
}

template <integer... Values>
std::string spell_numbers() {
  return join({std::to_string(Values)...});
}

inline constexpr int unary_precedence = table_row(operation::negate).precedence;

/// `spelling<Type>::text()`; by default, the compiler's own.
template <class Type>
struct spelling {
  /// A sealed expression may be far too long to write out.
  static std::string text() {
    return size_of<Type>.has_seals ? "/* a very long expression */" : type_name<Type>().data();
  }
};

template <class... Types>
std::string spell() {
  return join({spelling<Types>::text()...});
}

template <class Expression>
inline constexpr int precedence_of = 0;
template <operation Operation, class... Operands>
inline constexpr int precedence_of<expr<operation_tag<Operation>, Operands...>> = table_row(Operation).precedence;
template <integer Value>
inline constexpr int precedence_of<number<Value>> = Value < 0 ? unary_precedence : 0;
template <class Value, class Symbol>
inline constexpr int precedence_of<expr<holding<Value>, Symbol>> = precedence_of<Symbol>;

/// Without the additions of 0 and the factors of 1 that a rewrite leaves behind.
template <class Expression>
struct tidy : mp::mp_identity<Expression> {};
template <operation Op, class Left, class Right>
struct tidy<expr<operation_tag<Op>, Left, Right>> {
  using left = typename tidy<Left>::type;
  using right = typename tidy<Right>::type;
  using neutral = number<Op == operation::multiply || Op == operation::divide ? 1 : 0>;
  static constexpr bool is_zero = Op == operation::multiply && std::is_same_v<left, number<0>> && is_number<right>;
  using type =
      std::conditional_t<(Op >= operation::add && Op <= operation::divide && std::is_same_v<right, neutral>) || is_zero,
                         left,
                         std::conditional_t<Op == operation::add && std::is_same_v<left, neutral>, right,
                                            expr<operation_tag<Op>, left, right>>>;
};

/// Keeps the redundant brackets around bitwise and logical operators that compilers would otherwise warn about.
template <class Operand>
std::string spell_operand(int outer, bool is_right) {
  constexpr int inner = precedence_of<Operand>;
  const bool clear = outer >= 9 || (outer == 2 && inner >= 6) || ((outer == 6 || outer == 7) && inner >= 9);
  const bool bare = inner == 0 || (inner == outer ? !is_right && outer != 6 && outer != 7 : inner > outer && clear);
  return bare ? spell<Operand>() : "(" + spell<Operand>() + ")";
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the body of a function
#define COALESCE_DETAIL_SPELT(...)                    \
  {                                                   \
    static std::string text() { return __VA_ARGS__; } \
  }
// NOLINTEND(bugprone-macro-parentheses)

template <operation Operation, class First, class... Rest>
struct spelling<expr<operation_tag<Operation>, First, Rest...>> {
  static std::string text() {
    const operation_row it = table_row(Operation);
    if (Operation == operation::argument) return join({spell<First>(), (is_number<Rest> ? "" : spell<Rest>())...});
    if (it.precedence == 0) return it.spelling + ("(" + spell<First, Rest...>() + ")");
    if (sizeof...(Rest) == 0) return it.spelling + spell_operand<First>(it.precedence, true);
    return join({spell_operand<First>(it.precedence, false), it.spelling, spell_operand<Rest>(it.precedence, true)...},
                " ");
  }
};

template <builtin Which>
struct spelling<builtin_expr<Which>> {
  static std::string text() {
    const char* const names[] = {"tx",
                                 "ty",
                                 "tz",
                                 "lane",
                                 "warp",
                                 "co::thread_index",
                                 "co::block_dim_x",
                                 "co::block_dim_y",
                                 "co::block_dim_z",
                                 "bx",
                                 "by",
                                 "bz",
                                 "co::grid_dim_x",
                                 "co::grid_dim_y",
                                 "co::grid_dim_z"};
    return names[static_cast<int>(Which)];
  }
};

template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct spelling<expr<value_tag<Name, Sharing, First, Step, Count>>> {
  static std::string arguments() {
    const integer last = First + Step * (Count - 1);
    const integer remainder = floor_remainder(First, Step);
    return join(
        {value_name<Name>().data(), First == remainder ? "" : "co::at_least<" + std::to_string(First) + ">",
         last <= int_max && last + Step > int_max ? "" : "co::at_most<" + std::to_string(last) + ">",
         Step == 1
             ? ""
             : "co::multiple_of<" + join({std::to_string(Step), remainder == 0 ? "" : std::to_string(remainder)}) + ">",
         Sharing == sharing::launch || lanes_sharing(Sharing) == 1 ? ""
         : lanes_sharing(Sharing) == max_lanes                     ? "co::same_in_warp"
                                               : "co::same_in_lanes<" + std::to_string(lanes_sharing(Sharing)) + ">",
         has_flag(Sharing, differs_in_grid)    ? "co::distinct_in_grid"
         : has_flag(Sharing, differs_in_block) ? "co::distinct_in_block"
                                               : ""});
  }
  static std::string text() { return (Sharing == sharing::launch ? "co::param<" : "co::data<") + arguments() + ">"; }
};

/// A param is spelt by its arguments, and any other expression by its type.
template <class Expression>
std::string spell_by_value(const char* /*short_form*/, const char* long_form, Expression /*value*/) {
  return long_form + ("<decltype(" + spell<Expression>() + ")>");
}
template <auto Name, integer First, integer Step, integer Count>
std::string spell_by_value(const char* short_form, const char* /*long_form*/,
                           expr<value_tag<Name, sharing::launch, First, Step, Count>> value) {
  return short_form + ("<" + spelling<decltype(value)>::arguments() + ">");
}

template <class... Expressions>
std::string spell_types_of() {
  return join({("decltype(" + spell<operand_type<std::remove_cv_t<Expressions>>>() + ")")...});
}

// clang-format off
template <integer Value>
struct spelling<number<Value>> COALESCE_DETAIL_SPELT(std::to_string(Value) + "_c");
template <class Value, class Symbol>
struct spelling<expr<holding<Value>, Symbol>> : spelling<Symbol> {};
template <auto Name, integer Begin, integer End, integer Step>
struct spelling<expr<loop_tag<Name, Begin, End, Step>>> COALESCE_DETAIL_SPELT(
    "co::loop<" + join({value_name<Name>().data(), spell_numbers<Begin, End>(), Step == 1 ? "" : std::to_string(Step)}) + ">");
template <auto Name, class... Bounds>
struct spelling<expr<range_tag<Name>, Bounds...>> COALESCE_DETAIL_SPELT(
    "co::range<" + std::string(value_name<Name>().data()) + ">(" + spell<Bounds...>() + ")");
template <auto Function, class Pointer, class Arguments>
struct spelling<expr<call_tag<function_callee<Function, Pointer>>, Arguments>> COALESCE_DETAIL_SPELT(
    "co::apply<" + std::string(value_name<Function>().data()) + ">(" + (is_number<Arguments> ? "" : spell<Arguments>()) + ")");
template <const auto& Table, class Arguments>
struct spelling<expr<call_tag<table_callee<Table>>, Arguments>> COALESCE_DETAIL_SPELT(
    "co::lookup<" + std::string(object_name<Table>().data()) + ">(" + spell<Arguments>() + ")");
template <class Arguments>
struct spelling<expr<call_tag<popcount_callee>, Arguments>> COALESCE_DETAIL_SPELT("co::popcount(" + spell<Arguments>() + ")");
template <auto Pointer>
struct spelling<field_tag<Pointer>> COALESCE_DETAIL_SPELT("co::field<" + std::string(value_name<Pointer>().data()) + ">");

template <long long... Extents>
struct spelling<row_major<Extents...>> COALESCE_DETAIL_SPELT("co::row_major<" + spell_numbers<Extents...>() + ">");
template <long long... Extents>
struct spelling<col_major<Extents...>> COALESCE_DETAIL_SPELT("co::col_major<" + spell_numbers<Extents...>() + ">");
template <class Pitch>
struct spelling<pitched_by<Pitch>> COALESCE_DETAIL_SPELT(spell_by_value("co::pitched", "co::pitched_by", operand_type<std::remove_cv_t<Pitch>>{}));
template <class Size>
struct spelling<extent_of<Size>> COALESCE_DETAIL_SPELT(spell_by_value("co::extent", "co::extent_of", operand_type<std::remove_cv_t<Size>>{}));
template <class Layout, class... Params>
struct spelling<from_cute<Layout, Params...>> COALESCE_DETAIL_SPELT(
    "co::from_cute<" + join({spell<Layout>(), spell_types_of<Params...>()}) + ">");
template <class Layout, int Bits, int Base, int Shift>
struct spelling<swizzled<Layout, Bits, Base, Shift>> COALESCE_DETAIL_SPELT(
    "co::swizzled<" + join({spell<Layout>(), spell_numbers<Bits, Base, Shift>()}) + ">");
template <class Layout, long long Every, long long Gap>
struct spelling<skewed<Layout, Every, Gap>> COALESCE_DETAIL_SPELT("co::skewed<" + join({spell<Layout>(), spell_numbers<Every, Gap>()}) + ">");
template <long long Lanes, class Layout>
struct spelling<aosoa<Lanes, Layout>> COALESCE_DETAIL_SPELT("co::aosoa<" + join({std::to_string(Lanes), spell<Layout>()}) + ">");
template <class Layout>
struct spelling<soa<Layout>> COALESCE_DETAIL_SPELT("co::soa<" + spell<Layout>() + ">");
template <integer Identity>
struct spelling<in_variable<Identity>> COALESCE_DETAIL_SPELT("");
template <class... Extents>
struct spelling<row_major_of<Extents...>> COALESCE_DETAIL_SPELT("co::row_major_of<" + spell_types_of<Extents...>() + ">");
template <class... Extents>
struct spelling<col_major_of<Extents...>> COALESCE_DETAIL_SPELT("co::col_major_of<" + spell_types_of<Extents...>() + ">");
template <class Layout, long long Padding>
struct spelling<padded<Layout, Padding>> COALESCE_DETAIL_SPELT("co::padded<" + join({spell<Layout>(), std::to_string(Padding)}) + ">");
template <long long Length, long long Lanes, class Layout>
struct spelling<flat_aosoa<Length, Lanes, Layout>> COALESCE_DETAIL_SPELT("co::flat_aosoa<" + join({spell_numbers<Length, Lanes>(), spell<Layout>()}) + ">");
template <long long Bytes>
struct spelling<aligned_to<Bytes>> COALESCE_DETAIL_SPELT("co::aligned_to<" + std::to_string(Bytes) + ">");
template <class... Arguments>
struct spelling<shared<Arguments...>> COALESCE_DETAIL_SPELT("co::shared<" + spell<Arguments...>() + ">");
template <class... Arguments>
struct spelling<global<Arguments...>> COALESCE_DETAIL_SPELT("co::global<" + spell<Arguments...>() + ">");
template <class... Arguments>
struct spelling<constant<Arguments...>> COALESCE_DETAIL_SPELT("co::constant<" + spell<Arguments...>() + ">");
template <class Buffer, class... Coordinates, class... Steps>
struct spelling<place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>> COALESCE_DETAIL_SPELT(
    "(" + spell<typename tidy<Coordinates>::type..., typename tidy<Steps>::type...>() + ")");
// clang-format on

#undef COALESCE_DETAIL_SPELT

}  // namespace coalescing::detail

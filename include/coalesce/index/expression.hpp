// The node of every index expression, and constants.
//
// The analysis reads only an expression's type. Nodes also store their operands, so that the same expression can
// compute an address in a kernel.
#pragma once

#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/support/annotations.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

// An `if` would hide its condition from the analysis. clang prints no template arguments for a deleted function.
#if defined(__clang__) && !defined(__NVCC__)
#define COALESCE_DETAIL_NO_BARE_IF \
  explicit operator bool() const __attribute__((unavailable("write_if_co_when_and_give_the_guard_to_the_views_when")))
#else
#define COALESCE_DETAIL_NO_BARE_IF                                                      \
  template <class Because = why::write_if_co_when_and_give_the_guard_to_the_views_when> \
  explicit operator bool() const = delete
#endif

namespace coalescing {
namespace why {
struct write_if_co_when_and_give_the_guard_to_the_views_when;
}

namespace detail {

/// `expr<holding<Value>, Symbol>` is `Symbol` to the analysis, and has this value at run time.
template <class Value>
struct holding {
  Value value;
};

/// A placeholder for an invalid part of a description. The first analysis reports the mistake.
template <class Mistake>
struct mistaken_tag {};

template <class Tag, class... Operands>
struct expr {
  COALESCE_DETAIL_NO_BARE_IF;
};
template <class Tag, class First>
struct expr<Tag, First> {
  Tag tag;
  First first;
  COALESCE_DETAIL_NO_BARE_IF;
};
template <class Tag, class First, class Second>
struct expr<Tag, First, Second> {
  Tag tag;
  First first;
  Second second;
  COALESCE_DETAIL_NO_BARE_IF;
};
template <class Tag, class First, class Second, class Third>
struct expr<Tag, First, Second, Third> {
  Tag tag;
  First first;
  Second second;
  Third third;
  COALESCE_DETAIL_NO_BARE_IF;
};

#undef COALESCE_DETAIL_NO_BARE_IF

/// Compilers traverse a type as a tree, not a DAG. An expression that uses a part twice in each of 40 rounds, as a hash
/// does, would take 2^40 steps. So a very large expression with no bound values is sealed into a leaf,
/// `expr<seal<Expression>::tag>`. Compilers do not traverse into a nested class.
template <class Expression>
struct seal {
  struct tag {
    using sealed = Expression;
  };
};

/// The size of an expression as a tree.
struct tree_size {
  integer nodes;  // down to any seal
  integer depth;  // through seals too
  bool holds_values;
  bool has_seals;
};

constexpr tree_size size_above(tree_size a, tree_size b = {}, tree_size c = {}) {
  return {1 + a.nodes + b.nodes + c.nodes, 1 + most(a.depth, most(b.depth, c.depth)),
          a.holds_values || b.holds_values || c.holds_values, a.has_seals || b.has_seals || c.has_seals};
}

template <class Expression, class = void>
inline constexpr tree_size size_of{1, 1, false, false};
template <class Tag, class First, class... Rest>
inline constexpr tree_size size_of<expr<Tag, First, Rest...>> = size_above(size_of<First>, size_of<Rest>...);
template <class Value, class Symbol>
inline constexpr tree_size size_of<expr<holding<Value>, Symbol>>{1 + size_of<Symbol>.nodes, 1 + size_of<Symbol>.depth,
                                                                 true, size_of<Symbol>.has_seals};
template <class Tag>
inline constexpr tree_size size_of<expr<Tag>, std::void_t<typename Tag::sealed>>{
    1, 2 + size_of<typename Tag::sealed>.depth, false, true};

template <integer Value>
struct number_tag {};
template <integer Value>
using number = expr<number_tag<Value>>;

template <operation Operation>
struct operation_tag {};

template <class Type>
inline constexpr bool is_expression = false;
template <class... Parts>
inline constexpr bool is_expression<expr<Parts...>> = true;

template <class Type>
inline constexpr bool is_number = false;
template <integer Value>
inline constexpr bool is_number<number<Value>> = true;

template <class Number>
inline constexpr integer value_of = 0;
template <integer Value>
inline constexpr integer value_of<number<Value>> = Value;

/// Keeps an unsigned constant past 2^63 from turning negative; the analysis refuses what is infinite.
template <auto Value>
inline constexpr integer to_integer = Value > decltype(Value){} && static_cast<integer>(Value) < 0
                                          ? infinity
                                          : saturate(static_cast<integer>(Value));

template <class Type>
inline constexpr bool is_plain_integer = std::is_integral_v<Type> || std::is_enum_v<Type>;

/// What a value becomes as an operand: itself, a number if it is like `std::integral_constant`, or a mistake.
template <class Type, class = void>
struct operand_of {
  using mistake = mp::mp_if_c<
      is_plain_integer<Type>, why::plain_int_write_33_c_or_c_of_a_constant_or_co_tx_or_a_param,
      mp::mp_if_c<std::is_floating_point_v<Type>, why::floating_point_in_an_index_use_integers_such_as_tx_over_2_c,
                  why::not_an_index_expression<Type>>>;
};
template <class... Parts>
struct operand_of<expr<Parts...>> {
  using mistake = void;
  using type = expr<Parts...>;
};
template <class Type>
struct operand_of<
    Type, std::enable_if_t<is_plain_integer<std::remove_cv_t<decltype(Type::value)>> && std::is_empty_v<Type>>> {
  using mistake = void;
  using type = number<to_integer<Type::value>>;
};

template <class Type>
using operand_type = typename operand_of<Type>::type;
template <class Type, class Otherwise>
using operand_or = typename mp::mp_if_c<is_fine<typename operand_of<Type>::mistake>, operand_of<Type>,
                                        mp::mp_identity<Otherwise>>::type;
template <class... Types>
using operand_mistake = first_mistake<typename operand_of<Types>::mistake...>;

/// The limit on an expression's depth. Each compiler's own limit on nested templates is a little higher.
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
inline constexpr integer max_nesting = 180;
#else
inline constexpr integer max_nesting = 256;
#endif

/// Give the placeholder the maximum depth, so that everything built on it is also too deep.
using too_deep = mistaken_tag<why::too_many_operations<why::limit<max_nesting>>>;
template <>
inline constexpr tree_size size_of<expr<too_deep>>{1, max_nesting, false, false};

/// An expression with more nodes than the first limit is sealed. One with bound values cannot be sealed, and is refused
/// above the second limit.
inline constexpr integer max_open_nodes = 1 << 10;
inline constexpr integer max_tree_nodes = 1 << 14;

/// A new node as it is, or sealed, or refused.
template <bool IsSmall>
struct admitted {
  template <class Node>
  using type = Node;
};
template <>
struct admitted<false> {
  template <class Node>
  using type = expr<mp::mp_if_c<
      (size_of<Node>.depth > max_nesting), too_deep,
      mp::mp_if_c<size_of<Node>.holds_values, mistaken_tag<why::too_many_operations<why::limit<max_tree_nodes>>>,
                  typename seal<Node>::tag>>>;
};

constexpr bool is_small(tree_size size) {
  return size.depth <= max_nesting && size.nodes <= (size.holds_values ? max_tree_nodes : max_open_nodes);
}

/// The nodes of an expression when its seals are opened, as they must be to compute it in a kernel. The count stops
/// just past the limit.
template <class Expression, class = void>
inline constexpr integer opened_nodes = 1;
template <class Tag, class First, class... Rest>
inline constexpr integer opened_nodes<expr<Tag, First, Rest...>> =
    least(((1 + opened_nodes<First>)+... + opened_nodes<Rest>), max_tree_nodes + 1);
template <class Tag>
inline constexpr integer opened_nodes<expr<Tag>, std::void_t<typename Tag::sealed>> =
    opened_nodes<typename Tag::sealed>;

template <class... Expressions>
using too_long_to_compute = unless<((opened_nodes<Expressions> <= max_tree_nodes) && ...),
                                   why::too_many_operations<why::limit<max_tree_nodes>>>;

/// The node for an operation. Arithmetic on numbers is a number, so that `2_c * 8_c` can be a width.
template <operation Operation, class... Operands>
struct combine {
  using node = expr<operation_tag<Operation>, Operands...>;
  using type = typename admitted<is_small(size_of<node>)>::template type<node>;
};

template <operation Operation, integer Left, integer Right>
inline constexpr bool folds = Operation <= operation::equal&& is_finite(Left) && is_finite(Right) &&
                              compute(Operation, Left, Right).fault == fault::none;

template <operation Operation, integer Left, integer Right>
struct combine<Operation, number<Left>, number<Right>> {
  using type = mp::mp_if_c<folds<Operation, Left, Right> && !overflows_int(Operation, Left, Right),
                           number<compute(Operation, Left, Right).value>,
                           expr<operation_tag<Operation>, number<Left>, number<Right>>>;
};
template <integer Value>
struct combine<operation::negate, number<Value>> : mp::mp_identity<number<-Value>> {};

/// The same expression, with the arithmetic on numbers folded even where it overflows an `int`, as for a buffer's size.
template <class Expression>
struct fold : mp::mp_identity<Expression> {};
template <class Expression>
using folded = typename fold<Expression>::type;
template <operation Operation, class Left, class Right>
struct fold_operands : mp::mp_identity<expr<operation_tag<Operation>, Left, Right>> {};
template <operation Operation, integer Left, integer Right>
struct fold_operands<Operation, number<Left>, number<Right>>
    : std::conditional<folds<Operation, Left, Right>, number<compute(Operation, Left, Right).value>,
                       expr<operation_tag<Operation>, number<Left>, number<Right>>> {};
template <operation Operation, class Left, class Right>
struct fold<expr<operation_tag<Operation>, Left, Right>> : fold_operands<Operation, folded<Left>, folded<Right>> {};

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
// While parsing a template, nvcc treats the dependent `ty < c<Rows>` as a `bool`, and resolves an adjacent `&&` at that
// point. So the operators accept a `bool` like an expression, and the analysis reports a real `bool`.
template <class Type>
using operator_argument = mp::mp_if_c<std::is_same_v<Type, bool>, expr<mistaken_tag<operand_of<bool>::mistake>>, Type>;
#else
template <class Type>
using operator_argument = Type;
#endif

template <operation Operation, class... Types>
using combined = typename combine<Operation, operand_type<operator_argument<Types>>...>::type;

template <class... Types>
using operator_mistake = operand_mistake<operator_argument<Types>...>;

/// An operand's run-time values, of which a constant has none.
template <class Type>
COALESCE_HOST_DEVICE constexpr operand_type<operator_argument<Type>> as_operand([[maybe_unused]] Type value) {
  if constexpr (is_expression<Type>) {
    return value;
  } else {
    return {};
  }
}

template <operation Operation, class... Types>
COALESCE_HOST_DEVICE constexpr combined<Operation, Types...> make([[maybe_unused]] Types... values) {
  if constexpr (size_of<combined<Operation, Types...>>.holds_values) {
    return {{}, detail::as_operand(values)...};
  } else {
    return {};
  }
}

/// The value of an integer literal in any base; infinite if it is too large, and -1 if it is no integer.
constexpr integer parse_literal(const char* text) {
  integer base = 10;
  if (text[0] == '0' && text[1] != '\0') {
    const int mark = text[1] | ' ';
    base = mark == 'x' ? 16 : mark == 'b' ? 2 : 8;
    text += base == 8 ? 1 : 2;
  }
  integer value = 0;
  for (; *text != '\0'; ++text) {
    if (*text == '\'') continue;
    const int digit = *text <= '9' ? *text - '0' : (*text | ' ') - 'a' + 10;
    if (digit < 0 || digit >= base) return -1;
    value = saturate(times(value, base) + digit);
  }
  return value;
}

template <char... Characters>
struct literal {
  static constexpr char text[] = {Characters..., '\0'};
  static constexpr integer value = parse_literal(text);
  static_assert(value >= 0, "coalesce: _c takes an integer literal");
};

}  // namespace detail

/// A constant that has a name: `c<BK>`.
template <auto Value>
inline constexpr detail::number<detail::to_integer<Value>> c{};

inline namespace literals {

/// A constant: `33_c`.
template <char... Characters>
COALESCE_HOST_DEVICE constexpr detail::number<detail::literal<Characters...>::value> operator""_c() {
  return {};
}

}  // namespace literals
}  // namespace coalescing

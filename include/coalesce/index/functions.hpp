// Calls inside expressions: a user's own functions and tables, and `popcount`.
#pragma once

#include <coalesce/index/expression.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {
namespace detail {

/// `expr<call_tag<Callee>, Arguments>`, where the arguments are a chain of `operation::argument` nodes that ends in 0.
/// A callee has `values`, the interval of its results; `size`, the length of a table or else -1; `arity`; and `call`.
template <class Callee>
struct call_tag {};

COALESCE_HOST_DEVICE constexpr number<0> chain() { return {}; }
template <class First, class... Rest>
COALESCE_HOST_DEVICE constexpr auto chain(First first, Rest... rest) {
  auto others = detail::chain(rest...);
  return expr<operation_tag<operation::argument>, operand_type<First>, decltype(others)>{
      {}, detail::as_operand(first), others};
}

template <class Callee, class... Types>
COALESCE_HOST_DEVICE constexpr auto make_call(Types... arguments) {
  static_assert(sizeof...(Types) <= max_arguments, "coalesce: a function takes at most 16 arguments");
  auto linked = detail::chain(arguments...);
  return expr<call_tag<Callee>, decltype(linked)>{{}, linked};
}

template <class Result>
inline constexpr interval values_of_type = std::is_same_v<Result, bool> ? interval{0, 1}
                                           : sizeof(Result) >= 8
                                               ? interval{std::is_unsigned_v<Result> ? 0 : -infinity, infinity}
                                           : std::is_unsigned_v<Result>
                                               ? interval{0, (integer{1} << 8 * sizeof(Result) % 64) - 1}
                                               : interval{-(integer{1} << (8 * sizeof(Result) - 1) % 32),
                                                          (integer{1} << (8 * sizeof(Result) - 1) % 32) - 1};

template <class Result>
COALESCE_HOST_DEVICE constexpr integer result_as_integer(Result result) {
  return std::is_unsigned_v<Result> && static_cast<integer>(result) < 0 ? infinity : static_cast<integer>(result);
}

template <auto Function, class Pointer = decltype(Function)>
struct function_callee {
  static_assert(sizeof(Pointer) == 0, "coalesce: apply takes a constexpr function of plain integers");
};
template <auto Function, class Result, class... Parameters>
struct function_callee<Function, Result (*)(Parameters...)> {
  static constexpr interval values = values_of_type<Result>;
  static constexpr integer size = -1;
  static constexpr int arity = sizeof...(Parameters);

  // The function may be host-only or device-only. It needs a device version only if a kernel really calls it.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <class... Integers>
  COALESCE_HOST_DEVICE static constexpr integer call(Integers... arguments) {
    return result_as_integer(Function(static_cast<std::decay_t<Parameters>>(arguments)...));
  }
};
template <auto Function, class Result, class... Parameters>
struct function_callee<Function, Result (*)(Parameters...) noexcept>
    : function_callee<Function, Result (*)(Parameters...)> {};

inline constexpr integer max_table_entries = 1 << 18;

/// A long table is scanned in chunks, each in its own constant evaluation, to stay within the compiler's limits.
inline constexpr integer entries_at_once = 1 << 13;

template <const auto& Table, integer First, integer End>
constexpr interval find_values() {
  interval values{infinity, -infinity};
  for (integer i = First; i < End; ++i) {
    const integer value = result_as_integer(Table[i]);
    if (value < values.low) values.low = value;
    if (value > values.high) values.high = value;
  }
  return {saturate(values.low), saturate(values.high)};
}

template <const auto& Table, integer First, integer End>
inline constexpr interval values_in_part = find_values<Table, First, End>();

template <const auto& Table, integer Size, integer... Parts>
constexpr interval values_in_table(std::integer_sequence<integer, Parts...> /*parts*/) {
  interval all{infinity, -infinity};
  ((all = hull(all, values_in_part<Table, Parts * entries_at_once, least((Parts + 1) * entries_at_once, Size)>)), ...);
  return all;
}

template <class Element, int Size>
struct table_copy {
  Element entry[Size];
};

template <class Element, int Size, class Table>
constexpr table_copy<Element, Size> copy_table(const Table& table) {
  table_copy<Element, Size> copy{};
  for (int i = 0; i < Size; ++i) copy.entry[i] = table[i];
  return copy;
}

template <class Element, int Size, const auto& Table>
inline constexpr table_copy<Element, Size> copy_of_table = copy_table<Element, Size>(Table);

template <const auto& Table>
struct table_callee {
  using element = std::decay_t<decltype(Table[0])>;
  static constexpr integer size = sizeof(Table) / sizeof(element);
  static constexpr int arity = 1;
  static constexpr bool fits = size <= max_table_entries;
  static constexpr interval values = values_in_table<Table, size>(std::make_integer_sequence < integer,
                                                                  fits ? ceil_divide(size, entries_at_once) : 0 > {});

  /// For the analysis, which needs no copy.
  static constexpr integer entry(integer index) { return result_as_integer(Table[index]); }

  template <class Integer>
  COALESCE_HOST_DEVICE static constexpr integer call(Integer index) {
#ifdef __CUDA_ARCH__
    constexpr auto on_device = copy_of_table<element, size, Table>;  // the host's table has no address in a kernel
    return result_as_integer(on_device.entry[index]);
#else
    return result_as_integer(copy_of_table<element, size, Table>.entry[index]);
#endif
  }
};

/// Modelled as an infinite table, so that the provers report a negative argument as out of range. Its count would be
/// ambiguous: -1 has 32 bits for `__popc` and 64 for `__popcll`, and an expression has no width.
struct popcount_callee {
  static constexpr interval values{0, 63};
  static constexpr integer size = infinity;
  static constexpr int arity = 1;

  /// Drops the sign bit of a 64-bit value, so that the result is within `values` even in an unchecked view.
  template <class Integer>
  COALESCE_HOST_DEVICE static constexpr integer call(Integer value) {
    if constexpr (sizeof(Integer) <= sizeof(unsigned))
      return COALESCE_DETAIL_POPCOUNT32(static_cast<unsigned>(value));
    else
      return COALESCE_DETAIL_POPCOUNT(static_cast<unsigned long long>(value) << 1);
  }
};

template <class Callee>
struct callee_mistake : first_mistake_of<> {};
template <const auto& Table>
struct callee_mistake<table_callee<Table>>
    : first_mistake_of<unless<table_callee<Table>::fits, why::table_too_large<why::limit<max_table_entries>>>> {};

template <class Callee, class... Types>
using call_mistake =
    first_mistake<operand_mistake<Types...>,
                  unless<sizeof...(Types) == Callee::arity,
                         why::wrong_number_of_arguments<why::given<sizeof...(Types)>, why::needs<Callee::arity>>>>;

template <class Callee>
struct caller {
  template <class... Types, if_fine<call_mistake<Callee, Types...>> = 0>
  COALESCE_HOST_DEVICE constexpr auto operator()(Types... arguments) const {
    return make_call<Callee>(arguments...);
  }
  template <class... Types, class Why = if_mistaken<call_mistake<Callee, Types...>>>
  COALESCE_HOST_DEVICE Why operator()(Types...) const;
};

}  // namespace detail

/// `apply<f>(tx, ty)` calls a constexpr function of plain integers, so that a formula or a macro needs no retyping.
template <auto Function>
COALESCE_FUNCTION_OBJECT detail::caller<detail::function_callee<Function>> apply{};

/// `lookup<table>(lane)` reads a constexpr array or `std::array` of integers.
template <const auto& Table>
COALESCE_FUNCTION_OBJECT detail::caller<detail::table_callee<Table>> lookup{};

/// The number of bits that are set, as `__popc` and `__popcll` count them. A negative value is a mistake.
/// A function, not an object, so that it overloads with `std::popcount` under a using-directive.
template <class Type, class = detail::operand_type<detail::operator_argument<Type>>>
COALESCE_HOST_DEVICE constexpr auto popcount(Type value) {
  return detail::make_call<detail::popcount_callee>(detail::as_operand(value));
}
template <class... Types, class Why = detail::if_mistaken<detail::operator_mistake<Types...>>>
COALESCE_HOST_DEVICE Why popcount(Types...);

}  // namespace coalescing

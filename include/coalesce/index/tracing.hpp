// Traced integers record their operations, so that running an ordinary C++ function yields its expression.
//
// Both sides of a branch on a traced integer are run. An operation that cannot be recorded calls `cannot_be_traced`.
#pragma once

#include <coalesce/index/expression.hpp>
#include <coalesce/index/tape.hpp>

namespace coalescing::detail::tracing {

template <class Pen>
COALESCE_HOST_DEVICE constexpr int with_number(Pen on, operation op, int a, integer value) {
  return on.add({op, a, on.add({operation::number, 0, 0, 0, value})});
}

/// A traced integer of the C++ type `Type`, which records through `Pen`. Unsigned arithmetic, left shifts and
/// conversions wrap. Sums, products and bitwise operations commute with wrapping, so it is deferred until the exact
/// value is needed; until then the entry is `unwrapped`. Signed overflow is undefined, and does not wrap.
template <class Type, class Pen>
struct traced {
  alignas(Type) unsigned char at;
  bool unwrapped;
  Pen on;

  COALESCE_HOST_DEVICE static constexpr traced of(Pen on, int at, bool unwrapped = false) {
    return {static_cast<unsigned char>(at), unwrapped, on};
  }

  COALESCE_HOST_DEVICE constexpr int exact() const {
    if (!unwrapped) return at;
    if (sizeof(Type) == 4 && !std::is_signed_v<Type>) return on.add({operation::as_unsigned, at});
    if (sizeof(Type) == 4) {
      // Subtracts the nearest multiple of 2^32. Every step fits an int whenever the value does.
      const int halves = with_number(on, operation::add, with_number(on, operation::shift_right, at, 31), 1);
      const int wraps = with_number(on, operation::shift_right, halves, 1);
      return on.add({operation::subtract, at, with_number(on, operation::multiply, wraps, integer{1} << 32)});
    }
    if (std::is_signed_v<Type>) return at;
    // A negative value wraps to more bits than the analysis has. Emit an overflow for that case, so that it is
    // reported.
    const int huge = with_number(on, operation::multiply, with_number(on, operation::subtract, at, 8), 1LL << 59);
    return on.add({operation::select, with_number(on, operation::less, at, 0), huge, at});
  }

  COALESCE_HOST_DEVICE constexpr int truth() const {
    return on.written().is_truth(at) ? at : with_number(on, operation::not_equal, exact(), 0);
  }

  COALESCE_HOST_DEVICE constexpr operator Type() const {
    if (!std::is_same_v<Type, bool>) cannot_be_traced();
    return on.branch(at);
  }
  template <class Bool, std::enable_if_t<std::is_same_v<Bool, bool> && !std::is_same_v<Type, Bool>, int> = 0>
  COALESCE_HOST_DEVICE constexpr explicit operator Bool() const {
    return on.branch(truth());
  }

  template <class Other>
  COALESCE_HOST_DEVICE constexpr traced& operator=(Other other);
};

template <class Type, class = void>
struct plain_of {};
template <class Type>
struct plain_of<Type, std::enable_if_t<is_plain_integer<Type>>> {
  using type = Type;
};
template <class Type, class Pen>
struct plain_of<traced<Type, Pen>> {
  using type = Type;
};
template <class Type>
using plain = typename plain_of<Type>::type;

/// The type of C++'s arithmetic on two operands.
template <class Left, class Right>
struct arithmetic {
  using type = decltype(+Left{} + +Right{});
};
template <class Left, class Right = Left>
using common = typename arithmetic<plain<Left>, plain<Right>>::type;

template <class To, class Pen, class From>
COALESCE_HOST_DEVICE constexpr traced<To, Pen> convert(Pen on, From value) {
  const auto whole = static_cast<integer>(static_cast<To>(value));
  if (sizeof(To) > 8 || whole <= -infinity || whole >= infinity || (whole < 0 && !std::is_signed_v<To>))
    cannot_be_traced();
  return traced<To, Pen>::of(on, on.add({operation::number, 0, 0, 0, whole}));
}
template <class To, class Pen, class From>
COALESCE_HOST_DEVICE constexpr traced<To, Pen> convert(Pen on, traced<From, Pen> value) {
  using result = traced<To, Pen>;
  if constexpr (std::is_same_v<To, bool>) {
    return result::of(on, value.truth());
  } else if constexpr (std::is_same_v<To, From> || std::is_same_v<From, bool>) {
    return result::of(on, value.at, value.unwrapped);
  } else if constexpr (sizeof(To) > sizeof(From)) {
    return result::of(on, value.exact(), std::is_signed_v<From> && !std::is_signed_v<To>);
  } else {
    return result::of(on, value.at, true);
  }
}

template <class Type, class Pen>
template <class Other>
COALESCE_HOST_DEVICE constexpr traced<Type, Pen>& traced<Type, Pen>::operator=(Other other) {
  const traced converted = tracing::convert<Type>(on, other);
  at = converted.at;
  unwrapped = converted.unwrapped;
  return *this;
}

template <class Left, class Right>
COALESCE_HOST_DEVICE constexpr auto pen_of([[maybe_unused]] Left left, [[maybe_unused]] Right right) {
  if constexpr (is_plain_integer<Left>) {
    return right.on;
  } else {
    return left.on;
  }
}

/// Shifting a 32-bit value by 32 or more is undefined in C++. Map such a count to one that the analysis refuses too.
template <class Shifted, class Count>
COALESCE_HOST_DEVICE constexpr int shift_count(Count count) {
  const auto on = count.on;
  const int at = count.exact();
  const entry it = on.written().entries[at];
  if (sizeof(Shifted) > 4 || (it.op == operation::number && it.value < 32)) return at;
  const int too_far = with_number(on, operation::shift_right, at, 5);
  return on.add({operation::add, at, with_number(on, operation::multiply, too_far, 32)});
}

template <operation Operation, class Left, class Right>
COALESCE_HOST_DEVICE constexpr auto record(Left left, Right right) {
  constexpr bool shifts = Operation == operation::shift_left || Operation == operation::shift_right;
  constexpr bool compares = Operation == operation::less || Operation == operation::equal ||
                            (Operation >= operation::greater && Operation <= operation::not_equal);
  using type = common<Left, std::conditional_t<shifts, Left, Right>>;
  using right_type = std::conditional_t<shifts, common<Right>, type>;

  const auto on = tracing::pen_of(left, right);
  using result = traced<std::conditional_t<compares, bool, type>, std::remove_const_t<decltype(on)>>;
  const auto a = tracing::convert<type>(on, left);
  const auto b = tracing::convert<right_type>(on, right);
  if (Operation == operation::min || Operation == operation::max) on.note(&tape::has_min_or_max);
  if (compares && std::is_signed_v<common<Left>> != std::is_signed_v<common<Right>>)
    on.note(&tape::compares_signed_with_unsigned);

  if constexpr (shifts) {
    constexpr bool wraps = Operation == operation::shift_left;
    return result::of(on, on.add({Operation, wraps ? a.at : a.exact(), tracing::shift_count<type>(b)}), wraps);
  } else if constexpr (Operation <= operation::multiply) {
    return result::of(on, on.add({Operation, a.at, b.at}), !std::is_signed_v<type> || a.unwrapped || b.unwrapped);
  } else if constexpr (Operation >= operation::bit_and && Operation <= operation::bit_xor) {
    // After `&` with a nonnegative mask, the value needs no wrapping.
    const auto is_mask = [](auto it) {
      const entry own = it.on.written().entries[it.at];
      return !it.unwrapped && (!std::is_signed_v<type> || (own.op == operation::number && own.value >= 0));
    };
    const bool masked = Operation == operation::bit_and && (is_mask(a) || is_mask(b));
    return result::of(on, on.add({Operation, a.at, b.at}), (a.unwrapped || b.unwrapped) && !masked);
  } else {
    return result::of(on, on.add({Operation, a.exact(), b.exact()}));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define COALESCE_DETAIL_TRACED(function, name)                                              \
  template <class Left, class Right, class = plain<Left>, class = plain<Right>,             \
            std::enable_if_t<!is_plain_integer<Left> || !is_plain_integer<Right>, int> = 0> \
  COALESCE_HOST_DEVICE constexpr auto function(Left left, Right right) {                    \
    return tracing::record<operation::name>(left, right);                                   \
  }
#define COALESCE_DETAIL_TRACED_ARITHMETIC(sign, name)                                                        \
  COALESCE_DETAIL_TRACED(operator sign, name)                                                                \
  template <class Type, class Pen, class Right, class = plain<Right>>                                        \
  COALESCE_HOST_DEVICE constexpr traced<Type, Pen>& operator sign##=(traced<Type, Pen>& left, Right right) { \
    return left = left sign right;                                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_TRACED_ARITHMETIC(+, add)
COALESCE_DETAIL_TRACED_ARITHMETIC(-, subtract)
COALESCE_DETAIL_TRACED_ARITHMETIC(*, multiply)
COALESCE_DETAIL_TRACED_ARITHMETIC(/, divide)
COALESCE_DETAIL_TRACED_ARITHMETIC(%, remainder)
COALESCE_DETAIL_TRACED_ARITHMETIC(<<, shift_left)
COALESCE_DETAIL_TRACED_ARITHMETIC(>>, shift_right)
COALESCE_DETAIL_TRACED_ARITHMETIC(&, bit_and)
COALESCE_DETAIL_TRACED_ARITHMETIC(|, bit_or)
COALESCE_DETAIL_TRACED_ARITHMETIC(^, bit_xor)
COALESCE_DETAIL_TRACED(operator<, less)
COALESCE_DETAIL_TRACED(operator>, greater)
COALESCE_DETAIL_TRACED(operator<=, less_equal)
COALESCE_DETAIL_TRACED(operator>=, greater_equal)
COALESCE_DETAIL_TRACED(operator==, equal)
COALESCE_DETAIL_TRACED(operator!=, not_equal)
// CUDA's own are not constexpr; argument-dependent lookup finds these.
// The parentheses keep the macros of windows.h from expanding.
COALESCE_DETAIL_TRACED((min), min)
COALESCE_DETAIL_TRACED((max), max)

#undef COALESCE_DETAIL_TRACED_ARITHMETIC
#undef COALESCE_DETAIL_TRACED

template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr auto operator+(traced<Type, Pen> value) {
  return value + 0;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr auto operator-(traced<Type, Pen> value) {
  return 0 - value;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr auto operator~(traced<Type, Pen> value) {
  return -value - 1;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr traced<bool, Pen> operator!(traced<Type, Pen> value) {
  return value == 0;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr traced<Type, Pen>& operator++(traced<Type, Pen>& value) {
  return value += 1;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr traced<Type, Pen>& operator--(traced<Type, Pen>& value) {
  return value -= 1;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr traced<Type, Pen> operator++(traced<Type, Pen>& value, int) {
  const traced<Type, Pen> before = value;
  ++value;
  return before;
}
template <class Type, class Pen>
COALESCE_HOST_DEVICE constexpr traced<Type, Pen> operator--(traced<Type, Pen>& value, int) {
  const traced<Type, Pen> before = value;
  --value;
  return before;
}

/// The entry for what `Function::run` returns.
template <class Function, class Pen>
COALESCE_HOST_DEVICE constexpr int result_of_run(Pen on) {
  const auto returned = Function::run(on);
  return tracing::convert<common<std::remove_const_t<decltype(returned)>>>(on, returned).exact();
}

/// The same over all ways through the branches that follow `path`.
template <class Function>
COALESCE_HOST_DEVICE constexpr int follow(tape& on, int path) {
  recording run{on, static_cast<branch_path>(path)};
  const int result = result_of_run<Function>(writer{&run});
  if (run.so_far == path) {
    on.returns[path] = true;
    return on.after[path] = static_cast<unsigned char>(result);
  }
  const int then = follow<Function>(on, 2 * path + 1);
  return on.select(on.after[path], then, follow<Function>(on, 2 * path));
}

template <class Function>
COALESCE_HOST_DEVICE constexpr tape trace() {
  tape on{};
  on.result = follow<Function>(on, 1);
  return on;
}

template <class Function>
inline constexpr tape tape_of = trace<Function>();

}  // namespace coalescing::detail::tracing

// The value of an expression in one thread, on the host or the device.
//
// Symbols that hold no value get one from `where`, which is called with their tag: a `builtin_tag`, `loop_tag`,
// `range_tag` or `value_tag`.
#pragma once

#include <coalesce/index/functions.hpp>

namespace coalescing::detail {

template <operation Operation, class Integer>
COALESCE_HOST_DEVICE constexpr Integer apply_unary(Integer a) {
  if constexpr (Operation == operation::negate) {
    return -a;
  } else if constexpr (Operation == operation::bit_not) {
    return ~a;
  } else if constexpr (Operation == operation::logical_not) {
    return a == 0;
  } else {
    static_assert(Operation == operation::as_unsigned, "coalesce: this operation needs a branch of its own");
    return static_cast<Integer>(static_cast<unsigned>(a));
  }
}

/// Any operation that needs both of its operands.
template <operation Operation, class Integer>
COALESCE_HOST_DEVICE constexpr Integer apply_binary(Integer a, Integer b) {
  if constexpr (Operation == operation::add) {
    return a + b;
  } else if constexpr (Operation == operation::subtract) {
    return a - b;
  } else if constexpr (Operation == operation::multiply) {
    return a * b;
  } else if constexpr (Operation == operation::divide) {
    return a / b;
  } else if constexpr (Operation == operation::remainder) {
    return a % b;
  } else if constexpr (Operation == operation::shift_left) {
    return static_cast<Integer>(static_cast<std::make_unsigned_t<Integer>>(a) << b);
  } else if constexpr (Operation == operation::shift_right) {
    return a >> b;
  } else if constexpr (Operation == operation::bit_and) {
    return a & b;
  } else if constexpr (Operation == operation::bit_or) {
    return a | b;
  } else if constexpr (Operation == operation::bit_xor) {
    return a ^ b;
  } else if constexpr (Operation == operation::less) {
    return a < b;
  } else if constexpr (Operation == operation::greater) {
    return a > b;
  } else if constexpr (Operation == operation::less_equal) {
    return a <= b;
  } else if constexpr (Operation == operation::greater_equal) {
    return a >= b;
  } else if constexpr (Operation == operation::equal) {
    return a == b;
  } else if constexpr (Operation == operation::not_equal) {
    return a != b;
  } else if constexpr (Operation == operation::min) {
    return a < b ? a : b;
  } else {
    static_assert(Operation == operation::max, "coalesce: this operation needs a branch of its own");
    return a < b ? b : a;
  }
}

/// Whether an operation has a result, within the 61 bits of the analysis.
template <operation Operation>
COALESCE_HOST_DEVICE constexpr bool has_a_result(integer a, integer b) {
  if (a <= -infinity || a >= infinity || b <= -infinity || b >= infinity) return false;
  if constexpr (Operation == operation::divide || Operation == operation::remainder) return b != 0;
  if constexpr (Operation == operation::shift_right) return 0 <= b && b <= longest_shift;
  if constexpr (Operation == operation::shift_left)
    return has_a_result<operation::shift_right>(a, b) && has_a_result<operation::multiply>(a, integer{1} << b);
  const double product = static_cast<double>(a) * static_cast<double>(b);
  return Operation != operation::multiply || (-0x1p62 < product && product < 0x1p62);
}

/// With `Checks`, an operation that has no result clears `is_defined`.
template <class Integer, class Where, bool Checks = false>
struct evaluation {
  const Where& where;
  bool* is_defined = nullptr;

  template <integer Value>
  COALESCE_HOST_DEVICE constexpr Integer operator()(number<Value> /*node*/) const {
    return static_cast<Integer>(Value);
  }
  template <class Tag, class... Bounds>
  COALESCE_HOST_DEVICE constexpr Integer operator()(expr<Tag, Bounds...> /*symbol*/) const {
    if constexpr (sizeof...(Bounds) == 0 && size_of<expr<Tag>>.has_seals)
      return (*this)(typename Tag::sealed{});
    else
      return static_cast<Integer>(where(Tag{}));
  }
  template <class Value, class Symbol>
  COALESCE_HOST_DEVICE constexpr Integer operator()(expr<holding<Value>, Symbol> node) const {
    return static_cast<Integer>(node.tag.value);
  }
  template <class Callee, class Arguments>
  COALESCE_HOST_DEVICE constexpr Integer operator()(expr<call_tag<Callee>, Arguments> node) const {
    return call<Callee>(node.first);
  }

  template <operation Operation, class First>
  COALESCE_HOST_DEVICE constexpr Integer operator()(expr<operation_tag<Operation>, First> node) const {
    return apply_unary<Operation>((*this)(node.first));
  }

  template <operation Operation, class First, class Second>
  COALESCE_HOST_DEVICE constexpr Integer operator()(expr<operation_tag<Operation>, First, Second> node) const {
    const Integer a = (*this)(node.first);
    if constexpr (Operation == operation::logical_and) {
      return a != 0 && (*this)(node.second) != 0;
    } else if constexpr (Operation == operation::logical_or) {
      return a != 0 || (*this)(node.second) != 0;
    } else if constexpr (Checks) {
      const Integer b = (*this)(node.second);
      *is_defined = *is_defined && has_a_result<Operation>(a, b);
      return *is_defined ? apply_binary<Operation>(a, b) : 0;
    } else {
      return apply_binary<Operation>(a, (*this)(node.second));
    }
  }

  template <class Condition, class Then, class Else>
  COALESCE_HOST_DEVICE constexpr Integer operator()(
      expr<operation_tag<operation::select>, Condition, Then, Else> node) const {
    return (*this)(node.first) != 0 ? (*this)(node.second) : (*this)(node.third);
  }

 private:
  template <class Callee, class Chain, class... Integers>
  COALESCE_HOST_DEVICE constexpr Integer call([[maybe_unused]] Chain chain, Integers... done) const {
    if constexpr (is_number<Chain>)
      return static_cast<Integer>(Callee::call(done...));
    else
      return call<Callee>(chain.second, done..., (*this)(chain.first));
  }
};

template <class Integer = integer, class Expression, class Where>
COALESCE_HOST_DEVICE constexpr Integer evaluate(Expression expression, const Where& where) {
  return evaluation<Integer, Where>{where}(expression);
}

/// The value of a fact or a size of the grid, for any sizes at all; `otherwise` if it divides by zero or overflows.
template <class Expression, class Where>
COALESCE_HOST_DEVICE constexpr integer evaluate_or(integer otherwise, Expression expression, const Where& where) {
  bool is_defined = true;
  const integer value = evaluation<integer, Where, true>{where, &is_defined}(expression);
  return is_defined ? value : otherwise;
}

/// Wraps a plain integer in an expression that has its value at run time and means nothing to the analysis.
template <class Type>
COALESCE_HOST_DEVICE constexpr auto held(Type value) {
  if constexpr (is_plain_integer<Type>) {
    return expr<holding<integer>, number<0>>{{static_cast<integer>(value)}, {}};
  } else {
    return value;
  }
}

}  // namespace coalescing::detail

// An expression's value on the host, where arithmetic that has none is an error instead of undefined.
#pragma once

#include <coalesce/device/measure/error.hpp>
#include <coalesce/device/measure/walk.hpp>
#include <coalesce/index/evaluate.hpp>

namespace coalescing::detail {

[[noreturn]] inline void refuse_lane(const std::string& problem, const lane_state& own) {
  throw measure_error(measure_error::reason::would_fault, problem + ", in thread " + std::to_string(own.thread) +
                                                              " of block (" + std::to_string(own.block_x) + ", " +
                                                              std::to_string(own.block_y) + ", " +
                                                              std::to_string(own.block_z) + "); nothing was launched");
}

template <class Symbols>
struct checked_evaluation {
  const Symbols& symbols;

  template <class Leaf>
  integer operator()(Leaf leaf) const {
    return evaluate(leaf, symbols);
  }
  template <class Value, class Symbol>
  integer operator()(expr<holding<Value>, Symbol> /*node*/) const {
    return (*this)(Symbol{});
  }
  template <operation Operation, class First>
  integer operator()(expr<operation_tag<Operation>, First> node) const {
    return on_values<Operation>((*this)(node.first));
  }
  template <operation Operation, class First, class Second>
  integer operator()(expr<operation_tag<Operation>, First, Second> node) const {
    const integer a = (*this)(node.first);
    if (Operation == operation::logical_and && a == 0) return 0;
    if (Operation == operation::logical_or && a != 0) return 1;
    const integer b = (*this)(node.second);
    if constexpr (Operation > operation::equal) return on_values<Operation>(a, b);
    const outcome result = compute(Operation, a, b);
    if (result.fault != fault::none) refuse(result.fault);
    return result.value;
  }
  template <class Condition, class Then, class Else>
  integer operator()(expr<operation_tag<operation::select>, Condition, Then, Else> node) const {
    return (*this)(node.first) != 0 ? (*this)(node.second) : (*this)(node.third);
  }
  template <class Callee, class Arguments>
  integer operator()(expr<call_tag<Callee>, Arguments> node) const {
    return call<Callee>(node.first);
  }

 private:
  template <operation Operation, class... Integers>
  integer on_values(Integers... values) const {
    return evaluate(expr<operation_tag<Operation>, decltype(held(values))...>{{}, held(values)...}, symbols);
  }

  template <class Callee, class Chain, class... Integers>
  integer call([[maybe_unused]] Chain chain, Integers... done) const {
    if constexpr (is_number<Chain>) {
      if (Callee::size >= 0 && ((done < 0 || done >= Callee::size) || ...)) refuse(fault::outside_table);
      const integer result = Callee::call(done...);
      if (!is_finite(result)) refuse(fault::too_large);
      return result;
    } else {
      return call<Callee>(chain.second, done..., (*this)(chain.first));
    }
  }

  [[noreturn]] void refuse(fault kind) const {
    refuse_lane(kind == fault::division_by_zero  ? "a division by zero"
                : kind == fault::shift_overflows ? "a shift overflows"
                : kind == fault::outside_table   ? "a lookup is outside its table"
                                                 : "a value passes 61 bits",
                symbols.own);
  }
};

}  // namespace coalescing::detail

// The steps that compute an expression in the running thread, each at a width that has been chosen already.
//
// A step is a type with one function, `of(objects)`. Only the bound values exist at run time, and they are read in
// place, so no expression node is ever copied.
#pragma once

#include <coalesce/device/view/pack.hpp>
#include <coalesce/engine/ir/builtin.hpp>
#include <coalesce/index/evaluate.hpp>

namespace coalescing::detail::views {

/// The addresses of the objects that hold a computation's values.
using objects = const void* const*;

template <class Result, integer Value>
struct constant_step {
  COALESCE_DETAIL_INLINE static Result of(objects /*in*/) { return Value; }
};

template <class Launch, builtin Which>
struct builtin_step {
  COALESCE_DETAIL_INLINE static int of(objects /*in*/) { return Launch::template read<Which>(); }
};

template <class Result, class Value, int Object, std::size_t Offset>
struct stored_step {
  COALESCE_DETAIL_INLINE static Result of(objects in) {
    const void* const place = static_cast<const char*>(in[Object]) + Offset;
    return static_cast<Result>(*static_cast<const Value*>(place));
  }
};

template <class Result, class Callee, class... Arguments>
struct call_step {
  COALESCE_DETAIL_INLINE static Result of([[maybe_unused]] objects in) {
    return static_cast<Result>(Callee::call(Arguments::of(in)...));
  }
};

/// `Wide` holds the operands and the result.
template <operation Operation, class Result, class Wide, class... Operands>
struct operation_step;

template <operation Operation, class Result, class Wide, class First>
struct operation_step<Operation, Result, Wide, First> {
  COALESCE_DETAIL_INLINE static Result of(objects in) {
    return static_cast<Result>(apply_unary<Operation, Wide>(First::of(in)));
  }
};

template <operation Operation, class Result, class Wide, class First, class Second>
struct operation_step<Operation, Result, Wide, First, Second> {
  COALESCE_DETAIL_INLINE static Result of(objects in) {
    if constexpr (Operation == operation::logical_and) {
      return First::of(in) != 0 && Second::of(in) != 0;
    } else if constexpr (Operation == operation::logical_or) {
      return First::of(in) != 0 || Second::of(in) != 0;
    } else {
      return static_cast<Result>(apply_binary<Operation, Wide>(First::of(in), Second::of(in)));
    }
  }
};

template <class Result, class Wide, class Condition, class Then, class Else>
struct operation_step<operation::select, Result, Wide, Condition, Then, Else> {
  COALESCE_DETAIL_INLINE static Result of(objects in) {
    return static_cast<Result>(Condition::of(in) != 0 ? Then::of(in) : Else::of(in));
  }
};

}  // namespace coalescing::detail::views

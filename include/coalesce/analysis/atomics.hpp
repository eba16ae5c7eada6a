// Which instruction an atomic on a type becomes, and whether a GPU has it.
#pragma once

#include <coalesce/analysis/number_formats.hpp>
#include <coalesce/hardware/architecture.hpp>
#include <coalesce/index/expression.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class> struct gpu_has_no_atomic_add_of_this_type_in_this_memory;
template <class> struct number_format_is_unknown_so_specialize_adds_as_for;
// clang-format on
}  // namespace why

namespace detail {

/// Floating-point adds have their own rules. A 64-bit reduction in shared memory follows them too, since both compile
/// to a compare-and-swap loop. An atomic on a class of unknown format may be such an add, so it gets that cost, the
/// highest.
constexpr op atomic_for(op stated, number_format format, space memory, integer width) {
  const bool returns = stated == op::atomic || stated == op::float_atomic;
  if (format >= number_format::half || (format == number_format::unknown && width <= 8))
    return returns ? op::float_atomic : op::float_reduction;
  if (returns) return op::atomic;
  if (memory == space::shared && width == 8) return op::float_reduction;
  return stated == op::increment ? stated : op::reduction;
}

template <op Op, class Element, space Space, bool = is_atomic(Op)>
inline constexpr op op_on = Op;
template <op Op, class Element, space Space>
inline constexpr op op_on<Op, Element, Space, true> = atomic_for(Op, format_of<Element>, Space, sizeof(Element));

/// Whether the GPU can add such numbers at this width. For integers, the instruction's own widths decide that.
constexpr bool can_add(const architecture& gpu, space memory, number_format format, integer width) {
  const float_adds& has = memory == space::shared ? gpu.shared_adds : gpu.global_adds;
  const int widths[] = {0, 4 | 8, 0, has.halves, has.bfloats, has.floats, has.doubles};
  return is_power_of_two(width) && (widths[static_cast<int>(format)] & width) != 0;
}

template <class Value>
using format_mistake =
    unless<format_of<Value> != number_format::unknown, why::number_format_is_unknown_so_specialize_adds_as_for<Value>>;

template <class Target, space Space, class Value, integer Width = sizeof(Value)>
using add_mistake = first_mistake<format_mistake<Value>,
                                  unless<can_add(Target::rules, Space, format_of<Value>, Width),
                                         why::gpu_has_no_atomic_add_of_this_type_in_this_memory<why::width<Width>>>>;

/// A view knows its exact operation and value type, which may differ from the buffer's element. It wraps its targets in
/// this, so that the instruction is not inferred again.
template <class Target>
struct as_stated : Target {};

/// The instruction for a value that is moved at a width. That may differ from the access's own: the width may make a
/// vector of it, and the value may be one leaf of a record.
template <op Stated, class Value, space Space, integer Width, class Target, bool = is_atomic(Stated)>
struct operation_on {
  static constexpr op operation = Stated;
  using mistake = void;
};
template <op Stated, class Value, space Space, integer Width, class Target>
struct operation_on<Stated, Value, Space, Width, Target, true> {
  static constexpr op operation = atomic_for(Stated, format_of<Value>, Space, Width);
  static constexpr bool may_be_an_exchange =
      operation == op::atomic ||
      (operation == op::float_atomic && format_of<Value> == number_format::unknown && Width >= 4);
  using mistake = mp::mp_if_c<may_be_an_exchange, void, add_mistake<Target, Space, Value, Width>>;
};
template <op Stated, class Value, space Space, integer Width, class Target>
struct operation_on<Stated, Value, Space, Width, as_stated<Target>, true>
    : operation_on<Stated, Value, Space, Width, Target, false> {};

}  // namespace detail
}  // namespace coalescing

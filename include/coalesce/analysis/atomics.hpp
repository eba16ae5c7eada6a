// Which instruction an atomic on a type becomes, and whether a GPU has it.
#pragma once

#include <coalesce/hardware/architecture.hpp>
#include <coalesce/index/expression.hpp>

struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier): CUDA's, whose header a user may not have

namespace coalescing {
namespace why {
template <class>
struct gpu_has_no_atomic_add_of_this_type_in_this_memory;
}

namespace detail {

/// What an atomic's operand is made of. `bits` can be exchanged, but not added.
enum class number_format { integer, bits, half, bfloat, single, wide };

/// An adapter specializes this for its library's own type.
template <class Type>
inline constexpr bool is_bfloat = std::is_same_v<Type, __nv_bfloat16>;

/// The number that a vector holds several of: `float` for `float2`, `__half` for `__half2`. Else `void`.
template <class Type, class = void>
struct component_by_name : mp::mp_identity<void> {};
template <class Type>
struct component_by_name<Type, std::enable_if_t<std::is_same_v<decltype(Type::x), decltype(Type::y)>>>
    : mp::mp_identity<decltype(Type::x)> {};
template <class Type, class = void>
struct component_of : component_by_name<Type> {};
template <class Type>
struct component_of<Type, std::void_t<typename Type::value_type>> : mp::mp_identity<typename Type::value_type> {};

template <class Type>
constexpr number_format find_format() {
  using component = typename component_of<Type>::type;
  if constexpr (!std::is_class_v<Type> && !std::is_floating_point_v<Type>) {
    return number_format::integer;
  } else if constexpr (!std::is_void_v<component> && !std::is_same_v<component, Type>) {
    constexpr number_format own = find_format<component>();
    return own == number_format::integer && sizeof(component) != sizeof(Type) ? number_format::bits : own;
  } else if constexpr (sizeof(Type) == 2 && std::is_constructible_v<Type, float>) {
    return is_bfloat<Type> ? number_format::bfloat : number_format::half;
  } else if constexpr ((sizeof(Type) == 4 || sizeof(Type) == 8) && alignof(Type) == sizeof(Type)) {
    // A class that may wrap any one number is taken for a float, whose atomic is the dearest.
    return sizeof(Type) == 4 ? number_format::single : number_format::wide;
  } else {
    return number_format::bits;
  }
}
template <class Type>
inline constexpr number_format format_of = find_format<std::remove_cv_t<Type>>();

/// Floating-point adds have rules of their own. In shared memory, so has a 64-bit reduction: both compile to a loop.
constexpr op atomic_for(op stated, number_format format, space memory, integer width) {
  const bool returns = stated == op::atomic || stated == op::float_atomic;
  if (format >= number_format::half) return returns ? op::float_atomic : op::float_reduction;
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
  const int widths[] = {4 | 8, 0, has.halves, has.bfloats, has.floats, has.doubles};
  return is_power_of_two(width) && (widths[static_cast<int>(format)] & width) != 0;
}

template <class Target, space Space, class Value, integer Width = sizeof(Value)>
using add_mistake = unless<can_add(Target::rules, Space, format_of<Value>, Width),
                           why::gpu_has_no_atomic_add_of_this_type_in_this_memory<why::width<Width>>>;

/// A view knows the operation and the type that it moves, which need not be the buffer's. It wraps its targets in this,
/// so that its instruction is taken as it is.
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
  using mistake = std::conditional_t<operation == op::atomic, void, add_mistake<Target, Space, Value, Width>>;
};
template <op Stated, class Value, space Space, integer Width, class Target>
struct operation_on<Stated, Value, Space, Width, as_stated<Target>, true>
    : operation_on<Stated, Value, Space, Width, Target, false> {};

}  // namespace detail
}  // namespace coalescing

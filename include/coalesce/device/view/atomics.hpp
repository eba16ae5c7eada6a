// The atomics of a view: which types each takes, which instruction it is, and how it is issued.
#pragma once

#include <coalesce/analysis/atomics.hpp>
#include <coalesce/device/view/pack.hpp>
#include <coalesce/device/view/rejection.hpp>

#include <cstdlib>
#include <cstring>

namespace coalescing::detail::views {

enum class atomic_function { add, min, max, bit_and, bit_or, bit_xor, exchange, compare_and_swap };

constexpr bool swaps(atomic_function kind) { return kind >= atomic_function::exchange; }

template <class Value>
inline constexpr bool is_half = format_of<Value> == number_format::half || format_of<Value> == number_format::bfloat;

/// Why no GPU has this atomic on this type. A swap takes any type, as its bits.
template <atomic_function Kind, class Value>
constexpr auto find_operand_mistake() {
  constexpr integer size = sizeof(Value);
  constexpr bool is_word = size == 4 || size == 8;
  if constexpr (swaps(Kind)) {
    return first_mistake_of<unless<is_word || size == 16 || (size == 2 && Kind == atomic_function::compare_and_swap),
                                   why::gpu_lacks_this_width<why::width<size>>>>{};
  } else if constexpr (std::is_integral_v<Value>) {
    return first_mistake_of<unless<is_word, why::gpu_lacks_this_width<why::width<size>>>>{};
  } else if constexpr (Kind == atomic_function::add) {
    return first_mistake_of<
        format_mistake<Value>,
        unless<(format_of<Value> > number_format::bits && (!is_half<Value> || size <= 4)) ||
                   (format_of<Value> == number_format::integer && std::is_class_v<Value> && is_word),
               why::gpu_has_no_atomic_add_of_this_type_in_this_memory<why::width<size>>>>{};
  } else {
    return first_mistake_of<why::atomic_min_max_and_bit_operations_take_integers>{};
  }
}

/// `Stated` is `atomic`, `reduction` or `increment`. In shared memory, all 64-bit atomics except the swaps compile to
/// the same loop as a floating-point add. A 2-byte swap compiles to the same loop as an add of halves.
template <atomic_function Kind, op Stated, class Value, space Space>
inline constexpr op instruction_for = swaps(Kind) ? (sizeof(Value) == 2 ? op::float_atomic : op::atomic)
                                      : Stated == op::atomic&& Space == space::shared && sizeof(Value) == 8
                                          ? op::float_atomic
                                          : op_on<Stated, Value, Space>;

template <class To, class From>
COALESCE_DETAIL_INLINE To same_bits(const From& from) {
  To to = blank<To>();
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(To));
  return to;
}

/// Compiler flags can hide a half's conversion from `int`.
template <class Value>
inline constexpr bool has_a_one = std::is_convertible_v<int, Value> || (is_half<Value> && sizeof(Value) == 2);

template <class Value>
COALESCE_DETAIL_INLINE Value one_of_type() {
  if constexpr (is_half<Value> && sizeof(Value) == 2) {
    return same_bits<Value>(static_cast<unsigned short>(format_of<Value> == number_format::half ? 0x3c00 : 0x3f80));
  } else {
    return Value(1);
  }
}

#ifdef __CUDA_ARCH__
/// CUDA's own type of the same format and size.
template <class Value>
using float_word =
    std::conditional_t<format_of<Value> == number_format::bfloat,
                       std::conditional_t<sizeof(Value) == 2, __nv_bfloat16, __nv_bfloat162>,
                       std::conditional_t<format_of<Value> == number_format::wide, double,
                                          mp::mp_at_c<mp::mp_list<float, float2, float4>, sizeof(Value) / 8>>>;

/// CUDA's 64-bit integer atomics take only `unsigned long long`, except for `min` and `max`, where the sign matters.
template <atomic_function Kind, class Value>
using atomic_word = std::conditional_t<
    swaps(Kind) || (format_of<Value> == number_format::integer &&
                    (std::is_unsigned_v<Value> || Kind > atomic_function::max || Kind == atomic_function::add)),
    mp::mp_at_c<mp::mp_list<unsigned short, unsigned, unsigned long long, void, uint4>, sizeof(Value) / 4>,
    std::conditional_t<std::is_integral_v<Value>, std::conditional_t<sizeof(Value) == 4, int, long long>,
                       float_word<Value>>>;

/// CUDA's own functions for halves take a generic address, which costs a test of its memory space on every call.
template <space Space, class Value>
__device__ __forceinline__ Value add_halves(Value* place, Value operand) {
  auto bits = same_bits<std::conditional_t<sizeof(Value) == 2, unsigned short, unsigned>>(operand);
  const std::size_t at = Space == space::shared ? __cvta_generic_to_shared(place) : __cvta_generic_to_global(place);
#define COALESCE_DETAIL_ADD(type, constraint)                                                                 \
  if constexpr (Space == space::shared)                                                                       \
    asm volatile("atom.shared.add.noftz." type " %0, [%1], %0;" : "+" constraint(bits) : "l"(at) : "memory"); \
  else                                                                                                        \
    asm volatile("atom.global.add.noftz." type " %0, [%1], %0;" : "+" constraint(bits) : "l"(at) : "memory")
  if constexpr (format_of<Value> == number_format::half && sizeof(Value) == 2) {
    COALESCE_DETAIL_ADD("f16", "h");
  } else if constexpr (format_of<Value> == number_format::half) {
    COALESCE_DETAIL_ADD("f16x2", "r");
  } else if constexpr (sizeof(Value) == 2) {
    COALESCE_DETAIL_ADD("bf16", "h");
  } else {
    COALESCE_DETAIL_ADD("bf16x2", "r");
  }
#undef COALESCE_DETAIL_ADD
  return same_bits<Value>(bits);
}

template <atomic_function Kind, class Word, class... Expected>
__device__ __forceinline__ Word cuda_atomic(Word* at, Word with, Expected... expected) {
  if constexpr (Kind == atomic_function::add)
    return atomicAdd(at, with);
  else if constexpr (Kind == atomic_function::min)
    return atomicMin(at, with);
  else if constexpr (Kind == atomic_function::max)
    return atomicMax(at, with);
  else if constexpr (Kind == atomic_function::bit_and)
    return atomicAnd(at, with);
  else if constexpr (Kind == atomic_function::bit_or)
    return atomicOr(at, with);
  else if constexpr (Kind == atomic_function::bit_xor)
    return atomicXor(at, with);
  else if constexpr (Kind == atomic_function::exchange)
    return atomicExch(at, with);
  else
    return atomicCAS(at, expected..., with);
}
#endif

/// Gives the old value. Only `compare_and_swap` has `expected`. On the host, one simulated thread runs at a time.
template <atomic_function Kind, space Space, class Value, class... Expected>
COALESCE_DETAIL_INLINE Value apply_atomic([[maybe_unused]] Value* place, [[maybe_unused]] Value operand,
                                          [[maybe_unused]] Expected... expected) {
#ifdef __CUDA_ARCH__
  // Before 9.0, CUDA implements the bfloat16 add as a loop, not as an instruction.
  if constexpr (Kind == atomic_function::add && is_half<Value> &&
                (format_of<Value> == number_format::half || __CUDA_ARCH__ >= 900)) {
    return add_halves<Space>(place, operand);
  } else {
    using word = atomic_word<Kind, Value>;
    return same_bits<Value>(
        cuda_atomic<Kind>(reinterpret_cast<word*>(place), same_bits<word>(operand), same_bits<word>(expected)...));
  }
#elif defined(__CUDACC__)
  std::abort();  // nvcc's host pass only parses the kernel, and CUDA's vector types have no arithmetic
#else
  const Value old = *place;
  if constexpr (Kind == atomic_function::add)
    *place = old + operand;
  else if constexpr (Kind == atomic_function::min)
    *place = operand < old ? operand : old;
  else if constexpr (Kind == atomic_function::max)
    *place = old < operand ? operand : old;
  else if constexpr (Kind == atomic_function::bit_and)
    *place = old & operand;
  else if constexpr (Kind == atomic_function::bit_or)
    *place = old | operand;
  else if constexpr (Kind == atomic_function::bit_xor)
    *place = old ^ operand;
  else if (((std::memcmp(&old, &expected, sizeof old) == 0) && ...))
    *place = operand;
  return old;
#endif
}

}  // namespace coalescing::detail::views

// The format in which an atomic adds a type. Size and conversions do not tell a half from a bfloat16, and compiler
// flags hide the conversions, so each type is known by name.
#pragma once

#include <coalesce/support/mp11.hpp>

// Declarations only: a program need not have these libraries.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
#ifdef __HIP__
struct __hip_bfloat16;
#else
struct __nv_bfloat16;
struct __nv_bfloat162;
#endif
// NOLINTEND(bugprone-reserved-identifier)
namespace cutlass {
struct half_t;
struct bfloat16_t;
}  // namespace cutlass
namespace c10 {
struct Half;
struct BFloat16;
}  // namespace c10

namespace coalescing {

/// Specialize this for a class that holds the bits of a number, or of several, with that number as `type`:
/// `template <> struct co::adds_as<Brain> { using type = __nv_bfloat16; };`.
template <class Type>
struct adds_as {
  using type = Type;
};

namespace detail {

/// `bits` is a vector of integers, which can be exchanged but not added.
enum class number_format { unknown, integer, bits, half, bfloat, single, wide };

using half_types = mp::mp_list<__half, cutlass::half_t, c10::Half>;
#ifdef __HIP__
using bfloat_types = mp::mp_list<__hip_bfloat16, cutlass::bfloat16_t, c10::BFloat16>;
#else
using bfloat_types = mp::mp_list<__nv_bfloat16, cutlass::bfloat16_t, c10::BFloat16>;
#endif

// clang-format off
template <class Vector> using type_of_x = decltype(Vector::x);
template <class Vector> using type_of_y = decltype(Vector::y);
template <class Vector> using type_of_z = decltype(Vector::z);
template <class Vector> using type_of_w = decltype(Vector::w);
// clang-format on

/// How many of `x`, `y`, `z` and `w` a type has, if they are of one type and are all that it has; else 0.
template <class Vector>
constexpr int count_components() {
  using number = mp::mp_eval_or<void, type_of_x, Vector>;
  if constexpr (!std::is_object_v<number> || std::is_array_v<number> || std::is_const_v<number>) {
    return 0;
  } else {
    const int count = !std::is_same_v<mp::mp_eval_or<void, type_of_y, Vector>, number>   ? 1
                      : !std::is_same_v<mp::mp_eval_or<void, type_of_z, Vector>, number> ? 2
                      : !std::is_same_v<mp::mp_eval_or<void, type_of_w, Vector>, number> ? 3
                                                                                         : 4;
    return count * sizeof(number) == sizeof(Vector) ? count : 0;
  }
}

/// The element of a class like `std::array` or `cutlass::Array`.
template <class Array>
using element_of_array =
    std::enable_if_t<std::is_convertible_v<decltype(std::declval<Array&>()[0]), typename Array::value_type>,
                     typename Array::value_type>;

/// What a type holds one or more of: `float` for `float2`, `__half` for `__half2`. Else the type itself.
template <class Type, class Stated = typename adds_as<Type>::type>
using component_of = mp::mp_if_c<
    !std::is_same_v<Stated, Type>, Stated,
    mp::mp_eval_if_c<(count_components<Type>() < 2), mp::mp_eval_or<Type, element_of_array, Type>, type_of_x, Type>>;

/// The format of a `Part` that fills a value of `Bytes` bytes, alone or repeated.
template <class Part, std::size_t Bytes>
constexpr number_format find_format() {
  using type = std::remove_cv_t<Part>;
  if constexpr (mp::mp_contains<half_types, type>::value) {
    return number_format::half;
  } else if constexpr (mp::mp_contains<bfloat_types, type>::value) {
    return number_format::bfloat;
  } else if constexpr (Bytes % sizeof(type) != 0) {
    return number_format::unknown;
  } else if constexpr (!std::is_same_v<component_of<type>, type>) {
    return find_format<component_of<type>, Bytes>();
  } else if constexpr (std::is_integral_v<type> || std::is_enum_v<type> || std::is_pointer_v<type>) {
    return Bytes == sizeof(type) ? number_format::integer : number_format::bits;
  } else {
    return std::is_same_v<type, float>    ? number_format::single
           : std::is_same_v<type, double> ? number_format::wide
                                          : number_format::unknown;
  }
}
template <class Type>
inline constexpr number_format format_of = find_format<Type, sizeof(Type)>();

}  // namespace detail
}  // namespace coalescing

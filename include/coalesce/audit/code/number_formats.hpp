// The bits of the GPU's number formats, to and from the host's numbers. Rounding follows the host's current mode.
#pragma once

#include <coalesce/audit/strings.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace coalescing::detail::auditing {

enum class format : std::uint8_t { f16, bf16, f32, f64, u8, s8, u16, s16, u32, s32, u64, s64 };

inline constexpr const char* float_formats = "F16 BF16 F32 F64";
inline constexpr const char* integer_formats = "U8 S8 U16 S16 U32 S32 U64 S64";

inline format format_named(std::string_view name, format otherwise) {
  const char* const names[] = {"F16", "BF16", "F32", "F64", "U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64"};
  const auto* found = std::find(std::begin(names), std::end(names), name);
  return found == std::end(names) ? otherwise : static_cast<format>(found - names);
}

inline bool is_float(format it) { return it <= format::f64; }
inline bool is_signed_integer(format it) { return !is_float(it) && static_cast<int>(it) % 2 == 1; }
inline int bits_of(format it) {
  constexpr int bits[] = {16, 16, 32, 64, 8, 8, 16, 16, 32, 32, 64, 64};
  return bits[static_cast<int>(it)];
}

template <class To, class From>
To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

/// The two 16-bit formats differ only in where the exponent ends.
struct half_layout {
  int fraction_bits, bias;

  explicit half_layout(format it) : fraction_bits(it == format::f16 ? 10 : 7), bias(it == format::f16 ? 15 : 127) {}
  int infinity() const { return (2 * bias + 1) << fraction_bits; }

  double decode(std::uint64_t bits) const {
    const int size = static_cast<int>(bits & 0x7fff), exponent = std::max(size >> fraction_bits, 1);
    const double magnitude =
        size > infinity()    ? NAN
        : size == infinity() ? INFINITY
                             : std::ldexp(size - ((exponent - 1) << fraction_bits), exponent - bias - fraction_bits);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }

  /// Counts the number in units of its last place. Rounding up to the next power of two then raises the exponent.
  std::uint64_t encode(long double number) const {
    if (std::isnan(number)) return 0x7fff;
    const int sign = std::signbit(number) ? 0x8000 : 0;
    if (std::isinf(number)) return sign | infinity();
    const int exponent = number == 0 ? 1 : std::max(std::ilogb(number) + bias, 1);
    const long double units = std::fabs(std::nearbyint(std::ldexp(number, fraction_bits + bias - exponent)));
    const int size = ((exponent - 1) << fraction_bits) + static_cast<int>(units);
    const bool rounds_outwards = std::fabs(std::nearbyint(std::copysign(0.75L, number))) == 1;
    return sign | std::min(size, infinity() - (rounds_outwards ? 0 : 1));
  }
};

/// A `long double` holds every number of every format exactly.
inline long double decode(format it, std::uint64_t bits) {
  if (it == format::f32) return same_bits<float>(static_cast<std::uint32_t>(bits));
  if (it == format::f64) return same_bits<double>(bits);
  if (is_float(it)) return half_layout(it).decode(bits);
  const int unused = 64 - bits_of(it);
  if (is_signed_integer(it)) return static_cast<long double>(static_cast<long long>(bits << unused) >> unused);
  return static_cast<long double>(bits << unused >> unused);
}

/// The GPU's arithmetic produces one canonical NaN.
inline std::uint32_t float_bits(float number) {
  return number != number ? 0x7fffffff : same_bits<std::uint32_t>(number);
}

/// An integer saturates, and a NaN becomes 0, or the highest bit alone where either format has 64 bits.
inline std::uint64_t encode(format it, long double number, format from = format::f32) {
  if (it == format::f32) return float_bits(static_cast<float>(number));
  if (it == format::f64) return same_bits<std::uint64_t>(static_cast<double>(number));
  if (is_float(it)) return half_layout(it).encode(number);
  const std::uint64_t top = 1ULL << (bits_of(it) - 1), most = is_signed_integer(it) ? top - 1 : top - 1 + top;
  if (number != number) return bits_of(it) == 64 || from == format::f64 ? top : 0;
  const double whole = std::nearbyint(static_cast<double>(number));
  if (whole >= static_cast<long double>(most)) return most;
  if (!is_signed_integer(it)) return whole <= 0 ? 0 : static_cast<std::uint64_t>(whole);
  return whole <= -static_cast<double>(top) ? 0 - top : static_cast<std::uint64_t>(static_cast<long long>(whole));
}

}  // namespace coalescing::detail::auditing

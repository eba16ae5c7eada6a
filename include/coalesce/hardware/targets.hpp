// NVIDIA's GPUs as targets, and the cost of one request on any target.
//
// A target is an empty object whose type has `static constexpr architecture rules`. Anyone can write one.
#pragma once

#include <coalesce/hardware/bound.hpp>
#include <coalesce/hardware/cost.hpp>
#include <coalesce/hardware/nvidia.hpp>

namespace coalescing {
namespace detail {

constexpr char digit_of(int number, int place) { return static_cast<char>('0' + number / place % 10); }

template <int Version, int Top = (Version < 100 ? 10 : 100)>
inline constexpr char sm_name[] = {
    's', 'm', '_', digit_of(Version, Top), digit_of(Version, Top / 10), Top == 10 ? '\0' : digit_of(Version, 1), '\0'};

// Templates, so that a build evaluates only the rules that it uses.
template <int Version>
struct sm {
  static constexpr architecture rules = nvidia(Version, sm_name<Version>);
};

template <int Version>
struct sm_past_l1 {
  static constexpr architecture rules = past_l1(nvidia(Version, "sm_20_past_l1"));
};

template <int Version>
struct sm_wide_banks {
  static constexpr architecture rules = with_wide_banks(nvidia(Version, "sm_30_wide_banks"));
};

}  // namespace detail

inline constexpr detail::sm<10> sm_10{};
inline constexpr detail::sm<11> sm_11{};
inline constexpr detail::sm<12> sm_12{};
inline constexpr detail::sm<13> sm_13{};
inline constexpr detail::sm<20> sm_20{};
inline constexpr detail::sm<30> sm_30{};
inline constexpr detail::sm<35> sm_35{};
inline constexpr detail::sm<50> sm_50{};
inline constexpr detail::sm<52> sm_52{};
inline constexpr detail::sm<60> sm_60{};
inline constexpr detail::sm<61> sm_61{};
inline constexpr detail::sm<70> sm_70{};
inline constexpr detail::sm<75> sm_75{};
inline constexpr detail::sm<80> sm_80{};
inline constexpr detail::sm<86> sm_86{};
inline constexpr detail::sm<87> sm_87{};
inline constexpr detail::sm<88> sm_88{};
inline constexpr detail::sm<89> sm_89{};
inline constexpr detail::sm<90> sm_90{};
inline constexpr detail::sm<100> sm_100{};
inline constexpr detail::sm<103> sm_103{};
inline constexpr detail::sm<110> sm_110{};
inline constexpr detail::sm<120> sm_120{};
inline constexpr detail::sm<121> sm_121{};
inline constexpr detail::sm_past_l1<20> sm_20_past_l1{};
inline constexpr detail::sm_wide_banks<30> sm_30_wide_banks{};

/// The cost of one request, at compile time or at run time. Throws `invalid_request` for an instruction or a lane that
/// the target lacks. A misaligned address, which would fault, is costed as if rounded down.
template <class Target = detail::sm<90>>
constexpr cost cost_of(const request& asked, Target /*target*/ = {}) {
  return detail::checked_cost(Target::rules, asked);
}

}  // namespace coalescing

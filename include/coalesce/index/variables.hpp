// Named variables: loops, and values that are known only at run time. A name is a character or an enumerator, and one
// name is one variable.
#pragma once

#include <coalesce/hardware/request.hpp>
#include <coalesce/index/expression.hpp>

namespace coalescing {

// Facts about a run-time value. Without any, it is an `int` from 0 up.
template <long long Least>
struct at_least {};
template <long long Most>
struct at_most {};
template <long long Factor, long long Remainder = 0>
struct multiple_of {};
/// All lanes of a warp read the same value.
struct same_in_warp {};
/// Lanes 0 to `Lanes - 1` of a warp read one value, the next `Lanes` read one, and so on. `Lanes` is a power of two.
template <long long Lanes>
struct same_in_lanes {};
/// Declares that the threads of a block, or of the whole grid, have distinct values, except for lanes declared to share
/// one. Only the race search uses this, and it assumes it without checking.
struct distinct_in_block {};
struct distinct_in_grid {};

namespace detail {

/// `a * b % modulus`, by doubling, so that no step overflows.
constexpr integer product_modulo(integer a, integer b, integer modulus) {
  integer result = 0;
  for (; b != 0; b /= 2, a = 2 * a % modulus)
    if (b % 2 != 0) result = (result + a) % modulus;
  return result;
}

/// The x for which `a * x % modulus` is 1, by Euclid's extended algorithm. The two have no common factor.
constexpr integer inverse_modulo(integer a, integer modulus) {
  integer factors[] = {0, 1};
  integer rests[] = {modulus, a % modulus};
  for (int last = 1; rests[last] != 0; last = 1 - last) {
    const integer times_over = rests[1 - last] / rests[last];
    rests[1 - last] -= times_over * rests[last];
    factors[1 - last] -= times_over * factors[last];
  }
  return floor_remainder(factors[rests[0] == 0 ? 1 : 0], modulus);
}

// Flags of a `sharing`, above its number of lanes.
inline constexpr int differs_in_block = 2 * max_lanes;
inline constexpr int differs_in_grid = 4 * max_lanes;

struct value_facts {
  integer low = -infinity;
  integer high = infinity;
  integer factor = 1;
  integer remainder = 0;
  integer sharing_lanes = 1;
  int differs = 0;
  bool possible = true;
  bool too_large = false;

  template <long long Least>
  constexpr void add(at_least<Least> /*fact*/) {
    low = most(low, most(saturate(Least), 1 - infinity / 2));
  }
  template <long long Most>
  constexpr void add(at_most<Most> /*fact*/) {
    high = least(high, least(most(Most, -infinity / 2), infinity / 2 - 1));
  }
  template <long long Factor, long long Remainder>
  constexpr void add(multiple_of<Factor, Remainder> /*fact*/) {
    add_congruence(Factor, Remainder);
  }
  constexpr void add(same_in_warp /*fact*/) { sharing_lanes = max_lanes; }
  template <long long Lanes>
  constexpr void add(same_in_lanes<Lanes> /*fact*/) {
    sharing_lanes = most(sharing_lanes, least(Lanes, max_lanes));
  }
  constexpr void add(distinct_in_block /*fact*/) { differs |= differs_in_block; }
  constexpr void add(distinct_in_grid /*fact*/) { differs |= differs_in_block | differs_in_grid; }
  constexpr void add(...) {}

  /// The Chinese remainder theorem: 1 past a multiple of 4 and 3 past one of 6 is 9 past one of 12.
  constexpr void add_congruence(integer by, integer rest) {
    possible = possible && by > 0;
    too_large = too_large || (possible && times(factor, least(by, infinity) / gcd(factor, by)) >= infinity);
    if (!possible || too_large) return;
    const integer common = gcd(factor, by);
    const integer gap = floor_remainder(rest, by) - remainder;
    possible = gap % common == 0;
    if (!possible) return;
    const integer steps = by / common;
    remainder +=
        factor * product_modulo(floor_remainder(gap / common, steps), inverse_modulo(factor / common, steps), steps);
    factor *= steps;
  }

  constexpr progression values() const {
    const integer from = low == -infinity ? 0 : low;
    const integer first = from + floor_remainder(remainder - from, factor);
    const integer last = high == infinity ? int_max : high;
    if (!possible || first > last) return {0, 1, 0};
    const integer count = (last - first) / factor + 1;
    return {first, count == 1 ? 1 : factor, count};
  }
};

template <class... Facts>
constexpr value_facts gather_facts() {
  value_facts facts{};
  (facts.add(Facts{}), ...);
  return facts;
}

template <class Type>
struct fact_mistake {
  using type = why::not_a_fact_about_a_value<Type>;
};
template <long long Least>
struct fact_mistake<at_least<Least>> : first_mistake_of<> {};
template <long long Most>
struct fact_mistake<at_most<Most>> : first_mistake_of<> {};
template <long long Factor, long long Remainder>
struct fact_mistake<multiple_of<Factor, Remainder>> : first_mistake_of<> {};
template <>
struct fact_mistake<same_in_warp> : first_mistake_of<> {};
template <>
struct fact_mistake<distinct_in_block> : first_mistake_of<> {};
template <>
struct fact_mistake<distinct_in_grid> : first_mistake_of<> {};

template <long long Lanes>
struct fact_mistake<same_in_lanes<Lanes>>
    : first_mistake_of<
          unless<is_power_of_two(Lanes) && Lanes <= max_lanes, why::lanes_that_share_must_be_a_power_of_two_up_to_64>> {
};

/// Who shares a run-time value. A number between `none` and `warp` is that many neighbouring lanes.
enum class sharing : int { launch = 0, none = 1, warp = max_lanes };

/// The neighbouring lanes that are sure to have one value; all of them for a `param` and for `same_in_warp`.
constexpr int lanes_sharing(sharing shared) {
  return shared == sharing::launch ? max_lanes : static_cast<int>(shared) % differs_in_block;
}
constexpr bool has_flag(sharing shared, int flag) { return (static_cast<int>(shared) & flag) != 0; }

/// Facts are reduced to the values that they allow, so their order and repetition make no difference.
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct value_tag {};

template <auto Name, sharing Sharing, class... Facts>
struct describe_value {
  static constexpr value_facts facts = gather_facts<Facts...>();
  static constexpr progression values = facts.values();
  static constexpr sharing shared =
      Sharing == sharing::launch ? Sharing : static_cast<sharing>(facts.sharing_lanes | facts.differs);
  using mistake = first_mistake<typename fact_mistake<Facts>::type...,
                                unless<!facts.too_large, why::value_passes_61_bits<why::name<Name>>>,
                                unless<values.count != 0, why::no_value_satisfies_the_facts_of<why::name<Name>>>>;
  using type = expr<mp::mp_if_c<is_fine<mistake>, value_tag<Name, shared, values.first, values.step, values.count>,
                                mistaken_tag<mistake>>>;
};

template <auto Name, class... Facts>
using param_expr = typename describe_value<Name, sharing::launch, Facts...>::type;

template <auto Name, integer Begin, integer End, integer Step>
struct loop_tag {
  static constexpr integer count =
      Step == 0 ? 0 : most(0, ceil_divide(Step > 0 ? End - Begin : Begin - End, magnitude(Step)));
};

template <auto Name, integer Begin, integer End, integer Step = 1>
using loop_expr = expr<loop_tag<Name, saturate(Begin), saturate(End), saturate(Step)>>;

template <auto Name>
struct range_tag {};

}  // namespace detail

/// A run-time value that is the same for all lanes, such as a size or a pitch.
template <auto Name, class... Facts>
inline constexpr detail::param_expr<Name, Facts...> param{};

/// A run-time value that may differ by lane, such as an index read from memory.
template <auto Name, class... Facts>
inline constexpr typename detail::describe_value<Name, detail::sharing::none, Facts...>::type data{};

/// `for (j = Begin; j < End; j += Step)`, or `j > End` if the step is negative.
template <auto Name, long long Begin, long long End, long long Step = 1>
inline constexpr detail::loop_expr<Name, Begin, End, Step> loop{};

/// The same with expressions as bounds. They may differ by lane; the lanes of a warp run each iteration in lockstep.
template <auto Name, class Begin, class End, class Step = detail::number<1>>
COALESCE_HOST_DEVICE constexpr detail::expr<detail::range_tag<Name>, detail::operand_type<Begin>,
                                            detail::operand_type<End>, detail::operand_type<Step>>
range(Begin begin, End end, Step step = {}) {
  return {{}, detail::as_operand(begin), detail::as_operand(end), detail::as_operand(step)};
}
template <auto Name, class... Bounds, class Why = detail::if_mistaken<detail::operand_mistake<Bounds...>>>
COALESCE_HOST_DEVICE Why range(Bounds...);

}  // namespace coalescing

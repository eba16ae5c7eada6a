// The layout that CuTe's layouts and mdspan's mappings become. Each coordinate splits into digits, the first of them
// fastest, and each digit has a stride.
#pragma once

#include <coalesce/layout/wrappers.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace why {
template <class, class>
struct one_param_for_each_run_time_size;
}  // namespace why

namespace detail {

/// Both are expressions. The last digit of a coordinate takes all that is left, and may be `number<unbounded>`.
template <class Extent, class Stride>
struct digit {
  using extent = Extent;
  using stride = Stride;
};

/// Leaves out what is zero, since an access has a limited number of operations.
template <class Left, class Right>
COALESCE_HOST_DEVICE constexpr auto sum([[maybe_unused]] Left left, [[maybe_unused]] Right right) {
  if constexpr (std::is_same_v<Left, number<0>>) {
    return right;
  } else if constexpr (std::is_same_v<Right, number<0>>) {
    return left;
  } else {
    return left + right;
  }
}

template <class Index, class Stride>
COALESCE_HOST_DEVICE constexpr auto scaled([[maybe_unused]] Index index, [[maybe_unused]] Stride stride) {
  if constexpr (std::is_same_v<Stride, number<0>>) {
    return number<0>{};
  } else if constexpr (std::is_same_v<Stride, number<1>>) {
    return index;
  } else {
    return index * stride;
  }
}

template <class Index>
COALESCE_HOST_DEVICE constexpr number<0> offset_along(mp::mp_list<> /*mode*/, Index /*index*/) {
  return {};
}
template <class First, class... Rest, class Index>
COALESCE_HOST_DEVICE constexpr auto offset_along(mp::mp_list<First, Rest...> /*mode*/, Index index) {
  using extent = typename First::extent;
  if constexpr (sizeof...(Rest) == 0) {
    return detail::scaled(index, typename First::stride{});
  } else {
    return detail::sum(detail::scaled(index % extent{}, typename First::stride{}),
                       detail::offset_along(mp::mp_list<Rest...>{}, index / extent{}));
  }
}

/// What the constants of one coordinate's digits say.
struct mode_facts {
  integer span = 0;     // the largest offset; infinite if known only at run time
  integer run = 1;      // the leading contiguous elements; infinite for one run of unknown length
  integer jumps = 0;    // divides the strides of the digits after that run
  bool broken = false;  // there are such digits
  bool valid = true;

  template <class Extent, class Stride>
  constexpr void add(digit<Extent, Stride> /*digit*/) {
    const integer extent = is_number<Extent> && value_of<Extent> != unbounded ? value_of<Extent> : infinity;
    span = saturate(span + times(extent - 1, is_number<Stride> ? value_of<Stride> : infinity));
    if (extent == infinity) span = infinity;
    valid = valid && value_of<Stride> >= 0;
    broken = broken || !is_number<Stride> || value_of<Stride> != run;
    if (broken) {
      jumps = gcd(jumps, is_number<Stride> ? value_of<Stride> : 1);
    } else {
      run = times(run, extent);
    }
  }
};

template <class Mode>
struct mode_traits;
template <class... Digits>
struct mode_traits<mp::mp_list<Digits...>> {
  static constexpr bool is_open = (std::is_same_v<typename Digits::extent, number<unbounded>> || ...);
  using extent = std::conditional_t<is_open, number<unbounded>, decltype((typename Digits::extent{} * ... * c<1>))>;

  static constexpr mode_facts gather() {
    mode_facts all{};
    (all.add(Digits{}), ...);
    return all;
  }
  static constexpr mode_facts facts = gather();
};

/// The last coordinate that starts with a run of neighbours, or -1.
template <class... Modes>
constexpr int mode_of_neighbours() {
  return unit_dimension<(mode_traits<Modes>::facts.run > 1 ? 1 : 0)...>();
}

/// The longest aligned vector that is always contiguous. If all other strides are multiples of its length, an aligned
/// address implies an aligned coordinate, so the vector stays within a run.
template <class... Modes>
constexpr integer whole_vector_length() {
  constexpr int fastest = mode_of_neighbours<Modes...>();
  if (fastest < 0) return 1;
  const mode_facts modes[] = {mode_traits<Modes>::facts...};
  integer length = modes[fastest].broken ? modes[fastest].run : 0;
  for (int i = 0; i < int{sizeof...(Modes)} && length != 0; ++i) {
    length = gcd(length, modes[i].jumps);
    if (i != fastest && modes[i].run > 1) length = 1;
  }
  return length;
}

/// Each mode is an `mp_list` of digits.
template <class... Modes>
struct modal : layout_defaults {
 private:
  static constexpr integer span = (0 + ... + least(mode_traits<Modes>::facts.span, max_elements + 1));
  static constexpr bool is_open = ((mode_traits<Modes>::facts.span == infinity) || ...);

  template <class Total>
  COALESCE_HOST_DEVICE static constexpr Total total(Total all) {
    return all;
  }
  template <class First, class Second, class... Rest>
  COALESCE_HOST_DEVICE static constexpr auto total(First first, Second second, Rest... rest) {
    return total(detail::sum(first, second), rest...);
  }

 public:
  using modes = mp::mp_list<Modes...>;
  using extents = mp::mp_list<typename mode_traits<Modes>::extent...>;
  static constexpr integer size = is_open ? unbounded : span + 1;
  static constexpr int fastest = mode_of_neighbours<Modes...>();
  static constexpr integer intact = whole_vector_length<Modes...>();
  using mistake = first_mistake<unless<(mode_traits<Modes>::facts.valid && ...), why::strides_must_not_be_negative>,
                                shape_mistake<size, 1>>;

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    return total(detail::offset_along(Modes{}, at)...);
  }
};

template <class Extent, class Stride>
using plain_mode = mp::mp_list<digit<Extent, Stride>>;
template <class Extents, class Strides>
using plain_modes = mp::mp_apply<modal, mp::mp_transform<plain_mode, Extents, Strides>>;

/// The library's own name for a layout, if it has one: errors and advice then read better, and rows can be padded.
template <class Layout, class = void>
struct simplest : mp::mp_identity<Layout> {};
template <integer... Extents, integer... Strides>
struct simplest<modal<plain_mode<number<Extents>, number<Strides>>...>, std::enable_if_t<((Extents > 0) && ...)>> {
  static constexpr int rank = sizeof...(Extents);
  template <int Fastest, int Next>
  static constexpr integer gap =
      value_of<mp::mp_at_c<numbers<Strides...>, Next>> - value_of<mp::mp_at_c<numbers<Extents...>, Fastest>>;

  template <class Dense, integer Padding>
  using with_gaps = std::conditional_t<(Padding > 0), padded<Dense, Padding>, Dense>;
  using rows = with_gaps<row_major<Extents...>, gap<rank - 1, most(rank - 2, 0)>>;
  using columns = with_gaps<col_major<Extents...>, gap<0, least(1, rank - 1)>>;

  template <class Dense>
  using fits = std::is_same<typename Dense::strides, numbers<Strides...>>;
  using type = mp::mp_cond<fits<rows>, rows, fits<columns>, columns, mp::mp_true, strided<dim<Extents, Strides>...>>;
};

/// A placeholder for a layout that could not be converted. The first access reports why.
template <class Mistake>
struct mistaken_layout : linear {
  using mistake = Mistake;
};

template <int Needed, class... Params>
using params_mistake =
    first_mistake<operand_mistake<std::remove_cv_t<Params>...>,
                  unless<sizeof...(Params) == Needed,
                         why::one_param_for_each_run_time_size<why::given<sizeof...(Params)>, why::needs<Needed>>>>;

}  // namespace detail
}  // namespace coalescing

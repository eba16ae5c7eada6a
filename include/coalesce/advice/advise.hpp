// `advise`: the best layout for all accesses to one buffer.
#pragma once

#include <coalesce/advice/best_buffer.hpp>
#include <coalesce/advice/other_buffers.hpp>

namespace coalescing {
namespace why {
struct advise_takes_at_least_one_access;
template <class, class>
struct accesses_name_different_buffers;
struct padding_columns_needs_longer_rows_of_an_array;
struct an_access_uses_the_padding_columns;
}  // namespace why

template <class Buffer>
struct advice {
  using buffer = Buffer;  // the accesses' own, if nothing is better
  bool cured;             // `check` passes for every access on it
  bool complete;          // false if the search stopped at its limit of work
  advice_cost before, after;
  long long extra_bytes;  // for a buffer without a size, for each 1,024 elements
};

namespace detail {

template <family_set Families, integer MostExtraBytes = infinity, integer PaddingColumns = 0>
struct restriction {
  static constexpr family_set families = Families;
  static constexpr integer most_extra_bytes = MostExtraBytes;
  static constexpr integer padding_columns = PaddingColumns;
};

template <class Type>
struct is_restriction : std::false_type {};
template <family_set Families, integer... Limits>
struct is_restriction<restriction<Families, Limits...>> : std::true_type {};

template <class First, class Second>
using both_restrictions =
    restriction<First::families & Second::families, least(First::most_extra_bytes, Second::most_extra_bytes),
                most(First::padding_columns, Second::padding_columns)>;

/// The advice for accesses to `Own`. The search begins at `Start`, which lacks any columns that are only padding.
template <class Own, class Start, class Accesses, class Restriction>
struct advised {
  static constexpr score before = score_of<Own, Accesses>;
  static constexpr integer most_bytes = saturate(before.rating.bytes + Restriction::most_extra_bytes);

  /// The buffers that the search does not reach are tried only until one cures.
  template <class Best, class Next>
  static constexpr auto consider() {
    if constexpr (score_of<typename Best::buffer, Accesses>.is_cure()) {
      return Best{};
    } else {
      return mp::mp_if_c<score_of<Next, Accesses>.rating.bytes <= most_bytes,
                         better_choice<Accesses, Best, choice<Next>>, Best>{};
    }
  }
  template <class Best, class Next>
  using considered = decltype(consider<Best, Next>());

  using more = other_buffers<rebound<Own, mp::mp_first<Accesses>>, length_of<Accesses> != 1>;
  using others =
      only_where<(Restriction::families & family::rearrange) != 0,
                 only_where<!keeps_its_layout<Own>, typename more::reordered, typename more::split>,
                 only_where<mp::mp_contains<Own, for_copy_engine>::value, typename engine_buffers<Own>::type>>;
  using searched = buffer_search<Start, Accesses, Restriction::families, most_bytes, false>;
  using best = mp::mp_fold<others, better_choice<Accesses, choice<Own>, searched>, considered>;

  static constexpr score after = score_of<typename best::buffer, Accesses>;
  static constexpr advice<typename best::buffer> value{after.is_cure(), best::complete, before.cost, after.cost,
                                                       after.rating.bytes - before.rating.bytes};
};

/// A canonical key that is equal for all spellings of the same buffer.
template <class Buffer, class Traits = typename Buffer::traits>
using storage_key = mp::mp_list<typename Traits::element, typename Traits::arrangement, typename Traits::extents,
                                numbers<static_cast<int>(Traits::space), Traits::base_alignment, Traits::base_offset>>;

/// What `advise` is asked about: some accesses here, and a sequence in advise_sequence.hpp.
template <class Subjects, class Restriction>
struct advising {
  using mistake = why::advise_takes_at_least_one_access;
};
template <class First, class... Rest, class Restriction>
struct advising<mp::mp_list<First, Rest...>, Restriction> {
  static constexpr integer padding = Restriction::padding_columns;
  template <class Buffer>
  using unpadded =
      mp::mp_if_c<padding == 0, Buffer, typename rows_of<Buffer>::template cut_to<rows_of<Buffer>::columns - padding>>;

  static constexpr auto find_mistake() {
    using of_accesses = first_mistake_of<mistake_after_analysis<First>, mistake_after_analysis<Rest>...>;
    if constexpr (!is_fine<typename of_accesses::type>) {
      return of_accesses{};
    } else {
      using own = buffer_of<First>;
      using of_buffers = first_mistake_of<unless<std::is_same_v<storage_key<own>, storage_key<buffer_of<Rest>>>,
                                                 why::accesses_name_different_buffers<own, buffer_of<Rest>>>...>;
      if constexpr (!is_fine<typename of_buffers::type> || padding == 0) {
        return of_buffers{};
      } else if constexpr (padding >= rows_of<own>::columns) {
        return first_mistake_of<why::padding_columns_needs_longer_rows_of_an_array>{};
      } else {
        constexpr bool fits = (findings_of<rebound<unpadded<own>, First>>.is_in_bounds() && ... &&
                               findings_of<rebound<unpadded<own>, Rest>>.is_in_bounds());
        return first_mistake_of<unless<fits, why::an_access_uses_the_padding_columns>>{};
      }
    }
  }
  using mistake = typename decltype(find_mistake())::type;

  static constexpr auto answer() {
    using own = buffer_of<First>;
    return advised<own, mp::mp_if_c<keeps_its_layout<own>, own, unpadded<own>>, mp::mp_list<First, Rest...>,
                   Restriction>::value;
  }
};

template <class... Arguments>
using advising_on = advising<mp::mp_remove_if<mp::mp_list<Arguments...>, is_restriction>,
                             mp::mp_fold<mp::mp_copy_if<mp::mp_list<Arguments...>, is_restriction>,
                                         restriction<family::all>, both_restrictions>>;

template <class... Arguments>
inline constexpr auto advice_on = advising_on<Arguments...>::answer();

}  // namespace detail

/// Among the arguments of `advise`: keep the order of dimensions and fields, and only pad the rows.
inline constexpr detail::restriction<detail::family::plain | detail::family::padding> padding_only{};

/// Among the arguments of `advise`: the buffer may grow by at most this much.
template <long long Bytes>
inline constexpr detail::restriction<detail::family::all, detail::saturate(Bytes)> max_extra_bytes{};

/// Among the arguments of `advise`: each row of the array ends in so many columns that are only padding.
template <unsigned Columns>
inline constexpr detail::restriction<detail::family::all, detail::infinity, Columns> padding_columns{};

/// The best buffer for a set of accesses to one buffer, or for each buffer of a sequence: least excess, then least
/// memory, then the cheapest address arithmetic.
template <class... Arguments, detail::if_fine<typename detail::advising_on<Arguments...>::mistake> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr auto advise(Arguments... /*accesses_and_restrictions*/) {
  constexpr auto answer = detail::advice_on<Arguments...>;
  return answer;
}
template <class... Arguments, class Why = detail::if_mistaken<typename detail::advising_on<Arguments...>::mistake>>
COALESCE_DETAIL_REFUSES(Why, advise(Arguments...))

}  // namespace coalescing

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

template <family_set Families, integer MostExtraBytes, integer PaddingColumns = 0>
struct restriction {
  static constexpr family_set families = Families;
  static constexpr integer most_extra_bytes = MostExtraBytes;
  static constexpr integer padding_columns = PaddingColumns;
};

template <class Type>
struct is_restriction : std::false_type {};
template <family_set Families, integer MostExtraBytes, integer PaddingColumns>
struct is_restriction<restriction<Families, MostExtraBytes, PaddingColumns>> : std::true_type {};

template <class First, class Second>
using both_restrictions =
    restriction<First::families & Second::families, least(First::most_extra_bytes, Second::most_extra_bytes),
                most(First::padding_columns, Second::padding_columns)>;

template <class... Arguments>
using restriction_among = mp::mp_fold<mp::mp_copy_if<mp::mp_list<Arguments...>, is_restriction>,
                                      restriction<every_family, infinity>, both_restrictions>;

template <class Buffer, integer Padding>
using without_columns =
    std::conditional_t<Padding == 0, Buffer,
                       typename rows_of<Buffer>::template cut_to<rows_of<Buffer>::columns - Padding>>;

/// The best of `Best` and some further buffers. Stops once `Best` is a cure.
template <class Accesses, integer MostBytes, class Best>
constexpr Best best_of(mp::mp_list<> /*buffers*/) {
  return {};
}
template <class Accesses, integer MostBytes, class Best, class Next, class... Rest>
constexpr auto best_of(mp::mp_list<Next, Rest...> /*buffers*/) {
  if constexpr (score_of<typename Best::buffer, Accesses>.is_cure()) {
    return Best{};
  } else {
    using better = std::conditional_t<score_of<Next, Accesses>.rating.bytes <= MostBytes,
                                      better_choice<Accesses, Best, choice<Next>>, Best>;
    return best_of<Accesses, MostBytes, better>(mp::mp_list<Rest...>{});
  }
}

/// `Start` is the accesses' buffer, without any columns that are only padding.
template <class Accesses, class Start, class Restriction>
struct advised;
template <class First, class... Rest, class Start, class Restriction>
struct advised<mp::mp_list<First, Rest...>, Start, Restriction> {
  using accesses = mp::mp_list<First, Rest...>;
  using own = buffer_of<First>;
  static constexpr score before = score_of<own, accesses>;
  static constexpr integer most_bytes = saturate(before.rating.bytes + Restriction::most_extra_bytes);

  using searched =
      decltype(best_buffer<Restriction::families, saturate(most_bytes - score_of<Start, accesses>.rating.bytes), false,
                           rebound<Start, First>, rebound<Start, Rest>...>());
  static constexpr bool may_rearrange = (Restriction::families & family_bit(family::rearrange)) != 0;
  using split = only_where<may_rearrange && !keeps_its_layout<own>, typename other_order<own>::type,
                           with_records_split<First, sizeof...(Rest) != 0>>;
  using for_the_engine =
      only_where<may_rearrange && mp::mp_contains<own, for_copy_engine>::value, typename engine_buffers<own>::type>;
  using best = decltype(best_of<accesses, most_bytes, better_choice<accesses, choice<own>, searched>>(
      mp::mp_append<split, for_the_engine>{}));

  using buffer = typename best::buffer;
  static constexpr score after = score_of<buffer, accesses>;
  static constexpr advice<buffer> value{after.is_cure(), best::complete, before.cost, after.cost,
                                        after.rating.bytes - before.rating.bytes};
};

template <class Accesses, class Restriction, class Own = buffer_of<mp::mp_first<Accesses>>>
using advised_for =
    advised<Accesses, without_columns<Own, keeps_its_layout<Own> ? 0 : Restriction::padding_columns>, Restriction>;

/// A canonical key that is equal for all spellings of the same buffer.
template <class Buffer, class Traits = typename Buffer::traits>
using storage_key = mp::mp_list<typename Traits::element, typename Traits::arrangement, typename Traits::extents,
                                numbers<static_cast<int>(Traits::space), Traits::base_alignment, Traits::base_offset>>;

template <integer Padding, class First, class... Rest>
constexpr auto find_padding_mistake() {
  using own = buffer_of<First>;
  if constexpr (Padding == 0) {
    return first_mistake_of<>{};
  } else if constexpr (Padding >= rows_of<own>::columns) {
    return first_mistake_of<why::padding_columns_needs_longer_rows_of_an_array>{};
  } else {
    using cut = without_columns<own, Padding>;
    return first_mistake_of<unless<findings_of<rebound<cut, First>>.is_in_bounds() &&
                                       (findings_of<rebound<cut, Rest>>.is_in_bounds() && ...),
                                   why::an_access_uses_the_padding_columns>>{};
  }
}

template <class Restriction, class... Accesses>
constexpr auto find_advice_mistake(mp::mp_list<Accesses...> /*accesses*/) {
  if constexpr (sizeof...(Accesses) == 0 || !is_fine<first_mistake<mistake_after_analysis<Accesses>...>>) {
    return first_mistake_of<mistake_after_analysis<Accesses>..., why::advise_takes_at_least_one_access>{};
  } else {
    using own = buffer_of<mp::mp_first<mp::mp_list<Accesses...>>>;
    using of_buffers = first_mistake<unless<std::is_same_v<storage_key<own>, storage_key<buffer_of<Accesses>>>,
                                            why::accesses_name_different_buffers<own, buffer_of<Accesses>>>...>;
    return first_mistake_of<
        of_buffers, typename decltype(find_padding_mistake < is_fine<of_buffers> ? Restriction::padding_columns : 0,
                                      Accesses... > ())::type>{};
  }
}

/// What `advise` is asked about: some accesses here, and a sequence in advise_sequence.hpp.
template <class Subjects, class Restriction>
struct advising {
  using mistake = typename decltype(find_advice_mistake<Restriction>(Subjects{}))::type;
  static constexpr auto answer() { return advised_for<Subjects, Restriction>::value; }
};

template <class... Arguments>
using advising_on =
    advising<mp::mp_remove_if<mp::mp_list<Arguments...>, is_restriction>, restriction_among<Arguments...>>;

template <class... Arguments>
inline constexpr auto advice_on = advising_on<Arguments...>::answer();

}  // namespace detail

/// Among the arguments of `advise`: keep the order of dimensions and fields, and only pad the rows.
inline constexpr detail::restriction<
    detail::family_bit(detail::family::plain) | detail::family_bit(detail::family::padding), detail::infinity>
    padding_only{};

/// Among the arguments of `advise`: the buffer may grow by at most this much.
template <long long Bytes>
inline constexpr detail::restriction<detail::every_family, detail::saturate(Bytes)> max_extra_bytes{};

/// Among the arguments of `advise`: each row of the array ends in so many columns that are only padding.
template <unsigned Columns>
inline constexpr detail::restriction<detail::every_family, detail::infinity, Columns> padding_columns{};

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

// Propagates the fix of one step to the other steps of its sequence.
#pragma once

#include <coalesce/advice/memories.hpp>
#include <coalesce/advice/staging.hpp>

namespace coalescing::detail {

/// The place of a step among the items, which include barriers and the marks of loops.
template <class... Items>
constexpr std::size_t position_of_step(sequence_of<Items...> /*sequence*/, std::size_t step) {
  const bool is_a_step[] = {is_step<Items>::value...};
  std::size_t at = 0;
  while (!is_a_step[at] || step-- != 0) ++at;
  return at;
}

/// The sequence with another access in one step.
template <class Sequence, std::size_t Step, class Access>
using with_step = mp::mp_replace_at_c<Sequence, position_of_step(Sequence{}, Step),
                                      mp::mp_replace_first<mp::mp_at_c<typename Sequence::steps, Step>, Access>>;

/// `End` is the end of step `Step` that the change `Tag` has turned into `Fixed`. Returns the whole sequence with that
/// change, or `void` if it cannot be propagated.
template <class Sequence, std::size_t Step, class End, class Tag, class Fixed>
constexpr auto carry_change() {
  constexpr fix_kind kind = kind_of<Tag>;
  if constexpr (kind == fix_kind::rounding || kind == fix_kind::least_size) {
    return Sequence{};
  } else if constexpr (kind == fix_kind::narrower || kind == fix_kind::staging) {
    return with_step<Sequence, Step, Fixed>{};
  } else if constexpr (kind == fix_kind::limits) {
    return with_step<Sequence, Step, Fixed>{}.over(typename Fixed::grid{});
  } else if constexpr (std::is_same_v<Tag, why::swap_x_and_y>) {
    // A step that uses `lane`, `warp` or `thread_index` would run in other threads than those that hold its data.
    if constexpr (!counts_threads<Sequence>) return swap_axes<Sequence>(typename End::blocks{});
  } else if constexpr (kind == fix_kind::threads) {
    // Reassigning elements is valid only for a lone step or a copy, which leaves no data in registers. Other steps
    // would still expect each thread to hold its original elements.
    using own = mp::mp_at_c<accesses_of<Sequence>, Step>;
    constexpr bool is_own_end = std::is_same_v<End, own>;
    constexpr bool keeps_no_data = length_of<typename Sequence::steps> == 1 || has_two_ends<End>;
    if constexpr (keeps_no_data && (is_own_end || std::is_void_v<typename own::site::predicate>))
      return with_step<Sequence, Step, mp::mp_if_c<is_own_end, Fixed, far_end_of<Fixed>>>{};
  } else if constexpr (kind == fix_kind::vectors) {
    // Only this step changes, so the loop that vectorizing shortens must not be a loop of the sequence.
    using counters = mp::mp_set_difference<named_symbols<End>, named_symbols<Fixed>>;
    using on_old_buffer = rebound<mp::mp_first<typename End::site::place>, Fixed>;
    if constexpr (!mp::mp_contains<Sequence, loop_begin<mp::mp_first<mp::mp_copy_if<counters, is_counter>>>>::value)
      return with_buffer<with_step<Sequence, Step, on_old_buffer>, End, buffer_of<Fixed>>();
  } else if constexpr (kind == fix_kind::head) {
    // A head computed from one pointer at run time leaves the alignment of other buffers unknown.
    using followers = mp::mp_copy_if<ends_in<Sequence>, peeling<End>::template follows>;
    if constexpr (mp::mp_all_of<followers, peeling<End>::template can_follow>::value &&
                  (traits_of<End>::base_alignment >= 32 ||
                   mp::mp_apply<mp::mp_same, mp::mp_transform<memory_at, followers>>::value))
      return with_buffer<typename Sequence::template changed<peeling<End>>, End, buffer_of<Fixed>>();
  } else {
    return with_buffer<Sequence, End, buffer_of<Fixed>>();
  }
}

/// Replaces a size by one with the same name and other facts.
template <class Type, class Change>
using with_new_facts = mp::mp_eval_if_c<std::is_same_v<typename Change::from, typename Change::type> ||
                                            !std::is_same_v<typename symbol_traits<typename Change::from>::key,
                                                            typename symbol_traits<typename Change::type>::key>,
                                        Type, replaced, Type, Change>;

/// New facts about sizes hold in every step. The rest of two changes is decided by the first.
template <class Sequence, std::size_t Step, class End, class Tag, class Fixed>
constexpr auto carry(rewrite<Tag, Fixed> /*fix*/) {
  using sizes = mp::mp_product<becomes, named_sizes<End>, named_sizes<Fixed>>;
  using change = mp::mp_eval_if_c<!mp::mp_similar<Tag, why::together<void, void>>::value, Tag, mp::mp_first, Tag>;
  return carry_change<mp::mp_fold<sizes, Sequence, with_new_facts>, Step, mp::mp_fold<sizes, End, with_new_facts>,
                      change, Fixed>();
}

template <class Sequence, std::size_t Step, class End, class Rewrite>
using carried = decltype(carry<Sequence, Step, End>(Rewrite{}));

}  // namespace coalescing::detail

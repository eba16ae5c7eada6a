// Propagates the fix of one step to the other steps of its sequence.
#pragma once

#include <coalesce/advice/facts.hpp>
#include <coalesce/advice/memories.hpp>
#include <coalesce/advice/staging.hpp>

namespace coalescing::why {
/// Two changes, of which neither cures alone.
template <class, class>
struct together;
}  // namespace coalescing::why

namespace coalescing::detail {

/// A pseudo-budget that marks the access as a step of a sequence. It demands nothing. `Sequence` is `void` if no fix
/// can be propagated through it.
template <class Sequence, std::size_t Step>
struct among : strictness<0, void> {};
template <class Sequence, std::size_t Step>
struct budget_mistake<among<Sequence, Step>> : first_mistake_of<> {};

/// The place of a step among the items, which include barriers and the marks of loops.
template <class... Items>
constexpr std::size_t position_of_step(sequence_of<Items...> /*sequence*/, std::size_t step) {
  const bool is_a_step[] = {is_step<Items>::value...};
  std::size_t at = 0;
  while (!is_a_step[at] || step-- != 0) ++at;
  return at;
}

template <class Type, class Change>
using replaced_once = replaced<Type, Change>;

/// `End` is the end of step `Step` that a fix has turned into `Fixed`. Each `through` returns the whole sequence with
/// that fix, or `void` if the fix cannot be propagated.
template <class Sequence, std::size_t Step, class End, class Fixed>
struct carrier {
  using step = mp::mp_at_c<typename Sequence::steps, Step>;
  static constexpr bool is_own_end = std::is_same_v<End, typename step::access>;
  static constexpr bool is_alone = mp::mp_size<typename Sequence::steps>::value == 1;
  static constexpr std::size_t position = position_of_step(Sequence{}, Step);

  template <class Access, class In = Sequence>
  using with_step = mp::mp_append<mp::mp_take_c<In, position>, sequence_of<typename step::template with<Access>>,
                                  mp::mp_drop_c<In, position + 1>>;
  template <bool Possible, class Result>
  using only_if = mp::mp_identity<std::conditional_t<Possible, Result, void>>;

  /// Another layout, base or memory, for every step that uses the buffer.
  static constexpr auto through(const void* /*tag*/) {
    if constexpr (are_laid_out_alike<buffer_of<End>, buffer_of<Fixed>> ||
                  see_one_layout(ends_at<Sequence, memory_at<End>>{})) {
      return mp::mp_identity<with_buffer<Sequence, End, buffer_of<Fixed>>>{};
    } else {
      return mp::mp_identity<void>{};
    }
  }

  template <class Type>
  static constexpr auto with_facts() {
    using changes = mp::mp_transform<becomes, mp::mp_copy_if<named_symbols<End>, is_size>,
                                     mp::mp_copy_if<named_symbols<Fixed>, is_size>>;
    return mp::mp_identity<mp::mp_fold<changes, Type, replaced_once>>{};
  }
  template <class... Facts>
  static constexpr auto through(why::round_up<Facts...>* /*tag*/) {
    return with_facts<Sequence>();
  }
  template <class... Facts>
  static constexpr auto through(why::only_tiny_sizes_fail<Facts...>* /*tag*/) {
    return with_facts<Sequence>();
  }

  template <class Facts>
  static constexpr auto through(why::to_align<Facts>* /*tag*/) {
    return with_facts<Sequence>();
  }

  template <class Layout, class Facts>
  static constexpr auto through(why::together<Layout, Facts>* /*tag*/) {
    using rest = carrier<typename decltype(with_facts<Sequence>())::type, Step,
                         typename decltype(with_facts<End>())::type, Fixed>;
    return rest::through(static_cast<Layout*>(nullptr));
  }

  /// Not if a step uses `lane`, `warp` or `thread_index`: it would then run in other threads than those that hold its
  /// data.
  static constexpr auto through(why::swap_x_and_y* /*tag*/) {
    return only_if<!mentions<Sequence, builtin::lane, builtin::warp, builtin::thread_index>,
                   with_axes_swapped<Sequence, typename End::blocks>>{};
  }

  /// Only this step changes, so the loop that vectorizing shortens must not be a loop of the sequence.
  template <class... Parts>
  static constexpr auto through(why::use_vectors<Parts...>* /*tag*/) {
    using counters = mp::mp_copy_if<mp::mp_set_difference<named_symbols<End>, named_symbols<Fixed>>, is_counter>;
    return only_if<!mp::mp_contains<Sequence, loop_begin<mp::mp_first<counters>>>::value,
                   with_buffer<with_step<rebound<typename buffer_at<typename End::site::place>::type, Fixed>>, End,
                               buffer_of<Fixed>>>{};
  }
  template <class... Parts, class Layout>
  static constexpr auto through(why::together<why::use_vectors<Parts...>, Layout>* /*tag*/) {
    return only_if<see_one_layout(ends_at<Sequence, memory_at<End>>{}),
                   typename decltype(through(static_cast<why::use_vectors<Parts...>*>(nullptr)))::type>{};
  }

  template <class Width>
  static constexpr auto through(why::use_narrower<Width>* /*tag*/) {
    return mp::mp_identity<with_step<Fixed>>{};
  }
  template <class... Limits>
  static constexpr auto through(why::limit_the_sizes<Limits...>* /*tag*/) {
    return mp::mp_identity<typename with_step<Fixed>::template changed<launch_change<typename Fixed::grid>>>{};
  }

  static constexpr auto through(why::stage_through_shared* /*tag*/) { return mp::mp_identity<with_step<Fixed>>{}; }

  /// Reassigning elements is valid only for a lone step or a copy, which leaves no data in registers. Other steps would
  /// still expect each thread to hold its original elements.
  template <class Name>
  static constexpr auto through(why::put_a_block_apart<Name>* /*tag*/) {
    return only_if<(is_alone || has_two_ends<End>)&&(is_own_end ||
                                                     std::is_void_v<typename step::access::site::predicate>),
                   with_step<std::conditional_t<is_own_end, Fixed, far_end_of<Fixed>>>>{};
  }

  /// Global steps that are indexed by the same lanes must be shifted by the same peeled head.
  template <class Runner>
  struct peeling_all {
    template <class Access>
    using follows = mp::mp_bool<Access::site::place::traits::space == space::global &&
                                slope<Runner, typename Access::site::place::coordinates> != 0>;
    template <class Access>
    using is_left_behind = mp::mp_bool<follows<Access>::value &&
                                       !(rewriting<Access>::loads_or_stores &&
                                         slope<Runner, fastest_index<Access>> == slope<Runner, fastest_index<End>>)>;
    template <class Access>
    using of = std::conditional_t<follows<Access>::value, typename peeling<End, Runner>::template of<Access>, Access>;
  };
  template <class Bytes>
  static constexpr auto through(why::peel_a_head_up_to<Bytes>* /*tag*/) {
    using all = peeling_all<mp::mp_first<runners_of<End>>>;
    // A head computed from one pointer at run time leaves the alignment of other buffers unknown.
    constexpr bool is_known = End::site::place::traits::base_alignment >= 32;
    using followers =
        mp::mp_unique<mp::mp_transform<memory_at, mp::mp_copy_if<ends_in<Sequence>, all::template follows>>>;
    return only_if < !mp::mp_any_of<ends_in<Sequence>, all::template is_left_behind>::value &&
               (is_known || mp::mp_size<followers>::value == 1),
           with_buffer < typename Sequence::template changed<all>, End, buffer_of < Fixed >>> {};
  }
};

template <class Sequence, std::size_t Step, class End, class Rewrite>
using carried = typename decltype(carrier<Sequence, Step, End, typename Rewrite::access>::through(
    static_cast<typename Rewrite::tag*>(nullptr)))::type;

}  // namespace coalescing::detail

// `advise` for a sequence: the best layout of each buffer that has a failing step.
#pragma once

#include <coalesce/advice/advise.hpp>
#include <coalesce/advice/memories.hpp>
#include <coalesce/analysis/sequence_report.hpp>

namespace coalescing {

/// `buffer` is the first that was advised on. The figures are sums over all such, and `cured` is about every step.
template <class Buffer, class Sequence>
struct sequence_advice : advice<Buffer> {
  Sequence sequence;  // on the better buffers

  /// What takes the place of the buffer of a step, counted from 0.
  template <std::size_t Step>
  using buffer_of_step = detail::buffer_of<detail::mp::mp_at_c<detail::accesses_of<Sequence>, Step>>;
};

namespace detail {

template <class Step>
using step_passes = mp::mp_rename<Step, passing>;

template <class Step>
using ends_of_step = mp::mp_reverse<ends_of<access_of<Step>>>;

template <class First, class Second>
using is_less_aligned = mp::mp_bool<(First::traits::base_alignment < Second::traits::base_alignment)>;

/// The advice on one memory, which is left as it is if its steps see different layouts.
template <class Memory, class Restriction, class... Ends>
constexpr auto advise_on_memory([[maybe_unused]] mp::mp_list<Ends...> ends) {
  if constexpr (Memory::has_one_layout) {
    // All steps share one base, so the strongest alignment that any of them promises holds.
    using own = mp::mp_max_element<mp::mp_list<buffer_of<Ends>...>, is_less_aligned>;
    using start = mp::mp_if_c<keeps_its_layout<own>, own, decltype(without_unused_columns<own>(ends))>;
    return advised<own, start, decltype(ends), Restriction>::value;
  } else {
    score all{};
    (all.add<Ends>(), ...);
    return advice<typename Memory::own>{false, true, all.cost, all.cost, 0};
  }
}

/// Each memory is advised on in a sequence in which the earlier ones have changed already.
template <class Sequence, class Restriction, class Memories, class Buffer = void>
constexpr auto advise_on_each(advice<Buffer> all) {
  if constexpr (length_of<Memories> == 0) {
    all.cured = mp::mp_all_of<typename Sequence::steps, step_passes>::value;
    return sequence_advice<Buffer, Sequence>{all, {}};
  } else {
    using memory = memory_in<Sequence, mp::mp_first<Memories>>;
    constexpr auto more = advise_on_memory<memory, Restriction>(typename memory::ends{});
    using better = typename decltype(more)::buffer;
    using changed = decltype(with_buffer<Sequence, mp::mp_first<typename memory::ends>, better>());
    return advise_on_each<changed, Restriction, mp::mp_rest<Memories>,
                          mp::mp_if_c<std::is_void_v<Buffer>, better, Buffer>>(
        {false, all.complete && more.complete, sum_of(all.before, more.before), sum_of(all.after, more.after),
         all.extra_bytes + more.extra_bytes});
  }
}

template <class... Items, class Restriction>
struct advising<mp::mp_list<sequence_of<Items...>>, Restriction> {
  using sequence = sequence_of<Items...>;
  using mistake = mistake_in_sequence<sequence>;

  static constexpr auto answer() {
    using failing = mp::mp_remove_if<typename sequence::steps, step_passes>;
    using steps = mp::mp_if_c<length_of<failing> == 0, mp::mp_take_c<typename sequence::steps, 1>, failing>;
    using memories = mp::mp_unique<mp::mp_transform<memory_at, options_in<mp::mp_transform<ends_of_step, steps>>>>;
    return advise_on_each<sequence, Restriction, memories>({false, true, no_cost, no_cost, 0});
  }
};

}  // namespace detail
}  // namespace coalescing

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
struct step_fails;
template <class Access, class... Budgets>
struct step_fails<step_item<Access, Budgets...>> : mp::mp_bool<!passes<Access, Budgets...>()> {};

template <class Step>
using ends_of_step = mp::mp_reverse<ends_of<access_of<Step>>>;

constexpr advice_cost sum_of(const advice_cost& a, const advice_cost& b) {
  return {saturate(a.transactions + b.transactions), saturate(a.ideal + b.ideal), a.totals_exact && b.totals_exact,
          larger(a.degree, b.degree), larger(a.most_excess, b.most_excess)};
}

template <class First, class Second>
using is_less_aligned = mp::mp_bool<(First::traits::base_alignment < Second::traits::base_alignment)>;

/// The advice on one memory, given a sequence in which earlier ones have changed already.
template <class Sequence, class Restriction, class Ends>
struct advised_memory;
template <class Sequence, class Restriction, class First, class... Rest>
struct advised_memory<Sequence, Restriction, mp::mp_list<First, Rest...>> {
  using own = buffer_of<First>;
  static constexpr auto find() {
    if constexpr (!see_one_layout(mp::mp_list<First, Rest...>{})) {
      constexpr advice_cost cost = [] {
        advice_cost all = score_of<own, mp::mp_list<First>>.cost;
        ((all = sum_of(all, score_of<buffer_of<Rest>, mp::mp_list<Rest>>.cost)), ...);
        return all;
      }();
      return advice<own>{false, true, cost, cost, 0};
    } else {
      // All steps share one base, so the strongest alignment that any of them promises holds.
      using best_aligned = mp::mp_max_element<mp::mp_list<own, buffer_of<Rest>...>, is_less_aligned>;
      using start = std::conditional_t<keeps_its_layout<best_aligned>, best_aligned,
                                       without_unused_columns<best_aligned, First, Rest...>>;
      return advised<mp::mp_list<rebound<best_aligned, First>, Rest...>, start, Restriction>::value;
    }
  }
  static constexpr auto value = find();
  using sequence = with_buffer<Sequence, First, typename decltype(value)::buffer>;
};

template <class Buffer, class Restriction, class Sequence>
constexpr auto advise_on_each(mp::mp_list<> /*memories*/, advice<Buffer> all) {
  all.cured = !mp::mp_any_of<typename Sequence::steps, step_fails>::value;
  return sequence_advice<Buffer, Sequence>{all, {}};
}
template <class Buffer, class Restriction, class Sequence, class Memory, class... Rest>
constexpr auto advise_on_each(mp::mp_list<Memory, Rest...> /*memories*/, advice<Buffer> all) {
  using next = advised_memory<Sequence, Restriction, ends_at<Sequence, Memory>>;
  constexpr auto more = next::value;
  using first = std::conditional_t<std::is_void_v<Buffer>, typename decltype(more)::buffer, Buffer>;
  return advise_on_each<first, Restriction, typename next::sequence>(
      mp::mp_list<Rest...>{}, {false, all.complete && more.complete, sum_of(all.before, more.before),
                               sum_of(all.after, more.after), all.extra_bytes + more.extra_bytes});
}

template <class... Items, class Restriction>
struct advising<mp::mp_list<sequence_of<Items...>>, Restriction> {
  using sequence = sequence_of<Items...>;
  using mistake = mistake_in_sequence<sequence>;

  static constexpr auto answer() {
    using failing = mp::mp_copy_if<typename sequence::steps, step_fails>;
    using steps = std::conditional_t<mp::mp_empty<failing>::value, mp::mp_take_c<typename sequence::steps, 1>, failing>;
    using memories = mp::mp_unique<mp::mp_transform<memory_at, mp::mp_flatten<mp::mp_transform<ends_of_step, steps>>>>;
    constexpr advice_cost nothing{0, 0, true, 0, 0};
    return advise_on_each<void, Restriction, sequence>(memories{}, {false, true, nothing, nothing, 0});
  }
};

}  // namespace detail
}  // namespace coalescing

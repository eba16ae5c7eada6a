// `analyze` for a sequence: a report for each step, and their totals.
#pragma once

#include <coalesce/analysis/questions.hpp>
#include <coalesce/analysis/races.hpp>

namespace coalescing {

/// Over all steps, in one memory space. As in a `report`, figures that are not `exact` are upper bounds.
struct launch_totals {
  long long requests, transactions, ideal;
  bool exact = true;
  COALESCE_HOST_DEVICE constexpr long long excess() const { return transactions - ideal; }
};

template <int Steps>
struct sequence_report {
  coalescing::verdict verdict;  // of all steps together, and from `analyze`, of races too
  report steps[Steps];
  launch_totals in_global, in_shared, in_constant;  // a copy counts at both its ends
};

namespace detail {

constexpr verdict graver(verdict a, verdict b) { return a == verdict::refuted || b == verdict::proved ? a : b; }

template <int Steps>
constexpr void add_totals(sequence_report<Steps>& all, space memory, const report& more) {
  launch_totals& sums = memory == space::global   ? all.in_global
                        : memory == space::shared ? all.in_shared
                                                  : all.in_constant;
  sums = {saturate(sums.requests + more.requests), saturate(sums.transactions + more.transactions),
          saturate(sums.ideal + more.ideal), sums.exact && more.totals_exact};
}

/// `of_end` gives the report of an access, or of the other end of a copy. It is called with the step's number too.
template <class... Accesses, class OfEnd>
constexpr sequence_report<sizeof...(Accesses)> report_on_steps(mp::mp_list<Accesses...> /*steps*/, OfEnd of_end) {
  sequence_report<sizeof...(Accesses)> all{};
  int step = 0;
  const auto add = [&](auto access) {
    using described = decltype(access);
    all.steps[step] = of_end(access, step);
    all.verdict = graver(all.verdict, all.steps[step].verdict);
    add_totals(all, described::site::place::traits::space, all.steps[step]);
    if constexpr (has_two_ends<described>)
      add_totals(all, described::site::other_end::traits::space, of_end(other_end_of<described>{}, step));
    ++step;
  };
  (add(Accesses{}), ...);
  return all;
}

/// Whether a step lies in a loop that has no counter, and so has no totals.
template <class... Items>
constexpr bool runs_any_number_of_times(int step) {
  int open = 0;  // such loops and the loops within them
  return ((open += std::is_same_v<Items, loop_begin<void>> || (open != 0 && Items::kind == mark_kind::loop_begin),
           open -= open != 0 && Items::kind == mark_kind::loop_end,
           is_step<Items>::value && step-- == 0 && open != 0) ||
          ...);
}

template <class... Items>
constexpr auto make_sequence_report(sequence_of<Items...> sequence) {
  auto all = report_on_steps(decltype(list_accesses(sequence)){}, [](auto access, int step) {
    report it = report_for<decltype(access)>;
    if (runs_any_number_of_times<Items...>(step)) {
      it.requests = it.transactions = it.ideal = infinity;
      it.totals_exact = false;
    }
    return it;
  });
  all.verdict = graver(all.verdict, race_in<sequence_of<Items...>>.verdict);
  return all;
}
template <class Sequence>
inline constexpr auto sequence_report_for = make_sequence_report(Sequence{});

template <class Access>
using mistake_in_any_request = mistake_after_analysis<Access>;

/// `void` if the sequence and each of its steps are valid.
template <class Sequence>
constexpr auto find_mistake_in_sequence() {
  if constexpr (!is_fine<sequence_mistake<Sequence>>) {
    return first_mistake_of<sequence_mistake<Sequence>>{};
  } else {
    return first_mistake_of<mistake_of_steps<mistake_in_any_request, accesses_of<Sequence>>>{};
  }
}
template <class Sequence>
using mistake_in_sequence = typename decltype(find_mistake_in_sequence<Sequence>())::type;

}  // namespace detail

template <class... Items, detail::if_fine<detail::mistake_in_sequence<detail::sequence_of<Items...>>> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr auto analyze(detail::sequence_of<Items...> /*sequence*/) {
  constexpr auto all = detail::sequence_report_for<detail::sequence_of<Items...>>;
  return all;
}
template <class... Items, class Why = detail::if_mistaken<detail::mistake_in_sequence<detail::sequence_of<Items...>>>>
COALESCE_DETAIL_REFUSES(Why, analyze(detail::sequence_of<Items...>))

}  // namespace coalescing

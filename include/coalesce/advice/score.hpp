// Scores a buffer for some accesses, using the analysis, and compares two buffers.
#pragma once

#include <coalesce/advice/proposal.hpp>

namespace coalescing {

/// What all accesses cost on one buffer. As in a report, no figure is too low.
struct advice_cost {
  long long transactions;  // totals over the launches, with both ends of a copy
  long long ideal;
  bool totals_exact;
  int degree;  // the worst of any request
  int most_excess;
  COALESCE_HOST_DEVICE constexpr long long excess() const { return transactions - ideal; }
};

namespace detail {

/// The number of doubts given to an access that cannot be analysed on a buffer.
inline constexpr int senseless = 1000;

/// What the analysis says of all accesses on one buffer.
struct score {
  int doubts;  // properties other than cost that are not proved
  detail::rating rating;
  advice_cost cost;
  bool refuted;

  constexpr void add(const findings& found) {
    doubts += (found.is_aligned() ? 0 : 1) + (found.is_in_bounds() ? 0 : 1);
    const totals& total = found.total;
    const cost_bound bound = found.safe_bound();
    const bool endless = !is_finite(total.transactions);
    const integer excess = total.transactions - total.ideal;
    rating.excess = saturate(rating.excess + (endless ? integer{bound.excess} << 40 : excess));
    const integer transactions = saturate(cost.transactions + total.transactions);
    cost = {transactions, transactions - least(transactions, cost.excess() + excess),
            cost.totals_exact && !endless && !found.totals_open, larger(cost.degree, bound.degree),
            larger(cost.most_excess, bound.excess)};
    refuted = refuted || found.most_excess.found;
  }
  constexpr bool is_cure() const { return doubts == 0 && cost.most_excess == 0; }
  constexpr bool operator<(const score& other) const {
    return doubts != other.doubts ? doubts < other.doubts : rating < other.rating;
  }
};

template <class Access>
constexpr void add_score(score& all) {
  if constexpr (!is_fine<mistake_after_analysis<Access>>) {
    all.doubts += senseless;
  } else {
    all.add(findings_of<Access>);
    if constexpr (has_two_ends<Access>) all.add(findings_of<other_end_of<Access>>);
  }
}

template <class Buffer, class... Accesses>
constexpr score find_score(mp::mp_list<Accesses...> /*accesses*/) {
  using traits = typename Buffer::traits;
  using layout = unwrapped<typename traits::arrangement::layout>;
  constexpr integer size = traits::layout::size;
  score all{0, {0, 0, layout::arithmetic + (traits::arrangement::intact != 0 ? 3 : 0)}, {0, 0, true, 0, 0}, false};
  all.rating.bytes = bytes_for < traits, size != unbounded ? size : layout::size > ;
  (add_score<rebound<Buffer, Accesses>>(all), ...);
  return all;
}

template <class Buffer, class Accesses>
inline constexpr score score_of = find_score<Buffer>(Accesses{});

template <class Buffer, bool Complete = true>
struct choice {
  using buffer = Buffer;
  static constexpr bool complete = Complete;
};

/// The first wins a tie.
template <class Accesses, class First, class Second>
using better_choice = choice<
    std::conditional_t<(score_of<typename Second::buffer, Accesses> < score_of<typename First::buffer, Accesses>),
                       typename Second::buffer, typename First::buffer>,
    First::complete && Second::complete>;

}  // namespace detail
}  // namespace coalescing

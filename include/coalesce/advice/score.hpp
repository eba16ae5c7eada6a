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

inline constexpr advice_cost no_cost{0, 0, true, 0, 0};

constexpr advice_cost sum_of(const advice_cost& a, const advice_cost& b) {
  const integer transactions = saturate(a.transactions + b.transactions);
  return {transactions, transactions - least(transactions, a.excess() + b.excess()), a.totals_exact && b.totals_exact,
          larger(a.degree, b.degree), larger(a.most_excess, b.most_excess)};
}

/// The number of doubts given to an access that cannot be analysed on a buffer.
inline constexpr int senseless = 1000;

/// What the analysis says of all accesses on one buffer.
struct score {
  detail::rating rating{};
  int doubts = 0;  // properties other than cost that are not proved
  advice_cost cost = no_cost;
  bool refuted = false;
  bool leaves_bounds = false;

  constexpr void add(const findings& found) {
    doubts += !found.is_aligned() + !found.is_in_bounds();
    const cost_bound bound = found.safe_bound();
    const bool endless = !is_finite(found.total.transactions);
    const advice_cost more{found.total.transactions, found.total.ideal, !endless && !found.totals_open, bound.degree,
                           bound.excess};
    rating.excess = saturate(rating.excess + (endless ? integer{bound.excess} << 40 : more.excess()));
    cost = sum_of(cost, more);
    refuted = refuted || found.most_excess.found;
    leaves_bounds = leaves_bounds || (found.outside.found && !found.is_torn());
  }

  template <class Access>
  constexpr void add() {
    if constexpr (is_fine<mistake_after_analysis<Access>>) {
      add(findings_of<Access>);
      if constexpr (has_two_ends<Access>) add(findings_of<other_end_of<Access>>);
    } else {
      doubts += senseless;
    }
  }

  constexpr bool is_cure() const { return doubts == 0 && cost.most_excess == 0; }
  constexpr bool operator<(const score& other) const {
    return doubts != other.doubts ? doubts < other.doubts : rating < other.rating;
  }
};

template <class Buffer, class... Accesses>
constexpr score find_score(mp::mp_list<Accesses...> /*accesses*/) {
  using traits = typename Buffer::traits;
  using layout = unwrapped<layout_of<Buffer>>;
  constexpr integer size = traits::layout::size != unbounded ? traits::layout::size : layout::size;
  score all{{0, bytes_for<traits, size>, layout::arithmetic + (traits::arrangement::intact != 0 ? 3 : 0)}};
  (all.add<rebound<Buffer, Accesses>>(), ...);
  return all;
}

template <class Buffer, class Accesses>
inline constexpr score score_of = find_score<Buffer>(Accesses{});

/// `Complete` is false if a search stopped at its limit of work.
template <class Buffer, bool Complete = true>
struct choice {
  using buffer = Buffer;
  static constexpr bool complete = Complete;
};

/// The first wins a tie.
template <class Accesses, class First, class Second, class Old = typename First::buffer,
          class New = typename Second::buffer>
using better_choice = choice<mp::mp_if_c<(score_of<New, Accesses> < score_of<Old, Accesses>), New, Old>,
                             First::complete && Second::complete>;

}  // namespace detail
}  // namespace coalescing

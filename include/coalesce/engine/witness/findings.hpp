// The results for an access: upper bounds that cover all its requests, and witnesses, which are requests that really
// occur. Bounds prove a property, and witnesses refute it.
#pragma once

#include <coalesce/engine/arith/bit_set.hpp>
#include <coalesce/engine/ir/question.hpp>
#include <coalesce/engine/witness/witness.hpp>

namespace coalescing::detail {

inline constexpr int kept_causes = 3;
/// Errors in a description that only evaluating it can detect.
enum class flaw : unsigned char { none, arithmetic, partial_warp, too_much_work, too_many_operations, no_grid };

/// What would let the analysis decide.
enum class remedy : unsigned char { none, bound_it, share_it, give_multiple, give_at_least, fix_the_grid };

struct obstacle {
  detail::remedy remedy;
  integer name;
};

struct totals {
  integer requests, transactions, ideal;

  constexpr void add(const totals& more) {
    requests = sum(requests, more.requests);
    transactions = sum(transactions, more.transactions);
    ideal = sum(ideal, more.ideal);
  }
  constexpr bool operator==(const totals& other) const {
    return requests == other.requests && transactions == other.transactions && ideal == other.ideal;
  }
  /// The larger of each figure, excess included.
  constexpr void cover(const totals& other) {
    const integer excess = most(transactions - ideal, other.transactions - other.ideal);
    requests = most(requests, other.requests);
    transactions = most(transactions, other.transactions);
    ideal = transactions - excess;
  }
};

/// Sums in which every permitted value weighs the same.
struct averages {
  double weight, transactions, bytes_used, bytes_moved;

  constexpr void add(const averages& more, double share) {
    weight += share * more.weight;
    transactions += share * more.transactions;
    bytes_used += share * more.bytes_used;
    bytes_moved += share * more.bytes_moved;
  }

  constexpr void add_request(const cost_bound& it, double share) {
    add(averages{1, static_cast<double>(it.transactions), static_cast<double>(it.bytes_used),
                 static_cast<double>(it.bytes_moved)},
        share);
  }
};

/// The alignment that a base must promise and does not, or 0; and a base that keeps its promise but lacks that.
struct base_demand {
  integer alignment;
  integer counterexample;
};

struct overrun_seen {
  overrun kind;
  int dimension;
  integer index;
  integer extent;  // -1 if there is none
};

struct findings {
  cost_bound bound;
  cost_bound feared;  // the bound if the rule underestimates: one transaction per lane
  unsigned causes;    // that some request may have
  int best;
  int width;
  coalescing::basis basis;
  totals total;
  bool totals_open;
  averages average;

  bool may_be_misaligned, may_be_outside, may_be_torn, may_fault;
  bool facts_are_met;  // some sizes that were tried satisfy the facts
  bool upper_bound_unchecked, may_pass_32_bits, sign_matters;
  integer base_must_promise;  // bytes, if the base is not known to be aligned enough; else 0
  integer unaligned_base;     // then, a base that it may have
  obstacle in_the_way;

  detail::flaw flaw;
  detail::fault fault;
  overrun_seen overrun;         // also holds the kind of an undecided demand
  witness misaligned, outside;  // `outside` is also where a flaw showed, which ends the analysis
  witness costliest, most_excess, most_ways, least_efficient;
  witness by_cause[kept_causes];  // for the first causes seen; few, because each one slows compilation

  constexpr void raise_bound(const cost_bound& to, unsigned with_causes, coalescing::basis with_basis) {
    raise(bound, to);
    causes |= with_causes;
    if (with_basis > basis) basis = with_basis;
  }

  /// The bound that a proof must hold against.
  constexpr cost_bound safe_bound() const {
    cost_bound all = bound;
    raise(all, feared);
    return all;
  }

  /// The witnesses that a request of this cost would replace.
  struct replacements {
    int size;
    witness* places[5];

    constexpr void fill(const witness& it) const {
      for (int i = 0; i < size; ++i) *places[i] = it;
    }
  };

  /// An inexact cost refutes nothing, so such a request is kept only as the costliest.
  constexpr replacements replaced_by(const cost& it) {
    replacements all{};
    const int more = it.transactions - costliest.transactions;
    if (!costliest.found || more > 0 || (it.exact && more == 0 && (it.ideal < costliest.ideal || !costliest.exact)))
      all.places[all.size++] = &costliest;
    if (it.exact && it.bytes_used < it.bytes_moved &&
        less_efficient(it.bytes_used, it.bytes_moved, least_efficient.bytes_used, least_efficient.bytes_moved))
      all.places[all.size++] = &least_efficient;
    if (!it.exact || it.transactions == it.ideal) return all;
    // Of two with the same excess, the larger request is the more typical one to show.
    const int more_excess = it.excess() - most_excess.excess();
    if (more_excess > 0 || (more_excess == 0 && it.transactions > most_excess.transactions))
      all.places[all.size++] = &most_excess;
    if (it.degree > most_ways.degree) all.places[all.size++] = &most_ways;
    int slot = 0;
    while (slot < kept_causes && by_cause[slot].found && by_cause[slot].cause != it.cause) ++slot;
    if (slot < kept_causes && !by_cause[slot].found) all.places[all.size++] = &by_cause[slot];
    return all;
  }

  constexpr void keep(const witness& it) {
    if (it.found) replaced_by(it).fill(it);
  }

  constexpr bool bounds_are_reached() const {
    return costliest.transactions >= bound.transactions && most_excess.excess() >= bound.excess &&
           larger(most_ways.degree, 1) >= bound.degree;
  }

  constexpr void demand(base_demand of_base) {
    base_must_promise = of_base.alignment;
    unaligned_base = of_base.counterexample;
  }

  constexpr bool is_torn() const { return outside.found && overrun.kind == overrun::torn; }
  constexpr bool is_aligned() const {
    return !may_fault && !may_be_misaligned && !may_be_torn && !misaligned.found && base_must_promise == 0;
  }
  constexpr bool is_in_bounds() const { return !may_fault && !may_be_outside; }
  constexpr bool has_no_excess() const { return !may_fault && bound.excess == 0 && feared.excess == 0; }

  /// Merges the faults of another instruction, or of the other end of a copy.
  constexpr void add_faults(const findings& other) {
    may_be_misaligned |= other.may_be_misaligned;
    may_be_outside |= other.may_be_outside;
    may_be_torn |= other.may_be_torn;
    may_fault |= other.may_fault;
    facts_are_met |= other.facts_are_met;
    upper_bound_unchecked |= other.upper_bound_unchecked;
    may_pass_32_bits |= other.may_pass_32_bits;
    sign_matters |= other.sign_matters;
    if (other.base_must_promise > base_must_promise) demand({other.base_must_promise, other.unaligned_base});
    if (in_the_way.remedy == remedy::none) in_the_way = other.in_the_way;
    if (!misaligned.found && other.misaligned.found) misaligned = other.misaligned;
    if (!outside.found && other.outside.found) {
      outside = other.outside;
      overrun = other.overrun;
    }
    if (flaw == flaw::none && other.flaw != flaw::none) {
      flaw = other.flaw;
      fault = other.fault;
      outside = other.outside;
    }
  }

  /// Merges the findings of another instruction that also runs, or with `instead`, of an alternative GPU or block size.
  constexpr void merge(const findings& other, bool instead) {
    add_faults(other);
    // Only a job without costs has no width. One that has no request still has totals, of zero.
    totals_open =
        totals_open || other.totals_open || (instead && width != 0 && other.width != 0 && !(total == other.total));
    width = larger(width, other.width);
    if (other.bound.transactions == 0) return;
    const bool is_first = bound.transactions == 0;
    best = is_first ? other.best : smaller(best, other.best);

    instead ? total.cover(other.total) : total.add(other.total);
    average.add(other.average, 1);
    raise_bound(other.bound, other.causes, other.basis);
    raise(feared, other.feared);
    keep(other.costliest);
    keep(other.most_excess);
    keep(other.most_ways);
    keep(other.least_efficient);
    for (const witness& it : other.by_cause) keep(it);
  }
};

}  // namespace coalescing::detail

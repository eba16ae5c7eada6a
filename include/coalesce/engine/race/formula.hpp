// Linear constraints joined by "and" and "or", and the search for values that satisfy them.
//
// An "or" is ignored until a model violates it, and only then are its two sides tried. So two accesses that never touch
// the same byte are proved disjoint in one step, however complex their guards are. Each contradiction records the
// choices that it depends on, so the search backjumps over the others.
#pragma once

#include <coalesce/engine/race/elimination.hpp>

namespace coalescing::detail::races {

/// Methods that build a clause return its number. A clause that exceeds a limit becomes `anything`, which only admits
/// more models. So `no` is still a proof, and the caller checks any model against the real program.
struct formula : column_table {
  static constexpr int max_clauses = 384;
  static constexpr int max_choices = 40;
  static constexpr int anything = -1;
  static constexpr int nothing = -2;

  enum class shape { not_negative, zero, both, either };
  struct clause {
    shape kind;
    int a, b;
    linear_form form;
    bool is_refuted;  // it contradicts the required clauses
  };
  /// One side of an "or".
  struct decision {
    int side, of;
  };

  /// Lets `probe` resume on a formula that is built again.
  struct probing {
    bool is_paused;
    int next, since_progress;
    unsigned char descents[max_clauses];  // how often each required clause has become its first side
  };

  int clause_count, required_count;
  clause clauses[max_clauses];
  int required[max_clauses];
  int choice_count;
  decision chosen[max_choices];
  bool is_false;

  /// Returns a form marked `lost` if there is no room.
  constexpr linear_form new_column(interval range) {
    if (range.low == range.high) return constant_form(range.low);
    if (column_count == max_columns) return {0, 0, true, {}};
    bounds[column_count] = as_bounds(is_empty(range) ? any_integer : range);
    return column_form(column_count++);
  }

  constexpr int not_negative(const linear_form& form) {
    const interval range = form.range_within(bounds);
    return form.lost || range.low >= 0 ? anything
           : range.high < 0            ? nothing
                                       : add({shape::not_negative, 0, 0, form, false});
  }

  constexpr int is_zero(const linear_form& form) {
    if (!contains(form.range_within(bounds), 0)) return nothing;
    return form.lost || form.size == 0 ? anything : add({shape::zero, 0, 0, form, false});
  }

  // A clause cannot be negated afterwards, since `anything` may stand for one that was too large. So where both forms
  // are needed, a method gives its negation if `wanted` is false.

  constexpr int less(const linear_form& a, const linear_form& b, bool wanted = true) {
    return not_negative(wanted ? b - a + -1 : a - b);
  }
  constexpr int at_most(const linear_form& a, const linear_form& b) { return not_negative(b - a); }
  constexpr int equal(const linear_form& a, const linear_form& b) { return is_zero(a - b); }
  constexpr int differ(const linear_form& a, const linear_form& b) {
    const int below = less(a, b);
    return either(below, less(b, a));
  }

  constexpr int both(int a, int b, bool wanted = true) {
    if (!wanted) return either(a, b);
    return a == nothing || b == anything ? a : b == nothing || a == anything ? b : add({shape::both, a, b, {}, false});
  }
  constexpr int either(int a, int b) {
    return a == anything || b == nothing   ? a
           : b == anything || a == nothing ? b
                                           : add({shape::either, a, b, {}, false});
  }

  constexpr void require(int at) {
    is_false = is_false || at == nothing;
    if (at >= 0 && required_count < max_clauses) required[required_count++] = at;
  }

  /// Failed-literal probing: where all later sides of a required "or" contradict the rest, its first side is required.
  /// So a chain of lemmas costs the sum of their cases, and not the product.
  constexpr void probe(integer most_work, probing& state) {
    for (int i = 0; i < required_count; ++i)
      for (int level = 0; level < state.descents[i]; ++level) required[i] = clauses[required[i]].a;
    while (state.since_progress < required_count && work < most_work && !is_false) {
      int& at = required[state.next];
      if (clauses[at].kind == shape::either && is_impossible(clauses[at].b, 2 * most_work)) {
        at = clauses[at].a;
        ++state.descents[state.next];
        state.since_progress = 0;
      } else {
        ++state.since_progress;
        state.next = (state.next + 1) % required_count;
      }
    }
    state.is_paused = state.since_progress < required_count && !is_false;
  }

  /// `no` comes with the `conflict`.
  constexpr answer satisfy(integer most_work) {
    if (is_false) return answer::no;
    choice broken{anything, 0};
    const answer relaxed = solve_without_choices(most_work, broken);
    if (relaxed == answer::no || broken.clause == anything) return relaxed;
    if (work > most_work || choice_count == max_choices) return answer::unknown;
    const choice_set own = 1ULL << choice_count;
    choice_set blamed = broken.reasons;
    answer result = answer::no;
    int sides[max_choices] = {broken.clause};
    for (int count = 1; count > 0;) {
      const int at = sides[--count];
      clause& it = clauses[at];
      if (it.kind == shape::either && count + 2 <= max_choices) {
        sides[count++] = it.b;
        sides[count++] = it.a;
      } else if (!it.is_refuted) {
        chosen[choice_count++] = {at, broken.clause};
        const answer side = satisfy(most_work);
        --choice_count;
        if (side == answer::yes || (side == answer::no && (conflict & own) == 0)) return side;
        if (side == answer::unknown) result = side;
        it.is_refuted = side == answer::no && conflict == own;
        blamed |= conflict & (own - 1);
      }
    }
    conflict = blamed;
    return result;
  }

 private:
  /// An "or" that must hold, and the choices that brought it in.
  struct choice {
    int clause;
    choice_set reasons;
  };
  struct choices {
    int count;
    choice open[max_clauses];
    bool taken[max_clauses];
    bool is_decided[max_clauses];
  };

  constexpr int add(const clause& it) {
    work += 8;
    if (clause_count == max_clauses) return anything;
    clauses[clause_count] = it;
    return clause_count++;
  }

  constexpr bool is_impossible(int at, integer most_work) {
    clause& it = clauses[at];
    if (it.kind == shape::either) return is_impossible(it.b, most_work) && is_impossible(it.a, most_work);
    if (it.is_refuted) return true;
    choice unused{at, 0};
    chosen[choice_count++] = {at, at};
    it.is_refuted = solve_without_choices(most_work, unused, false) == answer::no;
    is_false = is_false || (it.is_refuted && conflict == 0);
    --choice_count;
    return it.is_refuted;
  }

  constexpr void take(int at, choice_set reasons, linear_system& system, choices& left) const {
    if (left.taken[at]) return;
    left.taken[at] = true;
    const clause& it = clauses[at];
    if (it.kind == shape::either) {
      left.open[left.count++] = {at, reasons};
    } else if (it.kind == shape::both) {
      take(it.a, reasons, system, left);
      take(it.b, reasons, system, left);
    } else {
      system.add(it.form, it.kind == shape::zero, reasons);
    }
  }

  /// Sets `broken` to an "or" that the model breaks, or if there is no model, to any that is still open.
  constexpr answer solve_without_choices(integer most_work, choice& broken, bool wants_model = true) {
    linear_system system{};
    work += column_count;
    static_cast<column_table&>(system) = *this;
    choices left{};
    for (int i = 0; i < required_count; ++i) take(required[i], 0, system, left);
    for (int i = 0; i < choice_count; ++i) {
      take(chosen[i].side, 1ULL << i, system, left);
      left.is_decided[chosen[i].of] = true;
    }
    const answer result = system.solve(most_work, wants_model);
    work = system.work;
    conflict = system.conflict & ((1ULL << choice_count) - 1);
    for (int column = 0; column < column_count && result == answer::yes; ++column) model[column] = system.model[column];
    for (int i = 0; i < left.count && broken.clause == anything && result != answer::no; ++i)
      if (const int at = left.open[i].clause;
          !left.is_decided[at] && (result == answer::unknown || !holds(at, most_work)))
        broken = left.open[i];
    return result;
  }

  constexpr bool holds(int at, integer most_work) {
    const clause& it = clauses[at];
    if ((work += 2) > most_work) return false;
    if (it.kind == shape::both) return holds(it.a, most_work) && holds(it.b, most_work);
    if (it.kind == shape::either) return holds(it.a, most_work) || holds(it.b, most_work);
    return it.kind == shape::zero ? it.form.value_at(model) == 0 : it.form.value_at(model) >= 0;
  }
};

}  // namespace coalescing::detail::races

// The requests that stand for a region, each with the number of requests that it stands for.
//
// A counter with 20 values and a period of 8 is tried at 0 to 7. The value 3 stands for 3, 11 and 19, so it has a
// weight of 3; the value 4 has a weight of 2. Shifting counters are combined by their sum modulo the rule's period, and
// the weights of points with one sum add up. Under a limit, the points that a representative stands for are counted
// (arith/lattice.hpp), and it is moved by whole periods to one of them, so that a witness is a request that happens.
#pragma once

#include <coalesce/engine/arith/lattice.hpp>
#include <coalesce/engine/count/plan.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct weight {
  integer count;  // requests of the launch, for any one choice of the run-time values
  double share;   // the same, summed over all choices

  constexpr weight operator*(const weight& other) const { return {times(count, other.count), share * other.share}; }
};

enum class containment { inside, outside, unknown };

struct representatives {
  const region& box;
  const plan& planned;
  const polynomial& address;
  integer modulus;

  struct residue {
    integer value;
    integer choice;  // the values of the shifting counters, as the digits of one number
    detail::weight weight;
  };
  struct residue_list {
    static constexpr int capacity = 256;
    int size;
    short position[capacity];  // plus one, by value
    residue entries[capacity];

    constexpr void add(const residue& it) {
      short& at = position[it.value];
      if (at == 0) {
        entries[size++] = it;
        at = static_cast<short>(size);
        return;
      }
      weight& total = entries[at - 1].weight;
      total = {sum(total.count, it.weight.count), total.share + it.weight.share};
    }
  };

  bit_set tried = 0;    // counters whose values are tried in all combinations
  bit_set factors = 0;  // those of them that multiply a shifting counter, so that each has its own sums
  bit_set counted = 0;  // those under the limit, if its points can be counted
  weight common{1, 1};  // of the counters that need no trying
  integer sums = 1;     // the most that one choice of the factors has
  integer others = 1;   // choices of the tried counters that are not factors
  integer size = 1;
  integer work = 0;
  integer listed = -1;  // the choice of the factors that `residues` is for
  residue_list residues{};
  integer point[max_counters] = {};

  constexpr representatives(const region& of, const plan& by, const polynomial& form, integer period)
      : box(of), planned(by), address(form), modulus(period) {
    if (box.limit_count == 1) {
      const polynomial& edge = box.limits[0].value;
      if (edge.counters_in_products() == 0 && (edge.counters() & box.unknown) == 0 && plane(edge).work() <= few_values)
        counted = edge.counters();
    }
    integer step = modulus;
    for (int i = 0; i < address.size; ++i) {
      const term& it = address.terms[i];
      if (!shifts(it, planned.shifting)) continue;
      factors |= it.counters;
      step = gcd(step, it.coefficient);
    }
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) {
      const int k = COALESCE_DETAIL_CTZ(rest);
      if (planned.period[k] == 1) {
        if ((counted & bit(k)) == 0) common = common * weight_of(k, 0);
      } else if ((planned.shifting & bit(k)) != 0) {
        sums = least(sums * planned.period[k], modulus / step);
      } else {
        tried |= bit(k);
        ((factors & bit(k)) != 0 ? size : others) *= planned.period[k];
      }
    }
    factors &= tried;
    size *= others * sums;
  }

  constexpr bool counts_exactly() const { return box.limit_count == 0 || counted != 0; }

  /// Sets `point` to the representative with this number, and returns its weight.
  constexpr weight choose(integer number) {
    const integer choice = number / sums / others;
    if (choice != listed) list_sums(choice);
    if (number % sums >= residues.size) return {0, 0};
    const residue& sum = residues.entries[number % sums];
    weight all = sum.weight;
    if (box.limit_count != 0)
      for (bit_set rest = box.used; rest != 0; rest &= rest - 1) point[COALESCE_DETAIL_CTZ(rest)] = 0;
    spell(sum.choice, planned.shifting);
    spell(number / sums, tried & ~factors);
    spell(choice, factors);
    for (bit_set rest = tried & ~counted & ~planned.in_full; rest != 0; rest &= rest - 1)
      all = all * weight_of(COALESCE_DETAIL_CTZ(rest), point[COALESCE_DETAIL_CTZ(rest)]);
    if (counted == 0) return all;
    const lattice under = plane(box.limits[0].value);
    const integer up_to_most = under.points_up_to(box.limits[0].most);
    const integer inside = is_finite(up_to_most) ? up_to_most - under.points_up_to(-1) : infinity;
    work += under.work();
    return all * weight{inside, static_cast<double>(inside)};
  }

  /// Moves `point` by whole periods until it lies within the limits.
  constexpr containment place() {
    if (box.contains(point)) return containment::inside;
    for (int i = 0; i < box.limit_count; ++i)
      if (is_out_of_reach(box.limits[i])) return containment::outside;
    for (int round = 0; round < 2; ++round)
      for (int i = 0; i < box.limit_count; ++i) move_towards(box.limits[i]);
    return box.contains(point) ? containment::inside : containment::unknown;
  }

 private:
  constexpr integer members(int k, integer value) const { return ceil_divide(box.count[k] - value, planned.period[k]); }

  constexpr weight weight_of(int k, integer value) const {
    const integer count = members(k, value);
    return {(box.unknown & bit(k)) != 0 ? 1 : saturate(count), static_cast<double>(count)};
  }

  constexpr void spell(integer number, bit_set counters) {
    for (; counters != 0; counters &= counters - 1) {
      const int k = COALESCE_DETAIL_CTZ(counters);
      point[k] = number % planned.period[k];
      number /= planned.period[k];
    }
  }

  constexpr bool shifts(const term& it, bit_set by) const {
    return it.atoms == 0 && (it.counters & by) != 0 && it.coefficient % modulus != 0;
  }

  constexpr void list_sums(integer choice) {
    listed = choice;
    spell(choice, factors);
    residues = {};
    residues.add({0, 0, common});
    if (planned.multiplied != 0) combine_with(planned.multiplied);
    for (bit_set rest = planned.shifting & ~planned.multiplied; rest != 0; rest &= rest - 1)
      combine_with(rest & (0 - rest));
  }

  /// Adds some shifting counters to the sums so far. Counters that multiply one another come together.
  constexpr void combine_with(bit_set group) {
    polynomial shift{};
    for (int i = 0; i < address.size; ++i) {
      const term& it = address.terms[i];
      if (shifts(it, group) && (it.counters & every_counter & ~group & ~factors) == 0)
        shift.add_term(it.coefficient % modulus, it.counters, 0);
    }
    integer combinations = 1;
    for (bit_set rest = group; rest != 0; rest &= rest - 1) combinations *= planned.period[COALESCE_DETAIL_CTZ(rest)];
    residue_list own{};
    for (integer number = 0; number < combinations; ++number) {
      spell(number, group);
      residue it{0, 0, {1, 1}};
      integer place_value = 1;
      for (bit_set rest = planned.shifting; rest != 0; rest &= rest - 1) {
        const int k = COALESCE_DETAIL_CTZ(rest);
        if ((group & bit(k)) != 0) it = {0, it.choice + place_value * point[k], it.weight * weight_of(k, point[k])};
        place_value *= planned.period[k];
      }
      it.value = shift.at(point) & (modulus - 1);
      own.add(it);
    }
    const residue_list before = residues;
    residues = {};
    for (int j = 0; j < own.size; ++j) {
      for (int i = 0; i < before.size; ++i) {
        const residue& a = before.entries[i];
        const residue& b = own.entries[j];
        residues.add({(a.value + b.value) & (modulus - 1), a.choice + b.choice, a.weight * b.weight});
      }
    }
    work += combinations + own.size * before.size / 2;
  }

  /// The limit over the points that `point` stands for.
  constexpr lattice plane(const polynomial& edge) const {
    lattice under{0, edge.at(point), {}, {}};
    for (int i = 0; i < edge.size; ++i) {
      const int k = COALESCE_DETAIL_CTZ(edge.terms[i].counters);
      under.add_axis(times(edge.terms[i].coefficient, planned.period[k]), members(k, point[k]));
    }
    return under;
  }

  constexpr bool is_out_of_reach(const region_limit& it) const {
    interval values{it.value.constant, it.value.constant};
    for (int i = 0; i < it.value.size; ++i) {
      interval part{1, 1};
      for (bit_set rest = it.value.terms[i].counters; rest != 0; rest &= rest - 1) {
        const int k = COALESCE_DETAIL_CTZ(rest) % max_counters;
        const integer last =
            box.count[k] == endless ? infinity : point[k] + (members(k, point[k]) - 1) * planned.period[k];
        part = product(part, {point[k], last});
      }
      values = sum(values, scaled(part, it.value.terms[i].coefficient));
    }
    return values.high < 0 || values.low > it.most;
  }

  constexpr void move_towards(const region_limit& it) {
    for (int i = 0; i < it.value.size; ++i) {
      const integer value = it.value.at(point);
      const integer wanted = value < 0 ? -value : value > it.most ? it.most - value : 0;
      const term& part = it.value.terms[i];
      const int k = COALESCE_DETAIL_CTZ(part.counters);
      if (wanted == 0 || part.counters != bit(k) || (wanted < 0) != (part.coefficient < 0)) continue;
      const integer periods = ceil_divide(magnitude(wanted), times(magnitude(part.coefficient), planned.period[k]));
      point[k] += least(periods, members(k, point[k]) - 1) * planned.period[k];
    }
  }
};

}  // namespace coalescing::detail

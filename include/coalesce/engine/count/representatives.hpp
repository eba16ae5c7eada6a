// The requests that stand for a region, each with the number of requests that it stands for.
//
// A counter with 20 values and a period of 8 is tried at 0 to 7. The value 3 stands for 3, 11 and 19, so it has a
// weight of 3; the value 4 has a weight of 2. Shifting counters are combined by their sum modulo the rule's period, and
// the weights of points with one sum add up. Under a limit, the points that a representative stands for are counted
// (arith/lattice.hpp), and it is moved by whole periods to one of them, so that a witness is a request that happens.
#pragma once

#include <coalesce/engine/arith/lattice.hpp>
#include <coalesce/engine/count/plan.hpp>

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
  bit_set counted = 0;  // those under the limit, if its points can be counted
  integer size = 1;
  integer work = 0;
  residue_list sums{};  // of the shifting counters
  integer point[max_counters] = {};

  constexpr void list(const polynomial& address, integer modulus) {
    if (box.limit_count == 1) {
      const polynomial& edge = box.limits[0].value;
      if (edge.counters_in_products() == 0 && (edge.counters() & box.unknown) == 0 && plane(edge).work() <= few_values)
        counted = edge.counters();
    }
    weight common{1, 1};  // of the counters that need no trying
    for (bit_set rest = box.used & ~planned.shifting; rest != 0; rest &= rest - 1) {
      const int k = COALESCE_DETAIL_CTZ(rest);
      size *= planned.period[k];
      if (planned.period[k] != 1) tried |= bit(k);
      if (planned.period[k] == 1 && !has_bit(counted, k)) common = common * weight_of(k, 0);
    }
    sums.add({0, 0, common});
    integer place_value = 1;
    for (const int k : each_bit{planned.shifting}) {
      const residue_list before = sums;
      const integer step = address.coefficient_of(bit(k)) % modulus;
      sums = {};
      for (integer value = 0; value < planned.period[k]; ++value) {
        const weight own = weight_of(k, value);
        for (int i = 0; i < before.size; ++i) {
          const residue& it = before.entries[i];
          sums.add({(it.value + step * value) & (modulus - 1), it.choice + place_value * value, it.weight * own});
        }
      }
      place_value *= planned.period[k];
      work += planned.period[k] * before.size / 2;
    }
    size *= sums.size;
  }

  constexpr bool counts_exactly() const { return box.limit_count == 0 || counted != 0; }

  /// Sets `point` to the representative with this number, and returns its weight.
  constexpr weight choose(integer number) {
    const residue& sum = sums.entries[number % sums.size];
    weight all = sum.weight;
    spell(0, box.limit_count == 0 ? 0 : box.used);
    spell(sum.choice, planned.shifting);
    spell(number / sums.size, tried);
    for (const int k : each_bit{tried & ~counted & ~planned.in_full}) all = all * weight_of(k, point[k]);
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
    for (int i = 0; i < box.limit_count; ++i) move_towards(box.limits[i]);
    return box.contains(point) ? containment::inside : containment::unknown;
  }

 private:
  constexpr integer members(int k, integer value) const { return ceil_divide(box.count[k] - value, planned.period[k]); }

  constexpr weight weight_of(int k, integer value) const {
    const integer count = members(k, value);
    return {(box.unknown >> k & 1) != 0 ? 1 : saturate(count), static_cast<double>(count)};
  }

  constexpr void spell(integer number, bit_set counters) {
    for (; counters != 0; counters &= counters - 1) {
      const int k = COALESCE_DETAIL_CTZ(counters);
      point[k] = number % planned.period[k];
      number /= planned.period[k];
    }
  }

  /// The limit over the points that `point` stands for.
  constexpr lattice plane(const polynomial& edge) const {
    lattice under{0, edge.at(point), {}, {}};
    for (const term& it : edge) {
      const int k = COALESCE_DETAIL_CTZ(it.counters);
      under.add_axis(times(it.coefficient, planned.period[k]), members(k, point[k]));
    }
    return under;
  }

  constexpr bool is_out_of_reach(const region_limit& it) const {
    interval values{it.value.constant, it.value.constant};
    for (const term& each : it.value) {
      interval part{1, 1};
      for (const int position : each_bit{each.counters}) {
        const int k = position % max_counters;
        const integer last =
            box.count[k] == endless ? infinity : point[k] + (members(k, point[k]) - 1) * planned.period[k];
        part = product(part, {point[k], last});
      }
      values = sum(values, scaled(part, each.coefficient));
    }
    return values.high < 0 || values.low > it.most;
  }

  constexpr void move_towards(const region_limit& it) {
    for (const term& part : it.value) {
      const integer value = it.value.at(point);
      const integer wanted = value < 0 ? -value : value > it.most ? it.most - value : 0;

      const int k = COALESCE_DETAIL_CTZ(part.counters);
      if (wanted == 0 || part.counters != bit(k) || (wanted < 0) != (part.coefficient < 0)) continue;
      const integer periods = ceil_divide(magnitude(wanted), times(magnitude(part.coefficient), planned.period[k]));
      point[k] += least(periods, members(k, point[k]) - 1) * planned.period[k];
    }
  }
};

}  // namespace coalescing::detail

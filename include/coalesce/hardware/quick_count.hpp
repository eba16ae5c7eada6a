// A fast run-time count for the most common rules: one pass over the lanes, with no branch to mispredict.
//
// Elements are hashed by their low bits into tables that need no clearing between requests. If two elements may have
// collided, the count fails, and the caller falls back to `cost_under`.
#pragma once

#include <coalesce/hardware/global_cost.hpp>
#include <coalesce/support/compiler.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace coalescing::detail {

/// Lane `i` is at element `row[i] + offset`, counted in lane widths. No element's magnitude is above `reach`.
struct lane_elements {
  lane_mask active;
  const long long* row;
  long long offset;
  long long reach;

  /// Gives each active lane's entry of the row. Only sectors depend on the offset.
  template <class Action>
  void visit(Action action) const {
    if (active != first_lanes(32)) {
      for (lane_mask rest = active; rest != 0; rest &= rest - 1) action(row[COALESCE_DETAIL_CTZ(rest)]);
      return;
    }
    for (int lane = 0; lane < 32; ++lane) action(row[lane]);
  }

  bool are_closer_than(long long distance) const {
    if (reach < distance / 2) return true;
    long long low = row[COALESCE_DETAIL_CTZ(active)];
    long long high = low;
    visit([&](long long element) {
      low = std::min(low, element);
      high = std::max(high, element);
    });
    return high - low < distance;
  }
};

class quick_counter {
 public:
  static bool knows(const rule& under) {
    const bool words_in_banks = under.scheme == scheme::banks && under.width * under.slots == under.bytes &&
                                !under.pairs && under.surcharge == 0;
    return under.groups.count == 1 && (under.scheme == scheme::sectors || words_in_banks);
  }

  /// Sets the figures that `cost_under` gives for a rule that it `knows`: transactions, ideal, degree and bytes. One
  /// lane at least is active. False if there is no answer.
  bool count(const rule& under, const lane_elements& lanes, cost& total) {
    begin_request();
    const bool in_banks = under.scheme == scheme::banks;
    const int size = lanes.active == first_lanes(32) ? 32 : COALESCE_DETAIL_POPCOUNT(lanes.active);
    const counts found = in_banks       ? wavefronts(under, lanes)
                         : under.atomic ? visits(under, lanes)
                                        : sectors(under, lanes, size);
    total.transactions = found.transactions;
    total.ideal = in_banks ? 1 : smaller(found.transactions, fewest_transactions(under, size));
    total.degree = in_banks ? found.transactions : 1;
    total.bytes_used = found.elements * under.width;
    total.bytes_moved = found.transactions * under.bytes;
    // A hash collision looks like a repeat. So if no table saw a repeat, there was no collision.
    const bool all_apart = found.elements == size && (in_banks || found.transactions == size);
    return all_apart || lanes.are_closer_than(table_size / 2);
  }

 private:
  static constexpr long long table_size = 1 << 16;

  /// An entry above `now_` belongs to the current request, and its distance from `now_` is a count of lanes.
  using entry = std::uint16_t;
  using table = std::array<entry, table_size>;

  struct counts {
    int transactions;
    int elements;
  };

  void begin_request() {
    if (now_ > UINT16_MAX - 2 * max_lanes) {
      elements_.fill(0);
      units_.fill(0);
      now_ = 0;
    }
    now_ += max_lanes;
  }

  /// 1 if the key is new in the request that marks its entries with `mark`.
  static int take(table& seen, long long key, entry mark) {
    entry& it = seen[key & (table_size - 1)];
    const bool fresh = it < mark;
    it = mark;
    return static_cast<int>(fresh);
  }

  entry mark() const { return static_cast<entry>(now_ + 1); }

  counts sectors(const rule& under, const lane_elements& lanes, int size) {
    counts found{};
    lanes.visit([&, mark = mark(), shift = under.unit_shift - under.width_shift, by = lanes.offset](long long element) {
      found.transactions += take(units_, (element + by) >> shift, mark);
    });
    if (found.transactions == size) return {size, size};
    lanes.visit([&, mark = mark()](long long element) { found.elements += take(elements_, element, mark); });
    return found;
  }

  /// An atomic visits a sector once per repeat of its most repeated address.
  counts visits(const rule& under, const lane_elements& lanes) {
    counts found{};
    lanes.visit([&, first = unsigned{mark()}, shift = under.unit_shift - under.width_shift,
                 by = lanes.offset](long long element) {
      entry& repeats = elements_[element & (table_size - 1)];
      entry& so_far = units_[(element + by) >> shift & (table_size - 1)];
      const unsigned before = repeats;
      const unsigned visited = so_far;
      const unsigned after = std::max(before + 1, first);
      found.elements += static_cast<int>(before < first);
      found.transactions += static_cast<int>(visited < after);
      repeats = static_cast<entry>(after);
      so_far = static_cast<entry>(std::max<int>(so_far, static_cast<int>(after)));
    });
    return found;
  }

  counts wavefronts(const rule& under, const lane_elements& lanes) {
    std::array<std::uint8_t, max_lanes> ways{};
    counts found{};
    const long long last_slot = under.slots - 1;
    if (under.atomic) {
      lanes.visit([&, mark = mark()](long long element) {
        found.elements += take(elements_, element, mark);
        ++ways[element & last_slot];
      });
    } else {
      lanes.visit([&, mark = mark()](long long element) {
        const int fresh = take(elements_, element, mark);
        found.elements += fresh;
        ways[element & last_slot] += fresh;
      });
    }
    std::uint8_t most_ways = 0;
    for (const std::uint8_t it : ways) most_ways = std::max(most_ways, it);
    found.transactions = most_ways;
    return found;
  }

  table elements_{};
  table units_{};
  int now_ = 0;
};

}  // namespace coalescing::detail

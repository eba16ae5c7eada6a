// An exhaustive search of the families that advice considers, written apart from it: plain loops over every request.
#pragma once

#include <algorithm>
#include <array>
#include <coalesce/hardware/targets.hpp>
#include <coalesce/layout/offset_of.hpp>
#include <vector>

namespace exhaustive {

namespace co = coalescing;
using coordinates = std::array<int, 3>;

/// One index is `(thread / divisor * factor + turn * step) % vectors`, where `vectors` of the access fill the extent.
struct index {
  int divisor, factor, step;
};

struct access {
  co::op op;
  int width, threads, turns;
  int active;  // threads from this one on are idle
  index indices[3];
};

struct tile {
  int element, rank;
  coordinates extents;
  int access_count;
  access accesses[3];
};

struct layout {
  coordinates order;  // the slowest first
  int padding, every, gap, bits, base, shift;
};

struct price {
  long long excess, bytes;
  bool operator<(const price& other) const {
    return excess != other.excess ? excess < other.excess : bytes < other.bytes;
  }
};

inline int offset_of(const tile& it, const layout& laid, const coordinates& at) {
  int offset = 0;
  for (int i = 0; i < it.rank; ++i)
    offset = offset * (it.extents[laid.order[i]] + (i == it.rank - 1 ? laid.padding : 0)) + at[laid.order[i]];
  offset ^= (offset >> (laid.base + laid.shift)) % (1 << laid.bits) << laid.base;
  return laid.every == 0 ? offset : offset + offset / laid.every * laid.gap;
}

inline int size_of(const tile& it, const layout& laid) {
  int size = 1;
  for (int i = 0; i < it.rank; ++i) size *= it.extents[laid.order[i]] + (i == it.rank - 1 ? laid.padding : 0);
  return laid.every == 0 ? size : size + (size + laid.every - 1) / laid.every * laid.gap;
}

/// One-to-one, within its size, and with every vector of the tile whole and aligned.
inline bool is_valid(const tile& it, const layout& laid) {
  int length = 1;
  for (int i = 0; i < it.access_count; ++i) length = std::max(length, it.accesses[i].width / it.element);
  std::vector<bool> taken(size_of(it, laid));
  int previous = 0;
  for (int flat = 0; flat < size_of(it, {{0, 1, 2}, 0, 0, 0, 0, 0, 0}); ++flat) {
    coordinates at{};
    for (int i = it.rank - 1, rest = flat; i >= 0; rest /= it.extents[i--]) at[i] = rest % it.extents[i];
    const int offset = offset_of(it, laid, at);
    if (offset >= static_cast<int>(taken.size()) || taken[offset]) return false;
    if (flat % length == 0 ? offset % length != 0 : offset != previous + 1) return false;
    taken[previous = offset] = true;
  }
  return true;
}

/// Gives up once the excess passes `limit`.
inline price price_of(const tile& it, const layout& laid, long long limit = 1 << 30) {
  price total{0, static_cast<long long>(size_of(it, laid)) * it.element};
  for (int i = 0; i < it.access_count; ++i) {
    const access& made = it.accesses[i];
    for (int number = 0; number < made.threads / 32 * made.turns && total.excess <= limit; ++number) {
      co::request asked{co::space::shared, made.op, made.width, made.op == co::op::load_matrix ? 4 : 0};
      for (int lane = 0, thread = number / made.turns * 32; lane < 32 && thread < made.active; ++lane, ++thread) {
        coordinates at{};
        for (int d = 0; d < it.rank; ++d) {
          const int length = d == it.rank - 1 ? made.width / it.element : 1;
          const index& by = made.indices[d];
          at[d] = (thread / by.divisor * by.factor + number % made.turns * by.step) % (it.extents[d] / length) * length;
        }
        asked.set(lane, static_cast<long long>(offset_of(it, laid, at)) * it.element);
      }
      total.excess += co::cost_of(asked).excess();
    }
  }
  return total;
}

inline std::vector<layout> all_layouts(const tile& it, bool padding_only) {
  std::vector<layout> all;
  const int row_of_banks = 128 / it.element;
  coordinates order{0, 1, 2};
  do {
    for (int padding = 0; padding < (it.rank == 1 ? 1 : row_of_banks); ++padding)
      all.push_back({order, padding, 0, 0, 0, 0, 0});
    if (padding_only) break;
    for (int bits = 1; bits <= 6; ++bits)
      for (int base = 0; base <= 6; ++base)
        for (int shift = bits; base + shift + bits <= 15; ++shift) all.push_back({order, 0, 0, 0, bits, base, shift});
    const int word = std::max(1, 4 / it.element);
    for (const int first : {row_of_banks, 2 * it.extents[order[it.rank - 1]]})
      for (int every = first; every < size_of(it, {order, 0, 0, 0, 0, 0, 0}); every *= 2)
        for (int gap = word; gap < std::min(row_of_banks, every); gap += word)
          all.push_back({order, 0, every, gap, 0, 0, 0});
  } while (std::next_permutation(order.begin(), order.begin() + it.rank));
  return all;
}

/// The price of the best layout that is better than `known`, or else `known`.
inline price best_price(const tile& it, price known, long long most_bytes = 1 << 30, bool padding_only = false) {
  for (const layout& laid : all_layouts(it, padding_only)) {
    const long long bytes = static_cast<long long>(size_of(it, laid)) * it.element;
    if (bytes > most_bytes || !(price{0, bytes} < known)) continue;
    if (const price own = price_of(it, laid, known.excess); own < known && is_valid(it, laid)) known = own;
  }
  return known;
}

}  // namespace exhaustive

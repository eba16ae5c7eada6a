// Sums of simple terms in a thread's coordinates: what a fitted description is made of, and how it is written.
#pragma once

#include <coalesce/audit/report.hpp>
#include <coalesce/audit/strings.hpp>

#include <array>

namespace coalescing::detail::auditing {

/// `turn` counts how often a warp has reached the instruction. `thread` is the thread's linear index in its block.
enum coordinate { thread_x, thread_y, thread_z, thread, block_x, block_y, block_z, turn, coordinate_count };

using point = std::array<long long, coordinate_count>;

inline point point_at(dimensions size, long long thread_number, dimensions block, long long its_turn) {
  return {thread_number % size.x,
          thread_number / size.x % size.y,
          thread_number / size.x / size.y,
          thread_number,
          block.x,
          block.y,
          block.z,
          its_turn};
}

inline std::string literal(long long number) { return std::to_string(number) + "_c"; }

/// Appends ` + 4_c * factor`, or the number alone if the factor is empty.
inline void append_product(std::string& sum, long long weight, const std::string& factor) {
  if (weight == 0) return;
  const long long size = weight < 0 ? -weight : weight;
  sum += weight < 0 ? (sum.empty() ? "0_c - " : " - ") : sum.empty() ? "" : " + ";
  sum += factor.empty() ? literal(size) : size == 1 ? factor : literal(size) + " * " + factor;
}

inline std::string parenthesised(const std::string& code) { return has(code, " ") ? "(" + code + ")" : code; }

/// (weights . coordinates + offset) / divisor % modulus, of which the sum is never negative. A modulus of 0 is none.
struct index_term {
  point weights{};
  long long offset = 0, divisor = 1, modulus = 0;

  static index_term of(coordinate which) {
    index_term it;
    it.weights[which] = 1;
    return it;
  }

  index_term plus(long long weight, coordinate which) const {
    index_term it = *this;
    it.weights[which] += weight;
    return it;
  }

  bool uses_block() const { return weights[block_x] != 0 || weights[block_y] != 0 || weights[block_z] != 0; }

  long long sum_at(const point& at) const {
    long long sum = offset;
    for (int i = 0; i < coordinate_count; ++i) sum += weights[i] * at[i];
    return sum;
  }
  long long operator()(const point& at) const {
    const long long quotient = divisor == 1 ? sum_at(at) : sum_at(at) / divisor;
    return modulus == 0 ? quotient : quotient % modulus;
  }

  std::string code(const std::string& loop) const {
    const std::string names[] = {"tx", "ty", "tz", "co::thread_index", "bx", "by", "bz", loop};
    std::string sum;
    for (const coordinate which : {block_z, block_y, block_x, turn, thread_z, thread_y, thread_x, thread})
      append_product(sum, weights[which], names[which]);
    append_product(sum, offset, "");
    if (divisor == 1 && modulus == 0) return sum;
    return (sum == loop ? sum : parenthesised(sum)) + (divisor == 1 ? "" : " / " + literal(divisor)) +
           (modulus == 0 ? "" : " % " + literal(modulus));
  }
};

/// An element's index: a constant, some terms, and where those do not suffice a table with an entry for each thread.
struct index_formula {
  long long constant = 0;
  std::vector<std::pair<long long, index_term>> terms;
  std::vector<long long> table;

  long long operator()(const point& at) const {
    long long sum = constant + (table.empty() ? 0 : table[at[thread]]);
    for (const auto& [weight, it] : terms) sum += weight * it(at);
    return sum;
  }
};

/// A lane takes part only if `of` is at least the limit, or at most it.
struct condition {
  index_term of;
  long long limit;
  bool is_upper;

  bool holds(const point& at) const { return is_upper ? of(at) <= limit : of(at) >= limit; }
  std::string code(const std::string& loop) const {
    return of.code(loop) + (is_upper ? " < " + literal(limit + 1) : " >= " + literal(limit));
  }
};

}  // namespace coalescing::detail::auditing

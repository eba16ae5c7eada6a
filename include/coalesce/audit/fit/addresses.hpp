// Fits a formula to an instruction's addresses.
//
// The fit starts as a linear function of thread, block and iteration. Where that first fails, as at tx = 16 for the
// index `tx / 16 * 100 + tx % 16`, it greedily adds the quotient that steps there and then fits longest: tx / 16.
#pragma once

#include <coalesce/audit/fit/formula.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

namespace coalescing::detail::auditing {

struct address_sample {
  point at;
  long long element;
};

/// Gaussian elimination, one equation at a time. An unknown that no equation fixes is 0, so earlier ones are preferred.
class gaussian_system {
 public:
  using numbers = std::vector<long double>;

  explicit gaussian_system(std::size_t unknowns) : solution(unknowns) {}

  numbers solution;

  /// The equation's last number is its right-hand side. False if it contradicts the others.
  bool add(numbers equation) {
    long double miss = equation.back();
    for (std::size_t i = 0; i < solution.size(); ++i) miss -= equation[i] * solution[i];
    if (is_zero(miss)) return true;
    for (const auto& [pivot, row] : rows_) subtract(equation, row, pivot);
    const auto pivot =
        static_cast<std::size_t>(std::find_if_not(equation.begin(), equation.end(), is_zero) - equation.begin());
    if (pivot >= solution.size()) return false;
    const long double scale = equation[pivot];
    for (long double& it : equation) it /= scale;
    for (auto& [other, row] : rows_) subtract(row, equation, pivot);
    rows_[pivot] = std::move(equation);
    for (const auto& [unknown, row] : rows_) solution[unknown] = row.back();
    return true;
  }

  std::size_t rank() const { return rows_.size(); }

 private:
  static bool is_zero(long double it) { return std::fabs(it) < 1e-6L; }
  static void subtract(numbers& from, const numbers& row, std::size_t pivot) {
    const long double factor = from[pivot];
    for (std::size_t i = 0; i < from.size(); ++i) from[i] -= factor * row[i];
  }

  std::map<std::size_t, numbers> rows_;
};

struct fit_attempt {
  std::size_t reach = 0;  // how many of the samples it fits, from the first
  std::optional<index_formula> whole;
};

/// Solves for the weights of some terms. A sample that the present solution fits adds no equation, so once a later one
/// has changed the solution, the search starts over.
inline fit_attempt solve(const std::vector<index_term>& terms, const std::vector<address_sample>& samples) {
  gaussian_system system(terms.size() + 1);
  gaussian_system::numbers equation(terms.size() + 2, 1);
  std::size_t reach = 0;
  for (std::size_t at = 0; at < samples.size();) {
    for (std::size_t i = 0; i < terms.size(); ++i) equation[i + 1] = static_cast<long double>(terms[i](samples[at].at));
    equation.back() = static_cast<long double>(samples[at].element);
    const std::size_t rank = system.rank();
    reach = std::max(reach, at);
    if (!system.add(equation)) return {reach, {}};
    at = system.rank() == rank ? at + 1 : 0;
  }
  index_formula found{std::llround(system.solution[0]), {}, {}};
  for (std::size_t i = 0; i < terms.size(); ++i)
    if (const long long weight = std::llround(system.solution[i + 1]); weight != 0)
      found.terms.emplace_back(weight, terms[i]);
  const auto fits = [&](const address_sample& it) { return found(it.at) == it.element; };
  if (!std::all_of(samples.begin(), samples.end(), fits)) return {reach, {}};  // the weights are not whole
  return {samples.size(), found};
}

/// `counters` are what a kernel might divide, and `divisors` what it might divide them by.
inline std::optional<index_formula> fit_quotients(std::vector<index_term> terms,
                                                  const std::vector<address_sample>& samples,
                                                  const std::vector<index_term>& counters,
                                                  const std::set<long long>& divisors) {
  constexpr int most_quotients = 5;
  fit_attempt best = solve(terms, samples);
  for (int added = 0; !best.whole && added < most_quotients; ++added) {
    // Try each candidate only on the samples up to some way past the failure. Only the winner is fitted to all of them.
    const std::size_t failure = best.reach;
    const std::vector<address_sample> nearby(
        samples.begin(), samples.begin() + static_cast<std::ptrdiff_t>(std::min(samples.size(), 2 * failure + 1024)));
    std::optional<index_term> chosen;
    std::size_t longest = failure;
    for (const bool is_shifted : {false, true}) {
      for (index_term quotient : counters) {
        const long long value = quotient(samples[failure].at);
        std::set<long long> tried = divisors;
        tried.insert(std::max(value, 2LL));
        for (auto divisor = tried.begin(); divisor != tried.end() && longest < nearby.size(); ++divisor) {
          quotient.divisor = *divisor;
          quotient.offset = (*divisor - value % *divisor) % *divisor;
          if (value == 0 || (quotient.offset != 0) != is_shifted) continue;
          terms.push_back(quotient);
          if (const std::size_t reach = solve(terms, nearby).reach; reach > longest) {
            longest = reach;
            chosen = quotient;
          }
          terms.pop_back();
        }
      }
    }
    if (!chosen) return {};
    terms.push_back(*chosen);
    best = solve(terms, samples);
  }
  return best.whole;
}

/// `100 * (tx / 16) + tx % 16` comes out of the fit as `tx + 84 * (tx / 16)`. This writes it back as digits.
inline index_formula as_digits(index_formula it) {
  for (auto& [weight, lower] : it.terms) {
    std::pair<long long, index_term>* next = nullptr;
    for (auto& other : it.terms) {
      const index_term& higher = other.second;
      if (higher.weights == lower.weights && higher.offset == lower.offset && higher.modulus == 0 &&
          higher.divisor > lower.divisor && higher.divisor % lower.divisor == 0 &&
          (next == nullptr || higher.divisor < next->second.divisor))
        next = &other;
    }
    if (next == nullptr || lower.modulus != 0) continue;
    lower.modulus = next->second.divisor / lower.divisor;
    next->first += weight * lower.modulus;
  }
  it.terms.erase(std::remove_if(it.terms.begin(), it.terms.end(), [](const auto& each) { return each.first == 0; }),
                 it.terms.end());
  return it;
}

/// For a swizzle: any offset for each thread, and the rest linear in block and turn.
inline std::optional<index_formula> fit_table(const std::vector<address_sample>& samples, long long threads) {
  std::map<long long, address_sample> first;
  std::vector<address_sample> changes;
  for (const address_sample& it : samples) {
    const address_sample& base = first.emplace(it.at[thread], it).first->second;
    address_sample& change = changes.emplace_back(address_sample{{}, it.element - base.element});
    for (const coordinate which : {block_x, block_y, block_z, turn}) change.at[which] = it.at[which] - base.at[which];
  }
  std::optional<index_formula> found =
      solve({index_term::of(block_x), index_term::of(block_y), index_term::of(block_z), index_term::of(turn)}, changes)
          .whole;
  if (!found) return {};
  std::vector<long long> table(threads);
  for (const auto& [number, it] : first) table[number] = it.element - (*found)(it.at);
  found->table = std::move(table);
  return found;
}

}  // namespace coalescing::detail::auditing

// The portable counts of bits, against a loop over the bits.
#include <doctest/doctest.h>

#define COALESCE_DETAIL_PORTABLE 1
#include <coalesce/support/compiler.hpp>

#include <random>
#include <vector>

namespace {

bool is_counted_right(unsigned long long bits) {
  std::vector<int> ones;
  int low_ones = 0;
  for (int bit = 0; bit < 64; ++bit) {
    if ((bits >> bit & 1) == 0) continue;
    ones.push_back(bit);
    low_ones += bit < 32 ? 1 : 0;
  }
  return COALESCE_DETAIL_POPCOUNT(bits) == static_cast<int>(ones.size()) &&
         COALESCE_DETAIL_POPCOUNT32(static_cast<unsigned>(bits)) == low_ones &&
         (ones.empty() || (COALESCE_DETAIL_CTZ(bits) == ones.front() && COALESCE_DETAIL_CLZ(bits) == 63 - ones.back()));
}

static_assert(COALESCE_DETAIL_POPCOUNT(~0ULL) == 64 && COALESCE_DETAIL_POPCOUNT32(-1) == 32);
static_assert(COALESCE_DETAIL_CTZ(1ULL << 63) == 63 && COALESCE_DETAIL_CLZ(1) == 63);

}  // namespace

TEST_CASE("every run of ones, its complement, and random bits within it") {
  std::mt19937_64 random(1);
  int wrong = 0;
  for (int low = 0; low < 64; ++low) {
    for (int high = low; high < 64; ++high) {
      const unsigned long long run = ~0ULL << low & ~0ULL >> (63 - high);
      for (const unsigned long long bits : {run, ~run, run & random()}) wrong += is_counted_right(bits) ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
}

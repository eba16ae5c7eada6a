// A step is computed in 32 bits only if no value can pass them. NDEBUG's behaviour: nothing is verified.
#define COALESCE_VERIFY 0
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <algorithm>
#include <cstdint>
#include <random>

namespace co = coalescing;
using namespace co::symbols;
using co::detail::interval;
using co::detail::operation;

namespace {

long long plainly(operation op, long long a, long long b) {
  switch (op) {
    case operation::add: return a + b;
    case operation::subtract: return a - b;
    case operation::multiply: return a * b;
    case operation::divide: return a / b;
    case operation::remainder: return a % b;
    case operation::shift_left: return a * (1LL << b);
    case operation::shift_right: return a >> b;
    case operation::bit_and: return a & b;
    case operation::bit_or: return a | b;
    case operation::bit_xor: return a ^ b;
    case operation::min: return std::min(a, b);
    case operation::max: return std::max(a, b);
    case operation::negate: return -a;
    case operation::bit_not: return ~a;
    default: return static_cast<unsigned>(a);
  }
}

template <class Expression, class... Launch>
constexpr int bits_of(Expression expression, Launch... launch) {
  return 8 * sizeof(co::value_of(expression, launch...));
}

/// The distance of an access from a base that is never read.
template <class Buffer, class Index, class... Settings>
long long offset_in(Index index, Settings... settings) {
  alignas(256) static char base[1];
  const void* pointer =
      index(co::view<Buffer>(base, co::block<32>, co::max_transactions<32>, co::lenient, settings...));
  return static_cast<long long>(reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(base));
}

struct Triple {
  float x, y, z;
};
COALESCE_RECORD(Triple, x, y, z);

}  // namespace

TEST_CASE("an operation's interval holds every result") {
  std::mt19937_64 random(4);
  const auto between = [&](long long low, long long high) {
    return random() % 2 == 0 ? (random() % 2 == 0 ? low : high)
                             : std::uniform_int_distribution<long long>(low, high)(random);
  };
  const auto any_interval = [&](int bits) {
    const long long reach = 1LL << random() % bits;
    const long long low = between(random() % 2 == 0 ? 0 : -reach, reach);
    return interval{low, between(low, reach)};
  };
  for (const operation op :
       {operation::add, operation::subtract, operation::multiply, operation::divide, operation::remainder,
        operation::shift_left, operation::shift_right, operation::bit_and, operation::bit_or, operation::bit_xor,
        operation::min, operation::max, operation::negate, operation::bit_not, operation::as_unsigned}) {
    const bool shifts = op == operation::shift_left || op == operation::shift_right;
    for (int turn = 0; turn < 20000; ++turn) {
      const interval left = any_interval(36), right = any_interval(shifts ? 5 : 24);
      const long long a = between(left.low, left.high), b = between(right.low, right.high);
      if (shifts ? b < 0 : b == 0 && (op == operation::divide || op == operation::remainder)) continue;
      if (!contains(co::detail::result_of(op, left, right), plainly(op, a, b)))
        FAIL("operation " << static_cast<int>(op) << " on " << a << " and " << b);
    }
  }
}

TEST_CASE("32 bits exactly where the facts allow") {
  constexpr auto block = co::block<256>;
  CHECK(bits_of(bx * 256_c + tx, block) == 64);
  CHECK(bits_of(bx * 256_c + tx, block, co::grid<(1 << 23)>) == 32);
  CHECK(bits_of(bx * 256_c + tx, block, co::grid<(1 << 23) + 1>) == 64);
  CHECK(bits_of(bx * 256_c + tx + 1_c, block, co::grid<(1 << 23)>) == 64);
  CHECK(bits_of((bx * 256_c + tx) % 1000_c) == 32);
  const auto side = co::bind(co::param<'s', co::at_most<46340>>, 5LL);
  CHECK(bits_of(side * side) == 32);
  CHECK(bits_of(side * (side + 2_c)) == 64);
}

TEST_CASE("values past 32 bits on the way") {
  become_thread({1 << 30}, {32}, {(1 << 30) - 1, 0, 0}, {31, 0, 0});
  const long long i = (1LL << 35) - 1;
  const auto index = bx * 32_c + tx;
  CHECK(co::value_of(index) == i);
  CHECK(co::value_of(index % 1000_c) == i % 1000);
  CHECK(co::value_of(-index / 1024_c) == -i / 1024);
  CHECK(co::value_of((tx - 40_c) / 4_c) == -2);
  CHECK(co::value_of((tx - 40_c) % 4_c) == -1);
  CHECK(co::value_of(1_c << (tx + 9_c)) == 1LL << 40);
  CHECK(co::value_of(bx >> (tx + 1_c)) == 0);
  CHECK(co::value_of(co::as_unsigned(tx - 32_c)) == 0xffffffffLL);
  CHECK(co::value_of(select(tx > 3_c, index, -1_c)) == i);
  CHECK(co::value_of(index < co::bind(co::param<'n'>, 0x7fffffff)) == 0);
  // A param without `at_most` is an int to the analysis, but a wider value must not be cut.
  CHECK(co::value_of(co::bind(co::param<'n'>, std::size_t{1} << 33) + 1_c) == (1LL << 33) + 1);

  CHECK(offset_in<co::global<float>>([&](auto view) { return view.load_pointer(index); }) == 4 * i);
  const auto y = [&](auto view) { return view.load_pointer(index, co::field<&Triple::y>); };
  CHECK(offset_in<co::global<Triple>>(y) == 12 * i + 4);
  CHECK(offset_in<co::global<Triple, co::aosoa<32>>>(y) == i / 32 * 384 + 128 + 31 * 4);

  const auto n = co::bind(co::param<'n'>, i + 1);
  const auto guarded = [&](auto view) { return y(view.when(index < n)); };
  CHECK(offset_in<co::global<Triple, co::soa<>, co::extent<'n'>>>(guarded, n) == 4 * (i + 1) + 4 * i);
  CHECK(co::bytes_needed<co::global<float, co::extent<'n'>>>(n) == std::size_t{1} << 37);
}

TEST_CASE("the least int divided by -1, and its remainder") {
  const volatile int one = 1;  // so that the division really happens
  const auto least = co::bind(co::param<'a', co::at_least<-2147483648>>, -2147483647 - one);
  const auto divisor = co::bind(co::param<'b', co::at_least<-4>, co::at_most<-1>>, -one);
  CHECK(co::value_of(least % divisor) == 0);
  CHECK(co::value_of(least / divisor) == 2147483648);
  CHECK(co::value_of(-least) == 2147483648);
}

TEST_CASE("an index that fits 32 bits, at a byte offset that does not") {
  become_thread({1 << 26}, {32}, {(1 << 26) - 1, 0, 0}, {30, 0, 0});
  const long long i = (1LL << 31) - 2;
  const auto n = co::bind(co::param<'n'>, 0x7fffffff);
  const auto z = [&](auto view) {
    return view.when(bx * 32_c + tx < n).load_pointer(bx * 32_c + tx, co::field<&Triple::z>);
  };
  CHECK(offset_in<co::global<Triple, co::extent<'n'>>>(z, n) == 12 * i + 8);
  CHECK(offset_in<co::global<Triple, co::soa<>, co::extent<'n'>>>(z, n) == 2 * (4LL << 31) + 4 * i);
}

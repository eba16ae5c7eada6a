// What a cost says besides its count, what is refused, and other generations against their published examples.
#include <doctest/doctest.h>
#include <coalesce/hardware/amd.hpp>

#include <climits>
#include <string>

#include "hardware/examples.hpp"

namespace {

using namespace testing;
using co::cause;
using co::op;
using co::space;

static_assert(shared_load(4, stride(32)).degree == 32 && global_load(4, stride(6)).transactions == 24);

template <class To, class From>
co::cost copy_cost(space end, op kind, To to, From from) {
  co::request request{end, kind, 16};
  for (int lane = 0; lane < 32; ++lane) {
    const long long ends[] = {16LL * to(lane), 16LL * from(lane)};
    request.set(lane, ends[end == space::global], ends[end != space::global]);
  }
  return co::cost_of(request);
}

struct sixteen_banks {
  static constexpr co::architecture rules = [] {
    co::architecture gpu = co::sm_90.rules.assumed_for("sixteen_banks");
    gpu.shared.load[0] = {co::lane_groups::of(16, 32), 16};
    return gpu;
  }();
};

}  // namespace

TEST_CASE("a global request names its cause") {
  CHECK(global_load(4, stride(1)).cause == cause::none);
  CHECK(global_load(4, stride(0)).cause == cause::none);
  CHECK(global_load(4, stride(1, 1)).cause == cause::off_sector);
  CHECK(global_load(4, stride(-1, 33)).cause == cause::off_sector);
  CHECK(global_load(4, [](int l) { return l / 16 * 100 + l % 16 + 1; }).cause == cause::off_sector);
  CHECK(global_load(4, [](int l) { return l % 2 == 0 ? l : -1; }).cause == cause::idle_lanes);
  CHECK(global_load(4, stride(2)).cause == cause::stride);
  CHECK(global_load(4, [](int lane) { return lane % 16 * 100 + lane / 16; }).cause == cause::stride);
  CHECK(global_load(4, [](int l) { return l / 4 * 100 + l % 4; }).cause == cause::short_rows);
  CHECK(global_load(4, [](int l) { return l * l; }).cause == cause::scattered);
  CHECK(co::cost_of(lanes_at(space::global, op::atomic, 4, stride(0))).cause == cause::same_address);
  CHECK(global_load(4, stride(1, 1)).efficiency() == doctest::Approx(0.8));
}

TEST_CASE("a shared request names two lanes and their bank") {
  const co::cost two_way = shared_load(4, stride(2, 3));
  CHECK((two_way.degree == 2 && two_way.lanes[0] == 0 && two_way.lanes[1] == 16 && two_way.bank == 3));
  const co::cost late = shared_load(16, [](int l) { return l == 30 ? 33 : l; });
  CHECK((late.transactions == 5 && late.lanes[0] == 25 && late.lanes[1] == 30 && late.bank == 4));
  const co::cost clean = shared_load(16, stride(1));
  CHECK((clean.degree == 1 && clean.excess() == 0 && clean.bank == -1 && clean.cause == cause::none));
  CHECK(co::cost_of(lanes_at(space::shared, op::atomic, 4, stride(0))).cause == cause::same_address);
  CHECK(co::cost_of(lanes_at(space::constant, op::load, 4, stride(1))).cause == cause::distinct_addresses);
}

TEST_CASE("copies and float atomics, as an H100 counted them") {
  const auto interleaved = [](int l) { return 2 * (l % 16) + l / 16; };
  CHECK(copy_cost(space::shared, op::copy_async, stride(1), stride(1)).excess() == 0);
  CHECK(copy_cost(space::shared, op::copy_async, stride(1), interleaved).transactions == 8);
  CHECK(copy_cost(space::shared, op::copy_async, stride(1), interleaved).cause == cause::split_copy);
  CHECK(copy_cost(space::shared, op::copy_async_past_l1, stride(1), stride(1)).transactions == 4);
  CHECK(copy_cost(space::shared, op::copy_async_past_l1, stride(1, 2), stride(1)).transactions == 8);
  CHECK(copy_cost(space::global, op::copy_async, stride(1), interleaved).transactions == 16);
  CHECK(copy_cost(space::global, op::copy_async_past_l1, stride(1), interleaved).transactions == 32);
  CHECK(copy_cost(space::global, op::copy_async_past_l1, stride(1), interleaved).cause == cause::split_copy);

  CHECK(co::cost_of(lanes_at(space::shared, op::float_atomic, 4, stride(1))).transactions == 3);
  CHECK(co::cost_of(lanes_at(space::shared, op::float_atomic, 4, stride(1))).excess() == 0);
  CHECK(co::cost_of(lanes_at(space::shared, op::float_reduction, 4, stride(4))).transactions == 18);
  CHECK(co::cost_of(lanes_at(space::shared, op::increment, 4, stride(0))).transactions == 1);
  CHECK(co::cost_of(lanes_at(space::shared, op::increment, 4, stride(0)), co::sm_75).transactions == 32);
}

TEST_CASE("past L1, eight wavefronts pass wherever they come from") {
  const auto verdict = [](auto to, auto from) {
    const co::cost cost = copy_cost(space::shared, op::copy_async_past_l1, to, from);
    return std::pair(cost.transactions, cost.excess());
  };
  const auto half_lines = [](int l) { return l / 4 * 8 + l % 4; };
  CHECK(verdict(stride(1), half_lines) == std::pair(8, 0));
  CHECK(verdict(stride(1), stride(1, 4)) == std::pair(8, 0));
  CHECK(verdict(stride(1, 4), stride(1)) == std::pair(8, 0));
  CHECK(verdict([](int l) { return l % 8 * 4 + l / 8; }, stride(1)).second > 0);
}

TEST_CASE("halves that share a word wait for each other") {
  const auto halves = [](space memory, int step) {
    return co::cost_of(lanes_at(memory, op::float_atomic, 2, stride(step)));
  };
  CHECK((halves(space::shared, 1).transactions == 7 && halves(space::shared, 1).cause == cause::same_address));
  CHECK((halves(space::shared, 2).transactions == 3 && halves(space::shared, 2).excess() == 0));
  CHECK((halves(space::global, 1).transactions == 8 && halves(space::global, 1).excess() == 0));
  CHECK((halves(space::global, 0).transactions == 529 && halves(space::global, 0).cause == cause::same_address));
}

TEST_CASE("an atomic that leaves a line and comes back ahead of another is only assumed") {
  const auto skewed = [](int l) { return l % 8 * 32 + l % 8 + l / 8; };  // an H100 counted 13 sectors
  const co::cost cost = co::cost_of(lanes_at(space::global, op::reduction, 4, skewed));
  CHECK((cost.transactions == 11 && cost.basis == co::basis::assumed));
  const auto columns = [](int l) { return l % 8 * 32 + l / 8; };
  CHECK(co::cost_of(lanes_at(space::global, op::reduction, 4, columns)).basis == co::basis::measured);
}

TEST_CASE("1.x moves segments by half-warp") {
  const auto moves = [](const co::cost& cost, int transactions, int bytes) {
    return cost.transactions == transactions && cost.bytes_moved == bytes;
  };
  CHECK(moves(global_load(4, stride(1), co::sm_10), 2, 128));
  CHECK(moves(global_load(16, stride(1), co::sm_10), 4, 512));
  CHECK(moves(global_load(
                  4, [](int l) { return l == 3 ? -1 : l; }, co::sm_10),
              2, 128));
  CHECK(moves(global_load(
                  4, [](int l) { return l ^ 1; }, co::sm_10),
              32, 1024));
  CHECK(moves(global_load(2, stride(1), co::sm_11), 32, 1024));
  CHECK(moves(global_load(
                  4, [](int l) { return l ^ 1; }, co::sm_13),
              2, 128));
  CHECK(moves(global_load(4, stride(1, 1), co::sm_13), 3, 128 + 64 + 32));
  CHECK(global_load(4, stride(1, 1), co::sm_13).cause == cause::off_sector);
}

TEST_CASE("1.x has sixteen banks and one broadcast") {
  CHECK(shared_load(4, stride(3), co::sm_13).degree == 1);
  CHECK(shared_load(4, stride(16), co::sm_13).degree == 16);
  CHECK(shared_load(4, stride(0), co::sm_13).degree == 1);
  CHECK(shared_load(1, stride(1), co::sm_13).degree == 4);
  CHECK(shared_load(1, stride(4), co::sm_13).degree == 1);
  const co::cost doubles = shared_load(8, stride(1), co::sm_13);
  CHECK((doubles.degree == 2 && doubles.transactions == 8 && doubles.ideal == 4));
  const co::cost either = shared_load(
      4, [](int l) { return l == 3 || l == 4 ? 5 : l; }, co::sm_13);
  CHECK((either.degree == 2 && !either.exact));
}

TEST_CASE("2.x and 3.x") {
  CHECK(global_load(4, stride(1, 1), co::sm_20).bytes_moved == 256);
  CHECK(global_load(4, stride(1, 1), co::sm_20_past_l1).transactions == 5);
  CHECK(global_load(16, stride(0), co::sm_20).transactions == 4);
  CHECK(global_load(4, stride(1, 1), co::sm_35).transactions == 5);
  CHECK(shared_load(8, stride(1), co::sm_20).degree == 1);
  CHECK(shared_load(16, stride(1), co::sm_20).degree == 2);
  CHECK(shared_load(4, stride(2), co::sm_20).degree == 2);
  CHECK(shared_load(4, stride(2), co::sm_30).degree == 1);
  CHECK(shared_load(4, stride(2, 2), co::sm_30).degree == 2);
  CHECK(shared_load(8, stride(1), co::sm_30_wide_banks).transactions == 1);
  CHECK(shared_load(4, stride(64), co::sm_30_wide_banks).degree == 32);
}

TEST_CASE("AMD's lanes collide only within their groups") {
  const auto collide = [](auto target, int width, int a, int b) {
    return shared_load(
               width, [=](int l) { return l == a   ? 0
                                          : l == b ? 256
                                                   : -1; }, target)
               .degree == 2;
  };
  CHECK((collide(co::cdna3, 4, 0, 31) && !collide(co::cdna3, 4, 0, 32) && collide(co::cdna4, 4, 0, 63)));
  CHECK((collide(co::cdna3, 8, 48, 63) && !collide(co::cdna3, 8, 0, 16) && collide(co::cdna4, 8, 0, 16)));
  CHECK((collide(co::cdna3, 16, 32, 55) && !collide(co::cdna3, 16, 0, 4) && collide(co::cdna3, 16, 12, 27)));
  CHECK((collide(co::cdna4, 16, 3, 12) && collide(co::cdna4, 16, 36, 63) && !collide(co::cdna4, 16, 3, 4)));
  CHECK((collide(co::rdna3, 16, 4, 19) && !collide(co::rdna4, 16, 4, 19) && collide(co::rdna4, 16, 0, 7)));
  CHECK(shared_load(4, stride(32), co::cdna4).degree == 32);
}

TEST_CASE("AMD loads whole lines, stores half lines, and adds floats in the banks") {
  const auto wave = [](space memory, op operation, auto index) {
    return co::cost_of(lanes_at(memory, operation, 4, index, 64), co::cdna3);
  };
  CHECK((wave(space::global, op::load, stride(1)).transactions == 2 &&
         wave(space::global, op::load, stride(1)).excess() == 0));
  CHECK(wave(space::global, op::load, stride(1, 8)).transactions == 3);
  CHECK(wave(space::global, op::store, stride(1)).transactions == 4);
  CHECK(wave(space::global, op::store, stride(16)).transactions == 64);
  CHECK(wave(space::global, op::load, stride(1)).basis == co::basis::published);
  CHECK(wave(space::shared, op::float_atomic, stride(1)).transactions == 2);
  CHECK(wave(space::shared, op::atomic, stride(0)).transactions == 64);
  CHECK(wave(space::shared, op::atomic, stride(1)).basis == co::basis::published);
}

TEST_CASE("each rule says how it is known") {
  CHECK(shared_load(16, stride(1)).basis == co::basis::measured);
  CHECK(shared_load(16, stride(1), co::sm_70).basis == co::basis::published);
  CHECK(shared_load(16, stride(1), co::sm_80).basis == co::basis::assumed);
  CHECK(global_load(32, stride(1), co::sm_100).transactions == 32);
  CHECK(std::string(co::sm_100.rules.name) == "sm_100");
  CHECK(std::string(co::sm_13.rules.name) == "sm_13");
}

TEST_CASE("a user can define a target") {
  constexpr co::cost cost = shared_load(4, stride(16), sixteen_banks{});
  CHECK((cost.transactions == 32 && cost.degree == 16 && cost.basis == co::basis::assumed));
}

TEST_CASE("what a target lacks is refused by name") {
  const char* const no_operation = "coalesce: the target has no such operation on this memory space";
  const char* const no_width = "coalesce: the target has this operation, but not at this width";
  const char* const no_lane = "coalesce: a lane is outside the target's warp";
  CHECK_THROWS_WITH(co::cost_of({space::constant, op::store, 4}), no_operation);
  CHECK_THROWS_WITH(co::cost_of({space::shared, op::store_matrix, 16, 4}, co::sm_80), no_operation);
  CHECK_THROWS_WITH(co::cost_of({space::shared, op::copy_async, 16}, co::sm_75), no_operation);
  CHECK_THROWS_WITH(co::cost_of({space::global, op::atomic, 4}, co::sm_10), no_operation);
  CHECK_THROWS_WITH(co::cost_of({space::global, op::atomic, 4}, co::cdna3), no_operation);
  CHECK_THROWS_WITH(co::cost_of({space::global, static_cast<op>(99), 4}), no_operation);
  for (const int width : {-4, 0, 3, 12, 32}) CHECK_THROWS_WITH(co::cost_of({space::global, op::load, width}), no_width);
  CHECK_THROWS_WITH(co::cost_of({space::shared, op::load_matrix, 16, 3}), "coalesce: matrices must be 1, 2 or 4");
  CHECK_THROWS_WITH(co::cost_of(lanes_at(space::shared, op::load, 4, stride(1), 33)), no_lane);
  CHECK_THROWS_WITH(co::request{}.set(64, 0), no_lane);
  CHECK(co::cost_of({}).transactions == 0);
}

TEST_CASE("extreme addresses overflow nothing") {
  // Overflow in a constant expression does not compile.
  constexpr auto extremes = [](space memory, op operation, int width) {
    co::request request{memory, operation, width};
    request.set(0, LLONG_MAX, LLONG_MIN);
    request.set(1, LLONG_MIN, LLONG_MAX);
    request.set(2, -1, -1);
    return co::cost_of(request).transactions;
  };
  static_assert(extremes(space::global, op::load, 1) == 3 && extremes(space::global, op::atomic, 4) == 3);
  static_assert(extremes(space::shared, op::load, 1) == 2 && extremes(space::constant, op::load, 1) == 3);
  CHECK(extremes(space::shared, op::copy_async_past_l1, 16) == 3);
}

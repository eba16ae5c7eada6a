// For every instruction of every kind of target: the fast counts against plain ones, the periods that the analysis
// relies on, and the bounds for uncertain requests.
#include <doctest/doctest.h>
#include <coalesce/hardware/amd.hpp>
#include <coalesce/hardware/quick_count.hpp>

#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "hardware/random_requests.hpp"
#include "hardware/request_table.hpp"

namespace {

namespace co = coalescing;
using co::detail::cost_under;
using co::detail::rule;
using testing::random_requests;

const co::architecture targets[] = {
    co::sm_11.rules, co::sm_13.rules,  co::sm_20.rules, co::sm_30.rules, co::sm_30_wide_banks.rules,
    co::sm_90.rules, co::sm_100.rules, co::cdna3.rules, co::cdna4.rules, co::rdna3.rules};

/// Calls `property(rule, request, random)` on `count` requests of each instruction.
template <class Property>
void for_all_requests(int count, Property property) {
  random_requests random(2024);
  for (const co::architecture& gpu : targets)
    for (int kind = 0; kind < co::detail::space_count * co::detail::op_count; ++kind)
      for (int width = 1; width <= 32; width *= 2) {
        co::request request{static_cast<co::space>(kind % 3), static_cast<co::op>(kind / 3), width, 2};
        const rule under = co::detail::rule_for(gpu, request.space, request.op, width, request.matrices);
        for (int i = 0; i < count && under.exists; ++i) {
          request = random.next(request, gpu.lanes);
          INFO(std::string(gpu.name), " ", testing::to_line({request, "", {}}));
          property(under, request, random);
        }
      }
}

std::vector<int> lanes_in(co::lane_mask mask) {
  std::vector<int> lanes;
  for (int lane = 0; lane < co::max_lanes; ++lane)
    if ((mask >> lane & 1) != 0) lanes.push_back(lane);
  return lanes;
}

auto figures(const co::cost& cost) {
  return std::tuple(cost.transactions, cost.ideal, cost.degree, cost.bytes_used, cost.bytes_moved, cost.exact,
                    cost.basis);
}

/// The published protocol of 1.2 and 1.3 for one half-warp, step by step. Returns each transaction's size.
std::vector<int> segments_by_protocol(std::vector<long long> waiting, int width) {
  std::vector<int> sizes;
  while (!waiting.empty()) {
    int size = width == 1 ? 32 : width == 2 ? 64 : 128;
    std::set<long long> served;
    std::vector<long long> left;
    for (const long long at : waiting) at / size == waiting[0] / size ? void(served.insert(at)) : left.push_back(at);
    while (size > 32 && *served.begin() / (size / 2) == *served.rbegin() / (size / 2)) size /= 2;
    sizes.push_back(size);
    waiting = left;
  }
  return sizes;
}

}  // namespace

TEST_CASE("a cost is consistent") {
  for_all_requests(60, [](const rule& under, const co::request& request, random_requests&) {
    const co::cost cost = cost_under(under, request);
    std::set<long long> addresses;
    for (const int lane : lanes_in(request.active & under.lanes)) addresses.insert(request.address[lane]);
    CHECK(cost.bytes_used == request.width * static_cast<int>(addresses.size()));
    CHECK((1 <= cost.ideal && cost.ideal <= cost.transactions && cost.bytes_used <= cost.bytes_moved));
    CHECK((cost.cause == co::cause::none) == (cost.excess() == 0));
    if (request.space != co::space::global) CHECK((cost.degree == 1) == (cost.excess() == 0));
    CHECK(figures(cost) == figures(cost_under(under, request, false)));
    if (cost.lanes[0] < 0) return;
    CHECK(cost.lanes[0] < cost.lanes[1]);
    CHECK((request.active >> cost.lanes[0] & request.active >> cost.lanes[1] & 1) == 1);
  });
}

TEST_CASE("the quick count equals the full rule, or gives no answer for lanes that lie far apart") {
  const auto counter = std::make_unique<co::detail::quick_counter>();
  int answers = 0;
  int refusals = 0;
  for_all_requests(200, [&](const rule& under, co::request request, random_requests& random) {
    if (!co::detail::quick_counter::knows(under)) return;
    const long long jump = random.one_of({0, 0, 1 << 16, -(1 << 19), 99991}) * 1LL * under.width;
    const long long offset = random.below(100) - 50;
    long long row[co::max_lanes] = {};
    for (int lane = 0; lane < co::max_lanes; ++lane) {
      request.address[lane] += jump * random.below(3);
      row[lane] = request.address[lane] / under.width - offset;
    }
    const co::cost full = cost_under(under, request);
    co::cost quick{};
    quick.basis = full.basis;
    if (counter->count(under, {request.active & under.lanes, row, offset, 2 * std::abs(jump) + random.span}, quick)) {
      CHECK(figures(quick) == figures(full));
      ++answers;
    } else {
      CHECK(jump != 0);
      ++refusals;
    }
  });
  CHECK(answers > 1000);
  CHECK(refusals > 1000);
}

TEST_CASE("the counts equal those of plain sets") {
  for_all_requests(60, [](const rule& under, const co::request& request, random_requests&) {
    using co::detail::scheme;
    const bool banks = under.scheme == scheme::banks && !under.pairs;
    if (under.atomic || (!banks && under.scheme != scheme::sectors && under.scheme != scheme::shrinking_segments))
      return;
    std::size_t transactions = 0;
    int segment_bytes = 0;
    for (const co::lane_mask group : under.groups.lanes) {
      std::vector<long long> addresses;
      for (const int lane : lanes_in(group & request.active)) addresses.push_back(request.address[lane]);
      std::map<long long, std::set<long long>> rows;
      for (const long long at : addresses)
        rows[banks ? (at >> under.unit_shift) % under.slots : 0].insert(at / under.bytes);
      std::size_t most = 0;
      for (const auto& bank : rows) most = std::max(most, bank.second.size() + under.surcharge);
      transactions += most;
      for (const int size : segments_by_protocol(addresses, request.width)) segment_bytes += size;
    }
    const co::cost cost = cost_under(under, request);
    CHECK(cost.transactions == static_cast<int>(transactions));
    if (under.scheme == scheme::shrinking_segments) CHECK(cost.bytes_moved == segment_bytes);
  });
}

TEST_CASE("moving all lanes by the shift period changes nothing") {
  for_all_requests(60, [](const rule& under, const co::request& request, random_requests& random) {
    co::request moved = request;
    const int periods = random.below(2000) - 1500;
    const int source_periods = random.below(2000) - 1500;
    for (long long& at : moved.address) at += 1LL * periods * under.shift_period;
    for (long long& at : moved.source) at += 1LL * source_periods * under.source_period;
    const co::cost before = cost_under(under, request);
    const co::cost after = cost_under(under, moved);
    CHECK(figures(before) == figures(after));
    CHECK((before.cause == after.cause && before.lanes[0] == after.lanes[0] && before.lanes[1] == after.lanes[1]));
  });
}

TEST_CASE("moving distant lanes by the far period changes no figure") {
  for_all_requests(60, [](const rule& under, const co::request& request, random_requests& random) {
    co::request near = request;
    co::request far = request;
    const long long further = 1 + random.below(1000);
    for (const int lane : lanes_in(random.mask(co::max_lanes))) {
      far.address[lane] = (near.address[lane] += 2 * random_requests::span) + further * under.far_period;
      far.source[lane] = (near.source[lane] += 2 * random_requests::span) + further * under.source_period;
    }
    CHECK(figures(cost_under(under, near)) == figures(cost_under(under, far)));
  });
}

TEST_CASE("no request that the data could make exceeds its bound") {
  for_all_requests(40, [](const rule& under, const co::request& request, random_requests& random) {
    co::detail::uncertain_request uncertain{};
    uncertain.maybe = request.active;
    uncertain.sure = request.active & (random.below(2) == 0   ? request.active
                                       : random.below(2) == 0 ? 0
                                                              : random.mask(64));
    uncertain.step = random.one_of({0, 0, request.width, request.width, 3 * request.width, 128, 1 + random.below(300)});
    const int choices = random.one_of({1, 2, 2, 5, 300});
    const int start = random.one_of({0, -4096});
    for (int lane = 0; lane < co::max_lanes; ++lane) {
      uncertain.low[lane] = start + request.address[lane];
      uncertain.high[lane] = uncertain.low[lane] + (choices - 1) * uncertain.step;
    }
    const co::detail::cost_bound bound = co::detail::bound_under(under, uncertain);
    bool within = true;
    for (int trial = 0; trial < 20; ++trial) {
      co::request drawn = request;
      drawn.active = uncertain.sure | (uncertain.maybe & random.mask(64));
      const int same = random.below(choices);
      for (int lane = 0; lane < co::max_lanes; ++lane)
        drawn.address[lane] = uncertain.low[lane] + (trial % 4 == 0 ? same : random.below(choices)) * uncertain.step;
      const co::cost cost = cost_under(under, drawn);
      within = within && cost.transactions <= bound.transactions && cost.excess() <= bound.excess &&
               cost.degree <= bound.degree &&
               bound.bytes_used * cost.bytes_moved <= cost.bytes_used * bound.bytes_moved;
    }
    CHECK(within);
  });
}

TEST_CASE("the bounds are tight for tables and guards") {
  const auto bound = [](co::space space, int width, int lane_step, int key_step, int keys, co::lane_mask sure) {
    co::detail::uncertain_request uncertain{sure, 0xffffffff};
    uncertain.step = key_step * width;
    for (int lane = 0; lane < 32; ++lane) {
      uncertain.low[lane] = lane * lane_step * width;
      uncertain.high[lane] = uncertain.low[lane] + (keys - 1) * uncertain.step;
    }
    return co::detail::bound_under(co::detail::rule_for(co::sm_90.rules, space, co::op::load, width, 0), uncertain);
  };
  constexpr co::lane_mask all = 0xffffffff;
  CHECK(bound(co::space::shared, 4, 1, 32, 256, all).degree == 1);
  CHECK(bound(co::space::shared, 4, 256, 1, 256, all).degree == 32);
  CHECK(bound(co::space::shared, 4, 0, 1, 256, all).degree == 8);
  CHECK(bound(co::space::shared, 1, 0, 1, 128, all).degree == 1);
  CHECK(bound(co::space::shared, 8, 1, 32, 256, all).excess == 0);
  CHECK(bound(co::space::shared, 8, 1, 0, 1, 0).degree == 2);
  CHECK(bound(co::space::global, 4, 1, 0, 1, 0).transactions == 4);
  CHECK(bound(co::space::global, 4, 1, 0, 1, 0).excess == 3);
  CHECK(bound(co::space::global, 4, 0, 1, 32, all).excess == 0);
  CHECK(bound(co::space::constant, 4, 0, 1, 5, all).degree == 5);
}

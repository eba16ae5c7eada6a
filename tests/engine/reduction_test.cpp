// The reduced analysis against a plain enumeration. COALESCE_SEEDS=first:count runs other seeds.
#include <doctest/doctest.h>
#include <coalesce/analysis/report.hpp>
#include <coalesce/engine/enumerate/tally_job.hpp>
#include <coalesce/engine/search/explorer.hpp>
#include <coalesce/index/lowering.hpp>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <tuple>
#include <utility>

#include "generator.hpp"

namespace co = coalescing;
namespace detail = coalescing::detail;

namespace {

int lower(detail::job& out, const plain::expression& e) {
  using detail::builtin;
  using detail::operation;
  using plain::kind;
  constexpr builtin builtins[] = {builtin::tx,   builtin::ty, builtin::tz, builtin::lane,
                                  builtin::warp, builtin::bx, builtin::by, builtin::grid_dim_x};
  constexpr operation operations[] = {
      operation::add,        operation::subtract,    operation::multiply, operation::divide,    operation::remainder,
      operation::shift_left, operation::shift_right, operation::bit_and,  operation::bit_or,    operation::bit_xor,
      operation::less,       operation::less_equal,  operation::equal,    operation::not_equal, operation::logical_and,
      operation::logical_or, operation::min,         operation::max};
  if (e->is == kind::number) return out.number(e->value);
  if (e->is == kind::symbol) return out.named[e->value].value;
  if (!e->a) return out.node_of(builtins[static_cast<int>(e->is) - static_cast<int>(kind::tx)]);
  const int a = lower(out, e->a);
  if (e->is == kind::table) return out.call(1, out.binary(operation::argument, a, out.number(0)));
  const int b = lower(out, e->b);
  if (e->is == kind::select) return out.select(a, b, lower(out, e->c));
  if (e->is == kind::hash)
    return out.call(0, out.binary(operation::argument, a, out.binary(operation::argument, b, out.number(0))));
  return out.user_binary(operations[static_cast<int>(e->is) - static_cast<int>(kind::add)], a, b);
}

std::unique_ptr<detail::job> job_for(const plain::access& it, detail::grid_kind grid = detail::grid_kind::fixed) {
  auto out = std::make_unique<detail::job>();
  detail::begin_job(*out, detail::rule_for(*it.gpu, it.space, it.op, it.width, 0), it.gpu->name, it.gpu->lanes,
                    {it.block[0], it.block[1], it.block[2]}, grid, {it.grid[0], it.grid[1], 1});
  detail::symbol_table<boost::mp11::mp_list<detail::call_tag<detail::function_callee<plain::hash>>,
                                            detail::call_tag<detail::table_callee<plain::table>>>>::declare(*out);
  for (const plain::symbol& symbol : it.symbols) {
    if (symbol.is == plain::sort::range) {
      const int begin = lower(*out, symbol.begin);
      const int end = lower(*out, symbol.end);
      out->add_range(out->named_count, begin, end, lower(*out, symbol.by));
    } else {
      const auto role = symbol.is == plain::sort::loop    ? detail::role::counted
                        : symbol.is == plain::sort::param ? detail::role::unknown
                                                          : detail::role::data;
      out->add_variable(out->named_count, {symbol.first, symbol.step, symbol.count}, role);
    }
  }
  const int guard = lower(*out, it.guard);
  out->address = lower(*out, it.address);
  for (const plain::bound& bound : it.bounds) {
    const int index = lower(*out, bound.index);
    out->add_bounds(index, bound.extent ? lower(*out, bound.extent) : detail::no_node, 0, 1, detail::overrun::bounds);
  }
  out->finish(guard);
  return out;
}

detail::findings analyse(const detail::job& task, long long fuel) {
  detail::progress state{};
  while (!state.done) detail::advance(task, state, fuel);
  return state.found;
}

/// Runs a witness in the plain model, after making sure that its values are permitted ones.
plain::outcome replay(const plain::access& it, const co::witness& seen) {
  plain::point at{seen.block.x, seen.block.y, seen.warp, std::vector<std::array<long long, 64>>(it.symbols.size())};
  bool permitted = at.bx >= 0 && at.bx < it.grid[0] && at.by >= 0 && at.by < it.grid[1] && at.warp >= 0;
  for (std::size_t i = 0; i < it.symbols.size(); ++i) {
    const plain::symbol& symbol = it.symbols[i];
    for (int lane = 0; lane < it.gpu->lanes; ++lane) {
      const long long value = symbol.is == plain::sort::range ? seen.values[i].turn : seen.value_of(i, lane);
      at.values[i][lane] = value;
      const long long steps = symbol.is == plain::sort::range ? value : (value - symbol.first) / symbol.step;
      permitted =
          permitted && steps >= 0 &&
          (symbol.is == plain::sort::range || (steps < symbol.count && symbol.first + steps * symbol.step == value));
    }
  }
  REQUIRE(permitted);
  return plain::run(it, at);
}

std::string text(const plain::access& it) {
  std::string all = std::string(it.gpu->name) + " space " + std::to_string(static_cast<int>(it.space)) + " op " +
                    std::to_string(static_cast<int>(it.op)) + " width " + std::to_string(it.width) + " block";
  for (const long long size : it.block) all += " " + std::to_string(size);
  all += " grid " + std::to_string(it.grid[0]) + " " + std::to_string(it.grid[1]) + "\n  at " + text(it.address) +
         "\n  when " + text(it.guard);
  for (const plain::bound& bound : it.bounds)
    all += "\n  " + text(bound.index) + " below " + (bound.extent ? text(bound.extent) : "anything");
  for (const plain::symbol& symbol : it.symbols)
    all += "\n  symbol of sort " + std::to_string(static_cast<int>(symbol.is)) + " from " +
           std::to_string(symbol.first) + " by " + std::to_string(symbol.step) + " x " + std::to_string(symbol.count);
  return all;
}

void check_witnesses(const plain::access& it, const detail::findings& found) {
  for (const co::witness* seen : {&found.costliest, &found.most_excess, &found.most_ways, &found.least_efficient}) {
    if (!seen->found) continue;
    const co::cost real = replay(it, *seen).cost;
    REQUIRE(real.transactions == seen->transactions);
    REQUIRE(real.ideal == seen->ideal);
    REQUIRE(real.cause == seen->cause);
  }
  if (found.misaligned.found) REQUIRE(replay(it, found.misaligned).misaligned);
  if (found.outside.found) REQUIRE(replay(it, found.outside).outside);
}

void check_bounds(const plain::summary& real, const detail::findings& found) {
  REQUIRE(found.bound.transactions >= real.worst);
  REQUIRE(found.bound.excess >= real.excess);
  REQUIRE(found.bound.degree >= real.degree);
  REQUIRE(found.bound.bytes_used <= real.efficiency * found.bound.bytes_moved + 1e-9);
  REQUIRE((real.causes & ~found.causes) == 0);
  REQUIRE_FALSE((real.misaligned && found.is_aligned()));
  REQUIRE_FALSE((real.outside && found.is_in_bounds()));
}

/// The same access for any grid and any `int`: too many to enumerate, but it must cover the few that were.
void check_widened(plain::access it, const plain::summary& real) {
  for (plain::symbol& symbol : it.symbols)
    if (symbol.is == plain::sort::param) symbol.count = (detail::int_max - symbol.first) / symbol.step + 1;
  const detail::findings found = analyse(*job_for(it, detail::grid_kind::any), detail::infinity);
  if (found.flaw != detail::flaw::none) return;
  check_bounds(real, found);
  for (const co::witness* seen : {&found.most_excess, &found.outside}) {
    if (!seen->found) continue;
    it.grid = {seen->grid_size.x, seen->grid_size.y};
    const plain::outcome outcome = replay(it, *seen);
    REQUIRE((seen == &found.outside ? outcome.outside : outcome.cost.excess() == seen->excess()));
  }
}

long long element_of(const plain::symbol& array, long long index) {
  return array.first + array.step * (index * index * 7919 % 1031 % array.count);
}

long long read_elements(const void* array, const detail::lane_source* index, co::lane_mask lanes, long long* results) {
  const auto& symbol = *static_cast<const plain::symbol*>(array);
  for (int lane = 0; lane < co::max_lanes; ++lane)
    if ((lanes >> lane & 1) != 0) results[lane] = element_of(symbol, index->scale * index->row[lane] + index->offset);
  return std::llabs(symbol.first) + symbol.step * symbol.count;
}

/// The run-time census, with each param at its last value and each lane's data read from an array.
void check_enumerator(plain::access it) {
  const auto task = std::make_unique<detail::bound_job>(*job_for(it));
  long long repeats = 1;
  for (std::size_t i = 0; i < it.symbols.size(); ++i) {
    plain::symbol& symbol = it.symbols[i];
    const int at = task->named[i].value;
    if (symbol.is == plain::sort::param) {
      symbol.first += symbol.step * (std::exchange(symbol.count, 1) - 1);
      task->give(at, 0, symbol.first);
    } else if (symbol.is == plain::sort::data) {
      task->give_array(at, 0, task->lane(), {&read_elements, &symbol, detail::any_integer, 64}, 1);
      repeats *= 2;
    }
  }
  task->give_grid(task->grid);
  const plain::summary real = plain::enumerate(it, [](const plain::symbol& array, auto& values) {
    for (int lane = 0; lane < co::max_lanes; ++lane) values[lane] = element_of(array, lane);
  });
  if (real.is_undefined) return;
  const detail::findings found = detail::tally_job(*task);
  REQUIRE(std::tuple(found.total.requests * repeats, found.total.transactions * repeats, found.total.ideal * repeats) ==
          std::tuple(real.requests, real.transactions, real.ideal));
  REQUIRE(std::tuple(found.bound.transactions, found.bound.excess, found.bound.degree) ==
          std::tuple(real.worst, real.excess, real.degree));
  REQUIRE(found.bound.bytes_used == doctest::Approx(real.efficiency * found.bound.bytes_moved));
  REQUIRE(std::tuple(found.misaligned.found, found.outside.found) == std::tuple(real.misaligned, real.outside));
}

struct counts {
  int analysed = 0, proved = 0, undecided = 0, fixed = 0;
};

void check_seed(unsigned seed, counts& so_far) {
  plain::generator generate(seed);
  const plain::access it = generate.next();
  INFO("seed ", seed, ": ", text(it));
  const auto task = job_for(it);
  REQUIRE_FALSE(task->full);
  // Little fuel makes the analysis stop and resume, as it does at compile time.
  const detail::findings found = analyse(*task, seed % 4 == 0 ? 150 : detail::infinity);
  const plain::summary real = plain::enumerate(it, std::ref(generate));
  REQUIRE(found.flaw != detail::flaw::too_much_work);
  if (found.flaw == detail::flaw::arithmetic) {
    REQUIRE(replay(it, found.outside).is_undefined);
    return;
  }
  REQUIRE((found.may_fault || !real.is_undefined));
  check_witnesses(it, found);
  check_bounds(real, found);
  if (seed % 3 == 0) check_widened(it, real);
  check_enumerator(it);
  if (found.bound.transactions == 0) return;

  const co::report report = detail::report_of(found);
  long long choices = 1;
  bool has_data = false;
  for (const plain::symbol& symbol : it.symbols) {
    has_data = has_data || symbol.is == plain::sort::data;
    choices *= symbol.is == plain::sort::param ? symbol.count : symbol.is == plain::sort::data ? 2 : 1;
  }
  if (report.totals_exact) {
    REQUIRE(report.requests * choices == real.requests);
    REQUIRE(report.transactions * choices == real.transactions);
    REQUIRE(report.ideal * choices == real.ideal);
  } else if (detail::is_finite(report.transactions)) {
    REQUIRE(report.transactions >= real.transactions / choices);
    REQUIRE(report.excess() >= (real.transactions - real.ideal) / choices);
  }
  if (report.exact && !has_data) REQUIRE(report.worst.transactions == real.worst);
  const bool exact_rules = found.costliest.exact && it.gpu == &co::sm_90.rules;
  if (choices == 1 && exact_rules) REQUIRE(report.totals_exact);
  if (!exact_rules) return;
  ++so_far.analysed;
  so_far.fixed += choices == 1 ? 1 : 0;
  so_far.proved += report.verdict == co::verdict::proved ? 1 : 0;
  so_far.undecided += report.verdict == co::verdict::undecided ? 1 : 0;
  if (report.verdict == co::verdict::undecided && std::getenv("COALESCE_SEEDS") != nullptr) MESSAGE("not proved");
}

}  // namespace

TEST_CASE("equal totals, no false pass, and every counterexample real") {
  unsigned first = 0;
  unsigned count = 3000;
  if (const char* seeds = std::getenv("COALESCE_SEEDS"))
    REQUIRE(std::sscanf(seeds, "%u:%u", &first, &count) == 2);  // NOLINT(cert-err34-c)
  counts all;
  for (unsigned seed = first; seed < first + count; ++seed) check_seed(seed, all);
  std::printf("%u accesses; of the %d on sm_90 that make sense, %d are fixed launches, %d proved and %d not proved\n",
              count, all.analysed, all.fixed, all.proved, all.undecided);
  CHECK(all.undecided * 50 <= all.analysed);
}

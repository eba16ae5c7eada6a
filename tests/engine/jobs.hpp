// From the plain model to the engine's jobs, and from the engine's witnesses back.
#pragma once

#include <doctest/doctest.h>

#include <coalesce/engine/analyze.hpp>
#include <coalesce/engine/ir/facts.hpp>
#include <coalesce/index/lowering.hpp>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "generator.hpp"

namespace co = coalescing;
namespace detail = coalescing::detail;

inline int lower(detail::job& out, const plain::expression& e) {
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
  if (e->is == kind::popcount) return out.call(2, out.binary(operation::argument, a, out.number(0)));
  const int b = lower(out, e->b);
  if (e->is == kind::select) return out.select(a, b, lower(out, e->c));
  if (e->is == kind::hash)
    return out.call(0, out.binary(operation::argument, a, out.binary(operation::argument, b, out.number(0))));
  return out.user_binary(operations[static_cast<int>(e->is) - static_cast<int>(kind::add)], a, b);
}

inline std::unique_ptr<detail::job> job_for(const plain::access& it,
                                            detail::grid_kind grid = detail::grid_kind::fixed) {
  auto out = std::make_unique<detail::job>();
  if (it.blocks) grid = detail::grid_kind::any;
  detail::begin_job(*out, detail::rule_for(*it.gpu, it.space, it.op, it.width, 0), it.gpu->name, it.gpu->lanes,
                    {it.block[0], it.block[1], it.block[2]}, grid, {it.grid[0], it.grid[1], 1});
  detail::declare_symbols(*out, boost::mp11::mp_list<detail::call_tag<detail::function_callee<plain::hash>>,
                                                     detail::call_tag<detail::table_callee<plain::table>>,
                                                     detail::call_tag<detail::popcount_callee>>{});
  // The grid needs its params, and a range needs the grid. So ranges are declared last, into the places kept for them.
  for (const plain::symbol& symbol : it.symbols) {
    if (symbol.is == plain::sort::range) {
      ++out->named_count;
    } else {
      const auto role = symbol.is == plain::sort::loop    ? detail::role::counted
                        : symbol.is == plain::sort::param ? detail::role::unknown
                                                          : detail::role::data;
      out->add_variable(out->named_count, {symbol.first, symbol.step, symbol.count}, role, symbol.group);
    }
  }
  if (it.facts) out->given = out->condition(lower(*out, it.facts));
  for (int axis = 0; axis < 3 && it.blocks; ++axis)
    out->set_grid_size(axis, axis == 0 ? lower(*out, it.blocks) : out->number(axis == 1 ? it.grid[1] : 1));
  const int all_named = out->named_count;
  for (int i = 0; i < all_named; ++i) {
    const plain::symbol& symbol = it.symbols[static_cast<std::size_t>(i)];
    if (symbol.is != plain::sort::range) continue;
    const int begin = lower(*out, symbol.begin);
    const int end = lower(*out, symbol.end);
    out->named_count = i;
    out->add_range(i, begin, end, lower(*out, symbol.by));
  }
  out->named_count = all_named;
  const int guard = lower(*out, it.guard);
  out->address = lower(*out, it.address);
  for (const plain::bound& bound : it.bounds) {
    const int index = lower(*out, bound.index);
    out->add_bounds(index, bound.extent ? lower(*out, bound.extent) : detail::no_node, 0, 1, detail::overrun::bounds);
  }
  out->finish(guard);
  detail::narrow_sizes(*out);
  return out;
}

/// Runs a witness in the plain model, after making sure that its values are permitted ones.
inline plain::outcome replay(const plain::access& it, const co::witness& seen) {
  plain::point at{seen.block.x, seen.block.y, seen.warp, std::vector<std::array<long long, 64>>(it.symbols.size())};
  bool permitted = at.bx >= 0 && at.bx < it.grid[0] && at.by >= 0 && at.by < it.grid[1] && at.warp >= 0;
  for (std::size_t i = 0; i < it.symbols.size(); ++i) {
    const plain::symbol& symbol = it.symbols[i];
    for (int lane = 0; lane < it.gpu->lanes; ++lane) {
      const long long value = symbol.is == plain::sort::range ? seen.values[i].turn : seen.value_of(i, lane);
      at.values[i][lane] = value;
      permitted = permitted && value == at.values[i][lane - lane % symbol.group];
      const long long steps = symbol.is == plain::sort::range ? value : (value - symbol.first) / symbol.step;
      permitted =
          permitted && steps >= 0 &&
          (symbol.is == plain::sort::range || (steps < symbol.count && symbol.first + steps * symbol.step == value));
    }
  }
  REQUIRE(permitted);
  return plain::run(it, at);
}

inline std::string text(const plain::access& it) {
  std::string all = std::string(it.gpu->name) + " space " + std::to_string(static_cast<int>(it.space)) + " op " +
                    std::to_string(static_cast<int>(it.op)) + " width " + std::to_string(it.width) + " block";
  for (const long long size : it.block) all += " " + std::to_string(size);
  all += " grid " + std::to_string(it.grid[0]) + " " + std::to_string(it.grid[1]) + "\n  at " + text(it.address) +
         "\n  when " + text(it.guard);
  if (it.facts) all += "\n  given " + text(it.facts);
  if (it.blocks) all += "\n  in a grid of " + text(it.blocks);
  for (const plain::bound& bound : it.bounds)
    all += "\n  " + text(bound.index) + " below " + (bound.extent ? text(bound.extent) : "anything");
  for (const plain::symbol& symbol : it.symbols)
    all += "\n  symbol of sort " + std::to_string(static_cast<int>(symbol.is)) + " from " +
           std::to_string(symbol.first) + " by " + std::to_string(symbol.step) + " x " + std::to_string(symbol.count);
  return all;
}

inline void check_witnesses(const plain::access& it, const detail::findings& found) {
  for (const co::witness* seen : {&found.costliest, &found.most_excess, &found.most_ways, &found.least_efficient}) {
    if (!seen->found) continue;
    const co::cost real = replay(it, *seen).cost;
    REQUIRE(real.transactions == seen->transactions);
    REQUIRE(real.ideal == seen->ideal);
    REQUIRE(real.cause == seen->cause);
    REQUIRE(real.partial_sectors == seen->partial_sectors);
  }
  if (found.misaligned.found) REQUIRE(replay(it, found.misaligned).misaligned);
  if (found.outside.found) REQUIRE(replay(it, found.outside).outside);
}

/// The same access for any `int`. With any grid too, that is more than can be enumerated, but it must cover what was.
inline plain::access widened(plain::access it) {
  for (plain::symbol& symbol : it.symbols)
    if (symbol.is == plain::sort::param) symbol.count = (detail::int_max - symbol.first) / symbol.step + 1;
  return it;
}

struct seed_range {
  unsigned first, count;
};

/// COALESCE_SEEDS=first:count runs other seeds than the usual ones.
inline seed_range seeds_to_run(unsigned usual_count) {
  seed_range seeds{0, usual_count};
  if (const char* wanted = std::getenv("COALESCE_SEEDS"))
    REQUIRE(std::sscanf(wanted, "%u:%u", &seeds.first, &seeds.count) == 2);  // NOLINT(cert-err34-c)
  return seeds;
}

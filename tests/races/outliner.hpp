// Builds a plain kernel's outline by hand, as the library does from a sequence's type.
#pragma once

#include <coalesce/check.hpp>
#include <deque>
#include <map>

#include "plain_kernel.hpp"

namespace race_tests {

namespace detail = coalescing::detail;
namespace races = detail::races;
using detail::operation;

class outliner {
 public:
  /// With `by_coordinates`, accesses say which elements they move.
  outliner(const plain::kernel& kernel, bool by_coordinates) : kernel_(kernel), by_coordinates_(by_coordinates) {
    add(kernel.body);
  }

  races::outline outline() const { return {marks_.data(), static_cast<int>(marks_.size()), false}; }

 private:
  static races::mark mark_of(races::mark_kind kind) {
    races::mark it{};
    it.kind = kind;
    it.counter = races::no_id;
    it.turns = detail::infinity;
    return it;
  }

  int id_of(const std::string& name) {
    return ids_.emplace(name, races::symbol_ids + static_cast<int>(ids_.size())).first->second;
  }

  void add(const std::vector<plain::statement>& body) {
    for (const plain::statement& it : body) {
      if (it.is_access()) {
        add_instruction(it, it.buffer, it.index);
        if (it.is == plain::sort::copy) add_instruction(it, plain::copied_buffer, it.source);
      } else if (it.is <= plain::sort::sync_threads) {
        const races::mark_kind kinds[] = {races::mark_kind::commit, races::mark_kind::wait, races::mark_kind::sync_warp,
                                          races::mark_kind::sync_threads};
        marks_.push_back(mark_of(kinds[static_cast<int>(it.is) - static_cast<int>(plain::sort::commit)]));
        marks_.back().pending = it.turns;
      } else {
        around_.push_back(&it);
        add_loop(it);
        add(it.body);
        around_.pop_back();
        marks_.push_back(mark_of(races::mark_kind::loop_end));
      }
    }
  }

  void add_loop(const plain::statement& it) {
    races::mark mark = mark_of(races::mark_kind::loop_begin);
    mark.is_fixed = it.is == plain::sort::fixed_loop;
    if (it.is != plain::sort::any_loop)
      mark.turns = mark.is_fixed ? it.turns : it.is == plain::sort::branch ? 1 : detail::infinity / 2;
    if (it.is <= plain::sort::range_loop) mark.counter = id_of(counter_name(it));
    if (it.is == plain::sort::range_loop || it.is == plain::sort::branch) {
      detail::job& task = begin_job(4);
      task.stated_guard = it.is == plain::sort::branch ? task.condition(lower(task, it.guard))
                                                       : task.named[task.named_count - 1].running;
      mark.set_job(task, uses_.data());
    }
    marks_.push_back(mark);
  }

  /// Loops with equal bounds are one symbol, as they are in a sequence's type.
  static std::string counter_name(const plain::statement& loop) {
    return loop.counter + (loop.is == plain::sort::fixed_loop ? std::to_string(loop.turns) : "," + loop.end.text());
  }

  void declared(const detail::job& task, char symbol, races::variable_kind kind, const std::string& name) {
    uses_.push_back({kind, id_of(name), 1, false, false});
    nodes_[symbol] = task.named[task.named_count - 1].value;
  }

  detail::job& begin_job(int width) {
    detail::job& task = jobs_.emplace_back();
    uses_.clear();
    const auto rule =
        detail::rule_for(coalescing::sm_90.rules, coalescing::space::shared, coalescing::op::load, width, 0);
    detail::begin_job(task, rule, "", 32, {kernel_.threads, 1, 1},
                      kernel_.blocks > 0 ? detail::grid_kind::fixed : detail::grid_kind::any,
                      {std::max(kernel_.blocks, 1), 1, 1});
    task.add_callee({&detail::call_through<detail::table_callee<plain::table>>::call, nullptr, {0, 7}, 8});
    task.add_variable('n', {kernel_.n_offset, 1, kernel_.largest_n + 1}, detail::role::unknown);
    declared(task, 'n', races::variable_kind::param, "n");
    nodes_['n'] = task.binary(operation::subtract, nodes_['n'], task.number(kernel_.n_offset));
    for (int axis = 0; axis < 3 && kernel_.blocks == plain::blocks_for_n; ++axis)
      task.set_grid_size(
          axis, axis > 0 ? task.number(1)
                         : lower(task, with(with(plain::symbol('n'), "+", kernel_.threads - 1), "/", kernel_.threads)));
    for (const plain::statement* loop : around_) {
      if (loop->is > plain::sort::range_loop) continue;
      loop->is == plain::sort::fixed_loop
          ? task.add_variable(loop->counter, {0, 1, loop->turns}, detail::role::counted)
          : task.add_range(loop->counter, task.number(0), lower(task, loop->end), task.number(1));
      declared(task, loop->counter, races::variable_kind::loop, counter_name(*loop));
    }
    return task;
  }

  void add_instruction(const plain::statement& it, int buffer, const plain::formula& index) {
    detail::job& task = begin_job(it.width);
    if (it.uses('r')) {
      const int bounds[] = {lower(task, it.begin), lower(task, it.end), lower(task, it.stride)};
      task.add_range('r', bounds[0], bounds[1], bounds[2]);
      declared(task, 'r', races::variable_kind::loop,
               "r" + it.begin.text() + "," + it.end.text() + "," + it.stride.text());
    }
    if (it.uses('j')) {
      task.add_variable('j', {0, 1, it.own_turns}, detail::role::counted);
      declared(task, 'j', races::variable_kind::loop, "j" + std::to_string(it.own_turns));
    }
    if (it.uses('d')) {
      task.add_variable('d', {0, 1, plain::data_values}, detail::role::data);
      declared(task, 'd', races::variable_kind::data, "d");
    }
    task.add_index(lower(task, it.row));
    task.add_index(task.scale(lower(task, index), it.width / 4));
    task.set_address(task.scale(task.plus(task.scale(task.indices[0], kernel_.pitches[buffer]), task.indices[1]), 4), 1,
                     it.width, 0);
    int guard = task.number(1);
    for (const plain::statement* branch : around_)
      if (branch->is == plain::sort::branch) guard = task.both(guard, lower(task, branch->guard));
    task.finish(task.both(guard, lower(task, it.guard)));

    races::mark mark{};
    mark.set_job(task, uses_.data());
    mark.step = it.step;
    mark.buffer = buffer;
    mark.is_global = buffer >= plain::first_global;
    mark.writes = it.is != plain::sort::load && buffer != plain::copied_buffer;
    mark.is_atomic = it.is == plain::sort::atomic;
    mark.is_async = it.is == plain::sort::copy;
    mark.elements = {by_coordinates_ ? 1 : 0, 2, 1, 4};
    marks_.push_back(mark);
  }

  int lower(detail::job& task, const plain::formula& it) {
    static const std::map<std::string, operation> operations = {
        {"+", operation::add},          {"-", operation::subtract},     {"*", operation::multiply},
        {"/", operation::divide},       {"%", operation::remainder},    {"&", operation::bit_and},
        {"|", operation::bit_or},       {"^", operation::bit_xor},      {"==", operation::equal},
        {"!=", operation::not_equal},   {"<", operation::less},         {">", operation::greater},
        {">>", operation::shift_right}, {"&&", operation::logical_and}, {"||", operation::logical_or},
        {"min", operation::min},        {"<<", operation::shift_left}};
    if (it.op == "t" || it.op == "b" || it.op == "g")
      return task.node_of(it.op == "t"   ? detail::builtin::tx
                          : it.op == "b" ? detail::builtin::bx
                                         : detail::builtin::grid_dim_x);
    if (it.operands.empty()) return it.op.empty() ? task.number(it.constant) : nodes_[it.op[0]];
    const int first = lower(task, it.operands[0]);
    if (it.op == "table") return task.call(0, task.binary(operation::argument, first, task.number(0)));
    return task.binary(operations.at(it.op), first, lower(task, it.operands[1]));
  }

  const plain::kernel& kernel_;
  bool by_coordinates_;
  std::vector<races::mark> marks_;
  std::deque<detail::job> jobs_;
  std::vector<const plain::statement*> around_;
  std::vector<races::symbol_use> uses_;
  std::map<std::string, int> ids_;
  std::map<char, int> nodes_;
};

template <class State>
auto search(const races::outline& kernel) {
  State state{};
  while (!state.done) state = races::search_on(kernel, state);
  return state.found;
}

}  // namespace race_tests

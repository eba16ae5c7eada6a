// Traces the blocks of a sequence whose values are bound.
//
// A long loop is sampled by two windows of iterations, a quarter and three quarters of the way through. Its first and
// last iterations are also run, to find its range of addresses.
#pragma once

#include <coalesce/engine/count/request_cursor.hpp>
#include <coalesce/forecast/kernel_builder.hpp>

namespace coalescing::detail::forecasting {

class kernel_tracer {
 public:
  int step_in_hand = 0;  // for an error to name

  explicit kernel_tracer(const described_kernel& kernel) : kernel_(kernel) {
    for (const auto& task : kernel.jobs) cursors_.push_back(std::make_unique<request_cursor>(*task));
  }

  block_trace trace(integer block, bool global, integer most_requests) {
    const job& first = *kernel_.jobs[0];
    const integer warps = ceil_divide(first.block.x * first.block.y * first.block.z, first.warp_size);
    global_ = global;
    for (integer& turns = most_turns_[global ? 1 : 0];; turns /= 2) {
      out_ = {};
      for (warp_ = 0; warp_ < warps; ++warp_) {
        for (const auto& it : cursors_) move_to(*it, block);
        round_ = 0;
        round_with_indices_ = -1;
        requests_left_ = turns == 1 ? infinity : most(96, most_requests / warps);
        walk(kernel_.body, 1, true);
        if (requests_left_ < 0) break;
      }
      if (warp_ == warps) return std::move(out_);
    }
  }

 private:
  // The compiler unrolls a loop of run-time length by 8, and the remainder iterations wait for their loads one by one.
  // In a loop of fixed length, as many loads are in flight as there are spare registers.
  static constexpr integer unrolled_turns = 8;
  static constexpr integer loads_in_flight = 16;

  void move_to(request_cursor& at, integer block) const {
    integer warp = warp_;
    for (int axis = 0; axis < 3; ++axis) {
      for (const auto& [leaf, rest] : {std::pair(at.task.existing(along(builtin::bx, axis)), &block),
                                       std::pair(at.task.warp_digits[axis], &warp)}) {
        const int variable = at.task.variable_of(leaf);
        if (variable < 0) continue;
        const integer count = at.task.variables[variable].values.count;
        at.set_turn(variable, *rest % count);
        *rest /= count;
      }
    }
  }

  request_cursor& cursor(int site) { return *cursors_[static_cast<std::size_t>(site)]; }
  bool is_wanted(int site) const {
    return (kernel_.sites[static_cast<std::size_t>(site)].space == space::global) == global_;
  }

  int variable_of(std::pair<int, int> counter) {
    const bound_job& task = cursor(counter.first).task;
    return task.variable_of(counter.second == pieces_of_an_element ? task.piece : task.named[counter.second].turn);
  }

  bool is_range(std::pair<int, int> counter) {
    return counter.second != pieces_of_an_element && cursor(counter.first).task.named[counter.second].running >= 0;
  }

  /// The largest trip count of any lane of this warp, found by exponential search and then bisection.
  integer count_turns(const kernel_part& loop) {
    integer count = 0;
    for (const std::pair<int, int>& counter : loop.counters) {
      request_cursor& at = cursor(counter.first);
      const int variable = variable_of(counter);
      if (!is_range(counter)) return variable < 0 ? 1 : at.task.variables[variable].values.count;
      step_in_hand = kernel_.steps[static_cast<std::size_t>(counter.first)];
      const auto runs = [&](integer turn) {
        at.set_turn(variable, turn);
        return at.is_running(counter.second);
      };
      integer step = 1;
      for (; runs(count + step - 1); step *= 2) count += step;
      while ((step /= 2) != 0) count += runs(count + step - 1) ? step : 0;
      at.set_turn(variable, 0);
    }
    return count;
  }

  void walk(const std::vector<kernel_part>& parts, double weight, bool is_unrolled) {
    for (const kernel_part& it : parts) {
      if (requests_left_ < 0) return;
      if (it.is == kernel_part::kind::barrier) ++round_;
      if (it.is == kernel_part::kind::barrier && warp_ == 0) out_.barriers += weight;
      if (it.is == kernel_part::kind::instruction && is_wanted(it.site))
        add_request(it.site, {warp_, round_, is_unrolled, weight});
      if (it.is == kernel_part::kind::loop) walk_loop(it, weight);
    }
  }

  void walk_loop(const kernel_part& loop, double weight) {
    if (global_ &&
        std::none_of(loop.counters.begin(), loop.counters.end(), [this](auto it) { return is_wanted(it.first); }))
      return;
    const integer count = count_turns(loop);
    if (count == 0) return;
    const bool is_fixed = !is_range(loop.counters[0]);
    const auto take = [&](integer turn, double turn_weight) {
      for (const std::pair<int, int>& counter : loop.counters)
        if (variable_of(counter) >= 0) cursor(counter.first).set_turn(variable_of(counter), turn);
      walk(loop.body, turn_weight, is_fixed);
    };
    const integer taken = weight == 0 ? 0 : least(count, most_turns_[global_ ? 1 : 0]);
    const integer stretches = taken < count && taken >= 32 ? 2 : 1;
    for (integer i = 0; i < taken && requests_left_ >= 0; ++i) {
      const integer length = taken / stretches;
      const integer start =
          least((2 * (i / length) + 1) * count / (2 * stretches) / length * length, (count - length) / length * length);
      const bool waits = is_fixed ? i % loads_in_flight == 0 && i != 0
                                  : i != 0 && (i % unrolled_turns == 0 || i >= taken - taken % unrolled_turns);
      round_ += waits ? 1 : 0;
      take(start + i % length, weight * static_cast<double>(count) / static_cast<double>(taken));
    }
    if (taken < count && global_) take(count - 1, 0);
    if (taken < count && global_) take(0, 0);
    for (const std::pair<int, int>& counter : loop.counters)
      if (variable_of(counter) >= 0) cursor(counter.first).set_turn(variable_of(counter), 0);
  }

  void add_request(int number, moment when) {
    --requests_left_;
    ++out_.steps;
    request_cursor& at = cursor(number);
    const bound_job& task = at.task;
    step_in_hand = kernel_.steps[static_cast<std::size_t>(number)];
    if (!at.locate()) return;
    // Indices from memory must have arrived before the loads that use them can start.
    const bool has_indices = (task.nodes[task.address].variables & task.from_arrays) != 0;
    if (has_indices && global_ && !kernel_.sites[static_cast<std::size_t>(number)].writes() &&
        round_with_indices_ != round_)
      when.round = round_with_indices_ = ++round_;
    request& asked = at.addresses();
    asked.width = task.rule.width;
    out_.add(number, kernel_.sites[static_cast<std::size_t>(number)], when, asked,
             when.weight == 0 ? cost{} : cost_under(task.rule, asked, false));
  }

  const described_kernel& kernel_;
  std::vector<std::unique_ptr<request_cursor>> cursors_;
  integer most_turns_[2] = {64,
                            256};  // of one loop, on chip and in global memory; halved until a block is small enough
  block_trace out_;
  bool global_ = true;
  int warp_ = 0, round_ = 0, round_with_indices_ = -1;
  integer requests_left_ = 0;
};

}  // namespace coalescing::detail::forecasting

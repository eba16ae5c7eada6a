// A kernel as a tree of loops around instructions, each with its bound job.
#pragma once

#include <coalesce/engine/count/bound_job.hpp>
#include <coalesce/forecast/trace.hpp>

#include <memory>

namespace coalescing::detail::forecasting {

/// An instruction, a barrier, or a loop around such parts.
struct kernel_part {
  enum class kind { instruction, barrier, loop };
  kernel_part::kind is;
  int site = 0;
  std::vector<std::pair<int, int>> counters{};  // of a loop: each site within it, and its named variable there
  std::vector<kernel_part> body{};
};

struct described_kernel {
  std::vector<traced_site> sites;
  std::vector<std::unique_ptr<bound_job>> jobs;  // of each site
  std::vector<int> steps;                        // likewise
  std::vector<kernel_part> body;
};

/// In place of a named variable's number: the pieces in which an element is moved.
inline constexpr int pieces_of_an_element = -1;

// A loop counter is identified by its index among the symbols of its sequence. These are special values of that index.
inline constexpr int no_counter = -1;
inline constexpr int own_counter = -2;  // of one instruction, such as that over an array in a record

class kernel_builder {
 public:
  void add_barrier() { open_.back().part.body.push_back({kernel_part::kind::barrier}); }
  void begin_loop(int counter) { open_.push_back({counter, {kernel_part::kind::loop}}); }

  void end_loop() {
    kernel_part loop = std::move(open_.back().part);
    open_.pop_back();
    if (!loop.counters.empty()) open_.back().part.body.push_back(std::move(loop));
  }

  /// Begins the loops of a step that are not around it already, and returns how many they are.
  int begin_loops(const std::vector<int>& counters) {
    const std::size_t before = open_.size();
    for (const int counter : counters)
      if (counter >= 0 && find_loop(counter) == nullptr) begin_loop(counter);
    return static_cast<int>(open_.size() - before);
  }

  /// `counters` has an entry for each of the job's named variables.
  void add_site(int step, const traced_site& it, std::unique_ptr<bound_job> task, const std::vector<int>& counters) {
    const int number = static_cast<int>(kernel_.sites.size());
    kernel_part part{kernel_part::kind::instruction, number};
    const auto wrap = [&](int named) { part = {kernel_part::kind::loop, 0, {{number, named}}, {std::move(part)}}; };
    if (task->variable_of(task->piece) >= 0) wrap(pieces_of_an_element);
    int named = 0;
    for (const int counter : counters) {
      if (open_loop* const loop = counter < 0 ? nullptr : find_loop(counter)) {
        loop->part.counters.emplace_back(number, named);
      } else if (counter != no_counter) {
        wrap(named);
      }
      ++named;
    }
    open_.back().part.body.push_back(std::move(part));
    kernel_.sites.push_back(it);
    kernel_.jobs.push_back(std::move(task));
    kernel_.steps.push_back(step);
  }

  described_kernel finish() && {
    kernel_.body = std::move(open_[0].part.body);
    return std::move(kernel_);
  }

 private:
  struct open_loop {
    int counter;
    kernel_part part;
  };

  open_loop* find_loop(int counter) {
    const auto found =
        std::find_if(open_.begin(), open_.end(), [&](const open_loop& it) { return it.counter == counter; });
    return found == open_.end() ? nullptr : &*found;
  }

  described_kernel kernel_;
  std::vector<open_loop> open_{{no_counter, {kernel_part::kind::loop}}};
};

}  // namespace coalescing::detail::forecasting

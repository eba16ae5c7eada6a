// Holds the search for races against a plain simulation, on generated kernels. COALESCE_SEEDS=first:count runs others.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>

#include "generator.hpp"

namespace {

namespace detail = coalescing::detail;
namespace races = detail::races;
using detail::operation;

/// Builds a kernel's outline by hand, as the library does from a sequence's type.
class outliner {
 public:
  std::vector<races::mark> marks;

  explicit outliner(const plain::kernel& kernel) : kernel_(kernel) { add(kernel.body); }

 private:
  void add(const std::vector<plain::statement>& body) {
    for (const plain::statement& it : body) {
      races::mark mark{};
      if (it.is <= plain::sort::atomic) {
        mark = {races::mark_kind::instruction, job_for(&it), it.step, it.buffer, it.is != plain::sort::load,
                it.is == plain::sort::atomic,  false};
      } else if (it.is <= plain::sort::sync_threads) {
        mark.kind = it.is == plain::sort::sync_warp ? races::mark_kind::sync_warp : races::mark_kind::sync_threads;
      } else {
        loops_.push_back(&it);
        mark.kind = races::mark_kind::loop_begin;
        if (it.is != plain::sort::any_loop) mark.code = job_for(nullptr);
        marks.push_back(mark);
        add(it.body);
        loops_.pop_back();
        mark = {};
        mark.kind = races::mark_kind::loop_end;
      }
      marks.push_back(mark);
    }
  }

  /// Of an access, or else of the innermost loop.
  races::named_job job_for(const plain::statement* access) {
    detail::job& task = jobs_.emplace_back();
    races::named_job code{&task, {}, true};
    const auto rule = detail::rule_for(coalescing::sm_90.rules, coalescing::space::shared, coalescing::op::load,
                                       access == nullptr ? 4 : access->width, 0);
    detail::begin_job(task, rule, "", 32, {kernel_.threads, 1, 1}, detail::grid_kind::any, {1, 1, 1});
    const auto declared = [&](char name, races::symbol_kind kind) {
      code.uses[task.named_count - 1] = {kind, name, 1};
      return nodes_[name] = task.named[task.named_count - 1].value;
    };
    task.add_variable('n', {0, 1, kernel_.largest_n + 1}, detail::role::unknown);
    const int n = declared('n', races::symbol_kind::param);
    for (const plain::statement* loop : loops_) {
      if (loop->is == plain::sort::any_loop) continue;
      loop->is == plain::sort::fixed_loop
          ? task.add_variable(loop->counter, {0, 1, loop->turns}, detail::role::counted)
          : task.add_range(loop->counter, task.number(0), task.binary(operation::divide, n, task.number(32)),
                           task.number(1));
      declared(loop->counter, races::symbol_kind::loop);
    }
    if (access == nullptr) return code;
    nodes_['t'] = task.node_of(detail::builtin::tx);
    nodes_['b'] = task.node_of(detail::builtin::bx);
    for (const char own : {'j', 'r', 'd'}) {
      if (!access->uses(own)) continue;
      own == 'r' ? task.add_range(own, nodes_['t'], n, task.number(kernel_.threads))
                 : task.add_variable(own, {0, 1, own == 'j' ? plain::own_turns : plain::data_values},
                                     own == 'j' ? detail::role::counted : detail::role::data);
      declared(own, own == 'd' ? races::symbol_kind::data : races::symbol_kind::loop);
    }
    task.add_callee({&detail::call_through<detail::table_callee<plain::table>>::call, nullptr, {0, 7}, 8});
    task.set_address(task.scale(lower(task, access->index), access->width), 1, access->width, 0);
    task.finish(lower(task, access->guard));
    REQUIRE_FALSE(task.full);
    return code;
  }

  int lower(detail::job& task, const plain::formula& it) {
    static const std::map<std::string, operation> operations = {
        {"+", operation::add},          {"-", operation::subtract},     {"*", operation::multiply},
        {"/", operation::divide},       {"%", operation::remainder},    {"&", operation::bit_and},
        {"|", operation::bit_or},       {"^", operation::bit_xor},      {"==", operation::equal},
        {"!=", operation::not_equal},   {"<", operation::less},         {">", operation::greater},
        {">>", operation::shift_right}, {"&&", operation::logical_and}, {"||", operation::logical_or},
        {"min", operation::min}};
    if (it.operands.empty()) return it.op.empty() ? task.number(it.constant) : nodes_[it.op[0]];
    const int first = lower(task, it.operands[0]);
    if (it.op == "table") return task.call(0, task.binary(operation::argument, first, task.number(0)));
    return task.binary(operations.at(it.op), first, lower(task, it.operands[1]));
  }

  const plain::kernel& kernel_;
  std::deque<detail::job> jobs_;
  std::vector<const plain::statement*> loops_;
  std::map<char, int> nodes_;
};

/// Under some numbers of turns for the loops that have no counter.
template <class Wanted>
bool simulation_races(const plain::kernel& kernel, long long n, long long block, Wanted wanted) {
  const auto free_loops = std::count_if(kernel.body.begin(), kernel.body.end(),
                                        [](const plain::statement& it) { return it.is == plain::sort::any_loop; });
  for (const int turns : {2, 0, 2 + 8, 0 + 8})
    if (turns < 1 << 2 * free_loops && plain::simulation(kernel, n, block, turns).has_race(wanted)) return true;
  return false;
}

template <class Wanted>
bool any_simulation_races(const plain::kernel& kernel, Wanted wanted) {
  for (const long long n : {0, 7, 32, 65, 70, 134})
    if (n <= kernel.largest_n && simulation_races(kernel, n, n / 65, wanted)) return true;
  return false;
}

races::answer check_seed(unsigned seed) {
  INFO("seed ", seed);
  const plain::kernel kernel = plain::kernel_generator(seed).generate();
  const outliner outline(kernel);
  races::search_state state{};
  while (!state.done) state = races::search_on({outline.marks.data(), static_cast<int>(outline.marks.size())}, state);
  const races::finding& found = state.found;
  if (found.has_race == races::answer::no) CHECK_FALSE(any_simulation_races(kernel, [](auto...) { return true; }));
  if (found.has_race != races::answer::yes) return found.has_race;
  CHECK(simulation_races(kernel, found.first.value_of('n'), found.block.x,
                         [&](long long word, const plain::touch& a, const plain::touch& b) {
                           return word == found.byte / 4 && a.step == found.first.step && b.step == found.second.step &&
                                  a.thread == found.first.thread && b.thread == found.second.thread;
                         }));
  if (found.within_a_warp)
    CHECK_FALSE(any_simulation_races(kernel, [](long long, const plain::touch& a, const plain::touch& b) {
      return a.thread / 32 != b.thread / 32;
    }));
  return found.has_race;
}

}  // namespace

TEST_CASE("no race is missed, and each that is reported happens") {
  unsigned first = 0;
  unsigned count = 400;
  const char* const chosen = std::getenv("COALESCE_SEEDS");
  if (chosen != nullptr) REQUIRE(std::sscanf(chosen, "%u:%u", &first, &count) == 2);
  unsigned answers[3] = {};
  for (unsigned seed = first; seed < first + count; ++seed) {
    const races::answer found = check_seed(seed);
    ++answers[static_cast<int>(found)];
    if (found == races::answer::unknown && chosen != nullptr) std::printf("not proved: %u\n", seed);
  }
  std::printf("%u kernels: %u proved, %u refuted, %u not proved\n", count, answers[0], answers[1], answers[2]);
  if (chosen == nullptr) CHECK((answers[0] > count / 5 && answers[1] > count / 5 && answers[2] <= count / 20));
}

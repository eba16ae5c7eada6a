// A sliced program in executable form: its steps in one array, and its variables allocated to as few rows as possible.
#pragma once

#include <coalesce/audit/code/slice.hpp>

namespace coalescing::detail::auditing {

class executable {
 public:
  const control_flow& flow;
  std::vector<step> steps;      // whose variables are now rows
  std::vector<int> first_step;  // of each instruction, and past the last
  std::vector<memory_access> accesses;
  std::vector<row> constants;
  std::vector<int> row_of;  // each variable; -1 if it is not used
  int row_count = 0;

  // Features of the kernel, so that a run can skip the work for those that it lacks.
  bool touches_shared = false, uses_asynchronous_proxy = false;
  bool has_flags = false, has_shared_flags = false;  // an atomic read can reach an address or a branch
  bool hides_wmma = false;  // its loads and stores are for the whole warp, which only line information shows

  /// If `leaner`, a slice for fewer stores, is given, a volatile load counts as deciding only if it does so in that
  /// slice.
  executable(const listing& text, const control_flow& its_flow, step_program code, const std::set<int>& wanted_stores,
             const executable* leaner, bool keeps_detours)
      : flow(its_flow) {
    const slicer sliced(text, flow, code, wanted_stores, keeps_detours);
    std::vector<int> readers(code.variable_count);
    for (const std::vector<step>& of_instruction : code.steps)
      for (const step& it : of_instruction)
        for (const int in : it.in)
          if (in >= 0) ++readers[in];

    for (std::vector<step>& of_instruction : code.steps) {
      drop_copies(of_instruction, readers);
      first_step.push_back(static_cast<int>(steps.size()));
      steps.insert(steps.end(), of_instruction.begin(), of_instruction.end());
    }
    first_step.push_back(static_cast<int>(steps.size()));
    step& end = steps.emplace_back(builder::step_that(action::exit));  // in case the code runs off its end
    end.instruction = flow.size() - 1;
    end.in = {-static_cast<int>(code.constants.size())};  // the slicer's last constant, which is true
    accesses = std::move(code.accesses);
    constants = std::move(code.constants);
    for (row& it : constants) it.same = every_lane;
    assign_rows(readers);
    for (std::size_t index = 0; index < accesses.size(); ++index) {
      memory_access& it = accesses[index];
      it.decides = it.scope != atomic_scope::none && it.needs_values && it.atomic != atomic_kind::spin &&
                   !it.may_be_narrower && (leaner == nullptr || !it.is_volatile || leaner->accesses[index].decides);
      it.is_only_for_time = keeps_detours && !leaner->accesses[index].needs_values;
      touches_shared = touches_shared || it.may_touch(memory_kind::shared);
      uses_asynchronous_proxy = uses_asynchronous_proxy || it.is_asynchronous_proxy();
      has_flags = has_flags || it.decides;
      has_shared_flags = has_shared_flags || (it.decides && it.may_touch(memory_kind::shared));
    }
    hides_wmma = std::any_of(text.instructions.begin(), text.instructions.end(), [](const sass_instruction& it) {
      return is_one_of(it.opcode, "HMMA IMMA DMMA BMMA") && it.lines->empty();
    });
  }

  /// The step at which a path waits, given the instruction that it will go on with.
  const step& last_step_before(int next) const { return steps[first_step[next] - 1]; }

  /// Whether the run has to know what is stored in a kind of memory.
  bool depends_on(memory_kind memory) const {
    return std::any_of(accesses.begin(), accesses.end(), [memory](const memory_access& it) {
      const bool is_copy_end = is_copy(it.operation) && memory == memory_kind::shared;
      return it.may_touch(memory) && !it.is_read_only &&
             ((it.needs_values && !is_copy_end) || (it.has_data && memory == memory_kind::shared));
    });
  }

 private:
  /// Copy coalescing: `t = a + b; R2 = t` becomes `R2 = a + b`, unless something else reads t, or reads R2 in between.
  static void drop_copies(std::vector<step>& all, const std::vector<int>& readers) {
    const auto uses = [](const std::vector<int>& list, int variable) {
      return std::count(list.begin(), list.end(), variable) != 0;
    };
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (all[at].function != copying().function) continue;
      const int from = all[at].in[0], to = all[at].out[0];
      if (from < variables::count || readers[from] != 1) continue;
      for (std::size_t earlier = at; earlier-- > 0 && !uses(all[earlier].out, to);) {
        if (uses(all[earlier].out, from)) {
          std::replace(all[earlier].out.begin(), all[earlier].out.end(), from, to);
          all.erase(all.begin() + static_cast<std::ptrdiff_t>(at--));
          break;
        }
        if (uses(all[earlier].in, to)) break;
      }
    }
  }

  /// A temporary lives only between two labels, so its row is free after its last reader in the order of the code.
  void assign_rows(std::vector<int>& readers) {
    row_of.assign(readers.size(), -1);
    std::vector<int> free_rows;
    const auto row_for = [&](int variable) {
      if (row_of[variable] >= 0) return row_of[variable];
      if (variable < variables::count || free_rows.empty()) return row_of[variable] = row_count++;
      row_of[variable] = free_rows.back();
      free_rows.pop_back();
      return row_of[variable];
    };
    for (step& it : steps) {
      for (int& out : it.out) out = out < 0 ? out : row_for(out);
      for (int& in : it.in) {
        if (in < 0) continue;
        const int variable = std::exchange(in, row_for(in));
        if (variable >= variables::count && --readers[variable] == 0) free_rows.push_back(in);
      }
    }
  }
};

}  // namespace coalescing::detail::auditing

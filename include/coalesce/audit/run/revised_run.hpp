// Runs a launch for one purpose, and again whenever one of the run's assumptions has to be revised.
#pragma once

#include <coalesce/audit/code/idioms.hpp>
#include <coalesce/audit/code/translate.hpp>
#include <coalesce/audit/run/block.hpp>

namespace coalescing::detail::auditing {

/// A kernel's steps before slicing, which all runs of a launch start from.
struct translated_kernel {
  const environment& around;
  const listing& text;
  step_program code;
  control_flow flow;

  translated_kernel(const environment& its_environment, const listing& its_text)
      : around(its_environment), text(its_text), code(translate(around, text)), flow(text, code) {
    idiom_finder(text, flow, code).apply();
    link_products(text, register_uses(text, flow, code), code);
  }

  void want_all_stores(assumptions& assumed) const {
    for (const memory_access& it : code.accesses) assumed.wanted_stores.insert(it.instruction);
  }
};

struct revised_run {
  assumptions assumed;
  std::optional<executable> code;
  const executable* leaner = nullptr;  // that of the counting run, if this is another
  std::vector<char> uses;              // of each buffer, as `revisions::use`
  bool keeps_detours = false;

  /// Calls `attempt(context)` until that needs no revision.
  template <class Attempt>
  void repeat(const translated_kernel& source, run_purpose why, Attempt attempt) {
    constexpr int slices_before_computing_all = 12;
    std::set<int> sliced_for;
    for (int slices = 0;;) {
      if (!code || sliced_for != assumed.wanted_stores) {
        if (++slices == slices_before_computing_all) source.want_all_stores(assumed);
        code.emplace(source.text, source.flow, source.code, sliced_for = assumed.wanted_stores, leaner, keeps_detours);
      }
      revisions revised(assumed, source.around.buffers.size());
      touched_bytes touched;
      const bool has_rivals = source.around.clusters.count() > 1 && why != run_purpose::results;
      attempt(run_context{source.around, *code, why, assumed, revised, has_rivals ? &touched : nullptr});
      uses = revised.uses();
      if (!revised.are_needed()) return;
      assumed = revised.revised();
    }
  }
};

/// What can be said only once all clusters have run.
inline void close_questions(const run_context& context, tallies& found) {
  if (context.touched != nullptr && context.touched->is_full())
    found.leave_open(subject::races, 0, {doubt::reason::too_large, 0});
  const std::vector<char> uses = context.revised.uses();
  for (const auto& [key, where] : found.scattered) {
    const auto [buffer, kind] = key;
    line_mask used[touch_kinds] = {};  // a bit stands for each whole buffer
    for (std::size_t index = 0; index < uses.size(); ++index)
      for (int other = 0; other < touch_kinds && (buffer < 0 || index == static_cast<std::size_t>(buffer)); ++other)
        used[other] |= static_cast<unsigned>(uses[index] >> other & 1);
    for (const auto& [other, unused] : found.scattered)
      if (buffer < 0 || other.first < 0 || other.first == buffer) used[other.second] = 1;
    if (conflicting(used, static_cast<touch_kind>(kind)) != 0)
      found.leave_open(subject::races, where.first, where.second);
  }
}

}  // namespace coalescing::detail::auditing

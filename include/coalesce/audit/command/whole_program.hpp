// coalesce-audit --run, and the audit of a recording that it wrote.
#pragma once

#include <coalesce/audit/command/conclude.hpp>
#include <coalesce/audit/program/replay.hpp>
#include <coalesce/audit/program/report.hpp>
#include <coalesce/audit/program/session.hpp>
#include <coalesce/audit/program/setup.hpp>

namespace coalescing::detail::auditing::programs {

/// Each launch is audited as it comes if the pattern matches it at all. `keep_closest` then narrows the choice.
inline void set_picks(const options& given, program_state& state) {
  state.is_picked = [pattern = given.kernel, known = std::map<std::string, bool>()](const std::string& symbol) mutable {
    if (pattern && known.count(symbol) == 0) known[symbol] = closeness(symbol, demangled(symbol), *pattern) != 0;
    return !pattern || known[symbol];
  };
}

inline void keep_closest(const options& given, launch_log& log) {
  if (!given.kernel) return;
  const auto closeness_of = [&](const std::string& symbol) {
    return closeness(symbol, demangled(symbol), *given.kernel);
  };
  int best = 0;
  for (const distinct_launch& it : log.distinct) best = std::max(best, closeness_of(it.found.symbol));
  log.unpick([&](const std::string& symbol) { return closeness_of(symbol) != best; });
}

/// Whether every launch that the program makes on a GPU has been seen, as far as can be told.
inline bool ran_to_its_end(const program_state& state) {
  return !state.end || (state.end->stopped.empty() && WIFEXITED(state.end->status));
}

inline exit_status conclude_program(const options& given, std::optional<baseline> accepted, const program_state& state,
                                    std::ostream& out, std::ostream& errors) {
  audit_results results;
  for (const distinct_launch& it : state.log.distinct) {
    if (!it.is_picked) continue;
    source_line& definition = results.launches.emplace_back(audited_launch{it.found, {}, it.count}).found.definition;
    if (definition.file.empty()) definition = {given.input, 0};  // SARIF needs a file for code without lines
  }
  const auto doubt = [&results](const std::string& phrase, const std::string& message) {
    results.omitted.push_back(phrase);
    results.doubts.push_back({{}, message + ". To let that pass, --accept program", false, "program"});
  };
  results.is_complete = ran_to_its_end(state);
  if (!results.is_complete) doubt("any later launches", "the program " + end_phrase(*state.end));
  if (state.misled && state.misled->from_launch <= state.log.launches) {
    const std::string first = "launch " + std::to_string(state.misled->from_launch);
    doubt("whether a GPU gets the same launches from " + first + " on",
          "the program may have been misled from " + first + " on");
  }
  long long skipped = 0;
  for (const auto& [key, count] : state.skipped) skipped += count;
  if (skipped != 0) doubt(counted_launches(skipped) + " more", "not every launch was audited");

  const program_report report(state);
  if (given.wants_json || !given.settings.descriptions)
    results.write_report = [&](const std::vector<std::vector<gate_failure>>& failures,
                               const std::vector<gate_failure>& of_program) {
      given.wants_json ? report.write_json(out, failures, of_program) : void(out << report.text(given.level));
    };
  return conclude(given, std::move(accepted), results, out, errors);
}

inline exit_status audit_recording(const options& given, std::optional<baseline> accepted, const std::string& text,
                                   const std::vector<kernel>& kernels, std::ostream& out, std::ostream& errors) {
  recording_file recorded(text, given.table);
  program_state state(given.settings);
  set_picks(given, state);
  progress_printer progress(state, errors);
  state.log.settings.progress = std::ref(progress);
  replay(recorded, kernels, state);
  keep_closest(given, state.log);
  const auto is_audited = [](const distinct_launch& it) { return it.is_picked && it.request.code != nullptr; };
  if (std::none_of(state.log.distinct.begin(), state.log.distinct.end(), is_audited))
    throw audit_error("no row of " + in_quotes(given.table) + " is for " +
                      in_quotes(given.kernel.value_or("a kernel of " + given.input)));
  return conclude_program(given, std::move(accepted), state, out, errors);
}

/// A GPU is used if there is one, unless --arch names another.
inline void choose_device(const options& given, program_state& state) {
  const std::string& named = given.settings.architecture;
  if (!named.empty() && (!starts_with(named, "sm_") || suitability(named, named) == 0))
    throw audit_error(in_quotes(named) + " is no architecture from " + sm_name(oldest_architecture) + " to " +
                      sm_name(newest_architecture));
  const int real = given.avoids_gpu ? 0 : architecture_of_gpu();
  state.has_gpu = real >= oldest_architecture && (named.empty() || architecture_in(named) == real);
  state.architecture = state.has_gpu ? real : named.empty() ? measured_architecture : architecture_in(named);
  state.gpu_name = given.settings.gpu ? given.settings.gpu->name : "";
}

inline program_end run_program(const options& given, program_state& state, std::ostream& errors) {
  const environment_variables variables = environment_for(state.has_gpu);
  std::vector<std::string> command = given.program_arguments;
  command.insert(command.begin(), given.input);
  std::optional<temporary_folder> folder;
  if (const std::string& named = given.settings.architecture; is_source(given.input))
    command[0] = compile_program(given.input, named.empty() ? sm_name(state.architecture) : named, given.compiler_flags,
                                 folder.emplace().path());
  return session(state, static_cast<double>(given.timeout), errors)
      .run(command, variables, given.wants_json || given.settings.descriptions);
}

inline exit_status audit_program(const options& given, std::optional<baseline> accepted, std::ostream& out,
                                 std::ostream& errors) {
  const interruptions counted_signals;
  program_state state(given.settings);
  set_picks(given, state);
  choose_device(given, state);
  if (given.computes_all) state.budget = results_budget::unlimited();
  if (!given.new_launches.empty()) state.log.pages.emplace();
  state.end = run_program(given, state, errors);
  keep_closest(given, state.log);

  if (state.log.picked.empty() && state.skipped.empty() && state.failure.empty())
    state.failure = (state.log.launches == 0 ? in_quotes(given.input) + " launched no kernel"
                                             : "none of the " + counted_launches(state.log.launches) + " is of " +
                                                   in_quotes(*given.kernel)) +
                    ". The program " + end_phrase(*state.end);
  if (state.log.picked.empty() && !state.failure.empty()) throw audit_error(state.failure);
  const exit_status status = conclude_program(given, std::move(accepted), state, out, errors);
  if (!state.failure.empty()) throw audit_error(state.failure);
  if (given.new_launches.empty()) return status;
  if (!ran_to_its_end(state) && fs::exists(given.new_launches))
    throw audit_error(in_quotes(given.new_launches) + " was not replaced, because the program " +
                      end_phrase(*state.end));
  replace_file(given.new_launches, as_recording(state.log));
  return status;
}

}  // namespace coalescing::detail::auditing::programs

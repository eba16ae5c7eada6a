// From audited launches to the command's verdict, its output and its files.
#pragma once

#include <coalesce/audit/command/baseline.hpp>
#include <coalesce/audit/command/options.hpp>
#include <coalesce/audit/output/html.hpp>
#include <coalesce/audit/output/sarif.hpp>

#include <ostream>

namespace coalescing::detail::auditing {

enum exit_status { passed = 0, failed = 1, bad_input = 2 };

struct audit_results {
  std::vector<audited_launch> launches;
  std::vector<fs::path> files_read;  // besides those that the options name
  std::vector<std::string> omitted;  // what was not audited at all, as phrases that follow "Not checked:"

  // Of a whole program.
  std::vector<gate_failure> doubts;  // which fail a gate
  bool is_complete = true;           // or else no baseline is written
  /// Takes the place of the report launch by launch. It gets the failures of each launch, and those of the program.
  std::function<void(const std::vector<std::vector<gate_failure>>&, const std::vector<gate_failure>&)> write_report;
};

inline bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolved = [&](const fs::path& it) { return fs::weakly_canonical(fs::absolute(it), ignored); };
  return !a.empty() && !b.empty() && (fs::equivalent(a, b, ignored) || resolved(a) == resolved(b));
}

/// Refuses an output that would replace an input, a source or another output.
inline void check_outputs(const options& given, const audit_results& results) {
  std::set<fs::path> inputs(results.files_read.begin(), results.files_read.end());
  inputs.insert({given.input, given.table});
  inputs.insert(given.program_arguments.begin(), given.program_arguments.end());
  for (const audited_launch& launch : results.launches) {
    inputs.insert(launch.found.definition.file);
    for (const audited_instruction& it : launch.found.instructions)
      for (const source_line& line : it.lines) inputs.insert({line.file, line.helper_file});
  }
  const std::pair<std::string, fs::path> outputs[] = {{"--write-baseline", given.new_baseline},
                                                      {"--sarif", given.sarif},
                                                      {"--html", given.html},
                                                      {"--write-launches", given.new_launches}};
  for (const auto& output : outputs) {
    const fs::path& path = output.second;
    const auto refuse = [&](const std::string& what) {
      throw audit_error(output.first + " would overwrite " + in_quotes(path.string()) + ", which is " + what);
    };
    std::error_code ignored;
    const bool exists = fs::exists(path, ignored);
    if (exists && !fs::is_regular_file(path, ignored)) continue;
    if (exists &&
        is_one_of(fs::canonical(path).extension().string(), ".cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .inl .py"))
      refuse("a source file");
    for (const fs::path& input : inputs)
      if (is_same_file(path, input)) refuse("an input");
    if (&output != outputs && is_same_file(path, given.baseline)) refuse("the baseline");
    for (const auto* other = outputs; other != &output; ++other)
      if (is_same_file(path, other->second)) refuse("also the file of " + other->first);
  }
}

/// Without budgets or a baseline, only faults fail.
inline std::vector<gate_failure> judge(const options& given, std::optional<baseline>& accepted,
                                       const audited_launch& launch, bool is_complete) {
  if (given.has_budgets) return failures_of(launch.found, given.gate);
  if (!accepted)
    return given.new_baseline.empty() || !is_complete ? fault_failures(launch.found) : std::vector<gate_failure>{};
  return not_accepted(given.gate, {sampling_failures(launch.found), accepted->regressions(launch)});
}

/// Only a run of a whole table, or of a whole program, knows that the file's other launches are gone.
inline std::string new_baseline_of(const options& given, const std::vector<audited_launch>& launches) {
  baseline today;
  for (const audited_launch& it : launches) today.accept(it, given.gate);
  std::error_code ignored;
  if ((given.kernel || given.grid) && fs::is_regular_file(given.new_baseline, ignored))
    if (const std::string old = read_file(given.new_baseline); !old.empty())
      today.keep_others({old, given.new_baseline});
  return today.json();
}

inline std::string results_as_json(const std::vector<launch_findings>& launches,
                                   const std::vector<std::vector<gate_failure>>& failures) {
  json_list all;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const auto write = [](const gate_failure& it) { return json_at(it.at).text("message", it.message).object(); };
    all.add(as_json(launches[i]).add("failures", json_array(failures[i], write)).object());
  }
  return json_list().number("version", 1).add("launches", all.array()).object() + "\n";
}

inline std::string results_as_text(const options& given, const std::vector<launch_findings>& launches) {
  std::vector<std::string> parts;
  for (const launch_findings& it : launches)
    parts.push_back(given.settings.descriptions ? descriptions_as_text(it) : as_text(it, given.level));
  return given.settings.descriptions ? descriptions_preamble + joined(parts, "") : joined(parts, "\n");
}

/// What was not checked in any launch, and in how many.
inline std::string not_checked_sentence(const audit_results& results) {
  std::map<std::string, long long> counts;
  for (const audited_launch& it : results.launches)
    for (const auto& [kind, phrase] : doubts_of(it.found)) counts[phrase] += it.count;
  std::vector<std::string> phrases;
  for (const auto& [phrase, count] : counts)
    phrases.push_back(phrase + (results.launches.size() == 1 && count == 1 ? "" : " in " + counted_launches(count)));
  phrases.insert(phrases.end(), results.omitted.begin(), results.omitted.end());
  return for_terminal(not_checked_sentence(phrases));
}

/// `accepted` is the baseline to compare with, if there is one. A failed gate writes no new baseline.
inline exit_status conclude(const options& given, std::optional<baseline> accepted, const audit_results& results,
                            std::ostream& out, std::ostream& errors) {
  check_outputs(given, results);
  std::vector<launch_findings> launches;
  std::vector<std::vector<gate_failure>> failures;
  long long count = 0, faults = 0, launched = 0;
  for (const audited_launch& it : results.launches) {
    launched += it.count;
    faults += static_cast<long long>(launches.emplace_back(it.found).faults.size());
    count += static_cast<long long>(failures.emplace_back(judge(given, accepted, it, results.is_complete)).size());
  }
  const bool is_gated = given.has_budgets || accepted;
  const std::vector<gate_failure> doubts =
      is_gated ? not_accepted(given.gate, {results.doubts}) : std::vector<gate_failure>{};
  count += static_cast<long long>(doubts.size());
  const bool writes_baseline = !given.new_baseline.empty() && count == 0 && results.is_complete;
  const std::string new_baseline = writes_baseline ? new_baseline_of(given, results.launches) : "";

  const bool is_report = !given.wants_json && !given.settings.descriptions;
  const std::string not_checked = not_checked_sentence(results);
  if (results.write_report) results.write_report(failures, doubts);
  if (!results.write_report)
    out << (given.wants_json ? results_as_json(launches, failures) : results_as_text(given, launches));
  if (is_report && (launches.size() != 1 || !results.omitted.empty() || results.write_report))
    out << "\nAudited " << counted_launches(launched) << ", and found "
        << (faults == 0 ? "no fault" : counted(faults, "fault")) << "." << not_checked << "\n";
  out.flush();
  std::set<std::string> said;  // a program's launches often fail alike
  for (std::size_t i = 0; i < launches.size(); ++i)
    for (const gate_failure& it : failures[i])
      if (const std::string text = message_at(it.at, launches[i], "error", it.message);
          (!it.is_fault || !is_report) && (said.insert(text).second || !results.write_report))
        errors << text;
  for (const gate_failure& it : doubts) errors << for_terminal(given.input + ": error: " + it.message) << "\n";

  if (!given.sarif.empty()) replace_file(given.sarif, as_sarif(launches, failures));
  if (!given.html.empty())
    replace_file(given.html, as_html("Audit of " + fs::path(given.input).filename().string(), launches));
  if (writes_baseline) replace_file(given.new_baseline, new_baseline);

  std::vector<std::string> verdict;
  if (is_gated)
    verdict.push_back(count == 0 ? "The gate passed." : "The gate failed on " + counted(count, "finding") + ".");
  if (!given.new_baseline.empty())
    verdict.emplace_back(writes_baseline ? "The baseline was written." : "The baseline was not written.");
  if (count == 0 && faults != 0) verdict.push_back("The baseline accepts " + counted(faults, "fault") + ".");
  if (!verdict.empty()) errors << joined(verdict, " ") << not_checked << "\n";
  return count == 0 && writes_baseline == !given.new_baseline.empty() ? passed : failed;
}

}  // namespace coalescing::detail::auditing

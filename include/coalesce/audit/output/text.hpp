// Findings for a terminal, as `file:line: severity: message`, which editors follow.
#pragma once

#include <coalesce/audit/output/explained.hpp>

#include <filesystem>

namespace coalescing::detail::auditing {

enum class detail_level { brief, normal, verbose };

/// Relative to the working folder, if it lies inside.
inline std::string shown_path(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::path(file).lexically_normal();
  const std::string relative = whole.lexically_relative(std::filesystem::current_path(ignored)).string();
  return relative.empty() || starts_with(relative, "..") ? whole.string() : relative;
}

/// Without a line, the kernel's name stands in its place.
inline std::string message_at(const source_line& at, const launch_findings& launch, const char* severity,
                              const std::string& words) {
  const std::string place = at.file.empty() ? launch.kernel : shown_path(at.file) + ":" + std::to_string(at.line);
  return for_terminal(place + ": " + severity + ": " + words) + "\n";
}

inline std::string callers_of(const std::vector<source_line>& lines, const launch_findings& launch) {
  const source_line helper{lines.front().helper_file, lines.front().helper_line};
  return (helper.file.empty() ? "" : message_at(helper, launch, "note", "in the helper here")) +
         (lines.size() < 2 ? "" : message_at(lines.back(), launch, "note", "inlined from here"));
}

/// "out of bounds: thread (0, 0, 0) ...".
inline std::string fault_phrase(const audited_fault& it) {
  std::string kind = it.kind;
  std::replace(kind.begin(), kind.end(), '_', ' ');
  return kind + ": " + it.message;
}

inline std::string instruction_text(unsigned offset, const std::string& sass) {
  return hexadecimal(offset) + "  " + for_terminal(sass);
}

inline std::string fault_as_text(const audited_fault& it, const char* severity, const launch_findings& launch,
                                 detail_level level) {
  const bool is_brief = level == detail_level::brief;
  std::string out = message_at(it.lines.front(), launch, severity, fault_phrase(it));
  if (!is_brief) out += entry("code", instruction_text(it.offset, it.sass), true) + callers_of(it.lines, launch);
  if (it.other.file.empty()) return out;
  out += message_at(it.other, launch, "note", it.kind == "race" ? "the other access of that race" : "the other side");
  if (is_brief || it.other_lines.empty()) return out;
  return out + entry("code", instruction_text(it.other_offset, it.other_sass), true) +
         callers_of(it.other_lines, launch);
}

inline std::string line_as_text(const audited_line& line, const launch_findings& launch, detail_level level) {
  constexpr std::size_t usually_shown = 4;
  const audited_instruction& sum = line.sum;
  std::string out = message_at(sum.lines.front(), launch, severity_of(sum),
                               summary_of(sum) + (level == detail_level::brief ? brief_stake_of(sum, launch) : ""));
  if (level == detail_level::brief) return out + (sum.fix.empty() ? "" : entry("fix", for_terminal(sum.fix)));

  const std::size_t count = line.instructions.size(),
                    shown = level == detail_level::verbose || count == usually_shown + 1
                                ? count
                                : std::min(count, usually_shown);
  for (std::size_t i = 0; i < shown; ++i) {
    const audited_instruction& it = *line.instructions[i];
    const std::string code = instruction_text(it.offset, it.sass);
    out += entry(i == 0 ? "code" : "",
                 count == 1
                     ? code
                     : code + std::string(std::max<int>(52 - static_cast<int>(code.size()), 2), ' ') + figures_of(it),
                 true);
  }
  if (shown < count) out += entry("", "and " + std::to_string(count - shown) + " more, which --verbose lists");
  if (sum.certainty != certainty::exact && (sum.rests_on_unknowns || sum.certainty != certainty::estimate))
    out += entry(name_of(sum.certainty), for_terminal("Because " + sum.reason + "."));
  if (is_seen_to_waste(sum)) out += entry("cause", cause_of(sum));
  if (const std::string stake = stake_of(sum, launch); !stake.empty()) out += entry("time", stake);
  if (has_picture(sum) && sum.memory != memory_kind::local)
    out +=
        entry("worst", for_terminal(place_of_request(sum.worst) + (sum.buffer.empty() ? "" : ", in " + sum.buffer))) +
        text_map_of(sum);
  if (!sum.fix.empty()) out += entry("fix", for_terminal(sum.fix));
  return out + (is_seen_to_waste(sum) ? callers_of(sum.lines, launch) : "");
}

/// A brief text has one line for each source line that is not clean.
inline std::string as_text(const launch_findings& launch, detail_level level) {
  std::string out = "== " + for_terminal(launch.kernel) + ": " + shape_of(launch) + "\n";
  for (const audited_fault& it : launch.faults) out += fault_as_text(it, "error", launch, level);
  for (const audited_fault& it : launch.warnings) out += fault_as_text(it, "warning", launch, level);
  for (const audited_line& line : lines_of(launch))
    if (level != detail_level::brief || is_seen_to_waste(line.sum) || line.sum.rests_on_unknowns)
      out += line_as_text(line, launch, level);
  for (const open_question& it : launch.not_checked) out += message_at(it.at, launch, "warning", question_phrase(it));
  if (level == detail_level::brief) return out + "  " + standing_of(launch) + "\n";

  std::string label = "profiler";
  for (const counter& it : launch.counters) {
    if (it.value == 0 && it.certainty != certainty::unknown) continue;
    const char* const hedges[] = {"", "<= ", "about ", ""};
    const std::string figure = it.certainty == certainty::unknown
                                   ? "unknown"
                                   : hedges[static_cast<int>(it.certainty)] + std::to_string(it.value);
    out += entry(std::exchange(label, ""), it.name + to_the_right(figure, 80 - it.name.size()), true);
  }
  if (launch.time) out += entry("time", time_of(launch)) + entry("traffic", traffic_sentence(*launch.time));
  for (const std::string& it : launch.assumptions) out += entry("note", for_terminal(it));
  return out + entry("note", standing_of(launch), true);  // unwrapped, so that the last line says what was not checked
}

inline constexpr const char* descriptions_preamble =
    "#include <coalesce/check.hpp>\n\nnamespace co = coalescing;\nusing namespace co::symbols;\n";

/// As C++, in the order of the code. The comments end in a full stop, since a backslash there would swallow a line.
inline std::string descriptions_as_text(const launch_findings& launch) {
  std::vector<const audited_instruction*> all;
  for (const audited_instruction& it : launch.instructions) all.push_back(&it);
  std::stable_sort(all.begin(), all.end(), [](const auto* a, const auto* b) { return a->offset < b->offset; });
  std::string out =
      "\n// " + for_terminal(launch.kernel) + ": " + shape_of(launch) +
      ". Each description gave the addresses of its instruction\n// in " +
      (launch.blocks_run == launch.grid.count() ? "every block"
                                                : "the " + counted(launch.blocks_run, "block") + " that were run") +
      ".\n";
  for (std::size_t i = 0; i < all.size(); ++i) {
    const audited_instruction& it = *all[i];
    if (i > 0 && it.offset == all[i - 1]->offset && is_copy(it.op)) continue;
    const source_line& at = it.lines.front();
    const std::string why_not = it.memory == memory_kind::local ? "descriptions have no local memory"
                                : it.rests_on_unknowns          ? it.reason
                                                                : "no formula was found for its addresses";
    out += "\n// " +
           for_terminal((at.file.empty() ? "" : shown_path(at.file) + ":" + std::to_string(at.line) + ": ") + it.sass +
                        (it.description.empty() ? " has no description, because " + why_not : "")) +
           ".\n" + it.description;
  }
  return out;
}

}  // namespace coalescing::detail::auditing

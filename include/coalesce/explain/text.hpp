// Renders an explanation for a terminal.
#pragma once

#include <coalesce/explain/escape.hpp>
#include <coalesce/explain/phrases.hpp>

#include <utility>

namespace coalescing::detail {

inline constexpr std::size_t label_columns = 15;
inline constexpr std::size_t terminal_columns = 112;

inline std::string to_the_right(const std::string& text, std::size_t columns) {
  return std::string(columns - std::min(columns, text.size()), ' ') + text;
}

/// A label and its text, with a hanging indent. Code is broken only at its own line breaks.
inline std::string entry(const std::string& label, std::string text, bool is_code = false) {
  std::string out = "  " + label + std::string(label_columns - 2 - label.size(), ' ');
  for (;;) {
    std::size_t end = text.find('\n');
    if (!is_code && text.size() > terminal_columns - label_columns)
      end = text.rfind(' ', terminal_columns - label_columns);
    out += text.substr(0, end) + "\n";
    if (end == std::string::npos) return out;
    text.erase(0, end + 1);
    out += std::string(label_columns, ' ');
  }
}

inline std::string map_as_text(const lane_map& map) {
  std::string out;
  const bool banked = map.memory == space::shared;
  for (const map_group& group : map.groups) {
    const std::size_t cells = group.rows[0].cells.size();
    const std::size_t columns = cells <= 16 ? 5 : banked ? 3 : 4;
    out += "  lanes " + lane_ranges(group.lanes) + "\n";
    if (map.memory != space::constant) {
      out += to_the_right(banked ? "bank" : "byte", label_columns - 1);
      for (std::size_t cell = 0; cell < cells; ++cell)
        out += to_the_right(
            std::to_string(cell * static_cast<std::size_t>(banked ? map.banks_per_cell : map.cell_bytes)), columns);
      out += "\n";
    }
    for (const int row : rows_to_show(group.rows.size(), 8)) {
      if (row < 0) {
        out += to_the_right("... " + std::to_string(group.rows.size() - 7) + " more", label_columns - 1) + "\n";
        continue;
      }
      const map_row& it = group.rows[static_cast<std::size_t>(row)];
      out += to_the_right(!banked ? "at " + std::to_string(it.address)
                                  : (map.rows_are_transactions ? "wavefront " : "turn ") + std::to_string(row + 1),
                          label_columns - 1);
      for (const lane_mask lanes : it.cells) out += to_the_right(lanes == 0 ? "." : cell_label(lanes), columns);
      out += "\n";
    }
  }
  return out;
}

inline std::string as_text(const end_explanation& it) {
  const scene& shown = it.now;
  const report& all = shown.figures;
  std::string out = (it.name.empty() ? "" : for_terminal(it.name) + ": ") + headline(it) + "\n";
  out += entry("buffer", "using Buffer = " + shown.buffer + ";", true) + entry("access", shown.code, true);
  out += entry("instruction", instruction_of(it) + ", " + counted(shown.rule.width, "byte") + " a lane, in " +
                                  name_of(it.memory) + " memory" +
                                  (all.worst.found ? std::string(" on ") + all.worst.target : ""));
  out += entry("launch", totals_phrase(it.memory, all));
  std::string label = "profiler";
  for (const metric& counter : has_totals(all) ? metrics_of(it) : std::vector<metric>{})
    out += entry(std::exchange(label, ""),
                 counter.name + to_the_right((all.totals_exact ? "" : "<= ") + std::to_string(counter.value),
                                             80 - counter.name.size()),
                 true);
  out += entry(it.cause.empty() ? "verdict" : "cause", cause_or_proof(it));
  if (!it.stake.empty()) out += entry("time", it.stake);
  if (shown.seen.found) {
    out += entry("worst", cost_phrase(it.memory, shown.seen) + ", using " + std::to_string(shown.seen.bytes_used) +
                              " of " + counted(shown.seen.bytes_moved, "byte") + " moved; at " + shown.where);
    out += "\n" + map_as_text(shown.map) + "\n";
  }
  if (it.fix) {
    out += entry("fix", it.fix->sentence) + entry("", it.fix->code, true);
    out += entry("with it", totals_phrase(it.fix->after.map.memory, it.fix->after.figures) + time_with(*it.fix));
  } else if (!it.cause.empty() && it.fixed_at_other_end) {
    out += entry("fix", "The fix for the copy's other end also fixes this end.");
  } else if (!it.cause.empty() && shown.seen.excess() > 0 && !all.may_leave_bounds) {
    out += entry("fix", std::string("None of the changes that were tried removes all the excess.") +
                            (it.memory == space::constant ? "" : " co::advise finds the layout with the least."));
  }
  for (const std::string& note : notes_on(it)) out += entry("note", note);
  return out;
}

}  // namespace coalescing::detail

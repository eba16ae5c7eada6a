// A launch's findings as a baseline records them. Line numbers shift with every edit, so a line is identified by its
// text.
#pragma once

#include <coalesce/audit/findings/sources.hpp>
#include <coalesce/audit/output/explained.hpp>

namespace coalescing::detail::auditing {

/// A launch as a gate sees it. With unknown data, adding a stride does not raise a line's upper bound. So a baseline
/// also keeps the cost of such a line when the data are zeros.
struct audited_launch {
  launch_findings found;
  std::optional<launch_findings> on_zeros = {};
  long long count = 1;  // how often a program made it
};

inline bool has_bounds(const launch_findings& launch) {
  const auto is_bounded = [](const audited_instruction& it) { return it.rests_on_unknowns; };
  return std::any_of(launch.instructions.begin(), launch.instructions.end(), is_bounded);
}

struct ledger_key {
  std::string kind, source;
  std::string detail;  // distinguishes faults of the same kind on one line

  bool operator<(const ledger_key& other) const {
    return std::tie(kind, source, detail) < std::tie(other.kind, other.source, other.detail);
  }
};

class launch_ledger {
 public:
  struct entry {
    long long amount = 0;
    source_line at;
    std::string words;             // for what has no figure
    std::string doubt;             // its kind, for what is not known
    bool may_be_reworded = false;  // so it may take over what was accepted for a line that is gone
    bool is_fault = false;
  };

  std::map<ledger_key, entry> entries;  // clean lines too, with no amount
  std::optional<source_line> unread;    // a line with a finding whose source is missing

  /// Version 1 attributed a finding to a helper's line instead of its caller's. It distinguished faults only by the
  /// line's text, comment included, and did not distinguish bounds from exact figures.
  launch_ledger(const audited_launch& launch, int version, source_files& sources)
      : is_old_(version == 1), sources_(sources) {
    for (const audited_fault& it : launch.found.faults) {
      const bool has_address = is_one_of(it.kind, "out_of_bounds misaligned");
      const std::string detail = it.buffer + (has_address ? " at byte " + std::to_string(it.address) : "") +
                                 (it.other.file.empty() ? "" : " against " + text_of(it.other));
      add(it.kind, {1, it.lines.front(), it.message, "", false, true}, is_old_ ? "" : std::string(trimmed(detail)));
    }
    for (const open_question& it : launch.found.not_checked)
      add("unchecked " + it.subject, {1, it.at, question_phrase(it), it.subject, true});
    const std::vector<audited_line> on_zeros = lines_of(launch.on_zeros ? *launch.on_zeros : launch_findings{});
    for (const audited_line& line : lines_of(launch.found)) {
      const auto witness = std::find_if(on_zeros.begin(), on_zeros.end(), [&](const audited_line& it) {
        return line_key(it.sum) == line_key(line.sum) && !it.sum.rests_on_unknowns;
      });
      add_line(line.sum, witness == on_zeros.end() || is_old_ ? nullptr : &witness->sum);
    }
  }

 private:
  std::string text_of(const source_line& at) {
    const std::optional<std::string> found =
        sources_.text_at(is_old_ && at.helper_line != 0 ? source_line{at.helper_file, at.helper_line} : at);
    std::string text = found.value_or("");
    if (!is_old_) text = text.substr(0, text.find("//"));
    text.erase(std::remove_if(text.begin(), text.end(), [](char it) { return it == ' ' || it == '\t'; }), text.end());
    return for_terminal(text);
  }

  void add(const std::string& kind, entry it, const std::string& detail = "") {
    if (it.amount != 0 && !it.at.file.empty() && !unread && !sources_.text_at(it.at)) unread = it.at;
    entry& sum = entries[{kind, text_of(it.at), detail}];
    const long long amount = sum.amount + it.amount;
    if (it.amount != 0) sum = std::move(it);
    sum.amount = amount;
  }

  /// A bounded line may be reworded only if it has a witness on zeros, since nothing else would show a higher cost.
  void add_line(const audited_instruction& it, const audited_instruction* witness) {
    const source_line& at = it.lines.front();
    const std::string what = std::string(name_of(it.memory)) + " " + verb_of(it.op) + "s";
    const std::string figure = (it.memory == memory_kind::local ? "the traffic of " : "the excess of ") + what;
    if (it.certainty == certainty::unknown) {
      add("unknown " + what, {1, at, "the cost is unknown, because " + it.reason, "costs", witness != nullptr});
    } else if (it.rests_on_unknowns) {
      add((is_old_ ? "" : "the bound on ") + figure, {at_stake(it), at, "", "", witness != nullptr});
    } else {
      // Version 1 sampled other blocks.
      add(figure,
          {at_stake(it) - (is_old_ && it.certainty == certainty::estimate ? at_stake(it) / 20 : 0), at, "", "", true});
    }
    if (it.rests_on_unknowns && witness != nullptr) {
      const long long amount = at_stake(*witness);
      add(figure, {amount, at, "with zeros for unknown data, " + figure + " is " + std::to_string(amount), "", true});
    }
  }

  bool is_old_;
  source_files& sources_;
};

}  // namespace coalescing::detail::auditing

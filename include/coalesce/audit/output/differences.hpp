// Compares the totals of descriptions with a kernel's instructions. One description may cover several instructions, as
// after loop unrolling, so each is matched with a set of them whose figures add up to its own.
#pragma once

#include <coalesce/audit/output/text.hpp>

namespace coalescing::detail::auditing {

/// One end of a description, over the launch.
struct described_access {
  std::string name;
  memory_kind memory;
  op operation;
  int width;
  std::array<long long, 3> totals;  // requests, transactions and the ideal
};

class description_matcher {
 public:
  explicit description_matcher(const launch_findings& launch) : launch_(launch) {
    for (const audited_instruction& it : launch.instructions) open_.push_back(&it);
  }

  std::vector<std::string> differences(std::vector<described_access> all) {
    // Whole lines and buffers are matched first, so that no description takes a piece of another's.
    for (const bool whole_only : {true, false})
      all.erase(
          std::remove_if(all.begin(), all.end(), [&](const described_access& it) { return match(it, whole_only); }),
          all.end());
    for (const described_access& it : all) compare_with_nearest(it);

    launch_findings rest;
    for (const audited_instruction* it : open_) rest.instructions.push_back(*it);
    for (const audited_line& line : lines_of(rest)) {
      const audited_instruction& it = line.sum;
      const std::string what =
          mnemonic_of(it) + " (" + name_of(it.memory) + " " + verb_of(it.op) + ", " + figures_of(it) + ")";
      say(it.lines.front(), it.certainty == certainty::exact ? "no description covers " + what
                                                             : what + " cannot be compared, because " + it.reason);
    }
    for (const open_question& it : launch_.not_checked)
      if (is_one_of(it.subject, "counters traffic")) say(it.at, question_phrase(it));
    return found_;
  }

 private:
  using group = std::vector<const audited_instruction*>;
  using figures = std::array<long long, 3>;

  static std::string mnemonic_of(const audited_instruction& it) {
    return std::string(split(it.sass, " ")[starts_with(it.sass, "@") ? 1 : 0]);
  }
  static figures counts_of(const audited_instruction* it) { return {it->requests, it->transactions, it->ideal}; }
  static figures sum_of(const group& all) {
    figures sum{};
    for (const audited_instruction* it : all) {
      sum[0] += it->requests;
      sum[1] += it->transactions;
      sum[2] += it->ideal;
    }
    return sum;
  }

  /// The open instructions of a description's kind: those of each line and buffer, of each buffer, and all.
  std::vector<group> groups_for(const described_access& it, bool needs_width) const {
    std::map<std::tuple<int, std::string, std::string, int>, group> by_key;
    for (const audited_instruction* each : open_) {
      if (each->memory != it.memory || verb_of(each->op) != verb_of(it.operation) ||
          each->certainty != certainty::exact || (needs_width && each->width != it.width))
        continue;
      by_key[{0, each->buffer, each->lines.front().file, each->lines.front().line}].push_back(each);
      by_key[{1, each->buffer, "", 0}].push_back(each);
      by_key[{2, "", "", 0}].push_back(each);
    }
    std::vector<group> all;
    for (auto& [key, members] : by_key) all.push_back(std::move(members));
    return all;
  }

  /// Subset sum by depth-first search. Skipping an instruction also skips its duplicates, which unrolling makes common.
  static bool choose(const group& from, std::size_t next, const figures& wanted, group& chosen, long long& tries_left) {
    const figures sum = sum_of(chosen);
    if (sum == wanted) return true;
    if (sum[0] >= wanted[0] || sum[1] > wanted[1] || sum[2] > wanted[2]) return false;
    for (std::size_t i = next; i < from.size() && --tries_left > 0; ++i) {
      if (i > next && counts_of(from[i]) == counts_of(from[i - 1])) continue;
      chosen.push_back(from[i]);
      if (choose(from, i + 1, wanted, chosen, tries_left)) return true;
      chosen.pop_back();
    }
    return false;
  }

  bool match(const described_access& it, bool whole_only) {
    for (group& candidates : groups_for(it, true)) {
      std::stable_sort(candidates.begin(), candidates.end(),
                       [](auto* a, auto* b) { return counts_of(a) > counts_of(b); });
      group chosen = whole_only ? candidates : group{};
      long long tries_left = 100'000;
      if (whole_only ? sum_of(chosen) != it.totals : !choose(candidates, 0, it.totals, chosen, tries_left)) continue;
      claim(chosen);
      return true;
    }
    return false;
  }

  /// Assumes that the description means the group that moves the nearest number of bytes.
  void compare_with_nearest(const described_access& it) {
    const auto distance = [&](const group& all) {
      long long bytes = 0;
      for (const audited_instruction* each : all) bytes += each->requests * each->width;
      return std::llabs(bytes - it.totals[0] * it.width);
    };
    const std::vector<group> all = groups_for(it, false);
    if (all.empty())
      return say({}, it.name + " is a " + name_of(it.memory) + " " + verb_of(it.operation) +
                         ", and no unmatched instruction with exact figures remains");
    const group& nearest = *std::min_element(all.begin(), all.end(),
                                             [&](const group& a, const group& b) { return distance(a) < distance(b); });
    const auto other_width =
        std::find_if(nearest.begin(), nearest.end(), [&](auto* each) { return each->width != it.width; });
    const audited_instruction& shown = other_width != nearest.end() ? **other_width : *nearest.front();
    const figures real = sum_of(nearest);
    std::vector<std::string> parts;
    const auto note = [&parts](const std::string& what, long long said, long long seen) {
      if (said != seen) parts.push_back(what + " " + std::to_string(seen) + ", not " + std::to_string(said));
    };
    note("its width is", it.width, shown.width);
    note("its requests are", it.totals[0], real[0]);
    note("its " + unit_of(it.memory) + "s are", it.totals[1], real[1]);
    note("its ideal is", it.totals[2], real[2]);
    say(shown.lines.front(), mnemonic_of(shown) + " differs from " + it.name + ": " + joined(parts, "; "));
    claim(nearest);
  }

  void claim(const group& taken) {
    for (const audited_instruction* it : taken) open_.erase(std::find(open_.begin(), open_.end(), it));
  }
  void say(const source_line& at, const std::string& words) {
    found_.emplace_back(trimmed(message_at(at, launch_, "error", words)));
  }

  const launch_findings& launch_;
  group open_;
  std::vector<std::string> found_;
};

}  // namespace coalescing::detail::auditing

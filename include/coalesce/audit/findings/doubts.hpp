// What an audit did not check, by kind. A gate fails on each kind unless it accepts that one.
#pragma once

#include <coalesce/audit/findings/ranking.hpp>
#include <coalesce/audit/strings.hpp>

namespace coalescing::detail::auditing {

/// The last four are the subjects of open questions.
inline constexpr const char* kinds_of_doubt = "estimates costs sizes source program counters traffic bounds races";

inline bool is_sampled(const launch_findings& it) { return it.blocks_run != 0 && it.blocks_run != it.grid.count(); }

/// The kinds that a launch leaves in doubt, each with a phrase that follows "Not checked:".
inline std::map<std::string, std::string> doubts_of(const launch_findings& launch) {
  std::map<std::string, std::string> all;
  if (is_sampled(launch)) all["estimates"] = "blocks outside the sample";
  if (!launch.unsized.empty()) all["sizes"] = "the ends of buffers without a size";
  for (const audited_instruction& it : launch.instructions)
    if (it.certainty == certainty::unknown) all["costs"] = "some costs";
  for (const open_question& it : launch.not_checked)
    all[it.subject] = is_one_of(it.subject, "races counters") ? it.subject : "some " + it.subject;
  return all;
}

/// " Not checked: races; some traffic." Empty if there is nothing to say.
inline std::string not_checked_sentence(const std::vector<std::string>& phrases) {
  return phrases.empty() ? "" : " Not checked: " + joined(phrases, "; ") + ".";
}

inline std::string not_checked_sentence(const launch_findings& launch) {
  std::vector<std::string> phrases;
  for (const auto& [kind, phrase] : doubts_of(launch)) phrases.push_back(phrase);
  return not_checked_sentence(phrases);
}

}  // namespace coalescing::detail::auditing

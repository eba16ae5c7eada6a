// The explanation of a whole kernel: its races, its time, and its steps with the most serious first.
#pragma once

#include <coalesce/explain/html.hpp>
#include <coalesce/explain/json.hpp>
#include <coalesce/explain/text.hpp>
#include <coalesce/explain/time_phrases.hpp>

namespace coalescing::detail {

struct kernel_account {
  std::string name;
  verdict races;
  std::string race_sentence;
  std::optional<estimate> time;
  std::vector<end_explanation> ends;  // in the order of the steps

  std::vector<const end_explanation*> ranked() const {
    std::vector<const end_explanation*> all;
    for (const end_explanation& it : ends) all.push_back(&it);
    return in_order_of_rank(all);
  }

  std::vector<std::pair<const char*, std::string>> summary() const {
    if (!time) return {{"races", race_sentence}};
    return {{"races", race_sentence}, {"time", time_sentence(*time)}, {"traffic", traffic_sentence(*time)}};
  }
};

/// A step with nothing wrong gets only its line in the list.
inline std::string as_text(const kernel_account& kernel) {
  std::string out = (kernel.name.empty() ? "The kernel" : for_terminal(kernel.name)) + "\n";
  for (const auto& [label, sentence] : kernel.summary()) out += entry(label, sentence);
  std::string label = "steps";
  std::string details;
  for (const end_explanation* it : kernel.ranked()) {
    const bool is_timed = it->microseconds_at_stake && !it->cause.empty();
    out += entry(std::exchange(label, ""),
                 it->name + ", " + instruction_of(*it) + ": " + headline(*it) +
                     (is_timed ? ", " + microseconds_phrase(*it->microseconds_at_stake) + " at stake" : ""));
    if (!it->cause.empty()) details += "\n" + as_text(*it);
  }
  return out + details;
}

inline std::string as_json(const kernel_account& kernel) {
  json_list steps;
  for (const end_explanation* it : kernel.ranked()) steps.add(as_json(*it).number("step", it->step).object());
  json_list out;
  out.text("name", kernel.name)
      .add("races", json_list().text("verdict", name_of(kernel.races)).text("sentence", kernel.race_sentence).object());
  return out.add("forecast", kernel.time ? as_json(*kernel.time) : "null").add("steps", steps.array()).object();
}

inline std::string as_html(const kernel_account& kernel, const std::string& title) {
  std::string summary;
  for (const auto& [label, sentence] : kernel.summary()) summary += element("p", sentence);
  return as_html(title, kernel.ranked(), summary);
}

}  // namespace coalescing::detail

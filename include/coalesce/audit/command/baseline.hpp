// A baseline records what a team has accepted, so that a gate fails only on what got worse.
//
// Line numbers shift with every edit, so an entry is known by its line's text. Lines whose text is new are held
// together against those whose text is gone, so rewording a line is no regression, and making it dearer is.
#pragma once

#include <coalesce/audit/findings/sources.hpp>
#include <coalesce/audit/output/json.hpp>

#ifndef BOOST_BIND_GLOBAL_PLACEHOLDERS
#define BOOST_BIND_GLOBAL_PLACEHOLDERS  // or Boost 1.74 remarks on its own use of them
#endif
// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/property_tree/json_parser.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

#include <sstream>

namespace coalescing::detail::auditing {

class baseline {
 public:
  static constexpr int version = 1;

  baseline() = default;

  baseline(const std::string& text, const std::string& name) {
    namespace tree = boost::property_tree;
    try {
      std::istringstream stream(text);
      tree::ptree root;
      tree::read_json(stream, root);
      if (root.get<std::string>("format") != format_name)
        throw tree::ptree_error("its format is not " + in_quotes(format_name));
      if (const int found = root.get<int>("version"); found != version)
        throw audit_error(in_quotes(name) + " is a baseline of version " + std::to_string(found) +
                          ", and this audit reads version " + std::to_string(version));
      for (const auto& [unnamed, launch] : root.get_child("launches")) {
        amounts& accepted = launches_[launch.get<std::string>("launch")];
        for (const auto& [also_unnamed, it] : launch.get_child("accepted")) {
          const auto amount = it.get<long long>("amount");
          if (amount < 0 || amount > largest_amount) throw tree::ptree_error("an amount is out of range");
          accepted[{it.get<std::string>("kind"), it.get<std::string>("source")}].amount = amount;
        }
      }
    } catch (const tree::json_parser_error& problem) {
      throw audit_error(name + ":" + std::to_string(problem.line()) +
                        ": the baseline is not JSON: " + problem.message());
    } catch (const tree::ptree_error& problem) {
      throw audit_error(in_quotes(name) + " is not a baseline: " + problem.what());
    }
  }

  void accept(const findings& launch) {
    amounts& accepted = launches_[key_of(launch)];
    for (const auto& [key, it] : amounts_of(launch)) accepted[key].amount = std::max(accepted[key].amount, it.amount);
  }

  /// One entry to a line, in a fixed order, so that changes read well in a review.
  std::string json() const {
    std::vector<std::string> launches;
    for (const auto& [launch, accepted] : launches_) {
      std::vector<std::string> entries;
      for (const auto& [key, it] : accepted)
        entries.push_back(
            "\n    " +
            json_list().text("kind", key.first).text("source", key.second).number("amount", it.amount).object());
      launches.push_back("\n  {\"launch\":" + for_json(launch) + ",\"accepted\":[" + joined(entries, ",") + "]}");
    }
    return "{\"format\":" + for_json(format_name) + ",\"version\":" + std::to_string(version) + ",\"launches\":[" +
           joined(launches, ",") + "]}\n";
  }

  /// A launch that the baseline lacks has nothing accepted.
  std::vector<failure> regressions(const findings& launch) {
    const bool is_known = launches_.count(key_of(launch)) != 0;
    const amounts before = is_known ? launches_.at(key_of(launch)) : amounts{}, now = amounts_of(launch);
    std::map<std::string, long long> spare;  // of each kind, from lines that are gone
    for (const auto& [key, it] : before)
      if (now.count(key) == 0) spare[key.first] = std::min(spare[key.first] + it.amount, largest_amount);
    std::vector<failure> all;
    for (const auto& [key, it] : now) {
      const long long accepted = before.count(key) != 0 ? before.at(key).amount : std::min(it.amount, spare[key.first]);
      if (before.count(key) == 0) spare[key.first] -= accepted;
      if (it.amount <= accepted) continue;
      const std::string against = is_known ? "the baseline has " + (accepted == 0 ? "none" : std::to_string(accepted))
                                           : "the baseline does not have this launch";
      all.push_back(
          {it.at, (it.words.empty() ? key.first + " is " + std::to_string(it.amount) : it.words) + ", and " + against,
           false, starts_with(key.first, "un")});
    }
    return all;
  }

 private:
  static constexpr const char* format_name = "coalesce-audit baseline";
  static constexpr long long largest_amount = 1LL << 61;

  struct entry {
    long long amount = 0;
    source_line at;
    std::string words;  // for what has no figure
  };
  using amounts = std::map<std::pair<std::string, std::string>, entry>;  // by kind and source text

  static std::string key_of(const findings& it) {
    return for_terminal(it.kernel + "(" + it.arguments + "), " + shape_of(it) +
                        (it.dynamic_shared == 0 ? "" : ", " + std::to_string(it.dynamic_shared) + " bytes shared"));
  }

  amounts amounts_of(const findings& launch) {
    amounts all;
    const auto add = [&](const std::string& kind, const source_line& at, long long amount, const std::string& words) {
      std::string text = sources_.text_at(at);
      text.erase(std::remove_if(text.begin(), text.end(), [](char it) { return it == ' ' || it == '\t'; }), text.end());
      entry& it = all[{kind, for_terminal(text)}];
      it = {it.amount + amount, at, words};
    };
    for (const audited_fault& it : launch.faults) add(it.kind, it.lines.front(), 1, it.message);
    for (const open_question& it : launch.not_checked) add("unchecked " + it.subject, it.at, 1, question_phrase(it));
    for (const audited_line& line : lines_of(launch)) {
      const audited_instruction& it = line.sum;
      const std::string what = std::string(name_of(it.memory)) + " " + verb_of(it.op) + "s";
      if (it.certainty == certainty::unknown) {
        add("unknown " + what, it.lines.front(), 1, "the cost is unknown, because " + it.reason);
      } else if (at_stake(it) > 0) {
        add((it.memory == memory_kind::local ? "the traffic of " : "the excess of ") + what, it.lines.front(),
            at_stake(it), "");
      }
    }
    return all;
  }

  std::map<std::string, amounts> launches_;
  source_files sources_;
};

}  // namespace coalescing::detail::auditing

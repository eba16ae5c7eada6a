// A baseline records what a team has accepted, so that a gate fails only on what got worse.
//
// The total cost of new source lines is compared with that of removed lines. So rewording a line is no regression, but
// making it more expensive is. A fault is accepted only if it matches exactly.
#pragma once

#include <coalesce/audit/command/launch_key.hpp>
#include <coalesce/audit/command/ledger.hpp>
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
  static constexpr int version = 2;

  baseline() = default;

  baseline(const std::string& text, const std::string& name) {
    namespace tree = boost::property_tree;
    try {
      std::istringstream stream(text);
      tree::ptree root;
      tree::read_json(stream, root);
      if (root.get<std::string>("format") != format_name)
        throw tree::ptree_error("its format is not " + in_quotes(format_name));
      if (const int found = root.get<int>("version"); found < 1 || found > version)
        throw audit_error(in_quotes(name) + " is a baseline of version " + std::to_string(found) +
                          ", and this audit reads up to version " + std::to_string(version));
      for (const auto& [unnamed, launch] : root.get_child("launches")) records_.push_back(read_record(launch));
    } catch (const tree::json_parser_error& problem) {
      throw audit_error(name + ":" + std::to_string(problem.line()) +
                        ": the baseline is not JSON: " + problem.message());
    } catch (const tree::ptree_error& problem) {
      throw audit_error(in_quotes(name) + " is not a baseline: " + problem.what());
    }
  }

  /// A launch that comes several times gets the highest amount of each entry.
  void accept(const audited_launch& launch, const audit_gate& gate) {
    const launch_ledger now(launch, version, sources_);
    if (now.unread && !accepts(gate, "source")) throw audit_error(missing_source(*now.unread));
    const record fresh{key_of(launch.found, version), file_of(launch.found), "", {}};
    auto place = std::find_if(records_.begin(), records_.end(), [&](const record& it) { return it.is_for(fresh); });
    if (place == records_.end()) place = records_.insert(place, fresh);
    for (const auto& [key, it] : now.entries)
      if (it.amount != 0) place->accepted[key] = std::max(place->accepted[key], it.amount);
  }

  /// Adds the launches of `old` that this one does not have.
  void keep_others(const baseline& old) {
    const std::vector<record> own = records_;
    for (const record& it : old.records_)
      if (std::none_of(own.begin(), own.end(), [&](const record& each) { return each.is_for(it); }))
        records_.push_back(it);
  }

  /// One entry to a line, in a fixed order, so that changes read well in a review.
  std::string json() const {
    std::vector<std::string> launches;
    for (const record& it : records_) {
      std::vector<std::string> entries;
      for (const auto& [key, amount] : it.accepted) {
        json_list entry = json_list().text("kind", key.kind).text("source", key.source);
        if (!key.detail.empty()) entry.text("detail", key.detail);
        entries.push_back("\n    " + entry.number("amount", amount).object());
      }
      json_list launch;
      if (it.version() == 1) {
        launch.text("launch", it.as_in_version_1);
      } else {
        launch.text("kernel", it.key.kernel).text("file", it.file);
        launch.text("shape", it.key.shape).text("arguments", it.key.arguments);
      }
      launches.push_back("\n  " + launch.add("accepted", "[" + joined(entries, ",") + "]").object());
    }
    std::sort(launches.begin(), launches.end());
    return "{\"format\":" + for_json(format_name) + ",\"version\":" + std::to_string(version) + ",\"launches\":[" +
           joined(launches, ",") + "]}\n";
  }

  /// A launch that is not in the baseline has nothing accepted. For one that is, buffers without a size were accepted
  /// too.
  std::vector<gate_failure> regressions(const audited_launch& launch) {
    const record* known = find(launch.found);
    const std::map<ledger_key, long long> before = known ? known->accepted : std::map<ledger_key, long long>{};
    const launch_ledger now(launch, known ? known->version() : version, sources_);
    std::vector<gate_failure> all = known ? std::vector<gate_failure>{} : size_failures(launch.found);
    if (now.unread) all.push_back({*now.unread, missing_source(*now.unread), false, "source"});

    std::map<std::string, long long> spare;  // of each kind, from lines that are gone
    for (const auto& [key, amount] : before) {
      // In version 1, only the doubt about a line's addresses shows that its figure was a bound.
      const bool was_a_bound = known->version() == 1 && starts_with(key.kind, "the ") &&
                               before.count({"unchecked bounds", key.source, ""}) != 0;
      if (now.entries.count(key) == 0 && !was_a_bound)
        spare[key.kind] = std::min(spare[key.kind] + amount, largest_amount);
    }
    for (const auto& [key, it] : now.entries) {
      const long long taken_over =
          before.count(key) == 0 && it.may_be_reworded ? std::min(it.amount, spare[key.kind]) : 0;
      spare[key.kind] -= taken_over;
      const long long accepted = before.count(key) != 0 ? before.at(key) : taken_over;
      if (it.amount <= accepted) continue;
      const std::string against = !known        ? "does not have this launch"
                                  : it.is_fault ? "does not have this fault"
                                                : "has " + (accepted == 0 ? "none" : std::to_string(accepted));
      const std::string words = it.words.empty() ? key.kind + " is " + std::to_string(it.amount) : it.words;
      all.push_back({it.at, words + ", and the baseline " + against, false, it.doubt});
    }
    return all;
  }

 private:
  static constexpr const char* format_name = "coalesce-audit baseline";
  static constexpr long long largest_amount = 1LL << 61;

  struct record {
    launch_key key;
    std::string file;             // tells apart the `static` kernels of one name in several source files
    std::string as_in_version_1;  // a launch from version 1 keeps that form and meaning until it is rewritten
    std::map<ledger_key, long long> accepted;

    int version() const { return as_in_version_1.empty() ? baseline::version : 1; }
    bool is_for(const record& other) const {
      return key == other.key && file == other.file && version() == other.version();
    }
  };

  static record read_record(const boost::property_tree::ptree& launch) {
    const auto text = [&](const char* name) { return launch.get<std::string>(name); };
    record it = launch.count("launch") != 0
                    ? record{read_key_of_version_1(text("launch")), "", text("launch"), {}}
                    : record{{text("kernel"), text("arguments"), text("shape")}, text("file"), "", {}};
    for (const auto& [unnamed, entry] : launch.get_child("accepted")) {
      const auto amount = entry.get<long long>("amount");
      if (amount < 0 || amount > largest_amount) throw boost::property_tree::ptree_error("an amount is out of range");
      it.accepted[{entry.get<std::string>("kind"), entry.get<std::string>("source"), entry.get("detail", "")}] = amount;
    }
    return it;
  }

  static std::string file_of(const launch_findings& it) {
    return it.definition.line == 0 ? "" : for_terminal(fs::path(it.definition.file).filename().string());
  }

  static std::string missing_source(const source_line& at) {
    return "the source is missing: a baseline knows a finding by the text of its line, and line " +
           std::to_string(at.line) + " of " + in_quotes(at.file) + " cannot be read. Put it there, or --accept source";
  }

  /// A kernel may have moved to another file, unless several files have one like it.
  const record* find(const launch_findings& launch) const {
    for (const int each : {version, 1}) {
      const launch_key key = key_of(launch, each);
      std::vector<const record*> alike;
      for (const record& it : records_)
        if (it.version() == each && it.key == key) alike.push_back(&it);
      for (const record* it : alike)
        if (alike.size() == 1 || each == 1 || it->file == file_of(launch)) return it;
    }
    return nullptr;
  }

  std::vector<record> records_;
  source_files sources_;
};

}  // namespace coalescing::detail::auditing

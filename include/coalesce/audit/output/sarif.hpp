// Findings as SARIF 2.1.0, which code-scanning services and editors show beside the source.
#pragma once

#include <coalesce/audit/output/json.hpp>
#include <coalesce/audit/output/text.hpp>

namespace coalescing::detail::auditing {

/// A path inside the working folder stays relative, so that a service can match it with the repository.
inline std::string uri_of(const std::string& file) {
  const std::string path = shown_path(file);
  std::string uri = starts_with(path, "/") ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool is_plain =
        byte < 0x80 && (std::isalnum(byte) != 0 || has("/-._~", std::string(1, static_cast<char>(byte))));
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : "%" + hexadecimal(0x100 + byte).substr(3);
  }
  return uri;
}

/// GitHub refuses a result without a physical location, so one that has no line stands at the kernel's.
inline std::string sarif_location(const source_line& line, const launch_findings& launch) {
  const source_line& at = line.file.empty() ? launch.definition : line;
  json_list place, physical;
  physical.add("artifactLocation", json_list().text("uri", uri_of(at.file.empty() ? launch.symbol : at.file)).object());
  place.add("physicalLocation",
            physical.add("region", json_list().number("startLine", std::max(at.line, 1)).object()).object());
  return place
      .add("logicalLocations",
           json_list()
               .add(json_list().text("fullyQualifiedName", launch.kernel).text("kind", "function").object())
               .array())
      .object();
}

/// A message would read `{0}` as a placeholder and `[a](b)` as a link.
inline std::string sarif_message(const std::string& words) {
  std::string text;
  for (const char letter : words)
    text += letter == '{' || letter == '}'   ? std::string(2, letter)
            : letter == '[' || letter == ']' ? std::string{'\\', letter}
                                             : std::string(1, letter);
  return json_list().text("text", text).object();
}

/// `failures` has those of a gate for each launch, or is empty.
inline std::string as_sarif(const std::vector<launch_findings>& launches,
                            const std::vector<std::vector<gate_failure>>& failures = {}) {
  const std::pair<const char*, const char*> rules[] = {
      {"out_of_bounds", "An access lies outside its buffer"},
      {"misaligned", "An address is no multiple of its access's width"},
      {"race", "Two accesses to one byte are not ordered, and one of them writes"},
      {"uninitialized", "A value that nobody wrote is used"},
      {"divergent_barrier", "The lanes of a warp do not reach a barrier or a warp function together"},
      {"deadlock", "Threads wait, and no other can release them"},
      {"missing_proxy_fence", "An ordinary and an asynchronous access have no proxy fence between them"},
      {"trap", "A trap, a failed assert or a null call is certain"},
      {"excess", "A request takes more transactions than it needs"},
      {"local_memory", "Values have left the registers"},
      {"not_known", "The audit could not count or check something"},
      {"gate", "A budget or the baseline is not kept"}};
  json_list results;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const launch_findings& launch = launches[i];
    const auto add = [&](const std::string& rule, const char* level, const source_line& at, const std::string& words,
                         const source_line& other = {}) {
      json_list result;
      result.text("ruleId", rule)
          .text("level", level)
          .add("message", sarif_message(words + " In one launch of " + launch.kernel + ": " + shape_of(launch) + "."));
      if (!other.file.empty()) result.add("relatedLocations", json_list().add(sarif_location(other, launch)).array());
      results.add(result.add("locations", json_list().add(sarif_location(at, launch)).array()).object());
    };
    for (const audited_fault& it : launch.faults) add(it.kind, "error", it.lines.front(), it.message + ".", it.other);
    for (const audited_fault& it : launch.warnings)
      add(it.kind, "warning", it.lines.front(), it.message + ".", it.other);
    for (const audited_line& line : lines_of(launch)) {
      const audited_instruction& it = line.sum;
      if (is_seen_to_waste(it))
        add(it.memory == memory_kind::local ? "local_memory" : "excess", "warning", it.lines.front(),
            summary_of(it) + ". " + cause_of(it) + (it.fix.empty() ? "" : " " + it.fix));
      if (it.rests_on_unknowns)
        add("not_known", "note", it.lines.front(), summary_of(it) + ", because " + it.reason + ".");
    }
    for (const open_question& it : launch.not_checked) add("not_known", "note", it.at, question_phrase(it) + ".");
    for (const gate_failure& it : i < failures.size() ? failures[i] : std::vector<gate_failure>{})
      if (!it.is_fault) add("gate", "error", it.at, it.message + ".");
  }
  json_list driver, log;
  driver.text("name", "coalesce-audit")
      .add("rules", json_array(rules, [](const auto& it) {
             return json_list().text("id", it.first).add("shortDescription", sarif_message(it.second)).object();
           }));
  const std::string run = json_list()
                              .add("tool", json_list().add("driver", driver.object()).object())
                              .add("results", results.array())
                              .object();
  log.text("$schema", "https://json.schemastore.org/sarif-2.1.0.json").text("version", "2.1.0");
  return log.add("runs", json_list().add(run).array()).object() + "\n";
}

}  // namespace coalescing::detail::auditing

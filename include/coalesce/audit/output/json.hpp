// Findings as JSON. docs/audit-reference.md lists the keys.
#pragma once

#include <coalesce/audit/output/explained.hpp>

namespace coalescing::detail::auditing {

template <class Items, class Write>
std::string json_array(const Items& items, Write write) {
  json_list all;
  for (const auto& it : items) all.add(write(it));
  return all.array();
}

inline std::string json_of(dimensions it) {
  return json_list().add(std::to_string(it.x)).add(std::to_string(it.y)).add(std::to_string(it.z)).array();
}
inline std::string text_or_null(const std::string& it) { return it.empty() ? "null" : for_json(it); }
inline json_list json_at(const source_line& at) {
  return json_list().add("file", text_or_null(at.file)).number("line", at.line, !at.file.empty());
}

inline json_list json_at(const std::vector<source_line>& lines) {
  const std::vector<source_line> callers(lines.begin() + 1, lines.end());
  const source_line helper{lines.front().helper_file, lines.front().helper_line};
  return json_at(lines.front())
      .add("helper", helper.file.empty() ? "null" : json_at(helper).object())
      .add("inlined_at", json_array(callers, [](const source_line& it) { return json_at(it).object(); }));
}

/// An unknown figure is null, never a number.
inline json_list& add_figures(json_list& out, const audited_instruction& it) {
  const bool is_known = it.certainty != certainty::unknown;
  out.text("memory", name_of(it.memory)).text("operation", verb_of(it.op)).text("verdict", verdict_of(it));
  out.text("certainty", name_of(it.certainty)).add("reason", text_or_null(it.reason)).text("basis", name_of(it.basis));
  out.number("requests", it.requests, is_known).number("transactions", it.transactions, is_known);
  return out.number("ideal", it.ideal, is_known)
      .number("excess", it.excess(), is_known)
      .real("microseconds_at_stake", it.microseconds_at_stake)
      .add("fix", text_or_null(it.fix));
}

inline std::string worst_as_json(const audited_instruction& it) {
  if (it.worst.active == 0) return "null";
  const request asked = readable_request(it);
  json_list addresses;
  for (int lane = 0; lane < 32; ++lane)
    addresses.add((asked.active >> lane & 1) != 0 ? std::to_string(asked.address[lane]) : "null");
  json_list out;
  out.add("block", json_of(it.worst.block))
      .number("warp", it.worst.warp)
      .number("transactions", it.worst_cost.transactions);
  return out.number("ideal", it.worst_cost.ideal)
      .number("degree", it.worst_cost.degree)
      .add("addresses", addresses.array())
      .object();
}

inline std::string json_of(const audited_instruction& it) {
  const bool is_known = it.certainty != certainty::unknown;
  json_list out = json_at(it.lines);
  out.number("offset", it.offset)
      .text("sass", it.sass)
      .number("width", it.width)
      .add("buffer", text_or_null(it.buffer));
  add_figures(out, it).number("most_excess", it.most_excess, is_known).number("degree", it.degree, is_known);
  out.text("cause", name_of(it.worst_cost.excess() > 0 ? it.worst_cost.cause : cause::none))
      .add("sentence", text_or_null(cause_of(it)));
  return out.add("worst", worst_as_json(it)).add("description", text_or_null(it.description)).object();
}

inline std::string json_of(const audited_fault& it) {
  json_list out = json_at(it.lines);
  out.text("kind", it.kind)
      .number("offset", it.offset)
      .text("sass", it.sass)
      .add("block", json_of(it.block))
      .add("thread", json_of(it.thread));
  return out.number("address", it.address)
      .text("message", it.message)
      .add("other", it.other_lines.empty() ? "null" : json_at(it.other).object())
      .object();
}

inline json_list as_json(const launch_findings& launch) {
  json_list counters, certainties;
  for (const counter& it : launch.counters) {
    counters.number(it.name, it.value, it.certainty != certainty::unknown);
    certainties.text(it.name.c_str(), name_of(it.certainty));
  }
  const auto write = [](const auto& it) { return json_of(it); };
  const bool has_open_races = std::any_of(launch.not_checked.begin(), launch.not_checked.end(),
                                          [](const open_question& it) { return it.subject == "races"; });
  json_list out;
  out.text("kernel", launch.kernel).text("symbol", launch.symbol).text("architecture", launch.architecture);
  out.add("grid", json_of(launch.grid))
      .add("block", json_of(launch.block))
      .add("cluster", json_of(launch.cluster))
      .number("dynamic_shared", static_cast<long long>(launch.dynamic_shared));
  out.text("arguments", launch.arguments)
      .number("blocks_run", launch.blocks_run)
      .number("warp_instructions", launch.warp_instructions);
  out.flag("exact", launch.exact())
      .text("summary", standing_of(launch))
      .add("counters", counters.object())
      .add("certainties", certainties.object());
  out.add("forecast", launch.time ? detail::as_json(*launch.time) : "null");
  out.add("faults", json_array(launch.faults, write)).text("races", has_open_races ? "not checked" : "checked");
  out.add("warnings", json_array(launch.warnings, write));
  out.add("not_checked", json_array(launch.not_checked, [](const open_question& it) {
            return json_at(it.at).text("subject", it.subject).text("reason", it.reason).object();
          }));
  out.add("assumptions", json_array(launch.assumptions, [](const std::string& it) { return for_json(it); }));
  out.add("lines", json_array(lines_of(launch), [](const audited_line& it) {
            json_list line = json_at(it.sum.lines.front());
            return add_figures(line, it.sum).object();
          }));
  return out.add("instructions", json_array(launch.instructions, write));
}

}  // namespace coalescing::detail::auditing

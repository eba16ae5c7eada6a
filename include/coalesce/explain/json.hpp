// An explanation as JSON. docs/reference/formats.md lists the keys.
#pragma once

#include <coalesce/explain/escape.hpp>
#include <coalesce/explain/phrases.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// The members of an object or an array, already written as JSON.
class json_list {
 public:
  json_list& add(const std::string& value) {
    text_ += (text_.empty() ? "" : ",") + value;
    return *this;
  }
  json_list& add(const std::string& key, const std::string& value) { return add(for_json(key) + ":" + value); }
  json_list& text(const char* key, std::string_view value) { return add(key, for_json(value)); }
  json_list& flag(const char* key, bool value) { return add(key, value ? "true" : "false"); }
  json_list& number(const std::string& key, integer value, bool known = true) {
    return add(key, known ? std::to_string(value) : "null");
  }
  json_list& real(const char* key, std::optional<double> value) {
    return add(key, value && std::isfinite(*value) ? rounded_figure(*value) : "null");
  }
  std::string object() const { return "{" + text_ + "}"; }
  std::string array() const { return "[" + text_ + "]"; }

 private:
  std::string text_;
};

inline std::string totals_as_json(const report& all) {
  const bool known = has_totals(all);
  json_list out;
  out.number("requests", all.requests, known).number("transactions", all.transactions, known);
  out.number("ideal", all.ideal, known).number("excess", all.excess(), known).flag("exact", all.totals_exact);
  return out.object();
}

inline std::string as_json(const estimate& it) {
  json_list time;
  time.text("gpu", it.gpu).text("limited_by", name_of(it.limited_by)).text("sentence", time_sentence(it));
  time.real("microseconds", it.microseconds).real("microseconds_without_excess", it.microseconds_without_excess);
  time.real("least_microseconds", it.least_microseconds).real("most_microseconds", it.most_microseconds);
  time.text("covers", it.is_whole ? "kernel" : "memory").text("l2_at_start", name_of(it.l2_at_start));
  time.real("occupancy", it.occupancy);
  time.real("dram_bytes_read", it.dram_bytes_read).real("dram_bytes_written", it.dram_bytes_written);
  time.real("l2_bytes_read", it.l2_bytes_read).real("l2_bytes_written", it.l2_bytes_written);
  time.real("l1_cycles", it.l1_cycles).real("shared_cycles", it.shared_cycles);
  return time.object();
}

inline std::string request_as_json(const scene& shown) {
  const witness& seen = shown.seen;
  if (!seen.found) return "null";
  json_list addresses;
  for (int lane = 0; lane < max_lanes && shown.rule.lanes >> lane != 0; ++lane)
    addresses.add((seen.active >> lane & 1) != 0 ? std::to_string(shown.asked.address[lane]) : "null");
  json_list groups;
  for (const map_group& group : shown.map.groups) {
    json_list rows;
    for (const map_row& row : group.rows) {
      json_list lanes;
      for (const lane_mask cell : row.cells)
        for (lane_mask rest = cell; rest != 0; rest &= rest - 1) lanes.add(std::to_string(COALESCE_DETAIL_CTZ(rest)));
      rows.add(lanes.array());
    }
    groups.add(rows.array());
  }
  json_list out;
  out.text("where", shown.where).text("target", seen.target).number("transactions", seen.transactions);
  out.number("ideal", seen.ideal).number("degree", seen.degree).number("bytes_used", seen.bytes_used);
  out.number("bytes_moved", seen.bytes_moved).flag("exact", seen.exact);
  return out.add("addresses", addresses.array()).add("groups", groups.array()).object();
}

inline json_list as_json(const end_explanation& it) {
  const report& all = it.now.figures;
  json_list metrics;
  for (const metric& counter : metrics_of(it)) metrics.number(counter.name, counter.value, has_totals(all));
  json_list notes;
  for (const std::string& note : notes_on(it)) notes.add(for_json(note));
  json_list fix;
  if (it.fix)
    fix.text("sentence", it.fix->sentence)
        .text("code", it.fix->code)
        .flag("changes_stored_format", it.fix->changes_stored_format)
        .real("microseconds", it.fix->microseconds)
        .add("totals", totals_as_json(it.fix->after.figures));

  json_list out;
  out.text("name", it.name).text("buffer", it.now.buffer).text("access", it.now.code).text("space", name_of(it.memory));
  out.text("instruction", instruction_of(it)).number("width", it.now.rule.width).text("basis", name_of(all.basis));
  out.text("verdict", name_of(all.verdict)).flag("aligned", all.aligned).flag("in_bounds", all.in_bounds);
  out.text("cause", name_of(all.cause)).text("sentence", cause_or_proof(it));
  out.number("degree", all.degree).number("most_excess", all.most_excess).flag("exact", all.exact);
  out.add("totals", totals_as_json(all)).add("metrics", metrics.object()).add("worst", request_as_json(it.now));
  out.real("microseconds_at_stake", it.microseconds_at_stake);
  return out.add("fix", it.fix ? fix.object() : "null").add("notes", notes.array());
}

}  // namespace coalescing::detail

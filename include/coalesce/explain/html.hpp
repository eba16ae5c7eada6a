// Renders many explanations as one self-contained page with no scripts.
#pragma once

#include <coalesce/explain/buffer_pictures.hpp>
#include <coalesce/explain/to_source.hpp>

#include <tuple>

namespace coalescing::detail {

inline constexpr const char* page_style =
    ":root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;"
    "padding:0 1rem;overflow-wrap:anywhere}table{border-collapse:collapse}th,td{padding:.25rem .75rem;text-align:left;"
    "border-bottom:1px solid #8885}.figure{text-align:right;white-space:nowrap}section{margin-top:3rem}"
    "pre{background:#8882;padding:.75rem;border-radius:6px;white-space:pre-wrap}"
    "svg{display:block;max-width:100%;height:auto;margin:1rem 0}";

inline std::string element(const std::string& tag, const std::string& text, const char* attributes = "") {
  return "<" + tag + attributes + ">" + for_markup(text) + "</" + tag + ">";
}

/// Sorts by possible faults, then by the time at stake if known, then by excess. Excess without totals counts as
/// infinite.
inline auto rank_of(const end_explanation& it) {
  const report& all = it.now.figures;
  const integer excess = has_totals(all) ? all.excess() : all.most_excess > 0 ? infinity : 0;
  return std::tuple(all.verdict == verdict::refuted && !(all.aligned && !all.may_leave_bounds),
                    it.microseconds_at_stake.value_or(0), excess, all.most_excess);
}

inline std::vector<const end_explanation*> in_order_of_rank(std::vector<const end_explanation*> all) {
  std::stable_sort(all.begin(), all.end(),
                   [](const end_explanation* a, const end_explanation* b) { return rank_of(*a) > rank_of(*b); });
  return all;
}

inline std::string label_of(const end_explanation& it) { return it.name.empty() ? it.now.code : it.name; }

inline std::string summary_row(const end_explanation& it, const std::string& anchor) {
  const report& all = it.now.figures;
  const auto figure = [&](integer total, const std::string& otherwise) {
    return element("td",
                   has_totals(all) ? (all.totals_exact ? "" : "\xe2\x89\xa4 ") + std::to_string(total) : otherwise,
                   " class=\"figure\"");
  };
  return "<tr><td><a href=\"#" + anchor + "\">" + for_markup(label_of(it)) + "</a></td>" +
         element("td", instruction_of(it)) + element("td", headline(it)) + figure(all.requests, "any number") +
         figure(all.transactions, std::to_string(all.worst.transactions) + " each") +
         figure(all.excess(), std::to_string(all.most_excess) + " each") + "</tr>\n";
}

inline std::string section_on(const end_explanation& it, const std::string& anchor) {
  const report& all = it.now.figures;
  std::string out = "<section id=\"" + anchor + "\">" + element("h2", label_of(it)) +
                    element("pre", "using Buffer = " + it.now.buffer + ";\n" + it.now.code) +
                    element("p", join({cause_or_proof(it), it.stake}, " ")) +
                    element("p", instruction_of(it) + ": " + totals_phrase(it.memory, all) + ".") + "\n<table>";
  for (const metric& counter : has_totals(all) ? metrics_of(it) : std::vector<metric>{})
    out +=
        "<tr>" + element("td", counter.name) +
        element("td", (all.totals_exact ? "" : "\xe2\x89\xa4 ") + std::to_string(counter.value), " class=\"figure\"") +
        "</tr>";
  out += "</table>\n" + lane_picture(it);
  if (it.fix) out += element("p", it.fix->sentence) + element("pre", it.fix->code);
  if (it.fix && it.fix->microseconds)
    out += element(
        "p", "With it: " + totals_phrase(it.fix->after.map.memory, it.fix->after.figures) + time_with(*it.fix) + ".");
  if (it.now.tile) out += "<details><summary>The tile, by bank</summary>" + tile_picture(it) + "</details>\n";
  if (it.now.record) out += "<details><summary>The record</summary>" + record_picture(it) + "</details>\n";
  out += "<ul>";
  for (const std::string& note : notes_on(it)) out += element("li", note);
  return out + "</ul></section>\n";
}

/// `summary` is markup.
inline std::string as_html(const std::string& title, const std::vector<const end_explanation*>& all,
                           const std::string& summary = "") {
  std::string rows;
  std::string sections;
  for (std::size_t i = 0; i < all.size(); ++i) {
    rows += summary_row(*all[i], "access-" + std::to_string(i + 1));
    sections += section_on(*all[i], "access-" + std::to_string(i + 1));
  }
  return "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>"
         "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"/>" +
         element("title", title) + "<style>" + page_style + "</style></head>\n<body>" + element("h1", title) + summary +
         "\n<table><tr><th>Access</th><th>Instruction</th><th>Verdict</th><th class=\"figure\">Requests</th>"
         "<th class=\"figure\">Transactions</th><th class=\"figure\">Excess</th></tr>\n" +
         rows + "</table>\n" + sections + "</body></html>\n";
}

}  // namespace coalescing::detail

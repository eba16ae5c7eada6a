// Findings as one page that needs no other file and runs no script: a table for each launch, and then its source with
// each finding under its line.
#pragma once

#include <coalesce/audit/findings/sources.hpp>
#include <coalesce/audit/output/text.hpp>

#include <set>

namespace coalescing::detail::auditing {

inline constexpr const char* source_style =
    ".source{font:13px/1.45 ui-monospace,monospace;white-space:pre-wrap;padding-left:4rem;text-indent:-4rem}"
    ".source i{display:inline-block;width:3.25rem;margin-right:.75rem;text-indent:0;text-align:right;font-style:normal;"
    "opacity:.6}.source.marked{background:#8882}details{margin:.25rem 0 .5rem 4rem;padding:.25rem .75rem;"
    "border-left:4px solid #0068a8}details.warning{border-color:#f5a623}details.error{border-color:#c0392b}"
    "summary{cursor:pointer}h3{margin-bottom:.5rem}";

class launch_page {
 public:
  launch_page(const launch_findings& launch, std::string anchor) : launch_(launch), anchor_(std::move(anchor)) {
    for (const audited_fault& it : launch.faults)
      add(it.lines.front(), "error", it.kind + ": " + it.message, element("pre", instruction_text(it.offset, it.sass)));
    for (const audited_line& line : lines_of(launch))
      add(line.sum.lines.front(), severity_of(line.sum), summary_of(line.sum), details_of(line));
    for (const open_question& it : launch.not_checked) add(it.at, "warning", question_phrase(it), "");
  }

  std::string section(source_files& sources) const {
    std::string out = "<section id=\"" + anchor_ + "\">" + element("h2", launch_.kernel) +
                      element("p", shape_of(launch_) + ". " + join({standing_of(launch_), time_of(launch_)}, " ")) +
                      "\n<table>" + rows_ + "</table>\n";
    for (const auto& [file, notes] : notes_)
      out +=
          element("h3", file.empty() ? "Without lines" : shown_path(file)) + annotated(sources.lines_of(file), notes);
    out += "<h3>Counters</h3><table>";
    for (const counter& it : launch_.counters)
      if (it.value != 0 || it.certainty == certainty::unknown)
        out += "<tr>" + element("td", it.name) +
               element("td", it.certainty == certainty::unknown ? "" : std::to_string(it.value), " class=\"figure\"") +
               element("td", name_of(it.certainty)) + "</tr>";
    out += "</table><ul>";
    for (const std::string& it : launch_.assumptions) out += element("li", it);
    return out + "</ul></section>\n";
  }

 private:
  std::string details_of(const audited_line& line) const {
    const audited_instruction& sum = line.sum;
    std::string out = "<table>";
    for (const audited_instruction* it : line.instructions)
      out += "<tr><td>" + element("code", instruction_text(it->offset, it->sass)) + "</td>" +
             element("td", figures_of(*it)) + "</tr>";
    out += "</table>";
    if (sum.certainty != certainty::exact) out += element("p", "Not exact, because " + sum.reason + ".");
    if (is_seen_to_waste(sum)) out += element("p", join({cause_of(sum), stake_of(sum, launch_)}, " "));
    if (has_picture(sum)) out += picture_of(sum);
    if (!sum.fix.empty()) out += element("p", "Fix: " + sum.fix);
    return out + (sum.description.empty() ? "" : element("pre", sum.description));
  }

  void add(const source_line& at, const std::string& severity, const std::string& summary, const std::string& body) {
    const std::string id = anchor_ + "-" + std::to_string(++count_);
    const std::string place =
        at.file.empty() ? "no line" : at.file.substr(at.file.rfind('/') + 1) + ":" + std::to_string(at.line);
    rows_ += "<tr><td class=\"figure\"><a href=\"#" + id + "\">" + for_markup(place) + "</a></td>" +
             element("td", severity) + element("td", summary) + "</tr>\n";
    notes_[at.file][at.line] += "<details id=\"" + id + "\" class=\"" + severity +
                                (severity == "note" ? "\">" : "\" open=\"\">") + element("summary", summary) + body +
                                "</details>\n";
  }

  /// The lines near a finding.
  static std::string annotated(const std::vector<std::string>& lines, const std::map<int, std::string>& notes) {
    constexpr int context = 8;
    std::set<int> shown;
    for (const auto& [line, note] : notes) {
      shown.insert(line);
      for (int near = std::max(line, context + 1) - context;
           near - context <= line && near <= static_cast<int>(lines.size()); ++near)
        shown.insert(near);
    }
    std::string out;
    for (const int line : shown) {
      const bool is_there = line >= 1 && line <= static_cast<int>(lines.size()), is_marked = notes.count(line) != 0;
      std::string text = is_there ? lines[line - 1] : "(the source is not at hand)";
      std::replace(text.begin(), text.end(), '\t', ' ');
      if (line != *shown.begin() && shown.count(line - 1) == 0) out += "<div class=\"source\"><i>&#8942;</i></div>";
      out += std::string("<div class=\"source") + (is_marked ? " marked" : "") + "\">" +
             element("i", std::to_string(line)) + for_markup(text) + "</div>\n" + (is_marked ? notes.at(line) : "");
    }
    return out;
  }

  const launch_findings& launch_;
  const std::string anchor_;
  int count_ = 0;
  std::string rows_;
  std::map<std::string, std::map<int, std::string>> notes_;  // by file and line
};

inline std::string as_html(const std::string& title, const std::vector<launch_findings>& launches) {
  source_files sources;
  std::string contents, sections;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::string anchor = "launch-" + std::to_string(i + 1);
    contents += "<li><a href=\"#" + anchor + "\">" + for_markup(launches[i].kernel) + "</a></li>";
    sections += launch_page(launches[i], anchor).section(sources);
  }
  return "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/><meta name=\"viewport\" "
         "content=\"width=device-width,initial-scale=1\"/>" +
         element("title", title) + "<style>" + page_style + source_style + "</style></head>\n<body>" +
         element("h1", title) + (launches.size() > 1 ? "<ol>" + contents + "</ol>\n" : "\n") + sections +
         "</body></html>\n";
}

}  // namespace coalescing::detail::auditing

// Writes SVG. A picture lies on a card of its own, so it reads on any page, and the card follows a dark theme.
//
// Blue is needed and orange is excess or waste: they differ in lightness as well as in hue, and waste is hatched.
#pragma once

#include <coalesce/engine/arith/integer.hpp>
#include <coalesce/explain/escape.hpp>

#include <utility>

namespace coalescing::detail {

inline constexpr const char* picture_style =
    ".co text{font-family:system-ui,'DejaVu Sans',sans-serif;font-size:12px;fill:#1f2328}"
    ".co .card{fill:#fff;stroke:#c8ced5}.co .idle{fill:#eef1f4}.co .needed{fill:#0068a8}.co .excess{fill:#f5a623}"
    ".co .waste{fill:url(#co-waste)}.co .hatch{stroke:#f5a623;stroke-width:2}.co .edge{fill:none;stroke:#1f2328}"
    ".co .mark{fill:none;stroke:#1f2328;stroke-width:2}"
    ".co .title{font-size:16px;font-weight:bold}.co .heading{font-size:13px;font-weight:bold}.co .faint{fill:#59636e}"
    ".co .axis{font-size:10px;fill:#59636e}.co .on-dark{font-size:11px;fill:#fff}.co "
    ".on-light{font-size:11px;fill:#111}"
    ".co .small{font-size:10px}.co .faded{fill-opacity:.35}.co .paper{fill:#fff}"
    ".co .middle{text-anchor:middle}.co .end{text-anchor:end}"
    "@media(prefers-color-scheme:dark){.co text{fill:#e6edf3}.co .card{fill:#151b23;stroke:#3d444d}"
    ".co .paper{fill:#151b23}.co .idle{fill:#262c36}.co .needed{fill:#1673c4}.co .edge,.co .mark{stroke:#e6edf3}"
    ".co .faint,.co .axis{fill:#a3adb8}}";

class canvas {
 public:
  static constexpr integer margin = 20;
  integer y = 14;  // the top of what comes next

  explicit canvas(integer width) : width_(width) {}

  void box(integer left, integer top, integer width, integer height, const std::string& kind,
           const std::string& colour = "") {
    body_ += "<rect" + attribute("x", left) + attribute("y", top) + attribute("width", width) +
             attribute("height", height) + " class=\"" + kind + (colour.empty() ? "" : "\" fill=\"" + colour) +
             "\"/>\n";
  }

  void text(integer x, integer baseline, const std::string& words, const std::string& kind) {
    body_ += "<text" + attribute("x", x) + attribute("y", baseline) + " class=\"" + kind + "\">" + for_markup(words) +
             "</text>\n";
  }

  /// A line of its own, cut to fit.
  void line(const std::string& words, const std::string& kind) {
    const integer letter = kind == "title" ? 10 : kind == "heading" ? 8 : 7;
    y += 2 * letter + 4;
    text(margin, y - 4, shortened(for_terminal(words), static_cast<std::size_t>((width_ - 2 * margin) / letter)), kind);
  }

  /// Wraps the text at spaces, because a truncated fix would be useless.
  void paragraph(std::string words, const std::string& kind) {
    const auto room = static_cast<std::size_t>((width_ - 2 * margin) / 8);
    for (std::size_t end = 0; words.size() > room && (end = words.rfind(' ', room)) != std::string::npos;) {
      line(words.substr(0, end), kind);
      words.erase(0, end + 1);
    }
    line(words, kind);
  }

  /// Pairs of a kind of box and what it means, in one line.
  void legend(std::initializer_list<std::pair<const char*, std::string>> keys) {
    integer x = margin;
    y += 10;
    for (const auto& [kind, meaning] : keys) {
      box(x, y, 14, 14, kind);
      text(x + 20, y + 11, meaning, "faint");
      x += 40 + 13 * static_cast<integer>(meaning.size()) / 2;
    }
    y += 14;
  }

  /// The title serves as the accessible name, for screen readers.
  std::string finish(const std::string& title) const {
    const integer height = y + 16;
    return "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"co\" role=\"img\"" + attribute("width", width_) +
           attribute("height", height) + " viewBox=\"0 0 " + std::to_string(width_) + " " + std::to_string(height) +
           "\">\n<title>" + for_markup(title) + "</title>\n<style>" + picture_style +
           "</style>\n"
           "<defs><pattern id=\"co-waste\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
           "patternTransform=\"rotate(45)\">"
           "<path class=\"hatch\" d=\"M3 0V6\"/></pattern></defs>\n<rect class=\"card\" x=\".5\" y=\".5\" rx=\"8\"" +
           attribute("width", width_ - 1) + attribute("height", height - 1) + "/>\n" + body_ + "</svg>\n";
  }

 private:
  static std::string attribute(const char* name, integer value) {
    return std::string(" ") + name + "=\"" + std::to_string(value) + "\"";
  }

  integer width_;
  std::string body_;
};

}  // namespace coalescing::detail

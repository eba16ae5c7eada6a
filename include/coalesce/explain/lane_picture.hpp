// The picture of one request: lanes to banks by wavefront, or lanes to sectors; and under it, the same with the fix.
#pragma once

#include <coalesce/explain/canvas.hpp>
#include <coalesce/explain/phrases.hpp>

namespace coalescing::detail {

inline constexpr integer picture_width = 880;
inline constexpr integer row_height = 22;

inline std::string title_of(const end_explanation& it, const std::string& subject) {
  return it.name.empty() ? subject : shortened(for_terminal(it.name), 48) + ": " + subject;
}

inline void draw_lanes(canvas& out, integer x, integer width, lane_mask lanes, bool is_excess) {
  out.box(x, out.y, width - 1, row_height - 2, is_excess ? "excess" : "needed");
  if (width >= 14)
    out.text(x + width / 2, out.y + 14, cell_label(lanes), is_excess ? "on-light middle" : "on-dark middle");
}

inline void draw_banks(canvas& out, const lane_map& map) {
  const integer left = map.groups.size() == 1 ? 124 : 188;
  const auto cells = static_cast<integer>(map.groups[0].rows[0].cells.size());
  const integer width = (picture_width - left - canvas::margin) / cells;
  out.y += 18;
  out.text(left - 8, out.y - 5, "bank", "axis end");
  for (integer cell = 0; cell < cells; cell += width < 14 ? 2 : 1) {
    const integer first = cell * map.banks_per_cell;
    const std::string last = map.banks_per_cell == 1 ? "" : "-" + std::to_string(first + map.banks_per_cell - 1);
    out.text(left + cell * width + width / 2, out.y - 5, std::to_string(first) + last, "axis middle");
  }
  int number = 0;
  for (const map_group& group : map.groups) {
    if (map.groups.size() > 1)
      out.text(canvas::margin, out.y + 14, shortened("lanes " + lane_ranges(group.lanes), 13), "small");
    for (const int row : rows_to_show(group.rows.size(), map.groups.size() == 1 ? 8 : 4)) {
      if (row < 0) {
        const integer hidden_rows = static_cast<integer>(group.rows.size()) - (map.groups.size() == 1 ? 7 : 3);
        out.text(left + 8, out.y + 14, "\xe2\x8b\xae  " + std::to_string(hidden_rows) + " more", "faint");
      } else {
        out.text(left - 8, out.y + 14,
                 (map.rows_are_transactions ? "wavefront " : "turn ") + std::to_string(number + row + 1), "faint end");
        integer x = left;
        for (const lane_mask lanes : group.rows[static_cast<std::size_t>(row)].cells) {
          lanes == 0 ? out.box(x, out.y, width - 1, row_height - 2, "idle") : draw_lanes(out, x, width, lanes, row > 0);
          x += width;
        }
      }
      out.y += row_height;
    }
    number += static_cast<int>(group.rows.size());
    out.y += 8;
  }
}

/// Four sectors to a line, as they lie in a line of the cache if they are neighbours.
inline void draw_sectors(canvas& out, const lane_map& map) {
  for (const map_group& group : map.groups) {
    const auto cells = static_cast<integer>(group.rows[0].cells.size());
    const integer across = cells > 16 ? 2 : map.memory == space::constant ? 8 : 4;
    const integer pitch = (picture_width - 2 * canvas::margin + 16) / across;
    const integer width = (pitch - 16) / cells;
    integer column = 0;
    for (const map_row& row : group.rows) {
      if (column == 0) out.y += 20;
      const integer left = canvas::margin + column * pitch;
      out.text(left, out.y - 5, "byte " + std::to_string(row.address), "axis");
      integer x = left;
      for (const lane_mask lanes : row.cells) {
        lanes == 0 ? out.box(x, out.y, width, row_height - 2, "waste") : draw_lanes(out, x, width, lanes, false);
        x += width;
      }
      out.box(left, out.y, cells * width, row_height - 2, "edge");
      column = (column + 1) % across;
      if (column == 0 || &row == &group.rows.back()) out.y += row_height - 2;
    }
    out.y += 8;
  }
}

inline void draw_request(canvas& out, space memory, const scene& shown) {
  if (!shown.seen.found) return out.line("There is no concrete request to show.", "faint");
  const std::string bytes =
      "; " + std::to_string(shown.seen.bytes_used) + " of " + std::to_string(shown.seen.bytes_moved) + " bytes used";
  out.line(cost_phrase(memory, shown.seen) + (memory == space::global ? bytes : "") + " (" + shown.where + ")",
           "faint");
  memory == space::shared ? draw_banks(out, shown.map) : draw_sectors(out, shown.map);
}

inline void draw_fix(canvas& out, const end_explanation& it) {
  const std::string& sentence = it.fix->sentence;
  out.paragraph("Fix: " + sentence.substr(0, std::min(sentence.find(". "), sentence.size() - 1)), "heading");
}

inline std::string lane_picture(const end_explanation& it) {
  canvas out(picture_width);
  out.line(title_of(it, headline(it)), "title");
  draw_request(out, it.memory, it.now);
  if (it.fix) {
    out.y += 8;
    draw_fix(out, it);
    draw_request(out, it.fix->after.map.memory, it.fix->after);
  }
  if (it.memory == space::shared) {
    out.legend({{"needed", "lane, served at once"}, {"excess", "lane that waits for its bank"}, {"idle", "idle bank"}});
  } else {
    out.legend(
        {{"needed", "bytes of a lane"}, {"waste", "bytes moved for nothing"}, {"edge", "one " + unit_of(it.memory)}});
  }
  return out.finish((it.name.empty() ? "" : it.name + ": ") + cause_or_proof(it));
}

}  // namespace coalescing::detail

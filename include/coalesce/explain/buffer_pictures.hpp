// The pictures of a buffer: a tile coloured by bank, and a record's bytes. Each also shows a fix that changes the
// layout.
#pragma once

#include <coalesce/explain/lane_picture.hpp>

namespace coalescing::detail {

inline const scene* relaid(const end_explanation& it) {
  return it.fix && it.fix->after.layout != it.now.layout ? &it.fix->after : nullptr;
}

/// From dark blue through grey to yellow, so that banks differ in lightness to every eye.
inline std::string colour_of_bank(int bank, int banks) {
  const int stops[3][3] = {{0, 45, 110}, {125, 150, 165}, {255, 228, 90}};
  const int along = 512 * bank / banks;
  std::string colour = "#";
  for (int channel = 0; channel < 3; ++channel) {
    const int from = stops[along / 256][channel];
    const int value = from + (stops[along / 256 + 1][channel] - from) * (along % 256) / 256;
    colour += {"0123456789abcdef"[value / 16], "0123456789abcdef"[value % 16]};
  }
  return colour;
}

inline constexpr integer tile_margin = 44;
inline constexpr integer tile_row_height = 16;

inline integer cell_width(const tile_window& tile) { return tile.columns > 16 ? 18 : tile.columns > 8 ? 24 : 44; }
inline integer panel_width(const tile_window& tile) {
  return most(400, tile_margin + tile.columns * cell_width(tile) + 16);
}

inline void draw_tile(canvas& out, integer x, const scene& shown, const std::string& heading) {
  const tile_window& tile = *shown.tile;
  const integer width = cell_width(tile);
  const integer left = x + tile_margin;
  const integer top = out.y + 78;
  out.text(x, out.y + 22, heading, "heading");
  out.text(x, out.y + 40, cost_phrase(space::shared, shown.seen), "faint");
  const std::string across = "index " + std::to_string(tile.across) + " across";
  out.text(
      left, top - 20,
      tile.is_flat ? "the index is the sum of both axes" : "index " + std::to_string(tile.down) + " down, " + across,
      "axis");
  for (int column = 0; column<tile.columns; column += tile.columns> 16 ? 4 : 1)
    out.text(left + column * width + width / 2, top - 5, std::to_string(tile.first_column + column * tile.step),
             "axis middle");
  for (int row = 0; row < tile.rows; ++row) {
    const integer label = (tile.first_row + row) * (tile.is_flat ? tile.columns * tile.step : 1);
    out.text(left - 6, top + row * tile_row_height + 12, std::to_string(label), "axis end");
  }
  for (const bool marks : {false, true}) {  // the marks lie over their neighbours
    for (std::size_t cell = 0; cell < tile.bank.size(); ++cell) {
      const int bank = tile.bank[cell];
      const integer cell_x = left + static_cast<integer>(cell) % tile.columns * width;
      const integer cell_y = top + static_cast<integer>(cell) / tile.columns * tile_row_height;
      if (bank < 0 || marks != (tile.lanes[cell] != 0)) continue;
      out.box(cell_x, cell_y, width, tile_row_height, marks ? "full" : "faded", colour_of_bank(bank, tile.banks));
      if (marks) out.box(cell_x, cell_y, width, tile_row_height, "mark");
      out.text(cell_x + width / 2, cell_y + 12, std::to_string(bank),
               !marks                      ? "small middle"
               : 5 * bank < 2 * tile.banks ? "on-dark middle"
                                           : "on-light middle");
    }
  }
}

inline std::string tile_picture(const end_explanation& it) {
  const scene* const after = relaid(it) != nullptr && relaid(it)->tile ? relaid(it) : nullptr;
  const integer second = canvas::margin + panel_width(*it.now.tile);
  canvas out(most(600, second + (after != nullptr ? panel_width(*after->tile) : 0) + canvas::margin));
  const std::string title = title_of(it, "the bank of each element");
  out.line(title, "title");
  out.paragraph(it.now.layout, "faint");
  if (after != nullptr) draw_fix(out, it);
  draw_tile(out, canvas::margin, it.now, "As it is");
  if (after != nullptr) draw_tile(out, second, *after, "With the fix");
  out.y += 82 + tile_row_height * larger(it.now.tile->rows, after != nullptr ? after->tile->rows : 0);
  out.legend({{"mark", "one request; each box has the number and the colour of its first bank"}});
  return out.finish(title);
}

/// Bytes that no span covers are padding.
inline void draw_bytes(canvas& out, const std::vector<byte_span>& spans, integer bytes, integer ruler,
                       bool as_traffic) {
  const integer height = as_traffic ? 34 : 28;
  const auto x_of = [&](integer byte) { return canvas::margin + byte * (picture_width - 2 * canvas::margin) / bytes; };
  out.y += 20;
  out.box(x_of(0), out.y, x_of(bytes) - x_of(0), height, "waste");
  for (const byte_span& it : spans) {
    const integer width = x_of(it.offset + it.size) - x_of(it.offset);
    out.box(x_of(it.offset), out.y, width, height, "paper");
    out.box(x_of(it.offset), out.y, most(1, width - 1), height, it.used ? "needed" : "idle");
    if (!as_traffic && width >= 24) out.text(x_of(it.offset), out.y - 5, std::to_string(it.offset), "axis");
    if (!as_traffic) out.box(x_of(it.offset), out.y, width, height, "edge");
    if (width < 13) continue;
    const char* const kind = it.used ? "on-dark middle" : "small middle";
    out.text(x_of(it.offset) + width / 2, out.y + (as_traffic ? 14 : 18),
             shortened(it.name, static_cast<std::size_t>(width / 6)), kind);
    if (as_traffic) out.text(x_of(it.offset) + width / 2, out.y + 28, std::to_string(it.record), kind);
  }
  for (integer byte = 0; byte < bytes; byte += ruler) {
    out.box(x_of(byte), out.y, x_of(byte + ruler) - x_of(byte), height, as_traffic ? "mark" : "edge");
    if (as_traffic) out.text(x_of(byte), out.y - 5, "sector " + std::to_string(byte / ruler), "axis");
  }
  out.y += height + 8;
}

inline std::string record_picture(const end_explanation& it) {
  canvas out(picture_width);
  const record_view& record = *it.now.record;
  const std::string title = title_of(it, "a record of " + counted(record.size, "byte"));
  out.line(title, "title");
  draw_bytes(out, record.leaves, record.size, record.size, false);
  for (const scene* const shown : {&it.now, relaid(it)}) {
    if (shown == nullptr || !shown->record) continue;
    out.y += 4;
    out.line((shown == &it.now ? "In memory" : "With the fix, " + shown->layout), "heading");
    out.line("A request takes " + cost_phrase(it.memory, shown->seen) +
                 ". Each box has a field and the number of its record.",
             "faint");
    draw_bytes(out, shown->record->memory, record_window, 32, true);
  }
  out.legend({{"needed", "what the access names"}, {"idle", "other fields"}, {"waste", "padding"}});
  return out.finish(title);
}

}  // namespace coalescing::detail

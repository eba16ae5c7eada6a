// Where the lanes of one request fall: on banks, wavefront by wavefront, or in sectors.
#pragma once

#include <coalesce/hardware/cost.hpp>
#include <coalesce/support/compiler.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace coalescing::detail {

/// A wavefront of shared memory, a sector of global memory, or a read of constant memory.
struct map_row {
  long long address;             // of the sector or the read
  std::vector<lane_mask> cells;  // the lanes in each
};

struct map_group {
  lane_mask lanes;  // active or not
  std::vector<map_row> rows;
};

struct lane_map {
  space memory;
  int cell_bytes;
  int banks_per_cell;
  bool rows_are_transactions;  // false where the rule adds costs of its own, as for copies
  std::vector<map_group> groups;
};

inline void place_on_banks(const rule& under, const request& asked, int lane, std::vector<map_row>& rows) {
  const auto slot = static_cast<std::size_t>(slot_of(under, asked.address[lane]));
  auto row = std::find_if(rows.begin(), rows.end(), [&](const map_row& it) {
    return it.cells[slot] == 0 ||
           share_a_wavefront(under, asked.address[COALESCE_DETAIL_CTZ(it.cells[slot])], asked.address[lane]);
  });
  if (row == rows.end()) row = rows.insert(row, {0, std::vector<lane_mask>(static_cast<std::size_t>(under.slots))});
  row->cells[slot] |= lane_mask{1} << lane;
}

inline void place_by_address(long long address, int lane, int row_bytes, int cell_bytes, std::vector<map_row>& rows) {
  const long long start = address & -static_cast<long long>(row_bytes);
  auto row = std::find_if(rows.begin(), rows.end(), [&](const map_row& it) { return it.address >= start; });
  if (row == rows.end() || row->address != start)
    row = rows.insert(row, {start, std::vector<lane_mask>(static_cast<std::size_t>(row_bytes / cell_bytes))});
  row->cells[static_cast<std::size_t>((address - start) / cell_bytes)] |= lane_mask{1} << lane;
}

inline lane_map map_lanes(space memory, const rule& under, const request& asked) {
  const bool banked = memory == space::shared;
  const int row_bytes = memory == space::global ? larger(under.bytes, under.width) : under.width;
  lane_map map{
      memory, banked ? 1 << under.unit_shift : larger(under.width, row_bytes / 32), under.banks_per_slot, true, {}};
  const bool paired = groups_pair_up(under, asked.address, asked.active);
  std::size_t rows = 0;
  for (int i = 0; i < under.groups.count; ++i) {
    map_group group{under.groups.lanes[i], {}};
    if (paired && ++i < under.groups.count) group.lanes |= under.groups.lanes[i];
    for (lane_mask rest = group.lanes & asked.active; rest != 0; rest &= rest - 1) {
      const int lane = COALESCE_DETAIL_CTZ(rest);
      banked ? place_on_banks(under, asked, lane, group.rows)
             : place_by_address(asked.address[lane], lane, row_bytes, map.cell_bytes, group.rows);
    }
    rows += group.rows.size();
    if (!group.rows.empty()) map.groups.push_back(std::move(group));
  }
  map.rows_are_transactions = static_cast<int>(rows) == cost_under(under, asked).transactions;
  return map;
}

/// "0-7, 20-23".
inline std::string lane_ranges(lane_mask lanes) {
  std::string text;
  for (int lane = 0; lane < max_lanes; ++lane) {
    if ((lanes >> lane & 1) == 0) continue;
    const int first = lane;
    while (lane + 1 < max_lanes && (lanes >> (lane + 1) & 1) != 0) ++lane;
    text += (text.empty() ? "" : ", ") + std::to_string(first) + (lane == first ? "" : "-" + std::to_string(lane));
  }
  return text;
}

/// The first lane of a cell, with a plus if others share it.
inline std::string cell_label(lane_mask lanes) {
  return std::to_string(COALESCE_DETAIL_CTZ(lanes)) + ((lanes & (lanes - 1)) != 0 ? "+" : "");
}

/// Which of `count` rows to show: all, or the first few and the last, with -1 marking the gap.
inline std::vector<int> rows_to_show(std::size_t count, int limit) {
  const int all = static_cast<int>(count);
  std::vector<int> shown;
  for (int row = 0; row < smaller(all, limit); ++row)
    shown.push_back(all <= limit || row < limit - 2 ? row : row == limit - 2 ? -1 : all - 1);
  return shown;
}

}  // namespace coalescing::detail

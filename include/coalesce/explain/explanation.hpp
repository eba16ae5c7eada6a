// The explanation of one access, as plain data. Every output format is rendered from this alone.
#pragma once

#include <coalesce/analysis/report.hpp>
#include <coalesce/explain/lane_map.hpp>

#include <optional>

namespace coalescing::detail {

/// A corner of a shared buffer, with the bank of each cell.
struct tile_window {
  integer first_row, first_column;
  int rows, columns;
  int step;  // elements in a cell
  int banks;
  int down, across;  // the dimensions along the two axes
  bool is_flat;      // a buffer of one dimension, folded into rows
  std::vector<int> bank;
  std::vector<lane_mask> lanes;
};

/// A member of a record, or one value in memory.
struct byte_span {
  std::string name;
  integer offset, size;
  bool used;
  integer record;
};

struct record_view {
  integer size;
  std::vector<byte_span> leaves;  // as declared
  std::vector<byte_span> memory;  // the sectors from the first record's accessed field on
};

inline constexpr integer record_window = 128;

/// An access on one layout.
struct scene {
  std::string buffer;
  std::string code;
  std::string layout;  // with the arrangement
  report figures;
  witness seen;  // the request that is shown, if there is one
  std::string where;
  detail::rule rule;
  request asked;
  lane_map map;
  std::optional<tile_window> tile;
  std::optional<record_view> record;
};

struct verified_fix {
  std::string sentence;
  std::string code;
  scene after;
  bool changes_stored_format;
  std::optional<double> microseconds{};  // of the whole kernel, with it
};

struct end_explanation {
  std::string name;
  space memory;
  op operation;
  int matrices;
  scene now;
  std::string cause;  // a sentence; empty if `check` passes
  std::optional<verified_fix> fix;
  bool fixed_at_other_end;  // of a copy

  // In a sequence.
  int step = -1;
  std::optional<double> microseconds_at_stake{};
  std::string stake{};  // the same in a sentence, where there is an excess
};

}  // namespace coalescing::detail

// A table of launches, as people and spreadsheets save one: with tabs, commas or semicolons, and columns in any order.
#pragma once

#include <coalesce/audit/error.hpp>
#include <coalesce/audit/report.hpp>
#include <coalesce/audit/strings.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/tokenizer.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

#include <algorithm>
#include <cctype>
#include <map>

namespace coalescing::detail::auditing {

struct launch_row {
  std::string place;  // "launches.tsv:3: ", for messages
  std::string kernel, arguments;
  dimensions grid, block;
  std::size_t dynamic_shared = 0;
  std::optional<dimensions> cluster;
};

/// From "32,8" or "32x8x1".
inline dimensions read_dimensions(std::string_view text, const std::string& what) {
  const std::vector<std::string_view> parts = split(text, ",x");
  unsigned sizes[3] = {1, 1, 1};
  for (std::size_t i = 0; i < std::max<std::size_t>(parts.size(), 1); ++i) {
    // With a leading zero it is likely "1,024", which is no block of 1 by 24.
    const long long size = i < std::min<std::size_t>(parts.size(), 3) && !starts_with(parts[i], "0")
                               ? to_integer(parts[i]).value_or(0)
                               : 0;
    if (size < 1 || size > 0xffffffff)
      throw audit_error("the " + what + " " + in_quotes(text) + " is not one to three sizes from 1 up, like 32,8");
    sizes[i] = static_cast<unsigned>(size);
  }
  return {sizes[0], sizes[1], sizes[2]};
}

inline long long read_count(std::string_view text, const std::string& what, long long least = 0,
                            long long most = 1LL << 62) {
  const long long count = to_integer(text).value_or(-1);
  if (count < least || count > most)
    throw audit_error(what + " is " + in_quotes(text) + ", which is not a whole number from " + std::to_string(least) +
                      (most == 1LL << 62 ? " up" : " to " + std::to_string(most)));
  return count;
}

inline std::vector<std::string> cells_of(const std::string& line, char separator) {
  std::vector<std::string> cells;
  const boost::escaped_list_separator<char> quoted("", std::string(1, separator), "\"");
  for (const std::string& cell : boost::tokenizer<boost::escaped_list_separator<char>>(line, quoted))
    cells.emplace_back(trimmed(cell));
  return cells;
}

struct table_header {
  char separator;
  std::size_t width;
  std::multimap<std::string, std::size_t> columns;
};

/// A header is a row with a cell `kernel`, in any case. Other names may have spaces for underscores.
inline std::optional<table_header> read_header(const std::string& line) {
  for (const char separator : {'\t', ',', ';'}) {
    std::vector<std::string> cells = cells_of(line, separator);
    table_header header{separator, cells.size(), {}};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      for (char& letter : cells[i])
        letter =
            letter == ' ' || letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      header.columns.emplace(cells[i], i);
    }
    if (header.columns.count("kernel") == 0 || cells.size() == 1) continue;
    for (const std::string name : {"kernel", "block", "grid", "cluster", "dynamic_shared", "arguments"}) {
      if (header.columns.count(name) > 1) throw audit_error("there are two columns " + in_quotes(name));
      if (header.columns.count(name) == 0 && is_one_of(name, "block grid"))
        throw audit_error("the header has no column " + in_quotes(name));
    }
    return header;
  }
  return {};
}

inline launch_row read_row(const std::vector<std::string>& cells, const table_header& header) {
  const auto cell = [&](const char* name) {
    const auto column = header.columns.find(name);
    return column == header.columns.end() || column->second >= cells.size() ? "" : cells[column->second];
  };
  for (std::size_t i = header.width; i < cells.size(); ++i)
    if (!cells[i].empty())
      throw audit_error("the row has more cells than the header. Put quotes around a cell that holds the separator");
  if (cell("kernel").empty()) throw audit_error("the row names no kernel");
  const std::string shared = cell("dynamic_shared"), cluster = cell("cluster");
  return {"",
          cell("kernel"),
          cell("arguments"),
          read_dimensions(cell("grid"), "grid"),
          read_dimensions(cell("block"), "block"),
          static_cast<std::size_t>(shared.empty() ? 0 : read_count(shared, "dynamic_shared")),
          cluster.empty() ? std::nullopt : std::optional(read_dimensions(cluster, "cluster"))};
}

/// Skips empty rows, those that start with #, and any title above the header.
inline std::vector<launch_row> read_table(std::string_view text, const std::string& name) {
  consume(text, "\xef\xbb\xbf");
  if (has(text, std::string(1, '\0')))
    throw audit_error(
        in_quotes(name) +
        " is not text in UTF-8. If it is UTF-16 or a spreadsheet's own format, save it as CSV or TSV in UTF-8");
  std::optional<table_header> header;
  std::vector<launch_row> rows;
  for (int number = 1; !text.empty(); ++number) {
    const std::string line(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(line.size());
    if (!consume(text, "\r\n") && !text.empty()) text.remove_prefix(1);
    const std::string place = name + ":" + std::to_string(number) + ": ";
    if (line.find_first_not_of(" \t,;\"") == std::string::npos || starts_with(trimmed(line), "#")) continue;
    try {
      if (auto found = read_header(line)) {  // also the second one of two tables that were joined
        header = std::move(found);
      } else if (header) {
        rows.push_back(read_row(cells_of(line, header->separator), *header));
        rows.back().place = place;
      }
    } catch (const audit_error& problem) {
      throw audit_error(place + problem.what());
    }
  }
  if (!header)
    throw audit_error(in_quotes(name) +
                      " has no header with the columns kernel, block, grid and arguments, separated by tabs or commas");
  if (rows.empty()) throw audit_error(in_quotes(name) + " has no launch");
  return rows;
}

}  // namespace coalescing::detail::auditing

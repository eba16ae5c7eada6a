// The file of --write-launches: a table of a program's distinct launches, and then the pages that their addresses
// depend on. It is one file, so that it is replaced whole. docs/reference/formats.md gives the format.
#pragma once

#include <coalesce/audit/program/launch_log.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/algorithm/hex.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

namespace coalescing::detail::auditing::programs {

inline constexpr int recording_version = 1;
inline constexpr std::string_view
    recording_title = "# coalesce-audit recording, version ",
    recording_end = "# end",
    recording_header =
        "symbol\tparameters\tcount\tgrid\tblock\tcluster\tcooperative\tdynamic_shared\targuments\tbuffers\tpages";

inline bool is_recording(std::string_view text) {
  consume(text, "\xef\xbb\xbf");
  return starts_with(text, recording_title);
}

/// "float* (8); int (4)". A launch's arguments fit another build if this is the same.
inline std::string parameters_as_text(const kernel& it) {
  std::vector<std::string> all;
  for (std::size_t i = 0; i < it.parameters.size(); ++i)
    all.push_back((i < it.signature.types.size() ? it.signature.types[i] : "?") + " (" +
                  std::to_string(it.parameters[i].size) + ")");
  return joined(all, "; ");
}

inline std::string as_recording(const launch_log& log) {
  const auto sizes = [](launch_extent it) {
    return joined({std::to_string(it[0]), std::to_string(it[1]), std::to_string(it[2])}, ",");
  };
  std::string rows, contents;
  std::unordered_map<std::size_t, std::size_t> numbers;  // of pages, by hash
  for (const distinct_launch& it : log.distinct) {
    if (!it.is_picked) continue;
    const launch_request& request = it.request;
    std::vector<std::string> arguments, buffers, pages;
    for (const std::string& each : request.arguments) arguments.push_back(boost::algorithm::hex(each));
    for (std::size_t i = 0; i < request.buffers.size(); ++i) {
      const allocation& each = request.buffers[i];
      const auto read = it.evidence.buffers.find(i);
      // Libraries leave dozens of empty structs in a module, as variables of one byte.
      if (!each.symbol.empty() && each.size == 1 && read == it.evidence.buffers.end()) continue;
      buffers.push_back(hexadecimal(each.start) + ":" + std::to_string(each.size) +
                        (each.is_freed         ? ":freed"
                         : each.symbol.empty() ? ""
                                               : ":variable:" + std::string(each.symbol)));
      if (read == it.evidence.buffers.end()) continue;
      for (const auto& [index, hash] : read->second.hashes) {
        const saved_page& page = log.pages->at(hash);
        if (page.bytes.empty()) continue;
        const auto [place, is_new] = numbers.emplace(hash, numbers.size());
        pages.push_back(
            joined({std::to_string(buffers.size() - 1), std::to_string(index), std::to_string(place->second)}, ":"));
        if (is_new)
          contents += "page\t" +
                      boost::algorithm::hex(
                          page.bytes.substr(0, std::max<std::size_t>(page.bytes.find_last_not_of('\0') + 1, 1))) +
                      (page.known.empty() ? "" : "\t" + boost::algorithm::hex(page.known)) + "\n";
      }
    }
    const launch_shape& shape = request.shape;
    rows += joined({it.found.symbol, request.code != nullptr ? parameters_as_text(*request.code) : "unknown",
                    std::to_string(it.count), sizes(shape.grid), sizes(shape.block), sizes(shape.cluster),
                    std::to_string(shape.is_cooperative), std::to_string(shape.dynamic_shared), joined(arguments, ","),
                    joined(buffers, ","), joined(pages, ",")},
                   "\t") +
            "\n";
  }
  return std::string(recording_title) + std::to_string(recording_version) + "\n" + std::string(recording_header) +
         "\n" + rows + contents + std::string(recording_end) + "\n";
}

/// A page that was not stored is unknown.
struct stored_contents : contents {
  std::map<std::uint64_t, const saved_page*> pages;

  page_view page(std::uint64_t index) override {
    return pages.count(index) != 0 ? pages.at(index)->view() : page_view{};
  }
};

/// It refers to the text that it was read from.
class recording_file {
 public:
  struct row {
    std::string place;  // "launches.tsv:3: "
    std::string symbol, parameters;
    long long count = 0;
    launch_request request;  // with no kernel yet
  };
  std::vector<row> rows;

  recording_file(std::string_view text, const std::string& name) {
    consume(text, "\xef\xbb\xbf");
    std::vector<std::string_view> lines = split(text, "\n");
    while (lines.back().empty()) lines.pop_back();
    if (const std::string_view version = lines[0].substr(std::min(recording_title.size(), lines[0].size()));
        to_integer(version) != recording_version)
      throw audit_error(in_quotes(name) + " is a recording of version " + in_quotes(version) +
                        ", and this audit reads version " + std::to_string(recording_version));
    if (lines.size() < 3 || lines.back() != recording_end)
      throw audit_error(in_quotes(name) + " is cut off: its last line is not " + in_quotes(recording_end));

    // Rows refer to pages, which come after them.
    for (const bool wants_pages : {true, false}) {
      for (std::size_t i = 1; i < lines.size(); ++i) {
        if (lines[i].empty() || lines[i][0] == '#' || lines[i] == recording_header ||
            starts_with(lines[i], "page\t") != wants_pages)
          continue;
        const std::string place = name + ":" + std::to_string(i + 1) + ": ";
        try {
          wants_pages ? read_page(split(lines[i], "\t")) : read_row(split(lines[i], "\t"), place);
        } catch (const std::exception&) {
          throw audit_error(place + "the line is damaged. Record the launches again, with --run --write-launches");
        }
      }
    }
    if (rows.empty()) throw audit_error(in_quotes(name) + " has no launch");
  }

 private:
  static std::uint64_t number(std::string_view text, std::uint64_t most = 1ULL << 57) {
    const auto value = static_cast<std::uint64_t>(to_integer(text).value());
    return value <= most ? value : throw damaged_file();
  }

  static unsigned small_number(std::string_view text) { return static_cast<unsigned>(number(text, ~0U)); }

  static launch_extent sizes(std::string_view text) {
    const auto parts = split(text, ",");
    return {small_number(parts.at(0)), small_number(parts.at(1)), small_number(parts.at(2))};
  }

  static std::string bytes(std::string_view digits) { return boost::algorithm::unhex(std::string(digits)); }

  void read_page(const std::vector<std::string_view>& cells) {
    saved_page& it = pages_.emplace_back();
    it.bytes = bytes(cells.at(1));
    it.known = cells.size() > 2 ? bytes(cells[2]) : "";
    if (it.bytes.size() > page_view::size || (!it.known.empty() && it.known.size() != page_view::size))
      throw damaged_file();
    it.bytes.resize(page_view::size);
  }

  void read_row(std::vector<std::string_view> cells, const std::string& place) {
    constexpr std::uint64_t most_repeats = 100'000'000;
    cells.resize(11);  // an editor may have removed the tabs of the last cells, if they are empty
    row& it = rows.emplace_back(row{place,
                                    std::string(cells[0]),
                                    std::string(cells[1]),
                                    static_cast<long long>(number(cells[2], most_repeats)),
                                    {}});
    it.request.shape = {sizes(cells[3]), sizes(cells[4]), sizes(cells[5]), small_number(cells[7]),
                        small_number(cells[6])};
    for (const std::string_view each : split(cells[8], ",")) it.request.arguments.push_back(bytes(each));
    for (const std::string_view each : split(cells[9], ",")) {
      const auto parts = split(each, ":");
      const std::string_view kind = parts.size() > 2 ? parts[2] : "";
      if (!kind.empty() && !is_one_of(kind, "freed variable")) throw damaged_file();
      const std::uint64_t size = number(parts.at(1));
      it.request.buffers.push_back(
          {{number(parts[0]), size, size != 0 ? residence::device : residence::none, kind == "freed"},
           kind == "variable" ? parts.at(3) : "",
           std::make_shared<stored_contents>()});
    }
    for (const std::string_view each : split(cells[10], ",")) {
      const auto parts = split(each, ":");
      auto& owner = static_cast<stored_contents&>(*it.request.buffers.at(number(parts.at(0))).data);
      owner.pages[number(parts.at(1))] = &pages_.at(number(parts.at(2)));
    }
  }

  std::deque<saved_page> pages_;
};

}  // namespace coalescing::detail::auditing::programs

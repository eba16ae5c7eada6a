// The lines of the source files that findings name, where those can still be read.
#pragma once

#include <coalesce/audit/binary/system.hpp>
#include <coalesce/audit/report.hpp>

#include <map>

namespace coalescing::detail::auditing {

class source_files {
 public:
  /// Empty for a file that is not there.
  const std::vector<std::string>& lines_of(const std::string& file) {
    const auto [place, is_new] = files_.try_emplace(file);
    std::error_code ignored;
    std::ifstream text;
    if (is_new && fs::is_regular_file(file, ignored)) text.open(file);
    for (std::string line; std::getline(text, line);) place->second.push_back(line.substr(0, line.find('\r')));
    return place->second;
  }

  std::optional<std::string> text_at(const source_line& at) {
    const std::vector<std::string>& lines = lines_of(at.file);
    if (at.line < 1 || at.line > static_cast<int>(lines.size())) return {};
    return lines[at.line - 1];
  }

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace coalescing::detail::auditing

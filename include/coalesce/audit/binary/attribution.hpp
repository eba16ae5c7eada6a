// Chooses the line at which an instruction is reported: in the author's code, and at the call of a small helper.
#pragma once

#include <coalesce/audit/binary/listing.hpp>
#include <coalesce/audit/binary/system.hpp>

#include <fnmatch.h>

#include <set>
#include <tuple>

namespace coalescing::detail::auditing {

/// Whether a file belongs to CUDA's toolkit, to the system or to this library. The toolkit may lie anywhere, and on
/// another machine, so its headers are known by their names, or else by a `cuda_runtime.h` in a folder above them.
inline bool is_library_file(const std::string& file) {
  constexpr const char* patterns =
      "/usr/include/* */include/coalesce/* */targets/*-linux/include/* */include/cccl/* */include/crt/* "
      "*/sm_[1-9]*_intrinsics.h* */sm_[1-9]*_atomic_functions.h* */sm_[1-9]*_rt.h* */device_atomic_functions.h* "
      "*/vector_functions.h* */cuda_fp[0-9]*.h* */cuda_bf16.h* */cuda_pipeline*.h */cuda_awbarrier*.h "
      "*/texture_indirect_functions.h */surface_indirect_functions.h */cooperative_groups.h */cooperative_groups/*.h "
      "*/cuda/std/* */cuda/__* */include/cuda/pipeline */include/cuda/barrier */include/cub/* */include/thrust/* "
      "*/site-packages/triton/language/*";
  const fs::path path = fs::path(file).lexically_normal();
  for (const std::string_view pattern : split(patterns, " "))
    if (fnmatch(std::string(pattern).c_str(), path.c_str(), 0) == 0) return true;
  std::error_code ignored;
  for (fs::path folder = fs::path(file).parent_path(); folder.has_relative_path(); folder = folder.parent_path())
    if (folder.filename() == "include" && fs::exists(folder / "cuda_runtime.h", ignored)) return true;
  return false;
}

/// The inlined calls of a listing, as a tree. Each line is a node, whose parent is the line of its call.
class inlined_calls {
 public:
  /// `lines` is an instruction's own, and then each call that it was inlined into. Returns the node of each.
  std::vector<int> add(const std::vector<source_line>& lines) {
    std::vector<int> path(lines.size());
    int parent = 0;
    for (std::size_t i = lines.size(); i-- > 0;) {
      const auto [place, is_new] =
          nodes_.try_emplace({parent, lines[i].line, lines[i].file}, static_cast<int>(children_.size()));
      if (is_new) {
        ++children_[parent];
        children_.push_back(0);
      }
      parent = path[i] = place->second;
    }
    return path;
  }

  /// How many lines have code in the functions that a node calls.
  int lines_called_by(int node) const { return children_[node]; }

 private:
  std::map<std::tuple<int, int, std::string>, int> nodes_;
  std::vector<int> children_{0};
};

/// Whether an inlined function is a lambda or functor passed to a generic kernel, and so the author's real code however
/// small it is. Unlike a helper, it is defined below its call, or in a source file while its call is in a header.
inline bool is_callback(const source_line& inner, const source_line& call) {
  return inner.file == call.file ? inner.line > call.line : ends_with(inner.file, ".cu");
}

/// Fills in each instruction's `reported_lines`. A kernel that is all library code keeps the library's lines.
inline void attribute_lines(listing& text) {
  constexpr int most_lines_of_a_helper = 3;
  std::map<std::string, bool> library_files;
  const auto is_library = [&](const std::string& file) {
    const auto known = library_files.find(file);
    return known != library_files.end() ? known->second : (library_files[file] = is_library_file(file));
  };
  inlined_calls calls;
  std::vector<std::vector<int>> nodes;
  for (sass_instruction& it : text.instructions) {
    for (const source_line& line : *it.lines)
      if (!is_library(line.file)) it.reported_lines.push_back(line);
    if (it.reported_lines.empty()) it.reported_lines = *it.lines;
    nodes.push_back(calls.add(it.reported_lines));
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    std::vector<source_line>& lines = text.instructions[i].reported_lines;
    std::size_t depth = 0;
    while (depth + 1 < lines.size() && calls.lines_called_by(nodes[i][depth + 1]) <= most_lines_of_a_helper &&
           !is_callback(lines[depth], lines[depth + 1]))
      ++depth;
    if (depth == 0) continue;
    lines[depth].helper_file = lines.front().file;
    lines[depth].helper_line = lines.front().line;
    lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(depth));
  }
}

}  // namespace coalescing::detail::auditing

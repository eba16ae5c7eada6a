// Files, and NVIDIA's tools as child processes. No shell is involved, so paths need no quoting.
#pragma once

#include <coalesce/audit/error.hpp>
#include <coalesce/audit/strings.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace coalescing::detail::auditing {

namespace fs = std::filesystem;

inline std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (char piece[1 << 16]; file.read(piece, sizeof piece) || file.gcount() > 0;)
    bytes.append(piece, static_cast<std::size_t>(file.gcount()));
  if (!file.eof()) throw audit_error("cannot read " + in_quotes(path.string()) + ": " + std::strerror(errno));
  return bytes;
}

inline void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush())
    throw audit_error("cannot write " + in_quotes(path.string()) + ": " + std::strerror(errno));
}

/// Replaces a file atomically. A device or a pipe is written directly.
inline void replace_file(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && (!fs::is_regular_file(old) || starts_with(path.string(), "/dev/std")))
    return write_file(path, bytes);
  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;  // a link stays a link
  const std::string draft = target.string() + "." + std::to_string(getpid()) + ".new";
  std::FILE* const file =
      fs::exists(old) && ::access(path.c_str(), W_OK) != 0 ? nullptr : std::fopen(draft.c_str(), "wx");
  if (file != nullptr && fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
  const bool is_replaced = file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                           std::fflush(file) == 0 && fsync(fileno(file)) == 0 &&
                           std::rename(draft.c_str(), target.c_str()) == 0;
  const std::string problem = std::strerror(errno);
  if (file != nullptr) std::fclose(file);
  if (is_replaced) return;
  if (file != nullptr) fs::remove(draft, ignored);
  throw audit_error("cannot write " + in_quotes(path.string()) + ": " + problem);
}

/// A private temporary folder, which the destructor removes.
class temporary_folder {
 public:
  temporary_folder() {
    std::string pattern = (fs::absolute(fs::temp_directory_path()) / "coalesce-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr)
      throw audit_error("cannot make the folder " + in_quotes(pattern) + ": " + std::strerror(errno));
    path_ = pattern;
  }
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// The folders in COALESCE_AUDIT_PATH come first: the environment's, and then those that CMake found for the build.
inline std::string find_tool(const std::string& name) {
  const auto variable = [](const char* key) { return std::string(std::getenv(key) ? std::getenv(key) : ""); };
  std::string folders = variable("COALESCE_AUDIT_PATH");
#ifdef COALESCE_AUDIT_PATH
  folders += ":" COALESCE_AUDIT_PATH;
#endif
  folders += ":" + variable("PATH") + ":/usr/local/cuda/bin";
  for (const std::string_view folder : split(folders, ":")) {
    const fs::path tool = fs::path(folder) / name;
    if (!folder.empty() && ::access(tool.c_str(), X_OK) == 0) return fs::absolute(tool).string();
  }
  throw audit_error(name + " is missing. It comes with the CUDA toolkit; put its folder on PATH");
}

struct tool_result {
  bool succeeded;
  std::string output, errors;
};

/// Runs a tool in the folder `where`, and waits for it.
inline tool_result run_tool(std::vector<std::string> command, const fs::path& where = ".") {
  command[0] = find_tool(command[0]);
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  const temporary_folder folder;
  const fs::path output = folder.path() / "output", errors = folder.path() / "errors";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, where.c_str());
  pid_t child = 0;
  const int problem = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) throw audit_error("cannot start " + in_quotes(command[0]) + ": " + std::strerror(problem));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {WIFEXITED(status) && WEXITSTATUS(status) == 0, read_file(output), std::string(trimmed(read_file(errors)))};
}

}  // namespace coalescing::detail::auditing

// From a file to the kernels that it holds for one architecture: a cubin, a host binary, or a source to compile.
#pragma once

#include <coalesce/audit/binary/containers.hpp>
#include <coalesce/audit/binary/cubin.hpp>

#include <fnmatch.h>

namespace coalescing::detail::auditing {

/// nvcc passes its arguments through a shell, so compile a wrapper file that includes the user's file.
inline std::string compiled(const fs::path& source, const std::string& architecture,
                            const std::vector<std::string>& flags) {
  const std::string path = fs::absolute(source).lexically_normal().string();
  if (path.find_first_of("\"\n\\") != std::string::npos)
    throw audit_error("cannot be compiled from a path with a double quote, a backslash or a line break");
  const temporary_folder folder;
  const std::string wrapper = (folder.path() / "audit.cu").string(), output = (folder.path() / "audit.cubin").string();
  write_file(wrapper, "#include \"" + path + "\"\n");
  std::vector<std::string> command = {"nvcc", "-cubin", "-lineinfo", "-arch=" + architecture, wrapper, "-o", output};
  command.insert(command.end(), flags.begin(), flags.end());
  const tool_result nvcc = run_tool(command);
  if (!nvcc.succeeded) throw audit_error("does not compile:\n" + nvcc.errors);
  return read_file(output);
}

inline device_code code_in(const fs::path& path, std::string bytes, const std::string& architecture,
                           const std::vector<std::string>& compiler_flags) {
  if (path.extension() == ".cu" || path.extension() == ".cuh")
    return {{compiled(path, architecture.empty() ? sm_name(measured_architecture) : architecture, compiler_flags)}, {}};
  if (elf_file::has_magic(bytes) && elf_file(bytes).header.e_machine == EM_CUDA) return {{std::move(bytes)}, {}};
  if (is_container(bytes)) return extracted(path, bytes, architecture);
  if (has(bytes, "\n.target sm_")) throw audit_error(only_ptx);
  throw audit_error(bytes.empty() ? "is empty" : "is not a cubin, an object, an executable, a library or a .cu file");
}

/// The addresses in relocatable code, from `nvcc -dc`, are not fixed until it is linked.
inline std::string linked(const std::vector<std::string>& images, const std::string& target) {
  const temporary_folder folder;
  std::vector<std::string> command = {"nvlink", "--arch=" + target, "-o", "linked.cubin"};
  for (const std::string& image : images) {
    command.push_back(std::to_string(command.size()) + ".cubin");
    write_file(folder.path() / command.back(), image);
  }
  const tool_result nvlink = run_tool(command, folder.path());
  if (!nvlink.succeeded)
    throw audit_error("has relocatable code that does not link by itself. Audit the linked program\n" + nvlink.errors);
  return read_file(folder.path() / "linked.cubin");
}

/// Those that can be audited come first. The others have an `obstacle`.
inline std::vector<kernel> kernels_of(device_code code, const std::string& architecture) {
  std::vector<std::shared_ptr<const cubin>> suitable, others;
  std::multiset<std::string> relocatable_targets;
  std::vector<std::string> relocatable;
  for (std::string& image : code.cubins) {
    const auto file = std::make_shared<const cubin>(std::move(image));
    if (suitability(file->target(), architecture) == 0) {
      others.push_back(file);
    } else if (file->is_linked()) {
      suitable.push_back(file);
    } else {
      relocatable_targets.insert(file->target());
      relocatable.push_back(file->bytes);
    }
  }
  if (!relocatable.empty())
    suitable.push_back(std::make_shared<const cubin>(linked(relocatable, *relocatable_targets.rbegin())));
  if (suitable.empty()) throw audit_error(why_unsuitable({others.at(0)->target()}, architecture));

  std::vector<kernel> all;
  for (const auto& file : suitable)
    for (kernel& it : kernels_of(file)) all.push_back(std::move(it));
  for (const auto& file : others)
    for (kernel& it : kernels_of(file))
      all.emplace_back(std::move(it)).obstacle = why_unsuitable({file->target()}, architecture);
  for (const std::string& symbol : code.kernels_in_ptx) {
    kernel& it = all.emplace_back();
    it.symbol = symbol;
    it.signature = demangled(symbol);
    it.obstacle = only_ptx;
  }
  return all;
}

/// In order of name. `architecture` is like "sm_90a", or empty for the default.
inline std::vector<kernel> kernels_in(const fs::path& path, const std::string& architecture,
                                      const std::vector<std::string>& compiler_flags = {}) {
  if (!architecture.empty() && (!starts_with(architecture, "sm_") || architecture_in(architecture) == 0))
    throw audit_error(in_quotes(architecture) + " is no architecture. Write it like sm_90");
  std::string bytes = read_file(path);
  std::multimap<std::string, kernel> by_name;
  try {
    for (kernel& it : kernels_of(code_in(path, std::move(bytes), architecture, compiler_flags), architecture)) {
      // Each source file that uses a template kernel has its own copy.
      const auto is_copy = [&](const auto& other) {
        return it.obstacle.empty() ? other.second.code() == it.code() : other.second.symbol == it.symbol;
      };
      it.origin = path.string();
      const auto [first, last] = by_name.equal_range(it.signature.text());
      if (std::none_of(first, last, is_copy)) by_name.emplace(it.signature.text(), std::move(it));
    }
    if (by_name.empty()) throw audit_error("holds no kernel");
  } catch (const audit_error& problem) {
    const bool is_about_a_tool = has(problem.what(), " is missing. ");
    throw audit_error((is_about_a_tool ? "" : in_quotes(path.string()) + " ") + problem.what());
  }
  std::vector<kernel> kernels;
  for (auto& [name, it] : by_name) kernels.push_back(std::move(it));
  return kernels;
}

/// How well a pattern picks a kernel; 0 if it does not. A whole name or symbol is closest. Next comes a name without
/// its template arguments or namespace, then a pattern with `*` and `?`, and last any part of a name.
inline int closeness(const std::string& symbol, const signature& it, const std::string& pattern) {
  const std::string bare = it.name.substr(0, it.name.find('<'));
  if (pattern == symbol || pattern == it.name || pattern == it.text()) return 4;
  if (pattern == bare || ends_with(bare, "::" + pattern) || ends_with(it.name, "::" + pattern)) return 3;
  if (fnmatch(pattern.c_str(), it.name.c_str(), 0) == 0) return 2;
  return has(it.name, pattern) ? 1 : 0;
}

/// The kernels that a pattern is closest to.
inline std::vector<const kernel*> matching(const std::vector<kernel>& kernels, const std::string& pattern) {
  int best = 1;
  for (const kernel& it : kernels) best = std::max(best, closeness(it.symbol, it.signature, pattern));
  std::vector<const kernel*> found;
  std::vector<std::string> names;
  for (const kernel& it : kernels) {
    if (closeness(it.symbol, it.signature, pattern) == best) found.push_back(&it);
    if (names.size() < 8) names.push_back(it.signature.name.substr(0, 80));
  }
  if (found.empty())
    throw audit_error("no kernel matches " + in_quotes(pattern) + ". The file has " + joined(names, ", ") +
                      (kernels.size() > names.size() ? " and more, which --list shows" : ""));
  return found;
}

}  // namespace coalescing::detail::auditing

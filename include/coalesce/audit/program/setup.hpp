// Prepares a program to be run: finds out whether there is a GPU, compiles a source, and sets the environment.
#pragma once

#include <coalesce/audit/binary/architectures.hpp>
#include <coalesce/audit/program/child.hpp>
#include <coalesce/audit/program/protocol.hpp>

#include <dlfcn.h>

namespace coalescing::detail::auditing::programs {

/// The architecture of the first GPU, such as 90; 0 if there is none. Asks the driver without the toolkit's headers.
inline int architecture_of_gpu() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return 0;
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto attribute = reinterpret_cast<int (*)(int*, int, int)>(dlsym(driver, "cuDeviceGetAttribute"));
  constexpr int compute_capability_major = 75, compute_capability_minor = 76;
  int major = 0, minor = 0;
  const bool exists = start != nullptr && attribute != nullptr && start(0) == 0 &&
                      attribute(&major, compute_capability_major, 0) == 0 &&
                      attribute(&minor, compute_capability_minor, 0) == 0;
  return exists ? 10 * major + minor : 0;
}

/// The libraries are in lib/coalesce beside the command's own folder, or else where they were built.
inline fs::path own_library(const std::string& name, const std::string& needs) {
  std::vector<fs::path> folders = {fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "coalesce"};
#ifdef COALESCE_AUDIT_LIBRARIES
  folders.emplace_back(COALESCE_AUDIT_LIBRARIES);
#endif
  for (const fs::path& folder : folders)
    if (fs::exists(folder / name)) return folder / name;
  throw audit_error(in_quotes((folders[0] / name).string()) +
                    " is missing. It is built and installed with the command, " + "if CMake finds " + needs);
}

/// The stand-in also gets the toolkit's folders, last on the search path, since nvcc leaves no path to them in a
/// program.
inline environment_variables environment_for(bool has_gpu) {
  environment_variables all = own_environment();
  const auto prepend = [](std::string& list, const std::string& item) {
    list = item + (list.empty() ? "" : ":" + list);
  };
  std::string& folders = all["LD_LIBRARY_PATH"];
  if (has_gpu) {
    all["CUDA_INJECTION64_PATH"] = own_library("libcoalesce-recorder.so", "the CUDA toolkit with CUPTI").string();
  } else {
    // LD_PRELOAD cannot hold a path with a space.
    const fs::path library = own_library("libcoalesce-stand-in.so", "the CUDA toolkit");
    prepend(folders, library.parent_path().string());
    prepend(all["LD_PRELOAD"], library.filename().string());
  }
  try {
    const fs::path toolkit = fs::canonical(find_tool("nvcc")).parent_path().parent_path();
    all[toolkit_variable] = toolkit.string();
    if (!has_gpu) folders += ":" + (toolkit / "lib64").string() + ":" + (toolkit / "lib").string();
  } catch (const audit_error&) {  // a program that is already built needs no nvcc
  }
  if (folders.empty()) all.erase("LD_LIBRARY_PATH");
  return all;
}

/// nvcc passes its arguments through a shell, so compile a wrapper file that includes the user's file.
inline fs::path compile_program(const fs::path& source, const std::string& architecture,
                                const std::vector<std::string>& flags, const fs::path& folder) {
  const std::string path = fs::absolute(source).lexically_normal().string();
  read_file(source);  // for the message, if it cannot be read
  if (path.find_first_of("\"\n\\") != std::string::npos)
    throw audit_error(in_quotes(path) +
                      " cannot be compiled from a path with a double quote, a backslash or a line break");
  const fs::path wrapper = folder / "audit.cu", program = folder / "program";
  write_file(wrapper, "#include \"" + path + "\"\n");
  const fs::path toolkit = fs::canonical(find_tool("nvcc")).parent_path().parent_path();
  std::vector<std::string> command = {"nvcc",
                                      "-O2",
                                      "-lineinfo",
                                      "-cudart",
                                      "shared",
                                      "-arch=" + architecture,
                                      wrapper.string(),
                                      "-Xlinker",
                                      "-rpath=" + (toolkit / "lib64").string(),
                                      "-o",
                                      program.string()};
  command.insert(command.end(), flags.begin(), flags.end());
  if (const tool_result nvcc = run_tool(command); !nvcc.succeeded)
    throw audit_error(in_quotes(source.string()) + " does not compile:\n" + nvcc.errors);
  return program;
}

}  // namespace coalescing::detail::auditing::programs

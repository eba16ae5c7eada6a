// What the parts of the stand-in share: the connection, the last error, and the answer to a call that it lacks.
//
// The stand-in is a library that replaces the CUDA runtime and the driver. Its headers define the runtime's functions,
// so only cmake/stand_in.cpp includes them. It has one device, and executes every call synchronously, in order. Device
// memory and all analysis are in the command's process.
#pragma once

#include <coalesce/audit/program/client.hpp>

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <sys/mman.h>

namespace coalescing::detail::auditing::programs::stand_in {

inline thread_local cudaError_t last_error = cudaSuccess;

inline cudaError_t noted(cudaError_t status) { return status == cudaSuccess ? status : last_error = status; }
inline cudaError_t require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  return noted(holds ? cudaSuccess : otherwise);
}

/// Stores the answer to a query.
template <class Value, class Given>
cudaError_t answer(Value* into, const Given& value) {
  if (into != nullptr) *into = value;
  return require(into != nullptr);
}

/// The command reads and writes pinned and managed memory for a kernel.
inline void respond(topic what, message& asked) {
  if (what == topic::wipe) {
    const auto it = asked.take<range>();
    if (it.kind == residence::registered || madvise(pointer_to(it.start), it.size, MADV_DONTNEED) != 0)
      std::memset(pointer_to(it.start), 0, it.size);
    return;
  }
  char* const at = pointer_to(asked.take<address>());
  if (what == topic::peek) return the<client>().tell(topic::reply, std::string_view(at, asked.take<std::uint64_t>()));
  const auto bytes = asked.take<std::string_view>();
  bytes.copy(at, bytes.size());
}

template <class... Values>
message ask(topic what, const Values&... values) {
  return the<client>().ask(respond, what, values...);
}

/// The runtime's structs change with each major version.
inline void check_version() {
  constexpr int own = CUDART_VERSION / 1000;
  for (int major = own - 3; major <= own + 3; ++major)
    if (major != own && dlopen(("libcudart.so." + std::to_string(major)).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr)
      the<client>().give_up("the program uses CUDA " + std::to_string(major) +
                            ", and the stand-in was built for CUDA " + std::to_string(own) +
                            ". Build coalesce-audit with the program's toolkit");
}

/// A handle for an object that has no state here. Small numbers name the default streams.
template <class Handle>
cudaError_t new_handle(Handle* into) {
  const auto turn = take_turn();
  static std::uintptr_t next = 0x1000;
  return answer(into, Handle(next += 16));
}

inline constexpr const char* use_a_gpu = "Run the same command on a machine with a GPU, where it audits any program";

[[noreturn]] inline void lacks(const std::string& function) {
  the<client>().give_up("the program calls " + function + ", which the stand-in for the CUDA runtime lacks. " +
                        use_a_gpu);
}

/// Every copy of the real runtime starts by asking the driver for its functions. `caller` is an address in that copy.
[[noreturn]] inline void needs_driver(const std::string& function, const void* caller) {
  Dl_info place{};
  const std::string path = dladdr(caller, &place) != 0 ? place.dli_fname : "the program";
  const std::string file = path.substr(path.rfind('/') + 1);
  const bool is_starting = function.rfind("cuGetProcAddress", 0) == 0 || function == "cuGetExportTable";
  const bool is_nvidias = file.rfind("libcu", 0) == 0 || file.rfind("libn", 0) == 0;
  if (is_starting && !is_nvidias)
    the<client>().give_up("'" + file + "' has the CUDA runtime linked statically, so the stand-in cannot replace it. " +
                          "Link it with -cudart shared (in CMake, CUDA_RUNTIME_LIBRARY Shared), or run the same " +
                          "command on a machine with a GPU");
  the<client>().give_up("'" + file + "' needs the CUDA driver" + (is_starting ? "" : ", for " + function) +
                        ", and the stand-in replaces only the runtime. " + use_a_gpu);
}

}  // namespace coalescing::detail::auditing::programs::stand_in

/// Defines a function that succeeds and does nothing, such as a hint. Its parameters, which differ between versions of
/// the toolkit, are not needed for that.
#define COALESCE_DETAIL_ACCEPT(name)      \
  cudaError_t accept_##name() asm(#name); \
  cudaError_t accept_##name() { return cudaSuccess; }

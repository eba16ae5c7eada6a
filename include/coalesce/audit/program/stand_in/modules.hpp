// The kernels and variables that nvcc's generated code registers, by the functions that crt/host_runtime.h declares.
// A module goes to the command when one of them is first used.
#pragma once

#include <coalesce/audit/program/stand_in/allocations.hpp>
#include <coalesce/hardware/registers.hpp>

#include <fatbinary_section.h>

#include <optional>

namespace coalescing::detail::auditing::programs::stand_in {

struct registered_module {
  struct managed_variable {
    std::string symbol;
    void** pointer;  // through which the host's code reaches it
    std::size_t size;
  };

  const char* fatbin;
  std::vector<managed_variable> managed;
  std::optional<int> loaded_as;

  int number() {
    const auto turn = take_turn();
    if (loaded_as) return *loaded_as;
    the<device>();  // which checks the runtime's version
    std::vector<std::string> symbols;
    std::vector<address> places;
    for (const managed_variable& it : managed) {
      symbols.push_back(it.symbol);
      places.push_back(map_on_host(it.size, residence::managed).start);
      *it.pointer = pointer_to(places.back());
    }
    std::uint64_t size = 0;  // of what follows the header's 16 bytes
    std::memcpy(&size, fatbin + 8, sizeof size);
    return *(loaded_as = ask(topic::load_module, std::string_view(fatbin, 16 + size), symbols, places).take<int>());
  }
};

struct registered_kernel {
  registered_module* home = nullptr;
  std::string symbol;

  kernel_facts facts;
  std::vector<std::size_t> offsets, sizes;  // of the parameters
  cudaFuncAttributes attributes{};          // as the program has set them
  bool was_launched = false;
};

struct registered_variable {
  registered_module* home = nullptr;
  std::string symbol;
};

/// Each by the address that stands for it in the host's code. That is also a kernel's `cudaKernel_t`.
struct registry {
  std::map<const void*, registered_kernel> kernels;
  std::map<const void*, registered_variable> variables;
};

inline void describe(registered_kernel& it) {
  message reply = ask(topic::describe_kernel, it.home->number(), it.symbol);
  const kernel_facts& facts = it.facts = reply.take<kernel_facts>();
  it.offsets = reply.take<std::vector<std::size_t>>();
  it.sizes = reply.take<std::vector<std::size_t>>();

  cudaFuncAttributes& out = it.attributes;
  out.binaryVersion = facts.architecture;
  out.ptxVersion = facts.virtual_architecture;
  out.numRegs = facts.registers;
  out.sharedSizeBytes = facts.shared_bytes;
  out.constSizeBytes = facts.constant_bytes;
  out.localSizeBytes = facts.local_bytes;
  out.maxDynamicSharedSizeBytes =
      std::max(static_cast<int>(the<device>().properties.sharedMemPerBlock - facts.shared_bytes), 0);
  out.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  out.requiredClusterWidth = static_cast<int>(facts.cluster[0]);
  out.requiredClusterHeight = static_cast<int>(facts.cluster[1]);
  out.requiredClusterDepth = static_cast<int>(facts.cluster[2]);
  const auto warps = static_cast<int>(warps_that_fit(65536, facts.registers));
  out.maxThreadsPerBlock = std::min({1024, 32 * warps, facts.most_threads != 0 ? facts.most_threads : 1024});
}

/// Null if the address is no kernel's.
inline registered_kernel* kernel_at(const void* function) {
  const auto turn = take_turn();
  const auto found = the<registry>().kernels.find(function);
  if (found == the<registry>().kernels.end()) return nullptr;
  if (found->second.attributes.maxThreadsPerBlock == 0) describe(found->second);
  return &found->second;
}

/// Empty if the address is no variable's.
inline range variable_at(const void* symbol) {
  const auto turn = take_turn();
  const auto found = the<registry>().variables.find(symbol);
  if (found != the<registry>().variables.end())
    return ask(topic::find_variable, found->second.home->number(), found->second.symbol).take<range>();
  const auto managed = the<memory_state>().on_host.find(address_of(symbol));
  return managed != the<memory_state>().on_host.end() ? managed->second : range{};
}

inline registered_module* module_of(void** handle) { return reinterpret_cast<registered_module*>(handle); }

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  const auto* const fatbin = reinterpret_cast<const char*>(static_cast<__fatBinC_Wrapper_t*>(wrapper)->data);
  return reinterpret_cast<void**>(new registered_module{fatbin, {}, {}});
}

void __cudaRegisterFunction(void** handle, const char* function, char*, const char* symbol, int, uint3*, uint3*, dim3*,
                            dim3*, int*) {
  const auto turn = take_turn();
  registered_kernel& it = the<registry>().kernels[function];
  if (it.home == nullptr) it = {module_of(handle), symbol, {}, {}, {}, {}};
}

void __cudaRegisterVar(void** handle, char* variable, char*, const char* symbol, int, std::size_t, int, int) {
  const auto turn = take_turn();
  the<registry>().variables.try_emplace(variable, registered_variable{module_of(handle), symbol});
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char*, const char* symbol, int, std::size_t size, int,
                              int) {
  module_of(handle)->managed.push_back({symbol, pointer, size});
}

/// The host's code calls this before it first uses a managed variable.
char __cudaInitModule(void** handle) {
  module_of(handle)->number();
  return 1;
}

/// After `dlclose`, another library may come to lie at the same addresses.
void __cudaUnregisterFatBinary(void** handle) {
  const auto turn = take_turn();
  const auto forget = [&](auto& all) {
    for (auto it = all.begin(); it != all.end();) it = it->second.home == module_of(handle) ? all.erase(it) : ++it;
  };
  forget(the<registry>().kernels);
  forget(the<registry>().variables);
}

COALESCE_DETAIL_ACCEPT(__cudaRegisterFatBinaryEnd)

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  const range it = variable_at(symbol);
  return it.size == 0 ? noted(cudaErrorInvalidSymbol) : answer(pointer, pointer_to(it.start));
}

cudaError_t cudaGetSymbolSize(std::size_t* size, const void* symbol) {
  const range it = variable_at(symbol);
  return it.size == 0 ? noted(cudaErrorInvalidSymbol) : answer(size, it.size);
}
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in

// The driver and CUPTI, as the recorder calls them.
//
// The recorder is a library that the driver loads into a program, because CUDA_INJECTION64_PATH names it. It links to
// neither: it takes the copies that the program has, as PyTorch brings its own CUPTI.
#pragma once

#include <coalesce/audit/program/client.hpp>

#include <cupti.h>
#include <dlfcn.h>

namespace coalescing::detail::auditing::programs::recorder {

inline void* driver_library() {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  return library;
}

inline void* cupti_library() {
  static void* const library = [] {
    const std::string name = "libcupti.so." + std::to_string(CUDA_VERSION / 1000);
    void* found = dlopen(name.c_str(), RTLD_LAZY);
    const char* const toolkit = std::getenv(toolkit_variable);
    for (const char* folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      if (found == nullptr && toolkit != nullptr) found = dlopen((toolkit + (folder + name)).c_str(), RTLD_LAZY);
    if (found == nullptr)
      the<client>().give_up(name + " was not found. It comes with the CUDA toolkit; put its folder on LD_LIBRARY_PATH");
    return found;
  }();
  return library;
}

template <class Function>
Function* function_in(void* library, const char* name) {
  void* const found = dlsym(library, name);
  if (found == nullptr)
    the<client>().give_up(std::string("the installed CUDA lacks ") + name + ". Recording needs a driver for CUDA " +
                          std::to_string(CUDA_VERSION / 1000) + "." + std::to_string(CUDA_VERSION % 1000 / 10));
  return reinterpret_cast<Function*>(found);
}

}  // namespace coalescing::detail::auditing::programs::recorder

// Calls a function of the driver, and tells whether it succeeded. <cuda.h> renames some, as cuMemFree to cuMemFree_v2.
#define COALESCE_DETAIL_TEXT(name) #name
#define COALESCE_DETAIL_DRIVER(name, ...)                                                                 \
  ([] {                                                                                                   \
    static auto* const found = function_in<decltype(name)>(driver_library(), COALESCE_DETAIL_TEXT(name)); \
    return found;                                                                                         \
  }()(__VA_ARGS__) == CUDA_SUCCESS)
#define COALESCE_DETAIL_CUPTI(name, ...) function_in<decltype(name)>(cupti_library(), #name)(__VA_ARGS__)

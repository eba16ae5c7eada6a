// CUPTI, found at run time: a program that measures needs no link flag, and still starts where CUPTI is absent.
#pragma once

#include <coalesce/device/measure/gpu.cuh>

#if __has_include(<cupti_range_profiler.h>) && __has_include(<dlfcn.h>)
#define COALESCE_DETAIL_HAS_CUPTI 1

// Kernel authors write `#define N 512` above their includes, and <cuda.h> has parameters of that name.
#pragma push_macro("N")
#undef N
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#pragma pop_macro("N")

#include <dlfcn.h>

#include <cstdlib>

namespace coalescing::detail {

inline void* open_cupti() {
  const std::string file = "libcupti.so." + std::to_string(CUDART_VERSION / 1000);
  if (void* library = dlopen(file.c_str(), RTLD_NOW)) return library;
  const char* const roots[] = {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda"};
  for (const char* root : roots) {
    if (root == nullptr) continue;
    for (const char* folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      if (void* library = dlopen((root + (folder + file)).c_str(), RTLD_NOW)) return library;
  }
  throw measure_error(measure_error::reason::no_counters, file + " was not found; set CUDA_HOME or LD_LIBRARY_PATH");
}

template <class Function>
Function* library_function(void* library, const char* name) {
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr)
    throw measure_error(measure_error::reason::no_counters,
                        std::string("the installed CUDA lacks ") + name + "; counters need CUPTI 12.6.80 or later");
  return reinterpret_cast<Function*>(function);
}

template <class Params>
void call_cupti(const char* name, Params& params) {
  static void* const library = open_cupti();
  const CUptiResult status = library_function<CUptiResult(Params*)>(library, name)(&params);
  if (status == CUPTI_SUCCESS) return;
  if (status == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES || status == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
    throw measure_error(measure_error::reason::no_counters, "this user may not read the GPU's counters");
  const char* text = "an unknown error";
  library_function<CUptiResult(CUptiResult, const char**)>(library, "cuptiGetResultString")(status, &text);
  throw measure_error(measure_error::reason::no_counters, std::string(name) + " gave " + text);
}

inline CUcontext current_context() {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  CUcontext context = nullptr;
  library_function<CUresult(CUcontext*)>(driver, "cuCtxGetCurrent")(&context);
  return context;
}

/// A CUPTI parameter block, zeroed but for the size that tells CUPTI its version.
template <class Params>
Params sized_params(std::size_t size) {
  Params params{};
  params.structSize = size;
  return params;
}

}  // namespace coalescing::detail

#define COALESCE_DETAIL_PARAMS(name) sized_params<CUpti_##name##_Params>(CUpti_##name##_Params_STRUCT_SIZE)

#endif

// Finds the cubin of a launched kernel.
//
// CUPTI reports each cubin as it is loaded, but not its module's handle, and several modules may have a kernel of the
// same name, as after Triton's autotuning. So a cubin is matched to a module by the call that loaded it, or else by
// being the only unmatched one that has the kernel.
#pragma once

#include <coalesce/audit/program/recorder/driver.hpp>

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <utility>

namespace coalescing::detail::auditing::programs::recorder {

struct loaded_cubin {
  std::uint32_t id;
  CUcontext context;
  std::string bytes;
  CUmodule owner = nullptr;
  std::optional<int> number{};  // in the command

  bool has_kernel(const std::string& symbol) const {
    const std::string section = ".text." + symbol + '\0';
    return memmem(bytes.data(), bytes.size(), section.data(), section.size()) != nullptr;
  }
};

struct launched_kernel {
  std::string symbol;
  std::vector<std::size_t> offsets, sizes;  // of the parameters
  CUmodule home = nullptr;
  std::optional<int> module;  // its number in the command; empty if the cubin was not found
};

/// The cubin that this thread's current call to the driver has loaded.
inline thread_local std::optional<std::uint32_t> just_loaded;

/// Its own lock is never held during a call to the driver, which may hold locks of its own when it reports a module.
class cubin_list {
 public:
  void add(CUcontext context, const CUpti_ModuleResourceData& it) {
    const std::lock_guard lock(mutex_);
    cubins_.push_back({it.moduleId, context, std::string(it.pCubin, it.cubinSize)});
    just_loaded = it.moduleId;
  }

  void remove(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    cubins_.remove_if([&](const loaded_cubin& it) { return it.id == id; });
    ++generation_;
  }

  /// Changes whenever a handle may have become free for another module or kernel.
  int generation() {
    const std::lock_guard lock(mutex_);
    return generation_;
  }

  void tie_just_loaded(CUmodule owner) {
    const std::lock_guard lock(mutex_);
    for (loaded_cubin& it : cubins_)
      if (it.id == just_loaded && it.owner == nullptr) it.owner = owner;
  }

  /// Sends the cubin to the command, the first time.
  std::optional<int> number_of(CUcontext context, CUmodule home, const std::string& symbol) {
    const std::lock_guard lock(mutex_);
    loaded_cubin* const it = find(context, home, symbol);
    if (it == nullptr) return {};
    it->owner = home;
    if (!it->number)
      it->number = the<client>()
                       .ask({}, topic::load_module, it->bytes, std::vector<std::string>(), std::vector<address>())
                       .take<int>();
    return it->number;
  }

 private:
  loaded_cubin* find(CUcontext context, CUmodule home, const std::string& symbol) {
    std::vector<loaded_cubin*> free;
    for (loaded_cubin& it : cubins_)
      if (it.owner == home && it.has_kernel(symbol)) return &it;
    for (loaded_cubin& it : cubins_)
      if (it.owner == nullptr && it.context == context && it.has_kernel(symbol)) free.push_back(&it);
    const auto differs = [&](const loaded_cubin* it) { return it->bytes != free[0]->bytes; };
    return free.empty() || std::any_of(free.begin(), free.end(), differs) ? nullptr : free[0];
  }

  std::mutex mutex_;
  std::list<loaded_cubin> cubins_;
  int generation_ = 0;
};

inline void tie_just_loaded(CUfunction function) {
  if (CUmodule home = nullptr; just_loaded && COALESCE_DETAIL_DRIVER(cuFuncGetModule, &home, function))
    the<cubin_list>().tie_just_loaded(home);
}

/// A launch may name a `CUkernel` in the place of a `CUfunction`, and its module may not be loaded yet.
inline CUfunction function_of(CUfunction handle) {
  CUfunction function = handle;
  just_loaded.reset();
  if (CUmodule home = nullptr; !COALESCE_DETAIL_DRIVER(cuFuncGetModule, &home, handle))
    (void)COALESCE_DETAIL_DRIVER(cuKernelGetFunction, &function, reinterpret_cast<CUkernel>(handle));
  tie_just_loaded(function);
  return function;
}

inline launched_kernel describe(CUcontext context, CUfunction handle) {
  const CUfunction function = function_of(handle);
  launched_kernel it;
  const char* symbol = nullptr;
  if (!COALESCE_DETAIL_DRIVER(cuFuncGetName, &symbol, function) ||
      !COALESCE_DETAIL_DRIVER(cuFuncGetModule, &it.home, function))
    return it;
  it.symbol = symbol;
  it.module = the<cubin_list>().number_of(context, it.home, it.symbol);
  for (std::size_t offset = 0, size = 0;
       COALESCE_DETAIL_DRIVER(cuFuncGetParamInfo, function, it.sizes.size(), &offset, &size);) {
    it.offsets.push_back(offset);
    it.sizes.push_back(size);
  }
  return it;
}

/// The caller must hold the lock of `take_turn`.
inline launched_kernel kernel_of(CUcontext context, CUfunction handle) {
  auto& known = the<std::map<std::pair<CUcontext, CUfunction>, launched_kernel>>();
  static int generation = 0;
  if (const int now = the<cubin_list>().generation(); std::exchange(generation, now) != now) known.clear();
  const auto [place, is_new] = known.try_emplace({context, handle});
  if (is_new) place->second = describe(context, handle);
  return place->second;
}

}  // namespace coalescing::detail::auditing::programs::recorder

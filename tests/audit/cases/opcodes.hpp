// The addresses of the generated kernels, in the code of each architecture, against the host's own arithmetic.
#pragma once

#include "../kernels/expected.hpp"
#include "support.hpp"

namespace opcodes {

using operations::u32;

/// Each thread's address for each case, as the audit sees it. One that it does not know stays missing.
template <class... Uniform>
std::map<std::size_t, u32> addresses(const built_kernel& kernel, const std::vector<u32>& words, Uniform... uniform) {
  co::audit_launch launch(1, operations::threads);
  char* const base = reinterpret_cast<char*>(1LL << 40);
  std::map<std::size_t, u32> seen;
  launch.observer = [&](const co::audited_request& it) {
    for (int lane = 0; lane < 32 && it.op == co::op::store && it.width == 1 && it.exact; ++lane) {
      const long long offset = it.address[lane] - (1LL << 40);
      if ((it.active >> lane & 1) != 0) seen[(offset >> 32) * operations::threads + 32 * it.warp + lane] = u32(offset);
    }
  };
  kernel.audit(launch, base, nullptr, launch.buffer(words), uniform...);
  return seen;
}

inline void compare(const std::map<std::size_t, u32>& seen, const std::vector<u32>& expected) {
  std::set<std::size_t> wrong;
  for (std::size_t i = 0; i < expected.size(); ++i)
    if (seen.count(i) == 0 || seen.at(i) != expected[i]) wrong.insert(i / operations::threads);
  for (const std::size_t number : wrong) FAIL_CHECK("case " << number << " differs or is unknown");
  CHECK(seen.size() == expected.size());
}

TEST_CASE("each opcode gives the address that plain C++ does") {
  for (const std::string architecture : {"80", "90", "100", "120"}) {
    if (CUDART_VERSION < 12080 && architecture.size() == 3) continue;
    INFO("sm_" << architecture);
    const built_kernel lanes("generated." + architecture, "lane_operations"),
        warps("generated." + architecture, "warp_operations");
    for (unsigned seed = 0; seed < 2; ++seed) {
      const std::vector<u32> words = operations::words_for(seed + std::stoi(architecture));
      const u32* shared = &words[3 * operations::threads];
      compare(addresses(lanes, words, shared[0], shared[1], shared[2]), operations::lane_values(words));
      compare(addresses(warps, words), operations::warp_values(words));
    }
  }
}

}  // namespace opcodes

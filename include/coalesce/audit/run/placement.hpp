// Where the lanes of one memory instruction go.
#pragma once

#include <coalesce/audit/run/context.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

/// The lanes that go to one kind of memory.
struct placement {
  int index = 0;  // of the access
  const memory_access* instruction = nullptr;
  memory_kind memory = memory_kind::global;
  int warp = 0;             // in the cluster
  int rank = 0;             // of the block whose shared memory it is
  lane_set lanes = 0;       // that may take part
  lane_set sure = 0;        // that do
  lane_set known = 0;       // whose addresses are known
  lane_set plausible = 0;   // of the others, those whose addresses are one possibility
  bool is_ragged = false;   // some of the doubtful lanes may take part without the others
  bool is_uniform = false;  // all have one address, known or not
  doubt lanes_doubt, address_doubt;
  lane_addresses address;                // in shared memory, from the block's first variable
  std::array<char, warp_size> unread{};  // the bytes at the end of a copy's source that its size leaves out

  const memory_access& what() const { return *instruction; }
};

/// The lanes of an access, from its guard and from what is known of the warp's control flow.
inline void find_lanes(placement& it, const row& guard, lane_set lanes, const warp& owner) {
  const lane_set undecided = lanes & ~guard.known;
  it.lanes = (lanes & true_lanes(guard)) | undecided;
  it.sure = it.lanes & ~undecided & ~owner.doubts.maybe;
  it.is_ragged = (it.lanes & owner.doubts.ragged) != 0 || (undecided != 0 && !is_uniform(guard, it.lanes));
  it.lanes_doubt = undecided != 0 ? guard.origin : owner.doubts.origin;
}

inline void narrow(placement& it, lane_set lanes) {
  it.lanes &= lanes;
  it.sure &= lanes;
}

/// `high` is null for an address of 32 bits, which counts from `start`.
inline void find_addresses(placement& it, const row& low, const row* high, long long offset, word start) {
  if (high != nullptr) {
    for (int lane = 0; lane < warp_size; ++lane)
      it.address[lane] = static_cast<long long>((std::uint64_t{high->lane[lane]} << 32 | low.lane[lane]) + offset);
  } else {
    const word shift = static_cast<word>(offset) - start;
    for (int lane = 0; lane < warp_size; ++lane) it.address[lane] = static_cast<int>(low.lane[lane] + shift);
  }
  it.known = it.lanes & low.known & (high != nullptr ? high->known : every_lane);
  it.is_uniform = false;
  if (it.known == it.lanes) return;
  it.plausible = low.with_values() & (high != nullptr ? high->with_values() : every_lane);
  it.is_uniform = is_uniform(low, it.lanes) && (high == nullptr || is_uniform(*high, it.lanes));
  it.address_doubt = high == nullptr || (it.lanes & ~low.known) != 0 ? low.origin : high->origin;
}

/// The lanes whose generic addresses may be in a kind of memory.
inline lane_set lanes_in_window(const row& high, memory_kind memory) {
  const lane_set shared = lanes_equal_to(high, shared_window), local = lanes_equal_to(high, local_window);
  return ~high.known | (memory == memory_kind::shared  ? shared
                        : memory == memory_kind::local ? local
                                                       : ~shared & ~local);
}

}  // namespace coalescing::detail::auditing

// A checksum over all lanes of all requests, which shows that the device computed the addresses that the host checked.
#pragma once

#include <coalesce/engine/arith/integer.hpp>
#include <coalesce/support/annotations.hpp>

namespace coalescing::detail {

/// A lane's byte offsets for the first instruction of a part: at the access's own end, and at a copy's other end.
struct lane_offsets {
  integer own = 0;
  integer other = 0;
};

COALESCE_HOST_DEVICE constexpr unsigned long long fingerprint(lane_offsets at, int thread) {
  const auto own = static_cast<unsigned long long>(at.own);
  const auto other = static_cast<unsigned long long>(at.other);
  return (own * 0x9e3779b97f4a7c15 + other * 0xbf58476d1ce4e5b9 + 1) * static_cast<unsigned>(2 * thread + 1);
}

}  // namespace coalescing::detail

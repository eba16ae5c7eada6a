// One instruction of one warp, and what it costs.
#pragma once

#include <coalesce/hardware/invalid_request.hpp>
#include <coalesce/support/annotations.hpp>

namespace coalescing {

enum class space { global, shared, constant };

enum class op {
  load,
  store,
  atomic,              // an integer atomic or an exchange whose result is used
  reduction,           // an integer atomic whose result is unused
  increment,           // adding the literal 1 with the result unused, as a histogram does
  float_atomic,        // a floating-point add whose result is used
  float_reduction,     // a floating-point add whose result is unused
  load_matrix,         // ldmatrix
  store_matrix,        // stmatrix
  copy_async,          // cp.async.ca
  copy_async_past_l1,  // cp.async.cg
};

/// How a rule is known, weakest last.
enum class basis { measured, published, assumed };

/// Why a request has excess.
enum class cause {
  none,
  off_sector,          // contiguous bytes that start off a boundary
  short_rows,          // neighbours are adjacent, but only a few at a time
  idle_lanes,          // inactive lanes leave holes in a contiguous access
  stride,              // one constant step between lanes, or between most of them
  record_gaps,         // a stride that skips the other fields of a record
  scattered,           // no pattern
  bank_conflict,       // different words of one bank
  same_address,        // atomics that wait for one another
  distinct_addresses,  // constant memory serves one address at a time
  split_copy,          // the two ends of an asynchronous copy do not line up
};

using lane_mask = unsigned long long;
inline constexpr int max_lanes = 64;

struct request {
  coalescing::space space = coalescing::space::global;
  coalescing::op op = coalescing::op::load;
  int width = 4;     // bytes for each lane; 16 for a matrix row
  int matrices = 0;  // 1, 2 or 4 for ldmatrix and stmatrix
  lane_mask active = 0;
  long long address[max_lanes] = {};  // bytes from an aligned base
  long long source[max_lanes] = {};   // for a copy, the lane's address at the other end

  /// Makes a lane active, at an address.
  constexpr void set(int lane, long long lane_address, long long lane_source = 0) {
    if (lane < 0 || lane >= max_lanes) detail::lane_is_outside_the_warp();
    active |= lane_mask{1} << lane;
    address[lane] = lane_address;
    source[lane] = lane_source;
  }
};

struct cost {
  int transactions = 0;  // sectors (global), wavefronts (shared) or serial reads (constant)
  int ideal = 0;
  int degree = 0;      // wavefronts of the worst lane group; distinct addresses for constant memory; 1 for global
  int bytes_used = 0;  // distinct bytes asked for
  int bytes_moved = 0;
  coalescing::cause cause = coalescing::cause::none;
  int lanes[2] = {-1, -1};  // two lanes of the worst group that collide
  int bank = -1;            // the bank in which they do
  coalescing::basis basis = coalescing::basis::measured;
  bool exact = true;        // false where the rule gives only an upper bound
  int lines = 0;            // global memory: the 128-byte lines that the lanes touch
  int partial_sectors = 0;  // global memory: the 32-byte sectors of which they touch only some bytes

  COALESCE_HOST_DEVICE constexpr int excess() const { return transactions - ideal; }
  COALESCE_HOST_DEVICE constexpr double efficiency() const {
    return bytes_moved == 0 ? 1.0 : static_cast<double>(bytes_used) / bytes_moved;
  }
};

namespace detail {

inline constexpr int space_count = static_cast<int>(space::constant) + 1;
inline constexpr int op_count = static_cast<int>(op::copy_async_past_l1) + 1;

constexpr bool is_atomic(op operation) { return operation >= op::atomic && operation <= op::float_reduction; }
constexpr bool is_matrix(op operation) { return operation == op::load_matrix || operation == op::store_matrix; }
constexpr bool is_copy(op operation) { return operation == op::copy_async || operation == op::copy_async_past_l1; }

constexpr lane_mask first_lanes(int count) { return count >= max_lanes ? ~lane_mask{0} : (lane_mask{1} << count) - 1; }

}  // namespace detail
}  // namespace coalescing

// Takes a warp through the loops of an access, and hands over each request that it makes.
//
// The same walk runs in a measuring kernel and, beforehand, on the host. A `Warp` has `lanes`, all 32 on the host and
// the thread's own on the device, and says how to compute a `value` or read an `element`, whether `any` lane holds, and
// how to `visit` a request.
#pragma once

#include <coalesce/device/measure/launch.hpp>
#include <coalesce/support/mp11.hpp>

// The host's warp throws and allocates; no kernel reaches those calls.
#ifdef __NVCC__
#define COALESCE_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define COALESCE_DETAIL_EITHER_SIDE
#endif

namespace coalescing::detail {

struct lane_state {
  int thread = 0;  // within the block
  int x = 0, y = 0, z = 0;
  int block_x = 0, block_y = 0, block_z = 0;
  unsigned stopped = 0;  // a bit for each range that this lane has left, and the top one if there is no such thread
  integer loops[max_named] = {};
};

inline constexpr unsigned no_such_thread = 1U << 31;

/// Makes a lane the `thread` of a block, which may be past the last one in the block's last warp.
template <class Launch>
COALESCE_HOST_DEVICE void place_lane(lane_state& own, triple block, int thread) {
  own.thread = thread;
  own.x = static_cast<int>(thread % Launch::size_x);
  own.y = static_cast<int>(thread / Launch::size_x % Launch::size_y);
  own.z = static_cast<int>(thread / Launch::size_x / Launch::size_y);
  own.block_x = static_cast<int>(block.x);
  own.block_y = static_cast<int>(block.y);
  own.block_z = static_cast<int>(block.z);
  own.stopped = thread < Launch::threads ? 0 : no_such_thread;
}

COALESCE_HOST_DEVICE constexpr triple block_numbered(integer number, triple grid) {
  return {number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y};
}

/// Gives the symbols of an expression their values in one lane.
template <class Warp>
struct lane_symbols {
  using launch = typename Warp::launch;
  const Warp& warp;
  const lane_state& own;

  template <builtin Which>
  COALESCE_HOST_DEVICE integer operator()(builtin_tag<Which> /*tag*/) const {
    switch (Which) {
      case builtin::tx: return own.x;
      case builtin::ty: return own.y;
      case builtin::tz: return own.z;
      case builtin::lane: return own.thread & 31;
      case builtin::warp: return own.thread >> 5;
      case builtin::thread_index: return own.thread;
      case builtin::block_dim_x: return launch::size_x;
      case builtin::block_dim_y: return launch::size_y;
      case builtin::block_dim_z: return launch::size_z;
      case builtin::bx: return own.block_x;
      case builtin::by: return own.block_y;
      case builtin::bz: return own.block_z;
      case builtin::grid_dim_x: return warp.inputs.grid.x;
      case builtin::grid_dim_y: return warp.inputs.grid.y;
      default: return warp.inputs.grid.z;
    }
  }
  COALESCE_HOST_DEVICE integer operator()(mention_tag /*tag*/) const { return 1; }
  template <auto Name, integer Begin, integer End, integer Step>
  COALESCE_HOST_DEVICE integer operator()(loop_tag<Name, Begin, End, Step> /*tag*/) const {
    return own.loops[launch::template loop_slot<Name>];
  }
  template <auto Name>
  COALESCE_HOST_DEVICE integer operator()(range_tag<Name> /*tag*/) const {
    return own.loops[launch::template loop_slot<Name>];
  }

  template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
  COALESCE_HOST_DEVICE integer operator()(value_tag<Name, Sharing, First, Step, Count> /*tag*/) const {
    if constexpr (std::is_same_v<decltype(Name), hidden>) {
      return warp.inputs.granules;
    } else {
      constexpr int slot = launch::template value_slot<expr<value_tag<Name, Sharing, First, Step, Count>>>;
      return read<slot>(mp::mp_identity<mp::mp_at_c<typename launch::bindings, slot>>{});
    }
  }

 private:
  template <int Slot, class Number>
  COALESCE_HOST_DEVICE integer read(mp::mp_identity<Number> /*binding*/) const {
    return warp.inputs.numbers[Slot];
  }

  COALESCE_DETAIL_EITHER_SIDE
  template <int Slot, class Symbol, class Element, class Index>
  COALESCE_HOST_DEVICE integer read(mp::mp_identity<array_binding<Symbol, Element, Index>> /*binding*/) const {
    const array_binding<Symbol, Element, Index> array{static_cast<const Element*>(warp.inputs.arrays[Slot]),
                                                      warp.inputs.numbers[Slot]};
    return warp.element(array, warp.value(Index{}, own), own);
  }
};

/// A lane's byte offsets for the first instruction of a part: at the access's own end, and at a copy's other end.
struct lane_offsets {
  integer own = 0;
  integer other = 0;
};

COALESCE_DETAIL_EITHER_SIDE
template <class Part, class Warp>
COALESCE_HOST_DEVICE lane_offsets offsets_of(const Warp& warp, const lane_state& own) {
  lane_offsets at{warp.value(typename Part::own::byte_offset{}, own) + Part::traits::base_offset, 0};
  if constexpr (has_two_ends<typename Warp::launch::access>)
    at.other = warp.value(typename Part::other::byte_offset{}, own) + Part::other::traits::base_offset;
  return at;
}

/// Summed over all lanes of all requests, this shows that the device computed the addresses that the host checked.
COALESCE_HOST_DEVICE constexpr unsigned long long fingerprint(lane_offsets at, int thread) {
  const auto own = static_cast<unsigned long long>(at.own);
  const auto other = static_cast<unsigned long long>(at.other);
  return (own * 0x9e3779b97f4a7c15 + other * 0xbf58476d1ce4e5b9 + 1) * static_cast<unsigned>(2 * thread + 1);
}

template <class Loops>
struct walker;

template <>
struct walker<mp::mp_list<>> {
  COALESCE_DETAIL_EITHER_SIDE
  template <class Warp, class... Parts>
  COALESCE_HOST_DEVICE static void visit(Warp& warp, mp::mp_list<Parts...> /*parts*/) {
    (warp.template visit<Parts>(), ...);
  }

  template <class Warp>
  COALESCE_HOST_DEVICE static void run(Warp& warp) {
    visit(warp, typename Warp::launch::parts{});
  }
};

template <auto Name, integer Begin, integer End, integer Step, class... Inner>
struct walker<mp::mp_list<expr<loop_tag<Name, Begin, End, Step>>, Inner...>> {
  template <class Warp>
  COALESCE_HOST_DEVICE static void run(Warp& warp) {
#ifdef __CUDA_ARCH__
#pragma unroll(sizeof...(Inner) == 0 ? Warp::unrolling : 1)
#endif
    for (integer turn = 0; turn < loop_tag<Name, Begin, End, Step>::count; ++turn) {
      for (lane_state& own : warp.lanes) own.loops[Warp::launch::template loop_slot<Name>] = Begin + turn * Step;
      walker<mp::mp_list<Inner...>>::run(warp);
    }
  }
};

/// The lanes take each turn together, and one that has left the range waits for the rest.
template <auto Name, class Begin, class End, class Step, class... Inner>
struct walker<mp::mp_list<expr<range_tag<Name>, Begin, End, Step>, Inner...>> {
  COALESCE_DETAIL_EITHER_SIDE
  template <class Warp>
  COALESCE_HOST_DEVICE static void run(Warp& warp) {
    constexpr int slot = Warp::launch::template loop_slot<Name>;
    for (integer turn = 0;; ++turn) {
      bool running = false;
      for (lane_state& own : warp.lanes) {
        if (own.stopped != 0) continue;
        const integer step = warp.value(Step{}, own);
        const integer end = warp.value(End{}, own);
        warp.require_step(step, own);
        own.loops[slot] = turn == 0 ? warp.value(Begin{}, own) : own.loops[slot] + step;
        if (step > 0 ? own.loops[slot] >= end : own.loops[slot] <= end) own.stopped = 1U << slot;
        running = running || own.stopped == 0;
      }
      if (!warp.any(running)) break;
      walker<mp::mp_list<Inner...>>::run(warp);
    }
    for (lane_state& own : warp.lanes) own.stopped &= ~(1U << slot);
  }
};

}  // namespace coalescing::detail

#undef COALESCE_DETAIL_EITHER_SIDE

// Takes a thread of a measuring kernel through the loops of an access. The dry run has checked every value on the way.
#pragma once

#include <coalesce/device/measure/launch.hpp>
#include <coalesce/index/evaluate.hpp>

namespace coalescing::detail {

inline constexpr unsigned no_such_thread = 1U << 31;

/// Gives the symbols of an expression their values in one thread.
template <class Launch>
struct thread_state {
  const launch_inputs& inputs;
  int thread = 0;  // within the block
  int x = 0, y = 0, z = 0;
  int block_x = 0, block_y = 0, block_z = 0;
  unsigned stopped = 0;  // a bit for each range that this thread has left, and the top one if there is no such thread
  integer loops[max_named] = {};

  /// Becomes the thread `number` of a block, which may be past the last one in the block's last warp.
  __device__ __forceinline__ void play(integer block, int number) {
    thread = number;
    x = static_cast<int>(number % Launch::size_x);
    y = static_cast<int>(number / Launch::size_x % Launch::size_y);
    z = static_cast<int>(number / Launch::size_x / Launch::size_y);
    block_x = static_cast<int>(block % inputs.grid.x);
    block_y = static_cast<int>(block / inputs.grid.x % inputs.grid.y);
    block_z = static_cast<int>(block / inputs.grid.x / inputs.grid.y);
    stopped = number < Launch::threads ? 0 : no_such_thread;
  }

  template <class Expression>
  COALESCE_HOST_DEVICE integer value(Expression /*expression*/) const {
    return evaluate(typename without_values<Expression>::type{}, *this);
  }

  template <builtin Which>
  COALESCE_HOST_DEVICE integer operator()(builtin_tag<Which> /*tag*/) const {
    switch (Which) {
      case builtin::tx: return x;
      case builtin::ty: return y;
      case builtin::tz: return z;
      case builtin::lane: return thread & 31;
      case builtin::warp: return thread >> 5;
      case builtin::thread_index: return thread;
      case builtin::block_dim_x: return Launch::size_x;
      case builtin::block_dim_y: return Launch::size_y;
      case builtin::block_dim_z: return Launch::size_z;
      case builtin::bx: return block_x;
      case builtin::by: return block_y;
      case builtin::bz: return block_z;
      case builtin::grid_dim_x: return inputs.grid.x;
      case builtin::grid_dim_y: return inputs.grid.y;
      default: return inputs.grid.z;
    }
  }
  COALESCE_HOST_DEVICE integer operator()(mention_tag /*tag*/) const { return 1; }
  template <auto Name, integer Begin, integer End, integer Step>
  COALESCE_HOST_DEVICE integer operator()(loop_tag<Name, Begin, End, Step> /*tag*/) const {
    return loops[Launch::template loop_slot<Name>];
  }
  template <auto Name>
  COALESCE_HOST_DEVICE integer operator()(range_tag<Name> /*tag*/) const {
    return loops[Launch::template loop_slot<Name>];
  }

  template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
  COALESCE_HOST_DEVICE integer operator()(value_tag<Name, Sharing, First, Step, Count> /*tag*/) const {
    if constexpr (std::is_same_v<decltype(Name), hidden>) {
      return inputs.granules;
    } else {
      constexpr int slot = Launch::template value_slot<expr<value_tag<Name, Sharing, First, Step, Count>>>;
      return read<slot>(mp::mp_identity<mp::mp_at_c<typename Launch::bindings, slot>>{});
    }
  }

 private:
  template <int Slot, class Number>
  COALESCE_HOST_DEVICE integer read(mp::mp_identity<Number> /*binding*/) const {
    return inputs.numbers[Slot];
  }
  template <int Slot, class Symbol, class Element, class Index>
  COALESCE_HOST_DEVICE integer read(mp::mp_identity<array_binding<Symbol, Element, Index>> /*binding*/) const {
    return static_cast<integer>(static_cast<const Element*>(inputs.arrays[Slot])[value(Index{})]);
  }
};

/// A `Warp` provides `own`, this thread's state; `any`, a warp vote; and `visit`, which issues each part of the access.
template <class Loops>
struct walker;

template <>
struct walker<mp::mp_list<>> {
  template <class Warp>
  __device__ __forceinline__ static void run(Warp& warp) {
    warp.visit(typename Warp::launch::parts{});
  }
};

template <auto Name, integer Begin, integer End, integer Step, class... Inner>
struct walker<mp::mp_list<expr<loop_tag<Name, Begin, End, Step>>, Inner...>> {
  template <class Warp>
  __device__ __forceinline__ static void run(Warp& warp) {
#ifdef __CUDA_ARCH__
#pragma unroll(sizeof...(Inner) == 0 ? Warp::unrolling : 1)
#endif
    for (integer turn = 0; turn < loop_tag<Name, Begin, End, Step>::count; ++turn) {
      warp.own.loops[Warp::launch::template loop_slot<Name>] = Begin + turn * Step;
      walker<mp::mp_list<Inner...>>::run(warp);
    }
  }
};

/// The lanes run each iteration in lockstep. A lane that has finished the range idles until the others have.
template <auto Name, class Begin, class End, class Step, class... Inner>
struct walker<mp::mp_list<expr<range_tag<Name>, Begin, End, Step>, Inner...>> {
  template <class Warp>
  __device__ __forceinline__ static void run(Warp& warp) {
    constexpr int slot = Warp::launch::template loop_slot<Name>;
    auto& own = warp.own;
    for (integer turn = 0;; ++turn) {
      if (own.stopped == 0) {
        const integer step = own.value(Step{});
        const integer end = own.value(End{});
        own.loops[slot] = turn == 0 ? own.value(Begin{}) : own.loops[slot] + step;
        if (step > 0 ? own.loops[slot] >= end : own.loops[slot] <= end) own.stopped = 1U << slot;
      }
      if (!warp.any(own.stopped == 0)) break;
      walker<mp::mp_list<Inner...>>::run(warp);
    }
    own.stopped &= ~(1U << slot);
  }
};

}  // namespace coalescing::detail

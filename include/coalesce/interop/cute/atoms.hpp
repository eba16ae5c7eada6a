// The instruction that each of CuTe's copy operations issues.
#pragma once

#include <coalesce/engine/arith/integer.hpp>
#include <coalesce/hardware/request.hpp>
#include <coalesce/interop/cute/short_names.hpp>

#include <cute/tensor.hpp>

namespace coalescing {
namespace why {
template <class>
struct no_rule_for_this_copy_operation;
struct cp_async_and_only_cp_async_goes_through_copy_by;
struct that_end_of_this_copy_is_registers;
}  // namespace why

namespace detail {

/// A width of 0 is the element's.
template <integer Width, op Reads = op::load, op Writes = op::store, int Matrices = 0>
struct copy_instruction {
  static constexpr bool is_a_copy = true;
  static constexpr bool picks_its_width = false;
  static constexpr bool fills_with_zeros = false;
  static constexpr integer width = Width;
  static constexpr integer vector_bytes = 0;  // contiguous bytes required, if one vector takes several instructions
  static constexpr op reads = Reads;
  static constexpr op writes = Writes;
  static constexpr int matrices = Matrices;
  static constexpr bool reads_memory = Writes != op::store_matrix;
  static constexpr bool writes_memory = Reads != op::load_matrix;
  template <bool BothEnds>
  using mistake = unless<BothEnds == is_copy(Writes), why::cp_async_and_only_cp_async_goes_through_copy_by>;
};

template <class Operation>
struct cute_operation : copy_instruction<0> {
  template <bool BothEnds>
  using mistake = why::no_rule_for_this_copy_operation<if_short<Operation>>;
};

/// It is a plain assignment, which nvcc does in pieces of the type's alignment.
template <class Type>
struct cute_operation<cute::UniversalCopy<Type, Type>> : copy_instruction<alignof(Type)> {
  static constexpr integer vector_bytes = sizeof(Type);
};

/// Its width depends on the layouts of both tensors, and one of those is not described.
template <int Bits>
struct cute_operation<cute::AutoVectorizingCopyWithAssumedAlignment<Bits>> : copy_instruction<0> {
  static constexpr bool picks_its_width = true;
};

template <class From, op Op>
using async_instruction = copy_instruction<sizeof(From), Op, Op>;
/// A lane whose predicate is false reads nothing, and writes zeros.
template <class From, op Op>
struct zero_filling : async_instruction<From, Op> {
  static constexpr bool fills_with_zeros = true;
};
template <int Matrices>
using matrix_load = copy_instruction<16, op::load_matrix, op::store, Matrices>;
template <int Matrices>
using matrix_store = copy_instruction<16, op::load, op::store_matrix, Matrices>;

// clang-format off
template <class From, class To>
struct cute_operation<cute::SM80_CP_ASYNC_CACHEALWAYS<From, To>> : async_instruction<From, op::copy_async> {};
template <class From, class To>
struct cute_operation<cute::SM80_CP_ASYNC_CACHEALWAYS_ZFILL<From, To>> : zero_filling<From, op::copy_async> {};
template <class From, class To>
struct cute_operation<cute::SM80_CP_ASYNC_CACHEGLOBAL<From, To>> : async_instruction<From, op::copy_async_past_l1> {};
template <class From, class To>
struct cute_operation<cute::SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<From, To>> : zero_filling<From, op::copy_async_past_l1> {};

template <> struct cute_operation<cute::SM75_U32x1_LDSM_N> : matrix_load<1> {};
template <> struct cute_operation<cute::SM75_U32x2_LDSM_N> : matrix_load<2> {};
template <> struct cute_operation<cute::SM75_U32x4_LDSM_N> : matrix_load<4> {};
template <> struct cute_operation<cute::SM75_U16x2_LDSM_T> : matrix_load<1> {};
template <> struct cute_operation<cute::SM75_U16x4_LDSM_T> : matrix_load<2> {};
template <> struct cute_operation<cute::SM75_U16x8_LDSM_T> : matrix_load<4> {};
template <> struct cute_operation<cute::SM90_U32x1_STSM_N> : matrix_store<1> {};
template <> struct cute_operation<cute::SM90_U32x2_STSM_N> : matrix_store<2> {};
template <> struct cute_operation<cute::SM90_U32x4_STSM_N> : matrix_store<4> {};
template <> struct cute_operation<cute::SM90_U16x2_STSM_T> : matrix_store<1> {};
template <> struct cute_operation<cute::SM90_U16x4_STSM_T> : matrix_store<2> {};
template <> struct cute_operation<cute::SM90_U16x8_STSM_T> : matrix_store<4> {};
// clang-format on

template <class Operation, class... Arguments>
struct cute_operation<cute::Copy_Traits<Operation, Arguments...>> : cute_operation<Operation> {};

template <class Copy>
struct atom_of : copy_instruction<0> {
  static constexpr bool is_a_copy = false;
};
template <class Atom, class Values, class Tiler>
struct atom_of<cute::TiledCopy<Atom, Values, Tiler>> : cute_operation<typename Atom::Traits> {};
template <class Shape, class Stride>
struct atom_of<cute::Layout<Shape, Stride>> : copy_instruction<0> {
  static constexpr bool is_a_copy =
      cute::Layout<Shape, Stride>::rank >= 2 && cute::is_static<cute::Layout<Shape, Stride>>::value;
};

}  // namespace detail
}  // namespace coalescing

// A `cute::Tensor` as a buffer: its type has the element, the layout and the memory space.
#pragma once

#include <coalesce/interop/cute/layouts.hpp>

namespace coalescing {
namespace why {
struct tensor_needs_make_smem_ptr_or_make_gmem_ptr;
}

namespace detail {

template <class Fact>
struct is_stride_fact : std::is_void<operand_mistake<std::remove_cv_t<Fact>>> {};

template <class Fact>
struct is_alignment_fact : std::false_type {};
template <long long Bytes, long long Offset>
struct is_alignment_fact<aligned_to<Bytes, Offset>> : std::true_type {};

template <class Layout, class... Strides>
using layout_with_strides = std::conditional_t<sizeof...(Strides) == 0, Layout, from_cute<Layout, Strides...>>;

template <class Tensor, class... Facts>
struct buffer_of_tensor {
  using type = global<char, mistaken_layout<why::not_a_buffer<if_short<Tensor>>>>;
};
template <class Engine, class Layout, class... Facts>
struct buffer_of_tensor<cute::Tensor<Engine, Layout>, Facts...> {
  using pointer = typename Engine::iterator;
  using element = typename Engine::element_type;
  using swizzle = cute::get_swizzle_t<pointer>;
  static constexpr bool is_shared = cute::is_smem<pointer>::value;

  /// `make_tensor` moves the swizzle of a GMMA layout into the pointer.
  using whole_layout = std::conditional_t<
      swizzle::num_bits == 0, Layout,
      cute::ComposedLayout<swizzle, cute::smem_ptr_flag_bits<cute::sizeof_bits<element>::value>, Layout>>;
  using facts = mp::mp_list<Facts...>;
  using layout =
      mp::mp_apply<layout_with_strides, mp::mp_push_front<mp::mp_copy_if<facts, is_stride_fact>, whole_layout>>;

  /// A pointer's type does not carry its alignment. Assume the one that CUTLASS gives its tiles,
  /// `alignment_for_swizzle`.
  static constexpr integer usual_alignment = integer{1}
                                             << (swizzle::num_bits + swizzle::num_base + magnitude(swizzle::num_shft));
  using alignment = std::conditional_t<is_shared && !mp::mp_any_of<facts, is_alignment_fact>::value,
                                       mp::mp_list<aligned_to<usual_alignment>>, mp::mp_list<>>;

  using bare = std::conditional_t<
      is_shared, shared<element, layout>,
      std::conditional_t<cute::is_gmem<pointer>::value, global<element, layout>,
                         global<char, mistaken_layout<why::tensor_needs_make_smem_ptr_or_make_gmem_ptr>>>>;
  using type = mp::mp_append<bare, alignment, mp::mp_remove_if<facts, is_stride_fact>>;
};

/// Where a buffer is wanted, the type of a tensor will do.
template <class Type, class Plain = std::decay_t<Type>>
struct as_buffer : mp::mp_identity<Type> {};
template <class Type, class Engine, class Layout>
struct as_buffer<Type, cute::Tensor<Engine, Layout>> : buffer_of_tensor<cute::Tensor<Engine, Layout>> {};

}  // namespace detail

/// The buffer of a tensor: `tensor_buffer<decltype(sQ)>`. What its type does not say may follow: an expression's type
/// for each dynamic stride, an `extent` for each dynamic extent, and `aligned_to`.
template <class Tensor, class... Facts>
using tensor_buffer = typename detail::buffer_of_tensor<std::decay_t<Tensor>, Facts...>::type;

}  // namespace coalescing

// Why a view refuses, beyond the reasons of `check`, and how a refusal reaches the kernel's line.
#pragma once

#include <coalesce/diagnostics/checking.hpp>

namespace coalescing {
namespace why {

// clang-format off
template <class> struct no_value_for_use_bind_or_each;
template <class> struct not_a_launch_a_budget_a_target_a_guard_or_a_bound_value;
template <class> struct given_twice;
template <class, class> struct pointer_does_not_match_the_element;
struct const_memory_needs_a_const_element;
struct volatile_elements_need_load_pointer_or_store_pointer;
template <class, class> struct storage_too_small;
template <class, class> struct storage_is_not_aligned_as_the_buffer_promises;
struct storage_is_in_another_memory_space;
struct only_buffers_of_constant_size_can_share_storage;
template <class> struct not_dynamic_shared;
struct soa_needs_an_extent_or_one_pointer_for_each_field;
struct bind_an_index_from_memory_as_data;
struct arrays_are_for_soa;
template <class> struct arrays_must_point_to;
template <class, class> struct vector_is_no_whole_number_of_elements;
struct vector_of_a_split_record_needs_a_field;
struct a_copy_cannot_reach_memory_name_its_type_or_use_the_view;
struct a_split_record_has_no_address;
struct atomics_are_for_kernels;
struct views_of_a_copy_must_state_one_block;
template <class, class> struct ends_of_the_copy_move_different_types;
struct a_vector_has_no_increment;
struct atomic_min_max_and_bit_operations_take_integers;
struct lanes_may_pick_different_arrays_whose_banks_are_unknown;
template <class> struct each_takes_a_loop_or_a_range;
template <class> struct not_a_bound_value;
template <class, class> struct no_such_region;
struct buffer_has_no_size_give_it_an_extent;
struct conversion_needs_the_same_element_and_extents;
struct conversion_needs_an_extent_for_each_dimension;
// clang-format on

template <class Because>
struct rejected;

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
/// For an incomplete result type, nvcc prints the function's whole signature. Failing on this destructor is shorter.
template <class Because>
struct rejected {
  ~rejected() = delete;
  static_assert(detail::print_message<Because>());

  // Accepts any use, so that the code after a refused access raises no further errors.
  struct anything {
    template <class... Values>
    COALESCE_HOST_DEVICE anything(const Values&...);
  };
  template <class Value>
  COALESCE_HOST_DEVICE operator Value() const;
  COALESCE_HOST_DEVICE void operator=(anything) const;
  COALESCE_HOST_DEVICE void operator+=(anything) const;
  void operator=(volatile rejected&) volatile& = delete;
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define COALESCE_DETAIL_ABSORB(sign)                                         \
  template <class Right>                                                     \
  COALESCE_HOST_DEVICE float operator sign(Right&&)&&;                       \
  template <class Left>                                                      \
  friend COALESCE_HOST_DEVICE float operator sign(Left&&, const rejected&) { \
    return 0;                                                                \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  COALESCE_DETAIL_ABSORB(+)
  COALESCE_DETAIL_ABSORB(-)
  COALESCE_DETAIL_ABSORB(*)
  COALESCE_DETAIL_ABSORB(/)
#undef COALESCE_DETAIL_ABSORB
};

/// The same for an address. It converts to one type only, or a call such as `__ldcs(address)` would be ambiguous.
template <class Because, class Element>
struct rejected_pointer {
  ~rejected_pointer() = delete;
  static_assert(detail::print_message<Because>());
  COALESCE_HOST_DEVICE operator Element*() const;
};
#endif

}  // namespace why

namespace detail {

// The result of an access's refusing overload, which is never defined. It prints the same text as `check`. Other
// refusing overloads return the mistake itself, which suppresses all later errors about their result.
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
template <class Mistake>
using rejection = why::rejected<if_mistaken<Mistake>>;
template <class Mistake, class Element>
using pointer_rejection = why::rejected_pointer<if_mistaken<Mistake>, Element>;
#else
#if defined(__clang__) || defined(COALESCE_DETAIL_SENTENCES)
// clang prints the text only for a complete type, and would then also report errors in the rest of the statement.
template <class Mistake>
using rejection = if_mistaken<Mistake>;
#else
template <class Mistake>
using rejection = why::refused<if_mistaken<Mistake>>;
#endif
template <class Mistake, class Element>
using pointer_rejection = rejection<Mistake>;
#endif

}  // namespace detail
}  // namespace coalescing

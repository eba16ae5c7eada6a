// The kinds of fix. A kind decides where a fix is allowed, how it is verified, and its words.
#pragma once

#include <coalesce/advice/attempts.hpp>

namespace coalescing::detail {

enum class fix_kind {
  none,
  padding,
  layout,
  vectors,
  alignment,
  base,
  threads,
  rounding,
  least_size,
  narrower,
  head,
  staging,
  engine,
  table
};

/// The tags are incomplete types, so overloads dispatch on pointers to them.
constexpr fix_kind kind_of_fix(const void*) { return fix_kind::none; }
// clang-format off
template <long long Padding> constexpr fix_kind kind_of_fix(why::pad_rows_by<Padding>*) { return fix_kind::padding; }
template <class Layout> constexpr fix_kind kind_of_fix(why::use_layout<Layout>*) { return fix_kind::layout; }
template <class Swizzle> constexpr fix_kind kind_of_fix(why::compose_with<Swizzle>*) { return fix_kind::layout; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::use_vectors<Parts...>*) { return fix_kind::vectors; }
template <class Bytes> constexpr fix_kind kind_of_fix(why::align_struct_to<Bytes>*) { return fix_kind::alignment; }
template <class Base> constexpr fix_kind kind_of_fix(why::move_base_to<Base>*) { return fix_kind::base; }
constexpr fix_kind kind_of_fix(why::swap_x_and_y*) { return fix_kind::threads; }
template <class Name> constexpr fix_kind kind_of_fix(why::put_a_block_apart<Name>*) { return fix_kind::threads; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::round_up<Parts...>*) { return fix_kind::rounding; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::only_tiny_sizes_fail<Parts...>*) { return fix_kind::least_size; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::to_align<why::round_up<Parts...>>*) { return fix_kind::rounding; }
template <class Width> constexpr fix_kind kind_of_fix(why::use_narrower<Width>*) { return fix_kind::narrower; }
template <class Bytes> constexpr fix_kind kind_of_fix(why::peel_a_head_up_to<Bytes>*) { return fix_kind::head; }
constexpr fix_kind kind_of_fix(why::stage_through_shared*) { return fix_kind::staging; }
template <class Layout> constexpr fix_kind kind_of_fix(why::use_engine_layout<Layout>*) { return fix_kind::engine; }
template <class Layout> constexpr fix_kind kind_of_fix(why::copy_to_shared<Layout>*) { return fix_kind::table; }
template <class First, class Second> constexpr fix_kind kind_of_fix(why::together<First, Second>*) { return fix_kind::layout; }
template <class Facts> constexpr fix_kind kind_of_fix(why::together<why::swap_x_and_y, Facts>*) { return fix_kind::threads; }
// clang-format on

template <class Tag>
inline constexpr fix_kind kind_of = kind_of_fix(static_cast<Tag*>(nullptr));

constexpr bool moves_elements(fix_kind it) {
  return it == fix_kind::padding || it == fix_kind::layout || it == fix_kind::alignment;
}

/// A partial fix removes the fault, but may leave excess.
template <class Tag>
inline constexpr bool is_partial = kind_of<Tag> == fix_kind::narrower || kind_of<Tag> == fix_kind::table;
template <class... Facts>
inline constexpr bool is_partial<why::to_align<why::round_up<Facts...>>> = true;

}  // namespace coalescing::detail

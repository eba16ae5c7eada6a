// The `why` types that name a fix. A fix's kind decides where it is allowed, how it is verified, and its summary.
#pragma once

#include <coalesce/support/why.hpp>

namespace coalescing {
namespace detail {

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
  table,
  limits
};

constexpr bool moves_elements(fix_kind it) {
  return it == fix_kind::padding || it == fix_kind::layout || it == fix_kind::alignment;
}

/// A partial fix removes the fault, but may leave excess.
template <fix_kind Kind, bool Partial = false>
struct fix_tag {
  static constexpr fix_kind kind = Kind;
  static constexpr bool is_partial = Partial;
};

template <class Tag, class = void>
inline constexpr fix_kind kind_of = fix_kind::none;
template <class Tag>
inline constexpr fix_kind kind_of<Tag, decltype(void(Tag::is_partial))> = Tag::kind;

/// The kind of the fix that a refusal names among its figures.
template <class Why>
inline constexpr fix_kind fix_in = fix_kind::none;
template <template <class...> class Failure, class... Parts>
inline constexpr fix_kind fix_in<Failure<Parts...>> = fix_kind{(0 + ... + static_cast<int>(kind_of<Parts>))};
template <class Step, class Why>
inline constexpr fix_kind fix_in<why::in_step<Step, Why>> = fix_in<Why>;

}  // namespace detail

namespace why {
// clang-format off
template <long long> struct pad_rows_by : detail::fix_tag<detail::fix_kind::padding> {};
template <class> struct use_layout : detail::fix_tag<detail::fix_kind::layout> {};
template <class> struct compose_with : detail::fix_tag<detail::fix_kind::layout> {};
template <class...> struct use_vectors : detail::fix_tag<detail::fix_kind::vectors> {};
template <class> struct align_struct_to : detail::fix_tag<detail::fix_kind::alignment> {};
template <class> struct move_base_to : detail::fix_tag<detail::fix_kind::base> {};
struct swap_x_and_y : detail::fix_tag<detail::fix_kind::threads> {};
template <class> struct put_a_block_apart : detail::fix_tag<detail::fix_kind::threads> {};
template <class...> struct round_up : detail::fix_tag<detail::fix_kind::rounding> {};
template <class> struct to_align : detail::fix_tag<detail::fix_kind::rounding, true> {};
template <class...> struct only_tiny_sizes_fail : detail::fix_tag<detail::fix_kind::least_size> {};
template <class> struct use_narrower : detail::fix_tag<detail::fix_kind::narrower, true> {};
template <class> struct peel_a_head_up_to : detail::fix_tag<detail::fix_kind::head> {};
struct stage_through_shared : detail::fix_tag<detail::fix_kind::staging> {};
template <class> struct use_engine_layout : detail::fix_tag<detail::fix_kind::engine> {};
template <class> struct copy_to_shared : detail::fix_tag<detail::fix_kind::table, true> {};
template <class...> struct limit_the_sizes : detail::fix_tag<detail::fix_kind::limits> {};
// clang-format on

/// Two changes, of which neither cures alone. Unless the first swaps the axes, one of them changes the layout.
template <class First, class Second>
struct together : std::conditional_t<std::is_same_v<First, swap_x_and_y>, First, use_layout<void>> {};

}  // namespace why
}  // namespace coalescing

// The shape of a launch: blocks and grids.
#pragma once

#include <coalesce/analysis/facts.hpp>
#include <coalesce/engine/ir/launch_program.hpp>
#include <coalesce/support/annotations.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

namespace coalescing {
namespace detail {

inline constexpr integer max_threads = 1024;
inline constexpr integer max_block_depth = 64;

template <integer SizeX, integer SizeY, integer SizeZ>
struct block_shape {
  static constexpr triple size{SizeX, SizeY, SizeZ};
  static constexpr integer threads = times(times(saturate(SizeX), saturate(SizeY)), saturate(SizeZ));
  using mistake = first_mistake<
      unless<(SizeX > 0 && SizeY > 0 && SizeZ > 0), why::block_size_out_of_range>,
      unless<(threads <= max_threads), why::too_many_threads_in_a_block<why::given<threads>, why::limit<max_threads>>>,
      unless<(SizeZ <= max_block_depth), why::block_size_out_of_range>>;
};

/// The shapes that a block may have.
template <class... Shapes>
struct block_shapes {
  using mistake =
      first_mistake<unless<sizeof...(Shapes) != 0, why::no_block_add_over_block>, typename Shapes::mistake...>;
};

template <grid_kind Kind, integer SizeX = 1, integer SizeY = 1, integer SizeZ = 1>
struct grid_shape {
  static constexpr grid_kind kind = Kind;
  static constexpr triple size{SizeX, SizeY, SizeZ};
  using mistake = unless<(SizeX > 0 && SizeY > 0 && SizeZ > 0 && SizeX <= largest_grid.x && SizeY <= largest_grid.y &&
                          SizeZ <= largest_grid.z),
                         why::grid_size_out_of_range>;
};

using no_grid = grid_shape<grid_kind::unstated>;
using every_grid = grid_shape<grid_kind::any>;

/// A grid whose sizes are expressions, which in a view also hold values. It is a job's first symbol after its own
/// params.
template <class SizeX, class SizeY, class SizeZ>
struct sized_grid {
  static constexpr grid_kind kind = grid_kind::any;
  static constexpr triple size{1, 1, 1};
  using mistake = unless<is_of_sizes<SizeX, builtin::block_dim_z> && is_of_sizes<SizeY, builtin::block_dim_z> &&
                             is_of_sizes<SizeZ, builtin::block_dim_z>,
                         why::grid_of_takes_expressions_of_params_and_constants>;
  SizeX along_x;
  SizeY along_y;
  SizeZ along_z;
};

template <class... Sizes>
struct without_values<sized_grid<Sizes...>> : mp::mp_identity<sized_grid<typename without_values<Sizes>::type...>> {};
template <grid_kind Kind, integer... Sizes>
struct without_values<grid_shape<Kind, Sizes...>> : mp::mp_identity<grid_shape<Kind, Sizes...>> {};

template <class... Sizes>
inline constexpr auto symbols_in<sized_grid<Sizes...>> = symbol_after<sized_grid<Sizes...>, Sizes...>{};
template <class Numbered, class... Sizes>
inline constexpr syntax syntax_of<Numbered, sized_grid<Sizes...>>{
    syntax_kind::grid, 0, 3, {syntax_at<Numbered, Sizes>...}};

template <class Type>
struct is_block : std::false_type {};
template <class... Shapes>
struct is_block<block_shapes<Shapes...>> : std::true_type {};

template <class Type>
struct is_grid : std::false_type {};
template <grid_kind Kind, integer... Sizes>
struct is_grid<grid_shape<Kind, Sizes...>> : std::true_type {};
template <class... Sizes>
struct is_grid<sized_grid<Sizes...>> : std::true_type {};

template <class Symbol>
using is_loop = mp::mp_bool<is_named<Symbol>::value && !is_run_time_value<Symbol>::value>;

template <class Expression>
inline constexpr bool is_a_condition = false;
template <operation Operation, class... Operands>
inline constexpr bool is_a_condition<expr<operation_tag<Operation>, Operands...>> =
    is_condition(Operation) || (Operation >= operation::greater && Operation <= operation::logical_or);

/// What is wrong with one argument of `.over`. Nothing that it would ignore is accepted.
template <class Part, class = void>
struct launch_part_mistake
    : first_mistake_of<
          unless<!is_plain_integer<Part>, why::a_number_is_no_block_write_block_with_its_size_in_angle_brackets>,
          unless<is_block<Part>::value || is_grid<Part>::value, why::not_a_block_a_grid_or_a_loop<Part>>> {};
template <class Part>
struct launch_part_mistake<Part, std::void_t<decltype(Part::x), decltype(Part::y), decltype(Part::z)>>
    : first_mistake_of<why::dim3_is_a_run_time_value_so_write_block_or_grid_with_constants> {};
template <class... Parts>
struct launch_part_mistake<expr<Parts...>>
    : first_mistake_of<
          unless<!is_a_condition<expr<Parts...>>, why::a_guard_goes_in_when_not_in_over>,
          unless<!is_number<expr<Parts...>>, why::a_number_is_no_block_write_block_with_its_size_in_angle_brackets>,
          symbol_mistake<symbols_of<expr<Parts...>>>,
          unless<mp::mp_any_of<symbols_of<expr<Parts...>>, is_loop>::value, why::expression_in_over_has_no_loop>> {};

template <class... Parts>
using launch_mistake_in =
    first_mistake<typename launch_part_mistake<Parts>::type...,
                  unless<(0 + ... + is_block<Parts>::value) <= 1, why::two_blocks_in_one_over_use_one_of>,
                  unless<(0 + ... + is_grid<Parts>::value) <= 1, why::two_grids_in_one_over>>;

}  // namespace detail

template <long long SizeX, long long SizeY = 1, long long SizeZ = 1>
inline constexpr detail::block_shapes<detail::block_shape<SizeX, SizeY, SizeZ>> block{};

/// A block of any of these shapes: `one_of(block<128>, block<256>)`.
template <class... Shapes>
COALESCE_HOST_DEVICE constexpr detail::block_shapes<Shapes...> one_of(detail::block_shapes<Shapes>... /*blocks*/) {
  return {};
}

template <long long SizeX, long long SizeY = 1, long long SizeZ = 1>
inline constexpr detail::grid_shape<detail::grid_kind::fixed, SizeX, SizeY, SizeZ> grid{};

/// Every grid that CUDA can launch.
inline constexpr detail::every_grid any_grid{};

/// The grid that the kernel is launched with, as expressions of sizes: `grid_of(ceil_div(n, 256_c))`.
template <class SizeX, class SizeY = detail::number<1>, class SizeZ = detail::number<1>,
          detail::if_fine<detail::operand_mistake<SizeX, SizeY, SizeZ>> = 0>
COALESCE_HOST_DEVICE constexpr auto grid_of(SizeX x, SizeY y = {}, SizeZ z = {}) {
  using detail::operand_type, detail::is_number, detail::value_of;
  if constexpr (is_number<operand_type<SizeX>> && is_number<operand_type<SizeY>> && is_number<operand_type<SizeZ>>) {
    return detail::grid_shape<detail::grid_kind::fixed, value_of<operand_type<SizeX>>, value_of<operand_type<SizeY>>,
                              value_of<operand_type<SizeZ>>>{};
  } else {
    return detail::sized_grid<operand_type<SizeX>, operand_type<SizeY>, operand_type<SizeZ>>{
        detail::as_operand(x), detail::as_operand(y), detail::as_operand(z)};
  }
}
template <class... Sizes, class Why = detail::if_mistaken<detail::operand_mistake<Sizes...>>>
COALESCE_HOST_DEVICE Why grid_of(Sizes...);

}  // namespace coalescing

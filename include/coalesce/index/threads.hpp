// The placeholders that stand for a thread's indices and sizes in an expression.
#pragma once

#include <coalesce/engine/ir/builtin.hpp>
#include <coalesce/index/expression.hpp>

namespace coalescing {
namespace detail {

template <builtin Which>
struct builtin_tag {};
template <builtin Which>
using builtin_expr = expr<builtin_tag<Which>>;

}  // namespace detail

inline namespace placeholders {
inline constexpr detail::builtin_expr<detail::builtin::tx> tx{};
inline constexpr detail::builtin_expr<detail::builtin::ty> ty{};
inline constexpr detail::builtin_expr<detail::builtin::tz> tz{};
inline constexpr detail::builtin_expr<detail::builtin::bx> bx{};
inline constexpr detail::builtin_expr<detail::builtin::by> by{};
inline constexpr detail::builtin_expr<detail::builtin::bz> bz{};
inline constexpr detail::builtin_expr<detail::builtin::lane> lane{};
inline constexpr detail::builtin_expr<detail::builtin::warp> warp{};
}  // namespace placeholders

/// `tx + ty * block_dim_x + tz * block_dim_x * block_dim_y`: the order in which threads form warps.
inline constexpr detail::builtin_expr<detail::builtin::thread_index> thread_index{};
inline constexpr detail::builtin_expr<detail::builtin::block_dim_x> block_dim_x{};
inline constexpr detail::builtin_expr<detail::builtin::block_dim_y> block_dim_y{};
inline constexpr detail::builtin_expr<detail::builtin::block_dim_z> block_dim_z{};
inline constexpr detail::builtin_expr<detail::builtin::grid_dim_x> grid_dim_x{};
inline constexpr detail::builtin_expr<detail::builtin::grid_dim_y> grid_dim_y{};
inline constexpr detail::builtin_expr<detail::builtin::grid_dim_z> grid_dim_z{};

namespace symbols {
using namespace literals;
using namespace placeholders;
}  // namespace symbols

}  // namespace coalescing

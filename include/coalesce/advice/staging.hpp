// Staging lets other threads of the block move a thread's elements, and exchanges them through shared memory. So these
// rewrites renumber threads without any assumption about the kernel. None is verified here.
#pragma once

#include <coalesce/advice/workarounds.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::why {
struct stage_through_shared;
}

namespace coalescing::detail {

template <class Rewrite>
using as_staging = rewrite<why::stage_through_shared, typename Rewrite::access>;

/// Rewrites an access to a whole struct per thread, such as a three-byte pixel, as a loop over its pieces.
template <class Access, class... Coordinates>
constexpr auto in_pieces(mp::mp_list<Coordinates...> /*at*/) {
  using it = rewriting<Access>;
  using pieces = number<it::how::pieces>;
  using piece = mp::mp_at_c<
      mp::mp_list<unsigned char, unsigned short, unsigned, unsigned long long, aligned_struct<it::how::width>>,
      least(COALESCE_DETAIL_CTZ(it::how::width), 4)>;
  using buffer = global<std::conditional_t<it::traits::is_const, const piece, piece>,
                        aligned_to<it::traits::base_alignment, it::traits::base_offset>, fixed_layout>;
  using index = decltype(it::traits::offset(Coordinates{}...) * pieces{} + loop_expr<'#', 0, it::how::pieces, 1>{});
  return typename Access::template at<site<Access::site::operation, place_of<buffer, index>>>{};
}

template <class Access, class It = rewriting<Access>>
constexpr auto staged_runs() {
  if constexpr (It::traits::space != space::global || !It::loads_or_stores) {
    return mp::mp_list<>{};
  } else if constexpr (It::how::pieces > 1 && mp::mp_empty<typename It::place::steps>::value &&
                       !It::traits::arrangement::splits && !It::traits::layout::in_bytes) {
    return staged_runs<decltype(in_pieces<Access>(typename It::place::coordinates{}))>();
  } else {
    return mp::mp_transform<as_staging, typename rewrites_by_symbol<Access>::apart>{};
  }
}

/// The same for a record whose fields are separate steps, such as `rgb[3 * i]`, `rgb[3 * i + 1]` and `rgb[3 * i + 2]`.
/// The first step then moves the whole record, so for a store, the steps together must cover every field.
template <class Access, class... Others, class It = rewriting<Access>>
constexpr auto staged_fields(mp::mp_list<Others...> /*others*/) {
  constexpr integer length = slope<builtin_expr<builtin::tx>, fastest_index<Access>>;
  constexpr integer fields = (1 + ... + (Others::site::operation == Access::site::operation ? 1 : 0));
  if constexpr (It::loads_or_stores && It::how::length == 1 && length > 1 && length <= fields) {
    return staged_runs<moved_along<Access, loop_expr<'#', 0, length, 1>>>();
  } else {
    return mp::mp_list<>{};
  }
}

/// The block's threads run down the columns of its rectangle, in place of along its rows.
template <class Access, class It = rewriting<Access>>
constexpr auto staged_columns() {
  if constexpr (It::traits::space != space::global || !It::loads_or_stores || It::counts_threads ||
                !mentions<Access, builtin::tx> || !mentions<Access, builtin::ty>) {
    return mp::mp_list<>{};
  } else {
    using thread = decltype(ty * block_dim_x + tx);
    return mp::mp_list<rewrite<why::stage_through_shared,
                               replaced<Access, becomes<builtin_expr<builtin::tx>, decltype(thread{} / block_dim_y)>,
                                        becomes<builtin_expr<builtin::ty>, decltype(thread{} % block_dim_y)>>>>{};
  }
}

}  // namespace coalescing::detail

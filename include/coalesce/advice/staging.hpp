// Staging lets other threads of the block move a thread's elements of a global buffer, and exchanges them through
// shared memory. So these rewrites renumber threads without any assumption about the kernel. None is verified here.
#pragma once

#include <coalesce/advice/workarounds.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

template <class Rewrite>
using as_staging = rewrite<why::stage_through_shared, typename Rewrite::access>;

/// Spreads each thread's run of elements over the block. A whole struct, such as a three-byte pixel, is first rewritten
/// as a loop over its pieces.
template <class Access, class How = how_of<Access>, class Traits = traits_of<Access>>
constexpr auto staged_runs() {
  if constexpr (loads_or_stores<Access> && How::pieces > 1 && names_no_field<Access> && !Traits::layout::in_bytes) {
    using piece = mp::mp_at_c<
        mp::mp_list<unsigned char, unsigned short, unsigned, unsigned long long, aligned_struct<How::width>>,
        least(COALESCE_DETAIL_CTZ(How::width), 4)>;
    using buffer = global<mp::mp_if_c<Traits::is_const, const piece, piece>,
                          aligned_to<Traits::base_alignment, Traits::base_offset>, fixed_layout>;
    using index = decltype(element_offset_of<Access>{} * number<How::pieces>{} + loop<'#', 0, How::pieces>);
    return staged_runs<typename Access::template at<site<Access::site::operation, place_of<buffer, index>>>>();
  } else if constexpr (loads_or_stores<Access>) {
    return mp::mp_transform<as_staging, typename rewrites_of_loops<Access>::apart>{};
  }
}

/// The same for a record whose fields are separate steps, such as `rgb[3 * i]`, `rgb[3 * i + 1]` and `rgb[3 * i + 2]`.
/// The first step then moves the whole record, so for a store, the steps together must cover every field.
template <class Access, class... Others>
constexpr auto staged_fields(mp::mp_list<Others...> /*others*/) {
  constexpr integer length = slope<thread_x, fastest_index<Access>>;
  constexpr integer fields = (1 + ... + (Others::site::operation == Access::site::operation));
  if constexpr (loads_or_stores<Access> && how_of<Access>::length == 1 && length > 1 && length <= fields)
    return staged_runs<decltype(moved_along<Access>(loop<'#', 0, length>))>();
}

/// The block's threads run down the columns of its rectangle, in place of along its rows. `Row` is a template
/// parameter so that the expressions are instantiated only on use.
template <class Access, class Row = thread_y>
constexpr auto staged_columns() {
  if constexpr (loads_or_stores<Access> && uses_two_axes<Access>) {
    constexpr auto thread = Row{} * block_dim_x + tx;
    return rewrite<why::stage_through_shared, replaced<Access, becomes<thread_x, decltype(thread / block_dim_y)>,
                                                       becomes<thread_y, decltype(thread % block_dim_y)>>>{};
  }
}

}  // namespace coalescing::detail

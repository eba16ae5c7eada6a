// Buffers carved out of one block of dynamic shared memory.
#pragma once

#include <coalesce/layout/place.hpp>

namespace coalescing::detail {

/// The alignment that storage needs: the largest of the buffer's, its layout's and its element's.
template <class Buffer>
inline constexpr integer alignment_to_give = most(most(Buffer::traits::base_alignment,
                                                       Buffer::traits::layout::base_alignment),
                                                  alignof(typename Buffer::traits::element));

/// The first place at or after `End` where a buffer may start.
template <class End, class Buffer, integer Alignment = alignment_to_give<Buffer>,
          integer Offset = Buffer::traits::base_offset>
using start_after = decltype((End{} + number<Alignment - 1 - Offset>{}) / number<Alignment>{} * number<Alignment>{} +
                             number<Offset>{});

/// Places buffers one after another. The offsets are expressions, and numbers where the sizes before them are.
template <class End, class Starts, class... Buffers>
struct carved {
  using end = End;
  using starts = Starts;
};
template <class End, class... Starts, class Buffer, class... Rest>
struct carved<End, mp::mp_list<Starts...>, Buffer, Rest...>
    : carved<decltype(start_after<End, Buffer>{} + bytes_expression<Buffer>{}),
             mp::mp_list<Starts..., start_after<End, Buffer>>, Rest...> {};

}  // namespace coalescing::detail

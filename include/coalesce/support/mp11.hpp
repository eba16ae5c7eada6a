// Boost.Mp11, which does the library's type lists.
#pragma once

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/mp11/algorithm.hpp>
#include <boost/mp11/integer_sequence.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

#include <type_traits>
#include <utility>

namespace coalescing::detail {

namespace mp = boost::mp11;

/// `mp_size` as an `int`, which is how ranks and dimensions are counted.
template <class List>
inline constexpr int length_of = mp::mp_size<List>::value;

}  // namespace coalescing::detail

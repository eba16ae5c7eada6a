// The part of Boost that every user pays for: Mp11's list, without its algorithms.
#pragma once

// clang-format off
#include <coalesce/support/hide_macros.inc>
#if __has_include(<boost/mp11/detail/mp_list.hpp>)
#include <boost/mp11/detail/mp_list.hpp>
#else
#include <boost/mp11/list.hpp>
#endif
#include <coalesce/support/restore_macros.inc>
// clang-format on

namespace coalescing::detail {
namespace mp = boost::mp11;
}  // namespace coalescing::detail

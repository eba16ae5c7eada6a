// A record's members with their names, as a Hana tuple. check.hpp needs no names, and does not pay for Hana.
#pragma once

#include <coalesce/layout/record.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/hana/basic_tuple.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

namespace coalescing::detail {

namespace hana = boost::hana;

template <class Record>
inline constexpr auto members = coalesce_members(record_key<Record>{}, hana::make_basic_tuple);

}  // namespace coalescing::detail

// All of Mp11's algorithms, for the headers that check.hpp does not include.
#pragma once

#include <coalesce/support/lists.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/mp11/algorithm.hpp>
#include <boost/mp11/integer_sequence.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

// Boost.Hana: its structs as records, its maps as bound values, and its tuples as indices and shapes. Opt-in.
#pragma once

#include <coalesce/interop/hana/maps.hpp>
#include <coalesce/interop/hana/structs.hpp>
#include <coalesce/interop/hana/tuples.hpp>

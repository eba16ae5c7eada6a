// The names that every example uses.
#pragma once

#include <coalesce/view.hpp>

namespace with_views {

namespace co = coalescing;
using namespace co::symbols;

// The sides of a matrix. Below 2^15 each, every index fits 32 bits; without these facts, a view would use 64.
using Side = co::at_most<32768>;
// Rows that are a multiple of eight floats apart each start on a sector.
using WholeSectors = co::multiple_of<8>;
// A vector needs a stated alignment, since a caller's pointer could be a slice. These come straight from cudaMalloc.
using Allocated = co::aligned_to<256>;

}  // namespace with_views

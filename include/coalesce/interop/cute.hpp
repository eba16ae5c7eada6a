// CuTe's layouts as buffers' layouts, its tiled copies as accesses, and layouts back as CuTe's. Needs CUTLASS's
// headers.
#pragma once

#include <coalesce/check.hpp>
#include <coalesce/interop/cute/copies.hpp>
#include <coalesce/interop/cute/export.hpp>
#include <coalesce/interop/cute/fixes.hpp>

// The library's version. docs/changelog.md lists what each release changed.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for `#if`
#define COALESCE_VERSION_MAJOR 0
#define COALESCE_VERSION_MINOR 3
#define COALESCE_VERSION_PATCH 0

/// One number to compare: 1.2.3 is 10203.
#define COALESCE_VERSION (COALESCE_VERSION_MAJOR * 10000 + COALESCE_VERSION_MINOR * 100 + COALESCE_VERSION_PATCH)
// NOLINTEND(modernize-macro-to-enum)

// windows.h, with the macros that Microsoft's has and mingw-w64's lacks. Elsewhere, those macros alone.
#pragma once

// Unlike Microsoft's standard library, libstdc++ cannot follow `min` and `max`.
#if __has_include(<bits/stdc++.h>)
#include <bits/stdc++.h>
#endif

#ifdef _WIN32
#include <windows.h>
static_assert(sizeof(long) == 4);
#else
#define far
#define near
#endif

#define small char
#ifndef min
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#endif

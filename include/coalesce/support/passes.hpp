// nvcc reads a file three times: for the host, for the device, and then with the host compiler, which gets the first
// reading's text. A check in a kernel needs only the second, so the other two are given as little to do as possible.
#pragma once

// `host_check` needs g++ or clang as the host compiler.
#if defined(__NVCC__) && defined(__CUDACC__) && !defined(__CUDA_ARCH__) && defined(__GNUC__) && \
    !defined(__NVCOMPILER) && !defined(__INTEL_COMPILER)
#define COALESCE_DETAIL_NVCC_HOST_PASS
#endif

// The engine's large functions and structs are templates in that pass alone: the host compiler then skips part of its
// work on them until they are used. Any other pass would only have to instantiate them.
//
//   COALESCE_DETAIL_LAZY constexpr int f() {...}
//   COALESCE_DETAIL_LAZY_STRUCT(s) struct lazy_s {...};   // used as `s`
//   COALESCE_DETAIL_LAZY_MEMBER(int, s)::g() {...}
//
// Nothing is saved if a caller is no template, or keeps the result in a `const` variable, which the compiler tries to
// evaluate. A lazy struct's type differs between the passes, so no kernel's signature may name it.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#ifdef COALESCE_DETAIL_NVCC_HOST_PASS
#define COALESCE_DETAIL_LAZY template <class = void>
#define COALESCE_DETAIL_LAZY_STRUCT(name) \
  template <class>                        \
  struct lazy_##name;                     \
  using name = lazy_##name<void>;         \
  template <class>
#define COALESCE_DETAIL_LAZY_MEMBER(Result, name) \
  template <class Void>                           \
  constexpr Result lazy_##name<Void>
#else
#define COALESCE_DETAIL_LAZY
#define COALESCE_DETAIL_LAZY_STRUCT(name) using name = struct lazy_##name;
#define COALESCE_DETAIL_LAZY_MEMBER(Result, name) constexpr Result lazy_##name
#endif
// NOLINTEND(bugprone-macro-parentheses)

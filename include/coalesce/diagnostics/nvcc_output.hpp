// Has nvcc print a failed check's sentence ahead of its error.
#pragma once

#if defined(__NVCC__) || defined(__CUDACC_RTC__)

#include <coalesce/diagnostics/message.hpp>

// nvcc's front end prints the text when it meets a call of this function in a constant evaluation. That is
// undocumented, so every error must also make sense without it.
namespace std {
COALESCE_HOST_DEVICE constexpr void __report_constexpr_value(const char* /*text*/) noexcept {}
}  // namespace std

namespace coalescing::detail {

/// Device code may call no unannotated constexpr function, but it may read this.
template <class Why>
inline constexpr fixed_string message_of = message_for<Why>();

template <class Why>
COALESCE_HOST_DEVICE constexpr bool print_message() {
  constexpr fixed_string message = message_of<Why>;
  std::__report_constexpr_value(message.data());
  return true;
}

}  // namespace coalescing::detail

#endif

// The base of the exceptions whose reason is a string literal. It spares their headers <stdexcept> and <string>.
#pragma once

#if defined(__cpp_exceptions) && !defined(__CUDACC_RTC__) && __has_include(<bits/exception.h>)
#include <bits/exception.h>  // libstdc++'s class alone, which costs a fraction of <exception>
#else
#include <exception>
#endif

namespace coalescing::detail {

class error_with_reason : public std::exception {
 public:
  explicit error_with_reason(const char* reason) : reason_(reason) {}
  const char* what() const noexcept override { return reason_; }

 private:
  const char* reason_;
};

}  // namespace coalescing::detail

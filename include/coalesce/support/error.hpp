// The base of the exceptions whose reason is a string literal. It spares their headers <stdexcept> and <string>.
#pragma once

#include <exception>

namespace coalescing::detail {

class error_with_reason : public std::exception {
 public:
  explicit error_with_reason(const char* reason) : reason_(reason) {}
  const char* what() const noexcept override { return reason_; }

 private:
  const char* reason_;
};

}  // namespace coalescing::detail

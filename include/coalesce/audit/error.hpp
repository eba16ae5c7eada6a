// How an audit refuses its input.
#pragma once

#include <stdexcept>

namespace coalescing {

/// The message names the cause, and what to do about it.
class audit_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace coalescing

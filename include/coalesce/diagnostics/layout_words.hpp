// A change of layout in words, for explanations and audits alike.
#pragma once

#include <coalesce/diagnostics/fixed_string.hpp>

namespace coalescing::detail {

constexpr fixed_string& say_padding(fixed_string& out, integer elements) {
  return out << "Pad each row by " << elements << (elements == 1 ? " element" : " elements");
}

constexpr fixed_string& say_skew(fixed_string& out, integer every, integer gap) {
  out << "element i moves to i + i / " << every;
  return gap == 1 ? out : out << " * " << gap;
}

constexpr fixed_string& say_swizzle(fixed_string& out, integer bits, integer base, integer shift) {
  return out << "element i moves to i ^ ((i >> " << shift << ") & " << (((integer{1} << bits) - 1) << base) << ')';
}

}  // namespace coalescing::detail

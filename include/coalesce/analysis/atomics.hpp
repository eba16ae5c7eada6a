// Which instruction an atomic on an element becomes.
#pragma once

#include <coalesce/hardware/request.hpp>
#include <coalesce/index/expression.hpp>

namespace coalescing::detail {

/// Floating-point adds have rules of their own. In shared memory, so has a 64-bit reduction: both compile to a loop.
template <op Op, class Element, space Space = space::global>
inline constexpr op op_on = !is_atomic(Op) || ((is_plain_integer<Element> || std::is_pointer_v<Element>)&&(
                                                  Op == op::atomic || Space != space::shared || sizeof(Element) != 8))
                                ? Op
                            : Op == op::atomic ? op::float_atomic
                                               : op::float_reduction;

}  // namespace coalescing::detail

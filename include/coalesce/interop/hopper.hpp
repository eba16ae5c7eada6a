// The boxes of Hopper's tensor copy engine and the operands of its wgmma, checked against the tiles that they use.
#pragma once

#include <coalesce/interop/hopper/tensor_map.hpp>
#include <coalesce/interop/hopper/wgmma_operand.hpp>
#include <coalesce/view.hpp>

// ptxas runs the wgmma instructions of a kernel one after another if the kernel has any call, even one that is never
// made. So where wgmma exists, only the second level of verification prints why it traps.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && COALESCE_VERIFY == 1
template <class First, class... Rest>
struct coalescing::detail::views::breaks_in_silence<First, Rest...> : std::true_type {};
#endif

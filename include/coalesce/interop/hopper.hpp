// The boxes of Hopper's tensor copy engine and the operands of its wgmma, checked against the tiles that they use.
#pragma once

#include <coalesce/interop/hopper/tensor_map.hpp>
#include <coalesce/interop/hopper/wgmma_operand.hpp>
#include <coalesce/view.hpp>

// ptxas serializes a kernel's wgmma instructions if the kernel contains any call, even one that never runs. So where
// wgmma exists, only COALESCE_VERIFY=2 prints the reason for a trap.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && COALESCE_VERIFY == 1
template <class First, class... Rest>
struct coalescing::detail::views::breaks_in_silence<First, Rest...> : std::true_type {};
#endif

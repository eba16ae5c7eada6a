// Checked views: the expression that is checked is the one that computes the address.
#pragma once

#include <coalesce/check.hpp>
#include <coalesce/device/view/convert.hpp>
#include <coalesce/device/view/copy.hpp>
#include <coalesce/device/view/dynamic_shared.hpp>
#include <coalesce/device/view/symbolic.hpp>
#include <coalesce/index/bind.hpp>
#include <coalesce/layout/offset_of.hpp>

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <coalesce/device/view/convert.cuh>
#endif

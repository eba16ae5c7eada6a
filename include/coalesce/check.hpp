// Describe a memory access, and have the compiler prove what it costs. Cheap to include.
#pragma once

// The plain code comes first: after the operators on expressions, each comparison of enumerators would try them all.
#include <coalesce/analysis/budgets.hpp>
#include <coalesce/analysis/explorer.hpp>
#include <coalesce/hardware/targets.hpp>
// The rest.
#include <coalesce/advice/advise.hpp>
#include <coalesce/analysis/questions.hpp>
#include <coalesce/diagnostics/checking.hpp>
#include <coalesce/index/lambda.hpp>

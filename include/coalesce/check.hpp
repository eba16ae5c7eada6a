// Describe a memory access, and have the compiler prove what it costs. Cheap to include.
#pragma once

// The engine comes first, so that the operators on expressions are not candidates for each of its comparisons.
#include <coalesce/engine/analyze.hpp>
#include <coalesce/engine/ir/demands.hpp>
#include <coalesce/engine/race/search.hpp>
#include <coalesce/engine/race/unwritten.hpp>

#include <coalesce/advice/advise_sequence.hpp>
#include <coalesce/analysis/questions.hpp>
#include <coalesce/analysis/sequence_report.hpp>
#include <coalesce/diagnostics/checking.hpp>
#include <coalesce/diagnostics/fix_of.hpp>
#include <coalesce/index/lambda.hpp>
#include <coalesce/version.hpp>

// A template that takes types cannot be given a number or a template, so the library never sees these mistakes.
// docs/reference/errors.md lists each compiler's words for them.
#include <coalesce/layout/buffer.hpp>

namespace co = coalescing;

#ifdef FAIL_size_as_an_argument
// error(gcc): type/value mismatch.*PutSizesInAnArrayType
// error(clang): must be a type
// error(nvcc): expected a type
using Row = co::shared<float, 32>;
#else
using Row = co::shared<float[32]>;
#endif

#ifdef FAIL_soa_without_brackets
// error(gcc): type/value mismatch.*BracketsAfterSoa
// error(clang): requires template arguments
// error(nvcc): argument list for class template .* is missing
using Arrays = co::global<float, co::soa>;
#else
using Arrays = co::global<float, co::soa<>>;
#endif

// What a user of the single header writes. It is compiled where the library's own headers cannot be found.
#define N 32

#if __has_include(<coalesce.hpp>)
#include <coalesce.hpp>
#else  // for the linter, which runs without the generated file
#include <coalesce/check.hpp>
#endif

namespace co = coalescing;
using namespace co::symbols;

template <int Pitch>
constexpr auto column = co::load<co::shared<float[N][Pitch]>>(tx, ty).over(co::block<N, N>);
static_assert(co::check(column<N + 1>) && co::conflict_degree(column<N>) == 32 && co::advise(column<N>).cured);

struct Point {
  float x, y;
};
COALESCE_RECORD(Point, x, y);
static_assert(co::analyze(co::load<co::global<Point>>(tx, co::field<&Point::y>).over(co::block<N>)).transactions == 8);

#if __cplusplus >= 202002L
static_assert(co::check(co::load<co::global<float[1024]>>([](auto threadIdx) {
                          return threadIdx.x + N;
                        }).over(co::block<N>)));
#endif

#ifdef WITH_A_CONFLICT
static_assert(co::check(column<N>));
#endif

// Two `__shared__` variables are two memories, and two names of one variable are one.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

#ifdef __CUDACC__
#define SHARED __shared__
#define DYNAMIC extern __shared__
#define DEVICE __device__
#else
#define SHARED static
#define DYNAMIC extern
#define DEVICE
#endif

template <class Written, class Read>
constexpr auto reversal = co::sequence(co::store<Written>(tx), co::load<Read>(63_c - tx)).over(co::block<64>);
#define RACES(Written, Read) (co::race_of(reversal<Written, Read>).verdict == co::verdict::refuted)

struct Either {
  union {
    float first[64], second[64];
  };
  DEVICE void use() { static_assert(RACES(COALESCE_SHARED(first), COALESCE_SHARED(second))); }
};

DEVICE void kernel(const float (&parameter)[64]) {
  SHARED float a[64], b[64];
  SHARED Either either;
  SHARED int counter;
  DYNAMIC float floats[];
  DYNAMIC int ints[];
  float(&reference)[64] = a;
  using A = COALESCE_SHARED(a);
#define OTHER_NAME a

  static_assert(co::race_free(reversal<A, COALESCE_SHARED(b)>));
  static_assert(RACES(A, COALESCE_SHARED(OTHER_NAME)) && RACES(A, COALESCE_SHARED((a))));
  static_assert(RACES(A, COALESCE_SHARED(reference)) && RACES(A, COALESCE_SHARED(parameter)));
  static_assert(RACES(co::shared<float[64]>, A));
  static_assert(RACES(COALESCE_SHARED(either.first), COALESCE_SHARED(either.second)));
  static_assert(RACES(COALESCE_SHARED(floats), COALESCE_SHARED(ints)));
  static_assert(!co::in_bounds(co::load<COALESCE_SHARED(counter)>(tx).over(co::block<2>)));

#ifdef FAIL_one_variable_named_twice
  // error: race<
  static_assert(co::check(reversal<A, COALESCE_SHARED(a)>));
#else
  static_assert(co::check(reversal<A, COALESCE_SHARED(b)>));
#endif

  float* const pointer = reference;
#ifdef FAIL_a_pointer
  // error: COALESCE_SHARED_takes_the_array_and_not_a_pointer
  static_assert(co::check(co::load<COALESCE_SHARED(pointer)>(tx).over(co::block<64>)));
#else
  static_assert(co::check(co::load<COALESCE_SHARED(reference)>(tx).over(co::block<64>)));
#endif
  pointer[0] = b[0] + either.first[0] + floats[0] + parameter[0];
  counter = ints[0] + counter;
}

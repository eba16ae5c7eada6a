// Mistakes in making a view, in dynamic shared memory and in conversions.
#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

struct Pair {
  float x;
  int id;
};
COALESCE_RECORD(Pair, x, id);

struct alignas(16) Four {
  float v[4];
};

using Floats = co::global<float>;
using Pairs = co::global<Pair, co::soa<>, co::extent<'n'>>;
using Scratch = co::dynamic_shared<co::shared<float[14]>, co::shared<Four[32]>>;

template <class... Results>
void use(const Results&... /*results*/) {}

// NOLINTNEXTLINE(readability-function-size): one statement for each case
void kernel(float* floats, const float* constants, int* ints, void* memory, co::storage<co::shared<float[32]>>& kept) {
  constexpr auto block = co::block<32>;
  const auto n = co::bind(co::param<'n'>, 32);
  use(constants, n);

#ifdef FAIL_no_block
  // error: no_block_add_over_block
  use(co::view<Floats>(floats));
#else
  use(co::view<Floats>(floats, block));
#endif

#ifdef FAIL_two_blocks
  // error: given_twice
  use(co::view<Floats>(floats, block, co::block<64>));
#else
  use(co::view<Floats>(floats, co::one_of(block, co::block<64>)));
#endif

#ifdef FAIL_plain_size
  // error: not_a_launch_a_budget_a_target_a_guard_or_a_bound_value<int>
  use(co::view<Pairs>(memory, block, 32));
#else
  use(co::view<Pairs>(memory, block, n));
#endif

#ifdef FAIL_other_facts
  // error: one_name_with_two_sets_of_facts
  use(co::view<Pairs>(memory, block, co::bind(co::param<'n', co::at_most<9>>, 9)));
#else
  use(co::host_view<Pairs>(memory, n));
#endif

#ifdef FAIL_other_element
  // error: pointer_does_not_match_the_element
  use(co::view<Floats>(ints, block));
#else
  use(co::view<co::global<int>>(ints, block));
#endif

#ifdef FAIL_const_memory
  // error: const_memory_needs_a_const_element
  use(co::view<Floats>(constants, block));
#else
  use(co::view<co::global<const float>>(constants, block));
#endif

#ifdef FAIL_volatile_element
  // error: volatile_elements_need
  use(co::view<co::global<volatile float>>(floats, block));
#else
  use(co::view<co::global<float[32]>>(floats, block).load_pointer(tx));
#endif

#ifdef FAIL_storage_too_small
  // error: storage_too_small<given<128>, needs<132>>
  use(co::view<co::shared<int[33]>>(kept, block));
#else
  use(co::view<co::shared<int[32]>>(kept, block));
#endif

  static float square[16][16];
#ifdef FAIL_array_too_small
  // error: storage_too_small<given<1024>, needs<1088>>
  use(co::view<co::shared<float[16][17]>>(square, block));
#else
  use(co::view<co::shared<float[16][16]>>(square, block));
#endif

#ifdef FAIL_storage_less_aligned
  // error: storage_is_not_aligned
  use(co::view<co::shared<Four[8]>>(kept, block));
#else
  use(co::view<co::shared<short[64]>>(kept, block));
#endif

#ifdef FAIL_no_pitch
  // error: no_value_for_use_bind_or_each
  use(co::view<co::global<float, co::pitched<'n'>>>(floats, block)(0_c, tx));
#else
  use(co::view<co::global<float, co::pitched<'n'>>>(floats, block, n, co::lenient)(0_c, tx));
#endif

#ifdef FAIL_soa_of_no_size
  // error: soa_needs_an_extent
  use(co::view<co::global<Pair, co::soa<>>>(memory, block)(tx));
#else
  use(co::view<co::global<Pair, co::soa<>>>(co::arrays(floats, ints), block)(tx));
#endif

#ifdef FAIL_arrays_swapped
  // error: arrays_must_point_to
  use(co::view<Pairs>(co::arrays(ints, floats), block));
#else
  use(co::view<Pairs>(co::arrays(floats, ints), block));
#endif

#ifdef FAIL_each_of_a_param
  // error: each_takes_a_loop_or_a_range
  use(co::each(n));
#else
  use(co::each(co::range<'i'>(0_c, n)));
#endif

#ifdef FAIL_vectors_described_at_byte_56
  // error: misaligned<byte_offset<8>, width<16>
  static_assert(co::check(co::load<co::shared<Four[32], co::at_byte<56>>>(tx).over(block)));
#else
  static_assert(co::check(co::load<co::shared<Four[32], co::at_byte<64>>>(tx).over(block)));
#endif

#ifdef FAIL_vectors_viewed_at_byte_56
  // error: misaligned<byte_offset<8>, width<16>
  use(co::view<co::shared<Four[32], co::at_byte<56>>>(memory, block));
#else
  use(co::view(co::region<Scratch, 1>(), block));
#endif

#ifdef FAIL_third_of_two_regions
  // error: no_such_region<index<2>, extent<2>>
  use(co::region<Scratch, 2>());
#else
  use(co::region<Scratch, 0>());
#endif

#ifdef FAIL_size_of_an_open_buffer
  // error: buffer_has_no_size
  use(co::bytes_needed<Floats>());
#else
  use(co::bytes_needed<Pairs>(n));
#endif

#ifdef FAIL_atomic_on_the_host
  // error: atomics_are_for_kernels
  co::host_view<Floats>(floats)(0).atomic_add(1);
#else
  co::host_view<Floats>(floats)(0) += 1;
#endif

#ifdef FAIL_conversion_to_fewer
  // error: conversion_needs_the_same_element_and_extents
  co::convert<co::global<float[4][7]>, co::global<float[4][8]>>(floats, constants);
#else
  co::convert<co::global<float, co::col_major<4, 8>>, co::global<float[4][8]>>(floats, constants);
#endif
}

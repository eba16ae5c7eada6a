// Each access through a view is refused at the kernel's line, as the operation that it is.
#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

struct Body {
  float x, y, z;
  int tags[2];
};
COALESCE_RECORD(Body, x, y, z, tags);

struct alignas(16) Four {
  float v[4];
};

struct alignas(8) Two {
  float x, y;
};

struct Brain {
  explicit Brain(float value);
  unsigned short bits[2];
};

template <int Rounds, class Index>
auto hashed(Index index) {
  if constexpr (Rounds == 0)
    return index;
  else
    return hashed<Rounds - 1>(index ^ index >> 1_c);
}

// The twins are compiled only where no mistake is, since each one takes an analysis.
template <bool Twins, class Memory>
// NOLINTNEXTLINE(readability-function-size): one statement for each case
void kernel(Memory memory, float& out, unsigned (&registers)[4]) {
  constexpr auto block = co::block<32>;
  const auto tile = co::view<co::shared<int[32][32], co::aligned_to<16>>>(memory, block);
  const auto wide = co::view<co::shared<double[32]>>(memory, block);
  const auto floats = co::view<co::global<float[256], co::aligned_to<256>>>(memory, block);
  const auto aos = co::view<co::global<Body[32]>>(memory, block);
  const auto soa = co::view<co::global<Body, co::soa<co::row_major<64>>, co::aligned_to<256>>>(memory, block);
  const auto row = co::view<co::shared<float[64]>>(memory, block);
  int* const tags = static_cast<int*>(memory);
  const auto apart =
      co::view<co::shared<Body, co::soa<co::row_major<16>>>>(co::arrays(&out, &out, &out, tags, tags), block);
  if constexpr (Twins) out = aos.with(co::allow<co::cause::record_gaps>)(tx).x;

#ifdef FAIL_column_read
  // error: bank_conflict<ways<32>
  out = tile(tx, 0_c);
#define MISTAKEN
#else
  if constexpr (Twins) out = tile(0_c, tx);
#endif

#ifdef FAIL_column_read_in_arithmetic
  // error: bank_conflict<ways<32>
  out = tile(tx, 0_c) * tile(0_c, tx);
#define MISTAKEN
#else
  if constexpr (Twins) out = tile(0_c, tx) * tile(0_c, tx);
#endif

#ifdef FAIL_plain_int_within_an_index
  // error: plain_int_write_33_c
  tile(0_c, tx + 1) = 1;
#define MISTAKEN
#else
  if constexpr (Twins) tile(0_c, tx + 0_c) = 1;
#endif

#ifdef FAIL_column_update
  // error: bank_conflict<ways<32>
  tile(tx, 0_c) += 1;
#define MISTAKEN
#else
  if constexpr (Twins) tile(0_c, tx) += 1;
#endif

// Loads of 8 bytes pair up when neighbouring lanes name one address; stores never do.
#ifdef FAIL_store_where_a_load_is_clean
  // error: too_many_transactions<wavefronts<2>, limit<1>
  wide.with(co::max_transactions<1>)(tx / 2_c) = 1;
#define MISTAKEN
#else
  if constexpr (Twins) out = wide.with(co::max_transactions<1>)(tx / 2_c);
#endif

#ifdef FAIL_atomic_where_a_load_is_clean
  // error: atomics_collide<ways<32>
  tile(0_c, 0_c).fetch_add(2);
#define MISTAKEN
#else
  if constexpr (Twins) tile(0_c, 0_c).atomic_increment();
#endif

#ifdef FAIL_increment_of_another_type
  // error: atomics_collide<ways<32>
  co::as<float>(tile)(0_c, 0_c).atomic_increment();
#define MISTAKEN
#else
  if constexpr (Twins) co::as<int>(row)(0_c).atomic_increment();
#endif

#ifdef FAIL_maximum_of_floats
  // error: atomic_min_max_and_bit_operations_take_integers
  floats(tx).fetch_max(1);
#define MISTAKEN
#else
  // A swap of floats is one instruction, where their add is a loop of three wavefronts.
  if constexpr (Twins) row.with(co::max_transactions<1>)(tx).exchange(1);
#endif

#ifdef FAIL_add_of_an_unknown_format
  // error: number_format_is_unknown_so_specialize_adds_as_for<Brain>
  co::as<Brain>(floats)(tx).atomic_add(Brain(1));
#define MISTAKEN
#else
  if constexpr (Twins) co::as<unsigned>(floats)(tx).atomic_add(1);
#endif

#ifdef FAIL_lanes_pick_different_arrays
  // error: lanes_may_pick_different_arrays
  out = apart(tx % 16_c).tags[tx / 16_c];
#define MISTAKEN
#else
  if constexpr (Twins) out = apart(tx % 16_c).tags[tx / 32_c];
#endif

#ifdef FAIL_store_to_const
  // error: store_to_a_const_buffer
  co::view<co::global<const float[32]>>(memory, block)(tx) = 1;
#define MISTAKEN
#else
  if constexpr (Twins) floats(tx) = 1;
#endif

#ifdef FAIL_over_its_budget
  // error: uncoalesced<sectors<8>
  out = floats.with(co::max_excess<1>)(tx * 2_c);
#define MISTAKEN
#else
  if constexpr (Twins) out = floats.with(co::max_excess<1>)(tx + 1_c);
#endif

#ifdef FAIL_field_read
  // error(gcc): uncoalesced<.*record_gaps
  // error(nvcc): uncoalesced<.*record_gaps
  // error(clang): deleted function
  // output: uncoalesced<.*record_gaps
  out = aos(tx).y;
#define MISTAKEN
#else
  if constexpr (Twins) out = soa(tx).y;
#endif

#ifdef FAIL_field_in_arithmetic
  // error: uncoalesced<.*record_gaps
  out = 2 * aos(tx).y;
#define MISTAKEN
#else
  if constexpr (Twins) out = 2 * soa(tx).y;
#endif

#ifdef FAIL_field_assigned_to_a_view
  // error: uncoalesced<.*record_gaps
  floats(tx) = aos(tx).y;
#define MISTAKEN
#else
  if constexpr (Twins) floats(tx) = soa(tx).y;
#endif

#ifdef FAIL_field_write
  // error: uncoalesced<.*record_gaps
  aos(tx).z = 1;
#define MISTAKEN
#else
  if constexpr (Twins) soa(tx).z = 1;
#endif

#ifdef FAIL_whole_record
  // error: uncoalesced<.*record_gaps
  soa(tx) = aos(tx);
#define MISTAKEN
#else
  if constexpr (Twins) soa(tx) = soa(tx + 32_c);
#endif

#ifdef FAIL_array_member_overrun
  // error: out_of_bounds<index<2>, extent<2>
  soa(tx).tags[2_c] = 1;
#define MISTAKEN
#else
  if constexpr (Twins) soa(tx).tags[1_c] = 1;
#endif

#ifdef FAIL_write_through_a_copy
  // error: a_copy_cannot_reach_memory
  auto copy = floats(tx);
  copy = 1;
#define MISTAKEN
#else
  if constexpr (Twins) {
    auto copy = floats(tx);
    floats(tx) = copy;
  }
#endif

#ifdef FAIL_later_read_of_an_array
  // error: a_copy_cannot_reach_memory
  auto body = soa(tx);
  out = body.tags[0_c];
#define MISTAKEN
#else
  if constexpr (Twins) {
    auto body = soa(tx);
    out = body.x;
  }
#endif

#ifdef FAIL_bare_if
  // error: write_if_co_when
  if (tx < co::c<sizeof(Memory)>) out = 0;
#define MISTAKEN
#else
  if constexpr (Twins) {
    if (co::when(tx < 4_c)) out = 0;
  }
#endif

#ifdef FAIL_guard_not_given
  // error: out_of_bounds<index<32>
  if (co::when(tx < 16_c)) out = tile(0_c, tx + 16_c);
#define MISTAKEN
#else
  if constexpr (Twins) {
    if (const auto low = co::when(tx < 16_c)) out = tile.when(low)(0_c, tx + 16_c);
  }
#endif

#ifdef FAIL_slice_past_the_end
  // error: out_of_bounds<index<32>
  out = tile.slice(32_c)(tx);
#define MISTAKEN
#else
  if constexpr (Twins) out = tile.slice(31_c)(tx);
#endif

#ifdef FAIL_plain_int
  // error: plain_int_write_33_c
  out = floats(3);
#define MISTAKEN
#else
  if constexpr (Twins) out = floats.unchecked(3);
#endif

#ifdef FAIL_unbound_loop
  // error: no_value_for_use_bind_or_each
  out = tile(co::loop<'j', 0, 4>, tx);
#define MISTAKEN
#else
  if constexpr (Twins) out = tile(co::bind(co::loop<'j', 0, 4>, 3), tx);
#endif

#ifdef FAIL_index_from_memory
  // error: bind_an_index_from_memory_as_data
  out = tile(0_c, tile(1_c, tx));
#define MISTAKEN
#else
  if constexpr (Twins) out = tile(0_c, co::bind(co::data<'d', co::at_most<31>>, tile(1_c, tx)));
#endif

#ifdef FAIL_misaligned_vector
  // error: misaligned<
  co::as<Four>(floats)(tx * 4_c + 2_c) = Four{};
#define MISTAKEN
#else
  if constexpr (Twins) co::as<Four>(floats)(tx * 4_c) = Four{};
#endif

#ifdef FAIL_vector_of_a_split_record
  // error: vector_of_a_split_record_needs_a_field
  co::as<Four>(soa)(tx) = Four{};
#define MISTAKEN
#else
  if constexpr (Twins) co::as<Four>(soa).when(tx < 16_c)(tx * 4_c, co::field<&Body::y>) = Four{};
#endif

#ifdef FAIL_checked_pointer
  // error: uncoalesced<
  static_cast<void>(floats.store_pointer(tx * 8_c));
#define MISTAKEN
#else
  if constexpr (Twins) *floats.store_pointer(tx) = 1;
#endif

// As a load and a store, this copy would pass.
#ifdef FAIL_copy_into_a_padded_tile
  // error: copy_is_split
  using Padded = co::shared<float[4][36], co::aligned_to<128>>;
  co::copy_async_past_l1(co::as<Four>(co::view<Padded>(memory, block)).at(tx / 8_c, tx % 8_c * 4_c),
                         co::as<Four>(floats).at(tx * 4_c));
#define MISTAKEN
#else
  if constexpr (Twins)
    co::copy_async_past_l1(
        co::as<Four>(co::view<co::shared<float[128], co::aligned_to<128>>>(memory, block)).at(tx * 4_c),
        co::as<Four>(floats).at(tx * 4_c));
#endif

#ifdef FAIL_component_write
  // error: uncoalesced<sectors<8>
  co::as<Two>(floats)(tx * 2_c).y = 1;
#define MISTAKEN
#else
  if constexpr (Twins) out = co::as<Two>(floats)(tx * 2_c).y;
#endif

#ifdef FAIL_no_extent
  // error: dimension_has_no_extent
  out = co::view<co::global<float>>(memory, block).with(co::max_excess<1>)(tx);
#define MISTAKEN
#else
  if constexpr (Twins) out = co::view<co::global<float>>(memory, block, co::lenient).with(co::max_excess<1>)(tx);
#endif

#ifdef FAIL_a_vector_on_a_pointer_that_may_be_a_slice
  // error: base_must_promise<aligned_to<16
  co::as<Four>(co::view<co::global<float[128]>>(memory, block))(tx * 4_c) = Four{};
#define MISTAKEN
#else
  if constexpr (Twins) co::as<Four>(floats)(tx * 4_c) = Four{};
#endif

#ifdef FAIL_too_long_to_compute
  // error: too_many_operations<limit<16384>
  out = row(hashed<24>(tx));
#define MISTAKEN
#else
  if constexpr (Twins) out = row(hashed<3>(tx));
#endif

#ifdef FAIL_matrix_rows
  // error: bank_conflict<ways<8>
  tile.load_matrix(registers, tx, 0_c);
#define MISTAKEN
#else
  if constexpr (Twins) tile.load_matrix(registers, tx / 8_c, tx % 8_c * 4_c);
#endif
}

#ifdef MISTAKEN
template void kernel<false>(void*, float&, unsigned (&)[4]);
#else
template void kernel<true>(void*, float&, unsigned (&)[4]);
#endif

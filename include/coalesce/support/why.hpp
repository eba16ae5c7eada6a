// Why a description or a check is refused.
//
// These types are never defined; the names of fixes, in advice/fix_kinds.hpp, are. A function that refuses returns one,
// so every compiler stops at the caller's line and prints the type, figures included, in the first line of its one
// error.
#pragma once

#include <coalesce/support/annotations.hpp>
#include <type_traits>

namespace coalescing {
namespace why {

// clang-format off
// Figures.
template <auto> struct name;
template <long long> struct ways;
template <long long, long long> struct lanes;
template <long long> struct lane;
template <long long> struct warp;
template <long long, long long, long long> struct block;
template <long long> struct bank;
template <long long> struct sectors;
template <long long> struct wavefronts;
template <long long> struct reads;
template <long long> struct ideal;
template <long long> struct excess;
template <long long> struct percent;
template <long long> struct width;
template <long long> struct bytes;
template <long long> struct byte_offset;
template <long long> struct index;
template <long long> struct dimension;
template <long long> struct extent;
template <long long> struct given;
template <long long> struct needs;
template <long long> struct limit;
template <long long> struct lines;
template <long long> struct partial_sectors;
template <long long> struct result;
template <long long> struct row;
template <long long> struct pitch;
template <long long> struct step;
template <auto, long long> struct value;
template <class...> struct at;
struct is_negative;
struct past_64_bits;

// Expressions.
struct plain_int_write_33_c_or_c_of_a_constant_or_co_tx_or_a_param;
template <class> struct not_an_index_expression;
template <class, class> struct wrong_number_of_arguments;
template <class> struct bind_takes_a_symbol;
template <class> struct bind_takes_an_integer;
template <class> struct zero_step;
template <class> struct one_name_with_two_ranges;
template <class> struct one_name_with_two_sets_of_facts;
template <class> struct no_value_satisfies_the_facts_of;
template <class> struct not_a_fact_about_a_value;
struct lanes_that_share_must_be_a_power_of_two_up_to_64;
template <class> struct division_by_zero;
template <class> struct shift_overflows;
template <class> struct lookup_outside_its_table;
template <class> struct value_passes_61_bits;
template <class> struct popcount_of_a_negative_value;
template <class> struct table_too_large;
struct floating_point_in_an_index_use_integers_such_as_tx_over_2_c;

// Layouts, records and buffers.
struct extents_must_be_positive;
struct strides_must_not_be_negative;
struct padding_must_not_be_negative;
struct layout_has_no_rows_to_pad;
template <class> struct buffer_too_large;
struct swizzle_parameters_out_of_range;
struct swizzle_is_not_one_to_one;
template <class> struct swizzle_leaves_the_buffer;
struct tma_swizzle_spans_32_64_or_128_bytes_of_elements_up_to_16;
struct tma_swizzle_must_be_the_outermost_layout_of_an_aos;
struct pitch_in_bytes_needs_a_plain_aos_layout;
template <class> struct not_a_layout_or_a_fact_about_a_buffer;
struct buffer_has_two_layouts;
struct alignment_must_be_one_power_of_two_above_its_offset;
struct more_extents_than_unbounded_dimensions;
template <class> struct not_a_buffer;
template <class> struct element_must_be_a_complete_type;
template <class> struct extent_and_pitched_take_a_name_so_for_a_constant_use_row_major;
struct an_array_type_and_a_layout_both_give_the_shape_so_name_only_the_element;
template <class> struct element_is_under_a_byte_so_describe_its_bytes;
template <class> struct record_not_declared_with_COALESCE_RECORD;
template <class> struct field_is_not_a_member_of;
template <class> struct index_into_a_member_that_is_no_array;

// Accesses and launches.
template <class, class> struct wrong_number_of_indices;
struct no_block_add_over_block;
struct block_index_needs_a_grid_or_any_grid;
template <class, class> struct too_many_threads_in_a_block;
struct block_size_out_of_range;
struct grid_size_out_of_range;
template <class> struct not_a_block_a_grid_or_a_loop;
struct a_number_is_no_block_write_block_with_its_size_in_angle_brackets;
struct dim3_is_a_run_time_value_so_write_block_or_grid_with_constants;
struct a_guard_goes_in_when_not_in_over;
struct expression_in_over_has_no_loop;
struct two_blocks_in_one_over_use_one_of;
struct two_grids_in_one_over;
template <class> struct not_a_target;
template <class> struct not_an_access;
struct width_must_be_a_constant_such_as_16_c;
template <class> struct gpu_lacks_this_width;
struct gpu_lacks_this_instruction_for_this_memory;
template <class, class> struct width_does_not_fit_the_element;
struct constant_memory_is_read_only;
struct store_to_a_const_buffer;
struct matrices_must_be_1_2_or_4;
struct copy_async_takes_a_bare_shared_store_and_a_bare_global_load;
template <class> struct not_trivially_copyable_so_state_the_width;
template <class> struct matrix_instruction_needs_the_whole_warp;
struct no_lane_ever_passes_the_guard;
struct no_sizes_found_that_meet_the_facts;
template <class> struct loop_never_runs;
template <class> struct too_many_operations;
template <class> struct too_many_variables;
template <class> struct too_many_indices;
template <class> struct too_many_distinct_requests_describe_the_index_as_data;
template <class> struct not_a_budget;
template <class> struct no_request_can_meet_the_budget;
template <class> struct not_an_integer_type;

// Values for `tally`.
template <class> struct not_a_binding;
template <class> struct no_value_bound_for;
template <class> struct bind_each_param_data_or_launch_size_once;
struct any_grid_needs_grid_dim_x_bound;

// Failed checks.
template <class...> struct bank_conflict;
template <class...> struct atomics_collide;
template <class...> struct copy_is_split;
template <class...> struct uncoalesced;
template <class...> struct constant_reads_serialize;
template <class...> struct too_many_transactions;
template <class...> struct efficiency_too_low;
template <class...> struct misaligned;
template <class...> struct base_must_promise;
template <class...> struct out_of_bounds;
template <class...> struct vector_crosses_the_end_of_a_row;
template <class...> struct vector_torn_by_the_layout;
template <class...> struct arithmetic_overflows;
template <class...> struct dimension_has_no_extent;
template <class...> struct row_is_longer_than_its_pitch;
template <class...> struct grid_cannot_be_launched;
template <class...> struct race;
template <class...> struct not_proved;
template <class, class> struct in_step;
struct give_the_buffer_an_extent;
struct compute_the_index_in_64_bits;

// Causes, as `cause` has them.
struct off_sector;
struct short_rows;
struct idle_lanes;
struct stride;
struct record_gaps;
struct scattered;
struct same_address;
struct split_copy;

// What was not proved, and what would settle it.
struct in_bounds;
struct aligned;
struct arithmetic_is_defined;
struct arithmetic_fits;
struct rows_fit_their_pitch;
struct grid_can_be_launched;
template <class...> struct up_to;
template <auto, class> struct give_at_most_or_a_guard_for;
template <auto, class> struct give_same_in_warp_or_at_most_for;
template <auto, class> struct give_multiple_of_for;
template <auto, class> struct give_at_least_for;
struct give_a_smaller_fixed_grid;
template <long long> struct proved_with_max_excess;
struct the_rule_of_this_gpu_is_only_a_bound;
// clang-format on

/// The result of a refusing overload under nvcc. For an incomplete result type, nvcc would print the function's
/// arguments with every alias in them, which fills pages for CuTe's types. Any use of this class gives one short error.
template <class Because>
class mistaken {
  COALESCE_HOST_DEVICE constexpr operator int() const { return 1; }
  // nvcc still evaluates the assertion, so it must hold to avoid a second error.
  COALESCE_HOST_DEVICE constexpr bool operator!() const { return true; }
  COALESCE_HOST_DEVICE constexpr bool operator==(int /*other*/) const { return true; }
};

/// The same for a host function, whose call must fail even if its result is discarded. It can be used as the `Result`
/// that it stands for, so that no second error follows.
template <class Because, class Result>
struct refused_call : Result {
  ~refused_call() = delete;
  template <class Other>
  operator Other() const;
};

}  // namespace why

namespace detail {

/// A mistake is one of the types above; `void` is none.
template <class Mistake>
inline constexpr bool is_fine = false;
template <>
inline constexpr bool is_fine<void> = true;

// These aliases avoid `_t` forms, because the compiler substitutes each level of alias again at every use.
template <bool Holds, class Mistake>
using unless = typename std::conditional<Holds, void, Mistake>::type;

template <class... Mistakes>
struct first_mistake_of {
  using type = void;
};
template <class Mistake, class... Rest>
struct first_mistake_of<Mistake, Rest...> {
  using type = Mistake;
};
template <class... Rest>
struct first_mistake_of<void, Rest...> : first_mistake_of<Rest...> {};

template <class... Mistakes>
using first_mistake = typename first_mistake_of<Mistakes...>::type;

// SFINAE helpers that choose between a function and its refusing overload, which is declared but never defined.
template <class Mistake, class Result = int>
using if_fine = typename std::enable_if<is_fine<Mistake>, Result>::type;
template <class Mistake>
using if_mistaken = typename std::enable_if<!is_fine<Mistake>, Mistake>::type;

/// What the refusing overload of a host function returns.
struct no_result {};
#ifdef __NVCC__
template <class Mistake, class Result = no_result>
using refusal_instead_of = why::refused_call<Mistake, Result>;
#else
template <class Mistake, class Result = no_result>
using refusal_instead_of = Mistake;
#endif

}  // namespace detail
}  // namespace coalescing

// Declares the refusing overload of a function whose result is only read: `COALESCE_DETAIL_REFUSES(Why,
// analyze(Access))`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declarator
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
#define COALESCE_DETAIL_REFUSES(Why, ...) \
  [[nodiscard]] COALESCE_HOST_DEVICE constexpr why::mistaken<Why> __VA_ARGS__ { return {}; }
#else
#define COALESCE_DETAIL_REFUSES(Why, ...) COALESCE_HOST_DEVICE Why __VA_ARGS__;
#endif
// NOLINTEND(bugprone-macro-parentheses)

// The English for each `why` type. message.hpp applies these tables to a type's name as the compiler prints it.
//
// A row applies to a name that starts with its pattern, in which `*` matches one template argument. The first such row
// wins, and the last matches everything. A row's text refers to the type's arguments by their position N:
//
//     %N  the argument in words, by the same table     #N  the figure in it, as 3 in `bank<3>`
//     $N  the argument as it is printed                ~N  the same, without the quotes of a character
//
// N may be `*`, for all of them, or a path: `$01` is argument 1 of argument 0. `@` is the figure of the argument that
// precedes this type in a `%*`.
#pragma once

namespace coalescing::detail {

struct wording {
  const char* pattern;
  const char* text;
};

// clang-format off
/// A mistake in a description has no row, because its name already reads as a sentence.
inline constexpr wording failure_words[] = {
    {"bank_conflict", "%0-way bank conflict: %1 want different words of bank #2, which serves one at a time."},
    {"atomics_collide", "Atomics take #0 turns: %1 update one address, so no layout can help."},
    {"copy_is_split", "The copy takes %0 where #1 would do: its two ends do not line up."},
    {"uncoalesced", "A request moves %0 where #1 would do: %2."},
    {"constant_reads_serialize", "A request takes %0 where #1 would do: %2 differ, and constant memory serves one address at a time."},
    {"too_many_transactions", "A request takes %0, and the budget is #1."},
    {"efficiency_too_low", "A request uses #0 percent of the bytes that it moves, and the budget is #1."},
    {"misaligned", "The GPU would fault: a lane at byte #0 is not aligned to its #1 bytes."},
    {"base_must_promise<*>", "The base is not known to be aligned to #0 bytes: align it, and say so with aligned_to. A pointer from cudaMalloc is aligned_to<256>."},
    {"base_must_promise", "The base is not known to be aligned to #0 bytes."},
    {"out_of_bounds", "Out of bounds: index #0 of dimension #2 is %1. If the kernel guards this access, say so with .when."},
    {"vector_crosses_the_end_of_a_row", "A vector of #2 bytes that starts at index #0 runs past the end of its row of #1."},
    {"vector_torn_by_the_layout", "The elements of the vector of #1 bytes at index #0 are not contiguous in this layout."},
    {"arithmetic_overflows<past_64_bits", "An intermediate value of the index or its guard overflows 64 bits.%*"},
    {"arithmetic_overflows", "An intermediate value of the index or its guard is #0, but its type allows #1.%*"},
    {"grid_cannot_be_launched<*, *, limit<1>", "The grid may have #1 blocks along ~00, and a launch takes at least 1. State that the size is at_least<1>, or add .given(size > 0_c).%3"},
    {"grid_cannot_be_launched", "The grid may have #1 blocks along ~00, and a launch takes at most #2.%3"},
    {"row_is_longer_than_its_pitch", "A row of #0 is longer than its pitch of #1, so rows overlap. Add .given(columns <= pitch)."},
    {"dimension_has_no_extent", "Dimension #0 has no extent, so nothing bounds its index. Give the buffer one, such as extent<'n'>."},
    {"not_proved", "Neither proved nor refuted: that %0.%1"},
    {"race", "A race: %0 and %1 touch byte #2 of shared memory, one of them writing."},
    {"global_race", "A race: %0 and %1 touch byte #2 of global memory, one of them writing."},
    {"race_with_a_copy_in_flight", "A race: %1 touches byte #2 while the copy of %0 is still in flight."},
    {"uninitialized", "Uninitialized: %0 reads element %1 of shared memory, which nobody wrote before."},

    // Figures.
    {"ways<8>", "An 8"},
    {"ways<11>", "An 11"},
    {"ways<18>", "An 18"},
    {"ways", "A $0"},
    {"lanes<-", "two lanes"},
    {"lanes", "lanes $0 and $1"},
    {"sectors", "$0 sectors"},
    {"wavefronts", "$0 wavefronts"},
    {"reads", "$0 reads"},
    {"lines", "$0 lines"},
    {"partial_sectors", "$0 partly used sectors"},
    {"is_negative", "negative"},
    {"extent", "not below its extent of $0"},
    {"by", "thread #1%2 in step #0"},
    {"block", " of block ($*)"},
    {"element", "[$*]"},

    // Causes.
    {"off_sector", "its bytes are contiguous, but start off a sector's boundary"},
    {"short_rows", "neighbouring lanes are adjacent, but only a few at a time"},
    {"idle_lanes", "inactive lanes leave holes in it"},
    {"stride", "each lane lies a constant stride from the last, so sectors are only partly used"},
    {"record_gaps", "each instruction uses one field of each record, but the other fields are moved too"},
    {"scattered", "its lanes are scattered"},
    {"same_address", "atomics on one address wait for one another"},
    {"split_copy", "the two ends of the copy do not line up, so sectors are fetched again"},

    // What was not proved.
    {"up_to", "the cost keeps to the budget; the bound is up_to<$*>"},
    {"in_bounds", "every index is in bounds"},
    {"aligned", "every address is aligned"},
    {"arithmetic_is_defined", "the arithmetic is always defined"},
    {"arithmetic_fits", "each step of the arithmetic fits its type"},
    {"rows_fit_their_pitch", "each row fits its pitch"},
    {"grid_can_be_launched", "the grid can be launched"},
    {"written_before", "all that step #0 reads was written before"},
    {"no_race_between", "steps #0 and #1 do not race"},

    // Remedies, and the cures of an unmet demand.
    {"give_at_most_or_a_guard_for", " It is settled if $0 is $1."},
    {"give_same_in_warp_or_at_most_for", " It is settled if $0 is $1."},
    {"give_multiple_of_for", " It is settled if $0 is $1."},
    {"give_at_least_for", " It is settled if $0 is $1."},
    {"give_a_smaller_fixed_grid", " Give a smaller, fixed grid."},
    {"proved_with_max_excess", " It is proved with max_excess<$0> as its only budget."},
    {"the_rule_of_this_gpu_is_only_a_bound", " This GPU's cost rule gives only an upper bound."},
    {"compute_the_index_in_64_bits, limit_the_sizes", " Compute it in 64 bits, and check it with co::strict_for<long long>. Or keep the type."},
    {"compute_the_index_in_64_bits", " Compute it in 64 bits, and check it with co::strict_for<long long>."},
    {"limit_the_sizes", " It passes with %*."},

    // Limits, as source code. A param prints as its bare name, which usually matches the user's variable.
    {"grid<*, 1, 1>", ".over(co::grid<$0>)"},
    {"grid<*, *, 1>", ".over(co::grid<$0, $1>)"},
    {"grid", ".over(co::grid<$*>)"},
    {"is_at_most", ".given(%0 <= $1_c)"},
    {"of", "%0 ~1 %2"},
    {"name", "~0"},
    {"constant", "$0_c"},
    {"grid_dim", "co::grid_dim_~0"},
    {"block_dim", "co::block_dim_~0"},
    {"*", ""}};

inline constexpr wording fix_words[] = {
    {"pad_rows_by<1>", "Pad each row by 1 element."},
    {"pad_rows_by", "Pad each row by $0 elements."},
    {"use_layout", "Lay the buffer out as $0."},
    {"compose_with", "Compose the unswizzled layout with $0."},
    {"use_vectors<*, *>", "Move the turns of loop #0 as vectors of #1 bytes. The compiler may merge them already; if its SASS shows that, state the width."},
    {"use_vectors", "Move the turns of loop #0 as vectors of #1 bytes, from a base that is $2. The compiler may merge them already; if its SASS shows that, state the width."},
    {"align_struct_to", "Give the struct alignas(#0), so that it moves in wider instructions."},
    {"swap_x_and_y", "Swap x and y, in the thread index and in the block's shape: a warp runs along x. This assumes that all of the kernel swaps them, and that nothing depends on which threads share a warp."},
    {"round_up", "It passes at round sizes.%*"},
    {"only_tiny_sizes_fail", "Only tiny sizes fail.%*"},
    {"to_align", "It is aligned at round sizes.%0* That fixes the fault, but may leave some excess."},
    {"co::multiple_of", " Round @ up to a multiple of $0, and state that fact."},
    {"co::at_least", " State that @ is at least $0."},
    {"move_base_to<co::aligned_to<*>", "Start the buffer on a multiple of #0 bytes."},
    {"move_base_to<co::aligned_to<*, 0>", "Start the buffer on a multiple of #0 bytes."},
    {"move_base_to", "Start the buffer $01 bytes past a multiple of #0 bytes."},
    {"put_a_block_apart", "Give neighbouring elements to neighbouring threads, with the turns of loop #0 a block apart. This assumes that no thread needs all the elements that it has now."},
    {"use_narrower", "Move #0 bytes at a time. That fixes the fault, but may leave some excess."},
    {"peel_a_head_up_to", "Peel a head: move the elements before the first address that is a multiple of #0 bytes one by one, and likewise the tail. Start the lanes there, in every access that follows them."},
    {"stage_through_shared", "Stage it through shared memory: let neighbouring threads move neighbouring elements of the block's share, and exchange them in a tile. If any thread may take any element, no tile is needed."},
    {"use_engine_layout", "Lay the buffer out as $0, on a base aligned to 1024 bytes. The copy engine can do that too, once its tensor map says so."},
    {"copy_to_shared", "Let each block copy the table to shared memory, as $0, and read it there. Banks serve 32 addresses at once, though indices from data may still conflict."},
    {"together", "Two changes are needed. %0 %1"},
    {"put_sync_threads_before", "Put __syncthreads() between them, such as before step #0."},
    {"put_sync_warp_before", "Only lanes of one warp race, so put __syncwarp() between them, such as before step #0."},
    {"within_one_step", "No barrier fits within one step: give each thread its own element, guard all but one, or use an atomic."},
    {"no_barrier_orders_two_blocks", "No barrier orders two blocks: give each block its own elements, use atomics, or split the kernel."},
    {"commit_and_wait_for_the_copy_before", "Commit the copy and wait for it before step #0. Other threads also need a barrier after the wait."},
    {"put_wait_copies_before", "Put wait_copies<#0> before step #1. Other threads also need a barrier after the wait."},
    {"wait_copies_is_short_change", "wait_copies<#0> leaves its group in flight: change it to wait_copies<#1>, or commit more groups before it."},
    {"write_it_first_or_guard_the_read", "Write it first, or guard the read."},
    {"*", ""}};

/// Follows a fix that moves elements. A misaligned address may be in any memory, but most failures say which.
inline constexpr wording format_words[] = {
    {"bank_conflict", ""},
    {"too_many_transactions<wavefronts", ""},
    {"uncoalesced", " This changes the stored format, so all code that reads or writes the data must change too."},
    {"*", " In global memory, this changes the stored format, so all code that reads or writes the data must change too."}};
// clang-format on

}  // namespace coalescing::detail

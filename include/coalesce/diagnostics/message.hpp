// A failed check in English: what is wrong, and the fix. `explain` prints it, and so do nvcc and
// C++26 compilers.
#pragma once

#include <coalesce/advice/fix_kinds.hpp>
#include <coalesce/advice/size_limits.hpp>
#include <coalesce/analysis/races.hpp>
#include <coalesce/diagnostics/layout_words.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

/// The tags are never defined, so they are passed by pointer.
template <class Tag>
inline constexpr Tag* tag_of = nullptr;

// Phrases. Each overload of `say` takes the figures out of one tag.

/// A tag with one figure, such as `why::bank<3>`.
template <class Tag>
constexpr void say(fixed_string& out, Tag*) {
  const fixed_string name = type_name<Tag>();
  const char* at = name.data();
  while (*at != '<') ++at;
  while (*++at != '>') out << *at;
  const char* const units[] = {"sectors", "wavefronts", "reads", "lines"};
  for (const char* unit : units)
    if (prefix_length(name.data(), unit) != 0) out << ' ' << unit;
  if (prefix_length(name.data(), "partial_sectors") != 0) out << " partly used sectors";
}
template <auto Name>
constexpr void say(fixed_string& out, why::name<Name>*) {
  out << value_name<Name>();
}
template <long long First, long long Second>
constexpr void say(fixed_string& out, why::lanes<First, Second>*) {
  First < 0 ? out << "two lanes" : out << "lanes " << First << " and " << Second;
}
template <long long Factor>
constexpr void say(fixed_string& out, multiple_of<Factor>*) {
  out << "a multiple of " << Factor;
}

// clang-format off
constexpr void say(fixed_string& out, why::off_sector*) { out << "its bytes are contiguous, but start off a sector's boundary"; }
constexpr void say(fixed_string& out, why::short_rows*) { out << "neighbouring lanes are adjacent, but only a few at a time"; }
constexpr void say(fixed_string& out, why::idle_lanes*) { out << "inactive lanes leave holes in it"; }
constexpr void say(fixed_string& out, why::stride*) { out << "each lane lies a constant stride from the last, so sectors are only partly used"; }
constexpr void say(fixed_string& out, why::record_gaps*) { out << "each instruction uses one field of each record, but the other fields are moved too"; }
constexpr void say(fixed_string& out, why::scattered*) { out << "its lanes are scattered"; }
constexpr void say(fixed_string& out, why::same_address*) { out << "atomics on one address wait for one another"; }
constexpr void say(fixed_string& out, why::split_copy*) { out << "the two ends of the copy do not line up, so sectors are fetched again"; }
constexpr void say(fixed_string& out, why::in_bounds*) { out << "every index is in bounds"; }
constexpr void say(fixed_string& out, why::aligned*) { out << "every address is aligned"; }
constexpr void say(fixed_string& out, why::arithmetic_is_defined*) { out << "the arithmetic is always defined"; }
constexpr void say(fixed_string& out, why::arithmetic_fits*) { out << "each step of the arithmetic fits its type"; }
constexpr void say(fixed_string& out, why::rows_fit_their_pitch*) { out << "each row fits its pitch"; }
constexpr void say(fixed_string& out, why::grid_can_be_launched*) { out << "the grid can be launched"; }
constexpr void say(fixed_string& out, why::give_a_smaller_fixed_grid*) { out << "Give a smaller, fixed grid"; }
template <long long Excess> constexpr void say(fixed_string& out, why::proved_with_max_excess<Excess>*) { out << "It is proved with max_excess<" << Excess << "> as its only budget"; }
constexpr void say(fixed_string& out, why::the_rule_of_this_gpu_is_only_a_bound*) { out << "This GPU's cost rule gives only an upper bound"; }
// clang-format on

/// Writes the text with a tag in the place of each `%`.
template <class... Tags>
constexpr void fill_in(fixed_string& out, const char* text) {
  [[maybe_unused]] const auto up_to_the_next = [&] {
    for (; *text != '%'; ++text) out << *text;
    ++text;
  };
  ((up_to_the_next(), say(out, tag_of<Tags>)), ...);
  out << text;
}

template <class... Figures>
constexpr void say(fixed_string& out, why::up_to<Figures...>*) {
  out << "the cost keeps to the budget; the bound is " << type_name<why::up_to<Figures...>>();
}
template <template <auto, class> class Remedy, auto Name, class Fact>
constexpr void say(fixed_string& out, Remedy<Name, Fact>*) {
  out << "It is settled if " << value_name<Name>() << " is " << type_name<Fact>();
}

template <class Step, class Thread, class... Values>
constexpr void say(fixed_string& out, why::by<Step, Thread, Values...>*) {
  fill_in<Thread, Step>(out, "thread % in step %");
}
template <class Step, class Thread, long long BlockX, long long BlockY, long long BlockZ, class... Values>
constexpr void say(fixed_string& out, why::by<Step, Thread, why::block<BlockX, BlockY, BlockZ>, Values...>*) {
  fill_in<Thread>(out, "thread % of block (");
  fill_in<Step>(out << BlockX << ", " << BlockY << ", " << BlockZ, ") in step %");
}
template <long long... Indices>
constexpr void say(fixed_string& out, why::element<Indices...>*) {
  ((out << '[' << Indices << ']'), ...);
}
template <class Step>
constexpr void say(fixed_string& out, why::written_before<Step>*) {
  fill_in<Step>(out, "all that step % reads was written before");
}
template <class First, class Second>
constexpr void say(fixed_string& out, why::no_race_between<First, Second>*) {
  fill_in<First, Second>(out, "steps % and % do not race");
}

// Prints sizes as source code. A param prints as its bare name, which usually matches the user's variable.

template <auto Name>
constexpr void say_size(fixed_string& out, why::name<Name>*, int /*precedence*/) {
  if constexpr (std::is_same_v<decltype(Name), char>) {
    out << Name;
  } else {
    out << value_name<Name>();
  }
}

// clang-format off
template <long long Value> constexpr void say_size(fixed_string& out, why::constant<Value>*, int) { out << Value << "_c"; }
template <char Axis> constexpr void say_size(fixed_string& out, why::grid_dim<Axis>*, int) { out << "co::grid_dim_" << Axis; }
template <char Axis> constexpr void say_size(fixed_string& out, why::block_dim<Axis>*, int) { out << "co::block_dim_" << Axis; }
// clang-format on

template <class Left, char Sign, class Right>
constexpr void say_size(fixed_string& out, why::of<Left, Sign, Right>*, int precedence) {
  const int own = Sign == '+' || Sign == '-' ? 1 : 2;
  say_size(out << (own < precedence ? "(" : ""), tag_of<Left>, own);
  say_size(out << ' ' << Sign << ' ', tag_of<Right>, own + 1);
  out << (own < precedence ? ")" : "");
}

template <class Size, long long Limit>
constexpr void say(fixed_string& out, why::is_at_most<Size, Limit>*) {
  say_size(out << ".given(", tag_of<Size>, 0);
  out << " <= " << Limit << "_c)";
}

template <long long SizeX, long long SizeY, long long SizeZ>
constexpr void say(fixed_string& out, why::grid<SizeX, SizeY, SizeZ>*) {
  out << ".over(co::grid<" << SizeX;
  if (SizeY != 1 || SizeZ != 1) out << ", " << SizeY;
  if (SizeZ != 1) out << ", " << SizeZ;
  out << ">)";
}

template <class... Limits>
constexpr void say(fixed_string& out, why::limit_the_sizes<Limits...>*) {
  out << "It passes with ";
  (say(out, tag_of<Limits>), ...);
}

// Describes the failure. A mistake in a description gets no sentence, because its type name already reads as one.

constexpr void say_cause(fixed_string&, const void*) {}
template <long long Ways, class Lanes, class Bank, class... Rest>
constexpr void say_cause(fixed_string& out, why::bank_conflict<why::ways<Ways>, Lanes, Bank, Rest...>*) {
  out << (Ways == 8 || Ways == 11 || Ways == 18 ? "An" : "A");
  fill_in<why::ways<Ways>, Lanes, Bank>(
      out, " %-way bank conflict: % want different words of bank %, which serves one at a time.");
}
template <class Ways, class Lanes, class... Rest>
constexpr void say_cause(fixed_string& out, why::atomics_collide<Ways, Lanes, Rest...>*) {
  fill_in<Ways, Lanes>(out, "Atomics take % turns: % update one address, so no layout can help.");
}
template <class Count, class Ideal, class... Rest>
constexpr void say_cause(fixed_string& out, why::copy_is_split<Count, Ideal, Rest...>*) {
  fill_in<Count, Ideal>(out, "The copy takes % where % would do: its two ends do not line up.");
}
template <class Count, class Ideal, class Cause, class... Rest>
constexpr void say_cause(fixed_string& out, why::uncoalesced<Count, Ideal, Cause, Rest...>*) {
  fill_in<Count, Ideal, Cause>(out, "A request moves % where % would do: %.");
}
template <class Count, class Ideal, class Lanes, class... Rest>
constexpr void say_cause(fixed_string& out, why::constant_reads_serialize<Count, Ideal, Lanes, Rest...>*) {
  fill_in<Count, Ideal, Lanes>(
      out, "A request takes % where % would do: % differ, and constant memory serves one address at a time.");
}
template <class Count, class Limit, class... Rest>
constexpr void say_cause(fixed_string& out, why::too_many_transactions<Count, Limit, Rest...>*) {
  fill_in<Count, Limit>(out, "A request takes %, and the budget is %.");
}
template <class Percent, class Limit, class... Rest>
constexpr void say_cause(fixed_string& out, why::efficiency_too_low<Percent, Limit, Rest...>*) {
  fill_in<Percent, Limit>(out, "A request uses % percent of the bytes that it moves, and the budget is %.");
}
template <class Offset, class Width, class... Rest>
constexpr void say_cause(fixed_string& out, why::misaligned<Offset, Width, Rest...>*) {
  fill_in<Offset, Width>(out, "The GPU would fault: a lane at byte % is not aligned to its % bytes.");
}
template <long long Bytes, class... Fix>
constexpr void say_cause(fixed_string& out, why::base_must_promise<aligned_to<Bytes>, Fix...>*) {
  out << "The base is not known to be aligned to " << Bytes
      << (sizeof...(Fix) == 0
              ? " bytes: align it, and say so with aligned_to. A pointer from cudaMalloc is aligned_to<256>."
              : " bytes.");
}
template <class Index, class Extent, class Dimension, class... Rest>
constexpr void say_cause(fixed_string& out, why::out_of_bounds<Index, Extent, Dimension, Rest...>*) {
  if constexpr (std::is_same_v<Extent, why::is_negative>) {
    fill_in<Index, Dimension>(out, "Out of bounds: index % of dimension % is negative.");
  } else {
    fill_in<Index, Dimension, Extent>(out, "Out of bounds: index % of dimension % is not below its extent of %.");
  }
  out << " If the kernel guards this access, say so with .when.";
}
template <class Index, class Extent, class Width, class... Rest>
constexpr void say_cause(fixed_string& out, why::vector_crosses_the_end_of_a_row<Index, Extent, Width, Rest...>*) {
  fill_in<Width, Index, Extent>(out, "A vector of % bytes that starts at index % runs past the end of its row of %.");
}
template <class Index, class Width, class At>
constexpr void say_cause(fixed_string& out, why::vector_torn_by_the_layout<Index, Width, At>*) {
  fill_in<Width, Index>(out, "The elements of the vector of % bytes at index % are not contiguous in this layout.");
}
/// A failed demand may have two cures, so they are printed as part of its sentence.
constexpr void say_cure(fixed_string&, const void*, bool /*is_second*/) {}
constexpr void say_cure(fixed_string& out, why::compute_the_index_in_64_bits*, bool /*is_second*/) {
  out << " Compute it in 64 bits, and check it with co::strict_for<long long>.";
}
template <class... Limits>
constexpr void say_cure(fixed_string& out, why::limit_the_sizes<Limits...>* limits, bool is_second) {
  say(out << (is_second ? " Or keep the type. " : " "), limits);
  out << '.';
}

template <class First, class... Rest>
constexpr void say_cause(fixed_string& out, why::arithmetic_overflows<First, Rest...>*) {
  if constexpr (std::is_same_v<First, why::past_64_bits>) {
    out << "An intermediate value of the index or its guard overflows 64 bits.";
  } else {
    fill_in<First, mp::mp_first<mp::mp_list<Rest...>>>(
        out, "An intermediate value of the index or its guard is %, but its type allows %.");
  }
  (say_cure(out, tag_of<Rest>, (std::is_same_v<Rest, why::compute_the_index_in_64_bits> || ...)), ...);
}

template <char Axis, long long Size, long long Limit, class... Rest>
constexpr void say_cause(
    fixed_string& out,
    why::grid_cannot_be_launched<why::grid_dim<Axis>, why::result<Size>, why::limit<Limit>, Rest...>*) {
  out << "The grid may have " << Size << " blocks along " << Axis << ", and a launch takes at "
      << (Size < Limit ? "least " : "most ") << Limit << '.';
  if (Size < Limit) out << " State that the size is at_least<1>, or add .given(size > 0_c).";
  (say_cure(out, tag_of<Rest>, false), ...);
}

template <class Row, class Pitch, class At>
constexpr void say_cause(fixed_string& out, why::row_is_longer_than_its_pitch<Row, Pitch, At>*) {
  fill_in<Row, Pitch>(out, "A row of % is longer than its pitch of %, so rows overlap. Add .given(columns <= pitch).");
}
template <class Dimension, class Fix>
constexpr void say_cause(fixed_string& out, why::dimension_has_no_extent<Dimension, Fix>*) {
  fill_in<Dimension>(
      out, "Dimension % has no extent, so nothing bounds its index. Give the buffer one, such as extent<'n'>.");
}
template <class What>
constexpr void say_cause(fixed_string& out, why::not_proved<What>*) {
  fill_in<What>(out, "Neither proved nor refuted: that %.");
}
template <class What, class Remedy>
constexpr void say_cause(fixed_string& out, why::not_proved<What, Remedy>*) {
  fill_in<What>(out, "Neither proved nor refuted: that %.");
  if constexpr (kind_of<Remedy> == fix_kind::none) fill_in<Remedy>(out, " %.");
}

template <class First, class Second, class Byte, class Cure, class... At>
constexpr void say_cause(fixed_string& out, why::race<First, Second, Byte, Cure, At...>*) {
  fill_in<First, Second, Byte>(out, "A race: % and % touch byte % of shared memory, one of them writing.");
}
template <class First, class Second, class Byte, class Cure>
constexpr void say_cause(fixed_string& out, why::global_race<First, Second, Byte, Cure>*) {
  fill_in<First, Second, Byte>(out, "A race: % and % touch byte % of global memory, one of them writing.");
  if (!std::is_same_v<mp::mp_first<First>, mp::mp_first<Second>>)
    out << " If these are two buffers of one type, tell them apart with named.";
}
template <class Copy, class Other, class Byte, class... Rest>
constexpr void say_cause(fixed_string& out, why::race_with_a_copy_in_flight<Copy, Other, Byte, Rest...>*) {
  fill_in<Other, Byte, Copy>(out, "A race: % touches byte % while the copy of % is still in flight.");
}
template <class Reader, class Element, class... Rest>
constexpr void say_cause(fixed_string& out, why::uninitialized<Reader, Element, Rest...>*) {
  fill_in<Reader, Element>(out, "Uninitialized: % reads element % of shared memory, which nobody wrote before.");
}
template <class Step, class Why>
constexpr void say_cause(fixed_string& out, why::in_step<Step, Why>*) {
  fixed_string cause;
  say_cause(cause, tag_of<Why>);
  if (cause.size() != 0) fill_in<Step>(out, "In step %, counting accesses from 0: ");
  out << cause;
}

// Describes the fix. Any other tag prints nothing.

constexpr void say_fix(fixed_string&, const void*) {}
template <long long Padding>
constexpr void say_fix(fixed_string& out, why::pad_rows_by<Padding>*) {
  say_padding(out, Padding) << '.';
}
template <class Layout>
constexpr void say_fix(fixed_string& out, why::use_layout<Layout>*) {
  out << "Lay the buffer out as " << type_name<Layout>() << '.';
}
template <class Swizzle>
constexpr void say_fix(fixed_string& out, why::compose_with<Swizzle>*) {
  out << "Compose the unswizzled layout with " << type_name<Swizzle>() << '.';
}
template <class Name, class Width, class... Alignment>
constexpr void say_fix(fixed_string& out, why::use_vectors<Name, Width, Alignment...>*) {
  fill_in<Name, Width>(out, "Move the turns of loop % as vectors of % bytes");
  ((out << ", from a base that is " << type_name<Alignment>()), ...);
  out << ". The compiler may merge them already; if its SASS shows that, state the width.";
}
template <class Bytes>
constexpr void say_fix(fixed_string& out, why::align_struct_to<Bytes>*) {
  fill_in<Bytes>(out, "Give the struct alignas(%), so that it moves in wider instructions.");
}
constexpr void say_fix(fixed_string& out, why::swap_x_and_y*) {
  out << "Swap x and y, in the thread index and in the block's shape: a warp runs along x. This assumes that all of "
         "the kernel swaps them, and that nothing depends on which threads share a warp.";
}
template <class Name, long long Least>
constexpr void say_fact(fixed_string& out, at_least<Least>*) {
  fill_in<Name>(out, "State that % is at least ");
  out << Least << '.';
}
template <class Name, long long Factor>
constexpr void say_fact(fixed_string& out, multiple_of<Factor>*) {
  fill_in<Name, multiple_of<Factor>>(out, "Round % up to %, and state that fact.");
}
template <class Name, class Fact, class... Rest>
constexpr void say_facts(fixed_string& out) {
  say_fact<Name>(out, tag_of<Fact>);
  if constexpr (sizeof...(Rest) != 0) say_facts<Rest...>(out << ' ');
}
template <class... Facts>
constexpr void say_fix(fixed_string& out, why::round_up<Facts...>*) {
  say_facts<Facts...>(out << "It passes at round sizes. ");
}
template <class... Facts>
constexpr void say_fix(fixed_string& out, why::to_align<why::round_up<Facts...>>*) {
  say_facts<Facts...>(out);
  out << " That fixes the fault, but may leave some excess.";
}
template <class... Facts>
constexpr void say_fix(fixed_string& out, why::only_tiny_sizes_fail<Facts...>*) {
  say_facts<Facts...>(out << "Only tiny sizes fail. ");
}
template <long long Bytes, long long Offset>
constexpr void say_fix(fixed_string& out, why::move_base_to<aligned_to<Bytes, Offset>>*) {
  Offset == 0 ? out << "Start the buffer on" : out << "Start the buffer " << Offset << " bytes past";
  out << " a multiple of " << Bytes << " bytes.";
}
template <class Name>
constexpr void say_fix(fixed_string& out, why::put_a_block_apart<Name>*) {
  fill_in<Name>(out,
                "Give neighbouring elements to neighbouring threads, with the turns of loop % a block apart. "
                "This assumes that no thread needs all the elements that it has now.");
}
template <class Width>
constexpr void say_fix(fixed_string& out, why::use_narrower<Width>*) {
  fill_in<Width>(out, "Move % bytes at a time. That fixes the fault, but may leave some excess.");
}
template <class Bytes>
constexpr void say_fix(fixed_string& out, why::peel_a_head_up_to<Bytes>*) {
  fill_in<Bytes>(out,
                 "Peel a head: move the elements before the first address that is a multiple of % bytes one by one, "
                 "and likewise the tail. Start the lanes there, in every access that follows them.");
}
constexpr void say_fix(fixed_string& out, why::stage_through_shared*) {
  out << "Stage it through shared memory: let neighbouring threads move neighbouring elements of the block's share, "
         "and exchange them in a tile. If any thread may take any element, no tile is needed.";
}
template <class Layout>
constexpr void say_fix(fixed_string& out, why::use_engine_layout<Layout>*) {
  out << "Lay the buffer out as " << type_name<Layout>()
      << ", on a base aligned to 1024 bytes. The copy engine can do that too, once its tensor map says so.";
}
template <class Layout>
constexpr void say_fix(fixed_string& out, why::copy_to_shared<Layout>*) {
  out << "Let each block copy the table to shared memory, as " << type_name<Layout>()
      << ", and read it there. Banks serve 32 addresses at once, though indices from data may still conflict.";
}

template <class Step>
constexpr void say_fix(fixed_string& out, why::put_sync_threads_before<Step>*) {
  fill_in<Step>(out, "Put __syncthreads() between them, such as before step %.");
}
template <class Step>
constexpr void say_fix(fixed_string& out, why::put_sync_warp_before<Step>*) {
  fill_in<Step>(out, "Only lanes of one warp race, so put __syncwarp() between them, such as before step %.");
}
constexpr void say_fix(fixed_string& out, why::within_one_step*) {
  out << "No barrier fits within one step: give each thread its own element, guard all but one, or use an atomic.";
}
constexpr void say_fix(fixed_string& out, why::no_barrier_orders_two_blocks*) {
  out << "No barrier orders two blocks: give each block its own elements, use atomics, or split the kernel.";
}
template <class Step>
constexpr void say_fix(fixed_string& out, why::commit_and_wait_for_the_copy_before<Step>*) {
  fill_in<Step>(out,
                "Commit the copy and wait for it before step %. Other threads also need a barrier after the wait.");
}
template <class Pending, class Step>
constexpr void say_fix(fixed_string& out, why::put_wait_copies_before<Pending, Step>*) {
  fill_in<Pending, Step>(out, "Put wait_copies<%> before step %. Other threads also need a barrier after the wait.");
}
template <class Stated, class Needed>
constexpr void say_fix(fixed_string& out, why::wait_copies_is_short_change<Stated, Needed>*) {
  fill_in<Stated, Needed>(
      out, "wait_copies<%> leaves its group in flight: change it to wait_copies<%>, or commit more groups before it.");
}
constexpr void say_fix(fixed_string& out, why::write_it_first_or_guard_the_read*) {
  out << "Write it first, or guard the read.";
}

template <class First, class Second>
constexpr void say_fix(fixed_string& out, why::together<First, Second>*) {
  say_fix(out << "Two changes are needed. ", tag_of<First>);
  say_fix(out << ' ', tag_of<Second>);
}

template <class Why>
struct fix_in : mp::mp_identity<void> {};
/// The fix is the second-to-last argument, just before the place.
template <template <class...> class Failure, class First, class Second, class Third, class... Rest>
struct fix_in<Failure<First, Second, Third, Rest...>>
    : mp::mp_identity<mp::mp_at_c<mp::mp_list<First, Second, Third, Rest...>, sizeof...(Rest) + 1>> {};

template <template <class...> class Fault, class... Thread, class Second, class Byte, class Cure>
struct fix_in<Fault<why::by<Thread...>, Second, Byte, Cure>> : mp::mp_identity<Cure> {};
template <class What, class Fix>
struct fix_in<why::not_proved<What, Fix>> : mp::mp_identity<Fix> {};
template <class Alignment, class Fix>
struct fix_in<why::base_must_promise<Alignment, Fix>> : mp::mp_identity<Fix> {};
template <class Step, class Why>
struct fix_in<why::in_step<Step, Why>> : fix_in<Why> {};

template <class Why>
constexpr fixed_string cause_sentence() {
  fixed_string out;
  say_cause(out, tag_of<Why>);
  return out;
}

/// A misaligned address may be in any memory, but most refusals say which.
enum class memory_of_fault { unknown, global, on_chip };

// clang-format off
constexpr memory_of_fault memory_in(const void*) { return memory_of_fault::unknown; }
template <class... Parts> constexpr memory_of_fault memory_in(why::uncoalesced<Parts...>*) { return memory_of_fault::global; }
template <class... Parts> constexpr memory_of_fault memory_in(why::bank_conflict<Parts...>*) { return memory_of_fault::on_chip; }
template <long long Count, class... Parts> constexpr memory_of_fault memory_in(why::too_many_transactions<why::wavefronts<Count>, Parts...>*) { return memory_of_fault::on_chip; }
template <class Step, class Why> constexpr memory_of_fault memory_in(why::in_step<Step, Why>*) { return memory_in(tag_of<Why>); }
// clang-format on

/// Empty if the refusal has no fix.
template <class Why>
constexpr fixed_string fix_sentence() {
  using fix = typename fix_in<Why>::type;
  fixed_string out;
  say_fix(out, tag_of<fix>);
  if (moves_elements(kind_of<fix>) && memory_in(tag_of<Why>) != memory_of_fault::on_chip)
    out << (memory_in(tag_of<Why>) == memory_of_fault::global ? " This" : " In global memory, this")
        << " changes the stored format, so all code that reads or writes the data must change too.";
  return out;
}

/// The figures come first, to match the compilers that can print only the type.
template <class Why>
constexpr fixed_string message_for() {
  fixed_string out = type_name<Why>();
  if (cause_sentence<Why>().size() != 0) out << ". " << cause_sentence<Why>();
  if (fix_sentence<Why>().size() != 0) out << ' ' << fix_sentence<Why>();
  return out;
}

}  // namespace coalescing::detail

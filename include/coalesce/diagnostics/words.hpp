// The kind of a fault, and of its fix, in words that g++ and clang will print.
//
// Before C++26 neither prints computed text. Both do print a string literal that appears in a type's spelling, so
// `why::refused<Because, says("...")>` is declared once for each pair of fault and fix. Its destructor cannot be
// called. That gives one error at the caller's line, in an assertion or a bare statement, and none under SFINAE.
#pragma once

#if !defined(__NVCC__) && !defined(__CUDACC_RTC__)

#include <coalesce/advice/fix_kinds.hpp>
#include <coalesce/analysis/races.hpp>

namespace coalescing {

// clang-format off
// The faults that have many fixes. The third column is appended to any fix that moves elements.
#define COALESCE_DETAIL_FAULTS_WITH_A_FIX(each) \
  each(bank_conflict, "a bank conflict", "") \
  each(uncoalesced, "an uncoalesced access", " (and so the stored format)") \
  each(copy_is_split, "the two ends of a copy do not line up", "") \
  each(too_many_transactions, "a request is over its budget", " (if global, the stored format)") \
  each(efficiency_too_low, "a request uses too little of what it moves", " (if global, the stored format)") \
  each(misaligned, "a misaligned address", " (if global, the stored format)")

#define COALESCE_DETAIL_FAULTS_OF_SIZES(each) \
  each(out_of_bounds, "an index is out of bounds (if the kernel guards it, say so with .when)") \
  each(vector_crosses_the_end_of_a_row, "a vector runs past the end of its row")

#define COALESCE_DETAIL_OTHER_FAULTS(each) \
  each(atomics_collide, "atomics on one address take turns") \
  each(constant_reads_serialize, "lanes read different addresses of constant memory") \
  each(base_must_promise, "the base may be misaligned: align it, and say so with aligned_to") \
  each(vector_torn_by_the_layout, "the vector's elements are not contiguous in this layout") \
  each(arithmetic_overflows, "the index overflows: use strict_for<long long>, or bound the sizes with .given") \
  each(dimension_has_no_extent, "an index has no upper bound: give the buffer an extent") \
  each(race, "two threads race for a byte of shared memory") \
  each(global_race, "two threads race for a byte of global memory") \
  each(race_with_a_copy_in_flight, "a race with a copy in flight: a wait is missing or too short") \
  each(uninitialized, "a read of shared memory that nobody wrote") \
  each(not_proved, "neither proved nor refuted") \
  each(row_is_longer_than_its_pitch, "rows may overlap: state .given(columns <= pitch)") \
  each(grid_cannot_be_launched, "the grid is empty or too large: bound the sizes")

#define COALESCE_DETAIL_WITH_FACTS(fault, words) \
  COALESCE_DETAIL_WORDS(fault, none, words) \
  COALESCE_DETAIL_WORDS(fault, rounding, words ", but not at round sizes: round a size up") \
  COALESCE_DETAIL_WORDS(fault, least_size, words ", only at tiny sizes: state at_least")

#define COALESCE_DETAIL_WITH_EACH_FIX(fault, words, format) \
  COALESCE_DETAIL_WITH_FACTS(fault, words) \
  COALESCE_DETAIL_WORDS(fault, padding, words ": pad the rows" format) \
  COALESCE_DETAIL_WORDS(fault, layout, words ": change the layout" format) \
  COALESCE_DETAIL_WORDS(fault, vectors, words ": move vectors") \
  COALESCE_DETAIL_WORDS(fault, alignment, words ": align the struct" format) \
  COALESCE_DETAIL_WORDS(fault, base, words ": move the base") \
  COALESCE_DETAIL_WORDS(fault, threads, words ": renumber the threads, if any may take any element") \
  COALESCE_DETAIL_WORDS(fault, head, words ": peel a head") \
  COALESCE_DETAIL_WORDS(fault, staging, words ": stage it through shared memory")

#define COALESCE_DETAIL_RARE_PAIRS \
  COALESCE_DETAIL_WORDS(bank_conflict, engine, "a bank conflict: use another of the copy engine's swizzles") \
  COALESCE_DETAIL_WORDS(too_many_transactions, engine, "a request is over its budget: use another of the copy engine's swizzles") \
  COALESCE_DETAIL_WORDS(too_many_transactions, table, "a request is over its budget: copy the table to shared memory") \
  COALESCE_DETAIL_WORDS(misaligned, narrower, "a misaligned address: move fewer bytes at a time") \
  COALESCE_DETAIL_WORDS(constant_reads_serialize, table, "lanes read different addresses of constant memory: copy the table to shared memory") \
  COALESCE_DETAIL_WORDS(base_must_promise, narrower, "the base may be misaligned: move fewer bytes at a time") \
  COALESCE_DETAIL_WORDS(base_must_promise, head, "the base may be misaligned: peel a head")

#define COALESCE_DETAIL_WITHOUT_A_FIX(fault, words) COALESCE_DETAIL_WORDS(fault, none, words)

#define COALESCE_DETAIL_ALL_FAULTS(each) \
  COALESCE_DETAIL_FAULTS_WITH_A_FIX(each) COALESCE_DETAIL_FAULTS_OF_SIZES(each) COALESCE_DETAIL_OTHER_FAULTS(each)

#define COALESCE_DETAIL_ALL_WORDS \
  COALESCE_DETAIL_FAULTS_WITH_A_FIX(COALESCE_DETAIL_WITH_EACH_FIX) \
  COALESCE_DETAIL_FAULTS_OF_SIZES(COALESCE_DETAIL_WITH_FACTS) \
  COALESCE_DETAIL_OTHER_FAULTS(COALESCE_DETAIL_WITHOUT_A_FIX) \
  COALESCE_DETAIL_RARE_PAIRS
// clang-format on

namespace detail {

#define COALESCE_DETAIL_ENUMERATOR(fault, ...) fault,
enum class worded_fault { none, COALESCE_DETAIL_ALL_FAULTS(COALESCE_DETAIL_ENUMERATOR) };
#undef COALESCE_DETAIL_ENUMERATOR

struct worded_pair {
  worded_fault fault;
  fix_kind fix;
  const char* words;
};

#define COALESCE_DETAIL_WORDS(fault, fix, words) {worded_fault::fault, fix_kind::fix, words},
inline constexpr worded_pair worded_pairs[] = {{worded_fault::none, fix_kind::none, ""}, COALESCE_DETAIL_ALL_WORDS};
#undef COALESCE_DETAIL_WORDS

/// A position in `worded_pairs`. A pair that the table lacks gets the words of its fault alone.
constexpr int wording_for(worded_fault fault, fix_kind fix) {
  for (const worded_pair& it : worded_pairs)
    if (it.fault == fault && it.fix == fix) return static_cast<int>(&it - worded_pairs);
  return wording_for(fault, fix_kind::none);
}

/// The index of the wording for a refusal; 0 for a mistake in a description, whose type name is its message.
template <class Why>
inline constexpr int wording_of = 0;
template <class Step, class Why>
inline constexpr int wording_of<why::in_step<Step, Why>> = wording_of<Why>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and literals
#define COALESCE_DETAIL_WORDING_OF(fault, ...)            \
  template <class... Parts>                               \
  inline constexpr int wording_of<why::fault<Parts...>> = \
      wording_for(worded_fault::fault, fix_in<why::fault<Parts...>>);
COALESCE_DETAIL_ALL_FAULTS(COALESCE_DETAIL_WORDING_OF)
#undef COALESCE_DETAIL_WORDING_OF

}  // namespace detail

namespace why {

/// Whether these are the words for a refusal. It is true of any words if no refusal is given.
template <class Because = void>
constexpr bool says(const char* words) {
  const char* wanted = detail::worded_pairs[detail::wording_of<Because>].words;
  for (; *words != '\0' && *words == *wanted; ++words) ++wanted;
  return *words == *wanted || std::is_void_v<Because>;
}

#ifdef __clang__
// clang prints the type that an alias stands for as it was written. It says nothing of a deleted destructor's class.
template <class Because, bool = true>
class refused;

template <class Because, int = detail::wording_of<Because>>
struct worded {
  using type = refused<Because>;
};
#define COALESCE_DETAIL_WORDS(fault, fix, words)                                                    \
  template <class Because>                                                                          \
  struct worded<Because, detail::wording_for(detail::worded_fault::fault, detail::fix_kind::fix)> { \
    using type = refused<Because, says(words)>;                                                     \
  };
#else
// g++ prints a partial specialization as it was written.
template <class Because, bool = true>
struct refused {
  ~refused() = delete;
};

#define COALESCE_DETAIL_WORDS(fault, fix, words)  \
  template <class Because>                        \
  struct refused<Because, says<Because>(words)> { \
    ~refused() = delete;                          \
  };
#endif

COALESCE_DETAIL_ALL_WORDS
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace why
}  // namespace coalescing

#undef COALESCE_DETAIL_ALL_WORDS
#undef COALESCE_DETAIL_ALL_FAULTS
#undef COALESCE_DETAIL_WITHOUT_A_FIX
#undef COALESCE_DETAIL_WORDS
#undef COALESCE_DETAIL_WITH_EACH_FIX
#undef COALESCE_DETAIL_WITH_FACTS
#undef COALESCE_DETAIL_RARE_PAIRS
#undef COALESCE_DETAIL_FAULTS_OF_SIZES
#undef COALESCE_DETAIL_OTHER_FAULTS
#undef COALESCE_DETAIL_FAULTS_WITH_A_FIX

#endif

// The kind of a fault, and of its fix, in words that g++ and clang will print.
//
// Before C++26 neither prints computed text. Both do print a string literal that stands in a type as it was written,
// so `why::refused<Because, says("...")>` is declared once for each pair of fault and fix. Its destructor cannot be
// called. That gives one error at the caller's line, in an assertion or a bare statement, and none under SFINAE.
#pragma once

#if !defined(__NVCC__) && !defined(__CUDACC_RTC__)

#include <coalesce/advice/fix.hpp>

namespace coalescing {

// clang-format off
// Beside each fault that has many fixes is what to add to those that move elements.
#define COALESCE_DETAIL_FAULTS_WITH_A_FIX(each)                                                         \
  each(1, bank_conflict, "a bank conflict", "")                                                         \
  each(2, uncoalesced, "an uncoalesced access", " (and so the stored format)")                          \
  each(3, copy_is_split, "the two ends of a copy do not line up", "")                                   \
  each(4, too_many_transactions, "a request is over its budget", " (if global, the stored format)")     \
  each(5, efficiency_too_low, "a request uses too little of what it moves", " (if global, the stored format)") \
  each(6, misaligned, "a misaligned address", " (if global, the stored format)")

#define COALESCE_DETAIL_FAULTS_OF_SIZES(each)                                                           \
  each(7, out_of_bounds, "an index is out of bounds (if the kernel guards it, say so with .when)")      \
  each(8, vector_crosses_the_end_of_a_row, "a vector runs past the end of its row")

#define COALESCE_DETAIL_OTHER_FAULTS(each)                                                              \
  each(9, atomics_collide, "atomics on one address take turns")                                         \
  each(10, constant_reads_serialize, "lanes read different addresses of constant memory")               \
  each(11, base_must_promise, "the base may be misaligned: align it, and say so with aligned_to")       \
  each(12, vector_torn_by_the_layout, "the layout parts the elements of a vector")                      \
  each(13, arithmetic_overflows, "the index overflows: use strict_for<long long>, or bound the sizes with .given") \
  each(14, dimension_has_no_extent, "an index has no upper bound: give the buffer an extent")           \
  each(15, race, "two threads race for a byte of shared memory")                                        \
  each(30, global_race, "two threads race for a byte of global memory")                                 \
  each(31, race_with_a_copy_in_flight, "a race with a copy in flight: a wait is missing or too short")  \
  each(32, uninitialized, "a read of shared memory that nobody wrote")                                  \
  each(16, not_proved, "neither proved nor refuted")                                                    \
  each(17, row_is_longer_than_its_pitch, "rows may overlap: state .given(columns <= pitch)")            \
  each(18, grid_cannot_be_launched, "the grid is empty or too large: bound the sizes")

#define COALESCE_DETAIL_WITH_FACTS(fault, name, words)                                                  \
  COALESCE_DETAIL_WORDS(fault, 0, words)                                                                \
  COALESCE_DETAIL_WORDS(fault, 7, words ", but not at round sizes: round a size up")                    \
  COALESCE_DETAIL_WORDS(fault, 8, words ", only at tiny sizes: state at_least")

#define COALESCE_DETAIL_WITH_EACH_FIX(fault, name, words, format)                                       \
  COALESCE_DETAIL_WITH_FACTS(fault, name, words)                                                        \
  COALESCE_DETAIL_WORDS(fault, 1, words ": pad the rows" format)                                        \
  COALESCE_DETAIL_WORDS(fault, 2, words ": change the layout" format)                                   \
  COALESCE_DETAIL_WORDS(fault, 3, words ": move vectors")                                               \
  COALESCE_DETAIL_WORDS(fault, 4, words ": align the struct" format)                                    \
  COALESCE_DETAIL_WORDS(fault, 5, words ": move the base")                                              \
  COALESCE_DETAIL_WORDS(fault, 6, words ": renumber the threads, if any may take any element")          \
  COALESCE_DETAIL_WORDS(fault, 10, words ": peel a head")                                               \
  COALESCE_DETAIL_WORDS(fault, 11, words ": stage it through shared memory")

#define COALESCE_DETAIL_RARE_PAIRS                                                                      \
  COALESCE_DETAIL_WORDS(1, 12, "a bank conflict: use another of the copy engine's swizzles")            \
  COALESCE_DETAIL_WORDS(4, 12, "a request is over its budget: use another of the copy engine's swizzles") \
  COALESCE_DETAIL_WORDS(4, 13, "a request is over its budget: copy the table to shared memory")         \
  COALESCE_DETAIL_WORDS(6, 9, "a misaligned address: move fewer bytes at a time")                       \
  COALESCE_DETAIL_WORDS(10, 13, "lanes read different addresses of constant memory: copy the table to shared memory") \
  COALESCE_DETAIL_WORDS(11, 9, "the base may be misaligned: move fewer bytes at a time")                \
  COALESCE_DETAIL_WORDS(11, 10, "the base may be misaligned: peel a head")
// clang-format on

namespace detail {

constexpr int wording_for(int fault, fix_kind fix) { return 100 * fault + static_cast<int>(fix); }

/// A pair that the table lacks gets the words of its fault alone.
constexpr fix_kind worded_fix(int fault, fix_kind fix) {
#define COALESCE_DETAIL_WORDS(number, kind, words) wording_for(number, fix_kind{kind}),
  constexpr int pairs[] = {COALESCE_DETAIL_FAULTS_WITH_A_FIX(COALESCE_DETAIL_WITH_EACH_FIX)
                               COALESCE_DETAIL_FAULTS_OF_SIZES(COALESCE_DETAIL_WITH_FACTS) COALESCE_DETAIL_RARE_PAIRS};
#undef COALESCE_DETAIL_WORDS
  for (const int pair : pairs)
    if (pair == wording_for(fault, fix)) return fix;
  return fix_kind::none;
}

/// Which words go with a refusal; 0 for a mistake in a description, whose name is its words.
template <class Why>
inline constexpr int wording_of = 0;
template <class Step, class Why>
inline constexpr int wording_of<why::in_step<Step, Why>> = wording_of<Why>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and literals
#define COALESCE_DETAIL_NUMBER(fault, name, ...)         \
  template <class... Parts>                              \
  inline constexpr int wording_of<why::name<Parts...>> = \
      wording_for(fault, worded_fix(fault, fix_kind{(0 + ... + static_cast<int>(kind_of<Parts>))}));
COALESCE_DETAIL_FAULTS_WITH_A_FIX(COALESCE_DETAIL_NUMBER)
COALESCE_DETAIL_FAULTS_OF_SIZES(COALESCE_DETAIL_NUMBER)
COALESCE_DETAIL_OTHER_FAULTS(COALESCE_DETAIL_NUMBER)
#undef COALESCE_DETAIL_NUMBER

}  // namespace detail

namespace why {

template <class Because = void, int Fault = 0, int Fix = 0>
constexpr bool says(const char* /*words*/) {
  return detail::wording_of<Because> == detail::wording_for(Fault, detail::fix_kind{Fix});
}

#ifdef __clang__
// clang prints the type that an alias stands for as it was written. It says nothing of a deleted destructor's class.
template <class Because, bool = true>
class refused;

template <class Because, int = detail::wording_of<Because>>
struct worded {
  using type = refused<Because>;
};
#define COALESCE_DETAIL_WORDS(fault, fix, words)                              \
  template <class Because>                                                    \
  struct worded<Because, detail::wording_for(fault, detail::fix_kind{fix})> { \
    using type = refused<Because, says(words)>;                               \
  };
#else
// g++ prints a partial specialization as it was written.
template <class Because, bool = true>
struct refused {
  ~refused() = delete;
};

#define COALESCE_DETAIL_WORDS(fault, fix, words)              \
  template <class Because>                                    \
  struct refused<Because, says<Because, fault, fix>(words)> { \
    ~refused() = delete;                                      \
  };
#endif

#define COALESCE_DETAIL_WITHOUT_A_FIX(fault, name, words) COALESCE_DETAIL_WORDS(fault, 0, words)
COALESCE_DETAIL_FAULTS_WITH_A_FIX(COALESCE_DETAIL_WITH_EACH_FIX)
COALESCE_DETAIL_FAULTS_OF_SIZES(COALESCE_DETAIL_WITH_FACTS)
COALESCE_DETAIL_OTHER_FAULTS(COALESCE_DETAIL_WITHOUT_A_FIX)
COALESCE_DETAIL_RARE_PAIRS
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace why
}  // namespace coalescing

#undef COALESCE_DETAIL_WITHOUT_A_FIX
#undef COALESCE_DETAIL_WORDS
#undef COALESCE_DETAIL_WITH_EACH_FIX
#undef COALESCE_DETAIL_WITH_FACTS
#undef COALESCE_DETAIL_RARE_PAIRS
#undef COALESCE_DETAIL_FAULTS_OF_SIZES
#undef COALESCE_DETAIL_OTHER_FAULTS
#undef COALESCE_DETAIL_FAULTS_WITH_A_FIX

#endif

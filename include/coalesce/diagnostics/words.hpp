// The kind of a fault, and of its fix, in words that g++ and clang will print.
//
// Before C++26 neither prints computed text. Both do print a string literal that stands in a type as it was written,
// so `why::refused<Because, says("...")>` is declared once for each pair of fault and fix. Its destructor cannot be
// called. That gives one error at the caller's line, in an assertion or a bare statement, and none under SFINAE.
#pragma once

#include <coalesce/advice/fix.hpp>

namespace coalescing {

// clang-format off
#define COALESCE_DETAIL_FAULTS_WITH_A_FIX(each)                                                      \
  each(1, bank_conflict, "a bank conflict")                                                          \
  each(2, uncoalesced, "an uncoalesced access")                                                      \
  each(3, copy_is_split, "the two ends of a copy do not line up")                                    \
  each(4, too_many_transactions, "a request is over its budget")                                     \
  each(5, efficiency_too_low, "a request uses too little of what it moves")                          \
  each(6, misaligned, "a misaligned address")                                                        \
  each(7, out_of_bounds, "an index is out of bounds (if the kernel guards it, say so with .when)")   \
  each(8, vector_crosses_the_end_of_a_row, "a vector runs past the end of its row")

#define COALESCE_DETAIL_OTHER_FAULTS(each)                                                           \
  each(9, atomics_collide, "atomics on one address take turns")                                      \
  each(10, constant_reads_serialize, "lanes read different addresses of constant memory")            \
  each(11, base_must_promise, "the base may be misaligned: align it, and say so with aligned_to")    \
  each(12, vector_torn_by_the_layout, "the layout parts the elements of a vector")                   \
  each(13, arithmetic_overflows, "the index overflows: compute it in a wider type, or bound the sizes") \
  each(14, dimension_has_no_extent, "an index has no upper bound: give the buffer an extent")        \
  each(15, race, "two threads race for a byte of shared memory")              \
  each(16, not_proved, "neither proved nor refuted")

#define COALESCE_DETAIL_WITH_EACH_FIX(fault, name, words)                                            \
  COALESCE_DETAIL_WORDS(fault, 0, words)                                                          \
  COALESCE_DETAIL_WORDS(fault, 1, words ": pad the rows")                                      \
  COALESCE_DETAIL_WORDS(fault, 2, words ": change the layout")                                  \
  COALESCE_DETAIL_WORDS(fault, 3, words ": move vectors")                                      \
  COALESCE_DETAIL_WORDS(fault, 4, words ": align the struct")                                \
  COALESCE_DETAIL_WORDS(fault, 5, words ": move the base")                                        \
  COALESCE_DETAIL_WORDS(fault, 6, words ": renumber the threads")                              \
  COALESCE_DETAIL_WORDS(fault, 7, words ", but not at round sizes: round a size up")               \
  COALESCE_DETAIL_WORDS(fault, 8, words ", only at tiny sizes: state at_least")
// clang-format on

namespace detail {

/// In the order of the table above, whose numbers are short because g++ prints them.
enum class fix_kind { none, padding, layout, vectors, alignment, base, threads, rounding, least_size };

/// The tags are never defined, so they are told apart by pointer.
constexpr fix_kind kind_of_fix(const void*) { return fix_kind::none; }
// clang-format off
template <long long Padding> constexpr fix_kind kind_of_fix(why::pad_rows_by<Padding>*) { return fix_kind::padding; }
template <class Layout> constexpr fix_kind kind_of_fix(why::use_layout<Layout>*) { return fix_kind::layout; }
template <class Swizzle> constexpr fix_kind kind_of_fix(why::compose_with<Swizzle>*) { return fix_kind::layout; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::use_vectors<Parts...>*) { return fix_kind::vectors; }
template <class Bytes> constexpr fix_kind kind_of_fix(why::align_struct_to<Bytes>*) { return fix_kind::alignment; }
template <class Base> constexpr fix_kind kind_of_fix(why::move_base_to<Base>*) { return fix_kind::base; }
constexpr fix_kind kind_of_fix(why::swap_x_and_y*) { return fix_kind::threads; }
template <class Name> constexpr fix_kind kind_of_fix(why::put_a_block_apart<Name>*) { return fix_kind::threads; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::round_up<Parts...>*) { return fix_kind::rounding; }
template <class... Parts> constexpr fix_kind kind_of_fix(why::only_tiny_sizes_fail<Parts...>*) { return fix_kind::least_size; }
// clang-format on

constexpr int wording_for(int fault, fix_kind fix) { return 100 * fault + static_cast<int>(fix); }

/// Which words go with a refusal; 0 for a mistake in a description, whose name is its words.
template <class Why>
inline constexpr int wording_of = 0;
template <class Step, class Why>
inline constexpr int wording_of<why::in_step<Step, Why>> = wording_of<Why>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and literals
#define COALESCE_DETAIL_NUMBER(fault, name, words)       \
  template <class... Parts>                              \
  inline constexpr int wording_of<why::name<Parts...>> = \
      (wording_for(fault, fix_kind::none) + ... + static_cast<int>(kind_of_fix(static_cast<Parts*>(nullptr))));
COALESCE_DETAIL_FAULTS_WITH_A_FIX(COALESCE_DETAIL_NUMBER)
#undef COALESCE_DETAIL_NUMBER
#define COALESCE_DETAIL_NUMBER(fault, name, words) \
  template <class... Parts>                        \
  inline constexpr int wording_of<why::name<Parts...>> = wording_for(fault, fix_kind::none);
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
COALESCE_DETAIL_OTHER_FAULTS(COALESCE_DETAIL_WITHOUT_A_FIX)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace why
}  // namespace coalescing

#undef COALESCE_DETAIL_WITHOUT_A_FIX
#undef COALESCE_DETAIL_WORDS
#undef COALESCE_DETAIL_WITH_EACH_FIX
#undef COALESCE_DETAIL_OTHER_FAULTS
#undef COALESCE_DETAIL_FAULTS_WITH_A_FIX

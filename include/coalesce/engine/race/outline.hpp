// A kernel's shared-memory instructions, barriers and loops in program order, as plain data, and the race that a search
// of them may find.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/race/elimination.hpp>

namespace coalescing::detail::races {

inline constexpr int max_loop_depth = 4;

enum class symbol_kind { param, data, loop, soa_length };

/// What one of a job's named variables is. A symbol has one `id` in all jobs.
struct symbol_use {
  symbol_kind kind;
  int id;
  int lanes;  // of data: the neighbouring lanes that share a value
};

/// A job, and the meaning of each of its named variables.
struct named_job {
  const job* task;
  symbol_use uses[max_named];
  bool exists;  // with sanitizers, g++ cannot compare the pointer
};

enum class mark_kind { instruction, sync_warp, sync_threads, loop_begin, loop_end };

struct mark {
  mark_kind kind;
  named_job code;  // of a loop: a job whose last named variable is its counter; none if it has no counter
  int step;        // of an instruction: the number of its access in the sequence
  int buffer;
  bool writes, is_atomic;
  bool by_whole_warp;    // a matrix instruction: one lane names a row, and others get its bytes
  integer variable = 0;  // within `buffer`: 0 may be any, and a negative one is all of dynamic shared memory
};

struct outline {
  const mark* marks;
  int size;

  /// The position of the `loop_end` of the loop that begins at `begin`.
  constexpr int end_of(int begin) const {
    int at = begin;
    for (int depth = 1; depth != 0;) {
      const mark_kind kind = marks[++at].kind;
      depth += kind == mark_kind::loop_begin ? 1 : kind == mark_kind::loop_end ? -1 : 0;
    }
    return at;
  }
};

/// The loops around a mark, outermost first, by the positions at which they begin.
struct loop_nest {
  int depth;
  int begins[max_loop_depth];
};

constexpr loop_nest loops_around(const outline& kernel, int position) {
  loop_nest nest{};
  for (int at = 0; at < position; ++at) {
    if (kernel.marks[at].kind == mark_kind::loop_begin) nest.begins[nest.depth++] = at;
    if (kernel.marks[at].kind == mark_kind::loop_end) --nest.depth;
  }
  return nest;
}

/// One of the two threads of a race.
struct racer {
  int step;
  int thread;
  int value_count;
  integer names[max_named];
  integer values[max_named];

  /// A loop's or a run-time value's value in this thread.
  template <class Name>
  COALESCE_HOST_DEVICE constexpr integer value_of(Name name) const {
    for (int i = 0; i < value_count; ++i)
      if (names[i] == static_cast<integer>(name)) return values[i];
    return 0;
  }
};

struct finding {
  answer has_race;
  racer first, second;  // if it is `unknown`, only their steps
  integer byte;
  triple block;
  bool across_turns;   // the second thread is in a later turn of a loop around both
  bool within_a_warp;  // no two threads of different warps race
};

}  // namespace coalescing::detail::races

// All that a job depends on but its access's coordinates, guard and grid. Those make type names long, and a template
// costs by the length of its arguments. So most type-level work is done here, and accesses to one buffer share it.
#pragma once

#include <coalesce/analysis/capacity.hpp>
#include <coalesce/analysis/instructions.hpp>
#include <coalesce/engine/witness/findings.hpp>

namespace coalescing::detail {

enum class duty {
  costs,
  lines,
  partial_sectors,
  tears,     // only checks that each vector is contiguous
  presence,  // only checks that lanes with no matrix row are active (on 7.5, with a valid address)
};

struct job_settings {
  detail::duty duty;
  integer copies;  // the identical jobs that this one represents
  const architecture* gpu;
  const detail::rule* rule;
  triple block;
  bool is_matrix;
  integer bytes, pieces, length;  // as in `instruction_for`
  bool within_element;
  int fastest;
  integer storage;  // the elements that a user's map must stay below, or negative
  integer record_bytes;
  integer base_alignment, base_offset;
};

/// Under AoSoA, a number of bytes that divides the size of every leaf's array; else 0.
template <class Traits, integer Lanes = Traits::arrangement::intact>
inline constexpr integer array_unit = times(Lanes, widen<typename Traits::element, 1>().leaf_unit);
template <class Traits>
inline constexpr integer array_unit<Traits, 0> = 0;

/// Whether an aligned vector may not be contiguous. Under AoSoA, it stays within a leaf's array only if every such
/// array is a whole number of vectors: after four chars, the float of record 3 is aligned to 16 bytes, but is the last
/// of its array.
constexpr bool can_be_torn(integer length, integer width, integer intact, integer base_offset, integer array_bytes) {
  return intact != 0 && (intact % length != 0 || base_offset % width != 0 || array_bytes % width != 0);
}

/// `Part` is a place without coordinates, and `How` its `instruction_for`.
template <class How, class Part, class Block, duty Duty = duty::costs, integer Copies = 1>
struct job_kind {
  template <duty Other>
  using with_duty = job_kind<How, Part, Block, Other, Copies>;
  using how = How;
  using part = Part;
  using traits = typename Part::traits;
  static constexpr bool costs = Duty < duty::tears;
  static constexpr bool checks_tears = Duty == duty::tears;

  static constexpr bool within_element = is_within_element<Part>;

  static constexpr bool may_tear =
      How::length > 1 && !within_element &&
      can_be_torn(How::length, How::width, gcd(traits::layout::intact, traits::arrangement::intact),
                  traits::base_offset, array_unit<traits>);

  using mistake = first_mistake<typename How::mistake, buffer_fit_mistake<traits, typename How::target>,
                                unless<(traits::rank + length_of<typename Part::path::indices> <= max_indices),
                                       why::too_many_indices<why::limit<max_indices>>>>;

  /// An insufficiently aligned base is refused. The figures are then computed as if it had the needed alignment.
  static constexpr integer needed_alignment = most(How::width, traits::layout::base_alignment);
  static constexpr bool base_suffices =
      traits::base_alignment >= needed_alignment && traits::base_offset % traits::layout::base_alignment == 0;
  static constexpr base_demand demand{base_suffices ? 0 : needed_alignment,
                                      traits::base_offset != 0 ? traits::base_offset : traits::base_alignment};

  static constexpr job_settings settings{
      Duty,
      Copies,
      &How::target::rules,
      &How::rule,
      Block::size,
      is_matrix(How::operation),
      How::bytes,
      How::pieces,
      How::length,
      within_element,
      traits::fastest,
      traits::layout::may_leave ? traits::layout::size : unbounded,
      !traits::arrangement::splits && std::is_class_v<typename traits::element> ? sizeof(typename traits::element) : 0,
      base_suffices ? traits::base_alignment : needed_alignment,
      base_suffices ? traits::base_offset : 0};
};

template <class Kind>
using has_costs = mp::mp_bool<Kind::costs>;

/// The kinds of job of one part: its costs, and then any checks that it needs.
template <class Kind>
using with_checks =
    mp::mp_append<mp::mp_list<Kind>, kept_unless<!Kind::may_tear, typename Kind::template with_duty<duty::tears>>,
                  kept_unless<Kind::how::matrices % 4 == 0, typename Kind::template with_duty<duty::presence>>>;

}  // namespace coalescing::detail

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

/// `Part` is a place without coordinates, and `How` its `instruction_for`.
template <class How, class Part, class Block, duty Duty = duty::costs, integer Copies = 1>
struct job_kind {
  template <duty Other>
  using with_duty = job_kind<How, Part, Block, Other, Copies>;
  using how = How;
  using part = Part;
  using traits = typename Part::traits;
  using single = job_kind<How, Part, Block, Duty>;
  static constexpr bool costs = Duty < duty::tears;
  static constexpr bool checks_tears = Duty == duty::tears;

  static constexpr bool within_element = is_within_element<Part>;

  /// Whether alignment alone does not prove that a vector is contiguous in this layout. Under AoSoA, an aligned vector
  /// stays within a leaf's array only if every leaf's array is a whole number of vectors: after four chars, the float
  /// of record 3 is aligned to 16 bytes, but is the last of its array.
  static constexpr bool may_tear() {
    constexpr integer lanes = traits::arrangement::intact;
    constexpr integer intact = gcd(traits::layout::intact, lanes);
    if (How::length == 1 || within_element || intact == 0) return false;
    return intact % How::length != 0 || traits::base_offset % How::width != 0 ||
           times(lanes, widen < typename traits::element, lanes == 0 ? 0 : 1 > ().leaf_unit) % How::width != 0;
  }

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
    mp::mp_append<mp::mp_list<Kind>, kept_unless<!Kind::may_tear(), typename Kind::template with_duty<duty::tears>>,
                  kept_unless<Kind::how::matrices % 4 == 0, typename Kind::template with_duty<duty::presence>>>;

}  // namespace coalescing::detail

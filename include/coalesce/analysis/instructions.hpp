// From an access to its instructions: which parts an element is moved in, and how wide each is.
#pragma once

#include <coalesce/analysis/access.hpp>
#include <coalesce/analysis/capacity.hpp>

namespace coalescing::detail {

template <class Place, class Steps>
struct extend_place;
template <class Buffer, class Coordinates, class... Steps, class... More>
struct extend_place<place<Buffer, Coordinates, mp::mp_list<Steps...>>, mp::mp_list<More...>> {
  using type = place<Buffer, Coordinates, mp::mp_list<Steps..., More...>>;
};

/// nvcc copies a struct that is not trivially copyable, such as one that holds a `__half2`, member by member.
template <class Type>
inline constexpr bool is_copied_by_members = alignof(Type) > 4 && !std::is_trivially_copyable_v<Type>;

/// The places that an access moves one after another: itself, or each leaf of what it names.
template <class Place, integer Width, class Target = typename Place::path::type,
          bool = Place::traits::arrangement::splits || (Width == 0 && is_copied_by_members<Target>)>
struct parts_of {
  using type = mp::mp_list<Place>;
};
template <class Place, integer Width, class Target>
struct parts_of<Place, Width, Target, true> {
  template <class Steps>
  using extended = typename extend_place<Place, Steps>::type;
  using type = mp::mp_transform<extended, leaf_paths<Target>>;
};

/// How a place is moved on one GPU: in `pieces` instructions, or in one that covers `length` neighbours.
template <class Access, class Place, class Target>
struct instruction {
  using traits = typename Place::traits;
  using moved = typename Place::path::type;
  static constexpr op stated = Access::site::operation;
  static constexpr integer bytes = sizeof(moved);
  static constexpr integer widest_here = widest(Target::rules, traits::space, stated);
  static constexpr integer width = Access::stated_width != 0 ? Access::stated_width
                                   : is_matrix(stated)       ? 16
                                   : stated == op::load || stated == op::store
                                       ? least(alignof(moved), most(widest_here, 1))
                                   : is_copy(stated) ? least(alignof(moved), 16)
                                                     : bytes;
  using typed = operation_on<stated, moved, traits::space, width, Target>;
  static constexpr op operation = typed::operation;
  static constexpr detail::rule rule =
      rule_for(Target::rules, traits::space, operation, static_cast<int>(least(most(width, 0), 1 << 20)),
               Access::site::matrices);
  static constexpr integer pieces = most(1, bytes / most(width, 1));
  static constexpr integer length = most(1, width / bytes);

  /// Under AoS, a vector that starts at a field covers the following bytes of the record. Otherwise it covers the same
  /// field of the following elements.
  static constexpr bool within_element = !traits::arrangement::splits && length_of<typename Place::steps> != 0 &&
                                         bytes != sizeof(typename traits::element);

  /// Whether alignment alone proves that a vector is contiguous in this layout.
  static constexpr integer intact = gcd(traits::layout::intact, traits::arrangement::intact);
  static constexpr bool may_tear = length > 1 && !within_element && intact != 0 &&
                                   (intact % length != 0 || traits::base_offset % most(width, 1) != 0);

  using mistake =
      first_mistake<unless<widest_here != 0, why::gpu_lacks_this_instruction_for_this_memory>,
                    unless<rule.exists, why::gpu_lacks_this_width<why::width<most(width, 0)>>>, typename typed::mistake,
                    unless<pieces * width == bytes || length * bytes == width,
                           why::width_does_not_fit_the_element<why::width<width>, why::bytes<bytes>>>,
                    unless<Access::stated_width != 0 || (operation > op::store) || !is_copied_by_members<moved>,
                           why::not_trivially_copyable_so_state_the_width<moved>>,
                    buffer_fit_mistake<traits, Target>>;
};

}  // namespace coalescing::detail

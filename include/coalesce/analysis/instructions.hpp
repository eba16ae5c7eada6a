// From an access to its instructions: which parts an element is moved in, and how wide each is.
#pragma once

#include <coalesce/analysis/access.hpp>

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

/// Under AoS, a vector that starts at a field covers the following bytes of the record. Otherwise it covers the same
/// field of the following elements.
template <class Place, class Traits = typename Place::traits>
inline constexpr bool is_within_element =
    !Traits::arrangement::splits && sizeof(typename Place::path::type) != sizeof(typename Traits::element);

/// How a value is moved on one GPU: in `pieces` instructions, or in one that covers `length` neighbours.
template <op Stated, int Matrices, integer StatedWidth, class Moved, space Space, class Target>
struct instruction_for {
  using target = Target;
  static constexpr int matrices = Matrices;
  static constexpr integer bytes = sizeof(Moved);
  static constexpr integer widest_here = widest(Target::rules, Space, Stated);
  static constexpr integer width = StatedWidth != 0    ? StatedWidth
                                   : is_matrix(Stated) ? 16
                                   : Stated == op::load || Stated == op::store
                                       ? least(alignof(Moved), most(widest_here, 1))
                                   : is_copy(Stated) ? least(alignof(Moved), 16)
                                                     : bytes;
  using typed = operation_on<Stated, Moved, Space, width, Target>;
  static constexpr op operation = typed::operation;
  static constexpr detail::rule rule =
      rule_for(Target::rules, Space, operation, static_cast<int>(least(most(width, 0), 1 << 20)), Matrices);
  static constexpr integer pieces = most(1, bytes / most(width, 1));
  static constexpr integer length = most(1, width / bytes);

  using mistake =
      first_mistake<unless<widest_here != 0, why::gpu_lacks_this_instruction_for_this_memory>,
                    unless<rule.exists, why::gpu_lacks_this_width<why::width<most(width, 0)>>>, typename typed::mistake,
                    unless<pieces * width == bytes || length * bytes == width,
                           why::width_does_not_fit_the_element<why::width<width>, why::bytes<bytes>>>,
                    unless<StatedWidth != 0 || (operation > op::store) || !is_copied_by_members<Moved>,
                           why::not_trivially_copyable_so_state_the_width<Moved>>>;
};

/// What an access says of its instructions.
template <op Stated, int Matrices, integer StatedWidth>
struct stated_instruction {
  template <class Place, class Target>
  using of = instruction_for<Stated, Matrices, StatedWidth, typename Place::path::type, Place::traits::space, Target>;
};

template <class Access>
using stated_by = stated_instruction<Access::site::operation, Access::site::matrices, Access::stated_width>;

template <class Access, class Place, class Target>
using instruction = typename stated_by<Access>::template of<Place, Target>;

}  // namespace coalescing::detail

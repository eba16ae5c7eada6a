// Whether a view's budgets allow an operation at a location.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/device/view/location.hpp>
#include <coalesce/diagnostics/refusal.hpp>

namespace coalescing::detail::views {

/// The mistakes that rule out any access to a location: a missing value, or a vector that does not fit there.
template <class Location>
struct location_mistake;
template <class Frame, bool Checked, class... Arguments>
struct location_mistake<location<Frame, Checked, Arguments...>> {
  using at = location<Frame, Checked, Arguments...>;
  using given = typename Frame::given_type;
  static constexpr integer moved = sizeof(typename at::value_type);
  static constexpr integer unit = sizeof(typename at::target);
  using type = first_mistake<
      missing_values<given, Arguments..., typename place_expressions<typename at::place>::element_offset>,
      typename Frame::memory_type::template mistake<typename at::traits, given>,
      unless<!at::is_vector || !at::is_split, why::vector_of_a_split_record_needs_a_field>,
      unless<!at::is_vector || is_power_of_two(moved), why::gpu_lacks_this_width<why::width<moved>>>,
      unless<moved % unit == 0, why::vector_is_no_whole_number_of_elements<why::width<moved>, why::bytes<unit>>>>;
};

/// The analysis models an SoA as one allocation, but each pointer of `arrays` may have any address that the buffer's
/// alignment allows. So each is also checked as a separate buffer. In shared memory, lanes that pick different arrays
/// may conflict.
template <class Access, class Budgets, class Place = typename Access::site::place>
struct separate_arrays;
template <class Access, class... Budgets, class Buffer, class Coordinates, class... Steps>
struct separate_arrays<Access, mp::mp_list<Budgets...>, place<Buffer, Coordinates, mp::mp_list<Steps...>>> {
  using traits = typename Buffer::traits;
  template <class Leaf>
  using own_buffer = typename buffer_parts<typename plain_buffer<traits>::type>::template with<
      aos<typename traits::arrangement::layout>, Leaf>;
  template <class Leaf>
  using refusal_alone = refusal_of<
      typename Access::template at<
          site<Access::site::operation, place<own_buffer<Leaf>, Coordinates, mp::mp_list<>>, Access::site::matrices>>,
      Budgets...>;

  /// Test for warp-uniformity with a constant load, which has no excess exactly if all lanes use one address.
  using which = place_of<constant<char>, decltype(leaf_number<typename traits::element>(Steps{}...))>;
  using choice =
      access<site<op::load, which>, 0, typename Access::guard, typename Access::blocks, typename Access::grid>;

  static constexpr auto find_refusal() {
    if constexpr (traits::space == space::shared && !is_number<mp::mp_first<typename which::coordinates>>) {
      if constexpr (!is_fine<refusal_of<choice, std::remove_const_t<decltype(lenient)>>>) {
        return first_mistake_of<why::lanes_may_pick_different_arrays_whose_banks_are_unknown>{};
      } else {
        return find_refusal_alone();
      }
    } else {
      return find_refusal_alone();
    }
  }

  /// If the size is not a constant, the analysis has already covered every distance between the arrays.
  static constexpr auto find_refusal_alone() {
    if constexpr (has_static_size<Buffer>) {
      using leaves = mp::mp_unique<typename leaf_types<typename Access::site::place::path::type>::type>;
      return mp::mp_apply<first_mistake_of, mp::mp_transform<refusal_alone, leaves>>{};
    } else {
      return first_mistake_of<>{};
    }
  }
};

template <class Location, op Op, int Matrices, class... Budgets>
constexpr auto find_access_refusal(mp::mp_list<Budgets...> /*budgets*/) {
  using forbidden = typename operation_mistake<Op, Matrices, typename Location::buffer>::type;
  if constexpr (!is_fine<forbidden> || !Location::checked) {
    return first_mistake_of<forbidden>{};
  } else {
    using described = typename Location::template described<Op, Matrices>;
    if constexpr (std::is_same_v<typename Location::frame_type::memory_type, one_base> ||
                  !is_fine<refusal_of<described, Budgets...>>) {
      return first_mistake_of<refusal_of<described, Budgets...>>{};
    } else {
      return separate_arrays<described, mp::mp_list<Budgets...>>::find_refusal();
    }
  }
}

/// `void` if the view's budgets allow the operation. `Later` puts the analysis off until a member template is used.
template <class Location, op Op, class Later = void, int Matrices = 0>
struct access_refusal {
  using type = typename decltype(find_access_refusal<Location, Op, Matrices>(
      mp::mp_push_back<typename Location::frame_type::budgets, widens>{}))::type;
};

}  // namespace coalescing::detail::views

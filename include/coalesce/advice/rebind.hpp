// Moves an access to another buffer, and a buffer to another layout.
#pragma once

#include <coalesce/analysis/access.hpp>

namespace coalescing {
namespace why {
struct rebind_takes_a_buffer_in_the_same_memory;
}

namespace detail {

template <class Argument>
using is_no_layout = std::bool_constant<!is_layout<layout_in<Argument>>>;

template <class Arrangement>
struct as_written {
  using type = Arrangement;
};
template <class Layout>
struct as_written<aos<Layout>> {
  using type = Layout;
};

template <class Buffer>
struct buffer_parts;
template <template <class...> class Space, class Type, class... Arguments>
struct buffer_parts<Space<Type, Arguments...>> {
  using traits = typename Space<Type, Arguments...>::traits;
  using facts = mp::mp_copy_if<mp::mp_list<Arguments...>, is_no_layout>;

  template <class Arrangement, class Element = typename traits::element>
  using with = mp::mp_append<
      Space<std::conditional_t<traits::is_const, const Element, Element>, typename as_written<Arrangement>::type>,
      facts>;
  template <class Alignment>
  using aligned =
      mp::mp_append<Space<Type>, mp::mp_remove_if<mp::mp_list<Arguments...>, is_alignment>, mp::mp_list<Alignment>>;
};

/// A user may name a buffer by deriving from it.
template <class Traits>
struct plain_buffer;
template <space Space, class... Arguments>
struct plain_buffer<buffer_traits<Space, Arguments...>> {
  using type =
      std::conditional_t<Space == space::shared, shared<Arguments...>,
                         std::conditional_t<Space == space::global, global<Arguments...>, constant<Arguments...>>>;
};

template <class Access>
using buffer_of = typename plain_buffer<typename Access::site::place::traits>::type;

template <class Buffer, class Place>
struct moved_place;
template <class Buffer, class Old, class... Coordinates, class... Steps>
struct moved_place<Buffer, place<Old, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>> {
  using type = place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>;
  template <op Op>
  using mistake = first_mistake<
      access_mistake<Op, 1, Buffer, Coordinates..., Steps...>,
      unless<Buffer::traits::rank == sizeof...(Coordinates),
             why::wrong_number_of_indices<why::given<sizeof...(Coordinates)>, why::needs<Buffer::traits::rank>>>>;
};

template <class Buffer, class Access, class Site = typename Access::site>
using rebound =
    typename Access::template at<site<Site::operation, typename moved_place<Buffer, typename Site::place>::type,
                                      Site::matrices, typename Site::other_end, typename Site::predicate>>;

template <class Buffer, class Access>
constexpr auto find_rebind_mistake() {
  if constexpr (!is_buffer<Buffer> || !is_access<Access>) {
    return first_mistake_of<unless<is_buffer<Buffer>, why::not_a_buffer<Buffer>>, why::not_an_access<Access>>{};
  } else {
    using place = typename Access::site::place;
    constexpr bool only_read = has_two_ends<Access> && place::traits::space == space::global;
    return first_mistake_of<
        unless<Buffer::traits::space == place::traits::space, why::rebind_takes_a_buffer_in_the_same_memory>,
        typename moved_place<Buffer, place>::template mistake<only_read ? op::load : Access::site::operation>>{};
  }
}

template <class Buffer, class Access>
using rebind_mistake = typename decltype(find_rebind_mistake<Buffer, Access>())::type;

}  // namespace detail

/// The same access, on another buffer. A copy moves its shared end, and `source_of(copy)` its global one.
template <class Buffer, class Access, detail::if_fine<detail::rebind_mistake<Buffer, Access>> = 0>
COALESCE_HOST_DEVICE constexpr detail::rebound<Buffer, Access> rebind(Access /*access*/) {
  return {};
}
template <class Buffer, class Access, class Why = detail::if_mistaken<detail::rebind_mistake<Buffer, Access>>>
COALESCE_HOST_DEVICE Why rebind(Access);

}  // namespace coalescing

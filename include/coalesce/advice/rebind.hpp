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

/// Users leave out `aos`.
template <class Arrangement>
using as_written = mp::mp_if_c<Arrangement::splits, Arrangement, typename Arrangement::layout>;

template <class Buffer>
struct buffer_parts;
template <template <class...> class Space, class Type, class... Arguments>
struct buffer_parts<Space<Type, Arguments...>> {
  using traits = typename Space<Type, Arguments...>::traits;
  using layout = typename traits::arrangement::layout;
  using facts = mp::mp_copy_if<mp::mp_list<Arguments...>, is_no_layout>;
  using unaligned = mp::mp_append<Space<Type>, mp::mp_remove_if<mp::mp_list<Arguments...>, is_alignment>>;

  template <class Arrangement, class Element = typename traits::element>
  using with =
      mp::mp_append<Space<mp::mp_if_c<traits::is_const, const Element, Element>, as_written<Arrangement>>, facts>;
};

/// As the user wrote it, and without the arrangement of records.
template <class Buffer>
using layout_of = typename buffer_parts<Buffer>::layout;

template <class Buffer, class Arrangement>
using arranged_as = typename buffer_parts<Buffer>::template with<Arrangement>;

template <class Buffer, class Layout>
using laid_out_as = arranged_as<Buffer, typename Buffer::traits::arrangement::template with_layout<Layout>>;

template <class Buffer, integer Bytes, integer Offset = 0>
using aligned_as = mp::mp_push_back<typename buffer_parts<Buffer>::unaligned, aligned_to<Bytes, Offset>>;

/// A user may name a buffer by deriving from it.
template <class Traits>
struct plain_buffer;
template <space Space, class... Arguments>
struct plain_buffer<buffer_traits<Space, Arguments...>> {
  using type = mp::mp_if_c<Space == space::shared, shared<Arguments...>,
                           mp::mp_if_c<Space == space::global, global<Arguments...>, constant<Arguments...>>>;
};

template <class Access>
using traits_of = typename Access::site::place::traits;
template <class Access>
using buffer_of = typename plain_buffer<traits_of<Access>>::type;

template <class Buffer, class Access, class Site = typename Access::site, class Place = typename Site::place>
using rebound = typename Access::template at<
    site<Site::operation, place<Buffer, typename Place::coordinates, typename Place::steps>, Site::matrices,
         typename Site::other_end, typename Site::predicate>>;

template <op Op, class Buffer, class Old, class... Coordinates, class... Steps>
first_mistake_of<
    unless<Buffer::traits::space == Old::traits::space, why::rebind_takes_a_buffer_in_the_same_memory>,
    access_mistake<Op, 1, Buffer, Coordinates..., Steps...>,
    unless<Buffer::traits::rank == sizeof...(Coordinates),
           why::wrong_number_of_indices<why::given<sizeof...(Coordinates)>, why::needs<Buffer::traits::rank>>>>
    mistake_of_moving(place<Old, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>);

template <class Buffer, class Access>
constexpr auto find_rebind_mistake() {
  if constexpr (!is_buffer<Buffer> || !is_access<Access>) {
    return first_mistake_of<unless<is_buffer<Buffer>, why::not_a_buffer<Buffer>>, why::not_an_access<Access>>{};
  } else {
    using site = typename Access::site;
    constexpr op checked =
        has_two_ends<Access> && traits_of<Access>::space == space::global ? op::load : site::operation;
    return decltype(mistake_of_moving<checked, Buffer>(typename site::place{})){};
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

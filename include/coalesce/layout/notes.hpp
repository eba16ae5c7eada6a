// Facts about a buffer that move no byte.
#pragma once

#include <coalesce/layout/shared_variable.hpp>

namespace coalescing {

/// Tells buffers of one type apart, as in `shared<float[8][128], named<'A'>>`. Buffers of one name are the same memory,
/// whatever their types. A name is a character or an enumerator.
template <auto Name>
struct named : detail::note_base {};

/// Other code decides where this buffer's bytes lie, as for packed RGB or a caller's window. No fix moves them.
struct fixed_layout : detail::note_base {};

/// The tensor copy engine reads or writes this buffer, so a fix may only choose among that engine's swizzles.
struct for_copy_engine : detail::note_base {};

namespace detail {

template <class Argument>
struct is_name : std::false_type {};
template <auto Name>
struct is_name<named<Name>> : std::true_type {};

/// A type that two buffers have in common just if they are taken to be the same memory. A kernel's const input is not
/// its output. But shared memory that is only read would be of no use, so there neither `const` nor a fact about the
/// base tells two buffers apart.
template <class Buffer>
struct memory_of {
  using type = Buffer;
};
template <template <class...> class Space, class Element, class... Arguments>
struct memory_of<Space<Element, Arguments...>> {
  using traits = typename Space<Element, Arguments...>::traits;
  using names = mp::mp_copy_if<mp::mp_list<Arguments...>, is_name>;
  using type = std::conditional_t<
      !mp::mp_empty<names>::value, Space<void, names>,
      std::conditional_t<std::is_same_v<Space<void>, shared<void>>,
                         Space<typename traits::element, typename traits::arrangement>, Space<Element, Arguments...>>>;
};

}  // namespace detail
}  // namespace coalescing

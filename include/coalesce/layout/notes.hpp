// Facts about a buffer that do not affect its offsets.
#pragma once

#include <coalesce/layout/shared_variable.hpp>

namespace coalescing {

/// Distinguishes buffers of the same type, as in `shared<float[8][128], named<'A'>>`. Buffers with the same name alias
/// each other, whatever their types. A name is a character or an enumerator.
template <auto Name>
struct named : detail::note_base {};

/// Other code dictates this buffer's layout, as for packed RGB or a caller's window. No fix will change it.
struct fixed_layout : detail::note_base {};

/// The tensor copy engine reads or writes this buffer, so a fix may only choose among that engine's swizzles.
struct for_copy_engine : detail::note_base {};

namespace detail {

template <class Argument>
struct is_name : std::false_type {};
template <auto Name>
struct is_name<named<Name>> : std::true_type {};

/// The alias class of a buffer: two buffers alias exactly if this type is the same. In global memory, a const input
/// does not alias an output. Shared buffers that differ only in `const`, alignment or extent alias each other, because
/// shared memory that is only read would be useless.
template <class Buffer>
struct memory_of {
  using type = Buffer;
};
template <template <class...> class Space, class Element, class... Arguments>
struct memory_of<Space<Element, Arguments...>> {
  using traits = typename Space<Element, Arguments...>::traits;
  using names = mp::mp_copy_if<mp::mp_list<Arguments...>, is_name>;
  using type = mp::mp_if_c<
      !mp::mp_empty<names>::value, Space<void, names>,
      mp::mp_if_c<std::is_same_v<Space<void>, shared<void>>,
                  Space<typename traits::element, typename traits::arrangement>, Space<Element, Arguments...>>>;
};

}  // namespace detail
}  // namespace coalescing

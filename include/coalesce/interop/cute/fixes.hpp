// The fix for a buffer with a CuTe layout, in CuTe's own terms.
#pragma once

#include <coalesce/advice/attempts.hpp>
#include <coalesce/interop/cute/layouts.hpp>

namespace coalescing::detail {

template <class Type>
struct is_from_cute : cute::is_layout<std::remove_cv_t<Type>> {};
template <class Layout, class... Params>
struct is_from_cute<from_cute<Layout, Params...>> : std::true_type {};

/// A swizzle of the layout as it is, less any swizzle that it has. Any other change keeps its own name.
template <class Old, class New>
struct change_in_cute : layout_change<Old, New> {};
template <class Layout, int Bits, int Base, int Shift>
struct change_in_cute<Layout, swizzled<Layout, Bits, Base, Shift>>
    : mp::mp_identity<why::compose_with<cute::Swizzle<Bits, Base, Shift>>> {};
template <class Layout, int Bits, int Base, int Shift, int OldBits, int OldBase, int OldShift>
struct change_in_cute<swizzled<Layout, OldBits, OldBase, OldShift>, swizzled<Layout, Bits, Base, Shift>>
    : change_in_cute<Layout, swizzled<Layout, Bits, Base, Shift>> {};

template <class Buffer>
inline constexpr bool prefers_swizzles<Buffer, std::enable_if_t<mp::mp_any_of<Buffer, is_from_cute>::value>> = true;

template <class Old, class New>
struct buffer_change<Old, New, std::enable_if_t<mp::mp_any_of<Old, is_from_cute>::value>>
    : change_in_cute<layout_as_written<Old>, layout_as_written<New>> {};

}  // namespace coalescing::detail

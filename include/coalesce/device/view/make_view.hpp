// `view`, `host_view`, `as` and `bytes_needed`.
#pragma once

#include <coalesce/device/view/basic_view.hpp>
#include <coalesce/device/view/control.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace detail::views {

/// On the host, a Hana map may stand for several bound values.
template <class... Values>
inline constexpr bool has_bundle = !std::is_same_v<unbundled<Values...>, mp::mp_list<Values...>>;

// Only host code has such a map, so a `__host__ __device__` function may safely unpack one.
#ifdef __NVCC__
#define COALESCE_DETAIL_MAY_UNBUNDLE _Pragma("nv_exec_check_disable")
#else
#define COALESCE_DETAIL_MAY_UNBUNDLE
#endif

template <class Buffer>
inline constexpr bool has_volatile_element = false;
template <template <class...> class Space, class Element, class... Rest>
inline constexpr bool has_volatile_element<Space<Element, Rest...>> =
    std::is_volatile_v<std::remove_all_extents_t<Element>>;

/// The values that a view is given must be the buffer's own params, facts and all.
template <class Buffer, class... Arguments>
using clash_mistake =
    symbol_mistake<mp::mp_apply<symbols_of, mp::mp_push_back<typename Buffer::traits::extents, Arguments...>>>;

template <class Buffer, class... Arguments>
constexpr auto find_buffer_mistake() {
  if constexpr (!is_buffer<Buffer>) {
    return first_mistake_of<why::not_a_buffer<Buffer>>{};
  } else if constexpr (!is_fine<typename Buffer::traits::mistake>) {
    return first_mistake_of<typename Buffer::traits::mistake>{};
  } else {
    using traits = typename Buffer::traits;
    constexpr integer needed = alignof(typename traits::element);
    return first_mistake_of<
        unless<!has_volatile_element<Buffer>, why::volatile_elements_need_load_pointer_or_store_pointer>,
        unless<traits::arrangement::splits || traits::base_offset % needed == 0,
               why::misaligned<why::byte_offset<traits::base_offset>, why::width<needed>>>,
        typename settings<Arguments...>::mistake, clash_mistake<Buffer, Arguments...>>{};
  }
}
template <class Buffer, class... Arguments>
using buffer_mistake = typename decltype(find_buffer_mistake<Buffer, Arguments...>())::type;

/// The shared memory that a block needs for a source of memory, where that is a constant beyond the buffer's own size.
template <class Source>
inline constexpr integer shared_bytes_behind = 0;

template <class Source, class Targets>
struct crowding;
template <class Source, class... Targets>
struct crowding<Source, mp::mp_list<Targets...>>
    : first_mistake_of<capacity_mistake<Targets, space::shared, shared_bytes_behind<Source>>...> {};

template <bool OnHost, class Buffer, class Source, class... Arguments>
constexpr auto find_view_mistake() {
  if constexpr (!is_fine<buffer_mistake<Buffer, Arguments...>>) {
    return first_mistake_of<buffer_mistake<Buffer, Arguments...>>{};
  } else if constexpr (OnHost) {
    return first_mistake_of<unless<setting_of<Arguments> == setting::value, why::not_a_bound_value<Arguments>>...,
                            typename memory_from<Buffer, Source>::mistake>{};
  } else {
    return first_mistake_of<typename settings<Arguments...>::launch::blocks::mistake,
                            typename memory_from<Buffer, Source>::mistake,
                            typename crowding<Source, typename settings<Arguments...>::targets>::type>{};
  }
}
template <bool OnHost, class Buffer, class Source, class... Arguments>
using view_mistake = typename decltype(find_view_mistake<OnHost, Buffer, Source, Arguments...>())::type;

template <class View>
COALESCE_DETAIL_INLINE View under_guards(const View& view) {
  return view;
}
template <class View, class First, class... Rest>
COALESCE_DETAIL_INLINE auto under_guards(const View& view, [[maybe_unused]] First first, Rest... rest) {
  if constexpr (setting_of<First> == setting::guard) {
    return under_guards(view.when(first), rest...);
  } else {
    return under_guards(view, rest...);
  }
}

template <class Buffer, class Memory, class... Arguments>
COALESCE_DETAIL_INLINE auto make_view(Memory memory, Arguments... arguments) {
  using made = frame<Buffer, Memory, pack<Arguments...>, typename settings<Arguments...>::budgets>;
  const basic_view<made> view{{memory, pack_of(arguments...), {{}, true}}, {}};
  verify_given<typename made::launch>(view.frame.given);
  if constexpr (verifies) verify_pitch<typename Buffer::traits, typename made::launch>(view.frame.given);
  if constexpr (verifies && !made::on_host) {
    verify_launch<typename made::launch>();
    (verify_grid<typename made::launch>(arguments, view.frame.given), ...);
    memory.template verify<typename Buffer::traits>();
  }
  return under_guards(view, arguments...);
}

/// The buffer that a source of memory was made for.
template <class Source>
struct own_buffer {
  using type = void;
};
template <class Buffer>
struct own_buffer<storage<Buffer>*> {
  using type = Buffer;
};
template <class Buffer>
struct own_buffer<const storage<Buffer>*> {
  using type = Buffer;
};

/// Template deduction drops `__restrict__` from the type, whereas `std::decay` keeps it. The parameter stays
/// restricted.
template <class Pointee>
COALESCE_HOST_DEVICE Pointee* passed_by_value(Pointee*);
template <class Other>
COALESCE_HOST_DEVICE Other passed_by_value(Other);

/// `storage` is taken by its address, and anything else as it is.
template <class Source>
struct source_of_view {
  using type = decltype(passed_by_value(some<std::decay_t<Source>>()));
  COALESCE_DETAIL_INLINE static type from(type source) { return source; }
};
template <class Storage>
struct storage_source {
  using type = Storage*;
  COALESCE_DETAIL_INLINE static type from(Storage& kept) { return &kept; }
};
template <class Buffer>
struct source_of_view<storage<Buffer>&> : storage_source<storage<Buffer>> {};
template <class Buffer>
struct source_of_view<const storage<Buffer>&> : storage_source<const storage<Buffer>> {};

/// The buffer that the caller named, or else the source's own.
template <class Named, class Source>
using buffer_for =
    std::conditional_t<std::is_void_v<Named>, typename own_buffer<typename source_of_view<Source>::type>::type, Named>;

/// An array's type says how large it is, which a pointer's does not.
template <class Buffer, class Source, class Earlier>
struct array_mistake : first_mistake_of<Earlier> {};
template <class Buffer, class Element, std::size_t Size>
struct array_mistake<Buffer, Element (&)[Size], void> {
  static constexpr integer bytes = sizeof(Element[Size]);
  static constexpr integer needed = has_static_size<Buffer> ? value_of<bytes_expression<Buffer>> : 0;
  using type = unless<(needed <= bytes), why::storage_too_small<why::given<bytes>, why::needs<needed>>>;
};

template <bool OnHost, class Named, class Source, class... Arguments>
using opening_mistake = typename array_mistake<
    buffer_for<Named, Source>, Source,
    view_mistake<OnHost, buffer_for<Named, Source>, typename source_of_view<Source>::type, Arguments...>>::type;

template <class Named, class Source, class... Values>
first_mistake_of<opening_mistake<true, Named, Source, Values...>> find_host_view_mistake(mp::mp_list<Values...>);
template <class Named, class Source, class... Values>
using host_view_mistake = typename decltype(find_host_view_mistake<Named, Source>(unbundled<Values...>{}))::type;

template <class Named, class Source, class... Arguments>
COALESCE_DETAIL_INLINE auto open(Source&& source, Arguments... arguments) {
  using buffer = buffer_for<Named, Source>;
  using memory = memory_from<buffer, typename source_of_view<Source>::type>;
  return make_view<buffer>(memory::from(source_of_view<Source>::from(source)), arguments...);
}

template <class Buffer, class... Values>
constexpr auto find_size_mistake() {
  if constexpr (!is_fine<buffer_mistake<Buffer, Values...>>) {
    return first_mistake_of<buffer_mistake<Buffer, Values...>>{};
  } else {
    return first_mistake_of<unless<has_size<Buffer>, why::buffer_has_no_size_give_it_an_extent>,
                            missing_values<pack<Values...>, bytes_expression<Buffer>>>{};
  }
}

/// What has a size: a buffer, or several. `placed::end` is that size, as an expression.
template <class Buffer>
struct sized {
  template <class... Values>
  struct mistake : decltype(find_size_mistake<Buffer, Values...>()) {};

  struct placed {
    using end = bytes_expression<Buffer>;
  };
};
template <class Buffer, class... Values>
using size_mistake = typename mp::mp_rename<unbundled<Values...>, sized<Buffer>::template mistake>::type;

COALESCE_DETAIL_MAY_UNBUNDLE
template <class Expression, class... Values>
COALESCE_DETAIL_INLINE constexpr std::size_t size_from([[maybe_unused]] Values... values) {
  if constexpr (is_number<Expression>) {
    return value_of<Expression>;
  } else if constexpr (has_bundle<Values...>) {
    return unbundle([](auto... each) { return size_from<Expression>(each...); }, values...);
  } else {
    return static_cast<std::size_t>(verified_value(Expression{}, values...));
  }
}

}  // namespace detail::views

/// A view of `storage`, a pointer or `arrays`, whose every access is checked. After the memory come a block and, in any
/// order, a grid, budgets, targets, guards, and the bound values of the buffer's pitch and extents.
template <class Buffer = void, class Memory, class... Settings,
          detail::if_fine<detail::views::opening_mistake<false, Buffer, Memory, Settings...>> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE auto view(Memory&& memory, Settings... settings) {
  return detail::views::open<Buffer, Memory>(static_cast<Memory&&>(memory), settings...);
}
template <class Buffer = void, class Memory, class... Settings>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::views::opening_mistake<false, Buffer, Memory, Settings...>> view(
    Memory&&, Settings...);

/// A view that is indexed with plain integers and checks nothing. Only bound values follow the memory.
COALESCE_DETAIL_MAY_UNBUNDLE
template <class Buffer = void, class Memory, class... Values,
          detail::if_fine<detail::views::host_view_mistake<Buffer, Memory, Values...>> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE auto host_view(Memory&& memory, Values... values) {
  if constexpr (detail::views::has_bundle<Values...>) {
    return detail::unbundle(
        [&](auto... each) { return detail::views::open<Buffer, Memory>(static_cast<Memory&&>(memory), each...); },
        values...);
  } else {
    return detail::views::open<Buffer, Memory>(static_cast<Memory&&>(memory), values...);
  }
}
template <class Buffer = void, class Memory, class... Values>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::views::host_view_mistake<Buffer, Memory, Values...>> host_view(
    Memory&&, Values...);

/// The same view, moving a whole `Vector` in one instruction. Indices still count the buffer's elements.
template <class Vector, class Frame, class Origin>
[[nodiscard]] COALESCE_DETAIL_INLINE auto as(const detail::views::basic_view<Frame, Origin>& view) {
  return view.template remade<typename Frame::budgets, std::remove_const_t<Vector>>(view.frame.guard);
}

/// The bytes to allocate for a buffer, given the bound values of its pitch and extents.
template <class Buffer, class... Values, detail::if_fine<detail::views::size_mistake<Buffer, Values...>> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE constexpr std::size_t bytes_needed(Values... values) {
  return detail::views::size_from<typename detail::views::sized<Buffer>::placed::end>(values...);
}
template <class Buffer, class... Values>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::views::size_mistake<Buffer, Values...>> bytes_needed(Values...);

}  // namespace coalescing

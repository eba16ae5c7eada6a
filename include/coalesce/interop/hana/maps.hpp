// One Hana map from symbols to their values, for every host function that takes bound values.
#pragma once

#include <coalesce/index/bind.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/hana/at_key.hpp>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/type.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

// A symbol is fully described by its type, so it works as a key like a `hana::type`.
namespace boost::hana {

template <class... Parts>
struct hash_impl<coalescing::detail::expr<Parts...>> {
  template <class Symbol>
  static constexpr auto apply(const Symbol& /*symbol*/) {
    return type_c<Symbol>;
  }
};

template <class... Left, class... Right>
struct equal_impl<coalescing::detail::expr<Left...>, coalescing::detail::expr<Right...>> {
  template <class First, class Second>
  static constexpr auto apply(const First& /*first*/, const Second& /*second*/) {
    return bool_c<std::is_same_v<First, Second>>;
  }
};

}  // namespace boost::hana

namespace coalescing::detail {

template <class Symbol, class Element, class Index>
struct array_binding;

/// Stands for an entry that binds nothing, so that the function which was given the map names it in its error.
template <class Key, class Value>
struct map_entry {};

struct entry_to_binding {
  template <class Key, class Value>
  auto operator()(Key key, [[maybe_unused]] const Value& value) const {
    if constexpr (is_fine<bind_mistake<Key, Value>>) {
      return binder{}(key, value);
    } else if constexpr (is_number<operand_or<Value, void>>) {
      return (*this)(key, Value::value);
    } else {
      return map_entry<Key, Value>{};
    }
  }
  template <class Key, class Element, class Index>
  auto operator()(Key /*key*/, const array_binding<Key, Element, Index>& array) const {
    return array;
  }
};

template <class Map>
struct bundle<Map, std::enable_if_t<std::is_same_v<boost::hana::tag_of_t<Map>, boost::hana::map_tag>>> {
  template <class Then>
  static decltype(auto) open(const Map& values, Then then) {
    return boost::hana::unpack(values, [&](const auto&... entries) -> decltype(auto) {
      return then(entry_to_binding{}(boost::hana::first(entries), boost::hana::second(entries))...);
    });
  }

  struct list_types {
    template <class... Parts>
    mp::mp_list<Parts...> operator()(const Parts&... /*parts*/) const {
      return {};
    }
  };
  using parts = decltype(open(std::declval<Map>(), list_types{}));
};

}  // namespace coalescing::detail

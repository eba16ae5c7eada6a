// A struct that Hana knows is a record, with no second list of its members.
#pragma once

#include <coalesce/layout/member_tuple.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

namespace coalescing::detail {

/// Hana gives a member's pointer and not its offset, and `offsetof` needs its name. So the offset is that of the byte
/// whose address equals the member's. The union must be static and not const: nvcc mistakes the addresses in others.
template <class Record>
union overlay {
  unsigned char bytes[sizeof(Record)];
  Record record;
  constexpr overlay() : bytes{} {}
};
template <class Record>
inline overlay<Record> overlay_of{};

template <class Record, auto Pointer>
constexpr integer offset_by_address() {
  constexpr integer step =
      alignof(Record) < alignof(typename member<Pointer>::type) ? 1 : alignof(typename member<Pointer>::type);
  const volatile void* const wanted = &(overlay_of<Record>.record.*Pointer);
  integer offset = 0;
  while (wanted != &overlay_of<Record>.bytes[offset]) offset += step;
  return offset;
}

/// Hana describes a member as a pair of its name and an accessor. Those of its macros hold the member's pointer.
template <class Record, class Entry>
struct hana_member {};
template <class Record, class Name, template <class Type, Type> class Accessor, class Type, Type Pointer>
struct hana_member<Record, hana::pair<Name, Accessor<Type, Pointer>>> {
  static constexpr member<Pointer> described{Name::c_str(), offset_by_address<Record, Pointer>()};
};

template <std::size_t Position>
struct any_value {
  template <class Type>
  operator Type() const;
};

template <class Record, std::size_t... Positions>
auto takes_values(std::index_sequence<Positions...>) -> decltype(Record{any_value<Positions>{}...}, mp::mp_true{});
template <class Record>
mp::mp_false takes_values(...);

/// Comparing sizes would miss a member that fits in padding, as `w` does in `alignas(16) {x, y, z, w}`. So test whether
/// an aggregate accepts one more initializer than its listed members need, counting one for each array element.
template <class Record, class... Members>
constexpr bool has_more_members(Members... /*listed*/) {
  constexpr std::size_t values =
      (0 + ... + (sizeof(typename Members::type) / sizeof(std::remove_all_extents_t<typename Members::type>)));
  if constexpr (std::is_aggregate_v<Record> && !has_base<Record> && values < 1024) {
    return decltype(takes_values<Record>(std::make_index_sequence<values + 1>{}))::value;
  } else {
    return false;
  }
}

/// `BOOST_HANA_DEFINE_STRUCT` declares the members itself, but an adapted struct's list may omit one.
template <class Record, class... Entries>
constexpr void require_every_member() {
  constexpr auto table = tabulate_members{}(hana_member<Record, Entries>::described...);
  constexpr bool is_whole = !overlaps(table) && fills(table, sizeof(Record), alignof(Record)) &&
                            !has_more_members<Record>(hana_member<Record, Entries>::described...);
  static_assert(is_whole,
                "coalesce: Hana's list leaves bytes of this record unexplained. Add the member that it omits, or, if a "
                "member has alignas, use COALESCE_RECORD");
}

template <class Record, class Entries>
struct hana_members {};
template <class Record, class... Entries>
struct hana_members<Record, hana::tuple<Entries...>> {
  template <class Function>
  static constexpr auto give_to(Function function) -> decltype(function(hana_member<Record, Entries>::described...)) {
    require_every_member<Record, Entries...>();
    return function(hana_member<Record, Entries>::described...);
  }
};

/// `COALESCE_RECORD` declares a function of this name for one record, which is then preferred.
template <class Record, class Function, std::enable_if_t<hana::Struct<Record>::value, int> = 0>
constexpr auto coalesce_members(record_key<Record> /*key*/, Function function)
    -> decltype(hana_members<Record, decltype(hana::accessors<Record>())>::give_to(function)) {
  return hana_members<Record, decltype(hana::accessors<Record>())>::give_to(function);
}

/// Members with the record's names cannot be declared from Hana's strings, so a view reaches them by `field`.
struct no_named_members {
  template <class... References>
  COALESCE_HOST_DEVICE constexpr explicit no_named_members(const References&... /*members*/) {}
};
template <class Record, class Types, std::enable_if_t<hana::Struct<Record>::value, int> = 0>
COALESCE_HOST_DEVICE no_named_members* coalesce_name_members(record_key<Record>, Types*);

}  // namespace coalescing::detail

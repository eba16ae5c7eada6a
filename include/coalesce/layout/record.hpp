// Describes a user's struct through a function, found by argument-dependent lookup, that lists its members.
#pragma once

#include <coalesce/engine/arith/integer.hpp>
#include <coalesce/layout/named_members.hpp>
#include <coalesce/support/for_each.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

#ifndef offsetof  // nvcc has it already
#include <cstddef>
#endif

namespace coalescing::detail {

template <class Pointer>
struct member_pointer;
template <class Type, class Record>
struct member_pointer<Type Record::*> {
  using type = std::remove_cv_t<Type>;
  using record = Record;
};

template <auto Pointer>
struct field_tag {};

/// Hana gives no offsets, and nvcc gets them wrong from addresses in a union, so they come from `offsetof`.
template <auto Pointer>
struct member {
  using field = field_tag<Pointer>;
  using type = typename member_pointer<decltype(Pointer)>::type;
  const char* name;
  integer offset;
};

template <class Record>
struct record_key {};

struct list_members {
  template <class... Members>
  constexpr mp::mp_list<Members...> operator()(Members... /*each*/) const {
    return {};
  }
};

/// An `mp_list` of `member`, in the order listed.
template <class Record>
using member_list = decltype(coalesce_members(record_key<Record>{}, list_members{}));

template <class Type, class = void>
inline constexpr bool is_record = false;
template <class Type>
inline constexpr bool is_record<Type, std::void_t<member_list<Type>>> = true;

/// Whether each listed name is a member, of whatever kind.
template <class Type, class = void>
inline constexpr bool has_listed_names = false;
template <class Type>
inline constexpr bool has_listed_names<Type, std::void_t<decltype(coalesce_names(record_key<Type>{}))>> = true;

/// A record whose COALESCE_RECORD has stopped the build already.
template <class Type, class = void>
inline constexpr bool is_refused_record = false;
template <class Type>
inline constexpr bool is_refused_record<Type, std::void_t<decltype(coalesce_is_declared(record_key<Type>{}))>> =
    !is_record<Type>;

/// Where each member lies and how large it is, under some arrangement.
template <int Count>
struct member_table {
  integer offset[Count];
  integer size[Count];
  integer alignment[Count];
};

struct tabulate_members {
  template <class... Members>
  constexpr member_table<sizeof...(Members)> operator()(Members... each) const {
    return {{each.offset...}, {sizeof(typename Members::type)...}, {alignof(typename Members::type)...}};
  }
};

template <class Record>
inline constexpr auto declared_table = coalesce_members(record_key<Record>{}, tabulate_members{});

/// True if the members, in any order, leave no more room between them than alignment asks for.
template <int Count>
constexpr bool fills(const member_table<Count>& table, integer size, integer alignment) {
  integer last_end = 0;
  for (int i = 0; i < Count; ++i) {
    integer end_before = 0;
    for (int other = 0; other < Count; ++other)
      if (table.offset[other] < table.offset[i]) end_before = most(end_before, table.offset[other] + table.size[other]);
    if (round_up(end_before, table.alignment[i]) < table.offset[i]) return false;
    last_end = most(last_end, table.offset[i] + table.size[i]);
  }
  return round_up(last_end, alignment) >= size;
}

template <int Count>
constexpr bool overlaps(const member_table<Count>& table) {
  integer end = 0;  // of the members so far; one that starts past it overlaps none of them
  for (int i = 0; i < Count; end = most(end, table.offset[i] + table.size[i]), ++i)
    for (int other = 0; other < i && table.offset[i] < end; ++other)
      if (table.offset[other] < table.offset[i] + table.size[i] &&
          table.offset[i] < table.offset[other] + table.size[other])
        return true;
  return false;
}

template <class Record>
struct any_base {
  template <class Base, std::enable_if_t<std::is_base_of_v<Base, Record> && !std::is_same_v<Base, Record>, int> = 0>
  operator Base() const;
};

template <class Record, class = void>
inline constexpr bool has_base = false;
template <class Record>
inline constexpr bool has_base<Record, std::void_t<decltype(Record{any_base<Record>{}})>> = true;

template <class Record, class = void>
inline constexpr bool takes_one_more = false;
template <class Record>
inline constexpr bool takes_one_more<
    Record, std::void_t<decltype(coalesce_takes_one_more(record_key<Record>{}, static_cast<Record*>(nullptr)))>> = true;

/// Comparing sizes would miss a member that fits in padding, as `w` does in `alignas(16) {x, y, z, w}`, and would
/// mistake a member's `alignas` for a gap. So test whether a plain aggregate accepts one more initializer than was
/// listed.
template <class Record>
constexpr bool lists_every_member() {
  if constexpr (!is_record<Record>) {
    return true;  // another assertion has said why
  } else if (overlaps(declared_table<Record>)) {
    return false;
  } else if constexpr (std::is_aggregate_v<Record> && std::is_default_constructible_v<Record> && !has_base<Record>) {
    return !takes_one_more<Record>;
  } else {
    return fills(declared_table<Record>, sizeof(Record), alignof(Record));
  }
}

}  // namespace coalescing::detail

#define COALESCE_DETAIL_MEMBER(Record, name) \
  ::coalescing::detail::member<&Record::name> { #name, offsetof(Record, name) }
#define COALESCE_DETAIL_MEMBER_TYPE(Record, name) ::coalescing::detail::member<&Record::name>
#define COALESCE_DETAIL_TYPE_OF(Record, name) decltype(Record::name)
#define COALESCE_DETAIL_EMPTY(Record, name) \
  {}

/// Lists every member of a struct, once, in the struct's own namespace: `COALESCE_RECORD(Body, x, y, z);`
///
/// The names are looked up only as dependent names, so a wrong one fails an assertion and causes no other error.
#define COALESCE_RECORD(Record, ...)                                                                              \
  template <class CoalesceRecord = Record>                                                                        \
  void coalesce_is_declared(::coalescing::detail::record_key<Record>);                                            \
  template <class CoalesceRecord = Record, class = ::boost::mp11::mp_list<COALESCE_DETAIL_FOR_EACH(               \
                                               COALESCE_DETAIL_TYPE_OF, CoalesceRecord, __VA_ARGS__)>>            \
  void coalesce_names(::coalescing::detail::record_key<Record>);                                                  \
  template <class CoalesceFunction, class CoalesceRecord = Record,                                                \
            class = ::boost::mp11::mp_list<COALESCE_DETAIL_FOR_EACH(COALESCE_DETAIL_MEMBER_TYPE, CoalesceRecord,  \
                                                                    __VA_ARGS__)>>                                \
  constexpr auto coalesce_members(::coalescing::detail::record_key<Record>, CoalesceFunction coalesce_function) { \
    return coalesce_function(COALESCE_DETAIL_FOR_EACH(COALESCE_DETAIL_MEMBER, CoalesceRecord, __VA_ARGS__));      \
  }                                                                                                               \
  template <class CoalesceRecord>                                                                                 \
  auto coalesce_takes_one_more(::coalescing::detail::record_key<Record>, CoalesceRecord*)                         \
      ->decltype(CoalesceRecord{COALESCE_DETAIL_FOR_EACH(COALESCE_DETAIL_EMPTY, Record, __VA_ARGS__), {}});       \
  COALESCE_DETAIL_NAME_MEMBERS(Record, __VA_ARGS__)                                                               \
  static_assert(::coalescing::detail::has_listed_names<Record>,                                                   \
                "coalesce: a name in COALESCE_RECORD(" #Record ", ...) is misspelt, or is no public member");     \
  static_assert(::coalescing::detail::is_record<Record> || !::coalescing::detail::has_listed_names<Record>,       \
                "coalesce: COALESCE_RECORD(" #Record                                                              \
                ", ...) lists a bit-field or a reference, which has no address of its own");                      \
  static_assert(::coalescing::detail::lists_every_member<Record>(),                                               \
                "coalesce: COALESCE_RECORD(" #Record ", ...) omits a member, or lists one twice")

// Paths into a record, and where they lead under each arrangement.
//
// SoA and AoSoA are both described by widening: a record widened to `Count` is the C struct that results when each
// leaf becomes an array of `Count`. Count 0 stands for the record as it was declared.
#pragma once

#include <coalesce/index/operators.hpp>
#include <coalesce/index/variables.hpp>
#include <coalesce/layout/record.hpp>

namespace coalescing {

/// A step of a path, after the indices: `field<&Body::x>`. An index that follows selects from an array member.
template <auto Pointer>
inline constexpr detail::field_tag<Pointer> field{};

namespace detail {

template <class Type>
inline constexpr bool is_field = false;
template <auto Pointer>
inline constexpr bool is_field<field_tag<Pointer>> = true;

struct footprint {
  integer size;
  integer alignment;
  integer leaf_unit;  // the greatest common divisor of the leaves' sizes
};

template <class Type, integer Count>
constexpr footprint widen();

template <int Size>
struct widened_record {
  integer offset[Size];
  footprint whole;
};

/// Members are placed in the order of their declaration, whatever the order of the list.
template <integer Count>
struct widen_members {
  template <class... Members>
  constexpr widened_record<sizeof...(Members)> operator()(Members... each) const {
    constexpr int size = sizeof...(Members);
    const integer declared[] = {each.offset...};
    const footprint parts[] = {widen<typename Members::type, Count>()...};
    bool in_order = true;  // as most lists are, which spares the search for each next member
    for (int i = 1; i < size; ++i) in_order = in_order && declared[i - 1] < declared[i];
    widened_record<size> placed{{}, {0, 1, 0}};
    for (integer done = -1, turn = 0; turn < size; ++turn) {
      int next = -1;
      for (int i = in_order ? static_cast<int>(turn) : 0, end = in_order ? i + 1 : size; i < end; ++i)
        if (declared[i] > done && (next < 0 || declared[i] < declared[next])) next = i;
      if (next < 0) break;
      done = declared[next];
      placed.offset[next] = round_up(placed.whole.size, parts[next].alignment);
      placed.whole = {saturate(placed.offset[next] + parts[next].size),
                      most(placed.whole.alignment, parts[next].alignment),
                      gcd(placed.whole.leaf_unit, parts[next].leaf_unit)};
    }
    placed.whole.size = round_up(placed.whole.size, placed.whole.alignment);
    return placed;
  }
};

template <class Record, integer Count>
inline constexpr auto widened_table = coalesce_members(record_key<Record>{}, widen_members<Count>{});

template <class Type, integer Count>
constexpr footprint widen() {
  if constexpr (Count != 0 && std::is_array_v<Type>) {
    const footprint one = widen<std::remove_extent_t<Type>, Count>();
    return {times(one.size, std::extent_v<Type>), one.alignment, one.leaf_unit};
  } else if constexpr (Count != 0 && is_record<Type>) {
    return widened_table<Type, Count>.whole;
  } else {
    return {times(sizeof(Type), most(Count, 1)), alignof(Type), sizeof(Type)};
  }
}

template <class Type, integer Count>
inline constexpr integer widened_size = widen<Type, Count>().size;

template <class Field, std::size_t Number>
struct numbered_field {};
template <class Members, class Numbers = std::make_index_sequence<length_of<Members>>>
struct numbered_fields;
template <class... Members, std::size_t... Numbers>
struct numbered_fields<mp::mp_list<Members...>, std::index_sequence<Numbers...>>
    : numbered_field<typename Members::field, Numbers>... {
  template <class Field, std::size_t Number>
  static mp::mp_size_t<Number> find(numbered_field<Field, Number>*);
  template <class Field>
  static mp::mp_size_t<sizeof...(Members)> find(...);
};

/// A member's index in the list, or the list's size. Deduction from a base class is far faster than searching 200
/// members.
template <class Record, class Field, class Fields = numbered_fields<member_list<Record>>>
using member_number = decltype(Fields::template find<Field>(static_cast<Fields*>(nullptr)));

template <class Record, class Field, integer Count>
constexpr integer member_offset() {
  if constexpr (Count == 0) {
    return declared_table<Record>.offset[member_number<Record, Field>::value];
  } else {
    return widened_table<Record, Count>.offset[member_number<Record, Field>::value];
  }
}

/// An index into an array member, with the extent that bounds it.
template <class Index, class Extent>
struct bounded {
  using index = Index;
  using extent = Extent;
};

/// Follows steps from a type: `type` is where they lead, and `indices` the array indices on the way.
template <class Type, class... Steps>
struct path {
  using mistake = void;
  using type = Type;
  using indices = mp::mp_list<>;

  template <integer Count>
  COALESCE_HOST_DEVICE static constexpr number<0> offset() {
    return {};
  }
};

template <class Mistake>
struct broken_path {
  using mistake = Mistake;
};

template <class Record, auto Pointer, class... Rest>
struct member_path : path<typename member<Pointer>::type, Rest...> {
  template <integer Count>
  using here = number<member_offset<Record, field_tag<Pointer>, Count>()>;

  template <integer Count>
  COALESCE_HOST_DEVICE static constexpr auto offset(field_tag<Pointer> /*step*/, Rest... rest) {
    return here<Count>{} + member_path::path::template offset<Count>(rest...);
  }
};

template <class Record, auto Pointer, class... Rest>
constexpr auto step_into_member() {
  if constexpr (!is_record<Record>) {
    using owner = typename member_pointer<decltype(Pointer)>::record;
    return broken_path<
        mp::mp_if_c<std::is_base_of_v<owner, Record>, why::record_not_declared_with_COALESCE_RECORD<Record>,
                    why::field_is_not_a_member_of<Record>>>{};
  } else if constexpr (member_number<Record, field_tag<Pointer>>::value == length_of<member_list<Record>>) {
    return broken_path<why::field_is_not_a_member_of<Record>>{};
  } else {
    return member_path<Record, Pointer, Rest...>{};
  }
}

template <class Record, auto Pointer, class... Rest>
struct path<Record, field_tag<Pointer>, Rest...> : decltype(step_into_member<Record, Pointer, Rest...>()) {};

template <class Array, class Index, class... Rest>
struct element_path : path<std::remove_extent_t<Array>, Rest...> {
  using indices =
      mp::mp_append<mp::mp_list<bounded<Index, number<std::extent_v<Array>>>>, typename element_path::path::indices>;

  template <integer Count>
  COALESCE_HOST_DEVICE static constexpr auto offset(Index index, Rest... rest) {
    return index * number<widened_size<std::remove_extent_t<Array>, Count>>{} +
           element_path::path::template offset<Count>(rest...);
  }
};

template <class Type, class Index, class... Rest>
constexpr auto step_into_array() {
  if constexpr (!std::is_array_v<Type>) {
    return broken_path<why::index_into_a_member_that_is_no_array<Type>>{};
  } else if constexpr (!is_fine<typename path<std::remove_extent_t<Type>, Rest...>::mistake>) {
    return path<std::remove_extent_t<Type>, Rest...>{};
  } else {
    return element_path<Type, Index, Rest...>{};
  }
}

template <class Type, class... Parts, class... Rest>
struct path<Type, expr<Parts...>, Rest...> : decltype(step_into_array<Type, expr<Parts...>, Rest...>()) {};

/// Names of the variables that the library adds to a description. A user's enumerator is unlikely to have these values;
/// if it does, it is refused as a duplicate name.
enum class hidden : int { granules = -2000000000, vector_element = granules - 1, first_array_level = granules - 2 };

/// Every path from a type down to a leaf, as an `mp_list` of `mp_list`s of steps. An array is a loop over its elements.
template <class Type, class Steps = mp::mp_list<>, bool = is_record<Type>>
struct leaves_of {
  using type = mp::mp_list<Steps>;
};
template <class Element, std::size_t Size, class... Steps>
struct leaves_of<Element[Size], mp::mp_list<Steps...>, false> {
  static constexpr auto name = static_cast<hidden>(static_cast<int>(hidden::first_array_level) - int{sizeof...(Steps)});
  using type = typename leaves_of<Element, mp::mp_list<Steps..., loop_expr<name, 0, Size>>>::type;
};
template <class Record, class... Steps>
struct leaves_of<Record, mp::mp_list<Steps...>, true> {
  template <class Member>
  using below = typename leaves_of<typename Member::type, mp::mp_list<Steps..., typename Member::field>>::type;
  using type = mp::mp_apply<mp::mp_append, mp::mp_transform<below, member_list<Record>>>;
};

template <class Type>
using leaf_paths = typename leaves_of<Type>::type;

}  // namespace detail
}  // namespace coalescing

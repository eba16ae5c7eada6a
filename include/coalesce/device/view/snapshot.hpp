// The result of indexing a view: the value that was read, and a reference that can be written until the statement ends.
//
// The value is read eagerly, so `auto v = tile(i)` is never a deferred read; the compiler removes an unused read. All
// fields of a record are read that way, but only the used ones are checked.
#pragma once

#include <coalesce/device/view/refusals.hpp>

// A namespace of its own, so that the operators below are looked at for snapshots only.
namespace coalescing::detail::views::reading {

template <class Type, class = void>
struct read_refusal : first_mistake_of<> {};
template <class Type>
struct read_refusal<Type, std::void_t<typename Type::coalesce_location>>
    : access_refusal<typename Type::coalesce_location, op::load> {};

/// Why one of these, if it is a snapshot, may not be read.
template <class... Types>
using read_mistake = first_mistake<typename read_refusal<std::decay_t<Types>>::type...>;

template <class Type, class = void>
struct plain_value {
  using type = const Type&;
};
template <class Type>
struct plain_value<Type, std::void_t<typename Type::coalesce_value_type>> {
  using type = typename Type::coalesce_value_type;
};

template <class Type>
inline constexpr bool is_snapshot = !std::is_reference_v<typename plain_value<Type>::type>;

template <class Type>
COALESCE_DETAIL_INLINE typename plain_value<Type>::type unwrapped(const Type& value) {
  return value;
}

using only_a_copy = why::a_copy_cannot_reach_memory_name_its_type_or_use_the_view;

/// Member names start with `coalesce_`, so that they cannot collide with a record's field names.
template <class Location>
struct snapshot {
  using coalesce_location = Location;
  using coalesce_value_type = typename Location::value_type;
  /// clang tries assigning a base to itself when it completes a derived class, and that must not start an analysis.
  template <class Value, class Other = std::enable_if_t<!std::is_same_v<Value, snapshot>, Value>>
  using coalesce_store_mistake =
      first_mistake<read_mistake<Other>, typename access_refusal<Location, op::store, Other>::type>;

  COALESCE_DETAIL_INLINE explicit snapshot(const Location& at) : coalesce_at(at), coalesce_value(at.read()) {}
  COALESCE_DETAIL_INLINE snapshot(const Location& at, const coalesce_value_type& value)
      : coalesce_at(at), coalesce_value(value) {}
  snapshot(const snapshot&) = default;

  /// `volatile` only makes this a worse match than the refusing overload, which exists if the read is refused.
  COALESCE_DETAIL_INLINE operator coalesce_value_type() const volatile {
    using mistake = typename access_refusal<Location, op::load>::type;
    if constexpr (!is_fine<mistake>) some<rejection<mistake>>();
    return const_cast<const snapshot*>(this)->coalesce_value;
  }
  template <class Type,
            std::enable_if_t<std::is_same_v<Type, coalesce_value_type> || std::is_arithmetic_v<Type>, int> = 0,
            class Because = if_mistaken<typename access_refusal<Location, op::load, Type>::type>>
  operator Type() const = delete;
  /// `float(halves(i))` would take two conversions.
  template <class Type,
            std::enable_if_t<std::is_class_v<coalesce_value_type> && std::is_floating_point_v<Type> &&
                                 std::is_constructible_v<Type, coalesce_value_type>,
                             bool> = true,
            if_fine<typename access_refusal<Location, op::load, Type>::type> = 0>
  COALESCE_DETAIL_INLINE explicit operator Type() const {
    return static_cast<Type>(coalesce_value);
  }

  template <class Value = coalesce_value_type, if_fine<coalesce_store_mistake<Value>> = 0>
  COALESCE_DETAIL_INLINE void operator=(const Value& value) && {
    coalesce_at.write(unwrapped(value));
  }
  template <class Value = coalesce_value_type>
  COALESCE_HOST_DEVICE rejection<coalesce_store_mistake<Value>> operator=(const Value&) &&;
  template <class Value = coalesce_value_type>
  COALESCE_HOST_DEVICE rejection<first_mistake<only_a_copy, Value>> operator=(const Value&) const&;
  /// Suppresses the implicit assignment, which would not write to memory. With any other signature, nvcc would try the
  /// templates above on each field of a record, and analyse stores that the user never wrote.
  void operator=(const snapshot&) & = delete;

 protected:
  Location coalesce_at;
  coalesce_value_type coalesce_value;
};

// A refused read inside arithmetic would only be an ambiguous conversion. These overloads give the reason.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define COALESCE_DETAIL_REFUSE(sign) \
  template <class Left, class Right> \
  COALESCE_HOST_DEVICE rejection<read_mistake<Left, Right>> operator sign(Left&&, Right&&);
#define COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(sign) COALESCE_DETAIL_REFUSE(sign) COALESCE_DETAIL_REFUSE(sign## =)
#define COALESCE_DETAIL_REFUSE_UNARY(sign) \
  template <class Operand>                 \
  COALESCE_HOST_DEVICE rejection<read_mistake<Operand>> operator sign(Operand&&);
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(+)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(-)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(*)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(/)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(%)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(&)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(|)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(^)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(<<)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(>>)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(<)
COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT(>)
COALESCE_DETAIL_REFUSE(==)
COALESCE_DETAIL_REFUSE(!=)
COALESCE_DETAIL_REFUSE_UNARY(-)
COALESCE_DETAIL_REFUSE_UNARY(~)

#undef COALESCE_DETAIL_REFUSE
#undef COALESCE_DETAIL_REFUSE_WITH_ASSIGNMENT
#undef COALESCE_DETAIL_REFUSE_UNARY

}  // namespace coalescing::detail::views::reading

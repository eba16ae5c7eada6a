// What indexing gives: a single value or a vector, a record with its fields, or an array member.
#pragma once

#include <coalesce/device/view/components.hpp>

namespace coalescing::detail::views {

template <class Location, class Members = member_list<typename Location::target>>
struct record_reference;
template <class Location>
struct array_reference;

template <class Location, bool = !Location::is_vector && is_record<typename Location::target>>
struct reference_to {
  using type = std::conditional_t<!Location::is_vector && std::is_array_v<typename Location::target>,
                                  array_reference<Location>, value_or_vector<Location>>;
};
template <class Location>
struct reference_to<Location, true> {
  using type = record_reference<Location>;
};

template <class Location, class Step>
using location_after = decltype(some<Location>().then(some<Step>()));

template <class Location>
struct field_references {
  template <auto Pointer>
  using of = typename reference_to<location_after<Location, field_tag<Pointer>>>::type;
};

/// A struct with the record's member names, from `COALESCE_RECORD`.
template <class Location>
using named_fields = std::remove_pointer_t<decltype(coalesce_name_members(
    record_key<typename Location::target>{}, static_cast<field_references<Location>*>(nullptr)))>;

template <class Location, auto... Pointers>
struct record_reference<Location, mp::mp_list<member<Pointers>...>> : snapshot<Location>, named_fields<Location> {
  COALESCE_DETAIL_INLINE explicit record_reference(const Location& at)
      : snapshot<Location>(at),
        named_fields<Location>{
            typename field_references<Location>::template of<Pointers>(at.then(field_tag<Pointers>{}))...} {}

  using snapshot<Location>::operator=;
  record_reference(const record_reference&) = default;
  void operator=(const record_reference&) & = delete;
};

/// An index or a field as a step. Where nothing is checked, a plain integer will do too.
template <bool Checked, std::size_t Position, class Type,
          bool = !Checked && is_plain_integer<std::decay_t<typename reading::plain_value<Type>::type>>>
struct step_at : step_of<Type> {
  using mistake = first_mistake<unless<!reading::is_snapshot<Type>, why::bind_an_index_from_memory_as_data>,
                                typename step_of<Type>::mistake>;
  COALESCE_DETAIL_INLINE static constexpr auto from(const Type& step) { return detail::as_step(step); }
};
template <bool Checked, std::size_t Position, class Type>
struct step_at<Checked, Position, Type, true> {
  using mistake = read_mistake<Type>;
  using type = expr<holding<std::decay_t<typename reading::plain_value<Type>::type>>, expr<plain_tag<Position>>>;
  COALESCE_DETAIL_INLINE static type from(const Type& index) { return {{unwrapped(index)}, {}}; }
};

/// Why indexing cannot give a reference to a location. A single value is checked as a load at once.
template <class Location>
constexpr auto find_reference_mistake() {
  using target = typename Location::target;
  if constexpr (!is_fine<typename location_mistake<Location>::type> ||
                (!Location::is_vector && (is_record<target> || std::is_array_v<target>))) {
    return location_mistake<Location>{};
  } else {
    return access_refusal<Location, op::load>{};
  }
}

/// An array is not copied, so it can be indexed only in the statement that names it.
template <class Location>
struct array_reference {
 private:
  template <class Index>
  using step = step_at<Location::checked, decltype(Location::arguments)::size, Index>;

  template <class Index>
  static constexpr auto find_mistake() {
    if constexpr (!is_fine<typename step<Index>::mistake>) {
      return first_mistake_of<typename step<Index>::mistake>{};
    } else {
      return find_reference_mistake<location_after<Location, typename step<Index>::type>>();
    }
  }
  template <class Index>
  using mistake = typename decltype(find_mistake<Index>())::type;

  Location at;

 public:
  COALESCE_DETAIL_INLINE explicit array_reference(const Location& array) : at(array) {}
  array_reference(const array_reference&) = default;
  void operator=(const array_reference&) = delete;

  template <class Index, if_fine<mistake<Index>> = 0>
  COALESCE_DETAIL_INLINE auto operator[](Index index) && {
    const auto element = at.then(step<Index>::from(index));
    element.verify();
    return typename reference_to<std::remove_const_t<decltype(element)>>::type(element);
  }
  template <class Index>
  COALESCE_HOST_DEVICE rejection<mistake<Index>> operator[](Index) &&;
  template <class Index>
  COALESCE_HOST_DEVICE rejection<first_mistake<only_a_copy, Index>> operator[](Index) const&;
};

}  // namespace coalescing::detail::views

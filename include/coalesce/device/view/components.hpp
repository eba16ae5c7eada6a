// `v(i).x` on CUDA's vector types. A component's value comes from the read of the whole vector. A write to it is an
// instruction of its own, and is checked as that.
#pragma once

#include <coalesce/analysis/number_formats.hpp>
#include <coalesce/device/view/value_reference.hpp>

namespace coalescing::detail::views {

/// All components of an aligned vector lie in one sector and in neighbouring banks, so each costs what the first does.
template <class Whole>
struct component : Whole {
  using value_type = type_of_x<typename Whole::value_type>;
  template <op Op, int Matrices = 0>
  using described = std::conditional_t<Op == op::load, typename Whole::template described<Op>,
                                       typename Whole::template described<Op, 0, sizeof(value_type)>>;
  int offset;

  COALESCE_DETAIL_INLINE char* address() const { return Whole::address() + offset; }
  COALESCE_DETAIL_INLINE value_type read() const {
    return this->frame.passes() ? *reinterpret_cast<const value_type*>(address()) : blank<value_type>();
  }
  COALESCE_DETAIL_INLINE void write(const value_type& value) const {
    if (this->frame.passes()) *reinterpret_cast<value_type*>(address()) = value;
  }
};

template <class Location, int Count>
struct vector_reference;
template <class Location>
struct vector_reference<Location, 0> : value_reference<Location> {
  using value_reference<Location>::value_reference;
  using value_reference<Location>::operator=;
  vector_reference(const vector_reference&) = default;
  void operator=(const vector_reference&) & = delete;

 protected:
  template <class Number>
  COALESCE_DETAIL_INLINE value_reference<component<Location>> coalesce_component(const Number& own) const {
    const auto offset = reinterpret_cast<const char*>(&own) - reinterpret_cast<const char*>(&this->coalesce_value);
    return {{this->coalesce_at, static_cast<int>(offset)}, own};
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define COALESCE_DETAIL_COMPONENT(count, name)                                                                    \
  template <class Location>                                                                                       \
  struct vector_reference<Location, count> : vector_reference<Location, (count)-1> {                              \
    COALESCE_DETAIL_INLINE explicit vector_reference(const Location& at)                                          \
        : vector_reference<Location, (count)-1>(at), name(this->coalesce_component(this->coalesce_value.name)) {} \
    using snapshot<Location>::operator=;                                                                          \
    vector_reference(const vector_reference&) = default;                                                          \
    void operator=(const vector_reference&) & = delete;                                                           \
    value_reference<component<Location>> name;                                                                    \
  };
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_COMPONENT(1, x)
COALESCE_DETAIL_COMPONENT(2, y)
COALESCE_DETAIL_COMPONENT(3, z)
COALESCE_DETAIL_COMPONENT(4, w)

#undef COALESCE_DETAIL_COMPONENT

template <class Location, int Count = count_components<typename Location::value_type>()>
using value_or_vector = std::conditional_t<Count == 0, value_reference<Location>, vector_reference<Location, Count>>;

}  // namespace coalescing::detail::views

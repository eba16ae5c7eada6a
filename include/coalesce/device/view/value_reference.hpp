// What indexing gives for a single value: its compound assignments and its atomics.
#pragma once

#include <coalesce/device/view/atomics.hpp>
#include <coalesce/device/view/snapshot.hpp>

namespace coalescing::detail::views {

using reading::only_a_copy;
using reading::read_mistake;
using reading::snapshot;
using reading::unwrapped;

template <class Location, atomic_function Kind, op Stated, class... Targets>
constexpr auto find_atomic_refusal(mp::mp_list<Targets...> /*targets*/) {
  using value = typename Location::value_type;
  constexpr space memory = Location::traits::space;
  constexpr bool adds_floats =
      Location::checked && Kind == atomic_function::add && format_of<value> != number_format::integer;
  using mistake = first_mistake<unless<!Location::frame_type::on_host, why::atomics_are_for_kernels>,
                                typename operation_mistake<Stated, 0, typename Location::buffer>::type,
                                typename decltype(find_operand_mistake<Kind, value>())::type,
                                std::conditional_t<adds_floats, add_mistake<Targets, memory, value>, void>...>;
  if constexpr (is_fine<mistake>) {
    return access_refusal<Location, instruction_for<Kind, Stated, value, memory>>{};
  } else {
    return first_mistake_of<mistake>{};
  }
}
template <class Location, atomic_function Kind, op Stated, class Later>
struct atomic_refusal : decltype(find_atomic_refusal<Location, Kind, Stated>(typename Location::targets{})) {};

template <class Location>
struct value_reference : snapshot<Location> {
 private:
  using value_type = typename Location::value_type;
  template <class Value>
  using store_mistake = typename snapshot<Location>::template coalesce_store_mistake<Value>;
  template <class Value>
  using update_mistake = first_mistake<typename access_refusal<Location, op::load, Value>::type, store_mistake<Value>>;

  template <atomic_function Kind, op Stated, class... Values>
  using atomic_mistake = first_mistake<read_mistake<Values...>,
                                       typename atomic_refusal<Location, Kind, Stated, mp::mp_list<Values...>>::type>;
  template <class Later>
  using increment_mistake = first_mistake<unless<has_a_one<value_type>, why::a_vector_has_no_increment>,
                                          atomic_mistake<atomic_function::add, op::increment, Later>>;

  template <atomic_function Kind, class... Values>
  COALESCE_DETAIL_INLINE value_type atomically(Values... values) const {
    if (!this->coalesce_at.frame.passes()) return blank<value_type>();
    return apply_atomic<Kind, Location::traits::space, value_type>(
        reinterpret_cast<value_type*>(this->coalesce_at.address()), values...);
  }

 public:
  using snapshot<Location>::snapshot;
  using snapshot<Location>::operator=;
  value_reference(const value_reference&) = default;
  void operator=(const value_reference&) & = delete;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and names
#define COALESCE_DETAIL_UPDATE(sign)                                              \
  template <class Value, if_fine<update_mistake<Value>> = 0>                      \
  COALESCE_DETAIL_INLINE void operator sign(const Value& operand)&& {             \
    value_type value = this->coalesce_at.read();                                  \
    value sign unwrapped(operand);                                                \
    this->coalesce_at.write(value);                                               \
  }                                                                               \
  template <class Value>                                                          \
  COALESCE_HOST_DEVICE rejection<update_mistake<Value>> operator sign(Value&&)&&; \
  template <class Value>                                                          \
  COALESCE_HOST_DEVICE rejection<first_mistake<only_a_copy, Value>> operator sign(const Value&) const&;

#define COALESCE_DETAIL_STEP_BY_ONE(sign, ...)                      \
  template <class Later = void, if_fine<update_mistake<Later>> = 0> \
  COALESCE_DETAIL_INLINE void operator sign(__VA_ARGS__)&& {        \
    value_type value = this->coalesce_at.read();                    \
    sign value;                                                     \
    this->coalesce_at.write(value);                                 \
  }                                                                 \
  template <class Later = void>                                     \
  COALESCE_HOST_DEVICE rejection<update_mistake<Later>> operator sign(__VA_ARGS__)&&;

#define COALESCE_DETAIL_ATOMIC(Result, name, kind, operation)                                  \
  template <class Value, if_fine<atomic_mistake<atomic_function::kind, operation, Value>> = 0> \
  COALESCE_DETAIL_INLINE Result name(const Value& operand)&& {                                 \
    return static_cast<Result>(atomically<atomic_function::kind>(unwrapped(operand)));         \
  }                                                                                            \
  template <class Value>                                                                       \
  COALESCE_HOST_DEVICE rejection<atomic_mistake<atomic_function::kind, operation, Value>> name(const Value&)&&;
  // NOLINTEND(bugprone-macro-parentheses)

  COALESCE_DETAIL_UPDATE(+=)
  COALESCE_DETAIL_UPDATE(-=)
  COALESCE_DETAIL_UPDATE(*=)
  COALESCE_DETAIL_UPDATE(/=)
  COALESCE_DETAIL_UPDATE(%=)
  COALESCE_DETAIL_UPDATE(&=)
  COALESCE_DETAIL_UPDATE(|=)
  COALESCE_DETAIL_UPDATE(^=)
  COALESCE_DETAIL_UPDATE(<<=)
  COALESCE_DETAIL_UPDATE(>>=)
  // NOLINTBEGIN(bugprone-macro-repeated-side-effects): these name operators
  COALESCE_DETAIL_STEP_BY_ONE(++, )
  COALESCE_DETAIL_STEP_BY_ONE(++, int)
  COALESCE_DETAIL_STEP_BY_ONE(--, )
  COALESCE_DETAIL_STEP_BY_ONE(--, int)
  // NOLINTEND(bugprone-macro-repeated-side-effects)

  COALESCE_DETAIL_ATOMIC(void, atomic_add, add, op::reduction)
  COALESCE_DETAIL_ATOMIC(value_type, fetch_add, add, op::atomic)
  COALESCE_DETAIL_ATOMIC(value_type, fetch_min, min, op::atomic)
  COALESCE_DETAIL_ATOMIC(value_type, fetch_max, max, op::atomic)
  COALESCE_DETAIL_ATOMIC(value_type, fetch_and, bit_and, op::atomic)
  COALESCE_DETAIL_ATOMIC(value_type, fetch_or, bit_or, op::atomic)
  COALESCE_DETAIL_ATOMIC(value_type, fetch_xor, bit_xor, op::atomic)
  COALESCE_DETAIL_ATOMIC(value_type, exchange, exchange, op::atomic)

#undef COALESCE_DETAIL_UPDATE
#undef COALESCE_DETAIL_STEP_BY_ONE
#undef COALESCE_DETAIL_ATOMIC

  /// Adds 1. In shared memory, lanes that name one counter then cost no more than one lane.
  template <class Later = void, if_fine<increment_mistake<Later>> = 0>
  COALESCE_DETAIL_INLINE void atomic_increment() && {
    atomically<atomic_function::add>(one_of_type<value_type>());
  }
  template <class Later = void>
  COALESCE_HOST_DEVICE rejection<increment_mistake<Later>> atomic_increment() &&;

  template <class Old, class New, if_fine<atomic_mistake<atomic_function::compare_and_swap, op::atomic, Old, New>> = 0>
  COALESCE_DETAIL_INLINE value_type compare_and_swap(const Old& expected, const New& desired) && {
    return atomically<atomic_function::compare_and_swap>(unwrapped(desired),
                                                         static_cast<value_type>(unwrapped(expected)));
  }
  template <class Old, class New>
  COALESCE_HOST_DEVICE rejection<atomic_mistake<atomic_function::compare_and_swap, op::atomic, Old, New>>
  compare_and_swap(const Old&, const New&) &&;
};

}  // namespace coalescing::detail::views

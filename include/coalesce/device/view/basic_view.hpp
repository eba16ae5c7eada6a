// The view itself. Each member that can fail has a refusing overload, so that the error points at the kernel's line.
#pragma once

#include <coalesce/device/view/locator.hpp>
#include <coalesce/device/view/matrices.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

template <class Frame, class Origin = origin<>>
class basic_view {
  using traits = typename Frame::buffer::traits;
  static constexpr bool checks = !Frame::on_host;
  using moved =
      std::conditional_t<std::is_void_v<typename Frame::vector>, typename traits::element, typename Frame::vector>;

  template <bool Checked, class... Arguments>
  using locator_for = locator<Frame, Origin, Checked, mp::index_sequence_for<Arguments...>, Arguments...>;
  template <bool Checked, class... Arguments>
  using reference_mistake =
      typename decltype(locator_for<Checked, Arguments...>::template find_mistake<purpose::reference, op::load,
                                                                                  0>())::type;
  template <op Op, int Matrices, class... Arguments>
  using address_mistake =
      typename decltype(locator_for<checks, Arguments...>::template find_mistake<purpose::pointer, Op,
                                                                                 Matrices>())::type;

  template <class... Indices>
  using place_mistake_at =
      typename decltype(locator_for<checks, Indices...>::template find_mistake<purpose::place, op::load, 0>())::type;

  template <class... Indices>
  using origin_for = origin_steps<checks, Origin::fixed, mp::index_sequence_for<Indices...>, Indices...>;
  template <class... Indices>
  using origin_mistake = first_mistake<
      typename origin_for<Indices...>::mistake,
      unless<Origin::fixed + sizeof...(Indices) <= traits::rank,
             why::wrong_number_of_indices<why::given<Origin::fixed + sizeof...(Indices)>, why::needs<traits::rank>>>>;
  template <class Condition>
  using condition_mistake =
      first_mistake<operand_mistake<Condition>, missing_values<typename Frame::given_type, Condition>>;
  template <class Condition>
  using fact_mistake_for = first_mistake<fact_mistake_in<Condition>, condition_mistake<Condition>>;

 public:
  Frame frame;
  Origin start;

  /// The element at these indices, or the field that a path after them names.
  template <class... Indices, if_fine<reference_mistake<checks, Indices...>> = 0>
  COALESCE_DETAIL_INLINE auto operator()(Indices... indices) const {
    return refer(locator_for<checks, Indices...>::locate(frame, start, indices...));
  }
  template <class... Indices>
  COALESCE_HOST_DEVICE rejection<reference_mistake<checks, Indices...>> operator()(Indices...) const;
  /// A catch-all, never defined. Without it, nvcc would follow an error in an index with "no overload matches".
  COALESCE_HOST_DEVICE float& operator()(...) const;

  /// An escape hatch for one access: nothing is proved, and plain integers are accepted as indices.
  template <class... Indices, if_fine<reference_mistake<false, Indices...>> = 0>
  COALESCE_DETAIL_INLINE auto unchecked(Indices... indices) const {
    return refer(locator_for<false, Indices...>::locate(frame, start, indices...));
  }
  template <class... Indices>
  COALESCE_HOST_DEVICE rejection<reference_mistake<false, Indices...>> unchecked(Indices...) const;

  /// A place for `copy_async` or a descriptor. Nothing is read, and nothing is checked until it is used.
  template <class... Indices, if_fine<place_mistake_at<Indices...>> = 0>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto at(Indices... indices) const {
    using place = decltype(locator_for<checks, Indices...>::locate(frame, start, indices...));
    return unread<place>{locator_for<checks, Indices...>::locate(frame, start, indices...)};
  }
  template <class... Indices>
  COALESCE_HOST_DEVICE rejection<place_mistake_at<Indices...>> at(Indices...) const;

  /// Only threads that meet the condition take part. The others read zeros and write nothing.
  template <class Condition, if_fine<condition_mistake<Condition>> = 0>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto when(Condition condition) const {
    const auto test = detail::as_operand(condition);
    if (frame.passes()) verify_values<typename Frame::launch>(frame.given, test);
    return when(guard<operand_type<Condition>>{
        test, frame.passes() && value_in<typename Frame::launch>(test, frame.given) != 0});
  }
  template <class Condition, std::enable_if_t<setting_of<Condition> != setting::guard, int> = 0>
  COALESCE_HOST_DEVICE if_mistaken<condition_mistake<Condition>> when(Condition) const;

  template <class Condition>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto when(guard<Condition> more) const {
    if constexpr (std::is_same_v<typename Frame::condition, always>) {
      return remade<typename Frame::budgets, typename Frame::vector>(more);
    } else {
      using both = both_guards<typename Frame::condition, Condition>;
      return remade<typename Frame::budgets, typename Frame::vector>(
          guard<both>{{{}, frame.guard.condition, more.condition}, frame.guard.passes && more.passes});
    }
  }

  /// A fact that relates the sizes. Every access assumes it, and a debug build verifies it here.
  template <class Condition, if_fine<fact_mistake_for<Condition>> = 0>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto given(Condition condition) const {
    verify_fact<typename Frame::launch>(detail::as_operand(condition), frame.given);
    return when(guard<stated_fact<Condition>>{{}, true});
  }
  template <class Condition>
  COALESCE_HOST_DEVICE if_mistaken<fact_mistake_for<Condition>> given(Condition) const;

  /// The same view with these budgets instead of its own. It stays as strict as it was.
  template <class... Budgets, if_fine<first_mistake<typename budget_mistake<Budgets>::type...>> = 0>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto with(Budgets... /*budgets*/) const {
    return remade<budgets_after<typename Frame::budgets, mp::mp_list<Budgets...>>, typename Frame::vector>(frame.guard);
  }
  template <class... Budgets>
  COALESCE_HOST_DEVICE if_mistaken<first_mistake<typename budget_mistake<Budgets>::type...>> with(Budgets...) const;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define COALESCE_DETAIL_ORIGIN(name, fixes)                                  \
  template <class... Indices, if_fine<origin_mistake<Indices...>> = 0>       \
  [[nodiscard]] COALESCE_DETAIL_INLINE auto name(Indices... indices) const { \
    return from<fixes>(origin_for<Indices...>::of(indices...));              \
  }                                                                          \
  template <class... Indices>                                                \
  COALESCE_HOST_DEVICE if_mistaken<origin_mistake<Indices...>> name(Indices...) const;

#define COALESCE_DETAIL_POINTER(name, operation, qualifier)                                                    \
  template <class... Indices, if_fine<address_mistake<op::operation, 0, Indices...>> = 0>                      \
  [[nodiscard]] COALESCE_DETAIL_INLINE auto name(Indices... indices) const {                                   \
    const auto found = locator_for<checks, Indices...>::locate(frame, start, indices...);                      \
    using pointer = qualifier typename decltype(found)::value_type*;                                           \
    char* const address = found.any_address();                                                                 \
    return reinterpret_cast<pointer>(frame.passes() ? address : nullptr);                                      \
  }                                                                                                            \
  template <class... Indices>                                                                                  \
  COALESCE_HOST_DEVICE pointer_rejection<address_mistake<op::operation, 0, Indices...>, qualifier moved> name( \
      Indices...) const;

#define COALESCE_DETAIL_MATRICES(name, operation, transposed, Register)                                      \
  template <int Count, class... Indices, if_fine<address_mistake<op::operation, Count, Indices...>> = 0>     \
  COALESCE_DETAIL_INLINE auto name(Register(&registers)[Count], Indices... indices) const {                  \
    const auto found = locator_for<checks, Indices...>::locate(frame, start, indices...);                    \
    if (frame.passes()) move_matrices<transposed>(registers, found.address());                               \
    return typename decltype(found)::template described<op::operation, Count>{};                             \
  }                                                                                                          \
  template <int Count, class... Indices>                                                                     \
  COALESCE_HOST_DEVICE rejection<address_mistake<op::operation, Count, Indices...>> name(Register(&)[Count], \
                                                                                         Indices...) const;
  // NOLINTEND(bugprone-macro-parentheses)

  /// Sets the leading indices: `tiles.slice(k % 2_c)` is one stage of a double buffer.
  COALESCE_DETAIL_ORIGIN(slice, true)
  /// Moves the origin: `matrix.window(top, left)(y, x)` is `matrix(top + y, left + x)`.
  COALESCE_DETAIL_ORIGIN(window, false)

  /// An address for inline PTX or a cache hint, checked as that operation. Null in a thread that fails the guard.
  COALESCE_DETAIL_POINTER(load_pointer, load, const)
  COALESCE_DETAIL_POINTER(store_pointer, store, )

  /// One register for each matrix. Lanes 8m to 8m + 7 give the indices of the rows of matrix m. Each returns its
  /// description, for a sequence.
  COALESCE_DETAIL_MATRICES(load_matrix, load_matrix, false, unsigned)
  COALESCE_DETAIL_MATRICES(load_matrix_transposed, load_matrix, true, unsigned)
  COALESCE_DETAIL_MATRICES(store_matrix, store_matrix, false, const unsigned)
  COALESCE_DETAIL_MATRICES(store_matrix_transposed, store_matrix, true, const unsigned)

#undef COALESCE_DETAIL_ORIGIN
#undef COALESCE_DETAIL_POINTER
#undef COALESCE_DETAIL_MATRICES

  template <class Budgets, class Vector, class Condition>
  COALESCE_DETAIL_INLINE basic_view<typename Frame::template with<Budgets, Condition, Vector>, Origin> remade(
      guard<Condition> by) const {
    return {{frame.memory, frame.given, by}, start};
  }

 private:
  template <class Location>
  COALESCE_DETAIL_INLINE static typename reference_to<Location>::type refer(const Location& at) {
    return typename reference_to<Location>::type(at);
  }

  template <bool Fixes, class Indices>
  COALESCE_DETAIL_INLINE auto from(const Indices& indices) const {
    constexpr std::size_t given = Origin::fixed + Indices::size;
    constexpr std::size_t known = decltype(start.start)::size;
    auto moved = start.template moved_by<(given > known ? given : known)>(indices);
    return basic_view<Frame, origin<Fixes ? given : Origin::fixed, decltype(moved)>>{frame, {moved}};
  }
};

}  // namespace coalescing::detail::views

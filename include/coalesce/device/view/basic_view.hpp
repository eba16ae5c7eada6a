// The view itself. Each member that can be refused has a twin, so that the error stands at the kernel's line.
#pragma once

#include <coalesce/device/view/matrices.hpp>
#include <coalesce/device/view/reference.hpp>
#include <coalesce/index/evaluate.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

/// Where a view's indices start: the first `Fixed` coordinates are set, and the rest of `Start` is added to.
template <std::size_t Fixed = 0, class Start = pack<>>
struct origin {
  static constexpr std::size_t fixed = Fixed;
  Start start;

  /// The first `Count` coordinates and steps, with these arguments taken in.
  template <std::size_t Count, class Arguments>
  COALESCE_DETAIL_INLINE auto moved_by(const Arguments& arguments) const {
    return moved_by(arguments, mp::make_index_sequence<Count>{});
  }

 private:
  template <class Arguments, std::size_t... Positions>
  COALESCE_DETAIL_INLINE auto moved_by([[maybe_unused]] const Arguments& arguments,
                                       mp::index_sequence<Positions...> /*all*/) const {
    return pack_of(one<Positions>(arguments)...);
  }

  template <std::size_t Position, class Arguments>
  COALESCE_DETAIL_INLINE auto one([[maybe_unused]] const Arguments& arguments) const {
    if constexpr (Position < Fixed || Position >= Fixed + Arguments::size) {
      return item_at<Position>(start);
    } else if constexpr (Position >= Start::size || is_field<mp::mp_at_c<Arguments, Position - Fixed>>) {
      return item_at<Position - Fixed>(arguments);
    } else {
      return item_at<Position>(start) + item_at<Position - Fixed>(arguments);
    }
  }
};

/// The arguments of `slice` or `window`, for the coordinates from `First` on. A plain integer's type names its
/// coordinate, so that what one extent says of its index is never taken for another.
template <bool Checked, std::size_t First, class Positions, class... Indices>
struct origin_steps;
template <bool Checked, std::size_t First, std::size_t... Positions, class... Indices>
struct origin_steps<Checked, First, mp::index_sequence<Positions...>, Indices...> {
  using mistake = first_mistake<unless<!is_field<Indices>, why::not_an_index_expression<Indices>>...,
                                typename step_at<Checked, First + Positions, Indices>::mistake...>;

  COALESCE_DETAIL_INLINE static auto of(const Indices&... indices) {
    return pack_of(step_at<Checked, First + Positions, Indices>::from(indices)...);
  }
};

/// What a call wants of a location.
enum class purpose { reference, pointer };

/// Turns the arguments of a call into a location.
template <class Frame, class Origin, bool Checked, class Positions, class... Arguments>
struct locator;
template <class Frame, class Origin, bool Checked, std::size_t... Positions, class... Arguments>
struct locator<Frame, Origin, Checked, mp::index_sequence<Positions...>, Arguments...> {
  COALESCE_DETAIL_INLINE static auto place(const Origin& from, const Arguments&... arguments) {
    return from.template moved_by<Origin::fixed + sizeof...(Arguments)>(
        pack_of(step_at<Checked, Origin::fixed + Positions, Arguments>::from(arguments)...));
  }

  COALESCE_DETAIL_INLINE static auto locate(const Frame& frame, const Origin& from, const Arguments&... arguments) {
    return at(frame, place(from, arguments...));
  }

  template <purpose Purpose, op Op, int Matrices>
  static constexpr auto find_mistake() {
    using bad_argument = first_mistake<typename step_at<Checked, Positions, Arguments>::mistake...>;
    if constexpr (!is_fine<bad_argument>) {
      return first_mistake_of<bad_argument>{};
    } else {
      return find_mistake_at<Purpose, Op, Matrices>(
          mp::mp_identity<decltype(place(some<Origin>(), some<Arguments>()...))>{});
    }
  }

 private:
  template <class... Steps>
  COALESCE_DETAIL_INLINE static location<Frame, Checked, Steps...> at(const Frame& frame, const pack<Steps...>& steps) {
    const location<Frame, Checked, Steps...> found{frame, steps};
    found.verify();
    return found;
  }

  template <purpose Purpose, op Op, int Matrices, class... Steps>
  static constexpr auto find_mistake_at(mp::mp_identity<pack<Steps...>> /*place*/) {
    using found = location<Frame, Checked, Steps...>;
    if constexpr (!is_fine<place_mistake<typename Frame::buffer, Steps...>>) {
      return first_mistake_of<place_mistake<typename Frame::buffer, Steps...>>{};
    } else if constexpr (Purpose == purpose::reference) {
      return find_reference_mistake<found>();
    } else if constexpr (!is_fine<typename location_mistake<found>::type> || found::is_split) {
      return first_mistake_of<typename location_mistake<found>::type, why::a_split_record_has_no_address>{};
    } else {
      return access_refusal<found, Op, void, Matrices>{};
    }
  }
};

template <class Frame, class Origin = origin<>>
class basic_view {
  using traits = typename Frame::buffer::traits;
  static constexpr bool checks = !Frame::on_host;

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
  using origin_for = origin_steps<checks, Origin::fixed, mp::index_sequence_for<Indices...>, Indices...>;
  template <class... Indices>
  using origin_mistake = first_mistake<
      typename origin_for<Indices...>::mistake,
      unless<Origin::fixed + sizeof...(Indices) <= traits::rank,
             why::wrong_number_of_indices<why::given<Origin::fixed + sizeof...(Indices)>, why::needs<traits::rank>>>>;
  template <class Condition>
  using condition_mistake =
      first_mistake<operand_mistake<Condition>, missing_values<typename Frame::given_type, Condition>>;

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
  /// After an error in an index, nvcc would add that no overload matches. It is never defined.
  COALESCE_HOST_DEVICE float& operator()(...) const;

  /// The way out for one access: nothing is proved, and plain integers will do as indices.
  template <class... Indices, if_fine<reference_mistake<false, Indices...>> = 0>
  COALESCE_DETAIL_INLINE auto unchecked(Indices... indices) const {
    return refer(locator_for<false, Indices...>::locate(frame, start, indices...));
  }
  template <class... Indices>
  COALESCE_HOST_DEVICE rejection<reference_mistake<false, Indices...>> unchecked(Indices...) const;

  /// Only threads that meet the condition take part. The others read zeros and write nothing.
  template <class Condition, if_fine<condition_mistake<Condition>> = 0>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto when(Condition condition) const {
    const auto test = operand_of<Condition>::from(condition);
    if (frame.passes()) verify_values<typename Frame::launch>(frame.given, test);
    return when(
        guard<operand<Condition>>{test, frame.passes() && value_in<typename Frame::launch>(test, frame.given) != 0});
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

  /// The same view with these budgets instead of its own.
  template <class... Budgets, if_fine<first_mistake<typename budget_mistake<Budgets>::type...>> = 0>
  [[nodiscard]] COALESCE_DETAIL_INLINE auto with(Budgets... /*budgets*/) const {
    return remade<mp::mp_list<Budgets...>, typename Frame::vector>(frame.guard);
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

#define COALESCE_DETAIL_POINTER(name, operation, qualifier)                               \
  template <class... Indices, if_fine<address_mistake<op::operation, 0, Indices...>> = 0> \
  [[nodiscard]] COALESCE_DETAIL_INLINE auto name(Indices... indices) const {              \
    const auto at = locator_for<checks, Indices...>::locate(frame, start, indices...);    \
    using pointer = qualifier typename decltype(at)::value_type*;                         \
    return frame.passes() ? reinterpret_cast<pointer>(at.address()) : nullptr;            \
  }                                                                                       \
  template <class... Indices>                                                             \
  COALESCE_HOST_DEVICE if_mistaken<address_mistake<op::operation, 0, Indices...>> name(Indices...) const;

#define COALESCE_DETAIL_MATRICES(name, operation, transposed, Register)                                      \
  template <int Count, class... Indices, if_fine<address_mistake<op::operation, Count, Indices...>> = 0>     \
  COALESCE_DETAIL_INLINE void name(Register(&registers)[Count], Indices... indices) const {                  \
    const auto at = locator_for<checks, Indices...>::locate(frame, start, indices...);                       \
    if (frame.passes()) move_matrices<transposed>(registers, at.address());                                  \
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

  /// One register for each matrix. Lanes 8m to 8m + 7 give the indices of the rows of matrix m.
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

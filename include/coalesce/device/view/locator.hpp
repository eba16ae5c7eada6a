// From the arguments of a call on a view, and the view's slices and windows, to a location.
#pragma once

#include <coalesce/device/view/reference.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

/// A view's origin: the first `Fixed` coordinates are fixed, and the rest of `Start` are offsets added to the indices.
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

/// The arguments of `slice` or `window`, for the coordinates from `First` on. Each plain integer gets a type that names
/// its coordinate, so that the bound from one extent is never applied to another index.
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
enum class purpose { reference, pointer, place };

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
    } else if constexpr (Purpose == purpose::place) {
      return first_mistake_of<>{};
    } else {
      return access_refusal<found, Op, void, Matrices>{};
    }
  }
};

}  // namespace coalescing::detail::views

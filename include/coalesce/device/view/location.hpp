// A view's memory with indices: the access that it is to the analysis, its address, and moving values through it.
#pragma once

#include <coalesce/device/view/memory.hpp>
#include <coalesce/device/view/settings.hpp>
#include <coalesce/device/view/vectors.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

/// A view's state, except for its origin. `Vector` is the type that one access moves, or `void` for the element type.
template <class Buffer, class Memory, class Given, class Budgets, class Condition = always, class Vector = void>
struct frame {
  using buffer = Buffer;
  using given_type = Given;
  using memory_type = Memory;
  using stated = mp::mp_rename<Given, settings>;
  using launch = typename stated::launch;
  using budgets = Budgets;
  using condition = Condition;
  using vector = Vector;
  /// A host view has no block, and checks nothing.
  static constexpr bool on_host = std::is_same_v<typename launch::blocks, block_shapes<>>;
  template <class NewBudgets, class NewCondition, class NewVector>
  using with = frame<Buffer, Memory, Given, NewBudgets, NewCondition, NewVector>;

  Memory memory;
  Given given;
  views::guard<Condition> guard;

  COALESCE_DETAIL_INLINE bool passes() const { return std::is_same_v<Condition, always> || guard.passes; }
};

template <class Step>
struct as_described : without_values<Step> {};
template <auto Pointer>
struct as_described<field_tag<Pointer>> {
  using type = field_tag<Pointer>;
};

template <class Targets>
using all_as_stated = mp::mp_transform<as_stated, Targets>;

template <class Known, class Coordinate, class Extent>
using within_extent =
    limit<Coordinate, 0, std::is_same_v<Extent, number<unbounded>> ? infinity : range_of<Extent, Known>.high - 1>;

template <class Frame, bool Checked, class... Arguments>
struct location;

/// How a location's address is computed, from the view's values, then its own arguments, then the memory's pointers.
template <class Location, class Axes = mp::make_index_sequence<Location::traits::rank>,
          class Steps = mp::make_index_sequence<length_of<typename Location::place::steps>>>
struct addressing;
template <class Frame, bool Checked, class... Arguments, std::size_t... Axes, std::size_t... Steps>
struct addressing<location<Frame, Checked, Arguments...>, mp::index_sequence<Axes...>, mp::index_sequence<Steps...>> {
  using traits = typename Frame::buffer::traits;
  using given = typename Frame::given_type;
  using memory = typename Frame::memory_type;
  template <std::size_t Position>
  using argument = mp::mp_at_c<mp::mp_list<Arguments...>, Position>;
  template <std::size_t Position>
  using kept = stored<argument<Position>, given::size + Position>;

  using which = typename memory::template pointer_for<traits, kept<traits::rank + Steps>...>;
  using bytes = typename memory::template bytes_to<traits, decltype(traits::offset(kept<Axes>{}...)),
                                                   kept<traits::rank + Steps>...>;

  // A thread that uses the address has passed the guard and is in bounds, which often keeps an index within 32 bits.
  // Accesses that need neither fact omit them, so that they share template instantiations.
  using stated = typename known_given<typename Frame::launch, given>::type;
  using facts = std::conditional_t<
      is_simple<bytes, stated>, stated,
      mp::mp_append<stated,
                    mp::mp_list<within_extent<stated, argument<Axes>, mp::mp_at_c<typename traits::extents, Axes>>...>,
                    typename limits_from<typename Frame::condition, typename Frame::launch>::type>>;
  using steps = address_plan<plan_for<facts, given, which>, decltype(find_subscripts<facts, given, bytes>()),
                             given::size + sizeof...(Arguments)>;
};

/// `Arguments` are the buffer's coordinates and then a path; `place_mistake` has accepted them.
template <class Frame, bool Checked, class... Arguments>
struct location {
  using frame_type = Frame;
  using buffer = typename Frame::buffer;
  using traits = typename buffer::traits;
  using launch = typename Frame::launch;
  using place = place_of<buffer, Arguments...>;
  using target = typename place::path::type;
  static constexpr bool checked = Checked;
  static constexpr bool is_vector = !std::is_void_v<typename Frame::vector>;
  using value_type = std::conditional_t<is_vector, typename Frame::vector, target>;
  /// Whether the target lies in several places.
  static constexpr bool is_split = traits::arrangement::splits && (is_record<target> || std::is_array_v<target>);

  using targets = typename Frame::stated::targets;
  using described_place = place_of<buffer, typename as_described<Arguments>::type...>;
  using described_guard = typename without_values<typename Frame::condition>::type;
  template <op Op, int Matrices = 0, integer Width = is_vector && !is_matrix(Op) ? integer{sizeof(value_type)} : 0>
  using described = access<site<Op, described_place, Matrices>, Width, described_guard, typename launch::blocks,
                           typename launch::grid, mp::mp_eval_if_c<!is_atomic(Op), targets, all_as_stated, targets>>;

  Frame frame;
  pack<Arguments...> arguments;

  template <class Step>
  COALESCE_DETAIL_INLINE location<Frame, Checked, Arguments..., Step> then(Step step) const {
    return {frame, with_one_more(step, positions{})};
  }

  /// Only for a thread that passes the guard: for others, the arithmetic need not even be defined.
  COALESCE_DETAIL_INLINE char* address() const { return address(positions{}); }

  /// Safe in any thread. One that fails the guard gets an address that it must not use. Device code avoids the branch
  /// if it can, so that the compiler can hoist the thread's part out of a loop.
  COALESCE_DETAIL_INLINE char* any_address() const {
#ifdef __CUDA_ARCH__
    if constexpr (!may_fault<typename addressing<location>::bytes> && is_number<typename addressing<location>::which>)
      return address();
    else
#endif
      return frame.passes() ? address() : nullptr;
  }

  /// A thread that fails the guard reads zeros and writes nothing.
  template <class Value = value_type>
  COALESCE_DETAIL_INLINE Value read() const {
    Value value = blank<Value>();
    if (frame.passes()) move<true>(value);
    return value;
  }
  COALESCE_DETAIL_INLINE void write(const value_type& value) const {
    if (frame.passes()) move<false>(value);
  }

  COALESCE_DETAIL_INLINE void verify() const {
    if constexpr (verifies_each_use || (verifies && (is_verified_on_use<Arguments> || ...))) {
      if (frame.passes()) verify(positions{});
    }
  }

  template <bool Reads, class Value>
  COALESCE_DETAIL_INLINE void move(Value& value) const {
    if constexpr (std::is_array_v<Value>) {
      move_elements<Reads>(value, mp::make_index_sequence<std::extent_v<Value>>{});
    } else if constexpr (is_split) {
      move_members<Reads>(value, member_list<target>{});
    } else if constexpr (is_vector && Reads) {
      load_vector(value, address());
    } else if constexpr (is_vector) {
      store_vector(address(), value);
    } else if constexpr (Reads) {
      value = *reinterpret_cast<const target*>(address());
    } else {
      *reinterpret_cast<target*>(address()) = value;
    }
  }

 private:
  using positions = mp::index_sequence_for<Arguments...>;

  template <class Step, std::size_t... Positions>
  COALESCE_DETAIL_INLINE auto with_one_more(Step step, mp::index_sequence<Positions...> /*all*/) const {
    return pack_of(item_at<Positions>(arguments)..., step);
  }

  template <std::size_t... Positions>
  COALESCE_DETAIL_INLINE char* address(mp::index_sequence<Positions...> /*all*/) const {
    return views::run<typename addressing<location>::steps>(frame.given, item_at<Positions>(arguments)...,
                                                            frame.memory);
  }

  template <bool Reads, class Array, std::size_t... Indices>
  COALESCE_DETAIL_INLINE void move_elements(Array& array, mp::index_sequence<Indices...> /*all*/) const {
    (then(number<Indices>{}).template move<Reads>(array[Indices]), ...);
  }

  template <bool Reads, class Record, auto... Pointers>
  COALESCE_DETAIL_INLINE void move_members(Record& record, mp::mp_list<member<Pointers>...> /*all*/) const {
    (then(field_tag<Pointers>{}).template move<Reads>(record.*Pointers), ...);
  }

  template <std::size_t... Positions>
  COALESCE_DETAIL_INLINE void verify(mp::index_sequence<Positions...> /*all*/) const {
    if constexpr (verifies_each_use) {
      verify_values<launch>(frame.given, frame.guard.condition, item_at<Positions>(arguments)...);
      if constexpr (!Checked) (verify_index<Positions>(), ...);
    } else {
      verify_values<launch>(frame.given, item_at<Positions>(arguments)...);
    }
  }

  /// No proof covers an unchecked index, so it is compared with its extent, where that has a value.
  template <std::size_t Position>
  COALESCE_DETAIL_INLINE void verify_index() const {
    using index = mp::mp_at_c<mp::mp_list<Arguments...>, Position>;
    if constexpr (!is_field<index>) {
      using extent = decltype(extent_at<Position>());
      const integer value = value_in<launch>(item_at<Position>(arguments), frame.given);
      if (value < 0) broken("coalesce: the unchecked index %lld is negative\n", value);
      if constexpr (!std::is_same_v<extent, number<unbounded>> &&
                    is_fine<missing_values<typename Frame::given_type, extent>>) {
        const integer end = value_in<launch>(extent{}, frame.given);
        if (value >= end) broken("coalesce: the unchecked index %lld is outside its extent, %lld\n", value, end);
      }
    }
  }

  template <std::size_t Position>
  COALESCE_HOST_DEVICE static auto extent_at() {
    if constexpr (Position < traits::rank) {
      return mp::mp_at_c<typename traits::extents, Position>{};
    } else {
      using before = mp::mp_take_c<typename place::steps, Position - traits::rank>;
      return number<
          std::extent_v<typename mp::mp_rename<mp::mp_push_front<before, typename traits::element>, path>::type>>{};
    }
  }
};

/// What `at` gives.
template <class Location>
struct unread {
  Location at;
};

}  // namespace coalescing::detail::views

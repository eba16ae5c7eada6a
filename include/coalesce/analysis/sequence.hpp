// A kernel's accesses in order, with its barriers, waits and loops. Like an access, it is fully described by its type:
// one flat list, in which a loop is a pair of marks. Each access carries the launch, and the counters of the loops
// around it.
#pragma once

#include <coalesce/analysis/access.hpp>
#include <coalesce/engine/race/mark.hpp>
#include <coalesce/layout/notes.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class> struct not_an_access_a_barrier_or_a_sequence;
template <class> struct repeated_takes_a_loop_or_a_range;
struct storing_takes_a_constant_or_a_size_and_then_a_store;
struct wait_copies_takes_a_count_from_0_up;
// clang-format on
}  // namespace why

/// `none` stands only in a `race` that no barrier cures.
enum class barrier { none, warp, threads };

namespace detail {

template <class Symbol>
struct is_counter : std::false_type {};
template <auto Name, integer Begin, integer End, integer Step>
struct is_counter<expr<loop_tag<Name, Begin, End, Step>>> : std::true_type {};
template <auto Name, class... Bounds>
struct is_counter<expr<range_tag<Name>, Bounds...>> : std::true_type {};

/// The turns of a `loop`, and for any other counter -1.
template <class Counter>
inline constexpr integer fixed_turns = -1;
template <auto Name, integer... Bounds>
inline constexpr integer fixed_turns<expr<loop_tag<Name, Bounds...>>> = loop_tag<Name, Bounds...>::count;

using races::mark_kind;

struct any_item {
  using mistake = void;
  using accesses = mp::mp_list<>;
};

/// All that an item says but a step's access. So its name is short, and sequences share the work that is done on it.
/// `Operand` is a counter, a guard or a stored value. `Count` is a loop's `fixed_turns`, or the groups of a wait.
template <mark_kind Kind, class Operand = void, integer Count = 0, bool IsGuard = false>
struct item_shape : any_item {
  using shape = item_shape;
  using operand = Operand;
  static constexpr mark_kind kind = Kind;
  static constexpr integer count = Count;
  static constexpr bool is_guard = IsGuard;
  static constexpr bool is_control = Kind >= mark_kind::sync_warp && Kind <= mark_kind::wait;
  static constexpr bool has_condition = Kind == mark_kind::loop_begin && Count < 0 && !std::is_void_v<Operand>;
};

template <barrier Kind>
struct barrier_item : item_shape<Kind == barrier::warp ? mark_kind::sync_warp : mark_kind::sync_threads> {};

/// `Counter` is `void` for a loop that has none.
template <class Counter>
struct loop_begin : item_shape<mark_kind::loop_begin, Counter, fixed_turns<Counter>> {};
struct loop_end : item_shape<mark_kind::loop_end> {};

struct commit_item : item_shape<mark_kind::commit> {};
template <integer Pending>
struct wait_item : item_shape<mark_kind::wait, void, Pending> {
  using mistake = unless<(Pending >= 0 && Pending <= int_max), why::wait_copies_takes_a_count_from_0_up>;
};

/// A guard around barriers or waits. The steps between the two marks have it too.
template <class Condition>
struct branch_begin : item_shape<mark_kind::loop_begin, Condition, -1, true> {};
struct branch_end : item_shape<mark_kind::loop_end, void, 0, true> {};

/// The next step stores this value.
template <class Value>
struct stored_value : item_shape<mark_kind::instruction, Value> {};

using step_shape = item_shape<mark_kind::instruction>;

template <class Access, class... Budgets>
struct step_item : step_shape {
  using access = Access;
  using accesses = mp::mp_list<Access>;
  template <class Other>
  using with = step_item<Other, Budgets...>;
};

template <class Item>
using is_step = std::is_same<typename Item::shape, step_shape>;

/// Carries a mistake, which the first query about the sequence reports, as `spoiled` does for an access.
template <class Mistake>
struct mistaken_item : item_shape<mark_kind::instruction, Mistake> {
  using mistake = Mistake;
};

/// Applies `Change::of<Access>` to an item that is a step.
template <class Change, class Item>
struct changed_item {
  using type = Item;
};
template <class Change, class Access, class... Budgets>
struct changed_item<Change, step_item<Access, Budgets...>> {
  using type = step_item<typename Change::template of<Access>, Budgets...>;
};

template <class... Parts>
struct launch_change {
  using mistake = launch_mistake_in<Parts...>;
  template <class Access>
  using of = typename checked_launch<Parts...>::template onto<Access>;
};
template <class... Targets>
struct target_change {
  template <class Access>
  using of = decltype(Access{}.on(std::declval<Targets>()...));
};
template <class Condition>
struct guard_change {
  template <class Access>
  using of = typename Access::template with<both_guards<Condition, typename Access::guard>, typename Access::blocks,
                                            typename Access::grid>;
};

template <class Condition>
struct fact_change {
  template <class Access>
  using of = decltype(Access{}.given(std::declval<Condition>()));
};

template <class... Items>
struct sequence_of {
  using steps = mp::mp_append<mp::mp_list<>, kept_unless<!is_step<Items>::value, Items>...>;

  template <class Change>
  using changed = sequence_of<typename changed_item<Change, Items>::type...>;

  /// The body of a loop that may run any number of times, or not at all.
  COALESCE_HOST_DEVICE constexpr sequence_of<loop_begin<void>, Items..., loop_end> repeated() const { return {}; }

  /// The body of a loop with this counter, a `loop` or a `range`. All steps of one turn see the same value of it.
  template <class Counter>
  COALESCE_HOST_DEVICE constexpr auto repeated(Counter /*counter*/) const {
    if constexpr (is_counter<Counter>::value) {
      using plain = typename without_values<Counter>::type;
      return sequence_of<loop_begin<plain>, typename changed_item<launch_change<plain>, Items>::type..., loop_end>{};
    } else {
      return sequence_of<mistaken_item<why::repeated_takes_a_loop_or_a_range<Counter>>, Items...>{};
    }
  }

  /// A block and a grid for every step. A loop repeats the whole sequence, and the first is the outermost.
  template <class Part, class... Rest>
  COALESCE_HOST_DEVICE constexpr auto over([[maybe_unused]] Part part, [[maybe_unused]] Rest... rest) const {
    constexpr bool has_loops = (is_counter<Part>::value || ... || is_counter<Rest>::value);
    if constexpr (!has_loops || !is_fine<typename launch_change<Part, Rest...>::mistake>) {
      return changed<launch_change<Part, Rest...>>{};
    } else if constexpr (is_counter<Part>::value) {
      return over(rest...).repeated(part);
    } else {
      return changed<launch_change<Part>>{}.over(rest...);
    }
  }
  COALESCE_HOST_DEVICE constexpr sequence_of over() const { return {}; }

  template <class First, class... Rest>
  COALESCE_HOST_DEVICE constexpr changed<target_change<First, Rest...>> on(First /*target*/, Rest... /*more*/) const {
    return {};
  }

  /// A fact about the sizes, for every step.
  template <class Condition>
  COALESCE_HOST_DEVICE constexpr changed<fact_change<Condition>> given(Condition /*condition*/) const {
    return {};
  }

  /// A guard for every step, barrier and wait. It must be provably uniform across all threads that a barrier
  /// synchronizes.
  template <class Condition>
  COALESCE_HOST_DEVICE constexpr auto when(Condition /*condition*/) const {
    if constexpr (!is_fine<operand_mistake<Condition>>) {
      return sequence_of<mistaken_item<operand_mistake<Condition>>, Items...>{};
    } else if constexpr ((Items::is_control || ...)) {
      return sequence_of<branch_begin<typename without_values<operand_type<Condition>>::type>,
                         typename changed_item<guard_change<operand_type<Condition>>, Items>::type..., branch_end>{};
    } else {
      return changed<guard_change<operand_type<Condition>>>{};
    }
  }
};

template <class Type>
inline constexpr bool is_sequence = false;
template <class... Items>
inline constexpr bool is_sequence<sequence_of<Items...>> = true;

template <class Part>
struct items_of {
  using type = mp::mp_list<mp::mp_if_c<std::is_base_of_v<any_item, Part>, Part,
                                       mistaken_item<why::not_an_access_a_barrier_or_a_sequence<Part>>>>;
};
template <class Site, integer Width, class... Rest>
struct items_of<access<Site, Width, Rest...>> {
  using type = mp::mp_list<step_item<access<Site, Width, Rest...>>>;
};
template <class... Items>
struct items_of<sequence_of<Items...>> {
  using type = mp::mp_list<Items...>;
};

template <class... Parts>
using sequence_from = mp::mp_append<sequence_of<>, typename items_of<Parts>::type...>;

template <class Sequence>
inline constexpr bool is_one_store = false;
template <class Access, class... Budgets>
inline constexpr bool is_one_store<sequence_of<step_item<Access, Budgets...>>> = Access::site::operation == op::store;

template <class Step>
using access_of = typename Step::access;
template <class... Items>
mp::mp_append<mp::mp_list<>, typename Items::accesses...> list_accesses(sequence_of<Items...>);
template <class Sequence>
using accesses_of = decltype(list_accesses(Sequence{}));

template <class Place>
struct buffer_at;
template <class Buffer, class... Rest>
struct buffer_at<place<Buffer, Rest...>> {
  using type = Buffer;
};
template <class Access>
using memory_at = typename memory_of<typename buffer_at<typename Access::site::place>::type>::type;

}  // namespace detail

/// `__syncthreads()` and `__syncwarp()`.
inline constexpr detail::barrier_item<barrier::threads> sync_threads{};
inline constexpr detail::barrier_item<barrier::warp> sync_warp{};

/// `cp.async.commit_group`: the thread's copies since its last commit become one group, which may be empty.
inline constexpr detail::commit_item commit_copies{};
/// `cp.async.wait_group`: all but the thread's latest `Pending` groups have landed. Other threads see them only after a
/// barrier.
template <long long Pending>
inline constexpr detail::wait_item<Pending> wait_copies{};

/// Accesses, barriers, waits and other sequences, in the order in which each thread runs them.
template <class... Parts>
COALESCE_HOST_DEVICE constexpr detail::sequence_from<Parts...> sequence(Parts... /*parts*/) {
  return {};
}

/// A store of one value by all threads, such as a flag's `1_c`. Stores of the same value and type do not race.
template <class Value, class Store>
COALESCE_HOST_DEVICE constexpr auto storing(Value /*value*/, Store /*store*/) {
  using namespace detail;
  using value = operand_or<Value, void>;
  using store = sequence_from<Store>;
  if constexpr (is_of_sizes<value, builtin::grid_dim_z> && is_one_store<store>) {
    return mp::mp_push_front<store, stored_value<typename without_values<value>::type>>{};
  } else {
    return sequence_of<mistaken_item<why::storing_takes_a_constant_or_a_size_and_then_a_store>>{};
  }
}

/// A step of a sequence with budgets of its own, in place of those that `check` is given.
template <class Access, class... Budgets>
COALESCE_HOST_DEVICE constexpr detail::mp::mp_if_c<
    detail::is_access<Access>, detail::sequence_of<detail::step_item<Access, Budgets...>>,
    detail::sequence_of<detail::mistaken_item<why::not_an_access<Access>>>>
within(Access /*access*/, Budgets... /*budgets*/) {
  return {};
}

}  // namespace coalescing

// An access: an instruction at a place, with a width, a guard, a launch and targets. It is all in the type.
#pragma once

#include <coalesce/analysis/atomics.hpp>
#include <coalesce/analysis/launch.hpp>
#include <coalesce/analysis/target_list.hpp>
#include <coalesce/index/lowering.hpp>
#include <coalesce/layout/place.hpp>

namespace coalescing {
namespace detail {

/// `OtherEnd` is the second place of a copy, or `void`. A copy that fills with zeros has a `Predicate`: lanes that fail
/// it read nothing, but still write.
template <op Op, class Place, int Matrices = 0, class OtherEnd = void, class Predicate = void>
struct site {
  static constexpr op operation = Op;
  static constexpr int matrices = Matrices;
  using place = Place;
  using other_end = OtherEnd;
  using predicate = Predicate;
};

using always = number<1>;

template <class Guard, class More>
using both_guards =
    mp::mp_if_c<std::is_same_v<Guard, always>, More, expr<operation_tag<operation::logical_and>, Guard, More>>;

template <class Site, integer Width = 0, class Guard = always, class Blocks = block_shapes<>, class Grid = no_grid,
          class Targets = default_targets>
struct access;

/// An access that carries a mistake in its guard, which the first query reports. Failing at once, in the middle of a
/// chain of calls, would cause a second error at the next call.
template <class Access, class Mistake>
using spoiled = typename Access::template with<both_guards<typename Access::guard, expr<mistaken_tag<Mistake>>>,
                                               typename Access::blocks, typename Access::grid>;

/// The arguments of `over`, each of which changes an access's block, its grid or, for an expression whose loops repeat
/// the access, its guard. This does not depend on the access, so all accesses with one launch share it.
template <class... Parts>
struct launch_from {
  template <class Access, class Guard = typename Access::guard, class Blocks = typename Access::blocks,
            class Grid = typename Access::grid>
  using onto = typename Access::template with<Guard, Blocks, Grid>;
};
template <class Part, class... Rest>
struct launch_from<Part, Rest...> {
  template <class Access, class Guard = typename Access::guard, class Blocks = typename Access::blocks,
            class Grid = typename Access::grid>
  using onto = typename launch_from<Rest...>::template onto<
      Access, mp::mp_if_c<is_expression<Part> && !is_number<Part>, both_guards<Guard, expr<mention_tag, Part>>, Guard>,
      mp::mp_if_c<is_block<Part>::value, Part, Blocks>,
      typename without_values<mp::mp_if_c<is_grid<Part>::value, Part, Grid>>::type>;
};

template <class Access, class... Parts>
using launched = typename launch_from<Parts...>::template onto<Access>;

template <class Mistake>
struct failed_launch {
  template <class Access>
  using onto = spoiled<Access, Mistake>;
};

template <class... Parts>
struct checked_launch : mp::mp_if_c<is_fine<launch_mistake_in<Parts...>>, launch_from<Parts...>,
                                    failed_launch<launch_mistake_in<Parts...>>> {};

template <class Bytes>
using width_mistake = unless<is_number<operand_or<Bytes, void>>, why::width_must_be_a_constant_such_as_16_c>;

template <class Site, integer Width, class Guard, class Blocks, class Grid, class Targets>
struct access {
  using site = Site;
  using guard = Guard;
  using blocks = Blocks;
  using grid = Grid;
  using targets = Targets;
  static constexpr integer stated_width = Width;  // 0 if the element decides

  template <class NewGuard, class NewBlocks, class NewGrid>
  using with = access<Site, Width, NewGuard, NewBlocks, NewGrid, Targets>;
  template <class NewSite>
  using at = access<NewSite, Width, Guard, Blocks, Grid, Targets>;

  /// The bytes that each lane moves in one instruction. More than an element makes a vector of neighbours.
  template <class Bytes>
  COALESCE_HOST_DEVICE constexpr auto width(Bytes /*bytes*/) const {
    if constexpr (is_fine<width_mistake<Bytes>>) {
      constexpr integer bytes = value_of<operand_type<Bytes>>;
      return access<Site, (bytes == 0 ? -1 : bytes), Guard, Blocks, Grid, Targets>{};
    } else {
      return spoiled<access, width_mistake<Bytes>>{};
    }
  }

  /// Only lanes that pass take part. Several guards must all hold.
  template <class Condition>
  COALESCE_HOST_DEVICE constexpr auto when(Condition /*condition*/) const {
    if constexpr (!is_fine<operand_mistake<Condition>>) {
      return spoiled<access, operand_mistake<Condition>>{};
    } else if constexpr (std::is_void_v<typename Site::predicate>) {
      return with<both_guards<Guard, operand_type<Condition>>, Blocks, Grid>{};
    } else {
      return at<detail::site<Site::operation, typename Site::place, 0, typename Site::other_end,
                             both_guards<typename Site::predicate, operand_type<Condition>>>>{};
    }
  }

  /// A fact that relates the sizes, such as `rows * columns <= limit`. The proof assumes it, and `verify` checks it.
  template <class Condition>
  COALESCE_HOST_DEVICE constexpr auto given(Condition /*condition*/) const {
    if constexpr (is_fine<fact_mistake_in<Condition>>) {
      return with<both_guards<Guard, stated_fact<Condition>>, Blocks, Grid>{};
    } else {
      return spoiled<access, fact_mistake_in<Condition>>{};
    }
  }

  /// Sets the block, the grid, and any loops that repeat the access but do not occur in its index.
  template <class... Parts>
  COALESCE_HOST_DEVICE constexpr auto over(Parts... /*parts*/) const {
    return typename checked_launch<Parts...>::template onto<access>{};
  }

  /// The GPUs whose rules apply, instead of those being compiled for. Every answer covers all of them.
  template <class First, class... Rest>
  COALESCE_HOST_DEVICE constexpr auto on(First /*target*/, Rest... /*more*/) const {
    using mistake = typename target_list<First, Rest...>::mistake;
    if constexpr (is_fine<mistake>) {
      return access<Site, Width, Guard, Blocks, Grid, typename target_list<First, Rest...>::type>{};
    } else {
      return spoiled<access, mistake>{};
    }
  }
};

/// After an error in an argument, nvcc would add that no overload matches. So each function that takes a description
/// has a catch-all overload. It is never defined, so it cannot produce a false answer.
struct after_an_error {
  COALESCE_HOST_DEVICE after_an_error width(...) const;
  COALESCE_HOST_DEVICE after_an_error when(...) const;
  COALESCE_HOST_DEVICE after_an_error given(...) const;
  COALESCE_HOST_DEVICE after_an_error over(...) const;
  COALESCE_HOST_DEVICE after_an_error on(...) const;
};

template <class Type>
inline constexpr bool is_access = false;
template <class Site, integer Width, class... Rest>
inline constexpr bool is_access<access<Site, Width, Rest...>> = true;

/// An access's coordinates, the steps of its path, and its guard, as an `mp_list`.
template <class Access, class Place = typename Access::site::place>
using expressions_of =
    mp::mp_push_back<mp::mp_append<typename Place::coordinates, typename Place::steps>, typename Access::guard>;

template <op Op, int Matrices, class Buffer, class... Arguments>
struct describe_access {
  using place = place_of<Buffer, typename step_of<Arguments>::type...>;
  using type = access<
      site<op_on<Op, std::remove_all_extents_t<typename place::path::type>, Buffer::traits::space>, place, Matrices>>;
};

template <op Op, int Matrices, class Buffer, bool = is_buffer<Buffer>>
struct operation_mistake : first_mistake_of<> {};
template <op Op, int Matrices, class Buffer>
struct operation_mistake<Op, Matrices, Buffer, true>
    : first_mistake_of<
          unless<Op == op::load || Op == op::load_matrix || Buffer::traits::space != space::constant,
                 why::constant_memory_is_read_only>,
          unless<Op == op::load || Op == op::load_matrix || !Buffer::traits::is_const, why::store_to_a_const_buffer>,
          unless<!is_matrix(Op) || is_matrix_count(Matrices), why::matrices_must_be_1_2_or_4>> {};

template <op Op, int Matrices, class Buffer, class... Arguments>
using access_mistake =
    first_mistake<place_mistake<Buffer, Arguments...>, typename operation_mistake<Op, Matrices, Buffer>::type>;

/// Has either a `type` or a `mistake`. A signature that names a class costs half as much as one that names aliases.
template <class Mistake, class Description>
struct described_or {
  using mistake = Mistake;
};
template <class Description>
struct described_or<void, Description> : Description {};

/// An access to a record whose COALESCE_RECORD failed. That error is already reported, so this accepts every call.
struct refused_already {
  template <class... Parts>
  COALESCE_HOST_DEVICE constexpr refused_already width(Parts... /*parts*/) const {
    return {};
  }
  template <class... Parts>
  COALESCE_HOST_DEVICE constexpr refused_already when(Parts... /*parts*/) const {
    return {};
  }
  template <class... Parts>
  COALESCE_HOST_DEVICE constexpr refused_already given(Parts... /*parts*/) const {
    return {};
  }
  template <class... Parts>
  COALESCE_HOST_DEVICE constexpr refused_already over(Parts... /*parts*/) const {
    return {};
  }
};

template <class Buffer, bool = is_buffer<Buffer>>
inline constexpr bool holds_a_refused_record = false;
template <class Buffer>
inline constexpr bool holds_a_refused_record<Buffer, true> = is_refused_record<typename Buffer::traits::element>;

template <op Op, int Matrices, class Buffer, class... Arguments>
struct access_to : mp::mp_if_c<holds_a_refused_record<Buffer>, mp::mp_identity<refused_already>,
                               described_or<access_mistake<Op, Matrices, Buffer, Arguments...>,
                                            describe_access<Op, Matrices, Buffer, Arguments...>>> {};

template <op Op, class To, class From>
struct describe_copy {
  using mistake = why::copy_async_takes_a_bare_shared_store_and_a_bare_global_load;
};
template <op Op, class To, class From>
struct describe_copy<Op, access<site<op::store, To>>, access<site<op::load, From>>>
    : mp::mp_if_c<To::traits::space == space::shared && From::traits::space == space::global,
                  mp::mp_identity<access<site<Op, To, 0, From>>>, describe_copy<Op, void, void>> {};

template <class Access>
inline constexpr bool has_two_ends = !std::is_same_v<typename Access::site::other_end, void>;

/// The same copy, seen from its other end.
template <class Access, class Site, class Predicate = typename Site::predicate>
using with_ends_swapped =
    typename Access::template at<site<Site::operation, typename Site::other_end, 0, typename Site::place>>::
        template with<mp::mp_if_c<std::is_void_v<Predicate> || std::is_same_v<Predicate, always>,
                                  typename Access::guard, both_guards<typename Access::guard, Predicate>>,
                      typename Access::blocks, typename Access::grid>;
template <class Access>
using other_end_of = with_ends_swapped<Access, typename Access::site>;

/// The far end of a copy, and any other access itself.
template <bool IsCopy>
struct far_end {
  template <class Access>
  using of = Access;
};
template <>
struct far_end<true> {
  template <class Access>
  using of = other_end_of<Access>;
};
template <class Access>
using far_end_of = typename far_end<has_two_ends<Access>>::template of<Access>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and template parameter lists
#define COALESCE_DETAIL_ACCESS(name, matrices, ...)                                                           \
  template <__VA_ARGS__, class... Place>                                                                      \
  COALESCE_HOST_DEVICE constexpr typename detail::access_to<op::name, matrices, Buffer, Place...>::type name( \
      Place...) {                                                                                             \
    return {};                                                                                                \
  }                                                                                                           \
  template <__VA_ARGS__, class... Place,                                                                      \
            class Why = typename detail::access_to<op::name, matrices, Buffer, Place...>::mistake>            \
  COALESCE_HOST_DEVICE Why name(Place...);                                                                    \
  template <__VA_ARGS__>                                                                                      \
  COALESCE_HOST_DEVICE detail::after_an_error name(...);

#define COALESCE_DETAIL_COPY(name)                                                                         \
  template <class To, class From>                                                                          \
  COALESCE_HOST_DEVICE constexpr typename detail::describe_copy<op::name, To, From>::type name(To, From) { \
    return {};                                                                                             \
  }                                                                                                        \
  template <class To, class From, class Why = typename detail::describe_copy<op::name, To, From>::mistake> \
  COALESCE_HOST_DEVICE Why name(To, From);                                                                 \
  COALESCE_HOST_DEVICE detail::after_an_error name(...);
// NOLINTEND(bugprone-macro-parentheses)

// Each takes the buffer's indices, and then a path of fields and array indices.
COALESCE_DETAIL_ACCESS(load, 0, class Buffer)
COALESCE_DETAIL_ACCESS(store, 0, class Buffer)
/// An atomic whose result is used. On floating-point elements it is an add; on 64-bit ones in shared memory, an
/// exchange.
COALESCE_DETAIL_ACCESS(atomic, 0, class Buffer)
/// An atomic whose result is unused.
COALESCE_DETAIL_ACCESS(reduction, 0, class Buffer)
/// `atomicAdd(p, 1)` with its result unused, as in a histogram.
COALESCE_DETAIL_ACCESS(increment, 0, class Buffer)
/// `ldmatrix` and `stmatrix`: lanes 8m to 8m + 7 name the 16-byte rows of matrix m.
COALESCE_DETAIL_ACCESS(load_matrix, Matrices, class Buffer, int Matrices)
COALESCE_DETAIL_ACCESS(store_matrix, Matrices, class Buffer, int Matrices)

/// `cp.async.ca`: `copy_async(store<Tile>(...), load<Matrix>(...))`. Widths, guards and the launch follow on the copy.
COALESCE_DETAIL_COPY(copy_async)
/// `cp.async.cg`.
COALESCE_DETAIL_COPY(copy_async_past_l1)

#undef COALESCE_DETAIL_ACCESS
#undef COALESCE_DETAIL_COPY

/// The global end of a copy. The copy's own figures are those of its shared end.
template <
    class Access,
    std::enable_if_t<detail::has_two_ends<Access> && Access::site::place::traits::space == space::shared, int> = 0>
COALESCE_HOST_DEVICE constexpr detail::other_end_of<Access> source_of(Access /*copy*/) {
  return {};
}

}  // namespace coalescing

// What `check` demands of an access beyond its bounds and budgets: extents, a stated alignment under a vector, a grid
// that can be launched, rows that fit their pitch, and arithmetic that fits its type.
#pragma once

#include <coalesce/analysis/verdict.hpp>

namespace coalescing::detail {

// What the buffer's type must state.

template <class Traits>
inline constexpr bool states_its_alignment = true;
template <class Element, class... Arguments>
inline constexpr bool states_its_alignment<buffer_traits<space::global, Element, Arguments...>> =
    (is_alignment<Arguments>::value || ...);

/// The alignment that an access needs beyond its element's, if the base is only assumed to have it; else 0. A caller's
/// pointer may be a slice.
template <class Traits, integer Width>
inline constexpr integer assumed_alignment =
    !states_its_alignment<Traits> && Width > integer{alignof(typename Traits::element)} ? Width : 0;

template <class Traits, integer Width, unsigned Flags, class Extents = typename Traits::extents,
          int Unbounded = mp::mp_find<Extents, number<unbounded>>::value>
using unstated_in =
    first_mistake<unless<(Flags & wants_extents) == 0 || Unbounded == length_of<Extents>,
                         why::dimension_has_no_extent<why::dimension<Unbounded>, why::give_the_buffer_an_extent>>,
                  unless<(Flags & wants_layout) == 0 || assumed_alignment<Traits, Width> == 0,
                         why::base_must_promise<aligned_to<assumed_alignment<Traits, Width>>>>>;

// What must be proved.

template <class Pitch>
mp::mp_identity<operand_type<std::remove_cv_t<Pitch>>> find_pitch(const pitched_by<Pitch>*);
template <auto Name, class... Facts>
mp::mp_identity<size_named<Name, Facts...>> find_pitch(const pitched_bytes<Name, Facts...>*);
mp::mp_identity<void> find_pitch(const void*);

/// `void` for a layout that has no pitch.
template <class Layout, class = void>
struct pitch_of : decltype(find_pitch(static_cast<const Layout*>(nullptr))) {};
template <class Layout>
struct pitch_of<Layout, std::void_t<typename Layout::inner_layout>> : pitch_of<typename Layout::inner_layout> {};

template <class... Factors>
using product_of = decltype((... * Factors{}));

/// The sizes of a buffer whose dimensions all have extents, in the unit of its pitch.
template <class Traits, class Pitch = typename pitch_of<typename Traits::layout>::type>
struct buffer_sizes {
  using pitch = Pitch;
  using columns = mp::mp_back<typename Traits::extents>;
  using row =
      mp::mp_if_c<Traits::layout::in_bytes, product_of<columns, number<sizeof(typename Traits::element)>>, columns>;
  using elements = product_of<mp::mp_front<typename Traits::extents>, Pitch>;
};
template <class Traits>
struct buffer_sizes<Traits, void> {
  using pitch = void;
  using elements = mp::mp_apply<product_of, typename Traits::extents>;
};

template <class Traits>
inline constexpr bool has_every_extent = !mp::mp_contains<typename Traits::extents, number<unbounded>>::value;

/// The demands that are proved, as a question. `Low` and `High` are the ends of the arithmetic's type.
template <integer Low, integer High, bool Pitch>
struct asks_demands : asks<true, false> {
  static constexpr interval fits{Low, High};

  template <class Job>
  static constexpr demanded build(job& out) {
    Job::build(out);
    demanded wanted{fits};
    if constexpr (has_every_extent<typename Job::traits> && (Pitch || High == end_of_64_bits)) {
      using sizes = buffer_sizes<typename Job::traits>;
      if constexpr (High == end_of_64_bits)
        wanted.elements = lower<typename Job::symbols, typename sizes::elements>(out);
      if constexpr (Pitch) {
        wanted.row_length = lower<typename Job::symbols, typename sizes::row>(out);
        wanted.row_pitch = lower<typename Job::symbols, typename sizes::pitch>(out);
      }
    }
    return wanted;
  }
};

constexpr int count_demand_groups(demanded (*build)(job&)) {
  job task{};
  demand_list open(task, build(task));
  open.gather();
  return open.group_count();
}

template <class Job, class Question>
inline constexpr int demand_groups = count_demand_groups(&Question::template build<Job>);

/// One group of the checks that intervals leave open.
template <class Job, class Question, int Group>
struct job_of_demands {
  using access = typename Job::access;
  using question = Question;
  static constexpr base_demand demand{};

  static constexpr void build(job& out) {
    demand_list open(out, Question::template build<Job>(out));
    open.gather();
    open.keep_group(Group);
  }
};

template <class Job, class Question, int... Groups>
mp::mp_list<job_of_demands<Job, Question, Groups>...> list_groups(std::integer_sequence<int, Groups...>);

/// The answer to `asks_demands` about one group.
template <class Group>
struct verdict_on_demands : last_stage<Group, asks<true, false>> {
  using access = typename Group::access;
  using question = typename Group::question;
  static constexpr failure result = judge(verdict_on_demands::found, question::value).failure;
  static constexpr const witness& seen = verdict_on_demands::found.outside;
};

/// The first refuted group, or else the first undecided one, or else `void`. Groups after a refutation are not
/// analysed.
template <class Groups, class Doubt = void>
struct first_unmet {
  using type = Doubt;
};
template <class Next, class... Rest, class Doubt>
struct first_unmet<mp::mp_list<Next, Rest...>, Doubt>
    : mp::mp_if_c<is_refutation(failure_in_ruling(ruling_on_job<asks<true, false>, Next>)) ||
                      (ruling_on_job<asks<true, false>, Next> & has_a_flaw) != 0,
                  mp::mp_identity<verdict_on_demands<Next>>,
                  first_unmet<mp::mp_list<Rest...>,
                              mp::mp_if_c<is_fine<Doubt> && (ruling_on_job<asks<true, false>, Next> & any_failure) != 0,
                                          verdict_on_demands<Next>, Doubt>>> {};

template <class Access, class Question, class... Kinds>
first_unmet<mp::mp_append<decltype(list_groups<job_with<Access, Kinds>, Question>(
    std::make_integer_sequence<int, demand_groups<job_with<Access, Kinds>, Question>>{}))...>>
    find_unmet(mp::mp_list<Kinds...>);

template <class Access, class Plan = plan_of<Access>>
using kinds_with_demands =
    mp::mp_copy_if<typename Plan::template distinct_on<mp::mp_unique_if<typename Plan::targets, have_equal_warps>>::all,
                   has_costs>;

template <class Access>
using jobs_with_demands = jobs_with<Access, kinds_with_demands<Access>>;

/// A `verdict_on_demands` about one end of an access; `void` if they are all proved.
template <class Access, class Question, class Kinds = kinds_with_demands<Access>>
using unmet_in = typename decltype(find_unmet<Access, Question>(Kinds{}))::type;

/// What budgets demand of an access with this buffer, stated width and grid.
template <class Traits, integer Width, class Grid, class... Budgets>
struct demands_for {
  static constexpr demands all = demands_of<Traits::space, Budgets...>;
  static constexpr bool asks_pitch =
      (all.flags & wants_layout) != 0 && !is_fine<typename pitch_of<typename Traits::layout>::type>;
  static constexpr bool needs_proof =
      asks_pitch || all.steps.high != infinity || !mp::mp_empty<symbols_of<Grid>>::value;
  using question = asks_demands<all.steps.low, all.steps.high, asks_pitch>;
  using unstated = unstated_in<Traits, Width, all.flags>;
};

template <class Access, class... Budgets>
using demands_on =
    demands_for<typename Access::site::place::traits, Access::stated_width, typename Access::grid, Budgets...>;

template <class Access, class Demands>
using unmet_at = unmet_in<Access, typename Demands::question,
                          mp::mp_if_c<Demands::needs_proof, kinds_with_demands<Access>, mp::mp_list<>>>;

/// What the buffers of an access must state and do not; `void` if there is nothing.
template <class Access, class... Budgets>
using unstated_of = first_mistake<typename demands_on<Access, Budgets...>::unstated,
                                  typename demands_on<far_end_of<Access>, Budgets...>::unstated>;

/// The `verdict_on_demands` that fails, at either end; `void` if none does.
template <class Access, class... Budgets>
using unmet_of = first_mistake<unmet_at<Access, demands_on<Access, Budgets...>>,
                               unmet_at<far_end_of<Access>, demands_on<far_end_of<Access>, Budgets...>>>;

/// How `check` fails. Faults and costs are reported before demands, so that the first error is about the layout.
template <class Access, class... Budgets>
constexpr gravity gravity_of_check() {
  if constexpr (!is_fine<check_mistake<Access, Budgets...>>) {
    return gravity::fault;
  } else if constexpr (constexpr gravity own = gravity_of(failure_under<Access, Budgets...>);
                       own > gravity::unmet_demand) {
    return own;
  } else if constexpr (!is_fine<unstated_of<Access, Budgets...>>) {
    return gravity::unmet_demand;
  } else if constexpr (is_fine<unmet_of<Access, Budgets...>>) {
    return own;
  } else {
    return is_refutation(unmet_of<Access, Budgets...>::result) ? gravity::unmet_demand : gravity::doubt;
  }
}

}  // namespace coalescing::detail

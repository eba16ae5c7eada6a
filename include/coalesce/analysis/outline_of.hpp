// Builds the outline of a sequence, which is the input of the searches for races and for uninitialized reads.
#pragma once

#include <coalesce/analysis/mistakes.hpp>
#include <coalesce/analysis/sequence.hpp>
#include <coalesce/engine/race/outline.hpp>

namespace coalescing::detail {

template <class Symbol, int Id>
inline constexpr races::symbol_use use_of{races::variable_kind::loop, Id, 0, false, false};
template <auto Name, sharing Sharing, integer... Values, int Id>
inline constexpr races::symbol_use use_of<expr<value_tag<Name, Sharing, Values...>>, Id>{
    std::is_same_v<decltype(Name), hidden> ? races::variable_kind::soa_length
    : Sharing == sharing::launch           ? races::variable_kind::param
                                           : races::variable_kind::data,
    Id, lanes_sharing(Sharing), has_flag(Sharing, differs_in_block), has_flag(Sharing, differs_in_grid)};

template <std::size_t Size>
constexpr int first_true(const bool (&flags)[Size]) {
  int at = 0;
  while (!flags[at]) ++at;
  return at;
}

/// The position of a type in a list, or else the list's length. This instantiates much less than `mp_find`.
template <class Type, class List>
inline constexpr int position_in = 0;
template <class Type, class... All>
inline constexpr int position_in<Type, mp::mp_list<All...>> = first_true({std::is_same_v<Type, All>..., true});

/// The condition of a `range` or of a guard, as the `stated_guard` of a job.
template <class Shape, class Target, class Block, class Grid>
struct condition_job {
  using kind = void;
  using symbols = symbols_of<Grid, typename Shape::operand>;

  static constexpr void build(job& out) {
    rule all_lanes{};
    all_lanes.lanes = first_lanes(Target::rules.lanes);
    begin_job(out, all_lanes, Target::rules.name, Target::rules.lanes, Block::size, Grid::kind, Grid::size);
    declare_symbols(out, symbols{});
    out.stated_guard = Shape::is_guard ? out.condition(lower<symbols, typename Shape::operand>(out))
                                       : out.named[out.named_count - 1].running;
  }
};

/// What a mark needs to know of an instruction's type.
struct instruction_facts {
  op operation;
  bool is_global;
  integer variable;
  races::element_access elements;  // with a layout of 1 or 0
};

/// Takes a `job_kind`, or `void` for a condition.
template <class Kind>
struct instruction_in {
  using place = typename Kind::part;
  using traits = typename Kind::traits;
  using buffer = typename buffer_at<place>::type;
  using memory = typename memory_of<buffer>::type;
  using layout = mp::mp_list<typename traits::element, typename traits::arrangement>;
  using moved = typename place::path::type;
  static constexpr instruction_facts facts{Kind::how::operation,
                                           traits::space == space::global,
                                           identity_in<buffer>,
                                           {length_of<typename place::steps> == 0 && !traits::arrangement::splits,
                                            traits::rank, traits::fastest, sizeof(typename traits::element)}};
};
template <>
struct instruction_in<void> {
  using memory = void;
  using layout = void;
  using moved = void;
  static constexpr instruction_facts facts{};
};

/// Writes the marks of an outline's items, and then gives them their jobs.
struct outline_writer {
  races::mark* marks;
  const job* const* jobs;
  int size, item, step, stored_value, next_job;

  /// `count` is a loop's turns, or negative if they vary, or a wait's groups. `operand` numbers the item's operand, and
  /// is negative if it has none.
  constexpr void add_item(mark_kind kind, integer count, bool is_guard, int job_count, int operand) {
    const bool is_instruction = kind == mark_kind::instruction;
    for (int i = 0; i < (is_instruction ? job_count : 1); ++i) {
      races::mark& it = marks[size++];
      it.kind = kind;
      it.has_job = job_count != 0;
      it.step = is_instruction ? step : item;
      it.stored_value = stored_value;
      it.is_fixed = count >= 0;
      it.counter = is_guard || operand < 0 ? races::no_id : races::symbol_ids + operand;
      it.turns = is_guard ? 1 : it.is_fixed ? count : infinity / 2;
      it.pending = kind == mark_kind::wait ? count : 0;
    }
    stored_value = is_instruction ? operand + 1 : 0;
    step += is_instruction && operand < 0;
    ++item;
  }

  /// Numbers the types that instructions are compared by.
  template <class... Instructions, class... Uses>
  constexpr void add_jobs(Uses... named) {
    using names = mp::mp_list<typename Instructions::memory..., typename Instructions::layout...,
                              typename Instructions::moved...>;
    (add_job(named, Instructions::facts, position_in<typename Instructions::memory, names>,
             position_in<typename Instructions::layout, names>, position_in<typename Instructions::moved, names>),
     ...);
  }

  constexpr void add_job(const races::symbol_use* named, const instruction_facts& facts, int memory, int layout,
                         int moved) {
    while (!marks[next_job].has_job) ++next_job;
    races::mark& it = marks[next_job++];
    it.set_job(**jobs++, named);
    it.buffer = memory;
    it.variable = facts.variable;
    it.is_global = facts.is_global;
    it.is_async = is_copy(facts.operation);
    it.writes = it.is_async ? !it.is_global : facts.operation != op::load && facts.operation != op::load_matrix;
    it.stored_type = moved;
    it.is_atomic = is_atomic(facts.operation);
    it.by_whole_warp = is_matrix(facts.operation);
    it.elements = facts.elements;
    it.elements.layout *= 1 + layout;
  }
};

/// Describes a job's named symbols. The id of each follows from its position among `All`.
template <class All, class Named>
struct uses_of;
template <class All, class... Named>
struct uses_of<All, mp::mp_list<Named...>> {
  static constexpr races::symbol_use each[sizeof...(Named) + 1] = {
      use_of<Named, races::symbol_ids + position_in<Named, All>>..., {}};
};

/// An item's shape, and how many of the outline's jobs are its own.
template <class Shape, int Jobs>
struct outline_item {};

/// nvcc cannot value-initialize a bare array of jobs.
template <class Type, int Size>
struct outline_array {
  Type all[Size + 1];
};

/// Budgets and the spelling of a launch are not part of this type, so questions about one kernel share their searches.
template <class Block, class Items, class Jobs>
struct outline_of;
template <class Block, class... Shapes, int... Counts, class... Jobs>
struct outline_of<Block, mp::mp_list<outline_item<Shapes, Counts>...>, mp::mp_list<Jobs...>> {
  static constexpr triple block_size = Block::size;
  static constexpr int size = (0 + ... + (Shapes::kind == mark_kind::instruction ? Counts : 1));

  static constexpr void write(races::mark* marks, const job* const* jobs) {
    using symbols = mp::mp_copy_if<mp::mp_set_union<mp::mp_list<>, mp::mp_append<typename Jobs::symbols...>>, is_named>;
    using operands = mp::mp_append<symbols, mp::mp_list<typename Shapes::operand...>>;
    outline_writer out{marks, jobs, 0, 0, 0, 0, 0};
    (out.add_item(Shapes::kind, Shapes::count, Shapes::is_guard, Counts,
                  std::is_void_v<typename Shapes::operand> ? -1 : position_in<typename Shapes::operand, operands>),
     ...);
    out.add_jobs<instruction_in<typename Jobs::kind>...>(
        uses_of<symbols, mp::mp_copy_if<typename Jobs::symbols, is_named>>::each...);
  }

  /// For a search of many stages, which stores its jobs as constants.
  static constexpr auto stored() {
    const job* jobs[] = {&compiled<Jobs>..., nullptr};
    outline_array<races::mark, size> marks{};
    write(marks.all, jobs);
    return marks;
  }

  /// For one evaluation. Building the jobs there takes less time than storing them, and those that a lenient search
  /// ignores stay empty.
  static constexpr int answer(bool is_lenient, int (*question)(const races::outline&)) {
    outline_array<job, sizeof...(Jobs)> room{};
    [[maybe_unused]] job* next = room.all;
    const job* jobs[] = {
        (is_lenient && instruction_in<typename Jobs::kind>::facts.is_global ? void() : Jobs::build(*next), next++)...,
        nullptr};
    outline_array<races::mark, size> marks{};
    write(marks.all, jobs);
    return question(races::outline{marks.all, size, is_lenient});
  }
};

/// Lists the jobs of each item.
template <class Target, class Block, class Grid>
struct outline_jobs {
  template <class End, class... Parts>
  static auto of_end(mp::mp_list<Parts...>)
      -> mp::mp_if_c<End::site::place::traits::space == space::constant, mp::mp_list<>,
                     mp::mp_list<job_of<End, Parts, Target, Block>...>>;
  template <class End>
  using instructions = decltype(of_end<End>(
      typename parts_of<typename End::site::place::template at<mp::mp_list<>>, End::stated_width>::type{}));

  template <class Access, class... Budgets>
  static auto of(step_item<Access, Budgets...>*)
      -> mp::mp_append<instructions<Access>,
                       mp::mp_if_c<has_two_ends<Access>, instructions<far_end_of<Access>>, mp::mp_list<>>>;
  template <class Item>
  static auto of(Item*) -> kept_unless<!Item::has_condition, condition_job<typename Item::shape, Target, Block, Grid>>;

  template <class Item>
  using in = decltype(of(static_cast<Item*>(nullptr)));
  template <class... Items>
  using outline = outline_of<Block, mp::mp_list<outline_item<typename Items::shape, length_of<in<Items>>>...>,
                             mp::mp_append<in<Items>...>>;
};

template <class Grid, class Blocks, class Targets>
struct outlines_under;
template <class Grid, class... Blocks, class... Targets>
struct outlines_under<Grid, block_shapes<Blocks...>, mp::mp_list<Targets...>> {
  template <class Target, class... Items>
  using on = mp::mp_list<typename outline_jobs<Target, Blocks, Grid>::template outline<Items...>...>;
  template <class... Items>
  static mp::mp_append<on<Targets, Items...>...> of(sequence_of<Items...>);
};

/// One outline for each block shape and each size of warp.
template <class Sequence, class Access = mp::mp_first<accesses_of<Sequence>>>
using outlines_of =
    decltype(outlines_under<typename Access::grid, typename Access::blocks,
                            mp::mp_unique_if<typename Access::targets, have_equal_warps>>::of(Sequence{}));

}  // namespace coalescing::detail

// Builds the outline of a sequence, which is the input of the searches for races and for uninitialized reads.
#pragma once

#include <coalesce/analysis/mistakes.hpp>
#include <coalesce/analysis/sequence.hpp>
#include <coalesce/engine/race/outline.hpp>

namespace coalescing::detail {

template <class Symbol>
inline constexpr races::symbol_use use_of{races::variable_kind::loop, races::no_id, 0, false, false};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
inline constexpr races::symbol_use use_of<expr<value_tag<Name, Sharing, First, Step, Count>>>{
    std::is_same_v<decltype(Name), hidden> ? races::variable_kind::soa_length
    : Sharing == sharing::launch           ? races::variable_kind::param
                                           : races::variable_kind::data,
    races::no_id, lanes_sharing(Sharing), has_flag(Sharing, differs_in_block), has_flag(Sharing, differs_in_grid)};

/// The position of a type in a list, or else the list's length. This instantiates much less than `mp_find`.
template <class Type, class... All>
constexpr int position_in(mp::mp_list<All...> /*all*/) {
  const bool is_it[] = {std::is_same_v<Type, All>..., true};
  int at = 0;
  while (!is_it[at]) ++at;
  return at;
}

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

/// What a mark needs of a `job_kind`. `Names` are the types that an outline tells apart, and numbers by position.
template <class Kind>
struct instruction_mark {
  using place = typename Kind::part;
  using traits = typename Kind::traits;
  using buffer = typename buffer_at<place>::type;
  using memory = typename memory_of<buffer>::type;
  using layout = mp::mp_list<typename traits::element, typename traits::arrangement>;
  using names = mp::mp_list<memory, layout, typename place::path::type>;

  template <class Names>
  static constexpr void describe(races::mark& it) {
    constexpr op operation = Kind::how::operation;
    constexpr bool moves_elements = mp::mp_empty<typename place::steps>::value && !traits::arrangement::splits;
    it.buffer = position_in<memory>(Names{});
    it.variable = identity_in<buffer>;
    it.is_global = traits::space == space::global;
    it.is_async = is_copy(operation);
    it.writes = it.is_async ? !it.is_global : operation != op::load && operation != op::load_matrix;
    it.stored_type = position_in<typename place::path::type>(Names{});
    it.is_atomic = is_atomic(operation);
    it.by_whole_warp = is_matrix(operation);
    it.elements = {moves_elements ? 1 + position_in<layout>(Names{}) : 0, traits::rank, traits::fastest,
                   sizeof(typename traits::element)};
  }
};
template <>
struct instruction_mark<void> {
  using names = mp::mp_list<>;
  template <class Names>
  static constexpr void describe(races::mark& /*it*/) {}
};

/// Writes the marks of an outline's items, and then gives them their jobs.
struct outline_writer {
  races::mark* marks;
  int size, item, step, stored_value, next_job;

  /// An item with `count` jobs. `id` tells its operand from others.
  template <class Shape>
  constexpr void add_item(int count, int id) {
    const bool is_instruction = Shape::kind == mark_kind::instruction;
    for (int i = 0; i < (is_instruction ? count : 1); ++i) {
      races::mark& it = marks[size++];
      it.kind = Shape::kind;
      it.has_job = count != 0;
      it.step = is_instruction ? step : item;
      it.stored_value = stored_value;
      it.is_fixed = Shape::count >= 0;
      it.counter = Shape::is_guard || std::is_void_v<typename Shape::operand> ? races::no_id : races::symbol_ids + id;
      it.turns = Shape::is_guard ? 1 : it.is_fixed ? Shape::count : infinity / 2;
      it.pending = Shape::kind == mark_kind::wait ? Shape::count : 0;
    }
    stored_value = is_instruction && !is_step<Shape>::value ? 1 + id : 0;
    step += is_step<Shape>::value;
    ++item;
  }

  template <class Names, class Kind, class... Symbols>
  constexpr void add_job(const job& task, mp::mp_list<Symbols...> /*named*/) {
    while (!marks[next_job].has_job) ++next_job;
    races::symbol_use named[] = {use_of<Symbols>..., {}};
    [[maybe_unused]] int at = 0;
    ((named[at++].id = races::symbol_ids + position_in<Symbols>(Names{})), ...);
    marks[next_job].set_job(task, named);
    instruction_mark<Kind>::template describe<Names>(marks[next_job++]);
  }
};

/// An item's shape, and how many of the outline's jobs are its own.
template <class Shape, int Jobs>
struct outline_item {};

template <int Size>
struct outline_marks {
  races::mark all[Size + 1];
  constexpr races::outline view(bool is_lenient) const { return {all, Size, is_lenient}; }
};

constexpr const job& built_in(job&& room, void (*build)(job&)) {
  build(room);
  return room;
}

template <class Block, class Items, class Jobs>
struct outline_of;
template <class Block, class... Shapes, int... Counts, class... Jobs>
struct outline_of<Block, mp::mp_list<outline_item<Shapes, Counts>...>, mp::mp_list<Jobs...>> {
  static constexpr triple block_size = Block::size;
  using marks = outline_marks<(0 + ... + (Shapes::kind == mark_kind::instruction ? Counts : 1))>;

  /// The symbols come first, since their ids must be small.
  template <class... Tasks>
  static constexpr void write(marks& out, const Tasks&... tasks) {
    using symbols = mp::mp_set_union<mp::mp_list<>, mp::mp_append<typename Jobs::symbols...>>;
    using names = mp::mp_append<mp::mp_copy_if<symbols, is_named>, mp::mp_list<typename Shapes::operand...>,
                                typename instruction_mark<typename Jobs::kind>::names...>;
    outline_writer writer{out.all, 0, 0, 0, 0, 0};
    (writer.add_item<Shapes>(Counts, position_in<typename Shapes::operand>(names{})), ...);
    (writer.add_job<names, typename Jobs::kind>(tasks, mp::mp_copy_if<typename Jobs::symbols, is_named>{}), ...);
  }

  /// For a search of many stages, which stores its jobs as constants.
  static constexpr marks stored() {
    marks out{};
    write(out, compiled<Jobs>...);
    return out;
  }

  /// For one evaluation. Building the jobs there takes less time than storing them. The temporaries last until the
  /// answer is there.
  static constexpr int answer(bool is_lenient, int (*question)(const races::outline&)) {
    marks out{};
    return write(out, built_in(job{}, &Jobs::build)...), question(out.view(is_lenient));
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

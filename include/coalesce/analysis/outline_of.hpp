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

template <class AllSymbols, class Symbol>
inline constexpr int id_of = races::symbol_ids + static_cast<int>(mp::mp_find<AllSymbols, Symbol>::value);

template <class AllSymbols, class... Symbols>
constexpr void name_job(races::mark& it, const job& task, mp::mp_list<Symbols...> /*named*/) {
  races::symbol_use named[] = {use_of<Symbols>..., {}};
  [[maybe_unused]] int at = 0;
  ((named[at++].id = id_of<AllSymbols, Symbols>), ...);
  it.set_job(task, named);
}

/// The condition of a loop or of a guard, as the `stated_guard` of a job.
template <class Expression, class Target, class Block, class Grid>
struct condition_job {
  using symbols = symbols_of<Grid, Expression>;

  static constexpr void build(job& out) {
    rule all_lanes{};
    all_lanes.lanes = first_lanes(Target::rules.lanes);
    begin_job(out, all_lanes, Target::rules.name, Target::rules.lanes, Block::size, Grid::kind, Grid::size);
    declare_symbols(out, symbols{});
    if constexpr (is_counter<Expression>::value) {
      out.stated_guard = out.named[out.named_count - 1].running;
    } else {
      out.stated_guard = out.condition(lower<symbols, Expression>(out));
    }
  }
};

template <class Sequence>
using symbols_of_sequence =
    mp::mp_unique<mp::mp_apply<mp::mp_append, mp::mp_transform<named_symbols, accesses_of<Sequence>>>>;

/// Converts items to parts of the outline. A `part` has the `symbols` of its job, and builds its mark from those of all
/// parts.
template <class Target, class Block, class Grid>
struct outline_parts {
  template <races::mark_kind Kind, integer Pending = 0>
  struct control {
    using code = void;
    using symbols = mp::mp_list<>;
    using memory = void;
    using layout = void;
    using moved = void;

    template <class Whole>
    static constexpr races::mark make(const job* /*task*/) {
      races::mark it = races::mark_of(Kind);
      it.pending = Pending;
      return it;
    }
  };

  template <class Expression>
  struct condition : control<races::mark_kind::loop_begin> {
    using code = condition_job<Expression, Target, Block, Grid>;
    using symbols = typename code::symbols;

    template <class Whole>
    static constexpr races::mark make(const job* task) {
      races::mark it = races::mark_of(races::mark_kind::loop_begin);
      name_job<typename Whole::symbols>(it, *task, mp::mp_copy_if<symbols, is_named>{});
      it.counter = is_counter<Expression>::value ? id_of<typename Whole::symbols, Expression> : races::no_id;
      it.turns = is_counter<Expression>::value ? infinity / 2 : 1;
      return it;
    }
  };
  template <auto Name, integer... Bounds>
  struct condition<expr<loop_tag<Name, Bounds...>>> : control<races::mark_kind::loop_begin> {
    template <class Whole>
    static constexpr races::mark make(const job* /*task*/) {
      races::mark it = races::mark_of(races::mark_kind::loop_begin);
      it.counter = id_of<typename Whole::symbols, expr<loop_tag<Name, Bounds...>>>;
      it.turns = loop_tag<Name, Bounds...>::count;
      it.is_fixed = true;
      return it;
    }
  };

  template <class End, class Place>
  struct memory_instruction {
    using code = job_of<End, Place, Target, Block>;
    using symbols = typename code::symbols;
    using traits = typename Place::traits;
    using memory = memory_at<End>;
    using layout = mp::mp_list<typename traits::element, typename traits::arrangement>;
    using moved = typename Place::path::type;

    template <class Whole>
    static constexpr races::mark make(const job* task) {
      constexpr op operation = End::site::operation;
      constexpr bool moves_elements = mp::mp_empty<typename Place::steps>::value && !traits::arrangement::splits;
      races::mark it{};
      name_job<typename Whole::symbols>(it, *task, mp::mp_copy_if<symbols, is_named>{});
      it.buffer = mp::mp_find<typename Whole::memories, memory>::value;
      it.variable = identity_in<typename buffer_at<Place>::type>;
      it.is_global = traits::space == space::global;
      it.is_async = is_copy(operation);
      it.writes = it.is_async ? !it.is_global : operation != op::load && operation != op::load_matrix;
      it.stored_type = mp::mp_find<typename Whole::moved, moved>::value;
      it.is_atomic = is_atomic(operation);
      it.by_whole_warp = is_matrix(operation);
      it.elements = {moves_elements ? 1 + static_cast<int>(mp::mp_find<typename Whole::layouts, layout>::value) : 0,
                     traits::rank, traits::fastest, sizeof(typename traits::element)};
      return it;
    }
  };

  template <class End, class... Places>
  static auto instructions(mp::mp_list<Places...>)
      -> std::conditional_t<End::site::place::traits::space == space::constant, mp::mp_list<>,
                            mp::mp_list<memory_instruction<End, Places>...>>;
  template <class End>
  using instructions_of =
      decltype(instructions<End>(typename parts_of<typename End::site::place, End::stated_width>::type{}));

  template <class Access, class... Budgets>
  static auto of(step_item<Access, Budgets...>)
      -> std::conditional_t<has_two_ends<Access>,
                            mp::mp_append<instructions_of<Access>, instructions_of<far_end_of<Access>>>,
                            instructions_of<Access>>;
  template <barrier Kind>
  static auto of(barrier_item<Kind>)
      -> mp::mp_list<control<Kind == barrier::warp ? races::mark_kind::sync_warp : races::mark_kind::sync_threads>>;
  static auto of(commit_item) -> mp::mp_list<control<races::mark_kind::commit>>;
  template <integer Pending>
  static auto of(wait_item<Pending>) -> mp::mp_list<control<races::mark_kind::wait, Pending>>;
  template <class Counter>
  static auto of(loop_begin<Counter>) -> mp::mp_list<condition<Counter>>;
  static auto of(loop_begin<void>) -> mp::mp_list<control<races::mark_kind::loop_begin>>;
  template <class Condition>
  static auto of(branch_begin<Condition>)
      -> mp::mp_list<condition<expr<operation_tag<operation::not_equal>, Condition, number<0>>>>;
  static auto of(loop_end) -> mp::mp_list<control<races::mark_kind::loop_end>>;
  static auto of(branch_end) -> mp::mp_list<control<races::mark_kind::loop_end>>;
  template <class Value>
  static auto of(stored_value<Value>) -> mp::mp_list<>;
};

template <class Item>
inline constexpr bool is_stored_value = false;
template <class Value>
inline constexpr bool is_stored_value<stored_value<Value>> = true;

template <class... Parts>
struct whole_outline {
  using symbols = mp::mp_copy_if<mp::mp_unique<mp::mp_append<mp::mp_list<>, typename Parts::symbols...>>, is_named>;
  using memories = mp::mp_list<typename Parts::memory...>;
  using layouts = mp::mp_list<typename Parts::layout...>;
  using moved = mp::mp_list<typename Parts::moved...>;
  static constexpr int size = sizeof...(Parts);

  static constexpr int job_count = (0 + ... + int{!std::is_void_v<typename Parts::code>});

  /// Builds the jobs in the caller's storage.
  static constexpr void build([[maybe_unused]] job* jobs, [[maybe_unused]] races::mark* marks) {
    (build_part<Parts>(jobs, *marks++), ...);
  }

  /// Points the marks at jobs that are stored as constants.
  static constexpr void refer([[maybe_unused]] races::mark* marks) {
    ((*marks++ = Parts::template make<whole_outline>(stored_job<typename Parts::code>())), ...);
  }

 private:
  template <class Part>
  static constexpr void build_part(job*& next, races::mark& out) {
    if constexpr (!std::is_void_v<typename Part::code>) Part::code::build(*next);
    out = Part::template make<whole_outline>(std::is_void_v<typename Part::code> ? nullptr : next++);
  }

  template <class Job>
  static constexpr const job* stored_job() {
    if constexpr (std::is_void_v<Job>) {
      return nullptr;
    } else {
      return &compiled<Job>;
    }
  }
};

template <class Sequence, class Target, class Block>
struct outline_of;
template <class... Items, class Target, class Block>
struct outline_of<sequence_of<Items...>, Target, Block> {
 private:
  using parts = outline_parts<Target, Block, typename mp::mp_first<accesses_of<sequence_of<Items...>>>::grid>;
  using whole = mp::mp_apply<whole_outline, mp::mp_append<decltype(parts::of(Items{}))...>>;

  /// Adds what depends on an item's place in the sequence.
  static constexpr void number(races::mark* marks) {
    const int counts[] = {static_cast<int>(mp::mp_size<decltype(parts::of(Items{}))>::value)...};
    const bool are_steps[] = {is_step<Items>::value...};
    const int values[] = {
        (is_stored_value<Items> ? 1 + static_cast<int>(mp::mp_find<mp::mp_list<Items...>, Items>::value) : 0)...};
    for (int item = 0, at = 0, step = 0, value = 0; item < static_cast<int>(sizeof...(Items)); ++item) {
      for (const int end = at + counts[item]; at < end; ++at) {
        marks[at].step = are_steps[item] ? step : item;
        marks[at].stored_value = are_steps[item] ? value : 0;
      }
      step += are_steps[item] ? 1 : 0;
      value = are_steps[item] ? 0 : larger(value, values[item]);
    }
  }

 public:
  static constexpr triple block_size = Block::size;

  struct marks {
    races::mark all[whole::size + 1];
    constexpr races::outline view(bool is_lenient) const { return {all, whole::size, is_lenient}; }
  };

  /// For a search of many stages, which stores its jobs as constants.
  static constexpr marks stored() {
    marks out{};
    whole::refer(out.all);
    number(out.all);
    return out;
  }

  /// For one evaluation. Building the jobs there takes less time than storing them.
  template <class Question>
  static constexpr auto answer(bool is_lenient, Question question) {
    return answer(is_lenient, question, std::make_index_sequence<larger(whole::job_count, 1)>{});
  }
  template <class Question, std::size_t... Each>
  static constexpr auto answer(bool is_lenient, Question question, std::index_sequence<Each...> /*jobs*/) {
    job jobs[] = {(void(Each), job{})...};  // nvcc cannot value-initialize an array of these
    marks out{};
    whole::build(jobs, out.all);
    number(out.all);
    return question(out.view(is_lenient));
  }
};

/// A step's budgets make no difference to its outline.
template <class Item>
struct unbudgeted : mp::mp_identity<Item> {};
template <class Access, class... Budgets>
struct unbudgeted<step_item<Access, Budgets...>> : mp::mp_identity<step_item<Access>> {};
template <class Item>
using unbudgeted_item = typename unbudgeted<Item>::type;

template <class Sequence, class Blocks, class Targets>
struct outlines_under;
template <class Sequence, class... Blocks, class... Targets>
struct outlines_under<Sequence, block_shapes<Blocks...>, mp::mp_list<Targets...>> {
  template <class Target>
  using on = mp::mp_list<outline_of<Sequence, Target, Blocks>...>;
  using type = mp::mp_append<on<Targets>...>;
};

/// One outline for each block shape and each size of warp.
template <class Sequence, class Access = mp::mp_first<accesses_of<Sequence>>>
using outlines_of = typename outlines_under<mp::mp_transform<unbudgeted_item, Sequence>, typename Access::blocks,
                                            mp::mp_unique_if<typename Access::targets, have_equal_warps>>::type;

}  // namespace coalescing::detail

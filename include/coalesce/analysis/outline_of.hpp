// From a sequence to the outline that the search for races reads: one for each block shape and size of warp.
#pragma once

#include <coalesce/analysis/mistakes.hpp>
#include <coalesce/analysis/sequence.hpp>
#include <coalesce/engine/race/outline.hpp>

namespace coalescing::detail {

template <class Symbol>
struct symbol_role {
  static constexpr races::symbol_kind kind = races::symbol_kind::loop;
  static constexpr int lanes = 0;
};
template <auto Name, sharing Sharing, integer... Values>
struct symbol_role<expr<value_tag<Name, Sharing, Values...>>> {
  static constexpr races::symbol_kind kind = std::is_same_v<decltype(Name), hidden> ? races::symbol_kind::soa_length
                                             : Sharing == sharing::launch           ? races::symbol_kind::param
                                                                                    : races::symbol_kind::data;
  static constexpr int lanes = lanes_sharing(Sharing);
};

/// A symbol's id is its place in `AllSymbols`.
template <class AllSymbols, class... Symbols>
constexpr races::named_job name_job(const job& task, mp::mp_list<Symbols...> /*named*/) {
  return {&task,
          {{symbol_role<Symbols>::kind, mp::mp_find<AllSymbols, Symbols>::value, symbol_role<Symbols>::lanes}...},
          true};
}
template <class AllSymbols, class Job>
inline constexpr races::named_job named_job_of =
    name_job<AllSymbols>(compiled<Job>, mp::mp_copy_if<typename Job::symbols, is_named>{});

/// A loop's counter as a job. Its lanes are those that are still in the loop, or those that have left. All have the
/// same address, or with `ByWarp` one for each warp.
template <class Counter, class Target, class Block, class Grid, bool HasLeft = false, bool ByWarp = false>
struct counter_job {
  using symbols = symbols_of<Grid, Counter>;

  static constexpr void build(job& out) {
    rule one_byte{};
    one_byte.lanes = first_lanes(Target::rules.lanes);
    one_byte.width = 1;
    begin_job(out, one_byte, Target::rules.name, Target::rules.lanes, Block::size, Grid::kind, Grid::size);
    symbol_table<symbols>::declare(out);
    out.address = ByWarp ? out.node_of(builtin::warp) : out.number(0);
    const int running = out.named[out.named_count - 1].running;
    out.guard = running < 0 ? out.in_block : out.both(out.in_block, HasLeft ? out.negation(running) : running);
  }
};

/// Of an access that has one, the end in shared memory.
template <class Access, bool = has_two_ends<Access>&& Access::site::place::traits::space != space::shared>
struct shared_end {
  using type = Access;
};
template <class Access>
struct shared_end<Access, true> {
  using type = other_end_of<Access>;
};

template <class Sequence>
using symbols_of_sequence =
    mp::mp_unique<mp::mp_apply<mp::mp_append, mp::mp_transform<named_symbols, accesses_of<Sequence>>>>;

template <class Sequence, class Target, class Block,
          class Positions = mp::mp_iota<mp::mp_size<typename Sequence::items>>>
struct outline_of;
template <class... Items, class Target, class Block, class... Positions>
struct outline_of<sequence_of<Items...>, Target, Block, mp::mp_list<Positions...>> {
 private:
  using sequence = sequence_of<Items...>;
  using symbols = symbols_of_sequence<sequence>;
  using grid = typename mp::mp_first<accesses_of<sequence>>::grid;
  template <class Access>
  using shared_memory_at = memory_at<typename shared_end<Access>::type>;
  using memories = mp::mp_transform<shared_memory_at, accesses_of<sequence>>;

  template <class Access, class Position>
  struct instruction_item {
    static constexpr int step = mp::mp_count_if<mp::mp_take<mp::mp_list<Items...>, Position>, is_step>::value;
    static constexpr op operation = Access::site::operation;

    template <class Place>
    struct of {
      static constexpr races::mark mark{races::mark_kind::instruction,
                                        named_job_of<symbols, job_of<Access, Place, Target, Block>>,
                                        step,
                                        mp::mp_find<memories, memory_at<Access>>::value,
                                        operation != op::load&& operation != op::load_matrix,
                                        is_atomic(operation),
                                        is_matrix(operation),
                                        identity_in<typename buffer_at<Place>::type>};
    };
  };
  template <races::mark_kind Kind, class Counter = void>
  struct control_item {
    static constexpr races::named_job code() {
      if constexpr (std::is_void_v<Counter>) {
        return {};
      } else {
        return named_job_of<symbols, counter_job<Counter, Target, Block, grid>>;
      }
    }
    static constexpr races::mark mark{Kind, code(), 0, 0, false, false, false};
  };

  template <class Position, class Described, class... Budgets>
  static constexpr auto items_for(step_item<Described, Budgets...> /*step*/) {
    using access = typename shared_end<Described>::type;
    if constexpr (access::site::place::traits::space == space::shared) {
      return mp::mp_transform<instruction_item<access, Position>::template of,
                              typename parts_of<typename access::site::place, access::stated_width>::type>{};
    } else {
      return mp::mp_list<>{};
    }
  }
  template <class Position, barrier Kind>
  static auto items_for(barrier_item<Kind>) -> mp::mp_list<
      control_item<Kind == barrier::warp ? races::mark_kind::sync_warp : races::mark_kind::sync_threads>>;
  template <class Position, class Counter>
  static auto items_for(loop_begin<Counter>) -> mp::mp_list<control_item<races::mark_kind::loop_begin, Counter>>;
  template <class Position>
  static auto items_for(loop_end) -> mp::mp_list<control_item<races::mark_kind::loop_end>>;

  template <class... Marked>
  struct stored {
    static constexpr races::mark marks[] = {Marked::mark..., {}};
    static constexpr races::outline value{marks, sizeof...(Marked)};
  };

 public:
  static constexpr races::outline make() {
    return mp::mp_apply<stored, mp::mp_append<decltype(items_for<Positions>(Items{}))...>>::value;
  }
};

}  // namespace coalescing::detail

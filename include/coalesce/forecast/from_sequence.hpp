// From a sequence's type and its bound values to a kernel that can be traced.
#pragma once

#include <coalesce/analysis/bind_job.hpp>
#include <coalesce/analysis/ends.hpp>
#include <coalesce/analysis/verdict.hpp>
#include <coalesce/forecast/kernel_builder.hpp>

namespace coalescing::detail::forecasting {

/// Takes a sequence's items in order, under its first target, and the first block shape that has the bound sizes.
template <class Sequence, class... Bindings>
class sequence_reader {
 public:
  static described_kernel read(const Bindings&... bindings) {
    sequence_reader reader;
    reader.add_all(mp::mp_rename<Sequence, mp::mp_list>{}, bindings...);
    return std::move(reader.builder_).finish();
  }

 private:
  using memories = mp::mp_unique<mp::mp_transform<memory_at, ends_in<Sequence>>>;

  /// The arrays of an SoA that states no length lie this far apart, which is not a power of two.
  static constexpr integer soa_granules = 123'456'789;

  template <class Symbol>
  static constexpr int counter_number =
      !is_counter<Symbol>::value ? no_counter
      : is_hidden<Symbol>        ? own_counter
                                 : static_cast<int>(mp::mp_find<symbols_of_sequence<Sequence>, Symbol>::value);

  template <class... Symbols>
  static std::vector<int> counter_numbers(mp::mp_list<Symbols...> /*symbols*/) {
    return {counter_number<Symbols>...};
  }

  template <class... Items>
  void add_all(mp::mp_list<Items...> /*items*/, const Bindings&... bindings) {
    (add(Items{}, bindings...), ...);
  }

  template <barrier Kind>
  void add(barrier_item<Kind> /*item*/, const Bindings&... /*bindings*/) {
    if (Kind == barrier::threads) builder_.add_barrier();
  }

  template <class Counter>
  void add(loop_begin<Counter> /*item*/, const Bindings&... /*bindings*/) {
    builder_.begin_loop(counter_number<Counter>);
  }

  /// Commits, waits, guards around them and stored values move no bytes.
  template <class Item>
  void add(Item /*item*/, const Bindings&... /*bindings*/) {}

  void add(loop_end /*item*/, const Bindings&... /*bindings*/) { builder_.end_loop(); }

  template <class Access, class... Budgets>
  void add(step_item<Access, Budgets...> /*item*/, const Bindings&... bindings) {
    mp::mp_for_each<ends_of<Access>>([&](auto end) {
      using places = typename parts_of<typename decltype(end)::site::place, Access::stated_width>::type;
      add_end<decltype(end)>(places{}, bindings...);
    });
    ++step_;
  }

  /// The parts of a record are moved together, inside the loops that their step names.
  template <class Access, class... Places>
  void add_end(mp::mp_list<Places...> /*parts*/, const Bindings&... bindings) {
    const int loops = builder_.begin_loops(counter_numbers(named_symbols<Access>{}));
    (add_part<Access, Places>(mp::mp_rename<typename Access::blocks, mp::mp_list>{}, bindings...), ...);
    for (int i = 0; i < loops; ++i) builder_.end_loop();
  }

  template <class Access, class Place, class... Blocks>
  void add_part(mp::mp_list<Blocks...> /*shapes*/, const Bindings&... bindings) {
    using target = mp::mp_first<typename Access::targets>;
    using first = job_of<Access, Place, target, mp::mp_front<mp::mp_list<Blocks...>>>;
    for (const job* const shape : {&compiled<job_of<Access, Place, target, Blocks>>...})
      if (fits_bound_block(shape->block, bindings...))
        return builder_.add_site(
            step_, {first::traits::space, first::how::operation, mp::mp_find<memories, memory_at<Access>>::value},
            bind_symbols<first>(*shape, soa_granules, bindings...),
            counter_numbers(mp::mp_copy_if<typename first::symbols, is_named>{}));
    throw problem(trouble::bad_block);
  }

  kernel_builder builder_;
  int step_ = 0;
};

}  // namespace coalescing::detail::forecasting

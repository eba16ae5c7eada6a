// Runs the search at compile time: from accesses to samples, and from the best candidate back to a buffer type.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/advice/search.hpp>
#include <coalesce/analysis/mistakes.hpp>

namespace coalescing::detail {

/// A buffer without a size is compared with others by this many elements.
inline constexpr integer nominal_size = 1024;

/// The layout under any padding, skew and swizzle.
template <class Layout>
struct unwrapped {
  using type = Layout;
  static constexpr int arithmetic = 0;
  static constexpr integer size = nominal_size;  // with the skews, if the layout has no size of its own
};
template <class Layout, long long Padding>
struct unwrapped<padded<Layout, Padding>> : unwrapped<Layout> {};
template <class Layout, long long Every, long long Gap>
struct unwrapped<skewed<Layout, Every, Gap>> : unwrapped<Layout> {
  static constexpr int arithmetic = unwrapped<Layout>::arithmetic + (is_power_of_two(Every) ? 2 : 4);
  static constexpr integer size = unwrapped<Layout>::size + ceil_divide(unwrapped<Layout>::size, Every) * Gap;
};
template <class Layout, int Bits, int Base, int Shift>
struct unwrapped<swizzled<Layout, Bits, Base, Shift>> : unwrapped<Layout> {
  static constexpr int arithmetic = unwrapped<Layout>::arithmetic + 2;
};

template <class Layout>
inline constexpr integer row_of = Layout::row;
template <class Rows>
inline constexpr integer row_of<open_rows<Rows>> = Rows::row;

/// The bytes of storage for `Count` elements.
template <class Traits, integer Count>
inline constexpr integer bytes_for =
    value_of<folded<decltype(Traits::arrangement::template bytes<typename Traits::element>(number<Count>{}))>>;

template <class Buffer>
using core_of = typename unwrapped<layout_of<Buffer>>::type;

/// The search may reorder the dimensions of these layouts. It takes the offset of any other as its only coordinate.
template <class Layout>
inline constexpr bool is_reorderable = false;
template <long long... Extents>
inline constexpr bool is_reorderable<row_major<Extents...>> = contains({2, max_reordered_rank}, sizeof...(Extents));
template <long long... Extents>
inline constexpr bool is_reorderable<col_major<Extents...>> = is_reorderable<row_major<Extents...>>;

template <class... Extents>
constexpr void set_extents(tile_shape& shape, mp::mp_list<Extents...> /*extents*/) {
  ((shape.extents[shape.rank++] = value_of<Extents>), ...);
}

/// What a buffer's type tells the search.
template <class Buffer, class Core = core_of<Buffer>, class Traits = typename Buffer::traits>
constexpr tile_shape tile_shape_of() {
  tile_shape out{};
  out.has_size = Core::size != unbounded;
  if constexpr (is_reorderable<Core>) {
    set_extents(out, typename Core::extents{});
    out.reversed = Core::fastest == 0;
  } else {
    out.extents[out.rank++] = out.has_size ? Core::size : nominal_size;
    out.row = Traits::rank > 1 ? row_of<Core> : 0;
  }
  using arrangement = typename Traits::arrangement;
  out.block = !arrangement::splits       ? 1
              : arrangement::intact != 0 ? arrangement::intact
                                         : granule<typename Traits::element>;
  out.block_bytes = bytes_for<Traits, 1>;
  return out;
}

template <class Job, class Access = typename Job::access, class Place = typename Job::place>
struct sampler;
template <class Job, class Access, class Buffer, class... Coordinates, class... Steps>
struct sampler<Job, Access, place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>> {
  using traits = typename Buffer::traits;
  using how = typename Job::how;
  using symbols = typename Job::symbols;

  static constexpr sampled_job make() {
    sampled_job out{compiled<Job>, 0, {}, 0, 0, 1, 0, how::length > 1 && !Job::within_element, {}};
    if constexpr (is_reorderable<core_of<Buffer>>) {
      ((out.coordinates[out.rank++] = lower<symbols, Coordinates>(out)), ...);
    } else {
      out.coordinates[out.rank++] = lower<symbols, decltype(core_of<Buffer>::offset(Coordinates{}...))>(out);
    }
    const int field = lower<symbols, decltype(traits::place(number<0>{}, Steps{}...))>(out);
    out.within = out.plus(out.plus(field, out.piece), out.base_address);
    out.unit = traits::arrangement::splits ? how::bytes : sizeof(typename traits::element);
    if constexpr (traits::arrangement::intact != 0) {
      out.block = traits::arrangement::intact;
      out.jump = bytes_for<traits, 1> - out.block * out.unit;
    }
    if constexpr (has_two_ends<Access>)
      out.far_rule =
          rule_for(how::target::rules, Access::site::other_end::traits::space, how::operation, how::width, 0);
    return out;
  }
  static constexpr sampled_job task = make();
  static constexpr sampling plan = plan_samples(task);

  template <int Batch>
  static constexpr sample_batch batch = take_samples(task, plan, Batch);
  /// Where the analysis refuted the access on some buffer.
  template <class Refuted>
  static constexpr sample counterexample = sample_at(task, findings_of<rebound<Refuted, Access>>.most_excess);

  template <class... Refuted, int... Batches>
  static constexpr sample_set gather(mp::mp_list<Refuted...> /*buffers*/, std::integer_sequence<int, Batches...>) {
    sample_set all{};
    all.task = &task;
    (all.add(counterexample<Refuted>, 1), ...);
    (all.add(batch<Batches>, plan.weight), ...);
    return all;
  }
  /// If the samples include every request, counterexamples add nothing.
  template <class Refuted>
  static constexpr sample_set set =
      gather(mp::mp_if_c<plan.complete, mp::mp_list<>, Refuted>{},
             std::make_integer_sequence<int, ceil_divide(plan.size, samples_per_batch)>{});
};

template <class Buffer, family_set Families, integer MostBytes, bool CuresOnly, class Refuted, class Jobs>
struct search_of;
template <class Buffer, family_set Families, integer MostBytes, bool CuresOnly, class Refuted, class... Jobs>
struct search_of<Buffer, Families, MostBytes, CuresOnly, Refuted, mp::mp_list<Jobs...>> {
  static constexpr const sample_set* sets[sizeof...(Jobs)] = {&sampler<Jobs>::template set<Refuted>...};

  static constexpr search_task make() {
    search_task out{tile_shape_of<Buffer>(), nullptr, 0, CuresOnly};
    out.add_sets(sets, sizeof...(Jobs));
    out.shape.most_bytes = MostBytes;
    out.shape.families = (sampler<Jobs>::task.full || ...) ? 0 : Families;
    return out;
  }
  static constexpr search_task task = make();
};

template <class Search, int Stage>
inline constexpr layout_search_state searched = search_on(Search::task, searched<Search, Stage - 1>, stage_fuel);
template <class Search>
inline constexpr layout_search_state searched<Search, 0> = search_on(Search::task, {}, stage_fuel);

template <class Search, int Stage = 0,
          bool = (searched<Search, Stage>.done || searched<Search, Stage>.work >= max_search_work)>
struct proposal : proposal<Search, Stage + 1> {};
template <class Search, int Stage>
struct proposal<Search, Stage, true> {
  static constexpr layout_search_state state = searched<Search, Stage>;
};

/// A dense layout in the order and with the padding of a proposal.
template <class Buffer, class Proposal, class... Extents, int... Dimensions>
constexpr auto reordered(mp::mp_list<Extents...> /*extents*/, std::integer_sequence<int, Dimensions...>) {
  constexpr candidate it = Proposal::state.best;
  constexpr spacing spaced = spacing_of(tile_shape_of<Buffer>(), it);
  constexpr bool by_rows = ((spaced.dimensions[Dimensions] == Dimensions) && ...);
  constexpr bool by_columns = ((spaced.dimensions[Dimensions] + Dimensions + 1 == sizeof...(Extents)) && ...);
  using dense = mp::mp_if_c<by_rows, row_major<value_of<Extents>...>, col_major<value_of<Extents>...>>;
  using in_any_order = strided<dim<value_of<Extents>, spaced.strides[Dimensions]>...>;
  using with_padding = mp::mp_if_c<it.family == family::padding, padded<dense, it.gap>, dense>;
  return mp::mp_if_c<(by_rows || by_columns), with_padding, in_any_order>{};
}

/// The layout of a proposal, before any swizzle or skew.
template <class Buffer, class Proposal, class Core = core_of<Buffer>>
constexpr auto inner_layout_for() {
  constexpr candidate it = Proposal::state.best;
  if constexpr (is_reorderable<Core>) {
    return reordered<Buffer, Proposal>(typename Core::extents{},
                                       std::make_integer_sequence<int, Buffer::traits::rank>{});
  } else {
    using with_padding = mp::mp_if_c<Core::row != 0, padded<Core, it.gap>, skewed<Core, it.every, it.gap>>;
    return mp::mp_if_c<it.family == family::padding, with_padding, Core>{};
  }
}

template <class Buffer, class Proposal>
constexpr auto buffer_for() {
  constexpr candidate it = Proposal::state.best;
  using inner = decltype(inner_layout_for<Buffer, Proposal>());
  using with_skew = mp::mp_if_c<it.family == family::skew, skewed<inner, it.every, it.gap>, inner>;
  return laid_out_as<
      Buffer, mp::mp_if_c<it.family == family::swizzle, swizzled<inner, it.bits, it.base, it.shift>, with_skew>>{};
}

}  // namespace coalescing::detail

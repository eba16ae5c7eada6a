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

/// A layout whose order is fixed.
template <class Layout, class = void>
struct core_layout {
  static constexpr tile_shape shape() {
    tile_shape out{};
    out.rank = 1;
    out.has_size = Layout::size != unbounded;
    out.extents[0] = out.has_size ? Layout::size : nominal_size;
    out.row = length_of<typename Layout::extents> > 1 ? row_of<Layout> : 0;
    return out;
  }
  template <class... Coordinates>
  using coordinates = mp::mp_list<decltype(Layout::offset(Coordinates{}...))>;
  template <class Choice>
  using ordered = std::conditional_t<Choice::it.family != family::padding, Layout,
                                     std::conditional_t<Layout::row != 0, padded<Layout, Choice::it.gap>,
                                                        skewed<Layout, row_of<Layout>, Choice::it.gap>>>;
};

template <bool Reversed, class Dimensions, integer... Extents>
struct dense_core;
template <bool Reversed, int... Dimensions, integer... Extents>
struct dense_core<Reversed, std::integer_sequence<int, Dimensions...>, Extents...> {
  static constexpr int rank = sizeof...(Extents);
  static constexpr tile_shape shape() {
    tile_shape out{};
    out.rank = rank;
    out.reversed = Reversed;
    ((out.extents[Dimensions] = Extents), ...);
    out.has_size = true;
    return out;
  }
  template <class... Coordinates>
  using coordinates = mp::mp_list<Coordinates...>;

  template <class Choice>
  struct order {
    static constexpr spacing spaced = spacing_of(shape(), Choice::it);
    static constexpr bool by_rows = ((spaced.dimensions[Dimensions] == Dimensions) && ...);
    static constexpr bool by_columns = ((spaced.dimensions[Dimensions] == rank - 1 - Dimensions) && ...);
    using dense = std::conditional_t<by_rows, row_major<Extents...>, col_major<Extents...>>;
    using type = std::conditional_t<
        !by_rows && !by_columns, strided<dim<Extents, spaced.strides[Dimensions]>...>,
        std::conditional_t<Choice::it.family == family::padding, padded<dense, Choice::it.gap>, dense>>;
  };
  template <class Choice>
  using ordered = typename order<Choice>::type;
};

template <std::size_t Rank>
using if_reorderable = std::enable_if_t<(Rank > 1 && Rank <= max_reordered_rank)>;
template <long long... Extents>
struct core_layout<row_major<Extents...>, if_reorderable<sizeof...(Extents)>>
    : dense_core<false, std::make_integer_sequence<int, sizeof...(Extents)>, Extents...> {};
template <long long... Extents>
struct core_layout<col_major<Extents...>, if_reorderable<sizeof...(Extents)>>
    : dense_core<true, std::make_integer_sequence<int, sizeof...(Extents)>, Extents...> {};

template <class Traits>
using core_of = core_layout<typename unwrapped<typename Traits::arrangement::layout>::type>;

/// The bytes of storage for `Count` elements.
template <class Traits, integer Count>
inline constexpr integer bytes_for =
    value_of<folded<decltype(Traits::arrangement::template bytes<typename Traits::element>(number<Count>{}))>>;

template <class Job, class Place = typename Job::place>
struct sampler;
template <class Access, class Kind, class Buffer, class... Coordinates, class... Steps>
struct sampler<job_with<Access, Kind>, place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>> {
  using source = job_with<Access, Kind>;
  using traits = typename Buffer::traits;
  using how = typename source::how;

  template <class... Parts>
  static constexpr sampled_job make(mp::mp_list<Parts...> /*coordinates*/) {
    sampled_job out{compiled<source>, 0, {}, 0, 0, 1, 0, how::length > 1 && !Kind::within_element, {}};
    ((out.coordinates[out.rank++] = lower<typename source::symbols, Parts>(out)), ...);
    const int field = lower<typename source::symbols, decltype(traits::place(number<0>{}, Steps{}...))>(out);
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
  static constexpr sampled_job task = make(typename core_of<traits>::template coordinates<Coordinates...>{});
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
      gather(std::conditional_t<plan.complete, mp::mp_list<>, Refuted>{},
             std::make_integer_sequence<int, ceil_divide(plan.size, samples_per_batch)>{});
};

template <class Access>
using costed_jobs = mp::mp_copy_if<all_jobs<Access>, has_costs>;

template <class Kind>
using one_copy_of = typename Kind::single;

/// A cure for one leaf of a record also cures all equivalent leaves.
template <class Access>
using jobs_to_cure =
    jobs_with<Access, mp::mp_transform<one_copy_of, mp::mp_copy_if<distinct_kinds<Access>, has_costs>>>;

template <class Buffer, family_set Families, integer MostBytes, bool CuresOnly, class Refuted, class Jobs>
struct search_of;
template <class Buffer, family_set Families, integer MostBytes, bool CuresOnly, class Refuted, class... Jobs>
struct search_of<Buffer, Families, MostBytes, CuresOnly, Refuted, mp::mp_list<Jobs...>> {
  using traits = typename Buffer::traits;
  static constexpr const sample_set* sets[] = {&sampler<Jobs>::template set<Refuted>...};

  static constexpr search_task make() {
    search_task out{core_of<traits>::shape(), nullptr, 0, CuresOnly};
    out.add_sets(sets, sizeof...(Jobs));
    out.shape.block = !traits::arrangement::splits       ? 1
                      : traits::arrangement::intact != 0 ? traits::arrangement::intact
                                                         : granule<typename traits::element>;
    out.shape.block_bytes = bytes_for<traits, 1>;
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
  static constexpr candidate it = state.best;
};

template <class Buffer, class Choice, class Traits = typename Buffer::traits,
          class Ordered = typename core_of<Traits>::template ordered<Choice>>
using buffer_for =
    typename buffer_parts<Buffer>::template with<typename Traits::arrangement::template with_layout<std::conditional_t<
        Choice::it.family == family::swizzle, swizzled<Ordered, Choice::it.bits, Choice::it.base, Choice::it.shift>,
        std::conditional_t<Choice::it.family == family::skew, skewed<Ordered, Choice::it.every, Choice::it.gap>,
                           Ordered>>>>;

}  // namespace coalescing::detail

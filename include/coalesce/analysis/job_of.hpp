// Builds the job for one instruction of an access.
#pragma once

#include <coalesce/analysis/instructions.hpp>
#include <coalesce/engine/witness/findings.hpp>

namespace coalescing::detail {

template <class Place>
struct place_expressions;
template <class Buffer, class... Coordinates, class... Steps>
struct place_expressions<place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>> {
  using traits = typename Buffer::traits;
  using element_offset = decltype(traits::offset(Coordinates{}...));
  using byte_offset = decltype(traits::place(element_offset{}, Steps{}...));
  using path = detail::path<typename traits::element, Steps...>;
  using symbols = mp::mp_append<symbols_in_all<byte_offset>, mp::mp_apply<symbols_in_all, typename traits::extents>>;

  /// How far the place `Distance` further along a vector lies from this one.
  template <class Distance, class Dimensions = std::make_integer_sequence<int, traits::rank>>
  struct further;
  template <class Distance, int... Dimensions>
  struct further<Distance, std::integer_sequence<int, Dimensions...>> {
    using type = decltype(
        traits::place(traits::offset(std::conditional_t<Dimensions == traits::fastest,
                                                        decltype(Coordinates{} + Distance{}), Coordinates>{}...),
                      Steps{}...) -
        byte_offset{});
  };
};

template <class Symbols>
struct lower<Symbols, number<unbounded>> {
  static constexpr int into(named_program& /*out*/) { return no_node; }
};

/// Lowers each of a list of expressions.
template <class Symbols, class List>
struct lower_all;
template <class Symbols, class... Expressions>
struct lower_all<Symbols, mp::mp_list<Expressions...>> {
  static constexpr void into([[maybe_unused]] named_program& out, [[maybe_unused]] int* nodes) {
    ((*nodes++ = lower<Symbols, Expressions>::into(out)), ...);
  }
};

template <class Path, class Steps>
struct offset_in_element;
template <class Path, class... Steps>
struct offset_in_element<Path, mp::mp_list<Steps...>> {
  using type = decltype(Path::template offset<0>(Steps{}...));
};

/// The symbols that a place uses, and its offsets as nodes.
template <class Place, bool = Place::traits::layout::is_affine && !Place::traits::arrangement::splits>
struct lower_place {
  using symbols = typename place_expressions<Place>::symbols;

  template <class Symbols>
  static constexpr void into(job& out, place_nodes& at) {
    at.element_offset = lower<Symbols, typename place_expressions<Place>::element_offset>::into(out);
    at.byte_offset = lower<Symbols, typename place_expressions<Place>::byte_offset>::into(out);
  }
};

/// Most places are in plain arrays. Their offsets follow from the strides, in half the compile time of an expression.
template <class Place>
struct lower_place<Place, true> {
  using traits = typename Place::traits;
  using within = typename offset_in_element<typename Place::path, typename Place::steps>::type;
  using symbols =
      mp::mp_apply<symbols_in_all,
                   mp::mp_append<typename Place::coordinates, mp::mp_list<within>, typename traits::extents>>;

  template <class Symbols>
  static constexpr void into(job& out, place_nodes& at) {
    int strides[max_indices] = {};
    lower_all<mp::mp_list<>, typename traits::layout::strides>::into(out, strides);
    lower_all<Symbols, typename Place::coordinates>::into(out, at.indices);
    at.element_offset = out.weighted_sum(at.indices, strides, traits::rank);
    at.byte_offset =
        out.plus(out.scale(at.element_offset, sizeof(typename traits::element)), lower<Symbols, within>::into(out));
  }
};

template <class OtherEnd>
struct symbols_at : lower_place<OtherEnd> {};
template <>
struct symbols_at<void> {
  using symbols = mp::mp_list<>;
};

template <class Member>
using index_of = typename Member::index;
template <class Member>
using extent_in = typename Member::extent;

/// Stands for any element of a vector but the first.
template <bool Tears, integer Length>
struct later_elements {
  using type = mp::mp_list<>;
};
template <integer Length>
struct later_elements<true, Length> {
  using type = mp::mp_list<param_expr<hidden::vector_element, at_least<1>, at_most<Length - 1>>>;
};

enum class duty {
  costs,
  lines,
  partial_sectors,
  tears,     // only checks that each vector is contiguous
  presence,  // only checks that lanes with no matrix row are active (on 7.5, with a valid address)
};

/// One job of an access.
template <class Access, class Place, class Target, class Block, duty Duty = duty::costs>
struct job_of {
  template <duty Other>
  using with_duty = job_of<Access, Place, Target, Block, Other>;
  static constexpr bool costs = Duty < duty::tears;

  using how = instruction<Access, Place, Target>;
  using traits = typename Place::traits;
  using grid = typename Access::grid;
  using own = place_expressions<Place>;
  using other = place_expressions<typename Access::site::other_end>;
  using extra = typename later_elements<Duty == duty::tears, how::length>::type;
  using symbols = mp::mp_unique<
      mp::mp_append<typename symbols_in<typename Access::grid>::type, typename lower_place<Place>::symbols,
                    typename symbols_at<typename Access::site::other_end>::symbols,
                    typename symbols_in<typename Access::guard>::type, extra>>;
  static constexpr int index_count = traits::rank + length_of<typename Place::path::indices>;
  using mistake = first_mistake<typename symbol_table<symbols>::mistake, typename how::mistake,
                                unless<(index_count <= max_indices), why::too_many_indices<why::limit<max_indices>>>>;

  /// An insufficiently aligned base is refused. The figures are then computed as if it had the needed alignment.
  static constexpr integer needed_alignment = most(how::width, traits::layout::base_alignment);
  static constexpr bool base_suffices =
      traits::base_alignment >= needed_alignment && traits::base_offset % traits::layout::base_alignment == 0;

  static constexpr base_demand demand{base_suffices ? 0 : needed_alignment,
                                      traits::base_offset != 0 ? traits::base_offset : traits::base_alignment};

  static constexpr void build(job& out) {
    begin_job(out, how::rule, Target::rules.name, Target::rules.lanes, Block::size, Access::grid::kind,
              Access::grid::size);
    symbol_table<symbols>::declare(out);
    const int guard = lower<symbols, typename Access::guard>::into(out);
    if constexpr (Duty == duty::presence) {
      out.require_whole_warp();
      if (!Target::rules.shared.reads_every_row_address) return out.finish(guard);
    }
    place_nodes at{};
    lower_all<symbols, mp::mp_append<typename Place::coordinates,
                                     mp::mp_transform<index_of, typename Place::path::indices>>>::into(out, at.indices);
    lower_all<symbols, mp::mp_append<typename traits::extents,
                                     mp::mp_transform<extent_in, typename Place::path::indices>>>::into(out,
                                                                                                        at.extents);
    lower_place<Place>::template into<symbols>(out, at);
    if constexpr (Duty == duty::tears) {
      using distance = mp::mp_first<extra>;
      out.check_tears(at, traits::fastest, lower<symbols, distance>::into(out), how::bytes,
                      lower<symbols, typename own::template further<distance>::type>::into(out));
    } else {
      out.check_bounds(at, traits::rank, index_count, traits::fastest, how::within_element ? 1 : how::length,
                       traits::layout::may_leave ? traits::layout::size : unbounded);
      if constexpr (how::within_element && how::length > 1)
        out.add_bounds(
            lower<symbols, typename offset_in_element<typename Place::path, typename Place::steps>::type>::into(out),
            out.number(sizeof(typename traits::element)), traits::rank, how::width, overrun::row_end);
    }
    if (Duty == duty::lines || Duty == duty::partial_sectors)
      out.count(Duty == duty::lines ? counting::lines : counting::partial_sectors);
    out.set_address(at.byte_offset, how::pieces, base_suffices ? traits::base_alignment : needed_alignment,
                    base_suffices ? traits::base_offset : 0);
    if constexpr (has_two_ends<Access>) {
      using far_end = typename Access::site::other_end;
      lower_place<far_end>::template into<symbols>(out, at);
      out.set_other_end(at.byte_offset, far_end::traits::base_alignment, far_end::traits::base_offset);
    }
    out.record_bytes = !traits::arrangement::splits && std::is_class_v<typename traits::element>
                           ? sizeof(typename traits::element)
                           : 0;
    out.whole_warp = is_matrix(how::operation);
    out.finish(guard);
  }
};

constexpr job built_by(void (*build)(job&)) {
  job out{};
  build(out);
  return out;
}

template <class Job>
inline constexpr job compiled = built_by(&Job::build);

}  // namespace coalescing::detail

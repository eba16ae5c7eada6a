// Builds the job for one instruction of an access.
#pragma once

#include <coalesce/analysis/job_kind.hpp>
#include <coalesce/analysis/place_syntax.hpp>

namespace coalescing::detail {

/// The expressions of a job.
struct job_syntax {
  const syntax* guard;
  const place_syntax* place;
  bool is_copy;
  const place_syntax* other_end;
  const syntax* later;  // for `duty::tears`: any position in a vector but the first,
  const syntax* gap;    // and the bytes from the first element to that one
};

/// Completes a job whose symbols are declared.
constexpr void add_instruction(job& out, const job_settings& how, const job_syntax& it) {
  const int guard = lower_tree(out, *it.guard);
  if (how.duty == duty::presence) out.require_whole_warp();
  if (how.duty != duty::presence || how.gpu->shared.reads_every_row_address) {
    const place_syntax& place = *it.place;
    const place_nodes at = lower_place(out, place);
    if (how.duty == duty::tears) {
      const int later = lower_tree(out, *it.later);
      out.check_tears(at, how.fastest, later, how.bytes, lower_tree(out, *it.gap));
    } else {
      out.check_bounds(at, place.rank, place.index_count, how.fastest, how.within_element ? 1 : how.length,
                       how.storage);
    }
    if (how.within_element && how.length > 1)
      out.add_bounds(lower_tree(out, *place.within), out.number(place.element_bytes), place.rank, how.rule->width,
                     overrun::row_end);
    if (how.duty == duty::lines || how.duty == duty::partial_sectors)
      out.count(how.duty == duty::lines ? counting::lines : counting::partial_sectors);
    out.set_address(at.byte_offset, how.pieces, how.base_alignment, how.base_offset);
    if (it.is_copy)
      out.set_other_end(lower_place(out, *it.other_end).byte_offset, it.other_end->base_alignment,
                        it.other_end->base_offset);
    out.record_bytes = how.record_bytes;
    out.whole_warp = how.is_matrix;
  }
  out.finish(guard);
  out.declare({0, 1, how.copies}, role::counted);  // an unused counter multiplies the totals
}

/// The expressions `later` and `gap` of a `job_syntax`.
template <bool Tears>
struct tear_check {
  template <integer Length>
  using later = always;
  template <class Place, class Later>
  using gap = always;
};
template <>
struct tear_check<true> {
  template <integer Length>
  using later = param_expr<hidden::vector_element, at_least<1>, at_most<Length - 1>>;

  template <class Later, class Buffer, class... Coordinates, class... Steps, int... Dimensions>
  static auto further(place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>*,
                      std::integer_sequence<int, Dimensions...>)
      -> decltype(Buffer::traits::place(
          Buffer::traits::offset(
              mp::mp_if_c<Dimensions == Buffer::traits::fastest, decltype(Coordinates{} + Later{}), Coordinates>{}...),
          Steps{}...));
  template <class Place, class Later>
  using gap = decltype(further<Later>(static_cast<Place*>(nullptr),
                                      std::make_integer_sequence<int, Place::traits::rank>{}) -
                       typename place_expressions<Place>::byte_offset{});
};

/// One job of an access.
template <class Access, class Kind>
struct job_with : Kind {
  using access = Access;
  using kind = Kind;
  using grid = typename Access::grid;
  using place = typename Kind::part::template at<typename Access::site::place::coordinates>;
  using other_end = mp::mp_if_c<has_two_ends<Access>, typename Access::site::other_end, place>;
  using later = typename tear_check<Kind::checks_tears>::template later<Kind::how::length>;
  using symbols = mp::mp_set_union<symbols_of<grid>, typename place_parts<place>::symbols,
                                   typename place_parts<other_end>::symbols, symbols_of<typename Access::guard, later>>;
  using mistake = first_mistake<symbol_mistake<symbols>, typename Kind::mistake>;

  static constexpr void build(job& out) {
    using numbered = numbered_in<symbols>;
    constexpr const job_settings& how = Kind::settings;
    begin_job(out, *how.rule, how.gpu->name, how.gpu->lanes, how.block, grid::kind, grid::size);
    declare_symbols(out, symbols{});
    add_instruction(out, how,
                    {syntax_at<numbered, typename Access::guard>, &place_parts<place>::template tree<numbered>,
                     has_two_ends<Access>, &place_parts<other_end>::template tree<numbered>, syntax_at<numbered, later>,
                     syntax_at<numbered, typename tear_check<Kind::checks_tears>::template gap<place, later>>});
  }
};

/// The job that costs one part of an access.
template <class Access, class Place, class Target, class Block>
using job_of =
    job_with<Access, job_kind<instruction<Access, Place, Target>, typename Place::template at<mp::mp_list<>>, Block>>;

constexpr job built_by(void (*build)(job&)) {
  job out{};
  build(out);
  return out;
}

template <class Job>
inline constexpr job compiled = built_by(&Job::build);

}  // namespace coalescing::detail

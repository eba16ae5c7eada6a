// A place's indices, extents and offsets as syntax trees, and their lowering.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/index/lowering.hpp>
#include <coalesce/layout/place.hpp>

namespace coalescing::detail {

struct place_syntax {
  int rank, index_count;
  const syntax* indices[max_indices];  // the coordinates, then the indices into array members
  const syntax* extents[max_indices];
  integer element_bytes;
  const syntax* within;  // the byte offset in the element, as it was declared
  integer base_alignment, base_offset;
  bool is_affine;  // the offsets follow from the strides, and not from the last two trees
  integer strides[max_indices];
  const syntax* element_offset;
  const syntax* byte_offset;
};

constexpr place_nodes lower_place(job& out, const place_syntax& place) {
  place_nodes at{};
  for (int i = 0; i < place.index_count; ++i) at.indices[i] = lower_tree(out, *place.indices[i]);
  for (int i = 0; i < place.index_count; ++i) at.extents[i] = lower_tree(out, *place.extents[i]);
  if (!place.is_affine) {
    at.element_offset = lower_tree(out, *place.element_offset);
    at.byte_offset = lower_tree(out, *place.byte_offset);
    return at;
  }
  at.element_offset = out.scale(at.indices[0], place.strides[0]);
  for (int i = 1; i < place.rank; ++i)
    at.element_offset = out.plus(at.element_offset, out.scale(at.indices[i], place.strides[i]));
  const int bytes = out.scale(at.element_offset, place.element_bytes);
  at.byte_offset = out.plus(bytes, lower_tree(out, *place.within));
  return at;
}

/// The offsets of a place in elements and in bytes, as expressions.
template <class Place>
struct place_expressions;
template <class Buffer, class... Coordinates, class... Steps>
struct place_expressions<place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>> {
  using element_offset = decltype(Buffer::traits::offset(Coordinates{}...));
  using byte_offset = decltype(Buffer::traits::place(element_offset{}, Steps{}...));
  using strides = mp::mp_list<>;
};

/// Most places are in plain arrays. Their offsets follow from the strides, which spares building them as expressions.
template <class Layout>
struct affine_offsets {
  using element_offset = number<0>;
  using byte_offset = number<0>;
  using strides = typename Layout::strides;
};

template <class Place, class Traits = typename Place::traits>
using offsets_of = mp::mp_if_c<Traits::layout::is_affine && !Traits::arrangement::splits,
                               affine_offsets<typename Traits::layout>, place_expressions<Place>>;

/// The `symbols` of a place, and its syntax `tree`.
template <class Place, class Offsets = offsets_of<Place>, class Strides = typename Offsets::strides,
          class Extents = typename Place::traits::extents, class Members = typename Place::path::indices>
struct place_parts;
template <class Buffer, class... Coordinates, class... Steps, class Offsets, integer... Strides, class... Extents,
          class... Indices, class... Bounds>
struct place_parts<place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>>, Offsets,
                   mp::mp_list<number<Strides>...>, mp::mp_list<Extents...>, mp::mp_list<bounded<Indices, Bounds>...>> {
  using traits = typename Buffer::traits;
  using within = decltype(path<typename traits::element, Steps...>::template offset<0>(Steps{}...));
  using symbols = symbols_of<typename Offsets::byte_offset, Coordinates..., within, Extents...>;

  template <class Numbered>
  static constexpr place_syntax tree{sizeof...(Coordinates),
                                     sizeof...(Coordinates) + sizeof...(Indices),
                                     {syntax_at<Numbered, Coordinates>..., syntax_at<Numbered, Indices>...},
                                     {syntax_at<Numbered, Extents>..., syntax_at<Numbered, Bounds>...},
                                     sizeof(typename traits::element),
                                     syntax_at<Numbered, within>,
                                     traits::base_alignment,
                                     traits::base_offset,
                                     sizeof...(Strides) != 0,
                                     {Strides...},
                                     syntax_at<Numbered, typename Offsets::element_offset>,
                                     syntax_at<Numbered, typename Offsets::byte_offset>};
};

}  // namespace coalescing::detail

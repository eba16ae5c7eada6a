// A seed chooses a description, written in the public interface, and beside each part the same in plain arithmetic.
#pragma once

#include <coalesce/check.hpp>

#include <array>
#include <cstddef>
#include <tuple>

namespace generated {

namespace co = coalescing;
using namespace co::symbols;

template <int... Values>
constexpr int pick(unsigned seed, unsigned salt) {
  unsigned bits = (seed * 64 + salt + 1) * 2654435761U;
  bits = (bits ^ bits >> 15) * 2246822519U;
  return std::array{Values...}[(bits >> 13) % sizeof...(Values)];
}
template <int Which, class... Types>
using nth = std::tuple_element_t<Which, std::tuple<Types...>>;

constexpr int rows = 16;
constexpr int columns = 32;

template <int Kind, int Padding>
struct shape {
  using dense = nth<Kind, co::row_major<rows, columns>, co::col_major<rows, columns>, co::tiled<rows, columns, 4, 8>>;
  using layout = std::conditional_t<Padding == 0, dense, co::padded<dense, Padding>>;
  static constexpr bool rows_are_fastest = Kind == 1;
  static constexpr int size = Kind == 0   ? rows * (columns + Padding)
                              : Kind == 1 ? columns * (rows + Padding)
                                          : rows * 4 * (8 + Padding);
  static int offset(int y, int x) {
    if (Kind == 0) return y * (columns + Padding) + x;
    if (Kind == 1) return x * (rows + Padding) + y;
    return ((y / 4 * 4 + x / 8) * 4 + y % 4) * (8 + Padding) + x % 8;
  }
};

template <class Inner, int Extra>
struct skewed : Inner {
  using layout = co::skewed<typename Inner::layout, 16, Extra>;
  static constexpr int size = Inner::size + Inner::size / 16 * Extra;
  static int offset(int y, int x) { return Inner::offset(y, x) + Inner::offset(y, x) / 16 * Extra; }
};

template <class Inner, int Base>
struct swizzled : Inner {
  using layout = co::swizzled<typename Inner::layout, 1, Base, 3>;
  static int offset(int y, int x) { return Inner::offset(y, x) ^ (Inner::offset(y, x) >> 3 & 1 << Base); }
};

/// Its leaves leave gaps, so that a vector can be torn between two blocks of an AoSoA.
struct Awkward {
  char tag;
  float weight;
  short halves[3];
};
COALESCE_RECORD(Awkward, tag, weight, halves);

template <int Count>
struct Widened {
  char tag[Count];
  float weight[Count];
  short halves[3][Count];
};

/// An element that is no record.
template <class Type, class Shape>
struct scalar {
  using element = Type;
  using arrangement = typename Shape::layout;
  static constexpr int bytes = sizeof(Type);
  static constexpr bool has_vectors = true;
  static constexpr std::tuple<> path{};
  static long long byte_offset(int offset) { return 1LL * offset * bytes; }
};

/// `weight` or `halves[1]` of records that are stored `Count` at a time.
template <class Arrangement, int Count, bool IsWeight>
struct leaf {
  using element = Awkward;
  using arrangement = Arrangement;
  static constexpr int bytes = IsWeight ? 4 : 2;
  static constexpr bool has_vectors = Count > 1;
  static constexpr auto path = std::get < IsWeight ? 0
                                                   : 1 > (std::tuple(std::tuple(co::field<&Awkward::weight>),
                                                                     std::tuple(co::field<&Awkward::halves>, 1_c)));
  static long long byte_offset(int offset) {
    const long long start =
        IsWeight ? offsetof(Widened<Count>, weight) : offsetof(Widened<Count>, halves) + 2LL * Count;
    return offset / Count * static_cast<long long>(sizeof(Widened<Count>)) + start + 1LL * (offset % Count) * bytes;
  }
};

template <unsigned Seed>
struct program {
  static constexpr co::op op =
      std::array{co::op::load, co::op::store, co::op::load_matrix, co::op::copy_async}[pick<0, 0, 0, 1, 2, 3>(Seed, 0)];
  static constexpr bool is_matrix = op == co::op::load_matrix;
  static constexpr bool is_copy = op == co::op::copy_async;
  static constexpr bool is_shared = is_matrix || is_copy || pick<0, 1>(Seed, 1) == 0;

  using base_shape = shape<pick<0, 0, 1, 2>(Seed, 2), pick<0, 0, 1, 4, 8>(Seed, 3)>;
  using swizzle = swizzled<base_shape, pick<0, 2, 3>(Seed, 6)>;
  static constexpr int extra = pick<1, 8>(Seed, 4);
  using wrapped =
      nth<pick<0, 0, 1, 2, 3>(Seed, 5), base_shape, swizzle, skewed<base_shape, extra>, skewed<swizzle, extra>>;
  using layout = typename wrapped::layout;

  static constexpr bool is_weight = pick<0, 1>(Seed, 7) == 0;
  static constexpr int group = pick<2, 3, 4, 8>(Seed, 8);
  using stored = nth<is_matrix ? 0
                     : is_copy ? 1
                               : pick<0, 1, 2, 3, 4, 4, 5>(Seed, 9),
                     scalar<short, wrapped>, scalar<float, wrapped>, scalar<double, wrapped>,
                     leaf<co::aos<layout>, 1, is_weight>, leaf<co::aosoa<group, layout>, group, is_weight>,
                     leaf<co::soa<layout>, (wrapped::size + 31) / 32 * 32, is_weight>>;

  static constexpr int length = is_matrix              ? 8
                                : !stored::has_vectors ? 1
                                                       : std::min(pick<1, 1, 2, 4>(Seed, 10), 16 / stored::bytes);
  static constexpr int width = length * stored::bytes;

  // The base lies `past` bytes after any multiple of `alignment`.
  static constexpr int alignment = pick<16, 16, 32, 128, 8>(Seed, 11);
  static constexpr int past = pick<0, 0, 0, 8, 16>(Seed, 12) % alignment;
  template <template <class, class...> class Space>
  using in = Space<typename stored::element, typename stored::arrangement, co::aligned_to<alignment, past>>;
  using buffer = std::conditional_t<is_shared, in<co::shared>, in<co::global>>;

  using size = std::array<int, 2>;
  static constexpr std::array<size, 5> shapes{{{32, 1}, {16, 4}, {8, 8}, {48, 1}, {20, 2}}};
  static constexpr size first_block = shapes[pick<0, 1, 2, 3, 4>(Seed, 13) % (is_matrix ? 3 : 5)];
  static constexpr size second_block = pick<0, 0, 1>(Seed, 14) == 0 ? first_block : shapes[pick<0, 1, 2>(Seed, 15)];

  // Along the fastest dimension a thread takes a vector; across it, a row.
  static constexpr int along_extent = wrapped::rows_are_fastest ? rows : columns;
  static constexpr int across_extent = wrapped::rows_are_fastest ? columns : rows;
  static constexpr int step = length * pick<1, 1, 1, 2>(Seed, 16);
  static constexpr int start = pick<0, 0, 0, 0, 0, 1, 2>(Seed, 17);
  static constexpr int wrap = across_extent + pick<0, 0, 0, 0, 0, 1>(Seed, 18);
  static constexpr int per_row = pick<1, 4, along_extent / length, along_extent / length>(Seed, 19);
  static constexpr int threads_in_x = is_matrix ? 64 : pick<64, 64, 7, 18>(Seed, 20);
  static constexpr bool turn_is_unknown = pick<0, 1>(Seed, 21) == 0;

  static int along(int x) { return (x % per_row * step + start) % along_extent; }
  static int across(int x, int y, int turn) { return (x / per_row + y + turn * 3) % wrap; }

  static constexpr auto described() {
    const auto turn =
        std::get < turn_is_unknown ? 0 : 1 > (std::tuple(co::param<'t', co::at_most<2>>, co::loop<'t', 0, 3>));
    const auto fast = (tx % co::c<per_row> * co::c<step> + co::c<start>) % co::c<along_extent>;
    const auto slow = (tx / co::c<per_row> + ty + turn * 3_c) % co::c<wrap>;
    const auto indices =
        std::get < wrapped::rows_are_fastest ? 0 : 1 > (std::pair(std::tuple(fast, slow), std::tuple(slow, fast)));
    const auto access = std::apply(
        [](auto... place) {
          if constexpr (is_matrix) {
            return co::load_matrix<buffer, 4>(place...);
          } else if constexpr (is_copy) {
            const auto source =
                co::load<co::global<float[1 << 16], co::aligned_to<256>>>(co::thread_index * co::c<length>);
            return co::copy_async(co::store<buffer>(place...), source).width(co::c<width>);
          } else if constexpr (op == co::op::store) {
            return co::store<buffer>(place...).width(co::c<width>);
          } else {
            return co::load<buffer>(place...).width(co::c<width>);
          }
        },
        std::tuple_cat(indices, stored::path));
    return access.when(tx < co::c<threads_in_x>)
        .over(co::one_of(co::block<first_block[0], first_block[1]>, co::block<second_block[0], second_block[1]>));
  }
};

}  // namespace generated

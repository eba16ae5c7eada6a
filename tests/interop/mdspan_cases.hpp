// Offsets against mdspan's own. The file that includes this names the library under test `md`.
#pragma once

#include <coalesce/interop/mdspan.hpp>
#include <coalesce/layout/offset_of.hpp>

#include <doctest/doctest.h>

namespace mdspan_cases {

namespace co = coalescing;
using namespace co::symbols;

constexpr auto open = md::dynamic_extent;
template <class Policy, std::size_t... Extents>
using mapping = typename Policy::template mapping<md::extents<int, Extents...>>;

template <class Layout, class Mapping>
int misplaced(Mapping theirs) {
  int count = 0;
  for (int i = 0; i < theirs.extents().extent(0); ++i)
    for (int j = 0; j < theirs.extents().extent(1); ++j)
      for (int k = 0; k < theirs.extents().extent(2); ++k)
        count += co::offset_of<co::global<char, Layout>>(i, j, k) != theirs(i, j, k);
  return count;
}

template <int Value>
using known = std::integral_constant<int, Value>;

template <class Policy>
void expect_same_offsets() {
  using Static = mapping<Policy, 3, 4, 5>;
  CHECK(misplaced<co::from_mdspan<Static>>(Static{}) == 0);
  using Middle = mapping<Policy, 3, open, 5>;
  CHECK(misplaced<co::from_mdspan<Middle, known<4>>>(Middle{typename Middle::extents_type{4}}) == 0);
}

TEST_CASE("left, right and strided mappings keep their offsets") {
  expect_same_offsets<md::layout_left>();
  expect_same_offsets<md::layout_right>();

  const md::dextents<int, 3> extents{3, 4, 5};
  using Left = mapping<md::layout_left, open, open, open>;
  using Right = mapping<md::layout_right, open, open, open>;
  CHECK(misplaced<co::from_mdspan<Left, known<3>, known<4>>>(Left{extents}) == 0);
  CHECK(misplaced<co::from_mdspan<Right, known<4>, known<5>>>(Right{extents}) == 0);
  using Rows = mapping<md::layout_right, open, 4, 5>;
  CHECK(misplaced<co::from_mdspan<Rows>>(Rows{Rows::extents_type{3}}) == 0);

  using Strided = mapping<md::layout_stride, open, open, open>;
  const Strided strided{extents, md::array<int, 3>{1, 30, 6}};
  CHECK(misplaced<co::from_mdspan<Strided, known<1>, known<30>, known<6>>>(strided) == 0);
}

template <class Policy, int Multiple>
using Image = co::global<float, co::from_mdspan<md::mdspan<float, md::dextents<int, 2>, Policy>,
                                                decltype(co::param<'n', co::at_least<32>, co::multiple_of<Multiple>>)>>;
template <class Buffer>
constexpr auto along_a_row = co::load<Buffer>(ty, tx).over(co::block<32, 8>);

TEST_CASE("a dynamic extent is a pitch and a bound") {
  CHECK(co::coalesced(along_a_row<Image<md::layout_right, 8>>));
  CHECK(co::analyze(along_a_row<Image<md::layout_right, 4>>).cause == co::cause::off_sector);
  CHECK(co::analyze(along_a_row<Image<md::layout_left, 8>>).worst.transactions == 32);
  CHECK(co::analyze(co::load<Image<md::layout_right, 8>>(0_c, tx).over(co::block<64>)).may_leave_bounds);
}

template <class Mapping, class Why>
constexpr bool is_refused =
    std::is_same_v<decltype(co::load<co::global<float, co::from_mdspan<Mapping>>>(0_c, 0_c)), Why>;
template <int Needed>
using too_few = co::why::one_param_for_each_run_time_size<co::why::given<0>, co::why::needs<Needed>>;
struct foreign {
  using layout_type = int;
  using extents_type = md::extents<int, 2, 2>;
};
static_assert(is_refused<mapping<md::layout_right, 4, open>, too_few<1>>);
static_assert(is_refused<mapping<md::layout_stride, 4, 4>, too_few<2>>);
static_assert(is_refused<foreign, co::why::not_a_left_right_or_strided_mapping<int>>);

template <class Layout>
using Tile = md::mdspan<float, md::extents<int, 8, 32>, co::mdspan_layout<Layout>>;

TEST_CASE("layouts serve as policies") {
  float memory[8 * 33] = {};
  using Padded = co::padded<co::row_major<8, 32>, 1>;
  using Swizzled = co::swizzled<co::row_major<8, 32>, 3, 0, 5>;
  const Tile<Padded> padded(memory);
  const Tile<Swizzled> swizzled(memory);
  for (int y = 0; y < 8; ++y) {
    const md::array<int, 2> at{y, 3 * y + 1};
    CHECK(&padded[at] == &memory[33 * y + at[1]]);
    CHECK(&swizzled[at] == &memory[32 * y + (at[1] ^ y)]);
  }

  CHECK((padded.is_unique() && padded.is_strided() && !padded.is_exhaustive()));
  CHECK((swizzled.is_unique() && !swizzled.is_strided() && swizzled.is_exhaustive()));
  CHECK_FALSE(Tile<co::strided<co::dim<8, 0>, co::dim<32, 1>>>::is_always_unique());
  const mapping<md::layout_stride, 8, 32> converted{padded.mapping()};
  CHECK((converted.stride(0) == 33 && converted.stride(1) == 1));
  static_assert(std::is_same_v<co::from_mdspan<Tile<Swizzled>>, Swizzled>);
}

template <class Layout>
void expect_least_span() {
  const typename Tile<Layout>::mapping_type layout;
  int largest = 0;
  for (int i = 0; i < 8 * 32; ++i) largest = layout(i / 32, i % 32) > largest ? layout(i / 32, i % 32) : largest;
  CHECK(layout.required_span_size() == largest + 1);
}

TEST_CASE("the required span is one past the largest offset") {
  CHECK(Tile<co::padded<co::row_major<8, 32>, 1>>::mapping_type{}.required_span_size() == 7 * 33 + 32);
  expect_least_span<co::padded<co::col_major<8, 32>, 3>>();
  expect_least_span<co::strided<co::dim<8, 0>, co::dim<32, 2>>>();
  expect_least_span<co::skewed<co::tiled<8, 32, 3, 5>, 16, 1>>();
  expect_least_span<co::swizzled<co::row_major<8, 32>, 3, 0, 5>>();
  expect_least_span<co::swizzled<co::padded<co::row_major<8, 32>, 32>, 1, 5, 1>>();
}

}  // namespace mdspan_cases

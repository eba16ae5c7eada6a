// Offsets and costs against CuTe's own arithmetic. CuTe is included first here, and last in tests/kernels.
#include <cutlass/array.h>
#include <cute/tensor.hpp>

#include <coalesce/interop/cute.hpp>
#include <coalesce/layout/offset_of.hpp>

#include <doctest/doctest.h>

using namespace cute;
namespace co = coalescing;
using namespace co::placeholders;

namespace {

template <class Element, class CuteLayout>
using Smem = co::shared<Element, CuteLayout, co::aligned_to<1024>>;

template <class Buffer, class CuteLayout>
int misplaced(CuteLayout layout) {
  constexpr int bytes = sizeof(typename Buffer::traits::element);
  int count = 0;
  for (int i = 0; i < size<0>(layout); ++i)
    for (int j = 0; j < size<1>(layout); ++j) count += co::offset_of<Buffer>(i, j) != bytes * layout(i, j);
  return count;
}
template <class CuteLayout>
int misplaced_coming_in(CuteLayout layout) {
  return misplaced<co::shared<char, CuteLayout>>(layout);
}
template <class OurLayout, class Element = char>
int misplaced_going_out() {
  return misplaced<co::shared<Element, OurLayout>>(co::to_cute<co::shared<Element, OurLayout>>{});
}

using Nested = Layout<Shape<Shape<_2, _1, _3>, Shape<_4, Shape<_2, _5>>>,
                      Stride<Stride<_4, _7, Int<100>>, Stride<_1, Stride<_8, _16>>>>;
using Atom = decltype(composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, Shape<_8, _8>>, Stride<_8, Stride<_1, _64>>>{}));
using Swizzled = decltype(tile_to_shape(Atom{}, Shape<_32, _128>{}));
using Rows = Layout<Shape<_32, _128>, Stride<_128, _1>>;
using Gmma = decltype(tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, Shape<_32, _128>{}));

TEST_CASE("CuTe's layouts keep their offsets") {
  CHECK(misplaced_coming_in(Layout<Shape<_5, _7>>{}) == 0);
  CHECK(misplaced_coming_in(Layout<Shape<_1, _7>, Stride<_0, _0>>{}) == 0);
  CHECK(misplaced_coming_in(Layout<Shape<_5, _7>, Stride<_1, _8>>{}) == 0);
  CHECK(misplaced_coming_in(Layout<Shape<Shape<_2, _3>, _7>, Stride<Stride<_9, Int<18>>, _1>>{}) == 0);
  CHECK(misplaced_coming_in(Layout<Shape<_5, _7>, Stride<_2, _16>>{}) == 0);
  CHECK(misplaced_coming_in(Nested{}) == 0);
  CHECK(misplaced_coming_in(Swizzled{}) == 0);
  CHECK(misplaced_coming_in(composition(Swizzle<2, 1, -3>{}, Rows{})) == 0);
  CHECK(misplaced_coming_in(composition(Swizzle<2, 0, 3>{}, _32{}, Rows{})) == 0);
  CHECK(misplaced<Smem<half_t, Gmma>>(as_position_independent_swizzle_layout(Gmma{})) == 0);
  CHECK(co::offset_of<co::shared<char, const Layout<_8, _3>>>(5) == 15);
  CHECK(co::size_in_bytes<co::shared<char, Nested>> == cosize(Nested{}));

  using Dynamic = decltype(make_layout(make_shape(make_shape(_2{}, 3), 4), make_stride(make_stride(_1{}, 9), 100)));
  using Known = co::from_cute<Dynamic, Int<9>, Int<100>>;
  CHECK(misplaced<co::shared<char, Known>>(Dynamic{{{_2{}, 3}, 4}, {{_1{}, 9}, 100}}) == 0);
}

TEST_CASE("our layouts keep their offsets as CuTe's") {
  CHECK(misplaced_going_out<co::row_major<6, 10>>() == 0);
  CHECK(misplaced_going_out<co::padded<co::col_major<6, 10>, 3>>() == 0);
  CHECK(misplaced_going_out<co::strided<co::dim<4, 100>, co::dim<8, 2>>>() == 0);
  CHECK(misplaced_going_out<co::padded<co::tiled<16, 32, 4, 8>, 1>>() == 0);
  CHECK(misplaced_going_out<co::skewed<co::row_major<16, 16>, 32, 1>>() == 0);
  CHECK(misplaced_going_out<co::skewed<co::row_major<4, 128>, 64, 8>>() == 0);
  CHECK(misplaced_going_out<co::swizzled<co::row_major<16, 64>, 3, 3, 3>>() == 0);
  CHECK(misplaced_going_out<co::tma_swizzled<co::row_major<16, 32>, 128>, float>() == 0);
  CHECK(misplaced_going_out<Swizzled>() == 0);
  static_assert(std::is_same_v<co::to_cute<co::shared<float[32][128]>>, Rows>);
}

struct totals {
  long long requests = 0, transactions = 0, ideal = 0;
};

/// The requests that CuTe's own partition of real memory makes, each costed by the hardware's rule.
template <class Element, class CuteLayout, class Partition>
totals tally(int threads, co::request kind, Partition partition) {
  alignas(1024) static Element memory[cosize_v<CuteLayout>];
  const auto tensor = make_tensor(make_smem_ptr(&memory[0]), CuteLayout{});
  totals all;
  for (int first = 0; first < threads; first += 32) {
    for (int value = 0; value < size(partition(tensor, 0)); value += kind.width / int{sizeof(Element)}) {
      co::request request = kind;
      for (int i = 0; i < (kind.matrices > 0 && kind.op >= co::op::load_matrix ? 8 * kind.matrices : 32); ++i)
        request.set(i, (&partition(tensor, first + i)(value) - memory) * int{sizeof(Element)});
      const co::cost cost = co::cost_of(request, co::sm_90);
      all = {all.requests + 1, all.transactions + cost.transactions, all.ideal + cost.ideal};
    }
  }
  return all;
}

void expect(const co::report& report, totals counted, int degree) {
  CHECK(report.requests == counted.requests);
  CHECK(report.transactions == counted.transactions);
  CHECK(report.ideal == counted.ideal);
  CHECK(report.degree == degree);
  CHECK((report.aligned && report.in_bounds && report.totals_exact));
}

template <class CuteLayout, class Copy>
void expect_load(Copy copy, co::request kind, int degree) {
  const auto part = [&](auto tensor, int thread) { return copy.get_slice(thread).partition_S(tensor); };
  expect(co::analyze(co::load_by<Smem<half_t, CuteLayout>>(copy)), tally<half_t, CuteLayout>(size(copy), kind, part),
         degree);
}
template <class CuteLayout, class Copy, class... Width>
void expect_store(Copy copy, co::request kind, int degree, Width... width) {
  const auto part = [&](auto tensor, int thread) { return copy.get_slice(thread).partition_D(tensor); };
  expect(co::analyze(co::store_by<Smem<half_t, CuteLayout>>(copy, width...)),
         tally<half_t, CuteLayout>(size(copy), kind, part), degree);
}

constexpr co::request shared_request(co::op op, int width, int matrices = 0) {
  co::request request{co::space::shared, op, width};
  request.matrices = matrices;
  return request;
}

using Mma = decltype(make_tiled_mma(SM80_16x8x16_F16F16F16F16_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{}));

TEST_CASE("a tiled copy costs what CuTe's partition of it costs") {
  const auto four = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{});
  expect_load<Rows>(four, shared_request(co::op::load_matrix, 16, 4), 8);
  expect_load<Swizzled>(four, shared_request(co::op::load_matrix, 16, 4), 1);
  expect_load<Gmma>(four, shared_request(co::op::load_matrix, 16, 4), 1);

  using Columns = Layout<Shape<_32, _32>>;
  const auto transposing = make_tiled_copy_B(Copy_Atom<SM75_U16x4_LDSM_T, half_t>{}, Mma{});
  expect_load<Columns>(transposing, shared_request(co::op::load_matrix, 16, 2), 4);

  const auto matrices = make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, half_t>{}, Mma{});
  expect_store<Rows>(matrices, shared_request(co::op::store_matrix, 16, 4), 8);
  const auto pairs = make_tiled_copy_C(Copy_Atom<DefaultCopy, half_t>{}, Mma{});
  expect_store<Rows>(pairs, shared_request(co::op::store, 4), 8, co::c<4>);

  const auto vectors = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{},
                                       Layout<Shape<_16, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _16>>{});
  expect_store<Rows>(vectors, shared_request(co::op::store, 16), 2);

  // One dimension, and a tiler that is a layout: each thread's eight values are half of every sixteen.
  const auto gapped =
      make_tiled_copy_impl(Copy_Atom<UniversalCopy<uint128_t>, half_t>{}, Layout<Shape<_32, _8>, Stride<_8, _1>>{},
                           make_tile(Layout<Shape<_8, _32>, Stride<_1, _16>>{}));
  expect_load<Layout<_1024>>(gapped, shared_request(co::op::load, 16), 2);
}

TEST_CASE("a thread-value layout costs what its composition with the tensor costs") {
  // 64 threads, each with two runs of four values along a row.
  using Values = Layout<Shape<Shape<_16, _4>, Shape<_4, _2, _8>>, Stride<Stride<_256, _1>, Stride<_32, _128, _4>>>;
  const auto part = [](auto tensor, int thread) { return composition(tensor, Values{})(thread, _); };
  expect(co::analyze(co::load_by<Smem<float, Rows>>(Values{})),
         tally<float, Rows>(64, shared_request(co::op::load, 4), part), 8);
  expect(co::analyze(co::load_by<Smem<float, Rows>>(Values{}, co::c<16>)),
         tally<float, Rows>(64, shared_request(co::op::load, 16), part), 2);
}

// A matrix of any size, of which a block copies one tile for each step along k.
template <int Multiple>
using Matrix =
    co::global<half_t, co::from_cute<Layout<Shape<int, int>, Stride<int, _1>>,
                                     decltype(co::param<'p', co::at_least<128>, co::multiple_of<Multiple>>)>>;
using Fill = decltype(make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint128_t>, half_t>{},
                                      Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{}));
using Stages = decltype(tile_to_shape(Atom{}, Shape<_32, _128, _3>{}));
template <int Multiple>
constexpr auto fill = co::copy_by<Smem<half_t, Stages>, Matrix<Multiple>>(Fill{}, co::tile_of(Shape<_32, _128>{}, bx,
                                                                                              co::param<'k'>))
                          .over(co::any_grid);

TEST_CASE("cp.async is checked at both ends, for every pitch") {
  CHECK(co::coalesced(fill<64>));
  CHECK(co::conflict_degree(fill<64>) == 1);
  CHECK(co::analyze(co::source_of(fill<8>)).worst.transactions == 4 + 5 + 4 + 5);  // every other row is off its sectors
  CHECK_FALSE(co::aligned(fill<4>));
}

template <class Operation>
constexpr auto ragged_fill() {
  using Short = Layout<Shape<Int<56>, _64>, Stride<_64, _1>>;
  constexpr auto copy = co::copy_by<Smem<half_t, Short>, co::global<half_t, Short>>(decltype(make_tiled_copy(
      Copy_Atom<Operation, half_t>{}, Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{})){});
  return copy.when(co::coordinate_of<0>(co::source_of(copy)) < Int<56>{});
}

TEST_CASE("a copy that fills with zeros writes where its predicate is false") {
  constexpr auto skipping = ragged_fill<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>>();
  constexpr auto filling = ragged_fill<SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>>();
  CHECK((co::in_bounds(skipping) && co::in_bounds(co::source_of(filling))));
  CHECK_FALSE(co::in_bounds(filling));
  CHECK_FALSE(co::in_bounds(ragged_fill<SM80_CP_ASYNC_CACHEALWAYS_ZFILL<uint128_t>>()));
}

TEST_CASE("a universal copy moves by its type's alignment") {
  using Four = Copy_Atom<UniversalCopy<cutlass::Array<float, 4>>, float>;
  constexpr co::report strided = co::analyze(
      co::load_by<co::global<float, Layout<_128>>>(decltype(make_tiled_copy(Four{}, Layout<_32>{}, Layout<_4>{})){}));
  CHECK((strided.width == 4 && strided.requests == 4 && strided.transactions == 4 * 16));
}

TEST_CASE("a tensor's type is its buffer") {
  half_t* const memory = nullptr;
  const auto read = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{});
  const auto plain = make_tensor(make_smem_ptr(memory), Rows{});
  const auto for_wgmma = make_tensor(make_smem_ptr(memory), Gmma{});
  CHECK(co::conflict_degree(co::load_by<decltype(plain)>(read)) == 8);
  CHECK(co::check(co::load_by<decltype(for_wgmma)&>(read)));
  CHECK(misplaced<co::tensor_buffer<decltype(for_wgmma)>>(as_position_independent_swizzle_layout(Gmma{})) == 0);
  CHECK_FALSE(co::aligned(co::load_by<co::tensor_buffer<decltype(for_wgmma), co::aligned_to<128>>>(read)));

  const auto tile = make_tensor(make_gmem_ptr<const half_t>(memory), Shape<_32, _128>{}, make_stride(512, _1{}));
  using Source = co::tensor_buffer<decltype(tile), decltype(co::param<'p', co::multiple_of<64>, co::at_most<4096>>),
                                   co::aligned_to<256>>;
  static_assert(Source::traits::space == co::space::global && Source::traits::is_const);
  CHECK(co::check(co::copy_by<decltype(for_wgmma), Source>(Fill{})));
}

TEST_CASE("a copy's thread may be an expression") {
  const auto read = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{});
  constexpr auto consumers =
      co::load_by<Smem<half_t, Rows>>(decltype(read){}, co::slice_of(tx - _128{})).over(co::block<256>);
  const auto part = [&](auto tensor, int thread) { return read.get_slice(thread).partition_S(tensor); };
  expect(co::analyze(consumers.when(tx >= _128{})),
         tally<half_t, Rows>(128, shared_request(co::op::load_matrix, 16, 4), part), 8);
  CHECK_FALSE(co::in_bounds(consumers));
}

TEST_CASE("advice comes back as a layout that CuTe's own partition finds free of conflicts") {
  const auto read = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{});
  using Better = co::to_cute<decltype(co::advise(co::load_by<Smem<half_t, Rows>>(read)))::buffer>;
  expect_load<Better>(read, shared_request(co::op::load_matrix, 16, 4), 1);
  CHECK(cosize(Better{}) == cosize(Rows{}));
}

// Each mistake, by the type that its error shows.
#define REFUSED(call, ...) static_assert(std::is_same_v<decltype(call), co::why::__VA_ARGS__>)
using Tile16 = Smem<half_t, Rows>;
template <class Operation>
using By = decltype(make_tiled_copy(Copy_Atom<Operation, half_t>{}, Layout<Shape<_32, _1>>{}, Layout<Shape<_1, _8>>{}));
using Wide = By<UniversalCopy<uint128_t>>;
using Columns16 = Smem<half_t, Layout<Shape<_32, _128>>>;
using Converting = UniversalCopy<uint32_t, float>;
using Open = Layout<Shape<Shape<int, _2>, _2>, Stride<Stride<_4, _2>, _1>>;
using Pitched = Layout<Shape<_2, _2>, Stride<int, _1>>;

REFUSED(co::load_by<Columns16>(Wide{}), values_are_not_neighbours_in_memory<co::why::width<16>>);
REFUSED(co::load_by<Tile16>(By<AutoVectorizingCopy>{}), copy_picks_its_own_width_so_state_it);
REFUSED(co::load_by<Tile16>(By<Converting>{}), no_rule_for_this_copy_operation<Converting>);
REFUSED(co::store_by<Tile16>(By<SM75_U32x4_LDSM_N>{}), that_end_of_this_copy_is_registers);
REFUSED(co::store_by<Tile16>(Fill{}), cp_async_and_only_cp_async_goes_through_copy_by);
REFUSED((co::copy_by<Tile16, Tile16>(Fill{})), copy_async_takes_a_bare_shared_store_and_a_bare_global_load);
REFUSED(co::load_by<Matrix<8>>(Wide{}), buffer_has_no_static_shape_so_give_tile_of);
REFUSED(co::load_by<Tile16>(Mma{}), not_a_tiled_copy_or_a_thread_value_layout<Mma>);
REFUSED(co::load_by<Tile16>(Wide{}, Fill{}), not_a_width_or_a_tile<co::why::a_type_with_a_long_name>);
REFUSED(co::load_by<Tile16>(Wide{}, _8{}, _4{}), not_a_width_or_a_tile<_4>);
REFUSED(co::load_by<decltype(make_tensor<half_t>(Rows{}))>(Wide{}), tensor_needs_make_smem_ptr_or_make_gmem_ptr);
REFUSED(co::load_by<Tile16>(Wide{}, 16), not_a_width_or_a_tile<int>);
REFUSED(co::load_by<Rows>(Wide{}), not_a_buffer<Rows>);
#undef REFUSED

template <class Element, class CuteLayout, class Why>
constexpr bool is_refused = std::is_same_v<decltype(co::load<co::shared<Element, CuteLayout>>(_0{}, _0{})), Why>;
static_assert(is_refused<int4b_t, Rows, co::why::element_is_under_a_byte_so_describe_its_bytes<int4b_t>>);
static_assert(is_refused<float, Open, co::why::only_the_last_extent_of_a_mode_may_be_dynamic>);
static_assert(
    is_refused<float, Pitched, co::why::one_param_for_each_run_time_size<co::why::given<0>, co::why::needs<1>>>);
static_assert(is_refused<float, Gmma,
                         co::why::swizzled_pointer_is_for_another_element_size<co::why::bytes<4>, co::why::needs<2>>>);
static_assert(is_refused<float, co::from_cute<int>, co::why::not_a_cute_layout_or_a_swizzle_of_one<int>>);

// A swizzle of addresses needs a base that does not disturb it.
static_assert(!co::aligned(co::load<co::shared<half_t, Gmma, co::aligned_to<512>>>(_0{}, tx).over(co::block<32>)));

// A vector must not span two runs of a nested mode.
using Split = Layout<Shape<_32, Shape<_4, _2>>, Stride<_4, Stride<_1, _128>>>;
static_assert(co::aligned(co::load<Smem<half_t, Split>>(tx, _4{}).width(_8{}).over(co::block<32>)));
static_assert(!co::aligned(co::load<Smem<half_t, Split>>(tx * _2{}, _0{}).width(_16{}).over(co::block<16>)));

// Both libraries' names stay usable side by side.
static_assert(size(coalesce(Rows{})) == 4096 &&
              co::coalesced(co::load<co::global<float>>(tx + _32{}).over(co::block<32>)));

}  // namespace

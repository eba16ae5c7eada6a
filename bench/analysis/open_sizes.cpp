// Accesses in the shapes of real kernels, with every size open and every extent given. open_sizes.py compiles one case
// at a time. A case is a claim that is `true`, or `false` as a common bug makes it.
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

template <char Name, long long Multiple = 1>
constexpr auto size = co::param<Name, co::at_least<Multiple>, co::multiple_of<Multiple>>;
template <class Element, class Extent>
using array = co::global<Element, co::extent_of<Extent>>;

/// A load from a flat array of `extent` elements.
template <class Element = float, class Index, class Extent>
constexpr auto read(Index index, Extent /*extent*/) {
  return co::load<array<Element, Extent>>(index);
}

constexpr auto n = size<'n'>;
constexpr auto m = size<'m'>;
constexpr auto k = size<'k'>;
constexpr auto w = size<'w'>;
constexpr auto h = size<'h'>;
constexpr auto d = size<'d'>;
constexpr auto batch = size<'b'>;
constexpr auto x = bx * co::block_dim_x + tx;
constexpr auto y = by * co::block_dim_y + ty;
constexpr auto z = bz * co::block_dim_z + tz;
constexpr auto all_threads = co::grid_dim_x * co::block_dim_x;
constexpr auto any = co::any_grid;
constexpr auto line = co::block<256>;
constexpr auto square = co::block<16, 16>;
constexpr auto wide = co::block<32, 8>;
using co::check;
using co::max_excess;
using co::max_transactions;
using half = short;

#if CASE == 1  // true: saxpy
static_assert(check(read(x, n).when(x < n).over(line, any)));
#elif CASE == 2   // true: a grid-stride loop
static_assert(check(read(co::range<'i'>(x, n, all_threads), n).over(line, any)));
#elif CASE == 3   // true: a grid-stride loop of vectors
static_assert(check(read(4_c * co::range<'i'>(x, n / 4_c, all_threads), n).width(16_c).over(line, any)));
#elif CASE == 4   // true: the scalar tail after those vectors
static_assert(check(read(n / 4_c * 4_c + x, n).when(x < n % 4_c).over(line, any), max_excess<1>));
#elif CASE == 5   // false: vectors guarded by their first element
static_assert(check(read(4_c * x, n).width(16_c).when(4_c * x < n).over(line, any)));
#elif CASE == 6   // true: four elements a thread, a block apart
constexpr auto i = bx * 1024_c + co::loop<'j', 0, 4> * 256_c + tx;
static_assert(check(read(i, n).when(i < n).over(line, any)));
#elif CASE == 7   // true: a reduction that adds while it loads
constexpr auto i = co::range<'i'>(bx * 512_c + tx, n, 512_c * co::grid_dim_x);
static_assert(check(read(i + 256_c, n).when(i + 256_c < n).over(line, any)));
#elif CASE == 8   // true: reversing an array
static_assert(check(read(n - 1_c - x, n).when(x < n).over(line, any), max_excess<1>));
#elif CASE == 9   // true: a bias, broadcast over rows
static_assert(check(read(x % w, w).when(x < w * h).over(line, any), max_transactions<6>));
#elif CASE == 10  // true: a bias of each channel in NCHW
static_assert(check(read(x / (w * h) % d, d).when(x < w * h * d * batch).over(line, any), max_transactions<32>));
#elif CASE == 11  // true: softmax, a warp to a row
constexpr auto row = bx * 8_c + warp;
static_assert(check(read(row * w + co::range<'j'>(lane, w, 32_c), h* w).when(row < h).over(line, any), max_excess<1>));
#elif CASE == 12  // true: layer norm in vectors of 8 halves, a block to a row
constexpr auto hidden = size<'H', 8>;
static_assert(check(read<half>(bx * hidden + 8_c * co::range<'j'>(tx, hidden / 8_c, 256_c), h* hidden)
                        .width(16_c)
                        .when(bx < h)
                        .over(line, any),
                    max_excess<1>));
#elif CASE == 13  // false: the same with any hidden size
static_assert(
    check(read<half>(bx * w + 8_c * co::range<'j'>(tx, w / 8_c, 256_c), h* w).width(16_c).when(bx < h).over(line, any),
          max_excess<1>));
#elif CASE == 14  // true: the second half of a gated activation
static_assert(check(read(bx * 2_c * w + w + co::range<'j'>(tx, w, 256_c), h * 2_c * w).when(bx < h).over(line, any),
                    max_excess<1>));
#elif CASE == 15  // true: sums of columns
static_assert(check(read(co::range<'r'>(ty, h, 8_c) * w + x, h* w).when(x < w).over(wide, any), max_excess<1>));
#elif CASE == 16  // true: rotary embedding of 128-wide heads
constexpr auto heads = size<'H'>;
constexpr auto i = co::range<'i'>(tx, heads * 64_c, 256_c);
static_assert(check(
    read<half>((bx * heads + i / 64_c) * 128_c + 64_c + i % 64_c, n* heads * 128_c).when(bx < n).over(line, any)));
#elif CASE == 17  // true: splitting heads, from (token, head, channel) to (head, token, channel)
constexpr auto channels = size<'c', 32>;
constexpr auto head = x / (n * channels);
constexpr auto token = x % (n * channels) / channels;
static_assert(check(
    read((token * h + head) * channels + x % channels, n* h* channels).when(x < h * n * channels).over(line, any)));
#elif CASE == 18  // true: an embedding row for each block
constexpr auto id = co::data<'t', co::same_in_warp>;
static_assert(check(read(id * w + co::range<'j'>(tx, w, 256_c), n* w).when(id < n).over(line, any), max_excess<1>));
#elif CASE == 19  // true: a paged cache, in blocks of 16 tokens
constexpr auto page = co::data<'p', co::same_in_lanes<16>>;
constexpr auto at = ((page * h + by) * 16_c + co::loop<'t', 0, 16>)*128_c + tx % 16_c * 8_c;
static_assert(check(read<half>(at, n* h * 2048_c).width(16_c).when(page < n && by < h).over(line, any)));
#elif CASE == 20  // true: a gather with checked indices
constexpr auto key = co::data<'i'>;
static_assert(check(read(key, m).when(x < n && key < m).over(line, any), co::allow<co::cause::scattered>));
#elif CASE == 21  // true: a sparse row for each warp
constexpr auto first = co::data<'s', co::same_in_warp>;
constexpr auto last = co::data<'e', co::same_in_warp>;
static_assert(check(read(co::range<'j'>(first + lane, last, 32_c), n).when(last <= n).over(line, any), max_excess<1>));
#elif CASE == 22  // true: ELLPACK columns
static_assert(check(read(co::range<'j'>(0_c, k) * n + x, k* n).when(x < n).over(line, any), max_excess<1>));
#elif CASE == 23  // true: a causal row of attention scores
constexpr auto row = bx * 8_c + warp;
static_assert(
    check(read(row * n + co::range<'j'>(lane, row % n + 1_c, 32_c), batch* n* n).when(row < batch * n).over(line, any),
          max_excess<1>));
#elif CASE == 24  // true: the right operand of a naive product
static_assert(check(read(co::range<'j'>(0_c, k) * n + x, k* n).when(y < m && x < n).over(square, any),
                    max_transactions<3>));
#elif CASE == 25  // false: a naive product with x as the row
static_assert(check(read(x * k + co::range<'j'>(0_c, k), m* k).when(x < m && y < n).over(co::block<32, 32>, any),
                    max_excess<1>));
#elif CASE == 26  // true: a tile of the left operand, with ragged edges
constexpr auto column = co::range<'t'>(0_c, (k + 15_c) / 16_c) * 16_c + tx;
static_assert(check(read(y * k + column, m* k).when(y < m && column < k).over(square, any), max_excess<2>));
#elif CASE == 27  // true: a tile of 128 x 8 in vectors
constexpr auto rows = size<'M', 128>;
constexpr auto depth = size<'K', 8>;
static_assert(check(read((by * 128_c + tx / 2_c) * depth + co::range<'t'>(0_c, depth, 8_c) + tx % 2_c * 4_c,
                         rows* depth)
                        .width(16_c)
                        .when(by < rows / 128_c)
                        .over(line, any)));
#elif CASE == 28  // true: the epilogue of a product with 8 x 8 results a thread
constexpr auto row = by * 128_c + tx / 16_c * 8_c + co::loop<'r', 0, 8>;
constexpr auto column = bx * 128_c + tx % 16_c + co::loop<'c', 0, 128, 16>;
static_assert(check(read(row * n + column, m* n).when(row < m && column < n).over(line, any), max_excess<2>));
#elif CASE == 29  // true: a batched product with split K
constexpr auto j = co::range<'j'>(bz % 4_c * 32_c + tx, k, 128_c);
static_assert(check(read((bz / 4_c * m + y) * k + j, batch* m* k).when(y < m && bz < 4_c * batch).over(wide, any),
                    max_excess<1>));
#elif CASE == 30  // true: a matrix with a leading dimension
constexpr auto lda = size<'l'>;
static_assert(check(read(y * lda + x, lda* n).when(x < m && y < n && m <= lda).over(wide, any), max_excess<1>));
#elif CASE == 31  // true: the trailing matrix of an elimination
constexpr auto pivot = co::param<'p'>;
static_assert(
    check(read((y + pivot + 1_c) * n + x + pivot, n* n).when(y < n - 1_c - pivot && x < n - pivot).over(square, any),
          max_excess<2>));
#elif CASE == 32  // true: a tiled transpose, writing
constexpr auto row = bx * 32_c + ty + co::loop<'j', 0, 32, 8>;
constexpr auto column = by * 32_c + tx;
static_assert(check(read(row * h + column, w* h).when(row < w && column < h).over(wide, any), max_excess<1>));
#elif CASE == 33  // false: the same with the width and the height mixed up
constexpr auto row = bx * 32_c + ty + co::loop<'j', 0, 32, 8>;
constexpr auto column = by * 32_c + tx;
static_assert(check(read(row * h + column, w* h).when(row < h && column < w).over(wide, any), max_excess<1>));
#elif CASE == 34  // true: packed 4-bit weights, with a scale for each 128 rows
constexpr auto depth = size<'K', 128>;
static_assert(
    check(read<half>(co::range<'j'>(0_c, depth, 8_c) / 128_c * n + x, depth / 128_c * n).when(x < n).over(line, any),
          max_excess<1>));
#elif CASE == 35  // true: a blur that clamps at the edges
constexpr auto row = min(max(y + co::loop<'r', -1, 2>, 0_c), h - 1_c);
constexpr auto column = min(max(x + co::loop<'c', -1, 2>, 0_c), w - 1_c);
static_assert(check(read(row * w + column, w* h).when(x < w && y < h).over(wide, any), max_transactions<5>));
#elif CASE == 36  // true: the game of life on a torus
static_assert(check(read<char>((y + h - 1_c) % h * w + (x + 1_c) % w, w* h).when(x < w && y < h).over(wide, any),
                    max_transactions<3>));
#elif CASE == 37  // false: a stencil that forgets its last row
static_assert(check(read((y + 1_c) * w + x, w* h).when(x > 0_c && y > 0_c && x < w - 1_c && y < h).over(wide, any),
                    max_excess<1>));
#elif CASE == 38  // true: a separable filter of any radius
constexpr auto radius = co::param<'r'>;
constexpr auto column = x + co::range<'j'>(-radius, radius + 1_c);
static_assert(check(read(y * w + column, w* h).when(y < h && x < w && column >= 0_c && column < w).over(wide, any),
                    max_excess<1>));
#elif CASE == 39  // true: a volume swept along z, with a halo of 4
constexpr auto plane = co::range<'z'>(0_c, d) + 8_c;
static_assert(check(read((plane * (h + 8_c) + y + 4_c) * (w + 8_c) + x + 4_c, (w + 8_c) * (h + 8_c) * (d + 8_c))
                        .when(x < w && y < h)
                        .over(co::block<32, 16>, any),
                    max_excess<1>));
#elif CASE == 40  // true: a lattice Boltzmann distribution
constexpr auto q = co::loop<'q', 0, 19>;
static_assert(check(read(((q * d + z) * h + y) * w + x - 1_c, 19_c * w * h * d)
                        .when(x > 0_c && x < w && y < h && z < d)
                        .over(co::block<64, 2, 2>, any),
                    max_excess<1>));
#elif CASE == 41  // true: one channel of interleaved RGB
static_assert(
    check(read<char>((y * w + x) * 3_c + co::loop<'c', 0, 3>, w* h * 3_c).when(x < w && y < h).over(wide, any),
          max_transactions<4>));
#elif CASE == 42  // true: the chroma plane of NV12
constexpr auto width = size<'W', 2>;
constexpr auto height = size<'H', 2>;
static_assert(check(read<char>(width * height + y / 2_c * width + x / 2_c * 2_c, width* height * 3_c / 2_c)
                        .width(2_c)
                        .when(x < width && y < height)
                        .over(wide, any),
                    max_transactions<2>));
#elif CASE == 43  // true: pooling of 2 x 2
constexpr auto at = (bz * h + 2_c * y + co::loop<'r', 0, 2>)*w + 2_c * x + co::loop<'c', 0, 2>;
static_assert(check(read(at, w* h* d).when(x < w / 2_c && y < h / 2_c && bz < d).over(wide, any), max_transactions<9>));
#elif CASE == 44  // true: nearest upsampling by 2 through a flat index
constexpr auto column = x % (2_c * w);
constexpr auto row = x / (2_c * w);
static_assert(check(read(row / 2_c * w + column / 2_c, w* h).when(x < 4_c * w * h).over(line, any),
                    max_transactions<32>));
#elif CASE == 45  // true: a direct convolution with padding, in NHWC
constexpr auto channels = size<'c', 32>;
constexpr auto row = by + co::loop<'r', -1, 2>;
constexpr auto column = bx + co::loop<'s', -1, 2>;
static_assert(check(read(((bz * h + row) * w + column) * channels + co::range<'j'>(tx, channels, 128_c),
                         batch* h* w* channels)
                        .when(bz < batch && row >= 0_c && row < h && column >= 0_c && column < w)
                        .over(co::block<128>, any)));
#elif CASE == 46  // true: copying into a padded image through a flat index
static_assert(
    check(read((x / w + 1_c) * (w + 2_c) + x % w + 1_c, (w + 2_c) * (h + 2_c)).when(x < w * h).over(line, any),
          max_transactions<13>));
#elif CASE == 47  // true: concatenating along the last dimension
constexpr auto left = size<'L', 8>;
constexpr auto right = size<'R', 8>;
static_assert(
    check(read(x / right * (left + right) + left + x % right, h*(left + right)).when(x < h * right).over(line, any)));
#elif CASE == 48  // true: batch norm, a block to a channel
static_assert(check(read((co::range<'i'>(ty, batch, 8_c) * d + bx) * n + co::range<'j'>(tx, n, 32_c), batch* d* n)
                        .when(bx < d)
                        .over(wide, any),
                    max_excess<1>));
#elif CASE == 49  // true: the tiles of an n-body sum
constexpr auto body = co::range<'t'>(0_c, (n + 255_c) / 256_c) * 256_c + tx;
static_assert(check(read(4_c * body, 4_c * n).width(16_c).when(body < n).over(line, any)));
#elif CASE == 50  // true: a step of a bitonic sort
constexpr auto partner = x ^ (1_c << co::param<'s', co::at_most<20>>);
static_assert(check(read(partner, n).when(x < n && partner < n).over(line, any), max_transactions<4>));
#endif

// Accesses in the shapes of real kernels, with every size open and every extent given. open_sizes.py compiles one case
// at a time. A case is a claim that is `true`, or `false` as a common bug makes it.
#include "open_sizes.hpp"

#if CASE == 1  // true: saxpy
static_assert(CHECK(read(x, n).when(x < n).over(line, its(flat(n))).given(small(n))));
#elif CASE == 2   // true: a grid-stride loop
static_assert(CHECK(read(co::range<'i'>(x, n, all_threads), n).over(line, its(some_blocks)).given(small(n))));
#elif CASE == 3   // true: a grid-stride loop of vectors
static_assert(CHECK(
    read(4_c * co::range<'i'>(x, n / 4_c, all_threads), n).width(16_c).over(line, its(some_blocks)).given(small(n))));
#elif CASE == 4   // true: the scalar tail after those vectors
static_assert(CHECK(read(n / 4_c * 4_c + x, n).when(x < n % 4_c).over(line, its(co::grid<1>)).given(small(n)),
                    max_excess<1>));
#elif CASE == 5   // false: vectors guarded by their first element
static_assert(
    CHECK(read(4_c * x, n).width(16_c).when(4_c * x < n).over(line, its(flat(co::ceil_div(n, 4_c)))).given(small(n))));
#elif CASE == 6   // true: four elements a thread, a block apart
constexpr auto i = bx * 1024_c + co::loop<'j', 0, 4> * 256_c + tx;
static_assert(CHECK(read(i, n).when(i < n).over(line, its(co::grid_of(co::ceil_div(n, 1024_c)))).given(small(n))));
#elif CASE == 7   // true: a reduction that adds while it loads
constexpr auto i = co::range<'i'>(bx * 512_c + tx, n, 512_c * co::grid_dim_x);
static_assert(CHECK(read(i + 256_c, n).when(i + 256_c < n).over(line, its(some_blocks)).given(small(n))));
#elif CASE == 8   // true: reversing an array
static_assert(CHECK(read(n - 1_c - x, n).when(x < n).over(line, its(flat(n))).given(small(n)), max_excess<1>));
#elif CASE == 9   // true: a bias, broadcast over rows
static_assert(CHECK(read(x % w, w).when(x < w * h).over(line, its(flat(w* h))).given(small(w * h)),
                    max_transactions<6>));
#elif CASE == 10  // true: a bias of each channel in NCHW
static_assert(CHECK(read(x / (w * h) % d, d)
                        .when(x < w * h * d * batch)
                        .over(line, its(flat(w* h* d* batch)))
                        .given(w * h * d * batch <= limit)
                        .given(small()),
                    max_transactions<32>));
#elif CASE == 11  // true: softmax, a warp to a row
constexpr auto row = bx * 8_c + warp;
static_assert(CHECK(read(row * w + co::range<'j'>(lane, w, 32_c), h* w)
                        .when(row < h)
                        .over(line, its(co::grid_of(co::ceil_div(h, 8_c))))
                        .given(small(h * w)),
                    max_excess<1>));
#elif CASE == 12  // true: layer norm in vectors of 8 halves, a block to a row
constexpr auto hidden = size<'H', 8>;
static_assert(CHECK(read<half>(bx * hidden + 8_c * co::range<'j'>(tx, hidden / 8_c, 256_c), h* hidden)
                        .width(16_c)
                        .when(bx < h)
                        .over(line, its(co::grid_of(h)))
                        .given(small(h * hidden)),
                    max_excess<1>));
#elif CASE == 13  // false: the same with any hidden size
static_assert(CHECK(read<half>(bx * w + 8_c * co::range<'j'>(tx, w / 8_c, 256_c), h* w)
                        .width(16_c)
                        .when(bx < h)
                        .over(line, its(co::grid_of(h)))
                        .given(small(h * w)),
                    max_excess<1>));
#elif CASE == 14  // true: the second half of a gated activation
static_assert(CHECK(read(bx * 2_c * w + w + co::range<'j'>(tx, w, 256_c), h * 2_c * w)
                        .when(bx < h)
                        .over(line, its(co::grid_of(h)))
                        .given(small(h * 2_c * w)),
                    max_excess<1>));
#elif CASE == 15  // true: sums of columns
static_assert(
    CHECK(read(co::range<'r'>(ty, h, 8_c) * w + x, h* w).when(x < w).over(wide, its(flat(w))).given(small(h * w)),
          max_excess<1>));
#elif CASE == 16  // true: rotary embedding of 128-wide heads
constexpr auto heads = size<'H'>;
constexpr auto i = co::range<'i'>(tx, heads * 64_c, 256_c);
static_assert(CHECK(read<half>((bx * heads + i / 64_c) * 128_c + 64_c + i % 64_c, n* heads * 128_c)
                        .when(bx < n)
                        .over(line, its(co::grid_of(n)))
                        .given(small(n * heads * 128_c))));
#elif CASE == 17  // true: splitting heads, from (token, head, channel) to (head, token, channel)
constexpr auto channels = size<'c', 32>;
constexpr auto head = x / (n * channels);
constexpr auto token = x % (n * channels) / channels;
static_assert(CHECK(read((token * h + head) * channels + x % channels, n* h* channels)
                        .when(x < h * n * channels)
                        .over(line, its(flat(h* n* channels)))
                        .given(small(n * h * channels))));
#elif CASE == 18  // true: an embedding row for each block
constexpr auto id = co::data<'t', co::same_in_warp>;
static_assert(CHECK(
    read(id * w + co::range<'j'>(tx, w, 256_c), n* w).when(id < n).over(line, its(some_blocks)).given(small(n * w)),
    max_excess<1>));
#elif CASE == 19  // true: a paged cache, in blocks of 16 tokens
constexpr auto page = co::data<'p', co::same_in_lanes<16>>;
constexpr auto at = ((page * h + by) * 16_c + co::loop<'t', 0, 16>)*128_c + tx % 16_c * 8_c;
static_assert(CHECK(read<half>(at, n* h * 2048_c)
                        .width(16_c)
                        .when(page < n && by < h)
                        .over(line, its(co::grid_of(1_c, h)))
                        .given(small(n * h * 2048_c))));
#elif CASE == 20  // true: a gather with checked indices
constexpr auto key = co::data<'i'>;
static_assert(CHECK(read(key, m).when(x < n && key < m).over(line, its(flat(n))).given(small(n, m)),
                    co::allow<co::cause::scattered>));
#elif CASE == 21  // true: a sparse row for each warp
constexpr auto first = co::data<'s', co::same_in_warp, co::at_most<(1 << 30)>>;
constexpr auto last = co::data<'e', co::same_in_warp>;
static_assert(CHECK(
    read(co::range<'j'>(first + lane, last, 32_c), n).when(last <= n).over(line, its(some_blocks)).given(small(n)),
    max_excess<1>));
#elif CASE == 22  // true: ELLPACK columns
static_assert(CHECK(read(co::range<'j'>(0_c, k) * n + x, k* n).when(x < n).over(line, its(flat(n))).given(small(k * n)),
                    max_excess<1>));
#elif CASE == 23  // true: a causal row of attention scores
constexpr auto row = bx * 8_c + warp;
static_assert(CHECK(read(row * n + co::range<'j'>(lane, row % n + 1_c, 32_c), batch* n* n)
                        .when(row < batch * n)
                        .over(line, its(co::grid_of(co::ceil_div(batch* n, 8_c))))
                        .given(small(batch * n * n)),
                    max_excess<1>));
#elif CASE == 24  // true: the right operand of a naive product
static_assert(CHECK(
    read(co::range<'j'>(0_c, k) * n + x, k* n).when(y < m && x < n).over(square, its(area(n, m))).given(small(k * n)),
    max_transactions<3>));
#elif CASE == 25  // false: a naive product with x as the row
static_assert(CHECK(read(x * k + co::range<'j'>(0_c, k), m* k)
                        .when(x < m && y < n)
                        .over(co::block<32, 32>, its(area(m, n)))
                        .given(small(m * k)),
                    max_excess<1>));
#elif CASE == 26  // true: a tile of the left operand, with ragged edges
constexpr auto column = co::range<'t'>(0_c, (k + 15_c) / 16_c) * 16_c + tx;
static_assert(
    CHECK(read(y * k + column, m* k).when(y < m && column < k).over(square, its(area(1_c, m))).given(small(m * k)),
          max_excess<2>));
#elif CASE == 27  // true: a tile of 128 x 8 in vectors
constexpr auto rows = size<'M', 128>;
constexpr auto depth = size<'K', 8>;
static_assert(CHECK(read((by * 128_c + tx / 2_c) * depth + co::range<'t'>(0_c, depth, 8_c) + tx % 2_c * 4_c,
                         rows* depth)
                        .width(16_c)
                        .when(by < rows / 128_c)
                        .over(line, its(co::grid_of(1_c, rows / 128_c)))
                        .given(small(rows * depth))));
#elif CASE == 28  // true: the epilogue of a product with 8 x 8 results a thread
constexpr auto row = by * 128_c + tx / 16_c * 8_c + co::loop<'r', 0, 8>;
constexpr auto column = bx * 128_c + tx % 16_c + co::loop<'c', 0, 128, 16>;
static_assert(CHECK(read(row * n + column, m* n)
                        .when(row < m && column < n)
                        .over(line, its(co::grid_of(co::ceil_div(n, 128_c), co::ceil_div(m, 128_c))))
                        .given(small(m * n)),
                    max_transactions<6>));
#elif CASE == 29  // true: a batched product with split K
constexpr auto j = co::range<'j'>(bz % 4_c * 32_c + tx, k, 128_c);
static_assert(CHECK(read((bz / 4_c * m + y) * k + j, batch* m* k)
                        .when(y < m && bz < 4_c * batch)
                        .over(wide, its(co::grid_of(1_c, co::ceil_div(m, 8_c), 4_c * batch)))
                        .given(small(batch * m * k)),
                    max_excess<1>));
#elif CASE == 30  // true: a matrix with a leading dimension
constexpr auto lda = size<'l'>;
static_assert(CHECK(
    read(y * lda + x, lda* n).when(x < m && y < n && m <= lda).over(wide, its(area(m, n))).given(small(lda * n, m)),
    max_excess<1>));
#elif CASE == 31  // true: the trailing matrix of an elimination
constexpr auto pivot = co::param<'p'>;
static_assert(CHECK(read((y + pivot + 1_c) * n + x + pivot, n* n)
                        .when(y < n - 1_c - pivot && x < n - pivot)
                        .over(square, its(area(n, n)))
                        .given(small(n * n, pivot)),
                    max_transactions<6>));
#elif CASE == 32  // true: a tiled transpose, writing
constexpr auto row = bx * 32_c + ty + co::loop<'j', 0, 32, 8>;
constexpr auto column = by * 32_c + tx;
static_assert(CHECK(read(row * h + column, w* h)
                        .when(row < w && column < h)
                        .over(wide, its(co::grid_of(co::ceil_div(w, 32_c), co::ceil_div(h, 32_c))))
                        .given(small(w * h)),
                    max_excess<1>));
#elif CASE == 33  // false: the same with the width and the height mixed up
constexpr auto row = bx * 32_c + ty + co::loop<'j', 0, 32, 8>;
constexpr auto column = by * 32_c + tx;
static_assert(CHECK(read(row * h + column, w* h)
                        .when(row < h && column < w)
                        .over(wide, its(co::grid_of(co::ceil_div(w, 32_c), co::ceil_div(h, 32_c))))
                        .given(small(w * h)),
                    max_excess<1>));
#elif CASE == 34  // true: packed 4-bit weights, with a scale for each 128 rows
constexpr auto depth = size<'K', 128>;
static_assert(CHECK(read<half>(co::range<'j'>(0_c, depth, 8_c) / 128_c * n + x, depth / 128_c * n)
                        .when(x < n)
                        .over(line, its(flat(n)))
                        .given(small(depth * n)),
                    max_excess<1>));
#elif CASE == 35  // true: a blur that clamps at the edges
constexpr auto row = min(max(y + co::loop<'r', -1, 2>, 0_c), h - 1_c);
constexpr auto column = min(max(x + co::loop<'c', -1, 2>, 0_c), w - 1_c);
static_assert(CHECK(read(row * w + column, w* h).when(x < w && y < h).over(wide, its(area(w, h))).given(small(w * h)),
                    max_transactions<5>));
#elif CASE == 36  // true: the game of life on a torus
static_assert(CHECK(read<char>((y + h - 1_c) % h * w + (x + 1_c) % w, w* h)
                        .when(x < w && y < h)
                        .over(wide, its(area(w, h)))
                        .given(small(w * h)),
                    max_transactions<3>));
#elif CASE == 37  // false: a stencil that forgets its last row
static_assert(CHECK(read((y + 1_c) * w + x, w* h)
                        .when(x > 0_c && y > 0_c && x < w - 1_c && y < h)
                        .over(wide, its(area(w, h)))
                        .given(small(w * h)),
                    max_excess<1>));
#elif CASE == 38  // true: a separable filter of any radius
constexpr auto radius = co::param<'r'>;
constexpr auto column = x + co::range<'j'>(-radius, radius + 1_c);
static_assert(CHECK(read(y * w + column, w* h)
                        .when(y < h && x < w && column >= 0_c && column < w)
                        .over(wide, its(area(w, h)))
                        .given(small(w * h + radius)),
                    max_excess<1>));
#elif CASE == 39  // true: a volume swept along z, with a halo of 4
constexpr auto plane = co::range<'z'>(0_c, d) + 8_c;
static_assert(CHECK(read((plane * (h + 8_c) + y + 4_c) * (w + 8_c) + x + 4_c, (w + 8_c) * (h + 8_c) * (d + 8_c))
                        .when(x < w && y < h)
                        .over(co::block<32, 16>, its(area(w, h)))
                        .given(small((w + 8_c) * (h + 8_c) * (d + 8_c))),
                    max_excess<1>));
#elif CASE == 40  // true: a lattice Boltzmann distribution
constexpr auto q = co::loop<'q', 0, 19>;
static_assert(CHECK(read(((q * d + z) * h + y) * w + x - 1_c, 19_c * w * h * d)
                        .when(x > 0_c && x < w && y < h && z < d)
                        .over(co::block<64, 2, 2>, its(volume(w, h, d)))
                        .given(small(19_c * w * h * d)),
                    max_excess<1>));
#elif CASE == 41  // true: one channel of interleaved RGB
static_assert(CHECK(read<char>((y * w + x) * 3_c + co::loop<'c', 0, 3>, w* h * 3_c)
                        .when(x < w && y < h)
                        .over(wide, its(area(w, h)))
                        .given(small(w * h * 3_c)),
                    max_transactions<4>));
#elif CASE == 42  // true: the chroma plane of NV12
constexpr auto width = size<'W', 2>;
constexpr auto height = size<'H', 2>;
static_assert(CHECK(read<char>(width * height + y / 2_c * width + x / 2_c * 2_c, width* height * 3_c / 2_c)
                        .width(2_c)
                        .when(x < width && y < height)
                        .over(wide, its(area(width, height)))
                        .given(small(width * height)),
                    max_transactions<2>));
#elif CASE == 43  // true: pooling of 2 x 2
constexpr auto at = (bz * h + 2_c * y + co::loop<'r', 0, 2>)*w + 2_c * x + co::loop<'c', 0, 2>;
static_assert(CHECK(read(at, w* h* d)
                        .when(x < w / 2_c && y < h / 2_c && bz < d)
                        .over(wide, its(co::grid_of(co::ceil_div(w, 64_c), co::ceil_div(h, 16_c), d)))
                        .given(small(w * h * d)),
                    max_transactions<9>));
#elif CASE == 44  // true: nearest upsampling by 2 through a flat index
constexpr auto column = x % (2_c * w);
constexpr auto row = x / (2_c * w);
static_assert(CHECK(read(row / 2_c * w + column / 2_c, w* h)
                        .when(x < 4_c * w * h)
                        .over(line, its(flat(4_c * w * h)))
                        .given(small(4_c * w * h)),
                    max_transactions<32>));
#elif CASE == 45  // true: a direct convolution with padding, in NHWC
constexpr auto channels = size<'c', 32>;
constexpr auto row = by + co::loop<'r', -1, 2>;
constexpr auto column = bx + co::loop<'s', -1, 2>;
static_assert(CHECK(read(((bz * h + row) * w + column) * channels + co::range<'j'>(tx, channels, 128_c),
                         batch* h* w* channels)
                        .when(bz < batch && row >= 0_c && row < h && column >= 0_c && column < w)
                        .over(co::block<128>, its(co::grid_of(w, h, batch)))
                        .given(small(batch * h * w * channels))));
#elif CASE == 46  // true: copying into a padded image through a flat index
static_assert(CHECK(read((x / w + 1_c) * (w + 2_c) + x % w + 1_c, (w + 2_c) * (h + 2_c))
                        .when(x < w * h)
                        .over(line, its(flat(w* h)))
                        .given(small((w + 2_c) * (h + 2_c))),
                    max_transactions<13>));
#elif CASE == 47  // true: concatenating along the last dimension
constexpr auto left = size<'L', 8>;
constexpr auto right = size<'R', 8>;
static_assert(CHECK(read(x / right * (left + right) + left + x % right, h*(left + right))
                        .when(x < h * right)
                        .over(line, its(flat(h* right)))
                        .given(small(h * (left + right)))));
#elif CASE == 48  // true: batch norm, a block to a channel
static_assert(CHECK(read((co::range<'i'>(ty, batch, 8_c) * d + bx) * n + co::range<'j'>(tx, n, 32_c), batch* d* n)
                        .when(bx < d)
                        .over(wide, its(co::grid_of(d)))
                        .given(small(batch * d * n)),
                    max_excess<1>));
#elif CASE == 49  // true: the tiles of an n-body sum
constexpr auto body = co::range<'t'>(0_c, (n + 255_c) / 256_c) * 256_c + tx;
static_assert(
    CHECK(read(4_c * body, 4_c * n).width(16_c).when(body < n).over(line, its(flat(n))).given(small(4_c * n))));
#elif CASE == 50  // true: a step of a bitonic sort
constexpr auto partner = x ^ (1_c << co::param<'s', co::at_most<20>>);
static_assert(CHECK(read(partner, n).when(x < n && partner < n).over(line, its(flat(n))).given(small(n)),
                    max_transactions<4>));
#elif CASE == 51  // true: im2col with any stride and padding
constexpr auto out_w = size<'W'>;
constexpr auto out_h = size<'H'>;
constexpr auto stride = size<'s'>;
constexpr auto pad = co::param<'p'>;
constexpr auto i = co::range<'i'>(x, d* out_h* out_w, all_threads);
constexpr auto row = i / out_w % out_h * stride - pad + co::range<'a'>(0_c, k);
constexpr auto column = i % out_w * stride - pad + co::range<'e'>(0_c, k);
static_assert(CHECK(read((i / out_w / out_h * h + row) * w + column, d* h* w)
                        .when(row >= 0_c && column >= 0_c && row < h && column < w)
                        .over(line, its(some_blocks))
                        .given(d * out_h * out_w <= limit)
                        .given(small(d * h * w, out_h* out_w* stride + pad + k)),
                    max_transactions<32>));
#elif CASE == 52  // true: im2col, writing
constexpr auto i = x;
constexpr auto channel = i / w / h;
static_assert(CHECK(read(((channel * 9_c + co::loop<'q', 0, 9>)*h + i / w % h) * w + i % w, d * 9_c * h * w)
                        .when(i < d * h * w)
                        .over(line, its(flat(d* h* w)))
                        .given(small(d * 9_c * h * w)),
                    max_transactions<32>));
#elif CASE == 53  // true: a flat index split into four and joined
static_assert(CHECK(read(((x / (w * h * d) * d + x / (w * h) % d) * h + x / w % h) * w + x % w, batch* d* h* w)
                        .when(x < batch * d * h * w)
                        .over(line, its(flat(batch* d* h* w)))
                        .given(small(batch * d * h * w))));
#elif CASE == 54  // true: a remainder written as a subtraction
constexpr auto row = x / w;
constexpr auto column = x - row * w;
static_assert(CHECK(read(row * w + column, w* h).when(row < h).over(line, its(flat(w* h))).given(small(w * h))));
#elif CASE == 55  // true: NCHW to NHWC
static_assert(CHECK(read((x / (d * n) * n + x % n) * d + x / n % d, batch* d* n)
                        .when(x < batch * d * n)
                        .over(line, its(flat(batch* d* n)))
                        .given(small(batch * d * n)),
                    max_transactions<32>));
#elif CASE == 56  // true: a 27-point stencil
static_assert(CHECK(read(((z + co::loop<'a', -1, 2>)*h + y + co::loop<'e', -1, 2>)*w + x + co::loop<'c', -1, 2>,
                         w* h* d)
                        .when(x > 0_c && y > 0_c && z > 0_c && x < w - 1_c && y < h - 1_c && z < d - 1_c)
                        .over(co::block<16, 4, 4>, its(volume(w, h, d)))
                        .given(small(w * h * d)),
                    max_transactions<6>));
#elif CASE == 57  // true: a pitched image
constexpr auto pitch = co::param<'p', co::multiple_of<32>>;
using Image =
    co::global<float, co::pitched_by<decltype(pitch)>, co::extent_of<decltype(h)>, co::extent_of<decltype(w)>>;
static_assert(CHECK(co::load<Image>(y - 2_c, x + 2_c)
                        .when(y >= 2_c && y < h && x + 2_c < w)
                        .over(square, its(area(w, h)))
                        .given(w <= pitch)
                        .given(small(h * pitch)),
                    max_excess<2>));
#elif CASE == 58  // true: a line of ragged tiles
constexpr auto across = (w + 31_c) / 32_c;
constexpr auto column = bx % across * 32_c + tx;
constexpr auto row = bx / across * 8_c + ty;
static_assert(CHECK(read(row * w + column, w* h)
                        .when(column < w && row < h)
                        .over(wide, its(co::grid_of(across* co::ceil_div(h, 8_c))))
                        .given(small(w * h)),
                    max_excess<1>));
#elif CASE == 59  // true: tiles in groups of eight rows
constexpr auto tile_rows = (m + 63_c) / 64_c;
constexpr auto tile_columns = (n + 63_c) / 64_c;
constexpr auto group = bx / (8_c * tile_columns);
constexpr auto group_rows = min(tile_rows - group * 8_c, 8_c);
constexpr auto row = (group * 8_c + bx % max(group_rows, 1_c)) * 64_c + warp + co::loop<'j', 0, 64, 8>;
constexpr auto column = bx % (8_c * tile_columns) / max(group_rows, 1_c) * 64_c + lane;
static_assert(CHECK(read(row * n + column, m* n)
                        .when(bx < tile_rows * tile_columns && row < m && column < n)
                        .over(line, its(co::grid_of(tile_rows* tile_columns)))
                        .given(small(m * n)),
                    max_excess<1>));
#elif CASE == 60  // true: vectors after a peeled head
constexpr auto head = min((4_c - bx * w % 4_c) & 3_c, w);
static_assert(CHECK(read(bx * w + head + 4_c * co::range<'j'>(tx, (w - head) / 4_c, 256_c), h* w)
                        .width(16_c)
                        .when(bx < h)
                        .over(line, its(co::grid_of(h)))
                        .given(small(h * w)),
                    max_excess<1>));
#elif CASE == 61  // true: the tail after those vectors
constexpr auto head = min((4_c - bx * w % 4_c) % 4_c, w);
constexpr auto j = head + (w - head) / 4_c * 4_c + tx;
static_assert(CHECK(read(bx * w + j, h* w).when(bx < h && j < w).over(line, its(co::grid_of(h))).given(small(h * w)),
                    max_excess<1>));
#elif CASE == 62  // true: a row that is shifted back to a boundary
constexpr auto shift = bx * w % 4_c;
static_assert(CHECK(read(bx * w - shift + tx, h* w)
                        .when(bx < h && tx >= shift && tx < w + shift)
                        .over(line, its(co::grid_of(h)))
                        .given(small(h * w)),
                    max_excess<1>));
#elif CASE == 63  // true: a clamped halo through a flat index
constexpr auto q = co::range<'q'>(co::thread_index, 340_c, 256_c);
constexpr auto column = min(max(bx * 32_c + q % 34_c - 1_c, 0_c), w - 1_c);
constexpr auto row = min(max(by * 8_c + q / 34_c - 1_c, 0_c), h - 1_c);
static_assert(CHECK(read(row * w + column, w* h).over(wide, its(area(w, h))).given(small(w * h)), max_transactions<8>));
#elif CASE == 64  // true: a clamp in a square block
constexpr auto column = min(x + 1_c, w - 1_c);
constexpr auto row = max(y - 1_c, 0_c);
static_assert(CHECK(read(row * w + column, w* h).when(x < w && y < h).over(square, its(area(w, h))).given(small(w * h)),
                    max_transactions<6>));
#elif CASE == 65  // true: a periodic volume
static_assert(CHECK(read(((z + 1_c) % d * h + (y + h - 1_c) % h) * w + (x + w - 1_c) % w, w* h* d)
                        .when(x < w && y < h && z < d)
                        .over(co::block<32, 4, 2>, its(volume(w, h, d)))
                        .given(small(w * h * d)),
                    max_transactions<6>));
#elif CASE == 66  // true: a periodic boundary by select
static_assert(CHECK(read(select(y == 0_c, h - 1_c, y - 1_c) * w + select(x == w - 1_c, 0_c, x + 1_c), w* h)
                        .when(x < w && y < h)
                        .over(square, its(area(w, h)))
                        .given(small(w * h)),
                    max_transactions<8>));
#elif CASE == 67  // true: embedding rows through a flat index
constexpr auto channels = size<'C', 128>;
constexpr auto id = co::data<'t', co::same_in_warp>;
constexpr auto i = x * 4_c;
static_assert(CHECK(read(id * channels + i % channels, n* channels)
                        .width(16_c)
                        .when(i < batch * m * channels && id < n)
                        .over(line, its(flat(batch* m* channels / 4_c)))
                        .given(batch * m * channels <= limit)
                        .given(small(n * channels))));
#elif CASE == 68  // true: position embeddings
constexpr auto channels = size<'C', 32>;
static_assert(CHECK(read(x / channels % m * channels + x % channels, m* channels)
                        .when(x < batch * m * channels)
                        .over(line, its(flat(batch* m* channels)))
                        .given(batch * m * channels <= limit)
                        .given(small())));
#elif CASE == 69  // true: queries out of a packed projection
constexpr auto channels = size<'D', 32>;
constexpr auto sample = x / (h * n * channels);
constexpr auto in_sample = x % (h * n * channels);
constexpr auto head = in_sample / (n * channels);
constexpr auto in_head = in_sample % (n * channels);
static_assert(CHECK(read(sample * n * 3_c * h * channels + in_head / channels * 3_c * h * channels +
                             2_c * h * channels + head * channels + in_head % channels,
                         batch* n * 3_c * h * channels)
                        .when(x < batch * h * n * channels)
                        .over(line, its(flat(batch* h* n* channels)))
                        .given(small(batch * n * 3_c * h * channels))));
#elif CASE == 70  // true: a stencil of limited sizes
constexpr auto width = co::param<'W', co::at_least<1>, co::at_most<16384>>;
constexpr auto height = co::param<'H', co::at_least<1>, co::at_most<16384>>;
static_assert(CHECK(
    read((y + 1_c) * width + x, width* height).when(x < width && y < height - 1_c).over(square, co::grid<1024, 1024>),
    max_transactions<6>));
#elif CASE == 71  // true: four lanes to a sparse row
constexpr auto first = co::data<'s', co::same_in_lanes<4>, co::at_most<(1 << 30)>>;
constexpr auto last = co::data<'e', co::same_in_lanes<4>>;
static_assert(CHECK(read(co::range<'j'>(first + lane % 4_c, last, 4_c), n)
                        .when(last <= n && x / 4_c < m)
                        .over(line, its(flat(4_c * m)))
                        .given(small(n, 4_c * m)),
                    max_transactions<16>));
#elif CASE == 72  // true: a packed triangle
static_assert(CHECK(read(y * (y + 1_c) / 2_c + x, n*(n + 1_c) / 2_c)
                        .when(x <= y && y < n)
                        .over(wide, its(area(n, n)))
                        .given(small(n * n)),
                    max_excess<1>));
#elif CASE == 73  // true: padding by reflection
constexpr auto pad = co::param<'p'>;
constexpr auto unpadded = x - pad;
constexpr auto column = select(unpadded < 0_c, -unpadded, select(unpadded >= w, 2_c * w - 2_c - unpadded, unpadded));
static_assert(CHECK(read(by * w + column, w* h)
                        .when(by < h && x < w + 2_c * pad && pad < w)
                        .over(line, its(co::grid_of(co::ceil_div(w + 2_c * pad, 256_c), h)))
                        .given(small(w * h, w + 2_c * pad)),
                    max_transactions<32>));
#elif CASE == 74  // true: resizing to the nearest pixel
constexpr auto width = size<'W'>;
constexpr auto height = size<'H'>;
static_assert(CHECK(read(y * h / height * w + x * w / width, w* h)
                        .when(x < width && y < height)
                        .over(wide, its(area(width, height)))
                        .given(small(w * h, height* h, width* w)),
                    max_transactions<32>));
#elif CASE == 75  // true: a stencil through a flat index
static_assert(CHECK(read(x - w, w* h)
                        .when(x < w * h && x / w > 0_c && x % w > 0_c && x % w < w - 1_c)
                        .over(line, its(flat(w* h)))
                        .given(small(w * h)),
                    max_transactions<5>));
#elif CASE == 76  // true: rows under three block sizes
static_assert(CHECK(read(by * w + co::range<'j'>(x, w, all_threads), w* h)
                        .when(by < h)
                        .over(co::one_of(co::block<64>, co::block<128>, co::block<1024>), its(co::grid_of(blocks, h)))
                        .given(small(w * h)),
                    max_excess<1>));
#elif CASE == 77  // true: keys that a group of heads shares
constexpr auto group = size<'g'>;
static_assert(CHECK(read<half>(((bz * h + by / group) * n + bx * 8_c + warp) * 256_c + lane * 8_c, batch* h* n * 256_c)
                        .width(16_c)
                        .when(bz < batch && by < h * group && bx * 8_c + warp < n)
                        .over(line, its(co::grid_of(co::ceil_div(n, 8_c), h* group, batch)))
                        .given(small(batch * h * n * 256_c))));
#elif CASE == 78  // true: one chunk for each block
constexpr auto chunk = (n + co::grid_dim_x - 1_c) / co::grid_dim_x;
static_assert(CHECK(read(co::range<'j'>(bx * chunk + tx, min((bx + 1_c) * chunk, n), 256_c), n)
                        .over(line, its(some_blocks))
                        .given(small(n)),
                    max_excess<1>));
#elif CASE == 79  // true: a volume in blocks of 8 x 8 x 8
static_assert(CHECK(read((z * h + y) * w + x, w* h* d)
                        .when(x < w && y < h && z < d)
                        .over(co::block<8, 8, 8>, its(volume(w, h, d)))
                        .given(small(w * h * d)),
                    max_excess<7>));
#elif CASE == 80  // true: a volume in blocks of 4 x 4 x 4
static_assert(CHECK(read((z * h + y) * w + x, w* h* d)
                        .when(x < w && y < h && z < d)
                        .over(co::block<4, 4, 4>, its(volume(w, h, d)))
                        .given(small(w * h * d)),
                    max_transactions<16>));
#endif

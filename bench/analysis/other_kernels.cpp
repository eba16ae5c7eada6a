// Sixty more cases for open_sizes.py, in the shapes of kernels from Rodinia, the CUDA samples, HeCBench and inference
// engines. They were written after the prover, to show what it decides without being tuned to them.
#include "open_sizes.hpp"

#if CASE == 1  // true: Needleman-Wunsch, a tile of one anti-diagonal
constexpr auto side = size<'s', 16>;
constexpr auto diagonal = size<'g'>;
constexpr auto row = (diagonal - 1_c - bx) * 16_c + co::loop<'j', 0, 16> + 1_c;
static_assert(CHECK(read(row * (side + 1_c) + bx * 16_c + tx + 1_c, (side + 1_c) * (side + 1_c))
                        .when(bx < diagonal)
                        .over(co::block<16>, its(co::grid_of(diagonal)))
                        .given(diagonal * 16_c <= side && small((side + 1_c) * (side + 1_c))),
                    max_excess<1>));
#elif CASE == 2   // true: Needleman-Wunsch, a wavefront in its shared tile
constexpr auto step = co::loop<'m', 0, 16>;
static_assert(CHECK(co::load<co::shared<int[17][17]>>(step - tx + 1_c, tx + 1_c).when(tx <= step).over(co::block<16>),
                    co::max_degree<8>));
#elif CASE == 3   // true: a pyramid of overlapping blocks
constexpr auto height = co::param<'p', co::at_least<1>, co::at_most<100>>;
constexpr auto inner = 256_c - 2_c * height;
constexpr auto column = inner * bx - height + tx;
static_assert(CHECK(read(k * w + column, h* w)
                        .when(column >= 0_c && column < w)
                        .over(line, its(co::grid_of(co::ceil_div(w, inner))))
                        .given(k < h && small(h * w)),
                    max_excess<1>));
#elif CASE == 4   // true: weights with a row and a column of biases
constexpr auto inputs = size<'i', 16>;
static_assert(CHECK(read(17_c * (16_c * by + ty) + tx + 18_c, (inputs + 1_c) * 17_c)
                        .when(by * 16_c < inputs)
                        .over(square, its(co::grid_of(1_c, inputs / 16_c)))
                        .given(small(inputs * 17_c)),
                    max_transactions<5>));
#elif CASE == 5   // true: the interior of a blocked LU step
constexpr auto side = size<'s', 16>;
constexpr auto offset = co::param<'o', co::multiple_of<16>>;
constexpr auto tiles = (side - offset) / 16_c - 1_c;
static_assert(CHECK(read((offset + (by + 1_c) * 16_c + ty) * side + offset + (bx + 1_c) * 16_c + tx, side* side)
                        .when(bx < tiles && by < tiles)
                        .over(square, its(co::grid_of(tiles, tiles)))
                        .given(offset + 16_c < side && small(side * side))));
#elif CASE == 6   // false: a north neighbour that the first row of blocks reads too
constexpr auto columns = size<'c', 16>;
constexpr auto rows = size<'r', 16>;
static_assert(CHECK(read(columns * 16_c * by + 16_c * bx + tx - columns, rows* columns)
                        .when(x < columns && y < rows)
                        .over(square, its(area(columns, rows)))
                        .given(small(rows * columns))));
#elif CASE == 7   // true: features turned from points to columns, writing
static_assert(CHECK(read(x + n * co::range<'f'>(0_c, k), n* k).when(x < n).over(line, its(flat(n))).given(small(n * k)),
                    max_excess<1>));
#elif CASE == 8   // true: a west neighbour by select, swept along z
constexpr auto centre = x + y * w + co::range<'z'>(0_c, d) * w * h;
static_assert(CHECK(read(select(x == 0_c, centre, centre - 1_c), w* h* d)
                        .when(x < w && y < h)
                        .over(co::block<64, 4>, its(area(w, h)))
                        .given(small(w * h * d)),
                    max_excess<1>));
#elif CASE == 9   // true: the right halo of a row filter
constexpr auto width = size<'w', 128>;
constexpr auto pitch = size<'p', 8>;
constexpr auto column = (bx * 8_c - 1_c) * 16_c + tx + 9_c * 16_c;
static_assert(CHECK(read(y * pitch + column, h* pitch)
                        .when(y < h && column < width)
                        .over(co::block<16, 4>, its(co::grid_of(width / 128_c, co::ceil_div(h, 4_c))))
                        .given(width <= pitch && small(h * pitch))));
#elif CASE == 10  // true: dot products in three nested loops
constexpr auto vector = co::range<'v'>(bx, m, co::grid_dim_x);
constexpr auto slot = co::range<'a'>(tx, 1024_c, 256_c);
static_assert(CHECK(read(co::range<'p'>(vector * n + slot, vector* n + n, 1024_c), m* n)
                        .over(line, its(some_blocks))
                        .given(small(m * n)),
                    max_excess<1>));
#elif CASE == 11  // true: a step of an odd-even merge
constexpr auto stride = 1_c << co::loop<'s', 0, 9>;
constexpr auto offset = tx & (stride - 1_c);
static_assert(CHECK(co::load<co::shared<int[1024]>>(2_c * tx - offset + stride).over(co::block<512>),
                    co::max_degree<2>));
#elif CASE == 12  // false: a spectrum that is mirrored about its size
static_assert(CHECK(
    read((h - y) * w + (w - x), w* h).when(x < w && y < h).over(co::block<8, 8>, its(area(w, h))).given(small(w * h)),
    co::any_cost));
#elif CASE == 13  // true: the same in a grid that is one larger
static_assert(CHECK(read((h - y) * (w + 4_c) + (w - x), (w + 4_c) * (h + 1_c))
                        .when(x < w && y < h)
                        .over(co::block<8, 8>, its(area(w, h)))
                        .given(small((w + 4_c) * (h + 1_c))),
                    max_transactions<8>));
#elif CASE == 14  // true: a radix-4 butterfly of any stride
constexpr auto stride = size<'s', 256>;
constexpr auto low = x % stride;
static_assert(CHECK(read((x - low) * 4_c + low + 3_c * stride, 4_c * m * stride)
                        .when(x < m * stride)
                        .over(line, its(flat(m* stride)))
                        .given(small(4_c * m * stride))));
#elif CASE == 15  // true: a channel shuffle in NCHW
constexpr auto groups = size<'g'>;
constexpr auto pixel = by * 256_c + tx;
static_assert(CHECK(read((bx * groups * k + bz % groups * k + bz / groups) * n + pixel, batch* groups* k* n)
                        .when(bx < batch && bz < groups * k && pixel < n)
                        .over(line, its(co::grid_of(batch, co::ceil_div(n, 256_c), groups* k)))
                        .given(small(batch * groups * k * n)),
                    max_excess<1>));
#elif CASE == 16  // true: red-black relaxation
constexpr auto row = 1_c + x;
constexpr auto column = 1_c + y;
static_assert(CHECK(read(row - (column & 1_c) + column * (n / 2_c + 2_c), (n + 2_c) * (n / 2_c + 2_c))
                        .when(row <= n / 2_c && column <= n)
                        .over(co::block<128>, its(area(n, n)))
                        .given(small((n + 2_c) * (n + 2_c))),
                    max_excess<1>));
#elif CASE == 17  // true: a gated linear unit along a middle dimension
constexpr auto outer = x / (k * n);
static_assert(CHECK(read(outer * 2_c * k * n + (x / n % k + k) * n + x % n, m * 2_c * k * n)
                        .when(x < m * k * n)
                        .over(line, its(flat(m* k* n)))
                        .given(small(m * 2_c * k * n)),
                    co::any_cost));
#elif CASE == 18  // true: Floyd-Warshall, the pivot column
static_assert(
    CHECK(read(y * n + k, n* n).when(x < n && y < n).over(square, its(area(n, n))).given(k < n && small(n * n)),
          max_transactions<2>));
#elif CASE == 19  // false: a filter that mirrors one edge with the wrong offset
constexpr auto tap = co::loop<'i', -3, 4>;
constexpr auto left = select(x + tap < 0_c, -(x + tap), x + tap);
constexpr auto column = select(left > w - 1_c, w - 1_c - tap, left);
static_assert(CHECK(read(y * w + column, w* h).when(x < w && y < h).over(square, its(area(w, h))).given(small(w * h)),
                    co::any_cost));
#elif CASE == 20  // true: local response normalization over channels
constexpr auto channel = x / n % k;
constexpr auto other = co::range<'c'>(max(channel - 2_c, 0_c), min(channel + 3_c, k));
static_assert(CHECK(read((x / (n * k) * k + other) * n + x % n, batch* k* n)
                        .when(x < batch * k * n)
                        .over(line, its(flat(batch* k* n)))
                        .given(small(batch * k * n)),
                    co::any_cost));
#elif CASE == 21  // true: the gradient of a pooling with any window
constexpr auto window = size<'r'>;
constexpr auto stride = size<'s'>;
constexpr auto column = x % w;
constexpr auto first = select(column < window, 0_c, (column - window) / stride + 1_c);
constexpr auto pooled = co::range<'p'>(first, min(column / stride + 1_c, m));
static_assert(
    CHECK(read(x / w * m + pooled, h* m).when(x < h * w).over(line, its(flat(h* w))).given(small(h * w, h* m)),
          co::any_cost));
#elif CASE == 22  // true: keys written to a paged cache in groups of 8
constexpr auto pages = size<'p'>;
constexpr auto slot = co::data<'s', co::same_in_warp>;
constexpr auto i = co::range<'i'>(tx, h * 128_c, 256_c);
constexpr auto in_page = ((i / 128_c * 16_c + i % 128_c / 8_c) * 16_c + slot % 16_c) * 8_c + i % 8_c;
static_assert(CHECK(read<half>(slot / 16_c * h * 2048_c + in_page, pages* h * 2048_c)
                        .when(slot < pages * 16_c)
                        .over(line, its(some_blocks))
                        .given(small(pages * h * 2048_c)),
                    max_transactions<4>));
#elif CASE == 23  // true: heads transposed, with heads of any size
constexpr auto column = co::range<'c'>(tx, h* d, 256_c);
static_assert(CHECK(read(((bx * h + column / d) * n + by) * d + column % d, batch* h* n* d)
                        .when(bx < batch && by < n)
                        .over(line, its(co::grid_of(batch, n)))
                        .given(d >= 32_c && small(batch * h * n * d)),
                    max_transactions<7>));
#elif CASE == 24  // true: rotary vectors in a grid-stride loop over a packed projection
constexpr auto hidden = size<'e', 8>;
constexpr auto i = co::range<'i'>(x * 8_c, n * 2_c * hidden, all_threads * 8_c);
static_assert(CHECK(read<half>(i / (2_c * hidden) * 3_c * hidden + i % (2_c * hidden), n * 3_c * hidden)
                        .width(16_c)
                        .over(line, its(some_blocks))
                        .given(hidden >= 128_c && small(n * 3_c * hidden)),
                    max_excess<3>));
#elif CASE == 25  // true: NCHW into a padded NHWC, for a correlation
constexpr auto pad = co::param<'p', co::at_most<64>>;
constexpr auto padded = x / w * (w + 2_c * pad) + x % w + pad;
static_assert(CHECK(read((bz * h * (w + 2_c * pad) + padded) * k + by, batch* h*(w + 2_c * pad) * k)
                        .when(x < w * h && by < k && bz < batch)
                        .over(line, its(co::grid_of(co::ceil_div(w* h, 256_c), k, batch)))
                        .given(small(batch * h * (w + 2_c * pad) * k)),
                    co::any_cost));
#elif CASE == 26  // true: a level of a Haar transform in padded shared memory
constexpr auto level = co::loop<'l', 1, 9>;
constexpr auto at = (2_c * tx) << level;
static_assert(
    CHECK(co::load<co::shared<float[1088]>>(at + (at >> 4_c)).when(tx < (512_c >> level)).over(co::block<512>),
          co::max_degree<16>));
#elif CASE == 27  // true: a roll along the last dimension
constexpr auto shift = co::param<'s'>;
constexpr auto column = x % w;
static_assert(CHECK(read(select(column >= w - shift, x - (w - shift), x + shift), h* w)
                        .when(x < h * w)
                        .over(line, its(flat(h* w)))
                        .given(shift < w && w >= 32_c && small(h * w)),
                    max_transactions<11>));
#elif CASE == 28  // true: a flip of the rows, in a grid-stride loop
constexpr auto i = co::range<'i'>(x, h* w, all_threads);
static_assert(
    CHECK(read((h - 1_c - i / w) * w + i % w, h* w).over(line, its(some_blocks)).given(w >= 32_c && small(h * w)),
          max_transactions<7>));
#elif CASE == 29  // true: a block index spread over two axes
constexpr auto point = (co::grid_dim_x * by + bx) * 256_c + tx;
constexpr auto side = co::param<'g', co::at_least<1>, co::at_most<2048>>;
static_assert(CHECK(read(point, n).when(point < n).over(line, co::grid_of(side, side)).given(small(n))));
#elif CASE == 30  // true: 8 x 8 blocks of a cosine transform
constexpr auto width = size<'w', 32>;
constexpr auto height = size<'h', 16>;
constexpr auto row = by * 16_c + ty * 8_c + co::loop<'j', 0, 8>;
static_assert(CHECK(read(row * width + bx * 32_c + tx, width* height)
                        .when(bx * 32_c < width && by * 16_c < height)
                        .over(co::block<32, 2>, its(co::grid_of(width / 32_c, height / 16_c)))
                        .given(small(width * height))));
#elif CASE == 31  // true: a Householder update of the trailing columns
static_assert(CHECK(read((y + k) * n + x + k, m* n)
                        .when(y + k < m && x + k < n)
                        .over(wide, its(area(n, m)))
                        .given(small(m * n + n + k + 8_c)),
                    max_excess<1>));
#elif CASE == 32  // true: a banded matrix, one diagonal at a time
constexpr auto band = co::range<'j'>(0_c, k);
static_assert(
    CHECK(read(band * n + x, k* n).when(x < n && x + band >= m).over(line, its(flat(n))).given(small(k * n, m)),
          max_excess<1>));
#elif CASE == 33  // true: a step of cyclic reduction
constexpr auto stride = 2_c << co::loop<'s', 0, 4>;
constexpr auto at = stride * x + stride - 1_c;
static_assert(CHECK(read(at, n).when(at < n).over(line, its(flat(n))).given(small(16_c * n)), max_transactions<32>));
#elif CASE == 34  // true: a scan that adds each block's offset
static_assert(CHECK(read(x / 1024_c - 1_c, co::ceil_div(n, 1024_c))
                        .when(x >= 1024_c && x < n)
                        .over(line, its(flat(n)))
                        .given(small(n))));
#elif CASE == 35  // false: the same without the test of the first block
static_assert(
    CHECK(read(x / 1024_c - 1_c, co::ceil_div(n, 1024_c)).when(x < n).over(line, its(flat(n))).given(small(n))));
#elif CASE == 36  // true: a merge of attention outputs over splits
constexpr auto split = co::range<'s'>(0_c, k);
static_assert(CHECK(read((bx * k + split) * 128_c + tx, n* k * 128_c)
                        .when(bx < n)
                        .over(co::block<128>, its(co::grid_of(n)))
                        .given(small(n * k * 128_c))));
#elif CASE == 37  // true: a sliding window of keys in a ring buffer
constexpr auto slot = (m + co::range<'t'>(0_c, w)) % w;
static_assert(
    CHECK(read<half>(slot * 64_c + tx, w * 64_c).over(co::block<64>, its(some_blocks)).given(small(w * 64_c, m + w))));
#elif CASE == 38  // true: the gates of an LSTM
constexpr auto gate = co::loop<'g', 0, 4>;
static_assert(CHECK(read(x / h * 4_c * h + gate * h + x % h, batch * 4_c * h)
                        .when(x < batch * h)
                        .over(line, its(flat(batch* h)))
                        .given(small(batch * 4_c * h) && h >= 32_c),
                    max_transactions<7>));
#elif CASE == 39  // true: a causal convolution along time
constexpr auto tap = co::loop<'j', 0, 4>;
static_assert(CHECK(read(by * n + x + tap - 3_c, d* n)
                        .when(by < d && x < n && x + tap >= 3_c)
                        .over(line, its(area(n, d)))
                        .given(small(d * n)),
                    max_excess<1>));
#elif CASE == 40  // true: the scales of blocks of 32 quantized weights
constexpr auto columns = size<'c', 32>;
static_assert(CHECK(read<half>(by * (columns / 32_c) + x / 32_c, m* columns / 32_c)
                        .when(by < m && x < columns)
                        .over(line, its(area(columns, m)))
                        .given(small(m * columns))));
#elif CASE == 41  // true: the slots of an expert, whose capacity is rounded up to 8
constexpr auto capacity = co::ceil_div(n, 8_c) * 8_c;
static_assert(CHECK(read(by * capacity + x, k* capacity)
                        .when(by < k && x < n)
                        .over(line, its(area(n, k)))
                        .given(small(n, k* capacity))));
#elif CASE == 42  // true: the label's logit in a cross entropy
constexpr auto label = co::data<'l'>;
static_assert(CHECK(read(x * k + label, n* k).when(x < n && label < k).over(line, its(flat(n))).given(small(n * k)),
                    max_transactions<32>));
#elif CASE == 43  // false: the same with a label that may equal the count
constexpr auto label = co::data<'l'>;
static_assert(CHECK(read(x * k + label, n* k).when(x < n && label <= k).over(line, its(flat(n))).given(small(n * k)),
                    max_transactions<32>));
#elif CASE == 44  // true: a dilated convolution along a row
constexpr auto dilation = co::param<'D', co::at_least<1>, co::at_most<64>>;
constexpr auto source = x + (co::loop<'j', 0, 3> - 1_c) * dilation;
static_assert(CHECK(read(y * w + source, h* w)
                        .when(y < h && source >= 0_c && source < w)
                        .over(wide, its(area(w, h)))
                        .given(small(h * w)),
                    max_excess<1>));
#elif CASE == 45  // true: bilinear downsampling by 2, clamped at the edge
constexpr auto right = co::min(2_c * x + 1_c, w - 1_c);
static_assert(CHECK(
    read(2_c * y * w + right, h* w).when(2_c * y < h && 2_c * x < w).over(wide, its(area(w, h))).given(small(h * w)),
    max_transactions<9>));
#elif CASE == 46  // true: the four corners of an integral image
static_assert(CHECK(read((y + k) * (w + 1_c) + x + k, (h + 1_c) * (w + 1_c))
                        .when(y + k <= h && x + k <= w)
                        .over(wide, its(area(w, h)))
                        .given(small((h + 1_c) * (w + 1_c), k)),
                    max_excess<1>));
#elif CASE == 47  // true: the green pixels of a Bayer mosaic
static_assert(CHECK(read<unsigned char>(y * w + (x | 1_c), h* w)
                        .when(y < h && (x | 1_c) < w)
                        .over(wide, its(area(w, h)))
                        .given(small(h * w)),
                    max_transactions<2>));
#elif CASE == 48  // true: a shift of a spectrum by half its length
constexpr auto length = size<'N', 64>;
static_assert(CHECK(
    read((x + length / 2_c) % length, length).when(x < length).over(line, its(flat(length))).given(small(length))));
#elif CASE == 49  // true: a staggered grid with one more column of faces
static_assert(CHECK(read((z * h + y) * (w + 1_c) + x + 1_c, d* h*(w + 1_c))
                        .when(x < w && y < h && z < d)
                        .over(co::block<32, 4, 2>, its(volume(w, h, d)))
                        .given(small(d * h * (w + 1_c))),
                    max_excess<1>));
#elif CASE == 50  // true: restriction to a coarser grid
static_assert(CHECK(read((2_c * y + 1_c) * (2_c * w + 1_c) + 2_c * x + 1_c, (2_c * h + 1_c) * (2_c * w + 1_c))
                        .when(x < w && y < h)
                        .over(wide, its(area(w, h)))
                        .given(small((2_c * h + 1_c) * (2_c * w + 1_c))),
                    max_transactions<9>));
#elif CASE == 51  // false: the same with no sector to spare
static_assert(CHECK(read((2_c * y + 1_c) * (2_c * w + 1_c) + 2_c * x + 1_c, (2_c * h + 1_c) * (2_c * w + 1_c))
                        .when(x < w && y < h)
                        .over(wide, its(area(w, h)))
                        .given(small((2_c * h + 1_c) * (2_c * w + 1_c))),
                    max_transactions<8>));
#elif CASE == 52  // true: a list of neighbours, stored by columns
constexpr auto count = co::data<'c', co::at_most<128>>;
static_assert(CHECK(read<int>(co::range<'j'>(0_c, count) * n + x, 128_c * n)
                        .when(x < n)
                        .over(line, its(flat(n)))
                        .given(small(128_c * n)),
                    max_transactions<5>));
#elif CASE == 53  // true: a row of a knapsack table
static_assert(CHECK(read(k * (m + 1_c) + x - w, n*(m + 1_c))
                        .when(x <= m && x >= w)
                        .over(line, its(flat(m + 1_c)))
                        .given(k < n && small(n * (m + 1_c), w)),
                    max_excess<1>));
#elif CASE == 54  // true: the mask of a non-maximum suppression, in 64-bit words
constexpr auto words = co::ceil_div(n, 64_c);
static_assert(CHECK(read<long long>((by * 64_c + tx) * words + bx, n* words)
                        .when(by * 64_c + tx < n && bx < words)
                        .over(co::block<64>, its(co::grid_of(words, words)))
                        .given(small(n, n* words)),
                    max_transactions<32>));
#elif CASE == 55  // true: the patches of a vision transformer
constexpr auto patch = bx;
static_assert(CHECK(read((patch / w * 16_c + ty) * (w * 16_c) + patch % w * 16_c + tx, h * 16_c * w * 16_c)
                        .when(patch < h * w)
                        .over(square, its(co::grid_of(h* w)))
                        .given(small(h * 16_c * w * 16_c))));
#elif CASE == 56  // true: the windows of a shifted-window attention
constexpr auto row = (by * 8_c + ty + 4_c) % (h * 8_c);
static_assert(CHECK(read((row * w + bx) * 32_c + tx, h * 8_c * w * 32_c)
                        .when(by < h && bx < w)
                        .over(wide, its(co::grid_of(w, h)))
                        .given(small(h * 8_c * w * 32_c))));
#elif CASE == 57  // true: a symmetric matrix, of which the lower half is stored
static_assert(CHECK(
    read(co::max(x, y) * n + co::min(x, y), n* n).when(x < n && y < n).over(wide, its(area(n, n))).given(small(n * n)),
    max_transactions<32>));
#elif CASE == 58  // true: the diagonal of each matrix in a batch
static_assert(CHECK(read(by * n * n + x * (n + 1_c), batch* n* n)
                        .when(by < batch && x < n)
                        .over(line, its(area(n, batch)))
                        .given(small(batch * n * n)),
                    max_transactions<32>));
#elif CASE == 59  // false: a second difference along time that keeps one step too many
static_assert(CHECK(
    read((by + 2_c) * d + x, m* d).when(by + 1_c < m && x < d).over(line, its(area(d, m))).given(small((m + 1_c) * d)),
    max_excess<1>));
#elif CASE == 60  // true: a crop at any offset, through a flat index
constexpr auto inner = co::param<'c', co::at_least<32>>;
static_assert(CHECK(read((x / inner + k) * w + x % inner + m, h* w)
                        .when(x < n * inner)
                        .over(line, its(flat(n* inner)))
                        .given(n + k <= h && inner + m <= w && small(h * w)),
                    max_transactions<7>));
#endif

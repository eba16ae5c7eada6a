// Everyday kernels, in several shapes and sizes. time_kernels.cu runs them, and descriptions.hpp describes them.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace timed {

enum class kind {
  copy,           // `other` floats a thread, a block apart
  strided_loop,   // a copy in a grid-stride loop, by `other` blocks
  stencil_2d,     // five points, with guards; the image is `size` square
  box_2d,         // nine points
  stencil_3d,     // seven points
  transpose,      // one element a thread, with no tile
  gather,         // `size` random reads from a table of `other` floats
  scatter,        // likewise, writes
  histogram,      // likewise, atomic adds
  rows,           // `size` random rows of 128 floats, out of `other`
  matrix_vector,  // a thread for each row; `other` is 1 if the matrix is stored by columns
  sgemm,          // one result a thread; `other` is 1 if lanes run down a column
  tiled_sgemm,    // through 32 x 32 tiles in shared memory
  reduction,      // a tree in shared memory; `other` is 1 for the one with doubling strides
  read_record,    // all `other` floats of a struct, in straight-line code
  write_record,
};

struct kernel_case {
  std::string name;
  timed::kind kind;
  int block_x, block_y;
  int size;
  int other;
};

inline constexpr int record_sizes[] = {2, 3, 4, 6, 8, 12, 20};

inline std::vector<kernel_case> all_cases() {
  std::vector<kernel_case> all;
  const auto add = [&](const char* name, kind what, int x, int y, int size, int other = 0) {
    all.push_back({name + ("_" + std::to_string(size)) + "_" + std::to_string(other) + "/" + std::to_string(x) + "x" +
                       std::to_string(y),
                   what, x, y, size, other});
  };
  for (const int size : {1 << 16, 1 << 21, 1 << 26})
    for (const int threads : {64, 256, 1024})
      for (const int each : {1, 4}) add("copy", kind::copy, threads, 1, size, each);
  for (const int blocks : {66, 264, 1056}) add("strided_loop", kind::strided_loop, 256, 1, 1 << 26, blocks);
  for (const int x : {256, 64, 32, 16, 8, 4, 1}) {
    for (const int size : {1024, 8192, 8191}) add("stencil_2d", kind::stencil_2d, x, 256 / x, size);
    add("box_2d", kind::box_2d, x, 256 / x, 8192);
    add("stencil_3d", kind::stencil_3d, x, 256 / x, 512);
    add("transpose", kind::transpose, x, 256 / x, 8192);
  }
  for (const int table : {1 << 8, 1 << 14, 1 << 20, 1 << 22, 1 << 24, 1 << 27}) {
    add("gather", kind::gather, 256, 1, 1 << 23, table);
    add("scatter", kind::scatter, 256, 1, 1 << 23, table);
    add("histogram", kind::histogram, 256, 1, 1 << 23, table);
  }
  add("histogram", kind::histogram, 256, 1, 1 << 20, 1);
  for (const int table : {1 << 13, 1 << 20}) add("rows", kind::rows, 256, 1, 1 << 19, table);
  for (const int other : {0, 1}) {
    add("matrix_vector", kind::matrix_vector, 256, 1, 8192, other);
    for (const int size : {512, 2048}) add("sgemm", kind::sgemm, 32, 32, size, other);
    add("reduction", kind::reduction, 256, 1, 1 << 26, other);
  }
  for (const int size : {1024, 4096}) add("tiled_sgemm", kind::tiled_sgemm, 32, 32, size);
  for (const int floats : record_sizes) {
    add("read_record", kind::read_record, 256, 1, 1 << 23, floats);
    add("write_record", kind::write_record, 256, 1, 1 << 23, floats);
  }
  return all;
}

inline bool has_keys(const kernel_case& it) { return it.kind >= kind::gather && it.kind <= kind::rows; }

inline std::vector<int> keys_of(const kernel_case& it) {
  std::mt19937 random(1);
  std::vector<int> keys(has_keys(it) ? static_cast<std::size_t>(it.size) : 0);
  for (int& key : keys) key = static_cast<int>(random() % static_cast<unsigned>(it.other));
  return keys;
}

struct grid_size {
  int x, y, z;
};

inline grid_size grid_of(const kernel_case& it) {
  const int across = (it.size + it.block_x - 1) / it.block_x;
  const int down = (it.size + it.block_y - 1) / it.block_y;
  switch (it.kind) {
    case kind::copy: return {across / it.other, 1, 1};
    case kind::strided_loop: return {it.other, 1, 1};
    case kind::stencil_3d: return {across, down, it.size};
    case kind::rows: return {it.size / 2, 1, 1};
    case kind::stencil_2d:
    case kind::box_2d:
    case kind::transpose:
    case kind::sgemm:
    case kind::tiled_sgemm: return {across, down, 1};
    default: return {across, 1, 1};
  }
}

}  // namespace timed

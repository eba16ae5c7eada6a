// A table of kernels in which each thread loads some elements and then stores some, each at
// `x * tx + y * ty + bx * blockIdx.x + by * blockIdx.y + j * turn + start`.
#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace timed {

template <int Bytes>
struct alignas(Bytes) element {
  float parts[Bytes / 4];
};

struct affine_side {
  int turns;
  long long x, y, bx, by, j, start;
};

struct affine_kernel {
  std::string name;
  int width, block_x, block_y, grid_x, grid_y;
  affine_side load, store;
  double microseconds, dram_bytes_read;  // as they were measured, if the table has them
};

inline std::vector<affine_kernel> read_affine_table(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
  std::vector<affine_kernel> all;
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    affine_kernel& it = all.emplace_back();
    cells >> it.name >> it.width >> it.block_x >> it.block_y >> it.grid_x >> it.grid_y;
    for (affine_side* side : {&it.load, &it.store})
      cells >> side->turns >> side->x >> side->y >> side->bx >> side->by >> side->j >> side->start;
    if (!cells) throw std::runtime_error("a short row in " + path + ": " + line);
    cells >> it.microseconds >> it.dram_bytes_read;
  }
  return all;
}

}  // namespace timed

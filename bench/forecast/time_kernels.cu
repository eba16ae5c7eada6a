// Prints the time of each kernel of cases.hpp, and of the tables of affine kernels that are named as arguments.
// tests/forecast holds forecasts against such times.
#include <cstdio>

#include "timing.cuh"

int main(int argc, char** argv) {
  return timed::on_a_gpu([&](const auto& gpu) {
    const timed::buffers memory((std::size_t{2} << 30) + (4 << 20));
    const auto print = [&](const auto& all) {
      for (const auto& it : all) std::printf("%s\t%.1f\n", it.name.c_str(), memory.time(it));
    };
    std::printf("kernel\tmicroseconds on %s\n", gpu.name.c_str());
    print(timed::all_cases());
    for (int i = 1; i < argc; ++i) print(timed::read_affine_table(argv[i]));
  });
}

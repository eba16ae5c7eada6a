// Prints a CUDA program in which generated kernels stand beside their sequences, for racecheck.py.
//
//   write_race_sample FIRST COUNT > sample.cu
#include <cstdlib>
#include <iostream>

#include "generator.hpp"

namespace {

using std::to_string;

std::string as_sequence(const std::vector<plain::statement>& body) {
  std::string steps;
  for (const plain::statement& it : body) {
    steps += steps.empty() ? "" : ", ";
    const std::string counter(1, it.counter);
    if (it.is <= plain::sort::atomic) {
      const char* const names[] = {"load", "store"};
      steps += std::string("co::") + names[static_cast<int>(it.is)] + "<Buffer<" + to_string(it.width) + ", " +
               to_string(it.buffer) + ">>(" + it.index.text(true) + ").when(" + it.guard.text(true) + ")";
    } else if (it.is <= plain::sort::sync_threads) {
      steps += it.is == plain::sort::sync_warp ? "co::sync_warp" : "co::sync_threads";
    } else if (it.is == plain::sort::any_loop) {
      steps += as_sequence(it.body) + ".repeated()";
    } else {
      steps += "[&](auto " + counter + ") { return " + as_sequence(it.body) + ".repeated(" + counter + "); }(co::" +
               (it.is == plain::sort::fixed_loop ? "loop<'" + counter + "', 0, " + to_string(it.turns) + ">)"
                                                 : "range<'" + counter + "'>(0_c, n / 32_c))");
    }
  }
  return "co::sequence(" + steps + ")";
}

std::string as_cuda(const std::vector<plain::statement>& body, int& free_loops) {
  std::string code;
  const auto loop = [](char counter, const std::string& end) {
    const std::string name(1, counter);
    return "for (int " + name + " = 0; " + name + " < " + end + "; ++" + name + ") ";
  };
  for (const plain::statement& it : body) {
    if (it.is <= plain::sort::atomic) {
      code += std::string(it.uses('r') ? "for (int r = t; r < n; r += blockDim.x) " : "") +
              (it.uses('j') ? loop('j', to_string(it.own_turns)) : "") +
              (it.uses('d') ? loop('d', to_string(plain::data_values)) : "") + "if (" + it.guard.text() + ") touch<" +
              to_string(static_cast<int>(it.is)) + ", " + to_string(it.width) + ">(" + to_string(it.buffer) + ", " +
              it.index.text() + ", sum);\n";
    } else if (it.is <= plain::sort::sync_threads) {
      code += it.is == plain::sort::sync_warp ? "__syncwarp();\n" : "__syncthreads();\n";
    } else {
      code += it.is == plain::sort::any_loop
                  ? loop('i', "(turns >> " + to_string(2 * free_loops++) + " & 3)")
                  : loop(it.counter, it.is == plain::sort::fixed_loop ? to_string(it.turns) : "n / 32");
      code += "{\n" + as_cuda(it.body, free_loops) + "}\n";
    }
  }
  return code;
}

/// racecheck does not see atomics, even beside plain accesses, so each becomes a store.
void drop_atomics(std::vector<plain::statement>& body) {
  for (plain::statement& it : body) {
    if (it.is == plain::sort::atomic) it.is = plain::sort::store;
    drop_atomics(it.body);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return std::cerr << "usage: write_race_sample FIRST COUNT\n", 2;
  std::string runs;
  std::cout << "#include \"races/sample.cuh\"\n";
  for (int seed = std::atoi(arguments[1]), end = seed + std::atoi(arguments[2]); seed < end; ++seed) {
    plain::kernel kernel = plain::kernel_generator(static_cast<unsigned>(seed)).generate();
    drop_atomics(kernel.body);
    int free_loops = 0;
    std::cout << "#ifdef __CUDACC__\n__global__ void kernel_" << seed << "(int n, int b, int turns) {\n"
              << "const int t = threadIdx.x;\nint sum = t;\n"
              << as_cuda(kernel.body, free_loops) << "if (sum == -1) sink = sum;\n}\n#else\n"
              << "auto sequence_" << seed << "() {\nconstexpr auto n = co::param<'n', co::at_most<" << kernel.largest_n
              << ">>;\n[[maybe_unused]] constexpr auto r = co::range<'r'>(tx, n, co::block_dim_x);\nreturn "
              << as_sequence(kernel.body) << ".over(co::block<" << kernel.threads << ">, co::any_grid);\n}\n#endif\n";
    runs += "RUN(" + to_string(seed) + ", " + to_string(kernel.threads) + ");\n";
  }
  std::cout << "int main() {\n" << runs << "}\n";
}

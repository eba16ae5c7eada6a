// Writes generated kernels as CUDA, and a table of launches with the fault that the search expects in each, for
// against_audit.py. A refuted kernel is launched with its witness's values.
//
//   write_audit_sample COUNT sample.cu launches.tsv
#include <fstream>
#include <iostream>

#include "outliner.hpp"
#include "whole_generator.hpp"

namespace {

using namespace race_tests;
using plain::sort;
using std::to_string;

constexpr long long largest_launched_n = 300;

std::string counting(char counter, const std::string& begin, const std::string& end, const std::string& step = "1") {
  const std::string name(1, counter);
  return "for (int " + name + " = " + begin + "; " + name + " < " + end + "; " + name + " += " + step + ") ";
}

std::string as_cuda(const plain::kernel& kernel, const plain::statement& it) {
  if (it.is == sort::commit) return "__pipeline_commit();\n";
  if (it.is == sort::wait) return "__pipeline_wait_prior(" + to_string(it.turns) + ");\n";
  if (it.is == sort::sync_warp || it.is == sort::sync_threads)
    return it.is == sort::sync_warp ? "__syncwarp();\n" : "__syncthreads();\n";
  if (!it.is_access()) {
    std::string code =
        it.is == sort::branch
            ? "if (" + it.guard.text() + ") {\n"
            : counting(it.counter, "0", it.is == sort::fixed_loop ? to_string(it.turns) : it.end.text()) + "{\n";
    for (const plain::statement& inner : it.body) code += as_cuda(kernel, inner);
    return code + "}\n";
  }
  const char* const names[] = {"load", "store", "add", "copy"};
  const std::string words = to_string(it.width / 4);
  return (it.uses('r') ? counting('r', it.begin.text(), it.end.text(), it.stride.text()) : "") +
         (it.uses('j') ? counting('j', "0", to_string(it.own_turns)) : "") + "if (" + it.guard.text() + ") me." +
         names[static_cast<int>(it.is)] + "<" + words + ">(buffer" + to_string(it.buffer) + " + " + it.row.text() +
         " * " + to_string(kernel.pitches[it.buffer]) + " + " + it.index.text() + " * " + words +
         (it.is == sort::copy ? ", buffer3 + " + it.source.text() + " * " + words : "") + ");\n";
}

/// Data and loops without a counter have no values in a witness.
bool can_be_launched(const std::vector<plain::statement>& body) {
  return std::none_of(body.begin(), body.end(), [](const plain::statement& it) {
    return it.is == sort::any_loop || it.uses('d') || !can_be_launched(it.body);
  });
}

/// Writes nothing for a kernel that is undecided, or whose witness is a large launch.
bool write_kernel(unsigned seed, std::ostream& source, std::ostream& table) {
  const plain::kernel kernel = plain::whole_kernel(seed);
  if (plain::has_large_constants(seed) || !can_be_launched(kernel.body)) return false;
  const outliner made(kernel, true);
  const races::outline outline = made.outline();
  const races::finding race = search<races::search_state>(outline);
  const races::unwritten_finding read = search<races::unwritten_state>(outline);
  const bool has_race = race.has_fault == races::answer::yes;
  const bool has_fault = has_race || read.has_fault == races::answer::yes;
  const races::racer& witness = has_race ? race.first : read.read.reader;
  const long long n = has_fault ? witness.value_of('n') : std::min(kernel.largest_n, 200LL);
  const long long blocks = kernel.blocks_for(n, std::max({3LL, witness.block.x + 1, race.second.block.x + 1}));
  if (race.has_fault == races::answer::unknown || read.has_fault == races::answer::unknown || n > largest_launched_n ||
      blocks > 8)
    return false;

  source << "KERNEL(kernel_" << seed << ") {\nBEGIN;\n";
  for (int buffer = 0; buffer < plain::first_global; ++buffer)
    if (std::none_of(outline.marks, outline.marks + outline.size,
                     [&](const races::mark& it) { return it.writes && it.buffer == buffer; }))
      source << "me.fill(buffer" << buffer << ");\n";
  for (const plain::statement& it : kernel.body) source << as_cuda(kernel, it);
  source << "sums[b * blockDim.x + t] = me.sum;\n}\n";
  table << "kernel_" << seed << '\t' << kernel.threads << '\t' << blocks
        << "\t196608\tptr:8000000,ptr:8000000,ptr:4096," << n << '\t'
        << (has_race    ? "race"
            : has_fault ? "uninitialized"
                        : "none")
        << '\n';
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return std::cerr << "usage: write_audit_sample COUNT sample.cu launches.tsv\n", 2;
  std::ofstream source(arguments[2]);
  std::ofstream table(arguments[3]);
  source << "#include \"races/audit_sample.cuh\"\n";
  table << "kernel\tblock\tgrid\tdynamic_shared\targuments\tfault\n";
  for (int left = std::stoi(arguments[1]), seed = 0; left > 0; ++seed)
    left -= write_kernel(static_cast<unsigned>(seed), source, table) ? 1 : 0;
}

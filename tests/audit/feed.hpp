// Gives any bytes to each reader of the audit. A reader may refuse them with `audit_error`, and must do nothing worse.
//
// cases/readers.hpp feeds them seeded damage. For a longer search, with coverage and sanitizers:
//
//     clang++ -std=c++17 -O1 -g -fsanitize=fuzzer,address,undefined -DWITH_LIBFUZZER -Iinclude -x c++
//     tests/audit/feed.hpp READER=listing ./a.out CORPUS_FOLDER
#pragma once

#include <coalesce/audit/arguments.hpp>
#include <coalesce/audit/command/baseline.hpp>
#include <coalesce/audit/command/table.hpp>
#include <coalesce/audit/findings/examine.hpp>

namespace feeding {

using namespace coalescing::detail::auditing;

/// The least that is a cubin, with a kernel that takes a pointer, a struct, a float and a short.
inline kernel bare_kernel() {
  std::string header = ELFMAG "\2\1\1\x41\x08";
  header.resize(sizeof(Elf64_Ehdr));
  header[offsetof(Elf64_Ehdr, e_flags) + 1] = 90;
  kernel it;
  it.file = std::make_shared<const cubin>(header);
  it.parameter_base = 0x210;
  it.parameters = {{0, 8, "float*"}, {8, 16, "pair"}, {24, 4, "float"}, {28, 2, ""}};
  return it;
}

inline void run_listing(const std::string& bytes) {
  coalescing::audit_launch launch(2, 40, 1024);
  launch.max_work = 2000;
  launch.threads = 1;
  launch.zero_memory = bytes.size() % 2 == 0;
  const kernel it = bare_kernel();
  const auto arguments = argument_reader(given_to(launch), "").read(it, "ptr:4096,{ptr;40;3},0.5,2");
  for (const auto& [symbol, text] : read_listings(bytes))
    if (!text.instructions.empty()) as_json(examine(it, text, launch, arguments));
}

inline void read_cubin(const std::string& bytes) {
  for (const kernel& it : kernels_of(std::make_shared<const cubin>(bytes))) {
    functions_of(it);
    const coalescing::audit_launch launch = as_launched(it, {1, 1});
    check_memory(environment(it, launch, {}));
  }
}

/// Returns whether the reader accepted the bytes.
inline bool feed(const std::string& reader, const std::string& bytes) try {
  given_memory memory;
  if (reader == "cubin") read_cubin(bytes);
  if (reader == "listing") run_listing(bytes);
  if (reader == "table") read_table(bytes, "table");
  if (reader == "baseline") baseline(bytes, "baseline").json();
  if (reader == "arguments" && !has(bytes, "@")) argument_reader(memory, "").read(bare_kernel(), bytes);
  return true;
} catch (const coalescing::audit_error&) {
  return false;
}

}  // namespace feeding

#ifdef WITH_LIBFUZZER
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  feeding::feed(std::getenv("READER"), {bytes, size});
  return 0;
}
#endif

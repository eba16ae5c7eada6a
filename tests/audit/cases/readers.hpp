// Tables, arguments and listings, whole and damaged.
#pragma once

#include <random>

#include "../feed.hpp"
#include "support.hpp"

namespace readers {

inline std::string rows_of(const std::string& table) {
  std::string all;
  for (const inner::launch_row& it : inner::read_table(table, "t"))
    all += it.kernel + "|" + inner::product_of(it.grid) + "|" + inner::product_of(it.block) + "|" +
           std::to_string(it.dynamic_shared) + "|" + it.arguments + "\n";
  return all;
}

TEST_CASE("a table reads the same however it was saved") {
  for (const char* table :
       {"kernel\tblock\tgrid\tdynamic_shared\targuments\na<1, 2>\t32,8,1\t4,1,1\t0\tptr,{1;2}\nb\t64\t2\t128\t\n",
        "\xef\xbb\xbfkernel\tblock\tgrid\tdynamic_shared\targuments\r\n\r\n\t\t\t\t\r\na<1, "
        "2>\t32,8\t4\t\tptr,{1;2}\r\nb\t64\t2\t128",
        "Our launches\r\r Arguments \tnote\tGrid\tDynamic shared\tKERNEL\tblock\r\"ptr,{1;2}\"\tx\t4\t0\ta<1, "
        "2>\t32x8\r# c\r\t\t2\t128\tb\t64\r",
        "kernel,block,grid,dynamic_shared,arguments,\n\"a<1, 2>\",\"32,8\",4,0,\"ptr,{1;2}\",\nb,64,2,128,,\n",
        "kernel;block;grid;dynamic_shared;arguments\na<1, 2>;32,8;4;0;\"ptr,{1;2}\"\n;;;;\nb;64;2;128;\n"})
    CHECK(rows_of(table) == "a<1, 2>|4|32 x 8|0|ptr,{1;2}\nb|2|64|128|\n");
}

TEST_CASE("a bad table is refused with its line and its cause") {
  const std::string header = "kernel\tblock\tgrid\tdynamic_shared\n";
  for (const auto& it :
       std::vector<std::pair<std::string, std::string>>{{"", "has no header"},
                                                        {header, "has no launch"},
                                                        {"kernel\tblock\n", "t:1: the header has no column 'grid'"},
                                                        {"kernel\tgrid\tblock\tgrid\n", "two columns 'grid'"},
                                                        {header + "\na\t1,024\t1\n", "t:3: the block '1,024'"},
                                                        {header + "a\t32\n", "the grid ''"},
                                                        {header + "a\t1,2,3,4\t1\n", "the block"},
                                                        {header + "a\t32\t1\t-4\n", "dynamic_shared is '-4'"},
                                                        {header + "\t32\t1\n", "names no kernel"},
                                                        {"kernel,block,grid\na,32,8,4\n", "more cells than the header"},
                                                        {std::string("\xff\xfek\0e\0", 6), "UTF-16"}})
    CHECK_MESSAGE(inner::has(refusal_of([&] { rows_of(it.first); }), it.second), it.second);
}

TEST_CASE("arguments have the bytes that C++ gives them") {
  struct pair {
    long long wide;
    short narrow;
    unsigned char bytes[2];
    float real;
  };
  const auto bytes = [](const auto& it) { return std::string(reinterpret_cast<const char*>(&it), sizeof it); };
  inner::given_memory memory;
  const auto read = [&](const char* text) {
    return inner::argument_reader(memory, "").read(feeding::bare_kernel(), text);
  };
  const std::vector<std::string> expected = {bytes(inner::buffer_address(0) + 4), bytes(pair{-5, -2, {1, 255}, 1e-3F}),
                                             bytes(2.0F), bytes(short{-7})};
  CHECK(read("ptr+4:{1;2}, {i64:-5; i16:-2; {u8:true; u8:0xff}; 1e-3f}, 2, -7") == expected);
  CHECK(read("ptr:64, {same:1+8; 1; 2}, 1, 1").at(1).substr(0, 8) == bytes(inner::buffer_address(1) + 8));
  CHECK(*memory.buffers.at(0).contents == bytes(std::array{1, 2}));

  for (const auto& it : std::vector<std::pair<const char*, std::string>>{
           {"ptr,{ptr;1;2}", "takes 4 arguments, and 2 were given. Missing: 3 (float), 4 (2 bytes)"},
           {"5,{ptr;1;2},1,1", "argument 1 (float*) of '': '5' is not a pointer"},
           {"ptr:many,{ptr;1;2},1,1", "'many' is not a number of bytes"},
           {"ptr,{ptr;1;2;3},1,1", "has 24 bytes, and the parameter 16"},
           {"ptr,{1;2},1,1", "has 8 bytes, and the parameter 16"},
           {"same:2,{ptr;1;2},1,1", "does not name an earlier argument"},
           {"ptr:4,{same:1+8;1;2},1,1", "does not point into its buffer"},
           {"ptr,3,1,1", "is not a struct"},
           {"ptr,{ptr;1;2},ptr,1", "is a pointer, and the parameter is not"},
           {"ptr,{ptr;1;2},one,1", "'one' is not a number"},
           {"ptr,{ptr;1;2},1,65536", "65536 does not fit 2 bytes"}})
    CHECK_MESSAGE(inner::has(refusal_of([&] { read(it.first); }), it.second), it.second);
}

TEST_CASE("a kernel's name and types come from its symbol") {
  const inner::signature it = inner::demangled("_ZN2ns4fillIfLi3EEEvPT_St4pairIiiEPFviE");
  CHECK(it.name == "ns::fill<float, 3>");
  CHECK(it.types == std::vector<std::string>{"float*", "std::pair<int, int>", "void (*)(int)"});
  CHECK(inner::demangled("f").name == "f");
}

/// Changes, drops, repeats or cuts off a few stretches.
inline std::string damaged(std::string bytes, std::mt19937& engine) {
  for (unsigned count = 1 + engine() % 4; count > 0 && !bytes.empty(); --count) {
    const std::size_t at = engine() % bytes.size(), other = engine() % bytes.size(), size = 1 + engine() % 8;
    const unsigned kind = engine() % 16;
    if (kind < 6) bytes[at] = static_cast<char>(engine());
    if (kind >= 6 && kind < 13) bytes.replace(at, size, bytes.substr(other, size));
    if (kind == 13) bytes.erase(at, size);
    if (kind == 14) bytes.insert(at, bytes.substr(other, size));
    if (kind == 15) bytes.resize(at);
  }
  return bytes;
}

TEST_CASE("damaged input is read or refused, and never crashes a reader") {
  const std::string cubin = inner::read_file(CUBIN_DIR "/faults.90.cubin");
  std::string listing = ".text.k:\n";
  const built_kernel sample("ordinary.90", "reduce_shuffle");
  for (const inner::sass_instruction& it : sample.text.instructions) {
    for (const auto& [label, index] : sample.text.labels) listing += index * 16U == it.offset ? label + ":\n" : "";
    listing += "/*0*/ " + it.text + " ;\n";
  }
  const std::tuple<const char*, std::string, int> samples[] = {
      {"cubin", cubin, 300},
      {"listing", listing, 100},
      {"table", inner::read_file(COALESCE_SOURCE_DIR "/tests/audit/kernels/faults.tsv"), 300},
      {"arguments", "ptr+4:{1;2}, {i64:-5; i16:-2; {u8:1; u8:0xff}; 1e-3f}, 2, -7", 2000},
      {"baseline",
       R"({"format":"coalesce-audit baseline","version":1,"launches":[{"launch":"k","accepted":[{"kind":"race","source":"a","amount":1}]}]})",
       1000}};
  std::mt19937 engine(7);
  for (const auto& [reader, bytes, rounds] : samples) {
    REQUIRE(feeding::feed(reader, bytes));
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) accepted += feeding::feed(reader, damaged(bytes, engine));
    CHECK(accepted > 0);  // so the damage reaches past the first check
  }
}

}  // namespace readers

// What `explain` says, and that names stay text. Totals are those that an H100 counted for the same accesses.
#include <doctest/doctest.h>

#include <coalesce/explain.hpp>
#include <fstream>
#include <iterator>

#include "hardware/request_table.hpp"

namespace co = coalescing;
namespace detail = co::detail;
using namespace co::symbols;

namespace {

struct Inner {
  char flag;
  short pair[2];
};
struct Outer {
  Inner inner;
  double mass;
};
COALESCE_RECORD(Inner, flag, pair);
COALESCE_RECORD(Outer, inner, mass);

using Tile = co::shared<float[32][32]>;
using Floats = co::global<float>;
constexpr auto column = co::load<Tile>(tx, ty + co::loop<'j', 0, 32, 8>).over(co::block<32, 8>);
constexpr auto vectors =
    co::load<co::shared<float[128], co::aligned_to<16>>>(4_c * (ty * 16_c + tx)).width(16_c).over(co::block<16, 2>);
constexpr auto triples =
    co::store<Floats>((bx * 256_c + tx) * 3_c + co::loop<'w', 0, 3>).over(co::block<256>, co::any_grid);
constexpr auto masses = co::load<co::shared<Outer[32]>>(tx, co::field<&Outer::mass>).over(co::block<32>);

/// With each run of blanks and line breaks as one blank.
std::string flowed(const std::string& text) {
  std::string out;
  for (const char letter : text)
    if (const bool blank = letter == ' ' || letter == '\n'; !blank || (!out.empty() && out.back() != ' '))
      out += blank ? ' ' : letter;
  return out;
}

void check_says(const std::string& text, std::initializer_list<const char*> phrases) {
  for (const std::string phrase : phrases)
    CHECK_MESSAGE(flowed(text).find(phrase) != std::string::npos, phrase, " is not in\n", text);
}

/// Only the characters that give markup its structure.
std::string skeleton(const std::string& markup) {
  std::string out;
  std::copy_if(markup.begin(), markup.end(), std::back_inserter(out),
               [](char it) { return it == '<' || it == '>' || it == '"'; });
  return out;
}

std::string instruction(co::space memory, co::op operation, int width, int matrices = 0, const char* target = "sm_90") {
  detail::end_explanation it{};
  it.memory = memory;
  it.operation = operation;
  it.matrices = matrices;
  it.now.rule = detail::rule_for(co::sm_100.rules, memory, operation, width, matrices);
  it.now.figures.worst.found = true;
  it.now.figures.worst.target = target;
  return instruction_of(it);
}

}  // namespace

TEST_CASE("a bank conflict has its figures, cause, map and fix") {
  check_says(
      co::explanation_of(column, "column").text(),
      {"column: 32-way bank conflict", "LDS, 4 bytes a lane",
       "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum 1024",
       "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum 992", "lanes 0 and 1 want different words of bank 0",
       "wavefront 2 1 . . .", "... 25 more wavefront 32 31 . .",
       "using Buffer = co::shared<float, co::padded<co::row_major<32, 32>, 1>>;", "declare the array as [32][33]",
       "with it 32 requests, 32 wavefronts", "here 992, is a sum over all requests and not a degree"});
}

TEST_CASE("the usual misreadings are headed off") {
  const std::string clean = co::explanation_of(vectors).text();
  check_says(clean, {"conflict-free", "4 wavefronts are ideal here", "only within a group of 8 lanes",
                     "one warp spans several of its rows", "lanes 24-31"});
  CHECK(clean.find("fix") == std::string::npos);
  check_says(co::explanation_of(co::load<Floats>(7_c).over(co::block<32>)).text(),
             {"coalesced", "One sector a request is a broadcast", "at 0 . . . . . . . 0+"});
}

TEST_CASE("a rewritten access is given as code") {
  check_says(
      co::explanation_of(co::rebind<co::global<float, co::fixed_layout>>(triples)).text(),
      {"any number of requests, each with an excess of up to 8", "A request moves 12 sectors where 4 would do",
       "at 32 . 3 . . 4 . . 5", "co::store<Buffer>(bx * 256_c * 3_c + (co::loop<'w', 0, 3> * co::block_dim_x + tx))"});
}

TEST_CASE("a new layout in global memory is given in plain terms too") {
  check_says(co::explanation_of(triples).text(),
             {"This changes the stored format", "element r * 3 + m moves to r / 32 * 96 + m * 32 + r % 32"});
}

TEST_CASE("the request that is shown is the one that was found") {
  constexpr auto late =
      co::load<Floats>(co::select(bx == 70000_c && ty == 5_c, co::param<'s', co::at_most<2>>, 1_c) * tx)
          .over(co::block<32, 8>, co::grid<99999>);
  check_says(co::explanation_of(late).text(), {"block (70000, 0, 0), warp 5, 's' = 2", "at 224 28 . 29 . 30 . 31 ."});
  check_says(
      co::explanation_of(co::load<co::shared<float[256]>>(co::data<'d', co::at_most<255>>).over(co::block<32>)).text(),
      {"8-way bank conflict", "wavefront 8", "None of the changes"});
}

TEST_CASE("faults and doubts are explained") {
  const co::explanation outside = co::explanation_of(co::load<Tile>(tx + 1_c, 0_c).over(co::block<32>));
  check_says(outside.text(), {"faulty", "index 32 of dimension 0 is not below its extent of 32", "warp 0"});
  CHECK_FALSE(outside.tile_svg());
  CHECK_FALSE(outside.record_svg());
  check_says(co::explanation_of(co::load<co::shared<float[128]>>(4_c * tx).width(16_c).over(co::block<32>)).text(),
             {"not known to be aligned to 16 bytes"});
}

TEST_CASE("a copy has two ends") {
  constexpr auto copy =
      co::copy_async_past_l1(co::store<co::shared<float[4][36], co::aligned_to<128>>>(tx / 8_c, tx % 8_c * 4_c),
                             co::load<Floats>(4_c * tx))
          .width(16_c)
          .over(co::block<32>);
  const co::explanation it = co::explanation_of(copy, "stage");
  check_says(it.text(), {"stage: split copy", "LDGSTS.E.BYPASS.128", "stage, global end: split copy",
                         "other end also fixes this end"});
  check_says(it.json(), {R"("other_end":{"name":"stage, global end")"});
}

TEST_CASE("JSON has the figures, and null for what is not known") {
  check_says(co::explanation_of(column).json(),
             {R"("totals":{"requests":32,"transactions":1024,"ideal":32,"excess":992,"exact":true})",
              R"("addresses":[0,128,256,)", R"("groups":[[[0],[1],)", R"("cause":"bank_conflict")"});
  check_says(co::explanation_of(triples).json(), {R"("totals":{"requests":null,)", R"("most_excess":8)"});
}

TEST_CASE("a tile's banks and a record's bytes are those of the layout") {
  const detail::end_explanation it = detail::explain_end<std::remove_const_t<decltype(column)>>("");
  const detail::tile_window& padded = it.fix.value().after.tile.value();
  REQUIRE(padded.bank.size() == 1024);
  for (int cell = 0; cell < 1024; ++cell) {
    CHECK(padded.bank[cell] == (cell / 32 * 33 + cell % 32) % 32);
    CHECK(padded.lanes[cell] == (cell % 32 == 0 ? 1ULL << cell / 32 : 0));
  }
  const detail::record_view record = detail::explain_end<std::remove_const_t<decltype(masses)>>("").now.record.value();
  std::string leaves;
  for (const detail::byte_span& leaf : record.leaves)
    leaves += leaf.name + (leaf.used ? "*" : "@") + std::to_string(leaf.offset) + " ";
  CHECK(leaves == "inner.flag@0 inner.pair[0]@2 inner.pair[1]@4 mass*8 ");
  for (const detail::byte_span& value : record.memory) CHECK(value.used == (value.offset == 16 * value.record + 8));
}

TEST_CASE("a page ranks by excess, and needs no other file") {
  const std::string page =
      co::html_page("kernel", {co::explanation_of(vectors, "none"), co::explanation_of(column, "much"),
                               co::explanation_of(masses, "some"), co::explanation_of(triples, "endless")});
  CHECK(page.find(">endless<") < page.find(">much<"));
  CHECK(page.find(">much<") < page.find(">some<"));
  CHECK(page.find(">some<") < page.find(">none<"));
  CHECK(page.find(">none<") < page.find("<section"));
  for (const char* outside : {"src=", "<link", "<script", "href=\"h"}) CHECK(page.find(outside) == std::string::npos);
}

TEST_CASE("names stay text") {
  const std::string name = "</title><b a=\"1\">&amp;'\\\x1b[2J\n\xff\xc2\x9b\xc3\xa9";
  const co::explanation odd = co::explanation_of(masses, name);
  const co::explanation plain = co::explanation_of(masses, "plain");
  CHECK(skeleton(odd.svg()) == skeleton(plain.svg()));
  CHECK(skeleton(odd.tile_svg().value()) == skeleton(plain.tile_svg().value()));
  CHECK(skeleton(odd.record_svg().value()) == skeleton(plain.record_svg().value()));
  CHECK(skeleton(co::html_page(name, {odd})) == skeleton(co::html_page("plain", {plain})));
  check_says(odd.svg(), {"&#60;/title&#62;&#60;b a=&#34;1&#34;&#62;&#38;amp;&#39;\\\xef\xbf\xbd[2J"});
  check_says(odd.json(), {"\"\\u003c/title>\\u003cb "
                          "a=\\\"1\\\">&amp;'\\\\\\u001b[2J\\u000a\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\xc3\xa9\""});
  for (const std::string& format : {odd.text(), odd.json(), odd.svg(), co::html_page(name, {odd})})
    CHECK(format.find_first_of("\x1b\xff\x9b") == std::string::npos);

  std::string long_name;
  for (int i = 0; i < 500; ++i) long_name += "\xc3\xa9";
  check_says(co::explanation_of(masses, long_name).svg(), {"\xc3\xa9\xe2\x80\xa6: 2-way bank conflict"});
}

TEST_CASE("a C++26 message has the figures first, then sentences") {
  constexpr detail::fixed_string message =
      detail::message_for<detail::refusal_of<std::remove_const_t<decltype(column)>>>();
  CHECK(
      std::string(message.data()) ==
      "bank_conflict<ways<32>, lanes<0, 1>, bank<0>, width<4>, pad_rows_by<1>, at<warp<0>, value<'j', 0>>>. A 32-way "
      "bank "
      "conflict: lanes 0 and 1 want different words of bank 0, which serves one at a time. Pad each row by 1 element.");
  namespace why = co::why;
  check_says(detail::message_for<
                 why::not_proved<why::up_to<why::ways<8>>, why::give_at_most_or_a_guard_for<'n', co::at_most<31>>>>()
                 .data(),
             {"the bound is up_to<ways<8>>. It is settled if 'n' is co::at_most<31>."});
  CHECK(std::string(detail::message_for<why::no_block_add_over_block>().data()) == "no_block_add_over_block");
}

// As cuobjdump shows them for nvcc 13.0, sm_90 and sm_100, without the suffixes for rounding and scope.
TEST_CASE("instructions read as in SASS") {
  using co::op;
  using co::space;
  CHECK(instruction(space::global, op::load, 1) == "LDG.E.U8");
  CHECK(instruction(space::global, op::store, 16) == "STG.E.128");
  CHECK(instruction(space::global, op::load, 32, 0, "sm_100") == "LDG.E.ENL2.256");
  CHECK(instruction(space::global, op::float_reduction, 8) == "REDG.E.ADD.F64");
  CHECK(instruction(space::global, op::float_atomic, 4) == "ATOMG.E.ADD.F32");
  CHECK(instruction(space::shared, op::store, 2) == "STS.U16");
  CHECK(instruction(space::shared, op::increment, 4) == "ATOMS.POPC.INC.32");
  CHECK(instruction(space::shared, op::float_atomic, 4) == "ATOMS.CAST.SPIN");
  CHECK(instruction(space::shared, op::load_matrix, 16, 1) == "LDSM.16.M88");
  CHECK(instruction(space::shared, op::store_matrix, 16, 2) == "STSM.16.M88.2");
  CHECK(instruction(space::shared, op::copy_async, 8) == "LDGSTS.E.64");
  CHECK(instruction(space::constant, op::load, 8) == "LDC.64");
}

TEST_CASE("a map has a row for each wavefront or sector that an H100 counted, and every lane once") {
  std::ifstream file(COALESCE_SOURCE_DIR "/tests/hardware/tables/sm_90-h100.tsv");
  int compared = 0;
  for (const testing::table_row& row : testing::read_table(file)) {
    const co::request& asked = row.request;
    if (asked.space == co::space::constant || (asked.space == co::space::global && detail::is_atomic(asked.op)))
      continue;
    const detail::rule under = detail::rule_for(co::sm_90.rules, asked.space, asked.op, asked.width, asked.matrices);
    long long rows = 0;
    co::lane_mask seen = 0;
    int cells = 0;
    for (const detail::map_group& group : detail::map_lanes(asked.space, under, asked).groups) {
      rows += static_cast<long long>(group.rows.size());
      for (const detail::map_row& line : group.rows) {
        for (const co::lane_mask lanes : line.cells) {
          seen |= lanes;
          cells += __builtin_popcountll(lanes);
        }
      }
    }
    CHECK(rows == row.measured.transactions);
    CHECK(seen == (asked.active & under.lanes));
    CHECK(cells == __builtin_popcountll(seen));
    ++compared;
  }
  CHECK(compared > 1500);
}

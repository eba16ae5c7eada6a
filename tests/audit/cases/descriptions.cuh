// Descriptions against the machine code, and the words that an audit shares with `explain`.
#pragma once

#include <coalesce/explain.hpp>

#include "support.hpp"

namespace descriptions {

using namespace co::symbols;

// ptxas merges the four stores to the tile into one.
__global__ void stage_and_store(float* out, const float* in, int n) {
  __shared__ __align__(16) float tile[512];
  const int i = blockIdx.x * 128 + threadIdx.x;
  const float value = i < n ? in[i] : 0;
  for (int j = 0; j < 4; ++j) tile[4 * threadIdx.x + j] = value + float(j);
  __syncthreads();
  for (int j = 0; j < 2; ++j) out[(2 * blockIdx.x + j) * 256 + 2 * threadIdx.x] = tile[2 * threadIdx.x + 256 * j];
}

using Tile = co::shared<float[512], co::aligned_to<16>>;
constexpr auto block = co::block<128>;
constexpr auto n = co::param<'n'>;
constexpr auto j = co::loop<'j', 0, 2>;
constexpr auto read = co::load<co::global<float>>(bx * 128_c + tx).when(bx * 128_c + tx < n).over(block, co::any_grid);
constexpr auto fill = co::store<Tile>(4_c * tx).width(16_c).over(block);
constexpr auto drain = co::load<Tile>(2_c * tx + 256_c * j).over(block);
constexpr auto write = co::store<co::global<float>>((2_c * bx + j) * 256_c + 2_c * tx).over(block, co::grid<3>);

inline co::audit_report audited() {
  co::audit_launch launch(3, 128);
  return co::audit(stage_and_store, launch, launch.buffer<float>(1536), launch.buffer<float>(300), 300);
}

TEST_CASE("differences names each width, count and cost that is not the code's, and what is left over") {
  const co::audit_report report = audited();
  const auto size = co::bind(n, 300);
  CHECK(report.differences(read, fill, drain, write, size).empty());
  CHECK(report.differences(read, co::sequence(fill, co::sync_threads, drain), write, size).empty());

  const auto as_written = co::store<Tile>(4_c * tx + co::loop<'k', 0, 4>).over(block);
  const auto merged = report.differences(read, as_written, drain, write, size);
  CHECK(merged.size() == 1);
  CHECK(mentions(merged, "STS.128 differs from description 2: its width is 16, not 4; its requests are 12, not 48"));

  const auto too_good = co::load<Tile>(tx + 256_c * j).over(block);
  CHECK(mentions(report.differences(read, fill, too_good, write, size), "its wavefronts are 48, not 24"));
  CHECK(mentions(report.differences(read, fill, drain, write, co::bind(n, 384)), "its requests are 10, not 12"));
  CHECK(mentions(report.differences(read, fill, drain, size), "no description covers STG.E"));
  CHECK(mentions(report.differences(read, fill, fill, drain, write, size), "description 3 is a shared store, and no"));
  CHECK(mentions(report.differences(fill.over(co::block<64>)), "description 1 does not fit this launch"));
}

TEST_CASE("an audit gives the cause in the words of explain") {
  const std::string audit_text = audited().json();
  for (const std::string& json : {co::explanation_of(drain).json(), co::explanation_of(write).json()}) {
    const std::size_t start = json.find("\"sentence\":");
    CHECK(inner::has(audit_text, json.substr(start, json.find(".\"", start) - start)));
  }
}

TEST_CASE("a gate has the budgets of check") {
  const co::audit_report report = audited();
  co::audit_gate gate;
  CHECK(report.failures(gate).size() == 2);
  gate.max_excess = 3;
  CHECK(mentions(report.failures(gate), "a request has an excess of 4, and the budget is 3"));
  gate.max_excess = 4;
  CHECK(report.failures(gate).empty());
  gate.min_efficiency = 51;
  CHECK(mentions(report.failures(gate), "uses 50 percent"));

  gate = {};
  gate.max_degree = 2;  // which excuses nothing in global memory
  CHECK(report.failures(gate).size() == 1);
  gate.allow = {co::cause::stride};
  CHECK(mentions(report.failures(gate), "cause is not allowed"));
  gate.allow.push_back(co::cause::bank_conflict);
  CHECK(report.failures(gate).empty());
}

}  // namespace descriptions

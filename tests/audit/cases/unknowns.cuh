// What depends on unknown data, on the order of threads or on an unknown opcode is never called exact.
#pragma once

#include <random>

#include "support.hpp"

namespace unknowns {

__global__ void branches(float* out, const int* in) {
  __shared__ float cells[128];
  const int t = threadIdx.x, key = in[t];
  int stride = 1;
  cells[t] = 0;
  if (key % 3 == 0) {
    out[t] = 1;
    if (key % 2 == 0) return;
    stride = 2;
  } else if (in[t + 64] > 3) {
    out[128 + 2 * t] = cells[t];
    if (key == 4) atomicAdd(out + 512 + t / 2, 1);
  }
  out[256 + stride * t] = 2;
  if (in[0] > 5) out[600 + t] = 3;
}

TEST_CASE("a bound without data is never below the figure with any data") {
  co::audit_launch launch(1, 64);
  float* out = launch.buffer<float>(1024);
  const co::audit_report blind = co::audit(branches, launch, out, launch.buffer<int>(128));
  CHECK_FALSE(blind.exact());
  CHECK(blind.faults.empty());
  std::mt19937 engine(1);
  for (unsigned limit = 1; limit < 25; ++limit) {
    std::vector<int> keys(128);
    for (int& it : keys) it = static_cast<int>(engine() % limit);
    const co::audit_report real = co::audit(branches, launch, out, keys);
    REQUIRE(real.exact());
    for (const co::audited_instruction& it : real.instructions) {
      const auto bound = std::find_if(blind.instructions.begin(), blind.instructions.end(),
                                      [&](auto& other) { return other.offset == it.offset; });
      REQUIRE(bound != blind.instructions.end());
      CHECK(bound->requests >= it.requests);
      CHECK(bound->transactions >= it.transactions);
      CHECK(bound->excess() >= it.excess());
      CHECK(bound->most_excess >= it.most_excess);
      CHECK((bound->certainty == co::certainty::bound || bound->transactions == it.transactions));
    }
  }
}

__global__ void normalise(float* out, const float* in) { out[threadIdx.x] = sqrtf(in[threadIdx.x]) / in[0]; }

TEST_CASE("the slow paths of a division and a root cost no exactness") {
  co::audit_launch launch(1, 64);
  CHECK(co::audit(normalise, launch, launch.buffer<float>(64), launch.buffer<float>(64)).failures().empty());
}

__global__ void chase(int* out, const int* next) {
  int at = next[threadIdx.x];
  while (at != 0) at = next[at];
  __syncthreads();
  out[threadIdx.x] = at;
}

TEST_CASE("a loop on unknown data is unknown, what follows it is exact again, and a gate must be told to pass it") {
  co::audit_launch launch(1, 64);
  int* out = launch.buffer<int>(64);
  const co::audit_report report = co::audit(chase, launch, out, launch.buffer<int>(64));
  CHECK(global_loads(report).certainty == co::certainty::unknown);
  CHECK(global_stores(report).certainty == co::certainty::exact);
  CHECK(inner::has(report.json(), "\"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum\":null"));
  co::audit_gate gate;
  gate.max_excess = 1000;
  CHECK(mentions(report.failures(gate), "which was not given"));
  gate.accept_unknown = true;
  CHECK(report.failures(gate).empty());

  launch.max_work = 50'000;
  const std::string refusal = refusal_of([&] { co::audit(chase, launch, out, std::vector<int>(64, 1)); });
  CHECK(inner::has(refusal, "the loop at unknowns.cuh:"));
  CHECK(inner::has(refusal, "50000 warp instructions"));
}

// Each thread rewrites its index, and then reads the one that lies `distance` further on.
__global__ void rewrite_then_read(float* out, volatile int* index, int distance, bool waits) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  index[i] = 2 * i;
  if (waits) __syncthreads();
  out[index[i ^ distance]] = 0;
}

TEST_CASE("what the kernel itself stores is known, unless another order of warps or blocks would change it") {
  co::audit_launch launch(2, 64);
  float* out = launch.buffer<float>(256);
  const auto run = [&](int distance, bool waits) {
    return co::audit(rewrite_then_read, launch, out, std::vector<int>(128), distance, waits);
  };
  for (const co::audit_report& it : {run(0, false), run(32, true)}) {
    CHECK(it.exact());
    CHECK(global_stores(it).transactions == 16 + 32);
  }
  for (const co::audit_report& it : {run(32, false), run(64, true)})
    CHECK(inner::has(global_stores(it).reason, "the order in which threads run"));
}

__global__ void by_approximation(float* out, float x) { out[int(__expf(x) * float(threadIdx.x))] = 0; }

TEST_CASE("an approximate function is known only where it is exact") {
  co::audit_launch launch(1, 32);
  float* out = launch.buffer<float>(256);
  CHECK(co::audit(by_approximation, launch, out, 0).failures().empty());
  CHECK(inner::has(global_stores(co::audit(by_approximation, launch, out, 0.7)).reason, "MUFU.EX2"));
}

TEST_CASE("a reciprocal is followed to its correction, past a branch and into a uniform register") {
  const auto is_corrected = [](const std::string& rest) {
    return inner::is_corrected(inner::read_listings(".text.k:\n/**/ MUFU.RCP R2, R1 ;\n" + rest).at("k"), 0, false);
  };
  CHECK(is_corrected("/**/ R2UR UR4, R2 ;\n/**/ UIADD3 UR4, UR4, 0xffffffe, URZ ;"));
  CHECK(is_corrected("/**/ @P0 BRA `(.L) ;\n/**/ MOV R2, R5 ;\n.L:\n/**/ FFMA R3, R2, -R1, 1 ;"));
  CHECK_FALSE(is_corrected("/**/ MOV R2, R5 ;\n/**/ FFMA R3, R2, -R1, 1 ;"));
}

__global__ void pair_up(float* out, const float* in) {
  __shared__ float cells[32];
  cells[threadIdx.x / 2] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = cells[threadIdx.x / 2];
}

TEST_CASE("two stores race if their values differ, or come from different words of unknown data") {
  co::audit_launch launch(1, 64);
  float* out = launch.buffer<float>(64);
  std::vector<float> values(64, 2.5F);
  CHECK(co::audit(pair_up, launch, out, launch.buffer<float>(64)).faults.at(0).kind == "race");
  CHECK(co::audit(pair_up, launch, out, values).failures().empty());
  values[41] = 3;
  CHECK(co::audit(pair_up, launch, out, values).faults.at(0).address == 80);
}

TEST_CASE("an opcode or a modifier that is not understood makes its results unknown, and is named") {
  const built_kernel original("ordinary.90", "strided_store");
  co::audit_launch launch(1, 32);
  float* buffer = launch.buffer<float>(4096);
  const auto with = [&](const char* mnemonic, auto change) {
    built_kernel it = original;
    for (inner::sass_instruction& each : it.text.instructions)
      if (each.mnemonic() == mnemonic) change(each);
    return it.audit(launch, buffer, buffer, 32, 1, 0);
  };
  CHECK(with("FADD", [](auto& it) { it.opcode = "FNEW"; }).exact());  // it reaches no address
  CHECK(inner::has(global_stores(with("IMAD.WIDE", [](auto& it) { it.modifiers.emplace_back("NEW"); })).reason,
                   "IMAD.WIDE.NEW at ordinary.cu:"));
  for (const char* mnemonic : {"LDG.E", "EXIT"}) {
    const co::audit_report report = with(mnemonic, [](auto& it) { it.modifiers.emplace_back("NEW"); });
    for (const auto& counter : report.counters) CHECK(counter.certainty == co::certainty::unknown);
    CHECK(mentions(report.failures(), ".NEW at ordinary.cu:"));
  }
}

}  // namespace unknowns

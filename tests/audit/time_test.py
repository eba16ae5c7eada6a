"""The audit's forecast and fixes. Times are worked out by hand from an H100's data sheet."""

import json
import unittest
from pathlib import Path

from support import CommandCase, audit, cubin, nvcc, run

MIB = 1 << 20
# An H100 has 132 multiprocessors at 1.98 GHz, each with 64 lanes for doubles.
DOUBLES_A_MICROSECOND = 132 * 1980 * 64

# The division branches on its data. The last launch but one pushes everything else out of L2.
PROGRAM = """#include <vector>
__global__ void divide(float* out, const float* in) { int i = blockIdx.x * 256 + threadIdx.x; out[i] = 3 / in[i]; }
__global__ void sparse(float* x) { x[(blockIdx.x * 256 + threadIdx.x) * 32] += 1; }
int main() {
  const int n = 1024 * 256;
  float *a, *b, *large;
  cudaMalloc(&a, 4 * n), cudaMalloc(&b, 4 * n), cudaMalloc(&large, 1 << 27);
  for (float value : {1, 2}) {
    cudaMemcpy(a, std::vector<float>(n, value).data(), 4 * n, cudaMemcpyHostToDevice);
    divide<<<1024, 256>>>(b, a);
  }
  divide<<<768, 256>>>(a, b);
  sparse<<<4096, 256>>>(large);
  divide<<<512, 256>>>(a, b);
}
"""


def table(*rows):
    lines = ["kernel\tgrid\tblock\tdynamic_shared\targuments", *("\t".join(map(str, row)) for row in rows)]
    Path("launches.tsv").write_text("\n".join(lines) + "\n")
    return [cubin("costly"), "--launches", "launches.tsv"]


def forecasts(*rows, options=()):
    return [launch["forecast"] for launch in audit(*table(*rows), *options)]


class Forecast(CommandCase):
    def assert_near(self, found, expected, share):
        self.assertAlmostEqual(found / expected, 1, delta=share)

    def test_arithmetic_sets_the_pace_and_makes_an_excess_free(self):
        row = ("polynomial", 132 * 16, 256, 0, "ptr,0.5")
        whole, half = forecasts(row, ("half_the_warps", 132 * 128, 256, 0, "ptr,0.5"))
        self.assertEqual((whole["limited_by"], whole["covers"]), ("arithmetic", "kernel"))
        self.assert_near(whole["microseconds"], 3 + 132 * 16 * 256 * 1024 / DOUBLES_A_MICROSECOND, 0.1)
        self.assert_near(half["microseconds"], 3 + 132 * 128 * 128 * 256 / DOUBLES_A_MICROSECOND, 0.15)
        self.assertIn("(free: limited by arithmetic)", run("--brief", *table(row)).stdout)

    def test_shared_memory_lowers_the_occupancy(self):
        full, low = forecasts(*(("add", 1 << 16, 256, shared, "ptr,ptr,ptr") for shared in (0, 100_000)))
        self.assertEqual((full["occupancy"], low["occupancy"], low["limited_by"]), (1, 0.25, "occupancy"))
        self.assertGreater(low["microseconds"], 1.8 * full["microseconds"])

    def test_l2_is_cold_unless_it_is_said_to_be_warm(self):
        row = ("add", 4096, 256, 0, "ptr,ptr,ptr")
        (cold,), (warm,) = forecasts(row), forecasts(row, options=("--l2", "warm"))
        self.assertEqual((cold["l2_at_start"], warm["l2_at_start"]), ("cold", "warm"))
        self.assert_near(cold["dram_bytes_read"], 8 * MIB, 0.02)
        self.assertEqual(warm["dram_bytes_read"], 0)
        self.assertIn("with a cold L2", cold["sentence"])

    def test_two_arguments_that_are_one_buffer_share_their_traffic(self):
        two, one = forecasts(*(("add", 1 << 16, 256, 0, f"ptr,ptr,{last}") for last in ("ptr", "same:2")))
        self.assert_near(two["dram_bytes_read"], 128 * MIB, 0.02)
        self.assert_near(one["dram_bytes_read"], 64 * MIB, 0.02)

    def test_unknown_indices_give_a_range_that_holds_known_ones(self):
        row = ("gather", 1 << 15, 256, 0, f"ptr:{32 * MIB},ptr:{64 * MIB},ptr:{32 * MIB}")
        (unknown,), (zeros,) = forecasts(row), forecasts(row, options=("--memory", "zero"))
        self.assertEqual(zeros["least_microseconds"], zeros["most_microseconds"])
        self.assertLessEqual(unknown["least_microseconds"], 1.1 * zeros["microseconds"])
        self.assertGreater(unknown["most_microseconds"], 2 * zeros["microseconds"])
        self.assertIn("may make it", unknown["sentence"])

    def test_the_copy_engine_has_traffic(self):
        (found,) = forecasts(("dense_tile", 1 << 15, 32, 0, "ptr"))
        self.assert_near(found["dram_bytes_written"], 128 * MIB, 0.02)

    def test_a_program_carries_l2_from_launch_to_launch(self):
        Path("program.cu").write_text(PROGRAM)
        nvcc("-lineinfo", "-arch=sm_90", "-cudart", "shared", "program.cu", "-o", "program")
        first, repeat, next_one, _, last = audit("--no-gpu", "--run", "--", "./program")
        self.assertEqual((first["forecast"]["l2_at_start"], repeat["repeats"]), ("inherited", 0))
        self.assertEqual(next_one["forecast"]["dram_bytes_read"], 0)
        self.assert_near(last["forecast"]["dram_bytes_read"], 4 * 512 * 256, 0.02)


class Fixes(CommandCase):
    def fixes(self, *row):
        (launch,) = audit(*table(row))
        self.assertTrue(any(line["verdict"] != "ok" for line in launch["lines"]), json.dumps(launch["lines"]))
        return {line["fix"] for line in launch["lines"]} - {None}

    def test_the_array_and_its_real_row_are_named(self):
        (fix,) = self.fixes("diagonal", 1, 16, 0, "ptr")
        self.assertIn("'halo' has rows of 68 bytes", fix)
        self.assertIn("Pad each row by 1 element", fix)
        self.assertIn("2 wavefronts instead of 16", fix)

    def test_what_the_copy_engine_reads_is_left_alone(self):
        self.assertEqual(self.fixes("dense_tile", 1, 32, 0, "ptr"), set())

    def test_no_fix_rests_on_a_few_of_the_requests(self):
        self.assertEqual(self.fixes("sort_indices", 1, 256, 0, "ptr,ptr,256"), set())

    def test_indices_are_exchanged_unless_that_gains_little(self):
        (fix,) = self.fixes("crossed_fill", 1, "32,32", 0, "ptr,32")
        self.assertIn("Exchange its two indices", fix)
        self.assertIn(f"{32 * 33} wavefronts instead of {32 * 64}", fix)
        self.assertEqual(self.fixes("crossed_fill", 1, "32,32", 0, "ptr,320"), set())

    def test_a_warp_takes_a_record(self):
        (long,) = self.fixes("sum_records", 1, 64, 0, "ptr,ptr,256")
        self.assertIn("Give each record of 1024 bytes in argument 2 to a warp", long)
        self.assertIn(f"{64 * 32} sectors instead of {64 * 256}", long)
        (short,) = self.fixes("sum_records", 1, 64, 0, "ptr,ptr,16")
        self.assertRegex(short, "SoA.*if the format is fixed: Give each record of 64 bytes")

    def test_only_a_short_local_array_is_worth_selecting_from(self):
        (fix,) = self.fixes("count_8", 1, 32, 0, "ptr,ptr,4")
        self.assertIn("literal indices, so that the 32 bytes", fix)
        self.assertEqual(self.fixes("count_32", 1, 32, 0, "ptr,ptr,4"), set())


if __name__ == "__main__":
    unittest.main()

"""Holds coalesce-audit against what GPUs counted, and against known faults.

The counters are those of nvcc 13.0's code for sm_90: ordinary.tsv on an H100, and special.tsv on an H200. Other code is
held only to those that the source decides. After a change to a kernel, record again with bench/audit/counters.py.
"""

import os
import subprocess
import unittest

from support import KERNELS, ROOT, audit, cubin, read_table, run

ARCHITECTURES = os.environ["ARCHITECTURES"].split(",")
IS_MEASURED_COMPILER = os.environ["NVCC_VERSION"].startswith("13.0.")

# Compilers differ in what they merge in shared memory and keep in registers, and in the code of these kernels.
VARY_WITH_THE_COMPILER = {"calls_and_cases", "matched_groups", "spin_loops", "yielding_loop"}

DEPEND_ON_DATA = {"bitonic_step", "gather", "histogram"}
MAY_NOT_REJOIN = {"generic_pointers", "yielding_loop"}  # Where their lanes meet again is up to the scheduler.

# These were written for their counters alone: some launches read a padded tile densely, or let warps store to one word.
FAULTS_ALLOWED = {
    **dict.fromkeys(["copy_through_l1", "copy_with_zeros", "wmma_tile"], {"uninitialized"}),
    **dict.fromkeys(["calls_and_cases", "matched_groups", "scanned_offsets"], {"race"}),
}


class Counters(unittest.TestCase):
    def compare(self, name, architecture, *options):
        table = KERNELS / f"{name}.tsv"
        launches = audit(cubin(name, architecture), "--launches", table, *options)
        is_measured_code = IS_MEASURED_COMPILER and architecture == "90"
        for row, launch in zip(read_table(table), launches, strict=True):
            with self.subTest(architecture, kernel=row["kernel"], arguments=row["arguments"]):
                kinds = {fault["kind"] for fault in launch["faults"]}
                self.assertLessEqual(kinds, FAULTS_ALLOWED.get(row["kernel"], set()))
                for metric, value in launch["counters"].items():
                    if is_measured_code or ("global" in metric and row["kernel"] not in VARY_WITH_THE_COMPILER):
                        holds = {"exact": self.assertEqual, "bound": self.assertGreaterEqual}
                        holds[launch["certainties"][metric]](value, int(row[metric]), metric)
        return {launch["kernel"] for launch in launches if not launch["exact"]}

    def test_ordinary_kernels_are_exact(self):
        for architecture in ARCHITECTURES:
            self.assertEqual(self.compare("ordinary", architecture, "--memory", "zero"), set())

    def test_without_data_only_what_depends_on_it_is_a_bound(self):
        self.assertEqual(self.compare("ordinary", "90"), DEPEND_ON_DATA)

    def test_unusual_instructions(self):
        for architecture in ARCHITECTURES:
            self.assertLessEqual(self.compare("special", architecture, "--memory", "zero"), MAY_NOT_REJOIN)

    def test_each_fault_is_found_and_no_sound_launch_has_one(self):
        table = KERNELS / "faults.tsv"
        for architecture in ARCHITECTURES:
            launches = audit(cubin("faults", architecture), "--launches", table)
            for row, launch in zip(read_table(table), launches, strict=True):
                with self.subTest(architecture, kernel=row["kernel"], arguments=row["arguments"]):
                    self.assertEqual({fault["kind"] for fault in launch["faults"]} or {"none"}, {row["fault"]})
                    self.assertTrue(launch["faults"] or launch["races"] == "checked")

    def test_the_examples_scale_to_their_recorded_counters(self):
        blocks = {"nbody": 2**14, "off_sector": 2**15, "neighbours": 2**14, "transpose": 2**14}
        launches = audit(os.environ["EXAMPLES"], "--arch", "sm_90", "--launches", ROOT / "examples/launches.tsv")
        for row, launch in zip(read_table(ROOT / "tests/examples/h200-counters.csv", ","), launches, strict=True):
            scale = blocks.get(launch["kernel"].split("::")[1], 2**13) // 4
            shared = row.keys() & launch["counters"].keys()
            self.assertEqual(len(shared), 6)
            for metric in shared:
                self.assertEqual(launch["counters"][metric] * scale, int(row[metric]), (launch["kernel"], metric))

    def test_a_sample_is_an_estimate_within_one_percent(self):
        shape = ["--kernel", "sgemm", "--grid", "64,64", "--block", "256", "--arguments", "ptr,ptr,ptr,4096,4096,0.5"]
        (launch,) = audit(cubin("ordinary"), *shape)
        self.assertFalse(launch["exact"])
        self.assertLess(launch["blocks_run"], 64 * 64 // 10)
        metric = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
        self.assertEqual(launch["certainties"][metric], "estimate")
        self.assertAlmostEqual(launch["counters"][metric] / 276_824_064, 1, delta=0.01)  # counted on an H200

    def test_most_instructions_get_a_description_that_compiles(self):
        launches = audit(cubin("ordinary"), "--launches", KERNELS / "ordinary.tsv", "--describe")
        exact = [it for launch in launches for it in launch["instructions"] if it["certainty"] == "exact"]
        described = [it for it in exact if it["description"]]
        self.assertGreaterEqual(len(described), 0.8 * len(exact))

        # One from each line: the others differ in a constant, and each takes a tenth of a second to prove.
        chosen = {(it["line"], it["memory"], it["operation"]): it["description"] for it in described}
        source = run(cubin("ordinary"), "--launches", KERNELS / "ordinary.tsv", "--kernel", "bitonic", "--describe")
        command = [os.environ["CXX"], "-std=c++17", f"-I{ROOT}/include", f"-idirafter{os.environ['BOOST']}"]
        text = source.stdout + "\n".join(chosen.values())
        subprocess.run([*command, "-fsyntax-only", "-xc++", "-"], input=text, text=True, check=True)


if __name__ == "__main__":
    unittest.main()

"""What only the stand-in does, and how the command deals with a program that goes wrong."""

import json
import os
import signal
import subprocess
import unittest

from support import HERE, SCENARIOS, ProgramTest, kinds


class StandIn(ProgramTest):
    def test_it_answers_as_an_h100_did(self):
        launches, program, printed = self.run_json("queries")
        self.assertEqual(printed, (HERE / "queries.h100.txt").read_text())
        self.assertEqual((len(launches), len(program["skipped"])), (1, 5))

    def test_it_follows_arch_and_compiles_ptx_as_the_driver_would(self):
        if "120" not in os.environ["ARCHITECTURES"]:
            self.skipTest("needs CUDA 12.8")
        launches, _, printed = self.run_json("queries", "--arch", "sm_120")
        self.assertRegex(printed, "sm_120: .* of 1536 threads, 24 blocks and 102400 bytes")
        self.assertIn("versions 90 and 120", printed)
        self.assertEqual(launches[0]["architecture"], "sm_120")

    def test_code_that_the_gpu_cannot_run(self):
        self.assertIn("has code for sm_90, and the stand-in", self.run_text("copies", "--arch", "sm_80", status=2)[1])

    def test_a_host_pointer_is_a_fault(self):
        launches, _, _ = self.run_json("host_pointer", status=1)
        self.assertEqual(kinds(launches[0]), {"out_of_bounds"})

    def test_unknown_results_are_zeros_and_fail_a_gate(self):
        output, errors = self.run_text("unknown_result", "--check", status=1)
        self.assertIn("read 0\n", output)
        self.assertIn("Results of launch 2 were not computed", output)
        self.assertIn("misled from launch 4 on", errors)

    def test_repeats_on_other_data_are_computed_while_they_are_few(self):
        self.assertEqual(self.run_json("repeats 30 3 0")[2], f"read {3 + 30}\n")
        launches, program, printed = self.run_json("repeats 5000 1 0")
        self.assertEqual((len(launches), printed[-7:], program["misled_from_launch"]), (5000, "read 0\n", 5001))

    def test_repeats_on_the_same_data_are_always_known(self):
        launches, _, printed = self.run_json("repeats 3000 3 1")
        self.assertEqual((sum(it["repeats"] is None for it in launches), printed), (3, f"read {3 + 2 + 1}\n"))
        for count in (3000, 3001):
            self.assertEqual(self.run_json(f"repeats {count} 1 1")[2][-7:], "read 2\n")

    def test_a_module_is_disassembled_once(self):
        tool = self.folder / "nvdisasm"
        tool.write_text(f'#!/bin/sh\necho >> "{self.folder}/calls"\nexec "{os.environ["NVDISASM"]}" "$@"\n')
        tool.chmod(0o755)
        self.environment["COALESCE_AUDIT_PATH"] = str(self.folder)
        self.run_json("gather")
        self.assertEqual((self.folder / "calls").read_text(), "\n")

    def test_one_unreadable_kernel_does_not_stop_the_rest(self):
        tool = self.folder / "nvdisasm"
        hide = "sed 's/text._Z10make_order/text.other/'"
        tool.write_text(f'#!/bin/sh\n"{os.environ["NVDISASM"]}" "$@" | {hide}\n')
        tool.chmod(0o755)
        self.environment["COALESCE_AUDIT_PATH"] = str(self.folder)
        (first, second), _, _ = self.run_json("gather")
        self.assertEqual((first["exact"], second["not_audited"]), (False, None))
        self.assertIn("printed no instructions", first["not_audited"])
        self.assertFalse(second["exact"])  # the indices are lost


class Endings(ProgramTest):
    def test_the_exit_status_is_the_audits(self):
        launches, program, printed = self.run_json("exit", "--check")
        self.assertEqual((len(launches), program["exit_status"], printed.splitlines()[0]), (2, 7, "launched"))

    def test_a_crash_keeps_the_report_and_the_old_files(self):
        (self.folder / "old.json").write_text("kept")
        output, errors = self.run_text("crash", "--write-baseline", "old.json", status=1)
        self.assertIn("ended by signal 9 (Killed).\nAudited 2 launches", output)
        self.assertIn("The baseline was not written", errors)
        self.assertIn("was not replaced", self.run_text("crash", "--write-launches", "old.json", status=2)[1])
        self.assertEqual((self.folder / "old.json").read_text(), "kept")

    def test_an_interruption_ends_every_process(self):
        shell = f'"{SCENARIOS}" hang; sleep 600'
        for number, send in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)):
            with self.start("--run", "--no-gpu", "--json", "--", "sh", "-c", shell, start_new_session=True) as process:
                while (line := process.stderr.readline()) != "launched\n":
                    self.assertNotEqual(line, "")
                send(process.pid, number)
                output, _ = process.communicate()  # which ends only when no process holds the pipes
            report = json.loads(output)
            self.assertEqual((len(report["launches"]), report["program"]["stopped"]), (2, "the audit was interrupted"))

    def test_a_time_limit(self):
        self.assertIn(
            "ran past --timeout", "".join(self.command("--run", "--timeout", "1", "--", "sleep", "600", status=2))
        )

    def test_a_call_that_the_stand_in_lacks(self):
        output, errors = self.run_text("lacking", status=2)
        self.assertIn("Audited 2 launches", output)
        self.assertRegex(errors, r"\Acoalesce-audit: error: the program calls cudaIpcCloseMemHandle.* with a GPU.*\n\Z")

    def test_no_launch_is_no_pass(self):
        self.assertIn("launched no kernel", self.run_text("nothing", status=2)[1])
        self.assertIn("cannot run 'absent'", self.command("--run", "--no-gpu", "--", "absent", status=2)[1])


class Thorough(ProgramTest):
    def source(self, body):
        path = self.folder / "a b.cu"
        path.write_text("__global__ void spread(int* to) { to[threadIdx.x * STEP] = 0; }\n" + body)
        return path

    def test_a_source_with_flags_and_arguments(self):
        main = "int main(int n, char**) { int* to; cudaMalloc(&to, 4096); spread<<<1, 8 * n>>>(to); }"
        output, _ = self.command(self.source(main), "--run", "--no-gpu", "--", "-DSTEP=8", "--", "-x", "y", "z")
        self.assertIn("a b.cu:1: warning: uncoalesced: global store, 32 sectors in 1 request", output)

    def test_a_static_runtime_and_no_lines(self):
        source = self.source("int main() { int* to; cudaMalloc(&to, 4096); spread<<<1, 32>>>(to); }")
        build = [os.environ["NVCC"], source, "-DSTEP=8", "-default-stream=per-thread", "-o", self.folder / "built"]
        subprocess.run(build, check=True)
        self.assertIn("Link it with -cudart shared", self.command("--run", "--no-gpu", "--", "./built", status=2)[1])
        subprocess.run([*build, "-cudart=shared"], check=True)
        output, _ = self.command("--run", "--no-gpu", "--sarif", "a.sarif", "--", "./built")
        self.assertRegex(output, r"\Aspread\+0x[0-9a-f]+: warning: uncoalesced")
        self.assertIn('"uri":"built"', (self.folder / "a.sarif").read_text())

    def test_thrust_gets_its_results(self):
        output, errors = self.command(HERE / "library.cu", "--run", "--no-gpu", "--json")
        self.assertEqual(json.loads(output)["program"]["exit_status"], 0, errors)

    def test_a_wait_for_an_unknown_result_is_stopped(self):
        self.assertIn("seemed to wait for a result", self.run_text("wait_for_unknown")[0])


if __name__ == "__main__":
    unittest.main()

"""What --run finds in a program. These tests hold on the stand-in and, with ON_GPU set, on a GPU."""

import unittest

from support import LOADED_SECTORS, ProgramTest, kinds, line_of


class Runtime(ProgramTest):
    def passes(self, scenario):
        launches, program, printed = self.run_json(scenario)
        self.assertEqual(program["exit_status"], 0, printed)
        self.assertIsNone(program["misled_from_launch"])
        self.assertEqual([launch["not_checked"] for launch in launches], [[]] * len(launches))
        return launches

    def test_copies(self):
        self.assertEqual([it["arguments"] for it in self.passes("copies")], ["ptr:256,1", "ptr+512:1536,100"])

    def test_host_memory(self):
        self.assertTrue(all(it["exact"] for it in self.passes("host_memory")))

    def test_variables(self):
        self.assertTrue(all(it["exact"] for it in self.passes("variables")))

    def test_pointers_in_memory(self):
        walk = self.passes("pointers_in_memory")[0]
        self.assertEqual((walk["exact"], walk["counters"][LOADED_SECTORS]), (True, 2 * 5))

    def test_every_way_to_launch(self):
        launches = self.passes("launches")
        self.assertEqual([it["grid"][0] for it in launches], [4, 2, 1, 8, 16, 1])
        self.assertEqual((launches[3]["cluster"], launches[5]["dynamic_shared"]), ([2, 1, 1], 100_000))

    def test_graphs(self):
        launches = self.passes("graphs")
        self.assertEqual([int(it["arguments"].split(",")[1]) for it in launches], [1, 100, 1, 100, 10, 100])
        self.assertEqual([it["repeats"] for it in launches], [None, None, 0, 1, None, 1])

    def test_tensor_maps(self):
        self.assertEqual(self.passes("tensor_maps")[0]["arguments"], "{ptr:512;...},ptr:128")

    def test_child_processes(self):
        self.assertEqual([it["repeats"] for it in self.passes("child")], [None, 0])


class Findings(ProgramTest):
    def test_indices_from_an_earlier_kernel(self):
        launches, program, _ = self.run_json("gather 1 8")
        gathers = launches[1::2]
        # Each of two warps reads 4 sectors of indices, and then 4 sectors, or with a stride of 32 bytes 32.
        self.assertEqual([it["counters"][LOADED_SECTORS] for it in gathers], [16, 72, 16])
        self.assertEqual([(it["exact"], it["repeats"]) for it in gathers], [(True, None), (True, None), (True, 1)])
        worst = program["lines"][0]
        self.assertEqual((worst["kernels"], worst["transactions"], worst["ideal"]), (["gather"], 104, 48))
        self.assertAlmostEqual(sum(it["share"] for it in program["kernels"]), 1, places=1)

    def test_text_is_by_line_and_then_by_kernel(self):
        output, _ = self.run_text("gather 1 8")
        self.assertRegex(output.splitlines()[0], line_of("the gather") + " warning: .* 104 sectors in 12 requests")
        self.assertIn("3 launches of gather", output)
        self.assertRegex(output, r"\n +at 32 +1 ")  # lane 1, in bytes from the start of its buffer
        self.assertRegex(output, r"\d+% +[\d.]+ us +3  make_order\n")
        self.assertIn("exited with status 0.\nAudited 6 launches, and found no fault.\n", output)

    def test_kernel_picks_launches_and_the_others_still_write(self):
        launches, program, _ = self.run_json("gather 8 8", "--kernel", "gath*")
        self.assertEqual([(it["kernel"], it["counters"][LOADED_SECTORS]) for it in launches], [("gather", 72)] * 3)
        self.assertEqual(program["launches"], 6)

    def test_overrun(self):
        output, _ = self.run_text("overrun", status=1)
        self.assertIn(line_of("void shift") + " error: out of bounds", output)
        self.assertIn("launch 1: shift(ptr:128,ptr:128)", output)

    def test_use_after_free(self):
        launches, _, _ = self.run_json("after_free", status=1)
        self.assertEqual([kinds(it) for it in launches], [set(), {"out_of_bounds"}])
        self.assertIn("freed", launches[1]["faults"][0]["message"])

    def test_one_buffer_as_two_arguments(self):
        launches, _, _ = self.run_json("one_buffer_twice", status=1)
        self.assertEqual([kinds(it) for it in launches], [set(), {"race"}])

    def test_gate_baseline_sarif_and_html(self):
        _, errors = self.run_text("gather 1 8", "--check", "--sarif", "a.sarif", "--html", "a.html", status=1)
        self.assertIn(line_of("the gather") + " error: a request has an excess of 28", errors)
        for name in ("a.sarif", "a.html"):
            self.assertIn("kernels.cuh", (self.folder / name).read_text())
        self.run_text("gather 1 2", "--write-baseline", "accepted.json")
        self.assertIn("The gate passed", self.run_text("gather 2 1", "--baseline", "accepted.json")[1])
        self.assertIn("the baseline has 8", self.run_text("gather 1 4", "--baseline", "accepted.json", status=1)[1])


if __name__ == "__main__":
    unittest.main()

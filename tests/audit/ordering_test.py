"""Holds coalesce-audit's verdicts against faulty and sound launches. The labels follow from the PTX ISA's rules."""

import os
import unittest

from support import KERNELS, audit, cubin, read_table

ARCHITECTURES = os.environ["ARCHITECTURES"].split(",")


class Ordering(unittest.TestCase):
    def judge(self, name, architecture):
        table = KERNELS / f"{name}.tsv"
        launches = audit(cubin(name, architecture), "--launches", table)
        for row, launch in zip(read_table(table), launches, strict=True):
            if (row["kernel"], architecture) == ("masked_vote", "80"):
                continue  # That code keeps no trace of the mask.
            with self.subTest(architecture, kernel=row["kernel"], arguments=row["arguments"]):
                if row["fault"] == "none":
                    self.assertEqual((launch["faults"], launch["warnings"], launch["races"]), ([], [], "checked"))
                    continue
                messages = [it["message"] for it in launch["faults"] if it["kind"] == row["fault"]]
                self.assertTrue(messages, launch["faults"])
                if row["says"] != "-":
                    self.assertIn(row["says"], " ".join(messages))

    def test_threads_warps_and_blocks(self):
        for architecture in {"80", "90", "100"}.intersection(ARCHITECTURES):
            self.judge("ordering", architecture)

    def test_pipelines_and_clusters(self):
        for architecture in {"90", "100"}.intersection(ARCHITECTURES):
            self.judge("pipelines", architecture + "a")

    def launch(self, name, architecture, kernel, grid, block, arguments, *options):
        shape = ["--kernel", kernel, "--grid", str(grid), "--block", str(block), "--arguments", arguments]
        return audit(cubin(name, architecture), *shape, *options)[0]

    def test_a_race_names_both_lines(self):
        (fault,) = self.launch("ordering", "90", "half_warps", 1, 32, "ptr:128,ptr:128,16")["faults"]
        lines = (KERNELS / "ordering.cu").read_text().splitlines()
        self.assertIn("= cells[threadIdx.x ^ partner]", lines[fault["line"] - 1])
        self.assertIn("cells[threadIdx.x] = in", lines[fault["other"]["line"] - 1])

    def test_a_box_is_counted_without_its_rows_outside_the_tensor(self):
        tensor = "tensormap{type=f32;dim={32;20};box={32;8};swizzle=128}"
        launch = self.launch("pipelines", "90a", "tensor_copies", 3, 32, f"{tensor},{tensor},8,0")
        copies = [it for it in launch["instructions"] if "UTMA" in it["sass"]]
        self.assertEqual([(it["transactions"], it["certainty"]) for it in copies], [(20 * 128 // 32, "exact")] * 2)

    def test_a_lock_that_is_not_given_leaves_races_unchecked(self):
        launch = self.launch("ordering", "90", "locked_sum", 2, 1, "ptr:4,ptr:4,1")
        self.assertEqual((launch["faults"], launch["races"]), ([], "not checked"))

    def test_a_block_that_exits_before_its_bulk_store_gets_a_warning(self):
        launch = self.launch("pipelines", "90a", "bulk_stores", 1, 64, "ptr:512,ptr:512,1,0,0")
        self.assertIn("may exit first", launch["warnings"][0]["message"])


if __name__ == "__main__":
    unittest.main()

"""--write-launches, and the audit of its file in another build."""

import json
import os
import unittest

from support import HERE, LOADED_SECTORS, SCENARIOS, ProgramTest

REBUILT = os.environ["REBUILT"]


class Recordings(ProgramTest):
    def replay(self, binary, table, *options):
        return json.loads(self.command(binary, "--launches", table, "--json", *options)[0])["launches"]

    def sectors(self, binary, table):
        gathers = self.replay(binary, table, "--kernel", "gather")
        self.assertTrue(all(it["exact"] for it in gathers))
        return [it["counters"][LOADED_SECTORS] for it in gathers]

    def test_a_new_build_is_audited_with_the_recorded_indices(self):
        self.run_text("gather 1 2", "--write-launches", "launches.tsv")
        # 8 sectors of indices, and for each of two warps 4 times the stride, which the new build doubles.
        self.assertEqual(self.sectors(REBUILT, "launches.tsv"), [24, 24, 40])
        pages = [line for line in (self.folder / "launches.tsv").read_text().splitlines() if line.startswith("page\t")]
        self.assertEqual(len(pages), 4)  # the constant and the indices for each stride, and none of the data

    def test_version_1(self):
        self.assertEqual(self.sectors(SCENARIOS, HERE / "recording_v1.tsv"), [16, 16, 72])

    def test_a_row_whose_parameters_changed_is_refused(self):
        self.run_text("copies", "--write-launches", "launches.tsv")
        _, errors = self.command(REBUILT, "--launches", "launches.tsv", status=2)
        self.assertIn("launches.tsv:3: the parameters of 'add' have changed", errors)

    def test_files_that_were_saved_again_or_damaged(self):
        text = (HERE / "recording_v1.tsv").read_text()
        table = self.folder / "changed.tsv"
        table.write_bytes(("\ufeff" + "".join(line.rstrip() + "\r\n" for line in text.splitlines())).encode())
        self.assertEqual(self.sectors(SCENARIOS, table), [16, 16, 72])
        for changed, complaint in (
            (text.replace("version 1", "version 2"), "version '2', and this audit reads version 1"),
            (text[:-100], "is cut off"),
            (text.replace("\t2,1,1\t", "\t2,1\t", 1), "changed.tsv:3: the line is damaged"),
            (text.replace("page\t00", "page\t0", 1), "the line is damaged"),
        ):
            table.write_text(changed)
            self.assertIn(complaint, self.command(REBUILT, "--launches", table, status=2)[1])


if __name__ == "__main__":
    unittest.main()

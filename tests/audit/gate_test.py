"""What a team's CI does with coalesce-audit: baselines, doubts, and the files that it writes."""

import json
import resource
import shutil
import signal
import unittest
from pathlib import Path

from support import ROOT, CommandCase, audit, build, run

STORED = ROOT / "tests/audit/baselines"
BEFORE = (STORED / "before.cu").read_text()
TABLE = ["--launches", STORED / "launches.tsv"]
STRIDED = ["--kernel", "strided", "--grid", "1", "--block", "32", "--arguments"]
SIZED = "ptr:512,ptr:65536"


def edited(name, *changes):
    text = BEFORE
    for old, new in changes:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return build(name, "\n" * 5 + text)


def failures(file, baseline):
    launches = audit(file, *TABLE, "--baseline", baseline)
    return {it["kernel"]: " ".join(each["message"] for each in it["failures"]) for it in launches if it["failures"]}


def keys_in(value, path=""):
    if isinstance(value, dict):
        return {key for name, it in value.items() for key in {path + name} | keys_in(it, f"{path}{name}.")}
    return {key for it in value for key in keys_in(it, path)} if isinstance(value, list) else set()


class Gate(CommandCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.before = build("before", BEFORE)
        cls.written = run(cls.before, *TABLE, "--write-baseline", "accepted.json")
        cls.worse = edited(
            "worse",
            ("in[t * 2]", "in[t * 4]"),
            ("step = 32", "step = 1"),  # What this line saves must not pay for the next.
            ("in[8192 + t]", "in[8192 + t * 32]"),
            ("in[t + past];\n  out[t] = v;", "in[t];\n  out[t + 100000] = v;"),
            ("* 128 + column]", "* 128 + column * 32]"),
            ("threadIdx.x * 1]", "threadIdx.x * 4]"),
        )

    def test_writing_a_baseline_says_that_it_accepts_faults(self):
        self.assertEqual(self.written.returncode, 0)
        self.assertIn("The baseline accepts 2 faults", self.written.stderr)

    def test_code_that_is_moved_and_reworded_passes(self):
        same = edited("moved", ("in[t * 2]", "in[2 * t]"), ("+ column]", "+ (column)]"), ("past];", "past];  // known"))
        self.assertEqual(failures(same, "accepted.json"), {})

    def test_what_got_worse_fails(self):
        found = failures(self.worse, "accepted.json")
        self.assertEqual(found.keys(), {"strided", "two_lines", "faulty", "chosen_row", "twin"})
        self.assertEqual(found["strided"], "the excess of global loads is 12, and the baseline has 4")
        self.assertIn("does not have this fault", found["faulty"])

    def test_a_line_that_keeps_its_text_can_still_get_worse(self):
        found = failures(edited("far", ("column = t;", "column = t * 32;"), ("16353;", "99999;")), "accepted.json")
        self.assertEqual(found.keys(), {"faulty", "chosen_row"})
        self.assertIn("with zeros for unknown data, the excess of global loads is 28", found["chosen_row"])

    def test_a_baseline_of_version_1_keeps_its_meaning(self):
        old = STORED / "version_1.json"
        self.assertEqual(failures(self.before, old), {})
        self.assertLessEqual({"strided", "two_lines", "faulty", "chosen_row"}, failures(self.worse, old).keys())
        known = edited("known", ("static_cast<int>(in[0]) * 128 + column", "column * 32"))
        self.assertEqual(failures(known, old).keys(), {"chosen_row"})
        shutil.copy(old, "mixed.json")
        self.expect(0, "was written", self.before, *STRIDED, SIZED, "--write-baseline", "mixed.json")
        self.assertEqual(failures(self.before, "mixed.json"), {})
        Path("new.json").write_text(old.read_text().replace('"version":1', '"version":3'))
        self.refuse("is a baseline of version 3", self.before, *TABLE, "--baseline", "new.json")

    def test_the_json_has_every_key_of_version_1(self):
        whole = json.loads(run(self.before, *TABLE, "--json").stdout)
        self.assertEqual(whole["version"], 1)
        self.assertEqual(set((STORED / "json_keys_1.txt").read_text().split()) - keys_in(whole), set())
        (fault,) = next(it["faults"] for it in whole["launches"] if it["kernel"] == "faulty_helper")
        self.assertEqual((fault["line"], fault["helper"]["line"]), (26, 22))

    def test_a_launch_may_be_spelt_otherwise(self):
        for baseline in ("accepted.json", STORED / "version_1.json"):
            self.expect(0, "passed", self.before, *STRIDED, " ptr+0:0x200, ptr:65536", "--baseline", baseline)
        self.expect(1, "not have this launch", self.before, *STRIDED, "ptr:516,ptr:65536", "--baseline", baseline)

    def test_a_missing_source_is_said(self):
        gone = build("gone", BEFORE)
        Path("gone.cu").unlink()
        launch = [gone, *STRIDED, SIZED]
        self.expect(1, "the source is missing", *launch, "--baseline", "accepted.json")
        self.expect(0, "passed", *launch, "--baseline", "accepted.json", "--accept", "source")
        self.refuse("the source is missing", *launch, "--write-baseline", "blind.json")

    def test_a_baseline_loses_nothing(self):
        kept, rewrite = Path(shutil.copy("accepted.json", "kept.json")), ["--write-baseline", "kept.json"]
        self.expect(1, "was not written", self.worse, *TABLE, "--baseline", kept, *rewrite)

        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, 1 << 18))

        Path("long.tsv").write_text("kernel\tblock\tgrid\targuments\n" + f"strided\t32\t1\t{SIZED}\n" * 900)
        Path("old.sarif").write_text("old")
        long = [self.before, "--launches", "long.tsv", "--sarif", "old.sarif"]
        self.expect(2, "cannot write 'old.sarif'", *long, preexec_fn=fill_the_disk)
        self.assertEqual([it.read_text() for it in Path().glob("old.sarif*")], ["old"])
        self.assertEqual(kept.read_text(), Path("accepted.json").read_text())

        self.expect(0, "was written", self.before, *TABLE, "--kernel", "strided", *rewrite)
        self.assertEqual(kept.read_text(), Path("accepted.json").read_text())

    def test_no_output_overwrites_an_input(self):
        Path("data").write_bytes(bytes(65536))
        Path("link").symlink_to(self.before)
        launch = [self.before, *STRIDED, "ptr:512,ptr:@data"]
        self.refuse("which is a source file", *launch, "--html", "before.cu")
        self.refuse("which is an input", *launch, "--sarif", "link")
        self.refuse("which is an input", *launch, "--write-baseline", "./data")
        self.refuse("which is the baseline", *launch, "--baseline", "accepted.json", "--sarif", "accepted.json")
        self.refuse("also the file of --sarif", *launch, "--sarif", "out", "--html", "./out")
        self.assertEqual((Path("before.cu").read_text(), Path("data").stat().st_size), (BEFORE, 65536))

    def test_each_doubt_fails_a_gate_and_stands_in_the_last_line(self):
        launch = [self.before, *STRIDED, "ptr:512,ptr", "--max-excess", "4"]
        result = self.expect(1, "which have no size: argument 2", *launch, "--accept", "races", "--sarif", "out.sarif")
        for text in (result.stdout, result.stderr):
            last = text.splitlines()[-1]
            self.assertIn("Not checked: the ends of buffers without a size.", last)
        results = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
        files = {it["ruleId"]: it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for it in results}
        self.assertEqual(files, {"excess": "before.cu", "gate": "before.cu"})
        self.expect(0, "passed", *launch, "--accept", "sizes")
        self.refuse("is no kind of doubt", *launch, "--accept", "faults")

        Path("one.tsv").write_text(f"kernel\tblock\tgrid\targuments\nstrided\t32\t1\t{SIZED}\n")
        self.expect(0, "Not checked: 7 kernels without a launch (apply", self.before, "--launches", "one.tsv")


if __name__ == "__main__":
    unittest.main()

"""What the tests of coalesce-audit --run share. CMake says where things are, in the environment."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCENARIOS = os.environ["SCENARIOS"]
DEVICE = [] if os.environ.get("ON_GPU") else ["--no-gpu"]
LOADED_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"


def line_of(text):
    """The place of a line of kernels.cuh, as a message has it."""
    lines = (HERE / "kernels.cuh").read_text().splitlines()
    return f"kernels.cuh:{next(number for number, line in enumerate(lines, 1) if text in line)}:"


def kinds(launch):
    return {fault["kind"] for fault in launch["faults"]}


class ProgramTest(unittest.TestCase):
    """Each test has a folder of its own, and must leave no temporary file."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "tmp").mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.folder / "tmp")}

    def tearDown(self):
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def start(self, *words, **options):
        command, pipe = [os.environ["AUDIT"], *words], subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=pipe, stderr=pipe, text=True, **options
        )

    def command(self, *words, status=0):
        with self.start(*words) as process:
            output, errors = process.communicate()
        self.assertEqual(process.returncode, status, output[-2000:] + errors)
        return output, errors

    def run_text(self, scenario, *options, status=0):
        return self.command("--run", *DEVICE, *options, "--", SCENARIOS, *scenario.split(), status=status)

    def run_json(self, scenario, *options, status=0):
        """The launches, the program, and what the program printed."""
        output, errors = self.run_text(scenario, "--json", *options, status=status)
        report = json.loads(output)
        return report["launches"], report["program"], errors

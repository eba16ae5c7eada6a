"""What the tests of coalesce-audit share. CMake says where things are, in the environment."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests/audit/kernels"


def cubin(name, architecture="90"):
    return Path(os.environ["CUBIN_DIR"]) / f"{name}.{architecture}.cubin"


def run(*arguments, **options):
    command = [os.environ["AUDIT"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def audit(*arguments):
    result = run("--json", *arguments)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)["launches"]


def read_table(path, delimiter="\t"):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter=delimiter))


def nvcc(*arguments):
    subprocess.run([os.environ["NVCC"], "-Wno-deprecated-gpu-targets", *arguments], check=True)


def build(name, text, *flags):
    """Writes NAME.cu, and returns its cubin."""
    Path(f"{name}.cu").write_text(text)
    nvcc("-w", "-lineinfo", "-cubin", f"{name}.cu", "-o", f"{name}.cubin", *(flags or ["-arch=sm_90"]))
    return f"{name}.cubin"


class CommandCase(unittest.TestCase):
    """Works in a folder of its own."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.addClassCleanup(os.chdir, ROOT)
        os.chdir(folder.name)

    def expect(self, status, words, *arguments, **options):
        result = run(*arguments, **options)
        self.assertIn(words, result.stdout + result.stderr)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def refuse(self, words, *arguments):
        result = self.expect(2, words, *arguments)
        self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1))

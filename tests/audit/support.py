"""What the tests of coalesce-audit share. CMake says where things are, in the environment."""

import csv
import json
import os
import subprocess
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

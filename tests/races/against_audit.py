#!/usr/bin/env python3
"""Holds the verdicts on generated kernels against the audit of their machine code. It needs nvcc, and no GPU.

cmake --build build/default --target write_audit_sample coalesce-audit
tests/races/against_audit.py build/default/bin 100
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def main(programs, count):
    with tempfile.TemporaryDirectory() as work:
        source, table, cubin = (f"{work}/{name}" for name in ("sample.cu", "launches.tsv", "sample.cubin"))
        subprocess.run([f"{programs}/write_audit_sample", count, source, table], check=True)
        tests = Path(__file__).resolve().parent.parent
        subprocess.run(
            ["nvcc", "-w", "-arch=sm_90", "-lineinfo", "-cubin", f"-I{tests}", source, "-o", cubin], check=True
        )
        command = [f"{programs}/coalesce-audit", cubin, "--launches", table, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        rows = list(csv.DictReader(Path(table).read_text().splitlines(), delimiter="\t"))
    agreed: Counter[str] = Counter()
    for row, launch in zip(rows, json.loads(done.stdout)["launches"], strict=True):
        kinds = {fault["kind"] for fault in launch["faults"]}
        if row["fault"] in kinds or (row["fault"] == "none" and not kinds and launch["races"] == "checked"):
            agreed[row["fault"]] += 1
        else:
            print(f"{row['kernel']}: expected {row['fault']}, and the audit finds {sorted(kinds) or 'none'}")
    print(f"{agreed.total()} of {len(rows)} agree: {dict(agreed)}")
    return int(agreed.total() != len(rows))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

#!/usr/bin/env python3
"""Holds the verdicts on generated kernels against compute-sanitizer's racecheck. It needs a GPU.

cmake --build build/default --target write_race_sample
build/default/bin/write_race_sample 0 100 > sample.cu
g++ -std=c++17 -Iinclude -Itests -x c++ sample.cu -o verdicts
nvcc -arch=sm_90 -w -Itests sample.cu -o kernels
tests/races/racecheck.py ./verdicts ./kernels
"""

import re
import subprocess
import sys
from collections import Counter

COMMAND = ["compute-sanitizer", "--tool", "racecheck", "--racecheck-report", "analysis", "--print-limit", "0"]


def main(prover, kernels):
    lines = subprocess.check_output([prover], text=True)
    done = subprocess.run([*COMMAND, kernels], input=lines, capture_output=True, text=True, check=False)
    verdicts = dict(re.findall(r"^(kernel_\d+) (proved|refuted|undecided)", lines, re.MULTILINE))
    if done.returncode != 0 or not verdicts:
        sys.exit("error: the kernels did not run\n" + done.stdout[-500:] + done.stderr[-500:])
    flagged = set(re.findall(r"access at .*?(kernel_\d+)", done.stdout))
    outcomes = Counter((verdict, kernel in flagged) for kernel, verdict in verdicts.items())
    for (verdict, races), count in sorted(outcomes.items()):
        print(f"{count} {verdict}, and racecheck finds {'a race' if races else 'none'}")
    differing = [
        k for k, verdict in verdicts.items() if verdict != "undecided" and (verdict == "refuted") != (k in flagged)
    ]
    print("differing:", " ".join(differing) or "none")
    return int(bool(differing) or "out of reach" in done.stdout)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

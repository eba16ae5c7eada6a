#!/usr/bin/env python3
"""Compiles each case of open_sizes.cpp, and compares its CPU time with that of including CuTe's layout headers.

Exits with 1 if an answer is wrong, or if under 95% of the cases are decided within twice that time.
"""

import argparse
import re
import sys
from pathlib import Path

from compiling import COMMANDS, CUTLASS, Source, Usage, compile_once, including_cute

MOST_RATIO = 2.0
LEAST_SHARE = 0.95
ARITHMETIC = {"64 bits": ["-DWIDE"], "int": []}

Case = tuple[str, str, str]  # its number, its claim and its name


def answer(usage: Usage) -> str:
    if not usage.errors:
        return "true"
    refutations = "out_of_bounds|misaligned|uncoalesced|bank_conflict|too_many_transactions|arithmetic_overflows"
    return "false" if re.search(f"why::({refutations})<", usage.errors) else "undecided"


def run_cases(compiler: str, text: str, cases: list[Case], flags: list[str], baseline: float) -> tuple[int, int]:
    """Prints a table. Returns how many cases were decided in time, and how many wrongly."""
    print("| Case | Answer | CPU time | Ratio | Peak memory |\n" + "| --- " * 5 + "|")
    in_time = wrong = 0
    for number, claim, name in cases:
        usage = compile_once(compiler, Source(text, (f"-DCASE={number}",)), flags)
        said = answer(usage)
        is_wrong = said not in (claim, "undecided")
        wrong += is_wrong
        in_time += said == claim and usage.seconds <= MOST_RATIO * baseline
        figures = f"{usage.seconds:.2f} s | {usage.seconds / baseline:.2f} | {usage.megabytes:.0f} MB"
        print(f"| {number}: {name} | {said}{' WRONG' if is_wrong else ''} | {figures} |", flush=True)
    print()
    return in_time, wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", choices=COMMANDS, default="g++")
    parser.add_argument("--cutlass", type=Path, default=CUTLASS, help="CUTLASS's headers")
    parser.add_argument("--include", action="append", default=[], help="another folder of headers, such as Boost's")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_suffix(".cpp"), help="the file of cases")
    parser.add_argument("--only", default="", help="run the cases whose name matches this")
    options = parser.parse_args()
    cute = including_cute(options.cutlass)
    if cute is None:
        sys.exit(f"the comparison with CuTe needs nvcc and {options.cutlass}")
    flags = [f"-I{folder}" for folder in (*options.include, options.cases.parent)]
    text = options.cases.read_text()
    every_case = re.findall(r"if CASE == (\d+) +// (true|false): (.*)", text)
    cases = [it for it in every_case if re.search(options.only, it[2])]

    baseline = sorted(compile_once(options.compiler, cute, flags).seconds for _ in range(5))[2]
    print(f"Including CuTe takes {baseline:.2f} s.\n")
    results = [run_cases(options.compiler, text, cases, [*flags, *more], baseline) for more in ARITHMETIC.values()]
    for arithmetic, (in_time, _) in zip(ARITHMETIC, results, strict=True):
        print(f"In {arithmetic}, {in_time} of {len(cases)} were decided within {MOST_RATIO:g} times that.")
    return 0 if all(wrong == 0 and in_time >= LEAST_SHARE * len(cases) for in_time, wrong in results) else 1


if __name__ == "__main__":
    sys.exit(main())

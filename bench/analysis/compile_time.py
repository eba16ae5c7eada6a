#!/usr/bin/env python3
"""CPU time and peak memory of compiling assertions, as ratios within one run.

Exits with 1 if a ratio misses its target. A comparison whose compiler or headers are missing is skipped.
"""

import argparse
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from compiling import COMMANDS, CUTLASS, Source, compile_once, including_cute

PRELUDE = """#include <coalesce/check.hpp>
namespace co = coalescing;
using namespace co::symbols;
using Floats = co::global<float>;
constexpr auto i = bx * 256_c + tx;
"""
IRREGULAR = (
    PRELUDE
    + """constexpr auto j = co::loop<'j', 0, 256>;
constexpr auto scattered = co::load<co::shared<float>>((tx * tx * 7_c + j * tx * 3_c + j * j) % 1021_c);
static_assert(co::analyze(scattered.over(co::block<1024>)).requests == 32 * 256);
"""
)
THREE_GPUS = ("-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_89,code=sm_89")  # beside sm_90
KINDS_OF_ACCESS = [
    "co::load<co::shared<float[32][{n} + 32]>>(tx, ty + co::loop<'j', 0, 32, 8>).over(co::block<32, 8>)",
    "co::load<Floats>(bx * co::c<{n} + 340> + tx).when(tx < 340_c).over(co::block<512>, co::grid<100>)",
    "co::store<Floats>(i * co::c<{n} + 2> + co::loop<'w', 0, {n} + 2>).over(co::block<256>, co::grid<4>)",
    "co::load<Floats>(i + co::c<{n}>).when(i < co::param<'n'>).over(co::block<256>, co::any_grid)",
    (
        "co::load_matrix<co::shared<short, co::swizzled<co::row_major<{n} + 64, 64>, 3, 3, 3>, co::aligned_to<16>>, 4>"
        "(warp * 16_c + lane % 16_c, co::loop<'k', 0, 64, 16> + lane / 16_c * 8_c).over(co::block<128>)"
    ),
]


@dataclass(frozen=True)
class Comparison:
    name: str
    compiler: str
    source: Source
    baseline: Source | None
    most_ratio: float | None = None
    most_megabytes: int | None = None


def checks(count: int) -> Source:
    """That many different accesses, of five kinds in turn."""
    accesses = (KINDS_OF_ACCESS[k % 5].replace("{n}", str(k // 5)) for k in range(count))
    return Source(
        PRELUDE + "".join(f"static_assert(co::check({it}, co::max_excess<32>, co::lenient));\n" for it in accesses)
    )


def launch(blocks: int, turns: int) -> Source:
    """A loop under a guard for a ragged tail."""
    last = blocks * turns * 256 - 7
    return Source(
        PRELUDE + f"constexpr auto at = i + co::loop<'k', 0, {turns}> * co::c<{blocks}LL * 256>;\n"
        f"constexpr auto tail = co::load<Floats>(at).when(at < {last}_c).over(co::block<256>, co::grid<{blocks}>);\n"
        f"static_assert(co::analyze(tail).transactions == ({last} + 7) / 8);\n"
    )


def over_its_twin(name: str, file: str, most_ratio: float, flags: tuple[str, ...] = ()) -> Comparison:
    text = (Path(__file__).parent / file).read_text()
    return Comparison(f"{name} / bare", "nvcc", Source(text, flags), Source(text, (*flags, "-DBARE")), most_ratio)


def comparisons(cutlass: Path, accesses: Path | None) -> list[Comparison]:
    found = [
        over_its_twin("one assertion in a kernel", "in_kernel.cu", 2.0),
        over_its_twin("11 checked kernels", "row_kernels.cu", 2.6),
        over_its_twin("11 checked kernels, for three GPUs", "row_kernels.cu", 2.6, THREE_GPUS),
        over_its_twin("a convolution on views", "convolution.cu", 5.0),
    ]
    cute = including_cute(cutlass)
    if cute is None:
        print(f"skipped: the comparison with CuTe needs nvcc and {cutlass}")
    for compiler in ("g++", "nvcc"):
        if cute:
            found.append(Comparison("20 checks / including CuTe", compiler, checks(20), cute, 1.0))
        if cute and accesses:
            source = Source(accesses.read_text(), (f"-I{accesses.parent}",))
            found.append(Comparison(f"{accesses.name} / including CuTe", compiler, source, cute, 1.0))
        found.append(Comparison("a grid 1,000 times larger", compiler, launch(100_000, 10), launch(100, 10), 1.2))
        found.append(Comparison("a loop 1,000 times longer", compiler, launch(100, 10_000), launch(100, 10), 1.2))
        found.append(Comparison("30 checks / 3 checks", compiler, checks(30), checks(3), 10, 500))
    return found + [Comparison("8,192 irregular requests", compiler, Source(IRREGULAR), None) for compiler in COMMANDS]


def run(it: Comparison, repeats: int, flags: list[str]) -> bool:
    """Prints one row. The two sides take turns, and each keeps its median run."""
    sides = [it.source] if it.baseline is None else [it.source, it.baseline]
    runs = [[compile_once(it.compiler, side, flags) for side in sides] for _ in range(repeats if it.baseline else 1)]
    own, *baseline = (sorted(side)[len(side) // 2] for side in zip(*runs, strict=True))
    for usage in (own, *baseline):
        if usage.errors:
            sys.exit(usage.errors)
    ratio = own.seconds / baseline[0].seconds if baseline else None
    met = (ratio is None or it.most_ratio is None or ratio <= it.most_ratio) and own.megabytes <= (
        it.most_megabytes or own.megabytes
    )
    against = f"{baseline[0].seconds:.2f} s | {ratio:.2f} | {it.most_ratio}" if baseline else " | | "
    usage = f"{own.seconds:.2f} s | {own.megabytes:.0f} MB"
    print(f"| {it.name} | {it.compiler} | {usage} | {against}{'' if met else ' MISSED'} |", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cutlass", type=Path, default=CUTLASS, help="CUTLASS's headers")
    parser.add_argument("--accesses", type=Path, help="a file of assertions to compare with including CuTe")
    parser.add_argument("--include", action="append", default=[], help="another folder of headers, such as Boost's")
    parser.add_argument("--only", default="", help="run the comparisons whose name has this in it")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    wanted = [it for it in comparisons(options.cutlass, options.accesses) if options.only in it.name]
    print("| | Compiler | CPU time | Peak memory | Baseline | Ratio | Target |\n" + "| --- " * 7 + "|")
    all_met = True
    for it in wanted:
        if shutil.which(it.compiler) is None:
            print(f"skipped: {it.name} needs {it.compiler}")
        else:
            all_met = run(it, options.repeats, [f"-I{folder}" for folder in options.include]) and all_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())

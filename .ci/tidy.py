#!/usr/bin/env python3
"""Runs clang-tidy on the project's C++ and CUDA sources:  .ci/tidy.py BUILD_DIR [FILE...]

It has warnings as errors, so this is also the clang build of every file: C++ as C++20, and CUDA as C++17.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMON_FLAGS = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", f"-I{ROOT}/include", f"-I{ROOT}/tests"]
CLUSTERS = {
    **dict.fromkeys(("GridDimInClusters", "Idx", "RelativeBlockIdx", "Dim"), "dim3"),
    **dict.fromkeys(("DimIsSpecified", "RelativeBlockRank", "SizeInBlocks", "_query_shared_rank"), "unsigned"),
    **dict.fromkeys(("_barrier_arrive", "_barrier_wait"), "void"),
    "_map_shared_rank": "void*",
}


def cached(build: Path, name: str) -> str:
    found = re.search(rf"^{name}:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return "" if found is None or found[1].endswith("NOTFOUND") else found[1]


def preprocessor_flags(command: str, directory: Path) -> list[str]:
    """The include folders and macros of a g++ or nvcc command line."""
    flags = []
    words = iter(shlex.split(command.replace("-isystem=", "-isystem ")))
    for word in words:
        if word == "--options-file":
            flags += preprocessor_flags((directory / next(words)).read_text(), directory)
        elif word in ("-isystem", "-include"):
            flags += [word, next(words)]
        elif word.startswith(("-I", "-D")):
            flags.append(word)
    return flags


def library_flags(build: Path) -> list[str]:
    """For the sources that a script compiles, which the compilation database does not list."""
    folders = [cached(build, f"COALESCE_{name}_INCLUDE_DIR") for name in ("BOOST", "DOCTEST", "CUTLASS")]
    return [f"-idirafter{folder}" for folder in folders if folder]


def cuda_flags(toolkit: Path, stubs: Path) -> list[str]:
    """Lets clang read a toolkit newer than itself. Its wrapper wants texture headers that CUDA has since dropped,
    and lacks the reductions across a warp and the intrinsics of clusters."""
    (stubs / "texture_fetch_functions.h").touch()
    names = (f"__reduce_{kind}_sync" for kind in ("add", "min", "max", "and", "or", "xor"))
    reductions = [f"template <class T> __device__ T {it}(unsigned, T);" for it in names]
    clusters = [f"template <class... T> __device__ {result} __cluster{it}(T...);" for it, result in CLUSTERS.items()]
    (stubs / "intrinsics.h").write_text("".join(reductions + clusters))
    return [
        *("-x", "cuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib", "-Wno-unknown-cuda-version"),
        *("-Xclang", "-fcuda-allow-variadic-functions", "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__"),
        "-D_CG_CLUSTER_INTRINSICS_AVAILABLE",
        *(f"-idirafter{stubs}", f"-isystem{toolkit}/include/cccl", "-include", "intrinsics.h"),
    ]


def project_sources() -> list[Path]:
    listing = subprocess.check_output(["git", "ls-files", "*.cpp", "*.cu"], cwd=ROOT, text=True)
    return [ROOT / name for name in listing.splitlines()]


def tidy(source: Path, flags: list[str]) -> bool:
    start = time.monotonic()
    command = [os.environ.get("CLANG_TIDY", "clang-tidy"), "--quiet", str(source), "--", *flags]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    verdict = f"FAILED\n{result.stdout}" if result.returncode else "clean"
    print(f"{os.path.relpath(source, ROOT)} ({time.monotonic() - start:.0f} s): {verdict}", flush=True)
    return result.returncode == 0


def main(build: Path, sources: list[Path]) -> int:
    database = {
        Path(entry["file"]).resolve(): preprocessor_flags(entry["command"], Path(entry["directory"]))
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    nvcc = cached(build, "CMAKE_CUDA_COMPILER")
    with tempfile.TemporaryDirectory() as stubs, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = []
        for source in sources:
            flags = COMMON_FLAGS + database.get(source, []) + library_flags(build)
            needs_cuda = source.suffix == ".cu" or re.search(r"#include <(cuda|cute)", source.read_text())
            if needs_cuda and not nvcc:
                print(f"{os.path.relpath(source, ROOT)}: skipped, needs CUDA")
                continue
            if "#include <torch/" in source.read_text():
                print(f"{os.path.relpath(source, ROOT)}: skipped, needs PyTorch")
                continue
            if source.suffix == ".cu" and "tests" not in source.relative_to(ROOT).parts:
                flags.append("-DCOALESCE_SKIP_CHECKS")  # nvcc proves them, and they take most of clang's time.
            if source.suffix == ".cu":
                flags += cuda_flags(Path(nvcc).resolve().parent.parent, Path(stubs))
                if "cxx20" not in source.name:
                    flags.append("-std=c++17")  # In CUDA mode, clang 14 crashes on parts of the C++20 library.
            jobs.append(pool.submit(tidy, source, flags))
        failures = sum(not job.result() for job in jobs)
    print(f"clang-tidy: {failures} of {len(jobs)} files have findings")
    return 1 if failures or not jobs else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), [Path(name).resolve() for name in sys.argv[2:]] or project_sources()))

#!/usr/bin/env python3
"""Runs a table's launches on a GPU under Nsight Compute, and prints the table with their counters.

Buffers hold zeros, and each counter is the least of three runs. With --row, it only launches, as for compute-sanitizer.
"""

import argparse
import csv
import ctypes
import io
import re
import struct
import subprocess
import sys
from pathlib import Path

COLUMNS = ["kernel", "block", "grid", "dynamic_shared", "arguments"]
KINDS = ["global_op_ld", "global_op_st", "global_op_atom", "global_op_red", "local_op_ld", "local_op_st"]
METRICS = [f"l1tex__t_{unit}_pipe_lsu_mem_{kind}.sum" for unit in ("requests", "sectors") for kind in KINDS]
METRICS += [f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{kind}.sum" for kind in ("ld", "st", "atom")]
RUNS = 3


class Launcher:
    def __init__(self, cubin: str) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, self.module = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuModuleLoad", ctypes.byref(self.module), cubin.encode())

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            sys.exit(f"error: {name} returned {status}")

    def field(self, text: str) -> bytes:
        if text == "null":
            return bytes(8)
        if not text.startswith("ptr"):
            return struct.pack("f", float(text)) if "." in text else struct.pack("i", int(text))
        size, pointer = ctypes.c_size_t(int(text[4:] or 2**20)), ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(pointer), size)
        self.call("cuMemsetD8_v2", pointer, 0, size)
        return bytes(pointer)

    def argument(self, text: str) -> bytes:
        packed = b""
        for field in map(self.field, re.findall(r"[^{};]+", text)):
            packed += bytes(-len(packed) % len(field)) + field
        return packed + bytes(8)  # for a struct's padding

    def launch(self, row: dict[str, str]) -> None:
        kernel = ctypes.c_void_p()
        self.call("cuModuleGetFunction", ctypes.byref(kernel), self.module, row["kernel"].encode())
        shape = map(int, f"{row['grid']},{row['block']},{row['dynamic_shared']}".split(","))
        arguments = [self.argument(text) for text in row["arguments"].split(",")]
        self.call("cuLaunchKernel", kernel, *shape, None, (ctypes.c_char_p * len(arguments))(*arguments), None)
        self.call("cuCtxSynchronize")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cubin", help='with extern "C" kernels')
    parser.add_argument("table", help="such as tests/audit/kernels/special.tsv")
    parser.add_argument("--row", type=int, nargs="+", help="counted from 0")
    given = parser.parse_args()
    rows = list(csv.DictReader(Path(given.table).read_text().splitlines(), delimiter="\t"))
    if given.row:
        launcher = Launcher(given.cubin)
        for number in given.row:
            launcher.launch(rows[number])
        return

    profiler = ["ncu", "--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
    launches = [sys.executable, *sys.argv, "--row", *(str(number // RUNS) for number in range(RUNS * len(rows)))]
    output = subprocess.check_output([*profiler, "--metrics", ",".join(METRICS), *launches], text=True)
    _units, *runs = csv.DictReader(line for line in io.StringIO(output) if line.startswith('"'))
    print(*COLUMNS, *METRICS, sep="\t")
    for number, row in enumerate(rows):
        own = runs[RUNS * number : RUNS * (number + 1)]
        least = (min(int(run[metric].replace(",", "")) for run in own) for metric in METRICS)
        print(*(row[column] for column in COLUMNS), *least, sep="\t")


if __name__ == "__main__":
    main()

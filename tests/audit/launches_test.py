"""Which code coalesce-audit reads, which launches it refuses, and at which lines it reports."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from support import CommandCase, audit, build, nvcc, run

CUDA = tuple(int(part) for part in os.environ["NVCC_VERSION"].split(".")[:2])
ONE_WARP = ["--grid", "1", "--block", "32", "--arguments"]

KERNELS = """\
__device__ float at(const float* from, int index) { return from[index]; }
extern "C" __global__ void helped(float* out, const float* in) {
  float sum = at(in, threadIdx.x);
  sum += at(in, 4096 + 8 * threadIdx.x);
  sum += __ldg(in + 8192 + 4 * threadIdx.x);
  out[threadIdx.x] = sum;
}
template <class Body> __global__ void for_each(Body body) { body(threadIdx.x); }
struct spread { float* out; __device__ void operator()(int i) const { out[2 * i] = 0; } };
template __global__ void for_each(spread);
template <int Step> __global__ void stepped(float* out) { out[Step * threadIdx.x] = 0; }
template __global__ void stepped<1>(float*);
template __global__ void stepped<8>(float*);
struct span { int* at; int first, last; };
struct alignas(16) wide { int* at; };
struct longer { int* at; long size; };
extern "C" __global__ void members(span a, wide b, longer c) { a.at[a.first] = b.at[a.last] + c.at[c.size]; }
extern "C" __global__ void __cluster_dims__(2) paired(float* out) { out[blockIdx.x] = 0; }
extern "C" __global__ void __launch_bounds__(32, 1, 4) few(float* out) { out[blockIdx.x] = 0; }
extern "C" __global__ void __maxnreg__(72) hungry(float* data, int rounds) {
  float v[100];
  _Pragma("unroll") for (int j = 0; j < 100; ++j) v[j] = data[j * 1024 + threadIdx.x];
  _Pragma("unroll 1") for (int round = 0; round < rounds; ++round)
    _Pragma("unroll") for (int j = 0; j < 100; ++j) v[j] = v[j] * v[(j + 1) % 100] + 1;
  _Pragma("unroll") for (int j = 0; j < 100; ++j) data[j * 1024 + threadIdx.x] = v[j];
}
#if __CUDACC_VER_MAJOR__ >= 13
extern "C" __global__ void __block_size__((64, 1, 1), (2, 2, 1)) sized(float* out) {}
#endif
"""


class Launches(CommandCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # A toolkit under another name, which is gone when the audit runs.
        toolkit = Path(subprocess.check_output(["which", os.environ["NVCC"]], text=True).strip()).resolve().parents[1]
        Path("sdk").symlink_to(next(toolkit.glob("**/include/cuda_runtime.h")).parent)
        cls.file = build("k", KERNELS, "-arch=sm_90", "-Isdk")
        Path("sdk").unlink()

    def test_findings_land_on_the_authors_line(self):
        Path("lines.tsv").write_text(
            "kernel\tblock\tgrid\targuments\nhelped\t32\t1\tptr,ptr\nfor_each\t32\t1\t{ptr}\nstepped\t32\t1\tptr\n"
        )
        found = [
            {(Path(it["file"]).name, it["line"]) for it in launch["lines"] if it["excess"]}
            for launch in audit(self.file, "--launches", "lines.tsv")
        ]
        self.assertEqual(found, [{("k.cu", 4), ("k.cu", 5)}, {("k.cu", 9)}, set(), {("k.cu", 11)}])
        self.expect(0, "k.cu:1: note: in the helper here", self.file, "--kernel", "helped", *ONE_WARP, "ptr,ptr")

    def test_a_missing_member_is_not_taken_for_padding(self):
        launch = [self.file, "--kernel", "members", *ONE_WARP]
        self.expect(0, "", *launch, "{ptr;1;2},{ptr},{ptr;3}")
        self.refuse("has no member at byte 12", *launch, "{ptr;1},{ptr},{ptr;3}")
        self.refuse("has 8 bytes, and the parameter 16", *launch, "{ptr;1;2},{ptr},{ptr}")

    def test_what_the_driver_would_refuse_is_refused(self):
        def launch(kernel, grid, block, *more, arguments="ptr"):
            return [self.file, "--kernel", kernel, "--grid", grid, "--block", block, "--arguments", arguments, *more]

        # 65,536 registers make 28 warps of 72 for each thread.
        self.expect(0, "", *launch("hungry", "1", "896", arguments="ptr,0"))
        self.refuse("its 72 registers for each thread allow 896", *launch("hungry", "1", "897", arguments="ptr,0"))
        self.refuse("its clusters have 2", *launch("paired", "3", "1"))
        self.refuse("it requires 2", *launch("paired", "4", "1", "--cluster", "4"))
        self.refuse("__launch_bounds__ allow 4", *launch("few", "8", "1", "--cluster", "8"))
        self.refuse("sm_90 has 1 to 16", *launch("stepped<1>", "32", "1", "--cluster", "32"))
        Path("clusters.tsv").write_text("kernel\tblock\tgrid\tcluster\targuments\nfew\t1\t8\t4\tptr\n")
        self.expect(0, "8 blocks of 1 threads, in clusters of 4", self.file, "--launches", "clusters.tsv")
        if CUDA >= (13, 0):
            self.expect(0, "6 x 2 blocks of 64 threads, in clusters of 2 x 2", *launch("sized", "3", "1"))

    def test_each_source_file_has_the_code_that_the_gpu_would_run(self):
        targets = {
            "both": ["90,code=sm_90", "90a,code=sm_90a"],
            "old": ["80,code=sm_80"],
            "ptx": ["90,code=compute_90"],
        }
        for name, codes in targets.items():
            Path(f"{name}.cu").write_text(f"__global__ void {name}(float* out) {{ out[threadIdx.x] = 0; }}\n")
            nvcc("-lineinfo", "-c", f"{name}.cu", *(f"-gencode=arch=compute_{it}" for it in codes))
        subprocess.run(["ar", "qc", "all.a", "both.o", "old.o", "ptx.o"], check=True)

        def chosen(*arguments):
            return [it["architecture"] for it in json.loads(run(*arguments, "--json").stdout)["kernels"]]

        self.assertEqual(chosen("all.a"), ["sm_90a", "sm_80", None])
        self.assertEqual(chosen("both.o", "--arch", "sm_90"), ["sm_90"])
        self.assertEqual(chosen("old.o", "--arch", "sm_89"), ["sm_80"])
        self.refuse("'ptx' holds PTX only", "all.a", "--kernel", "*", *ONE_WARP, "ptr")
        self.refuse("'old' has no code for sm_90a", "all.a", "--arch", "sm_90a", "--kernel", "old", *ONE_WARP, "ptr")
        self.refuse("sm_80 has no clusters", "old.o", "--cluster", "2", *ONE_WARP, "ptr")
        self.refuse("sm_89 has 101376", "old.o", "--arch", "sm_89", "--dynamic-shared", "120000", *ONE_WARP, "ptr")

    @unittest.skipIf(CUDA < (12, 9), "families came with CUDA 12.9")
    def test_a_family_runs_on_its_later_members(self):
        family, specific = (build(it, "__global__ void k() {}", f"-arch=sm_100{it}") for it in "fa")
        self.expect(0, '"architecture":"sm_100f"', family, "--arch", "sm_103", "--json")
        self.refuse("has no code for sm_103, only for sm_100a", specific, "--arch", "sm_103")
        self.refuse("has no code for sm_120", family, "--arch", "sm_120")


if __name__ == "__main__":
    unittest.main()

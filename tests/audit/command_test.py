"""coalesce-audit as its users run it: kinds of input and output, the gate, and mistakes."""

import json
import os
import re
import subprocess
import unittest
from html.parser import HTMLParser
from pathlib import Path

from support import KERNELS, CommandCase, audit, cubin, nvcc, run

SPREAD = "__global__ void spread(float* out, int n) {\n  out[threadIdx.x * STRIDE] = n;  // </pre><script>&amp;\n}\n"
OTHER = "namespace deep { template <class T> __global__ void fill(T* out) { out[threadIdx.x] = 1; }\n"
OTHER += "template __global__ void fill(char*); template __global__ void fill(double*); }\n"
LAUNCH = ["--kernel", "spread", "--grid", "2", "--block", "64", "--arguments", "ptr,1"]
STORED_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, _attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Command(CommandCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name, text in (("a", "#define STRIDE 2\n" + SPREAD), ("b", OTHER)):
            Path(name).mkdir()
            Path(name, "k.cu").write_text(text)
            nvcc("-arch=sm_90", "-lineinfo", "-Xcompiler=-fPIC", "-c", f"{name}/k.cu", "-o", f"{name}/k.o")

    def test_lines_are_ranked_by_time(self):
        Path("costs.cu").write_text(
            "__global__ void costs(const float* in, float* out, const int* keys) {\n"
            "  unsigned i = blockIdx.x * 256 + threadIdx.x;\n"
            "  float sum = in[3 * i] + in[3 * i + 1] + in[3 * i + 2];\n"
            "  out[keys ? keys[i] : 2 * i] = sum;\n}\n"
        )
        nvcc("-arch=sm_90", "-lineinfo", "-cubin", "costs.cu")
        launch = ["costs.cubin", "--grid", "40000", "--block", "256", "--arguments"]
        timed = audit(*launch, "ptr,ptr,null")[0]
        store, load = timed["lines"][:2]
        self.assertEqual((store["line"], load["line"]), (4, 3))
        self.assertGreater(load["excess"], store["excess"])
        self.assertLess(load["microseconds_at_stake"], 0.05 * timed["forecast"]["microseconds"])
        # The 12 bytes of each thread, and the 8 around the float that it stores.
        self.assertAlmostEqual(timed["forecast"]["dram_bytes_read"] / (40000 * 256), 20, delta=1)

    def test_libraries_keep_the_kernels_of_two_sources_of_one_name(self):
        subprocess.run([os.environ["CXX"], "-shared", "a/k.o", "b/k.o", "-o", "both.so"], check=True)
        subprocess.run(["ar", "qc", "both.a", "a/k.o", "b/k.o"], check=True)
        for file in ("both.so", "both.a"):
            listed = "deep::fill<char>(char*)\ndeep::fill<double>(double*)\nspread(float*, int)\n"
            self.assertEqual(run(file).stdout, listed)
        self.assertEqual(run("both.so", "--kernel", "*<d*").stdout, "deep::fill<double>(double*)\n")
        self.refuse("has 3 kernels. Choose with --kernel", "both.so", *LAUNCH[2:])

    def test_relocatable_code_is_linked_first(self):
        nvcc("-arch=sm_80", "-lineinfo", "-rdc=true", "-cubin", "a/k.cu", "-o", "loose.cubin")
        self.assertEqual(audit("loose.cubin", *LAUNCH)[0]["counters"][STORED_SECTORS], 32)

    def test_paths_and_source_stay_text_in_every_output(self):
        path = Path("it's <b> & $(touch x); `touch y` é.cu")
        path.write_text(SPREAD)
        outputs = ["--sarif", "out.sarif", "--html", "out.html"]
        (launch,) = audit(path, *LAUNCH, *outputs, "--", "-DSTRIDE=3")
        self.assertEqual([*Path().glob("[xy]")], [])
        self.assertEqual((launch["lines"][0]["file"], launch["lines"][0]["line"]), (str(path.resolve()), 2))
        self.assertEqual(launch["counters"][STORED_SECTORS], 48)

        (result,) = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertTrue(place["artifactLocation"]["uri"].startswith("it%27s%20%3cb%3e%20%26"))
        self.assertEqual((result["ruleId"], place["region"]["startLine"]), ("excess", 2))

        page = Page(Path("out.html"))
        self.assertIn("svg", page.tags)
        self.assertNotIn("script", page.tags)
        self.assertIn("// </pre><script>&amp;", page.text)
        self.assertIn(path.name, page.text)

    def test_text_is_worst_first_in_the_form_that_editors_follow(self):
        options = ["--launches", KERNELS / "ordinary.tsv", "--kernel", "transpose_tiled"]
        text = self.expect(0, "one launch, not a proof", cubin("ordinary"), *options).stdout
        lines = re.findall(r"^\S+ordinary\.cu:\d+: warning: .* (\d+) \w+ in \d+ requests, ideal (\d+)$", text, re.M)
        excess = [int(total) - int(ideal) for total, ideal in lines]
        self.assertEqual((excess[0], excess), (3600, sorted(excess, reverse=True)))

    def test_a_fault_fails_without_a_gate_and_names_thread_address_and_line(self):
        result = self.expect(1, "", "a/k.o", *LAUNCH[:-1], "ptr:500,1")
        self.assertRegex(result.stdout, r"a/k.cu:3: error: .*thread \(63, 0, 0\) .* at byte 504 of argument 1")

    def test_budgets_decide_the_exit_status(self):
        self.expect(1, "k.cu:3: error: a request has an excess of 4, and the budget is 0", "a/k.o", *LAUNCH, "--check")
        self.expect(0, "The gate passed.\n", "a/k.o", *LAUNCH[:-1], "ptr:512,1", "--max-excess", "4")

    def test_bad_files_get_one_clear_error(self):
        Path("text").write_text("kernel")
        Path("cut.cubin").write_bytes(cubin("faults").read_bytes()[:5000])
        Path("cut.o").write_bytes(Path("a/k.o").read_bytes()[:-100])
        nvcc("-arch=compute_90", "-code=compute_90", "-fatbin", "a/k.cu", "-o", "ptx.fatbin")
        nvcc("-arch=sm_90", "-G", "-cubin", "a/k.cu", "-o", "debug.cubin")
        nvcc("-arch=sm_90", "-cubin", "a/k.cu", "-o", "bare.cubin")
        for file, words in {
            "absent": "No such file",
            "text": "is not a cubin, an object",
            os.environ["AUDIT"]: "holds no CUDA code",
            "cut.cubin": "is truncated",
            "cut.o": "is truncated",
            "ptx.fatbin": "holds PTX only",
            "debug.cubin": "compiled with -G",
            "bare.cubin": "has no line information",
        }.items():
            self.refuse(words, file, *LAUNCH)
        self.expect(0, "32 sectors", "bare.cubin", *LAUNCH, "--no-lines")

    def test_bad_options_get_one_clear_error(self):
        self.refuse("has no code for sm_80, only for sm_90", "a/k.o", "--arch", "sm_80")
        self.refuse("no kernel matches 'x'. The file has spread", "a/k.o", "--kernel", "x")
        self.refuse("Missing: 2 (int)", "a/k.o", *LAUNCH[:-1], "ptr")
        self.refuse("--block", "a/k.o", "--grid", "1")
        self.refuse("--colour", "a/k.o", "--colour")
        self.refuse("--max-excess", "a/k.o", *LAUNCH, "--max-excess", "few")


if __name__ == "__main__":
    unittest.main()

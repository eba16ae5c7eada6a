"""Builds extension.cu through torch.utils.cpp_extension, and compares its results with PyTorch's own:

extension_test.py BUILD_DIR [INCLUDE_DIR...]
"""

import sys
import unittest
from pathlib import Path

try:
    import torch
    from torch.utils import cpp_extension
except ImportError:
    torch = None
if torch is None or not torch.cuda.is_available():
    print("skipped: needs PyTorch and a GPU")
    sys.exit(77)

HERE = Path(__file__).resolve().parent
TYPES = (torch.float16, torch.bfloat16)
ops = torch.ops.coalesce_test


def build(padding):
    name = f"padded_by_{padding}"
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    cpp_extension.load(
        name,
        [str(HERE / "extension.cu")],
        extra_include_paths=[str(HERE.parent.parent / "include"), *sys.argv[2:]],
        extra_cuda_cflags=[f"-DTILE_PADDING={padding}"],
        build_directory=str(folder),
        is_python_module=False,
    )


class Extension(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        torch.manual_seed(1)
        build(padding=2)

    def test_views_transpose(self):
        for dtype in TYPES:
            for side in (32, 96, 4096):
                matrix = torch.randn(side, side, dtype=dtype, device="cuda")
                self.assertTrue(torch.equal(ops.transposed(matrix), matrix.T), (dtype, side))

    def test_arithmetic_stops_at_the_guard(self):
        for dtype in TYPES:
            matrix = torch.randn(10, 100, dtype=dtype, device="cuda")
            expected = torch.cat([matrix[:7] * 3, matrix[7:]])
            ops.triple(matrix[:7])
            self.assertTrue(torch.equal(matrix, expected), dtype)

    def test_atomics_add_in_the_format_of_the_type(self):
        for dtype in TYPES:
            # Sums up to 256 are exact in both formats, in any order.
            matrix = torch.randint(0, 4, (80, 64), device="cuda").to(dtype)
            self.assertTrue(torch.equal(ops.column_sums(matrix), matrix.sum(0)), dtype)

    def test_verify_accepts_slices_that_keep_to_the_facts(self):
        for dtype in TYPES:
            for part in (slice(None), (slice(3, 40), slice(16, 112)), (slice(1, None, 3), slice(128, None))):
                matrix = torch.randn(50, 256, dtype=dtype, device="cuda")
                expected = matrix.clone()
                expected[part] *= 3
                ops.scale(matrix[part], 3.0)
                self.assertTrue(torch.equal(matrix, expected), (dtype, part))

    def test_verify_refuses_other_slices_before_the_launch(self):
        for dtype in TYPES:
            matrix = torch.ones(50, 256, dtype=dtype, device="cuda")
            for part, complaint in (
                (matrix[:, 1:65], "2 bytes past a multiple of 32"),
                (matrix[:, :100], "'c' is 100"),
                (matrix.view(64, 200)[:, :64], "'p' is 200"),
                (matrix[:1].expand(4, 256), "given"),
            ):
                with self.assertRaisesRegex(ValueError, complaint):
                    ops.scale(part, 3.0)
            self.assertTrue(bool((matrix == 1).all()))

    def test_a_bank_conflict_stops_the_build(self):
        with self.assertRaisesRegex(RuntimeError, r"bank_conflict<[a-z:]*ways<16"):
            build(padding=0)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)

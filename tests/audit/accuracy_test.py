"""Holds the audit's forecasts against the times of timed.cu on an H100: the median of 9, back to back, on zeros."""

import os
import statistics
import unittest

from support import KERNELS, CommandCase, audit, cubin, read_table


class Accuracy(CommandCase):
    def test_ordinary_kernels_on_an_h100(self):
        if not os.environ["NVCC_VERSION"].startswith("13.0"):
            self.skipTest("the times are those of nvcc 13.0's code")
        rows = read_table(KERNELS / "timed.tsv")
        launches = audit(cubin("timed"), "--launches", KERNELS / "timed.tsv", "--memory", "zero")
        times = zip(rows, launches, strict=True)
        ratios = [launch["forecast"]["microseconds"] / float(row["microseconds"]) for row, launch in times]
        errors = sorted(max(ratio, 1 / ratio) for ratio in ratios)
        found = statistics.median(errors), errors[len(errors) * 9 // 10], errors[-1]
        print("off by {:.2f} at the median, {:.2f} for 9 in 10, {:.2f} at worst".format(*found))
        for error, most in zip(found, (1.08, 1.2, 1.5), strict=True):
            self.assertLessEqual(error, most)


if __name__ == "__main__":
    unittest.main()

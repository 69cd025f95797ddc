"""The package on a Triton kernel, interpreted unless the tests' device is a GPU."""

import os

import layoutcheck
import torch
from support import Test


class Triton(Test):
    def test_an_offset_in_32_bits_is_found_and_one_in_64_passes(self):
        if not self.x.is_cuda:
            os.environ["TRITON_INTERPRET"] = "1"  # Triton reads this as it is imported.
        import triton
        import triton.language as tl

        @triton.jit
        def kernel(x, out, row_stride, column_stride, WIDTH: tl.constexpr, INDEX: tl.constexpr):
            row, columns = tl.program_id(0).to(INDEX), tl.arange(0, WIDTH).to(INDEX)
            tl.store(out + row, tl.sum(tl.load(x + row * row_stride + columns * column_stride)))

        def row_sums(x, index):
            out = torch.empty(len(x))
            kernel[(len(x),)](x, out, *x.stride(), x.shape[1], getattr(tl, index))
            return out

        x = torch.randn(3, 4)
        self.assertEqual(layoutcheck.assert_layout_independent(row_sums, x, "int64").refused, 0)
        with self.assertRaisesRegex(layoutcheck.LayoutError, "huge stride"):
            layoutcheck.assert_layout_independent(row_sums, x, "int32")

"""The Python package, as `pip install` leaves it."""

import collections
import dataclasses
import json
import pickle
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path
from types import SimpleNamespace

import correct
import layoutcheck
import planted
import torch
import torch.nn.functional as F
from layoutcheck import CannotCheckError, Checker, WeakCheckWarning
from layoutcheck import assert_layout_independent as check
from support import Test


class Findings(Test):
    def test_each_planted_bug_is_found_reproduced_and_replayed(self):
        for function, args, words in planted.bugs():
            with self.subTest(function.__name__):
                error = self.failure(function, *args)
                self.assertIn(words, str(error).splitlines()[0])
                self.assert_reproduces(error)
                saved = json.loads(json.dumps(error.case))
                again = self.failure(saved, function, *args, checker=layoutcheck.replay)
                self.assertEqual(again.case, error.case)

    def test_a_failure_is_shrunk_and_names_the_first_wrong_element(self):
        error = self.failure(planted.ignores_strides, torch.randn(4, 8, 16), torch.randn(16))
        self.assertIn("x: sizes [1, 2, 2], strides [4, 1, 2], float32", str(error))
        self.assertRegex(str(error), r"result\[0, 0, 1\] is \S+, expected \S+")
        self.assertEqual(pickle.loads(pickle.dumps(error)).case, error.case)

    def test_a_saved_case_passes_once_the_kernel_is_fixed(self):
        args = self.x, torch.randn(5)
        file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "case.json"
        file.write_text(json.dumps(self.failure(planted.ignores_strides, *args).case))
        self.assertEqual(layoutcheck.replay(file, torch.mul, *args).compared, 1)
        for other in [(self.x,), (self.x.double(), args[1])]:
            with self.assertRaisesRegex(CannotCheckError, "does not fit"):
                layoutcheck.replay(file, torch.mul, *other)

    @unittest.skipIf(torch.empty(0).is_cuda, "the defect is in the CPU kernel")
    def test_pytorchs_avg_pool3d_gets_a_strided_out_wrong(self):
        pool = torch.ops.aten.avg_pool3d.out
        for out in (torch.empty(2, 3, 2, 2, 2), torch.empty(0)):
            error = self.failure(pool, torch.randn(2, 3, 4, 4, 4), [2, 2, 2], out=out)
            self.assertIn("when out is", str(error))
            self.assert_reproduces(error)

    def test_bugs_show_in_every_kind_of_dtype(self):
        for dtype in (
            torch.bfloat16,
            torch.half,
            torch.cfloat,
            torch.int8,
            torch.bool,
            torch.float8_e5m2,
        ):
            with self.subTest(dtype):
                values = self.x > 0 if dtype == torch.bool else (self.x * 20).to(dtype)
                self.assert_reproduces(self.failure(planted.pointer, values))

    def test_a_missed_write_shows_though_the_output_held_the_result_already(self):
        def double(x, result):
            result.contiguous().copy_(2 * x)

        self.assert_reproduces(self.failure(double, self.x, 2 * self.x), double=double)

    def test_a_few_huge_numbers_do_not_hide_a_bug(self):
        self.x[0, 0, 0] = -1e30
        self.failure(planted.pointer, self.x)

    def test_a_misread_shows_in_a_function_that_ignores_most_values(self):
        def misread(function, x):
            return function(planted.pointer(x))

        for function, x in [
            (torch.min, torch.arange(64)),
            (torch.max, torch.randint(100, (64,))),
            (torch.count_nonzero, self.x),
            (torch.any, torch.zeros(8, dtype=torch.bool)),
            (lambda p: F.binary_cross_entropy(p, torch.ones(32), reduction="none"), torch.rand(32)),
        ]:
            with self.subTest(function):
                self.failure(misread, function, x)

    def test_the_gradients_of_a_modules_parameters_are_compared(self):
        class Scale(torch.nn.Linear):
            def forward(self, x):
                return planted.assumes_a_row_major_gradient(x + self.bias)

        module = Scale(1, 5)
        error = self.failure(module, self.x)
        self.assertIn('module.get_parameter("bias").grad', str(error))
        self.assert_reproduces(error, module=module)
        with self.assertRaisesRegex(CannotCheckError, "does not fit"):
            layoutcheck.replay(error.case, torch.neg, self.x)

    def test_the_layout_that_was_passed_is_tried(self):
        odd = torch.randn(100).as_strided((4, 4), (13, 3))
        self.failure(lambda x: x * (x.stride() != (13, 3)), odd)

    def test_a_narrow_argument_does_not_loosen_a_wide_result(self):
        def total(x, unused):
            return planted.pointer(x).logsumexp(-1)

        self.failure(total, torch.randn(16, 1024), torch.randn(2).bfloat16())

    def test_a_result_of_other_sizes_is_a_finding(self):
        error = self.failure(lambda x: x if x.is_contiguous() else x.flatten(), self.x)
        self.assertIn("result is float32 with sizes [", str(error))


class Passes(Test):
    def test_correct_functions_pass_with_no_warning(self):
        calls = correct.pytorch_calls(torch.float32) + correct.pytorch_calls_with_no_bfloat16()
        calls += correct.numpy_calls()
        self.assertGreaterEqual(len(calls), 150)
        for function, args in calls:
            with self.subTest(function=function):
                report = check(function, *args)
                self.assertGreater(report.compared, 10 + report.refused)

    def test_they_pass_in_bfloat16_too(self):
        for function, args in correct.pytorch_calls(torch.bfloat16):
            with self.subTest(function=function):
                try:
                    report = check(function, *args)
                except layoutcheck.LayoutError as error:
                    # Some of PyTorch's bfloat16 products keep a stride in 32 bits, and the
                    # processor decides which are used.
                    self.assertIn("has a huge stride", str(error))
                    self.assert_reproduces(error, function=function)
                else:
                    self.assertGreater(report.compared, 10 + report.refused)

    def test_a_backward_may_overwrite_what_it_saved(self):
        class Square(torch.autograd.Function):
            @staticmethod
            def forward(context, x):
                context.saved = x.detach().contiguous()
                return x * x

            @staticmethod
            def backward(context, grad):
                return context.saved.mul_(2 * grad)

        self.assertEqual(check(Square.apply, self.x.requires_grad_()).refused, 0)

    def test_a_doubtful_result_is_decided_with_other_values(self):
        for x in (1e6 + self.x, (100 + self.x).bfloat16()):
            self.failure(lambda x: x + 0 if x.is_contiguous() else x.flip(0), x)

    def test_a_twentieth_too_much_in_bfloat16_is_wrong_where_nothing_rounds(self):
        self.failure(lambda x: x * (1 if x.is_contiguous() else 1.05), self.x.bfloat16())

    def test_a_result_may_be_far_smaller_than_its_inputs(self):
        for x in (torch.randn(16, 33) - 4, (torch.randn(16, 33) - 6).half()):
            self.assertGreater(check(F.gelu, x).compared, 10)

    def test_a_tenth_too_much_in_bfloat16_is_wrong(self):
        def conv(x, weight):
            return F.conv2d(x, weight) * (1 if x.is_contiguous() else 1.1)

        self.failure(conv, torch.randn(1, 32, 6, 6).bfloat16(), torch.randn(4, 32, 3, 3).bfloat16())

    def test_whole_numbers_may_cancel(self):
        warnings.simplefilter("ignore", WeakCheckWarning)
        pixels = torch.randint(256, (100, 8)).float()
        self.assertGreater(check(lambda x: ((x - x.mean(0)) / 3).mean(0), pixels).compared, 0)

    def test_nested_arguments_keep_their_types_and_the_originals_stay(self):
        Pair = collections.namedtuple("Pair", "a b")
        Box = dataclasses.make_dataclass("Box", ["inner"], frozen=True)

        def function(nest, *, box):
            nest["pair"].a.add_(1)
            return {"sum": [nest["pair"].a + planted.pointer(box.inner)], "label": nest["pair"].b}

        before = self.x.clone()
        error = self.failure(function, {"pair": Pair(self.x, "b")}, box=Box(self.x + 1))
        self.assertIn("when box_inner is permuted", str(error))
        self.assertIn("result['sum'][0][", str(error))
        self.assert_reproduces(error, function=function, Pair=Pair, Box=Box)
        self.assertTrue(self.x.equal(before))

    def test_a_tensor_that_is_passed_twice_stays_one_tensor(self):
        self.assertEqual(check(lambda a, b: a * (a is b), self.x, self.x).varied, ("a",))

    def test_a_refusal_is_counted_and_fails_only_when_asked(self):
        def flat(x):
            return x.view(-1)

        report = check(flat, self.x)
        self.assertGreater(min(report.refused, report.compared), 1)
        strict = Checker(allow_refusals=False).assert_layout_independent
        self.assertIsInstance(self.failure(flat, self.x, checker=strict).__cause__, RuntimeError)

    def test_a_tolerance_of_the_users_replaces_the_default(self):
        def drifts(x):
            return x + (0 if x.is_contiguous() else 0.01)

        self.failure(drifts, self.x)
        Checker(atol=0.02).assert_layout_independent(drifts, self.x)


class NotChecked(Test):
    def test_a_function_that_is_not_repeatable_is_an_error_and_no_finding(self):
        calls = iter(range(10**6))
        for function in (F.dropout, lambda x: x + (next(calls) > 5)):
            with self.assertRaises(layoutcheck.NotRepeatableError):
                check(function, self.x)

    def test_a_call_with_nothing_to_compare_is_an_error(self):
        def overruns(x):
            return planted.pointer(x, (1,), (61,))

        for cause, function in {
            "raises even row-major": lambda x: x.view(7),
            "nothing to compare": lambda x: None,
            "other than NaN": lambda x: x * torch.nan,
            "cannot be compared": lambda x: (x, object()),
            "reads outside": overruns,
            "writes outside": lambda x: overruns(x).zero_(),
        }.items():
            with self.subTest(cause), self.assertRaisesRegex(CannotCheckError, cause):
                check(function, self.x)
        with self.assertRaisesRegex(CannotCheckError, "no argument"):
            check(abs, 3)

    def test_a_check_that_could_miss_a_bug_warns(self):
        def refuses(x):
            assert x.is_contiguous() and x.storage_offset() == 0
            return x

        for cause, call in {
            "no layout was compared": (refuses, self.x),
            "no gradient was compared": (torch.Tensor.detach, self.x.clone().requires_grad_()),
            "looks like a mistake": (lambda x: x if x.is_contiguous() else x.contigous(), self.x),
            "layout of box cannot": (lambda x, box: x + box.x, self.x, SimpleNamespace(x=self.x)),
            "one value throughout": (torch.neg, torch.ones(3, 4)),
            "cannot be varied": (torch.add, self.x, self.x.to_sparse()),
        }.items():
            with self.subTest(cause), self.assertRaisesRegex(WeakCheckWarning, cause):
                check(*call)

    def test_real_values_do_not_hide_a_lost_conjugate_bit(self):
        error = self.failure(planted.ignores_the_conjugate_bit, self.x.to(torch.cfloat))
        self.assert_reproduces(error, **vars(planted))

    def test_a_function_that_is_right_only_for_symmetric_values_warns(self):
        def takes_a_transpose_for_its_source(x):
            return 2 * (x.T if x.T.is_contiguous() else x)

        for symmetric in (torch.eye(4), self.x[0] @ self.x[0].T):
            check(torch.linalg.cholesky, symmetric)
            with self.assertRaisesRegex(WeakCheckWarning, "symmetric.* for x permuted"):
                check(takes_a_transpose_for_its_source, symmetric)

    def test_numpy_arrays_need_no_torch(self):
        program = "import layoutcheck as l, numpy as np, sys\n"
        program += (
            "l.assert_layout_independent(np.sin, np.eye(3))\nsys.exit('torch' in sys.modules)"
        )
        subprocess.run([sys.executable, "-c", program], check=True)

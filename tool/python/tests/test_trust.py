"""The ways in which a check could pass a wrong function, lose a failure, or blame a right one."""

import json
import subprocess
import sys
import weakref
from unittest import mock

import layoutcheck
import numpy as np
import planted
import torch
import torch.nn.functional as F
from layoutcheck import CannotCheckError, Checker, NotRepeatableError
from layoutcheck import assert_layout_independent as check
from support import Test


def facts_of(x):
    if isinstance(x, np.ndarray):
        return x.strides, x.ctypes.data % 16, x.tolist()
    return (
        x.stride(),
        x.storage_offset(),
        x.is_conj(),
        x.is_neg(),
        x.resolve_conj().resolve_neg().tolist(),
    )


class OwnArguments(Test):
    def test_the_first_call_has_the_layout_that_was_passed_and_a_bug_in_it_alone_is_found(self):
        record = np.zeros(6, [("tag", "u1"), ("value", "f4")])
        record["value"] = np.arange(6)
        waves = torch.randn(3, 4, dtype=torch.cfloat)
        far = torch.empty(2**30 + 999, dtype=torch.int8).as_strided((2, 3), (2**30 + 1, 1), 7)
        for x in (
            np.arange(24.0).reshape(4, 6)[::-1, ::-3],
            record["value"],
            waves.conj()[1:],
            waves.conj().imag,
            torch.randn(30).unfold(0, 7, 5),
            torch.randn(400)[301:331:3],
            far.copy_(torch.arange(6).view(2, 3)),
        ):
            wanted, calls = facts_of(x), []

            def only_there(x, wanted=wanted, calls=calls):
                calls.append(facts_of(x))
                return x + (calls[-1][:-1] == wanted[:-1])

            with self.subTest(wanted[:-1]):
                error = self.failure(only_there, x)
                self.assertEqual(calls[0], wanted)
                saved = json.loads(json.dumps(error.case))
                self.failure(saved, only_there, x, checker=layoutcheck.replay)
                if x.dtype != record["value"].dtype:  # A reproducer's buffer has any alignment.
                    self.assert_reproduces(error, only_there=only_there)

    def test_an_output_that_is_or_overlaps_an_input(self):
        def reverse(x, out):
            for i in range(len(x)):
                out[i] = x[len(x) - 1 - i]

        check(reverse, torch.randn(6), torch.empty(6))
        for flat in (torch.randn(8), np.arange(8.0)):
            for x, out in ((flat, flat), (flat[:6], flat[2:])):
                error = self.failure(reverse, x, out)
                self.assertIn("when out shares memory with x", str(error))
                self.assert_reproduces(error, reverse=reverse)
                self.failure(error.case, reverse, x, out, checker=layoutcheck.replay)

    def test_only_the_shared_elements_may_change_with_another_argument(self):
        def clobbers(x, out):
            out[...] = 2 * x
            x[0] += np.shares_memory(x, out)

        flat = np.arange(6.0)
        self.assertIn("changes an input", str(self.failure(clobbers, flat[:5], flat[1:])))

    def test_inputs_may_share_memory_but_not_as_two_dtypes(self):
        self.assertGreater(check(torch.mul, *self.x.split(2, 1)).compared, 10)
        with self.assertRaisesRegex(CannotCheckError, "share memory"):
            check(torch.add, self.x, self.x.view(torch.int32))

    def test_an_exception_for_them_is_a_failure(self):
        error = self.failure(lambda x: x.view(-1), self.x.transpose(0, 1))
        self.assertIn("raises an exception when x is permuted", str(error))

    def test_a_function_may_copy_the_whole_buffer_of_a_huge_view(self):
        def copies(x):
            return torch.empty(0, dtype=x.dtype).set_(x.untyped_storage().clone())[:0].sum() + x

        self.assertGreater(check(copies, self.x.cpu()).refused, 0)

    def test_a_stray_write_before_the_first_element_or_beside_a_huge_stride(self):
        def underruns(x):
            if x.storage_offset() > 0:  # Otherwise this would corrupt the test's own heap.
                x.as_strided([1], [1], x.storage_offset() - 1).fill_(7)
            return x + 1

        def wraps(x):
            if max(x.stride()) > 2**28:
                x.as_strided([1], [1], x.storage_offset() + 10**6).fill_(7)
            return x + 1

        for kernel in (underruns, wraps):
            error = self.failure(kernel, self.x.cpu())
            self.assertIn("writes outside x", str(error))
            self.assert_reproduces(error, **{kernel.__name__: kernel})


@torch.library.custom_op("planted::halve", mutates_args=())
def halve(image: torch.Tensor) -> torch.Tensor:
    return (image / 2).contiguous()


halve.register_fake(lambda image: torch.empty_like(image))


class Compiled(Test):
    def test_a_function_that_is_wrong_in_every_layout_fails(self):
        def adds_one(graph, _):
            return lambda *arguments: [each + 1 for each in graph(*arguments)]

        compiled = torch.compile(lambda x: x.sin(), backend=adds_one)
        error = self.failure(compiled, self.x.transpose(0, 2))
        self.assertRegex(str(error), "^compiled, .* wrong result even row-major")
        self.assert_reproduces(error, function=compiled)

    def test_every_layout_runs_compiled_and_the_limit_is_restored(self):
        strides = set()

        def notes_strides(graph, _):
            return lambda x: strides.add((x.stride(), x.storage_offset())) or graph(x)

        compiled = torch.compile(lambda x: x.sin(), backend=notes_strides, dynamic=False)
        limit = torch._dynamo.config.recompile_limit
        with self.assertLogs("torch._dynamo", "WARNING"):
            for size in range(1, limit + 2):
                compiled(torch.randn(size))
        strides.clear()
        report = check(lambda x: compiled(x), self.x[0])
        self.assertEqual(len(strides), report.compared)
        self.assertGreater(report.compared, 2 * limit)
        self.assertEqual(torch._dynamo.config.recompile_limit, limit)

    def test_a_fake_function_is_held_to_the_real_strides(self):
        for operator in (halve, torch.ops.planted.halve):
            error = self.failure(operator, self.x)
            self.assertIn(
                "planted::halve disagrees with its fake function when image is", str(error)
            )
            self.assert_reproduces(error)

    def test_a_fake_function_must_take_the_layouts_that_the_kernel_does(self):
        @torch.library.custom_op("planted::twice", mutates_args=())
        def twice(x: torch.Tensor) -> torch.Tensor:
            return x.contiguous() * 2

        twice.register_fake(lambda x: torch.empty_like(x.view(-1)).view(x.shape))
        self.assertIn("the fake function raises", str(self.failure(twice, self.x)))

    def test_inductors_stride_assertion_is_a_failure(self):
        checker = Checker(shrink_sizes=False).assert_layout_independent
        error = self.failure(torch.compile(lambda x: halve(x)), self.x[0], checker=checker)
        self.assertIn("raises an exception only if compiled", str(error))
        self.assertIn("stride", str(error.__cause__))


class Crashes(Test):
    def last_words(self, kernel, sizes):
        program = "import layoutcheck, numpy as np, os, signal\n" + kernel
        program += f"\nlayoutcheck.assert_layout_independent(kernel, np.random.rand(*{sizes}))"
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
        self.assertLess(done.returncode, 0)
        return done.stderr

    def test_a_dying_process_names_the_layout(self):
        kernel = "def kernel(x): return signal.raise_signal(11) if x.ctypes.data % 16 else x"
        self.assertIn(
            "calling kernel with x offset: sizes [64], strides [1], offset 1",
            self.last_words(kernel, [64]),
        )

    def test_a_failure_is_printed_before_it_is_shrunk(self):
        kernel = "def kernel(x): return os.abort() if x.shape[1] < 16 else x.ravel('K')"
        before, _, after = self.last_words(kernel, [4, 16]).partition("Fatal Python error")
        for words in (before, after):
            self.assertIn("kernel gives a wrong result when x is permuted", words)

    def test_a_device_that_fails_while_shrinking_keeps_the_failure(self):
        def kernel(x):
            if x.shape != self.x.shape:
                error = RuntimeError("CUDA error: an illegal memory access was encountered")
                self.enterContext(mock.patch.object(torch.Tensor, "to", side_effect=error))
                raise error
            return planted.pointer(x)

        self.assertIn("wrong result when x is permuted", str(self.failure(kernel, self.x)))

    def test_an_exception_in_backward_is_a_failure(self):
        def needs_a_dense_gradient(x):
            return planted.Scale.apply(x, lambda grad: grad.view(-1) is None)

        error = self.failure(needs_a_dense_gradient, self.x.requires_grad_())
        self.assertIn("raises an exception in backward when grad_output is", str(error))
        self.assert_reproduces(error, RuntimeError, needs_a_dense_gradient=needs_a_dense_gradient)


class Advice(Test):
    def test_scratch_space_is_not_compared_and_its_misreading_is_found(self):
        def log_norm(x, guard):
            x = x if guard(x) else x.contiguous()
            return planted.pointer(x).exp_().sum(2).log()

        self.assertIn(
            'scratch=["x"]', str(self.failure(log_norm, self.x, torch.Tensor.is_contiguous))
        )
        for scratch in (["x"], [0], "x"):
            checker = Checker(scratch=scratch).assert_layout_independent
            checker(log_norm, self.x, torch.Tensor.is_contiguous)
            error = self.failure(
                log_norm, self.x, lambda x: x.stride()[1:] == (5, 1), checker=checker
            )
            self.assertIn("when x is gapped", str(error))
        with self.assertRaisesRegex(CannotCheckError, "no such argument"):
            Checker(scratch=["y"]).assert_layout_independent(torch.neg, self.x)

    def test_an_output_that_is_left_unwritten(self):
        def skips_a_row(x, is_skipped):
            out = torch.empty(x.shape)
            out[int(is_skipped(x)) :] = x[int(is_skipped(x)) :]
            return out

        error = self.failure(skips_a_row, self.x, lambda x: not x.is_contiguous())
        self.assertIn("leaves its output unwritten when x is permuted", str(error))
        with self.assertRaisesRegex(CannotCheckError, "unwritten even row-major"):
            check(skips_a_row, self.x, lambda x: True)

    def test_a_mask_that_is_left_unwritten(self):
        with self.assertRaisesRegex(CannotCheckError, "unwritten"):
            check(lambda x: torch.empty(x.shape, dtype=torch.bool), self.x)

    def test_ties_and_zeros_that_a_broadcast_makes_are_no_failure(self):
        def picks_the_last(x):
            assert x.stride(-1) == 1
            return x.argmax(0) if x.is_contiguous() else len(x) - 1 - x.flip(0).argmax(0)

        check(picks_the_last, self.x[0])
        check(torch.sort, torch.randn(2, 20, requires_grad=True))
        check(torch.argsort, torch.randperm(20))
        check(F.instance_norm, torch.randn(2, 3, 7, requires_grad=True))

    def test_seeded_dropout_follows_memory_order_and_other_noise_hides_no_bug(self):
        def seeded(function, x):
            torch.manual_seed(1)
            return function(x)

        with self.assertRaisesRegex(NotRepeatableError, "memory order"):
            check(seeded, F.dropout, self.x)
        self.failure(seeded, lambda x: planted.pointer(x) + torch.rand(x.shape), self.x)

    def test_a_result_may_be_of_any_library(self):
        def wrapped(x, protocol):
            array = planted.pointer(x).cpu().clone().numpy()
            members = {name: staticmethod(getattr(array, name)) for name in protocol}
            return type("Foreign", (), members)()

        for protocol in (["__array__"], ["__dlpack__", "__dlpack_device__"]):
            self.assert_reproduces(self.failure(wrapped, self.x, protocol), wrapped=wrapped)
        for convert in (lambda x: x.cpu().numpy().astype(object), lambda x: x.view(torch.bits8)):
            with self.assertRaisesRegex(CannotCheckError, "since its dtype is"):
                check(convert, self.x)


class CachingAllocator:
    """Hands back the block of that size which was freed last, as PyTorch's does on a GPU."""

    def __init__(self):
        self.free = {}

    def empty(self, sizes, dtype=torch.float32, device=None):
        free = self.free.setdefault((tuple(sizes), dtype), [])
        block = free.pop() if free else torch.zeros(sizes, dtype=dtype)
        tensor = block.detach()
        weakref.finalize(tensor, free.append, block)
        return tensor


class Devices(Test):
    def test_a_kernel_that_writes_nothing_does_not_pass_on_the_last_answer(self):
        def double(x):
            out = torch.empty(x.shape)
            if x.stride(-1) == 1 or 0 in x.stride():
                out.copy_(2 * x)
            return out

        self.enterContext(mock.patch("torch.empty", CachingAllocator().empty))
        double(self.x)
        self.assertTrue(double(self.x.mT.contiguous().mT).equal(2 * self.x))
        self.assertIn("unwritten when x is permuted", str(self.failure(double, self.x)))

    def test_tf32_is_off_during_a_check_and_restored(self):
        def settings():
            return torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32

        self.addCleanup(torch.set_float32_matmul_precision, "highest")
        torch.set_float32_matmul_precision("high")
        seen = set()
        check(lambda x: seen.add(settings()) or x + 1, self.x)
        self.assertEqual((seen, settings()), ({(False, False)}, (True, True)))

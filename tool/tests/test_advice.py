"""Runs the code of each fix in real PyTorch and NumPy, and holds it to what the fix claims."""

import contextlib
import io
import math
import os
import pprint
import random
import re
import sys

import numpy as np
import torch
from support import MODELS, CommandTest, json_lines, output_of


def random_array(rng, sizes=None, reverses=True):
    """A view of a larger array, whose elements all differ."""
    if sizes is None:
        sizes = [
            rng.choice([1, 1, 2, 3, 4, 5, 0][: rng.choice([6, 6, 7])])
            for _ in range(rng.randint(0, 5))
        ]
    order = rng.sample(range(len(sizes)), len(sizes))
    if len(sizes) > 3 and rng.random() < 0.4:
        order = [0, *range(2, len(sizes)), 1]
    is_dense = rng.random() < 0.5
    kinds = ["whole", "whole", "step", "inner", "broadcast", "reversed" if reverses else "whole"]
    plans = {
        "whole": lambda n: (n, slice(None)),
        "step": lambda n: (2 * n, slice(None, None, 2)),
        "inner": lambda n: (n + 2, slice(1, -1)),
        "broadcast": lambda n: (min(n, 1), slice(None)),
        "reversed": lambda n: (n, slice(None, None, -1)),
    }
    plan = [plans["whole" if is_dense else rng.choice(kinds)](size) for size in sizes]
    shape = [plan[dim][0] for dim in order]
    dtype = rng.choice(["float32", "float32", "float64", "int16"])
    base = np.arange(math.prod(shape)).astype(dtype).reshape(shape)
    view = np.broadcast_to(
        base.transpose(np.argsort(order))[(*(cut for _, cut in plan), ...)], sizes
    )
    odd = [
        rng.choice([stride, rng.randint(0, 30) * base.itemsize]) if size == 1 else stride
        for size, stride in zip(sizes, view.strides)
    ]
    return np.lib.stride_tricks.as_strided(view, strides=odd)


class NumPy:
    name = "numpy"
    shares = staticmethod(np.may_share_memory)

    @staticmethod
    def make(rng, sizes=None):
        array = random_array(rng, sizes)
        if rng.random() < 0.9:
            return array
        records = np.zeros(array.shape, [("value", array.dtype), ("flag", "u1")])
        records["value"] = array
        return records["value"]

    @staticmethod
    def case_of(t):
        return {"shape": t.shape, "byte_strides": t.strides, "dtype": t.dtype.name}


class PyTorch:
    name = "pytorch"

    @staticmethod
    def shares(a, b):
        return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()

    @staticmethod
    def make(rng, sizes=None):
        array = random_array(rng, sizes, reverses=False)
        strides = [stride // array.itemsize for stride in array.strides]
        storage = torch.arange(9 + sum(n * s for n, s in zip(array.shape, strides)))
        return storage.to(getattr(torch, array.dtype.name)).as_strided(
            array.shape, strides, rng.choice([0, 0, 0, 7])
        )

    @staticmethod
    def case_of(t):
        return {
            "shape": t.shape,
            "stride": t.stride(),
            "dtype": str(t.dtype),
            "storage_offset": t.storage_offset(),
        }


def is_good(result):
    troubles = [
        hint
        for hint in result["hints"]
        if "ExecuTorch's kernels" in hint or "only as a view" in hint
    ]
    return (
        result["outcome"]["verdict"] == "accept"
        and result.get("model", {"fits": not troubles})["fits"]
    )


class EveryFix(CommandTest):
    def check(self, library, tensors, *flags, status):
        cases = json_lines(map(library.case_of, tensors))
        return self.results("check", "-", *flags, stdin=cases, status=status)

    def assert_all_are_mended(self, library, tensors, *flags):
        mended = []
        for t, result in zip(tensors, self.check(library, tensors, *flags, status=1), strict=True):
            self.assertEqual(bool(result["fixes"]), not is_good(result), result)
            for fix in result["fixes"]:
                fixed = eval(fix["code"], {"t": t, "torch": torch, "np": np})
                moved = re.search(r"which permute(\(.*?\))", " ".join(result["hints"]))
                expected = np.asarray(t).transpose(eval(moved[1])) if moved else np.asarray(t)
                self.assertTrue(np.array_equal(np.asarray(fixed), expected), result)
                if expected.size > 0:
                    self.assertEqual(library.shares(t, fixed), not fix["copies"], result)
                if "would change nothing" in fix["advice"]:
                    self.assertIs(t.contiguous(), t, result)
                mended.append(fixed)
        self.assertGreater(len(mended), len(tensors) / 3)
        for result in self.check(library, mended, *flags, status=0):
            self.assertTrue(is_good(result), result)

    def test_it_keeps_the_values_and_gives_a_layout_that_kernels_take(self):
        for library in (PyTorch, NumPy):
            rng = random.Random(1)
            self.assert_all_are_mended(library, [library.make(rng) for _ in range(3000)])

    def test_it_gives_what_the_model_takes(self):
        for model, shapes in (
            ("row-major.pte", ([1, 3, 2, 2], [1, 2, 2, 3])),
            ("channels-last.pte", ([1, 3, 2, 2], [1, 2, 2, 3])),
            ("transposed-xnnpack.pte", ([3, 2],)),
        ):
            for library in (PyTorch, NumPy):
                rng = random.Random(2)
                tensors = [library.make(rng, rng.choice(shapes)) for _ in range(400)]
                self.assert_all_are_mended(
                    library, tensors, "--model", MODELS / model, "--allow-unchecked"
                )

    def test_a_view_that_needs_a_copy_gets_a_reshape(self):
        t = torch.arange(160).view(32, 5).T
        step = {"op": "reshape", "sizes": [-1], "copy": False}
        case = {**PyTorch.case_of(t), "profile": "pytorch", "op": "view", "then": [step]}
        (fix,) = self.summary("check", "-", stdin=json_lines([case]), status=1)["fixes"]
        self.assertTrue(torch.equal(eval(fix["code"]), t.flatten()))


def field_of_records():
    return np.zeros(3, "f4,u1")["f0"]


def set_state(state):
    state.copy_(torch.Generator().get_state())
    torch.Generator().set_state(state)


class RealErrors(CommandTest):
    """Each message is made by causing its error."""

    def read(self, action, *arguments):
        with self.assertRaises(Exception) as raised:
            action(*arguments)
        error = raised.exception
        return self.summary(
            "check", "-", stdin=f"Traceback:\n{type(error).__name__}: {error}\n", status=1
        )

    def test_each_offered_code_makes_the_call_work(self):
        x = torch.zeros(4, 6)
        guards = torch._C._dynamo.guards
        for name, t, action in (
            ("view-needs-copy", x.T, lambda t: t.view(-1)),
            ("last-stride", x.T, lambda t: t.view(torch.int8)),
            ("last-stride", x[:2].T, torch.view_as_complex),
            ("writes-a-broadcast", x[:1].expand(4, 6), lambda t: t.add_(1)),
            ("source-overlaps", x[0, :-1], lambda t: x[0, 1:].copy_(t)),
            ("misaligned", x[:, :3].as_strided((4, 2), (3, 1)), torch.view_as_complex),
            ("misaligned", x.view(-1)[1:5], lambda t: t.view(torch.float64)),
            ("misaligned", x.view(-1)[1:5], lambda t: guards.assert_alignment(t, 16)),
            ("not-contiguous", torch.zeros(10112, dtype=torch.uint8)[::2], set_state),
            ("not-contiguous", np.zeros((3, 4)).T, lambda t: io.BytesIO().write(t.data)),
            ("negative-stride", np.zeros(4)[::-1], torch.from_numpy),
            ("odd-byte-stride", field_of_records(), torch.from_numpy),
            ("odd-byte-stride", field_of_records(), lambda t: t.__dlpack__()),
            ("last-stride", np.zeros((3, 4)).T, lambda t: t.view("u1")),
            ("not-row-major", np.zeros((3, 4)).T, np.frombuffer),
            ("view-needs-copy", np.zeros((3, 4)).T, lambda t: t.reshape(-1, copy=False)),
        ):
            result = self.read(action, t)
            self.assertEqual(result["message"], name)
            action(eval(result["fixes"][0]["code"]))

    def test_the_messages_of_export_and_compile_are_read(self):
        class Flatten(torch.nn.Module):
            def forward(self, t):
                return t.view(-1)

        @torch.library.custom_op("advice::twice", mutates_args=())
        def twice(t: torch.Tensor) -> torch.Tensor:
            return (2 * t).contiguous()

        twice.register_fake(torch.empty_like)
        x = torch.zeros(3, 4)
        compiled = torch.compile(torch.neg, backend="eager", dynamic=False)
        compiled(x.T.contiguous())
        guard = torch._C._dynamo.guards.assert_size_stride
        with torch._dynamo.config.patch(error_on_recompile=True):
            self.assertIn("the stride 3 in dim 0, and then got 1", self.read(compiled, x.T)["read"])
        for action, read in (
            (lambda: torch.export.export(Flatten(), (x.T,)), "cannot view the sizes [4, 3]"),
            (lambda: torch.library.opcheck(twice, (x.T,)), "(3, 1), and its fake function (1, 4)"),
            (
                lambda: torch.ops.aten._assert_tensor_metadata(x.T, stride=[3, 1]),
                "was exported with",
            ),
            (lambda: guard(x, (3, 4), (1, 3), "torch.ops.aten.mv.default"), "own aten::mv gave"),
        ):
            self.assertIn(read, self.read(action)["read"])

    def test_the_warning_of_data_parallel_is_read(self):
        script = """import torch, torch.distributed as dist
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
conv = torch.nn.Conv2d(2, 2, 3)
model = torch.nn.parallel.DistributedDataParallel(conv)
conv.to(memory_format=torch.channels_last)
model(torch.ones(1, 2, 4, 4)).sum().backward()"""
        log = output_of(
            [sys.executable, "-c", script], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
        )
        self.assertIn(
            "reorders this gradient", self.summary("check", "-", stdin=log)["hints"][0], log
        )

    def test_the_numbers_of_each_message_are_read(self):
        x = torch.zeros(4, 6)
        guard = torch._C._dynamo.guards.assert_size_stride
        for action, read in (
            (lambda: x.as_strided((4, 6), (6, 1), 5), "needs 116 bytes, as its storage has 96"),
            (lambda: x.as_strided((), (), 50), "needs 204 bytes"),
            (lambda: x.as_strided((4, 6), (-6, 1)), "the strides [-6, 1]"),
            (lambda: torch.empty(2**40, 2**41), f"the sizes [{2**40}, {2**41}], as"),
            (lambda: torch.empty_strided((2**40, 2), (2**41, 1)), f"with the strides [{2**41}, 1]"),
            (lambda: torch.empty(0, 2**40, 2**40, 2), "strides do not fit"),
            (lambda: x.expand(2**40, 2**40, 4, 6), "product does not fit"),
            (
                lambda: guard(x.T, (6, 4), (4, 1)),
                "stride 1 in place of 6 and 4, dim 1 has size 4 and stride 6",
            ),
            (lambda: x.to(memory_format=torch.channels_last), "does not have 4 dims"),
            (lambda: guard(x, (24,), (1,)), "another rank"),
            (lambda: np.ndarray((3, 4), "f4", bytes(10), strides=(16, 4)), "past their buffer"),
        ):
            self.assertIn(read, self.read(action)["read"])


class RealPrintouts(CommandTest):
    def assert_read(self, texts, case):
        for text in texts:
            with self.subTest(text):
                (result,) = self.results("check", "-", stdin=f"start\n{text}\ndone\n", status=1)
                self.assertEqual({key: result["case"].get(key) for key in case}, case)

    def test_pytorchs(self):
        x = torch.zeros(4, 6, dtype=torch.int16)[:, ::2]
        self.assert_read(
            [
                f"{x.shape} {x.stride()} {x.dtype}",
                f"{x.shape}\n{x.stride()}\n{x.dtype}",
                f"{x.dtype} {x.size()} {x.stride()}",
                f"{x.shape} {x.stride()} {x.device} {x.is_contiguous()} {x.dtype}",
                f"{x.shape} {x.stride()} {x.type()}",
                f"{x.shape=} {x.stride()=} {x.dtype=} {x.storage_offset()=}",
                f"input: {(x.shape, x.stride(), x.dtype)}",
                f"shape: {list(x.shape)}\nstride: {list(x.stride())}\ndtype: {x.dtype}",
                f">>> x.shape\n{x.shape}\n>>> x.stride()\n{x.stride()}\n>>> x.dtype\n{x.dtype}",
                f"In [4]: x.shape, x.stride(), x.dtype\nOut[4]: {(x.shape, x.stride(), x.dtype)}",
                str({"shape": x.shape, "stride": x.stride(), "dtype": x.dtype}),
            ],
            {"sizes": [4, 3], "strides": [6, 2], "dtype": "int16"},
        )

    def test_numpys(self):
        a = np.zeros((4, 6), "i2")[:, ::2]
        info = io.StringIO()
        np.info(a, output=info)
        self.assert_read(
            [
                f"{a.shape} {a.strides} {a.dtype}",
                f"{a.shape}\n{a.strides}\n{a.dtype}",
                f"{a.shape=} {a.strides=} {a.dtype=}",
                f">>> a.shape, a.strides, a.dtype\n{(a.shape, a.strides, a.dtype)}",
                f"shape {a.shape} strides {a.strides} dtype {a.dtype}\n{a.flags}",
                str(a.__array_interface__),
                pprint.pformat(a.__array_interface__),
                info.getvalue(),
            ],
            {"sizes": [4, 3], "strides": [6, 2], "dtype": "int16"},
        )

    def test_what_the_offered_lines_print(self):
        hint = self.call("check", "-", stdin="nothing to read", status=2).stderr
        lines = re.search(r"use (.*) in PyTorch, or (.*) in NumPy", hint).groups()
        for line, t, offset in zip(lines, (torch.zeros(3, 4)[1:], np.zeros((2, 4))), (4, None)):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                eval(line, {"t": t})
            result = self.summary("check", "-", stdin=printed.getvalue())
            self.assertEqual(
                (result["outcome"]["strides"], result["case"].get("storage_offset")),
                ([4, 1], offset),
            )

"""`check --source`, and the other ways to compare a model. Needs torch and executorch.

`scripts/test executorch` runs this. Some faults are planted in ExecuTorch's kernels.
"""

import inspect
import io
import os
import sys
import traceback
import zipfile
from pathlib import Path
from unittest import mock

import layoutcheck
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import (
    serialize_from_bundled_program_to_flatbuffer,
)
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.tensor import dim_order_from_stride
from support import MODELS, ROOT, CommandTest
from torch import nn
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_

os.environ["LAYOUTCHECK_PYTHON"] = sys.executable
PLANTED = f"--target=layoutcheck-executorch {ROOT}/build/executorch/libbad_commits.so"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(6, 6)
        self.conv = nn.Conv2d(3, 4, 3)

    def forward(self, x):
        x = self.linear(x).tanh()
        x = self.conv(x) * 2
        return x.flip(1)


class Steps(nn.Module):
    """The exporter records only the lines of functions that are called `forward`."""

    def __init__(self, function):
        super().__init__()
        self.function = function
        self.register_buffer("total", torch.zeros(2, 20))

    def forward(self, *inputs, **keywords):
        return self.function(self, *inputs, **keywords)


def lowered(exported, xnnpack=False, config=None):
    partitioner = [XnnpackPartitioner()] if xnnpack else None
    return to_edge_transform_and_lower(exported, partitioner=partitioner).to_executorch(config)


def save(model, *inputs, name="model", xnnpack=False, config=None, **options):
    exported = torch.export.export(model.eval(), inputs, **options)
    torch.export.save(exported, f"{name}.pt2")
    Path(f"{name}.pte").write_bytes(lowered(exported, xnnpack, config).buffer)


def rewrite(archive, record, change):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile("edited.pt2", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(record) else old.read(name))


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(i for i, line in enumerate(lines) if text in line)


class SourceTest(CommandTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        self.image = torch.randn(2, 3, 6, 6)

    def compared(self, name="model", *flags, status=0, planted=None):
        """The first result that is not right, or else the last."""
        with mock.patch.dict(os.environ, BAD_COMMIT=planted or ""):
            check = ["check", f"{name}.pte", f"--source={name}.pt2", *flags, PLANTED]
            lines = [line for line in self.results(*check, status=status) if "result" in line]
        found = next((line for line in lines if line["result"] != "right"), lines[-1])
        return {**found, "text": "\n".join(found["hints"])}

    def assert_verified(self, found, code):
        (fix,) = found["fixes"]
        self.assertTrue(fix["verified"])
        self.assertIn(code, fix["code"])


class SavedModels(SourceTest):
    def test_a_right_model_passes(self):
        for name, calls in (("q8-conv-cl", 4), ("state-rm", 4), ("dyn-slice", 7)):
            self.assertIn(f"{calls} calls gave", self.compared(MODELS / name)["text"])

    def test_a_wrong_one_has_its_line_and_a_verified_fix(self):
        for name, line, code in (
            ("q8-conv-softmax", 6, '"SoftmaxConfig"'),
            ("state-initial", 5, "InitializedMutableBufferPass"),
        ):
            found = self.compared(MODELS / name, status=1)
            self.assertEqual(found["source"]["line"], line)
            self.assertEqual("not a layout" in found["text"], name == "state-initial")
            self.assert_verified(found, code)

    def test_the_exporters_refusal_of_a_broadcast_is_read(self):
        with self.assertRaises(RuntimeError) as raised:
            dim_order_from_stride(torch.zeros(3).expand(2, 3).stride())
        log = "".join(traceback.format_exception(raised.exception))
        self.assertIn("a stride of 0", self.call("check", "-", stdin=log, status=1).stdout)

    def test_a_failure_below_the_bounds_has_its_line(self):
        found = self.compared(MODELS / "dyn-chunk", "--no-fix", status=1)
        self.assertIn("chunk", found["source"]["code"])
        self.assertIn("not a layout", found["text"])


class PlantedFaults(SourceTest):
    def test_the_first_wrong_node_is_named_in_every_report(self):
        save(Net(), self.image)
        with mock.patch.dict(os.environ, BAD_COMMIT="always-wrong"):
            check = ["check", "model.pte", "--source=model.pt2", "--no-fix", PLANTED]
            reports = self.reports(*check, status=1)
        line = line_of(Net.forward, "self.conv")
        self.assertIn(f'"line":{line},"code":"x = self.conv(x) * 2"', reports["json"])
        self.assertRegex(reports["github"], rf"file=[^,]*test_sources.py,line={line}")
        self.assertRegex(
            reports["markdown"], r'(?s)```mermaid.*conv2d.default"]:::wrong.*tanh.*row-major'
        )
        self.assertLessEqual(len(reports["text"].splitlines()), 25)
        for report in reports.values():
            self.assertIn("x = self.conv(x) * 2", report)
            self.assertIn("not a layout", report)

    def test_a_layout_that_the_model_makes_is_mended_by_a_clone(self):
        def forward(self, x):
            with torch.no_grad():
                x = x.clone(memory_format=torch.channels_last).exp()
                return x.sin()

        save(Steps(forward), self.image)
        found = self.compared(status=1, planted="refuses-sine")
        self.assertEqual(found["source"]["line"], line_of(forward, "sin"))
        self.assertRegex(
            found["text"], r"call .clone.* on what sin gets, in the model \(verified\)"
        )

    def test_the_lines_of_a_fix_mend_the_export_script(self):
        def forward(self, x, y):
            return (
                (x * y).sin() if self.takes_both else x.to(memory_format=torch.channels_last).sin()
            )

        for takes_both, words in ((True, "keyword_inputs"), (False, "aten.clone")):
            model, order = (
                Steps(forward),
                torch.channels_last if takes_both else torch.contiguous_format,
            )
            model.takes_both = takes_both
            inputs, keywords = (
                (self.image.to(memory_format=order),),
                {"y": self.image.clone(memory_format=order)},
            )
            save(model, *inputs, kwargs=keywords)
            found = self.compared(status=1, planted="refuses-sine")
            self.assert_verified(found, words)
            exported = torch.export.export(model, inputs, keywords)
            names = {"model": model, "inputs": inputs, "keyword_inputs": keywords}
            exec(found["fixes"][0]["code"], {**names, "torch": torch, "exported": exported})
            exported = torch.export.export(model, inputs, keywords) if takes_both else exported
            torch.export.save(exported, "model.pt2")
            Path("model.pte").write_bytes(lowered(exported).buffer)
            self.compared(planted="refuses-sine")

    def test_narrow_floats_pass_and_an_error_of_a_tenth_does_not(self):
        for dtype, planted in ((torch.float16, "float16-bias"), (torch.bfloat16, "bfloat16-tenth")):
            save(Net().to(dtype), self.image.to(dtype))
            self.compared()
            self.compared("model", "--no-fix", status=1, planted=planted)

    def test_a_wrong_buffer_fails_although_the_output_is_right(self):
        def forward(self, x):
            self.total.add_(x[:, :19].sigmoid().sum(1, keepdim=True))
            return x.neg()

        save(Steps(forward), torch.randn(2, 20))
        found = self.compared("model", "--no-fix", status=1, planted="vector-tail")
        self.assertIn("the buffer total differs", found["text"])

    def test_a_fix_is_untried_if_the_plain_export_is_right(self):
        exported = torch.export.export(Net(), (self.image,))
        torch.export.save(exported, "model.pt2")
        flip = exported.graph.output_node().prev
        flip.args = (flip.args[0], [2])
        exported.graph_module.recompile()
        Path("model.pte").write_bytes(lowered(exported).buffer)
        found = self.compared(status=1)
        self.assertIn("is right, so any fix is untried", found["text"])
        self.assertNotIn("source", found)


class WhatIsCompared(SourceTest):
    def test_written_inputs_numbers_branches_and_tied_dims(self):
        def forward(self, x, y, scale):
            y.mul_(scale)
            picked = torch.cond(x.mean() > 0, torch.sin, torch.cos, (x,))
            return {"sum": picked + y[::2], "none": None}

        rows = torch.export.Dim("rows", min=2, max=9)
        shapes = {"inputs": ({0: rows}, {0: 2 * rows}, None)}
        save(
            Steps(forward),
            torch.randn(4, 3),
            torch.ones(8, 3),
            2,
            xnnpack=True,
            dynamic_shapes=shapes,
        )
        self.assertIn("9 calls", self.compared()["text"])

    def test_values_and_indices_that_the_example_lacks(self):
        for example, right, wrong in (
            (torch.rand(9), lambda self, x: x.clamp(0, 6), lambda self, x: x.clamp(-1, 6)),
            (
                torch.zeros(3, dtype=torch.long),
                lambda self, i: self.table[i.clamp(max=99)],
                lambda self, i: self.table[i.clamp(max=18)],
            ),
        ):
            for name, function in (("model", wrong), ("right", right)):
                model = Steps(function)
                model.table = torch.arange(20.0)
                save(model, example, name=name)
            Path("right.pt2").replace("model.pt2")
            self.compared("model", "--no-fix", status=1)

    def against(self, right, wrong, example, status):
        """Compares the export of one function with the source of another."""
        save(Steps(wrong), example)
        torch.export.save(torch.export.export(Steps(right), (example,)), "model.pt2")
        return self.compared("model", "--no-fix", status=status)["text"]

    def test_near_numbers_in_the_wrong_places(self):
        def flipped(dim):
            return lambda self, x: (x / 50 + 1000 + 10 * x.max()).flip(dim)

        text = self.against(flipped(0), flipped(1), torch.rand(4, 4), status=1)
        self.assertIn("output 0 differs", text)

    def test_a_nan_for_an_infinity_is_no_pass(self):
        def masked(value):
            return lambda self, x: torch.where(x > 0, x, value)

        text = self.against(masked(-torch.inf), masked(torch.nan), torch.randn(8), status=3)
        self.assertIn("it is nan, and not -inf", text)

    def test_sizes_that_pytorch_refuses_are_named_and_others_are_tried(self):
        def only(rows):
            def forward(self, x):
                torch._assert_async(torch.isin(torch.ones_like(x[:, 0]).sum(), rows))
                return x.sin()

            shapes = {"inputs": ({0: torch.export.Dim("rows", min=2, max=35)},)}
            save(Steps(lambda self, x: x.sin()), torch.randn(16, 3), dynamic_shapes=shapes)
            source = torch.export.export(
                Steps(forward), (torch.randn(16, 3),), None, dynamic_shapes=shapes
            )
            torch.export.save(source, "model.pt2")

        only(torch.tensor([8.0, 16, 32]))
        self.assertIn("no result at the sizes [35, 3]", self.compared()["text"])
        only(torch.tensor([8.0, 16]))
        self.assertIn("no result at the sizes [35, 3]", self.compared(status=3)["text"])

    def test_weights_of_four_bits(self):
        model = nn.Sequential(nn.Linear(64, 16))
        quantize_(model, Int8DynamicActivationIntxWeightConfig(torch.int4, PerGroup(32)))
        program = torch.export.export(model, (torch.randn(3, 64),))
        layoutcheck.assert_export_matches(program, lowered(program, xnnpack=True))

    def test_a_method_with_no_source_is_no_pass(self):
        save(Net(), self.image)
        other = torch.export.export(nn.Tanh(), (torch.randn(2),))
        both = lowered({"forward": torch.export.load("model.pt2"), "other": other})
        Path("model.pte").write_bytes(both.buffer)
        self.assertEqual(self.compared(status=3)["method"], "other")

    def test_an_output_that_could_not_show_an_error_is_no_pass(self):
        save(Steps(lambda self, x: (x.tanh() - 2).relu()), self.image, xnnpack=True)
        self.assertIn("the same on every input", self.compared(status=3)["text"])

    def test_a_branch_that_no_call_takes_is_no_pass(self):
        def forward(self, x):
            return torch.cond(x.sum() > 1e6, torch.sigmoid, torch.tanh, (x,))

        save(Steps(forward), self.image, xnnpack=True)
        self.assertIn("other branch", self.compared(status=3)["text"])

    def test_a_backend_or_a_python_that_is_missing_is_no_pass(self):
        source = f"--source={MODELS}/softmax-rm.pt2"
        data = (MODELS / "softmax-rm.pte").read_bytes()
        Path("other.pte").write_bytes(data.replace(b"XnnpackBackend", b"CoreMLBackend2"))
        self.assertIn("CoreML", self.call("check", "other.pte", source, status=3).stdout)
        done = self.call("check", MODELS / "softmax-rm.pte", source, "--python=/none", status=3)
        self.assertIn("--python", done.stdout.splitlines()[-1])


class BadSources(SourceTest):
    def refusal(self, pte, source):
        return self.call("check", pte, "--source", source, "--no-fix", status=2).stderr

    def test_one_that_the_program_was_not_made_from(self):
        pte = MODELS / "softmax-rm.pte"
        self.assertIn("takes 1 tensor", self.refusal(pte, MODELS / "add-two-orders.pt2"))
        self.assertIn("input 0 is", self.refusal(pte, MODELS / "dyn-slice.pt2"))
        save(Net(), self.image, xnnpack=True)
        save(Net(), self.image, name="other")
        self.assertIn("weights that no export", self.refusal("model.pte", "other.pt2"))

    def test_one_that_would_run_code(self):
        class MakesAFolder:
            def __reduce__(self):
                return os.mkdir, ("ran",)

        pickled = io.BytesIO()
        torch.save(((MakesAFolder(),), {}), pickled)
        for record, change in (
            ("sample_inputs/model.pt", lambda old: pickled.getvalue()),
            ("model.json", lambda old: old.replace(b'"Symbol(', b"\"open('ran', 'w') and Symbol(")),
        ):
            rewrite(MODELS / "dyn-slice.pt2", record, change)
            self.assertIn("code", self.refusal(MODELS / "dyn-slice.pte", "edited.pt2"))
            self.assertFalse(Path("ran").exists())

    def test_one_that_is_missing_or_damaged(self):
        Path("cut.pt2").write_bytes((MODELS / "softmax-rm.pt2").read_bytes()[:3000])
        for source, cause in (("none.pt2", "No such file"), ("cut.pt2", "cut short")):
            self.assertIn(cause, self.refusal(MODELS / "softmax-rm.pte", source))


class OtherInputs(SourceTest):
    def test_an_exported_program_is_exported_or_compiled(self):
        source = MODELS / "add-two-orders.pt2"
        self.assertIn("--target", self.call("check", source, status=2).stderr)
        self.assertIn("(verified)", self.call("check", source, "--target=xnnpack", status=1).stdout)
        self.assertIn("Inductor", self.call("check", source, "--target=inductor").stdout)

    def test_a_bundle_is_held_to_its_own_outputs(self):
        self.call("check", MODELS / "flip.bpte", status=1)
        net = Net()
        program = lowered(torch.export.export(net, (self.image,)), xnnpack=True)
        expected = net(self.image).detach()
        for scale, status in ((1, 0), (1.5, 1)):
            suite = MethodTestSuite("forward", [MethodTestCase((self.image,), expected * scale)])
            bundle = BundledProgram(program, [suite])
            Path("net.bpte").write_bytes(serialize_from_bundled_program_to_flatbuffer(bundle))
            self.call("check", "net.bpte", status=status)

    def test_a_program_with_stack_traces_names_its_line_with_no_source(self):
        def forward(self, x):
            return x.flip(3)

        image = self.image.to(memory_format=torch.channels_last)
        save(Steps(forward), image, config=ExecutorchBackendConfig(emit_stacktrace=True))
        found = self.model_results(Path("model.pte").resolve(), status=1)["forward 0:0"]
        self.assertEqual(found["source"]["line"], line_of(forward, "flip"))
        self.assertFalse(any(fix["verified"] for fix in found["fixes"]))

    def test_the_python_function(self):
        exported = torch.export.export(Net(), (self.image,))
        program = lowered(exported, config=ExecutorchBackendConfig(external_constants=True))
        layoutcheck.assert_export_matches(exported, program)
        with self.assertRaisesRegex(layoutcheck.CannotCheckError, "was not made from"):
            layoutcheck.assert_export_matches(exported, (MODELS / "softmax-rm.pte").read_bytes())
        with self.assertRaisesRegex(layoutcheck.LayoutError, "model.py:5"):
            source = torch.export.load(MODELS / "add-two-orders.pt2")
            layoutcheck.assert_export_matches(source, MODELS / "add-two-orders.pte")

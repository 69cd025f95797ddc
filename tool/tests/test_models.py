"""What `check` says of programs and data files when there is no ExecuTorch adapter."""

from pathlib import Path
from unittest.mock import ANY
from xml.etree import ElementTree

from support import MODELS, CommandTest


class Programs(CommandTest):
    def test_each_tensor_of_each_method_is_named(self):
        names = [
            result["name"] for result in self.results("check", MODELS / "two-methods.pte", status=3)
        ]
        self.assertIn("add[1], input 1", names)
        self.assertIn("encode[1], output 0", names)

    def test_the_text_lists_tensors_only_when_asked(self):
        self.assertNotIn("accepted", self.call("check", MODELS / "pad.pte", status=3).stdout)
        self.assertIn(
            "forward[0]", self.call("check", MODELS / "pad.pte", "--tensors", status=3).stdout
        )

    def test_calls_and_the_whole_run_are_unchecked_which_is_no_pass(self):
        results = self.model_results("flip.pte", status=3)
        self.assertEqual(list(results), ["forward 0:0", "forward"])
        self.assertEqual({line["result"] for line in results.values()}, {"unchecked"})
        check = ["check", MODELS / "flip.pte"]
        self.assertIn("build-adapter", self.call(*check, status=3).stdout.splitlines()[-1])
        self.assertIn("build-adapter", self.call(*check, "--format=json", status=3).stderr)
        self.call(*check, "--strict", status=1)
        report = self.call(*check, "--allow-unchecked", "--format=junit").stdout
        self.assertEqual(ElementTree.fromstring(report)[0].get("skipped"), "2")

    def test_a_removed_view_is_wrong_at_the_instruction_that_reads_it(self):
        line = self.model_results("flatten.pte", status=1)["forward 0:1"]
        self.assertEqual((line["operator"], line["result"]), ("aten::tanh.out", "wrong"))
        for report in ("text", "junit", "github", "markdown"):
            done = self.call("check", MODELS / "flatten.pte", "--format", report, status=1)
            self.assertIn("is a view of value 1", done.stdout)

    def test_what_the_loader_refuses_is_refused(self):
        for file, cause in (("storage-offset.pte", "offset"), ("unbound.pte", "DYNAMIC_UNBOUND")):
            (line,) = self.model_results(file, status=1).values()
            self.assertEqual(line["result"], "refused")
            self.assertIn(cause, line["hints"][0])

    def test_a_file_that_is_cut_short_is_unreadable(self):
        for file in ("linear.pte", "external.ptd"):
            Path(file).write_bytes((MODELS / file).read_bytes()[:-1])
            self.assertIn("segment", self.call("check", file, status=2).stderr)
        self.call("check", MODELS / "external.pte", "--data=external.ptd", status=2)


class DataFiles(CommandTest):
    def test_a_layout_is_held_to_its_bytes(self):
        self.assertEqual(self.model_results("external.ptd")["p"]["result"], "right")
        line = self.model_results("oversized-view.ptd", status=1)["w"]
        self.assertRegex(line["hints"][0], "192 bytes .* takes 96")

    def test_a_weight_that_no_data_file_has_is_refused(self):
        results = self.model_results(
            "external.pte", "--data", MODELS / "oversized-view.ptd", status=1
        )
        self.assertIn("no data file has", results["forward"]["hints"][0])


class Inputs(CommandTest):
    def test_an_input_in_another_order_is_misplaced_unless_python_passes_it(self):
        flags = ["--sizes", "1x3x2x2", "--memory-format", "channels_last"]
        wrong = {"fits": False, "misplaced": 10, "first_misplaced": [0, 0, 0, 1]}
        self.assertEqual(self.fit("row-major.pte", *flags, status=1), wrong | {"unchecked": ANY})
        self.assertTrue(self.fit("row-major.pte", *flags, "--binding=python", status=3)["fits"])
        self.assertTrue(self.fit("channels-last.pte", *flags, status=3)["fits"])

    def test_the_method_and_input_are_chosen(self):
        self.assertTrue(
            self.fit("two-methods.pte", "--method=add", "--input=1", "--sizes=3", status=3)["fits"]
        )
        self.assertFalse(
            self.fit("two-methods.pte", "--method=encode", "--sizes=2,9", status=1)["fits"]
        )
        done = self.call("check", "--model", MODELS / "two-methods.pte", "--sizes=3", status=2)
        self.assertIn('"add", "encode"', done.stderr)

    def test_a_dynamic_input_is_unchecked_and_is_not_called_correct(self):
        check = ["check", "--model", MODELS / "dynamic-linear.pte", "--sizes=3,3"]
        text = self.call(*check, status=3).stdout
        self.assertIn("which of its dims are fixed", text)
        self.assertNotIn("correctly", text)
        self.call(*check, "--strict", status=1)


class OtherFiles(CommandTest):
    def test_a_model_in_another_format_is_named_and_not_read_as_a_log(self):
        Path("model.ONNX").write_text("sizes [2, 3] strides [1, 2]")
        Path("model.mlpackage").mkdir()
        for file, kind in (("model.ONNX", "an ONNX model"), ("model.mlpackage", "a Core ML model")):
            self.assertIn(kind, self.call("check", file, status=2).stderr)

    def test_a_source_or_a_target_that_nothing_uses_is_wrong_usage(self):
        self.call("check", "--sizes=2,3", "--source", MODELS / "softmax-rm.pt2", status=2)
        self.call("check", MODELS / "flip-row-major.pte", "--target=xnnpack", status=2)

    def test_a_bundle_that_is_cut_short_is_refused(self):
        Path("cut.bpte").write_bytes((MODELS / "flip.bpte").read_bytes()[:2000])
        self.assertIn("damaged", self.call("check", "cut.bpte", status=2).stderr)

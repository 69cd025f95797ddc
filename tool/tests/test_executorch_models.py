"""`check` on programs, with the real ExecuTorch. `scripts/test executorch` runs this."""

import os
from pathlib import Path

from support import MODELS, CommandTest

# The worst result of each program, as a run beside eager PyTorch shows it.
RESULTS = {
    "wrong": """flip pixel-unshuffle flatten gather.channels-last.portable
        dynamic-flatten.channels-last.portable branch-flip.channels-last.portable
        unsqueeze.channels-last.xnnpack flip-bf16 flip-large xnnpack-output-nhwc-silent
        conv-softmax-last conv-permute-softmax softmax-cl q8-conv-softmax conv1d-transposed
        linear-square-transposed add-two-orders""",
    "refused": """cat layer-norm transposed-relu tied-weight one-channel-xnnpack storage-offset
        unbound index-select.channels-last.portable mask.channels-last.portable
        xnnpack-output-nhwc conv-to-1ch-cl dyn-chunk""",
    "unchecked": """image-xnnpack transposed-xnnpack external dyn-sum unplanned-buffer
        conv-softmax-undelegated conv-flatten-softmax conv-softmax-channel softmax-rm
        conv1d-transposed-cloned relu-transposed q8-conv-cl dyn-slice""",
    "right": """flip-row-major pad mean dynamic dynamic-linear two-methods linear pad-inf
        gelu-transposed classifier.channels-last.portable dynamic-conv.channels-last.portable
        branch.channels-last.portable flip.channels-last.portable.advice-clone""",
}


def edited(file, old, new):
    Path(file).write_bytes((MODELS / file).read_bytes().replace(old, new))
    return Path(file).resolve()


class Programs(CommandTest):
    def test_each_gets_the_result_of_its_real_run(self):
        for expected, names in RESULTS.items():
            for name in names.split():
                with self.subTest(name):
                    status = {"right": 0, "unchecked": 3}.get(expected, 1)
                    lines = self.model_results(f"{name}.pte", status=status).values()
                    results = {"right", *(line["result"] for line in lines)}
                    self.assertEqual(next(each for each in RESULTS if each in results), expected)

    def test_it_goes_on_past_a_failure_and_names_the_tensor_to_mend(self):
        results = self.model_results("tied-weight.pte", status=1)
        self.assertEqual([line["result"] for line in results.values()], ["refused", "refused"])
        self.assertIn("store its weight row-major", results["forward 0:0"]["hints"][1])

    def test_the_summary_names_the_version_and_external_weights_are_loaded(self):
        check = ["check", MODELS / "external.pte", "--data", MODELS / "external.ptd", "--strict"]
        self.assertRegex(self.call(*check).stdout, r"with ExecuTorch \d.*1 of 1 method ran whole")

    def test_every_report_names_the_kernel_library(self):
        self.assert_every_report_says("optimized kernels", "check", MODELS / "gelu-transposed.pte")
        run = ["fuzz", "--target=executorch", "--ops=call", "--operators=relu", "--cases=320"]
        self.assert_every_report_says("optimized kernels", *run)

    def test_a_delegate_is_no_pass_and_the_last_line_says_what_would_decide_it(self):
        check = ["check", MODELS / "softmax-rm.pte"]
        self.assertIn("with PyTorch's", self.call(*check, status=3).stdout.splitlines()[-1])
        self.call(*check, "--allow-unchecked")
        self.call(*check, "--strict", status=1)
        self.call("check", MODELS / "flip.pte", "--allow-unchecked", status=1)

    def test_a_fault_in_a_delegate_has_a_cause_and_a_fix(self):
        for name, cause, fix in (
            ("conv-softmax-last", "[2, 4, 4, 5]. The delegate holds", 'not in {"SoftmaxConfig"}'),
            ("add-two-orders", "value 1, float32[4, 4] in order [1, 0]", "on value 1 before"),
            ("conv-to-1ch-cl", "is an output that the delegate writes", "makes that output"),
        ):
            hints = "\n".join(self.model_results(f"{name}.pte", status=1)["forward 0:0"]["hints"])
            self.assertIn(cause, hints)
            self.assertIn(fix, hints)

    def test_a_delegates_graph_needs_no_run_and_one_of_an_unknown_version_is_unchecked(self):
        self.model_results("softmax-cl.pte", "--no-run", status=1)
        self.model_results(edited("softmax-cl.pte", b"XN01", b"XN99"), "--no-run", status=3)

    def test_an_operator_or_backend_that_the_runtime_lacks_is_unchecked(self):
        for file, old, new in (
            ("flip.pte", b"aten::flip", b"mine::flip"),
            ("image-xnnpack.pte", b"XnnpackBackend", b"UnknownBackend"),
        ):
            results = self.model_results(edited(file, old, new), status=3)
            self.assertEqual({line["result"] for line in results.values()}, {"unchecked"})
            self.assertIn(new.decode(), results["forward"]["hints"][0])

    def test_a_run_past_its_memory_or_time_is_unchecked(self):
        for file, flag in (
            ("large-plan.pte", "--run-memory=100"),
            ("large-plan.pte", "--run-time=0.01s"),
            ("pad.pte", "--no-run"),
        ):
            done = self.call("check", MODELS / file, flag, status=3)
            self.assertIn(flag.partition("=")[0], done.stdout.splitlines()[-1])

    def test_a_runtime_that_dies_is_a_crash_of_the_method(self):
        adapter = Path("layoutcheck-executorch")
        adapter.write_text(
            "#!/bin/sh\n[ $# -gt 0 ] && kill -SEGV $$\nexec layoutcheck-executorch\n"
        )
        adapter.chmod(0o755)
        results = self.model_results("pad.pte", "--target=./layoutcheck-executorch", status=1)
        self.assertEqual(results["forward"]["result"], "crash")

    def test_any_file_name_reaches_the_runtime(self):
        name = Path.cwd() / os.fsdecode(b"it's $(x) \xff.pte")
        name.symlink_to(MODELS / "pad.pte")
        self.assertEqual(self.model_results(name, "--strict")["forward 0:0"]["result"], "right")


class Inputs(CommandTest):
    def test_an_input_fails_when_its_method_does(self):
        flags = ["--sizes=2,3,4,4", "--memory-format=channels_last"]
        self.assertEqual(self.fit("pad.pte", *flags), {"fits": True})
        self.assertEqual(self.fit("flip.pte", *flags, status=1), {"fits": False})

    def test_the_runtime_says_which_sizes_a_dynamic_input_takes(self):
        self.assertTrue(self.fit("dynamic.pte", "--sizes=16,2", status=3)["fits"])
        self.assertEqual(self.fit("dynamic-linear.pte", "--sizes=3,4"), {"fits": True})
        self.assertFalse(self.fit("dynamic-linear.pte", "--sizes=3,3", status=1)["fits"])

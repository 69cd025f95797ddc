"""`check` on programs, with the real ExecuTorch. `scripts/test executorch` runs this."""

import os
from pathlib import Path

from support import MODELS, CommandTest

# The worst result of each program, as a run beside eager PyTorch shows it.
RESULTS = {
    "wrong": """flip pixel-unshuffle flatten gather.channels-last.portable
        dynamic-flatten.channels-last.portable branch-flip.channels-last.portable
        unsqueeze.channels-last.xnnpack""",
    "refused": """cat layer-norm transposed-relu tied-weight one-channel-xnnpack storage-offset
        unbound index-select.channels-last.portable mask.channels-last.portable""",
    "unchecked": "image-xnnpack transposed-xnnpack external",
    "right": """flip-row-major pad mean dynamic dynamic-linear two-methods linear
        classifier.channels-last.portable dynamic-conv.channels-last.portable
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
                    status = int(expected in ("wrong", "refused"))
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

    def test_an_operator_or_backend_that_the_runtime_lacks_is_unchecked(self):
        for file, old, new in (
            ("flip.pte", b"aten::flip", b"mine::flip"),
            ("image-xnnpack.pte", b"XnnpackBackend", b"UnknownBackend"),
        ):
            results = self.model_results(edited(file, old, new))
            self.assertEqual({line["result"] for line in results.values()}, {"unchecked"})
            self.assertIn(new.decode(), results["forward"]["hints"][0])

    def test_a_run_past_its_memory_or_time_is_unchecked(self):
        large = "large-plan.pte"
        self.assertIn(
            "--run-memory", self.model_results(large, "--run-memory=100")["forward"]["hints"][0]
        )
        self.assertIn(
            "--run-time", self.model_results(large, "--run-time=0.01s")["forward"]["hints"][0]
        )
        self.assertEqual(
            self.model_results("one-channel-xnnpack.pte", "--no-run")["forward"]["result"],
            "unchecked",
        )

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
        self.assertTrue(self.fit("dynamic.pte", "--sizes=16,2")["fits"])
        self.assertEqual(self.fit("dynamic-linear.pte", "--sizes=3,4"), {"fits": True})
        self.assertFalse(self.fit("dynamic-linear.pte", "--sizes=3,3", status=1)["fits"])

"""A CI job with the shipped baseline fails on each bad commit to ExecuTorch's kernels."""

import math
import os
from pathlib import Path

from support import ROOT, CommandTest

LIBRARY = ROOT / "build/executorch/libbad_commits.so"
KNOWN = ROOT / "corpus/known/executorch-operators"

# The end of a signature that each commit of fuzz/adapters/executorch/bad_commits.cpp must give.
ALWAYS = {
    "always-wrong": "convolution.out-wrong-elements-row-major",
    "always-segv": "relu.out-crash-row-major",
    "always-overrun": "relu.out-writes-outside-row-major",
    "refuse-all": "convolution.out-refuses-regression",
    "bfloat16-tenth": "convolution.out-wrong-elements-row-major",
    "float16-bias": "addmm.out-wrong-elements-row-major",
    "last-digit": "cat.out-wrong-elements-row-major",
    "drops-int64": "abs.out-refuses-regression",
    "zeroes-its-input": "sqrt.out-changes-input-row-major",
    "vector-tail": "sigmoid.out-wrong-elements-row-major",
    "refuse": "convolution.out-refuses-regression",
    "second": "add.out-wrong-elements-regression",
    "second-small": "mul.out-wrong-elements-regression",
    "refuses-sine": "sin.out-refuses-regression",
    "swaps-two": "hardtanh.out-wrong-elements",
    "not-a-number": "leaky_relu.out-wrong-elements",
    "overruns": "cos.out-writes-outside",
    "keyed": "tanh.out-wrong-elements",
}
SOMETIMES = {
    "cache": "relu.out-wrong-elements-intermittent",
    "race": "relu.out-wrong-elements-intermittent",
    "segv-later": "relu.out-crash-intermittent",
    "counter-behind-known": "gelu.out-wrong-elements-intermittent",
    "refuses-by-chance": "relu.out-refuses-intermittent",
}


def target(commit):
    return f"--target=BAD_COMMIT={commit} exec layoutcheck-executorch {LIBRARY}"


class BadCommits(CommandTest):
    def job(self, commit, *flags, status=1):
        run = ["fuzz", "--ops=call", "--seed=1", "--cases=50000", "--known", KNOWN]
        summary = self.summary(*run, target(commit), *flags, status=status)
        return {each["signature"].removeprefix("aten."): each for each in summary["findings"]}

    def test_the_library_alone_breaks_nothing(self):
        self.assertEqual(self.job("none", status=0), {})

    def test_each_fails_the_job_in_its_own_operator(self):
        for commit, signature in ALWAYS.items():
            with self.subTest(commit):
                found = self.job(commit)
                self.assertIn(signature, found)
                self.assertEqual({name.split("-")[0] for name in found}, {signature.split("-")[0]})

    def test_one_that_needs_chance_or_earlier_calls_is_saved_with_a_sequence_that_shows_it(self):
        for commit, signature in SOMETIMES.items():
            with self.subTest(commit):
                finding = self.job(commit, f"--findings={commit}")[signature]
                self.assertLess(finding["count"], finding["out_of"])
                self.assertLess(len(finding["after"]), 60)
                self.call("replay", finding["file"], target(commit), status=1)
                self.call("replay", finding["file"], target("none"))

    def test_damage_to_the_heap_fails_the_job(self):
        # Which later call dies of it depends on the C library's heap.
        self.assertTrue(any("-crash" in name for name in self.job("heap")))

    def test_a_fault_of_one_dtype_in_one_layout_is_found_by_fuzzing(self):
        found = self.job("bfloat16-tenth-channels-last", "--operators=convolution")
        self.assertEqual(list(found), ["convolution.out-wrong-elements"])

    def test_faults_that_need_real_sizes_values_or_memory_are_found_and_reproduced(self):
        faults = {
            "index-in-16-bits": "cos.out-wrong-elements",
            "last-threads-chunk": "tanh.out-wrong-elements",
            "inner-block-of-256": "mm.out-wrong-elements-row-major",
            "pointwise-convolution": "convolution.out-wrong-elements",
            "select-drops-nan": "leaky_relu.out-wrong-elements",
            "whole-last-vector": "floor.out-reads-outside",
        }
        operators = ",".join(signature.split("-")[0] for signature in faults.values())
        found = self.job(",".join(faults), f"--operators={operators}")
        self.assertLessEqual(set(faults.values()), found.keys())
        sizes = found["cos.out-wrong-elements"]["case"]["args"][0]["sizes"]
        self.assertIn(math.prod(sizes), range(2**16, 2**17))
        self.assertEqual(found["tanh.out-wrong-elements"]["case"]["threads"], 2)

    def test_a_kernel_that_always_hangs_is_a_finding(self):
        run = ["fuzz", "--ops=call", "--operators=relu", "--cases=32", "--seed=1", "--timeout=0.5s"]
        (finding,) = self.summary(*run, target("always-hang"), status=1)["findings"]
        self.assertEqual(finding["signature"], "aten.relu.out-hang-row-major")

    def test_a_kernel_that_is_wrong_row_major_can_be_accepted(self):
        run = ["fuzz", "--ops=call", "--operators=sigmoid", "--cases=3000", target("vector-tail")]
        self.call(*run, "--seed=1", "--findings=known", status=1)
        self.assertIn("passing.jsonl", os.listdir("known"))
        self.assertTrue(Path("known/aten.sigmoid.out-wrong-elements-row-major.json").exists())
        self.assertEqual(self.summary(*run, "--seed=2", "--known=known")["warnings"], [])

"""The adapter for the aoti_torch_* interface, on LibTorch's own library, which is its control."""

import os
import shutil
from pathlib import Path
from unittest import mock

from support import CommandTest, json_lines

LIBTORCH = f"aoti:{os.environ['LIBTORCH']}/lib/libtorch_cpu.so"
STAND_IN = f"aoti:{Path(shutil.which('layoutcheck')).with_name('libaoti_stand_in.so')}"
RUN = ["fuzz", "--seed=1", "--min-compared=digest=50%"]


class Aoti(CommandTest):
    def test_libtorchs_library_has_no_finding(self):
        self.assertGreater(self.summary(*RUN, "--cases=50000", "--target", LIBTORCH)["rejected"], 0)

    def test_each_call_of_the_interface_is_compared(self):
        steps = [{"op": "clone"}, {"op": "clone_strided"}, {"op": "copy", "strides": [1, 3]}]
        steps.append({"op": "as_strided", "sizes": [2], "strides": [2], "offset_increment": 1})
        cases = [
            {"op": op, "sizes": [2, 2], "strides": [4, 1], "then": [step]}
            for op in ("from_blob", "empty")
            for step in steps
        ]
        summary = self.summary("replay", "-", "--target", LIBTORCH, stdin=json_lines(cases))
        self.assertEqual(summary["compared"]["digest"], len(cases))

    def test_a_negative_stride_is_a_refusal_whether_libtorch_aborts_or_not(self):
        case = ["--op=view", "--sizes=2", "--strides=-1", "--storage-offset=1"]
        outcome = self.summary("check", *case, "--target", LIBTORCH, status=1)["outcome"]
        self.assertRegex(outcome["reason"], "it aborts|it returns error")

    def test_tensors_on_a_device_are_never_read_from_the_host(self):
        self.call(*RUN, "--cases=10000", "--target", STAND_IN, "--device=cuda")

    def replay_with_fault(self, fault, steps):
        cases = [{"op": "empty", "sizes": [4], "then": steps}, {"op": "empty", "sizes": [5]}]
        with mock.patch.dict(os.environ, STAND_IN_FAULT=fault):
            run = ["replay", "-", "--target", STAND_IN, "--device=cuda"]
            return self.summary(*run, stdin=json_lines(cases), status=1)

    def test_an_unwritten_clone_is_found_in_a_block_that_held_the_right_elements(self):
        steps = [{"op": "copy", "strides": [1]}, {"op": "clone"}]
        (finding,) = self.replay_with_fault("lazy", steps)["findings"]
        self.assertEqual(finding["signature"], "clone-wrong-elements")

    def test_an_error_that_lasts_is_a_crash_of_its_own_case_alone(self):
        for fault, signature in {"fatal": "clone-crash", "picky": "clone-rejects"}.items():
            summary = self.replay_with_fault(fault, [{"op": "clone"}])
            (finding,) = summary["findings"]
            self.assertEqual((finding["signature"], finding["count"]), (signature, 1))
            self.assertEqual(summary["accepted"], 1)

    def test_a_tensor_on_the_wrong_device_is_a_finding(self):
        done = self.call("check", "--op=empty", "--sizes=2", "--target", STAND_IN, status=1)
        self.assertIn("is on another device", done.stdout)

    def test_a_library_that_cannot_be_used_is_named_with_the_cause(self):
        for cause, arguments in {
            "missing.so: cannot open": ["aoti:missing.so"],
            "has no aoti_torch_": ["aoti:libm.so.6"],
            "cannot make a tensor on cuda": [LIBTORCH, "--device=cuda"],
            "executorch package": ["slimtensor"],
        }.items():
            self.assertIn(cause, self.call("fuzz", "--target", *arguments, status=3).stderr)

    def test_a_step_that_the_interface_lacks_is_wrong_usage(self):
        self.call("fuzz", "--target", LIBTORCH, "--ops=permute", status=2)

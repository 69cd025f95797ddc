"""The CUDA device, on the stand-in for the CUDA runtime in core/device/stand_in."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from support import ROOT, CommandTest, json_lines

RUN = ["roundtrip", "--seed=1", "--cases=300"]


class StandIn(CommandTest):
    program = "layoutcheck-stand-in-cuda"

    def given(self, **settings):
        names = {f"STAND_IN_{name.upper()}": str(value) for name, value in settings.items()}
        return mock.patch.dict(os.environ, names)

    def test_round_trips_are_clean(self):
        summary = self.summary(*RUN)
        self.assertEqual((summary["cases"], summary["leaks"]), (300, 0))

    def test_an_error_that_lasts_stops_the_run_at_its_case(self):
        sizes = ([2], [2, 3], [2, 3, 4], [5], [6])
        cases = json_lines({"op": "from_blob", "sizes": each} for each in sizes)
        with self.given(kernel_error=700):
            for run in (RUN, ["roundtrip", "-"]):
                (finding,) = self.summary(*run, stdin=cases, status=1)["findings"]
                self.assertIn("CUDA error 700", finding["message"])
                self.assertEqual(finding["count"], 1)
        self.assertEqual(finding["case"]["sizes"], [2, 3, 4])

    def test_an_unwritten_output_is_found_in_a_block_that_held_the_right_bytes(self):
        with self.given(lazy_kernel=1):
            case = json_lines([{"op": "from_blob", "sizes": [2, 3]}])
            (finding,) = self.summary("roundtrip", "-", stdin=case, status=1)["findings"]
        self.assertIn("wrong-elements", finding["signature"])

    def test_ctest_fails_operators_on_a_gpu_that_libtorch_cannot_use(self):
        command = ["sh", "-c", os.environ["GPU_OPERATORS"], self.program]
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, env=hidden, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 3)
        self.assertIn("LibTorch was built without CUDA, or finds no GPU", done.stderr)
        self.assertNotRegex(done.stdout + done.stderr, os.environ["LAYOUTCHECK_NO_GPU"])

    def test_only_the_named_gpu_is_touched(self):
        for gpu in (0, 1, 3):
            with self.given(gpus=4, free_gpu=gpu):
                self.assertIn(f"cuda:{gpu}", self.summary(*RUN, f"--device=cuda:{gpu}")["device"])

    def test_a_kernel_that_cannot_launch_or_a_full_gpu_is_3_and_no_finding(self):
        for code, settings in (
            (209, {"kernel_error": 209}),
            (222, {"kernel_error": 222}),
            (2, {"memory": 8}),
        ):
            with self.given(**settings):
                summary = self.summary(*RUN, status=3)
            self.assertIn(f"CUDA error {code}:", summary["error"])
            self.assertEqual(summary["findings"], [])

    def test_ctest_skips_only_when_there_is_no_gpu(self):
        skipped = os.environ["LAYOUTCHECK_NO_GPU"]
        with self.given(gpus=0):
            self.assertRegex(self.call(*RUN, status=3).stderr, skipped)
        for settings in ({"free_gpu": 1}, {"kernel_error": 209}, {"memory": 0}):
            with self.given(**settings):
                done = self.call(*RUN, status=3)
            self.assertNotRegex(done.stdout + done.stderr, skipped)


class GpuTestReport(CommandTest):
    """`scripts/gpu-test`, with a script in the place of compute-sanitizer."""

    def report_with(self, sanitizer):
        self.enterContext(mock.patch.object(sys, "path", [str(ROOT / "scripts/gpu"), *sys.path]))
        from steps import Report, Step
        from suite import sanitizer_step

        if sanitizer:
            Path("compute-sanitizer").write_text(f"#!/bin/sh\n{sanitizer}\n")
            Path("compute-sanitizer").chmod(0o755)
        report = Report(Path("report.md"), "# Test")
        with mock.patch.dict(os.environ, PATH=os.getcwd()), mock.patch("builtins.print"):
            report.run(sanitizer_step("layoutcheck"))
            report.run(Step("next", ["/bin/echo", "```"]))
            self.assertIn("did not finish", Path("report.md").read_text())
            status = report.finish()
        text = Path("report.md").read_text()
        self.assertIn("| next | passed |", text)
        self.assertIn("\n```\n`````\n", text)
        return status, text

    def test_a_sanitizer_that_is_missing_or_refuses_the_device_is_left_out(self):
        for script, cause in (
            (None, "is not on PATH"),
            ("echo '========= Error: Device not supported'; exit 1", "Device not supported"),
        ):
            status, text = self.report_with(script)
            self.assertEqual(status, 0)
            self.assertRegex(text, rf"(?s)compute-sanitizer \| left out .*{cause}")

    def test_an_error_that_the_sanitizer_finds_fails_the_run(self):
        status, text = self.report_with("echo '========= Invalid __global__ write'; exit 1")
        self.assertEqual(status, 1)
        self.assertIn("compute-sanitizer | FAILED", text)

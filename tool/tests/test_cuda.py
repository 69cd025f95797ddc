"""The CUDA device, on the stand-in for the CUDA runtime in core/device/stand_in."""

import os
from unittest import mock

from support import CommandTest, json_lines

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

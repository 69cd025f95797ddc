"""The real SlimTensor. `scripts/test executorch` installs it and runs this."""

import json
import os
import sys

from support import ROOT, CommandTest, output_of

KNOWN = ROOT / "corpus/known/slimtensor"
DEFECTS = {file.stem for file in KNOWN.glob("*.json")}
LIBRARY = f"{os.environ['LAYOUTCHECK_EXECUTORCH']}/backends/cuda/libaoti_cuda_shims.so"


class SlimTensor(CommandTest):
    def test_the_known_defects_are_found_unaided_and_no_others(self):
        run = ["fuzz", "--target=slimtensor", "--seed=1", "--cases=15000", "--known", KNOWN]
        self.assertGreater(len(self.summary(*run)["known"]), 8)

    def test_a_library_that_refuses_negative_strides_passes_their_findings(self):
        replay = ["replay", KNOWN, "--target=slimtensor", "--findings=found"]
        findings = self.summary(*replay, status=1)["findings"]
        negative = [
            each["file"] for each in findings if '"strides": [-' in json.dumps(each["case"])
        ]
        self.assertGreater(len(negative), 2)
        summary = self.summary("replay", *negative)
        self.assertEqual((summary["rejected"], summary["findings"]), (len(negative), []))
        self.assertEqual(self.summary("replay", "found")["compared"]["verdict"], len(findings))

    def test_each_still_fails_and_shows_without_layoutcheck(self):
        findings = self.summary("replay", KNOWN, "--target=slimtensor", status=1)["findings"]
        signatures = {name.removesuffix("-2") for name in DEFECTS}
        self.assertEqual({finding["signature"] for finding in findings}, signatures)
        self.assertEqual(sum(finding["count"] for finding in findings), len(DEFECTS))
        for name in DEFECTS:
            printed = output_of([sys.executable, KNOWN / "reproduce.py", LIBRARY, name])
            self.assertRegex(printed, r"got (.+), expected (?!\1\n)|storage_offset must be non-neg")

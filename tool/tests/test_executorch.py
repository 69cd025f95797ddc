"""The adapter, on the real ExecuTorch. `scripts/test executorch` builds it and runs this."""

import os
import subprocess

from support import ROOT, CommandTest, json_lines

ADAPTER = "layoutcheck-executorch"
KNOWN = ROOT / "corpus/known/executorch"
DEFECTS = {file.stem for file in KNOWN.iterdir()}
RUN = ["fuzz", "--profile=portable", "--seed=1", "--cases=500000"]


def signatures(findings):
    return {finding["signature"] for finding in findings}


class ExecuTorch(CommandTest):
    def test_the_known_defects_are_found_unaided_and_no_others(self):
        self.assertEqual(
            signatures(self.summary(*RUN, "--target", ADAPTER, status=1)["findings"]), DEFECTS
        )

    def test_each_known_defect_still_fails_and_is_in_the_manual(self):
        self.assertEqual(self.summary(*RUN, "--target", ADAPTER, "--known", KNOWN)["fixed"], [])
        page = (ROOT / "docs/executorch.md").read_text()
        self.assertEqual([name for name in DEFECTS if f"`{name}`" not in page], [])

    def test_core_departs_from_it_only_by_refusing_those(self):
        departures = self.summary(*RUN, "--against", ADAPTER, status=1)["findings"]
        self.assertEqual(
            signatures(departures), {name.replace("accepts", "rejects") for name in DEFECTS}
        )

    def test_aborts_are_rejections_in_bounded_memory(self):
        def peak_kib(count):
            case = {"op": "from_bytes", "sizes": [3], "buffer_bytes": 10_000}
            with open("cases", "w+") as cases, open("outcomes", "w+") as outcomes:
                cases.write(json_lines([case] * count))
                cases.seek(0)
                adapter = subprocess.Popen([ADAPTER], stdin=cases, stdout=outcomes)
                _, adapter.returncode, usage = os.wait4(adapter.pid, 0)
                outcomes.seek(0)
                self.assertEqual(outcomes.read().count('"reject"'), count)
            return usage.ru_maxrss

        # A leak of each buffer would be 200 MB.
        self.assertLess(peak_kib(20_000), peak_kib(10) + 50_000)

"""Profile pytorch, with the real PyTorch and NumPy."""

import re
import subprocess
import sys

import torch
from support import ROOT, CommandTest, json_lines, python_command

RUN = ["fuzz", "--profile=pytorch", "--seed=1", "--cases=20000"]
NUMPY_BUGS = {
    "permute-accepts": "import numpy as np; np.zeros((2, 3)).transpose([2**32 + 1, 0])",
    "as_strided-crash": 'import numpy as np; np.ndarray([2], "u1", bytes(1), 0, [2**63 - 1])',
}


class ExampleTargets(CommandTest):
    def fuzz(self, library, status):
        script = ROOT / "fuzz/adapters" / library / "target.py"
        self.assertLess(len(script.read_text().splitlines()), 60)
        summary = self.summary(*RUN, "--target", python_command(script), status=status)
        self.assertGreater(summary["accepted"] + summary["rejected"], 14_000)
        return summary

    def test_pytorch_agrees_with_the_reference(self):
        self.assertEqual(sum(self.fuzz("pytorch", 0)["differences"].values()), 0)

    def test_numpy_takes_more_than_pytorch_and_shows_only_its_own_bugs(self):
        summary = self.fuzz("numpy", 1)
        self.assertGreater(summary["differences"]["beyond-pytorch"], 200)
        self.assertLessEqual({each["signature"] for each in summary["findings"]}, set(NUMPY_BUGS))
        target = python_command(ROOT / "fuzz/adapters/numpy/target.py")
        known = self.summary("replay", ROOT / "corpus/known/numpy", "--target", target, status=1)
        self.assertEqual({each["signature"] for each in known["findings"]}, set(NUMPY_BUGS))
        for reproducer in NUMPY_BUGS.values():  # NumPy should refuse each.
            subprocess.run([sys.executable, "-c", reproducer], check=True)


class Reports(CommandTest):
    def test_a_clone_of_a_broadcast_shows_pytorchs_own_strides(self):
        case = {"op": "view", "sizes": [2, 3], "strides": [0, 1], "then": [{"op": "clone"}]}
        result = self.summary("check", "-", stdin=json_lines([case]))
        self.assertEqual(result["outcome"]["strides"], [1, 2])
        self.assertEqual(result["pytorch"]["strides"], [3, 1])
        self.assertEqual(result["class"], "clone-order")

    def test_core_says_what_it_takes(self):
        done = self.call("check", "--sizes=2", "--profile=pytorch", status=3)
        self.assertIn('"view"', done.stdout)
        self.call("check", "--sizes=2", "--strides=0", "--op=view", "--profile=pytorch")

    def test_the_python_lines_of_a_finding_give_pytorchs_outcome(self):
        cases = self.lines("gen", "--profile=pytorch", "--seed=1", "--cases=600")
        small = [case for case in cases if not re.search(r'\d{4}|"q|cuda', json_lines([case]))]
        accepts = """sed -u 's/.*/{"verdict": "accept", "numel": -1}/'"""
        results = self.results("check", "-", "--target", accepts, stdin=json_lines(small), status=1)
        wrong = json_lines({**case, "expect": {"numel": -1}} for case in small)
        report = self.call("replay", "-", "--verbose", stdin=wrong, status=1).stdout
        pytorch = {json_lines([each["case"]]).replace(" ", ""): each["pytorch"] for each in results}
        shown = re.findall(r"(?s)  case +(\S+\n).*?  PyTorch +(.*?)\n\n", report)
        self.assertGreater(len(shown), 300)
        for case, lines in shown:
            names = {"torch": torch}
            try:
                exec(re.sub(r"\n +", "\n", lines), names)
                t = names["t"]
                got = {"sizes": list(t.shape), "strides": list(t.stride()), "numel": t.numel()}
                got |= {"verdict": "accept", "storage_offset": t.storage_offset()}
            except (RuntimeError, IndexError, ValueError):
                got = {"verdict": "reject", "step": pytorch[case].get("step")}
            self.assertEqual(got, pytorch[case], lines)

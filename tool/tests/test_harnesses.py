"""The libFuzzer harnesses, briefly, with a fixed seed and run count."""

import os
import re
import subprocess

from support import ROOT, CommandTest, python_command


class Harnesses(CommandTest):
    def fuzz(self, name, runs, **environment):
        subprocess.run([ROOT / "scripts/harness-seeds", name, "seeds"], check=True)
        command = [f"{name}_fuzzer", "-seed=1", f"-runs={runs}", "-max_len=4096", "seeds"]
        options = {"capture_output": True, "text": True, "errors": "replace"}
        return subprocess.run(command, env=os.environ | environment, check=False, **options)

    def assert_runs_clean(self, name, runs, **environment):
        done = self.fuzz(name, runs, **environment)
        self.assertEqual(done.returncode, 0, done.stderr[-3000:])
        # libFuzzer may go a few runs past the count.
        self.assertGreaterEqual(int(re.search(r"Done (\d+) runs", done.stderr)[1]), runs)

    def test_each_runs_clean(self):
        for name, runs in (("differential", 50_000), ("core", 50_000), ("readers", 20_000)):
            self.assert_runs_clean(name, runs)

    def test_operator_calls_run_clean_on_a_sound_kernel_and_fail_on_a_faulty_one(self):
        self.assert_runs_clean("operators", 2000, LAYOUTCHECK_OPERATORS="neg")
        faulty = python_command(ROOT / "tool/tests/kernel_target.py", "reads-row-major")
        done = self.fuzz("operators", 2000, LAYOUTCHECK_TARGET=faulty, LAYOUTCHECK_OPERATORS="neg")
        self.assertIn("Assertion failure: aten.neg.out-wrong-elements", done.stderr)
        (artifact,) = (name for name in os.listdir() if name.startswith("crash-"))
        self.call("replay", artifact, "--target", faulty, status=1)

    def test_a_failure_prints_its_signature_and_leaves_a_case_file(self):
        done = self.fuzz("differential", 50_000, LAYOUTCHECK_TARGET="legacy")
        self.assertRegex(done.stderr, r'Assertion failure: \w+-overflow\n\{"profile"')
        (artifact,) = (name for name in os.listdir() if name.startswith("crash-"))
        self.call("replay", artifact)
        for command in ("replay", "shrink"):
            self.assertIn(
                "-overflow", self.call(command, artifact, "--target=legacy", status=1).stdout
            )

"""A known finding lets its own bug pass, and no other."""

import json
import subprocess
from pathlib import Path

from support import ROOT, CommandTest, blocks, faulty, json_lines

RUN = ["fuzz", "--cases=4000", "--ops=validate,from_blob"]


class Baselines(CommandTest):
    def save_baseline(self):
        self.call(*RUN, "--seed=1", "--target", faulty("odd-strides"), "--findings=known", status=1)

    def with_baseline(self, *faults, seed=2, status=0):
        flags = ["--seed", seed, "--known=known", "--target", faulty(*faults)]
        return self.summary(*RUN, *flags, status=status)

    def test_its_own_bug_passes_on_other_seeds(self):
        self.save_baseline()
        for seed in (2, 3, 4):
            self.assertGreater(self.with_baseline("odd-strides", seed=seed)["known"][0]["count"], 0)

    def test_another_bug_with_the_same_signature_is_a_regression(self):
        self.save_baseline()
        for fault in ("everything", "four-dims"):
            summary = self.with_baseline("odd-strides", fault, status=1)
            signatures = [finding["signature"] for finding in summary["findings"]]
            self.assertIn("validate-rejects-regression", signatures)

    def test_a_bug_in_a_step_passes_on_other_seeds_and_does_not_cover_a_target_that_rejects_all(
        self,
    ):
        run = ["fuzz", "--cases=6000", "--ops=from_blob,alias", "--target"]
        buggy = faulty("alias", "alias-strides")
        (finding,) = self.summary(*run, buggy, "--seed=1", "--findings=known", status=1)["findings"]
        self.assertEqual(finding["signature"], "alias-rejects")
        for seed in range(2, 7):
            self.assertGreater(
                self.summary(*run, buggy, "--known=known", "--seed", seed)["known"][0]["count"], 0
            )
        self.call(*run, faulty("rejects-all"), "--known=known", "--seed=2", status=1)
        Path("known/passing.jsonl").unlink()
        self.call(*run, faulty("rejects-all"), "--known=known", "--seed=2", status=1)

    def test_no_verdict_depends_on_a_name(self):
        self.save_baseline()
        for number, file in enumerate(Path("known").glob("*.json")):
            case = json.loads(file.read_text()) | {"name": "from_blob-crash"}
            file.unlink()
            Path(f"known/{number}.json").write_text(json.dumps(case))
        self.with_baseline("odd-strides")

    def test_a_target_that_stops_taking_a_case_has_regressed(self):
        self.save_baseline()
        summary = self.with_baseline("odd-strides", "declines-most", status=1)
        self.assertIn(
            "validate-refuses-regression", [each["signature"] for each in summary["findings"]]
        )

    def test_a_run_that_its_baseline_stops_still_has_a_closing_line(self):
        self.save_baseline()
        run = [*RUN, "--known=known", "--max-findings=1", "--target"]
        report = self.call(*run, faulty("odd-strides", "declines-most"), status=1).stdout
        self.assertRegex(report.splitlines()[-1], r"^\d+ findings? in 0 cases")

    def test_a_bug_in_another_dtype_profile_or_rank_is_new(self):
        for known, new in (("float64", "int16"), ("aten", "portable32"), ("empty", "four-dims")):
            with self.subTest(known):
                self.call(
                    *RUN, "--seed=1", "--target", faulty(known), "--findings", known, status=1
                )
                again = [*RUN, "--seed=2", "--known", known, "--target"]
                self.call(*again, faulty(known))
                self.call(*again, faulty(known, new), status=1)

    def test_a_fixed_bug_covers_nothing(self):
        self.save_baseline()
        summary = self.with_baseline("four-dims", status=1)
        self.assertEqual(summary["fixed"], ["known/validate-rejects.json"])
        self.assertEqual(summary["findings"][0]["signature"], "validate-rejects")

    def test_a_declined_case_is_not_called_fixed(self):
        self.save_baseline()
        summary = self.with_baseline("declines-all", status=1)
        self.assertEqual((summary["fixed"], len(summary["unchecked_known"])), ([], 1))

    def test_a_missed_expect_that_still_fails_is_not_called_fixed(self):
        missed = json_lines([{"sizes": [2, 3], "expect": {"strides": [1, 2]}}])
        self.call("replay", "-", "--findings=known", stdin=missed, status=1)
        summary = self.summary("replay", "-", "--known=known", stdin=missed)
        self.assertEqual((summary["fixed"], len(summary["known"])), ([], 1))

    def test_a_folder_that_does_not_exist_yet_gets_a_warning(self):
        self.assert_every_report_says("known does not exist", *RUN, "--known=known")

    def test_a_bug_that_needs_earlier_cases_says_so(self):
        run = [*RUN, "--seed=1", "--target", faulty("tires")]
        summary = self.summary(*run, "--findings=known", status=1)
        for finding in summary["findings"]:
            self.assertIn("does not reproduce alone", finding["caveat"])
            self.assertEqual(
                json.loads(Path(finding["file"]).read_text())["note"], finding["caveat"]
            )
        self.assertEqual(self.summary(*run, "--known=known")["fixed"], [])
        self.call("replay", summary["findings"][0]["file"], "--target", faulty("tires"), status=1)


class TheManualsJob(CommandTest):
    def job(self, command, *faults, status):
        Path("my-target").write_text(f"#!/bin/sh\nexec {faulty(*faults)}\n")
        Path("my-target").chmod(0o755)
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def test_from_an_empty_project_to_a_baseline_a_new_bug_and_a_fix(self):
        run, accept, *_ = blocks(ROOT / "docs/fuzzing.md", "sh")
        self.assertIn("known does not exist", self.job(run, "odd-strides", status=1))
        self.job(accept, status=0)
        self.assertIn("no new findings", self.job(run, "odd-strides", status=0))
        self.assertIn(
            "validate-rejects-regression", self.job(run, "odd-strides", "four-dims", status=1)
        )
        self.assertIn("<failure", Path("layoutcheck.xml").read_text())
        self.assertIn("no longer fails", self.job(run, status=0))
        self.assertIn("No longer fails", Path("layoutcheck.md").read_text())

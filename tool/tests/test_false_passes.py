"""A run that has checked little, or lost something, says so."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

from support import MODELS, ROOT, CommandTest, faulty, json_lines

RUN = ["fuzz", "--seed=1", "--cases=1000", "--ops=validate,from_blob"]


class HowMuchWasCompared(CommandTest):
    def test_every_format_gives_the_counts(self):
        reports = self.reports(*RUN, "--verbose", "--target", faulty())
        summary = json.loads(reports.pop("json"))
        compared = summary["compared"]
        self.assertEqual(compared["verdict"], summary["accepted"] + summary["rejected"])
        self.assertEqual(compared["strides"], summary["accepted"])
        self.assertEqual(compared["device"], 0)
        for report in reports.values():
            self.assertRegex(report, rf"digest +{compared['digest']}\b")

    def test_every_format_warns_of_little(self):
        for fault, warning in (
            ("declines-most", "the rest were declined or skipped"),
            ("verdicts-only", "a layout was compared in only 0"),
            ("nests", "a layout was compared in only 0"),
        ):
            self.assert_every_report_says(
                warning, *RUN, "--target", faulty(fault), "--min-compared=1%"
            )

    def test_a_target_that_declines_nearly_everything_is_no_pass(self):
        run = ["fuzz", "--seed=1", "--cases=30000", "--target", faulty("only-scalars")]
        for flags in ([], ["--strict"]):
            last_line = self.call(*run, *flags, status=3).stderr.splitlines()[-1]
            self.assertIn("--min-compared", last_line)
        self.call(*run, "--min-compared=0.01%")

    def test_a_whole_answer_gets_no_warning(self):
        for target in ("core", "libtorch"):
            summary = self.summary("fuzz", "--seed=1", "--cases=2000", "--target", target)
            self.assertEqual(summary["warnings"], [])

    def test_one_saved_case_that_is_not_graded_gets_a_warning(self):
        graded, declined = (
            {"sizes": [2]},
            {"op": "call", "operator": "aten::neg", "args": [{"sizes": [2]}]},
        )
        summary = self.summary("replay", "-", stdin=json_lines([graded] * 9 + [declined]))
        self.assertIn("only 9 of 10 cases were graded", summary["warnings"][0])

    def test_too_small_a_share_is_status_3(self):
        self.call(*RUN, "--target", faulty(), "--min-compared=30%", "--min-compared=digest=2%")
        self.call(*RUN, "--target", faulty("declines-most"), "--min-compared=30%", status=3)
        done = self.call(
            *RUN, "--target", faulty("no-digest"), "--min-compared=digest=2%", status=3
        )
        self.assertIn("digest in 2%", done.stderr)
        for share in ("150%", "colour=5%", "half"):
            self.assertIn(
                "--min-compared", self.call(*RUN, "--min-compared", share, status=2).stderr
            )

    def test_junit_counts_skips_and_says_when_a_sweep_stopped_early(self):
        report = self.reports(*RUN, "--target", faulty("declines-most"), status=3)["junit"]
        self.assertGreater(int(ElementTree.fromstring(report)[0].get("skipped")), 0)
        sweep = ["sweep", "--target=legacy", "--max-findings=1"]
        self.assert_every_report_says("the sweep stopped early", *sweep, status=1)


class Expects(CommandTest):
    def replay(self, expect, *flags, status=0, **fields):
        case = {"op": "full", "value": 7, "sizes": [2], "expect": expect} | fields
        return self.call("replay", "-", *flags, stdin=json.dumps(case), status=status)

    def test_each_field_is_compared(self):
        for field, right, wrong in (
            ("elements", [7, 7], [7, 8]),
            ("nbytes", 8, 4),
            ("range", [7, 7], [0, 1]),
            ("storage_offset", 0, 1),
            ("dtype", "float32", "int8"),
            ("device", "cpu", "cuda:0"),
            ("overflow", False, True),
        ):
            with self.subTest(field):
                self.replay({field: right})
                self.assertIn(field, self.replay({field: wrong}, status=1).stdout)
        self.replay({"digest": "0123456789abcdef"}, status=1)

    def test_one_that_cannot_be_compared_is_an_input_error(self):
        done = self.replay({"verdict": "reject", "numel": 1}, sizes=[-1], status=2)
        self.assertIn('"numel" cannot be compared', done.stderr)

    def test_a_key_that_no_outcome_has_is_an_input_error(self):
        self.assertIn("cannot be compared", self.replay({"byte_strides": [400]}, status=2).stderr)

    def test_one_that_an_outside_target_leaves_out_is_no_pass_unless_it_is_allowed(self):
        target = ["--target", faulty("verdicts-only")]
        case = json.dumps({"sizes": [2], "expect": {"strides": [5]}})
        summary = self.summary("replay", "-", *target, "--min-compared=100%", stdin=case, status=3)
        self.assertEqual(
            (summary["compared"]["strides"], summary["not_compared"]["strides"]), (0, 1)
        )
        self.call("replay", "-", *target, *summary["error"].split()[-2:], stdin=case)

    def test_a_finding_is_not_mended_by_leaving_out_the_field_that_was_wrong(self):
        self.call(*RUN, "--target", faulty("wrong-digest"), "--findings=found", status=1)
        self.call("replay", "found", "--target", faulty())
        done = self.call("replay", "found", "--target", faulty("no-digest"), status=3)
        self.assertIn("an expect has digest", done.stderr)

    def test_a_finding_with_no_failure_asks_for_what_its_name_says_was_wrong(self):
        self.call(*RUN, "--target", faulty("wrong-digest"), "--findings=found", status=1)
        finding = json.loads(min(Path("found").glob("*-wrong-elements.json")).read_text())
        del finding["failure"]
        for symptom, fault, status in (
            ("wrong-elements", "no-digest", 3),
            ("wrong-layout", "no-digest", 0),
            ("wrong-layout", "verdicts-only", 3),
            ("wrong-shape", "verdicts-only", 3),
            ("rejects", "verdicts-only", 0),
        ):
            case = json.dumps(finding | {"name": f"full-{symptom}"})
            self.call("replay", "-", "--target", faulty(), stdin=case)
            self.call("replay", "-", "--target", faulty(fault), stdin=case, status=status)

    def test_a_saved_finding_asks_for_no_other_field(self):
        findings = ROOT / "tool/tests/released/0.2.0/float64-findings"
        self.call("replay", findings, "--target", faulty("verdicts-only"))

    def test_each_of_many_misses_is_reported(self):
        cases = json_lines({"sizes": [n], "expect": {"numel": -1}} for n in range(3000))
        self.assertEqual(len(self.summary("replay", "-", stdin=cases, status=1)["findings"]), 3000)


class UnreadOrUnwritten(CommandTest):
    def setUp(self):
        super().setUp()
        Path("one.json").write_text('{"sizes": [2]}')

    def test_a_json_report_tells_of_input_that_could_not_be_read(self):
        Path("cut.json").write_text('{"sizes": [2')
        self.assertEqual(self.summary("replay", "one.json", "cut.json", status=2)["unreadable"], 1)
        self.call("check", "one.json", "cut.json", "--report=json=report", status=2)
        self.assertIn("error", json.loads(Path("report").read_text().splitlines()[-1]))

    def test_results_that_do_not_fit_the_disk_are_no_pass(self):
        for command in ("check", "replay"):
            with open("/dev/full", "w") as full:
                run = ["layoutcheck", command, "one.json"]
                done = subprocess.run(run, stdout=full, stderr=subprocess.PIPE, check=False)
            self.assertEqual(done.returncode, 3, done.stderr)

    def test_an_expect_that_no_target_could_meet_is_refused_with_any_target(self):
        call = {"op": "call", "operator": "aten::relu", "args": [{"sizes": [2]}]}
        for target, case in (
            ("layoutcheck serve", {"sizes": [-1], "expect": {"verdict": "reject", "numel": 3}}),
            ("libtorch", {**call, "expect": {"numel": 2}}),
        ):
            done = self.call("replay", "-", "--target", target, stdin=json.dumps(case), status=2)
            self.assertIn('"numel" cannot be compared', done.stderr)

    def test_an_answer_does_not_end_at_a_nul_byte(self):
        target = r"""while read -r _; do printf '{"verdict":"accept"}\0junk\n'; done"""
        (finding,) = self.summary("replay", "one.json", "--target", target, status=1)["findings"]
        self.assertIn("protocol", finding["signature"])


class DyingProcesses(CommandTest):
    def test_a_crash_just_after_an_answer_is_a_finding_on_that_case(self):
        for line in (1, 5, 10):
            cases = json_lines({"sizes": [3, 7] if n == line else [n + 10]} for n in range(1, 11))
            target = ["--target", faulty("dies-after-seven")]
            (finding,) = self.summary("replay", "-", *target, stdin=cases, status=1)["findings"]
            self.assertEqual((finding["case"]["sizes"], finding["from"][0]["line"]), ([7], line))

    def test_a_bad_exit_fails_the_run_and_is_shown_with_its_stderr(self):
        target, says = ["--target", faulty("leaks")], "detected memory leaks"
        self.assert_every_report_says(
            says, "replay", "-", *target, stdin='{"sizes": [2]}', status=1
        )
        self.assert_every_report_says(says, *RUN, *target, status=1)

    def test_a_target_that_does_not_exit_is_shown(self):
        replay = ["replay", "-", "--target", faulty("lingers"), "--timeout=0.5s"]
        self.assertIn(
            "did not exit", self.summary(*replay, stdin='{"sizes": [2]}', status=1)["bad_exit"]
        )

    def kill_a_worker(self, how):
        with subprocess.Popen(
            ["layoutcheck", "fuzz", "--cases=1000000000", "--jobs=1"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        ) as run:
            children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
            while not (workers := children.read_text().split()):
                time.sleep(0.05)
            os.kill(int(workers[0]), how)
            return run.stdout.read(), run.wait()

    def test_a_worker_that_crashes_is_a_finding_even_if_sigchld_is_ignored(self):
        report, status = self.kill_a_worker(signal.SIGABRT)
        self.assertEqual(("worker-crash" in report, status), (True, 1), report)

    def test_a_worker_that_is_killed_from_outside_is_no_finding_and_no_pass(self):
        report, status = self.kill_a_worker(signal.SIGKILL)
        self.assertEqual(("worker-crash" in report, status), (False, 3), report)


class LostCases(CommandTest):
    def test_a_symlinked_folder_is_read_once(self):
        Path("cases").mkdir()
        Path("elsewhere").mkdir()
        Path("elsewhere/one.json").write_text('{"sizes": [1]}')
        Path("cases/link").symlink_to("../elsewhere")
        Path("elsewhere/loop").symlink_to("../cases")
        self.assertEqual(self.summary("replay", "cases")["cases"], 1)

    def test_junit_names_differ_across_profiles_and_models(self):
        for arguments in (
            ["--sizes=2", "--profile=portable,portable32,aten"],
            [MODELS / "pad.pte", MODELS / "mean.pte", "--tensors", "--allow-unchecked"],
        ):
            report = ElementTree.fromstring(self.call("check", *arguments, "--format=junit").stdout)
            names = [case.get("name") for case in report.iter("testcase")]
            self.assertGreater(len(names), 2)
            self.assertEqual(len(set(names)), len(names))

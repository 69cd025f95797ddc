"""Outside targets, as real child processes."""

import subprocess
import time
from pathlib import Path

from support import ROOT, CommandTest, json_lines, python_command

EXAMPLE = ROOT / "fuzz/targets/example_target.py"
# One case in the middle has the size that a misbehaving target waits for.
CASES = json_lines({"sizes": [3, 7, 2] if n == 100 else [n + 1000]} for n in range(200))


def misbehaving(how):
    return python_command(Path(__file__).with_name("misbehaving_target.py"), how)


def is_running(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Protocol(CommandTest):
    def test_serve_gives_the_outcomes_of_the_run_in_process(self):
        run = ["fuzz", "--seed=1", "--cases=5000", "--target", "layoutcheck serve"]
        for against in ("core", "libtorch"):
            summary = self.summary(*run, "--against", against)
            self.assertEqual(summary["unsupported"], 0)
            self.assertGreater(summary["accepted"], 2000)

    def test_serve_answers_unsupported_to_an_op_of_a_later_version(self):
        cases = json_lines([{"op": "fly", "sizes": []}, {"sizes": []}])
        verdicts = [outcome["verdict"] for outcome in self.lines("serve", stdin=cases)]
        self.assertEqual(verdicts, ["unsupported", "accept"])

    def test_serve_gives_the_answers_that_it_has_before_it_stops_with_an_error(self):
        cases = json_lines([{"op": "fly", "sizes": []}, {"sizes": []}])
        (outcome,) = self.lines("serve", "--target=exit 7", stdin=cases, status=3)
        self.assertEqual(outcome["verdict"], "unsupported")

    def test_a_bad_exit_is_seen_though_a_saved_crash_is_run_again_alone(self):
        Path("exits.py").write_text(
            "import sys\n"
            "for count, _ in enumerate(sys.stdin):\n"
            """    print('{"verdict":"accept"}', flush=True)\n"""
            "sys.exit(9 if count else 0)\n"
        )
        cases = json_lines(
            [{"sizes": [7]}, {"failure": {"symptom": "crash", "calls": ["validate"]}, "sizes": [2]}]
        )
        summary = self.summary(
            "replay", "-", "--target", python_command("exits.py"), stdin=cases, status=1
        )
        self.assertIn("status 9", summary["bad_exit"])

    def test_the_example_is_short_and_right(self):
        self.assertLess(len(EXAMPLE.read_text().splitlines()), 100)
        run = ["fuzz", "--seed=1", "--cases=10000", "--ops=validate,from_blob"]
        self.assertGreater(
            self.summary(*run, "--target", python_command(EXAMPLE))["accepted"], 2000
        )

    def test_the_example_with_a_wrong_fill_is_found(self):
        Path("wrong.py").write_text(EXAMPLE.read_text().replace("37 * position", "37 * number"))
        run = ["fuzz", "--seed=1", "--cases=1000", "--target", python_command("wrong.py")]
        (finding,) = self.summary(*run, status=1)["findings"]
        self.assertEqual(finding["signature"], "from_blob-wrong-elements")
        self.assertEqual(finding["case"]["sizes"], [2, 2])


class Misbehaviour(CommandTest):
    def replay(self, how, *flags, status=0):
        return self.summary(
            "replay", "-", "--target", misbehaving(how), *flags, stdin=CASES, status=status
        )

    def assert_found(self, how, symptom, *flags):
        summary = self.replay(how, *flags, status=1)
        (finding,) = summary["findings"]
        self.assertEqual(finding["signature"], f"validate-{symptom}")
        self.assertEqual(finding["case"]["sizes"], [7])
        self.assertEqual(finding["from"][0]["line"], 101)
        self.assertIn("met a seven", finding["message"])
        self.assertEqual(summary["accepted"], 199)

    def test_a_crash(self):
        self.assert_found("crash", "crash")

    def test_an_early_exit(self):
        self.assert_found("exit", "crash")

    def test_a_crash_that_loses_buffered_answers(self):
        self.assert_found("buffered-crash", "crash")

    def test_a_hang(self):
        self.assert_found("hang", "hang", "--timeout=0.5s")

    def test_a_line_that_is_not_json(self):
        self.assert_found("babble", "protocol")

    def test_an_object_with_no_verdict(self):
        self.assert_found("no-verdict", "protocol")

    def test_two_answers_to_one_case(self):
        self.assert_found("repeat", "protocol")

    def test_a_banner_is_shown_and_to_know_it_is_no_pass(self):
        run = ["fuzz", "--cases=1000", "--target", "echo starting; " + python_command(EXAMPLE)]
        (finding,) = self.summary(*run, "--findings=found", status=1)["findings"]
        self.assertIn('printed "starting"', finding["message"])
        self.call(*run, "--known=found", status=3)

    def test_a_target_that_never_flushes_does_not_deadlock(self):
        self.assertEqual(self.replay("buffered", "--timeout=0.5s")["accepted"], 200)

    def test_a_flood_on_stderr_does_not_deadlock(self):
        self.assertEqual(self.replay("chatter")["accepted"], 200)

    def test_a_crash_that_no_case_causes_alone_is_a_finding_that_replays(self):
        (finding,) = self.replay("tire", "--findings=found", status=1)["findings"]
        self.assertEqual(finding["signature"], "validate-crash-intermittent")
        self.assertEqual(finding["runs"], 51)
        self.call("replay", "found", "--target", misbehaving("tire"), status=1)
        self.call("replay", "found", "--target", misbehaving("none"))

    def test_a_target_that_cannot_start_or_supports_nothing_is_3(self):
        self.assertIn("not found", self.call("fuzz", "--target=./absent", status=3).stderr)
        declines = """sed -u 's/.*/{"verdict": "unsupported"}/'"""
        self.assertIn(
            "supports none", self.call("fuzz", "--cases=100", "--target", declines, status=3).stderr
        )

    def test_no_child_outlives_a_run_even_one_that_is_killed(self):
        pids = Path("pids")
        command = [
            "layoutcheck",
            "fuzz",
            "--timeout=10m",
            "--jobs=1",
            "--target",
            misbehaving("orphan"),
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and not (pids.exists() and pids.read_text()):
                time.sleep(0.05)
            run.kill()
        for _ in range(600):
            left = [pid for pid in pids.read_text().split() if is_running(pid)]
            if not left:
                break
            time.sleep(0.05)
        self.assertEqual(left, [])

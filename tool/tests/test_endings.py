"""How a run ends. Each target here would hold it up for ten minutes."""

import json
import signal
import subprocess
import time
from pathlib import Path

from support import CommandTest, faulty

STALLED = ["--timeout=10m", "--jobs=1", "--seed=1", "--ops=validate,from_blob"]


class Endings(CommandTest):
    def stalled_run(self, *launcher):
        Path("stalled").unlink(missing_ok=True)
        command = [*launcher, "layoutcheck", "fuzz", *STALLED, "--findings=found", "--format=json"]
        target = ["--target", faulty("four-dims", "stalls")]
        run = self.enterContext(subprocess.Popen([*command, *target], stdout=subprocess.PIPE))
        self.addCleanup(run.kill)
        while run.poll() is None and not (Path("stalled").exists() and any(Path().glob("found/*"))):
            time.sleep(0.05)
        return run

    def test_a_signal_ends_it_with_the_report_written_and_the_findings_saved(self):
        for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            run = self.stalled_run("env", "--default-signal")
            run.send_signal(stop)
            finding = json.loads(run.communicate(timeout=120)[0])["findings"][0]
            self.assertEqual(run.returncode, 130)
            Path(finding["file"]).unlink()

    def test_a_signal_ends_a_wait_for_stdin_and_the_report_is_no_pass(self):
        for command in ("replay", "check"):
            report = Path(f"{command}.xml")
            arguments = ["layoutcheck", command, "-", f"--report=junit={report}"]
            with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
                run.stdin.write(b'{"sizes": [1], "colour": 1}\n')
                run.stdin.flush()
                self.assertIn(b"ignoring the key", run.stderr.readline())
                run.terminate()
                self.assertEqual(run.wait(timeout=120), 130)
            self.assertRegex(report.read_text(), "<error .*interrupted")

    def test_a_target_that_is_stuck_when_the_time_ends_gets_a_warning(self):
        summary = self.summary("fuzz", *STALLED, "--time=4s", "--target", faulty("stalls"))
        self.assertIn("it may hang", summary["bad_exit"])

    def test_under_nohup_a_hangup_is_ignored(self):
        run = self.stalled_run("nohup")
        run.send_signal(signal.SIGHUP)
        with self.assertRaises(subprocess.TimeoutExpired):
            run.wait(timeout=2)

    def test_the_time_limit_ends_a_target_that_never_answers(self):
        command = ["layoutcheck", "fuzz", *STALLED, "--time=0.2s", "--target=sleep 999"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(done.returncode, 3, done.stdout)

    def test_a_report_is_written_when_the_target_cannot_start(self):
        self.assert_every_report_says("did not start", "fuzz", "--target=./absent", status=3)
        self.assert_every_report_says("no usable GPU", "roundtrip", "--device=cuda:127", status=3)

    def test_a_report_that_cannot_be_written_is_refused_before_the_run(self):
        for report in ("junit=/proc/report.xml", "pdf=report.pdf", "junit"):
            self.assertIn("--report", self.call("fuzz", "--report", report, status=2).stderr)

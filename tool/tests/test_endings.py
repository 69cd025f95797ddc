"""How a run ends. Each target here would hold it up for ten minutes."""

import ctypes
import errno
import json
import signal
import struct
import subprocess
import time
from pathlib import Path

from support import CommandTest, faulty

STALLED = ["--timeout=10m", "--jobs=1", "--seed=1", "--ops=validate,from_blob"]


def deny_close_range():
    """Installs a seccomp filter, so that the system call fails as it does before Linux 5.9."""
    load_number, jump_if_equal, give, close_range = 0x20, 0x15, 0x06, 436
    fail, allow = 0x00050000 | errno.ENOSYS, 0x7FFF0000
    steps = [
        (load_number, 0, 0, 0),
        (jump_if_equal, 0, 1, close_range),
        (give, 0, 0, fail),
        (give, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    no_new_privileges, set_seccomp, with_filter = 38, 22, 2
    libc.prctl(no_new_privileges, 1, 0, 0, 0)
    libc.prctl(set_seccomp, with_filter, program, 0, 0)
    assert libc.syscall(close_range, 999, 999, 0) == -1 and ctypes.get_errno() == errno.ENOSYS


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

    def test_a_target_that_is_stuck_when_the_time_ends_is_no_pass(self):
        run = ["fuzz", *STALLED, "--time=4s", "--target", faulty("stalls")]
        self.assertIn("it may hang", self.summary(*run, status=3)["error"])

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

    def test_a_report_is_written_though_stdout_is_closed_or_has_no_reader(self):
        for command in ("check --sizes=2", "fuzz --cases=100"):
            for redirection in (">&-", "| true"):
                line = f"layoutcheck {command} --report=json=report {redirection}"
                subprocess.run(line, shell=True, check=False)
                self.assertTrue(json.loads(Path("report").read_text()), line)
                Path("report").unlink()

    def test_it_ends_on_a_kernel_that_lacks_close_range(self):
        run = ["fuzz", "--target=libtorch", "--ops=call", "--operators=neg", "--cases=320"]
        subprocess.run(["layoutcheck", *run], preexec_fn=deny_close_range, timeout=120, check=True)

    def test_a_report_that_cannot_be_written_is_refused_before_the_run(self):
        for report in ("junit=/proc/report.xml", "pdf=report.pdf", "junit"):
            self.assertIn("--report", self.call("fuzz", "--report", report, status=2).stderr)

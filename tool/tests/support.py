"""What the command-line tests share. They run the `layoutcheck` on PATH, as a user would."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ROOT / "tool/tests/released"
RELEASED = RELEASES / "0.1.0"
TESTDATA = ROOT / "core/formats/testdata"
MODELS = TESTDATA / "models"

# An adapter that the user has built for other work must not be found.
os.environ["XDG_DATA_HOME"] = "/nonexistent"


def python_command(script, *arguments):
    return shlex.join([sys.executable, str(script), *map(str, arguments)])


def faulty(*faults):
    return python_command(Path(__file__).with_name("faulty_target.py"), *faults)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def json_lines(cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def output_of(command, **options):
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, check=False, **merged, **options).stdout


def compiled_output(source):
    """CTest gives the command that builds main.cpp with the tensor library."""
    Path("main.cpp").write_text(source)
    subprocess.run(os.environ["LAYOUTCHECK_COMPILE"].split("|"), check=True)
    return output_of(["./a.out"])


def pattern_of(shown):
    """What a page's output stands for: `...` is any text, and a line of only that is any lines."""
    parts = re.split(r"(?m)(^ *\.\.\.\n|\.\.\.)", shown.strip() + "\n")
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (".*" if dots == "..." else r"(?:[^\n]*\n)*" for dots in parts[1::2])
    return "".join(parts)


def counts_of(summary):
    """A run's summary, without what may differ between equal runs."""
    return {key: value for key, value in summary.items() if key != "seconds"}


class CommandTest(unittest.TestCase):
    """Each test has an empty working folder."""

    maxDiff = None
    program = "layoutcheck"

    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))

    def call(self, *arguments, status=0, stdin=""):
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout[-3000:] + done.stderr[-3000:])
        return done

    def follow(self, page):
        """Saves each file that a page says to, and holds each console example to what it shows.

        Returns how many commands there were.
        """
        block = r"(?ms)(?:Save this as `([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```"
        count = 0
        for name, language, text in re.findall(block, page.read_text()):
            if name:
                Path(name).write_text(text)
            for example in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else []:
                command, _, shown = example.partition("\n")
                with self.subTest(page=page.name, command=command):
                    printed = output_of(command, shell=True).strip() + "\n"
                    self.assertRegex(printed, rf"(?s)\A{pattern_of(shown)}\Z")
                count += 1
        return count

    def lines(self, *arguments, **options):
        return [json.loads(line) for line in self.call(*arguments, **options).stdout.splitlines()]

    def results(self, *arguments, **options):
        return self.lines(*arguments, "--format", "json", **options)

    def reports(self, *arguments, **options):
        """The text of one run's report in each format."""
        formats = ("text", "json", "junit", "github", "markdown")
        self.call(*arguments, *(f"--report={name}=report.{name}" for name in formats), **options)
        return {name: Path(f"report.{name}").read_text() for name in formats}

    def assert_every_report_says(self, text, *arguments, **options):
        for name, report in self.reports(*arguments, **options).items():
            self.assertIn(text, report, name)

    def model_results(self, file, *flags, status=0):
        """The lines of a program's instructions and methods, by name."""
        lines = self.results("check", MODELS / file, *flags, status=status)
        return {line["name"]: line for line in lines if "result" in line}

    def fit(self, model, *flags, status=0):
        return self.summary("check", "--model", MODELS / model, *flags, status=status)["model"]

    def summary(self, *arguments, **options):
        (only,) = self.results(*arguments, **options)
        return only

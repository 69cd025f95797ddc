"""Runs commands as the steps of one Markdown report."""

import contextlib
import enum
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class Result(enum.StrEnum):
    PASSED = "passed"
    FAILED = "FAILED"
    COULD_NOT_RUN = "COULD NOT RUN"
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class Step:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    seconds: float | None = 240
    # Output which says that an optional tool does not work on this machine. One that is missing
    # counts the same.
    left_out_if: str | None = None


def _run(step: Step) -> tuple[Result, str]:
    try:
        process = subprocess.Popen(
            step.command,
            env=os.environ | dict(step.environment),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
    except FileNotFoundError:
        result = Result.LEFT_OUT if step.left_out_if else Result.COULD_NOT_RUN
        return result, f"{step.command[0]} is not on PATH"
    try:
        output = process.communicate(timeout=step.seconds)[0]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        return Result.COULD_NOT_RUN, f"{process.communicate()[0]}\nstopped after {step.seconds} s"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if step.left_out_if and re.search(step.left_out_if, output):
        return Result.LEFT_OUT, output
    results = {0: Result.PASSED, 3: Result.COULD_NOT_RUN}
    return results.get(process.returncode, Result.FAILED), output


def _fenced(text: str) -> str:
    fence = "``" + max(["`", *re.findall("`+", text)], key=len)
    return f"{fence}\n{text.strip()}\n{fence}"


class Report:
    """It is written again after each step, so a run that is cut short leaves what it had."""

    def __init__(self, file: Path, heading: str) -> None:
        self._file = file
        self._heading = heading
        self._lock = threading.Lock()
        self._results: list[Result] = []
        self._rows: list[str] = []
        self._sections: list[str] = []
        self._write()

    def _write(self, ending: str = "The run did not finish.") -> None:
        table = "\n".join(["| step | result | seconds |", "|---|---|--:|", *self._rows])
        self._file.write_text("\n\n".join([self._heading, table, ending, *self._sections]) + "\n")

    def run(self, step: Step) -> bool:
        """Returns whether the step passed."""
        start = time.monotonic()
        result, output = _run(step)
        command = shlex.join(map(str, step.command))
        with self._lock:
            self._results.append(result)
            self._rows.append(f"| {step.name} | {result} | {time.monotonic() - start:.0f} |")
            self._sections.append(f"## {step.name}\n\n" + _fenced(f"$ {command}\n{output}"))
            self._write()
            print(f"{step.name}: {result}", flush=True)
            if result != Result.PASSED:
                print(*(f"  {line}" for line in output.splitlines()[-3:]), sep="\n", flush=True)
        return result == Result.PASSED

    def finish(self) -> int:
        """Returns the exit status, which means what it does for `layoutcheck`."""
        results = self._results
        status = 1 if Result.FAILED in results else 3 if Result.COULD_NOT_RUN in results else 0
        self._write(f"The run ended with status {status}.")
        print(f"the report is {self._file}")
        return status

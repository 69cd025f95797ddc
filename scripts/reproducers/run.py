"""run.py FINDINGS PROGRAMS: runs each reproducer, and compares what it does with its finding."""

import json
import multiprocessing
import os
import re
import runpy
import signal
import sys
import tempfile
from pathlib import Path

# Loaded once here, and not in every child.
import torch.testing

TIMEOUT_SECONDS = 120
CONTROL_PASSED = "row-major, the call works"
HAS_NO_CONTROL = "every tensor is row-major"
# glibc then aborts on a small overrun of the heap, which would otherwise go unseen.
CHECKED_MALLOC = {"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": "3"}
EVIDENCE = {
    "wrong-elements": r"element \d+ is|are not (close|equal)",
    "wrong-shape": r"attribute '(shape|dtype)' do not match|length of the sequences|out_of_range",
    "writes-outside": r"it writes outside",
    "wrong-dtype": r"attribute 'dtype' do not match",
    "changes-input": r"it changes its input",
}


def evidence_of_backend(summary: str, symptom: str) -> str:
    if error := re.search(r"stage ends with (\w+: .{1,20})", summary):
        return re.escape(error[1])
    if "stage ends with" in summary:
        return r"\A(?![\s\S]*Traceback)"  # The process dies.
    return r"\n    assert .*fake" if "fake tensors" in summary else EVIDENCE[symptom]


def become(source: Path, programs: Path, output: int, symptom: str) -> None:
    os.dup2(output, 1)
    os.dup2(output, 2)
    if source.suffix == ".cpp":
        os.execv(programs / source.stem, [source.stem])
    if symptom == "crash":
        os.execve(sys.executable, [sys.executable, str(source)], os.environ | CHECKED_MALLOC)
    torch.set_num_threads(1)
    runpy.run_path(str(source))


def fails_as_reported(source: Path, programs: Path) -> bool:
    failure = json.loads(source.with_suffix(".json").read_text())["failure"]
    symptom = failure["symptom"]
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        child = multiprocessing.get_context("fork").Process(
            target=become, args=(source, programs, output.fileno(), symptom)
        )
        child.start()
        child.join(TIMEOUT_SECONDS)
        status = child.exitcode
        child.kill()
        output.seek(0)
        printed = output.read()
    summary = source.read_text().partition("\n")[0]
    if summary.startswith("# With "):  # A backend's, which has no control.
        if status != 0 and re.search(evidence_of_backend(summary, symptom), printed):
            return True
        has_symptom = False
    elif symptom == "hang":
        has_symptom = status is None
    elif symptom == "reads-outside":
        has_symptom = status == -signal.SIGSEGV
    elif symptom == "crash":
        has_symptom = status is not None and status < 0
    else:
        has_symptom = status != 0 and re.search(EVIDENCE[symptom], printed) is not None
    if has_symptom and (HAS_NO_CONTROL if failure.get("row_major") else CONTROL_PASSED) in printed:
        return True
    print(f"{source.name}: status {status}, after this:\n{printed[-400:]}", flush=True)
    return False


def main() -> None:
    findings, programs = map(Path, sys.argv[1:])
    sources = sorted([*findings.glob("*.cpp"), *findings.glob("*.py")])
    confirmed = sum(fails_as_reported(source, programs) for source in sources)
    print(f"{findings.name}: {confirmed} of {len(sources)} reproducers fail as reported")
    sys.exit(0 if sources and confirmed == len(sources) else 1)


main()

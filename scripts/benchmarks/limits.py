"""Prints the time and peak memory of long runs, and of input that is past a limit."""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def row(what, *arguments, before=None, stop_after=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    run = subprocess.Popen(["layoutcheck", *arguments], preexec_fn=before, **quiet)
    if stop_after:
        time.sleep(stop_after)
        start = time.perf_counter()
        run.terminate()
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    print(
        f"| {what} | {seconds:.1f} | {usage.ru_maxrss / 1024:.0f} | {run.returncode} |", flush=True
    )


print("\n| run | seconds | peak MiB of a process | status |\n|---|--:|--:|--:|")
for cases in (500_000, 5_000_000):
    row(f"`fuzz`, {cases:,} cases", "fuzz", "--seed=1", f"--cases={cases}")
row(
    "`fuzz --target executorch --ops call`, 500,000 calls",
    "fuzz",
    "--target=executorch",
    "--ops=call",
    "--seed=1",
    "--cases=500000",
)
row("`sweep`", "sweep")
row(
    "`roundtrip --device sim`, 100,000 cases",
    "roundtrip",
    "--device=sim",
    "--seed=1",
    "--cases=100000",
)
row("`fuzz --time 3s`, on a target that never answers", "fuzz", "--time=3s", "--target=sleep 999")
row("the same with no `--time`, from SIGTERM", "fuzz", "--target=sleep 999", stop_after=3)
with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "input.json")
    for lines in (1000, 100_000, 1_000_000):
        with file.open("w") as out:
            subprocess.run(
                ["layoutcheck", "gen", "--seed=1", f"--cases={lines}", "--ops=validate"],
                stdout=out,
                check=True,
            )
        row(f"`check`, {lines:,} lines", "check", file)
    file.write_text(
        "".join(f'{{"sizes": [{n}], "expect": {{"numel": -1}}}}\n' for n in range(40_000))
    )
    row("`replay`, 40,000 missed expects", "replay", file)
    log = Path(folder, "run.log")
    for megabytes in (10, 100):
        with log.open("w") as out:
            for step in range(megabytes * 10_000):
                print(
                    f"I 00:00:01.{step:07} executorch:runner.cpp:88] step {step:07}:",
                    end=" ",
                    file=out,
                )
                print("x has shape (8, 16), batch size 32, loss 0.25", file=out)
            print("Data size (10) does not match tensor size (40).", file=out)
        row(f"`check`, a log of {megabytes} MB", "check", log)
    file.write_text('{"sizes": ' + "[" * 100_000 + "]" * 100_000 + "}")
    row("`check`, nested 100,000 deep, under a 1 GiB cap", "check", file, before=cap_memory)
    file.write_text('{"sizes": [' + "1," * 9_999_999 + "1]}")
    row("`check`, 10 million sizes, under a 1 GiB cap", "check", file, before=cap_memory)

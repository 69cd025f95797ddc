"""program_rates.py programs|passes: the rate of programs, or how soon planted passes are found."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
KNOWN = HERE.parents[1] / "corpus/known"
COUNT = 64


def layoutcheck(*arguments: str, **environment: str) -> Any:
    command = ["layoutcheck", *arguments, f"--python={sys.executable}", "--format=json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)
    return json.loads(done.stdout)


def copy_findings(target: str) -> None:
    shutil.rmtree("known", ignore_errors=True)
    shutil.copytree(KNOWN / f"{target}-programs", "known", ignore=shutil.ignore_patterns("*.jsonl"))


def print_rates() -> None:
    print("| target | a second | with `--jobs 1` | a plain loop | ratio | ratio with `--jobs 1` |")
    print("|---|--:|--:|--:|--:|--:|")
    for target in ("xnnpack", "inductor"):
        copy_findings(target)
        Path("scripts.jsonl").unlink(missing_ok=True)
        fuzz = ["fuzz", f"--target={target}", "--known=known", "--import=record_scripts"]
        start_up = layoutcheck(*fuzz, "--seed=2", "--cases=6")["seconds"]
        rates = []
        for jobs in (2, 1):
            run = layoutcheck(*fuzz, "--seed=1", f"--cases={COUNT}", f"--jobs={jobs}")
            assert not run["findings"], "the baseline lacks a finding, which was then shrunk"
            rates.append((COUNT - 6) / (run["seconds"] - start_up))
        command = [sys.executable, str(HERE / "program_peer.py"), "scripts.jsonl", str(COUNT)]
        cache = {"TORCHINDUCTOR_CACHE_DIR": str(Path("cache").resolve())}
        printed = subprocess.check_output(
            command, env=os.environ | cache, stderr=subprocess.DEVNULL
        )
        peer = float(printed.split()[-1])
        cells = (*rates, peer, rates[0] / peer, rates[1] / peer)
        print(f"| `{target}` |", " | ".join(f"{cell:.2f}" for cell in cells), "|", flush=True)


def programs_to_find(name: str) -> str:
    """A finding that also fails without the pass is PyTorch's own, and the run is made again."""
    target = ["--target=aot-eager", "--known=known"]
    while True:
        fuzz = ["fuzz", *target, "--seed=1", "--cases=2000", "--max-findings=1", "--findings=found"]
        run = layoutcheck(*fuzz, "--import=planted_passes", PLANTED_PASS=name)
        if not run["findings"]:
            return "missed | "
        finding = run["findings"][0]
        if not layoutcheck("replay", finding["file"], target[0])["findings"]:
            return f"{run['cases']:,} | `{finding['signature']}`"
        shutil.move(finding["file"], "known")


def print_planted() -> None:
    from planted_passes import PASSES

    copy_findings("aot-eager")
    print("| planted pass | found within, programs | finding |\n|---|--:|---|")
    for name in PASSES:
        if not name.startswith("_"):
            print(f"| {name.replace('_', ' ')} | {programs_to_find(name)} |", flush=True)


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    {"programs": print_rates, "passes": print_planted}[sys.argv[1]]()

"""Prints which of the faults in model_bugs.cpp a run of 30 seconds finds, on each of some seeds."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "build/executorch/libbad_commits.so"
SOURCE = ROOT / "fuzz/adapters/executorch/model_bugs.cpp"
KNOWN = ROOT / "corpus/known/executorch-operators"


def runs_of_faults() -> list[dict[str, str]]:
    """Faults in different operators share a run. Each run maps its operators to their faults."""
    source = SOURCE.read_text().replace("kConvolution,", '"aten::convolution.out",')
    runs: list[dict[str, str]] = []
    for fault, operator in re.findall(r'^    \{"([\w-]+)", "([^"]+)"', source, re.MULTILINE):
        if all(operator in run for run in runs):
            runs.append({})
        min((run for run in runs if operator not in run), key=len)[operator] = fault
    return runs


def missed_in(run: dict[str, str], seed: str) -> list[str]:
    target = f"BAD_COMMIT={','.join(run.values())} exec layoutcheck-executorch {LIBRARY}"
    command = ["layoutcheck", "fuzz", "--ops=call", "--time=30s", "--format=json"]
    command += [f"--seed={seed}", f"--target={target}", f"--known={KNOWN}"]
    command.append(f"--max-findings={len(run)}")
    summary = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    found = {finding["operator"] for finding in summary["findings"]}
    return [fault for operator, fault in run.items() if operator not in found]


def main() -> None:
    runs = runs_of_faults()
    total = sum(map(len, runs))
    for seed in sys.argv[1:] or ["1"]:
        missed = [fault for run in runs for fault in missed_in(run, seed)]
        print(f"seed {seed}: {total - len(missed)} of {total}; missed: {', '.join(missed)}")


main()

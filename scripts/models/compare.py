"""compare.py FOLDER: holds `layoutcheck check` to what ExecuTorch does, and prints the table."""

import collections
import dataclasses
import itertools
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch
from export import Advice, Variant, truth_of
from zoo import ZOO

FAILING = {"wrong", "refused", "crash"}
STATUSES = {"passes": 0, "fails": 1, "undecided": 3}


def results_of(file: Path) -> list[Any]:
    command = ["layoutcheck", "check", str(file), "--format=json", "--run-time=5m"]
    done = subprocess.run(command, capture_output=True, check=False)
    lines = [line for line in map(json.loads, done.stdout.splitlines()) if "result" in line]
    if done.returncode != STATUSES[saying_of(lines)]:
        raise SystemExit(f"{file.name}: status {done.returncode}: {done.stderr.decode()}")
    return lines


def saying_of(lines: list[Any]) -> str:
    results = {line["result"] for line in lines}
    return "fails" if results & FAILING else "undecided" if "unchecked" in results else "passes"


def advice_in(variant: Variant, lines: list[Any]) -> list[Advice]:
    """A pretrained model's code is not ours to put a clone in."""
    hints = " ".join(hint for line in lines for hint in line["hints"])
    advice: list[Advice] = ["row-major"] if "export row-major" in hints else []
    is_local = "in the model, call" in hints or "w.data = " in hints
    return [*advice, "clone"] if is_local and ZOO[variant.model].is_small else advice


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    torch.set_num_threads(1)  # Each model runs in a fork.
    counts: collections.Counter[tuple[str, ...]] = collections.Counter()
    faults = []
    for model, channels_last, xnnpack in itertools.product(ZOO, (False, True), (False, True)):
        variant = Variant(model, channels_last, xnnpack)
        truth = truth_of(variant, folder)
        if truth == "not exported":
            print(f"{variant.name} cannot be exported")
            continue
        lines = results_of(folder / f"{variant.name}.pte")
        saying = saying_of(lines)
        counts[variant.name.partition(".")[2], truth, saying] += 1
        if (truth == "right") == (saying == "fails"):
            faults.append(f"{variant.name} is {truth}, and {saying}")
        for advice in advice_in(variant, lines) if truth != "right" else []:
            mended = dataclasses.replace(variant, advice=advice)
            is_mended = truth_of(mended, folder) == "right"
            counts[advice, str(is_mended)] += 1
            if not is_mended or saying_of(results_of(folder / f"{mended.name}.pte")) == "fails":
                faults.append(f"{mended.name} still fails")

    print("| export | in ExecuTorch | " + " | ".join(STATUSES) + " |\n|---|---|--:|--:|--:|")
    for kind, result in sorted({key[:2] for key in counts if len(key) == 3}):
        cells = " | ".join(str(counts[kind, result, saying]) for saying in STATUSES)
        print(f"| {kind.replace('.', ', ')} | {result} | {cells} |")
    for name in ("row-major", "clone"):
        mends = counts[name, "True"]
        print(f"advice {name}: mends {mends} of {mends + counts[name, 'False']}")
    sys.exit("\n".join(faults) or None)


main()

"""compare.py FOLDER [zoo|random|real]: holds `check` to what ExecuTorch does, and prints tables."""

import collections
import dataclasses
import itertools
import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
from architectures import ARCHITECTURES
from export import Advice, Variant, truth_of
from zoo import ZOO

FAILING = {"wrong", "refused", "crash"}
RANDOM_PROGRAMS = 300
# The cells of the tables that a variant counts in, and its faults.
Judged = tuple[list[tuple[str, ...]], list[str]]
STATUSES = {"passes": 0, "fails": 1, "undecided": 3}


def results_of(file: Path, *flags: str) -> list[Any]:
    command = ["layoutcheck", "check", str(file), "--format=json", "--run-time=5m", *flags]
    done = subprocess.run(command, capture_output=True, check=False)
    lines = [line for line in map(json.loads, done.stdout.splitlines()) if "result" in line]
    if done.returncode != STATUSES[saying_of(lines)]:
        raise SystemExit(f"{file.name}: status {done.returncode}: {done.stderr.decode()}")
    return lines


def saying_of(lines: list[Any]) -> str:
    results = {line["result"] for line in lines}
    return "fails" if results & FAILING else "undecided" if "unchecked" in results else "passes"


def advice_in(variant: Variant, lines: list[Any]) -> list[Advice]:
    """Only the small models have a place for a clone."""
    hints = " ".join(hint for line in lines for hint in line["hints"])
    is_small = ZOO[str(variant.model)].is_small
    offered: dict[Advice, bool] = {
        "row-major": "export row-major" in hints,
        "clone": is_small and ("in the model, call" in hints or "w.data = " in hints),
        "undelegated": "SoftmaxConfig" in hints,
    }
    return [name for name, is_offered in offered.items() if is_offered]


def is_mended(variant: Variant, advice: Advice, folder: Path) -> bool:
    """As a user would, it checks the new file too, and follows any advice that is new."""
    mended = dataclasses.replace(variant, advice=variant.advice | {advice})
    truth = truth_of(mended, folder)
    if truth == "not exported":
        return False
    lines = results_of(folder / f"{mended.name}.pte")
    if saying_of(lines) != "fails":
        return truth == "right"
    more = [each for each in advice_in(mended, lines) if each not in {"clone", *mended.advice}]
    return truth != "right" and bool(more) and is_mended(mended, more[0], folder)


def judge_advice(variant: Variant, lines: list[Any], folder: Path) -> Judged:
    counted: Judged = ([], [])
    for advice in advice_in(variant, lines):
        mends = is_mended(variant, advice, folder)
        counted[0].append((f"advice {advice} mends it", str(mends)))
        if not mends:
            counted[1].append(f"{variant.name} still fails with advice {advice}")
    return counted


def judge_with_source(variant: Variant, truth: str, folder: Path) -> Judged:
    """A verified fix is put into the real export script, and the result is run without us."""
    file = folder / f"{variant.name}.pte"
    lines = results_of(file, f"--source={file.with_suffix('.pt2')}", f"--python={sys.executable}")
    file.with_suffix(".json").write_text(json.dumps(lines))
    saying = saying_of(lines)
    cells: list[tuple[str, ...]] = [(variant.kind + ".with --source", truth, saying)]
    is_right = saying == ("passes" if truth == "right" else "fails")
    faults = [] if is_right else [f"{variant.name} is {truth}, and with its source {saying}"]
    if truth == "right":
        return cells, faults
    fixes = [fix["code"] for line in lines for fix in line.get("fixes", []) if fix["verified"]]
    cells.append(("its line is named", str(any("source" in line for line in lines))))
    cells.append(("it gets a verified fix", str(bool(fixes))))
    for code in fixes:
        mends = truth_of(dataclasses.replace(variant, fix=code), folder) == "right"
        cells.append(("that fix mends it", str(mends)))
        faults += [] if mends else [f"{variant.name} still fails with its verified fix"]
    return cells, faults


def judge(variant: Variant, folder: Path) -> Judged:
    truth = truth_of(variant, folder)
    if truth == "not exported":
        print(f"{variant.name} cannot be exported")
        return [], []
    lines = results_of(folder / f"{variant.name}.pte")
    saying = saying_of(lines)
    if not variant.is_in_zoo:
        cells, faults = judge_with_source(variant, truth, folder)
    else:
        cells, faults = judge_advice(variant, lines, folder) if truth != "right" else ([], [])
    # Outside the zoo, a cause that no rule knows leaves the file alone undecided.
    if (truth == "right") == (saying == "fails") and (variant.is_in_zoo or saying != "undecided"):
        faults.append(f"{variant.name} is {truth}, and {saying}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return [*cells, (variant.kind, truth, saying)], faults


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    torch.set_num_threads(1)  # Each model runs in a fork.
    os.environ["OMP_NUM_THREADS"] = "1"
    sets = {
        "zoo": [Variant(*each) for each in itertools.product(ZOO, (False, True), (False, True))],
        "random": [Variant(seed, int8=seed % 4 == 3) for seed in range(RANDOM_PROGRAMS)],
        "real": [Variant(name, int8=int8) for name in ARCHITECTURES for int8 in (False, True)],
    }
    variants = [variant for part in sys.argv[2:] or sets for variant in sets[part]]
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        judged = list(pool.map(judge, variants, itertools.repeat(folder)))
    counts = collections.Counter(cell for cells, _ in judged for cell in cells)

    print("| export | in ExecuTorch | " + " | ".join(STATUSES) + " |\n|---|---|--:|--:|--:|")
    for kind, result in sorted({key[:2] for key in counts if len(key) == 3}):
        row = " | ".join(str(counts[kind, result, saying]) for saying in STATUSES)
        print(f"| {kind.replace('.', ', ')} | {result} | {row} |")
    for name in sorted({key[0] for key in counts if len(key) == 2}):
        print(f"{name}: {counts[name, 'True']} of {counts[name, 'True'] + counts[name, 'False']}")
    sys.exit(any(faults for _, faults in judged))


main()

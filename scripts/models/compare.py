"""compare.py FOLDER [zoo|random]: holds `check` to what ExecuTorch does, and prints the table."""

import collections
import dataclasses
import itertools
import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
from export import Advice, Variant, truth_of
from zoo import ZOO

FAILING = {"wrong", "refused", "crash"}
RANDOM_PROGRAMS = 400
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
    """Only the small models of the zoo have a place for a clone."""
    hints = " ".join(hint for line in lines for hint in line["hints"])
    is_small = isinstance(variant.model, str) and ZOO[variant.model].is_small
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


def judge(variant: Variant, folder: Path) -> tuple[list[tuple[str, ...]], list[str]]:
    """Gives the cells of the table that the variant counts in, and its faults."""
    truth = truth_of(variant, folder)
    if truth == "not exported":
        print(f"{variant.name} cannot be exported")
        return [], []
    lines = results_of(folder / f"{variant.name}.pte")
    saying = saying_of(lines)
    cells: list[tuple[str, ...]] = [(variant.kind, truth, saying)]
    # A random program may be broken by a cause that no rule knows, and is then undecided.
    is_random = isinstance(variant.model, int)
    is_fault = (truth == "right") == (saying == "fails") and not (
        is_random and saying == "undecided"
    )
    faults = [f"{variant.name} is {truth}, and {saying}"] if is_fault else []
    for advice in advice_in(variant, lines) if truth != "right" else []:
        mends = is_mended(variant, advice, folder)
        cells.append((advice + (" on random programs" if is_random else ""), str(mends)))
        if not mends and not is_random:
            faults.append(f"{variant.name} still fails with advice {advice}")
    return cells, faults


def main() -> None:
    folder, parts = Path(sys.argv[1]), sys.argv[2:] or ["zoo", "random"]
    folder.mkdir(exist_ok=True)
    torch.set_num_threads(1)  # Each model runs in a fork.
    sets = {
        "zoo": [Variant(*each) for each in itertools.product(ZOO, (False, True), (False, True))],
        "random": [Variant(seed, int8=seed % 4 == 3) for seed in range(RANDOM_PROGRAMS)],
    }
    variants = [variant for part in parts for variant in sets[part]]
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        judged = list(pool.map(judge, variants, itertools.repeat(folder)))
    counts = collections.Counter(cell for cells, _ in judged for cell in cells)

    print("| export | in ExecuTorch | " + " | ".join(STATUSES) + " |\n|---|---|--:|--:|--:|")
    for kind, result in sorted({key[:2] for key in counts if len(key) == 3}):
        row = " | ".join(str(counts[kind, result, saying]) for saying in STATUSES)
        print(f"| {kind.replace('.', ', ')} | {result} | {row} |")
    for name in sorted({key[0] for key in counts if len(key) == 2}):
        mends = counts[name, "True"]
        print(f"advice {name}: mends {mends} of {mends + counts[name, 'False']}")
    sys.exit("\n".join(fault for _, faults in judged for fault in faults) or None)


main()

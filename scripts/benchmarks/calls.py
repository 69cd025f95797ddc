"""Prints the rate of operator calls through the ExecuTorch adapter, beside a Python loop."""

import contextlib
import itertools
import json
import math
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

ROUNDS = 3
# Python has only ATen's operators.
CALLS = ["--target=executorch", "--ops=call", "--operators=aten::*", "--seed=1"]
GROUP = 32
REFUSALS = (RuntimeError, IndexError, TypeError, ValueError)
KNOWN = Path(__file__).parents[2] / "corpus/known/libtorch-operators"
Json = Any


def values_of(tensor: Json) -> torch.Tensor:
    """A row-major tensor with elements in the range that the case gives."""
    dtype, count = getattr(torch, tensor["dtype"]), math.prod(tensor["sizes"])
    if "elements" in tensor and not dtype.is_complex:
        return torch.tensor(tensor["elements"]).to(dtype).view(tensor["sizes"])
    low = max(tensor.get("min", -2), -math.inf if dtype.is_signed else 0)
    return torch.linspace(low, tensor.get("max", 2), count).to(dtype).view(tensor["sizes"])


def convert(argument: Json, make: Callable[[Json], torch.Tensor]) -> Any:
    if isinstance(argument, list):
        return [convert(entry, make) for entry in argument]
    if isinstance(argument, str) and isinstance(getattr(torch, argument, None), torch.dtype):
        return getattr(torch, argument)
    return make(argument) if isinstance(argument, dict) else argument


def run(call: Json, make: Callable[[Json], torch.Tensor]) -> list[torch.Tensor]:
    name, _, overload = call["operator"].removeprefix("aten::").partition(".")
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    values = convert(call["args"] + call.get("out", []), make)
    names = (parameter.name for parameter in operator._schema.arguments)
    result = operator(**dict(zip(names, values)))
    return [result] if isinstance(result, torch.Tensor) else list(result or [])


def check_group(calls: list[Json]) -> None:
    """As the fuzzer does, it makes the values and runs the control once for all the layouts."""
    values: list[torch.Tensor] = []

    def row_major(tensor: Json) -> torch.Tensor:
        values.append(values_of(tensor))
        return values[-1].clone()

    unused = itertools.cycle(values)

    def laid_out(tensor: Json) -> torch.Tensor:
        value = next(unused)
        order = tensor.get("dim_order", list(range(value.dim())))
        return torch.empty_permuted(value.shape, order, dtype=value.dtype).copy_(value)

    with contextlib.suppress(*REFUSALS):
        expected = run(calls[0], row_major)
        for call in calls:
            with contextlib.suppress(*REFUSALS):
                for ours, theirs in zip(run(call, laid_out), expected):
                    torch.allclose(ours, theirs, equal_nan=True)


def python_rate(calls: list[Json]) -> float:
    start = time.perf_counter()
    for first in range(0, len(calls), GROUP):
        check_group(calls[first : first + GROUP])
    return len(calls) / (time.perf_counter() - start)


def our_rate() -> float:
    """Graded calls a second, with the time to shrink the findings."""
    command = ["layoutcheck", "fuzz", *CALLS, "--cases=3000000", "--jobs=1", "--format=json"]
    summary = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    graded = summary["cases"] - summary["skipped"] - summary["unsupported"]
    return float(graded / summary["seconds"])


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    lines = subprocess.check_output(["layoutcheck", "gen", *CALLS, "--cases=64000"]).splitlines()
    # PyTorch's own layout bugs would corrupt this process's heap.
    faulty = {json.loads(file.read_text())["operator"] for file in KNOWN.iterdir()}
    calls = [call for call in map(json.loads, lines) if call["operator"] not in faulty]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # ATen warns of every output that it resizes.
    rounds = [(our_rate(), python_rate(calls)) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds))
    print("\n| calls a second | the Python loop | ratio | aim |\n|--:|--:|--:|--:|")
    print(f"| {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} | 5 |")


main()

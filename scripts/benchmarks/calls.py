"""Prints the rates of operator calls: in ExecuTorch beside Python, and in LibTorch beside ATen."""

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
from tables import print_rates, print_rates_header

ROUNDS = 3
# Python has only ATen's operators.
EXECUTORCH_CALLS = ["--target=executorch", "--ops=call", "--operators=aten::*", "--seed=1"]
LIBTORCH_CALLS = ["--target=libtorch", "--ops=call", "--seed=1"]
REFUSALS = (RuntimeError, IndexError, TypeError, ValueError)
KNOWN = Path(__file__).parents[2] / "corpus/known/libtorch-operators"
Json = Any


def values_of(tensor: Json) -> torch.Tensor:
    """A row-major tensor with elements in the range that the case gives."""
    dtype, count = getattr(torch, tensor["dtype"]), math.prod(tensor["sizes"])
    if "elements" in tensor and not dtype.is_complex:
        return torch.tensor(list(map(float, tensor["elements"]))).to(dtype).view(tensor["sizes"])
    low = max(tensor.get("min", -2), -math.inf if dtype.is_signed else 0)
    return torch.linspace(low, tensor.get("max", 2), count).to(dtype).view(tensor["sizes"])


def convert(argument: Json, make: Callable[[Json], Any]) -> Any:
    if isinstance(argument, list):
        return [convert(entry, make) for entry in argument]
    if isinstance(argument, str) and isinstance(getattr(torch, argument, None), torch.dtype):
        return getattr(torch, argument)
    if isinstance(argument, dict) and "float" in argument:
        return float(argument["float"])
    return make(argument) if isinstance(argument, dict) else argument


def run(call: Json, make: Callable[[Json], torch.Tensor]) -> list[torch.Tensor]:
    name, _, overload = call["operator"].removeprefix("aten::").partition(".")
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    values = convert(call["args"] + call.get("out", []), make)
    names = (parameter.name for parameter in operator._schema.arguments)
    result = operator(**dict(zip(names, values)))
    return [result] if isinstance(result, torch.Tensor) else list(result or [])


def check_group(calls: list[Json]) -> int:
    """As the fuzzer does, it makes the values and runs the control once for all the layouts.

    Returns how many calls had their results compared.
    """
    values: list[torch.Tensor] = []

    def row_major(tensor: Json) -> torch.Tensor:
        values.append(values_of(tensor))
        return values[-1].clone()

    unused = itertools.cycle(values)

    def laid_out(tensor: Json) -> torch.Tensor:
        value = next(unused)
        order = tensor.get("dim_order", list(range(value.dim())))
        return torch.empty_permuted(value.shape, order, dtype=value.dtype).copy_(value)

    compared = 0
    with contextlib.suppress(*REFUSALS):
        expected = run(calls[0], row_major)
        for call in calls:
            with contextlib.suppress(*REFUSALS):
                for ours, theirs in zip(run(call, laid_out), expected):
                    torch.allclose(ours, theirs, equal_nan=True)
                compared += 1
    return compared


def control_of(call: Json) -> Json:
    def plain(tensor: Json) -> Json:
        return {key: value for key, value in tensor.items() if key not in ("dim_order", "fenced")}

    return call["operator"], convert(call["args"], plain)


def python_rate(groups: list[list[Json]]) -> float:
    start = time.perf_counter()
    return sum(map(check_group, groups)) / (time.perf_counter() - start)


def our_rate(calls: list[str]) -> float:
    """Calls a second whose results were compared, with the time to shrink the findings."""
    command = ["layoutcheck", "fuzz", *calls, "--jobs=1", "--format=json"]
    summary = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return float(summary["compared"]["call_results"] / summary["seconds"])


def generate(calls: list[str]) -> bytes:
    return subprocess.check_output(["layoutcheck", "gen", *calls])


def without_overload(call: str | bytes) -> str:
    return str(json.loads(call)["operator"]).partition(".")[0]


def print_row(what: str, beside: str, rounds: list[tuple[float, float]]) -> None:
    ours, theirs = map(statistics.median, zip(*rounds))
    print_rates(what, ours, beside, theirs)


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # ATen warns of every output that it resizes.
    # Both peers run in one process, whose heap PyTorch's own layout bugs would corrupt.
    faulty = {without_overload(file.read_text()) for file in KNOWN.glob("*.json")}
    print()
    print_rates_header("operator calls")

    lines = generate([*EXECUTORCH_CALLS, "--cases=64000"]).splitlines()
    calls = [json.loads(line) for line in lines if without_overload(line) not in faulty]
    groups = [list(group) for _, group in itertools.groupby(calls, control_of)]
    flags = [*EXECUTORCH_CALLS, "--cases=200000"]
    rounds = [(our_rate(flags), python_rate(groups)) for _ in range(ROUNDS)]
    print_row("`--target executorch`", "a Python loop over torch", rounds)

    lines = generate([*LIBTORCH_CALLS, "--cases=100000"]).splitlines()
    operators = sorted(set(map(without_overload, lines)) - faulty)
    flags = [*LIBTORCH_CALLS, "--cases=100000", f"--operators={','.join(operators)}"]
    text = generate(flags)
    rounds = [
        (our_rate(flags), float(subprocess.check_output(["call_benchmark"], input=text)))
        for _ in range(ROUNDS)
    ]
    print_row("`--target libtorch`", "their ATen calls alone", rounds)


main()

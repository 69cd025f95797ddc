"""Prints fuzz/operators/recorded_calls.jsonl: calls that PyTorch's own OpInfo samples make.

Run it with a Python that has expecttest, and the torch that environment.yml pins.
"""

import contextlib
import json
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

CALLS_PER_OPERATOR = 4
SAMPLES_PER_OPERATOR = 60
MOST_ELEMENTS = 600
MOST_LISTED = 64
DTYPES = {torch.float32, torch.complex64, torch.int64, torch.int32, torch.uint8, torch.bool}
Json = Any


class UnfitError(Exception):
    """A case cannot hold the argument, or would be long or show nothing."""


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def tensor_json(tensor: torch.Tensor, lists_floats: bool) -> Json:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.dtype not in DTYPES:
        raise UnfitError
    if not 0 < tensor.numel() <= MOST_ELEMENTS or not tensor.isfinite().all():
        raise UnfitError
    fields: Json = {"sizes": list(tensor.shape)}
    if tensor.dtype != torch.float32:
        fields["dtype"] = name_of(tensor.dtype)
    plain = tensor.detach().resolve_conj()
    numbers = (torch.view_as_real(plain) if plain.is_complex() else plain).flatten().tolist()
    is_float = tensor.is_floating_point() or tensor.is_complex()
    if is_float and not lists_floats:
        least, most = min(numbers), max(numbers)
        if least >= 0:
            fields |= {"min": round(least, 2), "max": round(most, 2)}
        return fields
    if len(numbers) > MOST_LISTED:
        raise UnfitError
    return fields | {"elements": [round(each, 2) if is_float else int(each) for each in numbers]}


def argument_json(value: Any, lists_floats: bool) -> Json:
    if isinstance(value, torch.Tensor):
        return tensor_json(value, lists_floats)
    if isinstance(value, list | tuple):
        return [argument_json(entry, lists_floats) for entry in value]
    if isinstance(value, torch.dtype):
        return name_of(value)
    if isinstance(value, torch.device | torch.layout | torch.memory_format):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, int | float | str):
        return value
    raise UnfitError


def needs_its_floats(operator: Any, args: Any, kwargs: Any) -> bool:
    """Whether other floats in the same range are refused, as by a Cholesky factorisation."""

    def redrawn(tensor: torch.Tensor) -> torch.Tensor:
        if not tensor.is_floating_point():
            return tensor.clone()
        return torch.empty_like(tensor).uniform_(tensor.min().item(), tensor.max().item())

    other_args, other_kwargs = tree_map_only(torch.Tensor, redrawn, (args, kwargs))
    try:
        operator(*other_args, **other_kwargs)
    except RuntimeError:
        return True
    return False


def call_json(operator: Any, args: Any, kwargs: Any) -> Json:
    parameters = [each for each in operator._schema.arguments if not each.is_out]
    given = dict(zip((each.name for each in parameters), args)) | kwargs
    values = [given.get(each.name, each.default_value) for each in parameters]
    arguments = argument_json(values, lists_floats=False)
    if needs_its_floats(operator, args, kwargs):
        arguments = argument_json(values, lists_floats=True)
    return {"operator": operator.name(), "op": "call", "args": arguments}


# PyTorch has no annotations for these parts.
Mode: Any = TorchDispatchMode
operator_infos: list[Any] = op_db


class Recorder(Mode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.calls: defaultdict[str, dict[str, Json]] = defaultdict(dict)

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any, kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        # Random arguments already suit a pointwise operator or a view.
        is_wanted = torch.Tag.pointwise not in operator.tags and not operator.is_view
        has_tensor = any(isinstance(leaf, torch.Tensor) for leaf in tree_leaves(args))
        call = None
        if operator.namespace == "aten" and is_wanted and has_tensor:
            with contextlib.suppress(UnfitError):
                call = call_json(operator, args, kwargs)
        with self:
            result = operator.decompose(*args, **kwargs)
        if result is NotImplemented:
            result = operator(*args, **kwargs)
        if call:
            self.calls[operator.name()][json.dumps(call, separators=(",", ":"))] = call
        return result


def run_sample(function: Any, sample: Any, recorder: Recorder) -> None:
    def run() -> Any:
        return function(sample.input, *sample.args, **sample.kwargs)

    # Only without autograd is an operator seen before it is broken into others.
    with contextlib.suppress(Exception), torch.inference_mode(), recorder:
        run()
    with contextlib.suppress(Exception), recorder:
        results = [each for each in tree_leaves(run()) if getattr(each, "requires_grad", False)]
        torch.autograd.backward(results, [torch.randn_like(each) for each in results])


def spread_over(lines: list[str]) -> Iterator[str]:
    """A few that differ, from the middle of each share."""
    count = min(CALLS_PER_OPERATOR, len(lines))
    return (lines[(2 * share + 1) * len(lines) // (2 * count)] for share in range(count))


def has_layouts(call: Json) -> bool:
    tensors = (each for arg in call["args"] for each in (arg if isinstance(arg, list) else [arg]))
    sizes = (each.get("sizes", []) for each in tensors if isinstance(each, dict))
    return any(sum(size > 1 for size in each) > 1 for each in sizes)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    recorder = Recorder()
    for info in operator_infos:
        dtypes = (torch.float32, torch.int64, torch.complex64)
        dtype = next((each for each in dtypes if info.supports_dtype(each, "cpu")), None)
        if dtype is None:
            continue
        has_gradient = info.supports_autograd and dtype != torch.int64
        samples = list(info.sample_inputs("cpu", dtype, requires_grad=has_gradient))
        for sample in samples[:: 1 + len(samples) // SAMPLES_PER_OPERATOR]:
            run_sample(info.op, sample, recorder)
    for _, calls in sorted(recorder.calls.items()):
        lines = [line for line, call in calls.items() if has_layouts(call)] or list(calls)
        print(*spread_over(lines), sep="\n")


main()

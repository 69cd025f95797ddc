"""A failing case as JSON data, in the format of the program's operator calls."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from layoutcheck._errors import CannotCheckError
from layoutcheck._layout import Layout
from layoutcheck._memory import Operand, Placed

# What only some layouts have, with its key in a case.
_MARKS = {
    "is_conjugate": "conjugate",
    "is_negative": "negative",
    "unit": "unit",
    "shares": "shares",
}
_PLAIN = Layout([], [])


def save_case(function_name: str, tensors: Sequence[Placed]) -> dict[str, Any]:
    def saved(tensor: Placed) -> dict[str, Any]:
        values = tensor.operand.values.ravel()
        numbers = values.view(values.real.dtype) if values.dtype.kind == "c" else values
        marks = {
            key: getattr(tensor.layout, field)
            for field, key in _MARKS.items()
            if getattr(tensor.layout, field) != getattr(_PLAIN, field)
        }
        return {
            "sizes": tensor.layout.sizes,
            "strides": tensor.layout.strides,
            "storage_offset": tensor.layout.offset,
            "dtype": tensor.operand.type.dtype_name,
            "elements": (numbers.astype(int) if values.dtype.kind == "b" else numbers).tolist(),
            **marks,
        }

    operator = "python::" + re.sub(r"\W", "_", function_name)
    parameters = ", ".join(f"Tensor {tensor.operand.name}" for tensor in tensors)
    return {
        "op": "call",
        "profile": "pytorch",
        "operator": operator,
        "schema": f"{operator}({parameters}) -> Tensor",
        "args": [saved(tensor) for tensor in tensors],
    }


def _load_layout(tensor: Mapping[str, Any], number: int) -> Layout:
    marks = {field: tensor[key] for field, key in _MARKS.items() if key in tensor}
    layout = Layout(tensor["sizes"], tensor["strides"], tensor["storage_offset"], **marks)
    if layout.native.sizes and len(layout.strides) != len(layout.sizes):
        raise ValueError("a layout needs one stride for each size")
    if math.prod(layout.sizes) > len(tensor["elements"]):
        raise ValueError(f"the sizes {layout.sizes} need more elements than it has")
    if layout.unit < 1 or layout.reach > 2**42 or layout.positions().min(initial=0) < 0:
        raise ValueError(f"the strides {layout.strides} and the offset reach too far")
    if layout.shares not in (None, *range(number)):
        raise ValueError("a tensor shares the memory of one that is not before it")
    return layout


def load_case(case: Mapping[str, Any], operands: Sequence[Operand]) -> list[Layout]:
    """Gives the operands the case's values, and returns its layouts."""
    try:
        tensors = case["args"]
        layouts = [_load_layout(each, number) for number, each in enumerate(tensors)]
        gradients = case["schema"].count("Tensor grad_output")
        if not len(tensors) - gradients <= len(operands) <= len(tensors):
            raise ValueError(
                f"it has {len(tensors)} tensors, and the arguments have {len(operands)}"
            )
        for operand, tensor in zip(operands, tensors):
            if tensor["dtype"] != operand.type.dtype_name:
                raise ValueError(
                    f"{operand.name} is {tensor['dtype']} in it, and not {operand.type.dtype_name}"
                )
            numbers = np.array(tensor["elements"], operand.values.real.dtype)
            operand.values = numbers.view(operand.values.dtype).reshape(tensor["sizes"])
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise CannotCheckError(f"the case does not fit this call: {cause}") from error
    return layouts

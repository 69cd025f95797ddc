"""A failing case as JSON data, in the format of the program's operator calls."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from layoutcheck._errors import CannotCheckError
from layoutcheck._memory import Operand, Placed, reach_of
from layoutcheck._native import Layout

# A saved layout may reach this many elements, and a few more for each that it holds.
_MOST_GUARDS = 2**24


def save_case(function_name: str, tensors: Sequence[Placed]) -> dict[str, Any]:
    def saved(tensor: Placed) -> dict[str, Any]:
        values = tensor.operand.values.ravel()
        numbers = values.view(values.real.dtype) if values.dtype.kind == "c" else values
        return {
            "sizes": tensor.layout.sizes,
            "strides": tensor.layout.strides,
            "storage_offset": tensor.layout.offset,
            "dtype": tensor.operand.type.dtype_name,
            "elements": (numbers.astype(int) if values.dtype.kind == "b" else numbers).tolist(),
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


def load_case(case: Mapping[str, Any], operands: Sequence[Operand]) -> list[Layout]:
    """Gives the operands the case's values, and returns its layouts."""
    try:
        tensors = case["args"]
        layouts = [
            Layout(each["sizes"], each["strides"], each["storage_offset"]) for each in tensors
        ]
        gradients = case["schema"].count("Tensor grad_output")
        if not len(tensors) - gradients <= len(operands) <= len(tensors):
            raise ValueError(
                f"it has {len(tensors)} tensors, and the arguments have {len(operands)}"
            )
        for tensor, layout in zip(tensors, layouts):
            if reach_of(layout) > _MOST_GUARDS + 16 * len(tensor["elements"]):
                raise ValueError(f"the strides {layout.strides} and the offset reach too far")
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

"""What a call gave, in a form that can be compared."""

import enum
import numbers
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from layoutcheck._arrays import ArrayType, Values, holds_numbers, is_array, is_tensor, values_of
from layoutcheck._errors import CannotCheckError


@dataclass
class Result:
    """One thing that a call gave. If it is no array or number, `values` holds its text."""

    type: ArrayType
    values: Values
    reader: str = ""  # The function that makes an array of it, if it is of another library.


def _as_array(value: Any) -> Any:
    """Leaves alone what is no array of any library."""
    if is_tensor(value):
        value = value.dequantize() if value.is_quantized else value
        return value if value.layout == sys.modules["torch"].strided else value.to_dense()
    if isinstance(value, np.ma.MaskedArray):
        return value.filled()
    if hasattr(value, "__dlpack__") and not is_array(value):
        # Only PyTorch takes bfloat16 and memory on a GPU, and it aborts on a negative stride.
        try:
            return np.from_dlpack(value)
        except (BufferError, RuntimeError):
            return sys.modules.get("torch", np).from_dlpack(value)
    is_number = isinstance(value, int | float | complex)
    return np.asarray(value) if is_number or hasattr(value, "__array__") else value


def _reader_of(value: Any, array: Any) -> str:
    if is_array(value) or isinstance(value, numbers.Number | np.generic):
        return ""
    if is_tensor(array):
        return "torch.from_dlpack"
    return "np.from_dlpack" if hasattr(value, "__dlpack__") else "np.asarray"


def _result_of(name: str, value: Any) -> Result:
    is_label = value is None or isinstance(value, str | bytes | enum.Enum | np.dtype)
    if not is_label and is_array(array := _as_array(value)):
        if holds_numbers(array):
            values = values_of(array)
            # A bool that was never written would otherwise read as true.
            if values.dtype == bool and (values.view(np.uint8) > 1).any():
                values = values.view(np.uint8)
            return Result(ArrayType.of(array), values, _reader_of(value, array))
        if not isinstance(value, int):  # One of over 64 bits is compared as text.
            raise CannotCheckError(
                f"{name} cannot be compared, since its dtype is {array.dtype}: wrap the function, "
                "and return a view of it as integers, or convert it to floats"
            )
    if is_label or isinstance(value, numbers.Number) or type(value).__name__ in ("dtype", "device"):
        return Result(ArrayType.of(repr(value)), np.array(repr(value)))
    raise CannotCheckError(
        f"{name} cannot be compared, since its type is {type(value).__name__}: wrap the function, "
        "and return plain tensors, arrays or numbers"
    )


def read_results(named: dict[str, Any]) -> dict[str, Result]:
    return {name: _result_of(name, value) for name, value in named.items()}

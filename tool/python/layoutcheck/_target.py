"""Makes a target for `layoutcheck fuzz --profile pytorch` from one function."""

import contextlib
import importlib
import json
import sys
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from layoutcheck import _native
from layoutcheck._arrays import ArrayType, is_tensor, values_of

Apply = Callable[[Any, dict[str, Any]], Any]


def _buffer(case: dict[str, Any], library: str) -> Any:
    dtype = case.get("dtype", "float32")
    dtypes = [dtype, *(step["dtype"] for step in case.get("then", []) if "dtype" in step)]
    if not all(map(_native.item_size, dtypes)) or (library == "numpy" and "bfloat16" in dtypes):
        raise NotImplementedError("this dtype has no values to compare")
    itemsize = _native.item_size(dtype) or 1
    needed = _native.span(case["sizes"], case["strides"], case["storage_offset"]) * itemsize
    filled = _native.fill(dtype, case.get("buffer_bytes", needed) // itemsize * itemsize)
    if library == "numpy":
        return np.frombuffer(filled, dtype).copy()
    torch = importlib.import_module("torch")
    if not filled:
        return torch.empty(0, dtype=getattr(torch, dtype))
    return torch.frombuffer(filled, dtype=getattr(torch, dtype)).clone()


def _describe(array: Any, lists_elements: bool) -> dict[str, Any]:
    outcome: dict[str, Any] = {"verdict": "accept", "sizes": list(array.shape)}
    dtype = ArrayType.of(array).dtype_name
    # NumPy refuses some sizes that have a 0 among them.
    values = np.empty(0, np.uint32) if 0 in array.shape else values_of(array)
    bits = (values.view(np.uint32) >> 16).astype(np.uint16) if dtype == "bfloat16" else None
    packed = bits if bits is not None else values.astype(dtype)
    outcome |= {"dtype": dtype, "digest": f"{_native.digest(dtype, packed.tobytes()):016x}"}
    if is_tensor(array):
        outcome |= {"strides": array.stride(), "storage_offset": array.storage_offset()}
    if lists_elements and np.isfinite(values).all():
        outcome["elements"] = values.ravel().astype(float).tolist()
    return outcome


def _answer(
    case: dict[str, Any], apply: Apply, library: str, refusals: tuple[type[Exception], ...]
) -> dict[str, Any]:
    if (case["profile"], case["op"]) != ("pytorch", "view") or case.get("data") == "none":
        raise NotImplementedError("only views that have data, in profile pytorch, are taken")
    case = {"strides": [], "storage_offset": 0, **case}
    array = _buffer(case, library)
    view = {key: case[key] for key in ("op", "sizes", "strides", "storage_offset")}
    for number, call in enumerate([view, *case.get("then", [])]):
        try:
            array = apply(array, call)
        except NotImplementedError:
            raise  # It is a RuntimeError, which may be among the refusals.
        except refusals as error:
            return {"verdict": "reject", "step": number, "reason": str(error)}
    return _describe(array, case.get("data") == "elements")


def serve(
    apply: Apply,
    *,
    library: Literal["numpy", "torch"] = "numpy",
    refusals: tuple[type[Exception], ...] = (ValueError, IndexError),
) -> None:
    """Answers the cases on stdin until it ends.

    `apply(array, call)` makes one call of a case, such as `{"op": "permute", "axes": [1, 0]}`, and
    returns the new array. The first call is a `view`, and gets a flat, filled array of `library`.
    It raises one of `refusals` to refuse a call, and `NotImplementedError` if it has no such call.
    """
    if library not in ("numpy", "torch"):
        raise ValueError(f'library is "numpy" or "torch", and not {library!r}')
    for line in filter(str.strip, sys.stdin):
        try:
            with contextlib.redirect_stdout(sys.stderr):  # A print must not pass for an answer.
                outcome = _answer(json.loads(line), apply, library, refusals)
        except NotImplementedError as error:
            outcome = {"verdict": "unsupported", "reason": str(error)}
        print(json.dumps(outcome), flush=True)

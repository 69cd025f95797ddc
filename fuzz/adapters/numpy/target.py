"""NumPy as a target: layoutcheck fuzz --profile pytorch --target 'python3 target.py'."""

import re
from typing import Any

import layoutcheck
import numpy as np


def call_numpy(a: Any, op: str, sizes: list[int], step: dict[str, Any]) -> Any:
    if op == "permute":
        return a.transpose(step["axes"])
    if op == "slice":
        cut = slice(step["start"], step["end"], step["step"])
        return a.swapaxes(step["dim"], 0)[cut].swapaxes(0, step["dim"])
    if op == "expand":
        old = [-1] * (len(sizes) - a.ndim) + list(a.shape)
        return np.broadcast_to(a, [old[d] if n == -1 else n for d, n in enumerate(sizes)])
    if op == "reshape":
        return a.reshape(sizes, copy=step.get("copy"))
    if op == "contiguous":
        return np.asarray(a, order="C")
    steps = [0, *(stride for n, stride in zip(a.shape, a.strides) if n > 1)]
    if op == "clone" and len(set(steps)) == len(steps):  # NumPy has its own order for ties.
        return a.astype(step.get("dtype", a.dtype))
    if op in ("view", "as_strided") and sizes != [-1] and (a.size or 0 in sizes):
        buffer, used = (a if a.base is None else a.base).ravel("K"), 0 not in sizes
        shift = step.get("storage_offset", step.get("offset_increment", 0)) * a.itemsize
        offset = (a.ctypes.data - buffer.ctypes.data + shift) * used
        strides = [s * a.itemsize * used for s in step["strides"]]
        return np.ndarray(sizes, a.dtype, buffer, offset, strides)
    raise NotImplementedError


def apply(a: Any, step: dict[str, Any]) -> Any:
    try:
        return call_numpy(a, step["op"], step.get("sizes", []), step)
    except (ValueError, IndexError) as error:  # Its limits count bytes, so they are lower.
        if re.search(r"too big|Maximum allowed|\d{10}", str(error)):
            raise NotImplementedError from error
        raise


layoutcheck.serve(apply)

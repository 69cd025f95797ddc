"""NumPy as a target: layoutcheck fuzz --profile pytorch --target 'python3 target.py'."""

import json
import re
import sys
from typing import Any

import numpy as np


def apply(a: Any, op: str, sizes: list[int], step: dict[str, Any]) -> Any:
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
        strides = [s * a.itemsize * used for s in step.get("strides", [])]
        return np.ndarray(sizes, a.dtype, buffer, offset, strides)
    raise NotImplementedError


def answer(case: dict[str, Any]) -> dict[str, Any]:
    if (case["profile"], case["op"]) != ("pytorch", "view") or case.get("data") == "none":
        raise NotImplementedError
    dtype, sizes = np.dtype(case.get("dtype", "float32")), case["sizes"]
    reach = sum(max((n - 1) * s, 0) for n, s in zip(sizes, case.get("strides", [])))
    needed = (case.get("storage_offset", 0) + reach + 1) * dtype.itemsize * (0 not in sizes)
    fill = (37 * np.arange(case.get("buffer_bytes", needed) // dtype.itemsize) + 11) % 251
    a = (fill % 2 if dtype.kind == "b" else fill - 125 * (dtype.kind != "u")).astype(dtype)
    for number, step in enumerate([case, *case.get("then", [])]):
        try:
            a = apply(a, step["op"], step.get("sizes", []), step)
        except (ValueError, IndexError) as error:  # Its limits count bytes, so they are lower.
            is_limit = re.search(r"too big|Maximum allowed|\d{10}", str(error))
            return {"verdict": "unsupported" if is_limit else "reject", "step": number}
    bits, golden = a.ravel().view(f"u{a.itemsize}").astype("u8"), np.uint64(0x9E3779B97F4A7C15)
    term = (bits + golden) * (2 * np.arange(a.size, dtype="u8") + 1) * golden
    return {"verdict": "accept", "sizes": a.shape, "digest": f"{(term ^ term >> 32).sum():016x}"}


for line in sys.stdin:
    try:
        print(json.dumps(answer(json.loads(line))), flush=True)
    except (NotImplementedError, TypeError):  # A TypeError is a dtype that NumPy lacks.
        print('{"verdict": "unsupported"}', flush=True)

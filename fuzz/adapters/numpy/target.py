"""NumPy as a target: layoutcheck fuzz --profile pytorch --target 'python3 target.py'."""

import json
import sys
from typing import Any

import numpy as np

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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
    if op == "clone" and 0 not in a.strides and a.size:  # NumPy orders a broadcast in its own way.
        return a.astype(step.get("dtype", a.dtype))
    raise NotImplementedError


def answer(case: dict[str, Any]) -> dict[str, Any]:
    sizes, strides, offset = case["sizes"], case.get("strides", []), case.get("storage_offset", 0)
    if (case["profile"], case["op"]) != ("pytorch", "view") or case.get("data") == "none":
        raise NotImplementedError
    dtype, done = np.dtype(case.get("dtype", "float32")), 0
    last = offset + sum(max((n - 1) * s, 0) for n, s in zip(sizes, strides))
    item = dtype.itemsize * (0 not in sizes)  # PyTorch lets a view of no elements lie anywhere.
    count = case.get("buffer_bytes", max(last + 1, 0) * item) // dtype.itemsize
    fill = (37 * np.arange(count) + 11) % 251
    buffer = (fill % 2 if dtype == bool else fill - 125 * (dtype.kind != "u")).astype(dtype)
    try:
        a = np.ndarray(sizes, dtype, buffer, offset * item, [s * item for s in strides])
        for step in case.get("then", []):
            done += 1
            a = apply(a, step["op"], step.get("sizes", []), step)
    except (ValueError, IndexError) as error:
        return {"verdict": "reject", "step": done, "reason": str(error)}
    bits = a.ravel().view(f"u{a.itemsize}").astype(np.uint64)
    term = (bits + GOLDEN) * (2 * np.arange(a.size, dtype=np.uint64) + 1) * GOLDEN
    return {"verdict": "accept", "sizes": a.shape, "digest": f"{(term ^ term >> 32).sum():016x}"}


for line in sys.stdin:
    try:
        outcome = answer(json.loads(line))
    except (NotImplementedError, TypeError):  # A TypeError is a dtype that NumPy lacks.
        outcome = {"verdict": "unsupported"}
    print(json.dumps(outcome), flush=True)

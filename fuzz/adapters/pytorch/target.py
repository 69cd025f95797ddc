"""PyTorch as a target: layoutcheck fuzz --profile pytorch --target 'python3 target.py'."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any

import torch

GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # As an int64, whose arithmetic wraps as the digest's does.
BITS = {1: torch.uint8, 2: torch.uint16, 4: torch.uint32, 8: torch.int64}
STEPS: dict[str, Callable[..., torch.Tensor]] = {
    "permute": lambda t, axes: t.permute(axes),
    "slice": lambda t, dim, start, end, step: torch.ops.aten.slice(t, dim, start, end, step),
    "expand": lambda t, sizes: t.expand(sizes),
    "reshape": lambda t, sizes, copy=True: t.reshape(sizes) if copy else t.view(sizes),
    "as_strided": lambda t, sizes, strides, offset_increment: t.as_strided(
        sizes, strides, t.storage_offset() + offset_increment
    ),
    "contiguous": lambda t: t.contiguous(),
    "clone": lambda t, dtype=None: t.to(getattr(torch, dtype), copy=True) if dtype else t.clone(),
}


def digest(t: torch.Tensor) -> str:
    bits = t.view(BITS[t.itemsize]).reshape(-1).long() if t.numel() else torch.arange(0)
    term = (bits + GOLDEN) * (2 * torch.arange(len(bits)) + 1) * GOLDEN
    return f"{int((term ^ (term >> 32 & 0xFFFFFFFF)).sum()) % 2**64:016x}"


def answer(case: dict[str, Any]) -> dict[str, Any]:
    steps, dtype = case.get("then", []), getattr(torch, case.get("dtype", "float32"))
    names = str(dtype) + "".join(step.get("dtype", "") for step in steps)
    if (case["profile"], case["op"]) != ("pytorch", "view") or case.get("data") == "none":
        return {"verdict": "unsupported"}
    if any(s["op"] not in STEPS for s in steps) or re.search("q|bits|complex|float8", names):
        return {"verdict": "unsupported"}
    sizes, strides, offset = case["sizes"], case.get("strides", []), case.get("storage_offset", 0)
    last = -1 if 0 in sizes else offset + sum(max((n - 1) * s, 0) for n, s in zip(sizes, strides))
    count = case.get("buffer_bytes", max(last + 1, 0) * dtype.itemsize) // dtype.itemsize
    fill, done = (37 * torch.arange(count) + 11) % 251, 0
    fill = fill % 2 if dtype == torch.bool else fill - 125 * dtype.is_signed
    try:
        t = fill.to(dtype).as_strided(sizes, strides, offset)
        for step in steps:
            done += 1
            t = STEPS[step.pop("op")](t, **step)
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        return {"verdict": "reject", "step": done, "reason": str(error)}
    layout = {"sizes": t.shape, "strides": t.stride(), "storage_offset": t.storage_offset()}
    return {"verdict": "accept", **layout, "digest": digest(t)}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)

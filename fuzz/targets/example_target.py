#!/usr/bin/env python3
"""A small target: layoutcheck fuzz --target 'python3 fuzz/targets/example_target.py'.

It takes `validate` and `from_blob` without steps. Put calls to your own code in `resolve`.
"""

import json
import struct
import sys
from itertools import product

FORMATS = {"int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"}
# The largest stride, element count and byte count.
LIMITS = {
    "portable": (2**31 - 1, 2**63 - 1, 2**63 - 1),
    "portable32": (2**31 - 1, 2**31 - 1, 2**32 - 1),
    "aten": (2**63 - 1, 2**63 - 1, 2**63 - 1),
}


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def resolve(case, itemsize):
    """The layout that the implementation gives, or a ValueError."""
    most_stride, most_numel, most_bytes = LIMITS[case["profile"]]
    sizes, given = case["sizes"], case.get("strides")
    dims = list(range(len(sizes)))
    require(not given or len(given) == len(sizes), "strides-length")
    require(len(sizes) <= 16, "rank-limit")
    order = case.get("dim_order") or sorted(dims, key=lambda dim: -given[dim] if given else 0)
    require(sorted(order) == dims, "dim-order-invalid")
    numel = 1
    for size in sizes:
        numel *= size
        require(size >= 0 and numel <= most_numel, "bad sizes")
    strides, stride = [0] * len(sizes), 1
    for dim in reversed(order):
        require(stride <= most_stride, "stride-overflow")
        require(not given or sizes[dim] == 1 or given[dim] == stride, "stride-mismatch")
        strides[dim] = stride
        stride *= max(sizes[dim], 1)
    nbytes = numel * itemsize
    held = case.get("buffer_bytes", nbytes)
    require(nbytes <= most_bytes, "nbytes-overflow")
    require(held == nbytes if case["op"] == "validate" else held >= nbytes, "buffer-size")
    return {"sizes": sizes, "dim_order": order, "strides": strides, "numel": numel}


def digest(layout, code):
    """Reads a buffer that is filled by position, in logical order."""
    golden, total = 0x9E3779B97F4A7C15, 0
    indices = product(*map(range, layout["sizes"])) if layout["numel"] else []
    for number, index in enumerate(indices):
        position = sum(i * stride for i, stride in zip(index, layout["strides"]))
        value = (37 * position + 11) % 251 - 125
        bits = int.from_bytes(struct.pack("<" + code, value), "little")
        term = (bits + golden) * (2 * number + 1) * golden % 2**64
        total += term ^ (term >> 32)
    return f"{total % 2**64:016x}"


def answer(case):
    code = FORMATS.get(case.get("dtype", "float32"))
    if case["op"] not in ("validate", "from_blob") or "then" in case or not code:
        return {"verdict": "unsupported"}
    is_typed = case["op"] == "from_blob" or "dtype" in case or "buffer_bytes" in case
    try:
        layout = resolve(case, struct.calcsize("<" + code) if is_typed else 1)
    except ValueError as error:
        return {"verdict": "reject", "reason": str(error)}
    if case["op"] == "from_blob" and layout["numel"] <= 1000 and case.get("data") != "none":
        layout["digest"] = digest(layout, code)
    return {"verdict": "accept", **layout}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)

"""A target with two float32 kernels, written from the manual. Its argument names a fault."""

import itertools
import json
import math
import os
import random
import struct
import sys
import time

FAULT = sys.argv[1]
FACTORS = {"aten::neg.out": -1, "mine::twice.out": 2}
sizes_seen = set()
operators_seen = set()


def elements_of(tensor):
    count, low = math.prod(tensor["sizes"]), tensor.get("min", -2)
    unit = (tensor.get("max", 2) - low) / (1 << (count - 1).bit_length())
    ranks = ((tensor.get("seed", 0) + i * 2654435761) % count for i in range(count))
    return list(map(float, tensor.get("elements", []))) or [
        low + (rank + 0.25) * unit for rank in ranks
    ]


def in_memory_order(tensor, elements):
    indices = itertools.product(*map(range, tensor["sizes"]))
    places = ([index[dim] for dim in tensor["dim_order"]] for index in indices)
    return [element for _, element in sorted(zip(places, elements))]


def answer(case):
    if case["op"] == "operators":
        return {"verdict": "accept", "operator_list": list(FACTORS), "target_version": "mock 1"}
    if case["op"] != "call" or case["args"][0]["dtype"] != "float32":
        return {"verdict": "unsupported"}
    (tensor,) = case["args"]
    elements = elements_of(tensor)
    sizes_seen.add(tuple(tensor["sizes"]))
    operators_seen.add(case["operator"])
    if FAULT == "twice-breaks-neg" and len(operators_seen) > 1 and "neg" in case["operator"]:
        os.abort()
    if "dim_order" in tensor:
        if FAULT == "refuses":
            return {"verdict": "reject", "reason": "row-major only"}
        if FAULT == "crashes":
            os.abort()
        if FAULT == "hangs":
            time.sleep(60)
        is_damaged = len(sizes_seen) > 1 and math.prod(tensor["sizes"]) > 1
        if FAULT in ("damage", "damage-changes-a-bug") and is_damaged:
            return {"verdict": "accept", "changed_input": 0}
        if FAULT == "two-bugs" and (is_damaged or tensor["sizes"] == [7, 7]):
            return {"verdict": "accept", "changed_input": 0}
        if FAULT == "damage-hides-a-crash" and not is_damaged and tensor["sizes"] != [1, 1]:
            os.abort()
        if FAULT == "zeroes":
            elements = elements[:1] + [0] * (len(elements) - 1)
        if FAULT in ("reads-row-major", "damage-changes-a-bug", "two-bugs"):
            elements = in_memory_order(tensor, elements)
    if FAULT == "swaps-infinities":
        elements = [-element if math.isinf(element) else element for element in elements]
    factor = FACTORS[case["operator"]] * (3 if FAULT == "always-wrong" else 1)
    data = struct.pack(f"<{len(elements)}f", *(factor * element for element in elements))
    if FAULT == "writes-nothing":
        data = bytes([90]) * len(data)
    if FAULT == "random":
        data = struct.pack(f"<{len(elements)}f", *(random.random() for _ in elements))
    result = {"sizes": tensor["sizes"], "dtype": "float32", "data": data.hex()}
    return {"verdict": "accept", "call_results": [result]}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)

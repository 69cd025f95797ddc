"""Prints what the Python package takes to find each planted bug, and to pass right functions."""

import contextlib
import logging
import statistics
import time
from pathlib import Path

import correct
import layoutcheck
import planted
import torch


def mib(field: str) -> int:
    return int(Path("/proc/self/status").read_text().partition(field)[2].split()[0]) // 1024


torch.set_num_threads(1)
logging.getLogger("layoutcheck").setLevel(logging.ERROR)
print("| bug | seconds |\n|---|--:|")
for function, args, _ in planted.bugs():
    start, ending = time.perf_counter(), ""
    with contextlib.suppress(layoutcheck.LayoutError):
        layoutcheck.assert_layout_independent(function, *args)
        ending = ", missed"
    print(f"| {function.__name__} | {time.perf_counter() - start:.2f}{ending} |")

seconds, extra_mib = [], []
for function, args in correct.pytorch_calls(torch.float32) + correct.numpy_calls():
    function(*(each.clone() if isinstance(each, torch.Tensor) else each for each in args))
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from what is in use.
    start, before = time.perf_counter(), mib("VmHWM:")
    layoutcheck.assert_layout_independent(function, *args)
    seconds.append(time.perf_counter() - start)
    extra_mib.append(mib("VmHWM:") - before)
print(f"\n| {len(seconds)} right functions | median | worst |\n|---|--:|--:|")
print(f"| seconds | {statistics.median(seconds):.2f} | {max(seconds):.2f} |")
print(f"| MiB more than the function | {statistics.median(extra_mib):.0f} | {max(extra_mib)} |")

"""Prints how long the Python package takes to find and shrink each planted bug."""

import contextlib
import logging
import time

import layoutcheck
import planted

logging.getLogger("layoutcheck").setLevel(logging.ERROR)
print("| bug | seconds |\n|---|--:|")
for function, args, _ in planted.bugs():
    start, ending = time.perf_counter(), ""
    with contextlib.suppress(layoutcheck.LayoutError):
        layoutcheck.assert_layout_independent(function, *args)
        ending = ", missed"
    print(f"| {function.__name__} | {time.perf_counter() - start:.2f}{ending} |")

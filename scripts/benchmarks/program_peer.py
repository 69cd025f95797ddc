"""program_peer.py SCRIPTS COUNT: runs the last programs one at a time, and prints their rate."""

import contextlib
import json
import logging
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import torch


def run(script: Any, number: int) -> None:
    names: dict[str, Any] = {"__name__": "__main__"}
    with contextlib.suppress(Exception):  # A refusal or a wrong result.
        for _, code in script["steps"]:
            exec(compile(code, f"<program {number}>", "exec"), names)
        for actual, expected in script["comparisons"]:
            torch.testing.assert_close(eval(actual, names), eval(expected, names))


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    scripts = list(map(json.loads, Path(sys.argv[1]).read_text().splitlines()))
    count = int(sys.argv[2])
    for number, script in enumerate(scripts[-count - 6 : -count]):
        run(script, -1 - number)  # These only warm the process up.
    start = time.perf_counter()
    for number, script in enumerate(scripts[-count:]):
        run(script, number)
    print(count / (time.perf_counter() - start))


main()

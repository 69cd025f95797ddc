"""The example target, which does what its argument says on any case with a size of 7."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from support import ROOT

sys.path.append(str(ROOT / "fuzz/targets"))
from example_target import answer  # noqa: E402

how = sys.argv[1]
if how == "orphan":
    helper = subprocess.Popen(["sleep", "600"])
    with Path("pids").open("a") as pids:
        print(os.getpid(), helper.pid, file=pids)

for number, line in enumerate(sys.stdin):
    case = json.loads(line)
    if how == "tire" and number == 50:
        sys.exit(1)
    if how == "chatter":
        print("x" * 1000, file=sys.stderr)
    if 7 in case["sizes"]:
        print("met a seven", file=sys.stderr, flush=True)
        if how in ("crash", "buffered-crash"):
            os.kill(os.getpid(), signal.SIGSEGV)
        elif how == "exit":
            sys.exit(0)
        elif how in ("hang", "orphan"):
            time.sleep(600)
        elif how == "babble":
            print("hello")
        elif how == "no-verdict":
            print("{}")
        elif how == "repeat":
            print(json.dumps(answer(case)))
        elif how == "accept":
            print('{"verdict": "accept"}', flush=True)
            continue
    print(json.dumps(answer(case)), flush=not how.startswith("buffered"))

"""The example target, with the faults that its arguments name."""

import json
import os
import signal
import sys
import time

from support import ROOT

sys.path.append(str(ROOT / "fuzz/targets"))
from example_target import answer  # noqa: E402

faults = sys.argv[1:]
REFUSAL = {"verdict": "reject"}


def outcome_of(number, case):
    outcome = answer(case)
    if "declines-all" in faults or ("declines-most" in faults and number % 50):
        return {"verdict": "unsupported"}
    if "verdicts-only" in faults:
        return {"verdict": outcome["verdict"]}
    if "nests" in faults:
        return {"verdict": outcome.pop("verdict"), "layout": outcome}
    if "no-digest" in faults:
        outcome.pop("digest", None)
    if outcome["verdict"] != "accept":
        return outcome
    given = case.get("strides") or outcome["strides"]
    refuses = {
        "odd-strides": given != outcome["strides"],
        "four-dims": len(given) == 4,
        "everything": True,
        "empty": outcome["numel"] == 0,
        "float64": case.get("dtype") == "float64",
        "int16": case.get("dtype") == "int16",
        "aten": case["profile"] == "aten",
        "portable32": case["profile"] == "portable32",
        "tires": number >= 100,
    }
    return REFUSAL if any(refuses.get(fault) for fault in faults) else outcome


for number, line in enumerate(sys.stdin):
    case = json.loads(line)
    if "stalls" in faults and number == 2000:
        open("stalled", "w").close()
        time.sleep(600)
    print(json.dumps(outcome_of(number, case)), flush=True)
    if "dies-after-seven" in faults and 7 in case["sizes"]:
        os.kill(os.getpid(), signal.SIGKILL)

if "leaks" in faults:
    print("LeakSanitizer: detected memory leaks", file=sys.stderr)
    sys.exit(23)
if "lingers" in faults:
    time.sleep(600)

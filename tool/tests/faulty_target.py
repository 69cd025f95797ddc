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


def answer_with_alias(case):
    """Also takes one `alias` with given sizes. A dense source needs no data for that."""
    steps = case.get("then", [])
    if len(steps) != 1 or steps[0]["op"] != "alias" or case["op"] != "from_blob":
        return answer(case)
    source = answer({key: value for key, value in case.items() if key != "then"})
    if source["verdict"] != "accept":
        return source
    if not steps[0].get("sizes") or not steps[0].get("strides") or not steps[0].get("dim_order"):
        return {"verdict": "unsupported"}
    layout = {key: steps[0][key] for key in ("sizes", "dim_order", "strides")}
    alias = answer(
        {
            "op": "from_blob",
            "profile": case["profile"],
            "data": "none",
            **layout,
            "dtype": case.get("dtype", "float32"),
        }
    )
    if alias["verdict"] != "accept" or alias["numel"] > source["numel"]:
        return REFUSAL
    return REFUSAL if "alias-strides" in faults and alias["strides"] != layout["strides"] else alias


def outcome_of(number, case):
    outcome = answer_with_alias(case) if "alias" in faults else answer(case)
    if "rejects-all" in faults:
        return REFUSAL
    if "only-scalars" in faults and (case["sizes"] or len(case) > 3):
        return {"verdict": "unsupported"}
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
    if "wrong-digest" in faults and "digest" in outcome:
        outcome["digest"] = "0" * 16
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
        os.kill(os.getpid(), signal.SIGSEGV)

if "leaks" in faults:
    print("LeakSanitizer: detected memory leaks", file=sys.stderr)
    sys.exit(23)
if "lingers" in faults:
    time.sleep(600)

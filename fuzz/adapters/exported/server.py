"""server.py FOLDER: runs the scripts of programs and of fake tensors, in the user's Python.

fuzz/exec/python_target.cpp sends the settings on one line, and then a request on each.
Each script of a request gets one line in answer.
"""

import gc
import importlib
import importlib.metadata
import json
import logging
import os
import sys
import warnings

# A result must not come from the cache of another run, and a fork must not have threads.
os.environ |= {
    "TORCHINDUCTOR_CACHE_DIR": sys.argv[1],
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# Libraries print to stdout, so the answers get a descriptor of their own.
ANSWERS = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
warnings.simplefilter("ignore")
logging.disable(logging.CRITICAL)
gc.disable()  # An export makes millions of objects, and a fork does not live long.

import errors  # noqa: E402
from rounding import Noise  # noqa: E402
from script_run import Json, ScriptRun  # noqa: E402
from workers import Pool  # noqa: E402


def send(answer: Json) -> None:
    print("\nanswer", json.dumps(answer), file=ANSWERS, flush=True)


def warm_up(settings: Json) -> Json:
    """A refusal of this script is no reason to stop: each program then counts its own."""
    backend = settings["backend"]
    sys.path.append(os.getcwd())
    try:
        for module in settings["modules"]:
            importlib.import_module(module)
    except Exception as error:
        return {
            "message": errors.line_of(error),
            "remedy": "give --import a module that it can load",
        }
    answer = ScriptRun(
        settings["warm_up"], backend, Noise(**settings["noise"]), lambda _: None
    ).finish()
    if "remedy" in answer:
        return answer
    is_compiler = backend in ("inductor", "aot-eager")
    if is_compiler and answer["stage"] == "run" and not errors.has_compiled():
        return {"message": errors.COMPILES_NOTHING, "remedy": "turn it on"}
    version = f"{backend} of PyTorch {sys.modules['torch'].__version__.partition('+')[0]}"
    if backend in ("executorch", "xnnpack"):
        version = version.replace(
            " of ", f" of ExecuTorch {importlib.metadata.version('executorch')} and "
        )
    return {"version": version}


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    send(warm_up(settings))
    gc.freeze()  # Dynamo collects after each compile, which would copy every page into the fork.
    pool = Pool(settings, send)
    for line in sys.stdin:
        request = json.loads(line)
        if request["restart"]:
            pool.restart()
        pool.run(request["scripts"])
    os._exit(0)  # Unloading PyTorch takes a second.


main()

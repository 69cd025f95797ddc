"""server.py FOLDER: runs the scripts of programs and of fake tensors, in the user's Python.

fuzz/exec/python_target.cpp sends the settings on one line, and then a list of scripts on each.
Each script gets one line in answer. This process loads PyTorch once, and forks for each pack of
scripts, so a fresh process is cheap and a crash costs only its own script.
"""

import contextlib
import gc
import importlib
import importlib.metadata
import json
import logging
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import warnings
from collections import deque
from multiprocessing.connection import Connection, wait
from typing import Any

Json = dict[str, Any]
Pack = dict[int, Json]  # Scripts, by their index in the request.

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
import packing  # noqa: E402
from rounding import Noise  # noqa: E402
from scripts import ScriptRun  # noqa: E402


def send(answer: Json) -> None:
    print("\nanswer", json.dumps(answer), file=ANSWERS, flush=True)


def first_log_line(log: int, start: int) -> str:
    """ExecuTorch's exception has only a code, and its log has the cause."""
    text = os.pread(log, 4096, start).decode(errors="replace").strip()
    return f". It logs: {text.splitlines()[0][:300]}" if text else ""


class Worker:
    """A fork that runs one pack. It says which script and stage it is in, so blame is known."""

    def __init__(self, pack: Pack, settings: Json) -> None:
        self.pack = pack
        self.settings = settings
        self.log, name = tempfile.mkstemp(dir=sys.argv[1])
        os.unlink(name)
        self.place: tuple[int | None, str, int] = (next(iter(pack)), "import", 0)
        self.pipe, theirs = multiprocessing.Pipe(duplex=False)
        self.process = multiprocessing.get_context("fork").Process(target=self.work, args=[theirs])
        self.process.start()
        theirs.close()

    def work(self, pipe: "Connection[Any, Any]") -> None:
        os.dup2(self.log, 1)
        os.dup2(self.log, 2)
        backend, noise = self.settings["backend"], Noise(**self.settings["noise"])
        may_pack = next(iter(self.pack.values()))["may_pack"]
        kernels = packing.share_work(backend) if may_pack else packing.Kernels()

        def enter(index: int | None, stage: str) -> None:
            signal.alarm(math.ceil(self.settings["seconds"]))
            self.place = (index, stage, os.fstat(self.log).st_size)
            pipe.send(self.place)

        waiting = {
            index: ScriptRun(script, backend, noise, lambda stage, i=index: enter(i, stage))
            for index, script in self.pack.items()
        }
        while waiting:
            for index, run in list(waiting.items()):
                with contextlib.suppress(packing.NotBuiltError):
                    answer = run.finish()
                    if "message" in answer and backend in ("executorch", "xnnpack"):
                        answer["message"] += first_log_line(self.log, self.place[2])
                    pipe.send(answer | {"index": index})
                    del waiting[index]
            if waiting:
                enter(None, "compile")
                kernels.build()

    def listen(self) -> bool:
        """Returns false once it has ended."""
        try:
            news = self.pipe.recv()
        except (EOFError, OSError):
            return False
        if isinstance(news, dict):
            del self.pack[news["index"]]
            send(news)
        else:
            self.place = news
        return True

    def end(self) -> list[Pack]:
        """Answers for the script that it died in, and returns what has still to be run."""
        self.process.join()
        index, stage, log_start = self.place
        log = first_log_line(self.log, log_start)
        os.close(self.log)
        if index not in self.pack:  # It died between scripts, so each must run alone.
            return [{i: script | {"may_pack": False}} for i, script in self.pack.items()]
        del self.pack[index]
        status = self.process.exitcode or 0
        answer = {"index": index, "stage": stage, "verdict": "crash"}
        if status == -signal.SIGALRM:
            send(
                answer
                | {"verdict": "hang", "message": f"no answer in {self.settings['seconds']:g}s"}
            )
        elif status in (-signal.SIGKILL, -signal.SIGTERM):
            send({"message": "a process was ended from outside", "remedy": "give it more memory"})
        else:
            how = (
                f"signal {-status} ({signal.strsignal(-status)})"
                if status < 0
                else f"exit status {status}"
            )
            send(answer | {"message": how + log})
        return [self.pack] if self.pack else []


def packs_of(scripts: list[Json], jobs: int) -> deque[Pack]:
    shared = [(i, script) for i, script in enumerate(scripts) if script["may_pack"]]
    # With two packs for each job, one slow pack does not leave the others idle for long.
    size = max(math.ceil(len(shared) / (jobs * (2 if len(shared) > 16 * jobs else 1))), 1)
    packs = [dict(shared[start : start + size]) for start in range(0, len(shared), size)]
    return deque(
        packs + [{i: script} for i, script in enumerate(scripts) if not script["may_pack"]]
    )


def run_all(scripts: list[Json], settings: Json) -> None:
    packs = packs_of(scripts, settings["jobs"])
    workers: list[Worker] = []
    while packs or workers:
        while packs and len(workers) < settings["jobs"]:
            workers.append(Worker(packs.popleft(), settings))
        ready = wait([worker.pipe for worker in workers])
        for worker in list(workers):
            if worker.pipe in ready and not worker.listen():
                workers.remove(worker)
                packs.extend(worker.end())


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
    for line in sys.stdin:
        run_all(json.loads(line), settings)
    os._exit(0)  # Unloading PyTorch takes a second.


main()

"""Forks of a process that has loaded PyTorch. A fork is a fresh process that costs little, and a
crash in it loses only one script."""

import contextlib
import gc
import math
import multiprocessing
import os
import shutil
import signal
import tempfile
from collections import deque
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import wait
from typing import Any

import packing
from rounding import Noise
from script_run import Json, ScriptRun

Pack = dict[int, Json]  # Scripts, by their index in the request.


class Worker:
    """It says which script and stage it is in, so the one to blame for its death is known."""

    def __init__(self, pack: Pack, settings: Json) -> None:
        self.pack = pack
        self.settings = settings
        self.folder = tempfile.mkdtemp(dir=os.environ["TORCHINDUCTOR_CACHE_DIR"])
        self.log, _ = tempfile.mkstemp(dir=self.folder)
        self.place: tuple[int | None, str, int] = (next(iter(pack)), "import", 0)
        self.answers = 0
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=self.work, args=[theirs])
        self.process.start()
        theirs.close()

    def enter(self, index: int | None, stage: str) -> None:
        signal.alarm(math.ceil(self.settings["seconds"]))
        self.place = (index, stage, os.fstat(self.log).st_size)
        self.pipe.send(self.place)

    def logged(self) -> str:
        """The first line that it printed in this stage."""
        text = os.pread(self.log, 4096, self.place[2]).decode(errors="replace").strip()
        return text.partition("\n")[0][:300]

    def run(self, pack: Pack, kernels: packing.Kernels) -> None:
        backend, noise = self.settings["backend"], Noise(**self.settings["noise"])
        waiting = {
            index: ScriptRun(script, backend, noise, partial(self.enter, index))
            for index, script in pack.items()
        }
        while waiting:
            for index, run in list(waiting.items()):
                with contextlib.suppress(packing.NotBuiltError):
                    self.pipe.send(run.finish() | {"index": index})
                    del waiting[index]
            if waiting:
                self.enter(None, "compile")
                kernels.build()
        signal.alarm(0)

    def work(self, pipe: Any) -> None:
        self.pipe.close()
        self.pipe = pipe
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = self.folder
        os.dup2(self.log, 1)
        os.dup2(self.log, 2)
        backend = self.settings["backend"]
        may_pack = next(iter(self.pack.values()))["may_pack"]
        kernels = packing.share_work(backend) if may_pack else packing.Kernels()
        self.run(self.pack, kernels)
        # A call of fake tensors takes far less time than a fork, so this one waits for more.
        while backend == "fake":
            gc.enable()
            self.run(pipe.recv(), kernels)

    def end(self) -> int:
        self.process.kill()
        self.process.join()
        self.pipe.close()
        os.close(self.log)
        shutil.rmtree(self.folder, ignore_errors=True)  # A compiler may still be writing there.
        return self.process.exitcode or 0


def packs_of(scripts: list[Json], jobs: int) -> deque[Pack]:
    shared = [(i, script) for i, script in enumerate(scripts) if script["may_pack"]]
    # With two packs for each job, one slow pack does not leave the others idle for long.
    size = max(math.ceil(len(shared) / (jobs * (2 if len(shared) > 16 * jobs else 1))), 1)
    packs = deque(dict(shared[start : start + size]) for start in range(0, len(shared), size))
    packs.extend({i: script} for i, script in enumerate(scripts) if not script["may_pack"])
    return packs


class Pool:
    def __init__(self, settings: Json, send: Callable[[Json], None]) -> None:
        self.settings = settings
        self.send = send
        self.packs: deque[Pack] = deque()
        self.busy: list[Worker] = []
        self.idle: list[Worker] = []

    def restart(self) -> None:
        while self.idle:
            self.idle.pop().end()

    def start(self, pack: Pack) -> None:
        if self.idle:
            self.busy.append(worker := self.idle.pop())
            worker.pack = pack
            with contextlib.suppress(OSError):  # Its death is seen when it is listened to.
                worker.pipe.send(pack)
        else:
            self.busy.append(Worker(pack, self.settings))

    def bury(self, worker: Worker) -> None:
        """Answers for the script that it died in, and queues what has still to be run."""
        index, stage, _ = worker.place
        worker.process.join()
        logged = worker.logged()
        status = worker.end()
        if status in (-signal.SIGKILL, -signal.SIGTERM):
            self.send({"message": "a process was killed", "remedy": "give it more free memory"})
        elif index is None or index not in worker.pack:  # No one script is to blame.
            self.packs.extend({i: each | {"may_pack": False}} for i, each in worker.pack.items())
        elif self.settings["backend"] == "fake" and worker.answers > 0:
            # A real kernel may have damaged the heap, and is not what is tested here.
            self.restart()
            self.start({index: worker.pack.pop(index)})
            self.packs.append(worker.pack)
        else:
            del worker.pack[index]
            self.packs.append(worker.pack)
            self.send(self.death_of(status, logged) | {"index": index, "stage": stage})

    def death_of(self, status: int, logged: str) -> Json:
        if status == -signal.SIGALRM:
            return {"verdict": "hang", "message": f"no answer in {self.settings['seconds']:g}s"}
        how = (
            f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
        )
        return {"verdict": "crash", "message": f"{how}: {logged}" if logged else how}

    def listen(self, worker: Worker) -> None:
        try:
            news = worker.pipe.recv()
        except (EOFError, OSError):
            self.busy.remove(worker)
            self.bury(worker)
            return
        if not isinstance(news, dict):
            worker.place = news
            return
        del worker.pack[news["index"]]
        worker.answers += 1
        self.send(news)
        if not worker.pack:
            self.busy.remove(worker)
            self.idle.append(worker)
            if self.settings["backend"] != "fake":
                self.restart()

    def run(self, scripts: list[Json]) -> None:
        self.packs = packs_of(scripts, self.settings["jobs"])
        while self.packs or self.busy:
            if self.packs and len(self.busy) < self.settings["jobs"]:
                if pack := self.packs.popleft():
                    self.start(pack)
                continue
            ready = wait([worker.pipe for worker in self.busy])
            for worker in [worker for worker in self.busy if worker.pipe in ready]:
                self.listen(worker)

"""Keeps a kernel that crashes or runs wild from taking what is known with it."""

import contextlib
import faulthandler
import functools
import os
import resource
import sys
import types
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_outer_words: ContextVar[tuple[str, ...]] = ContextVar("outer_words", default=())


def _call(work: Callable[[], T]) -> T:
    __tracebackhide__ = True
    return work()


def with_last_words(words: str, work: Callable[[], T]) -> T:
    """Does the work in a frame that has these words as its name.

    Python's fault handler prints the frames if the process dies. Under pytest, nothing else would
    reach the terminal.
    """
    all_words = (*_outer_words.get(), words)
    # Python 3.13 stops printing at some calls of `__init__`, so the outer frames are made again.
    for each in reversed(all_words):
        code = _call.__code__.replace(co_name=f"layoutcheck: {each}")
        work = functools.partial(types.FunctionType(code, {}), work)
    token = _outer_words.set(all_words)
    try:
        return work()
    finally:
        _outer_words.reset(token)


@contextlib.contextmanager
def reporting_crashes() -> Iterator[None]:
    if faulthandler.is_enabled():
        yield
        return
    with open(os.dup(2), "wb") as errors:
        faulthandler.enable(errors, all_threads=False)
        try:
            yield
        finally:
            faulthandler.disable()


@contextlib.contextmanager
def without_stderr() -> Iterator[None]:
    """Shrinking tries many invalid calls, and C++ warns of them where Python cannot filter."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@contextlib.contextmanager
def little_more_memory() -> Iterator[None]:
    """A function may rightly copy the whole buffer of a view, which for a huge one must fail."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limit = min([in_use + 2**30, *(each for each in limits if each != resource.RLIM_INFINITY)])
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)


def lacks_memory(error: BaseException) -> bool:
    torch = sys.modules.get("torch")
    is_torchs = torch is not None and isinstance(error, torch.OutOfMemoryError)
    # PyTorch's allocator for the CPU raises a plain RuntimeError.
    return is_torchs or isinstance(error, MemoryError) or "can't allocate memory" in str(error)

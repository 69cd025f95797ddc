"""Lets many scripts share the work that PyTorch repeats for each export or compile.

Each program stays a graph of its own, with its own guards and partitions, so that one cannot
hide a bug in another, and a refusal has a known owner. A failure is confirmed without any of this.
"""

import ctypes
import importlib
import re
import sys
from collections.abc import Callable
from typing import Any


class NotBuiltError(BaseException):
    """A kernel was called before its pack was built. No handler of PyTorch's may swallow this."""


class Kernels:
    """Inductor's C++ kernels, built many to a file. Most of g++'s time goes into the headers."""

    def __init__(self) -> None:
        self.sources: list[str] = []
        self.functions: list[Any] = []

    def add(self, types: list[str], source: str) -> Any:
        number = len(self.sources)
        self.sources.append(re.sub(r"\bkernel\(", f"kernel_{number}(", source))

        def call(*args: Any) -> None:
            if number >= len(self.functions):
                raise NotBuiltError
            self.functions[number](*map(c_value, types, args))

        return call

    def build(self) -> None:
        base: Any = importlib.import_module("torch._inductor.codecache").CppPythonBindingsCodeCache

        class Cache(base):  # type: ignore[misc]
            """It has the flags and the precompiled header of a kernel that is built alone."""

            _load_library_inner = staticmethod(lambda path, key: ctypes.CDLL(path))

        numbers = range(len(self.functions), len(self.sources))
        library = Cache.load("".join(self.sources[number] for number in numbers))
        self.functions += [getattr(library, f"kernel_{number}") for number in numbers]


def c_value(c_type: str, value: Any) -> Any:
    if c_type.endswith("*"):
        return ctypes.c_void_p(value.data_ptr())
    types: Any = {"float": ctypes.c_float, "double": ctypes.c_double}
    return types.get(c_type.removeprefix("const "), ctypes.c_int64)(value)


class Unsubscripted:
    def __getitem__(self, parameters: Any) -> None:
        return None


def shorten_exports() -> None:
    # An export lists every registered operator 200 times, in case one was added meanwhile.
    replace("torch._export.utils", "_materialize_cpp_cia_ops", lambda _: lambda: None)
    # It also evaluates the annotation `Callable[...]` 70,000 times.
    replace("torch._ops", "Callable", lambda _: Unsubscripted())

    # The quantizer exports a dozen patterns of a batch norm, whether the model has one or not.
    def if_needed(annotate: Any) -> Any:
        return lambda model, *args, **kwargs: (
            annotate(model, *args, **kwargs) if "batch_norm" in model.code else []
        )

    quantizer = "executorch.backends.xnnpack.quantizer.xnnpack_quantizer_utils"
    replace(quantizer, "_do_annotate_conv_bn", if_needed)


def replace(module: str, name: str, wrap: Callable[[Any], Any]) -> None:
    """A release that has no such name is only slower."""
    names = vars(sys.modules[module]) if module in sys.modules else {}
    if name in names:
        names[name] = wrap(names[name])


def share_work(backend: str) -> Kernels:
    """It changes PyTorch for the rest of this process."""
    kernels = Kernels()
    # Dynamo times its guards for a log, and flushes the processor's cache to do so.
    replace("torch._dynamo.guards", "profile_guard_manager", lambda _: lambda *args: 0.0)
    if backend == "inductor":
        compiler: Any = importlib.import_module("torch._inductor.async_compile").AsyncCompile
        compiler.cpp_pybinding = lambda self, *kernel: kernels.add(*kernel)
    elif backend in ("executorch", "xnnpack"):
        shorten_exports()
    return kernels

"""PyTorch's global settings during a check, and what only its dispatcher can tell of a call."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from layoutcheck._arrays import Values, is_tensor, values_of
from layoutcheck._tree import leaves, replace_leaves

_NO_LIMIT = 2**20


def has_compiled() -> bool:
    """Whether `torch.compile` has seen any function since it was last reset."""
    frames = sys.modules.get("torch._dynamo.convert_frame")
    return frames is not None and bool(frames.input_codes.seen)


def _forget_compiled() -> None:
    if has_compiled():
        sys.modules["torch"].compiler.reset()


@contextlib.contextmanager
def _without_tf32(torch: Any) -> Iterator[None]:
    # PyTorch has two interfaces for this, and refuses to read the older if they disagree.
    backends = torch.backends
    parts = [
        backends.cuda.matmul,
        *(getattr(backends.cudnn, name, None) for name in ("conv", "rnn")),
    ]
    parts.append(getattr(backends.mkldnn, "matmul", None))
    newer = [(part, part.fp32_precision) for part in parts if hasattr(part, "fp32_precision")]
    matmul, cudnn = "highest", True
    with contextlib.suppress(RuntimeError):
        matmul = torch.get_float32_matmul_precision()
    with contextlib.suppress(RuntimeError):
        cudnn = backends.cudnn.allow_tf32
    torch.set_float32_matmul_precision("highest")
    backends.cudnn.allow_tf32 = False
    try:
        with mock.patch.dict(os.environ, TRITON_F32_DEFAULT="ieee"):
            yield
    finally:
        torch.set_float32_matmul_precision(matmul)
        backends.cudnn.allow_tf32 = cudnn
        for part, precision in newer:
            part.fp32_precision = precision


@contextlib.contextmanager
def checking() -> Iterator[None]:
    """For a whole check. A function past Dynamo's limit stays uncompiled until a reset."""
    torch = sys.modules.get("torch")
    _forget_compiled()
    try:
        with _without_tf32(torch) if torch else contextlib.nullcontext():
            yield
    finally:
        _forget_compiled()


@contextlib.contextmanager
def compiling(is_on: bool) -> Iterator[None]:
    """For one call: everything that is marked for compiling is compiled, or nothing is."""
    dynamo = sys.modules.get("torch._dynamo")
    with contextlib.ExitStack() as stack:
        if dynamo and is_on:
            limits = {"recompile_limit": _NO_LIMIT, "accumulated_recompile_limit": _NO_LIMIT}
            stack.enter_context(dynamo.config.patch(suppress_errors=False, **limits))
            if inductor := sys.modules.get("torch._inductor.config"):
                stack.enter_context(inductor.patch(fallback_random=True))
        elif dynamo:
            stack.enter_context(sys.modules["torch"].compiler.set_stance("force_eager"))
        yield


def is_unsupported(error: Exception) -> bool:
    """Whether Dynamo has cleanly declined to compile."""
    errors = sys.modules.get("torch._dynamo.exc")
    return errors is not None and isinstance(error, errors.Unsupported)


def schema_of(function: Any) -> Any:
    """None unless it is an operator with one overload, apart from `out`."""
    if not type(function).__module__.startswith(("torch._ops", "torch._library")):
        return None
    if hasattr(function, "overloads"):
        overloads = [name for name in function.overloads() if name != "out"]
        function = getattr(function, overloads[0]) if len(overloads) == 1 else None
    return getattr(getattr(function, "_opoverload", function), "_schema", None)


def is_custom_operator(function: Any) -> bool:
    schema = schema_of(function)
    return schema is not None and not schema.name.startswith(("aten::", "prims::"))


def fake_results(function: Callable[..., Any], args: Any, kwargs: Any) -> dict[str, Any]:
    """What a custom operator's fake function predicts, by name."""
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    mode = FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True, allow_fallback_kernels=False)
    args, kwargs = replace_leaves(
        (args, kwargs), lambda leaf: mode.from_tensor(leaf) if is_tensor(leaf) else leaf
    )
    with mode:
        return dict(leaves(function(*args, **kwargs), "result"))


def find_fake_error(fakes: dict[str, Any], results: dict[str, Any]) -> tuple[str, str] | None:
    """The name of the first result that is predicted wrongly, and how."""
    for name, fake in fakes.items():
        real: Any = results.get(name)
        # A size that depends on the values is a symbol.
        if not (is_tensor(fake) and is_tensor(real) and all(type(n) is int for n in fake.shape)):
            continue
        if fake.dtype != real.dtype:
            return name, f"{name} is {real.dtype}, and the fake function gives {fake.dtype}"
        steps = zip(real.shape, fake.stride(), real.stride())
        is_laid_out_alike = real.numel() == 0 or all(size == 1 or a == b for size, a, b in steps)
        if fake.shape != real.shape or not is_laid_out_alike:
            forms = [f"sizes {list(t.shape)} and strides {list(t.stride())}" for t in (real, fake)]
            return name, f"{name} has {forms[0]}, and the fake function gives {forms[1]}"
    return None


@contextlib.contextmanager
def recording_draws(draws: list[Values]) -> Iterator[None]:
    """Adds the result of each of PyTorch's random operators."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    from torch.utils._python_dispatch import TorchDispatchMode

    seeded = torch.Tag.nondeterministic_seeded

    class Recorder(TorchDispatchMode):  # type: ignore[no-untyped-call]
        def __torch_dispatch__(
            self, op: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            result = op(*args, **(kwargs or {}))
            # Attention has the tag even with no dropout.
            if seeded in op.tags and "attention" not in str(op):
                draws.append(values_of(result[-1] if isinstance(result, tuple) else result))
            return result

    with Recorder():  # type: ignore[no-untyped-call]
        yield

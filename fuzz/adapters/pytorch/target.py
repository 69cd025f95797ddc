"""PyTorch as a target: layoutcheck fuzz --profile pytorch --target 'python3 target.py'."""

from collections.abc import Callable
from typing import Any

import layoutcheck
import torch

CALLS: dict[str, Callable[..., torch.Tensor]] = {
    "view": lambda t, sizes, strides, storage_offset: t.as_strided(sizes, strides, storage_offset),
    "permute": lambda t, axes: t.permute(axes),
    "slice": lambda t, dim, start, end, step: torch.ops.aten.slice(t, dim, start, end, step),
    "expand": lambda t, sizes: t.expand(sizes),
    "reshape": lambda t, sizes, copy=True: t.reshape(sizes) if copy else t.view(sizes),
    "as_strided": lambda t, sizes, strides, offset_increment: t.as_strided(
        sizes, strides, t.storage_offset() + offset_increment
    ),
    "contiguous": lambda t: t.contiguous(),
    "clone": lambda t, dtype=None: t.to(getattr(torch, dtype), copy=True) if dtype else t.clone(),
}


def apply(t: torch.Tensor, call: dict[str, Any]) -> torch.Tensor:
    if call["op"] not in CALLS:
        raise NotImplementedError
    return CALLS[call.pop("op")](t, **call)


layoutcheck.serve(
    apply, library="torch", refusals=(RuntimeError, IndexError, ValueError, TypeError)
)

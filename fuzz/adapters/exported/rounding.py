"""Errors of the size of rounding, to learn how far rounding can move a program's outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


@dataclass(frozen=True)
class Noise:
    seed: int  # 0 for none.
    shares: dict[str, float]  # Of each float, by its dtype.
    static_steps: float  # Of a quantized value, in steps of its scale.
    dynamic_steps: float  # The same, if the scale comes from the values.


def addresses_in(tree: Any) -> dict[int, Tensor]:
    """A subclass, as of quantized weights, may have no memory of its own."""
    tensors = (x for x in tree_leaves(tree) if type(x) in (Tensor, torch.nn.Parameter))
    return {x.untyped_storage().data_ptr(): x for x in tensors}


class Rounder:
    def __init__(self, noise: Noise, keeps_whole_numbers: bool) -> None:
        """In a model a whole number is exact, and may become an index."""
        self.noise = noise
        self.keeps_whole_numbers = keeps_whole_numbers
        self.generator = torch.Generator().manual_seed(noise.seed)

    def draw(self, like: Tensor, bound: Any) -> Tensor:
        drawn: Tensor = (2 * torch.rand(like.shape, generator=self.generator) - 1) * bound
        return drawn

    def nudge(self, tensor: Tensor) -> None:
        share = self.noise.shares.get(str(tensor.dtype).removeprefix("torch."))
        if share and torch._debug_has_internal_overlap(tensor) != 1:
            moved = tensor * (1 + self.draw(tensor, share))
            if self.keeps_whole_numbers:
                moved = tensor.where(tensor == tensor.round(), moved)
            tensor.data.copy_(moved)

    def nudge_quantization(self, operator: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
        name = operator._schema.name.partition("::")[2]
        named = dict(zip((each.name for each in operator._schema.arguments), args))
        key = "scale" if "scale" in named else "scales"
        if name in ("quantize_per_tensor", "quantize_per_token", "quantize_affine"):
            is_dynamic = name == "quantize_per_tensor" and isinstance(named[key], Tensor)
            steps = self.noise.dynamic_steps if is_dynamic else self.noise.static_steps
            bound = steps * torch.as_tensor(named[key]).float().mean()
            return (args[0] + self.draw(args[0], bound).to(args[0].dtype), *args[1:])
        is_grouped = name == "dequantize_per_channel_group" or (
            name == "dequantize_affine" and 1 < args[1][-1] < args[0].shape[-1]
        )
        if is_grouped:  # XNNPACK keeps the scale of a group of weights in bfloat16.
            factor = 1 + self.draw(named[key], self.noise.shares["bfloat16"] / 2)
            return tuple((named | {key: (named[key] * factor).to(named[key].dtype)}).values())
        return args

    def call(self, operator: Any, args: Any, kwargs: Any, make: Callable[[Any], Any]) -> Any:
        """Nudges each new tensor that `make(args)` gives."""
        if hasattr(operator, "_schema"):
            args = self.nudge_quantization(operator, args)
        result = make(args)
        used = addresses_in((args, kwargs))
        for address, x in addresses_in(result).items():
            if address not in used:
                self.nudge(x)
        return result


class RoundingMode(TorchDispatchMode):
    """Nudges each literal, and all that an operator makes or writes, in a backward too."""

    def __init__(self, noise: Noise) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.rounder = Rounder(noise, keeps_whole_numbers=False)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = self.rounder.call(func, args, kwargs, lambda args: func(*args, **kwargs or {}))
        is_written = func._schema.is_mutable or func is torch.ops.aten.lift_fresh.default
        if is_written and isinstance(result, Tensor):
            self.rounder.nudge(result)
        return result

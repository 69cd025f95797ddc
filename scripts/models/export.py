"""Exports one variant of a model, and runs it in ExecuTorch beside eager PyTorch."""

import multiprocessing
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from torch import Tensor, nn
from zoo import ZOO, Small

Truth = Literal["right", "wrong", "error", "not exported"]
# As `check` words it: clone before the failing operator, or export row-major.
Advice = Literal["none", "clone", "row-major"]


@dataclass(frozen=True)
class Variant:
    model: str
    channels_last: bool
    xnnpack: bool
    advice: Advice = "none"

    @property
    def name(self) -> str:
        parts = [self.model, "channels-last" if self.channels_last else "row-major"]
        parts += ["xnnpack" if self.xnnpack else "portable"]
        return ".".join(parts + ([] if self.advice == "none" else [f"advice-{self.advice}"]))


def build(variant: Variant) -> tuple[nn.Module, Tensor]:
    torch.manual_seed(0)
    entry = ZOO[variant.model]
    clones = variant.advice == "clone"
    model: Any
    if clones and entry.mended:
        model = Small(entry.mended)
    else:
        model = Small(entry.make(), clones) if entry.is_small else entry.make()
    x = torch.randint(1000, entry.sizes) if entry.takes_tokens else torch.randn(entry.sizes)
    if variant.channels_last and x.dim() >= 4:
        order = torch.channels_last if x.dim() == 4 else torch.channels_last_3d
        x = x.to(memory_format=order)
        # XNNPACK's partitioner refuses a channels-last weight.
        model = model if variant.xnnpack else model.to(memory_format=order)
    if variant.advice == "row-major":
        x = x.clone(memory_format=torch.contiguous_format)
    if variant.advice != "none":
        for tensor in [*model.parameters(), *model.buffers()]:
            tensor.data = tensor.data.clone(memory_format=torch.contiguous_format)
    return model.eval(), x


def export(variant: Variant, model: nn.Module, x: Tensor, file: Path) -> None:
    dims = ZOO[variant.model].dynamic_dims
    shapes: Any = [{dim: torch.export.Dim(f"d{dim}", max=bound) for dim, bound in dims.items()}]
    graph = torch.export.export(model, (x,), dynamic_shapes=shapes if dims else None)
    partitioners = [XnnpackPartitioner()] if variant.xnnpack else None
    lowered = to_edge_transform_and_lower(graph, partitioner=partitioners)
    file.write_bytes(lowered.to_executorch().buffer)


def run(file: Path, x: Tensor, expected: Tensor) -> None:
    (actual,) = Runtime.get().load_program(file).load_method("forward").execute([x])
    tolerance = 1e-3 * float(expected.abs().max())
    is_right = actual.shape == expected.shape and torch.allclose(actual, expected, 0, tolerance)
    os._exit(0 if is_right else 7)


def truth_of(variant: Variant, folder: Path) -> Truth:
    """Leaves the program in the folder, with what it does in a file beside it."""
    file, record = (folder / f"{variant.name}.{suffix}" for suffix in ("pte", "truth"))
    if not record.exists():
        model, x = build(variant)
        try:
            export(variant, model, x, file)
        except Exception as error:  # The exporter has no one type for a refusal.
            record.write_text(f"not exported\n{error}")
        else:
            with torch.no_grad():
                arguments = (file, x, model(x))
            child = multiprocessing.get_context("fork").Process(target=run, args=arguments)
            child.start()
            child.join()
            record.write_text({0: "right", 7: "wrong"}.get(child.exitcode or 0, "error"))
    truth: Any = record.read_text().partition("\n")[0]
    return truth  # type: ignore[no-any-return]

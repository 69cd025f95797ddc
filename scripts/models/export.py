"""Exports one variant of a model, and runs it in ExecuTorch beside eager PyTorch."""

import multiprocessing
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS, SoftmaxConfig
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from programs import Program
from torch import Tensor, nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from zoo import ZOO, Small

Truth = Literal["right", "wrong", "error", "not exported"]
# As `check` words it: clone before the failing operator, export row-major, or keep the softmax off
# the delegate.
Advice = Literal["clone", "row-major", "undelegated"]
Inputs = tuple[Tensor, ...]


@dataclass(frozen=True)
class Variant:
    model: str | int  # A name in the zoo, or the seed of a random program.
    channels_last: bool = False
    xnnpack: bool = True
    int8: bool = False
    advice: frozenset[Advice] = frozenset()

    @property
    def kind(self) -> str:
        if isinstance(self.model, int):
            return "random." + ("int8" if self.int8 else "float32") + ".xnnpack"
        layout = "channels-last" if self.channels_last else "row-major"
        return layout + (".xnnpack" if self.xnnpack else ".portable")

    @property
    def name(self) -> str:
        return ".".join([str(self.model), self.kind, *(f"advice-{a}" for a in sorted(self.advice))])


def build_from_zoo(name: str, variant: Variant) -> tuple[nn.Module, Inputs]:
    torch.manual_seed(0)
    entry = ZOO[name]
    clones = "clone" in variant.advice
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
    return model, (x,)


def build(variant: Variant) -> tuple[nn.Module, Inputs]:
    model: nn.Module
    if isinstance(variant.model, int):
        program = Program(variant.model)
        model, inputs = program, program.inputs
    else:
        model, inputs = build_from_zoo(variant.model, variant)
    if "row-major" in variant.advice:
        inputs = tuple(x.clone(memory_format=torch.contiguous_format) for x in inputs)
    if variant.advice:
        for tensor in [*model.parameters(), *model.buffers()]:
            tensor.data = tensor.data.clone(memory_format=torch.contiguous_format)
    return model.eval(), inputs


def quantized(model: nn.Module, inputs: Inputs) -> Any:
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config())
    observed = prepare_pt2e(torch.export.export(model, inputs).module(), quantizer)
    observed(*inputs)
    return convert_pt2e(observed)


def export(variant: Variant, model: nn.Module, inputs: Inputs, file: Path) -> None:
    dims = ZOO[variant.model].dynamic_dims if isinstance(variant.model, str) else {}
    shapes: Any = [{dim: torch.export.Dim(f"d{dim}", max=bound) for dim, bound in dims.items()}]
    graph = torch.export.export(model, inputs, dynamic_shapes=shapes if dims else None)
    left_out = SoftmaxConfig if "undelegated" in variant.advice else None
    configs = [config for config in ALL_PARTITIONER_CONFIGS if config is not left_out]
    partitioners = [XnnpackPartitioner(configs=configs)] if variant.xnnpack else None
    lowered = to_edge_transform_and_lower(graph, partitioner=partitioners)
    file.write_bytes(lowered.to_executorch().buffer)


def run(file: Path, inputs: Inputs, expected: Tensor, share: float) -> None:
    (actual,) = Runtime.get().load_program(file).load_method("forward").execute(list(inputs))
    tolerance = share * float(expected.abs().max())
    is_right = actual.shape == expected.shape and torch.allclose(actual, expected, 0, tolerance)
    os._exit(0 if is_right else 7)


def truth_of(variant: Variant, folder: Path) -> Truth:
    """Leaves the program in the folder, with what it does in a file beside it."""
    file, record = (folder / f"{variant.name}.{suffix}" for suffix in ("pte", "truth"))
    if not record.exists():
        model, inputs = build(variant)
        try:
            model = quantized(model, inputs) if variant.int8 else model
            export(variant, model, inputs, file)
        except Exception as error:  # The exporter has no one type for a refusal.
            record.write_text(f"not exported\n{error}")
        else:
            with torch.no_grad():
                arguments = (file, inputs, model(*inputs), 0.05 if variant.int8 else 1e-3)
            child = multiprocessing.get_context("fork").Process(target=run, args=arguments)
            child.start()
            child.join()
            record.write_text({0: "right", 7: "wrong"}.get(child.exitcode or 0, "error"))
    truth: Any = record.read_text().partition("\n")[0]
    return truth  # type: ignore[no-any-return]

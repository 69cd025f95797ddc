"""Exports one variant of a model, and runs it in ExecuTorch beside eager PyTorch."""

import multiprocessing
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from architectures import ARCHITECTURES, STABLE_PARTS, TRANSFORMERS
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
    model: str | int  # A name in the zoo or among the architectures, or a random program's seed.
    channels_last: bool = False
    xnnpack: bool = True
    int8: bool = False
    advice: frozenset[Advice] = frozenset()
    fix: str = ""  # Lines that `check --source` printed.

    @property
    def is_in_zoo(self) -> bool:
        return self.model in ZOO

    @property
    def kind(self) -> str:
        if not self.is_in_zoo:
            family = "random" if isinstance(self.model, int) else "real"
            return family + (".int8" if self.int8 else ".float32")
        layout = "channels-last" if self.channels_last else "row-major"
        return layout + (".xnnpack" if self.xnnpack else ".portable")

    @property
    def name(self) -> str:
        changes = [f"advice-{advice}" for advice in sorted(self.advice)]
        changes += [f"fix-{zlib.crc32(self.fix.encode()):x}"] if self.fix else []
        return ".".join([str(self.model), self.kind, *changes])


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
    elif variant.is_in_zoo:
        model, inputs = build_from_zoo(variant.model, variant)
    else:
        torch.manual_seed(0)
        model, inputs = ARCHITECTURES[variant.model]()
    if "row-major" in variant.advice:
        inputs = tuple(x.clone(memory_format=torch.contiguous_format) for x in inputs)
    if variant.advice:
        for tensor in [*model.parameters(), *model.buffers()]:
            tensor.data = tensor.data.clone(memory_format=torch.contiguous_format)
    return model.eval(), inputs


def quantized(variant: Variant, model: nn.Module, inputs: Inputs) -> Any:
    """Real models are quantized as their users would: a transformer in its linear layers only."""
    config = get_symmetric_quantization_config(
        is_per_channel=variant.model in ARCHITECTURES, is_dynamic=variant.model in TRANSFORMERS
    )
    quantizer = XNNPACKQuantizer()
    if variant.model in STABLE_PARTS:
        for name in STABLE_PARTS[variant.model]:
            quantizer.set_module_name(name, config)
    elif variant.model in TRANSFORMERS:
        quantizer.set_operator_type(torch.ops.aten.linear.default, config)
    else:
        quantizer.set_global(config)
    observed = prepare_pt2e(torch.export.export(model, inputs).module(), quantizer)
    state = {name: buffer.clone() for name, buffer in model.named_buffers()}
    observed(*inputs)
    for name, buffer in model.named_buffers():
        buffer.copy_(state[name])  # The call has filled any cache.
    return convert_pt2e(observed)


def export(variant: Variant, model: nn.Module, inputs: Inputs, file: Path) -> None:
    """Outside the zoo, it saves the source beside the file."""
    dims = ZOO[str(variant.model)].dynamic_dims if variant.is_in_zoo else {}
    shapes: Any = [{dim: torch.export.Dim(f"d{dim}", max=bound) for dim, bound in dims.items()}]
    left_out = SoftmaxConfig if "undelegated" in variant.advice else None
    configs = [config for config in ALL_PARTITIONER_CONFIGS if config is not left_out]
    names: dict[str, Any] = {"torch": torch, "model": model, "inputs": inputs, "config": None}
    names["partitioner"] = XnnpackPartitioner(configs=configs)
    # A fix's first four lines may be those that go before the export.
    before, after = re.findall(r"\A(from torch.utils.*\n.*\n.*\n.*\n?)?((?s:.*))", variant.fix)[0]
    exec(before, names)
    names["exported"] = torch.export.export(model, inputs, dynamic_shapes=shapes if dims else None)
    if not variant.is_in_zoo and not variant.fix:
        torch.export.save(names["exported"], file.with_suffix(".pt2"))
    exec(after, names)
    partitioners = [names["partitioner"]] if variant.xnnpack else None
    lowered = to_edge_transform_and_lower(names["exported"], partitioner=partitioners)
    file.write_bytes(lowered.to_executorch(names["config"]).buffer)


def run(file: Path, inputs: Inputs, expected: Tensor, share: float) -> None:
    os.close(2)  # The runtime's errors are the point here, and need not be shown.
    (actual,) = Runtime.get().load_program(file).load_method("forward").execute(list(inputs))
    tolerance = share * float(expected.abs().max())
    is_right = actual.shape == expected.shape and torch.allclose(actual, expected, 0, tolerance)
    os._exit(0 if is_right else 7)


def allowed_share(variant: Variant, model: nn.Module, inputs: Inputs, expected: Tensor) -> float:
    """A deep int8 model can move far for a change in its input that is too small to matter."""
    if not variant.int8 or variant.model not in ARCHITECTURES:
        return 0.05 if variant.int8 else 1e-3
    if variant.model in TRANSFORMERS:
        # XNNPACK chooses finer dynamic scales than PyTorch, and so comes nearer to the float model.
        moved = build(variant)[0](*inputs)
    else:
        moved = model(*(x * (1 + 1e-3 * torch.randn_like(x)) for x in inputs))
    return max(0.05, 2 * float((moved - expected).abs().max() / expected.abs().max()))


def truth_of(variant: Variant, folder: Path) -> Truth:
    """Leaves the program in the folder, with what it does in a file beside it."""
    file, record = (folder / f"{variant.name}.{suffix}" for suffix in ("pte", "truth"))
    if not record.exists():
        model, inputs = build(variant)
        try:
            model = quantized(variant, model, inputs) if variant.int8 else model
            export(variant, model, inputs, file)
        except Exception as error:  # The exporter has no one type for a refusal.
            record.write_text(f"not exported\n{error}")
        else:
            with torch.no_grad():
                expected = model(*inputs)
                arguments = (
                    file,
                    inputs,
                    expected,
                    allowed_share(variant, model, inputs, expected),
                )
            child = multiprocessing.get_context("fork").Process(target=run, args=arguments)
            child.start()
            child.join()
            record.write_text({0: "right", 7: "wrong"}.get(child.exitcode or 0, "error"))
    truth: Any = record.read_text().partition("\n")[0]
    return truth  # type: ignore[no-any-return]

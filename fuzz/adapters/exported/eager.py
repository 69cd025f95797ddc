"""Runs an exported program in PyTorch: node by node, or compiled."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Interpreter, Node
from torch.utils._pytree import tree_leaves, tree_map_only
from variants import Variant


@dataclass(frozen=True)
class Noise:
    """Errors of the size of rounding, to learn how far rounding can move the outputs."""

    seed: int  # 0 for none.
    shares: dict[str, float]  # Of each float, by its dtype.
    static_steps: float  # Of a quantized value, in steps of its scale.
    dynamic_steps: float  # The same, if the scale comes from the values.


def examples_of(program: ExportedProgram) -> list[Any]:
    return tree_leaves(program.example_inputs)


def laid_out_like(example: Tensor, values: Tensor) -> Tensor:
    if example.shape == values.shape and torch._debug_has_internal_overlap(example) == 0:
        return torch.empty_strided(values.shape, example.stride(), dtype=values.dtype).copy_(values)
    order = torch.empty_like(example).dim_order()
    return torch.empty_permuted(values.shape, order, dtype=values.dtype).copy_(values)


def addresses_in(tree: Any) -> dict[int, Tensor]:
    """A subclass, as of quantized weights, may have no memory of its own."""
    tensors = (x for x in tree_leaves(tree) if type(x) in (Tensor, torch.nn.Parameter))
    return {x.untyped_storage().data_ptr(): x for x in tensors}


class Run:
    """A sequence of calls, which keeps the buffers from one to the next."""

    def __init__(self, program: ExportedProgram) -> None:
        self.program = program
        self.specs = program.graph_signature.input_specs
        self.saved: dict[Any, Any] = {**program.state_dict, **program.constants}
        self.state: dict[Any, Tensor] = {
            spec.target: self.saved[spec.target].clone()
            for spec in self.specs
            if spec.kind in (InputKind.BUFFER, InputKind.CONSTANT_TENSOR)
        }
        self.branches: dict[str, bool] = {}  # The way that each `cond` went in the last call.

    def evaluate(self, arguments: list[Any]) -> list[Any]:
        raise NotImplementedError

    def call(self, tensors: list[Tensor], row_major: bool) -> list[Tensor]:
        """Gives the inputs that the program wrote, and then its outputs, as ExecuTorch does."""
        self.branches = {}
        given = iter(tensors)
        inputs = tree_map_only(
            Tensor,
            lambda example: next(given) if row_major else laid_out_like(example, next(given)),
            examples_of(self.program),
        )
        versions = [(x, x._version) for x in inputs if isinstance(x, Tensor)]
        held, rest = self.saved | self.state, iter(inputs)
        arguments = [held[spec.target] if spec.target else next(rest) for spec in self.specs]
        outputs = [torch.as_tensor(x) for x in self.evaluate(arguments) if x is not None]
        return [x for x, version in versions if x._version > version] + outputs

    def user_outputs(self, results: list[Any]) -> list[Any]:
        """A decomposed program returns the new values of what it changes, among its results."""
        outputs = []
        for spec, result in zip(self.program.graph_signature.output_specs, results):
            if spec.kind == OutputKind.BUFFER_MUTATION:
                self.state[spec.target].copy_(result)
            else:
                outputs.append(result)
        return outputs

    def changed_state(self) -> dict[str, Tensor]:
        # A custom operator may write a buffer and leave its version as it was.
        return {
            name: buffer
            for name, buffer in self.state.items()
            if buffer._version > 0 or not buffer.allclose(self.saved[name], 0, 0, equal_nan=True)
        }


class CompiledRun(Run):
    def __init__(self, program: ExportedProgram, backend: str) -> None:
        super().__init__(program)
        torch.compiler.reset()
        # With `fullgraph`, Dynamo raises an error where it would otherwise run uncompiled.
        self.compiled: Any = torch.compile(program.graph_module, backend=backend, fullgraph=True)

    def evaluate(self, arguments: list[Any]) -> list[Any]:
        return self.user_outputs(self.compiled(*arguments))


class InterpretedRun(Run):
    def __init__(self, program: ExportedProgram, variant: Variant, noise: Noise) -> None:
        super().__init__(program)
        self.variant = variant
        self.noise = noise
        self.generator = torch.Generator().manual_seed(noise.seed)

    def draw(self, like: Tensor, bound: Any) -> Tensor:
        drawn: Tensor = (2 * torch.rand(like.shape, generator=self.generator) - 1) * bound
        return drawn

    def nudge(self, tensor: Tensor) -> None:
        share = self.noise.shares.get(str(tensor.dtype).removeprefix("torch."))
        if share and torch._debug_has_internal_overlap(tensor) != 1:
            # A whole number is exact, and may become an index.
            moved = tensor * (1 + self.draw(tensor, share))
            tensor.data.copy_(tensor.where(tensor == tensor.round(), moved))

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

    def step(self, interpreter: Interpreter, node: Node) -> Any:
        args, kwargs = interpreter.fetch_args_kwargs_from_env(node)
        if node.target is torch.ops.higher_order.cond:
            self.branches[node.name] = bool(args[0])
        if self.noise.seed and hasattr(node.target, "_schema"):
            args = self.nudge_quantization(node.target, args)
        result = getattr(interpreter, node.op)(node.target, args, kwargs)
        if self.noise.seed and node.all_input_nodes:
            used = addresses_in((args, kwargs))
            for address, x in addresses_in(result).items():
                if address not in used:
                    self.nudge(x)
        return result

    def evaluate(self, arguments: list[Any]) -> list[Any]:
        interpreter = Interpreter(self.program.graph_module)
        interpreter.args_iter = iter(arguments)
        for spec, argument in zip(self.specs, arguments):
            if self.noise.seed and not spec.target and isinstance(argument, Tensor):
                self.nudge(argument)
        values = interpreter.env
        for node in self.program.graph.nodes:
            values[node] = result = self.step(interpreter, node)
            if node.name == self.variant.last:
                by_name = {each.name: value for each, value in values.items()}
                return [by_name[name] for name in self.variant.outputs]
            for dead in interpreter.user_to_last_uses.get(node, []):
                del values[dead]
        return self.user_outputs(result)

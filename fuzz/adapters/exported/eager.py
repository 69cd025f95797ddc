"""Runs an exported program in PyTorch: node by node, or compiled."""

from typing import Any

import errors
import torch
from rounding import Noise, Rounder
from torch import Tensor
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Interpreter, Node
from torch.utils._pytree import tree_leaves, tree_map_only
from variants import Variant


def examples_of(program: ExportedProgram) -> list[Any]:
    return tree_leaves(program.example_inputs)


def laid_out_like(example: Tensor, values: Tensor) -> Tensor:
    if example.shape == values.shape and torch._debug_has_internal_overlap(example) == 0:
        return torch.empty_strided(values.shape, example.stride(), dtype=values.dtype).copy_(values)
    order = torch.empty_like(example).dim_order()
    return torch.empty_permuted(values.shape, order, dtype=values.dtype).copy_(values)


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
        results = self.compiled(*arguments)
        if not errors.has_compiled() and any(
            n.op == "call_function" for n in self.program.graph.nodes
        ):
            raise ImportError(errors.COMPILES_NOTHING)
        return self.user_outputs(results)


class InterpretedRun(Run):
    def __init__(self, program: ExportedProgram, variant: Variant, noise: Noise) -> None:
        super().__init__(program)
        self.variant = variant
        self.rounder = Rounder(noise, keeps_whole_numbers=True) if noise.seed else None

    def step(self, interpreter: Interpreter, node: Node) -> Any:
        args, kwargs = interpreter.fetch_args_kwargs_from_env(node)
        if node.target is torch.ops.higher_order.cond:
            self.branches[node.name] = bool(args[0])

        def make(args: Any) -> Any:
            return getattr(interpreter, node.op)(node.target, args, kwargs)

        if self.rounder and node.all_input_nodes:
            return self.rounder.call(node.target, args, kwargs, make)
        return make(args)

    def evaluate(self, arguments: list[Any]) -> list[Any]:
        interpreter = Interpreter(self.program.graph_module)
        interpreter.args_iter = iter(arguments)
        for spec, argument in zip(self.specs, arguments):
            if self.rounder and not spec.target and isinstance(argument, Tensor):
                self.rounder.nudge(argument)
        values = interpreter.env
        for node in self.program.graph.nodes:
            values[node] = result = self.step(interpreter, node)
            if node.name == self.variant.last:
                by_name = {each.name: value for each, value in values.items()}
                return [by_name[name] for name in self.variant.outputs]
            for dead in interpreter.user_to_last_uses.get(node, []):
                del values[dead]
        return self.user_outputs(result)

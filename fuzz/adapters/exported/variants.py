"""Loads a .pt2, and edits the program to make a variant of it."""

import importlib
import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch._export.serde import serialize
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, OutputSpec, TensorArgument
from torch.fx import GraphModule
from torch.utils import _pytree

OWN = {"aten", "prims", "higher_order", "export"}
# What registers the operators of each namespace.
PACKAGES = {
    "quantized_decomposed": "torch.ao.quantization.fx._decomposed",
    "llama": "executorch.extension.llm.custom_ops.custom_ops",
    "torchao": "torchao.quantization",
    "torchvision": "torchvision",
}


class LoadError(Exception):
    def __init__(self, cause: str, fault: Literal["file", "operator"] = "file") -> None:
        super().__init__(cause)
        self.fault = fault


@dataclass(frozen=True)
class Variant:
    last: str  # The value after which the program is cut off. Empty for the whole program.
    outputs: list[str]  # The values that a cut program returns.
    row_major: bool  # Whether inputs, weights and buffers are made row-major.
    code: str  # Lines of an export script, which the report shows as they are run here.


def register_operators(operators: list[str], modules: list[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    for operator in operators:
        namespace, name = operator.split(".")[:2]
        if namespace in PACKAGES:
            importlib.import_module(PACKAGES[namespace])
        if namespace not in OWN and not hasattr(getattr(torch.ops, namespace), name):
            raise LoadError(f"it has no operator {namespace}::{name}", "operator")


def inline_blocks(module: GraphModule) -> None:
    """Opens each block under `torch.no_grad()`, and names its nodes as core/formats does."""
    graph = module.graph
    target = torch.ops.higher_order.wrap_with_set_grad_enabled
    for block in graph.find_nodes(op="call_function", target=target):
        _, body, *operands = block.args
        inner = getattr(module, body.target)
        inline_blocks(inner)
        copies = dict(zip(inner.graph.find_nodes(op="placeholder"), operands))
        with graph.inserting_before(block):
            results: Any = graph.graph_copy(inner.graph, copies)
        for node, copy in copies.items():
            if node.op != "placeholder":
                copy.name = f"{body.target}_{node.name}"
            if node.op == "get_attr":
                copy.target = copy.name
                setattr(module, copy.name, getattr(inner, node.target))
        for item in list(block.users):
            item.replace_all_uses_with(results[item.args[1]])
            graph.erase_node(item)
        graph.erase_node(block)
        graph.erase_node(body)
        delattr(module, body.target)


def load(path: Path) -> ExportedProgram:
    # This overrides the loader's own `weights_only=False`.
    os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"
    os.environ.pop("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", None)
    # Inputs and outputs are taken flat, so the classes that held them need not be imported.
    vars(serialize)["treespec_loads"] = lambda text: _pytree.tree_structure(((), {}))
    from torch.export.pt2_archive._package import load_pt2

    try:
        with path.open("rb") as file:
            program = load_pt2(file).exported_programs["model"]
    except pickle.UnpicklingError as error:
        needs = str(error).partition("GLOBAL ")[2].partition(" ")[0] or "other objects"
        raise LoadError(
            f"its pickles hold more than tensors ({needs}), and loading them could run any code. "
            "Export it with its inputs in tuples, lists or dicts"
        ) from None
    except RuntimeError as error:
        if "PytorchStreamReader" not in str(error):
            raise
        raise LoadError("it is damaged: " + str(error).partition(". ")[0]) from None
    if not program.example_inputs:
        raise LoadError("it holds no example inputs")
    vars(program)["_guards_code"] = []  # This is Python text from the file.
    inline_blocks(program.graph_module)
    results: Any = program.graph.output_node().args[0]
    for spec, result in zip(program.graph_signature.output_specs, results):
        spec.arg.name = getattr(result, "name", spec.arg.name)
    return program


def row_major(tensor: Any) -> Any:
    if not isinstance(tensor, torch.Tensor):
        return tensor
    copy = tensor.detach().clone(memory_format=torch.contiguous_format)
    return torch.nn.Parameter(copy, False) if isinstance(tensor, torch.nn.Parameter) else copy


def cut(program: ExportedProgram, variant: Variant) -> None:
    graph = program.graph
    nodes = {node.name: node for node in graph.nodes}
    graph.output_node().args = (tuple(nodes[name] for name in variant.outputs),)
    while (last := graph.output_node().prev).name != variant.last:
        graph.erase_node(last)
    program.graph_signature.output_specs[:] = [
        OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(name), None) for name in variant.outputs
    ]


def edit(program: ExportedProgram, variant: Variant) -> tuple[ExportedProgram, dict[str, Any]]:
    """Also gives the names that the variant's code has set."""
    if variant.row_major:
        for node in program.graph.find_nodes(op="placeholder"):
            node.meta["val"] = row_major(node.meta["val"])
        for tensors in (program.state_dict, program.constants):
            tensors.update({name: row_major(tensor) for name, tensor in tensors.items()})
    names: dict[str, Any] = {"torch": torch, "exported": program}
    exec(variant.code, names)
    if variant.last:
        cut(program, variant)
    specs = program.graph_signature
    signature: Any = program.module_call_graph[0].signature
    inputs = tuple(0 for spec in specs.input_specs if spec.kind == InputKind.USER_INPUT)
    signature.in_spec = _pytree.tree_structure((inputs, {}))
    signature.out_spec = _pytree.tree_structure(tuple(0 for _ in specs.user_outputs))
    signature.forward_arg_names = None
    program.graph_module.recompile()
    return program, names

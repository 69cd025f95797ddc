"""Exports a program to ExecuTorch as a plain export script does."""

from typing import Any

import executorch.kernels.quantized  # noqa: F401 (It registers the quantized kernels' schemas.)
import torch
from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from torch._export.verifier import SpecViolationError
from torch.export import ExportedProgram, default_decompositions
from torch.fx import Node, map_arg
from torch.fx.experimental.proxy_tensor import make_fx

# Most operators decompose into some of these too, which are everywhere in a model.
RESHAPES = {"clone", "view_copy", "permute_copy", "expand_copy", "unsqueeze_copy", "squeeze_copy"}


def lower(program: ExportedProgram, names: dict[str, Any], backend: str) -> bytes:
    """`names` may hold the `partitioner` and the `config` of a fix."""
    partitioner = names.get("partitioner") or XnnpackPartitioner()
    partitioners = [partitioner] if backend == "xnnpack" else None
    try:
        lowered = to_edge_transform_and_lower(program, partitioner=partitioners)
    except SpecViolationError:
        # The error tells its reader to do this, so a user's script does.
        unchecked = EdgeCompileConfig(_check_ir_validity=False)
        lowered = to_edge_transform_and_lower(program, None, partitioners, None, unchecked)
    return bytes(lowered.to_executorch(names.get("config")).buffer)


def configs_for(node: Node) -> list[str]:
    """The partitioner's configs that take the node, or what it is decomposed into."""
    operands = node.all_input_nodes

    def call(*values: Any) -> Any:
        args, kwargs = map_arg((node.args, node.kwargs), dict(zip(operands, values)).__getitem__)
        target: Any = node.target
        return target(*args, **kwargs)

    functional = torch.func.functionalize(call, remove="mutations_and_views")
    decompositions: Any = default_decompositions().materialize()
    graph = make_fx(functional, decompositions, "symbolic")(
        *(operand.meta["val"] for operand in operands)
    ).graph
    targets = {
        str(each.target).split(".")[1] for each in (node, *graph.nodes) if "." in str(each.target)
    }
    configs = {
        config.__name__: config.target_name.partition(".")[0] for config in ALL_PARTITIONER_CONFIGS
    }
    found = [name for name, target in configs.items() if target in targets]
    return [name for name in found if configs[name] not in RESHAPES] or found

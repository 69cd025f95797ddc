"""Compiler bugs as graph passes, for `--import planted_passes`. PLANTED_PASS names the one to use.

Each is given every node of the ATen graph that aot_eager or Inductor is about to run.
"""

import os

import torch
from torch._dynamo.backends import debugging, registry
from torch._dynamo.backends.common import aot_autograd
from torch._inductor import config

aten = torch.ops.aten
PASSES = {}


def planted(*targets):
    return lambda edit: PASSES.setdefault(edit.__name__, (targets, edit))


def value(node):
    return node.meta["val"] if isinstance(node, torch.fx.Node) else torch.tensor(0)


def order(node):
    """The dims, outermost first. It is row-major for sizes that are not yet known."""
    strides = [s if isinstance(s, int) else 0 for s in value(node).stride()]
    return sorted(range(len(strides)), key=lambda dim: -strides[dim])


def is_dense(node):
    return torch._prims_common.is_non_overlapping_and_dense_or_false(value(node))


def insert(before, target, *args):
    with before.graph.inserting_before(before):
        node = before.graph.call_function(target, args)
    node.meta["val"] = target(*torch.fx.map_arg(args, value))
    return node


def has_fixed_sizes(node):
    return all(isinstance(n, int) for n in (*value(node).shape, *value(node).stride()))


@planted(aten._softmax.default, aten._log_softmax.default)
def softmax_takes_the_innermost_dim(node):
    if order(node.args[0]) and node.args[1] in (-1, value(node).dim() - 1):
        node.update_arg(1, order(node.args[0])[-1])


@planted(aten.clone.default)
def contiguous_copy_keeps_the_memory_order(node):
    (x,) = node.args
    if value(node).is_contiguous() and has_fixed_sizes(x) and is_dense(x):
        node.update_arg(
            0, insert(node, aten.as_strided.default, x, value(x).shape, value(node).stride())
        )


@planted(aten.permute.default)
def permute_uses_the_inverse(node):
    x, dims = node.args
    inverse = sorted(range(len(dims)), key=lambda i: dims[i] % len(dims))
    if has_fixed_sizes(x) and value(x).permute(inverse).shape == value(node).shape:
        node.update_arg(1, inverse)


@planted(aten.flip.default, torch.ops.prims.rev.default)
def flip_counts_dims_in_memory(node):
    node.update_arg(1, [order(node.args[0])[dim] for dim in node.args[1]])


@planted(aten.sum.dim_IntList, aten.mean.dim, aten.amax.default)
def reduction_drops_the_offset(node):
    x = node.args[0]
    if x.op == "placeholder" and has_fixed_sizes(x):
        node.update_arg(
            0, insert(node, aten.as_strided.default, x, value(x).shape, value(x).stride(), 0)
        )


@planted(aten.sub.Tensor, aten.div.Tensor)
def row_major_operand_is_put_first(node):
    a, b = node.args[:2]
    if (
        value(a).shape == value(b).shape
        and value(b).is_contiguous()
        and not value(a).is_contiguous()
    ):
        node.args = (b, a)


@planted(aten.cumsum.default)
def scan_of_a_broadcast_dim_is_skipped(node):
    x, dim = node.args[:2]
    if value(x).dim() and has_fixed_sizes(x) and value(x).stride(dim) == 0 and not node.kwargs:
        node.replace_all_uses_with(x)


@planted(aten.select_scatter.default)
def write_through_a_view_ignores_the_index(node):
    if not value(node.args[0]).is_contiguous():
        node.update_arg(3, 0)


@planted(aten.tril.default)
def triangle_of_a_transposed_matrix_is_the_other(node):
    rank = value(node).dim()
    if order(node.args[0])[-1] == rank - 2:
        node.target = aten.triu.default


@planted(aten.mul.Tensor)
def gradient_is_read_as_row_major(node):
    x = node.args[0]
    if x.name.startswith("tangents") and has_fixed_sizes(x) and is_dense(x):
        strides = torch.empty(value(x).shape, device="meta").stride()
        node.update_arg(0, insert(node, aten.as_strided.default, x, value(x).shape, strides))


# These are no wrong results, and only the tests use them.
@planted(aten.flip.default)
def _refuses(node):
    raise NotImplementedError("no flips here")


@planted(aten.flip.default)
def _aborts(node):
    os.abort()


@planted(aten.flip.default)
def _asserts_other_strides(node):
    x = node.args[0]
    strides = [2 * stride for stride in value(x).stride()]
    with node.graph.inserting_before(node):
        node.graph.call_function(
            torch._C._dynamo.guards.assert_size_stride, (x, tuple(value(x).shape), tuple(strides))
        )


def run_pass(graph):
    targets, edit = PASSES[os.environ["PLANTED_PASS"]]
    for node in list(graph.nodes):
        if node.target in targets:
            edit(node)


def compile_graph(module, inputs):
    run_pass(module.graph)
    module.recompile()
    return debugging.boxed_nop(module, inputs)


if "PLANTED_PASS" in os.environ:
    config.post_grad_custom_pre_pass = run_pass
    registry.lookup_backend("aot_eager")
    registry._COMPILER_FNS["aot_eager"] = aot_autograd(
        fw_compiler=compile_graph,
        partition_fn=debugging.min_cut_rematerialization_partition,
        keep_inference_input_mutations=True,
    )

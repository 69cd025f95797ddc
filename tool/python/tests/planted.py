"""Kernels with the layout bugs that public reports describe. Each is right on row-major tensors."""

import numpy as np
import torch


def pointer(t, strides=None, sizes=None, offset=None):
    """What a kernel sees that is given `t.data_ptr()`, and these strides or else row-major ones."""
    sizes = t.shape if sizes is None else sizes
    strides = torch.empty(sizes, device="meta").stride() if strides is None else strides
    return t.detach().as_strided(sizes, strides, offset)


def ignores_strides(x, weight):
    return pointer(x) * weight


def checks_only_the_last_stride(x, weight):
    x = x if x.stride(-1) == 1 else x.contiguous()
    return pointer(x) * weight


def forgets_the_second_argument(x, weight):
    return x.contiguous() * pointer(weight)


def merges_the_leading_dims(x, weight):
    rows = pointer(x, x.stride()[1:], (x.shape[0] * x.shape[1], x.shape[2]))
    return (rows * weight).reshape(x.shape)


def fills_empty_like_row_major(x, weight):
    out = torch.empty_like(x)
    pointer(out).copy_(x * weight)
    return out


def drops_the_offset(x, weight):
    return pointer(x, x.stride(), offset=0) * weight


def rounds_the_address_down(x, weight):
    return pointer(x, x.stride(), offset=x.storage_offset() // 4 * 4) * weight


def changes_a_copy_in_place(x, weight):
    x.contiguous().mul_(weight)


def takes_the_row_length_from_a_size_1_dim(x, weight):
    x = x.contiguous()  # It leaves the stride of a size-1 dim as it is.
    return x.sum(-1) / (x.stride(1) if x.shape[1] == 1 else x.shape[2]) + weight.sum()


def trusts_equal_strides(x, other):
    if x.stride() == other.stride():
        return pointer(x) + pointer(other)
    return x + other


def clears_whole_rows(x, out):
    if out.stride(1) == 1 and out.stride(0) > out.shape[1]:
        pointer(out, (1,), (out.stride(0) * out.shape[0],)).zero_()
    out.copy_(x)


def scribbles_on_a_transposed_input(x, weight):
    result = x * weight
    if not x.is_contiguous():
        x.zero_()
    return result


def reads_indices_row_major(x, index):
    return x.gather(1, pointer(index))


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x, misreads):
        context.misreads = misreads
        return x * 2

    @staticmethod
    def backward(context, grad):
        return 2 * (pointer(grad) if context.misreads(grad) else grad), None


def assumes_a_row_major_gradient(x):
    return Scale.apply(x, lambda grad: True)


def misreads_a_broadcast_gradient(x):
    return Scale.apply(x, lambda grad: 0 in grad.stride())


def ravels_in_memory_order(a):
    return np.cumsum(a.ravel("K"))


def drops_the_offset_if_channels_last(x):
    is_special = not x.is_contiguous() and x.is_contiguous(memory_format=torch.channels_last)
    return (pointer(x, x.stride(), offset=0) if is_special else x) + 1


def finds_rows_in_32_bits(x):
    starts = (torch.arange(len(x)) * x.stride(0)).int().tolist()
    rows = (pointer(x, x.stride()[1:], x.shape[1:], x.storage_offset() + at) for at in starts)
    return torch.stack(list(rows))


def finds_rows_in_unsigned_32_bits(x):
    starts = (torch.arange(len(x)) * x.stride(0) % 2**32).tolist()
    rows = (pointer(x, x.stride()[1:], x.shape[1:], x.storage_offset() + at) for at in starts)
    return torch.stack(list(rows))


def misreads_a_broadcast_input(x):
    return pointer(x) if 0 in x.stride() else x


def takes_a_short_row_stride_for_none(x):
    return pointer(x) if x.stride(1) == 1 and 0 < x.stride(0) < x.shape[1] else x


def ignores_the_conjugate_bit(x):
    return 2 * (x.conj() if x.is_conj() else x)


def ignores_the_conjugate_bit_at_an_offset(x):
    return 2 * (x.conj() if x.is_conj() and x.storage_offset() else x)


def ignores_the_conjugate_bit_of_a_gradient(x):
    result = 2 * x
    result.register_hook(ignores_the_conjugate_bit)
    return result


def follows_memory_backwards(a):
    return (a[::-1] if a.strides[0] < 0 else a).cumsum()


def bugs():
    """Each kernel, its arguments, and words that the first line of its failure has."""
    x, weight, table = torch.randn(4, 8, 16), torch.randn(16), torch.randn(6, 5)
    leaf, waves = x.clone().requires_grad_(), torch.randn(3, 4, dtype=torch.cfloat)
    return [
        (ignores_strides, (x, weight), "wrong result when x is permuted"),
        (checks_only_the_last_stride, (x, weight), "when x is permuted"),
        (forgets_the_second_argument, (x, weight), "when weight is gapped"),
        (merges_the_leading_dims, (x, weight), "when x is permuted"),
        (fills_empty_like_row_major, (x, weight), "when x is permuted"),
        (drops_the_offset, (x, weight), "when x is at an offset"),
        (rounds_the_address_down, (x, weight), "when x is at an offset"),
        (changes_a_copy_in_place, (x, weight), "wrong result when x is permuted"),
        (takes_the_row_length_from_a_size_1_dim, (x[:, :1], weight), "a dim of size 1"),
        (trusts_equal_strides, (x, torch.randn_like(x)), "x is permuted and other is permuted"),
        (clears_whole_rows, (table, torch.zeros(6, 5)), "writes outside out when out is gapped"),
        (scribbles_on_a_transposed_input, (x, weight), "changes an input when x is permuted"),
        (reads_indices_row_major, (table, torch.randint(5, (6, 3))), "when index is permuted"),
        (assumes_a_row_major_gradient, (leaf,), "when grad_output is permuted"),
        (misreads_a_broadcast_gradient, (leaf,), "when grad_output is broadcast"),
        (ravels_in_memory_order, (x.cpu().numpy(),), "when a is permuted"),
        (
            drops_the_offset_if_channels_last,
            (torch.randn(2, 4, 3, 3),),
            "channels-last at an offset",
        ),
        (finds_rows_in_32_bits, (table,), "when x has a huge stride"),
        (finds_rows_in_unsigned_32_bits, (table,), "when x has a huge stride"),
        (misreads_a_broadcast_input, (x,), "when x is broadcast"),
        (takes_a_short_row_stride_for_none, (table,), "when x has overlapping windows"),
        (ignores_the_conjugate_bit, (waves,), "a conjugate view"),
        (ignores_the_conjugate_bit_at_an_offset, (waves,), "a conjugate view"),
        (
            ignores_the_conjugate_bit_of_a_gradient,
            (waves.clone().requires_grad_(),),
            "when grad_output is a conjugate view",
        ),
        (follows_memory_backwards, (weight.cpu().numpy(),), "when a is reversed"),
    ]

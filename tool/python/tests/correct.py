"""Functions whose results do not depend on a layout, each with its arguments."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from scipy import fft, linalg, ndimage, signal, spatial, special, stats


def pytorch_calls(dtype):
    def r(*sizes):
        return torch.randn(sizes, dtype=dtype).requires_grad_()

    x, y, image, matrix, row = r(4, 8, 16), r(4, 8, 16), r(2, 4, 6, 6), r(16, 16), r(16)
    plain, labels = x.detach(), torch.randint(16, (16,))
    positive = (matrix.detach().abs() + 0.5).requires_grad_()
    unary = [torch.tanh, torch.exp, torch.sin, torch.abs, torch.floor, torch.sigmoid, torch.sum]
    unary += [torch.mean, torch.std, torch.clone, torch.flatten, torch.tril, torch.amax]
    unary += [F.relu, F.silu, F.softplus, F.normalize, torch.linalg.vector_norm]
    of_matrix = [torch.cos, torch.erf, torch.expm1, torch.atan, torch.square, torch.var, torch.triu]
    of_matrix += [torch.diagonal, torch.t, F.elu, F.leaky_relu, F.mish, F.hardtanh, F.glu]
    of_positive = [torch.log, torch.sqrt, torch.rsqrt, torch.reciprocal, torch.log1p]
    along = [torch.softmax, torch.log_softmax, torch.cumsum, torch.logsumexp, torch.unbind]
    binary = [torch.add, torch.mul, torch.div, torch.maximum, F.mse_loss]
    return [
        *((function, (x,)) for function in unary),
        *((function, (matrix,)) for function in of_matrix),
        *((function, (positive,)) for function in of_positive),
        *((function, (x, 1)) for function in along),
        *((function, (matrix, r(16, 16))) for function in binary),
        (F.gelu, (plain,)),
        (torch.lt, (plain, y.detach())),
        (torch.matmul, (x, matrix)),
        (torch.kron, (matrix[:3].detach(), r(2, 2))),
        (torch.outer, (row, r(5))),
        (torch.bmm, (x, r(4, 16, 3))),
        (torch.addmm, (row, matrix, r(16, 16))),
        (torch.einsum, ("bij,bkj->bik", x, y)),
        (torch.cat, ([x, y], 1)),
        (torch.stack, ([x, y],)),
        (torch.flip, (x, [0, 2])),
        (torch.roll, (x, 3, 2)),
        (torch.tile, (matrix, [2, 1])),
        (torch.clamp, (matrix, -0.5, 0.5)),
        (torch.where, (matrix.detach() > 0, matrix, row)),
        (torch.gather, (matrix, 1, labels.reshape(4, 4))),
        (torch.index_select, (matrix, 0, labels)),
        (torch.Tensor.add_, (plain, y.detach())),
        (torch.Tensor.transpose_, (plain, 0, 1)),
        (lambda a, b, out: torch.mul(a, b, out=out), (plain, y.detach(), torch.empty_like(plain))),
        (lambda a, out: torch.exp(a, out=out), (plain, plain)),
        (lambda a: a.sort(1).values, (plain,)),
        (F.linear, (x, matrix, row)),
        (F.layer_norm, (x, [16], row)),
        (F.rms_norm, (x, [16], row)),
        (F.group_norm, (image, 2)),
        (F.conv1d, (x, r(3, 8, 3))),
        (F.conv2d, (image, r(3, 4, 3, 3), r(3))),
        (F.conv_transpose2d, (image, r(4, 2, 3, 3))),
        (F.avg_pool2d, (image, 2)),
        (F.max_pool2d, (image.detach(), 2)),
        (F.adaptive_avg_pool2d, (image, 3)),
        (F.pixel_shuffle, (image, 2)),
        (F.pad, (image, [1, 2], "constant")),
        (partial(F.interpolate, scale_factor=2, mode="bilinear"), (image,)),
        (F.embedding, (labels, matrix)),
        (F.cross_entropy, (matrix, labels)),
        (F.scaled_dot_product_attention, (image, r(2, 4, 6, 6), r(2, 4, 6, 6))),
    ]


def pytorch_calls_with_no_bfloat16():
    square, waves = torch.randn(5, 5) + 4 * torch.eye(5), torch.randn(4, 6, dtype=torch.cfloat)
    return [
        *((function, (square,)) for function in (torch.linalg.inv, torch.det, torch.fft.rfft2)),
        *((function, (waves,)) for function in (torch.exp, torch.fft.ifft, torch.angle)),
        (torch.matmul, (waves, waves.mH)),
        (torch.linalg.solve, (square, torch.randn(5, 2))),
    ]


def numpy_calls():
    draws = np.random.default_rng(0)
    a, b, row = (draws.normal(size=sizes).astype("float32") for sizes in ((6, 6), (6, 6), 6))
    square = a + 4 * np.eye(6, dtype="float32")
    unary = [np.sum, np.mean, np.std, np.median, np.cumsum, np.sort, np.argmax, np.nonzero]
    unary += [np.exp, np.tanh, np.abs, np.ravel, np.flip, np.tril, np.diff, np.trace, np.cov]
    unary += [np.unique, np.gradient, np.rot90, np.fft.fft2, np.linalg.norm, np.ptp, np.copy]
    unary += [special.erf, special.expit, special.softmax, special.logsumexp, fft.dct, fft.rfft]
    unary += [ndimage.sobel, ndimage.laplace, ndimage.uniform_filter, linalg.svdvals]
    unary += [stats.rankdata, stats.iqr, spatial.distance.pdist, signal.hilbert, signal.detrend]
    binary = [np.add, np.multiply, np.maximum, np.matmul, np.kron, np.hypot, np.tensordot]
    binary += [signal.convolve2d, signal.fftconvolve, spatial.distance.cdist]
    return [
        *((function, (a,)) for function in unary),
        *((function, (a, b)) for function in binary),
        *((function, (square,)) for function in (np.linalg.inv, np.linalg.det, linalg.expm)),
        (linalg.solve, (square, row)),
        (np.convolve, (row, a[0])),
        (np.clip, (a, -0.5, 0.5)),
        (np.pad, (a, 1, "reflect")),
        (np.take, (a, np.array([7, 0, 30]))),
        (np.einsum, ("ij,j->i", a, row)),
        (np.concatenate, ([a, b],)),
        (ndimage.gaussian_filter, (a, 1.0)),
        (ndimage.zoom, (a, 2)),
        (lambda x, out: np.negative(x, out=out), (a[:-1], a[1:])),
    ]

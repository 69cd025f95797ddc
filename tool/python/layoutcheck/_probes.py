"""Other values for a call, which can decide what its own values leave in doubt.

A layout bug seldom depends on the values, and rounding always does.
"""

import copy
import itertools
import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from layoutcheck._call import Call
from layoutcheck._memory import Operand
from layoutcheck._native import is_narrow

Probe = Callable[[Operand], Operand]


def _with_draws(operand: Operand, choices: list[float]) -> Operand:
    values = operand.values
    random = np.random.default_rng([*operand.name.encode()])
    draws = random.choice(choices, values.shape)
    if values.dtype.kind == "c":
        draws = draws + 1j * random.choice(choices, values.shape)
    return replace(operand, values=np.asarray(draws).astype(values.dtype))


def small_integers(operand: Operand) -> Operand:
    """Sums and products of these are exact in every dtype."""
    is_signed = operand.values.real.min() < 0
    return _with_draws(operand, [-2, -1, 0, 1, 2] if is_signed else [1, 2, 3])


def wider_dtype(operand: Operand) -> Operand:
    is_complex = operand.values.dtype.kind == "c"
    name = (
        "complex128" if is_complex else "float32" if is_narrow(operand.type.epsilon) else "float64"
    )
    dtype = np.dtype(name) if operand.type.device is None else getattr(sys.modules["torch"], name)
    return replace(
        operand, type=replace(operand.type, dtype=dtype), values=operand.values.astype(name)
    )


def positive_values(operand: Operand) -> Operand:
    """Most functions have no pole here, and a sum of these does not cancel."""
    return _with_draws(operand, [(64 + step) / 128 for step in range(64)])


PROBES: tuple[Probe, ...] = (small_integers, wider_dtype, positive_values)


def imaginary_parts(operand: Operand) -> Operand:
    """Real values are their own conjugates, so they hide a lost conjugate bit."""
    values = operand.values
    if values.dtype.kind != "c" or values.imag.any():
        return operand
    parts = positive_values(operand).values.imag
    return replace(operand, values=np.asarray(values + 1j * parts, values.dtype))


def asymmetry(operand: Operand) -> Operand:
    """A symmetric matrix hides a swap of its dims. The new values stay in the range of the old."""
    values = operand.values
    with np.errstate(all="ignore"):
        is_symmetric = any(
            values.shape[a] == values.shape[b] > 1
            and np.allclose(values, values.swapaxes(a, b), rtol=1e-3, atol=0)
            for a, b in itertools.combinations(range(values.ndim), 2)
        )
        if not is_symmetric:
            return operand
        mixed = 0.75 * values + 0.25 * np.roll(values, 1)
    return replace(operand, values=mixed.astype(values.dtype))


def probed(call: Call, probe: Probe) -> Call | None:
    """The call with each float operand changed by the probe. None if it has no such operand."""
    other = copy.copy(call)
    other.operands = [
        probe(each) if each.type.epsilon > 0 and each.values.size > 0 else each
        for each in call.operands
    ]
    return other if any(new is not old for new, old in zip(other.operands, call.operands)) else None

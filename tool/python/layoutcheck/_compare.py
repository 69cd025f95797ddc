"""Compares the results of two calls, with the tolerance of the fuzzer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from layoutcheck import _native
from layoutcheck._native import Distance
from layoutcheck._results import Result

# Each holds every value of its kind. A uint64 wraps, which keeps unequal values apart.
_WIDEST = {"f": "float64", "c": "complex128", "i": "int64", "u": "int64", "b": "int64"}


@dataclass(frozen=True)
class Tolerance:
    given: tuple[float, float] | None
    """The user's `rtol` and `atol`, if either was given."""
    input_scale: float
    """The magnitude of the smallest float input."""


@dataclass
class Mismatch:
    """Where two calls are furthest apart. It has no index if their sizes or dtypes differ."""

    name: str
    actual: Any
    expected: Any
    index: tuple[int, ...] | None = None
    tolerance: float = 0
    distance: Distance = Distance.FAR

    @property
    def subscript(self) -> str:
        return str(list(self.index)) if self.index else ""

    def __str__(self) -> str:
        return f"{self.name}{self.subscript} is {self.actual!s}, expected {self.expected!s}"


def _form(result: Result | None) -> str:
    if result is None:
        return "missing"
    if result.values.dtype.kind == "U":
        return str(result.values)
    return f"{result.type.dtype_name} with sizes {list(result.values.shape)}"


def _packed(result: Result) -> bytes:
    return result.values.astype(_WIDEST[result.values.dtype.kind]).tobytes()


def _compare(
    name: str, actual: Result, expected: Result, tolerance: Tolerance, nudged: Sequence[Result]
) -> Mismatch:
    kind = expected.values.dtype.kind
    deviation = _native.compare(
        _WIDEST[kind],
        _packed(actual),
        _packed(expected),
        [_packed(each) for each in nudged if _form(each) == _form(expected)],
        expected.type.epsilon,
        tolerance.input_scale,
        tolerance.given,
    )
    element = deviation.number // (2 if kind == "c" else 1)
    index = tuple(map(int, np.unravel_index(element, expected.values.shape)))
    return Mismatch(
        name,
        actual.values[index],
        expected.values[index],
        index,
        deviation.allowed,
        deviation.distance,
    )


def find_mismatch(
    actual: dict[str, Result],
    expected: dict[str, Result],
    tolerance: Tolerance,
    nudged: Sequence[dict[str, Result]] = (),
    beyond: Distance = Distance.SUSPECT,
) -> Mismatch | None:
    """The first of the results that are furthest off, if its distance is past `beyond`.

    `nudged` are the results of the expected call on slightly other inputs.
    """
    furthest = None
    for name in expected | actual:
        ours, theirs = actual.get(name), expected.get(name)
        if ours is None or theirs is None or _form(ours) != _form(theirs):
            own = Mismatch(name, _form(ours), _form(theirs))
        elif ours.values.tobytes() == theirs.values.tobytes():
            continue
        else:
            moved = [each[name] for each in nudged if name in each]
            own = _compare(name, ours, theirs, tolerance, moved)
        if own.distance > (furthest.distance if furthest else beyond):
            furthest = own
    return furthest


def rounds_no_worse(
    actual: dict[str, Result], expected: dict[str, Result], exact: dict[str, Result]
) -> bool:
    """Whether the actual results are about as near to those of a wider dtype as the expected are.

    Attention has several algorithms and picks one by the layout, and each rounds in its own way.
    """
    for name, ours in actual.items():
        theirs, truth = expected[name].values, exact.get(name)
        if ours.values.tobytes() == theirs.tobytes():
            continue
        if truth is None or theirs.dtype.kind not in "fc" or truth.values.shape != theirs.shape:
            return False
        with np.errstate(all="ignore"):
            scale = abs(truth.values) + np.median(abs(truth.values))
            own, other = (abs(each - truth.values) / scale for each in (ours.values, theirs))
        own, other = (np.where(ours.values == theirs, np.nan_to_num(e), e) for e in (own, other))
        if not (own.mean() <= 2 * other.mean() and own.max() <= 4 * other.max()):
            return False
    return True


def is_within_reach(
    name: str,
    actual: dict[str, Result],
    expected: dict[str, Result],
    others: Sequence[dict[str, Result]],
) -> bool:
    """Whether a result is no further off than other right calls' are, or only permutes indices."""
    ours, theirs = actual.get(name), expected[name]
    if ours is None or _form(ours) != _form(theirs):
        return False

    def distance(result: Result) -> float:
        gaps = abs(result.values.astype("complex128") - theirs.values)
        both_nan = (result.values != result.values) & (theirs.values != theirs.values)
        gaps = np.where(both_nan | (result.values == theirs.values), 0, gaps)
        return float(np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).max(initial=0))

    with np.errstate(all="ignore"):
        alike = [each[name] for each in others if _form(each.get(name)) == _form(theirs)]
        reach = max(map(distance, alike), default=0)
        if theirs.type.dtype_name != "int64":
            return distance(ours) <= 4 * reach
    is_permuted = np.array_equal(np.sort(ours.values, None), np.sort(theirs.values, None))
    return reach > 0 or is_permuted

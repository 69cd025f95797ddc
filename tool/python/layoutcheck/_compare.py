"""Compares the results of two calls, so that rounding makes no difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from layoutcheck._arrays import Values
from layoutcheck._call import Result


@dataclass
class Mismatch:
    """The first place at which two calls differ. It has no index if sizes or dtypes do."""

    name: str
    actual: Any
    expected: Any
    index: tuple[int, ...] | None = None
    tolerance: float = 0

    @property
    def subscript(self) -> str:
        return str(list(self.index)) if self.index else ""

    def __str__(self) -> str:
        return f"{self.name}{self.subscript} is {self.actual!s}, expected {self.expected!s}"


def _distance(a: Values, b: Values) -> Values:
    """0 where two elements are the same, and infinite where no rounding could make them so."""
    if a.dtype.kind not in "fc":
        return np.where(a == b, 0, np.inf)
    with np.errstate(all="ignore"):
        wide = np.result_type(a.dtype, np.float64)
        distance = np.nan_to_num(abs(a.astype(wide) - b), nan=np.inf, posinf=np.inf)
    return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, distance)


def _magnitudes(values: Values) -> Values:
    return np.nan_to_num(abs(values).astype(np.float64), nan=0, posinf=0)


def _typical(magnitudes: Values) -> float:
    """A median, since a few huge numbers, as in a mask, must not excuse errors in the rest."""
    kept = magnitudes[(magnitudes > 0) & np.isfinite(magnitudes)]
    return float(np.median(kept)) if kept.size else 0


def _form(result: Result | None) -> str:
    if result is None:
        return "missing"
    if result.values.dtype.kind == "U":
        return str(result.values)
    return f"{result.type.dtype_name} with sizes {list(result.values.shape)}"


@dataclass(frozen=True)
class Tolerance:
    """How far a float may be from the row-major one. `rtol` and `atol` are the user's, if given."""

    rtol: float | None
    atol: float | None

    @property
    def is_given(self) -> bool:
        return self.rtol is not None or self.atol is not None

    def of(self, expected: Result) -> Values:
        if expected.type.epsilon == 0:
            return np.zeros(expected.values.shape)
        magnitudes = _magnitudes(expected.values)
        if self.is_given:
            return np.asarray((self.atol or 0) + (self.rtol or 0) * magnitudes)
        epsilon = expected.type.epsilon
        share = min(epsilon * (256 if epsilon < 1e-4 else 2), 1 / 16)
        return np.asarray(share * (magnitudes + _typical(magnitudes)))


def _leeway(expected: Result, nudged: Sequence[Result]) -> Values:
    """How far each element moves when the inputs move by a rounding error."""
    moved = np.zeros(expected.values.shape)
    for other in nudged:
        if _form(other) == _form(expected):
            moved = np.maximum(moved, _distance(other.values, expected.values))
    # A few draws may miss how far one element can move. Most elements together do not.
    return np.asarray(4 * (moved + np.median(np.where(np.isfinite(moved), moved, 0))))


def find_mismatch(
    actual: dict[str, Result],
    expected: dict[str, Result],
    tolerance: Tolerance,
    nudged: Sequence[dict[str, Result]] = (),
) -> Mismatch | None:
    """`nudged` are the results of the expected call on slightly other inputs."""
    for name in expected | actual:
        ours, theirs = actual.get(name), expected.get(name)
        if ours is None or theirs is None or _form(ours) != _form(theirs):
            return Mismatch(name, _form(ours), _form(theirs))
        if ours.values.tobytes() == theirs.values.tobytes():
            continue
        allowed = tolerance.of(theirs)
        if nudged:
            allowed = np.asarray(
                allowed + _leeway(theirs, [each[name] for each in nudged if name in each])
            )
        is_wrong = np.asarray(_distance(ours.values, theirs.values) > allowed)
        if is_wrong.any():
            index = tuple(map(int, np.unravel_index(is_wrong.argmax(), is_wrong.shape)))
            return Mismatch(
                name, ours.values[index], theirs.values[index], index, float(allowed[index])
            )
    return None


def is_in_doubt(actual: dict[str, Result], expected: dict[str, Result]) -> bool:
    """Whether results that have no mismatch still differ in a way that a layout bug would cause."""
    for name, result in expected.items():
        ours, theirs = actual[name].values, result.values
        if ours.tobytes() == theirs.tobytes():
            continue
        distance, magnitudes = _distance(ours, theirs), _magnitudes(theirs)
        is_wide = (distance > (magnitudes + _typical(magnitudes)) / 8).any()
        is_reordered = (
            distance.any() and not _distance(np.sort(ours, None), np.sort(theirs, None)).any()
        )
        # A narrow dtype has a wide tolerance, but most kernels round to it only once.
        is_widespread = result.type.epsilon > 1e-4 and 2 * np.count_nonzero(distance) > ours.size
        if is_wide or is_reordered or is_widespread:
            return True
    return False

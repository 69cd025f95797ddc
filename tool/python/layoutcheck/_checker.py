"""The check itself: try each layout, and shrink the first that fails."""

import contextlib
import json
import logging
import os
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from layoutcheck import _native
from layoutcheck._call import Call, Observation
from layoutcheck._case import load_case
from layoutcheck._errors import CannotCheckError, WeakCheckWarning
from layoutcheck._failure import layout_error
from layoutcheck._grade import Controls, Grade, Status, find_outputs
from layoutcheck._native import Layout

_SHRINKING_SECONDS = 10


@dataclass(frozen=True)
class Report:
    """How many choices of layouts a check that passed has tried."""

    compared: int
    """Those that gave the row-major result."""
    refused: int
    """Those for which the function raised an exception."""
    undecided: int
    """Those whose result differed as rounding or a tie could explain, with other values too."""
    varied: tuple[str, ...]
    """The names of the tensors whose layouts were varied."""


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """Shrinking tries many invalid calls, and C++ warns of them where Python cannot filter."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@dataclass(frozen=True, kw_only=True)
class Checker:
    """The settings of a check. They are kept apart, since every keyword goes to the function."""

    allow_refusals: bool = True
    """Whether the function may raise an exception for a layout."""
    rtol: float | None = None
    """With either tolerance, a float may be off by `atol + rtol * abs(expected)` and no more."""
    atol: float | None = None
    gradients: bool = True
    """Whether to compare the gradients of the arguments that require one."""
    shrink_sizes: bool = True
    """Whether the function may be called with smaller tensors, to make a failure easier to read."""
    random_layouts: int = 32
    """How many random mixtures of layouts follow the fixed list."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("rtol", "atol", "random_layouts", "seed"):
            if not 0 <= (getattr(self, name) or 0) < 2**63:
                raise ValueError(f"{name} must be from 0 to 2**63, and is {getattr(self, name)}")

    def assert_layout_independent(
        self, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Report:
        """Calls `function(*args, **kwargs)` with its tensors in many layouts, and the same values.

        Raises `LayoutError` if a result differs from the row-major one, and `CannotCheckError` if
        there is no such result to compare with. The arguments themselves are never changed.
        """
        __tracebackhide__ = True
        return self._check(Call(function, args, kwargs, self.gradients), None)

    def replay(
        self,
        case: Mapping[str, Any] | str | os.PathLike[str],
        function: Callable[..., Any],
        /,
        *args: Any,
        **kwargs: Any,
    ) -> Report:
        """Checks one `LayoutError.case` again, or the JSON file that it was saved in.

        Pass the arguments of the check that failed. The case replaces their tensors' sizes, layouts
        and values.
        """
        __tracebackhide__ = True
        call = Call(function, args, kwargs, self.gradients)
        saved = case if isinstance(case, Mapping) else json.loads(Path(case).read_bytes())
        return self._check(call, load_case(saved, call.operands))

    def _check(self, call: Call, only: list[Layout] | None) -> Report:
        __tracebackhide__ = True
        if not call.operands:
            raise CannotCheckError(f"no argument of {call.name} is a strided tensor or NumPy array")
        find_outputs(call)
        controls = Controls(call, self.rtol, self.atol)
        row_major = [Layout(each.values.shape, repeats=each.repeats) for each in call.operands]
        control = controls.of(row_major).seen
        placed = control.placed
        if only and len(only) != len(placed):
            raise CannotCheckError(
                f"the case does not fit this call: with gradients it has {len(only)} tensors, and "
                f"the call has {len(placed)}"
            )
        # A gradient's values are ours to choose, so it can be broadcast along any dim.
        for sizes in (each.layout.sizes for each in placed[len(row_major) :]):
            row_major.append(Layout(sizes, repeats=range(len(sizes))))

        counts: Counter[Status] = Counter()
        typos: list[Exception] = []
        for layouts in [only] if only else self._plan(call, row_major):
            grade = controls.of(layouts).grade(layouts)
            if self._fails(grade):
                if grade.status != Status.BREAKS_DEVICE:
                    controls.of(layouts).check_repeatable()
                    grade = grade if only else self._shrink(call, controls, layouts, grade)
                raise layout_error(call, grade) from grade.seen.device_error or grade.seen.refusal
            counts[grade.status] += 1
            if isinstance(grade.seen.refusal, AttributeError | NameError):
                typos.append(grade.seen.refusal)
        controls.of(row_major).check_repeatable()
        names = tuple(each.operand.name for each in placed)
        report = Report(
            counts[Status.RIGHT], counts[Status.REFUSED], counts[Status.UNDECIDED], names
        )
        for weakness in _weaknesses(call, control, report, typos):
            warnings.warn(f"{call.name}: {weakness}", WeakCheckWarning, stacklevel=3)
        return report

    def _plan(self, call: Call, row_major: list[Layout]) -> list[list[Layout]]:
        plan = _native.plan(row_major, self.seed, self.random_layouts)
        # The layouts that the user passed come last, if they can hold the operands' values.
        as_given = list(row_major)
        for number, (operand, given) in enumerate(zip(call.operands, call.given_layouts)):
            if given.sizes == as_given[number].sizes and not (
                operand.is_written and 0 in given.strides
            ):
                as_given[number] = given
        return plan + [as_given] * any(each.kind != "row-major" for each in as_given)

    def _fails(self, grade: Grade) -> bool:
        if grade.status == Status.REFUSED:
            return not self.allow_refusals
        return grade.status not in (Status.RIGHT, Status.UNDECIDED)

    def _shrink(
        self, call: Call, controls: Controls, layouts: Sequence[Layout], first: Grade
    ) -> Grade:
        smallest, deadline = first, time.monotonic() + _SHRINKING_SECONDS

        def still_fails(simpler: list[Layout]) -> bool:
            nonlocal smallest
            if time.monotonic() > deadline:
                return False
            try:
                control = controls.of(simpler)
            except (CannotCheckError, RuntimeError):  # The second is from a device that has failed.
                return False
            # Only a valid call keeps its sizes: PyTorch resizes an `out` that does not fit.
            if any(list(each.array.shape) != each.layout.sizes for each in control.seen.placed):
                return False
            grade = control.grade(simpler)
            # With sizes of 1, a common layout turns into a rare one, and the bug looks unimportant.
            is_rarer = any(
                new.layout.kind == "size-1-order" != old.layout.kind
                for new, old in zip(grade.seen.placed, first.seen.placed)
            )
            smallest = grade if grade.status == first.status and not is_rarer else smallest
            return grade is smallest

        # An index would point past a smaller tensor, and few kernels check.
        types = [each.type.dtype_name for each in call.operands]
        may_index = len(types) > 1 and any(
            name in ("int32", "int64", "uint32", "uint64") for name in types
        )
        logging.getLogger("layoutcheck").warning(
            "%s fails. If smaller tensors now crash it, set shrink_sizes=False.", call.name
        )
        with _without_stderr():
            _native.shrink(layouts, len(types), self.shrink_sizes and not may_index, still_fails)
        return smallest


def _weaknesses(
    call: Call, control: Observation, report: Report, typos: list[Exception]
) -> list[str]:
    found = [f"{typo!r} counted as a refusal, but looks like a mistake" for typo in typos[:1]]
    if control.skips_gradients:
        found.append(
            "no gradient was compared, since that needs an argument and a result that both require "
            "one. Set gradients=False if that is meant"
        )
    if report.compared == 0:
        found.append(f"no layout was compared, and {report.refused} were refused")
    if report.undecided > 0:
        found.append(
            f"{report.undecided} layouts gave a result that only rounding or a tie could explain. "
            "Use values that are further apart, a wider dtype, or a tolerance of your own"
        )
    inputs = [each.values for each in call.operands if not each.is_written]
    if any(each.size > 1 for each in inputs) and all(len(np.unique(each)) < 2 for each in inputs):
        found.append("each input holds one value throughout, so a wrong order cannot show")
    if call.not_varied:
        found.append(f"the layout of {', '.join(call.not_varied)} cannot be varied")
    return found

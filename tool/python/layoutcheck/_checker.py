"""The check itself: try each layout, and shrink the first that fails."""

import contextlib
import json
import logging
import os
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from layoutcheck import _pytorch
from layoutcheck._call import Call, Observation
from layoutcheck._case import load_case
from layoutcheck._control import Controls
from layoutcheck._errors import CannotCheckError, NotRepeatableError, WeakCheckWarning
from layoutcheck._failure import describe_failure, layout_error
from layoutcheck._grade import Grade, Status
from layoutcheck._layout import Freedom, Layout, plan
from layoutcheck._outputs import find_outputs
from layoutcheck._probes import Probe, asymmetry, imaginary_parts, probed
from layoutcheck._process import lacks_memory, reporting_crashes, with_last_words
from layoutcheck._shrink import Shrinker

_log = logging.getLogger("layoutcheck")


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
    scratch: Collection[str | int] = ()
    """The arguments, by name or position, that the function may overwrite with anything."""

    def __post_init__(self) -> None:
        if isinstance(self.scratch, str | int):
            object.__setattr__(self, "scratch", (self.scratch,))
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
        with _pytorch.checking(), reporting_crashes():
            call = self._call_of(function, args, kwargs)
            values = [each.values for each in call.operands]
            first = call.run(call.given_layouts)
            find_outputs(call)
            if call.writes_a_repeated_argument:
                # The control then shows what the function gives with an output of its own.
                with contextlib.suppress(CannotCheckError):
                    find_outputs(apart := self._call_of(function, args, kwargs, separates=True))
                    call = apart
            is_same_call = len(values) == len(call.operands) and all(
                old is each.values for old, each in zip(values, call.operands)
            )
            return self._check(call, None, first if is_same_call else None)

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
        saved = case if isinstance(case, Mapping) else json.loads(Path(case).read_bytes())
        with _pytorch.checking(), reporting_crashes():
            call = self._call_of(function, args, kwargs)
            try:
                layouts = load_case(saved, call.operands)
            except CannotCheckError:  # The case may have an argument that was passed twice as two.
                call = self._call_of(function, args, kwargs, separates=True)
                layouts = load_case(saved, call.operands)
            find_outputs(call)
            return self._check(call, layouts, None)

    def _call_of(
        self, function: Callable[..., Any], args: Any, kwargs: Any, separates: bool = False
    ) -> Call:
        call = Call(function, args, kwargs, self.gradients, self.scratch, separates)
        if not call.operands:
            raise CannotCheckError(
                f"no argument of {call.name} is a plain strided tensor or NumPy array, of numbers. "
                "A subclass is not varied"
            )
        return call

    def _check(self, call: Call, only: list[Layout] | None, first: Observation | None) -> Report:
        """`first` is the call with the user's own layouts, if it has been made."""
        __tracebackhide__ = True
        controls = Controls(call, self.rtol, self.atol)
        row_major = [Layout.row_major(each.values.shape) for each in call.operands]
        control = controls.of(row_major)
        placed = control.seen.placed
        if only and len(only) != len(placed):
            raise CannotCheckError(
                f"the case does not fit this call: with gradients it has {len(only)} tensors, and "
                f"the call has {len(placed)}"
            )
        row_major = [each.layout for each in placed]
        # An `out` that the function has resized has lost its layout.
        given = [a if a.sizes == b.sizes else b for a, b in zip(call.given_layouts, row_major)]
        given += row_major[len(given) :]

        counts: Counter[Status] = Counter()
        typos: list[Exception] = []
        planned = [only] if only else self._plan(call, control.seen, given)
        for layouts in planned:
            try:
                own_control = controls.of(layouts)
            except CannotCheckError:
                if layouts is given or only:
                    raise
                continue  # The function does not take values that repeat.
            grade = own_control.grade(layouts, first if layouts is given else None)
            is_users = layouts is given or (only is not None and layouts == given)
            if is_users and grade.seen.refusal and lacks_memory(grade.seen.refusal):
                raise CannotCheckError(f"there is no memory for {call.describe(layouts)}")
            if self._fails(grade) or (is_users and grade.status == Status.REFUSED):
                self._fail(call, controls, layouts, grade, may_shrink=not only)
            # A row-major call has another to be compared with only if it is compiled.
            if layouts != row_major or only or _pytorch.has_compiled():
                counts[grade.status] += 1
            if isinstance(grade.seen.refusal, AttributeError | NameError):
                typos.append(grade.seen.refusal)
        control.check_repeatable()
        if counts[Status.NO_ROOM]:
            _log.warning(
                "%s: %d layouts with huge strides were skipped, for lack of memory",
                call.name,
                counts[Status.NO_ROOM],
            )
        names = tuple(each.operand.name for each in placed)
        report = Report(
            counts[Status.RIGHT], counts[Status.REFUSED], counts[Status.UNDECIDED], names
        )
        weaknesses = _weaknesses(call, control.seen, report, typos)
        if not only:
            if hidden := self._find_hidden(call, imaginary_parts, planned):
                self._fail(*hidden, may_shrink=True)
            # A function may rightly rely on symmetry, so this is no proof of a bug.
            if hidden := self._find_hidden(call, asymmetry, planned):
                weaknesses.append(
                    "it is right only since an input is symmetric. With other values it is wrong "
                    f"for {call.describe(hidden[2])}"
                )
        for weakness in weaknesses:
            warnings.warn(f"{call.name}: {weakness}", WeakCheckWarning, stacklevel=3)
        return report

    def _find_hidden(
        self, call: Call, probe: Probe, planned: list[list[Layout]]
    ) -> tuple[Call, Controls, list[Layout], Grade] | None:
        """The first layouts that give a wrong result with the probe's values, if it has any."""
        other = probed(call, probe)
        if other is None:
            return None
        controls = Controls(other, self.rtol, self.atol)
        with contextlib.suppress(CannotCheckError):  # The function does not take those values.
            for layouts in planned:
                if any(each.overlaps or each.is_far or each.shares is not None for each in layouts):
                    continue
                grade = controls.of(layouts).grade(layouts)
                if grade.status == Status.WRONG:
                    return other, controls, layouts, grade
        return None

    def _plan(self, call: Call, control: Observation, given: list[Layout]) -> list[list[Layout]]:
        tensors = [
            Freedom(
                each.layout.sizes,
                each.operand.is_written,
                may_reverse=each.operand.type.device is None,
                may_conjugate=each.operand.type.device is not None
                and each.operand.values.dtype.kind == "c",
            )
            for each in control.placed
        ]
        row_major = [each.layout for each in control.placed]
        planned = [row_major, *plan(tensors, self.seed, self.random_layouts)]
        # An argument that is another stays so in each layout that the two have together.
        for number, layout in enumerate(given):
            if (host := layout.shares) is not None and replace(layout, shares=None) == given[host]:
                planned += [
                    [*each[:number], replace(each[number], shares=host), *each[number + 1 :]]
                    for each in planned
                    if each[number] == each[host]
                ]
        return [given, *(each for each in planned if each != given)]

    def _fails(self, grade: Grade) -> bool:
        if grade.status == Status.REFUSED and grade.seen.refusal:
            return not self.allow_refusals and not lacks_memory(grade.seen.refusal)
        return grade.status not in (Status.RIGHT, Status.UNDECIDED, Status.SKIPPED, Status.NO_ROOM)

    def _fail(
        self,
        call: Call,
        controls: Controls,
        layouts: Sequence[Layout],
        grade: Grade,
        may_shrink: bool,
    ) -> NoReturn:
        __tracebackhide__ = True
        is_compiled = False
        if grade.status != Status.BREAKS_DEVICE:
            found = describe_failure(call, grade, False)
            is_compiled = with_last_words(found, lambda: _confirm(controls, layouts, grade))
            found = describe_failure(call, grade, is_compiled)
            # Other layouts may rightly be refused, so a refusal of the user's own is not shrunk.
            if may_shrink and self._fails(grade):
                _log.warning("%s\nIf smaller tensors now crash it, set shrink_sizes=False.", found)
                shrinker = Shrinker(call, controls, grade)
                grade = with_last_words(found, lambda: shrinker.run(self.shrink_sizes))
        cause = grade.seen.device_error or grade.seen.refusal
        raise layout_error(call, grade, is_compiled) from cause


def _confirm(controls: Controls, layouts: Sequence[Layout], grade: Grade) -> bool:
    """Raises if random numbers explain the failure. Returns whether it is right uncompiled."""
    try:
        control = controls.of(layouts)
        control.check_repeatable()
        if grade.mismatch:
            control.check_draws(layouts, grade.mismatch)
        return _pytorch.has_compiled() and control.is_right_uncompiled(layouts)
    except NotRepeatableError:
        raise
    except (CannotCheckError, RuntimeError):  # The kernel may have left the device unusable.
        return False


def _weaknesses(
    call: Call, control: Observation, report: Report, typos: list[Exception]
) -> list[str]:
    found = [f"{typo!r} counted as a refusal, but looks like a mistake" for typo in typos[:1]]
    if isinstance(control.fake_refusal, AttributeError | NameError | TypeError):
        found.append(f"its fake function was not compared, as it raises {control.fake_refusal!r}")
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

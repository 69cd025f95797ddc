"""Grades a call against its control: the same call with every tensor row-major."""

import contextlib
import copy
import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from layoutcheck import _pytorch
from layoutcheck._arrays import Values
from layoutcheck._call import Call, Observation
from layoutcheck._compare import (
    Mismatch,
    Tolerance,
    find_mismatch,
    is_within_reach,
    rounds_no_worse,
)
from layoutcheck._errors import CannotCheckError, NotRepeatableError
from layoutcheck._grade import Grade, Status, is_unwritten
from layoutcheck._layout import Layout
from layoutcheck._memory import Fill, groups_of
from layoutcheck._native import Distance, is_narrow
from layoutcheck._probes import PROBES, Probe, probed, small_integers, wider_dtype
from layoutcheck._process import lacks_memory
from layoutcheck._results import Result

_log = logging.getLogger("layoutcheck")
_DENSE = ("row-major", "channels-last", "permuted")


def run_control(call: Call, layouts: Sequence[Layout], fill: Fill = Fill.LARGE) -> Observation:
    seen = call.run(layouts, is_control=True, fill=fill)
    if error := seen.device_error or seen.refusal:
        raise CannotCheckError(f"{call.name} raises even row-major: {error!r}") from error
    if seen.stray_write:
        name = seen.stray_write[0].operand.name
        raise CannotCheckError(f"{call.name} writes outside {name} even row-major")
    return seen


def is_same(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and a.tobytes() == b.tobytes()


class Control:
    """The row-major call. Raises `CannotCheckError` if it is no fit measure for the others."""

    def __init__(self, call: Call, layouts: Sequence[Layout], tolerance: Tolerance) -> None:
        self._call, self._layouts, self._tolerance = call, layouts, tolerance
        self._probes: dict[Probe, Control | None] = {}
        self.seen = run_control(call, layouts)
        refilled = run_control(call, layouts, Fill.BLANK)
        if mismatch := find_mismatch(refilled.results, self.seen.results, tolerance):
            if is_unwritten(refilled, mismatch):
                raise CannotCheckError(
                    f"{call.name} leaves part of {mismatch.name} unwritten even row-major"
                )
            self.check_repeatable()
            raise CannotCheckError(
                f"{call.name} reads outside its tensors, or memory that it never wrote, even "
                f"row-major: {mismatch}"
            )
        inputs = {operand.name for operand in call.operands if not operand.is_written}
        self._outputs = [
            each.values
            for name, each in self.seen.results.items()
            if name not in inputs and each.values.dtype.kind != "U"
        ]
        if not any((each == each).any() for each in self._outputs):
            raise CannotCheckError(
                f"{call.name} gives nothing to compare: it neither returns nor writes a number "
                "other than NaN"
            )

    def check_repeatable(self) -> None:
        # A function with few possible results may give the same one twice by chance.
        for _ in range(8):
            again = run_control(self._call, self._layouts)
            if mismatch := find_mismatch(again.results, self.seen.results, self._tolerance):
                raise NotRepeatableError(
                    f"{self._call.name} differs between two row-major calls: {mismatch}. "
                    "If it writes every element, seed its random numbers and reset its state in "
                    "each call, or set a tolerance"
                )

    @cached_property
    def _nudged(self) -> list[dict[str, Result]]:
        runs = (self._call.run(self._layouts, is_control=True, nudge=draw) for draw in range(1, 5))
        return [seen.results for seen in runs if seen.refusal is None]

    def grade(self, layouts: Sequence[Layout], seen: Observation | None = None) -> Grade:
        """`seen` is a call under these layouts that has been made already."""
        grade = self._grade_with_probes(layouts, seen)
        if grade.mismatch and grade.status != Status.RIGHT and self._has_made_up_repeats:
            # Equal values give ties and singular matrices, and equal indices race.
            is_in_doubt = grade.status == Status.UNDECIDED or self._ties_explain(layouts)
            return Grade(Status.SKIPPED, grade.seen) if is_in_doubt else grade
        return grade

    @property
    def _has_made_up_repeats(self) -> bool:
        given = self._call.given_layouts
        return any(
            layout.overlaps and [layout] != given[number : number + 1]
            for number, layout in enumerate(self._layouts)
        )

    def _ties_explain(self, layouts: Sequence[Layout]) -> bool:
        """Whether each result that differs moves as far when the ties are broken in another way."""
        held = copy.copy(self._call)
        held.operands = [each.operand for each in self.seen.placed[: len(held.operands)]]
        backwards = [Layout.column_major(each.values.shape) for each in held.operands]
        # Integers cannot be nudged, but another order of the same ones may break their ties.
        reordered = held.run(backwards, is_eager=True).results
        others = [*self._nudged, {k: v for k, v in reordered.items() if not k.endswith(".grad")}]
        seen = self._call.run(layouts)
        return (
            seen.refusal is None
            and all(
                is_within_reach(name, seen.results, self.seen.results, others)
                for name, expected in self.seen.results.items()
                if name not in seen.results
                or find_mismatch({name: seen.results[name]}, {name: expected}, self._tolerance)
            )
            and seen.stray_write is None
        )

    def is_right_uncompiled(self, layouts: Sequence[Layout]) -> bool:
        seen = self._call.run(layouts, is_eager=True)
        return self._judge(layouts, seen).status in (Status.RIGHT, Status.UNDECIDED)

    def check_draws(self, layouts: Sequence[Layout], mismatch: Mismatch) -> None:
        """Raises if the layouts change the random numbers that the function draws."""
        draws: list[list[Values]] = [[], []]
        for is_control in (False, True):
            with _pytorch.recording_draws(draws[is_control]):
                self._call.run(layouts, is_control=is_control, is_eager=True)
        if not all(map(is_same, *draws)):
            raise NotRepeatableError(
                f"{self._call.name} draws its random numbers in memory order, as PyTorch's dropout "
                "does. With the same seed, another layout rightly gives another result, so a bug "
                f"cannot be told from that: {mismatch}. Turn the randomness off, or pass the mask "
                "as an argument"
            )

    def _grade_with_probes(self, layouts: Sequence[Layout], seen: Observation | None) -> Grade:
        """If only a probe shows that the layouts are wrong, the grade has the probe's values."""
        grade = self._grade_with_guards(layouts, seen)
        if grade.status != Status.UNDECIDED or grade.mismatch is None:
            return grade
        # A narrow dtype may have code of its own, which a wider one says nothing of.
        may_trust_wider = grade.mismatch.distance <= Distance.ROUNDING or not any(
            is_narrow(each.type.epsilon) for each in self._call.operands
        )
        is_right = False
        for probe in PROBES:
            control = self._control_of(probe)
            # Strides in bytes do not suit a wider dtype.
            if control is None or (probe == wider_dtype and any(each.unit > 1 for each in layouts)):
                continue
            other = control._grade_with_guards(layouts)
            if probe == small_integers and control._is_inexact(other.mismatch):
                return replace(other, status=Status.WRONG)
            if other.status == Status.WRONG:
                return other
            is_right |= other.status == Status.RIGHT and (may_trust_wider or probe != wider_dtype)
            if probe == wider_dtype and other.status == Status.RIGHT:
                is_right |= rounds_no_worse(
                    grade.seen.results, self.seen.results, control.seen.results
                )
        return Grade(Status.RIGHT, grade.seen) if is_right else grade

    def _is_inexact(self, mismatch: Mismatch | None) -> bool:
        """Whether a fraction stands among results that are small integers, and so did not round."""
        if mismatch is None or mismatch.index is None or mismatch.distance <= Distance.SUSPECT:
            return False
        expected = self.seen.results[mismatch.name].values
        are_whole = (expected == np.round(expected + 0)).all() and (abs(expected) <= 128).all()
        is_fraction = np.isfinite(mismatch.actual) and mismatch.actual != np.round(
            mismatch.actual + 0
        )
        if are_whole and is_fraction and len(np.unique(expected)) > 2:
            mismatch.tolerance = 0
            return True
        return False

    def _control_of(self, probe: Probe) -> "Control | None":
        """None if the function does not take the probe's values, or gives only zeros for them."""
        if probe not in self._probes:
            self._probes[probe] = None
            if call := probed(self._call, probe):
                with contextlib.suppress(CannotCheckError):
                    control = Control(call, self._layouts, self._tolerance)
                    if any(np.nan_to_num(each).any() for each in control._outputs):
                        self._probes[probe] = control
        return self._probes[probe]

    def _grade_with_guards(
        self, layouts: Sequence[Layout], seen: Observation | None = None
    ) -> Grade:
        _log.debug("%s with %s", self._call.name, self._call.describe(layouts))
        has_gaps = any(each.offset or each.kind not in _DENSE for each in layouts)
        has_gaps &= not any(each.is_far for each in layouts)
        grade = self._judge(layouts, seen) if seen else self._grade(layouts, Fill.LARGE)
        if has_gaps and grade.status in (Status.RIGHT, Status.UNDECIDED):
            blank = self._grade(layouts, Fill.BLANK)
            grade = grade if blank.status == Status.RIGHT else blank
        # The function may have misread a guard, and refused only the value that it found there.
        if has_gaps and grade.status == Status.REFUSED:
            grade = self._grade(layouts, Fill.PLAUSIBLE)
        return grade

    def _grade(self, layouts: Sequence[Layout], fill: Fill) -> Grade:
        return self._judge(layouts, self._call.run(layouts, fill=fill))

    def _status_of_exception(
        self, layouts: Sequence[Layout], seen: Observation, error: Exception
    ) -> Status:
        if lacks_memory(error):
            return (
                Status.REFUSED if len(seen.placed) >= len(self._call.operands) else Status.NO_ROOM
            )
        if seen.stray_write:
            return Status.WRITES_OUTSIDE
        if seen.differentiated:
            return Status.FAILS_BACKWARD
        # A function that refuses a layout refuses it uncompiled too.
        if _pytorch.has_compiled() and not _pytorch.is_unsupported(error):
            is_taken = self._call.run(layouts, is_eager=True).refusal is None
            return Status.FAILS_COMPILED if is_taken else Status.REFUSED
        return Status.REFUSED

    def _unshared(self, layouts: Sequence[Layout], seen: Observation) -> dict[str, Result]:
        """The results, but for elements that rightly change with a written argument they share."""
        operands, actual = self._call.operands, dict(seen.results)
        for group in groups_of(layouts[: len(operands)]):
            for number, other in itertools.permutations(group, 2):
                name = operands[number].name
                ours, theirs = actual.get(name), self.seen.results.get(name)
                if (
                    ours
                    and theirs
                    and operands[other].is_written
                    and ours.values.shape == theirs.values.shape
                ):
                    shared = np.isin(layouts[number].positions(), layouts[other].positions())
                    values = np.where(shared.reshape(ours.values.shape), theirs.values, ours.values)
                    actual[name] = replace(ours, values=values)
        return actual

    def _judge(self, layouts: Sequence[Layout], seen: Observation) -> Grade:
        if seen.device_error:
            return Grade(Status.BREAKS_DEVICE, seen)
        if seen.refusal:
            return Grade(self._status_of_exception(layouts, seen, seen.refusal), seen)
        actual, expected = self._unshared(layouts, seen), self.seen.results
        mismatch = find_mismatch(actual, expected, self._tolerance, (), Distance.CLOSE)
        if mismatch and mismatch.distance > Distance.SUSPECT and not self._tolerance.given:
            mismatch = find_mismatch(
                actual, expected, self._tolerance, self._nudged, Distance.CLOSE
            )
        if mismatch and mismatch.distance == Distance.FAR:
            return Grade(Status.WRONG, seen, mismatch)
        if seen.stray_write:
            return Grade(Status.WRITES_OUTSIDE, seen)
        if seen.fake_refusal and not self.seen.fake_refusal:
            seen.fake_error = "result", f"the fake function raises {seen.fake_refusal!r}"
        if seen.fake_error:
            return Grade(Status.WRONG_FAKE, seen)
        return Grade(Status.UNDECIDED if mismatch else Status.RIGHT, seen, mismatch)


class Controls:
    """A call's controls. Layouts share one unless they differ in sizes or values."""

    def __init__(self, call: Call, rtol: float | None, atol: float | None) -> None:
        self._call = call
        floats = [
            each.values for each in call.operands if each.type.epsilon and not each.is_written
        ]
        scales = [float(np.nan_to_num(abs(each)).max()) for each in floats if each.size > 0]
        given = None if rtol is None and atol is None else (rtol or 0, atol or 0)
        self._tolerance = Tolerance(given, min(scales, default=0))
        self._made: dict[str, Control] = {}

    def of(self, layouts: Sequence[Layout]) -> Control:
        count = len(self._call.operands)
        tied = [
            (i, each) for i, each in enumerate(layouts) if each.overlaps or each.shares is not None
        ]
        key = repr(([each.sizes for each in layouts[:count]], tied))
        if key not in self._made:
            if len(self._made) > 1:
                self._made.popitem()  # Each holds copies of the tensors. The first is used most.
            self._made[key] = Control(self._call, layouts, self._tolerance)
        return self._made[key]

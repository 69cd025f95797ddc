"""Makes a failure easier to read: fewer tensors in odd layouts, and lower sizes."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import replace

from layoutcheck import _native
from layoutcheck._call import Call
from layoutcheck._control import Controls
from layoutcheck._errors import CannotCheckError
from layoutcheck._grade import Grade, Status
from layoutcheck._layout import Layout
from layoutcheck._process import without_stderr

_SECONDS = 10


class Shrinker:
    def __init__(self, call: Call, controls: Controls, first: Grade) -> None:
        self._call, self._controls, self._first = call, controls, first
        self._deadline = time.monotonic() + _SECONDS
        self._best = first

    @property
    def _layouts(self) -> list[Layout]:
        return [each.layout for each in self._best.seen.placed]

    def _attempt(self, layouts: Sequence[Layout]) -> bool:
        if time.monotonic() > self._deadline:
            return False
        try:
            control = self._controls.of(layouts)
        except CannotCheckError:
            return False
        # Only a valid call keeps its sizes: PyTorch resizes an `out` that does not fit.
        if any(list(each.array.shape) != each.layout.sizes for each in control.seen.placed):
            return False
        grade = control.grade(layouts)
        if grade.status == Status.BREAKS_DEVICE:
            self._deadline = 0
        # With sizes of 1, a common layout turns into a rare one, and the bug looks unimportant.
        is_rarer = any(
            new.layout.kind == "size-1-order" != old.layout.kind
            for new, old in zip(grade.seen.placed, self._first.seen.placed)
        )
        if grade.status == self._first.status and not is_rarer:
            self._best = grade
        return self._best is grade

    def _attempt_native(self, offered: list[_native.Layout]) -> bool:
        """A layout that is not plain only changes size."""
        return self._attempt(
            [
                Layout.of(new) if old.is_plain else old.resized(new.sizes)
                for new, old in zip(offered, self._layouts)
            ]
        )

    def run(self, may_lower_sizes: bool) -> Grade:
        # An index would point past a smaller tensor, and few kernels check.
        types = [each.type.dtype_name for each in self._call.operands]
        may_index = len(types) > 1 and any(
            name in ("int32", "int64", "uint32", "uint64") for name in types
        )
        # After a kernel's fault a GPU refuses every call, and the failure in hand must stand.
        with without_stderr(), contextlib.suppress(RuntimeError):
            for number in reversed(range(len(self._layouts))):
                layouts = self._layouts
                old = layouts[number]
                if old.is_plain or any(each.shares == number for each in layouts):
                    continue
                for new in (Layout.row_major(old.sizes), replace(old, shares=None)):
                    if new != old and self._attempt(
                        [*layouts[:number], new, *layouts[number + 1 :]]
                    ):
                        break
            # A tensor that another shares cannot move alone.
            if all(each.shares is None for each in self._layouts):
                natives = [each.native for each in self._layouts]
                lowers = may_lower_sizes and not may_index
                _native.shrink(natives, len(types), lowers, self._attempt_native)
        return self._best

"""The ways in which a check ends, other than by passing."""

from typing import Any


class LayoutError(AssertionError):
    """The function's result depends on a tensor's layout, or an exported model is wrong.

    `case` is the smallest failing case, as data that `json.dump` can save and `replay` takes.
    `reproducer` is a program that shows the failure without layoutcheck.
    """

    __module__ = "layoutcheck"

    def __init__(
        self, message: str, case: dict[str, Any] | None = None, reproducer: str = ""
    ) -> None:
        super().__init__(message)  # The defaults let pickle, which passes only this, rebuild it.
        self.case = case or {}
        self.reproducer = reproducer


class CannotCheckError(ValueError):
    """Nothing could be compared, as when the row-major call gives no result."""

    __module__ = "layoutcheck"


class NotRepeatableError(CannotCheckError):
    """Two row-major calls with the same values give different results."""

    __module__ = "layoutcheck"


class WeakCheckWarning(UserWarning):
    """The check passed, but could have missed a bug."""

    __module__ = "layoutcheck"

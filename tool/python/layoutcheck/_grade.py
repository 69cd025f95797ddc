"""What a call under some layouts came to."""

import enum
from dataclasses import dataclass

from layoutcheck._call import Observation
from layoutcheck._compare import (
    Mismatch,
)
from layoutcheck._poison import holds_poison


class Status(enum.Enum):
    RIGHT = enum.auto()
    UNDECIDED = enum.auto()
    SKIPPED = enum.auto()  # The values that the layout must hold are not valid, or leave a choice.
    NO_ROOM = enum.auto()
    REFUSED = enum.auto()
    WRONG = enum.auto()
    WRONG_FAKE = enum.auto()
    FAILS_BACKWARD = enum.auto()
    FAILS_COMPILED = enum.auto()
    WRITES_OUTSIDE = enum.auto()
    BREAKS_DEVICE = enum.auto()


@dataclass
class Grade:
    status: Status
    seen: Observation
    mismatch: Mismatch | None = None


def is_unwritten(seen: Observation, mismatch: Mismatch) -> bool:
    """Whether the wrong element holds what it did before the call."""
    if mismatch.index is None:
        return False
    for each in seen.placed:
        if each.operand.name == mismatch.name and each.operand.values.shape == each.array.shape:
            was_there = each.operand.values[mismatch.index] == mismatch.actual
            return each.operand.is_written and bool(was_there)
    result = seen.results[mismatch.name]
    return holds_poison(result.type, result.values)

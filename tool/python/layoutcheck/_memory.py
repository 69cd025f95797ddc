"""One tensor of a call, laid out in a buffer whose other elements are guards."""

import enum
from dataclasses import dataclass

import numpy as np

from layoutcheck._arrays import ArrayType, Values, lay_over, values_of
from layoutcheck._native import Layout, span


@dataclass
class Operand:
    """A tensor that the function is given: an argument, or the gradient of a result."""

    name: str
    type: ArrayType
    values: Values
    is_written: bool = False

    @property
    def repeats(self) -> list[int]:
        """The dims along which the values are all the same, so that a broadcast can hold them."""
        values = self.values
        if self.is_written or values.size == 0:
            return []
        return [dim for dim in range(values.ndim) if (values == values.take([0], dim)).all()]


class Fill(enum.Enum):
    """What the guards hold. No one choice shows every misread, as `max` and `any` ignore most."""

    LARGE = enum.auto()
    BLANK = enum.auto()  # Zeros and NaNs.
    PLAUSIBLE = enum.auto()  # The tensor's own values, which pass any check that it does.


def reach_of(layout: Layout) -> int:
    """The elements that a kernel may touch, even one that takes the layout for row-major."""
    dense = layout.offset + int(np.prod(layout.sizes))
    return max(span(layout.sizes, layout.strides, layout.offset), dense)


def noise(sizes: list[int], like: Values, stream: int) -> Values:
    """Values that differ from each other, and that every dtype holds."""
    numbers = np.random.default_rng(stream).integers(1, 128, sizes)
    if like.dtype.kind in "fc":
        return np.asarray(numbers / 32 - 2).astype(like.dtype)
    return np.asarray(numbers % 2 if like.dtype.kind == "b" else numbers).astype(like.dtype)


def _guards(values: Values, count: int, fill: Fill) -> Values:
    kind = values.dtype.kind
    pattern: Values | list[float]
    if fill == Fill.PLAUSIBLE and values.size > 0:
        pattern = np.roll(values.ravel(), 1)
    elif fill == Fill.BLANK:
        pattern = [0, np.nan] if kind in "fc" else [0]
    elif kind in "iu":  # They may be indices, and a wild one would crash the process.
        limits = np.iinfo(values.dtype)
        most, least = int(values.max(initial=0)), int(values.min(initial=0))
        pattern = [min(most + 1, limits.max), max(least - 1, limits.min)]
    else:
        pattern = [96, -48]
    return np.tile(np.array(pattern, values.dtype), count // len(pattern) + 1)[:count]


class Placed:
    """An operand in memory. `array` is what the function gets."""

    def __init__(self, operand: Operand, layout: Layout, count: int, fill: Fill) -> None:
        self.operand = operand
        self.layout = layout
        elements = _guards(operand.values, count, fill)
        lay_over(elements, layout)[...] = operand.values
        self._buffer = operand.type.buffer(elements)
        self.before = values_of(self._buffer)
        self.array = operand.type.view(self._buffer, layout)

    def find_stray_write(self) -> int | None:
        """The position in the buffer of the first guard that has changed."""
        if list(self.array.shape) != self.layout.sizes:
            return None  # A resized tensor has a new layout, and may use any of its buffer.
        after = values_of(self._buffer)
        lay_over(after, self.layout)[...] = lay_over(self.before, self.layout)
        changed = after.view(np.uint8) != self.before.view(np.uint8)
        return int(changed.argmax()) // after.itemsize if changed.any() else None

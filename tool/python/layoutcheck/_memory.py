"""One tensor of a call, laid out in a buffer whose other elements are guards."""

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


def _guards(operand: Operand, count: int, is_second_fill: bool) -> Values:
    values = operand.values
    if values.dtype.kind == "b":
        pattern = np.array([True, False, False]) ^ is_second_fill
    elif values.dtype.kind in "iu" and values.size > 0 and not operand.is_written:
        # They may be indices. A wild one would raise, and a misread would pass as a refusal.
        pattern = values.ravel() if is_second_fill else values.ravel()[::-1]
    else:
        pattern = np.array([-24, 12] if is_second_fill else [96, -48])
        pattern = abs(pattern) if values.dtype.kind == "u" else pattern
    return np.tile(pattern.astype(values.dtype), count // len(pattern) + 1)[:count]


class Placed:
    """An operand in memory. `array` is what the function gets."""

    def __init__(self, operand: Operand, layout: Layout, count: int, is_second_fill: bool) -> None:
        self.operand = operand
        self.layout = layout
        elements = _guards(operand, count, is_second_fill)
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

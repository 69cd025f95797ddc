"""The tensors of a call, laid out in buffers whose other elements are guards."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layoutcheck._arrays import ArrayType, Values, first_nonzero_in, lay_over, values_of
from layoutcheck._layout import Layout


@dataclass
class Operand:
    """A tensor that the function is given: an argument, or the gradient of a result."""

    name: str
    type: ArrayType
    values: Values
    is_written: bool = False
    is_scratch: bool = False  # It is written, and what it then holds means nothing.


Tenant = tuple[Operand, Layout]


class Fill(enum.Enum):
    """What the guards hold. No one choice shows every misread, as `max` and `any` ignore most."""

    LARGE = enum.auto()
    BLANK = enum.auto()  # Zeros and NaNs.
    PLAUSIBLE = enum.auto()  # The tensor's own values, which pass any check that it does.


def noise(sizes: list[int], like: Values, stream: int) -> Values:
    """Values that differ from each other, and that every dtype holds."""
    random = np.random.default_rng(stream)
    numbers = random.integers(1, 128, sizes)
    if like.dtype.kind == "c":
        imaginary = random.integers(1, 64, sizes) / 32
        return np.asarray(numbers / 32 - 2 + 1j * imaginary).astype(like.dtype)
    if like.dtype.kind == "f":
        return np.asarray(numbers / 32 - 2).astype(like.dtype)
    return np.asarray(numbers % 2 if like.dtype.kind == "b" else numbers).astype(like.dtype)


def stored(values: Values, layout: Layout) -> Values:
    """What memory holds for these values, or the reverse."""
    values = np.conj(values) if layout.is_conjugate else values
    return np.asarray(-values if layout.is_negative else values)


def groups_of(layouts: Sequence[Layout]) -> list[list[int]]:
    """The positions of the tensors in each buffer."""
    groups: dict[int, list[int]] = {}
    for number, layout in enumerate(layouts):
        groups.setdefault(number if layout.shares is None else layout.shares, []).append(number)
    return list(groups.values())


def as_held(operands: Sequence[Operand], layouts: Sequence[Layout]) -> list[Operand]:
    """Elements that are one in memory all get the first value of theirs, an input's if any."""
    held = list(operands)
    for group in groups_of(layouts):
        if len(group) == 1 and not layouts[group[0]].overlaps:
            continue
        group.sort(key=lambda number: operands[number].is_written)
        size = operands[group[0]].values.itemsize
        places = [layouts[i].positions() * (size // layouts[i].unit) for i in group]
        numbers = np.concatenate([stored(operands[i].values, layouts[i]).ravel() for i in group])
        _, firsts, which = np.unique(np.concatenate(places), return_index=True, return_inverse=True)
        parts = np.split(numbers[firsts][which], np.cumsum(list(map(len, places))))
        for i, part in zip(group, parts):
            held[i] = replace(held[i], values=stored(part.reshape(layouts[i].sizes), layouts[i]))
    return held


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


class Buffer:
    """The memory of one tensor, or of several that share it. It has at least `count` elements."""

    def __init__(self, tenants: Sequence[Tenant], count: int, fill: Fill) -> None:
        first = tenants[0][0]
        self.count = max(count, *(layout.reach for _, layout in tenants))
        self.before: Values | None = None  # None for a huge buffer, whose guards are zeros.
        if any(layout.is_far for _, layout in tenants):
            self._flat = first.type.untouched_buffer(self.count)
            for operand, layout in tenants:
                operand.type.put(self._flat, layout, stored(operand.values, layout))
        else:
            elements = _guards(first.values, self.count, fill)
            for operand, layout in tenants:
                lay_over(elements, layout)[...] = stored(operand.values, layout)
            self._flat = first.type.buffer(elements)
            self.before = values_of(self._flat)
        # An argument that was passed twice is one object again.
        arrays: dict[str, Any] = {}
        self.views = [
            arrays.setdefault(
                repr((replace(layout, shares=None), operand.type)),
                operand.type.view(self._flat, layout),
            )
            for operand, layout in tenants
        ]
        self._tenants = tenants

    def find_stray_write(self) -> int | None:
        """The position of the first guard that has changed. The tensors may then be overwritten."""
        values_of(self._flat[:1])  # This raises if the kernel has broken the device.
        for view, (_, layout) in zip(self.views, self._tenants):
            if list(view.shape) != layout.sizes:
                return None  # A resized tensor has a new layout, and may use any of its buffer.
        if self.before is None:
            if not self._tenants[0][0].type.is_on_host:
                return None
            for operand, layout in self._tenants:
                operand.type.put(self._flat, layout, np.zeros_like(operand.values))
            return first_nonzero_in(self._flat)
        after = values_of(self._flat)
        for _, layout in self._tenants:
            lay_over(after, layout)[...] = lay_over(self.before, layout)
        changed = after.view(np.uint8) != self.before.view(np.uint8)
        return int(changed.argmax()) // after.itemsize if changed.any() else None


@dataclass(eq=False)
class Placed:
    """An operand in memory. `array` is what the function gets."""

    operand: Operand
    layout: Layout
    buffer: Buffer
    array: Any


def place(tenants: Sequence[Tenant], count: int, fill: Fill) -> list[Placed]:
    placed = {}
    for group in groups_of([layout for _, layout in tenants]):
        buffer = Buffer([tenants[number] for number in group], count, fill)
        for number, view in zip(group, buffer.views):
            placed[number] = Placed(*tenants[number], buffer, view)
    return [placed[number] for number in range(len(tenants))]

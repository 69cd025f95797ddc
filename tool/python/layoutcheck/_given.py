"""The layouts of the arguments as the user passed them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from layoutcheck._arrays import ArrayType, is_tensor
from layoutcheck._errors import CannotCheckError
from layoutcheck._layout import Layout

# Every buffer starts at a multiple of this, as the libraries' own do.
_ALIGNMENT = 16


@dataclass
class _Extent:
    """An array's place in memory, in bytes."""

    array: Any
    address: int
    strides: list[int]
    start: int  # Of the buffer that it is a view of, as far as that matters.

    @staticmethod
    def of(array: Any) -> "_Extent":
        if is_tensor(array):
            strides = [stride * array.itemsize for stride in array.stride()]
            return _Extent(array, array.data_ptr(), strides, array.untyped_storage().data_ptr())
        extent = _Extent(array, array.ctypes.data, list(array.strides), 0)
        extent.start = extent.bounds[0]
        return extent

    @property
    def bounds(self) -> tuple[int, int]:
        if 0 in self.array.shape:
            return self.address, self.address
        steps = [(size - 1) * stride for size, stride in zip(self.array.shape, self.strides)]
        below = sum(min(step, 0) for step in steps)
        return self.address + below, self.address + sum(steps) - below + self.array.itemsize

    def meets(self, other: "_Extent") -> bool:
        (low, high), (other_low, other_high) = self.bounds, other.bounds
        places = {str(ArrayType.of(each.array).device or "cpu") for each in (self, other)}
        return len(places) == 1 and max(low, other_low) < min(high, other_high)


def _layout_of(extent: _Extent, start: int, shares: int | None) -> Layout | None:
    """None for a tensor that lies between the elements of its buffer."""
    array, size = extent.array, extent.array.itemsize
    offset = extent.address - start + start % _ALIGNMENT if 0 not in array.shape else 0
    unit = size if any(step % size for step in (offset, *extent.strides)) else 1
    if is_tensor(array) and unit > 1:
        return None
    return Layout(
        list(array.shape),
        [stride * unit // size for stride in extent.strides],
        offset * unit // size,
        is_tensor(array) and array.is_conj(),
        is_tensor(array) and array.is_neg(),
        unit,
        shares,
    )


def given_layouts(names: Sequence[str], arrays: Sequence[Any]) -> list[Layout]:
    """Raises `CannotCheckError` for what a copy cannot keep."""
    extents = list(map(_Extent.of, arrays))
    hosts = list(range(len(arrays)))
    for a, b in itertools.combinations(range(len(arrays)), 2):
        if not extents[a].meets(extents[b]):
            continue
        if is_tensor(arrays[a]) == is_tensor(arrays[b]) and arrays[a].dtype == arrays[b].dtype:
            joined = hosts[a], hosts[b]
            hosts = [min(joined) if host in joined else host for host in hosts]
        # Two fields of a record interleave, and share nothing.
        elif is_tensor(arrays[a]) or is_tensor(arrays[b]) or np.shares_memory(arrays[a], arrays[b]):
            raise CannotCheckError(
                f"{names[a]} and {names[b]} share memory, and differ in their dtype or library, "
                "which copies cannot keep. Pass one of them, and make the other in a wrapper"
            )
    layouts = []
    for number, (extent, host) in enumerate(zip(extents, hosts)):
        start = min(each.start for each, other in zip(extents, hosts) if other == host)
        layout = _layout_of(extent, start, host if host != number else None)
        if layout is None:
            raise CannotCheckError(
                f"{names[number]} is not aligned to its dtype, which a copy cannot keep"
            )
        layouts.append(layout)
    return layouts

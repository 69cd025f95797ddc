"""Where a tensor's elements lie, and the layouts under which a call is tried."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from layoutcheck import _native

# A buffer may have this many guards, and a few more for each element. A larger one has none.
_MOST_GUARDS = 2**22


@dataclass(frozen=True)
class Layout:
    sizes: list[int]
    strides: list[int]
    offset: int = 0
    is_conjugate: bool = False
    is_negative: bool = False
    unit: int = 1
    """How many steps make one element. It is the item size if a NumPy view must count in bytes."""
    shares: int | None = None
    """The position of an earlier argument, in whose buffer this one lies."""

    @staticmethod
    def row_major(sizes: Sequence[int]) -> "Layout":
        return Layout.of(_native.Layout(sizes))

    @staticmethod
    def column_major(sizes: Sequence[int]) -> "Layout":
        return Layout(list(sizes), Layout.row_major(sizes[::-1]).strides[::-1])

    @staticmethod
    def of(native: _native.Layout) -> "Layout":
        return Layout(native.sizes, native.strides, native.offset)

    @property
    def native(self) -> _native.Layout:
        """As much of it as the fuzzer's layouts can say."""
        return _native.Layout(self.sizes, list(map(abs, self.strides)), self.offset)

    @property
    def reach(self) -> int:
        """The elements that a kernel may touch, even one that takes the layout for row-major."""
        steps = sum(
            max(size - 1, 0) * abs(stride) for size, stride in zip(self.sizes, self.strides)
        )
        last = self.offset + max(steps, math.prod(self.sizes) * self.unit)
        return last // self.unit + 2

    @property
    def is_far(self) -> bool:
        return self.reach > _MOST_GUARDS + 16 * math.prod(self.sizes)

    def positions(self) -> NDArray[np.int64]:
        """Of each element, in logical order."""
        places: Any = np.int64(self.offset)
        for size, stride in zip(self.sizes, self.strides):
            places = np.add.outer(places, np.arange(size) * stride)
        return np.ravel(places)

    @cached_property
    def overlaps(self) -> bool:
        """Whether two of its elements are one in memory."""
        inner = 1
        for stride, size in sorted(zip(map(abs, self.strides), self.sizes)):
            if size > 1 and stride < inner:
                return len(np.unique(self.positions())) < math.prod(self.sizes)
            inner += stride * (size - 1)
        return False

    @cached_property
    def kind(self) -> str:
        """Its rarest trait."""
        kind = self.native.kind
        traits = {
            "shared": self.shares is not None,
            "conjugate": self.is_conjugate,
            "negative": self.is_negative,
            "unaligned": self.unit > 1,
            "reversed": min(self.strides, default=0) < 0,
            "far": self.is_far,
            "overlapping": self.overlaps and kind != "broadcast",
        }
        return next((name for name, holds in traits.items() if holds), kind)

    @property
    def is_plain(self) -> bool:
        """Whether the fuzzer's shrinker may change it.

        Without its offset, a far layout would crash the process of a kernel that wraps.
        """
        return self.kind == self.native.kind and self.kind not in ("far", "overlapping")

    def reversed_in(self, dims: Sequence[int]) -> "Layout":
        strides = [-stride if dim in dims else stride for dim, stride in enumerate(self.strides)]
        start = sum((self.sizes[dim] - 1) * self.strides[dim] for dim in dims)
        return replace(self, strides=strides, offset=self.offset + start)

    def resized(self, sizes: Sequence[int]) -> "Layout":
        """As much of this layout as other sizes allow."""
        if list(sizes) == self.sizes:
            return self
        is_corner = len(sizes) == len(self.sizes) and all(a <= b for a, b in zip(sizes, self.sizes))
        if is_corner and not self.is_plain:
            return replace(self, sizes=list(sizes))
        return Layout.of(self.native.resized(sizes))

    def __str__(self) -> str:
        offset = f", offset {self.offset}" if self.offset else ""
        return f"sizes {self.sizes}, strides {self.strides}{offset}{' in bytes' * (self.unit > 1)}"


@dataclass(frozen=True)
class Freedom:
    """What one tensor of a call allows."""

    sizes: Sequence[int]
    is_written: bool
    may_reverse: bool
    may_conjugate: bool


def _marked(tensor: Freedom) -> list[Layout]:
    """Those that a library marks in a way of its own."""
    plain = Layout.row_major(tensor.sizes)
    transposed = Layout.column_major(tensor.sizes)
    dims = [dim for dim, size in enumerate(tensor.sizes) if size > 1]
    layouts = []
    if tensor.may_reverse and dims and 0 not in tensor.sizes:
        layouts += [plain.reversed_in([dim]) for dim in dims]
        layouts += [each.reversed_in(dims) for each in (plain, transposed) if len(dims) > 1]
    if tensor.may_conjugate:
        layouts += [replace(each, is_conjugate=True) for each in (plain, transposed)]
    return layouts


def plan(tensors: Sequence[Freedom], seed: int, random_count: int) -> list[list[Layout]]:
    """The layouts to try, commonest first."""
    natives = [_native.Layout(each.sizes, is_written=each.is_written) for each in tensors]
    planned = [list(map(Layout.of, each)) for each in _native.plan(natives, seed, random_count)]
    plain = list(map(Layout.of, natives))
    # A kernel may have a path of its own for a layout, and lose the conjugate bit only there.
    conjugates = [
        [
            replace(layout, is_conjugate=tensor.may_conjugate and layout != row_major)
            for layout, tensor, row_major in zip(layouts, tensors, plain)
        ]
        for layouts in planned
    ]
    choices = list(map(_marked, tensors))
    for number, layouts in enumerate(choices):
        for layout in layouts:
            alone = [*plain[:number], layout, *plain[number + 1 :]]
            together = [layout if layout in own else other for own, other in zip(choices, plain)]
            planned += [each for each in (alone, together) if each not in planned]
    planned += [each for each in conjugates if any(layout.is_conjugate for layout in each)]
    # A kernel that fails on a huge stride may well crash, so those come after all the rest.
    return sorted(planned, key=lambda layouts: any(each.is_far for each in layouts))

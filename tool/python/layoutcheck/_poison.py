"""Fills the memory that a function may be handed, so that an unwritten result shows."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from layoutcheck._arrays import ArrayType, Values, values_of

# Every float dtype reads either as a huge number.
POISONS = (0x7B, 0x6D)
_M_PERTURB = -6
# A function may keep a few temporaries of its result's size.
_BLOCKS = 3


def _poisoned(array_type: ArrayType, sizes: Sequence[int], poison: int) -> Any:
    if array_type.device is None:
        array = np.empty(sizes, array_type.dtype)
        array.reshape(-1).view(np.uint8).fill(poison)
        return array
    torch = sys.modules["torch"]
    tensor = torch.empty(sizes, dtype=array_type.dtype, device=array_type.device)
    tensor.view(-1).view(torch.uint8).fill_(poison)
    return tensor


def holds_poison(array_type: ArrayType, values: Values) -> bool:
    """Not every unwritten element need: `malloc` keeps its own notes at the start of a block."""
    if array_type.dtype.itemsize == 1:  # Any byte is a likely value, except of a bool.
        return array_type.dtype_name == "bool" and values.dtype != bool
    host = ArrayType(array_type.dtype, array_type.device and sys.modules["torch"].device("cpu"))
    return any((values == values_of(_poisoned(host, [1], each))[0]).any() for each in POISONS)


@contextlib.contextmanager
def poisoned(blocks: Sequence[tuple[ArrayType, Sequence[int]]], poison: int) -> Iterator[None]:
    """`blocks` are the types and sizes of the function's last results.

    A caching allocator, as a GPU has, hands back the block that holds the last right answer. So
    blocks like it are taken, filled and freed. `malloc` can be told to fill all that it gives.
    """
    taken = [_poisoned(*block, poison) for block in blocks for _ in range(_BLOCKS)]
    del taken
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_PERTURB, poison ^ 0xFF)
    try:
        yield
    finally:
        mallopt(_M_PERTURB, 0)

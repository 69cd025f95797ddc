import enum
from collections.abc import Callable, Sequence

class Layout:
    """Where a tensor's elements lie, counted in elements. With no strides it is row-major."""

    def __init__(
        self,
        sizes: Sequence[int],
        strides: Sequence[int] = (),
        offset: int = 0,
        is_written: bool = False,
    ) -> None:
        """In a plan, the elements of a tensor that is written never overlap."""

    @property
    def sizes(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...
    @property
    def offset(self) -> int: ...
    @property
    def kind(self) -> str: ...
    def resized(self, sizes: Sequence[int], /) -> Layout:
        """As much of this layout as other sizes allow."""

def plan(row_major: Sequence[Layout], seed: int, random_count: int, /) -> list[list[Layout]]:
    """The layouts to try, simplest first."""

def shrink(
    failing: Sequence[Layout],
    inputs: int,
    may_lower_sizes: bool,
    still_fails: Callable[[list[Layout]], bool],
    /,
) -> None:
    """Offers simpler layouts. The last that `still_fails` accepts is the simplest."""

class Distance(enum.IntEnum):
    """How far a result is from the expected one. Only the first is right, and the last wrong."""

    CLOSE = 0
    SUSPECT = 1
    ROUNDING = 2
    SENSITIVE = 3
    FAR = 4

class Deviation:
    """The number that is furthest off. A complex element is two numbers."""

    @property
    def distance(self) -> Distance: ...
    @property
    def number(self) -> int: ...
    @property
    def allowed(self) -> float: ...

def compare(
    dtype: str,
    actual: bytes,
    expected: bytes,
    nudged: Sequence[bytes],
    epsilon: float,
    input_scale: float,
    rtol_and_atol: tuple[float, float] | None,
    /,
) -> Deviation:
    """Compares packed elements. All have the same length."""

def nudge_for(epsilon: float, /) -> float:
    """The share by which to move an input, to learn how sensitive a result is."""

def is_narrow(epsilon: float, /) -> bool: ...
def span(sizes: Sequence[int], strides: Sequence[int], offset: int, /) -> int:
    """The elements from the start of a buffer to the last one of a view."""

def item_size(dtype: str, /) -> int | None:
    """None for a dtype that has no fill and no digest."""

def fill(dtype: str, nbytes: int, /) -> bytearray: ...
def digest(dtype: str, packed: bytes, /) -> int: ...

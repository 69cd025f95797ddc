"""What differs between a PyTorch tensor and a NumPy array. This never imports torch."""

import ctypes
import mmap
import re
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from layoutcheck._layout import Layout

# Elements on the host, in a NumPy dtype that holds them exactly.
Values = NDArray[Any]

# With MAP_NORESERVE, a mapping may be larger than the machine's memory.
_UNRESERVED = mmap.MAP_PRIVATE | 0x4000


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: Any) -> bool:
    return is_tensor(value) or isinstance(value, np.ndarray)


def holds_numbers(array: Any) -> bool:
    """False for a dtype such as `object`, long double, or one that packs several numbers."""
    if not is_tensor(array):
        return array.dtype.kind in "biufc" and array.dtype.char not in "gG"
    name = str(array.dtype).removeprefix("torch.")
    return bool(re.fullmatch(r"bool|(u?int|b?float|complex)(8|16|32|64|128)(_e\w+)?", name))


def has_layouts(array: Any) -> bool:
    """False for one whose elements are not plain numbers under strides, such as a sparse tensor."""
    if not is_tensor(array):
        return holds_numbers(array) and not isinstance(array, np.ma.MaskedArray | np.matrix)
    torch = sys.modules["torch"]
    is_plain = type(array) in (torch.Tensor, torch.nn.Parameter) and array.layout == torch.strided
    return is_plain and holds_numbers(array) and not (array.is_nested or array.is_meta)


def values_of(array: Any) -> Values:
    """A row-major copy of the elements."""
    if is_tensor(array):
        torch = sys.modules["torch"]
        array = array.detach().cpu().resolve_conj().resolve_neg()
        if array.dtype == torch.complex32:
            array = array.to(torch.complex64)
        elif array.is_floating_point() and array.itemsize < 4:
            array = array.float()
        array = array.numpy()
    return np.array(array, order="C")


def _in_bytes(layout: Layout, itemsize: int) -> tuple[int, list[int]]:
    step = itemsize // layout.unit
    return layout.offset * step, [stride * step for stride in layout.strides]


def lay_over(buffer: Values, layout: Layout) -> Values:
    return np.ndarray(layout.sizes, buffer.dtype, buffer, *_in_bytes(layout, buffer.itemsize))


def first_nonzero_in(buffer: Any) -> int | None:
    """Of an `untouched_buffer` on the host. It reads only the pages that have been touched."""
    if is_tensor(buffer):
        data = buffer.view(sys.modules["torch"].uint8).numpy()
    else:
        data = buffer.view(np.uint8)
    is_touched = np.zeros(-(-data.size // mmap.PAGESIZE), bool)
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mincore(data.ctypes, ctypes.c_size_t(data.size), is_touched.ctypes) != 0:
        raise OSError(ctypes.get_errno(), "mincore")
    for start in np.flatnonzero(is_touched) * mmap.PAGESIZE:
        if (places := np.flatnonzero(data[start : start + mmap.PAGESIZE])).size > 0:
            return int((start + places[0]) // buffer.itemsize)
    return None


@dataclass(frozen=True)
class ArrayType:
    """All that an array has besides its layout and its values. NumPy's has no device."""

    dtype: Any
    device: Any = None
    requires_grad: bool = False

    @staticmethod
    def of(array: Any) -> "ArrayType":
        if is_tensor(array):
            return ArrayType(array.dtype, array.device, array.requires_grad)
        return ArrayType(np.asarray(array).dtype)

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def epsilon(self) -> float:
        """The distance from 1 to the next number, or 0 for a dtype that does not round."""
        if self.device is None:
            return float(np.finfo(self.dtype).eps) if self.dtype.kind in "fc" else 0
        rounds = self.dtype.is_floating_point or self.dtype.is_complex
        return float(sys.modules["torch"].finfo(self.dtype).eps) if rounds else 0

    @property
    def is_on_host(self) -> bool:
        return self.device is None or self.device.type == "cpu"

    def buffer(self, elements: Values) -> Any:
        """A flat array of this type. It goes to the device whole, so no strided copy is trusted."""
        if self.device is None:
            return elements.copy()
        return sys.modules["torch"].from_numpy(elements).to(self.device, self.dtype, copy=True)

    def untouched_buffer(self, count: int) -> Any:
        """On the host it takes only the pages that are written. Raises if there is no room."""
        if not self.is_on_host:
            return sys.modules["torch"].zeros(count, dtype=self.dtype, device=self.device)
        try:
            pages = mmap.mmap(-1, count * self.dtype.itemsize, _UNRESERVED)
        except (OSError, OverflowError) as error:
            raise MemoryError(f"{count} elements cannot be mapped") from error
        pages.madvise(mmap.MADV_NOHUGEPAGE)
        library = np if self.device is None else sys.modules["torch"]
        return library.frombuffer(pages, dtype=self.dtype)

    def put(self, buffer: Any, layout: Layout, values: Values) -> None:
        if self.device is None:
            lay_over(buffer, layout)[...] = values
            return
        torch, width = sys.modules["torch"], self.dtype.itemsize
        elements = self.buffer(values.ravel()).view(torch.uint8).view(-1, width)
        buffer.view(torch.uint8).view(-1, width)[torch.from_numpy(layout.positions())] = elements

    def view(self, buffer: Any, layout: Layout) -> Any:
        if self.device is None:
            return lay_over(buffer, layout)
        view = buffer.as_strided(layout.sizes, layout.strides, layout.offset)
        view = view.conj() if layout.is_conjugate else view
        view = view._neg_view() if layout.is_negative else view
        return view.detach().requires_grad_(self.requires_grad)

    def buffer_source(self, elements: str) -> str:
        """The Python that does what `buffer` does."""
        if self.device is None:
            return f'np.array({elements}, "{self.dtype}")'
        device = "" if self.is_on_host else f', device="{self.device}"'
        return f"torch.tensor({elements}, dtype={self.dtype}{device})"

    def untouched_buffer_source(self, count: int) -> str:
        """The Python that does what `untouched_buffer` does."""
        if not self.is_on_host:
            return f'torch.zeros({count}, dtype={self.dtype}, device="{self.device}")'
        pages = f"mmap.mmap(-1, {count * self.dtype.itemsize}, {_UNRESERVED:#x})"
        if self.device is None:
            return f'np.frombuffer({pages}, "{self.dtype}")'
        return f"torch.frombuffer({pages}, dtype={self.dtype})"

    def view_source(self, buffer: str, layout: Layout) -> str:
        """The Python that does what `view` does."""
        if self.device is None:
            offset, strides = _in_bytes(layout, self.dtype.itemsize)
            return f'np.ndarray({layout.sizes}, "{self.dtype}", {buffer}, {offset}, {strides})'
        marks = ".conj()" * layout.is_conjugate + "._neg_view()" * layout.is_negative
        grad = ".requires_grad_()" if self.requires_grad else ""
        return (
            f"{buffer}.as_strided({layout.sizes}, {layout.strides}, {layout.offset}){marks}{grad}"
        )

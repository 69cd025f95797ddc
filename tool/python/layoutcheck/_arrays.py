"""What differs between a PyTorch tensor and a NumPy array. This never imports torch."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from layoutcheck._native import Layout

# Elements on the host, in a NumPy dtype that holds them exactly.
Values = NDArray[Any]


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: Any) -> bool:
    return is_tensor(value) or isinstance(value, np.ndarray)


def has_layouts(array: Any) -> bool:
    """False for one whose elements are not plain numbers under strides, such as a sparse tensor."""
    if not is_tensor(array):
        is_number = array.dtype.kind in "biufc" and array.dtype.char not in "gG"  # No long double.
        return is_number and not isinstance(array, np.ma.MaskedArray | np.matrix)
    torch = sys.modules["torch"]
    is_plain = type(array) in (torch.Tensor, torch.nn.Parameter) and array.layout == torch.strided
    return is_plain and not (array.is_nested or array.is_quantized or array.is_meta)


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


def layout_of(array: Any) -> Layout:
    """Row-major for a NumPy array whose strides are negative, or no whole number of elements."""
    if is_tensor(array):
        return Layout(array.shape, array.stride(), array.storage_offset() % 64)
    if any(stride < 0 or stride % array.itemsize for stride in array.strides):
        return Layout(array.shape)
    return Layout(array.shape, [stride // array.itemsize for stride in array.strides])


def lay_over(buffer: Values, layout: Layout) -> Values:
    strides = [stride * buffer.itemsize for stride in layout.strides]
    return np.ndarray(layout.sizes, buffer.dtype, buffer, layout.offset * buffer.itemsize, strides)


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

    def buffer(self, elements: Values) -> Any:
        """A flat array of this type. It goes to the device whole, so no strided copy is trusted."""
        if self.device is None:
            return elements.copy()
        return sys.modules["torch"].from_numpy(elements).to(self.device, self.dtype, copy=True)

    def view(self, buffer: Any, layout: Layout) -> Any:
        if self.device is None:
            return lay_over(buffer, layout)
        view = buffer.as_strided(layout.sizes, layout.strides, layout.offset)
        return view.detach().requires_grad_(self.requires_grad)

    def buffer_source(self, elements: str) -> str:
        """The Python that does what `buffer` does."""
        if self.device is None:
            return f'np.array({elements}, "{self.dtype}")'
        device = "" if self.device.type == "cpu" else f', device="{self.device}"'
        return f"torch.tensor({elements}, dtype={self.dtype}{device})"

    def view_source(self, buffer: str, layout: Layout) -> str:
        """The Python that does what `view` does."""
        if self.device is None:
            size = self.dtype.itemsize
            strides = [stride * size for stride in layout.strides]
            offset = layout.offset * size
            return f'np.ndarray({layout.sizes}, "{self.dtype}", {buffer}, {offset}, {strides})'
        grad = ".requires_grad_()" if self.requires_grad else ""
        return f"{buffer}.as_strided({layout.sizes}, {layout.strides}, {layout.offset}){grad}"

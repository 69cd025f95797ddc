"""reproduce.py LIBRARY SIGNATURE: shows one finding of this folder, with nothing but ctypes.

It prints what the library gives and what PyTorch would, and exits with 1 if they differ.
"""

import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, byref, c_float, c_int64, c_void_p
from typing import Any

library = ctypes.CDLL(sys.argv[1])
FLOAT_ON_CPU = library.aoti_torch_dtype_float32(), library.aoti_torch_device_type_cpu(), -1
DATA = (c_float * 16)(*range(16))


def call(name: str, *arguments: Any) -> None:
    if getattr(library, f"aoti_torch_{name}")(*arguments) != 0:
        raise ValueError


def get(name: str, kind: Any, *arguments: Any) -> Any:
    result = kind()
    call(name, *arguments, byref(result))
    return result


def layout(sizes: list[int], strides: list[int]) -> tuple[Any, ...]:
    return c_int64(len(sizes)), (c_int64 * len(sizes))(*sizes), (c_int64 * len(sizes))(*strides)


def blob(size: int, stride: int, offset: int = 0) -> Any:
    arguments = DATA, *layout([size], [stride]), c_int64(offset), *FLOAT_ON_CPU
    return get("create_tensor_from_blob", c_void_p, *arguments)


def empty(size: int, stride: int) -> Any:
    return get("empty_strided", c_void_p, *layout([size], [stride]), *FLOAT_ON_CPU)


def reinterpret(t: Any, sizes: list[int], strides: list[int], increment: int) -> Any:
    return get("_reinterpret_tensor", c_void_p, t, *layout(sizes, strides), c_int64(increment))


def stride(t: Any) -> int:
    return int(get("get_strides", POINTER(c_int64), t)[0])


def pair(t: Any) -> list[float]:
    first = get("get_data_ptr", POINTER(c_float), t)
    return [first[0], first[stride(t)]]


def accepts(make: Callable[[], Any]) -> bool:
    try:
        make()
    except ValueError:
        return False
    return True


def holds_two_floats(t: Any) -> bool:
    return bool(get("get_storage_size", c_int64, t).value >= 8)


# Each has a call, and PyTorch's answer. For a negative stride, it has the right elements.
FINDINGS: dict[str, tuple[Callable[[], Any], Any]] = {
    "as_strided-wrong-layout": (lambda: pair(reinterpret(blob(4, 1, 2), [2], [1], 1)), [3, 4]),
    "as_strided-rejects": (lambda: pair(reinterpret(blob(4, 1, 2), [2], [1], -1)), [1, 2]),
    "clone-wrong-layout": (lambda: stride(get("clone", c_void_p, blob(2, 0))), 1),
    "copy-accepts": (lambda: accepts(lambda: call("copy_", empty(2, 0), blob(2, 1), 0)), False),
    "as_strided-accepts": (
        lambda: accepts(lambda: reinterpret(blob(1, 1), [2**40, 2**40, 0], [0, 0, 0], 0)),
        False,
    ),
    "from_blob-accepts": (lambda: accepts(lambda: blob(-1, 0)), False),
    "view-wrong-elements": (lambda: pair(blob(2, -1, 1)), [1, 0]),
    "as_strided-wrong-elements": (lambda: pair(reinterpret(blob(3, 1), [2], [-1], 1)), [1, 0]),
    "as_strided-wrong-elements-2": (
        lambda: pair(reinterpret(get("clone_preserve_strides", c_void_p, blob(2, 2)), [2], [1], 0)),
        [0, 1],
    ),
    "as_strided-crash": (lambda: pair(reinterpret(blob(9, 1), [2], [-1], 8)), [8, 7]),
    "empty-crash": (lambda: holds_two_floats(empty(2, -1)), True),
    "copy-crash": (lambda: holds_two_floats(empty(2, -1)), True),
}

run, expected = FINDINGS[sys.argv[2]]
actual = run()
print(f"got {actual}, expected {expected}")
sys.exit(actual != expected)

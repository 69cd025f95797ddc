"""Arguments and results that are nested in lists, tuples, dicts and dataclasses."""

import copy
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def _children(value: Any) -> Iterator[tuple[str, Any, Any]] | None:
    """The Python that reaches each child, its key, and the child. None for a leaf."""
    if isinstance(value, Mapping):
        return ((f"[{key!r}]", key, child) for key, child in value.items())
    if isinstance(value, list | tuple):
        return ((f"[{key}]", key, child) for key, child in enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return ((f".{name}", name, getattr(value, name)) for name in names)
    return None


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each leaf, with the Python expression that names it."""
    children = _children(value)
    if children is None:
        yield path, value
    for step, _, child in children or ():
        yield from leaves(child, path + step)


def replace_leaves(value: Any, replace: Callable[[Any], Any]) -> Any:
    """A copy of the nest with other leaves. The original stays as it is."""
    children = _children(value)
    if children is None:
        return replace(value)
    new = {key: replace_leaves(child, replace) for _, key, child in children}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(list(new.values()))
    result: Any = copy.copy(value)
    for key, child in new.items():
        if not isinstance(value, Mapping):
            object.__setattr__(result, key, child)  # The dataclass may be frozen.
        elif child is not value[key]:
            result[key] = child
    return result

"""A failure in words, with lines of Python that reproduce it."""

import re
import sys
import textwrap
from typing import Any

import numpy as np

from layoutcheck._arrays import Values
from layoutcheck._call import Call
from layoutcheck._case import save_case
from layoutcheck._errors import LayoutError
from layoutcheck._grade import Grade, Status
from layoutcheck._memory import Placed, reach_of
from layoutcheck._native import Layout
from layoutcheck._tree import replace_leaves

_MOST_SHOWN = 64  # Numbers of one tensor in the message.
_KINDS = {"size-1-order": "oddly strided in a dim of size 1", "offset": "at an offset"}


class _Variable(str):
    __repr__ = str.__str__


def _is_laid_out(tensor: Placed) -> bool:
    return tensor.layout.kind != "row-major"


def _literal(values: Values, is_whole: bool) -> str:
    flat = values.ravel()
    is_cut = not is_whole and flat.size > _MOST_SHOWN
    numbers = [str(number) for number in (flat[:8] if is_cut else flat)]
    return f"[{', '.join(numbers + ['...'] * is_cut)}]"


def _row_major_source(tensor: Placed, is_whole: bool) -> str:
    array_type = tensor.operand.type
    flat = array_type.buffer_source(_literal(tensor.operand.values, is_whole))
    return f"{flat}.reshape({tensor.layout.sizes})" + ".requires_grad_()" * array_type.requires_grad


def _callee(call: Call) -> tuple[str, str]:
    """The line that brings the function in, and its name from then on."""
    function, name = call.function, call.name
    for module in (getattr(function, "__module__", None), "torch.nn.functional", "torch", "numpy"):
        if (
            module
            and module != "__main__"
            and getattr(sys.modules.get(module), name, None) is function
        ):
            return f"from {module} import {name}", name
    if type(function).__module__ == "torch._ops":
        return "", f"torch.ops.{function}"
    name = name if name.isidentifier() else "function"
    return f"# Define {name}, the function under test, here, with any classes that it takes.", name


def _body(call: Call, grade: Grade, given: list[Placed], callee: str, is_whole: bool) -> list[str]:
    placed = grade.seen.placed
    lines = [
        f"{each.operand.name} = {_row_major_source(each, is_whole)}"
        for each in placed
        if each not in given
    ]
    names = [_Variable(each.operand.name) for each in placed]

    def written(leaf: Any) -> Any:
        if (
            leaf is None
            or isinstance(leaf, str | int | float | complex)
            or type(leaf).__name__ == "dtype"
        ):
            return leaf
        if type(leaf).__name__ == "device":
            return _Variable(f"torch.{leaf!r}")
        name = getattr(leaf, "__name__", type(leaf).__name__.lower())
        name = name if name.isidentifier() else "argument"
        lines.append(f"# Define {name} too.")
        return _Variable(name)

    args, kwargs = replace_leaves(call.arguments_with(names), written)
    lines += [f"{callee}.zero_grad()"] * call.is_module
    arguments = [*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())]
    lines.append(f"result = {callee}({', '.join(arguments)})")
    is_forward = grade.mismatch is not None and not grade.mismatch.name.endswith(".grad")
    if (outputs := grade.seen.differentiated) and not is_forward:
        gradients = names[len(call.operands) :]
        lines.append(f"torch.autograd.backward([{', '.join(outputs)}], {gradients})")
    return [*lines, f"return {grade.mismatch.name if grade.mismatch else 'result'}"]


def _reproducer(call: Call, grade: Grade, is_whole: bool) -> str:
    seen, mismatch = grade.seen, grade.mismatch
    overrun, position = seen.stray_write or (None, 0)
    given = [each for each in seen.placed if _is_laid_out(each) or each is overrun]
    definition, callee = _callee(call)
    lines = [f"def run({', '.join(each.operand.name for each in given)}):"]
    lines += [f"    {line}" for line in _body(call, grade, given, callee, is_whole)]
    lines += [
        "",
        f"expected = run({', '.join(_row_major_source(each, is_whole) for each in given)})",
    ]

    count = max(position + 1, *(reach_of(each.layout) for each in seen.placed))
    views = []
    for each in given:
        room = f" + [0] * {each.before.size - count}" if each is overrun else ""
        buffer = each.operand.type.buffer_source(_literal(each.before[:count], is_whole) + room)
        if each is overrun and not mismatch:
            lines.append(f"buffer = {buffer}")
            buffer = "buffer"
        views.append(each.operand.type.view_source(buffer, each.layout))
    lines.append(f"actual = run({', '.join(views)})")
    if mismatch and mismatch.index is None:
        lines.append("assert repr(actual) == repr(expected)")
    elif mismatch:
        actual, expected = f"actual{mismatch.subscript}", f"expected{mismatch.subscript}"
        number = "complex" if np.iscomplexobj(mismatch.expected) else "float"
        bound = 0.95 * mismatch.tolerance  # Rounded to two digits, it must not grow.
        close = f"abs({number}({actual}) - {number}({expected})) <= {bound:.2g}"
        lines.append(f"assert {close if mismatch.tolerance else f'{actual} == {expected}'}")
    elif overrun:
        guard, element = overrun.before[position], f"buffer[{position}]"
        lines.append(
            f"assert {element} " + (f"== {guard!s}" if guard == guard else f"!= {element}")
        )

    program = "\n".join(lines)
    imports = {
        r"\b(inf|nan)\b": "from math import inf, nan",
        r"\bnp\.": "import numpy as np",
        r"\btorch\.": "import torch",
    }
    head = [line for pattern, line in imports.items() if re.search(pattern, program)]
    return "\n".join([*head, definition, "", program, ""])


def _symptom(call: Call, grade: Grade) -> tuple[str, str]:
    """What the function does, and the evidence."""
    seen, mismatch = grade.seen, grade.mismatch
    if mismatch:
        is_input = any(each.name == mismatch.name and not each.is_written for each in call.operands)
        return "changes an input" if is_input else "gives a wrong result", str(mismatch)
    if grade.status == Status.BREAKS_DEVICE:
        return "leaves the device unusable", repr(seen.device_error)
    if seen.stray_write:
        tensor, position = seen.stray_write
        evidence = f"element {position} of its buffer has changed, and is no part of it"
        return f"writes outside {tensor.operand.name}", evidence
    return "raises an exception", repr(seen.refusal)


def _describe(layout: Layout) -> str:
    offset = f", offset {layout.offset}" if layout.offset else ""
    return f"sizes {layout.sizes}, strides {layout.strides}{offset}"


def layout_error(call: Call, grade: Grade) -> LayoutError:
    laid_out = list(filter(_is_laid_out, grade.seen.placed))
    causes = [
        f"{each.operand.name} is {_KINDS.get(each.layout.kind, each.layout.kind)}"
        for each in laid_out
    ]
    symptom, evidence = _symptom(call, grade)
    lines = [f"{call.name} {symptom} when {' and '.join(causes) or 'it is called again'}"]
    lines += [
        f"  {each.operand.name}: {_describe(each.layout)}, {each.operand.type.dtype_name}"
        for each in laid_out
    ]
    whole, shown = _reproducer(call, grade, True), _reproducer(call, grade, False)
    note = "" if shown == whole else " (the error's .reproducer has every number)"
    lines += [f"  {evidence}", "", f"To reproduce it{note}:", "", textwrap.indent(shown, "    ")]
    return LayoutError("\n".join(lines), save_case(call.name, grade.seen.placed), whole)

"""Lines of Python that show a failure without this package."""

import re
import sys
from typing import Any

import numpy as np

from layoutcheck._arrays import Values
from layoutcheck._call import Call
from layoutcheck._grade import Grade
from layoutcheck._memory import Placed, stored
from layoutcheck._pytorch import schema_of
from layoutcheck._tree import replace_leaves

_MOST_SHOWN = 64  # Numbers of one tensor in the message.


class _Variable(str):
    __repr__ = str.__str__


def laid_out_in(grade: Grade) -> list[Placed]:
    """The tensors that are not plainly row-major, with any whose memory they share."""
    placed = grade.seen.placed
    odd = [each.buffer for each in placed if each.layout.kind != "row-major"]
    return [each for each in placed if each.buffer in odd]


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
    if schema := schema_of(function):
        path = ".".join(filter(None, [*schema.name.split("::"), schema.overload_name]))
        return f"# Register {name} here." * (not name.startswith("aten::")), f"torch.ops.{path}"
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
    name = grade.mismatch.name if grade.mismatch else "result"
    if grade.seen.fake_error and not grade.mismatch:
        return [*lines, f"return {grade.seen.fake_error[0]}"]
    if (outputs := grade.seen.differentiated) and (not grade.mismatch or name.endswith(".grad")):
        gradients = names[len(call.operands) :]
        lines.append(f"torch.autograd.backward([{', '.join(outputs)}], {gradients})")
    reader = grade.seen.results[name].reader if name in grade.seen.results else ""
    return [*lines, f"return {reader}({name})" if reader else f"return {name}"]


def _views(grade: Grade, given: list[Placed], is_whole: bool) -> tuple[list[str], list[str]]:
    """The lines that make the buffers which need a name, and each tensor's expression."""
    overrun, position = grade.seen.stray_write or (None, 0)
    reaches = [each.layout.reach for each in grade.seen.placed if not each.layout.is_far]
    count = max([position + 1, *reaches])
    count = max(count, min(3 * count, _MOST_SHOWN))  # A misread may go past the last element.
    lines: list[str] = []
    views = []
    for each in given:
        array_type, before = each.operand.type, each.buffer.before
        tenants = [other for other in given if other.buffer is each.buffer]
        name = (
            "buffer"
            if each is overrun and len(tenants) == 1
            else f"{tenants[0].operand.name}_buffer"
        )
        if before is None:
            source = array_type.untouched_buffer_source(each.buffer.count)
        else:
            room = f" + [0] * {max(before.size - count, 0)}" if each is overrun else ""
            source = array_type.buffer_source(_literal(before[:count], is_whole) + room)
        is_named = before is None or each is overrun or len(tenants) > 1
        lines += [f"{name} = {source}"] * (is_named and each is tenants[0])
        views.append(array_type.view_source(name if is_named else source, each.layout))
        if before is None:
            numbers = _literal(stored(each.operand.values, each.layout), is_whole)
            places = _literal(each.layout.positions(), is_whole)
            lines.append(f"{name}[{places}] = {array_type.buffer_source(numbers)}")
    return lines, views


def _assertion(grade: Grade, given: list[Placed]) -> list[str]:
    """An exception needs none."""
    mismatch = grade.mismatch
    if mismatch and mismatch.index is None:
        return ["assert repr(actual) == repr(expected)"]
    if mismatch:
        actual, expected = f"actual{mismatch.subscript}", f"expected{mismatch.subscript}"
        number = "complex" if np.iscomplexobj(mismatch.expected) else "float"
        bound = 0.95 * mismatch.tolerance  # Rounded to two digits, it must not grow.
        close = f"abs({number}({actual}) - {number}({expected})) <= {bound:.2g}"
        return [f"assert {close if mismatch.tolerance else f'{actual} == {expected}'}"]
    if grade.seen.stray_write:
        overrun, position = grade.seen.stray_write
        is_shared = sum(each.buffer is overrun.buffer for each in given) > 1
        guard = 0 if overrun.buffer.before is None else overrun.buffer.before[position]
        element = f"{overrun.operand.name + '_' if is_shared else ''}buffer[{position}]"
        return [f"assert {element} " + (f"== {guard!s}" if guard == guard else f"!= {element}")]
    if grade.seen.fake_error:
        return ["assert len({(x.shape, x.stride(), x.dtype) for x in (actual, expected)}) == 1"]
    return []


def reproducer(call: Call, grade: Grade, is_compiled: bool, is_whole: bool) -> str:
    """`is_compiled` says that the function is right uncompiled."""
    seen = grade.seen
    overrun = seen.stray_write[0] if seen.stray_write else None
    given = [each for each in seen.placed if each in laid_out_in(grade) or each is overrun]
    definition, callee = _callee(call)
    lines = [f"def run({', '.join(each.operand.name for each in given)}):"]
    lines += [f"    {line}" for line in _body(call, grade, given, callee, is_whole)]
    buffers, views = _views(grade, given, is_whole)
    control = f"expected = run({', '.join(_row_major_source(each, is_whole) for each in given)})"
    if seen.fake_error and not grade.mismatch:
        lines += [
            "",
            *buffers,
            "with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):",
        ]
        lines.append(f"    expected = run({', '.join(views)})")
    elif is_compiled:
        lines += ["", 'with torch.compiler.set_stance("force_eager"):', f"    {control}", *buffers]
    else:
        lines += ["", control, *buffers]
    lines += [f"actual = run({', '.join(views)})", *_assertion(grade, given)]

    program = "\n".join(lines)
    imports = {
        r"\b(inf|nan)\b": "from math import inf, nan",
        r"\bmmap\.": "import mmap",
        r"\bnp\.": "import numpy as np",
        r"\btorch\.": "import torch",
    }
    head = [line for pattern, line in imports.items() if re.search(pattern, program)]
    return "\n".join([*head, definition, "", program, ""])

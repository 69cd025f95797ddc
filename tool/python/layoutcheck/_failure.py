"""A failure in words."""

import textwrap

from layoutcheck._call import Call, Observation
from layoutcheck._case import save_case
from layoutcheck._errors import LayoutError
from layoutcheck._grade import Grade, Status, is_unwritten
from layoutcheck._memory import Placed
from layoutcheck._reproducer import laid_out_in, reproducer

_KINDS = {
    "size-1-order": "is oddly strided in a dim of size 1",
    "offset": "is at an offset",
    "conjugate": "is a conjugate view",
    "negative": "is a negative view",
    "far": "has a huge stride or offset",
    "overlapping": "has overlapping windows",
}
_EXCEPTIONS = {
    Status.FAILS_BACKWARD: "raises an exception in backward",
    Status.FAILS_COMPILED: "raises an exception only if compiled,",
}


def _returns_numbers(seen: Observation) -> bool:
    results = seen.results.items()
    return any(
        name.startswith("result") and each.values.dtype.kind != "U" for name, each in results
    )


def _symptom(call: Call, grade: Grade) -> tuple[str, str]:
    """What the function does, and the evidence."""
    seen, mismatch = grade.seen, grade.mismatch
    if mismatch:
        written = {each.name: each.is_written for each in call.operands}.get(mismatch.name)
        if written is None and is_unwritten(seen, mismatch):
            return "leaves its output unwritten", str(mismatch)
        evidence = str(mismatch) + ": it is left unwritten" * is_unwritten(seen, mismatch)
        # A function that returns its result may only have borrowed the argument.
        if written is not None and mismatch.name != "out" and _returns_numbers(seen):
            evidence += f'. If it is scratch space, use Checker(scratch=["{mismatch.name}"])'
        return "changes an input" if written is False else "gives a wrong result", evidence
    if grade.status == Status.BREAKS_DEVICE:
        return "leaves the device unusable", repr(seen.device_error)
    if seen.stray_write:
        tensor, position = seen.stray_write
        evidence = f"element {position} of its buffer has changed, and is no part of it"
        return f"writes outside {tensor.operand.name}", evidence
    if seen.fake_error and not seen.refusal:
        return "disagrees with its fake function", seen.fake_error[1]
    return _EXCEPTIONS.get(grade.status, "raises an exception"), repr(seen.refusal)


def _cause(tensor: Placed, placed: list[Placed]) -> str:
    layout, name = tensor.layout, tensor.operand.name
    if layout.shares is not None:
        return f"{name} shares memory with {placed[layout.shares].operand.name}"
    at_offset = " at an offset" * (
        layout.kind in ("channels-last", "permuted") and layout.offset > 0
    )
    return f"{name} {_KINDS.get(layout.kind, f'is {layout.kind}')}{at_offset}"


def describe_failure(call: Call, grade: Grade, is_compiled: bool) -> str:
    """`is_compiled` says that the function is right uncompiled."""
    laid_out = laid_out_in(grade)
    causes = [
        _cause(each, grade.seen.placed) for each in laid_out if each.layout.kind != "row-major"
    ]
    symptom, evidence = _symptom(call, grade)
    says_compiled = is_compiled and grade.status != Status.FAILS_COMPILED
    when = f"when {' and '.join(causes)}" if causes else "even row-major"
    lines = [f"{'compiled, ' * says_compiled}{call.name} {symptom} {when}"]
    lines += [
        f"  {each.operand.name}: {each.layout}, {each.operand.type.dtype_name}" for each in laid_out
    ]
    return "\n".join(
        [
            *lines,
            f"  {evidence}"
            + " from the uncompiled function" * (says_compiled and bool(grade.mismatch)),
        ]
    )


def layout_error(call: Call, grade: Grade, is_compiled: bool) -> LayoutError:
    whole, shown = (reproducer(call, grade, is_compiled, is_whole) for is_whole in (True, False))
    note = "" if shown == whole else " (the error's .reproducer has every number)"
    lines = [describe_failure(call, grade, is_compiled), "", f"To reproduce it{note}:", ""]
    message = "\n".join([*lines, textwrap.indent(shown, "    ")])
    return LayoutError(message, save_case(call.name, grade.seen.placed), whole)

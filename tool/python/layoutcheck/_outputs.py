"""Learns which arguments a function writes."""

from layoutcheck._call import Call
from layoutcheck._control import is_same, run_control
from layoutcheck._layout import Layout
from layoutcheck._memory import noise


def find_outputs(call: Call) -> None:
    """Marks the operands that are written, and gives them values that show a missed write."""
    layouts = [Layout.row_major(operand.values.shape) for operand in call.operands]
    plain, nudged = run_control(call, layouts), call.run(layouts, is_control=True, nudge=1)
    for number, operand in enumerate(call.operands):
        before = nudged.placed[number].buffer.before
        if operand.is_scratch or before is None:
            continue
        after = plain.results[operand.name].values
        as_placed = before[: operand.values.size].reshape(operand.values.shape)
        is_changed = not is_same(after, operand.values)
        if is_changed or not (
            nudged.refusal or is_same(nudged.results[operand.name].values, as_placed)
        ):
            operand.is_written = True
        # `empty` often returns memory that holds the right result already, from an earlier call.
        is_resized = operand.values.size == 0 and after.size > 0
        if is_resized or (operand.is_written and not is_changed):
            operand.values = noise(list(after.shape), after, number)

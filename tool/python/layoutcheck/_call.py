"""Calls the function under test once, with its tensors in given layouts."""

import enum
import inspect
import keyword
import numbers
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from layoutcheck._arrays import (
    ArrayType,
    Values,
    has_layouts,
    is_array,
    is_tensor,
    layout_of,
    values_of,
)
from layoutcheck._errors import CannotCheckError
from layoutcheck._memory import Fill, Operand, Placed, noise, reach_of
from layoutcheck._native import Layout, nudge_for
from layoutcheck._tree import leaves, replace_leaves

# The names that a reproducer has for itself.
_TAKEN = {"result", "run", "torch", "np", "inf", "nan", "buffer", "actual", "expected"}
_TRAILING_GUARDS = 64


@dataclass
class Result:
    """One thing that a call gave. If it is no array or number, `values` holds its text."""

    type: ArrayType
    values: Values


@dataclass
class Observation:
    """What came of one call. A result's name is the Python expression that reaches it."""

    placed: list[Placed]
    results: dict[str, Result] = field(default_factory=dict)
    differentiated: list[str] = field(default_factory=list)  # The results that got a gradient.
    skips_gradients: bool = False  # Only one end of the call requires them.
    refusal: Exception | None = None
    device_error: Exception | None = None
    stray_write: tuple[Placed, int] | None = None


def _result_of(name: str, value: Any) -> Result:
    value = value.to_dense() if is_tensor(value) and value.is_sparse else value
    if (is_array(value) and has_layouts(value)) or isinstance(
        value, int | float | complex | np.number | np.bool_
    ):
        return Result(ArrayType.of(value), values_of(value))
    is_label = value is None or isinstance(
        value, str | bytes | enum.Enum | np.dtype | numbers.Number
    )
    if is_label or type(value).__name__ in ("dtype", "device"):
        return Result(ArrayType.of(repr(value)), np.array(repr(value)))
    raise CannotCheckError(
        f"{name} cannot be compared, since its type is {type(value).__name__}: wrap the function, "
        "and return plain tensors, arrays or numbers"
    )


def _read(named: dict[str, Any]) -> dict[str, Result]:
    return {name: _result_of(name, value) for name, value in named.items()}


def _nudged(operand: Operand, draw: int) -> Operand:
    """Moves each float by about a rounding error. A whole one only grows: it may be an index."""
    values, epsilon = operand.values, operand.type.epsilon
    if draw == 0 or epsilon == 0:
        return operand
    signs = np.random.default_rng([draw, *operand.name.encode()]).choice([-1, 1], values.shape)
    with np.errstate(all="ignore"):
        signs = signs + (values == np.round(values))
        moved = np.asarray(values * (1 + signs * nudge_for(epsilon)), values.dtype)
    return replace(operand, values=moved)


def _parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
        names = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
    except (TypeError, ValueError):  # A function written in C may have no signature.
        names = []
    return names[:count] + [f"arg{number}" for number in range(len(names), count)]


def _requiring_gradients(named: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in named.items() if is_tensor(each) and each.requires_grad}


def _holds_arrays(value: Any) -> bool:
    """Whether an object that cannot be rebuilt has an array among its attributes."""
    return any(is_array(leaf) for _, leaf in leaves(getattr(value, "__dict__", {}), ""))


class Call:
    """A function with its arguments. `operands` are the arrays among them, each once."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        gradients: bool,
    ) -> None:
        self.function = function
        self.is_module = hasattr(function, "named_parameters")
        self.name: str = getattr(function, "__name__", "module" if self.is_module else "function")
        self.arguments = (tuple(args), kwargs)
        self.operands: list[Operand] = []
        self.given_layouts: list[Layout] = []
        self.not_varied: list[str] = []
        self._gradients = gradients
        self._positions: dict[int, int] = {}
        for parameter, argument in [
            *zip(_parameter_names(function, len(args)), args),
            *kwargs.items(),
        ]:
            for path, leaf in leaves(argument, parameter):
                if not has_layouts(leaf) if is_array(leaf) else _holds_arrays(leaf):
                    self.not_varied.append(path)
                elif is_array(leaf) and id(leaf) not in self._positions:
                    self._positions[id(leaf)] = len(self.operands)
                    operand = Operand(self._variable(path), ArrayType.of(leaf), values_of(leaf))
                    operand.is_written = parameter == "out"
                    self.operands.append(operand)
                    self.given_layouts.append(layout_of(leaf))

    def _variable(self, path: str) -> str:
        name = re.sub(r"\W+", "_", path).strip("_")
        taken = {*_TAKEN, self.name, *(operand.name for operand in self.operands)}
        while name in taken or keyword.iskeyword(name) or not name.isidentifier():
            name = f"{name}_" if name.isidentifier() else f"_{name}"
        return name

    def arguments_with(self, arrays: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments, with one of `arrays` in the place of each operand."""
        positions = self._positions
        args, kwargs = replace_leaves(
            self.arguments,
            lambda leaf: arrays[positions[id(leaf)]] if id(leaf) in positions else leaf,
        )
        return args, kwargs

    def run(
        self,
        layouts: Sequence[Layout],
        *,
        is_control: bool = False,
        fill: Fill = Fill.LARGE,
        nudge: int = 0,
    ) -> Observation:
        """`layouts` are those of the operands, and then of the results' gradients.

        A control has the values that those layouts would hold, all row-major. An operand with lower
        sizes than its own holds the leading corner of its values.
        """
        # A kernel that uses another tensor's strides, or the sizes before shrinking, stays inside.
        sizes = [operand.values.size for operand in self.operands]
        count = max([*map(reach_of, layouts), *sizes]) + _TRAILING_GUARDS

        def place(operand: Operand, layout: Layout) -> Placed:
            layout = Layout(layout.sizes) if is_control else layout
            room = max(count, reach_of(layout) + _TRAILING_GUARDS)
            seen.placed.append(Placed(_nudged(operand, nudge), layout, room, fill))
            return seen.placed[-1]

        seen = Observation([])
        for operand, layout in zip(self.operands, layouts):
            corner: Any = (*map(slice, layout.sizes), ...)
            place(replace(operand, values=operand.values[corner]), layout)
        args, kwargs = self.arguments_with([each.array for each in seen.placed])
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # As an error, one would hide the result.
                results = dict(leaves(self.function(*args, **kwargs), "result"))
                # Read now, since a backward may use the tensors that it saved as scratch space.
                arguments = {each.operand.name: each.array for each in seen.placed}
                seen.results = _read(results | arguments)
                gradients = self._differentiate(results, layouts[len(self.operands) :], seen, place)
                seen.results |= _read(gradients)
        except CannotCheckError:
            raise
        except Exception as error:
            seen.refusal = error
        try:
            positions = [(each, each.find_stray_write()) for each in seen.placed]
        except RuntimeError as error:  # After a kernel's fault, a GPU refuses every call.
            seen.device_error = seen.refusal or error
            return seen
        seen.stray_write = next(((each, at) for each, at in positions if at is not None), None)
        return seen

    def _differentiate(
        self,
        results: dict[str, Any],
        layouts: Sequence[Layout],
        seen: Observation,
        place: Callable[[Operand, Layout], Placed],
    ) -> dict[str, Any]:
        inputs = {each.operand.name: each.array for each in seen.placed}
        for name, parameter in getattr(self.function, "named_parameters", tuple)():
            inputs[f'{self.name}.get_parameter("{name}")'] = parameter
        inputs = _requiring_gradients(inputs)
        outputs = _requiring_gradients(results)
        if not (self._gradients and inputs and outputs):
            seen.skips_gradients = self._gradients and bool(inputs or outputs)
            return {}
        seen.differentiated = list(outputs)
        given = []
        for number, output in enumerate(outputs.values()):
            layout = (layouts[number] if number < len(layouts) else Layout(())).resized(
                output.shape
            )
            distinct = [
                min(size, 1) if stride == 0 else size
                for size, stride in zip(layout.sizes, layout.strides)
            ]
            values = noise(distinct, values_of(output.new_empty(0)), number)
            name = self._variable("grad_output" if len(outputs) == 1 else f"grad_output{number}")
            array_type = ArrayType(output.dtype, output.device)
            given.append(
                place(
                    Operand(name, array_type, np.broadcast_to(values, layout.sizes)), layout
                ).array
            )
        gradients = sys.modules["torch"].autograd.grad(
            list(outputs.values()), list(inputs.values()), given, allow_unused=True
        )
        return {f"{name}.grad": gradient for name, gradient in zip(inputs, gradients)}

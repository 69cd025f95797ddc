"""Calls the function under test once, with its tensors in given layouts."""

import contextlib
import inspect
import keyword
import re
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from layoutcheck import _pytorch
from layoutcheck._arrays import ArrayType, has_layouts, is_array, is_tensor, values_of
from layoutcheck._errors import CannotCheckError
from layoutcheck._given import given_layouts
from layoutcheck._layout import Layout
from layoutcheck._memory import Fill, Operand, Placed, as_held, noise, place
from layoutcheck._native import nudge_for
from layoutcheck._poison import POISONS, poisoned
from layoutcheck._process import lacks_memory, little_more_memory, with_last_words
from layoutcheck._results import Result, read_results
from layoutcheck._tree import leaves, replace_leaves

# The names that a reproducer has for itself.
_TAKEN = {"result", "run", "torch", "np", "mmap", "inf", "nan", "buffer", "actual", "expected"}
_TRAILING_GUARDS = 64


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
    fake_error: tuple[str, str] | None = None  # The name of a result, and what is wrong.
    fake_refusal: Exception | None = None  # An operator with no fake function gives one too.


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
    if schema := _pytorch.schema_of(function):
        names = [each.name for each in schema.arguments]
        return (names + [f"arg{number}" for number in range(len(names), count)])[:count]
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


def _name_of(function: Callable[..., Any]) -> str:
    if schema := _pytorch.schema_of(function):
        return str(schema.name)
    is_module = hasattr(function, "named_parameters")
    return getattr(function, "__name__", "module" if is_module else "function")


class Call:
    """A function with its arguments. `operands` are the arrays among them.

    One that is passed twice is one operand, unless `separates` is set.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        gradients: bool,
        scratch: Collection[str | int] = (),
        separates: bool = False,
    ) -> None:
        self.function = function
        self.is_module = hasattr(function, "named_parameters")
        self.name = _name_of(function)
        self.arguments = (tuple(args), kwargs)
        self.operands: list[Operand] = []
        self.not_varied: list[str] = []
        self._gradients = gradients
        self._slots: list[int | None] = []  # For each leaf of the arguments, its operand.
        self._last_results: list[tuple[ArrayType, Sequence[int]]] = []
        arrays: list[Any] = []
        named = [*zip(_parameter_names(function, len(args)), args), *kwargs.items()]
        if unknown := set(scratch) - {*range(len(args)), *(name for name, _ in named)}:
            raise CannotCheckError(
                f"scratch has {unknown.pop()!r}, and the call has no such argument"
            )
        for position, (parameter, argument) in enumerate(named):
            for path, leaf in leaves(argument, parameter):
                if not is_array(leaf) or not has_layouts(leaf):
                    self.not_varied += [path] * (is_array(leaf) or _holds_arrays(leaf))
                    self._slots.append(None)
                    continue
                earlier = (i for i, each in enumerate(arrays) if each is leaf and not separates)
                self._slots.append(slot := next(earlier, len(arrays)))
                if slot == len(arrays):
                    arrays.append(leaf)
                    name = self._variable(path)
                    self.operands.append(Operand(name, ArrayType.of(leaf), values_of(leaf)))
                operand = self.operands[slot]
                operand.is_scratch |= parameter in scratch or position in scratch
                operand.is_written |= parameter == "out" or operand.is_scratch
        self.given_layouts = given_layouts([each.name for each in self.operands], arrays)

    @property
    def writes_a_repeated_argument(self) -> bool:
        return any(
            operand.is_written and self._slots.count(number) > 1
            for number, operand in enumerate(self.operands)
        )

    def _variable(self, path: str) -> str:
        name = re.sub(r"\W+", "_", path).strip("_")
        taken = {*_TAKEN, self.name, *(operand.name for operand in self.operands)}
        while name in taken or keyword.iskeyword(name) or not name.isidentifier():
            name = f"{name}_" if name.isidentifier() else f"_{name}"
        return name

    def arguments_with(self, arrays: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments, with one of `arrays` in the place of each operand."""
        slots = iter(self._slots)
        args, kwargs = replace_leaves(
            self.arguments, lambda leaf: leaf if (slot := next(slots)) is None else arrays[slot]
        )
        return args, kwargs

    def describe(self, layouts: Sequence[Layout]) -> str:
        names = [each.name for each in self.operands] + ["grad_output"] * len(layouts)
        odd = [
            f"{name} {each.kind}: {each}"
            for name, each in zip(names, layouts)
            if each.kind != "row-major"
        ]
        return "; ".join(odd) or f"row-major sizes {[each.sizes for each in layouts]}"

    def run(
        self,
        layouts: Sequence[Layout],
        *,
        is_control: bool = False,
        is_eager: bool = False,
        fill: Fill = Fill.LARGE,
        nudge: int = 0,
    ) -> Observation:
        """`layouts` are those of the operands, and then of the results' gradients.

        A control has the values that those layouts would hold, all row-major and uncompiled.
        An operand with lower sizes than its own holds the leading corner of its values.
        """
        used = [Layout.row_major(each.sizes) for each in layouts] if is_control else layouts
        # A kernel that uses another tensor's strides, or the sizes before shrinking, stays inside.
        reaches = [each.reach for each in used if not each.is_far]
        count = max([*reaches, *(each.values.size for each in self.operands)]) + _TRAILING_GUARDS

        def lay_out(operands: Sequence[Operand], own: Sequence[Layout]) -> list[Any]:
            held = [_nudged(each, nudge) for each in as_held(operands, own)]
            own = [Layout.row_major(each.sizes) for each in own] if is_control else own
            room = max([count, *(each.reach + _TRAILING_GUARDS for each in own if not each.is_far)])
            seen.placed += place(list(zip(held, own)), room, fill)
            return [each.array for each in seen.placed[-len(operands) :]]

        def limits() -> contextlib.ExitStack:
            stack = contextlib.ExitStack()
            if any(each.layout.is_far for each in seen.placed):
                stack.enter_context(little_more_memory())
            stack.enter_context(poisoned(self._last_results, POISONS[fill == Fill.BLANK]))
            return stack

        def work() -> None:
            corners: list[Any] = [(*map(slice, each.sizes), ...) for each in layouts]
            operands = [replace(a, values=a.values[b]) for a, b in zip(self.operands, corners)]
            args, kwargs = self.arguments_with(lay_out(operands, layouts[: len(operands)]))
            fakes: dict[str, Any] = {}
            if _pytorch.is_custom_operator(self.function):
                try:
                    fakes = _pytorch.fake_results(self.function, args, kwargs)
                except Exception as error:
                    seen.fake_refusal = error
            with limits():
                results = dict(leaves(self.function(*args, **kwargs), "result"))
            seen.fake_error = _pytorch.find_fake_error(fakes, results)
            # Read now, since a backward may use the tensors that it saved as scratch space.
            kept = {
                each.operand.name: each.array for each in seen.placed if not each.operand.is_scratch
            }
            seen.results = read_results(results | kept)
            backward = self._prepare_backward(results, layouts[len(operands) :], seen, lay_out)
            with limits():
                gradients = backward()
            seen.results |= read_results(gradients)
            made = [seen.results[name] for name in results | gradients]
            self._last_results = [
                (each.type, each.values.shape) for each in made if each.values.ndim
            ]

        seen = Observation([])
        try:
            with warnings.catch_warnings(), _pytorch.compiling(not (is_control or is_eager)):
                warnings.simplefilter("ignore")  # As an error, one would hide the result.
                with_last_words(f"calling {self.name} with {self.describe(used)}", work)
        except CannotCheckError:
            raise
        except Exception as error:
            if not seen.placed and not lacks_memory(error):  # The function was not reached.
                seen.device_error = error
                return seen
            seen.refusal = error
        try:
            positions = [(each, each.buffer.find_stray_write()) for each in seen.placed]
        except RuntimeError as error:  # After a kernel's fault, a GPU refuses every call.
            seen.device_error = seen.refusal or error
            return seen
        seen.stray_write = next(((each, at) for each, at in positions if at is not None), None)
        return seen

    def _prepare_backward(
        self,
        results: dict[str, Any],
        layouts: Sequence[Layout],
        seen: Observation,
        lay_out: Callable[[Sequence[Operand], Sequence[Layout]], list[Any]],
    ) -> Callable[[], dict[str, Any]]:
        """Lays out the results' gradients, and gives what then computes those of the inputs."""
        inputs = {each.operand.name: each.array for each in seen.placed}
        for name, parameter in getattr(self.function, "named_parameters", tuple)():
            inputs[f'{self.name}.get_parameter("{name}")'] = parameter
        inputs = _requiring_gradients(inputs)
        outputs = _requiring_gradients(results)
        if not (self._gradients and inputs and outputs):
            seen.skips_gradients = self._gradients and bool(inputs or outputs)
            return dict
        seen.differentiated = list(outputs)
        given = []
        for number, output in enumerate(outputs.values()):
            sizes = list(output.shape)
            layout = layouts[number].resized(sizes) if layouts[number:] else Layout.row_major(sizes)
            values = noise(sizes, values_of(output.new_empty(0)), number)
            name = self._variable("grad_output" if len(outputs) == 1 else f"grad_output{number}")
            given += lay_out(
                [Operand(name, ArrayType(output.dtype, output.device), values)], [layout]
            )

        def backward() -> dict[str, Any]:
            gradients = sys.modules["torch"].autograd.grad(
                list(outputs.values()), list(inputs.values()), given, allow_unused=True
            )
            return {f"{name}.grad": gradient for name, gradient in zip(inputs, gradients)}

        return backward

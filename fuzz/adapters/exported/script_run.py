"""Runs the script of one case, which fuzz/kinds/programs/script.cpp wrote. It judges nothing."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import errors
import torch
import torch._dynamo
from rounding import Noise, RoundingMode
from torch import Tensor

Json = dict[str, Any]
NAME_PYTHON = "name a Python that has torch and executorch, with --python or LAYOUTCHECK_PYTHON"
DRAWS = 8
NUMBERS = itertools.count()


def elements_of(tensor: Tensor) -> Json:
    plain = tensor.detach().resolve_conj().resolve_neg().reshape(-1)
    packed = plain.clone(memory_format=torch.contiguous_format).view(torch.uint8)
    dtype = str(tensor.dtype).removeprefix("torch.")
    return {"sizes": list(tensor.shape), "dtype": dtype, "data": bytes(packed.tolist()).hex()}


def layout_of(tensor: Tensor) -> Json:
    return {"sizes": list(tensor.shape), "strides": list(tensor.stride())}


class ScriptRun:
    """`finish` may be called again after it is cut short, and goes on from that call."""

    def __init__(
        self, script: Json, backend: str, noise: Noise, on_stage: Callable[[str], None]
    ) -> None:
        self.steps = iter(script["steps"])
        self.expressions = script["comparisons"]
        self.backend = backend
        self.noise = noise
        self.on_stage = on_stage
        self.stage = "import"
        # Dynamo remembers which sizes have varied, by the name of the function's file.
        self.file = f"<script {next(NUMBERS)}>"
        self.names: dict[str, Any] = {"__name__": "__main__"}
        self.comparisons: list[Json] = []

    def enter(self, stage: str) -> None:
        self.stage = stage
        self.on_stage(stage)

    def evaluate(self, expression: str) -> list[Tensor]:
        tensors: list[Tensor] = eval(expression, self.names)
        return tensors

    def described(self, tensors: list[Tensor]) -> list[Json]:
        return list(map(layout_of if self.backend == "fake" else elements_of, tensors))

    def nudged(self, expression: str) -> Iterator[list[Json]]:
        for seed in range(DRAWS):
            # A nudge may make a value invalid, as for a matrix that is nearly singular.
            with contextlib.suppress(RuntimeError, IndexError):
                with RoundingMode(dataclasses.replace(self.noise, seed=seed)):
                    tensors = self.evaluate(expression)
                yield self.described(tensors)

    def result_of(self, stage: str, expression: str) -> list[Json]:
        self.enter(stage)
        return self.described(self.evaluate(expression))

    def compare(self, actual_text: str, expected_text: str) -> Json:
        if self.backend == "fake":
            # The real kernel comes second, since it may damage the heap.
            predicted = self.result_of("run", actual_text)
            real = self.result_of("eager", expected_text)
            return {"actual": predicted, "expected": real, "nudged": []}
        expected = self.result_of("eager", expected_text)
        actual = self.result_of("run", actual_text)
        self.enter("eager")
        nudged = [] if actual == expected else list(self.nudged(expected_text))
        return {"actual": actual, "expected": expected, "nudged": nudged}

    def answer_to(self, error: Exception) -> Json:
        answer: Json = {"verdict": "reject", "stage": self.stage, "message": errors.line_of(error)}
        if errors.lacks_compiler(error):
            return answer | {"remedy": "install the C++ compiler that torch.compile needs"}
        if self.stage == "import":
            return answer | {"remedy": NAME_PYTHON}
        # torch.compile does its work in the first call.
        if self.stage == "run" and isinstance(error, torch._dynamo.exc.TorchDynamoException):
            return answer | {"stage": "compile"}
        is_about_strides = isinstance(error, AssertionError) and "stride" in str(error)
        return answer | {"is_stride_assertion": is_about_strides}

    def finish(self) -> Json:
        try:
            for stage, code in self.steps:
                self.enter(stage)
                exec(compile(code, self.file, "exec"), self.names)
            for texts in self.expressions[len(self.comparisons) :]:
                self.comparisons.append(self.compare(*texts))
            answer: Json = {"verdict": "accept", "stage": "run"}
        except Exception as error:  # PyTorch has no one type for a refusal.
            answer = self.answer_to(error)
        return answer | {"comparisons": self.comparisons}

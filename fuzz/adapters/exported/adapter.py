"""adapter.py FOLDER SOURCE: does with a .pt2 what only Python can do.

It runs in the user's Python, and judges nothing. Each line of input is a request from
fuzz/source/source_adapter.cpp, and gets one line in answer. Tensors are files in the folder.
"""

import gc
import itertools
import json
import logging
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import eager
import errors
import torch
import variants
from rounding import Noise
from torch import Tensor

Json = dict[str, Any]


class Adapter:
    def __init__(self, folder: Path, source: Path) -> None:
        self.folder = folder
        self.source = source
        self.numbers = itertools.count()

    def put(self, tensor: Tensor) -> Json:
        name = f"result-pytorch-{next(self.numbers)}"
        packed = tensor.detach().resolve_conj().reshape(-1)
        packed = packed.clone(memory_format=torch.contiguous_format).view(torch.uint8)
        (self.folder / name).write_bytes(packed.numpy().data)
        dtype = str(tensor.dtype).removeprefix("torch.")
        return {"file": name, "sizes": list(tensor.shape), "dtype": dtype}

    def get(self, entry: Json) -> Tensor:
        tensor = torch.empty(entry["sizes"], dtype=getattr(torch, entry["dtype"]))
        with (self.folder / entry["file"]).open("rb") as file:
            file.readinto(tensor.view(-1).view(torch.uint8).numpy().data)
        return tensor

    def load(self, operators: list[str], modules: list[str]) -> Json:
        variants.register_operators(operators, modules)
        self.program = variants.load(self.source)
        examples = [x for x in eager.examples_of(self.program) if isinstance(x, Tensor)]
        return {
            "version": torch.__version__.partition("+")[0],
            "examples": list(map(self.put, examples)),
            "nonzero_buffers": [name for name, x in self.program.named_buffers() if x.any()],
        }

    def run(self, calls: list[list[Json]], variant: Json, compiler: str, noise: Json) -> Json:
        """Makes the calls in order, from the saved state."""
        chosen = variants.Variant(**variant)
        run: eager.Run
        if compiler:
            run = eager.CompiledRun(variants.edit(variants.load(self.source), chosen)[0], compiler)
        else:
            run = eager.InterpretedRun(self.program, chosen, Noise(**noise))
        answers: list[Json] = []
        for call in calls:
            try:
                outputs = run.call(list(map(self.get, call)), chosen.row_major)
            except Exception as error:  # PyTorch has no one type for a refusal.
                answers.append(json_of(error))
                continue
            state = {name: self.put(buffer) for name, buffer in run.changed_state().items()}
            outputs_json = list(map(self.put, outputs))
            answers.append({"outputs": outputs_json, "state": state, "branches": run.branches})
        return {"calls": answers}

    def export(self, variant: Json, backend: str, file: str) -> Json:
        import lowering  # Importing ExecuTorch takes seconds, and a right model never needs it.

        program, names = variants.edit(variants.load(self.source), variants.Variant(**variant))
        (self.folder / file).write_bytes(lowering.lower(program, names, backend))
        return {}

    def configs(self, node: str) -> Json:
        import lowering

        (found,) = (each for each in self.program.graph.nodes if each.name == node)
        return {"configs": lowering.configs_for(found)}


def json_of(error: BaseException) -> Json:
    """Says whose fault the error is, where that is known."""
    if isinstance(error, variants.LoadError):
        return {"error": str(error), "fault": error.fault}
    is_missing = isinstance(errors.innermost(error), ImportError) or errors.lacks_compiler(error)
    return {"error": errors.line_of(error), "fault": "python" if is_missing else ""}


def main() -> None:
    # Libraries print to stdout, so the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_grad_enabled(False)
    gc.set_threshold(100_000)  # An export makes millions of objects, and frees few.
    sys.path.append(os.getcwd())
    adapter = Adapter(Path(sys.argv[1]), Path(sys.argv[2]))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = getattr(adapter, request.pop("do"))(**request)
        except Exception as error:
            answer = json_of(error)
        print("\nanswer", json.dumps(answer), file=answers, flush=True)
    os._exit(0)  # Unloading PyTorch takes a second.


main()

"""`layoutcheck check --source`, for an export script."""

import copy
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from layoutcheck._errors import CannotCheckError, LayoutError


def _save_source(exported_program: Any, file: Path) -> None:
    import torch
    from torch.utils._pytree import tree_leaves

    # The check loads only tensors, so the classes that held the example inputs are left out.
    flat = copy.copy(exported_program)
    if flat.example_inputs:
        flat._example_inputs = (tuple(tree_leaves(flat.example_inputs)), {})
    try:
        torch.export.save(flat, file)
    except (NotImplementedError, RuntimeError) as error:
        raise CannotCheckError(f"PyTorch cannot save the exported program: {error}") from error


def _save_program(pte: Any, folder: Path) -> list[str]:
    """Gives the arguments of `check` that name it."""
    if isinstance(pte, str | os.PathLike):
        return [os.path.abspath(pte)]
    file = folder / "model.pte"
    if isinstance(pte, bytes | bytearray | memoryview):
        file.write_bytes(pte)
    elif hasattr(pte, "write_tensor_data_to_file"):
        file.write_bytes(pte.buffer)
        pte.write_tensor_data_to_file(folder)
    else:
        raise TypeError(
            f"pte is a {type(pte).__name__}: pass a path, bytes, or what to_executorch() returns"
        )
    return [str(file), *(f"--data={data}" for data in folder.glob("*.ptd"))]


def assert_export_matches(exported_program: Any, pte: Any) -> None:
    """Runs a model in ExecuTorch, and compares it with PyTorch's run of what it was made from.

    `exported_program` is from `torch.export.export`. `pte` is a path, bytes, or what
    `to_executorch()` returns. Raises `LayoutError`, with the line to change and a fix, if they
    differ, and `CannotCheckError` if that could not be decided.
    """
    __tracebackhide__ = True
    command = shutil.which("layoutcheck", path=sysconfig.get_path("scripts")) or shutil.which(
        "layoutcheck"
    )
    if command is None:
        raise CannotCheckError("the layoutcheck command, which runs the model, is not on PATH")
    if not hasattr(exported_program, "graph_signature"):
        raise TypeError(
            f"exported_program is a {type(exported_program).__name__}: "
            "pass what torch.export.export returns"
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = _save_program(pte, folder)
        _save_source(exported_program, folder / "model.pt2")
        done = subprocess.run(
            [
                command,
                "check",
                *program,
                f"--source={folder}/model.pt2",
                "--python",
                sys.executable,
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    report = done.stdout.replace(name + os.sep, "").rstrip()
    if done.returncode == 1:
        raise LayoutError("the model does not compute what PyTorch does\n" + report)
    if done.returncode != 0:
        raise CannotCheckError(report)

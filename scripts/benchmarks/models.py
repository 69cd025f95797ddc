"""models.py FOLDER: prints the time and peak memory of `check` on two large models."""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path


def export_both(folder: Path) -> None:
    import torch
    from export import Variant, export, truth_of

    torch.set_num_threads(1)
    truth_of(Variant("resnet50", channels_last=True, xnnpack=False), folder)
    if not (folder / "2-gib.pte").exists():
        head = [torch.nn.Conv2d(3, 8, 3, padding=1), torch.nn.Flatten()]
        model = torch.nn.Sequential(*head, *(torch.nn.Linear(8192, 8192) for _ in range(8)))
        image = torch.randn(1, 3, 32, 32).to(memory_format=torch.channels_last)
        export(Variant("conv", True, False), model.eval(), (image,), folder / "2-gib.pte")


def row(what: str, file: Path, *flags: str) -> None:
    start = time.perf_counter()
    run = subprocess.Popen(["layoutcheck", "check", file, *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    seconds, mib = time.perf_counter() - start, usage.ru_maxrss / 1024
    print(f"| {what} | {seconds:.1f} | {mib:.0f} | {run.returncode} |", flush=True)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    # A child's peak counts that of its parent, so this process stays small.
    exporter = multiprocessing.get_context("fork").Process(target=export_both, args=(folder,))
    exporter.start()
    exporter.join()
    print("| `check` | seconds | peak MiB of a process | status |\n|---|--:|--:|--:|")
    resnet = folder / "resnet50.channels-last.portable.pte"
    row("ResNet-50, channels-last, 224x224, `--no-run`", resnet, "--no-run")
    row("2 GiB of weights, `--no-run`", folder / "2-gib.pte", "--no-run")


main()

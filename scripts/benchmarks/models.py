"""models.py FOLDER: prints the time and peak memory of `check` on large models."""

import multiprocessing
import subprocess
import sys
import time
from pathlib import Path


def export_both(folder: Path) -> None:
    import torch
    from export import Variant, export, truth_of

    torch.set_num_threads(1)
    truth_of(Variant("resnet50", channels_last=True, xnnpack=False), folder)
    for name in ("resnet-50", "efficientformerv2-s0"):
        truth_of(Variant(name), folder)
    if not (folder / "2-gib.pte").exists():
        head = [torch.nn.Conv2d(3, 8, 3, padding=1), torch.nn.Flatten()]
        model = torch.nn.Sequential(*head, *(torch.nn.Linear(8192, 8192) for _ in range(8)))
        image = torch.randn(1, 3, 32, 32).to(memory_format=torch.channels_last)
        export(Variant("conv", True, False), model.eval(), (image,), folder / "2-gib.pte")


def resident_kib(pid: int) -> int:
    """Of a process and all that it has started. A page that they share counts once."""
    try:
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (OSError, IndexError):  # It has just ended.
        return 0
    return own + sum(resident_kib(int(child)) for child in children)


def row(what: str, *command: str | Path) -> None:
    start, peak = time.perf_counter(), 0
    run = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while run.poll() is None:
        peak = max(peak, resident_kib(run.pid))
        time.sleep(0.05)
    print(
        f"| {what} | {time.perf_counter() - start:.1f} | {peak // 1024} | {run.returncode} |",
        flush=True,
    )


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    exporter = multiprocessing.get_context("fork").Process(target=export_both, args=(folder,))
    exporter.start()
    exporter.join()
    check = ["layoutcheck", "check", f"--python={sys.executable}"]
    peer: list[str | Path] = [sys.executable, Path(__file__).with_name("model_peers.py")]
    resnet, former = (
        [folder / f"{name}.real.float32.{suffix}" for suffix in ("pte", "pt2")]
        for name in ("resnet-50", "efficientformerv2-s0")
    )
    print("| work | seconds | peak MiB, all processes | status |\n|---|--:|--:|--:|")
    row("ResNet-50: `check --source`", *check, resnet[0], "--source", resnet[1])
    row("ResNet-50: a script that runs both sides once", *peer, "compare", *resnet)
    with_source: list[str | Path] = [*check, former[0], "--source", former[1]]
    row("EfficientFormerV2: `check --source --no-fix`", *with_source, "--no-fix")
    row("EfficientFormerV2: `check --source`", *with_source)
    row("EfficientFormerV2: a script that exports it once", *peer, "export", *former)
    row("EfficientFormerV2: `calculate_numeric_gap`", *peer, "gap", *former)
    portable = folder / "resnet50.channels-last.portable.pte"
    row("ResNet-50, channels-last, no delegate: `check --no-run`", *check, portable, "--no-run")
    row("2 GiB of weights: `check --no-run`", *check, folder / "2-gib.pte", "--no-run")


main()

"""What `scripts/gpu-test` builds and runs."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from steps import Report, Step

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
COMPILER = os.environ.get("CXX", "g++")
VERSIONS = """import torch, triton
print("torch", torch.__version__, "and Triton", triton.__version__)
if torch.cuda.is_available(): print(torch.cuda.get_device_properties(0))"""


def build_steps(deps: Path, build: Path, has_gpu: bool) -> list[Step]:
    settings = {
        "CMAKE_CXX_COMPILER": COMPILER,
        "CMAKE_CXX_FLAGS_RELEASE": "-O1 -DNDEBUG",
        "CMAKE_PREFIX_PATH": deps,
        "CMAKE_UNITY_BUILD": "ON",
        "LAYOUTCHECK_GENERATED_DIR": deps / "generated",
        # The default is PTX for an old GPU, which a driver older than the toolkit cannot compile.
        "LAYOUTCHECK_NVCC_FLAGS": "-arch=native" if has_gpu else "",
    }
    defines = (f"-D{name}={value}" for name, value in settings.items())
    targets = ["--target", "layoutcheck", "cuda_device_test"]
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--upgrade"]
    places = [f"--find-links={deps}/wheels", f"--target={build}/package"]
    pip += [
        f"--config-settings=cmake.{each}"
        for each in ("define.LAYOUTCHECK_TOOL=OFF", "version=>=3.25")
    ]
    return [
        *([Step("driver", ["nvidia-smi"])] if has_gpu else []),
        Step("nvcc", ["nvcc", "--version"]),
        Step("torch", [sys.executable, "-c", VERSIONS]),
        Step("configure", ["cmake", "-S", ROOT, "-B", build, *defines]),
        Step("build", ["cmake", "--build", build, f"-j{CORES}", *targets], seconds=None),
        Step("build the Python package", [*pip, *places, ROOT], {"CXX": COMPILER}, seconds=None),
    ]


def sanitizer_step(program: str | Path) -> Step:
    """LibTorch caches its memory until exit, so leaks are left to the allocator's own count."""
    command = ["compute-sanitizer", "--tool", "memcheck", "--error-exitcode", "1", program]
    return Step(
        "round trips under compute-sanitizer",
        [*command, "roundtrip", "--seed=1", "--cases=500"],
        left_out_if="Device not supported",
    )


def test_steps(deps: Path, build: Path, has_gpu: bool) -> list[Step]:
    import torch

    program = build / "bin/layoutcheck"
    device = "cuda" if has_gpu else "cpu"
    trips: list[str | Path] = [program, "roundtrip", f"--device={'cuda' if has_gpu else 'sim'}"]
    fuzz: list[str | Path] = [program, "fuzz", f"--device={device}"]
    corpus = sorted(path for path in ROOT.glob("corpus/*") if path.name != "known")
    aoti = f"--target=aoti:{torch.__path__[0]}/lib/libtorch_{device}.so"
    slimtensor = ["--target=slimtensor", f"--known={ROOT}/corpus/known/slimtensor"]
    unittest = [sys.executable, "-B", "-m", "unittest"]
    package = {
        "PYTHONPATH": f"{build}/package:{ROOT}/tool/python/tests",
        "LAYOUTCHECK_TEST_DEVICE": device,
        "OMP_NUM_THREADS": "1",
    }
    # Each job opens a context of its own on the GPU.
    calls = ["--target=libtorch", "--ops=call", "--time=120s", f"--jobs={min(CORES, 4)}"]
    steps = [
        Step("operator calls", [*fuzz, *calls]),
        Step("round trips", [*trips, "--time=30s"]),
        Step("round trips of the corpus", [*trips, *corpus]),
        Step(
            "SlimTensor",
            [*fuzz, *slimtensor, "--time=30s", "--jobs=1"],
            {"LAYOUTCHECK_EXECUTORCH": f"{deps}/executorch"},
        ),
        Step("LibTorch's AOTInductor interface", [*fuzz, aoti, "--time=30s", "--jobs=1"]),
        Step("the Python package", [*unittest, "test_package"], package),
        Step("a Triton kernel", [*unittest, "test_triton"], package),
    ]
    allocator = Step("the allocator", [build / "bin/cuda_device_test"])
    return [*steps, allocator, sanitizer_step(program)] if has_gpu else steps


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/gpu-test")
    parser.add_argument("deps", type=Path)
    parser.add_argument("report", type=Path, nargs="?")
    parser.add_argument("--no-gpu", dest="has_gpu", action="store_false")
    options = parser.parse_args()
    if not (options.deps / "wheels").is_dir():
        parser.error(f"{options.deps} was not made by `scripts/gpu-test --pack`")
    build = Path(os.environ.get("BUILD_DIR", ROOT / "build/gpu")).resolve()
    build.mkdir(parents=True, exist_ok=True)
    heading = "# Tests on a GPU" if options.has_gpu else "# A rehearsal: nothing ran on a GPU"
    try:
        report = Report(options.report or build / "report.md", heading)
    except OSError as error:
        parser.error(f"the report cannot be written: {error}")
    setup = options.deps.resolve(), build, options.has_gpu
    if not all(map(report.run, build_steps(*setup))):
        report.finish()
        return 3
    with ThreadPoolExecutor(max(CORES // 2, 2)) as pool:
        list(pool.map(report.run, test_steps(*setup)))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())

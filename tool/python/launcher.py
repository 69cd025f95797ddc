#!python
"""The `layoutcheck` command of a wheel. It runs the program on this environment's libraries."""

import os
import signal
import sys
from importlib import metadata
from pathlib import Path

# The program calls their C++ interfaces, which change with every release. CMake fills these in.
BUILT_FOR = {"torch": "@torch_built_for@", "executorch": "@executorch_built_for@"}


def folder_of(package: str) -> Path:
    return Path(str(metadata.distribution(package).locate_file(package)))


def find_mismatch() -> str | None:
    for package, wanted in BUILT_FOR.items():
        try:
            found = metadata.version(package)
        except metadata.PackageNotFoundError:
            return f"no {package}"
        if found.partition("+")[0] != wanted:
            return f"{package} {found}"
    return None


def prepend(variable: str, path: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(path), os.environ.get(variable)]))


def main() -> None:
    if mismatch := find_mismatch():
        wanted = " ".join(f"{package}=={version}" for package, version in BUILT_FOR.items())
        print(
            f"layoutcheck: this environment has {mismatch}. Run `pip install {wanted}`, "
            "or install layoutcheck from its git URL to build it for other versions",
            file=sys.stderr,
        )
        sys.exit(3)
    own = folder_of("layoutcheck")
    # The program finds packages that lie beside its own.
    for folder in map(folder_of, BUILT_FOR):
        if folder.parent != own.parent:
            prepend("LD_LIBRARY_PATH", folder / "lib")
    # ATen looks for its CUDA half once, so that has to be there from the start. It loads slowly.
    words = {word.rpartition("=")[2].partition(":")[0] for word in sys.argv}
    cuda = folder_of("torch") / "lib/libtorch_cuda.so"
    if words >= {"libtorch", "cuda"} and cuda.exists():
        prepend("LD_PRELOAD", cuda)
    os.environ.setdefault("LAYOUTCHECK_PYTHON", sys.executable)
    os.environ.setdefault("LAYOUTCHECK_EXECUTORCH", str(folder_of("executorch")))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
        signal.signal(number, signal.SIG_DFL)
    os.execv(own / "program/bin/layoutcheck", sys.argv)


if __name__ == "__main__":
    main()

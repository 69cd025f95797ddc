"""Prints the rate of `check` and the cost of a first run, beside those of earlier releases."""

import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tables import ratio_and_aim

ROOT = Path(__file__).parents[2]
RELEASES = {"0.1.0": "f40cd6c", "0.2.0": "1e01c12"}
LINES = 1_000_000
ROUNDS = 3


def git(*arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", ROOT, *arguments])


def copy_release(folder: Path, commit: str) -> None:
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=git("archive", commit), check=True)


def copy_working_tree(folder: Path) -> None:
    for name in git("ls-files", "--cached", "--others", "--exclude-standard").decode().splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


def cpu_seconds_so_far() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def first_run(folder: Path) -> float:
    """The CPU time to install the tools, compile with an empty cache, and fuzz."""
    before = cpu_seconds_so_far()
    environment = os.environ | {"CCACHE_DIR": str(folder / "build/ccache")}
    subprocess.run(
        [folder / "scripts/run", "fuzz"], env=environment, capture_output=True, check=True
    )
    return cpu_seconds_so_far() - before


def seconds_to_check(program: Path, file: Path) -> float:
    start = time.perf_counter()
    run = subprocess.run([program, "check", file], stdout=subprocess.DEVNULL, check=False)
    assert run.returncode == 1, "some of the layouts are invalid"
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        root, file = Path(name), Path(name, "layouts.jsonl")
        copy_working_tree(root / "now")
        for version, commit in RELEASES.items():
            copy_release(root / version, commit)
        set_up = {version: first_run(root / version) for version in ("now", *RELEASES)}
        programs = [
            root / version / "build/release/bin/layoutcheck" for version in ("now", "0.1.0")
        ]
        # The release writes the input, so that a change to the generator cannot make it easier.
        generate = [programs[1], "gen", "--seed=1", f"--cases={LINES}", "--ops=validate"]
        file.write_bytes(subprocess.check_output(list(map(str, generate))))
        rounds = [[seconds_to_check(program, file) for program in programs] for _ in range(ROUNDS)]
    now, then = map(statistics.median, zip(*rounds))

    print("\n| measure | now | release | then | ratio | aim |\n|---|--:|---|--:|--:|--:|")
    print(
        f"| `check` on {LINES:,} JSON lines, lines a second | {LINES / now:,.0f} |",
        f"0.1.0 | {LINES / then:,.0f} |",
        ratio_and_aim(then / now, 1.5),
    )
    print(
        f"| the first `scripts/run fuzz`, CPU seconds | {set_up['now']:.0f} |",
        f"0.2.0 | {set_up['0.2.0']:.0f} |",
        ratio_and_aim(set_up["now"] / set_up["0.2.0"], 1.2, at_most=True),
    )


main()

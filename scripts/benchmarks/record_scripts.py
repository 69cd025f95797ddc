"""For `--import`: appends to scripts.jsonl the Python of each program that a run packs."""

import json
from pathlib import Path
from typing import Any

import workers

run_scripts = workers.Pool.run


def record(pool: Any, scripts: list[Any]) -> None:
    with Path("scripts.jsonl").open("a") as file:
        file.writelines(json.dumps(script) + "\n" for script in scripts if script["may_pack"])
    run_scripts(pool, scripts)


workers.Pool.run = record

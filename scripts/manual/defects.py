"""Prints docs/defects.md, from the cases in corpus/known and the causes in its causes.toml."""

import json
import math
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import Any

KNOWN = Path(__file__).resolve().parents[2] / "corpus/known"
LAYOUT_KEYS = {"dim_order": "in order", "strides": "with strides", "storage_offset": "at offset"}
Json = Any


def tensors_in(value: Json) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for entry in value:
            yield from tensors_in(entry)


def tensor_text(tensor: Json) -> str:
    layout = (f" {words} {tensor[key]}" for key, words in LAYOUT_KEYS.items() if key in tensor)
    return f"{tensor.get('dtype', 'float32')}{tensor['sizes']}{''.join(layout)}"


def call_text(call: Json) -> str:
    """One op or step of a tensor case."""
    skipped = ("name", "profile", "op", "then", "expect", "failure")
    arguments = (f"{key}={value}" for key, value in call.items() if key not in skipped)
    return f"{call['op']}({', '.join(arguments)})"


def program_text(program: Json) -> str:
    def inputs_text(inputs: Json) -> str:
        changed = (each or first for each, first in zip(inputs, program["inputs"]))
        shared = " in the same memory"
        return ", ".join(f"`{tensor_text(x)}`{shared * ('shares' in x)}" for x in changed)

    nodes = ", ".join(f"`{node['operator'].removeprefix('aten::')}`" for node in program["nodes"])
    text = f"{nodes} of {inputs_text(program['inputs'])}"
    if "second_call" in program:
        text += f", and then of {inputs_text(program['second_call'])}"
    return text + ", in int8" * ("quantize" in program) + ", and backward" * ("backward" in program)


@dataclass(frozen=True)
class Defect:
    file: Path
    case: Json

    @property
    def operator(self) -> str:
        return self.file.stem.partition("-")[0]

    def operators(self) -> set[str]:
        return {node["operator"] for node in self.case.get("nodes", [])} or {self.operator}

    def link(self, label: str) -> str:
        return f"[`{label}`](../corpus/known/{self.file.relative_to(KNOWN)})"

    def size(self) -> tuple[int, int, str]:
        """Orders cases from the smallest."""
        tensors = list(tensors_in([self.case.get("args"), self.case.get("out")]))
        elements = sum(math.prod(tensor["sizes"]) for tensor in tensors)
        return len(tensors), elements, self.file.name

    def summary(self) -> str:
        if self.case["op"] == "program":
            return program_text(self.case)
        if self.case["op"] != "call":
            return ", then ".join(
                f"`{call_text(call)}`" for call in (self.case, *self.case.get("then", []))
            )
        odd = {
            f"{role} `{tensor_text(tensor)}`": None
            for role, key in (("input", "args"), ("output", "out"))
            for tensor in tensors_in(self.case.get(key))
            if LAYOUT_KEYS.keys() & tensor.keys()
        }
        inputs = (f"`{tensor_text(tensor)}`" for tensor in tensors_in(self.case["args"]))
        return "; ".join(odd) or f"None. The inputs are {', '.join(inputs)}."


def take_matching(patterns: list[str], left: list[Defect]) -> list[Defect]:
    """Moves the defects that the patterns name out of `left`."""
    taken: list[Defect] = []
    for pattern in patterns:
        found = [defect for defect in left if fnmatchcase(defect.file.stem, pattern)]
        if not found:
            sys.exit(f"causes.toml: {pattern} matches no case that is left")
        taken += found
        left[:] = [defect for defect in left if defect not in found]
    return sorted(taken, key=lambda defect: (defect.operator, defect.file.name))


def table_of(defects: list[Defect]) -> Iterator[str]:
    if defects[0].case["op"] != "call":
        yield "| finding | smallest case |\n|---|---|"
        for defect in defects:
            yield f"| {defect.link(defect.file.stem)} | {defect.summary()} |"
        return
    yield "| operator | symptoms | not row-major in the smallest case |\n|---|---|---|"
    for operator, group in groupby(defects, lambda defect: defect.operator):
        cases = list(group)
        links = ", ".join(case.link(case.file.stem.partition("-")[2]) for case in cases)
        smallest = min(cases, key=Defect.size)
        yield f"| `{operator.removeprefix('aten.')}` | {links} | {smallest.summary()} |"


def section_of(software: Json, defects: list[Defect]) -> Iterator[str]:
    yield f"\n## {software['title']}\n\n{software['text'].strip()}"
    left = list(defects)
    for cause in software["cause"]:
        matching = take_matching(cause["cases"], left)
        yield f"\n### {cause['title']}\n\n{cause['text'].strip()}\n"
        if software.get("names_only"):
            yield ", ".join(each.link(each.operator.removeprefix("aten.")) for each in matching)
        else:
            yield from table_of(matching)
        if "reproduce" in software:
            smallest = min(matching, key=Defect.size).file
            command = software["reproduce"].format(
                file=smallest.relative_to(KNOWN.parents[1]), name=smallest.stem
            )
            yield f"\nTo reproduce one of them:\n\n```sh\n{command.strip()}\n```"
    if left:
        sys.exit(f"causes.toml gives no cause for {left[0].file}")


def main() -> None:
    page = tomllib.loads((KNOWN / "causes.toml").read_text())
    software = page["software"]
    if {each["folder"] for each in software} != {path.parent.name for path in KNOWN.glob("*/*")}:
        sys.exit("causes.toml must have one section for each folder of corpus/known")
    print("<!-- Written by scripts/manual/defects.py. Edit corpus/known/causes.toml instead. -->")
    print(page["introduction"])
    print("| software | causes | operators and calls | saved cases |\n|---|--:|--:|--:|")
    lines: list[str] = []
    for each in software:
        files = sorted((KNOWN / each["folder"]).glob("*.json"))
        defects = [Defect(file, json.loads(file.read_text())) for file in files]
        operators = len({name for defect in defects for name in defect.operators()})
        anchor = "".join(c for c in each["title"].lower() if c.isalnum() or c in " -")
        title = f"[{each['title']}](#{anchor.replace(' ', '-')})"
        own = sum(not cause.get("is_repeated") for cause in each["cause"])
        causes = "not counted" if each.get("names_only") else own
        print(f"| {title} | {causes} | {operators} | {len(defects)} |")
        lines += section_of(each, defects)
    print(*lines, "", page["ending"].strip(), sep="\n")


main()

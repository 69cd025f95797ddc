"""Prints docs/defects.md, from the cases in corpus/known and the causes in its causes.toml."""

import json
import math
import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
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
    bits = "".join(f", {key}" for key in ("conjugate", "negative") if key in tensor)
    words = sorted({each for each in tensor.get("elements", []) if isinstance(each, str)})
    values = f" holding {' and '.join(words)}" if words else ""
    return f"{tensor.get('dtype', 'float32')}{tensor['sizes']}{''.join(layout)}{bits}{values}"


def name_of(operator: str) -> str:
    """Without its namespace, its overload, or the mark of an in-place form."""
    return re.sub(r"(?<!_)_$", "", operator.rpartition(":")[2].partition(".")[0])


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
    library: str

    def matches(self, pattern: str) -> bool:
        return fnmatchcase(
            f"{self.library}/{self.file.stem}", pattern if "/" in pattern else f"*/{pattern}"
        )

    @property
    def operator(self) -> str:
        return self.file.stem.partition("-")[0]

    def operators(self) -> set[str]:
        return {name_of(node["operator"]) for node in self.case.get("nodes", [])} or {
            name_of(self.case.get("operator", self.operator))
        }

    def link(self, label: str) -> str:
        return f"[{label}](../corpus/known/{self.file.relative_to(KNOWN)})"

    def size(self) -> tuple[bool, int, int, str]:
        """Orders cases from the smallest, and those of a release first."""
        tensors = list(tensors_in([self.case.get("args"), self.case.get("out")]))
        elements = sum(math.prod(tensor["sizes"]) for tensor in tensors)
        return self.library == "portable", len(tensors), elements, self.file.name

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
            if {*LAYOUT_KEYS, "conjugate", "negative"} & tensor.keys()
        }
        inputs = (f"`{tensor_text(tensor)}`" for tensor in tensors_in(self.case["args"]))
        name = self.case["operator"].rpartition(":")[2]
        return f"`{name}` with {' and '.join(odd) or ', '.join(inputs)}"


def take_matching(patterns: list[str], left: list[Defect]) -> list[Defect]:
    """Moves the defects that the patterns name out of `left`."""
    taken: list[Defect] = []
    for pattern in patterns:
        found = [defect for defect in left if defect.matches(pattern)]
        if not found:
            sys.exit(f"causes.toml: {pattern} matches no case that is left")
        taken += found
        left[:] = [defect for defect in left if defect not in found]
    return sorted(taken, key=lambda defect: (defect.operator, defect.file.name))


def item_of(cause: Json, defects: list[Defect]) -> str:
    pattern = cause.get("example", cause["cases"][0])
    example = min((each for each in defects if each.matches(pattern)), key=Defect.size)
    text = f"- **{cause['title']}.** {cause.get('text', '')} {cause.get('newest', '')}"
    lines = [" ".join(text.split()), f"  {example.link('Example')}: {example.summary()}."]
    libraries: dict[str, set[str]] = {}
    for each in defects:
        for name in each.operators():
            libraries.setdefault(name, set()).add(each.library)
    groups: dict[str, list[str]] = {}
    for name, found in sorted(libraries.items()):
        label = (
            "Both libraries"
            if len(found) > 1
            else f"Only {min(found)}"
            if example.library
            else "Operators"
        )
        groups.setdefault(label, []).append(f"`{name}`")
    if example.library or (example.case["op"] == "call" and len(libraries) > 1):
        lines.append(
            "  "
            + " ".join(f"{label}: {', '.join(names)}." for label, names in sorted(groups.items()))
        )
    return "\n".join(lines)


def section_of(software: Json, defects: list[Defect]) -> Iterator[str]:
    yield f"\n## {software['title']}\n\n{software['text'].strip()}"
    if "reproduce" in software:
        yield f"\n```sh\n{software['reproduce'].strip()}\n```"
    left = list(defects)
    for position, cause in enumerate(software["cause"]):
        if "heading" in cause:
            yield f"\n### {cause['heading']}\n"
        elif position == 0:
            yield ""
        yield item_of(cause, take_matching(cause["cases"], left))
    if left:
        sys.exit(f"causes.toml gives no cause for {left[0].file}")


def main() -> None:
    page = tomllib.loads((KNOWN / "causes.toml").read_text())
    software = page["software"]
    folders = [each.get("libraries") or {"": each["folder"]} for each in software]
    if {name for each in folders for name in each.values()} != {
        path.parent.name for path in KNOWN.glob("*/*")
    }:
        sys.exit("causes.toml must have one section for each folder of corpus/known")
    print("<!-- Written by scripts/manual/defects.py. Edit corpus/known/causes.toml instead. -->")
    print(page["introduction"])
    print("| software | causes | operators, by name |\n|---|--:|--:|")
    lines: list[str] = []
    for each, by_library in zip(software, folders):
        defects = [
            Defect(file, json.loads(file.read_text()), library)
            for library, folder in by_library.items()
            for file in sorted((KNOWN / folder).glob("*.json"))
        ]
        left = list(defects)
        taken = [(cause, take_matching(cause["cases"], left)) for cause in each["cause"]]
        anchor = "".join(c for c in each["title"].lower() if c.isalnum() or c in " -")
        for library in by_library:
            own = {defect.file for defect in defects if defect.library == library}
            names = {
                name for defect in defects if defect.file in own for name in defect.operators()
            }
            causes = sum(
                cause.get("is_counted", True) and any(defect.file in own for defect in found)
                for cause, found in taken
            )
            title = f"[{each['title']}](#{anchor.replace(' ', '-')})" + f", {library}" * bool(
                library
            )
            print(f"| {title} | {each.get('causes', '{}').format(causes)} | {len(names)} |")
        lines += section_of(each, defects)
    print(*lines, "", page["ending"].strip(), sep="\n")


main()

"""The reference pages' examples, and the schema. Needs torch, numpy and jsonschema."""

import json
import re
import sys
from pathlib import Path

import jsonschema
from support import (
    ROOT,
    TESTDATA,
    CommandTest,
    blocks,
    compiled_output,
    json_lines,
    output_of,
    pattern_of,
)

REFERENCE = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors_of(page):
    """As GitHub names them."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Examples(CommandTest):
    def test_each_console_example_prints_what_it_shows(self):
        Path("model.pte").symlink_to(TESTDATA / "models/row-major.pte")
        for name in ("flatten.pte", "conv-softmax-last.pte"):
            Path(name).symlink_to(TESTDATA / "models" / name)
        Path("fuzz").symlink_to(ROOT / "fuzz")
        # That page needs ExecuTorch, and test_programs.py follows it.
        pages = [page for page in REFERENCE if page.name != "programs.md"]
        self.assertGreater(sum(map(self.follow, pages)), 10)

    def test_the_generated_files_are_what_their_scripts_print(self):
        for script, file in (("defects.py", "defects.md"), ("figure.py", "layouts.svg")):
            printed = output_of([sys.executable, ROOT / "scripts/manual" / script])
            self.assertEqual(printed, (ROOT / "docs" / file).read_text())

    def test_each_snippet_prints_a_case_of_a_transposed_matrix(self):
        printouts, *snippets = blocks(ROOT / "docs/checking.md", "python")
        printed = [output_of([sys.executable, "-c", snippet]) for snippet in snippets]
        (cpp,) = blocks(ROOT / "docs/checking.md", "cpp")
        results = self.results("check", "-", stdin="".join(printed) + compiled_output(cpp))
        self.assertEqual([result["outcome"]["strides"] for result in results], [[1, 3]] * 3)
        given = "import numpy, torch; t = torch.zeros(2, 3).T; a = numpy.zeros((2, 3)).T\n"
        for printout in output_of([sys.executable, "-c", given + printouts]).splitlines():
            (result,) = self.results("check", "-", stdin=printout)
            self.assertEqual(result["outcome"]["strides"], [1, 3])

    def test_the_python_pages_examples_fail_and_pass_as_it_says(self):
        page = ROOT / "docs/python.md"
        failing, *passing = blocks(page, "python")
        (shown,) = blocks(page, "text")
        self.assertRegex(output_of([sys.executable, "-c", failing]), f"(?s){pattern_of(shown)}")
        program = failing.rsplit("\n", 2)[0] + "".join(passing)
        self.assertNotIn("Traceback", output_of([sys.executable, "-c", program]))
        self.assertIn("python::scale", self.call("check", "scale.json", status=3).stdout)

    def test_the_target_of_one_function_answers(self):
        Path("target.py").write_text(*blocks(ROOT / "docs/targets.md", "python"))
        case = {"op": "view", "sizes": [2, 3], "strides": [4, 1], "profile": "pytorch"}
        case["then"] = [{"op": "permute", "axes": [1, 0]}]
        target = ["--target=python3 target.py", "--min-compared=digest=100%"]
        self.call("replay", "-", *target, stdin=json.dumps(case))

    def test_the_library_example_prints_what_the_page_shows(self):
        page = ROOT / "docs/library.md"
        self.assertEqual(list(map(compiled_output, blocks(page, "cpp"))), blocks(page, "text"))

    def test_the_cpp_lines_of_a_finding_compile_and_give_its_verdict(self):
        cases = self.lines("gen", "--seed=1", "--cases=150")
        outcomes = self.lines("serve", stdin=json_lines(cases))
        # What `serve` hashed is small enough to run for real. A wrong `expect` makes it a finding.
        small = [c for c, o in zip(cases, outcomes) if "digest" in o or c["op"] == "validate"]
        wrong = json_lines({**case, "expect": {"numel": -1}} for case in small)
        report = self.call("replay", "-", "--verbose", stdin=wrong, status=1).stdout
        source = '#include <cstdio>\n#include "layoutcheck/tensor.h"\n'
        source += "using namespace layoutcheck;\nint main() {"
        for lines in re.findall(r"(?s)  C\+\+ +(.*?)\n\n", report):
            last = re.findall(r"auto (\w+)", lines)[-1]
            source += f'{{ {lines}\nputs({last} ? "accept" : "reject"); }}\n'
        verdicts = re.findall(r'outcome +\{"verdict":"(\w+)"', report)
        self.assertGreater(len(verdicts), 50)
        self.assertEqual(compiled_output(source + "}").split(), verdicts)

    def test_each_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https:)([^)]+)", page.read_text()):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {link}")
                self.assertTrue(not anchor or anchor in anchors_of(target), f"{page.name}: {link}")


class Schema(CommandTest):
    schema = json.loads((ROOT / "core/formats/case.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema)

    def test_the_file_is_what_the_program_prints(self):
        self.assertEqual(json.loads(self.call("schema").stdout), self.schema)

    def test_it_takes_the_corpus_and_generated_cases(self):
        self.validator.check_schema(self.schema)
        self.validator.validate(self.lines("gen", "--seed=1", "--cases=1000"))
        for target in ("--target=xnnpack", "--target=inductor"):
            self.validator.validate(self.lines("gen", "--seed=1", "--cases=40", target))
        for file in (ROOT / "corpus").rglob("*.json*"):
            self.validator.validate([json.loads(line) for line in file.read_text().splitlines()])

    def test_it_refuses_what_the_reader_does(self):
        for case in (
            {},
            {"sizes": [1.5]},
            {"sizes": [1], "stirdes": [1]},
            {"sizes": [1], "then": [{"op": "clone"}]},
            {"sizes": [1], "op": "empty", "dim_order": [0]},
            {"sizes": [1], "op": "empty", "then": [{"op": "resize"}]},
        ):
            self.assertFalse(self.validator.is_valid(case), case)
            self.call("check", "-", stdin=json.dumps(case), status=2)

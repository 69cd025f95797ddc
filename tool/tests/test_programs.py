"""Programs and fake tensors, through the real backends. Needs torch and executorch.

`scripts/test executorch` runs this. The bugs that it looks for are planted.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from support import ROOT, CommandTest, json_lines

os.environ["LAYOUTCHECK_PYTHON"] = sys.executable
PLANTED = "--import=planted_passes"
FLIP = {
    "op": "program",
    "inputs": [{"sizes": [2, 3], "dim_order": [1, 0]}],
    "nodes": [{"operator": "aten::flip", "args": [{"value": 0}, [0]]}],
    "outputs": [1],
}


def planting(name):
    return mock.patch.dict(os.environ, PLANTED_PASS=name)


def status_of(reproducer, *first_lines):
    code = "\n".join([*first_lines, Path(reproducer).read_text()])
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode


class Compilers(CommandTest):
    def test_a_planted_pass_is_one_small_finding_with_a_reproducer_and_is_then_known(self):
        run = ["fuzz", "--target=aot-eager", "--operators=flip,tanh,mul.Tensor", PLANTED]
        run += ["--seed=1", "--cases=40"]
        with planting("flip_counts_dims_in_memory"):
            first = self.summary(
                *run, "--findings=found", "--report=markdown=r.md", "--report=text=r.txt", status=1
            )
            again = self.summary(*run, "--known=found")
            (finding,) = (f for f in first["findings"] if "flip+permuted" in f["signature"])
            reproducer = Path(finding["file"]).with_suffix(".py")
            self.assertEqual(status_of(reproducer, "import planted_passes"), 1)
        self.assertEqual(status_of(reproducer), 0)
        self.assertLessEqual(len(first["findings"]), 3)
        self.assertEqual(len(again["known"]), len(first["findings"]))
        self.assertEqual(len(finding["case"]["nodes"]), 1)
        self.assertIs(finding["layout"], True)
        self.assertRegex(Path("r.md").read_text(), r'(?s)```mermaid.*flip"]:::wrong.* permuted"')
        self.assertLessEqual(len(Path("r.txt").read_text().splitlines()), 25)
        self.assertLessEqual(len(reproducer.read_text().splitlines()), 15)

    def test_a_refusal_is_counted_and_fails_only_against_a_baseline(self):
        Path("known").mkdir()
        Path("known/passing.jsonl").write_text(json_lines([FLIP | {"passes": True}]))
        run = ["fuzz", "--target=aot-eager", "--operators=flip,cumsum,roll", "--seed=1"]
        run += ["--cases=16", "--min-compared=5%"]
        with planting("_refuses"):
            (refusal,) = self.summary(*run, PLANTED)["refusals"]
            self.assertIn("flip", self.summary(*run[:-1], PLANTED, status=3)["error"])
            (finding,) = self.summary(*run, PLANTED, "--known=known", status=1)["findings"]
        self.assertEqual(refusal["stage"], "compile")
        self.assertIn("no flips here", refusal["cause"])
        self.assertTrue(finding["signature"].endswith("-refuses-regression"))

    def test_a_crash_in_a_pack_costs_only_its_own_program(self):
        other = FLIP | {"nodes": [{"operator": "aten::neg", "args": [{"value": 0}]}]}
        cases = json_lines(case | {"passes": True} for case in (other, FLIP, other, other))
        with planting("_aborts"):
            run = ["replay", "-", "--target=aot-eager", "--jobs=1", PLANTED]
            summary = self.summary(*run, stdin=cases, status=1)
        self.assertEqual(summary["accepted"], 3)
        self.assertEqual([f["signature"] for f in summary["findings"]], ["program+flip-crash"])

    def test_a_compiler_that_is_turned_off_is_no_pass(self):
        with mock.patch.dict(os.environ, TORCHDYNAMO_DISABLE="1"):
            done = self.call("fuzz", "--target=aot-eager", "--cases=4", status=3)
        self.assertIn("turned off", done.stderr)

    def test_a_stride_assertion_is_a_finding(self):
        with planting("_asserts_other_strides"):
            run = ["replay", "-", "--target=aot-eager", PLANTED]
            (finding,) = self.summary(*run, stdin=json.dumps(FLIP), status=1)["findings"]
        self.assertTrue(finding["signature"].endswith("-wrong-layout"))

    def test_inductors_kernels_are_built_together_and_a_planted_pass_shows(self):
        run = ["fuzz", "--target=inductor", "--seed=1", "--cases=16", PLANTED]
        with planting("flip_counts_dims_in_memory"):
            summary = self.summary(*run, "--operators=tanh,mul.Tensor,sum.dim_IntList,conv2d")
            run = ["check", "-", "--target=inductor", PLANTED]
            result = self.summary(*run, stdin=json.dumps(FLIP), status=1)
        self.assertGreaterEqual(summary["accepted"], 15)
        self.assertEqual(result["result"], "wrong")


class Exporters(CommandTest):
    def test_a_short_run_of_each_has_only_known_findings(self):
        for target in ("executorch", "xnnpack"):
            Path(target).mkdir()
            for file in (ROOT / f"corpus/known/{target}-programs").glob("program+permuted-*.json"):
                Path(target, file.name).symlink_to(file)
            run = ["fuzz", "--ops=program", f"--target={target}", f"--known={target}", "--seed=1"]
            summary = self.summary(*run, "--cases=16", "--operators=conv2d,linear,relu")
            self.assertGreaterEqual(summary["compared"]["call_results"], 8)

    def test_a_planted_pass_of_the_exporter_is_found(self):
        Path("planted.py").write_text(
            "import torch\n"
            "export = torch.export.export\n"
            "def unflipped(*args, **kwargs):\n"
            "    program = export(*args, **kwargs)\n"
            "    for node in program.graph.nodes:\n"
            "        if node.target is torch.ops.aten.flip.default:\n"
            "            node.update_arg(1, [1])\n"
            "    program.graph_module.recompile()\n"
            "    return program\n"
            "torch.export.export = unflipped\n"
        )
        case = json.dumps(FLIP | {"inputs": [{"sizes": [2, 3]}]})
        run = ["replay", "-", "--target=executorch", "--import=planted", "--findings=found"]
        (finding,) = self.summary(*run, stdin=case, status=1)["findings"]
        self.assertIs(finding["layout"], False)
        self.assertEqual(status_of(Path(finding["file"]).with_suffix(".py"), "import planted"), 1)


class FakeTensors(CommandTest):
    def test_a_fake_function_that_forgets_the_layout_is_found(self):
        Path("mine.txt").write_text(
            "mine::twice(Tensor x) -> Tensor\nmine::half(Tensor x) -> Tensor\n"
        )
        Path("mine.py").write_text(
            "import torch\n"
            "fakes = {'twice': lambda x: x.new_empty(x.shape), 'half': torch.empty_like}\n"
            "for name, fake in fakes.items():\n"
            "    torch.library.define(f'mine::{name}', '(Tensor x) -> Tensor')\n"
            "    torch.library.impl(f'mine::{name}', 'cpu', lambda x: x.clone())\n"
            "    torch.library.register_fake(f'mine::{name}', fake)\n"
        )
        run = ["fuzz", "--target=fake", "--schemas=mine.txt", "--import=mine", "--seed=1"]
        summary = self.summary(*run, "--operators=mine::*,flip", "--findings=found", status=1)
        (finding,) = summary["findings"]
        self.assertEqual(finding["signature"], "mine.twice-wrong-layout")
        self.assertEqual(status_of("found/mine.twice-wrong-layout.py", "import mine"), 1)


class Manual(CommandTest):
    def test_the_page_prints_what_it_shows(self):
        self.assertGreater(self.follow(ROOT / "docs/programs.md"), 0)

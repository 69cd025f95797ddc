"""What a person reads: short text, the place of each case, and graphs in Markdown."""

import json
from pathlib import Path

from support import MODELS, CommandTest, faulty, json_lines, python_command

RUN = ["fuzz", "--seed=1", "--cases=20000"]
CALLS = ["fuzz", "--seed=1", "--cases=3000", "--target=libtorch", "--operators=aten::neg.out"]


class Length(CommandTest):
    def assert_short(self, most, *arguments, **options):
        text = self.call(*arguments, **options).stdout
        self.assertLessEqual(len(text.splitlines()), most, text)
        self.assertNotRegex(text, r"tie-rejected|earlier_digests|\breject\b")
        return text

    def test_a_clean_run_has_at_most_12_lines(self):
        for arguments in (RUN, CALLS, ["replay"], ["roundtrip", "--device=sim", "--cases=200"]):
            self.assert_short(12, *arguments)
        cases = json_lines({"sizes": [size]} for size in range(100))
        self.assertIn("100 passed", self.assert_short(12, "check", "-", stdin=cases))
        self.assertEqual(self.call("check", "-", "--verbose", stdin=cases).stdout.count("\n"), 101)

    def test_verbose_and_json_keep_the_counters(self):
        self.assertRegex(self.call(*RUN, "--verbose").stdout, r"(?s)earlier_digests.*tie-rejected")
        self.assertGreater(self.summary(*RUN)["hazards"]["tie-rejected"], 0)

    def test_one_finding_has_at_most_25_lines(self):
        self.assertIn("replay", self.assert_short(25, *RUN, "--target=legacy", status=1))
        Path("noisy.py").write_text(
            "import sys\nfor line in sys.stdin:\n"
            "    if '[7]' in line: sys.exit('\\n'.join(f'frame {n}' for n in range(20)))\n"
            '    print(\'{"verdict": "accept"}\', flush=True)'
        )
        cases = json_lines([{"sizes": [7]}] * 30)
        run = ["replay", "-", "--target", python_command("noisy.py")]
        self.assertIn("frame 19", self.assert_short(25, *run, stdin=cases, status=1))


class Places(CommandTest):
    def test_every_report_names_the_file_and_the_case(self):
        Path("mine.json").write_text(
            json.dumps({"name": "my frame", "sizes": [2], "dtype": "float64"})
        )
        for command in ("check", "replay"):
            reports = self.reports(command, "mine.json", "--target", faulty("float64"), status=1)
            for name, report in reports.items():
                self.assertTrue("mine.json" in report and "my frame" in report, (command, name))


class Graphs(CommandTest):
    def graph_of(self, model):
        text = self.call("check", model, "--format=markdown", status=1).stdout
        return text.partition("```mermaid\n")[2].partition("```")[0]

    def test_the_nodes_around_a_wrong_one_are_drawn_with_their_layouts(self):
        graph = self.graph_of(MODELS / "conv-softmax-last.pte")
        self.assertIn('n0["XnnpackBackend"]:::wrong', graph)
        self.assertRegex(graph, r'n1\["input 0"\](.|\n)*n1 -->\|"float32\[.*\] row-major"\| n0')
        self.assertRegex(graph, r'n2\["output"\](.|\n)*n0 -->\|".*"\| n2')

    def test_a_name_in_the_file_stays_text(self):
        data = (MODELS / "flatten.pte").read_bytes().replace(b"aten::tanh", b'a"]<b>`\n#x')
        Path("odd.pte").write_bytes(data)
        self.assertIn('"a#34;]#60;b#62;#96;#10;#35;x.out"]:::wrong', self.graph_of("odd.pte"))

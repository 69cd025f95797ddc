import os
import pty
import subprocess

from support import TESTDATA, CommandTest, json_lines


class Layouts(CommandTest):
    def test_every_typed_file_gives_the_result_of_the_clean_one(self):
        files = sorted((TESTDATA / "typed").glob("*.json"))
        (clean,) = self.results("check", TESTDATA / "typed/clean.json")
        outcomes = [result["outcome"] for result in self.results("check", *files)]
        self.assertEqual(outcomes, [clean["outcome"]] * 8)

    def test_every_refused_file_is_named_with_its_line_and_cause(self):
        causes = {
            "beyond-int64.json": "does not fit",
            "cut-short.json": "cut short",
            "fraction.json": "3.5 is not an integer",
            "misspelt-key.json": 'did you mean "strides"',
            "two-shapes.json": "both give the sizes",
        }
        for file in (TESTDATA / "typed/refused").iterdir():
            message = self.call("check", file, status=2).stderr
            self.assertRegex(message, f"{file.name}:1: .*{causes[file.name]}")

    def test_flags_take_pasted_lists(self):
        flags = [
            "--sizes",
            "torch.Size([2, 3])",
            "--strides",
            "{1LL, 2LL}",
            "--dim-order",
            "(1, 0)",
        ]
        self.assertEqual(self.summary("check", *flags)["outcome"]["strides"], [1, 2])

    def test_a_bad_line_does_not_hide_the_others(self):
        text = '{"sizes": [1]}\n{"sizes": [\n{"sizes": [-1]}\n'
        results = self.results("check", "-", stdin=text, status=2)
        self.assertEqual([result["outcome"]["verdict"] for result in results], ["accept", "reject"])

    def test_a_rejection_fails_unless_it_is_expected(self):
        case = {"sizes": [2], "strides": [2]}
        self.call("check", "-", stdin=json_lines([case]), status=1)
        self.call("check", "-", stdin=json_lines([{**case, "expect": {"verdict": "reject"}}]))

    def test_a_hazard_fails_only_with_strict(self):
        flags = ["check", "--sizes", "8,1,3,3", "--strides", "9,1,3,1"]
        self.assertEqual(self.summary(*flags)["class"], "tie-order")
        self.call(*flags, "--strict", status=1)

    def test_a_cases_own_profile_wins(self):
        cases = json_lines([{"sizes": [1]}, {"sizes": [1], "profile": "portable"}])
        results = self.results("check", "-", "--profile", "aten,portable32", stdin=cases)
        profiles = [result["case"]["profile"] for result in results]
        self.assertEqual(profiles, ["portable32", "aten", "portable"])

    def test_of_many_layouts_only_those_that_fail_get_detail(self):
        cases = json_lines([{"sizes": [2]}, {"sizes": [2], "strides": [0]}, {"sizes": [3]}])
        text = self.call("check", "-", stdin=cases, status=1).stdout
        self.assertEqual(text.count("expected"), 1)
        self.assertIn("3 cases: 2 passed, 1 failed", text)

    def test_a_missing_file_is_2_and_an_empty_one_3(self):
        self.assertIn("absent.json", self.call("check", "absent.json", status=2).stderr)
        self.call("check", "-", status=3)

    def test_colour_needs_a_terminal_and_honours_no_color(self):
        def on_terminal(no_color):
            ours, theirs = pty.openpty()
            environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
            command = ["layoutcheck", "check", "--sizes", "2"]
            subprocess.run(command, stdout=theirs, env=environment, check=True)
            text = os.read(ours, 4096)
            os.close(ours)
            os.close(theirs)
            return text

        self.assertIn(b"\x1b[", on_terminal(""))
        self.assertNotIn(b"\x1b[", on_terminal("1"))
        self.assertNotIn("\x1b[", self.call("check", "--sizes", "2").stdout)

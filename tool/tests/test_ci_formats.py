from xml.etree import ElementTree

from support import CommandTest, json_lines

NAME = 'a<b>&"c", 100%\n::error::forged\x01'
FAILING = json_lines(
    [{"name": NAME, "sizes": [-1], "expect": {"verdict": "accept"}}, {"sizes": [1]}]
)
FAILING_RUNS = [
    ["check", "-"],
    ["replay", "-"],
    ["shrink", "-"],
    ["fuzz", "--target=legacy", "--seed=1", "--cases=1000"],
    ["sweep", "--target=legacy", "--max-rank=3", "--sizes=65536"],
    ["roundtrip", "--device=sim", "--seed=1", "--cases=100", "--strict"],
]


class CiFormats(CommandTest):
    def report(self, run, kind):
        return self.call(*run, "--format", kind, stdin=FAILING, status=1).stdout

    def test_every_command_reports_its_failure_in_both(self):
        for run in FAILING_RUNS:
            suite = ElementTree.fromstring(self.report(run, "junit")).find("testsuite")
            self.assertEqual(int(suite.get("failures")), len(suite.findall("testcase/failure")))
            self.assertNotEqual(suite.get("failures"), "0")
            self.assertRegex(self.report(run, "github"), "^::error ")

    def test_a_name_stays_text_in_xml(self):
        case = ElementTree.fromstring(self.report(["check", "-"], "junit")).find(".//testcase")
        self.assertTrue(case.get("name").startswith(NAME[:-1]), case.get("name"))

    def test_a_name_stays_text_in_an_annotation(self):
        annotation, _summary = self.report(["check", "-"], "github").splitlines()
        self.assertIn('title=a<b>&"c"%2C 100%25%0A%3A%3Aerror%3A%3Aforged', annotation)

    def test_a_name_starts_no_line_of_a_text_report(self):
        for run in FAILING_RUNS[:2]:
            self.assertNotRegex(self.report(run, "text"), r"(?m)^\s*::")

    def test_an_unreadable_file_is_an_error_in_the_report(self):
        report = self.call("replay", "absent.json", "--format=junit", status=2).stdout
        self.assertEqual(
            ElementTree.fromstring(report).find(".//error/..").get("file"), "absent.json"
        )

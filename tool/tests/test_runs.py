"""fuzz, sweep, replay, shrink, gen and roundtrip, on the built-in targets."""

import json
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

from support import CommandTest, counts_of, json_lines

LEGACY = ["fuzz", "--target", "legacy", "--cases", 20_000]


def totals(summary):
    numbers = {key: summary[key] for key in ("cases", "accepted", "rejected", "overflows")}
    return Counter(numbers | summary["differences"] | summary["hazards"])


class Fuzz(CommandTest):
    def test_the_seed_comes_first_and_repeats_the_run(self):
        lines = self.call("fuzz", "--cases", 2000).stdout.splitlines()
        again = self.call("fuzz", "--cases", 2000, "--seed", lines[0].removeprefix("seed "))
        self.assertEqual(again.stdout.splitlines()[:-1], lines[:-1])

    def test_legacy_overflows_and_yet_gives_the_same_strides(self):
        found = self.summary(*LEGACY, "--seed", 1, status=1)
        self.assertGreater(found["overflows"], 100)
        same = self.summary("fuzz", "--against", "legacy", "--seed", 1, "--cases", 20_000)
        self.assertEqual((same["findings"], same["overflows"]), ([], 0))

    def test_any_number_of_jobs_gives_the_same_counts_and_findings(self):
        one, three = (self.summary(*LEGACY, "--seed=1", "--jobs", n, status=1) for n in (1, 3))
        self.assertEqual(counts_of(one), counts_of(three))

    def test_four_shards_add_up_to_the_whole(self):
        for run in (["fuzz", "--seed=1", "--cases=10001"], ["sweep", "--max-rank=2"]):
            parts = [totals(self.summary(*run, "--shard", f"{i}/4")) for i in (1, 2, 3, 4)]
            self.assertEqual(sum(parts, Counter()), totals(self.summary(*run)))

    def test_gen_prints_the_cases_that_fuzz_runs(self):
        flags = ["--seed", 3, "--cases", 1000, "--ops", "view,copy"]
        cases = self.lines("gen", *flags)
        self.assertEqual({case["op"] for case in cases}, {"view"})
        replayed = self.summary("replay", "-", stdin=json_lines(cases))
        self.assertEqual(totals(replayed), totals(self.summary("fuzz", *flags)))

    def test_a_strict_run_fails_on_hazards_and_shows_a_case_of_each(self):
        text = self.call("fuzz", "--seed=1", "--cases=20000", "--strict", status=1).stdout
        shown = dict(re.findall(r"(?m)^hazard (\S+): .* is (\{.*)$", text))
        self.assertEqual(len(shown), 4)
        for hazard, case in shown.items():
            replayed = self.call("replay", "-", "--strict", stdin="\n" + case, status=1).stdout
            self.assertIn(
                f"hazard {hazard}: 1 case, and the first, at stdin:2, is {case}", replayed
            )

    def test_ctrl_c_prints_the_table(self):
        command = ["layoutcheck", "fuzz", "--time", "10m"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
            self.assertRegex(run.stdout.readline(), r"^seed \d+")
            run.send_signal(signal.SIGINT)
            self.assertIn("graded", run.stdout.read())
        self.assertEqual(run.returncode, 130)

    def test_wrong_usage_names_the_flag(self):
        for flag in ("--cases=-1", "--shard=0/4", "--time=soon", "--ops=fly", "--jobs=0", "--nope"):
            self.assertIn(flag.split("=")[0], self.call("fuzz", flag, status=2).stderr)

    def test_the_version_names_libtorch(self):
        self.assertRegex(self.call("--version").stdout, r"LibTorch 2\.\d+")


class Findings(CommandTest):
    def test_one_bug_is_one_finding_with_the_same_name_on_every_seed(self):
        for seed in (1, 2, 3):
            self.call(*LEGACY, "--seed", seed, "--findings", "found", status=1)
        self.assertEqual(
            [file.name for file in Path("found").glob("*.json")], ["from_blob-overflow.json"]
        )

    def test_a_saved_finding_is_a_regression_test_and_can_be_known(self):
        self.call(*LEGACY, "--seed=1", "--findings", "found", status=1)
        self.call("replay", "found", "--target", "legacy", status=1)
        self.call("replay", "found")
        self.assertEqual(len(self.summary(*LEGACY, "--seed=2", "--known", "found")["known"]), 1)
        mended = self.summary("fuzz", "--cases=100", "--known", "found")
        self.assertEqual(mended["fixed"], ["found/from_blob-overflow.json"])

    def test_the_printed_command_replays_it(self):
        text = self.call(*LEGACY, "--seed=1", status=1).stdout
        command = text.split("  replay    ")[1].splitlines()[0]
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("from_blob-overflow", done.stdout)

    def test_shrink_takes_a_case_from_anywhere(self):
        case = {"op": "from_blob", "sizes": [5, 70000, 3, 70000], "then": [{"op": "alias"}]}
        found = self.summary("shrink", "-", "--target=legacy", stdin=json.dumps(case), status=1)
        small = found["findings"][0]["case"]
        self.assertNotIn("then", small)
        self.assertEqual(len(small["sizes"]), 3)


class Replay(CommandTest):
    def test_with_no_path_it_runs_the_corpus_clean(self):
        self.assertGreater(self.summary("replay")["cases"], 2500)

    def test_a_missed_expect_names_its_place(self):
        cases = [{"sizes": [2]}, {"sizes": [2, 3], "expect": {"strides": [1, 2]}}]
        Path("mine.jsonl").write_text(json_lines(cases))
        self.assertIn("mine.jsonl:2", self.call("replay", ".", status=1).stdout)


class RoundTrip(CommandTest):
    def test_the_simulated_device_is_named_and_clean(self):
        summary = self.summary("roundtrip", "--device=sim", "--seed=1", "--cases=1000")
        self.assertEqual((summary["cases"], summary["leaks"]), (1000, 0))
        self.assertIn("simulated", summary["device"])

    def test_a_gpu_that_is_not_there_is_3_with_no_fallback(self):
        done = self.call("roundtrip", "--device=cuda:127", status=3)
        self.assertIn("--device sim", done.stderr)
        self.assertEqual(done.stdout, "")

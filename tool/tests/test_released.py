"""What each release shipped and wrote still works, unchanged."""

import hashlib

from support import RELEASED, RELEASES, ROOT, CommandTest, compiled_output, faulty, python_command


class Release010(CommandTest):
    def test_its_corpus_is_unchanged_and_replays_clean(self):
        lines = (RELEASED / "corpus.sha256").read_text().splitlines()
        sums = {ROOT / name: digest for digest, name in map(str.split, lines)}
        for file, digest in sums.items():
            self.assertEqual(hashlib.sha256(file.read_bytes()).hexdigest(), digest, file)
        summary = self.summary("replay", *sums, RELEASED / "executorch-findings")
        self.assertEqual(summary["accepted"] + summary["rejected"], 3272)

    def test_its_finding_still_fails_and_still_serves_as_a_baseline(self):
        found = RELEASED / "legacy-findings"
        (finding,) = self.summary("replay", found, "--target=legacy", status=1)["findings"]
        self.assertEqual(finding["signature"], "from_blob-overflow")
        run = ["fuzz", "--target=legacy", "--seed=2", "--cases=20000", "--known", found]
        self.assertGreater(self.summary(*run)["known"][0]["count"], 0)

    def test_its_example_target_passes_a_default_run(self):
        target = python_command(RELEASED / "example_target.py.txt")
        summary = self.summary("fuzz", "--seed=1", "--cases=10000", "--target", target)
        self.assertGreater(summary["accepted"], 1000)

    def test_its_library_example_prints_the_same(self):
        printed = compiled_output((RELEASED / "library_example.cpp.txt").read_text())
        self.assertEqual(printed, (RELEASED / "library_example.out").read_text())


class Release020(CommandTest):
    def test_its_findings_open_and_still_serve_as_a_baseline(self):
        known = RELEASES / "0.2.0/libtorch-operators"
        self.call("replay", known, "--target=libtorch", status=1)
        run = ["fuzz", "--target=libtorch", "--ops=call", "--seed=2", "--cases=2000"]
        summary = self.summary(*run, "--operators=avg_pool3d.out,_stack", "--known", known)
        self.assertIn("passing.jsonl", summary["warnings"][-1])

    def test_its_tensor_findings_open_with_no_warning_and_cover_their_bugs(self):
        for folder, target in (("legacy", "legacy"), ("float64", faulty("float64"))):
            known = RELEASES / f"0.2.0/{folder}-findings"
            self.assertEqual(self.call("replay", known).stderr, "")
            run = [
                "fuzz",
                "--target",
                target,
                "--ops=validate,from_blob",
                "--seed=2",
                "--cases=9000",
            ]
            self.assertGreater(self.summary(*run, "--known", known)["known"][0]["count"], 0)

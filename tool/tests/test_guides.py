"""The README and each guide, followed in order. `scripts/test executorch` runs this."""

import subprocess
from pathlib import Path

from support import ROOT, CommandTest, blocks

GUIDES = ROOT / "docs/guides"


class Guides(CommandTest):
    def setUp(self):
        super().setUp()
        for folder in ("core", "corpus", "fuzz", "scripts"):
            Path(folder).symlink_to(ROOT / folder)

    def test_the_readme(self):
        self.assertGreater(self.follow(ROOT / "README.md"), 0)

    def test_mending_a_broken_model(self):
        self.assertGreater(self.follow(GUIDES / "broken-model.md"), 5)

    def test_testing_your_own_kernel(self):
        self.assertEqual(self.follow(GUIDES / "kernel-author.md"), 2)

    def test_testing_a_compiler(self):
        self.assertEqual(self.follow(GUIDES / "compiler-developer.md"), 2)

    def test_fuzzing_executorch(self):
        self.assertGreater(self.follow(GUIDES / "executorch-maintainer.md"), 5)

    def test_adding_a_ci_job(self):
        self.assertGreater(self.follow(GUIDES / "ci-job.md"), 5)
        (steps,) = blocks(GUIDES / "ci-job.md", "yaml")
        job = "".join(f"    {line}\n" for line in ["runs-on: ubuntu-24.04", *steps.splitlines()])
        workflow = f"on: push\njobs:\n  fuzz:\n{job}"
        subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)

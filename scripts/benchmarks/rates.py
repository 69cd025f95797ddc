"""Prints each rate beside its peer. Every figure is the median of rounds that take turns."""

import contextlib
import json
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import python_peers
from tables import print_rates, print_rates_header

ROUNDS = 5
LAYOUTS = ["--ops=validate,from_blob"]
ROWS = [
    # What is measured, its rate, the peer, and its rate.
    (
        "`fuzz --ops validate,from_blob`",
        "layouts",
        "a C++ loop over `at::empty_permuted`",
        "plain_loop",
    ),
    ("the same", "layouts", "the reference's ATen calls alone", "reference_calls_alone/layouts"),
    ("the same", "layouts", "a Python loop over torch", "python"),
    ("the same", "layouts", "that check under Hypothesis", "hypothesis"),
    ("`fuzz`, all ops", "all", "the reference's ATen calls alone", "reference_calls_alone/all_ops"),
    ("`fuzz --jobs 2`, all ops", "two jobs", "`--jobs 1`", "all"),
    ("`fuzz --target 'layoutcheck serve'`, layouts", "serve", "the Python loop", "python"),
    ("our `from_blob`", "our_from_blob", "ExecuTorch's `from_blob`", "executorch_from_blob"),
    ("`validate_tensor_layout`", "our_validate", "the same", "executorch_from_blob"),
    *(
        (f"`copy_` of 16 MiB, {kind}", f"our_copy/{kind}", "LibTorch's", f"libtorch_copy/{kind}")
        for kind in ("contiguous", "transposed", "channels-last", "gapped")
    ),
]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def fuzz(cases, *flags, jobs=1):
    """The rate, and all else that the run reports."""
    run = ["fuzz", "--seed=1", f"--cases={cases}", f"--jobs={jobs}", "--format=json", *flags]
    summary = json.loads(output_of("layoutcheck", *run))
    return (cases - summary["skipped"]) / summary.pop("seconds"), summary


def google_benchmark(*command):
    results = json.loads(output_of(*command, "--benchmark_format=json"))["benchmarks"]
    return {result["name"]: result["items_per_second"] for result in results}


def measure():
    one_job, one_summary = fuzz(600_000)
    two_jobs, two_summary = fuzz(600_000, jobs=2)
    assert one_summary == two_summary, "the counts depend on --jobs"
    return {
        "all": one_job,
        "two jobs": two_jobs,
        "layouts": fuzz(2_000_000, *LAYOUTS)[0],
        "serve": fuzz(300_000, *LAYOUTS, "--target=layoutcheck serve")[0],
        "python": python_peers.plain_loop(),
        "hypothesis": python_peers.under_hypothesis(),
        **google_benchmark("peer_benchmark"),
        **google_benchmark("loop_benchmark", "--benchmark_filter=alone"),
        **google_benchmark("executorch_benchmark"),
    }


# Hypothesis leaves a cache in the working folder.
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    rounds = [measure() for _ in range(ROUNDS)]
rate = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}

processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
print(len(processors), "x", *set(processors), "|", output_of("layoutcheck", "--version"))
print_rates_header("measure")
for what, ours, beside, theirs in ROWS:
    print_rates(what, rate[ours], beside, rate[theirs])

"""The adapter, on the real ExecuTorch. `scripts/test executorch` builds it and runs this."""

import json
import os
import struct
import subprocess

from support import RELEASED, RELEASES, ROOT, CommandTest, json_lines

ADAPTER = "layoutcheck-executorch"
KNOWN = ROOT / "corpus/known/executorch"
DEFECTS = {file.stem for file in KNOWN.glob("*.json")}
RUN = ["fuzz", "--profile=portable", "--seed=1", "--cases=500000"]


def signatures(findings):
    return {finding["signature"] for finding in findings}


class ExecuTorch(CommandTest):
    def test_the_known_defects_are_found_unaided_and_no_others(self):
        self.assertEqual(
            signatures(self.summary(*RUN, "--target", ADAPTER, status=1)["findings"]), DEFECTS
        )

    def test_each_known_defect_still_fails(self):
        self.assertEqual(self.summary(*RUN, "--target", ADAPTER, "--known", KNOWN)["fixed"], [])

    def test_the_factories_compile_in_aten_mode(self):
        headers = [
            f"{os.environ['LAYOUTCHECK_EXECUTORCH']}/include",
            ROOT / "build/release/include",
        ]
        headers += [ROOT, ROOT / "build/env/include/torch/csrc/api/include"]
        command = ["clang++", "-std=c++23", "-fsyntax-only", "-w", "-DUSE_ATEN_LIB"]
        command += [f"-I{folder}" for folder in headers]
        subprocess.run([*command, ROOT / "fuzz/adapters/executorch/factories.cpp"], check=True)

    def test_a_baseline_of_the_first_release_still_passes(self):
        summary = self.summary(
            *RUN, "--target", ADAPTER, "--known", RELEASED / "executorch-findings"
        )
        self.assertEqual(signatures(summary["known"]), DEFECTS)
        self.assertGreater(summary["differences"]["lossy-values"], 0)

    def test_core_departs_from_it_only_by_refusing_those_and_lossy_values(self):
        departures = self.summary(*RUN, "--against", ADAPTER, status=1)["findings"]
        lossy = (ROOT / "corpus/differences/lossy-values.jsonl").read_text().splitlines()
        accepted = DEFECTS | {json.loads(line)["name"] for line in lossy}
        self.assertEqual(
            signatures(departures), {name.replace("accepts", "rejects") for name in accepted}
        )

    def test_what_check_says_of_executorch_is_what_it_does(self):
        cases = self.lines("gen", "--profile=portable", "--seed=1", "--cases=60000")
        said = [
            each["executorch"]
            for each in self.results("check", "-", stdin=json_lines(cases), status=1)
        ]
        # It has no validator and no views, so `check` speaks of its pointer factory for them.
        for case in cases:
            if case["op"] in ("validate", "view", "from_blob"):
                case.update(op="from_blob", buffer_bytes=None, storage_offset=0)
        real = self.results("check", "-", "--target", ADAPTER, stdin=json_lines(cases), status=1)
        compared = 0
        for claim, result in zip(said, real):
            outcome = result["outcome"]
            if outcome["verdict"] in ("accept", "reject") and "verdict" in claim:
                compared += 1
                claim = {key: claim[key] for key in claim.keys() - {"reason", "storage_offset"}}
                self.assertEqual({key: outcome.get(key) for key in claim}, claim, result["case"])
        self.assertGreater(compared, 30_000)

    def test_aborts_are_rejections_in_bounded_memory(self):
        def peak_kib(count):
            case = {"op": "from_bytes", "sizes": [3], "buffer_bytes": 10_000}
            with open("cases", "w+") as cases, open("outcomes", "w+") as outcomes:
                cases.write(json_lines([case] * count))
                cases.seek(0)
                adapter = subprocess.Popen([ADAPTER], stdin=cases, stdout=outcomes)
                _, adapter.returncode, usage = os.wait4(adapter.pid, 0)
                outcomes.seek(0)
                self.assertEqual(outcomes.read().count('"reject"'), count)
            return usage.ru_maxrss

        # A leak of each buffer would be 200 MB.
        self.assertLess(peak_kib(20_000), peak_kib(10) + 50_000)


class Validator(CommandTest):
    """No ExecuTorch has `validate_tensor_layout`, so the adapter is built with a stand-in."""

    run_of = (
        "fuzz",
        "--profile=portable",
        "--ops=validate",
        "--seed=1",
        "--cases=50000",
        "--target",
    )

    def test_a_right_one_passes(self):
        summary = self.summary(*self.run_of, "stand-in-validator")
        self.assertLess(summary["unsupported"], 1_000)  # Dim orders that do not fit a byte.
        self.assertGreater(min(summary["accepted"], summary["rejected"]), 10_000)

    def test_a_bug_in_each_overload_is_found(self):
        for ignored, reason in {
            "strides": "stride-mismatch",
            "dtype": "nbytes-overflow",
            "buffer": "buffer-size",
        }.items():
            target = f"STAND_IN_IGNORES={ignored} stand-in-validator"
            findings = self.summary(*self.run_of, target, status=1)["findings"]
            self.assertIn(f"validate-accepts-{reason}", signatures(findings))

    def test_an_executorch_without_one_does_not_pass(self):
        self.call(*self.run_of, ADAPTER, status=3)


class Kernels(CommandTest):
    known = ROOT / "corpus/known/executorch-operators"

    def test_a_short_run_reaches_nearly_all_and_finds_only_known_defects(self):
        run = ["fuzz", "--target=executorch", "--ops=call", "--seed=1", "--cases=200000"]
        findings = (summary := self.summary(*run, status=1))["findings"]
        self.assertGreaterEqual(len({finding["operator"] for finding in findings}), 88)
        self.assertGreater(summary["compared"]["call_results"], 0.6 * summary["cases"])
        self.assertEqual(signatures(findings) - {file.stem for file in self.known.iterdir()}, set())
        operators = summary["operators"]
        self.assertGreater(operators["reached"], 19 * len(operators["not_reached"]))

    def test_a_product_that_could_overflow_is_decided_with_other_values(self):
        tensor = {
            "sizes": [2, 2, 5, 3, 2],
            "dim_order": [3, 2, 0, 1, 4],
            "dtype": "float16",
            "seed": 81,
        }
        case = json.dumps({"op": "call", "operator": "aten::prod.out", "args": [tensor]})
        self.assertIn(": right", self.call("check", "-", "--target=executorch", stdin=case).stdout)

    def test_a_kernel_is_not_blamed_where_pytorch_is_no_more_exact(self):
        image = {"sizes": [1, 1, 2009, 1], "dtype": "float16"}
        grid = {"sizes": [1, 1, 1, 2], "dtype": "float16", "elements": [-1.5, 0.5]}
        points = {"sizes": [12, 10, 6, 3], "dtype": "float32"}
        calls = [
            {
                "op": "call",
                "operator": "aten::grid_sampler_2d.out",
                "args": [image, grid, 0, 0, False],
            },
            {
                "op": "call",
                "operator": "aten::_cdist_forward.out",
                "args": [points, points, 2.0, 1],
            },
        ]
        summary = self.summary("replay", "-", "--target=executorch", stdin=json_lines(calls))
        self.assertEqual(summary["compared"]["call_results"], 2)

    def test_infinity_and_nan_reach_the_kernel_as_they_are(self):
        tensor = {"sizes": [2], "dtype": "float32", "elements": ["-inf", "nan"]}
        call = {"op": "call", "operator": "aten::constant_pad_nd.out"}
        call["args"] = [tensor, [1, 0], {"float": "inf"}]
        call["out"] = [{"sizes": [3], "dtype": "float32"}]
        (outcome,) = self.lines("serve", "--target=executorch", stdin=json_lines([call]))
        numbers = struct.unpack("<3f", bytes.fromhex(outcome["call_results"][0]["data"]))
        self.assertEqual(list(map(str, numbers)), ["inf", "-inf", "nan"])

    def test_the_shipped_baseline_passes_with_no_warning_and_few_calls_in_doubt(self):
        run = ["fuzz", "--target=executorch", "--ops=call", "--seed=7", "--cases=200000"]
        summary = self.summary(*run, "--known", self.known)
        self.assertEqual(summary["warnings"], [])
        # PyTorch picks a kernel for the processor, and these cases turn on which one it picks.
        unsteady = ("gelu", "mean", "native_group_norm")
        self.assertLessEqual(
            set(summary["fixed"]),
            {f"{self.known}/aten.{name}.out-wrong-elements-row-major.json" for name in unsteady},
        )
        self.assertLess(100 * summary["undecided"], summary["accepted"])

    def test_a_baseline_of_the_second_release_covers_its_findings(self):
        known = RELEASES / "0.2.0/executorch-operators"
        run = ["fuzz", "--target=executorch", "--ops=call", "--seed=1", "--cases=30000"]
        run.append("--operators=flip,aten::add.out,_softmax")
        summary = self.summary(*run, "--known", known)
        self.assertEqual(summary["fixed"] + summary["unchecked_known"], [])
        self.assertEqual(len({finding["operator"] for finding in summary["known"]}), 3)
        self.call(*run, status=1)

    def test_each_reproducer_of_a_known_defect_fails_as_reported(self):
        self.call("replay", self.known, "--target=executorch", "--findings=found", status=1)
        subprocess.run([ROOT / "scripts/check-reproducers", "found"], check=True)

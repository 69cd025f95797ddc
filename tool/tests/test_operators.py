"""Operator calls through each command, on a target with a chosen fault and on LibTorch."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from support import ROOT, CommandTest, counts_of, json_lines, python_command

NEG = ["--ops=call", "--operators=neg", "--seed=1"]
TWICE = "mine::twice.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"
WRONG_NEG = "aten.neg.out-wrong-elements"


def target(fault):
    return "--target=" + python_command(ROOT / "tool/tests/kernel_target.py", fault)


def neg_call(**changes):
    tensor = {"sizes": [3, 4, 5], "dim_order": [2, 0, 1], "dtype": "float32"}
    return {"op": "call", "operator": "aten::neg.out", "args": [tensor], **changes}


def signatures(findings):
    return [finding["signature"] for finding in findings]


class Grades(CommandTest):
    def fuzz(self, fault, *flags, status=0):
        return self.summary("fuzz", *NEG, "--cases=640", target(fault), *flags, status=status)

    def test_a_sound_kernel_is_right_in_every_layout(self):
        summary = self.fuzz("none")
        self.assertGreater(summary["accepted"], 200)
        table = self.call("fuzz", *NEG, "--cases=640", target("none"), "--format=markdown").stdout
        self.assertRegex(table, r"aten::neg.out`? \|( right \|){4}")

    def test_a_log_of_both_streams_has_each_warning_once(self):
        run = ["fuzz", *NEG, "--cases=640", target("none"), "--known=missing"]
        self.assertIn("missing", self.call(*run).stderr)
        log = subprocess.check_output(["layoutcheck", *run], stderr=subprocess.STDOUT, text=True)
        self.assertEqual(log.count("warning"), 1)

    def test_an_infinity_of_the_wrong_sign_is_found_and_shrunk_to_one_element(self):
        (finding,) = self.fuzz("swaps-infinities", status=1)["findings"]
        self.assertIn(finding["case"]["args"][0]["elements"], (["inf"], ["-inf"]))

    def test_a_refusal_is_no_finding_and_its_layout_is_only_probed_now_and_then(self):
        self.assertIn(self.fuzz("refuses")["rejected"], range(10, 200))
        report = self.call("check", "-", target("refuses"), stdin=json.dumps(neg_call()), status=1)
        self.assertIn("refused", report.stdout)

    def test_a_wrong_kernel_is_one_shrunk_finding_that_a_baseline_lets_pass(self):
        (finding,) = self.fuzz("reads-row-major", "--findings=found", status=1)["findings"]
        self.assertEqual(finding["signature"], WRONG_NEG)
        self.assertEqual(finding["case"]["args"][0]["sizes"], [2, 2])
        self.assertNotIn("dim_order", finding["case"]["out"][0])
        self.assertRegex(finding["message"], r"out\[0, 1\] is \S+, expected")
        self.assertEqual(
            sorted(os.listdir("found")), [f"{WRONG_NEG}.cpp", f"{WRONG_NEG}.json", "passing.jsonl"]
        )
        self.call("replay", "found", target("reads-row-major"), status=1)
        self.assertEqual(
            signatures(self.fuzz("reads-row-major", "--known=found")["known"]), [WRONG_NEG]
        )
        self.assertEqual(len(self.fuzz("none", "--known=found")["fixed"]), 1)
        self.assertEqual(self.fuzz("always-wrong", "--known=found", status=1)["fixed"], [])

    def test_a_crash_and_a_hang_are_findings(self):
        case = json.dumps(neg_call(args=[{"sizes": [2, 2], "dim_order": [1, 0]}]))
        for fault, symptom in (("crashes", "crash"), ("hangs", "hang")):
            run = ["replay", "-", target(fault), "--timeout=0.5s"]
            findings = self.summary(*run, stdin=case, status=1)["findings"]
            self.assertEqual(signatures(findings), [f"aten.neg.out-{symptom}"])

    def test_a_saved_call_is_found_though_an_earlier_one_has_damaged_the_target(self):
        cases = json_lines(
            neg_call(args=[{"sizes": sizes, "dim_order": [1, 0]}], **saved)
            for sizes, saved in (
                ([1, 1], {}),
                ([2, 2], {"failure": {"symptom": "crash", "calls": ["aten::neg.out"]}}),
            )
        )
        for fault, signature in (
            ("damage-changes-a-bug", WRONG_NEG),
            ("damage-hides-a-crash", "aten.neg.out-crash"),
        ):
            summary = self.summary("replay", "-", target(fault), stdin=cases, status=1)
            self.assertEqual(signatures(summary["findings"]), [signature])
        (finding,) = self.summary("replay", "-", target("damage"), stdin=cases, status=1)[
            "findings"
        ]
        self.assertEqual(finding["signature"], "aten.neg.out-changes-input-intermittent")
        self.assertEqual(len(finding["after"]), 1)

    def test_a_call_that_fails_only_after_another_operator_is_that_operators_finding(self):
        Path("ops").write_text(TWICE)
        out = [{"sizes": [2, 3]}]
        cases = json_lines([neg_call(operator="mine::twice.out", out=out), neg_call()])
        run = ["replay", "-", "--schemas=ops", target("twice-breaks-neg")]
        findings = self.summary(*run, stdin=cases, status=1)["findings"]
        self.assertEqual(signatures(findings), ["mine.twice.out-crash-intermittent"])

    def test_a_backward_call_with_an_index_that_its_forward_refuses_is_not_graded(self):
        for rows, status in ((5, 0), (1, 3)):
            indices = {"sizes": [2], "dtype": "int64", "elements": [0, 4]}
            args = [{"sizes": [2, 3], "dim_order": [1, 0]}, indices, rows, -1, True, False]
            call = {"op": "call", "operator": "aten::embedding_backward", "args": args}
            done = self.call(
                "check", "-", "--target=libtorch", stdin=json.dumps(call), status=status
            )
            self.assertEqual("outside the embedding" in done.stdout, status == 3)

    def test_a_generated_call_counts_by_how_it_fails_alone(self):
        summary = self.fuzz("damage-changes-a-bug", "--findings=found", status=1)
        self.assertEqual(signatures(summary["findings"]), [WRONG_NEG])
        (finding,) = self.fuzz("damage", "--findings=later", status=1)["findings"]
        self.assertEqual(len(finding["after"]), 1)
        self.call("replay", finding["file"], target("damage"), status=1)
        self.fuzz("damage", "--known=later")

    def test_damage_that_hid_a_known_bug_does_not_let_a_new_one_pass(self):
        self.fuzz("reads-row-major", "--findings=known", status=1)
        cases = json_lines(
            neg_call(args=[{"sizes": sizes, "dim_order": [1, 0]}]) for sizes in ([3, 2], [7, 7])
        )
        run = ["replay", "-", target("two-bugs"), "--known=known"]
        summary = self.summary(*run, stdin=cases, status=1)
        self.assertEqual(signatures(summary["known"]), [WRONG_NEG])
        self.assertIn("aten.neg.out-changes-input", signatures(summary["findings"]))

    def test_a_known_call_covers_only_the_failure_that_it_was_saved_with(self):
        self.fuzz("reads-row-major", "--findings=known", status=1)
        Path("known/passing.jsonl").unlink()
        summary = self.fuzz("crashes", "--known=known", "--max-findings=1", status=1)
        self.assertEqual(signatures(summary["findings"]), ["aten.neg.out-crash"])

    def test_the_support_table_never_calls_a_layout_right_that_has_a_failing_case(self):
        table = self.call(
            "fuzz", *NEG, "--cases=640", target("zeroes"), "--format=markdown", status=1
        ).stdout
        self.assertRegex(table, r"aten::neg.out`? \| right \|( \*\*wrong\*\* \|){4}")

    def test_a_run_says_when_few_calls_stand_behind_right(self):
        run = ["replay", "-", target("none"), "--support"]
        self.assertIn("only 2 calls", self.call(*run, stdin=json_lines([neg_call()] * 2)).stdout)
        self.assertNotIn("after only", self.call(*run, stdin=json_lines([neg_call()] * 20)).stdout)

    def test_a_kernel_that_is_wrong_even_row_major_is_a_finding_that_a_baseline_can_hold(self):
        summary = self.fuzz("always-wrong", "--findings=known", status=1)
        self.assertEqual(signatures(summary["findings"]), [f"{WRONG_NEG}-row-major"])
        self.fuzz("always-wrong", "--known=known")

    def test_a_users_operator_is_held_to_its_own_row_major_result(self):
        Path("ops.yaml").write_text(f"- func: {TWICE}\n")
        run = ["fuzz", "--ops=call", "--operators=mine::*", "--seed=1", "--cases=640"]
        self.assertIn("--schemas", self.call(*run, target("none"), status=3).stderr)
        self.call(*run, "--schemas=ops.yaml", target("none"))
        self.call(*run, "--schemas=ops.yaml", target("reads-row-major"), "--findings=f", status=1)
        self.call("replay", "f", target("reads-row-major"), status=1)

    def test_a_schema_in_yaml_may_be_quoted_or_folded_and_a_fault_there_has_its_line(self):
        run = ["fuzz", "--ops=call", "--operators=mine::*", "--seed=1", "--cases=640"]
        run.append("--schemas=ops.yaml")
        start, rest = TWICE.split(" ", 1)
        kernels = "  kernels:\n    - arg_meta: null  # (no key)\n      kernel_name: mine::twice\n"
        for schema in (f'"{TWICE}"', f">-\n    {start}\n    {rest}", f"{TWICE}  # Mine."):
            text = f"\ufeff# Kernels (ours)\n- op: add.out\n- func: {schema}\n{kernels}"
            Path("ops.yaml").write_text(text, newline="\r\n")
            self.call(*run, target("none"))
        Path("ops.yaml").write_text(f'[{{func: "{TWICE}"}}]')
        self.call(*run, target("none"))
        for text, error in (
            ("- op: add.out\n- func: mine::f(\n", "ops.yaml:2:"),
            ("- op: a\n- [}\n", "ops.yaml:2:"),
            (f"- func: {TWICE}\n---\n- op: a\n", "more follows the list"),
            (f"  - func: {TWICE}\n- op: a\n", "more follows the list"),
            (f"- func: {TWICE}\n---\n, a", "more follows the list"),
            (f"- func: {TWICE}\n  func: {TWICE}\n", "ops.yaml:1:"),
            (f"- func: {TWICE}\n- fucn: {TWICE}\n", "ops.yaml:2:"),
            (f"ops:\n  - func: {TWICE}\n", "is not a list"),
            ("- op: a\n- " + "[" * 30000, "nested too deeply"),
        ):
            Path("ops.yaml").write_text(text)
            self.assertIn(error, self.call(*run, target("none"), status=2).stderr)

    def test_a_kernel_that_writes_nothing_or_noise_never_passes(self):
        Path("ops").write_text(TWICE)
        for fault in ("writes-nothing", "random"):
            for name in ("neg", "twice"):
                run = ["fuzz", "--ops=call", f"--operators={name}", "--schemas=ops", "--seed=1"]
                done = subprocess.run(
                    ["layoutcheck", *run, "--cases=320", target(fault)],
                    capture_output=True,
                    check=False,
                )
                self.assertIn(done.returncode, (1, 3), (fault, name))

    def test_no_huge_or_tiny_element_hides_a_wrong_one(self):
        for elements in (
            [1e7, 2, 3, 4],
            [-1e9, 2, 3, 4],
            [1e-6, 2e-6, 3e-6, 4e-6],
            [1, 1 + 2**-23, 1, 1],
        ):
            case = json.dumps(
                neg_call(args=[{"sizes": [2, 2], "dim_order": [1, 0], "elements": elements}])
            )
            for fault, status in (("none", 0), ("reads-row-major", 1), ("zeroes", 1)):
                self.call("check", "-", target(fault), stdin=case, status=status)

    def test_a_schema_past_the_limits_is_refused(self):
        for line in (
            "[" * 30_000,
            "mine::f(Tensor" + "[" * 30_000,
            "mine::f(" + "(" * 4000,
            f"{TWICE}; self=" + "{" * 4000,
        ):
            Path("ops").write_text(line)
            self.call("fuzz", *NEG, "--schemas=ops", target("none"), status=2)

    def test_a_mistake_in_a_schema_file_is_refused_with_its_line(self):
        hints = ("slef=x[2]", "self=x[2,2", "self=x[-1]", "self=", "self=x[99999999999999999999]")
        for line in (*(f"{TWICE}; {hint}" for hint in hints), "garbage"):
            Path("ops").write_text(line)
            done = self.call("fuzz", *NEG, "--schemas=ops", target("none"), status=2)
            self.assertRegex(done.stderr, "ops:1: .*hint|ops: it holds no")

    def test_a_target_without_operators_checks_nothing(self):
        self.call("fuzz", "--ops=call", "--cases=32", status=3)
        self.call("check", "-", stdin=json.dumps(neg_call()), status=3)


class Commands(CommandTest):
    def test_check_and_shrink_take_a_call(self):
        case = json.dumps(neg_call())
        self.call("check", "-", target("none"), stdin=case)
        self.call("check", "-", target("reads-row-major"), stdin=case, status=1)
        shrunk = self.summary("shrink", "-", target("reads-row-major"), stdin=case, status=1)
        self.assertEqual(shrunk["findings"][0]["case"]["args"][0]["sizes"], [2, 2])

    def test_shards_split_the_calls_and_jobs_change_nothing(self):
        def calls(*flags):
            return sorted(self.call("gen", *NEG, "--cases=256", *flags).stdout.splitlines())

        self.assertEqual(sorted(calls("--shard=1/2") + calls("--shard=2/2")), calls())
        run = ["fuzz", *NEG, "--cases=3000", target("reads-row-major")]
        one, two = (self.summary(*run, f"--jobs={jobs}", status=1) for jobs in (1, 2))
        self.assertEqual(counts_of(one), counts_of(two))

    def test_ci_formats_name_the_finding(self):
        run = ["fuzz", *NEG, "--cases=640", target("reads-row-major")]
        report = ElementTree.fromstring(self.call(*run, "--format=junit", status=1).stdout)
        failed = [test.get("name") for test in report.iterfind(".//testcase[failure]")]
        self.assertEqual(failed, [WRONG_NEG])
        annotations = self.call(*run, "--format=github", status=1).stdout
        self.assertRegex(annotations, f"::error .*{WRONG_NEG}")

    def test_a_malformed_call_is_refused_with_its_cause(self):
        for changes, cause in (
            ({"operator": "aten::ngg.out"}, "there is no operator"),
            ({"args": []}, "has 0 entries"),
            ({"args": [3]}, "is not of type Tensor"),
            ({"args": [{"sizes": [2**40, 2**40]}]}, "limit"),
            ({"args": [{"sizes": [2, 2], "dim_order": [0, 0]}]}, "dim order"),
            ({"args": [{"sizes": [2], "elements": [1]}]}, "elements"),
            ({"args": [{"sizes": [2], "strides": [2**40]}]}, "limit"),
            ({"args": [{"sizes": [2**15], "strides": [2**20]}]}, "limit"),
            ({"args": [{"sizes": [2], "conjugate": True}]}, "complex"),
            ({"out": [{"sizes": [3, 4, 5], "strides": [1, 1, 1]}]}, "overlap"),
            (
                {"args": [{"sizes": [2, 2], "strides": [1, 1], "elements": [1, 2, 3, 4]}]},
                "two values",
            ),
            ({"args": [{"sizes": [1], "dtype": "int32", "elements": ["nan"]}]}, "NaN"),
            ({"threads": 0}, "threads"),
        ):
            case = json.dumps(neg_call(**changes))
            for command in ("check", "replay"):
                done = self.call(command, "-", target("none"), stdin=case, status=2)
                self.assertIn(cause, done.stderr)


class LibTorch(CommandTest):
    def test_sound_operators_have_no_finding(self):
        operators = "--operators=neg,sum,cumsum,sort,topk,max,softmax,index_select,var"
        run = ["fuzz", "--target=libtorch", "--ops=call", "--seed=1", "--cases=20000"]
        self.assertGreater(self.summary(*run, operators)["accepted"], 10_000)

    def test_the_strided_output_of_avg_pool3d_is_found_and_its_reproducers_fail(self):
        run = ["fuzz", "--target=libtorch", "--ops=call", "--seed=1", "--cases=1000"]
        findings = self.summary(*run, "--operators=avg_pool3d.out", "--findings=found", status=1)[
            "findings"
        ]
        self.assertIn("aten.avg_pool3d.out-wrong-elements", signatures(findings))
        subprocess.run(
            [sys.executable, ROOT / "scripts/reproducers/run.py", "found", "."], check=True
        )

    def test_attention_dropout_and_operators_that_need_recorded_calls_are_reached(self):
        names = "dropout,embedding_bag,nll_loss2d_backward,linalg_lu_solve,lstm"
        names += ",_scaled_dot_product_flash_attention_for_cpu"
        printed = self.lines(
            "gen",
            "--ops=call",
            "--profile=pytorch",
            "--seed=1",
            "--cases=640",
            f"--operators={names}",
        )
        reached = {call["operator"].removeprefix("aten::").split(".")[0] for call in printed}
        self.assertEqual(reached, set(names.split(",")))

    def test_findings_are_ranked_by_how_a_user_can_meet_them(self):
        known = ROOT / "corpus/known/libtorch-operators"
        names = ("_stack", "avg_pool3d.out", "median.dim", "nanmedian.dim")
        run = ["replay", *(known / f"aten.{name}-wrong-elements.json" for name in names)]
        report = self.call(*run, "--target=libtorch", status=1).stdout
        self.assertRegex(
            report, r"(?s)^2 operators, in public.*median.*with out=.*pool.*private.*_stack"
        )

    def test_eigenvalues_that_have_no_set_order_are_found_on_one_thread(self):
        for name, has_threads in (("linalg_eigvals", False), ("linalg_eigvalsh", True)):
            run = ["gen", "--profile=pytorch", "--seed=1", "--cases=3000", f"--operators={name}"]
            self.assertEqual(any("threads" in call for call in self.lines(*run)), has_threads)

    def test_the_kernel_of_pdist_is_graded_only_on_a_matrix(self):
        for sizes, status in (([6, 2], 0), ([6, 5, 2], 3)):
            call = {"op": "call", "operator": "aten::_pdist_forward", "args": [{"sizes": sizes}]}
            self.call("check", "-", "--target=libtorch", stdin=json.dumps(call), status=status)

    def test_an_operator_that_makes_a_file_is_never_run(self):
        case = {"op": "call", "operator": "aten::from_file.out", "args": ["made", True, 4]}
        self.call("check", "-", "--target=libtorch", stdin=json_lines([case]), status=3)
        self.assertEqual(os.listdir(), [])

    def test_it_takes_tensor_cases_too(self):
        summary = self.summary(
            "fuzz", "--target=libtorch", "--profile=pytorch", "--seed=1", "--cases=2000"
        )
        self.assertGreater(summary["accepted"], 500)

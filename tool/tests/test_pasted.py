"""`check` on logs, printouts and other libraries' layouts."""

import json
from pathlib import Path

from support import MODELS, TESTDATA, CommandTest

PASTED = TESTDATA / "pasted"

# What the report of each file has to say, and its exit status.
ANSWERS = {
    "kernel-failure.log": (1, "refused the dim orders", "aten::relu.out", "pass --model"),
    "set-storage.log": (1, "8,192 needed", "4,096 held"),
    "numpy-printout.txt": (1, "in bytes", "dim 1 is reversed", "use np.ascontiguousarray(t)"),
    "image-printout.txt": (0, "HWC image after permute and unsqueeze", "use t.contiguous()"),
    "dlpack-offset.json": (0, "int32", "4 bytes into the buffer", "drops the offset"),
    "odd-byte-stride.json": (1, "28 bytes is not a multiple", "use np.ascontiguousarray(t)"),
    "odd-byte-stride-interface.json": (1, "28 bytes is not a multiple"),
    "odd-byte-stride-size1.json": (0, "accepted"),
    "nine-values.json": (1, "its factory aborts", "the shape needs 10 values"),
    "huge-offset.json": (1, "the storage offset of"),
    "view-of-transpose.json": (1, "view size is not compatible", "use t.reshape(-1) (copies)"),
    "export-cannot-view.log": (1, "dims 2 and 3 do not follow one another", "use t.reshape("),
    "npint-mixed.txt": (1, "strides [32, 8] in bytes", "gapped"),
    "fence-multi.md": (1, "fence-multi.md:7", "stride-mismatch"),
    "nested.json": (2, "layout.strides"),
    "builtin-op-strides.log": (1, "is PyTorch's, and no custom one", "t.contiguous()"),
    "ddp-grad-strides.log": (0, "only on dims of size 1, which is harmless"),
    "safetensors-not-contiguous.log": (1, "each tensor of the state dict"),
    "xnnpack-output-nhwc.log": (1, "the input is right", "as NHWC"),
    "xnnpack-load-fails.log": (1, "did not load"),
    "misaligned.txt": (0, "not a multiple of 16", ".clone() mends it"),
    "size-1-stride.txt": (0, "dim 0, of size 1, has the stride 192", "contiguous_format"),
    "window-strides.txt": (2, "pooling's window, and no layout"),
    "grow.json": (1, "at its largest size, [4, 2], then shrink it"),
    "clone-on-device.json": (1, "bring it to the CPU with clone_tensor_ptr_to"),
}

# The messages of each log that ExecuTorch 1.6.0 wrote, in order, with a part of what is read.
LOGS = {
    "executorch-cpp.log": [
        ("invalid-strides", "dim 0, of size 3, has stride 1 where a dense tensor has 5"),
        ("data-size", "count of values"),
        ("data-size", "has 10 bytes, and the sizes need 40"),
        ("over-capacity", "8 elements in a tensor whose capacity is 6"),
        ("static-shape", "(2, 2) for a tensor that is static at (3, 2)"),
        ("rank-change", "1 dims for a tensor that has 2"),
        ("list-length", "another length"),
        ("dim-order-unsupported", "default or channels last dim order, and got [1, 0]"),
        ("not-row-major", "not row-major"),
        ("dim-order-unsupported", "the channels last dim order, and got [1, 0]"),
        ("view-too-large", "16 elements, and its source 4"),
    ],
    "executorch-python.log": [
        ("dim-order-unsupported", "the default dim order, and got [0, 2, 3, 1]"),
        ("kernel-failed", "aten::cat.out failed at instruction 0:0, with error 0x12"),
        ("delegate-failed", "instruction 0, with error 0x1"),
        ("static-shape", "(1, 2, 2, 3) for a tensor that is static at (1, 3, 2, 2)"),
        ("rank-change", "3 dims for an input that has 4"),
        ("input-not-dense", "not dense"),
    ],
}


class Files(CommandTest):
    def test_each_gets_its_answer(self):
        self.assertEqual({file.name for file in PASTED.iterdir()}, {*ANSWERS, *LOGS, "README.md"})
        for name, (status, *parts) in ANSWERS.items():
            done = self.call("check", PASTED / name, status=status)
            text = done.stdout + done.stderr
            for part in parts:
                self.assertIn(part, text)
            self.assertNotRegex(text, "torch.flip|would change nothing")

    def assert_messages(self, text, expected):
        results = self.results("check", "-", stdin=text, status=1)
        self.assertEqual([result["message"] for result in results], [name for name, _ in expected])
        for result, (_, read) in zip(results, expected):
            self.assertIn(read, result["read"])

    def test_each_message_is_read_once_however_the_log_was_saved(self):
        for name, expected in LOGS.items():
            lines = (PASTED / name).read_text().splitlines()
            for form in (
                "{}\n",
                "{}\r\n",
                "\x1b[31m{}\x1b[0m\n",
                "12-26 10:00:01.123  42  45 E ExecuTorch: {}\n12-26 10:00:01.124  7  7 I ui: x\n",
            ):
                self.assert_messages("\ufeff" + "".join(map(form.format, lines * 2)), expected)

    def test_messages_that_were_taken_from_executorchs_source(self):
        self.assert_messages(
            "Invalid strides provided.\nTensor dim order is not valid:\n"
            " dim_order(0): 3\n dim_order(1): 1\n"
            "Tensor dimensions(elements number: 12) inconsistent with buffer capacity 8",
            [
                ("invalid-strides", "not those"),
                ("dim-order-invalid", "[3, 1]"),
                ("data-size", "8 for 12"),
            ],
        )

    def test_a_message_is_found_anywhere_in_a_very_long_line(self):
        for before in (0, 61_430, 65_520, 200_000):
            text = (
                "x" * before + " Data size (10) does not match tensor size (4000). " + "y" * 70_000
            )
            self.assert_messages(text, [("data-size", "need 4000")])

    def test_every_format_has_a_message(self):
        self.assert_every_report_says(
            "aten::relu.out", "check", PASTED / "kernel-failure.log", status=1
        )


class WithAModel(CommandTest):
    def test_a_failed_instruction_leads_to_its_tensors_and_its_fix(self):
        check = ["check", PASTED / "kernel-failure.log", "--model"]
        _, failed = self.results(*check, MODELS / "transposed-relu.pte", status=1)
        self.assertEqual(failed["tensors"][0], "self: float32[3, 2] in order [1, 0]")
        self.assertIn("on what this operator gets as self", failed["fixes"][0]["advice"])
        self.assertIn("another --model", self.call(*check, MODELS / "pad.pte", status=2).stderr)

    def test_the_image_is_mended_by_contiguous(self):
        check = ["check", PASTED / "image-printout.txt", "--model", MODELS / "image-xnnpack.pte"]
        self.assertEqual(
            [fix["code"] for fix in self.summary(*check, status=1)["fixes"]], ["t.contiguous()"]
        )


class Printouts(CommandTest):
    def refusal(self, text, *flags):
        return self.call("check", "-", *flags, stdin=text, status=2).stderr

    def test_strides_that_may_be_bytes_need_a_flag(self):
        text = "shape (3, 4) strides (16, 4)"
        self.assertIn("pass --for numpy for bytes", self.refusal(text))
        as_bytes = self.summary("check", "-", "--for=numpy", stdin=text)
        self.assertIn("float32 is assumed", as_bytes["hints"][0])
        self.call("check", "-", "--for=numpy", "--dtype=int16", stdin=text, status=1)
        self.call("check", "-", "--for=pytorch", stdin=text, status=1)

    def test_too_little_is_no_pass_and_gets_the_line_that_prints_the_rest(self):
        self.assertIn("[2, 3], and no strides for them", self.refusal("x torch.Size([2, 3])"))
        for text in (
            "hello",
            "Conv2d(3, 8, kernel_size=(3, 3), stride=(1, 1))",
            "batch size 32",
            "\0\xff",
        ):
            self.assertIn("print(t.shape, t.stride()", self.refusal(text))

    def test_the_fields_of_two_tensors_are_not_mixed(self):
        two = "a: torch.Size([2, 3]) (1, 2) b: torch.Size([4]) (1,)\n"
        two += "loss shape=(5, 5)\nstride=(3, 1) shape=(7, 3)"
        cases = [result["case"] for result in self.results("check", "-", stdin=two)]
        self.assertEqual(
            [(case["sizes"], case["strides"]) for case in cases],
            [([2, 3], [1, 2]), ([4], [1]), ([7, 3], [3, 1])],
        )
        self.refusal("a.shape=(2, 3) b.stride()=(3, 1)")

    def test_no_strides_are_dropped_in_silence(self):
        good = "torch.Size([2]) (1,)\n"
        for text in (
            "torch.Size([4, 3]) torch.Size([2]) (6, 2) (1,)",
            "x.shape=(2,) y.shape=(4, 3) x.stride()=(1,) y.stride()=(6, 2)",
            "shape=torch.Size([4, 3]) expected stride=(3, 1) actual stride=(6, 2)",
            "torch.Size([4, 3]) cpu False (6, 2)",
            "(6, 2) torch.Size([4, 3])",
            "conv kernel_size=(3, 3) input: torch.Size([4, 3]) (6, 2)",
        ):
            results = self.results("check", "-", stdin=good + text, status=1)
            self.assertIn([6, 2], [result["case"]["strides"] for result in results])
        self.assertIn("not checked", self.refusal(good + "x\n" * 9 + "t.stride()=(6, 2)"))

    def test_a_layout_that_is_not_read_is_no_pass_beside_one_that_is(self):
        for text in (
            'I 12:00 {\nI 12:00  "strides": [4, 1]',
            '{\n  "sizes": [2, 3],\n  "strides": [4, 1]\n```',
            'log {"tensor": {"sizes": [2, 3], "strides": [4, 1]}}',
            "FakeTensor(..., size=(batch, 3), stride=(s1, 2))",
            "torch.Size([Min(s0, 4), 3]) (6, 2)",
            "assert_size_stride(buf0, (n, 4), (8, 2))",
            'add: "f32[4, 3][3, 1]cpu" = add("f32[n, 3][6, 2]cpu")',
            "shape=(4, 3) stride=(6,\n 2)",
            "stride=(6, 2)",
            "(4, 3) (6, 2)",
            "y: torch.Size([2, 3]) [6, 2] torch.float32",
            "y: [2, 3] [6, 2] torch.float32",
            "y: torch.Size([2, 3]) (6, 2, 1) torch.float32",
            "y: shape=2x3 strides=6x2",
            "y: shape: 2,3 strides: 6,2",
            "sizes: 2 3 strides: 6 2",
            "y: torch.Si\nze([2, 3]) (6, 2) torch.float32",
            "INFO:root:torch.Size([2, 3])\nINFO:root:(6, 2)",
            r"y: torch.Size(\[2, 3\]) \(6, 2\)",
            "y: torch.Size([2, 3]) stride(0)=6 stride(1)=2",
            "  strides:\n  - 6\n  - 2",
            "x" * 70_000 + " torch.Size([4, 3]) (6, 2)",
        ):
            with self.subTest(text[:60]):
                self.assertRegex(
                    self.refusal(f"torch.Size([2]) (1,)\n\n\n\n\n\n{text}"), "stdin:[7-9]"
                )

    def test_an_unknown_error_is_no_printout_that_passes(self):
        good = "torch.Size([2, 3]) (1, 2) torch.float32"
        for text in (
            f"RuntimeError: my kernel cannot take {good}",
            f"ValueError: bad input:\n  {good}",
            f"{good}\nRuntimeError: bad strides",
        ):
            self.assertIn("not known", self.refusal(text))

    def test_nor_does_a_good_printout_pass_a_log_that_ends_in_an_unknown_failure(self):
        for failure in (
            "AssertionError: Tensor-likes are not close!",
            "RuntimeError: CUDA error: an illegal memory access was encountered",
            "Segmentation fault (core dumped)",
            "In function main(), assert failed (status == Error::Ok): it did not run",
            "Fatal signal 11 (SIGSEGV), code 1",
            "FAILED test_a.py::test_x - assert False",
            "==1==ERROR: AddressSanitizer: heap-buffer-overflow",
        ):
            log = f"torch.Size([2, 3]) (3, 1) torch.float32\n{failure}"
            self.assertIn(failure[:40], self.call("check", "-", stdin=log, status=2).stderr)

    def test_other_lines_of_a_log_do_not_keep_a_printout_from_passing(self):
        log = """torch.Size([2, 3]) (3, 1) torch.float32
            Conv2d(3, 8, kernel_size=(3, 3), stride=(1, 1))
            config {"kernel_size": [3, 3], "strides": [1, 1]}
            Embed img_size=(224, 224) patch_size=(16, 16) stride=(16, 16) torch.float32
            void f() {
            y = buf16[i][j] + x.stride(0)
            logits (32, 10) (32, 10)
            RuntimeError: out of memory"""
        self.assertEqual(len(self.results("check", "-", stdin=log)), 1)

    def test_a_line_that_was_appended_in_utf16_is_read(self):
        appended = "torch.Size([2, 3]) (6, 2)\r\n".encode("utf-16")
        Path("run.log").write_bytes(b"torch.Size([2]) (1,)\r\n" + appended)
        self.assertEqual(self.results("check", "run.log", status=1)[1]["case"]["strides"], [6, 2])

    def test_many_printouts_give_a_short_report(self):
        log = "".join(f"torch.Size([{size}, 3]) (3, 1) torch.float32\n" for size in range(2, 40))
        self.assertLessEqual(len(self.call("check", "-", stdin=log).stdout.splitlines()), 12)
        done = self.call("check", "-", stdin=log + "torch.Size([2, 3]) (6, 2)", status=1)
        self.assertLessEqual(len(done.stdout.splitlines()), 25)

    def test_each_case_on_a_line_is_read(self):
        line = 'got {"sizes": [2]} and {"sizes": [2], "strides": [3]}'
        self.assertEqual(len(self.results("check", "-", stdin=line, status=1)), 2)

    def test_other_pairs_of_tuples_are_no_layout(self):
        for text in ("with shapes (4,3) (3,1)", "assert (6, 2) == (3, 1)", "(1, 2) (11, 22) uint8"):
            self.refusal(text)
        self.assertIn("or a dim order", self.refusal("torch.Size([1, 3, 4, 4]) (0, 2, 3, 1)"))

    def test_a_guess_at_the_dtype_does_not_go_against_the_text(self):
        self.assertIn("--dtype", self.refusal("shape (4, 3) strides (24, 8) c_contiguous False"))

    def test_a_log_may_hold_cases_and_inductors_calls(self):
        log = (
            'I 12:00 {"sizes": [2], "strides": [0]}\n    assert_size_stride(buf0, (8, 4), (1, 8))\n'
        )
        results = self.results("check", "-", stdin=log, status=1)
        self.assertEqual([result["case"]["strides"] for result in results], [[0], [1, 8]])
        self.assertEqual(results[1]["outcome"]["verdict"], "accept")

    def test_a_case_file_with_a_damaged_start_is_no_log(self):
        Path("cases.jsonl").write_text('sizes": [1]}\n{"sizes": [2]}\n')
        self.call("check", "cases.jsonl", status=2)


class AsPeopleSaveThem(CommandTest):
    samples = {
        "one.json": '{\n  "name": "naïve 😀",\n  "sizes": [2, 3],\n  "strides": [4, 1]\n}\n',
        "two.jsonl": '{"sizes": [2, 3]}\n{"sizes": [2], "strides": [0]}\n',
        "error.log": (PASTED / "kernel-failure.log").read_text(),
        "printout.txt": "torch.Size([2, 3])\n(6, 2)\ntorch.float32\n",
    }

    def assert_same(self, name, clean, forms):
        files = [f"{number}-{name}" for number in range(len(forms) + 1)]
        for file, data in zip(files, [clean, *forms]):
            Path(file).write_bytes(data)
        results = self.results("check", *files, status=1)
        answers = [[each.get(key) for key in ("case", "hints", "read")] for each in results]
        self.assertEqual(answers, answers[: len(answers) // len(files)] * len(files), name)

    def test_each_encoding_and_kind_of_space_gives_the_same(self):
        for name, text in self.samples.items():
            forms = [
                ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
                ("\ufeff" + text).encode("utf-16-be"),
                (" " * 4085 + text).encode("utf-16"),
                text.replace(" ", "\u00a0").encode(),
            ]
            self.assert_same(name, text.encode(), forms)

    def test_each_prefix_of_a_ci_log_and_a_fence_gives_the_same(self):
        prefixes = (
            "2026-12-29T14:09:27.1234567Z ",
            "test\tRun pytest\t2026-12-29T14:09:27.1234567Z ",
            "2026-12-29T14:09:27.123456Z 01O ",
            "[2026-12-29T14:09:27.123Z] ",
            "14:09:27  [rank0]: ",
        )
        for text in self.samples.values():
            lines = text.splitlines(keepends=True)
            forms = ["".join(prefix + line for line in lines) for prefix in prefixes]
            forms.append(f"I got this:\n\n```json\n{text}```\n")
            forms.append(f'{{"level": "info", "msg": "start", "gpus": [0]}}\n{text}')
            forms.append(f'{{"epoch": 1}}\n{text}')
            self.assert_same("saved.log", text.encode(), [form.encode() for form in forms])

    def test_replay_and_schemas_read_utf16_too(self):
        Path("case.json").write_text('{"sizes": [2]}', encoding="utf-16")
        self.assertEqual(self.summary("replay", "case.json")["accepted"], 1)
        schema = '- func: "mine::twice.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"  # ok\n'
        pair = [{"sizes": [2]}]
        call = json.dumps({"op": "call", "operator": "mine::twice.out", "args": pair, "out": pair})
        for text, encoding in (
            (schema, "utf-16"),
            (f"```yaml\n{schema}```\n".replace("\n", "\r"), "utf-8"),
            ("\ufeff" + schema.replace(" ", "\u00a0"), "utf-8"),
        ):
            Path("ops.yaml").write_text(text, encoding=encoding, newline="\r\n")
            self.call("check", "-", "--schemas=ops.yaml", stdin=call, status=3)

    def test_damaged_utf16_is_no_pass(self):
        whole = '{"sizes": [2]}\n'.encode("utf-16")
        for tail in (b"{", b"\x00\xdc{\x00"):
            Path("case.json").write_bytes(whole + tail)
            self.assertIn("multibyte", self.call("check", "case.json", status=2).stderr)

    def test_a_mistyped_first_case_is_no_record_of_a_log(self):
        self.call("check", "-", stdin='{"szies": [2]}\n{"sizes": [2]}\n', status=2)

    def test_symbols_and_annotations_are_read(self):
        for text, sizes, strides, status in (
            ("torch.Size([s0, 3]) (3, 1)", [13, 3], [3, 1], 0),
            ("torch.Size([s77, s0, 2]) (2*Max(1, s0), 2, 1)", [13, 17, 2], [34, 2, 1], 0),
            ("torch.Size([s0, s1]) (64, 1)", [13, 17], [64, 1], 1),
            ("assert_size_stride(b, (s0, (s1 + 1)//2), (s1**2, 1))", [13, 9], [289, 1], 0),
            ('add: "f32[4, 3][6, 2]cpu" = torch.ops.aten.add(x, (1, 2))', [4, 3], [6, 2], 0),
            ("f32[4, 3][6, 2]", [4, 3], [6, 2], 1),
            ('x: "bf16[s0][1]cuda:0"', [13], [1], 0),
        ):
            result = self.summary("check", "-", stdin=text, status=status)
            self.assertEqual((result["case"]["sizes"], result["case"]["strides"]), (sizes, strides))
            self.assertEqual("= 13" in str(result["hints"]), sizes[0] == 13)


class AnyLibrarysMessage(CommandTest):
    def test_each_kind_of_demand_gets_its_answer(self):
        for name, code, *texts in (
            (
                "not-contiguous",
                "t.contiguous()",
                "RuntimeError: q must be contiguous",
                "input is not contiguous",
                ">       assert y.is_contiguous()\nE       assert False",
                "RuntimeError: Tensors must be CUDA and dense",
                "reshape() supports contiguous array only for a tensor",
                "RuntimeError: A must be row-major, got column-major",
                "RuntimeError: x must not be channels_last",
                "RuntimeError: Expected x.is_contiguous() to be true, but got false.",
                "RuntimeError: Input tensor must have contiguous last dimension",
                "RuntimeError: Tensors must be contiguous or channels_last",
                "NotImplementedError: non-contiguous inputs are not supported",
                "    assert x.stride(-1) == 1\n           ^^^^^\nAssertionError",
            ),
            ("not-contiguous", "np.ascontiguousarray(t)", "ValueError: array is not C-contiguous"),
            (
                "not-channels-last",
                "t.contiguous(memory_format=torch.channels_last)",
                "Error: expected channels_last input",
            ),
            (
                "not-column-major",
                "np.asfortranarray(t)",
                "ValueError: ndarray is not Fortran contiguous",
            ),
            ("overlaps", "t.clone()", "RuntimeError: input and output tensors must not overlap"),
            (
                "misaligned",
                "t.clone(memory_format=torch.contiguous_format)",
                "CUDA error: misaligned address",
            ),
        ):
            for text in texts:
                result = self.summary("check", "-", stdin=text, status=1)
                self.assertEqual(
                    (result["message"], result["fixes"][0]["code"]), (name, code), text
                )

    def test_sizes_and_strides_in_it_name_the_dim(self):
        for text, cause in (
            (
                "Error: x must be contiguous, got shape (4, 3) and stride (1, 4)",
                "dim 1 has the stride 4",
            ),
            ("Error: not contiguous:\n  torch.Size([1, 4]) (9, 1)", "dim 0, of size 1"),
            (
                "Error: unaligned: torch.Size([8]) (1,) torch.float16 storage_offset=3",
                "its address",
            ),
            (
                "Error: b.stride(0) should be a multiple of 4: torch.Size([2, 77]) (77, 1)",
                "dim 0 is not",
            ),
            ("Error: the output overlaps itself: size=(4, 3) stride=(0, 1)", "dim 0 is broadcast"),
        ):
            self.assertIn(cause, self.summary("check", "-", stdin=text, status=1)["hints"][0])

    def test_other_uses_of_those_words_are_no_error(self):
        log = """torch.Size([2, 3]) (3, 1) torch.float32 is_contiguous()=True
UserWarning: input is not contiguous
x is not contiguous, so it is copied
tests/test_ops.py::test_non_contiguous PASSED
overlap of communication is on for all tensors
    assert x.is_contiguous()"""
        self.assertNotIn("message", self.summary("check", "-", stdin=log))

    def test_an_error_about_something_else_gets_no_fix(self):
        log = "ValueError: class labels must be contiguous integers"
        self.assertIn("not known", self.call("check", "-", stdin=log, status=2).stderr)

    def test_a_log_of_pytorch_gets_no_word_of_executorch(self):
        log = "x: torch.Size([4, 3]) (1, 4)\ny: torch.Size([4, 3]) (6, 2)\n\n\n\n"
        for error in ("view size is not compatible with input tensor", "y must be contiguous"):
            text = self.call("check", "-", stdin=f"{log}RuntimeError: {error}", status=1).stdout
            self.assertNotRegex(text, "ExecuTorch|portable")
        log += "[executorch] Error: y must be contiguous"
        self.assertIn("in portable: rejected", self.call("check", "-", stdin=log, status=1).stdout)


class OtherLibraries(CommandTest):
    def result(self, status=0, *flags, **case):
        return self.summary("check", "-", *flags, stdin=json.dumps(case), status=status)

    def test_an_offset_makes_a_view_and_is_in_bytes_where_its_format_says_so(self):
        for fields in (
            {"storage_offset": 2},
            {"offset": 8, "typestr": "<f4"},
            {"byte_offset": 8, "dtype": {"code": 2, "bits": 32, "lanes": 1}},
        ):
            case = self.result(shape=[3], **fields)["case"]
            self.assertEqual((case["op"], case["storage_offset"]), ("view", 2))
        self.assertIn(
            "not a multiple", self.result(1, shape=[3], byte_offset=2, dtype="F32")["hints"][0]
        )

    def test_a_safetensors_entry_is_held_to_its_length(self):
        self.result(dtype="BF16", shape=[2, 3], data_offsets=[8, 20])
        self.result(1, dtype="I64", shape=[2, 3], data_offsets=[8, 20])

    def test_strides_that_are_not_whole_items_cannot_be_run(self):
        self.call("replay", PASTED / "odd-byte-stride.json", status=2)

    def test_the_api_is_inferred_and_the_flag_wins(self):
        def advice(*flags, **case):
            return self.result(1, *flags, shape=[2], **case)["fixes"][0]["advice"]

        self.assertIn("use t.contiguous()", advice(stride=[3]))
        self.assertIn("use np.ascontiguousarray(t)", advice(byte_strides=[12], dtype="float32"))
        self.assertIn("the producer", advice(strides=[3], dtype={"code": 2, "bits": 32}))
        self.assertIn("into a row-major buffer", advice(strides=[3]))
        self.assertIn("use np.ascontiguousarray(t)", advice("--for=numpy", stride=[3]))

    def test_a_transpose_is_accepted_with_a_warning_of_the_kernels(self):
        self.assertIn(
            "refuse or misread [1, 0]", self.result(sizes=[2, 3], strides=[1, 2])["hints"][0]
        )
        self.assertEqual(self.result(sizes=[2, 3], strides=[1, 2], profile="aten")["hints"], [])

    def test_each_refused_step_gets_a_fix_that_passes(self):
        for fields, steps in (
            ({"dynamism": "static"}, [{"op": "resize", "sizes": [1, 2]}]),
            ({}, [{"op": "resize", "sizes": [4]}]),
            ({}, [{"op": "to", "device": "cpu"}]),
            ({}, [{"op": "to", "device": "cuda"}] * 2),
            ({}, [{"op": "alias", "sizes": [4], "strides": [2]}]),
            ({"op": "view", "strides": [3, 1]}, [{"op": "alias"}]),
        ):
            fix = self.result(1, **{"op": "from_blob", "sizes": [2, 2], "then": steps} | fields)[
                "fixes"
            ][0]
            self.result(**fix["case"])

"""What is said of programs and their flags before any backend runs."""

import json

from support import CommandTest

X = {"sizes": [2, 2]}


def program(operator="aten::neg", args=({"value": 0},), **fields):
    nodes = [{"operator": operator, "args": list(args)}]
    return json.dumps({"op": "program", "inputs": [X], "nodes": nodes, "outputs": [1]} | fields)


class Programs(CommandTest):
    def test_a_bad_program_is_refused_with_its_cause(self):
        for text, cause in (
            (program(args=[{"value": 1}]), "there is no value 1"),
            (program(args=[X]), 'a tensor here is {"value": N}'),
            (program(outputs=[2]), "there is no value 2"),
            (program("aten::neg); import os; ("), "there is no operator"),
            (program("aten::neg.out"), "cannot be a node"),
            (program("aten::rand_like"), "it is random"),
            (program(inputs=[{"sizes": [300, 300]}]), "65,536 elements"),
            (program(inputs=[X, X | {"shares": 0, "dtype": "int32"}]), "of one dtype"),
            (program(second_call=[]), "a tensor for each input"),
            (program(second_call=[{"sizes": [4]}]), "its rank or its dtype"),
            (program(quantize="int3"), "int8"),
            (program(expect={"verdict": "accept"}), 'takes no "expect"'),
        ):
            with self.subTest(cause):
                self.assertIn(cause, self.call("replay", "-", stdin=text, status=2).stderr)

    def test_one_that_cannot_be_compared_is_no_pass(self):
        for text, flags, cause in (
            (program(), [], "a program needs --target"),
            (program(backward=True), ["--target=xnnpack"], "has no backward"),
            (program("aten::flip", [{"value": 0}, [5]]), ["--target=inductor"], "PyTorch refuses"),
            (program(), ["--target=inductor", "--python=false"], "--python"),
        ):
            with self.subTest(cause):
                done = self.call("check", "-", *flags, stdin=text, status=3)
                self.assertIn(cause, done.stdout + done.stderr)
                self.call("replay", "-", *flags, stdin=text, status=3)

    def test_flags_that_do_not_go_together_are_refused(self):
        for flags in (
            ["--ops=program"],
            ["--ops=program,call", "--target=executorch"],
            ["--ops=program", "--target=fake"],
            ["--ops=call", "--target=inductor"],
            ["--ops=view", "--target=xnnpack"],
            ["--target=inductor", "--against=core"],
            ["--target=inductor", "--operators=rand_like"],
        ):
            with self.subTest(flags):
                self.call("fuzz", *flags, status=2)

    def test_the_shards_of_a_seed_make_up_its_programs(self):
        gen = ["gen", "--target=inductor", "--seed=1", "--cases=40"]
        whole = self.lines(*gen)
        self.assertEqual(self.lines(*gen, "--shard=1/2"), whole[::2])
        self.assertEqual(self.lines(*gen, "--shard=2/2"), whole[1::2])

"""32-bit code in Node. `scripts/test wasm` builds it and runs this."""

import shlex
from pathlib import Path

from support import ROOT, CommandTest, json_lines

CORE = shlex.join(["node", str(ROOT / "build/wasm/bin/layoutcheck-core.js")])
STAND_IN = Path(__file__).with_name("stand_in_bindings.js")


class Core(CommandTest):
    def test_the_library_follows_the_rules_in_32_bits(self):
        run = ["fuzz", "--target", CORE, "--profile=portable32", "--seed=1", "--cases=200000"]
        summary = self.summary(*run, "--min-compared=85%", "--min-compared=digest=25%")
        self.assertGreater(summary["differences"]["narrow-integers"], 5_000)

    def test_it_passes_the_corpus(self):
        self.assertGreater(self.summary("replay", "--target", CORE)["accepted"], 2_000)


class Bindings(CommandTest):
    cases = json_lines(
        {"profile": "portable32", "sizes": [3], "strides": [1], "dtype": dtype} | op
        for count in (2, 3, 4, 3)
        for dtype, size in (("float32", 4), ("int64", 8))
        for op in (
            {"op": "from_values", "source_dtype": "int8", "count": count},
            {"op": "from_bytes", "buffer_bytes": count * size},
        )
    )

    def replay(self, file=STAND_IN, bug="", status=0):
        script = shlex.join(["node", str(ROOT / "fuzz/adapters/wasm/target.js"), str(file)])
        target = f"--target=STAND_IN_BUG={bug} {script}"
        return self.summary("replay", "-", target, stdin=self.cases, status=status)

    def test_a_thrown_error_is_a_refusal_and_harms_no_later_case(self):
        summary = self.replay()
        self.assertEqual((summary["rejected"], summary["compared"]["digest"]), (8, 8))

    def test_an_abort_is_a_crash_that_names_the_call(self):
        findings = self.replay(bug="abort", status=1)["findings"]
        messages = {finding["signature"]: finding["message"] for finding in findings}
        self.assertEqual(messages.keys(), {"from_values-crash", "from_bytes-crash"})
        self.assertRegex(messages["from_values-crash"], r"Tensor\.fromArray\(\[.*is too long")

    def test_wrong_data_is_a_finding(self):
        findings = self.replay(bug="reverse", status=1)["findings"]
        self.assertEqual(sum(each["count"] for each in findings), 8)
        self.assertIn("wrong-elements", findings[0]["signature"])

    def test_a_dtype_that_the_bindings_lack_is_a_finding(self):
        self.assertIn("Double", self.replay(bug="dtype", status=1)["findings"][0]["message"])

    def test_a_plain_script_and_an_es_module_load_too(self):
        factory = STAND_IN.read_text().replace("module.exports =", "const make =")
        Path("plain.js").write_text(
            factory
            + "make(Module).then((api) => Object.assign(Module, api).onRuntimeInitialized())"
        )
        Path("module.mjs").write_text(factory + "export default make")
        for file in ("plain.js", "module.mjs"):
            self.assertEqual(self.replay(file)["accepted"], 8)

    def test_a_file_that_is_not_the_bindings_is_named(self):
        Path("other.js").write_text("const x = 1;")
        Path("empty.js").write_text("module.exports = async () => ({});")
        for file, cause in {
            "missing.js": "there is no file missing.js",
            "other.js": "gives no Tensor",
            "empty.js": "gives no Tensor",
        }.items():
            self.assertIn(cause, self.replay(file, status=3)["error"])

#include "tool/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "fuzz/run/workers.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/spellings.h"
#include "reference/library.h"
#include "tool/option_values.h"

namespace layoutcheck {
namespace {

constexpr std::uint64_t kMostCases = std::uint64_t{1} << 56U;

template <class Value>
void sort_and_deduplicate(std::vector<Value>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

void add_typed_field(Options& options, std::string_view key, const std::string& text) {
  std::string& json = options.typed_case;
  if (!json.empty()) json.back() = ',';
  json += fmt::format("{}\"{}\":{}}}", json.empty() ? "{" : "", key, dump(text));
}

// Declares each flag once, for whichever commands take it.
class Flags {
 public:
  Flags(CLI::App& app, Options& options, Command command, const std::string& summary,
        const std::string& examples)
      : command_(*app.add_subcommand(std::string(name_of(command)), summary)), options_(options) {
    command_.footer("Examples:\n" + examples);
    command_.parse_complete_callback([&options, command] { options.command = command; });
  }

  // The flags that follow are listed under this heading.
  Flags& group(const std::string& heading) {
    command_.option_defaults()->group(heading);
    return *this;
  }

  Flags& paths(const std::string& help, bool required = false) {
    command_.add_option("paths", options_.paths, help)->option_text("...")->required(required);
    return *this;
  }

  Flags& report() {
    group("REPORT");
    add("--format", "FORMAT", "text (default), json, junit, github or markdown",
        [](Options& o, const std::string& text) { o.format = parse_name<Format>(text, "format"); });
    add_each("--report", "FORMAT=FILE", "Also write that report to a file. Repeatable",
             [](Options& o, const std::string& text) { o.reports.push_back(parse_report(text)); })
        ->delimiter('\0');
    command_.add_flag("--strict", options_.strict,
                      "Also fail on hazards, and in check on unchecked parts");
    command_.add_flag("--verbose", options_.verbose,
                      "Also print each counter, each reproducer, and every case that passes");
    return *this;
  }

  Flags& profiles() {
    add_each("--profile", "P",
             "Whose rules apply: portable, portable32 or aten (builds of ExecuTorch), or pytorch. "
             "Repeatable; a case's own field wins",
             [](Options& o, const std::string& text) {
               o.profiles.push_back(parse_name<Profile>(text, "profile"));
             });
    return *this;
  }

  Flags& max_bytes() {
    add("--max-bytes", "N", "Touch no data in a case larger than this (default 1048576)",
        [](Options& o, const std::string& text) {
          o.max_bytes = static_cast<std::int64_t>(parse_count(text, 0, kLargestMaxBytes));
        });
    return *this;
  }

  Flags& target() {
    group("WHAT IS TESTED");
    command_
        .add_option("--target", options_.target,
                    "What is tested: core (default), legacy, executorch, libtorch, slimtensor, "
                    "aoti:LIBRARY, fake, or a shell command. For a .pt2 or a program: executorch, "
                    "xnnpack, inductor or aot-eager")
        ->type_name("T");
    add("--timeout", "TIME", "How long the target may take over one case (default 2s)",
        [](Options& o, const std::string& text) { o.timeout = parse_duration(text); });
    return max_bytes();
  }

  // For the commands that can meet operator calls.
  Flags& calls() {
    group("OPERATOR CALLS");
    add("--device", "D",
        "Where libtorch runs operators, and slimtensor or aoti: has its tensors: cpu (default), "
        "cuda or cuda:N",
        [](Options& o, const std::string& text) { o.call_device = parse_device(text); });
    command_
        .add_option("--schemas", options_.schemas,
                    "A file that declares your own operators. Repeatable")
        ->type_name("FILE")
        ->allow_extra_args(false);
    return *this;
  }

  Flags& operators() {
    add_each("--operators", "GLOB,...",
             "Generate calls or programs of these operators only, such as 'flip,*pool*'",
             [](Options& o, const std::string& text) { o.operators.push_back(text); });
    return *this;
  }

  Flags& support() {
    command_.add_flag("--support", options_.support, "Print the table of operators and layouts");
    return *this;
  }

  Flags& against() {
    command_
        .add_option("--against", options_.against,
                    "What it is compared with: libtorch (default), or a target")
        ->type_name("T");
    return *this;
  }

  Flags& findings() {
    group("FINDINGS");
    add("--findings", "DIR", "Save each finding there, as a case file",
        [](Options& o, const std::string& text) { o.findings = text; });
    add("--known", "DIR", "Let the findings saved there pass",
        [](Options& o, const std::string& text) { o.known = text; });
    add("--max-findings", "N", "Stop at this many distinct findings",
        [](Options& o, const std::string& text) {
          o.max_findings = parse_count(text, 1, kMostCases);
        });
    add_each("--min-compared", "[FIELD=]N%",
             "Exit with 3 if fewer cases were graded, or had that field compared",
             [](Options& o, const std::string& text) {
               o.min_compared.push_back(parse_min_compared(text));
             });
    return *this;
  }

  Flags& ops(const std::string& help) {
    add_each("--ops", "A,B", help, [](Options& o, const std::string& text) { add_call(text, o); });
    return *this;
  }

  Flags& random_cases(const std::string& default_count) {
    add("--seed", "N", "Repeat a run (default: a new seed)",
        [](Options& o, const std::string& text) {
          o.seed = parse_count(text, 0, std::numeric_limits<std::uint64_t>::max());
        });
    add("--cases", "N", "How many in all (default " + default_count + ")",
        [](Options& o, const std::string& text) { o.cases = parse_count(text, 0, kMostCases); });
    return ops(
        fmt::format("Only these (default: all ops and steps). Ops: {}. Steps: {}. Operators: call, "
                    "or program for graphs of them",
                    fmt::join(kNames<Op>, ", "), fmt::join(kNames<StepOp>, ", ")));
  }

  Flags& shard() {
    add("--shard", "I/N", "Take part I of N, from 1",
        [](Options& o, const std::string& text) { o.shard = parse_shard(text); });
    return *this;
  }

  Flags& time() {
    add("--time", "TIME", "Stop after this long, such as 30s or 5m",
        [](Options& o, const std::string& text) { o.time = parse_duration(text); });
    return *this;
  }

  Flags& jobs() {
    add("--jobs", "N", "Worker processes (default: one for each core)",
        [](Options& o, const std::string& text) { o.jobs = parse_count(text, 1, kMostWorkers); });
    return *this;
  }

  Flags& sweep_bounds() {
    add("--max-rank", "N", "Every rank up to this (default 4)",
        [](Options& o, const std::string& text) {
          o.sweep.max_rank = parse_count(text, 0, kMaxRank + 1);
        });
    add("--sizes", "LIST",
        fmt::format("The sizes that each dim takes (default {})",
                    fmt::join(options_.sweep.sizes, ",")),
        [](Options& o, const std::string& text) { o.sweep.sizes = parse_list(text); });
    add("--stride-errors", "LIST", "What is added to each stride in turn (default -1,1)",
        [](Options& o, const std::string& text) { o.sweep.stride_errors = parse_list(text); });
    return ops("validate, from_blob, or both (default)");
  }

  Flags& device() {
    add("--device", "D", "cuda (default), cuda:N, or sim for the simulated device",
        [](Options& o, const std::string& text) {
          if (text != "sim" && !text.starts_with("cuda")) {
            throw InputError(quote(text) + " is not cuda, cuda:N or sim");
          }
          o.gpu = text == "sim" ? std::nullopt : std::optional(parse_device(text));
        });
    return *this;
  }

  // These go through the reader of files, so a flag takes all that a key does.
  Flags& typed_case() {
    group("ONE LAYOUT, IN PLACE OF A FILE");
    CLI::Option* const sizes = add_field("--sizes,--shape", "sizes", "LIST",
                                         "Such as 1,3,224,224 or 'torch.Size([1, 3])'");
    sizes->excludes("paths");
    for (CLI::Option* const field :
         {add_field("--strides", "strides", "LIST", "In elements"),
          add_field("--byte-strides", "byte_strides", "LIST", "In bytes, as NumPy gives them"),
          add_field("--dim-order", "dim_order", "LIST", "The dims, outermost first"),
          add_field("--memory-format", "memory_format", "NAME", "Such as channels_last"),
          add_field("--buffer-bytes", "buffer_bytes", "N", "The length of the data"),
          add_field("--storage-offset", "storage_offset", "N",
                    "In elements. It makes the layout a view"),
          add_field("--op", "op", "OP",
                    "validate (default), from_blob, from_bytes, empty or view")}) {
      field->needs(sizes);
    }
    add("--dtype", "NAME", "Such as float32. Also for a printout that has none",
        [](Options& o, const std::string& text) {
          o.hints.dtype = parse_dtype(text);
          if (!o.typed_case.empty()) add_typed_field(o, "dtype", text);
        });
    return *this;
  }

  Flags& advice() {
    add("--for", "API",
        "Word the advice for executorch, pytorch, numpy or dlpack (default: as the input is spelt)",
        [](Options& o, const std::string& text) { o.hints.api = parse_name<Api>(text, "API"); });
    command_.add_flag("--map", options_.map, "Draw where each element of a small tensor lies");
    return *this;
  }

  Flags& python() {
    command_
        .add_option("--python", options_.python,
                    "The Python that has torch and executorch (default python3)")
        ->type_name("PATH")
        ->envname("LAYOUTCHECK_PYTHON");
    command_
        .add_option("--import", options_.modules,
                    "A Python module that registers your own operators or passes. Repeatable")
        ->type_name("MODULE")
        ->allow_extra_args(false);
    return *this;
  }

  Flags& model() {
    group("MODELS");
    CLI::Option* const source =
        command_
            .add_option("--source", options_.sources,
                        "Compare the .pte with PyTorch's run of this exported program. One for "
                        "each method")
            ->type_name("PT2")
            ->allow_extra_args(false);
    command_.add_flag("--no-fix", options_.no_fix, "Name the wrong node, and do not try fixes");
    python();
    CLI::Option* const model =
        add("--model", "PTE", "Say whether this program will read the layout correctly",
            [](Options& o, const std::string& text) { o.model = text; });
    add("--method", "NAME", "The method of --model (default: forward, or the only one)",
        [](Options& o, const std::string& text) { o.method = text; })
        ->needs(model);
    add("--input", "N", "That method's input, from 0 (default 0)",
        [](Options& o, const std::string& text) { o.input = parse_count(text, 0, kMostCases); })
        ->needs(model);
    add("--binding", "API", "How the app passes it: cpp (default), or python, which reorders it",
        [](Options& o, const std::string& text) {
          o.binding = parse_name<Binding>(text, "binding");
        })
        ->needs(model);
    command_
        .add_option("--data", options_.data,
                    "A file with the program's external weights. Repeatable")
        ->type_name("PTD")
        ->allow_extra_args(false);
    command_.add_flag("--tensors", options_.lists_tensors,
                      "List every tensor of a program or data file");
    command_.add_flag("--allow-unchecked", options_.allows_unchecked,
                      "Exit with 0, and not 3, if nothing is wrong but a part is unchecked");
    command_.add_flag("--no-run", options_.no_run, "Do not load and run each method whole")
        ->excludes(source);
    add("--run-time", "TIME",
        "The limit for a whole run, and for each of a model's calls (default 60s)",
        [](Options& o, const std::string& text) { o.run_time = parse_duration(text); });
    add("--run-memory", "MIB",
        "The limit for a whole run, without its mapped weights (default 4096)",
        [](Options& o, const std::string& text) {
          o.run_memory =
              static_cast<std::int64_t>(parse_count(text, 16, std::uint64_t{1} << 30U) << 20U);
        });
    return jobs();
  }

 private:
  using Setter = std::function<void(Options&, const std::string&)>;

  auto guarded(const std::string& name, const Setter& set) const {
    return [name, set, &options = options_](const std::string& text) {
      try {
        set(options, text);
      } catch (const InputError& error) {
        throw CLI::ValidationError(name, error.what());
      }
    };
  }

  CLI::Option* add(const std::string& name, const std::string& type, const std::string& help,
                   const Setter& set) {
    return command_.add_option_function<std::string>(name, guarded(name, set), help)
        ->option_text(type);
  }

  CLI::Option* add_each(const std::string& name, const std::string& type, const std::string& help,
                        const Setter& set) {
    const auto set_all = [set_one = guarded(name, set)](const std::vector<std::string>& texts) {
      std::ranges::for_each(texts, set_one);
    };
    return command_.add_option_function<std::vector<std::string>>(name, set_all, help)
        ->type_name(type)
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  CLI::Option* add_field(const std::string& name, const std::string& key, const std::string& type,
                         const std::string& help) {
    return add(name, type, help,
               [key](Options& o, const std::string& text) { add_typed_field(o, key, text); });
  }

  CLI::App& command_;
  Options& options_;
};

void declare_commands(CLI::App& app, Options& options) {
  Flags(app, options, Command::Check,
        "Explain a layout, an error message or a model, and say how to fix it",
        "  layoutcheck check --sizes 3,5 --strides 1,0        # one layout\n"
        "  layoutcheck check layouts.jsonl                    # a file of layouts\n"
        "  layoutcheck check printout.txt --for numpy         # what Python printed\n"
        "  layoutcheck check error.log --model model.pte      # an app's error\n"
        "  layoutcheck check model.pte --source model.pt2     # a model, against PyTorch\n"
        "  layoutcheck check model.pt2 --target xnnpack       # export it, and do the same\n"
        "  layoutcheck check model.pte                        # what the file alone shows\n"
        "  layoutcheck check model.pte --data weights.ptd     # and its external weights\n"
        "  layoutcheck check input.json --model model.pte     # an input for a model")
      .paths(
          "Logs, printouts, JSON, JSON Lines, models (.pte, .bpte, .pt2, .ptd), or folders; - is "
          "stdin")
      .typed_case()
      .profiles()
      .model()
      .report()
      .advice()
      .target()
      .calls();
  Flags(
      app, options, Command::Fuzz, "Compare a target with LibTorch on random cases",
      "  layoutcheck fuzz --seed 1 --cases 5000000                     # the built-in library\n"
      "  layoutcheck fuzz --target executorch                          # ExecuTorch's factories\n"
      "  layoutcheck fuzz --target executorch --ops call --time 60s    # its kernels\n"
      "  layoutcheck fuzz --target libtorch --operators '*pool*'       # some of PyTorch's\n"
      "  layoutcheck fuzz --target xnnpack --ops program --time 5m     # exported programs\n"
      "  layoutcheck fuzz --target inductor --ops program --time 5m    # torch.compile\n"
      "  layoutcheck fuzz --target fake --ops call --time 4m           # fake tensors' strides\n"
      "  layoutcheck fuzz --target slimtensor                          # the CUDA backend's "
      "tensor\n"
      "  layoutcheck fuzz --target ./mine --profile pytorch            # your own tensor library\n"
      "  layoutcheck fuzz --target ./mine --known known --report junit=junit.xml    # in CI")
      .group("CASES")
      .random_cases("150,000 a profile, or no end with --time")
      .profiles()
      .time()
      .jobs()
      .shard()
      .target()
      .against()
      .python()
      .calls()
      .operators()
      .support()
      .findings()
      .report();
  Flags(app, options, Command::Sweep, "Compare a target with LibTorch on every small layout",
        "  layoutcheck sweep\n"
        "  layoutcheck sweep --max-rank 5 --sizes 0,1,2 --shard 1/4")
      .group("CASES")
      .sweep_bounds()
      .profiles()
      .time()
      .jobs()
      .shard()
      .target()
      .against()
      .findings()
      .report();
  Flags(app, options, Command::Replay, "Run saved cases again, and check their expected results",
        "  layoutcheck replay\n"
        "  layoutcheck replay found --target ./my-target --format junit\n"
        "  layoutcheck replay calls.jsonl --target executorch --support")
      .paths("Files or folders; - is stdin (default: the installed corpus)")
      .group("CASES")
      .profiles()
      .jobs()
      .shard()
      .target()
      .against()
      .python()
      .calls()
      .support()
      .findings()
      .report();
  Flags(app, options, Command::Shrink, "Reduce a failing case",
        "  layoutcheck shrink crash.json --target ./my-target")
      .paths("The file with the case; - is stdin", true)
      .group("CASES")
      .profiles()
      .target()
      .against()
      .python()
      .calls()
      .findings()
      .report();
  Flags(app, options, Command::Roundtrip, "Send tensors to a device and back",
        "  layoutcheck roundtrip --device cuda:1\n"
        "  layoutcheck roundtrip --device sim --cases 100000\n"
        "  layoutcheck roundtrip layouts.json")
      .paths("Cases to send in place of random ones")
      .device()
      .group("CASES")
      .random_cases("10,000")
      .profiles()
      .time()
      .shard()
      .max_bytes()
      .findings()
      .report();
  Flags(app, options, Command::Gen, "Print the cases that fuzz would run, as JSON Lines",
        "  layoutcheck gen --seed 1 --cases 10 --ops view\n"
        "  layoutcheck gen --seed 1 --cases 10 --operators flip")
      .group("CASES")
      .random_cases("150,000 a profile")
      .profiles()
      .shard()
      .target()
      .calls()
      .operators();
  Flags(app, options, Command::Serve, "Answer cases on stdin as a target does",
        "  layoutcheck fuzz --target 'layoutcheck serve'\n"
        "  layoutcheck gen --cases 3 | layoutcheck serve")
      .target()
      .calls();
  Flags(app, options, Command::Schema, "Print the JSON Schema of case files",
        "  layoutcheck schema > case.schema.json");
  Flags(app, options, Command::BuildAdapter,
        "Build the ExecuTorch adapter, with which check runs models",
        "  layoutcheck build-adapter\n"
        "  layoutcheck build-adapter ~/executorch/cmake-out")
      .paths("The folder of an ExecuTorch package or CMake install (default: python3's package)");
}

bool generates_cases(const Options& options) {
  return options.command == Command::Fuzz || options.command == Command::Gen;
}

// A backend other than ExecuTorch takes one kind of case, so that kind need not be named.
void settle_kind(Options& options) {
  options.backend = from_name<Backend>(options.target);
  if (!generates_cases(options)) return;
  const bool is_named =
      options.calls || options.programs || !options.ops.empty() || !options.steps.empty();
  if (!is_named && has_only_python(options)) {
    (options.backend == Backend::Fake ? options.calls : options.programs) = true;
  }
  options.calls |= !options.operators.empty() && !options.programs;
}

void check_backend(const Options& options) {
  const bool has_tensors = !options.ops.empty() || !options.steps.empty();
  if (options.programs && (options.calls || has_tensors)) {
    throw CLI::ValidationError("--ops", "program goes with no other kind of case");
  }
  if (options.programs && options.command == Command::Fuzz &&
      options.backend.value_or(Backend::Fake) == Backend::Fake) {
    throw CLI::ValidationError(
        "--ops", "program goes with --target executorch, xnnpack, inductor or aot-eager");
  }
  if (!has_only_python(options) && !options.programs) return;
  if (options.against != Options().against) {
    throw CLI::ValidationError("--against", "that target is always compared with eager PyTorch");
  }
  if (options.command == Command::Sweep || options.command == Command::Serve || has_tensors ||
      (options.calls && options.backend != Backend::Fake)) {
    throw CLI::ValidationError(
        "--target",
        fmt::format("{} takes only --ops {}, in fuzz, replay, shrink or check", options.target,
                    options.backend == Backend::Fake ? "call" : "program"));
  }
}

// What no one flag can tell.
void check_together(const Options& options) {
  if (options.command == Command::Check && options.paths.empty() && options.typed_case.empty()) {
    throw CLI::ValidationError("check needs a file, or --sizes");
  }
  if (options.command == Command::BuildAdapter && options.paths.size() > 1) {
    throw CLI::ValidationError("build-adapter takes one folder");
  }
  const auto is_swept = [](Op op) { return op == Op::Validate || op == Op::FromBlob; };
  if (options.command == Command::Sweep &&
      (!options.steps.empty() || !std::ranges::all_of(options.ops, is_swept))) {
    throw CLI::ValidationError("--ops", "a sweep takes only validate and from_blob");
  }
  if (!options.steps.empty() && !options.ops.empty() &&
      std::ranges::none_of(options.ops, takes_steps)) {
    throw CLI::ValidationError(
        "--ops", "none of these ops takes steps: add one that does, such as from_blob");
  }
  if ((options.calls || options.programs) && !generates_cases(options)) {
    throw CLI::ValidationError("--ops", "only fuzz and gen make operator calls and programs");
  }
  check_backend(options);
  if (options.support && options.command == Command::Fuzz && !options.calls) {
    throw CLI::ValidationError("--support", "it goes with --ops call or --operators");
  }
  if (!options.call_device.is_cpu() && options.target != "libtorch" && !is_aoti(options.target)) {
    throw CLI::ValidationError("--device", "it goes with --target libtorch, slimtensor or aoti:");
  }
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  options.jobs = std::min(available_cores(), kMostWorkers);
  CLI::App app(
      "Finds bugs that depend on how a tensor lies in memory, in models, kernels and tensor "
      "libraries.",
      "layoutcheck");
  app.set_version_flag("--version", fmt::format("layoutcheck {} (LibTorch {})", LAYOUTCHECK_VERSION,
                                                reference::libtorch_version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  declare_commands(app, options);
  app.footer(
      "Examples:\n"
      "  layoutcheck check model.pte --source model.pt2      # is my model computed rightly?\n"
      "  layoutcheck check error.log                         # what does this error mean?\n"
      "  layoutcheck check --sizes 3,5 --strides 1,0         # is this layout valid?\n"
      "  layoutcheck fuzz --target executorch --ops call     # which kernels have layout bugs?\n"
      "  layoutcheck fuzz --target ./mine                    # does my library follow the rules?\n"
      "  layoutcheck replay corpus                           # do the saved cases still pass?\n\n"
      "`layoutcheck COMMAND --help` lists a command's options.\n"
      "Exit status: 0 clean, 1 a finding or a rejection, 2 wrong usage or unreadable input,\n"
      "3 could not run, 130 interrupted.");
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      throw CLI::ValidationError(
          fmt::format("name a command: {}", fmt::join(kNames<Command>, ", ")));
    }
    settle_kind(options);
    check_together(options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::Clean : ExitStatus::BadInput;
  }
  if (options.profiles.empty() && (options.target == "libtorch" ||
                                   options.backend == Backend::Fake || is_aoti(options.target))) {
    options.profiles = {Profile::PyTorch};
  }
  if (options.profiles.empty() && options.target == "executorch") {
    options.profiles = {kNativeProfile};
  }
  // The order in which they were named must not change the cases.
  sort_and_deduplicate(options.profiles);
  sort_and_deduplicate(options.ops);
  sort_and_deduplicate(options.steps);
  return options;
}

}  // namespace layoutcheck

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fuzz/generate/sweep.h"
#include "fuzz/grade/fields.h"
#include "fuzz/run/source.h"
#include "fuzz/targets/backend.h"
#include "fuzz/targets/footprint.h"
#include "layoutcheck/explain/model_input.h"
#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

enum class ExitStatus : std::uint8_t {
  Clean = 0,
  Failed = 1,
  BadInput = 2,
  CouldNotRun = 3,
  Interrupted = 130
};

enum class Command : std::uint8_t {
  Check,
  Fuzz,
  Sweep,
  Replay,
  Shrink,
  Roundtrip,
  Gen,
  Serve,
  Schema,
  BuildAdapter
};

constexpr auto names(Command) {
  return word_list("check", "fuzz", "sweep", "replay", "shrink", "roundtrip", "gen", "serve",
                   "schema", "build-adapter");
}

enum class Format : std::uint8_t { Text, Json, Junit, Github, Markdown };

constexpr auto names(Format) { return word_list("text", "json", "junit", "github", "markdown"); }

/// The command line, parsed. Each command reads the options that it takes.
struct Options {
  Command command = Command::Fuzz;
  std::vector<std::string> paths;
  Format format = Format::Text;
  std::vector<std::pair<Format, std::filesystem::path>> reports;
  bool strict = false;
  bool verbose = false;
  bool allows_unchecked = false;
  std::vector<std::pair<Field, double>> min_compared;  ///< In percent of the cases.

  std::string target = "core";
  std::string against = "libtorch";
  std::chrono::microseconds timeout = std::chrono::seconds(2);
  std::int64_t max_bytes = kDefaultMaxBytes;

  std::vector<Profile> profiles;  ///< Empty if none was named, as are the next two.
  std::vector<Op> ops;
  std::vector<StepOp> steps;
  bool calls = false;                  ///< Whether operator calls are generated.
  bool programs = false;               ///< Whether programs are, and then nothing else.
  std::vector<std::string> operators;  ///< Patterns of their names. Empty for all.
  std::vector<std::filesystem::path> schemas;
  bool support = false;
  Device
      call_device;  ///< Where `--target libtorch` runs them, or an `aoti:` target has its tensors.
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> cases;
  std::optional<std::chrono::microseconds> time;
  std::size_t jobs = 1;
  Shard shard;

  std::optional<std::filesystem::path> findings;
  std::optional<std::filesystem::path> known;
  std::size_t max_findings = std::numeric_limits<std::size_t>::max();

  SweepBounds sweep;
  std::optional<Device> gpu = Device(DeviceType::CUDA);  ///< Unset for the simulated device.

  std::string typed_case;  ///< The JSON of the case that `check` was given in flags.
  PastedHints hints;       ///< `--for`, and `--dtype` for pasted text.
  bool map = false;
  std::optional<std::filesystem::path> model;
  std::optional<std::string> method;
  std::optional<std::size_t> input;
  Binding binding = Binding::Cpp;
  std::vector<std::string> data;
  std::vector<std::string> sources;
  std::optional<Backend> backend;  ///< Set if `--target` names one.
  std::string python = "python3";
  std::vector<std::string> modules;
  bool no_fix = false;
  bool lists_tensors = false;
  bool no_run = false;
  std::chrono::microseconds run_time = std::chrono::seconds(60);
  std::int64_t run_memory = std::int64_t{4} << 30U;
};

/// Whether a target is a library with the `aoti_torch_*` C interface.
inline bool is_aoti(std::string_view target) {
  return target == "slimtensor" || target.starts_with("aoti:");
}

/// Whether the target takes no tensor cases. ExecuTorch does, through its adapter.
inline bool has_only_python(const Options& options) {
  return options.backend.value_or(Backend::ExecuTorch) != Backend::ExecuTorch;
}

/// The options, or the status to exit with once help or an error has been printed.
std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace layoutcheck

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/models/runtime.h"
#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// In order of weight: of two results for one instruction, the later stands.
enum class ModelResult : std::uint8_t { Right, Unchecked, Refused, Crash, Wrong };

constexpr auto names(ModelResult) {
  return word_list("right", "unchecked", "refused", "crash", "wrong");
}

inline constexpr std::string_view kCompareByHand =
    "run the model on inputs of your own, and compare its outputs with PyTorch's";

/// What is known of one instruction, or of a method as a whole.
struct InstructionResult {
  const Instruction* instruction = nullptr;  ///< Null for the method.
  ModelResult result = ModelResult::Right;
  std::vector<std::string> tensors{};  ///< Each in words, with its name in the schema.
  std::vector<std::string> causes{};
  std::vector<std::string> fixes{};
  std::string remedy{};  ///< What would decide it, if it is unchecked.

  bool fails() const { return result > ModelResult::Unchecked; }
};

struct MethodResult {
  const Program* method;
  /// In order, and then the method's own, if it does not load or was not run to its end.
  std::vector<InstructionResult> results{};
  bool ran_to_its_end = false;

  /// The weightiest of its results.
  ModelResult worst() const;
};

/// Such as `0:2`, as the runtime's log has it.
std::string place_of(const Instruction& instruction);

/// For an instruction that is known to have failed in an app, whatever the checks found.
InstructionResult explain_failure(const MethodResult& checked, const Instruction& instruction);

InstructionResult check_entry(const DataEntry& entry);

/// Says which instructions of a model are wrong, as far as can be known.
class ModelChecker {
 public:
  struct Settings {
    std::optional<Runtime> runtime;  ///< Unset if there is no adapter.
    std::vector<std::string> data_paths;
    std::vector<DataFile> data;
    bool runs_methods = true;
    std::int64_t memory_bytes = 0;
    ProgressSink on_progress;
  };

  explicit ModelChecker(Settings settings) : settings_(std::move(settings)) {}

  /// The result points into the method.
  MethodResult check(const std::filesystem::path& file, const Program& method) const;

  /// Runs the method whole, or says what is lacking for that. One input may have other sizes.
  MethodProgress run(const std::filesystem::path& file, const Program& method,
                     std::optional<std::int64_t> resized_input = {}, const Dims& sizes = {}) const;

  const Settings& settings() const { return settings_; }

 private:
  class Results;

  void check_calls(const Program& method, Results& results) const;
  std::optional<MethodProgress> find_lack(const Program& method) const;

  Settings settings_;
};

}  // namespace layoutcheck

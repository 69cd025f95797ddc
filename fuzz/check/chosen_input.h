#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "fuzz/models/model_checker.h"
#include "fuzz/run/finding.h"
#include "layoutcheck/explain/model_input.h"
#include "layoutcheck/formats/pasted/pasted.h"

// What `check` takes from an ExecuTorch program.

namespace layoutcheck {

/// A tensor as a case, named by its method and index, and marked if it is an input or output.
PlacedCase case_of(const Program& method, const ModelTensor& tensor,
                   const std::filesystem::path& file);

/// A tensor as a case with this name.
PlacedCase case_of(const std::string& name, const ModelTensor& tensor,
                   const std::filesystem::path& file);

/// The input that `--model`, `--method` and `--input` name, with what is known of its method.
class ChosenInput {
 public:
  struct Settings {
    std::filesystem::path file;
    std::optional<std::string> method;
    std::size_t input;
    Binding binding;
  };

  /// Throws `InputError`.
  ChosenInput(Settings settings, const RunSettings& run_settings);
  ChosenInput(const ChosenInput&) = delete;
  ChosenInput& operator=(const ChosenInput&) = delete;

  const ModelTensor& tensor() const { return *tensor_; }
  /// Whether the method will read this input correctly, and then work.
  InputFit fit(const Layout& input, ScalarType dtype);
  /// The tensors of an instruction that a log blames, and how to mend it. Or why the log is not of
  /// this method.
  std::expected<InstructionResult, std::string> explain(const FailedInstruction& failed) const;

 private:
  void ask_runtime(const Dims& sizes, InputFit& fit);

  Settings settings_;
  const RunSettings& run_settings_;
  Model model_;
  const ModelTensor* tensor_ = nullptr;
  MethodResult checked_{};
  std::map<std::vector<std::int64_t>, MethodProgress> runs_;  // By the sizes of the input.
};

}  // namespace layoutcheck

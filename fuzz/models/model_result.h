#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "layoutcheck/explain/sketch.h"
#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// In order of weight: of two results for one instruction, the later stands.
enum class ModelResult : std::uint8_t { Right, Unchecked, Refused, Crash, Wrong };

constexpr auto names(ModelResult) {
  return word_list("right", "unchecked", "refused", "crash", "wrong");
}

inline constexpr std::string_view kPassSource =
    "compare its outputs with PyTorch's, by passing with --source the .pt2 that torch.export.save "
    "writes";

/// A change to the model or to its export.
struct ModelFix {
  std::string advice;
  std::string code{};        ///< Lines for the export script.
  bool is_verified = false;  ///< It was exported and run, and the model was then right.

  /// All three, on one line or more.
  std::string text() const;
  friend bool operator==(const ModelFix&, const ModelFix&) = default;
};

/// What is known of one instruction, or of a method as a whole.
struct InstructionResult {
  const Instruction* instruction = nullptr;  ///< Null for the method.
  ModelResult result = ModelResult::Right;
  std::vector<std::string> tensors{};  ///< Each in words, with its name in the schema.
  std::vector<std::string> causes{};   ///< For a method that is right, what showed that.
  std::vector<ModelFix> fixes{};
  std::string remedy{};  ///< What would decide it, if it is unchecked.
  SourceLine source{};
  /// The operator that goes wrong, without its namespace and overload, if the file tells which.
  std::string suspect{};
  Sketch sketch{};  ///< Of the source's nodes around the wrong one, if that was found.

  bool fails() const { return result > ModelResult::Unchecked; }
};

inline InstructionResult unchecked(std::string_view cause, std::string_view remedy) {
  return {.result = ModelResult::Unchecked,
          .causes = {std::string(cause)},
          .remedy = std::string(remedy)};
}

struct MethodResult {
  const Program* method;
  /// In order, and then the method's own, if it was compared or was not run to its end.
  std::vector<InstructionResult> results{};
  bool ran_to_its_end = false;

  /// The weightiest of its results.
  ModelResult worst() const;
};

/// Such as `0:2`, as the runtime's log has it.
std::string place_of(const Instruction& instruction);

/// `softmax` for `aten::_softmax.out`, and `slice` for `aten::slice_copy.Tensor_out`.
std::string bare_name(std::string_view op);

}  // namespace layoutcheck

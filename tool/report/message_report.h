#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/models/model_checker.h"
#include "fuzz/run/finding.h"
#include "layoutcheck/formats/json.h"
#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

/// What `check` says of an error message that holds no whole layout.
struct MessageResult {
  Origin origin;
  Pasted pasted;
  std::optional<InstructionResult> instruction;  ///< With `--model`, if the message names one.

  /// Its causes, its fixes, and how to learn more.
  std::vector<std::string> hints() const;
  /// Those with its tensors, a line each.
  std::string detail() const;
};

void to_json(Json& json, const MessageResult& result);

}  // namespace layoutcheck

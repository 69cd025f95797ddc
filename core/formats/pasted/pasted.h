#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layoutcheck/formats/saved_case.h"

namespace layoutcheck {

/// Where a log says that a method stopped.
struct FailedInstruction {
  std::string place;  ///< Such as `0:2`.
  std::string name;   ///< Its operator. Empty for a delegate.
};

/// An error message or a printout, as it was understood.
struct Pasted {
  std::int64_t line = 0;
  std::string_view error{};  ///< The name of the message. Empty if the text reports no error.
  std::string read{};        ///< What the text says, in words.
  std::vector<std::string> warnings{};
  std::string cause{};
  std::string_view fix{};
  std::string_view code{};        ///< The fix, as a Python expression of the tensor `t`.
  std::string_view print_rest{};  ///< How to get what the text lacks.
  bool asks_for_model = false;    ///< Whether that is only to pass `--model`.
  /// Set for a printout in a log that has another library's message, and no word of ExecuTorch.
  bool is_beside_other_library = false;
  std::optional<SavedCase> layout{};
  std::optional<FailedInstruction> instruction{};
};

/// What flags say of the tensors in a text.
struct PastedHints {
  std::optional<Api> api{};
  std::optional<ScalarType> dtype{};
};

inline constexpr std::string_view kPrintTensor =
    "print(t.shape, t.stride(), t.dtype, f'{t.storage_offset()=}')";
inline constexpr std::string_view kPrintArray = "print(t.__array_interface__)";

}  // namespace layoutcheck

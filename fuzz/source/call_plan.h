#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "layoutcheck/model/exported_program.h"
#include "layoutcheck/model/outcome.h"

// The inputs on which a model is compared: its examples, and more of their kind.

namespace layoutcheck {

/// Each keeps within the range of the example's own values, unless those are all equal.
enum class InputValues : std::uint8_t { Example, Shuffled, Graded, Low, High };

struct PlannedCall {
  InputValues values = InputValues::Example;
  std::map<std::string, std::int64_t> symbols{};  ///< Empty for the example's sizes.
  /// Integers and masks stay as in the example, since other values may not be valid.
  bool keeps_indices = false;
};

/// For each call, what to try in turn until PyTorch takes it. The first call is the example.
/// `bounds` has the largest sizes of each input, if a .pte sets them.
std::vector<std::vector<PlannedCall>> plan_calls(const ExportedProgram& source,
                                                 std::span<const Dims> bounds);

/// Of each input.
std::vector<Dims> sizes_of(const ExportedProgram& source, const PlannedCall& call);

/// They depend only on the arguments.
std::vector<CallResult> inputs_of(const ExportedProgram& source, const PlannedCall& call,
                                  std::span<const CallResult> examples, std::uint64_t seed);

/// Such as "on the example inputs", or "at sizes [1, 4]".
std::string label_of(const PlannedCall& call, std::span<const CallResult> inputs);

}  // namespace layoutcheck

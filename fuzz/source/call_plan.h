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

/// Only `Wide` and `Indices` leave the range of the example's values, unless those are all equal.
enum class InputValues : std::uint8_t { Example, Shuffled, Graded, Wide, Indices, Low, High };

struct PlannedCall {
  InputValues values = InputValues::Example;
  std::map<std::string, std::int64_t> symbols{};  ///< Empty for the example's sizes.
  /// Integers and masks stay as in the example, since other values may not be valid.
  bool keeps_indices = false;
  /// For `Indices`: by input, the size of what it indexes.
  std::map<std::size_t, std::int64_t> ranges{};
};

/// For each call, what to try in turn until PyTorch takes it. The first call is the example.
/// `bounds` has the largest sizes of each input, if a .pte sets them.
std::vector<std::vector<PlannedCall>> plan_calls(const ExportedProgram& source,
                                                 std::span<const Dims> bounds);

/// The first of `wanted` that has a dim above or below the example's, where none of `made` has.
const PlannedCall* find_untried_side(const ExportedProgram& source,
                                     std::span<const PlannedCall> wanted,
                                     std::span<const PlannedCall> made);

/// The sizes that an index may run over: those of the weights, buffers and inputs, in order.
std::vector<std::int64_t> index_ranges(const ExportedProgram& source);

/// Of each input.
std::vector<Dims> sizes_of(const ExportedProgram& source, const PlannedCall& call);

/// They depend only on the arguments.
std::vector<CallResult> inputs_of(const ExportedProgram& source, const PlannedCall& call,
                                  std::span<const CallResult> examples, std::uint64_t seed);

/// Such as "on the example inputs", or "at sizes [1, 4]".
std::string label_of(const ExportedProgram& source, const PlannedCall& call);

}  // namespace layoutcheck

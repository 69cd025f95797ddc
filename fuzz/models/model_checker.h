#pragma once

#include <filesystem>
#include <functional>

#include "fuzz/models/model_result.h"
#include "fuzz/models/whole_run.h"

namespace layoutcheck {

/// A run on real inputs, held to the results that it should give.
struct RunComparison {
  MethodProgress end{RunState::Finished};
  InstructionResult found{};  ///< Of the calls that ended.
  std::size_t calls = 0;      ///< How many it takes to show the failure, if there is one.
  bool covers_branches = true;

  ModelResult result() const {
    if (found.fails() || end.state == RunState::Finished) return found.result;
    return failure_of(end).value_or(ModelResult::Unchecked);
  }
};

using RunComparer = std::function<RunComparison(const WholeRun&)>;

/// For an instruction that is known to have failed in an app, whatever the checks found.
InstructionResult explain_failure(const MethodResult& checked, const Instruction& instruction);

InstructionResult check_entry(const DataEntry& entry);

/// Says which instructions of a model are wrong, as far as can be known. With `compare`, that makes
/// the whole run. The result points into the method.
MethodResult check_method(const RunSettings& settings, const std::filesystem::path& file,
                          const Program& method, const RunComparer& compare = nullptr);

}  // namespace layoutcheck

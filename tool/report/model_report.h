#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/models/model_checker.h"
#include "fuzz/run/findings.h"

// What `check` says of a program or a data file.

namespace layoutcheck {

/// One result of a program or a data file, as every format but the text has it.
struct ModelLine {
  Origin origin;  ///< Its name is such as `forward 0:2`, a method's, or a weight's.
  std::optional<std::string> method{};
  InstructionResult found{};
  const Program* program = nullptr;

  /// Its causes and then its fixes.
  std::vector<std::string> hints() const;
  /// Of the source if that was searched, and else of the program. Empty if no node is known to
  /// fail.
  Sketch sketch() const;
};

std::vector<ModelLine> lines_of(const std::filesystem::path& file, const MethodResult& method);
/// A line for each entry, or one for a file that the loader refuses.
std::vector<ModelLine> lines_of(const std::filesystem::path& file, const DataFile& data);

std::string json_of(const ModelLine& line, const std::string& runtime);

/// Its operator, tensors, causes and fixes, a line each.
std::string detail_of(const InstructionResult& found);

/// Each method's inputs, outputs and delegates, and what fails or is unchecked. Like results are
/// shown once.
std::string model_text(const std::filesystem::path& file, const std::vector<MethodResult>& methods);
std::string data_text(const std::vector<ModelLine>& lines);

/// Such as "2 wrong, 5 right".
std::string count_results(const std::vector<ModelLine>& lines);

}  // namespace layoutcheck

#pragma once

#include <expected>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/exec/child_process.h"
#include "fuzz/exec/python_target.h"
#include "fuzz/models/output_judge.h"
#include "fuzz/source/variant.h"

namespace layoutcheck {

/// Why the user's Python could not do something.
class PythonError : public std::runtime_error {
 public:
  PythonError(const std::string& cause, std::string_view its_remedy)
      : std::runtime_error(cause), remedy(its_remedy) {}
  std::string remedy;
};

/// Reads a .pt2. Throws `FileError`.
ExportedProgram read_exported_program(const std::filesystem::path& file);

/// A .pt2, loaded in the user's own Python. Each member throws `PythonError`, or `FileError` if the
/// file is to blame.
class SourceAdapter {
 public:
  struct Loaded {
    std::string version;  ///< PyTorch's.
    std::vector<CallResult> examples;
    std::set<std::string> nonzero_buffers;
  };
  using Calls = std::span<const std::vector<TensorFile>>;

  /// Starts Python, which takes seconds, and does not wait for it.
  SourceAdapter(PythonSettings settings, const std::filesystem::path& file,
                const ExportedProgram& source, const ScratchFolder& scratch);

  /// Called again and again while Python works.
  void on_wait(std::function<void()> wait) { on_wait_ = std::move(wait); }

  const Loaded& loaded();
  /// In eager PyTorch. A seed other than 0 puts rounding errors into every node.
  ExpectedCalls run(Calls calls, const Variant& variant, int seed = 0);
  ExpectedCalls run_compiled(Calls calls, const Variant& variant, Backend backend);
  /// Gives the .pte, which the next export replaces, or why the exporter refuses.
  std::expected<std::filesystem::path, std::string> export_program(const Variant& variant,
                                                                   Backend backend);
  /// The XNNPACK partitioner's configs that take a node.
  std::set<std::string> configs_of(const Instruction& node);

 private:
  void start();
  Json exchange(const Json& request);
  Json ask(const Json& request);
  ExpectedCalls ask_to_run(Calls calls, const Variant& variant, std::string_view compiler,
                           int seed);

  PythonSettings settings_;
  std::filesystem::path file_;
  const ExportedProgram& source_;
  const ScratchFolder& scratch_;
  std::function<void()> on_wait_ = [] {};
  std::unique_ptr<ChildProcess> child_;
  std::optional<Loaded> loaded_;
  bool child_has_loaded_ = false;
};

}  // namespace layoutcheck

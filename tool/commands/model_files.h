#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/models/model_checker.h"
#include "tool/options.h"
#include "tool/report/terminal.h"

namespace layoutcheck {

/// Checks each kind of file that holds a model: a .pte, a .bpte, and a .pt2 with a `--target`.
class ModelFiles {
 public:
  /// `runtime` names what ran the methods. `model` is empty for a compiler.
  using Sink = std::function<void(const Model& model, const std::vector<MethodResult>& methods,
                                  const std::string& runtime)>;

  ModelFiles(const Options& options, ProgressLine& progress)
      : options_(options), progress_(progress) {}

  /// Also true of a model in a format that is not supported, which `check` refuses by name.
  static bool holds_model(const std::filesystem::path& file);

  /// Throws `FileError`.
  void check(const std::filesystem::path& file, const Sink& take);

  /// The first call reads the `--data` files, and starts the adapter if there is one.
  const RunSettings& settings();
  /// Empty if there is no adapter.
  std::string runtime_version();
  /// Throws `InputError` if a flag was given that no file had a use for.
  void check_flags_were_used(bool has_cases) const;

 private:
  void check_program(const std::filesystem::path& file, const Sink& take);
  void check_bundle(const std::filesystem::path& file, const Sink& take);
  void check_exported(const std::filesystem::path& file, const Sink& take);

  const Options& options_;
  ProgressLine& progress_;
  std::optional<RunSettings> settings_;
  bool has_used_sources_ = false;
  bool has_used_backend_ = false;
};

}  // namespace layoutcheck

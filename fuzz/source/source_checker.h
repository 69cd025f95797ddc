#pragma once

#include <expected>
#include <filesystem>

#include "fuzz/source/source_runner.h"

namespace layoutcheck {

/// Checks what was made from one .pt2 against PyTorch. Each member throws `FileError` for a source
/// that cannot be used.
class SourceChecker {
 public:
  SourceChecker(std::filesystem::path file, const PythonSettings& python,
                const RunSettings& settings, bool tries_fixes);

  /// The method that was made from the source. Of several that may be, it is the one named as the
  /// file is, or else `forward`.
  const Program& method_in(const Model& model, const std::filesystem::path& model_file) const;

  /// `is_plain` says that the file is from `export_plainly`.
  MethodResult check(const std::filesystem::path& model_file, const Program& method, bool is_plain);

  /// Gives the .pte, or a result that says why there is none.
  std::expected<std::filesystem::path, MethodResult> export_plainly(Backend backend);

  /// The result points into this object.
  MethodResult check_compiled(Backend backend);

  /// Such as "PyTorch 2.15.0", once Python has said so.
  const std::string& version() const { return version_; }

 private:
  SourceRunner make_runner(std::span<const Dims> bounds);
  FileError foreign(const std::filesystem::path& model_file, std::string_view cause) const;

  std::filesystem::path file_;
  const RunSettings& settings_;
  bool tries_fixes_;
  ExportedProgram source_;
  ScratchFolder scratch_;
  SourceAdapter adapter_;
  std::string version_ = "PyTorch";
};

/// For a method that has no source, in a model whose other methods are compared.
MethodResult check_without_source(const RunSettings& settings, const std::filesystem::path& file,
                                  const Program& method);

}  // namespace layoutcheck

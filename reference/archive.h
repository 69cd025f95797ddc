#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace caffe2::serialize {
class PyTorchStreamReader;
}

namespace layoutcheck::reference {

/// A zip archive that PyTorch wrote, read as PyTorch reads it. Each member throws
/// `std::runtime_error` with the cause.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& file);

  /// Without the folder at the top.
  const std::vector<std::string>& records() const { return records_; }
  /// Empty if there is no such record.
  std::string read(std::string_view record) const;

 private:
  std::shared_ptr<caffe2::serialize::PyTorchStreamReader> reader_;
  std::vector<std::string> records_;
};

}  // namespace layoutcheck::reference

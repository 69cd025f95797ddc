#pragma once

#include <filesystem>
#include <string>

#include "layoutcheck/formats/json.h"

// A model's tensors pass between processes as files in a scratch folder. They can be large, and
// only two need be in memory at a time.

namespace layoutcheck {

struct TensorFile {
  std::string file{};  ///< In the folder. It holds the elements, packed in logical order.
  Dims sizes{};
  ScalarType dtype = ScalarType::Float;
};

void to_json(Json& json, const TensorFile& tensor);
void read_json(const Json& value, TensorFile& out);

/// Each throws `std::runtime_error`.
TensorFile write_tensor(const std::filesystem::path& folder, const std::string& name,
                        const CallResult& tensor);
CallResult read_tensor(const std::filesystem::path& folder, const TensorFile& tensor);
void write_bytes(const std::filesystem::path& file, std::span<const std::byte> bytes);

/// A new temporary folder, which is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  /// Writes it under a new name that starts with "input".
  TensorFile add_input(const CallResult& tensor);
  /// Removes the tensors that other processes wrote.
  void remove_results() const;

 private:
  std::filesystem::path path_;
  std::size_t inputs_ = 0;
};

}  // namespace layoutcheck

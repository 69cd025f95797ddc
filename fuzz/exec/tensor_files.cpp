#include "fuzz/exec/tensor_files.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "layoutcheck/formats/json_reader.h"

namespace layoutcheck {

namespace fs = std::filesystem;

void to_json(Json& json, const TensorFile& tensor) {
  json = {{"file", tensor.file}, {"sizes", tensor.sizes}, {"dtype", tensor.dtype}};
}

void read_json(const Json& value, TensorFile& out) {
  static constexpr auto kKeys = word_list("file", "sizes", "dtype");
  const JsonMembers members(value, {kKeys}, nullptr);
  members.read("file", out.file);
  members.read("sizes", out.sizes);
  members.read("dtype", out.dtype);
}

void write_bytes(const fs::path& file, std::span<const std::byte> bytes) {
  std::ofstream output(file, std::ios::binary);
  output.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
  if (!output) throw std::system_error(errno, std::generic_category(), file.string());
}

TensorFile write_tensor(const fs::path& folder, const std::string& name, const CallResult& tensor) {
  write_bytes(folder / name, tensor.data);
  return {name, tensor.sizes, tensor.dtype};
}

CallResult read_tensor(const fs::path& folder, const TensorFile& tensor) {
  const fs::path file = folder / tensor.file;
  CallResult read{tensor.sizes, tensor.dtype, std::vector<std::byte>(fs::file_size(file))};
  std::ifstream input(file, std::ios::binary);
  input.read(reinterpret_cast<char*>(read.data.data()), std::ssize(read.data));
  if (!input || !read.is_whole()) {
    throw std::runtime_error(file.string() + " was not written whole");
  }
  return read;
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "layoutcheck-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code unused;
  fs::remove_all(path_, unused);
}

TensorFile ScratchFolder::add_input(const CallResult& tensor) {
  return write_tensor(path_, fmt::format("input-{}", inputs_++), tensor);
}

void ScratchFolder::remove_results() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (entry.path().filename().string().starts_with("result-")) fs::remove(entry);
  }
}

}  // namespace layoutcheck

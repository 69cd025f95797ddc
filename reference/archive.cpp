#include "reference/archive.h"

#include <caffe2/serialize/inline_container.h>

#include <algorithm>

namespace layoutcheck::reference {

Archive::Archive(const std::filesystem::path& file) try
    : reader_(std::make_shared<caffe2::serialize::PyTorchStreamReader>(file.string())),
      records_(reader_->getAllRecords()) {
} catch (const c10::Error&) {
  throw std::runtime_error("it is cut short, or is no archive that torch.export.save wrote");
}

std::string Archive::read(std::string_view record) const try {
  constexpr std::size_t kMostBytes = std::size_t{256} << 20U;
  const std::string name(record);
  if (!std::ranges::contains(records_, name)) return "";
  const std::size_t length = reader_->getRecordSize(name);
  if (length > kMostBytes) throw std::runtime_error(name + " is over the limit of 256 MiB");
  std::string text(length, '\0');
  reader_->getRecord(name, text.data(), length);
  return text;
} catch (const c10::Error&) {
  throw std::runtime_error(std::string(record) + " in it is damaged");
}

}  // namespace layoutcheck::reference

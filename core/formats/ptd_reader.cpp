#include "layoutcheck/formats/ptd_reader.h"

#include <fmt/format.h>

#include <cstring>

#include "layoutcheck/formats/flat_file.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {

bool is_data_file(const std::filesystem::path& path) {
  return pte::is_file_of(path, ".ptd", "FT01");
}

std::expected<DataFile, std::string> parse_data_file(std::span<const std::uint8_t> file) try {
  if (!pte::has_identifier(file, "FT01")) {
    throw InputError("this is not an ExecuTorch data file: bytes 4 to 7 are not \"FT01\"");
  }
  // After "FH01" and a length come the tables' offset and size, and then the segments'.
  if (file.size() < 48 || std::memcmp(&file[8], "FH01", 4) != 0) {
    throw InputError("the data file is cut short or damaged: it has no \"FH01\" header");
  }
  const auto field = [&](std::size_t at) {
    return flatbuffers::ReadScalar<std::uint64_t>(&file[at]);
  };
  if (!pte::verifier_of(file, field(16) + field(24)).VerifyBuffer<pte::DataFile>()) {
    throw InputError("the data file is damaged: the FlatBuffers verifier refuses it");
  }
  const auto& root = *flatbuffers::GetRoot<pte::DataFile>(file.data());
  const std::vector<pte::Bytes> segments = pte::segments_of(root.segments(), field(32), file);
  DataFile data{{}, root.version()};
  pte::Budget budget;
  for (const pte::DataEntry* const entry : pte::entries_of(root.entries())) {
    budget.spend(sizeof(DataEntry));
    DataEntry& read = data.entries.emplace_back(budget.text(entry->name()));
    if (entry->segment_index() >= segments.size()) {
      throw InputError(fmt::format("{} is in segment {}, which the file lacks", quote(read.name),
                                   entry->segment_index()));
    }
    read.bytes = segments[entry->segment_index()].size();
    if (const pte::DataLayout* const layout = entry->layout()) {
      read.tensor = ModelTensor{.sizes = budget.list<Dims>(layout->sizes()),
                                .dim_order = budget.list<Dims>(layout->dim_order()),
                                .dtype = static_cast<ScalarType>(layout->dtype())};
      pte::check_fields(*read.tensor, quote(read.name));
    }
  }
  return data;
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

std::expected<DataFile, std::string> read_data_file(const std::filesystem::path& path) try {
  return parse_data_file(pte::MappedFile(path).bytes());
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

}  // namespace layoutcheck

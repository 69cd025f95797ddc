#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "layoutcheck/model/program.h"
#include "program_generated.h"

// What programs and data files have in common: a FlatBuffer, and segments of bytes after it. Each
// function throws `InputError` with the cause.

namespace layoutcheck::pte {

using Bytes = std::span<const std::uint8_t>;
using Segments = flatbuffers::Vector<flatbuffers::Offset<Segment>>;

/// A file in memory, whose pages are read only when they are touched.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  Bytes bytes() const { return bytes_; }
  const std::shared_ptr<void>& mapping() const { return mapping_; }

 private:
  std::shared_ptr<void> mapping_;
  Bytes bytes_;
};

/// Whether bytes 4 to 7 are this identifier.
bool has_identifier(Bytes file, std::string_view identifier);

/// Whether a file has this extension, or else this identifier. It throws nothing.
bool is_file_of(const std::filesystem::path& path, std::string_view extension,
                std::string_view identifier);

/// A verifier for the FlatBuffer that takes the first `length` bytes.
flatbuffers::Verifier verifier_of(Bytes file, std::uint64_t length);

/// The bytes of each segment, which are placed from `base`.
std::vector<Bytes> segments_of(const Segments* segments, std::uint64_t base, Bytes file);

/// Whether the first few hundred elements, each of `width` bytes, are all equal.
bool starts_uniform(Bytes elements, std::size_t width);

/// Tables can share one list, so a small file could otherwise ask for any amount of memory.
class Budget {
 public:
  void spend(std::size_t bytes);

  template <class List, class Number>
  List list(const flatbuffers::Vector<Number>* numbers) {
    List values;
    if (numbers == nullptr) return values;
    spend(numbers->size() * sizeof(std::int64_t));
    // The verifier does not check that a list of 8-byte numbers is aligned.
    for (std::size_t i = 0; i < numbers->size(); ++i) {
      Number number{};
      std::memcpy(&number, numbers->Data() + (i * sizeof number), sizeof number);
      values.push_back(number);
    }
    return values;
  }
  std::string text(const flatbuffers::String* letters);

 private:
  std::size_t spent_ = 0;
};

/// The entries of a list of tables, which may be absent.
template <class Table>
std::vector<const Table*> entries_of(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list) {
  return list == nullptr ? std::vector<const Table*>()
                         : std::vector<const Table*>(list->begin(), list->end());
}

/// Refuses an unknown dtype or dynamism, or too many dims. `what` names the tensor.
void check_fields(const ModelTensor& tensor, std::string_view what);

}  // namespace layoutcheck::pte

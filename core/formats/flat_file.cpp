#include "layoutcheck/formats/flat_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/spellings.h"

namespace layoutcheck::pte {

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(error.message());
  if (size == 0) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(std::strerror(errno));
  void* const pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int map_error = errno;
  close(descriptor);
  if (pages == MAP_FAILED) throw InputError(std::strerror(map_error));
  mapping_.reset(pages, [size](void* start) { munmap(start, size); });
  bytes_ = {static_cast<const std::uint8_t*>(pages), size};
}

bool has_identifier(Bytes file, std::string_view identifier) {
  return file.size() >= 8 && std::memcmp(&file[4], identifier.data(), identifier.size()) == 0;
}

bool is_file_of(const std::filesystem::path& path, std::string_view extension,
                std::string_view identifier) {
  if (fold(path.extension().string()) == extension) return true;
  std::error_code unused;
  if (!std::filesystem::is_regular_file(path, unused)) return false;  // A pipe reads only once.
  std::array<std::uint8_t, 8> start{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(start.data()), start.size());
  return start[3] == 0 && has_identifier(start, identifier);
}

flatbuffers::Verifier verifier_of(Bytes file, std::uint64_t length) {
  if (length > file.size()) {
    throw InputError(fmt::format("the file is cut short: it has {} bytes, and its tables take {}",
                                 file.size(), length));
  }
  flatbuffers::Verifier::Options options;
  options.max_tables = 10'000'000;
  return flatbuffers::Verifier(
      file.data(), std::min<std::uint64_t>(length, FLATBUFFERS_MAX_BUFFER_SIZE - 1), options);
}

std::vector<Bytes> segments_of(const Segments* segments, std::uint64_t base, Bytes file) {
  std::vector<Bytes> found;
  for (const Segment* const segment : entries_of(segments)) {
    if (segment->size() > 0 && (base > file.size() || segment->offset() > file.size() - base ||
                                segment->size() > file.size() - base - segment->offset())) {
      throw InputError(fmt::format(
          "segment {} passes the end of the file, which is cut short or damaged", found.size()));
    }
    found.push_back(segment->size() == 0 ? Bytes()
                                         : file.subspan(base + segment->offset(), segment->size()));
  }
  return found;
}

bool starts_uniform(Bytes elements, std::size_t width) {
  const Bytes start = elements.first(std::min(elements.size(), 256 * width));
  return start.size() <= width ||
         std::ranges::equal(start.subspan(width), start.first(start.size() - width));
}

void Budget::spend(std::size_t bytes) {
  constexpr std::size_t kLimit = std::size_t{512} << 20U;
  spent_ += bytes;
  if (spent_ > kLimit) throw InputError("its tables take more than the limit of 512 MiB");
}

std::string Budget::text(const flatbuffers::String* letters) {
  std::string copy = flatbuffers::GetString(letters);
  spend(copy.size());
  return copy;
}

void check_fields(const ModelTensor& tensor, std::string_view what) {
  if (!is_valid(tensor.dtype) || index_of(tensor.dynamism) >= kCountOf<Dynamism>) {
    throw InputError(fmt::format("{} has an unknown dtype ({}) or dynamism ({})", what,
                                 static_cast<int>(tensor.dtype),
                                 static_cast<int>(tensor.dynamism)));
  }
  if (std::max(tensor.sizes.size(), tensor.dim_order.size()) > kMaxListLength) {
    throw InputError(fmt::format("{} has more than {} dims", what, kMaxListLength));
  }
}

}  // namespace layoutcheck::pte

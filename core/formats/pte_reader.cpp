#include "layoutcheck/formats/pte_reader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/spellings.h"
#include "program_generated.h"

namespace layoutcheck {
namespace {

constexpr std::size_t kIdentifierEnd = 8;

// Tables can share one list, so a small file could otherwise ask for any amount of memory.
class Budget {
 public:
  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > kLimit) throw InputError("its layouts take more than the limit of 512 MiB");
  }

 private:
  static constexpr std::size_t kLimit = std::size_t{512} << 20U;
  std::size_t spent_ = 0;
};

struct ExtendedHeader {
  std::uint64_t program_bytes;
  std::uint64_t segment_base;
};

// A program with segments has "eh00", a length and these two numbers after its identifier.
std::optional<ExtendedHeader> read_extended_header(std::span<const std::uint8_t> file) {
  if (file.size() < 32 || std::memcmp(&file[kIdentifierEnd], "eh00", 4) != 0) return std::nullopt;
  return ExtendedHeader{flatbuffers::ReadScalar<std::uint64_t>(&file[16]),
                        flatbuffers::ReadScalar<std::uint64_t>(&file[24])};
}

void check_segments(const pte::Program& program, std::uint64_t base, std::uint64_t file_bytes) {
  if (program.segments() == nullptr) return;
  for (flatbuffers::uoffset_t i = 0; i < program.segments()->size(); ++i) {
    const pte::Segment& segment = *program.segments()->Get(i);
    if (segment.size() == 0) continue;
    if (base > file_bytes || segment.offset() > file_bytes - base ||
        segment.size() > file_bytes - base - segment.offset()) {
      throw InputError(
          fmt::format("segment {} passes the end of the file, which is cut short or damaged", i));
    }
  }
}

template <class Integer>
Dims read_list(const flatbuffers::Vector<Integer>* list, Budget& budget) {
  Dims values;
  if (list == nullptr) return values;
  budget.spend(list->size() * sizeof(std::int64_t));
  for (const Integer value : *list) values.push_back(value);
  return values;
}

ModelTensor read_tensor(const pte::Tensor& tensor, std::int64_t index, Budget& budget) {
  budget.spend(sizeof(ModelTensor));
  const ModelTensor read{index,
                         read_list(tensor.sizes(), budget),
                         read_list(tensor.dim_order(), budget),
                         static_cast<ScalarType>(tensor.dtype()),
                         static_cast<Dynamism>(tensor.dynamism()),
                         tensor.storage_offset()};
  if (!is_valid(read.dtype) || index_of(read.dynamism) >= kCountOf<Dynamism>) {
    throw InputError(fmt::format("value {} has an unknown dtype ({}) or dynamism ({})", index,
                                 tensor.dtype(), tensor.dynamism()));
  }
  if (std::max(read.sizes.size(), read.dim_order.size()) > kMaxListLength) {
    throw InputError(fmt::format("value {} has more than {} dims", index, kMaxListLength));
  }
  return read;
}

ModelMethod read_method(const pte::Method& method, Budget& budget) {
  ModelMethod read{flatbuffers::GetString(method.name()),
                   {},
                   read_list(method.inputs(), budget),
                   read_list(method.outputs(), budget)};
  budget.spend(sizeof read + read.name.size());
  const std::int64_t value_count = method.values() != nullptr ? method.values()->size() : 0;
  for (const Dims* const indices : {&read.inputs, &read.outputs}) {
    for (const std::int64_t index : *indices) {
      if (index < 0 || index >= value_count) {
        throw InputError(fmt::format("method {} has no value {}, yet takes or returns it",
                                     quote(read.name), index));
      }
    }
  }
  for (flatbuffers::uoffset_t i = 0; std::cmp_less(i, value_count); ++i) {
    if (const pte::Tensor* const tensor = method.values()->Get(i)->content_as_Tensor()) {
      read.tensors.push_back(read_tensor(*tensor, i, budget));
    }
  }
  return read;
}

}  // namespace

bool is_program_file(const std::filesystem::path& path) {
  if (fold(path.extension().string()) == ".pte") return true;
  std::error_code unused;
  if (!std::filesystem::is_regular_file(path, unused)) return false;  // A pipe reads only once.
  std::array<char, kIdentifierEnd> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return start[3] == 0 && pte::ProgramBufferHasIdentifier(start.data());
}

std::expected<Model, std::string> parse_program(std::span<const std::uint8_t> file) try {
  if (file.size() < kIdentifierEnd || !pte::ProgramBufferHasIdentifier(file.data())) {
    throw InputError("this is not an ExecuTorch program: bytes 4 to 7 are not \"ET12\"");
  }
  const auto header = read_extended_header(file);
  const std::uint64_t program_bytes = header ? header->program_bytes : file.size();
  if (program_bytes > file.size()) {
    throw InputError(fmt::format("the file is cut short: it has {} bytes, and its program takes {}",
                                 file.size(), program_bytes));
  }
  flatbuffers::Verifier::Options options;
  options.max_tables = 10'000'000;
  flatbuffers::Verifier verifier(
      file.data(), std::min<std::uint64_t>(program_bytes, FLATBUFFERS_MAX_BUFFER_SIZE - 1),
      options);
  if (!pte::VerifyProgramBuffer(verifier)) {
    throw InputError("the program is damaged: the FlatBuffers verifier refuses it");
  }

  const pte::Program& program = *pte::GetProgram(file.data());
  check_segments(program, header ? header->segment_base : 0, file.size());
  Model model;
  Budget budget;
  if (program.methods() != nullptr) {
    for (const pte::Method* const method : *program.methods()) {
      model.push_back(read_method(*method, budget));
    }
  }
  return model;
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

std::expected<Model, std::string> read_program(const std::filesystem::path& path) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) return std::unexpected(error.message());
  if (size == 0) return parse_program({});
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::unexpected(std::strerror(errno));
  void* const pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int map_error = errno;
  close(descriptor);
  if (pages == MAP_FAILED) return std::unexpected(std::strerror(map_error));
  const std::shared_ptr<void> mapping(pages, [size](void* start) { munmap(start, size); });
  return parse_program({static_cast<const std::uint8_t*>(pages), size});
}

}  // namespace layoutcheck

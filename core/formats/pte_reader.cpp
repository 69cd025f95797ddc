#include "layoutcheck/formats/pte_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "layoutcheck/formats/flat_file.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/formats/stack_trace.h"
#include "layoutcheck/tensor/layout.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

using Indices = std::vector<std::int64_t>;

// Enough for an index or a mask. Larger constants are weights.
constexpr std::int64_t kMostElementsRead = 65536;

struct ExtendedHeader {
  std::uint64_t program_bytes;
  std::uint64_t segment_base;
};

// A program with segments has "eh00", a length and these two numbers after its identifier.
ExtendedHeader read_extended_header(pte::Bytes file) {
  if (file.size() < 32 || std::memcmp(&file[8], "eh00", 4) != 0) return {file.size(), 0};
  return {flatbuffers::ReadScalar<std::uint64_t>(&file[16]),
          flatbuffers::ReadScalar<std::uint64_t>(&file[24])};
}

std::vector<double> elements_in(pte::Bytes bytes, const Layout& layout, ScalarType dtype) {
  std::vector<double> elements(layout.numel);
  for (std::int64_t i = 0; i < layout.numel; ++i) {
    std::int64_t position = 0;
    for (std::int64_t rest = i, dim = std::ssize(layout.sizes) - 1; dim >= 0; --dim) {
      position +=
          std::exchange(rest, rest / layout.sizes[dim]) % layout.sizes[dim] * layout.strides[dim];
    }
    elements[i] = dtype == ScalarType::Long
                      ? static_cast<double>(load<std::int64_t>(bytes.data(), position))
                  : dtype == ScalarType::Int ? load<std::int32_t>(bytes.data(), position)
                                             : std::min<int>(bytes[position], 1);
  }
  return elements;
}

class ProgramReader {
 public:
  ProgramReader(const pte::Program& program, const std::vector<pte::Bytes>& segments)
      : program_(program), segments_(segments) {
    const pte::Constants* const constants = program.constants();
    if (constants == nullptr || constants->segment_index() >= segments.size()) return;
    constant_bytes_ = segments[constants->segment_index()];
    constant_offsets_ = budget_.list<std::vector<std::uint64_t>>(constants->offsets());
  }

  Program read_method(const pte::Method& method) {
    read_ = {.name = budget_.text(method.name()),
             .inputs = budget_.list<Dims>(method.inputs()),
             .outputs = budget_.list<Dims>(method.outputs()),
             .schema_version = program_.version()};
    budget_.spend(sizeof read_);
    for (const pte::Value* const value : pte::entries_of(method.values())) {
      budget_.spend(sizeof(ModelValue));
      read_.values.push_back(read_value(*value));
    }
    std::uint32_t chain_number = 0;
    for (const pte::Chain* const chain : pte::entries_of(method.chains())) {
      const std::int64_t chain_start = std::ssize(read_.instructions);
      std::uint32_t index = 0;
      for (const pte::Instruction* const instruction : pte::entries_of(chain->instructions())) {
        budget_.spend(sizeof(Instruction));
        Instruction& read = read_.instructions.emplace_back(read_instruction(*instruction, method));
        if (read.kind == InstructionKind::Jump) read.destination += chain_start;
        if (index < flatbuffers::VectorLength(chain->stack_traces())) {
          read.source = read_source(*chain->stack_traces()->Get(index));
        }
        read.chain = chain_number;
        read.index = index++;
      }
      ++chain_number;
    }
    if (const auto flaw = find_flaw(read_)) refuse(*flaw);
    if (flatbuffers::VectorLength(method.delegates()) > 0) read_delegate_weights();
    // A list is expanded wherever it is used.
    for (const Instruction& instruction : read_.instructions) {
      for (const std::int64_t arg : instruction.args) budget_.spend(length_of(read_.values[arg]));
    }
    return std::move(read_);
  }

 private:
  static std::size_t length_of(const ModelValue& value) {
    const auto* const list = value.content.as<Argument::List>();
    return sizeof(Argument) * (value.entries     ? value.entries->size()
                               : list != nullptr ? list->size()
                                                 : 0);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("method {} {}", quote(read_.name), cause));
  }

  // The verifier passes a union that has a tag and no table.
  template <class Table>
  const Table& present(const Table* table) const {
    if (table == nullptr) refuse("has an empty value or instruction");
    return *table;
  }

  template <class Table>
  const Table& entry(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list,
                     std::int32_t index, std::string_view what) const {
    if (list == nullptr || index < 0 || std::cmp_greater_equal(index, list->size())) {
      refuse(fmt::format("calls {} {}, which it lacks", what, index));
    }
    return *list->Get(index);
  }

  void read_elements(ModelTensor& tensor) {
    Layout layout;
    if (!tensor.is_constant() || tensor.external_name || constant_offsets_.empty() ||
        !resolve_layout({tensor.sizes, tensor.dim_order}, Profile::Portable, checked_strides,
                        layout)) {
      return;
    }
    const std::uint64_t offset = tensor.data_index < constant_offsets_.size()
                                     ? constant_offsets_[tensor.data_index]
                                     : constant_bytes_.size() + 1;
    if (offset > constant_bytes_.size() ||
        std::cmp_greater(layout.numel,
                         (constant_bytes_.size() - offset) / item_size(tensor.dtype))) {
      refuse(fmt::format("has a constant, value {}, that passes the end of its segment",
                         tensor.index));
    }
    const std::int64_t width = item_size(tensor.dtype);
    tensor.bytes = constant_bytes_.subspan(offset, layout.numel * width);
    tensor.is_varied =
        !std::ranges::is_sorted(tensor.dim_order) && !pte::starts_uniform(tensor.bytes, width);
    using enum ScalarType;
    if (layout.numel <= kMostElementsRead &&
        (tensor.dtype == Long || tensor.dtype == Int || tensor.dtype == Bool)) {
      budget_.spend(layout.numel * sizeof(double));
      tensor.elements = elements_in(tensor.bytes, layout, tensor.dtype);
    }
  }

  TensorId read_tensor(const pte::Tensor& tensor) {
    budget_.spend(sizeof(ModelTensor));
    ModelTensor read{.index = std::ssize(read_.values),
                     .sizes = budget_.list<Dims>(tensor.sizes()),
                     .dim_order = budget_.list<Dims>(tensor.dim_order()),
                     .dtype = static_cast<ScalarType>(tensor.dtype()),
                     .dynamism = static_cast<Dynamism>(tensor.dynamism()),
                     .storage_offset = tensor.storage_offset(),
                     .has_dim_order = tensor.dim_order() != nullptr,
                     .data_index = tensor.data_index()};
    pte::check_fields(read, fmt::format("value {}", read.index));
    if (const pte::Place* const place = tensor.place()) {
      read.place = {place->arena(),
                    (std::uint64_t{place->offset_high()} << 32U) | place->offset_low()};
    }
    if (tensor.extras() != nullptr && tensor.extras()->is_external() != 0) {
      read.external_name = budget_.text(tensor.extras()->name());
    }
    read_elements(read);
    read_.tensors.push_back(std::move(read));
    return static_cast<TensorId>(read_.tensors.size() - 1);
  }

  template <class Number>
  ModelValue list_of(const auto* numbers) {
    Argument::List list;
    for (const auto number : budget_.list<std::vector<double>>(numbers)) {
      budget_.spend(sizeof(Argument));
      list.push_back({static_cast<Number>(number)});
    }
    return {{std::move(list)}};
  }

  ModelValue list_of_values(const auto* indices) { return {{}, budget_.list<Indices>(indices)}; }

  void read_delegate_weights() {
    for (const pte::DelegateWeight* const weight : pte::entries_of(program_.delegate_weights())) {
      const std::string_view name = flatbuffers::GetStringView(weight->name());
      budget_.spend(sizeof(ModelValue) + name.size());
      if (weight->segment_index() >= segments_.size()) {
        refuse("has a weight whose segment is missing");
      }
      read_.delegate_weights.emplace(name, segments_[weight->segment_index()]);
    }
  }

  pte::Bytes data_of(const pte::DataPlace* place) const {
    if (place == nullptr) return {};
    if (place->is_segment() != 0) {
      if (place->index() >= segments_.size()) refuse("has a delegate whose segment is missing");
      return segments_[place->index()];
    }
    const auto* const bytes =
        entry(program_.inline_data(), static_cast<std::int32_t>(place->index()), "delegate data")
            .bytes();
    return bytes == nullptr ? pte::Bytes() : pte::Bytes(bytes->data(), bytes->size());
  }

  SourceLine read_source(const pte::StackTrace& trace) {
    std::vector<SourceLine> frames;
    for (const pte::Frame* const frame : pte::entries_of(trace.frames())) {
      budget_.spend(sizeof(SourceLine));
      frames.push_back({budget_.text(frame->file()), frame->line(), budget_.text(frame->code())});
    }
    return users_frame(frames);
  }

  ModelValue read_value(const pte::Value& value) {
    switch (value.content_type()) {
      case pte::Content_Integer: return {{present(value.content_as_Integer()).value()}};
      case pte::Content_Boolean: return {{present(value.content_as_Boolean()).value()}};
      case pte::Content_Real: return {{present(value.content_as_Real()).value()}};
      case pte::Content_Tensor: return {{read_tensor(present(value.content_as_Tensor()))}};
      case pte::Content_Text: return {{budget_.text(present(value.content_as_Text()).value())}};
      case pte::Content_Reals: return list_of<double>(present(value.content_as_Reals()).values());
      case pte::Content_Booleans:
        return list_of<bool>(present(value.content_as_Booleans()).values());
      case pte::Content_Integers:
        return list_of_values(present(value.content_as_Integers()).indices());
      case pte::Content_Tensors:
        return list_of_values(present(value.content_as_Tensors()).indices());
      case pte::Content_OptionalTensors:
        return list_of_values(present(value.content_as_OptionalTensors()).indices());
      case pte::Content_NONE:
      case pte::Content_Nothing: return {};
    }
    refuse(fmt::format("has a value of the unknown kind {}",
                       std::to_underlying(value.content_type())));
  }

  Instruction read_instruction(const pte::Instruction& instruction, const pte::Method& method) {
    using enum InstructionKind;
    if (const auto* const call = instruction.action_as_KernelCall()) {
      const pte::Operator& op = entry(method.operators(), call->operator_index(), "operator");
      const std::string overload = budget_.text(op.overload());
      return {.kind = Kernel,
              .name = budget_.text(op.name()) + (overload.empty() ? "" : "." + overload),
              .args = budget_.list<Indices>(call->args())};
    }
    if (const auto* const call = instruction.action_as_DelegateCall()) {
      const pte::Delegate& delegate = entry(method.delegates(), call->delegate_index(), "delegate");
      return {.kind = Delegate,
              .name = budget_.text(delegate.backend()),
              .args = budget_.list<Indices>(call->args()),
              .data = data_of(delegate.data())};
    }
    if (const auto* const move = instruction.action_as_Move()) {
      return {.kind = Move, .args = {move->source(), move->destination()}};
    }
    if (const auto* const jump = instruction.action_as_JumpUnless()) {
      return {.kind = Jump, .args = {jump->condition()}, .destination = jump->destination()};
    }
    if (const auto* const free = instruction.action_as_Free()) {
      return {.kind = Free, .args = {free->value()}};
    }
    refuse("has an instruction that is empty, or of an unknown kind");
  }

  const pte::Program& program_;
  std::vector<pte::Bytes> segments_;
  pte::Budget budget_;
  pte::Bytes constant_bytes_;
  std::vector<std::uint64_t> constant_offsets_;
  Program read_;
};

}  // namespace

bool is_program_file(const std::filesystem::path& path) {
  return pte::is_file_of(path, ".pte", "ET12");
}

std::expected<Model, std::string> parse_program(std::span<const std::uint8_t> file) try {
  if (!pte::has_identifier(file, "ET12")) {
    throw InputError("this is not an ExecuTorch program: bytes 4 to 7 are not \"ET12\"");
  }
  const ExtendedHeader header = read_extended_header(file);
  if (!pte::verifier_of(file, header.program_bytes).VerifyBuffer<pte::Program>()) {
    throw InputError("the program is damaged: the FlatBuffers verifier refuses it");
  }
  const pte::Program& program = *pte::GetProgram(file.data());
  ProgramReader reader(program, pte::segments_of(program.segments(), header.segment_base, file));
  Model model;
  for (const pte::Method* const method : pte::entries_of(program.methods())) {
    model.push_back(reader.read_method(*method));
  }
  return model;
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

std::expected<Model, std::string> read_program(const std::filesystem::path& path) try {
  const pte::MappedFile file(path);
  auto model = parse_program(file.bytes());
  for (std::size_t i = 0; model && i < model->size(); ++i) (*model)[i].mapping = file.mapping();
  return model;
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

}  // namespace layoutcheck

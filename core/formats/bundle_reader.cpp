#include "layoutcheck/formats/bundle_reader.h"

#include "layoutcheck/formats/flat_file.h"
#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/tensor/layout.h"
#include "layoutcheck/tensor/strided_copy.h"

namespace layoutcheck {
namespace {

template <class Number>
CallResult bundled_number(ScalarType dtype, Number number) {
  const auto bytes = std::as_bytes(std::span(&number, 1));
  return {{}, dtype, {bytes.begin(), bytes.end()}};
}

CallResult bundled_tensor(const pte::BundledTensor& tensor, pte::Budget& budget) {
  const ModelTensor facts{.sizes = budget.list<Dims>(tensor.sizes()),
                          .dim_order = budget.list<Dims>(tensor.dim_order()),
                          .dtype = static_cast<ScalarType>(tensor.dtype())};
  pte::check_fields(facts, "a bundled tensor");
  const std::size_t length = flatbuffers::VectorLength(tensor.bytes());
  budget.spend(length);
  CallResult read{facts.sizes, facts.dtype, std::vector<std::byte>(length)};
  Layout held;
  Layout packed;
  if (!read.is_whole() ||
      !resolve_layout({facts.sizes, facts.dim_order}, Profile::Portable, checked_strides, held) ||
      !resolve_layout({facts.sizes}, Profile::Portable, checked_strides, packed)) {
    throw InputError("a bundled tensor has an invalid layout, or not the bytes that it needs");
  }
  if (length == 0) return read;
  // The file does not align the elements.
  const std::vector<std::uint8_t> bytes(tensor.bytes()->begin(), tensor.bytes()->end());
  strided_copy(facts.sizes, item_size(facts.dtype), read.data.data(), packed.strides, bytes.data(),
               held.strides);
  return read;
}

std::vector<CallResult> bundled_values(
    const flatbuffers::Vector<flatbuffers::Offset<pte::BundledValue>>* values,
    pte::Budget& budget) {
  std::vector<CallResult> read;
  for (const pte::BundledValue* const value : pte::entries_of(values)) {
    budget.spend(sizeof(CallResult));
    if (const auto* const tensor = value->content_as_BundledTensor()) {
      read.push_back(bundled_tensor(*tensor, budget));
    } else if (const auto* const integer = value->content_as_Integer()) {
      read.push_back(bundled_number(ScalarType::Long, integer->value()));
    } else if (const auto* const boolean = value->content_as_Boolean()) {
      read.push_back(bundled_number(ScalarType::Bool, boolean->value()));
    } else if (const auto* const real = value->content_as_Real()) {
      read.push_back(bundled_number(ScalarType::Double, real->value()));
    } else {
      throw InputError("a bundled value is empty, or of an unknown kind");
    }
  }
  return read;
}

}  // namespace

bool is_bundle_file(const std::filesystem::path& path) {
  return pte::is_file_of(path, ".bpte", "BP08");
}

std::expected<Bundle, std::string> parse_bundle(std::span<const std::uint8_t> file) try {
  if (!pte::has_identifier(file, "BP08")) {
    throw InputError("this is not a bundled program: bytes 4 to 7 are not \"BP08\"");
  }
  if (!pte::verifier_of(file, file.size()).VerifyBuffer<pte::Bundle>(nullptr)) {
    throw InputError("the bundled program is damaged: the FlatBuffers verifier refuses it");
  }
  const auto& root = *flatbuffers::GetRoot<pte::Bundle>(file.data());
  if (root.program() == nullptr) throw InputError("the bundle holds no program");
  Bundle bundle{{root.program()->data(), root.program()->size()}, {}};
  pte::Budget budget;
  for (const pte::BundledMethod* const method : pte::entries_of(root.methods())) {
    auto& calls = bundle.calls[budget.text(method->name())];
    for (const pte::BundledCall* const call : pte::entries_of(method->calls())) {
      budget.spend(sizeof(BundledCall));
      calls.push_back(
          {bundled_values(call->inputs(), budget), bundled_values(call->outputs(), budget)});
    }
  }
  return bundle;
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

}  // namespace layoutcheck

#include "layoutcheck/explain/loader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/tensor/layout_kind.h"

namespace layoutcheck {
namespace {

// Of programs and of data files, in ExecuTorch 1.6.0.
constexpr std::uint32_t kNewestSchemaVersion = 0;

std::optional<std::string> find_newer_version(std::uint32_t version) {
  if (version <= kNewestSchemaVersion) return std::nullopt;
  return fmt::format(
      "the file has schema version {}, and ExecuTorch 1.6.0 reads up to {}: export it with that "
      "version, or update the runtime",
      version, kNewestSchemaVersion);
}

std::optional<std::string> find_field_fault(const ModelTensor& tensor) {
  if (tensor.storage_offset != 0) {
    return fmt::format("has a storage offset of {}, and the loader takes only 0",
                       tensor.storage_offset);
  }
  if (tensor.dynamism == Dynamism::Unbound) {
    return "is DYNAMIC_UNBOUND, and the loader takes only sizes with a bound";
  }
  if (!tensor.has_dim_order || tensor.dim_order.size() != tensor.sizes.size()) {
    return "has no dim order with an entry for each dim";
  }
  Layout layout;
  const Status status =
      resolve_layout({tensor.sizes, tensor.dim_order}, Profile::Portable, wrapped_strides, layout);
  if (!status) return "has an invalid layout: " + status.error().message();
  return std::nullopt;
}

std::optional<std::string> find_data_fault(const ModelTensor& tensor, const DataEntry* entry) {
  const std::string name = quote(tensor.external_name.value_or(""));
  if (entry == nullptr) return fmt::format("is the weight {}, which no data file has", name);
  if (!entry->tensor) {
    return fmt::format("is the weight {}, which has no layout in its data file", name);
  }
  const ModelTensor& saved = *entry->tensor;
  if (saved.dtype == tensor.dtype && saved.sizes == tensor.sizes &&
      saved.dim_order == tensor.dim_order) {
    return std::nullopt;
  }
  return fmt::format(
      "is {}, and {} in the data file is {}: use the data file that was exported with this program",
      tensor_text(tensor), name, tensor_text(saved));
}

}  // namespace

std::vector<std::string> loader_refusals(const Program& method, std::span<const DataFile> data) {
  std::vector<std::string> refusals;
  if (auto newer = find_newer_version(method.schema_version)) refusals.push_back(std::move(*newer));
  std::map<std::string_view, const DataEntry*> entries;
  for (const DataFile& file : data) {
    for (const DataEntry& entry : file.entries) entries.emplace(entry.name, &entry);
  }
  for (const ModelTensor& tensor : method.tensors) {
    auto fault = find_field_fault(tensor);
    if (!fault && tensor.external_name && !data.empty()) {
      fault = find_data_fault(tensor, entries[*tensor.external_name]);
    }
    if (fault) refusals.push_back(fmt::format("value {} {}", tensor.index, *fault));
  }
  return refusals;
}

std::optional<std::string> loader_refusal(const DataFile& data) {
  return find_newer_version(data.schema_version);
}

std::optional<std::string> find_length_fault(const ModelTensor& tensor, std::uint64_t bytes) {
  if (const auto fault = find_field_fault(tensor)) return "it " + *fault;
  const auto needed = count_bytes(count_elements(tensor.sizes, Profile::Portable).value(),
                                  tensor.dtype, Profile::Portable);
  if (!needed) return needed.error().message();
  if (std::cmp_equal(bytes, *needed)) return std::nullopt;
  return fmt::format(
      "the file holds {} bytes for {}, which takes {}: {}", bytes, tensor_text(tensor), *needed,
      std::cmp_greater(bytes, *needed) ? "a view may have been saved with its parent's storage, so "
                                         "that the first bytes are not its own. Save t.clone()"
                                       : "a kernel would read past them");
}

std::string tensor_text(const ModelTensor& tensor) {
  const Dims& order = tensor.dim_order;
  const bool is_channels_last = order == channels_last_order(order.size());
  return fmt::format("{}{} {}", tensor.dtype, tensor.sizes,
                     std::ranges::is_sorted(order) ? "row-major"
                     : is_channels_last            ? "channels-last"
                                                   : fmt::format("in order {}", order));
}

}  // namespace layoutcheck

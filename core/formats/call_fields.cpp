#include "layoutcheck/formats/call_fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "layoutcheck/formats/case_fields.h"
#include "layoutcheck/formats/foreign_layout.h"
#include "layoutcheck/formats/words.h"

namespace layoutcheck {
namespace {

// Such a tensor takes address space, and memory only for the pages that its elements are in.
constexpr std::int64_t kLongestCallSpan = std::int64_t{1} << 37U;

void require(bool condition, std::string_view cause) {
  if (!condition) throw InputError(std::string(cause));
}

// Every later stage trusts a tensor's lists, and allocates by them.
void check_tensor(const CallTensor& tensor, std::int64_t longest_span) {
  const auto rank = std::ssize(tensor.sizes);
  const auto is_bounded = [&](std::int64_t value) { return value >= 0 && value <= longest_span; };
  require(tensor.sizes.size() <= kMaxRank, "a tensor has more than 16 dims");
  require(std::ranges::none_of(tensor.sizes, [](std::int64_t size) { return size < 0; }),
          "a size is negative");
  require(
      tensor.dim_order.empty() || std::ranges::is_permutation(tensor.dim_order, Dims::iota(rank)),
      "the dim order does not name each dim once");
  require(tensor.strides.empty() || std::ssize(tensor.strides) == rank,
          "there is not one stride for each dim");
  require(tensor.strides.empty() || tensor.dim_order.empty(),
          "give a dim order or strides, and not both");
  if (!std::ranges::all_of(tensor.strides, is_bounded) || !is_bounded(tensor.storage_offset)) {
    throw InputError(fmt::format("a stride or the offset is negative, or past the limit of {}",
                                 with_commas(longest_span)));
  }
  std::int64_t numel = 1;
  std::int64_t span = tensor.storage_offset;
  for (std::int64_t dim = 0; dim < rank; ++dim) {
    const std::int64_t size = std::clamp<std::int64_t>(tensor.sizes[dim], 1, kMaxCallElements + 1);
    numel = std::min(numel * size, kMaxCallElements + 1);
    if (!tensor.strides.empty()) {
      span = std::min(span + ((size - 1) * tensor.strides[dim]), longest_span + 1);
    }
  }
  if (numel > kMaxCallElements || span > longest_span) {
    throw InputError(
        fmt::format("the tensor with sizes {} passes the limit of {} elements", tensor.sizes,
                    with_commas(numel > kMaxCallElements ? kMaxCallElements : longest_span)));
  }
  if (!has_values(tensor.dtype) && !is_complex(tensor.dtype)) {
    throw InputError(fmt::format("{} has no values to call an operator with", tensor.dtype));
  }
  require(tensor.elements.empty() ||
              std::ssize(tensor.elements) == (is_complex(tensor.dtype) ? 2 : 1) * numel,
          R"("elements" needs one number for each element, or two for a complex one)");
  const auto is_finite = [](double number) { return std::isfinite(number); };
  require(is_floating(tensor.dtype) || is_complex(tensor.dtype) ||
              std::ranges::all_of(tensor.elements, is_finite),
          "an integer cannot be NaN or infinite");
  require(tensor.min <= tensor.max && tensor.min > -0x1p53 && tensor.max < 0x1p53,
          R"("min" and "max" must be in order, and within 2^53)");
  require(
      std::ranges::all_of(tensor.repeats, [&](std::int64_t dim) { return dim >= 0 && dim < rank; }),
      R"("repeats" names a dim that the tensor lacks)");
}

Argument read_argument(const Json& value, const std::function<Argument(const Json&)>& read_tensor,
                       bool is_entry) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return {value.get<bool>()};
  if (value.is_number_float()) return {value.get<double>()};
  if (value.is_string()) return {std::string(json_text(value))};
  if (value.is_object() && value.size() == 1 && value.contains("float")) {
    double number = 0;
    read_json(value["float"], number);
    return {number};
  }
  if (value.is_object()) return read_tensor(value);
  if (value.is_number()) {
    std::int64_t number = 0;
    read_json(value, number);
    return {number};
  }
  require(!is_entry, "no argument is a list of lists");
  Argument::List entries;
  for (const Json& entry : json_entries(value, kMaxListLength)) {
    entries.push_back(read_argument(entry, read_tensor, true));
  }
  return {std::move(entries)};
}

}  // namespace

std::vector<std::string_view> tensor_keys_and(std::initializer_list<std::string_view> more) {
  std::vector<std::string_view> keys{
      "sizes", "dim_order", "strides", "storage_offset", "dtype",         "elements", "min",
      "max",   "seed",      "repeats", "byte_strides",   "memory_format", "typestr"};
  keys.insert(keys.end(), more);
  return keys;
}

CallTensor read_tensor_fields(const JsonMembers& members, std::int64_t position,
                              std::int64_t longest_span) {
  CallTensor tensor{.seed = position};
  require(members.read("sizes", tensor.sizes), R"(a tensor needs "sizes")");
  Case layout{.sizes = tensor.sizes};
  members.read("dtype", layout.dtype);
  members.read("strides", layout.strides);
  members.visit("dim_order", [&](const Json& value) {
    read_order(value, layout.sizes.size(), layout.dim_order);
  });
  members.read("storage_offset", layout.storage_offset);
  if (const std::string odd = read_foreign_layout(members, layout).misalignment; !odd.empty()) {
    throw InputError(odd);
  }
  tensor.dtype = layout.dtype_or_default();
  tensor.strides = layout.strides;
  tensor.dim_order = layout.dim_order;
  tensor.storage_offset = layout.storage_offset;

  members.read("elements", tensor.elements);
  members.read("min", tensor.min);
  members.read("max", tensor.max);
  members.read("seed", tensor.seed);
  members.read("repeats", tensor.repeats);
  check_tensor(tensor, longest_span);
  return tensor;
}

Argument::List read_arguments(const Json& list,
                              const std::function<Argument(const Json&)>& read_tensor) {
  Argument::List arguments;
  for (const Json& value : json_entries(list, kMaxCallTensors)) {
    arguments.push_back(read_argument(value, read_tensor, false));
  }
  return arguments;
}

void read_call(const JsonMembers& members, const UnknownKeySink& unknown, OperatorCall& call) {
  require(members.read("operator", call.name) && !call.name.empty(),
          R"(a call needs an "operator", such as "aten::flip.out")");
  members.read("schema", call.schema);
  members.read("filler", call.filler);
  if (call.filler < 0 || call.filler > 255) throw InputError("filler: a byte is from 0 to 255");
  members.read("threads", call.threads);
  require(call.threads >= 1 && call.threads <= 64, "threads: a call may have from 1 to 64");
  for (const bool is_out : {false, true}) {
    const auto read_tensor = [&](const Json& object) {
      static const auto kKeys =
          tensor_keys_and({"written", "optional", "conjugate", "negative", "fenced"});
      require(call.tensors.size() < kMaxCallTensors, "the call has more than 64 tensors");
      const JsonMembers fields(object, {kKeys, key_aliases()}, unknown);
      CallTensor tensor = read_tensor_fields(fields, std::ssize(call.tensors), kLongestCallSpan);
      tensor.written = is_out;
      if (!is_out) fields.read("written", tensor.written);
      fields.read("optional", tensor.optional);
      fields.read("conjugate", tensor.is_conjugate);
      fields.read("negative", tensor.is_negative);
      fields.read("fenced", tensor.is_fenced);
      require(!tensor.is_conjugate || is_complex(tensor.dtype),
              R"("conjugate" needs a complex dtype)");
      require(!tensor.is_negative || is_complex(tensor.dtype) || is_floating(tensor.dtype),
              R"("negative" needs a floating or a complex dtype)");
      return call.add(std::move(tensor));
    };
    members.visit(is_out ? "out" : "args", [&](const Json& list) {
      (is_out ? call.out : call.args) = read_arguments(list, read_tensor);
    });
  }
}

}  // namespace layoutcheck

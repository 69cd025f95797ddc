#include "layoutcheck/formats/foreign_layout.h"

#include <algorithm>

namespace layoutcheck {
namespace {

void refuse_both(const JsonMembers& members, std::string_view one, std::string_view other,
                 std::string_view what) {
  if (members.has(one) && members.has(other)) {
    throw InputError(fmt::format(R"("{}" and "{}" both give the {})", one, other, what));
  }
}

std::string not_whole_items(std::string_view what, std::int64_t bytes, ScalarType dtype) {
  return fmt::format("{} of {} bytes is not a multiple of {}, the item size of {}", what, bytes,
                     item_size(dtype), dtype);
}

void divide_strides(Case& test, Spelling& spelling) {
  if (!test.dtype) throw InputError("strides in bytes need a \"dtype\"");
  spelling.has_byte_strides = true;
  const std::int64_t itemsize = item_size(*test.dtype);
  for (std::size_t dim = 0; dim < test.strides.size(); ++dim) {
    const bool is_stepped_along =
        dim < test.sizes.size() && test.sizes[dim] != 1 && !test.sizes.contains(0);
    if (is_stepped_along && test.strides[dim] % itemsize != 0) {
      spelling.misalignment =
          not_whole_items(fmt::format("dim {}'s stride", dim), test.strides[dim], *test.dtype);
    }
    test.strides[dim] /= itemsize;
  }
}

void divide_offset(Case& test, Spelling& spelling) {
  if (test.storage_offset == 0) return;
  if (!test.dtype) throw InputError("an offset in bytes needs a \"dtype\"");
  if (test.storage_offset % item_size(*test.dtype) != 0) {
    spelling.misalignment = not_whole_items("the offset", test.storage_offset, *test.dtype);
  }
  test.storage_offset /= item_size(*test.dtype);
}

// safetensors gives where a tensor's bytes begin and end.
std::int64_t length_between(const Json& value) {
  Dims ends;
  read_json(value, ends);
  if (ends.size() != 2 || ends[0] < 0 || ends[1] < ends[0]) {
    throw InputError("expected [begin, end]");
  }
  return ends[1] - ends[0];
}

std::optional<Api> api_of(const JsonMembers& members) {
  const auto starts_with = [&](std::string_view key, std::string_view prefix) {
    bool does = false;
    members.visit(key, [&](const Json& value) {
      does = value.is_string() && json_text(value).starts_with(prefix);
    });
    return does;
  };
  bool has_dlpack_dtype = false;
  members.visit("dtype", [&](const Json& value) { has_dlpack_dtype = value.is_object(); });
  if (has_dlpack_dtype) return Api::DLPack;
  if (starts_with("dtype", "torch.") || starts_with("sizes", "torch.")) return Api::PyTorch;
  if (members.has("typestr") || members.has("byte_strides") || starts_with("dtype", "np.") ||
      starts_with("dtype", "numpy.") || starts_with("dtype", "dtype(") ||
      starts_with("dtype", "<")) {
    return Api::NumPy;
  }
  if (members.has("byte_offset")) return Api::DLPack;
  if (members.has("memory_format") || members.typed_key("strides") == "stride") return Api::PyTorch;
  return std::nullopt;
}

}  // namespace

Spelling read_foreign_layout(const JsonMembers& members, Case& test) {
  Spelling spelling{api_of(members)};
  refuse_both(members, "strides", "byte_strides", "strides");
  refuse_both(members, "storage_offset", "byte_offset", "offset");
  refuse_both(members, "buffer_bytes", "data_offsets", "length");
  ScalarType typestr{};
  const bool is_array_interface = members.read("typestr", typestr);
  if (is_array_interface) {
    if (test.dtype.value_or(typestr) != typestr) {
      throw InputError(fmt::format("the dtype is {}, and the typestr says {}",
                                   test.dtype_or_default(), typestr));
    }
    test.dtype = typestr;
  }
  if (members.read("byte_strides", test.strides) || is_array_interface) {
    divide_strides(test, spelling);
  }
  if (members.read("byte_offset", test.storage_offset) ||
      (is_array_interface && fold(members.typed_key("storage_offset")) == "offset")) {
    divide_offset(test, spelling);
  }
  members.visit("data_offsets",
                [&](const Json& value) { test.buffer_bytes = length_between(value); });
  members.visit("memory_format", [&](const Json& value) {
    const Dims order = parse_memory_format(json_text(value), test.sizes.size());
    if (!test.dim_order.empty() && order != test.dim_order) {
      throw InputError(R"("memory_format" and "dim_order" give different orders)");
    }
    test.dim_order = order;
  });
  if (!spelling.misalignment.empty()) {
    test.strides.clear();
    test.storage_offset = 0;
  }
  return spelling;
}

}  // namespace layoutcheck

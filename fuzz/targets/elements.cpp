#include "fuzz/targets/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

// The plainest walk there is, so that it shares no mistake with the copy that it checks.
template <class Visit>
void for_each_offset(const HostElements& tensor, std::size_t dim, std::int64_t offset,
                     const Visit& visit) {
  if (dim == tensor.sizes.size()) {
    visit(offset);
  } else if (dim + 1 == tensor.sizes.size()) {
    for (std::int64_t i = 0; i < tensor.sizes[dim]; ++i) visit(offset + (i * tensor.strides[dim]));
  } else {
    for (std::int64_t i = 0; i < tensor.sizes[dim]; ++i) {
      for_each_offset(tensor, dim + 1, offset + (i * tensor.strides[dim]), visit);
    }
  }
}

bool is_readable(const HostElements& tensor) {
  return tensor.first != nullptr && has_values(tensor.dtype) && rough_numel(tensor.sizes) > 0;
}

template <class Bits>
Digest hash_as(const HostElements& tensor) {
  Digest digest;
  for_each_offset(tensor, 0, 0,
                  [&](std::int64_t offset) { digest.add(load<Bits>(tensor.first, offset)); });
  return digest;
}

std::vector<double> values_of(const HostElements& tensor) {
  std::vector<double> values;
  if (!is_readable(tensor)) return values;
  with_value_type(tensor.dtype, [&]<class T>(T) {
    for_each_offset(tensor, 0, 0, [&](std::int64_t offset) {
      values.push_back(convert<double>(load<T>(tensor.first, offset)));
    });
  });
  return values;
}

}  // namespace

void fill_by_position(void* buffer, std::int64_t nbytes, ScalarType dtype) {
  if (!has_values(dtype)) return;
  with_value_type(dtype, [&]<class T>(T) {
    static const auto period = [] {
      std::array<T, 251> values{};
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = value_at_position<T>(static_cast<std::int64_t>(i));
      return values;
    }();
    const std::size_t whole = static_cast<std::size_t>(nbytes) / sizeof(T) * sizeof(T);
    for (std::size_t done = 0; done < whole; done += sizeof period) {
      std::memcpy(static_cast<std::byte*>(buffer) + done, period.data(),
                  std::min(sizeof period, whole - done));
    }
  });
}

std::vector<std::uint8_t> borrowed_buffer(const Case& test, DataUse data) {
  const std::int64_t nbytes =
      data == DataUse::None ? 0 : std::max(rough_bytes(test), test.buffer_bytes.value_or(0));
  std::vector<std::uint8_t> buffer(std::max<std::int64_t>(nbytes, 1));
  fill_by_position(buffer.data(), nbytes, test.dtype_or_default());
  return buffer;
}

std::vector<std::uint8_t> owned_bytes(const Case& test) {
  std::vector<std::uint8_t> bytes(test.buffer_bytes.value_or(0));
  fill_by_position(bytes.data(), std::ssize(bytes), test.dtype_or_default());
  return bytes;
}

Digest digest_of(const HostElements& tensor) {
  if (!is_readable(tensor)) return {};
  switch (item_size(tensor.dtype)) {
    case 1: return hash_as<std::uint8_t>(tensor);
    case 2: return hash_as<std::uint16_t>(tensor);
    case 4: return hash_as<std::uint32_t>(tensor);
    default: return hash_as<std::uint64_t>(tensor);
  }
}

void report_elements(const HostElements& tensor, Op op, DataUse data, Outcome& outcome) {
  if (data == DataUse::None || !has_values(tensor.dtype)) return;
  if (is_random(op)) {
    std::vector<double> values = values_of(tensor);
    if (values.empty()) return;
    // A NaN would slip past every comparison.
    std::ranges::replace_if(
        values, [](double value) { return std::isnan(value); }, std::numeric_limits<double>::max());
    const auto [least, greatest] = std::ranges::minmax(values);
    outcome.range = {least, greatest};
    return;
  }
  outcome.digest = digest_of(tensor);
  if (data == DataUse::Elements) outcome.elements = values_of(tensor);
}

}  // namespace layoutcheck

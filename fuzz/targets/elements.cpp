#include "fuzz/targets/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

// The plainest walk there is, so that it shares no mistake with the copy that it checks. It has
// two loops, as a call for each short row would cost more than the row. The state passes by value,
// which keeps it in registers.
template <class T, class State, class Visit>
State fold_from(const HostElements& tensor, std::size_t dim, std::int64_t offset, State state,
                const Visit& visit) {
  const std::int64_t rows = tensor.sizes[dim];
  const std::int64_t row_stride = tensor.strides[dim];
  const std::int64_t columns = tensor.sizes[dim + 1];
  const std::int64_t column_stride = tensor.strides[dim + 1];
  const void* const first = tensor.first;
  const bool is_innermost = dim + 2 == tensor.sizes.size();
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t start = offset + (row * row_stride);
    if (is_innermost) {
      for (std::int64_t i = 0; i < columns; ++i) {
        visit(state, load<T>(first, start + (i * column_stride)));
      }
    } else {
      state = fold_from<T>(tensor, dim + 1, start, std::move(state), visit);
    }
  }
  return state;
}

// Visits each element in logical order.
template <class T, class State, class Visit>
State fold(const HostElements& tensor, State state, const Visit& visit) {
  Dims sizes{1, 1};
  Dims strides{0, 0};
  for (std::size_t dim = 0; dim < tensor.sizes.size(); ++dim) {
    if (tensor.sizes[dim] == 1) continue;
    sizes.push_back(tensor.sizes[dim]);
    strides.push_back(tensor.strides[dim]);
  }
  const std::size_t padding = std::min<std::size_t>(sizes.size() - 2, 2);
  return fold_from<T>({tensor.first, sizes, strides, tensor.dtype}, padding, 0, std::move(state),
                      visit);
}

template <class State, class Visit>
State fold_values(const HostElements& tensor, const State& start, const Visit& visit) {
  return with_value_type(tensor.dtype, [&]<class T>(T) {
    return fold<T>(tensor, start,
                   [&](State& state, T value) { visit(state, convert<double>(value)); });
  });
}

bool is_readable(const HostElements& tensor) {
  return tensor.first != nullptr && has_values(tensor.dtype) && rough_numel(tensor.sizes) > 0;
}

template <class Bits>
Digest hash_as(const HostElements& tensor) {
  return fold<Bits>(tensor, Digester(), [](Digester& digester, Bits bits) { digester.add(bits); })
      .digest();
}

std::vector<double> values_of(const HostElements& tensor) {
  if (!is_readable(tensor)) return {};
  return fold_values(tensor, std::vector<double>(),
                     [](std::vector<double>& values, double value) { values.push_back(value); });
}

ValueRange range_of(const HostElements& tensor) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  return fold_values(tensor, ValueRange{kLargest, -kLargest}, [=](ValueRange& range, double value) {
    if (std::isnan(value)) value = kLargest;  // A NaN would slip past every comparison.
    range = {std::min(range.min, value), std::max(range.max, value)};
  });
}

}  // namespace

void fill_by_position(void* buffer, std::int64_t nbytes, ScalarType dtype) {
  if (!has_values(dtype)) return;
  with_value_type(dtype, [&]<class T>(T) {
    static const auto period = [] {
      std::array<T, 251> values{};
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = value_at_position<T>(static_cast<std::int64_t>(i));
      }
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
    if (is_readable(tensor)) outcome.range = range_of(tensor);
    return;
  }
  outcome.digest = digest_of(tensor);
  if (data == DataUse::Elements) outcome.elements = values_of(tensor);
}

}  // namespace layoutcheck

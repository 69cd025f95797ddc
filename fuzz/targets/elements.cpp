#include "fuzz/targets/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "fuzz/generate/arithmetic.h"

namespace layoutcheck {
namespace {

// The plainest walk there is, so that it shares no mistake with the copy that it checks. The state
// passes by value, which keeps it in registers.
template <class T, class State, class Visit>
State fold(const HostElements& tensor, State state, const Visit& visit, std::size_t dim = 0,
           std::int64_t offset = 0) {
  if (tensor.sizes.empty()) {
    visit(state, load<T>(tensor.first, 0));
    return state;
  }
  const std::int64_t size = tensor.sizes[dim];
  const std::int64_t stride = tensor.strides[dim];
  if (dim + 1 == tensor.sizes.size()) {
    for (std::int64_t i = 0; i < size; ++i)
      visit(state, load<T>(tensor.first, offset + (i * stride)));
    return state;
  }
  for (std::int64_t i = 0; i < size; ++i) {
    state = fold<T>(tensor, std::move(state), visit, dim + 1, offset + (i * stride));
  }
  return state;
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
    if (is_readable(tensor)) outcome.range = range_of(tensor);
    return;
  }
  outcome.digest = digest_of(tensor);
  if (data == DataUse::Elements) outcome.elements = values_of(tensor);
}

}  // namespace layoutcheck

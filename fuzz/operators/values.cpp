#include "fuzz/operators/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/generate/arithmetic.h"
#include "layoutcheck/tensor/strided_copy.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

// A prime, and larger than any count, so that multiplying by it permutes the positions.
constexpr std::uint64_t kShuffle = 2654435761;

template <Value T>
T from_number(double number) {
  if constexpr (FloatValue<T>) {
    return convert<T>(number);
  } else {
    const double held = std::isnan(number) ? 0 : std::clamp(number, -0x1p62, 0x1p62);
    return convert<T>(static_cast<std::int64_t>(held));
  }
}

// No two floats are equal, and none is a whole number, where many functions jump or have a pole.
template <Value T>
void spread(const CallTensor& tensor, std::uint64_t count, void* out) {
  const double least = std::is_unsigned_v<T> ? std::max(tensor.min, 0.0) : tensor.min;
  const double width =
      std::same_as<T, bool> ? std::min(tensor.max, 1.0) - std::min(least, 1.0) : tensor.max - least;
  const double unit = FloatValue<T> ? width / static_cast<double>(std::bit_ceil(count))
                                    : (width + 1) / static_cast<double>(count);
  const std::uint64_t step = kShuffle % count;
  std::uint64_t rank = static_cast<std::uint64_t>(tensor.seed) % count;
  for (std::uint64_t i = 0; i < count; ++i) {
    const double above = (static_cast<double>(rank) + 0.25) * unit;
    store(out, static_cast<std::int64_t>(i),
          from_number<T>(least + (FloatValue<T> ? above : std::floor(above))));
    rank += step;
    if (rank >= count) rank -= count;
  }
}

}  // namespace

void pack_elements(const CallTensor& tensor, std::vector<std::byte>& bytes) {
  const std::int64_t itemsize = item_size(tensor.dtype);
  bytes.resize(rough_numel(tensor.sizes) * itemsize);
  if (bytes.empty()) return;
  Dims distinct = tensor.sizes;
  for (std::size_t dim = 0; dim < tensor.strides.size(); ++dim) {
    if (tensor.strides[dim] == 0) distinct[dim] = 1;
  }
  for (const std::int64_t dim : tensor.repeats) distinct[dim] = 1;
  with_value_type(number_type(tensor.dtype), [&]<class T>(T) {
    if (tensor.elements.empty()) {
      return spread<T>(tensor, rough_numel(distinct) * itemsize / sizeof(T), bytes.data());
    }
    for (std::int64_t i = 0; i < std::ssize(tensor.elements); ++i) {
      store(bytes.data(), i, from_number<T>(tensor.elements[i]));
    }
  });
  if (distinct == tensor.sizes) return;

  // Along a repeated dim, every index has the elements of the first.
  const Dims order = Dims::iota(distinct.size());
  const Dims packed = strides_for(tensor.sizes, order, Profile::PyTorch);
  Dims strides = tensor.elements.empty() ? strides_for(distinct, order, Profile::PyTorch) : packed;
  for (std::size_t dim = 0; dim < strides.size(); ++dim) strides[dim] *= distinct[dim] == 1 ? 0 : 1;
  const std::vector<std::byte> source = bytes;
  strided_copy(tensor.sizes, itemsize, bytes.data(), packed, source.data(), strides);
}

std::vector<double> numbers_in(std::span<const std::byte> bytes, ScalarType dtype) {
  return with_value_type(number_type(dtype), [&]<class T>(T) {
    std::vector<double> numbers(bytes.size() / sizeof(T));
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
      numbers[i] = convert<double>(load<T>(bytes.data(), i));
    }
    return numbers;
  });
}

std::vector<double> numbers_in(const CallTensor& tensor) {
  std::vector<std::byte> bytes;
  pack_elements(tensor, bytes);
  return numbers_in(bytes, tensor.dtype);
}

bool has_ties(const CallTensor& tensor) {
  std::vector<double> numbers = numbers_in(tensor);
  std::ranges::sort(numbers);
  return std::ranges::adjacent_find(numbers) != numbers.end();
}

}  // namespace layoutcheck

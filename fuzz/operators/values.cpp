#include "fuzz/operators/values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <unordered_map>

#include "fuzz/generate/arithmetic.h"
#include "fuzz/operators/strides.h"
#include "layoutcheck/tensor/strided_copy.h"
#include "layoutcheck/tensor/values.h"

namespace layoutcheck {
namespace {

template <Value T>
T from_number(double number) {
  if constexpr (FloatValue<T>) {
    return convert<T>(number);
  } else {
    const double held = std::isnan(number) ? 0 : std::clamp(number, -0x1p62, 0x1p62);
    return convert<T>(static_cast<std::int64_t>(held));
  }
}

template <Value T>
void spread(const CallTensor& tensor, const Spread& numbers, void* out) {
  const auto& [sizes, count, least, unit] = numbers;
  const std::uint64_t step = Spread::kShuffle % count;
  std::uint64_t rank = static_cast<std::uint64_t>(tensor.seed) % count;
  for (std::uint64_t i = 0; i < count; ++i) {
    const double above = (static_cast<double>(rank) + 0.25) * unit;
    store(out, static_cast<std::int64_t>(i),
          from_number<T>(least + (FloatValue<T> ? above : std::floor(above))));
    rank += step;
    if (rank >= count) rank -= count;
  }
}

// Along a repeated dim, every index has the elements of the first.
void repeat_elements(const CallTensor& tensor, const Dims& distinct,
                     std::vector<std::byte>& bytes) {
  const Dims order = Dims::iota(distinct.size());
  const Dims packed = strides_for(tensor.sizes, order, Profile::PyTorch);
  Dims strides = tensor.elements.empty() ? strides_for(distinct, order, Profile::PyTorch) : packed;
  for (std::size_t dim = 0; dim < strides.size(); ++dim) strides[dim] *= distinct[dim] == 1 ? 0 : 1;
  const std::vector<std::byte> source = bytes;
  strided_copy(tensor.sizes, item_size(tensor.dtype), bytes.data(), packed, source.data(), strides);
}

// Elements that are one in memory all have the value of the first of them.
void share_elements(const CallTensor& tensor, std::vector<std::byte>& bytes) {
  const std::int64_t width = item_size(tensor.dtype);
  std::unordered_map<std::int64_t, std::int64_t> first_at;
  for (std::int64_t i = 0; i < std::ssize(bytes) / width; ++i) {
    std::int64_t position = 0;
    for (std::int64_t dim = std::ssize(tensor.sizes), rest = i; dim-- > 0;
         rest /= tensor.sizes[dim]) {
      position += rest % tensor.sizes[dim] * tensor.strides[dim];
    }
    const auto [first, is_new] = first_at.try_emplace(position, i);
    if (!is_new) std::memcpy(&bytes[i * width], &bytes[first->second * width], width);
  }
}

}  // namespace

// No two floats are equal, and none is a whole number, where many functions jump or have a pole.
Spread spread_of(const CallTensor& tensor) {
  Dims sizes = tensor.sizes;
  for (std::size_t dim = 0; dim < tensor.strides.size(); ++dim) {
    if (tensor.strides[dim] == 0) sizes[dim] = 1;
  }
  for (const std::int64_t dim : tensor.repeats) sizes[dim] = 1;
  const std::uint64_t count = rough_numel(sizes) * (is_complex(tensor.dtype) ? 2 : 1);
  const bool is_bool = tensor.dtype == ScalarType::Bool;
  const double least =
      is_unsigned(tensor.dtype) || is_bool ? std::max(tensor.min, 0.0) : tensor.min;
  const double width =
      is_bool ? std::min(tensor.max, 1.0) - std::min(least, 1.0) : tensor.max - least;
  return {sizes, count, least,
          is_floating(number_type(tensor.dtype)) ? width / static_cast<double>(std::bit_ceil(count))
                                                 : (width + 1) / static_cast<double>(count)};
}

void pack_elements(const CallTensor& tensor, std::vector<std::byte>& bytes) {
  const std::int64_t itemsize = item_size(tensor.dtype);
  bytes.resize(rough_numel(tensor.sizes) * itemsize);
  if (bytes.empty()) return;
  const Spread numbers = spread_of(tensor);
  with_value_type(number_type(tensor.dtype), [&]<class T>(T) {
    if (tensor.elements.empty()) return spread<T>(tensor, numbers, bytes.data());
    for (std::int64_t i = 0; i < std::ssize(tensor.elements); ++i) {
      store(bytes.data(), i, from_number<T>(tensor.elements[i]));
    }
  });
  if (numbers.sizes != tensor.sizes) repeat_elements(tensor, numbers.sizes, bytes);
  if (has_windows(tensor)) share_elements(tensor, bytes);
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
  if (std::erase_if(numbers, [](double number) { return std::isnan(number); }) > 1) return true;
  std::ranges::sort(numbers);
  return std::ranges::adjacent_find(numbers) != numbers.end();
}

}  // namespace layoutcheck

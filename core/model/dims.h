#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace layoutcheck {

/// The largest rank that the layout rules accept.
inline constexpr std::size_t kMaxRank = 16;

/// One integer for each dim: sizes, strides or a dim order. It holds any number of them, and
/// stays off the heap up to one past the rank limit.
class Dims {
 public:
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  Dims() noexcept {}  // NOLINT(modernize-use-equals-default): `Dims{}` must not zero `local_`.
  Dims(std::initializer_list<std::int64_t> values) { assign(values); }
  /// Takes any list of integers, such as ExecuTorch's `std::vector<int32_t>`.
  template <std::ranges::sized_range Range>
    requires(!std::same_as<Range, Dims> && std::integral<std::ranges::range_value_t<Range>>)
  Dims(const Range& values) {
    assign(values);
  }
  Dims(const Dims& other) { *this = other; }
  Dims(Dims&& other) noexcept { *this = std::move(other); }
  ~Dims() = default;

  Dims& operator=(const Dims& other) {
    if (this == &other) return *this;
    if (other.spilled()) spill_ = other.spill_;
    copy_local(other);
    return *this;
  }
  Dims& operator=(Dims&& other) noexcept {
    if (this == &other) return *this;
    copy_local(other);
    if (other.spilled()) {
      spill_ = std::move(other.spill_);
      other.size_ = 0;
    }
    return *this;
  }

  /// The row-major dim order 0, 1, ..., rank - 1.
  static Dims iota(std::size_t rank) {
    Dims order;
    order.resize_for_overwrite(rank);
    std::int64_t next = 0;
    for (std::int64_t& dim : order) dim = next++;
    return order;
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  std::int64_t* data() noexcept { return spilled() ? spill_.data() : local_.data(); }
  const std::int64_t* data() const noexcept { return spilled() ? spill_.data() : local_.data(); }
  iterator begin() noexcept { return data(); }
  iterator end() noexcept { return data() + size_; }
  const_iterator begin() const noexcept { return data(); }
  const_iterator end() const noexcept { return data() + size_; }
  std::int64_t& operator[](std::integral auto index) noexcept { return data()[index]; }
  std::int64_t operator[](std::integral auto index) const noexcept { return data()[index]; }
  bool contains(std::int64_t value) const {
    return std::ranges::find(begin(), end(), value) != end();
  }

  template <class Range>
  void assign(const Range& values) {
    resize_for_overwrite(std::ranges::size(values));
    std::int64_t* out = data();
    for (const auto value : values) *out++ = static_cast<std::int64_t>(value);
  }
  /// Keeps the leading values. New ones are indeterminate until written.
  void resize_for_overwrite(std::size_t count) {
    if (count > kLocal) [[unlikely]] {
      if (!spilled()) spill_.assign(begin(), end());
      spill_.resize(count);
    } else if (spilled()) [[unlikely]] {
      std::copy_n(spill_.begin(), count, local_.begin());
    }
    size_ = count;
  }
  void clear() noexcept { size_ = 0; }
  void push_back(std::int64_t value) {
    resize_for_overwrite(size_ + 1);
    data()[size_ - 1] = value;
  }
  void insert(std::size_t index, std::int64_t value) {
    push_back(value);
    std::rotate(begin() + index, end() - 1, end());
  }
  void erase(std::size_t index) {
    std::copy(begin() + index + 1, end(), begin() + index);
    resize_for_overwrite(size_ - 1);
  }

  // With a predicate, since for lists this short a call to memcmp costs more than the loop.
  friend bool operator==(const Dims& a, const Dims& b) {
    return std::ranges::equal(a, b, [](std::int64_t x, std::int64_t y) { return x == y; });
  }

 private:
  static constexpr std::size_t kLocal = kMaxRank + 1;

  bool spilled() const noexcept { return size_ > kLocal; }
  // Copies of a fixed length compile to a few moves, and most ranks fit the short one.
  void copy_local(const Dims& other) noexcept {
    constexpr std::size_t kShort = 6;
    size_ = other.size_;
    if (size_ <= kShort) {
      std::memcpy(local_.data(), other.local_.data(), kShort * sizeof(std::int64_t));
    } else {
      std::memcpy(local_.data(), other.local_.data(), sizeof local_);
    }
  }

  std::size_t size_ = 0;
  std::array<std::int64_t, kLocal> local_;
  std::vector<std::int64_t> spill_;
};

/// A borrowed list of integers, for parameters. Unlike `std::span` it takes `{2, 3}`.
class IntList : public std::span<const std::int64_t> {
 public:
  constexpr IntList() = default;
  constexpr IntList(std::initializer_list<std::int64_t> values)
      : span(values.begin(), values.size()) {}
  template <std::ranges::contiguous_range Range>
    requires std::same_as<std::ranges::range_value_t<Range>, std::int64_t>
  constexpr IntList(const Range& values)
      : span(std::ranges::data(values), std::ranges::size(values)) {}

  constexpr std::int64_t operator[](std::integral auto index) const { return data()[index]; }
};

}  // namespace layoutcheck

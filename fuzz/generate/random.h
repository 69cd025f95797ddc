#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

#include "layoutcheck/model/dims.h"

namespace layoutcheck {

/// SplitMix64. The standard's distributions differ between libraries, and a case must not.
/// For the same reason, never draw twice where C++ leaves the order of evaluation open.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t index) : state_(mix(mix(seed) + index)) {}

  std::uint64_t bits() { return mix(state_ += 0x9E3779B97F4A7C15U); }
  /// From 0 to `bound - 1`, for a bound up to 2^32.
  std::size_t below(std::size_t bound) {
    return static_cast<std::size_t>(((bits() >> 32U) * bound) >> 32U);
  }
  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(below(static_cast<std::size_t>(high - low + 1)));
  }
  bool percent(std::size_t chance) { return below(100) < chance; }

  template <class List>
  auto pick(const List& choices) {
    return std::data(choices)[below(std::size(choices))];
  }
  /// One of the numbers. Repeating one makes it likelier.
  std::int64_t one_of(std::initializer_list<std::int64_t> choices) { return pick(choices); }
  /// One entry of a list that is not empty.
  std::int64_t& entry(Dims& values) { return values[below(values.size())]; }

  void shuffle(Dims& values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t value) {
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace layoutcheck

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/model/device.h"
#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/names.h"
#include "layoutcheck/model/reason.h"

namespace layoutcheck {

/// A target answers with one of the first three. The runner gives the rest on its behalf.
enum class Verdict : std::uint8_t { Accept, Reject, Unsupported, Skipped, Crash, Hang, Protocol };

constexpr auto names(Verdict) {
  return word_list("accept", "reject", "unsupported", "skipped", "crash", "hang", "protocol");
}

/// A hash of a tensor's elements in logical order.
class Digest {
 public:
  constexpr Digest() = default;
  constexpr explicit Digest(std::uint64_t value) : value_(value) {}

  /// Takes in the next element: its bit pattern, as an unsigned integer.
  constexpr void add(std::uint64_t bits) {
    value_ = (value_ ^ bits) * 0x9E3779B97F4A7C15U;
    value_ ^= value_ >> 32U;
  }
  constexpr std::uint64_t value() const { return value_; }
  friend constexpr bool operator==(Digest, Digest) = default;

 private:
  std::uint64_t value_ = 1;
};

/// The least and greatest element of a random tensor.
struct ValueRange {
  double min;
  double max;
  friend bool operator==(ValueRange, ValueRange) = default;
};

/// What came of a case. A field that is not set was not stated, and is not compared.
struct Outcome {
  std::optional<Verdict> verdict{};
  std::optional<std::int64_t> step{};  ///< Of a rejection: 0 is the op, and steps count from 1.
  std::optional<Reason> reason{};
  std::string message{};  ///< A reason in a target's own words, or the end of its stderr.
  std::optional<Dims> sizes{};
  std::optional<Dims> dim_order{};
  std::optional<Dims> strides{};
  std::optional<std::int64_t> numel{};
  std::optional<std::int64_t> nbytes{};  ///< What the typed validator returned.
  std::optional<ScalarType> dtype{};
  std::optional<Device> device{};
  std::optional<Digest> digest{};
  std::vector<Digest> earlier_digests{};  ///< Of the tensor that each step started from.
  std::optional<ValueRange> range{};
  std::optional<std::vector<double>> elements{};
  std::optional<bool> overflow{};

  /// Unsets every field. Unlike assigning `{}` it is cheap enough to do for every case.
  void clear() {
    [](auto&... fields) { (fields.reset(), ...); }(verdict, step, reason, sizes, dim_order, strides,
                                                   numel, nbytes, dtype, device, digest, range,
                                                   elements, overflow);
    message.clear();
    earlier_digests.clear();
  }

  void reject(std::size_t at_step, Reason why) {
    verdict = Verdict::Reject;
    step = static_cast<std::int64_t>(at_step);
    reason = why;
  }

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace layoutcheck

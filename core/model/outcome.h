#pragma once

#include <cmath>
#include <cstddef>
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

/// A target answers with one of the first three, or `Crash`. The runner gives the rest on its
/// behalf.
enum class Verdict : std::uint8_t { Accept, Reject, Unsupported, Skipped, Crash, Hang, Protocol };

constexpr auto names(Verdict) {
  return word_list("accept", "reject", "unsupported", "skipped", "crash", "hang", "protocol");
}

/// How many of the verdicts a case may expect.
inline constexpr std::size_t kTargetVerdicts = 3;

/// A hash of a tensor's elements in logical order.
enum class Digest : std::uint64_t {};

/// Makes a digest. It is a sum, so that no element waits for the multiply of the one before.
class Digester {
 public:
  /// Takes in the next element: its bit pattern, as an unsigned integer.
  constexpr void add(std::uint64_t bits) {
    const std::uint64_t term = (bits + kGolden) * weight_;
    sum_ += term ^ (term >> 32U);
    weight_ += 2 * kGolden;
  }
  constexpr Digest digest() const { return Digest{sum_}; }

 private:
  static constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15U;

  std::uint64_t weight_ = kGolden;
  std::uint64_t sum_ = 0;
};

/// The least and greatest element of a random tensor.
struct ValueRange {
  double min;
  double max;
  friend bool operator==(ValueRange, ValueRange) = default;
};

/// A tensor that an operator wrote or returned. A number counts as one with no dims.
struct CallResult {
  Dims sizes{};
  ScalarType dtype = ScalarType::Float;
  std::vector<std::byte> data{};  ///< The elements, packed in logical order.

  /// Whether it has the data that its sizes need, and no more.
  bool is_whole() const {
    auto bytes = static_cast<double>(item_size(dtype));
    for (const std::int64_t size : sizes) bytes *= size < 0 ? NAN : static_cast<double>(size);
    return bytes == static_cast<double>(data.size());
  }
  friend bool operator==(const CallResult&, const CallResult&) = default;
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
  std::optional<std::int64_t> storage_offset{};

  // Of an operator call. The three faults give a tensor's position in the call.
  std::vector<CallResult> call_results{};
  std::optional<std::int64_t> changed_input{};
  std::optional<std::int64_t> wrote_outside{};
  std::optional<std::int64_t> read_outside{};
  std::optional<bool> aborted{};  ///< The kernel refused by aborting, which would end an app.
  // A target's answer when it is asked which operators it has.
  std::vector<std::string> operator_list{};
  std::optional<std::string> target_version{};

  /// Calls `visit(key, member pointer)` for each field but `message`, in the order in which they
  /// are written.
  [[gnu::always_inline]] static void for_each_member(const auto& visit) {
    visit("verdict", &Outcome::verdict);
    visit("step", &Outcome::step);
    visit("reason", &Outcome::reason);
    visit("sizes", &Outcome::sizes);
    visit("dim_order", &Outcome::dim_order);
    visit("strides", &Outcome::strides);
    visit("storage_offset", &Outcome::storage_offset);
    visit("numel", &Outcome::numel);
    visit("nbytes", &Outcome::nbytes);
    visit("dtype", &Outcome::dtype);
    visit("device", &Outcome::device);
    visit("digest", &Outcome::digest);
    visit("earlier_digests", &Outcome::earlier_digests);
    visit("range", &Outcome::range);
    visit("elements", &Outcome::elements);
    visit("overflow", &Outcome::overflow);
    visit("call_results", &Outcome::call_results);
    visit("changed_input", &Outcome::changed_input);
    visit("wrote_outside", &Outcome::wrote_outside);
    visit("read_outside", &Outcome::read_outside);
    visit("aborted", &Outcome::aborted);
    visit("operator_list", &Outcome::operator_list);
    visit("target_version", &Outcome::target_version);
  }

  /// Unsets every field. Unlike assigning `{}` it is cheap enough to do for every case.
  void clear() {
    message.clear();
    for_each_member([&](const char*, auto member) {
      if constexpr (requires { (this->*member).reset(); }) {
        (this->*member).reset();
      } else {
        (this->*member).clear();
      }
    });
  }

  void reject(std::size_t at_step, Reason why) {
    verdict = Verdict::Reject;
    step = static_cast<std::int64_t>(at_step);
    reason = why;
  }

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace layoutcheck

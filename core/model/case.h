#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "layoutcheck/model/device.h"
#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/dynamism.h"
#include "layoutcheck/model/names.h"
#include "layoutcheck/model/profile.h"

namespace layoutcheck {

/// The call that starts a case, simplest first.
// clang-format off
enum class Op : std::uint8_t {
  Validate, FromBlob, Empty, FromBytes, View, FromValues, Zeros, Ones, Full, Rand, Randn, Randint,
};
// clang-format on

constexpr auto names(Op) {
  return word_list("validate", "from_blob", "empty", "from_bytes", "view", "from_values", "zeros",
                   "ones", "full", "rand", "randn", "randint");
}

constexpr bool is_random(Op op) { return op == Op::Rand || op == Op::Randn || op == Op::Randint; }
constexpr bool is_constant(Op op) { return op == Op::Zeros || op == Op::Ones || op == Op::Full; }
/// Whether the op leaves the caller's buffer where it is, and allocates none.
constexpr bool borrows_buffer(Op op) {
  return op == Op::Validate || op == Op::FromBlob || op == Op::View;
}
constexpr bool takes_buffer(Op op) { return borrows_buffer(op) || op == Op::FromBytes; }
constexpr bool takes_dim_order(Op op) { return takes_buffer(op) || op == Op::FromValues; }
constexpr bool takes_strides(Op op) { return op != Op::Zeros && op != Op::Ones; }
constexpr bool takes_steps(Op op) { return op != Op::Validate && !is_random(op); }

/// A call on the tensor that a case has made so far.
enum class StepOp : std::uint8_t { Alias, Resize, Clone, To, Copy };

constexpr auto names(StepOp) { return word_list("alias", "resize", "clone", "to", "copy"); }

struct Step {
  StepOp op = StepOp::Alias;
  Dims sizes{};                       ///< alias, resize
  Dims dim_order{};                   ///< alias
  Dims strides{};                     ///< alias, copy
  std::optional<ScalarType> dtype{};  ///< clone
  Device device{};                    ///< to

  friend bool operator==(const Step&, const Step&) = default;
};

/// One op and the steps that follow it. An empty `dim_order` or `strides` is not given.
struct Case {
  Profile profile = Profile::Portable;
  Op op = Op::Validate;
  Dims sizes{};
  Dims dim_order{};
  Dims strides{};
  std::optional<ScalarType> dtype{};
  std::optional<std::int64_t> buffer_bytes{};
  std::int64_t storage_offset = 0;  ///< view
  Dynamism dynamism = Dynamism::Bound;
  Scalar value{};                               ///< full
  ScalarType source_dtype = ScalarType::Float;  ///< from_values
  std::int64_t count = 0;                       ///< from_values
  std::int64_t low = 0;                         ///< randint
  std::int64_t high = 0;                        ///< randint
  std::vector<Step> then{};

  /// Becomes `Case{}`, and keeps its memory.
  void reset() {
    profile = Profile::Portable;
    op = Op::Validate;
    sizes.clear();
    dim_order.clear();
    strides.clear();
    dtype.reset();
    buffer_bytes.reset();
    storage_offset = count = low = high = 0;
    dynamism = Dynamism::Bound;
    value = Scalar{};
    source_dtype = ScalarType::Float;
    then.clear();
  }

  ScalarType dtype_or_default() const { return dtype.value_or(ScalarType::Float); }
  /// False only for the validator's untyped overload.
  bool is_typed() const { return op != Op::Validate || dtype || buffer_bytes; }
  /// What `zeros`, `ones` or `full` fills with.
  Scalar fill_value() const {
    return op == Op::Full ? value : Scalar(std::int64_t{op == Op::Ones ? 1 : 0});
  }
  /// The name of the last call.
  std::string_view last_call() const {
    return then.empty() ? name_of(op) : name_of(then.back().op);
  }

  friend bool operator==(const Case&, const Case&) = default;
};

/// What keeps a case from being a call at all, worded to follow the op's name.
inline std::optional<std::string_view> find_flaw(const Case& test) {
  if (!takes_dim_order(test.op) && !test.dim_order.empty()) {
    return "takes no dim order: give strides";
  }
  if (!takes_strides(test.op) && !test.strides.empty()) return "takes no strides";
  if (!takes_buffer(test.op) && test.buffer_bytes) return "takes no \"buffer_bytes\"";
  if (!takes_steps(test.op) && !test.then.empty()) return "takes no steps in \"then\"";
  if (test.op != Op::View && test.storage_offset != 0) {
    return R"(takes no "storage_offset" but 0: use "op": "view")";
  }
  if (test.op == Op::FromBytes && !test.buffer_bytes) return "needs \"buffer_bytes\"";
  if (test.buffer_bytes.value_or(0) < 0) return "cannot have a negative \"buffer_bytes\"";
  if (!has_values(test.source_dtype)) return "needs a \"source_dtype\" that has values";
  if (test.count < 0 || test.count > (std::int64_t{1} << 59U)) {
    return "needs a \"count\" from 0 to 2^59";
  }
  return std::nullopt;
}

/// How much a run of a case does with the tensor's data.
enum class DataUse : std::uint8_t {
  None,      ///< The case is too large: only metadata is real.
  Digest,    ///< Fill the buffer, and hash the elements.
  Elements,  ///< Also list them, so that a report can show the first wrong one.
};

constexpr auto names(DataUse) { return word_list("none", "digest", "elements"); }

}  // namespace layoutcheck

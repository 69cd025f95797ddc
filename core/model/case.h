#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "layoutcheck/model/calls.h"
#include "layoutcheck/model/device.h"
#include "layoutcheck/model/dims.h"
#include "layoutcheck/model/dtype.h"
#include "layoutcheck/model/dynamism.h"
#include "layoutcheck/model/names.h"
#include "layoutcheck/model/profile.h"

namespace layoutcheck {

/// The value of each field of a `Case` or `Step` that does not give it.
template <class Call>
const Call& defaults_of() {
  static const Call kDefaults;
  return kDefaults;
}

/// A call on the tensor so far. `kStepSpecs` says which of these fields each op takes.
struct Step {
  StepOp op = StepOp::Alias;
  Dims sizes{};
  Dims dim_order{};
  Dims strides{};
  std::optional<ScalarType> dtype{};
  Device device{};
  Dims axes{};
  std::int64_t dim = 0;
  std::int64_t start = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
  std::int64_t step = 1;
  bool copy = true;  ///< Whether a reshape may copy.
  std::int64_t offset_increment = 0;

  /// Calls `visit(field, member pointer)` for each field, in the order in which they are written.
  static void for_each_member(const auto& visit) {
    visit(CallField::Sizes, &Step::sizes);
    visit(CallField::DimOrder, &Step::dim_order);
    visit(CallField::Strides, &Step::strides);
    visit(CallField::Dtype, &Step::dtype);
    visit(CallField::Device, &Step::device);
    visit(CallField::Axes, &Step::axes);
    visit(CallField::Dim, &Step::dim);
    visit(CallField::Start, &Step::start);
    visit(CallField::End, &Step::end);
    visit(CallField::Step, &Step::step);
    visit(CallField::Copy, &Step::copy);
    visit(CallField::OffsetIncrement, &Step::offset_increment);
  }

  friend bool operator==(const Step&, const Step&) = default;
};

/// One op and the steps that follow it. `kOpSpecs` says which of these fields each op takes. An
/// empty `dim_order` or `strides` is not given.
struct Case {
  Profile profile = Profile::Portable;
  Op op = Op::Validate;
  Dims sizes{};
  Dims dim_order{};
  Dims strides{};
  std::optional<ScalarType> dtype{};
  std::optional<std::int64_t> buffer_bytes{};
  std::int64_t storage_offset = 0;
  Dynamism dynamism = Dynamism::Bound;
  Scalar value{};
  ScalarType source_dtype = ScalarType::Float;
  std::int64_t count = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::vector<Step> then{};

  /// Calls `visit(field, member pointer)` for each field, in the order in which they are written.
  [[gnu::always_inline]] static void for_each_member(const auto& visit) {
    visit(CallField::Sizes, &Case::sizes);
    visit(CallField::DimOrder, &Case::dim_order);
    visit(CallField::Strides, &Case::strides);
    visit(CallField::Dtype, &Case::dtype);
    visit(CallField::BufferBytes, &Case::buffer_bytes);
    visit(CallField::StorageOffset, &Case::storage_offset);
    visit(CallField::Dynamism, &Case::dynamism);
    visit(CallField::Value, &Case::value);
    visit(CallField::SourceDtype, &Case::source_dtype);
    visit(CallField::Count, &Case::count);
    visit(CallField::Low, &Case::low);
    visit(CallField::High, &Case::high);
    visit(CallField::Then, &Case::then);
  }

  /// Becomes `Case{}`, and keeps its memory.
  void reset() {
    const Case& defaults = defaults_of<Case>();
    profile = defaults.profile;
    op = defaults.op;
    for_each_member([&](CallField, auto member) {
      if constexpr (requires { (this->*member).clear(); }) {
        (this->*member).clear();
      } else {
        this->*member = defaults.*member;
      }
    });
  }

  ScalarType dtype_or_default() const { return dtype.value_or(ScalarType::Float); }
  /// False only for the validator's untyped overload.
  bool is_typed() const { return op != Op::Validate || dtype || buffer_bytes; }
  /// Whether the op's tensor has the given strides as they are, where others have dense ones.
  bool keeps_strides() const {
    return op == Op::View || (profile == Profile::PyTorch && !strides.empty());
  }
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

/// Calls `visit(field, value, default value)` for each field that a case's op, or a step, takes.
template <class Call>
void for_each_field(Call& call, const auto& visit) {
  using Plain = std::remove_const_t<Call>;
  Plain::for_each_member([&](CallField field, auto member) {
    if (spec_of(call.op).takes(field)) visit(field, call.*member, defaults_of<Plain>().*member);
  });
}

/// The same for the op of a case, and then for each of its steps.
void for_each_field_and_step(auto& test, const auto& visit) {
  for_each_field(test, visit);
  for (auto& step : test.then) for_each_field(step, visit);
}

/// What keeps a case from being a call at all, worded to follow the op's name.
inline std::optional<std::string_view> find_flaw(const Case& test) {
  static const auto kNotTaken = [] {
    std::array<std::string, kCountOf<CallField>> flaws;
    for (const CallField field : kAll<CallField>) {
      flaws[index_of(field)].append("takes no \"").append(name_of(field)).append("\"");
    }
    flaws[index_of(CallField::DimOrder)] = "takes no dim order: give strides";
    flaws[index_of(CallField::Then)] = "takes no steps in \"then\"";
    flaws[index_of(CallField::StorageOffset)] += R"( but 0: use "op": "view")";
    return flaws;
  }();
  std::optional<std::string_view> flaw;
  Case::for_each_member([&](CallField field, auto member) {
    if (!flaw && !spec_of(test.op).takes(field) && test.*member != defaults_of<Case>().*member) {
      flaw = kNotTaken[index_of(field)];
    }
  });
  if (flaw) return flaw;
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

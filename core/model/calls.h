#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "layoutcheck/model/names.h"

// The table of calls: each op and step, and the fields that it takes. The reader, the writer, the
// schema, the mutator and the shrinker all follow it.

namespace layoutcheck {

/// An argument of an op or a step.
// clang-format off
enum class CallField : std::uint8_t {
  Sizes, DimOrder, Strides, Dtype, BufferBytes, StorageOffset, Dynamism, Value, SourceDtype, Count,
  Low, High, Then, Device, Axes, Dim, Start, End, Step, Copy, OffsetIncrement,
};
// clang-format on

constexpr auto names(CallField) {
  return word_list("sizes", "dim_order", "strides", "dtype", "buffer_bytes", "storage_offset",
                   "dynamism", "value", "source_dtype", "count", "low", "high", "then", "device",
                   "axes", "dim", "start", "end", "step", "copy", "offset_increment");
}

class CallFields {
 public:
  constexpr CallFields(std::initializer_list<CallField> fields = {}) {
    for (const CallField field : fields) bits_ |= 1U << index_of(field);
  }
  constexpr bool has(CallField field) const { return (bits_ >> index_of(field) & 1U) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

/// How ExecuTorch's profiles decide a step. The first five are its own calls, with rules of their
/// own.
// clang-format off
enum class StepRule : std::uint8_t {
  Alias, Resize, Clone, To, Copy,
  View,        ///< As PyTorch does. The result shares the source's buffer.
  ViewOrCopy,  ///< As PyTorch does, which may copy.
};
// clang-format on

/// One row of the table.
struct CallSpec {
  std::string_view name;
  CallFields required;
  CallFields optional;
  StepRule rule{};  ///< Of a step only.

  constexpr bool takes(CallField field) const { return required.has(field) || optional.has(field); }
};

/// The call that starts a case, simplest first.
// clang-format off
enum class Op : std::uint8_t {
  Validate, FromBlob, Empty, FromBytes, View, FromValues, Zeros, Ones, Full, Rand, Randn, Randint,
};

inline constexpr auto kOpSpecs = [] {
  using enum CallField;
  return std::to_array<CallSpec>({
      {"validate",    {Sizes},                     {Dtype, Dynamism, Strides, DimOrder, BufferBytes}},
      {"from_blob",   {Sizes},                     {Dtype, Dynamism, Then, Strides, DimOrder, BufferBytes}},
      {"empty",       {Sizes},                     {Dtype, Dynamism, Then, Strides}},
      {"from_bytes",  {Sizes, BufferBytes},        {Dtype, Dynamism, Then, Strides, DimOrder}},
      {"view",        {Sizes},                     {Dtype, Dynamism, Then, Strides, DimOrder, BufferBytes, StorageOffset}},
      {"from_values", {Sizes, SourceDtype, Count}, {Dtype, Dynamism, Then, Strides, DimOrder}},
      {"zeros",       {Sizes},                     {Dtype, Dynamism, Then}},
      {"ones",        {Sizes},                     {Dtype, Dynamism, Then}},
      {"full",        {Sizes, Value},              {Dtype, Dynamism, Then, Strides}},
      {"rand",        {Sizes},                     {Dtype, Dynamism, Strides}},
      {"randn",       {Sizes},                     {Dtype, Dynamism, Strides}},
      {"randint",     {Sizes, Low, High},          {Dtype, Dynamism, Strides}},
  });
}();

/// A call on the tensor that a case has made so far.
enum class StepOp : std::uint8_t {
  Alias, Resize, Clone, To, Copy, Permute, Slice, Expand, Reshape, AsStrided, Contiguous,
  CloneStrided,
};

inline constexpr auto kStepSpecs = [] {
  using enum CallField;
  return std::to_array<CallSpec>({
      {"alias",         {},               {Sizes, DimOrder, Strides}, StepRule::Alias},
      {"resize",        {Sizes},          {},                         StepRule::Resize},
      {"clone",         {},               {Dtype},                    StepRule::Clone},
      {"to",            {Device},         {},                         StepRule::To},
      {"copy",          {},               {Strides},                  StepRule::Copy},
      {"permute",       {Axes},           {},                         StepRule::View},
      {"slice",         {Dim},            {Start, End, Step},         StepRule::View},
      {"expand",        {Sizes},          {},                         StepRule::View},
      {"reshape",       {Sizes},          {Copy},                     StepRule::ViewOrCopy},
      {"as_strided",    {Sizes, Strides}, {OffsetIncrement},          StepRule::View},
      {"contiguous",    {},               {},                         StepRule::ViewOrCopy},
      {"clone_strided", {},               {},                         StepRule::ViewOrCopy},
  });
}();
// clang-format on

template <std::size_t Count>
constexpr auto names_in(const std::array<CallSpec, Count>& specs) {
  std::array<std::string_view, Count> words;
  std::ranges::transform(specs, words.begin(), &CallSpec::name);
  return words;
}

constexpr auto names(Op) { return names_in(kOpSpecs); }
constexpr auto names(StepOp) { return names_in(kStepSpecs); }

constexpr const CallSpec& spec_of(Op op) { return kOpSpecs[index_of(op)]; }
constexpr const CallSpec& spec_of(StepOp op) { return kStepSpecs[index_of(op)]; }

/// Whether every profile has this step do what PyTorch does.
constexpr bool follows_pytorch(StepOp op) { return spec_of(op).rule >= StepRule::View; }

constexpr bool is_random(Op op) { return op == Op::Rand || op == Op::Randn || op == Op::Randint; }
constexpr bool is_constant(Op op) { return op == Op::Zeros || op == Op::Ones || op == Op::Full; }
/// Whether the op leaves the caller's buffer where it is, and allocates none.
constexpr bool borrows_buffer(Op op) {
  return op == Op::Validate || op == Op::FromBlob || op == Op::View;
}
constexpr bool takes_buffer(Op op) { return spec_of(op).takes(CallField::BufferBytes); }
constexpr bool takes_dim_order(Op op) { return spec_of(op).takes(CallField::DimOrder); }
constexpr bool takes_strides(Op op) { return spec_of(op).takes(CallField::Strides); }
constexpr bool takes_steps(Op op) { return spec_of(op).takes(CallField::Then); }

}  // namespace layoutcheck

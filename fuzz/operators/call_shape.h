#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fuzz/generate/random.h"
#include "layoutcheck/model/operator_call.h"

namespace layoutcheck {

/// What a call is like, besides what chance makes it.
struct CallStyle {
  Random random;  ///< For the choices that only a style has.
  /// Mostly float32 images with 8 channels or more, and square windows, strides and padding.
  bool is_like_model = false;
  /// Few of its sizes grow, and fast. One dim then passes its thresholds at little cost.
  bool is_lopsided = false;
  std::int64_t steps = 0;  ///< Of growth. No other choice depends on it.
};

/// The choices that all the arguments of one random call share, so that they tend to agree.
class CallShape {
 public:
  /// The operator's name may fix the number of spatial dims, as `avg_pool3d` does.
  CallShape(Random& random, std::string_view operator_name, std::optional<CallStyle> style = {});

  /// Makes the first tensor of the call like this one, as far as the hint allows.
  void start_from(const CallTensor& first, std::string_view hint);

  /// A tensor with values that suit its dtype.
  CallTensor tensor(const Dims& tensor_sizes, ScalarType tensor_dtype);
  /// Mostly a small size, and now and then one on either side of a vector's width.
  std::int64_t draw_size();

  /// The value that a hint gives an argument, if it gives one. Its tensors are added to `call`.
  std::optional<Argument> hinted(std::string_view hint, std::string_view name, OperatorCall& call);

  /// Throws `InputError` unless every part of a hint can be read, and is for one of these
  /// arguments.
  void check_hint(std::string_view hint, std::span<const std::string> names);

  Dims sizes;  ///< Of the first tensor.
  ScalarType dtype;
  std::size_t spatial_dims;
  std::optional<std::int64_t> window;  ///< Of a call like a model's: its size in every spatial dim.
  std::optional<std::size_t> long_dim;  ///< Of a lopsided call: the one that it should work along.

 private:
  Argument read_value(std::string_view text, OperatorCall& call);
  std::int64_t read_number(std::string_view text);
  Dims read_dims(std::string_view text);
  bool fit_dims(std::string_view text, const Dims& given);

  void make_like_model(Random& random, bool has_fixed_rank);
  void grow_sizes(CallStyle& style);
  std::int64_t draw_letter(char letter);

  Random& random_;
  std::optional<CallStyle> style_;
  bool has_wide_size_ = false;
  bool is_thin_ = false;  // The sizes that do not grow are tiny, as in a vocabulary's logits.
  bool is_positive_;
  Dims given_sizes_;  // Of `start_from`.
  Dims spatial_;
  Dims kernel_;
  std::array<std::int64_t, 26> letters_{};
};

}  // namespace layoutcheck

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "layoutcheck/formats/input_error.h"
#include "layoutcheck/model/case.h"

// Values as people type and paste them. Each function throws `InputError` with the cause.

namespace layoutcheck {

/// Lower case, without `_`, `-` and spaces: `dimOrder` and `dim_order` are one word.
std::string fold(std::string_view word);

/// Whether one or two slips of the finger turn `typed` into `word`. Both are folded.
bool is_near_miss(std::string_view typed, std::string_view word);

/// `7`, `2048LL`, `3.0`.
std::int64_t parse_integer(std::string_view text);

/// `inf`, `-inf` or `nan`, as JSON has no number for them. Nothing for any other text.
std::optional<double> parse_not_finite(std::string_view text);

/// `torch.Size([1, 3])`, `(9, 1)`, `{2048LL, 1LL}`, `1x3x224x224`, `1 3`.
Dims parse_list(std::string_view text);

/// PyTorch's, ExecuTorch's, NumPy's or safetensors' name for a dtype, or a NumPy typestr such as
/// `<f4`.
ScalarType parse_dtype(std::string_view text);

/// The dtype of a `DLDataType`.
ScalarType dlpack_dtype(std::int64_t code, std::int64_t bits, std::int64_t lanes);

/// A dtype to stand for an item size, where no more is known.
std::optional<ScalarType> usual_dtype_of_size(std::int64_t bytes);

/// `cpu`, `cuda` or `cuda:N`.
Device parse_device(std::string_view text);

/// The dim order that `torch.channels_last` or another memory format gives this rank.
Dims parse_memory_format(std::string_view text, std::size_t rank);

/// The position of `text` in `words`, ignoring case and a namespace. `what` names the set.
std::size_t parse_word(std::string_view text, std::span<const std::string_view> words,
                       std::string_view what);

template <Named Enum>
Enum parse_name(std::string_view text, std::string_view what) {
  return static_cast<Enum>(parse_word(text, kNames<Enum>, what));
}

/// Also takes ExecuTorch's `DYNAMIC_BOUND` and `DYNAMIC_UNBOUND`.
Dynamism parse_dynamism(std::string_view text);

}  // namespace layoutcheck

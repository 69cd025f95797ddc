#include "layoutcheck/formats/pasted/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "layoutcheck/formats/pasted/scanner.h"
#include "layoutcheck/formats/text_input.h"
#include "layoutcheck/model/names.h"

namespace layoutcheck {
namespace {

// As GitHub, GitLab and Jenkins write it: a time, perhaps with its date, perhaps in brackets.
bool take_timestamp(std::string_view& rest) {
  std::string_view text = rest;
  const bool has_bracket = take_pattern(text, "[").has_value();
  if (take_pattern(text, "{int}-{int}-{int}")) text.remove_prefix(text.empty() ? 0 : 1);
  if (!take_pattern(text, "{int}:{int}:{int}")) return false;
  for (const std::string_view part : {".{int}", ",{int}", "Z", "+{int}:{int}"}) {
    take_pattern(text, part);
  }
  if (has_bracket && !take_pattern(text, "]")) return false;
  // GitLab adds the number of the stream.
  for (const std::string_view stream : {" 00O", " 01O", " 00E", " 01E"}) take_pattern(text, stream);
  rest = text;
  return true;
}

void drop_prefixes(std::string& line) {
  std::string_view rest = line;
  // `gh run view --log` puts the names of the job and the step first.
  const std::size_t after_step = rest.find('\t', rest.find('\t') + 1) + 1;
  if (std::string_view late = rest.substr(after_step); take_timestamp(late)) {
    rest = late;
  } else {
    take_timestamp(rest);
  }
  take_pattern(rest, " [rank{int}]:");
  if (rest.size() < line.size() && rest.starts_with(' ')) rest.remove_prefix(1);
  line.erase(0, line.size() - rest.size());
}

// NumPy 2 prints the entries of a tuple as `np.int64(2)`.
void unwrap_integers(std::string& line) {
  if (!line.contains("np.")) return;
  std::string plain;
  for (std::string_view rest = line; !rest.empty();) {
    const auto parts =
        rest.starts_with("np.") ? take_pattern(rest, "np.{word}({int})") : std::nullopt;
    plain += parts ? parts->back() : rest.substr(0, 1);
    if (!parts) rest.remove_prefix(1);
  }
  // The word still tells whether strides are bytes.
  if (plain.size() < line.size()) line = plain + " numpy";
}

// Takes `name=(1, 2)`, for one of these names.
bool take_argument(std::string_view& rest, const auto& names) {
  std::string_view text = rest;
  take_pattern(text, ",");
  const auto name = take_pattern(text, " {word} ");
  if (!name || !std::ranges::contains(names, name->front()) ||
      (!take_pattern(text, "= {list}") && !take_pattern(text, ": {list}"))) {
    return false;
  }
  rest = text;
  return true;
}

}  // namespace

void make_plain(std::string& line) {
  make_spaces_plain(line);
  drop_prefixes(line);
  unwrap_integers(line);
}

void spell_out_annotations(std::string& line) {
  using Spelling = std::pair<std::string_view, std::string_view>;
  // clang-format off
  static constexpr auto kDtypes = std::to_array<Spelling>({
      {"f16", "float16"}, {"bf16", "bfloat16"}, {"f32", "float32"}, {"f64", "float64"},
      {"i8", "int8"}, {"i16", "int16"}, {"i32", "int32"}, {"i64", "int64"}, {"u8", "uint8"},
      {"u16", "uint16"}, {"u32", "uint32"}, {"u64", "uint64"}, {"b8", "bool"}, {"c32", "complex32"},
      {"c64", "complex64"}, {"c128", "complex128"}, {"f8e4m3fn", "float8_e4m3fn"},
      {"f8e5m2", "float8_e5m2"}});
  // clang-format on
  if (!line.contains("][")) return;
  std::string printouts;
  for (std::string_view rest = line; !rest.empty();) {
    const auto word = take_word(rest);
    if (!word) {
      rest.remove_prefix(1);
      continue;
    }
    const auto* const dtype = std::ranges::find(kDtypes, *word, &Spelling::first);
    if (dtype == kDtypes.end() || !rest.starts_with('[')) continue;
    if (const auto lists = take_pattern(rest, "{list}{list}")) {
      printouts += fmt::format("torch.Size({}) stride={} torch.{} ", lists->front(), lists->back(),
                               dtype->second);
    } else if (!take_list(rest) || rest.starts_with('[')) {
      return;  // The line stays whole, so that this one is reported as not read.
    }
  }
  if (!printouts.empty()) line = printouts;
}

bool drop_window(std::string& line) {
  constexpr auto kWindows = word_list("kernel_size", "kernel_shape", "ksize", "pool_size");
  for (const std::string_view name : kWindows) {
    const std::size_t start = line.find(name);
    if (start == std::string::npos) continue;
    std::string_view rest = std::string_view(line).substr(start);
    if (!take_argument(rest, kWindows)) continue;
    while (
        take_argument(rest, word_list("stride", "strides", "padding", "dilation", "dilations"))) {
    }
    const std::size_t length = line.size() - rest.size() - start;
    const bool has_strides = std::string_view(line).substr(start, length).contains("stride");
    line.erase(start, length);
    return has_strides;
  }
  return false;
}

}  // namespace layoutcheck

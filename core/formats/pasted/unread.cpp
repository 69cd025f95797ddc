#include "layoutcheck/formats/pasted/unread.h"

#include <algorithm>
#include <array>
#include <regex>

#include "layoutcheck/model/names.h"

namespace layoutcheck {
namespace {

bool has_any(std::string_view text, const auto& parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.contains(part); });
}

bool ends_in_dtype(std::string_view text) {
  return std::ranges::any_of(
      word_list("f16", "f32", "f64", "i8", "u8", "b8", "i16", "i32", "i64", "c64", "c128"),
      [&](std::string_view dtype) {
        return text.ends_with(dtype) && !text.substr(0, text.size() - dtype.size()).ends_with("bu");
      });
}

// A regular expression is slow, so each is tried only at its anchor.
struct UnreadableForm {
  std::string_view anchor;
  std::regex rest;
  std::string_view cause;
};

}  // namespace

bool reports_error(std::string_view line) {
  return has_any(
      line, word_list("Error", "error:", "ERROR", "Exception", "ailed", "FAIL", "Expected",
                      "but got", "annot ", "can't", " must ", "ismatch", "nvalid", "nsupported",
                      "not support", " requires ", "only support", " expects ", " should be "));
}

bool speaks_of_layout(std::string_view line) {
  return has_any(line,
                 word_list("stride", "Stride", "ontiguous", "CONTIGUOUS", "dim order", "dim_order",
                           "verlap", "aligned", "alignment", "memory format", "memory location",
                           "hannels_last", "hannels last", "hannels-last", "hannelsLast", "-major",
                           " major", "_major", "and dense", "storage_offset"));
}

bool may_come_of_layout(std::string_view line) {
  constexpr auto kCrashes = word_list(
      "Segmentation fault", "(core dumped)", "Bus error", "Abort trap", "Floating point exception",
      "SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "EXC_BAD_ACCESS", "access violation",
      "exit code 134", "exit code 139", "Fatal Python error",
      "AddressSanitizer: ", "runtime error: ", "assert failed", "Assertion failed", "Assertion `",
      "Check failed", "failed with status 0x", "failed with error 0x", "panicked at");
  const bool is_raised =
      has_any(line, word_list("Error: ", "Exception: ", "what(): ", "CUDA error")) ||
      line.ends_with("AssertionError") || line.contains(" - assert ") ||
      line.starts_with("E       assert ") || has_any(line, kCrashes);
  return is_raised &&
         !has_any(line, word_list("out of memory", "MemoryError", "arning", "WARN", "OSError",
                                  "IOError", "NotFoundError", "ImportError", "PermissionError",
                                  "Connection", "Timeout", "HTTPError", "BrokenPipeError"));
}

bool describes_layer(std::string_view text) {
  return has_any(text, word_list("kernel_s", "ksize", "pool_size", "patch_size", "padding",
                                 "dilation")) &&
         !has_any(text, word_list("torch.Size", "shape=", "shape:", "\"sizes\"", "\"shape\""));
}

std::optional<std::string_view> find_unreadable_layout(std::string_view line) {
  constexpr std::string_view kNotIntegers =
      "these sizes or strides are not checked, as they are not a whole list of integers, or of "
      "symbols such as s0";
  constexpr std::string_view kNotBracketed =
      "these may be strides, and are not checked: print them as in shape=(4, 3) stride=(6, 2)";
  static const std::array kForms{
      UnreadableForm{"stride", std::regex(R"(s?(\(\))?'?[ =:]{1,3}[(\[][-\d, L]*([^-\d, L)\]]|$))"),
                     kNotIntegers},
      UnreadableForm{"stride", std::regex(R"(s?'?\s?[=:]\s*(\d+ ?[,x] ?\d|$)|\(\d\) ?[=:] ?\d)"),
                     kNotBracketed},
      UnreadableForm{"strides", std::regex(R"('?\s?[=:]?\s*\d+ \d)"), kNotBracketed},
      UnreadableForm{"torch.Size(\\[", std::regex(R"([-\d, ]*\\\]\),? \\?\()"), kNotIntegers},
      UnreadableForm{"]) (", std::regex(R"(\d+, \d)"), kNotBracketed},
      UnreadableForm{"]) [", std::regex(R"(\d+, \d)"), kNotBracketed},
      UnreadableForm{"] [", std::regex(R"([-\d, ]+\],? (torch\.|b?float|u?int))"), kNotBracketed},
      UnreadableForm{"size_stride(", std::regex(R"(\w+, \()"), kNotIntegers},
      UnreadableForm{
          "torch.Size([",
          std::regex(R"([-\d, ]*([A-Za-z][^\]]*\]\),? \(|\]\),? \([-\d, ]*([a-z]\d|$)))"),
          kNotIntegers},
      UnreadableForm{"[", std::regex(R"([\w*, ]+\]\[[\w*, ]+\])"), kNotIntegers},
  };
  constexpr std::size_t kLongestForm = 512;
  for (const auto& [anchor, rest, cause] : kForms) {
    for (auto at = line.find(anchor); at != std::string_view::npos;
         at = line.find(anchor, at + 1)) {
      // Only a dtype, such as `f32`, tells an annotation from two subscripts.
      if (anchor == "[" && !ends_in_dtype(line.substr(0, at))) continue;
      // A terminal may have cut that name in two.
      if (anchor == "]) (" && line.contains("torch.Size(")) continue;
      const std::string_view after = line.substr(at + anchor.size(), kLongestForm);
      if (std::regex_search(after.begin(), after.end(), rest,
                            std::regex_constants::match_continuous)) {
        return cause;
      }
    }
  }
  return std::nullopt;
}

}  // namespace layoutcheck

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

/// One message of ExecuTorch, PyTorch or NumPy. In `read`, and in the fields from `entry` on, `{0}`
/// and so on are what stood in the holes of the pattern.
struct Message {
  bool is_executorchs = false;
  std::string_view name;
  std::string_view pattern;  ///< As `take_pattern` has it. It starts with plain text.
  /// If set, it matches only just after the message of this name, and takes that one's place. Its
  /// holes are numbered after that one's.
  std::string_view follows{};
  std::string_view read;
  std::string_view cause{};
  std::string_view fix{};
  std::string_view code{};
  std::string_view print_rest{};
  bool asks_for_model = false;  ///< Whether `print_rest` only asks for `--model`.
  /// A pattern that repeats after the first. Each match is worded by `entry`, and `{entries}` is
  /// the list of those.
  std::string_view entry_pattern{};
  std::string_view entry{};
  std::string_view layout{};       ///< A case in JSON, if the message holds a whole layout.
  std::string_view itemsize{};     ///< Of that layout.
  std::string_view instruction{};  ///< Its place in a method, and its operator.
  std::string_view instruction_name{};
  bool is_error = true;
  /// Adds what has to be worked out from the holes.
  void (*refine)(std::span<const std::string> values, Pasted& pasted) = nullptr;
};

std::span<const Message> known_messages();

}  // namespace layoutcheck

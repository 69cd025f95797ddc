#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "layoutcheck/formats/pasted/messages.h"
#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

/// Finds the known messages in lines of text.
class MessageReader {
 public:
  explicit MessageReader(std::function<void(const Message&, Pasted)> on_message)
      : on_message_(std::move(on_message)) {}

  /// Takes those that start in the first `limit` bytes, and returns whether there was any.
  bool read_line(std::int64_t number, std::string_view text, std::size_t limit);
  /// Ends the message in hand, which later lines might have added to.
  void flush();

 private:
  std::function<void(const Message&, Pasted)> on_message_;
  const Message* open_ = nullptr;
  std::int64_t line_ = 0;
  std::int64_t last_line_ = 0;
  std::vector<std::string> values_;
  std::vector<std::string> entries_;
};

}  // namespace layoutcheck

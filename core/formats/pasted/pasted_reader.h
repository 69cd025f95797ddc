#pragma once

#include <functional>
#include <istream>
#include <streambuf>
#include <string>

#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

/// Gives all the bytes of a stream, after a look at how it starts. A pipe cannot be read twice.
class PeekedInput final : public std::streambuf {
 public:
  /// It ends early once `should_stop` is true.
  PeekedInput(std::streambuf& source, bool (*should_stop)());

  /// Whether it starts as a case file does, or is blank.
  bool starts_as_json() const;
  /// Whether it starts as a dict does when Python prints it.
  bool starts_as_python() const { return first_marks_ == "{'"; }

 protected:
  int_type underflow() override;

 private:
  std::streambuf& source_;
  bool (*should_stop_)();
  std::string buffer_;
  std::string first_marks_;  // The first two bytes that are not blank.
};

/// Reads the error messages, printouts and cases in a log or other text, in constant memory. One
/// that repeats is given once. A text with none of them is an error, and so is a line that looks
/// like a layout, or like an error about one, and is not read.
void read_pasted(std::istream& input, const PastedHints& hints,
                 const std::function<void(const Pasted&)>& on_pasted,
                 const std::function<void(const ReadError&)>& on_error, const WarningSink& warn);

}  // namespace layoutcheck

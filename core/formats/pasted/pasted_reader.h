#pragma once

#include <functional>
#include <istream>
#include <string_view>

#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/pasted/pasted.h"

namespace layoutcheck {

/// Whether a text that starts so is a case file, and not a log. `first_line` is `TextInput`'s.
bool starts_as_cases(std::string_view first_line);

/// Reads the error messages, printouts and cases in a log or other text, in constant memory. One
/// that repeats is given once. A text with none of them is an error, and so is a line that looks
/// like a layout, or like an error about one, and is not read.
void read_pasted(std::istream& input, const PastedHints& hints,
                 const std::function<void(const Pasted&)>& on_pasted,
                 const std::function<void(const ReadError&)>& on_error, const WarningSink& warn);

}  // namespace layoutcheck

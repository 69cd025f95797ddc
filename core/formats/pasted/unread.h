#pragma once

#include <optional>
#include <string_view>

// Signs that a line has more to say than the readers take from it.

namespace layoutcheck {

/// Whether a line is worded as an error.
bool reports_error(std::string_view line);

/// Whether a line has a word such as "stride" or "contiguous".
bool speaks_of_layout(std::string_view line);

/// Whether the line is an exception or a crash that a tensor's layout may have caused.
bool may_come_of_layout(std::string_view line);

/// Whether the "stride" in a text is that of a layer such as a convolution, and not of a tensor.
bool describes_layer(std::string_view text);

/// Why a layout in this line cannot be read, if it has such a one.
std::optional<std::string_view> find_unreadable_layout(std::string_view line);

}  // namespace layoutcheck

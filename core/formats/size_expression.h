#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The symbolic sizes of a .pt2, as SymPy's `srepr` writes them:
// `Add(Mul(Integer(2), Symbol('s7', positive=True, integer=True)), Integer(-1))`.

namespace layoutcheck {

/// Whether it only calls SymPy's classes, on numbers and symbols.
bool is_plain_expression(std::string_view text);

/// `factor * symbol + offset`, with a positive factor. The exporter allows an input no other form.
struct LinearSize {
  std::string symbol;
  std::int64_t factor = 1;
  std::int64_t offset = 0;
};

std::optional<LinearSize> parse_linear_size(std::string_view text);

}  // namespace layoutcheck

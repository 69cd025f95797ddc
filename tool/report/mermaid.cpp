#include "tool/report/mermaid.h"

#include <fmt/format.h>

#include <cctype>

#include "layoutcheck/formats/json.h"
#include "tool/report/reports.h"

namespace layoutcheck {
namespace {

// An operator's name comes from a user's file, and must not become syntax or HTML.
std::string label_of(std::string_view text) {
  std::string label = "\"";
  for (const unsigned char letter : valid_utf8(text)) {
    const bool is_plain = std::isalnum(letter) != 0 || letter >= 0x80 ||
                          std::string_view(" ,.:=-[]()").contains(static_cast<char>(letter));
    label += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("#{};", letter);
  }
  return label + '"';
}

}  // namespace

std::string mermaid_of(std::string_view caption, const Sketch& sketch) {
  if (sketch.nodes.empty()) return "";
  std::string text = fmt::format("\n{}\n\n```mermaid\nflowchart TD\n", markdown_code(caption));
  for (std::size_t i = 0; i < sketch.nodes.size(); ++i) {
    const auto& [label, is_wrong] = sketch.nodes[i];
    text += fmt::format("  n{}[{}]{}\n", i, label_of(label), is_wrong ? ":::wrong" : "");
  }
  for (const auto& [from, to, label] : sketch.edges) {
    text += fmt::format("  n{} -->|{}| n{}\n", from, label_of(label), to);
  }
  return text + "  classDef wrong stroke:#d00,stroke-width:4px\n```\n";
}

}  // namespace layoutcheck

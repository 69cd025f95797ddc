#include "tool/report/message_report.h"

#include <fmt/format.h>

#include <utility>

#include "layoutcheck/formats/json_writer.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

using Row = std::pair<std::string_view, std::string>;

std::vector<Row> rows_of(const MessageResult& result) {
  const Pasted& pasted = result.pasted;
  const InstructionResult found = result.instruction.value_or(InstructionResult{});
  std::vector<Row> rows;
  const auto add = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) rows.emplace_back(label, text);
  };
  for (const std::string& tensor : found.tensors) add("tensor", tensor);
  add("cause", pasted.cause);
  for (const std::string& cause : found.causes) add("cause", cause);
  add("fix", fmt::format("{}{}{}", pasted.fix, pasted.code.empty() ? "" : ", with ", pasted.code));
  for (const std::string& fix : found.fixes) add("fix", fix);
  add("for more", pasted.print_rest);
  return rows;
}

}  // namespace

std::vector<std::string> MessageResult::hints() const {
  std::vector<std::string> hints;
  for (const auto& [label, text] : rows_of(*this)) {
    if (label != "tensor") hints.push_back(label == "for more" ? "for more: " + text : text);
  }
  return hints;
}

std::string MessageResult::detail() const {
  std::string lines;
  for (const auto& [label, text] : rows_of(*this)) append_detail_row(lines, label, text);
  return lines;
}

void append_json(std::string& out, const MessageResult& result) {
  const Pasted& pasted = result.pasted;
  JsonObject object(out);
  object.add("name", place_of(result.origin))
      .add("message", pasted.error)
      .add("read", pasted.read)
      .add("hints", result.hints());
  object.add_objects("fixes", rows_of(result) | std::views::filter([](const Row& row) {
                                return row.first == "fix";
                              }),
                     [&](JsonObject& entry, const Row& row) {
                       entry.add("advice", row.second).add_if_set("code", pasted.code);
                     });
  if (pasted.instruction) {
    object.add("instruction", pasted.instruction->place)
        .add_if_set("operator", pasted.instruction->name);
  }
  if (result.instruction) object.add("tensors", result.instruction->tensors);
}

}  // namespace layoutcheck

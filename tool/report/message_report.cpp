#include "tool/report/message_report.h"

#include <fmt/format.h>

#include <utility>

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
  for (const ModelFix& fix : found.fixes) add("fix", fix.text());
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

void to_json(Json& json, const MessageResult& result) {
  const Pasted& pasted = result.pasted;
  json = {{"name", place_of(result.origin)},
          {"message", pasted.error},
          {"read", pasted.read},
          {"hints", result.hints()},
          {"fixes", Json::array()}};
  for (const auto& [label, text] : rows_of(result)) {
    if (label == "fix") {
      set_if_given(json["fixes"].emplace_back(Json{{"advice", text}}), "code", pasted.code);
    }
  }
  if (pasted.instruction) {
    json["instruction"] = pasted.instruction->place;
    set_if_given(json, "operator", pasted.instruction->name);
  }
  if (result.instruction) json["tensors"] = result.instruction->tensors;
}

}  // namespace layoutcheck

#include "fuzz/models/model_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace layoutcheck {

std::string ModelFix::text() const {
  return fmt::format("{} ({}){}{}", advice, is_verified ? "verified" : "untried",
                     code.empty() ? "" : ":\n", code);
}

ModelResult MethodResult::worst() const {
  return results.empty()
             ? ModelResult::Right
             : std::ranges::max(results | std::views::transform(&InstructionResult::result));
}

std::string place_of(const Instruction& instruction) {
  return fmt::format("{}:{}", instruction.chain, instruction.index);
}

std::string bare_name(std::string_view op) {
  op.remove_prefix(op.rfind(':') + 1);
  op = op.substr(0, op.find('.'));
  for (const std::string_view start : {"_", "native_"}) {
    if (op.starts_with(start)) op.remove_prefix(start.size());
  }
  for (const std::string_view end : {"_", "_copy"}) {
    if (op.ends_with(end)) op.remove_suffix(end.size());
  }
  return std::string(op);
}

}  // namespace layoutcheck

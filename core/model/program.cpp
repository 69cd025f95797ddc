#include "layoutcheck/model/program.h"

#include <fmt/format.h>

#include <algorithm>

namespace layoutcheck {

std::optional<std::string> find_flaw(const Program& program) {
  std::optional<std::string> flaw;
  const auto check = [&](std::span<const std::int64_t> indices, std::int64_t least,
                         const char* use) {
    for (const std::int64_t index : indices) {
      if (flaw || (index >= least && index < std::ssize(program.values))) continue;
      flaw = fmt::format("has no value {}, yet {} it", index, use);
    }
  };
  check(program.inputs, 0, "takes or returns");
  check(program.outputs, 0, "takes or returns");
  for (const ModelValue& value : program.values) {
    if (value.entries) check(*value.entries, -1, "lists");
  }
  for (const Instruction& instruction : program.instructions) {
    check(instruction.args, 0, "has an instruction that uses");
    if (instruction.destination < 0 || instruction.destination > std::ssize(program.instructions)) {
      return fmt::format("has no instruction {}, yet jumps to it", instruction.destination);
    }
  }
  return flaw;
}

}  // namespace layoutcheck

#include "layoutcheck/formats/program_fields.h"

#include <ranges>

#include "layoutcheck/formats/call_fields.h"
#include "layoutcheck/formats/case_fields.h"

namespace layoutcheck {
namespace {

std::int64_t read_value_index(const Json& json, std::int64_t count) {
  std::int64_t value = 0;
  read_json(json, value);
  if (value < 0 || value >= count) {
    throw InputError(fmt::format("there is no value {}, as only {} come before it", value, count));
  }
  return value;
}

ProgramInput read_input(const Json& object, const UnknownKeySink& unknown,
                        const std::vector<ProgramInput>& earlier) {
  static const auto kKeys = tensor_keys_and({"role", "shares"});
  const JsonMembers members(object, {kKeys, key_aliases()}, unknown);
  ProgramInput input{read_tensor_fields(members, std::ssize(earlier))};
  members.read("role", input.role);
  members.visit("shares", [&](const Json& value) {
    const ProgramInput& owner =
        earlier[input.shares.emplace(read_value_index(value, std::ssize(earlier)))];
    if (owner.shares || owner.tensor.dtype != input.tensor.dtype ||
        owner.role != InputRole::Argument || input.role != InputRole::Argument) {
      throw InputError("both must be arguments of one dtype, and the first have its own memory");
    }
  });
  return input;
}

void read_second_call(const Json& list, const UnknownKeySink& unknown, ProgramCase& program) {
  const auto entries = json_entries(list, ProgramCase::kMostValues);
  if (entries.size() != program.inputs.size()) {
    throw InputError("it needs a tensor for each input, or null for the same again");
  }
  for (const auto& [entry, first] : std::views::zip(entries, program.inputs)) {
    const ProgramInput second =
        entry.is_null() ? first : read_input(entry, unknown, program.second_call);
    if (second != first && (first.role != InputRole::Argument || second.role != first.role)) {
      throw InputError("a weight or a buffer cannot change between the calls: give null");
    }
    if (second.tensor.sizes.size() != first.tensor.sizes.size() ||
        second.tensor.dtype != first.tensor.dtype) {
      throw InputError("an input cannot change its rank or its dtype between the calls");
    }
    if (second.shares && program.second_call[*second.shares].shares) {
      throw InputError("an input shares the memory of one that has none of its own");
    }
    program.second_call.push_back(second);
  }
}

ProgramNode read_node(const Json& object, const UnknownKeySink& unknown, std::int64_t values) {
  static constexpr auto kKeys = word_list("operator", "args", "result");
  const JsonMembers members(object, {kKeys}, unknown);
  ProgramNode node;
  if (!members.read("operator", node.name)) {
    throw InputError(R"(a node needs an "operator", such as "aten::softmax.int")");
  }
  const auto read_operand = [&](const Json& operand) {
    if (operand.size() != 1 || !operand.contains("value")) {
      throw InputError(R"(a tensor here is {"value": N}, which names an input or an earlier node)");
    }
    return Argument{static_cast<TensorId>(read_value_index(operand["value"], values))};
  };
  members.visit("args", [&](const Json& list) { node.args = read_arguments(list, read_operand); });
  members.read("result", node.result);
  if (node.result < 0) throw InputError("result: it is negative");
  return node;
}

}  // namespace

void read_program_case(const JsonMembers& members, const UnknownKeySink& unknown,
                       ProgramCase& program) {
  const auto read_each = [&](std::string_view key, const auto& read) {
    const auto read_list = [&](const Json& list) {
      for (std::size_t i = 0; const Json& entry : json_entries(list, ProgramCase::kMostValues)) {
        try {
          read(entry);
        } catch (const InputError& error) {
          throw InputError(fmt::format("entry {}: {}", i, error.what()));
        }
        ++i;
      }
    };
    if (!members.visit(key, read_list)) {
      throw InputError(fmt::format(R"(a program needs "{}")", key));
    }
  };
  read_each("inputs", [&](const Json& entry) {
    program.inputs.push_back(read_input(entry, unknown, program.inputs));
  });
  read_each("nodes", [&](const Json& entry) {
    program.nodes.push_back(read_node(entry, unknown, program.count_values()));
  });
  read_each("outputs", [&](const Json& entry) {
    program.outputs.push_back(read_value_index(entry, program.count_values()));
  });
  if (program.inputs.empty() || program.nodes.empty()) {
    throw InputError("a program needs an input and a node");
  }
  members.visit("second_call", [&](const Json& list) { read_second_call(list, unknown, program); });
  members.read("quantize", program.quantize);
  members.read("backward", program.backward);
}

}  // namespace layoutcheck

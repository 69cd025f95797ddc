#include "fuzz/operators/recorded_calls.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "fuzz/operators/facts.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): only the build knows how many there are.
constexpr std::string_view kRecordedLines[] = {
#include "recorded_calls.inc"
};

// The overloads of an operator and its in-place form are one family.
std::string_view family_of(std::string_view name) {
  name = spellings_of(name)[3];
  return name.substr(0, name.size() - (name.ends_with('_') ? 1 : 0));
}

// Gives `op` the recorded arguments that have the names of its own.
std::optional<OperatorCall> carried_over(const OperatorCall& recorded, const Operator& op) try {
  const Operator* const source = find_operator(recorded.name);
  if (source == nullptr) return std::nullopt;
  OperatorCall call{.name = op.name(), .tensors = recorded.tensors};
  for (const reference::Parameter& parameter : op.schema.args) {
    const auto position = source->position_of(parameter.name);
    const bool is_given = position && *position < recorded.args.size();
    if (!is_given && !parameter.default_value) return std::nullopt;
    call.args.push_back(is_given ? recorded.args[*position] : parameter.default_value.value());
  }
  renumber_tensors(call);
  bind_arguments(call);
  return call;
} catch (const InputError&) {
  return std::nullopt;  // The same name has another type here.
}

const std::vector<OperatorCall>& recorded_calls_of(const Operator& op) {
  // Each line starts with its operator, so only those that are needed are parsed.
  static const auto kByFamily = [] {
    constexpr std::string_view kStart = R"({"operator":")";
    std::multimap<std::string_view, std::string_view> lines;
    for (const std::string_view line : kRecordedLines) {
      const std::string_view rest = line.substr(kStart.size());
      lines.emplace(family_of(rest.substr(0, rest.find('"'))), line);
    }
    return lines;
  }();
  static std::map<const Operator*, std::vector<OperatorCall>> by_operator;
  const auto [entry, is_new] = by_operator.try_emplace(&op);
  if (!is_new || !op.schema.in_aten) return entry->second;
  for (auto [line, end] = kByFamily.equal_range(family_of(op.name())); line != end; ++line) {
    const SavedCase saved = parse_case(line->second).value();
    if (auto call = carried_over(std::get<OperatorCall>(saved.test), op)) {
      entry->second.push_back(std::move(*call));
    }
  }
  return entry->second;
}

}  // namespace

bool has_only_recorded_calls(const Operator& op) {
  return op.hints.size() == 1 && op.hints[0] == kAlwaysHinted;
}

std::optional<OperatorCall> draw_recorded_call(Random& random, const Operator& op,
                                               Profile profile) {
  const std::vector<OperatorCall>& calls = recorded_calls_of(op);
  if (calls.empty() || !(has_only_recorded_calls(op) || random.percent(20))) return std::nullopt;
  OperatorCall call = random.pick(calls);
  call.profile = profile;
  using enum ScalarType;
  const ScalarType dtype = random.pick(std::array{Float, Float, Float, Double, Half, BFloat16});
  for (CallTensor& tensor : call.tensors) {
    if (tensor.dtype == Float) tensor.dtype = dtype;
    tensor.seed = random.between(0, 99);
  }
  return call;
}

}  // namespace layoutcheck

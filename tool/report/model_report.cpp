#include "tool/report/model_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "fuzz/models/advice.h"
#include "fuzz/run/tally.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/formats/json.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

// Of the entries of any one list in the text. The other formats have them all.
constexpr std::size_t kMostShown = 6;

std::string row(std::string_view label, std::string_view text, std::size_t indent = 2) {
  return fmt::format("{:{}}{:<10} {}\n", "", indent, label,
                     printable(text, std::string(indent + 11, ' ')));
}

std::string first_few(const std::vector<std::string>& items, std::string_view separator) {
  const std::size_t shown = items.size() > kMostShown + 1 ? kMostShown : items.size();
  return fmt::format(
      "{}{}", fmt::join(std::span(items).first(shown), separator),
      shown == items.size() ? "" : fmt::format("{}and {} more", separator, items.size() - shown));
}

std::string source_rows(const SourceLine& source, std::size_t indent) {
  std::string text;
  if (!source.file.empty()) {
    text += row("line", fmt::format("{}:{}", source.file, source.line), indent);
  }
  if (!source.code.empty()) text += row("code", source.code, indent);
  if (!source.module.empty()) text += row("module", source.module, indent);
  return text;
}

Json source_json(const SourceLine& source) {
  Json json = Json::object();
  set_if_given(json, "file", source.file);
  if (source.line > 0) json["line"] = source.line;
  set_if_given(json, "code", source.code);
  set_if_given(json, "module", source.module);
  return json;
}

Json model_fix_json(const ModelFix& fix) {
  Json json{{"advice", fix.advice}, {"verified", fix.is_verified}};
  set_if_given(json, "code", fix.code);
  return json;
}

std::string ends_text(const Program& method, std::string_view role, const Dims& values) {
  std::vector<std::string> lines;
  for (const std::int64_t value : values) {
    const ModelTensor* const tensor = method.tensor_at(value);
    lines.push_back(fmt::format(
        "{}: {}", lines.size(),
        tensor == nullptr
            ? "not a tensor"
            : fmt::format(
                  "{}, dim order {}, {}", tensor_text(*tensor), tensor->dim_order,
                  tensor->dynamism == Dynamism::Static ? "static" : "dynamic up to those sizes")));
  }
  return lines.empty() ? "" : row(role, first_few(lines, "\n"));
}

std::string delegates_text(const Program& method) {
  std::map<std::string_view, std::size_t> calls;
  for (const Instruction& instruction : method.instructions) {
    if (instruction.kind == InstructionKind::Delegate) ++calls[instruction.name];
  }
  std::vector<std::string> backends;
  backends.reserve(calls.size());
  for (const auto& [backend, count] : calls) {
    backends.push_back(fmt::format("{} ({})", backend, counted(count, "call")));
  }
  return row("delegates", backends.empty() ? "none" : first_few(backends, ", "));
}

// Results of one operator that fail alike, or that are unchecked for one reason.
struct Group {
  const InstructionResult* first;
  std::vector<std::string> places{};
  std::vector<std::string> operators{};
};

std::vector<Group> groups_of(const MethodResult& method) {
  std::vector<Group> groups;
  std::map<std::pair<ModelResult, std::string>, std::size_t> positions;
  for (const InstructionResult& found : method.results) {
    if (found.result == ModelResult::Right) continue;
    const std::string name = found.instruction != nullptr ? found.instruction->name : "";
    const std::string line = fmt::format("{}:{}", found.source.file, found.source.line);
    const auto [entry, is_new] = positions.try_emplace(
        {found.result, found.fails() ? name + line : found.causes.front()}, groups.size());
    if (is_new) groups.push_back({&found});
    Group& group = groups[entry->second];
    if (found.instruction == nullptr) continue;
    group.places.push_back(place_of(*found.instruction));
    if (!std::ranges::contains(group.operators, name)) group.operators.push_back(name);
  }
  std::ranges::stable_partition(groups, [](const Group& group) { return group.first->fails(); });
  return groups;
}

// A fix that an earlier group has shown is left out.
std::string group_text(const Group& group, std::vector<ModelFix>& shown) {
  const InstructionResult& found = *group.first;
  const std::string title = group.places.empty()
                                ? "the method"
                                : fmt::format("{} at {}", first_few(group.operators, ", "),
                                              first_few(group.places, ", "));
  std::string text = fmt::format(
      "  {} {}\n",
      paint(found.fails() ? Tone::Bad : Tone::Warning, fmt::format("{:<10}", found.result)),
      printable(title));
  text += source_rows(found.source, 4);
  if (found.fails() && found.source.file.empty() && !found.tensors.empty()) {
    text += row("tensors", first_few(found.tensors, "\n"), 4);
  }
  text += row("cause", first_few(found.causes, "\n"), 4);
  for (const ModelFix& fix : found.fixes) {
    if (std::ranges::contains(shown, fix)) continue;
    text += row("fix", shown.emplace_back(fix).text(), 4);
  }
  return text;
}

std::string method_text(const MethodResult& checked) {
  const Program& method = *checked.method;
  std::string text = ends_text(method, "inputs", method.inputs) +
                     ends_text(method, "outputs", method.outputs) + delegates_text(method);
  std::vector shown{export_row_major()};
  for (const Group& group : groups_of(checked)) text += group_text(group, shown);
  const auto is_mended = [](const InstructionResult& found) {
    return std::ranges::contains(found.fixes, export_row_major());
  };
  if (std::ranges::any_of(checked.results, is_mended)) {
    text += row("one fix", export_row_major().text());
  }
  const InstructionResult* const own = checked.results.empty() ? nullptr : &checked.results.back();
  if (own != nullptr && own->instruction == nullptr && own->result == ModelResult::Right) {
    return text + row("compared", own->causes.front());
  }
  if (checked.ran_to_its_end) text += row("whole run", "ends with no error");
  return text;
}

}  // namespace

std::vector<std::string> ModelLine::hints() const {
  std::vector<std::string> all = found.causes;
  for (const ModelFix& fix : found.fixes) all.push_back(fix.text());
  return all;
}

Sketch ModelLine::sketch() const {
  const bool has_own = found.fails() && found.sketch.nodes.empty() && found.instruction != nullptr;
  return has_own ? sketch_around(*program, *found.instruction) : found.sketch;
}

std::vector<ModelLine> lines_of(const std::filesystem::path& file, const MethodResult& method) {
  std::vector<ModelLine> lines;
  const std::string& name = method.method->name;
  lines.reserve(method.results.size());
  for (const InstructionResult& found : method.results) {
    lines.push_back(
        {{file.string(), 0,
          found.instruction != nullptr ? name + " " + place_of(*found.instruction) : name},
         name,
         found,
         method.method});
  }
  return lines;
}

std::vector<ModelLine> lines_of(const std::filesystem::path& file, const DataFile& data) {
  if (const auto refusal = loader_refusal(data)) {
    return {{{file.string(), 0, file.filename().string()},
             {},
             {.result = ModelResult::Refused, .causes = {*refusal}}}};
  }
  std::vector<ModelLine> lines;
  lines.reserve(data.entries.size());
  for (const DataEntry& entry : data.entries) {
    lines.push_back({{file.string(), 0, entry.name}, {}, check_entry(entry)});
  }
  return lines;
}

std::string json_of(const ModelLine& line, const std::string& runtime) {
  Json json{{"name", line.origin.name}};
  set_if_given(json, "method", line.method);
  if (const Instruction* const instruction = line.found.instruction) {
    json.update({{"instruction", place_of(*instruction)}, {"operator", instruction->name}});
  }
  json.update({{"result", line.found.result}, {"hints", line.hints()}});
  set_if_given(json, "source", source_json(line.found.source));
  set_if_given(json, "fixes", json_list(line.found.fixes, model_fix_json));
  set_if_given(json, "tensors", line.found.tensors);
  json["file"] = line.origin.file;
  set_if_given(json, "runtime", runtime);
  return dump(std::move(json));
}

std::string detail_of(const InstructionResult& found) {
  std::string text = fmt::format(
      "{}{}\n", found.result, found.instruction != nullptr ? ": " + found.instruction->name : "");
  text += source_rows(found.source, 2);
  for (const std::string& tensor : found.tensors) text += row("tensor", tensor);
  for (const std::string& cause : found.causes) text += row("cause", cause);
  for (const ModelFix& fix : found.fixes) text += row("fix", fix.text());
  return text;
}

std::string model_text(const std::filesystem::path& file,
                       const std::vector<MethodResult>& methods) {
  std::string text;
  std::vector<std::string> constant_methods;
  for (const MethodResult& checked : methods) {
    const Program& method = *checked.method;
    // A model may have dozens that only return a setting.
    if (method.instructions.empty() && method.inputs.empty() &&
        checked.worst() <= ModelResult::Unchecked) {
      constant_methods.push_back(method.name);
      continue;
    }
    text += fmt::format(
        "{}\n{}",
        paint(Tone::Strong,
              printable(fmt::format("{}: method {}, {}", file.string(), method.name,
                                    counted(method.instructions.size(), "instruction")))),
        method_text(checked));
  }
  if (constant_methods.empty()) return text;
  return text +
         printable(fmt::format("{}: methods that only return constants: {}", file.string(),
                               first_few(constant_methods, ", "))) +
         "\n";
}

std::string data_text(const std::vector<ModelLine>& lines) {
  std::string text;
  for (const ModelLine& line : lines) {
    if (!line.found.fails()) continue;
    text += fmt::format(
        "{}: {}\n{}", printable(fmt::format("{} ({})", line.origin.file, line.origin.name)),
        paint(Tone::Bad, name_of(line.found.result)), row("cause", line.found.causes.front()));
  }
  return text;
}

std::string count_results(const std::vector<ModelLine>& lines) {
  Counts<ModelResult> counts;
  for (const ModelLine& line : lines) ++counts[line.found.result];
  std::vector<std::string> parts;
  for (const ModelResult result : std::views::reverse(kAll<ModelResult>)) {
    if (counts[result] > 0) {
      parts.push_back(fmt::format("{} {}", with_commas(counts[result]), result));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace layoutcheck

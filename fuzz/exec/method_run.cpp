#include "fuzz/exec/method_run.h"

#include "layoutcheck/formats/json_reader.h"

namespace layoutcheck {
namespace {

// A path may hold any bytes, and JSON's text may not.
std::vector<std::int64_t> bytes_of(const std::string& path) { return {path.begin(), path.end()}; }
std::string path_of(const std::vector<std::int64_t>& bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

void to_json(Json& json, const MethodRequest& request) {
  json = {{"program", bytes_of(request.program)},
          {"method", bytes_of(request.method)},
          {"data", json_list(request.data, bytes_of)},
          {"memory_bytes", request.memory_bytes},
          {"integer", request.integer},
          {"resized_input", request.resized_input},
          {"sizes", request.sizes}};
}

void to_json(Json& json, const MethodProgress& progress) {
  json = {{"state", progress.state},
          {"step", progress.step},
          {"message", progress.message},
          {"remedy", progress.remedy}};
}

MethodRequest parse_method_request(std::string_view text) {
  static constexpr auto kKeys =
      word_list("program", "method", "data", "memory_bytes", "integer", "resized_input", "sizes");
  const Json document = parse_json(text);
  const JsonMembers members(document, {kKeys}, nullptr);
  std::vector<std::int64_t> program;
  std::vector<std::int64_t> method;
  std::vector<std::vector<std::int64_t>> data;
  members.read("program", program);
  members.read("method", method);
  members.read("data", data);
  MethodRequest request{path_of(program), path_of(method)};
  std::ranges::transform(data, std::back_inserter(request.data), path_of);
  members.read("memory_bytes", request.memory_bytes);
  members.read("integer", request.integer);
  members.read("resized_input", request.resized_input);
  members.read("sizes", request.sizes);
  return request;
}

MethodProgress parse_method_progress(std::string_view line) {
  static constexpr auto kKeys = word_list("state", "step", "message", "remedy");
  const Json document = parse_json(line);
  const JsonMembers members(document, {kKeys}, nullptr);
  MethodProgress progress;
  if (!members.read("state", progress.state)) throw InputError("there is no \"state\"");
  members.read("step", progress.step);
  members.read("message", progress.message);
  members.read("remedy", progress.remedy);
  return progress;
}

}  // namespace layoutcheck

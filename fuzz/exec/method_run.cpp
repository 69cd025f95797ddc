#include "fuzz/exec/method_run.h"

#include "layoutcheck/formats/json_reader.h"

namespace layoutcheck {
namespace {

// A path may hold any bytes, and JSON's text may not.
std::vector<std::int64_t> bytes_of(const std::string& path) { return {path.begin(), path.end()}; }
std::string path_of(const std::vector<std::int64_t>& bytes) { return {bytes.begin(), bytes.end()}; }

Json buffer_json(const ModelTensor& buffer) {
  const MemoryPlace place = buffer.place.value_or(MemoryPlace());
  return {place.arena, place.offset, buffer.sizes, buffer.dim_order, buffer.dtype};
}

ModelTensor buffer_in(const Json& json) {
  ModelTensor buffer{.place = MemoryPlace{json.at(0), json.at(1)}};
  read_json(json.at(2), buffer.sizes);
  read_json(json.at(3), buffer.dim_order);
  read_json(json.at(4), buffer.dtype);
  return buffer;
}

template <class Value>
std::vector<std::optional<Value>> optionals_in(const Json& list) {
  std::vector<std::optional<Value>> values(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (!list[i].is_null()) read_json(list[i], values[i]);
  }
  return values;
}

}  // namespace

void to_json(Json& json, const MethodRequest& request) {
  json = {{"program", bytes_of(request.program)},
          {"method", bytes_of(request.method)},
          {"data", json_list(request.data, bytes_of)},
          {"memory_bytes", request.memory_bytes},
          {"integer", request.integer},
          {"sizes", request.sizes},
          {"folder", bytes_of(request.folder)},
          {"calls", request.calls},
          {"buffers", json_list(request.buffers, buffer_json)}};
}

void to_json(Json& json, const MethodProgress& progress) {
  json = {{"state", progress.state},
          {"step", progress.step},
          {"message", progress.message},
          {"remedy", progress.remedy},
          {"error", progress.error}};
  if (progress.calls.empty()) return;
  json["outputs"] = progress.calls.back().outputs;
  json["buffers"] = progress.calls.back().buffers;
}

MethodRequest parse_method_request(std::string_view text) {
  const Json json = parse_json(text);
  MethodRequest request{.program = path_of(json.at("program")),
                        .method = path_of(json.at("method")),
                        .memory_bytes = json.at("memory_bytes"),
                        .integer = json.at("integer"),
                        .sizes = optionals_in<Dims>(json.at("sizes")),
                        .folder = path_of(json.at("folder"))};
  for (const Json& path : json.at("data")) request.data.push_back(path_of(path));
  for (const Json& call : json.at("calls")) request.calls.push_back(optionals_in<TensorFile>(call));
  for (const Json& buffer : json.at("buffers")) request.buffers.push_back(buffer_in(buffer));
  return request;
}

MethodProgress parse_method_progress(std::string_view line) {
  static constexpr auto kKeys =
      word_list("state", "step", "message", "remedy", "error", "outputs", "buffers");
  const Json document = parse_json(line);
  const JsonMembers members(document, {kKeys}, nullptr);
  MethodProgress progress;
  if (!members.read("state", progress.state)) throw InputError("there is no \"state\"");
  members.read("step", progress.step);
  members.read("message", progress.message);
  members.read("remedy", progress.remedy);
  members.read("error", progress.error);
  if (MethodOutputs call; members.read("outputs", call.outputs)) {
    members.read("buffers", call.buffers);
    progress.calls.push_back(std::move(call));
  }
  return progress;
}

}  // namespace layoutcheck

#include "layoutcheck/formats/json_writer.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace layoutcheck {

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(stream, &code_point);
    valid += is_valid ? text.substr(0, stream.Tell()) : "\xEF\xBF\xBD";
    text.remove_prefix(is_valid ? stream.Tell() : 1);
  }
  return valid;
}

void append_json(std::string& out, std::string_view text) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {
    out.append("\"").append(text).append("\"");
    return;
  }
  const std::string valid = valid_utf8(text);
  rapidjson::StringBuffer quoted;
  rapidjson::Writer(quoted).String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  out.append(quoted.GetString(), quoted.GetSize());
}

void append_json(std::string& out, double value) {
  if (std::isnan(value)) return append_json(out, "nan");
  const std::string text = fmt::to_string(value);
  if (std::isinf(value)) return append_json(out, text);
  out.append(text).append(text.find_first_of(".e") == std::string::npos ? ".0" : "");
}

void append_json(std::string& out, const Scalar& value) {
  std::visit([&](auto number) { append_json(out, number); }, value);
}

void append_json(std::string& out, Device device) {
  out.append("\"").append(format_as(device)).append("\"");
}

void append_json(std::string& out, Digest digest) {
  fmt::format_to(std::back_inserter(out), "\"{:016x}\"", std::to_underlying(digest));
}

void append_json(std::string& out, const CallResult& result) {
  JsonObject object(out);
  object.add("sizes", result.sizes).add("dtype", result.dtype).member("data") += '"';
  const std::size_t start = out.size();
  out.resize(start + (2 * result.data.size()));
  char* digits = out.data() + start;
  // Without a table, so that it compiles to vector instructions.
  const auto digit = [](std::byte half) {
    const auto value = std::to_integer<char>(half);
    return static_cast<char>(value + (value < 10 ? '0' : 'a' - 10));
  };
  for (const std::byte byte : result.data) {
    *digits++ = digit(byte >> 4);
    *digits++ = digit(byte & std::byte{15});
  }
  out += '"';
}

void append_json(std::string& out, ValueRange range) {
  append_json(out, std::array{range.min, range.max});
}

}  // namespace layoutcheck

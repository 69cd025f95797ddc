#include "layoutcheck/formats/json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>
#include <vector>

namespace layoutcheck {
namespace {

// The library's own builder overwrites a repeated key, searches an object for each new one, and has
// no limit of depth.
class Builder {
 public:
  explicit Builder(Json& root) : root_(root) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? add(static_cast<std::int64_t>(value)) : add(value);
  }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const Json::binary_t&) { return false; }
  bool start_object(std::size_t) { return open<Json::object_t>(); }
  bool start_array(std::size_t) { return open<Json::array_t>(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(const std::string& name) {
    open_[depth_ - 1]->get_ref<Json::object_t&>().emplace_back(name, nullptr);
    return true;
  }
  [[noreturn]] static bool parse_error(std::size_t offset, const std::string&,
                                       const Json::exception& error) {
    // The library's text starts with its own place, and may end with a token of any length.
    std::string_view cause = error.what();
    cause = cause.substr(0, std::min(cause.find("; last read"), cause.find(" parsing '")));
    cause.remove_prefix(cause.contains(" - ") ? cause.find(" - ") + 3 : cause.find("] ") + 2);
    throw JsonSyntaxError(fmt::format("not valid JSON: {}", cause), offset - 1);
  }

 private:
  Json& next_place() {
    if (depth_ == 0) return root_;
    Json& parent = *open_[depth_ - 1];
    return parent.is_array() ? parent.get_ref<Json::array_t&>().emplace_back()
                             : parent.get_ref<Json::object_t&>().back().second;
  }
  bool add(Json value) {
    next_place() = std::move(value);
    return true;
  }
  template <class Container>
  bool open() {
    if (depth_ == open_.size()) {
      throw InputError(fmt::format("brackets nest deeper than the limit of {}", kMaxNesting));
    }
    Json& place = next_place() = Container();
    place.get_ref<Container&>().reserve(8);
    open_[depth_++] = &place;
    return true;
  }
  bool close() {
    --depth_;
    return true;
  }

  Json& root_;
  std::array<Json*, kMaxNesting> open_{};
  std::size_t depth_ = 0;
};

void spell_out_infinities(Json& value) {
  if (value.is_structured()) {
    for (Json& entry : value) spell_out_infinities(entry);
  } else if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    value = std::isnan(value.get<double>()) ? "nan" : fmt::to_string(value.get<double>());
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  // The library takes a NUL for the end of the text.
  if (text.contains('\0')) throw JsonSyntaxError("not valid JSON: a NUL byte", text.find('\0'));
  Json root;
  Builder builder(root);
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, true);
  return root;
}

std::string dump(Json value) {
  spell_out_infinities(value);
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json object_with_room(std::size_t count) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(count);
  return object;
}

std::string valid_utf8(std::string_view text) { return parse_json(dump(text)).get<std::string>(); }

void to_json(Json& json, Device device) { json = format_as(device); }

void to_json(Json& json, Digest digest) {
  json = fmt::format("{:016x}", std::to_underlying(digest));
}

void to_json(Json& json, ValueRange range) { json = {range.min, range.max}; }

void to_json(Json& json, const CallResult& result) {
  json = {{"sizes", result.sizes},
          {"dtype", result.dtype},
          {"data", fmt::format("{:02x}", fmt::join(result.data, ""))}};
}

}  // namespace layoutcheck

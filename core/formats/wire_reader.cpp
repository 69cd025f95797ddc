#include "layoutcheck/formats/wire_reader.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// Once it meets anything unexpected it has failed for good, so callers check only at the end.
class Cursor {
 public:
  explicit Cursor(std::string_view line) : rest_(line), failed_(line.size() > kMaxCaseBytes) {}

  bool is_done() const { return !failed_ && rest_.empty(); }
  void require(bool condition) { failed_ |= !condition; }

  [[gnu::always_inline]] bool skip(std::string_view token) {
    if (failed_ || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  /// Reads a member if it comes next. `opening` runs from its comma or brace to its colon.
  template <class Field>
  [[gnu::always_inline]] bool member(std::string_view opening, Field& field) {
    if (!skip(opening)) return false;
    read(field);
    return true;
  }

 private:
  void read(std::int64_t& value) {
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    const auto digits = rest_.substr(0, end - rest_.data());
    require(error == std::errc{} &&
            (digits == "0" || !(digits.starts_with('0') || digits.starts_with("-0"))));
    rest_.remove_prefix(digits.size());
  }

  void read(std::string_view& text) {
    require(skip("\""));
    const auto is_plain = [](char letter) {
      return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    text = {rest_.begin(), std::ranges::find_if_not(rest_, is_plain)};
    rest_.remove_prefix(text.size());
    require(skip("\""));
  }

  template <Named Enum>
  void read(Enum& value) {
    std::string_view text;
    read(text);
    const auto named = from_name<Enum>(text);
    require(named.has_value());
    value = named.value_or(Enum{});
  }

  void read(Digest& digest) {
    std::string_view text;
    read(text);
    std::uint64_t bits = 0;
    const char* const end = std::from_chars(text.data(), text.data() + text.size(), bits, 16).ptr;
    require(text.size() == 16 && end == text.data() + text.size());
    digest = Digest{bits};
  }

  void read(Device& device) {
    std::int64_t index = 0;
    const bool is_cpu = skip("\"cpu");
    if (!is_cpu && !member("\"cuda:", index)) require(skip("\"cuda"));
    require(skip("\"") && index >= 0 && index <= INT8_MAX);
    device = {is_cpu ? DeviceType::CPU : DeviceType::CUDA, static_cast<DeviceIndex>(index)};
  }

  void read(Step& step) {
    require(member("{\"op\":", step.op));
    const bool is_alias = step.op == StepOp::Alias;
    if (is_alias || step.op == StepOp::Resize) {
      require(member(",\"sizes\":", step.sizes) || is_alias);
    }
    if (is_alias) member(",\"dim_order\":", step.dim_order);
    if (is_alias || step.op == StepOp::Copy) member(",\"strides\":", step.strides);
    if (step.op == StepOp::Clone) member(",\"dtype\":", step.dtype);
    if (step.op == StepOp::To) require(member(",\"device\":", step.device));
    require(skip("}"));
  }

  template <class Value>
  void read(std::optional<Value>& field) {
    read(field.emplace());
  }

  // The shortest of the limits on lists serves for all.
  template <std::ranges::range List>
  void read(List& list) {
    require(skip("["));
    if (skip("]")) return;
    do {
      std::ranges::range_value_t<List> item{};
      read(item);
      list.push_back(std::move(item));
    } while (list.size() < kMaxSteps && skip(","));
    require(skip("]"));
  }

  std::string_view rest_;
  bool failed_;
};

}  // namespace

bool read_wire_case(std::string_view line, Case& test, DataUse& data) {
  test.reset();
  data = DataUse::Digest;
  Cursor in(line);
  in.require(in.member("{\"profile\":", test.profile) && in.member(",\"op\":", test.op) &&
             in.member(",\"sizes\":", test.sizes));
  in.member(",\"dim_order\":", test.dim_order);
  in.member(",\"strides\":", test.strides);
  in.member(",\"dtype\":", test.dtype);
  in.member(",\"buffer_bytes\":", test.buffer_bytes);
  in.member(",\"storage_offset\":", test.storage_offset);
  in.member(",\"dynamism\":", test.dynamism);
  if (test.op == Op::Full) in.require(in.member(",\"value\":", test.value.emplace<std::int64_t>()));
  if (test.op == Op::FromValues) {
    in.require(in.member(",\"source_dtype\":", test.source_dtype) &&
               in.member(",\"count\":", test.count));
  }
  if (test.op == Op::Randint) {
    in.require(in.member(",\"low\":", test.low) && in.member(",\"high\":", test.high));
  }
  in.member(",\"then\":", test.then);
  in.member(",\"data\":", data);
  return in.skip("}") && in.is_done() && !find_flaw(test);
}

bool read_wire_outcome(std::string_view line, Outcome& outcome) {
  outcome.clear();
  Cursor in(line);
  in.require(in.member("{\"verdict\":", outcome.verdict) &&
             outcome.verdict <= Verdict::Unsupported);
  in.member(",\"step\":", outcome.step);
  if (std::string_view reason; in.member(",\"reason\":", reason)) {
    outcome.reason = from_name<Reason>(reason);
    if (!outcome.reason) outcome.message = reason;
  }
  in.member(",\"sizes\":", outcome.sizes);
  in.member(",\"dim_order\":", outcome.dim_order);
  in.member(",\"strides\":", outcome.strides);
  in.member(",\"numel\":", outcome.numel);
  in.member(",\"nbytes\":", outcome.nbytes);
  in.member(",\"dtype\":", outcome.dtype);
  in.member(",\"device\":", outcome.device);
  in.member(",\"digest\":", outcome.digest);
  in.member(",\"earlier_digests\":", outcome.earlier_digests);
  return in.skip("}") && in.is_done();
}

}  // namespace layoutcheck

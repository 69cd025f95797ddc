#include "fuzz/harness/case_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <unordered_map>

#include "fuzz/generate/mutator.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
// NOLINTEND(readability-identifier-naming)

namespace layoutcheck {
namespace {

// Under ASan, parsing costs more than the run. Nearly every input is one that the mutator has
// just written, or one of the corpus that it keeps going back to.
struct KnownInputs {
  std::string written_text;
  Case written;
  std::unordered_map<std::string, Case> parsed;
};

KnownInputs& known_inputs() {
  static KnownInputs known;
  return known;
}

// libFuzzer knows the values that the code has compared this one with.
void mutate_bytes(std::int64_t& value) {
  LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&value), sizeof value, sizeof value);
}

}  // namespace

std::optional<Case> decode_case(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t kMostRemembered = 20'000;
  KnownInputs& known = known_inputs();
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (size > 0 && text == known.written_text) return known.written;
  if (const auto found = known.parsed.find(std::string(text)); found != known.parsed.end()) {
    return found->second;
  }
  const auto saved = parse_case(text);
  if (!saved || !std::holds_alternative<Case>(saved->test)) return std::nullopt;
  if (known.parsed.size() == kMostRemembered) known.parsed.clear();
  return known.parsed.emplace(text, saved->tensor_case()).first->second;
}

void fail_on(std::string_view signature, const Case& test) {
  fmt::print(stderr, "Assertion failure: {}\n{}\n", signature, dump(test));
  std::abort();
}

}  // namespace layoutcheck

extern "C" std::size_t LLVMFuzzerCustomMutator(  // NOLINT(readability-identifier-naming)
    std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned int seed) {
  using namespace layoutcheck;
  Random random(seed, 0);
  Case test = decode_case(data, size).value_or(Case{});
  mutate(random, test, mutate_bytes);
  std::string text = dump(test);
  if (text.size() > max_size) return size;
  std::ranges::copy(text, data);
  KnownInputs& known = known_inputs();
  known.written = std::move(test);
  known.written_text = std::move(text);
  return known.written_text.size();
}

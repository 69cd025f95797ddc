// The ATen calls of a run of `fuzz --target libtorch --ops call`, with nothing around them. It
// reads the calls from stdin, as `layoutcheck gen` prints them, and prints how many it made a
// second.

#include <fmt/format.h>

#include <chrono>
#include <iostream>

#include "fuzz/operators/catalog.h"
#include "fuzz/operators/memory.h"
#include "layoutcheck/formats/case_reader.h"

int main() try {
  using namespace layoutcheck;
  using Clock = std::chrono::steady_clock;
  std::ios::sync_with_stdio(false);
  reference::prepare_for_calls();
  CaseReader reader(std::cin);
  CallMemory memory;
  Outcome outcome;
  Clock::duration in_aten{};
  double calls = 0;
  while (auto saved = reader.next()) {
    auto& call = std::get<OperatorCall>(saved->value().test);
    bind_arguments(call);
    outcome.clear();
    if (!memory.prepare(call, outcome)) continue;
    const auto start = Clock::now();
    reference::call_operator(call, memory.bytes(), memory.placements(), {}, outcome);
    in_aten += Clock::now() - start;
    ++calls;
  }
  fmt::print("{}\n", calls / std::chrono::duration<double>(in_aten).count());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

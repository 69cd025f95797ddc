// The tensor library alone, held to its own laws.

#include "fuzz/harness/case_input.h"
#include "fuzz/harness/laws.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace layoutcheck;
  static CoreTarget core;
  const auto test = decode_case(data, size);
  if (!test) return -1;
  if (const auto law = find_broken_law(core, *test, kHarnessMaxBytes)) fail_on(*law, *test);
  return 0;
}

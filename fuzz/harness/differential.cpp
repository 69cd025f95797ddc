// The loop of `layoutcheck fuzz`, with libFuzzer as the source of cases.

#include <cstdlib>
#include <string_view>

#include "fuzz/harness/case_input.h"
#include "fuzz/kinds/tensors/reference_checker.h"
#include "fuzz/run/block.h"
#include "fuzz/targets/core_target.h"
#include "fuzz/targets/legacy_strides.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace layoutcheck;
  static ReferenceChecker checker = [] {
    // The legacy target shows that the harness can fail.
    const char* const target = std::getenv("LAYOUTCHECK_TARGET");
    const bool is_legacy = target != nullptr && std::string_view(target) == "legacy";
    return ReferenceChecker(
        std::make_shared<CoreTarget>(is_legacy ? legacy_strides : wrapped_strides),
        kHarnessMaxBytes);
  }();
  const auto test = decode_case(data, size);
  if (!test) return -1;
  const CaseRun case_run = checker.check_one(*test);
  if (case_run.grade.failure) {
    fail_on(signature_of(way_of(locate(checker, case_run), *test), *test), *test);
  }
  return 0;
}

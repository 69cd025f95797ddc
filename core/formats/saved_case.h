#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/formats/api.h"
#include "layoutcheck/model/case.h"
#include "layoutcheck/model/operator_call.h"
#include "layoutcheck/model/outcome.h"
#include "layoutcheck/model/symptom.h"

namespace layoutcheck {

/// What the words in which a layout was given say, beyond its numbers.
struct Spelling {
  std::optional<Api> api{};
  bool has_byte_strides = false;
  /// Set if a stride or the offset is not a whole number of items, which no tensor can have. The
  /// case then has neither.
  std::string misalignment{};
};

/// How a finding failed when it was saved. In a baseline it covers this failure, and no other.
struct SavedFailure {
  Symptom symptom{};
  std::optional<Reason> reason{};
  std::vector<std::string> calls{};  ///< The ops, steps or operator that were seen to fail so.
  bool is_row_major = false;
  bool is_intermittent = false;
};

/// What has to run with a case, in one new process, for it to fail.
struct Sequence {
  std::vector<AnyCase> after{};  ///< The cases that come first.
  std::int64_t runs = 1;         ///< Of the case itself.

  bool is_alone() const { return after.empty() && runs == 1; }
};

/// A case with all that a file says about it.
struct SavedCase {
  Case test{};
  std::optional<Outcome> expect{};
  std::string name{};
  std::string note{};
  std::string source{};
  std::optional<DataUse> data{};  ///< Set on a case that is sent to a target.
  bool has_profile = true;        ///< If not, `--profile` chooses.
  std::int64_t line = 0;
  std::optional<OperatorCall> call{};  ///< If the case is an operator call. `test` is then unused.

  Spelling spelling{};
  std::optional<SavedFailure> failure{};
  Sequence sequence{};
  bool passes = false;  ///< A baseline has it as a case that worked.

  AnyCase any() const { return call ? AnyCase(*call) : AnyCase(test); }

  /// Becomes `SavedCase{}`, and keeps its memory.
  void reset() {
    test.reset();
    expect.reset();
    for (std::string* const text : {&name, &note, &source}) text->clear();
    data.reset();
    has_profile = true;
    line = 0;
    call.reset();
    spelling = {};
    failure.reset();
    sequence = {};
    passes = false;
  }
};

inline SavedCase to_saved_case(const AnyCase& test) {
  const auto* const call = std::get_if<OperatorCall>(&test);
  return call != nullptr ? SavedCase{.call = *call} : SavedCase{.test = std::get<Case>(test)};
}

}  // namespace layoutcheck

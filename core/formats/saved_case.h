#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layoutcheck/formats/api.h"
#include "layoutcheck/model/any_case.h"
#include "layoutcheck/model/case.h"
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
  std::string field{};  ///< Of the outcome, that showed it. Empty if the verdict did.
};

/// What has to run with a case, in one new process, for it to fail.
struct Sequence {
  std::vector<AnyCase> after{};  ///< The cases that come first.
  std::int64_t runs = 1;         ///< Of the case itself.

  bool is_alone() const { return after.empty() && runs == 1; }
};

/// A case with all that a file says about it.
struct SavedCase {
  AnyCase test{};
  std::optional<Outcome> expect{};
  std::string name{};
  std::string note{};
  std::string source{};
  std::optional<DataUse> data{};  ///< Set on a case that is sent to a target.
  bool has_profile = true;        ///< If not, `--profile` chooses.
  std::int64_t line = 0;
  Spelling spelling{};
  std::optional<SavedFailure> failure{};
  Sequence sequence{};
  bool passes = false;  ///< A baseline has it as a case that worked.

  Case& tensor_case() { return std::get<Case>(test); }
  const Case& tensor_case() const { return std::get<Case>(test); }

  /// Whether it is a finding that a single run of its case may not show.
  bool is_intermittent() const {
    // Formats 1 and 2 say so only by this note, whose words are part of those formats.
    return failure ? failure->is_intermittent
                   : note ==
                         "does not reproduce alone: it failed only after other cases in the same "
                         "process";
  }
};

}  // namespace layoutcheck

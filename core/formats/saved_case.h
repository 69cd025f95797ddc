#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "layoutcheck/model/case.h"
#include "layoutcheck/model/outcome.h"

namespace layoutcheck {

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

  /// Becomes `SavedCase{}`, and keeps its memory.
  void reset() {
    test.reset();
    expect.reset();
    for (std::string* const text : {&name, &note, &source}) text->clear();
    data.reset();
    has_profile = true;
    line = 0;
  }
};

}  // namespace layoutcheck

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "fuzz/run/finding.h"
#include "tool/report/output.h"

namespace layoutcheck {

/// One line of a CI system's view of a run.
struct CiItem {
  enum class Result : std::uint8_t { Passed, Skipped, Failed, Unreadable, Warning };

  Result result;
  std::string title;
  std::string detail{};
  Origin origin{};
  std::string variant{};  ///< What tells it from others of its title, such as a profile.
};

/// JUnit XML or GitHub Actions annotations. Users' text stays text in both.
class CiReport {
 public:
  /// Null for a format that is neither.
  static std::unique_ptr<CiReport> for_output(Output& output, Command command);
  virtual ~CiReport() = default;

  virtual void add(const CiItem& item) = 0;
  virtual void finish(const std::string& summary, double seconds) = 0;
};

}  // namespace layoutcheck

#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/planted/planted_bug.h"
#include "fuzz/run/finding.h"
#include "fuzz/run/source.h"

namespace layoutcheck::planted {

inline constexpr std::uint64_t kBudget = 100'000;

struct Catch {
  std::uint64_t cases;  ///< That it took, the failing one included.
  Case shrunk;
};

/// Runs cases until one shows the bug. As with an outside target, reasons are not compared, and a
/// case that could not be sent is spent for nothing.
std::optional<Catch> hunt(const Bug& bug, const CaseSource& source);

/// The findings of a run that has a folder as its baseline, and saves its own there.
std::vector<Finding> findings_of(const Bug& bug, const CaseSource& source,
                                 const std::filesystem::path& folder);

/// The baseline: every field drawn uniformly, with ranks to 5, sizes to 8 and strides to 64.
CaseSource uniform_cases(std::uint64_t seed, std::uint64_t size);

}  // namespace layoutcheck::planted

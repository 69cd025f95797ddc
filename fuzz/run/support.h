#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "fuzz/operators/layouts.h"
#include "fuzz/run/tally.h"

namespace layoutcheck {

/// What the calls of one operator came to. It can pass between forked processes as bytes.
struct OperatorSupport {
  std::string_view name;  ///< The catalog's.
  std::array<Counts<CallStatus>, kCountOf<LayoutKind>> by_layout{};
  std::optional<std::uint64_t> first_wrong_row_major{};  ///< The index of that case.

  void add(const CaseRun& case_run, std::uint64_t index) {
    const CallStatus status = case_run.grade.call_status.value();
    const LayoutKind kind = kind_of(*case_run.call());
    const bool speaks_of_control =
        status == CallStatus::WrongRowMajor || status == CallStatus::NotReached;
    // Any other result shows that the control was right.
    if (kind != LayoutKind::RowMajor || speaks_of_control) {
      ++by_layout[index_of(LayoutKind::RowMajor)][speaks_of_control ? status : CallStatus::Right];
    }
    if (!speaks_of_control) ++by_layout[index_of(kind)][status];
    if (status == CallStatus::WrongRowMajor && !first_wrong_row_major) {
      first_wrong_row_major = index;
    }
  }

  void operator+=(const OperatorSupport& other) {
    for (std::size_t kind = 0; kind < by_layout.size(); ++kind) {
      by_layout[kind] += other.by_layout[kind];
    }
  }

  const Counts<CallStatus>& operator[](LayoutKind kind) const { return by_layout[index_of(kind)]; }
  /// Whether the target took one of its calls row-major.
  bool is_reached() const {
    return (*this)[LayoutKind::RowMajor][CallStatus::Right] +
               (*this)[LayoutKind::RowMajor][CallStatus::WrongRowMajor] >
           0;
  }
};

/// The worst that was seen. A layout is refused only if no call with it was accepted.
inline CallStatus summary_of(const Counts<CallStatus>& counts) {
  using enum CallStatus;
  for (const CallStatus status : {Wrong, WrongRowMajor, Right, Refused}) {
    if (counts[status] > 0) return status;
  }
  return NotReached;
}

/// The support table, by operator.
using SupportTable = std::map<std::string_view, OperatorSupport>;

}  // namespace layoutcheck

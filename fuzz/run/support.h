#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "fuzz/kinds/kind.h"
#include "fuzz/run/tally.h"

namespace layoutcheck {

/// What the calls of one operator came to. It can pass between forked processes as bytes.
struct OperatorSupport {
  std::string_view name;  ///< The catalog's.
  std::array<Counts<CallStatus>, kCountOf<LayoutKind>> by_layout{};
  std::uint64_t calls = 0;

  void add(LayoutKind kind, CallStatus status) {
    ++calls;
    const bool speaks_of_control =
        status == CallStatus::WrongRowMajor || status == CallStatus::NotReached;
    // Any other result shows that the control was right.
    if (kind != LayoutKind::RowMajor) {
      ++by_layout[index_of(LayoutKind::RowMajor)][speaks_of_control ? status : CallStatus::Right];
    }
    if (status != CallStatus::NotReached || kind == LayoutKind::RowMajor) {
      ++by_layout[index_of(kind)][status];
    }
  }

  /// Shrinking, or a baseline, may give a failing case a kind of layout that no failing call of the
  /// run had.
  void add_failing(LayoutKind kind) {
    Counts<CallStatus>& counts = by_layout[index_of(kind)];
    if (counts[CallStatus::Wrong] + counts[CallStatus::WrongRowMajor] == 0) {
      ++counts[CallStatus::Wrong];
    }
  }

  void operator+=(const OperatorSupport& other) {
    calls += other.calls;
    for (std::size_t kind = 0; kind < by_layout.size(); ++kind) {
      by_layout[kind] += other.by_layout[kind];
    }
  }

  const Counts<CallStatus>& operator[](LayoutKind kind) const { return by_layout[index_of(kind)]; }
  /// Whether the target took one of its calls row-major.
  bool is_reached() const {
    Counts<CallStatus> counts = (*this)[LayoutKind::RowMajor];
    counts[CallStatus::NotReached] = 0;
    return counts != Counts<CallStatus>{};
  }
};

/// Neighbouring cases of one operator share a row.
inline void count_support(const CaseRun& case_run, std::vector<OperatorSupport>& rows) {
  const Kind& kind = kind_of(case_run.test);
  const std::optional<SupportCell> cell = kind.cell_of(case_run.test);
  if (!cell) return;
  if (rows.empty() || rows.back().name != cell->name) {
    rows.push_back({kind.last_call(case_run.test)});
  }
  rows.back().add(cell->layout, case_run.grade.call_status.value());
}

/// The worst that was seen. A layout is refused only if no call with it was accepted.
inline CallStatus summary_of(const Counts<CallStatus>& counts) {
  using enum CallStatus;
  for (const CallStatus status : {Wrong, WrongRowMajor, Right, Undecided, Refused}) {
    if (counts[status] > 0) return status;
  }
  return NotReached;
}

/// The support table, by operator.
using SupportTable = std::map<std::string_view, OperatorSupport>;

}  // namespace layoutcheck

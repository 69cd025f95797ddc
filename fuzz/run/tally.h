#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>

#include "fuzz/kinds/checker.h"

namespace layoutcheck {

/// A count for each value of an enum.
template <Named Enum>
class Counts {
 public:
  std::uint64_t& operator[](Enum value) { return counts_[index_of(value)]; }
  std::uint64_t operator[](Enum value) const { return counts_[index_of(value)]; }
  /// Counts the value at the position of each bit.
  void add_each(std::uint32_t bits) {
    for (; bits != 0; bits &= bits - 1) ++counts_[std::countr_zero(bits)];
  }
  void operator+=(const Counts& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus{});
  }
  friend bool operator==(const Counts&, const Counts&) = default;

 private:
  std::array<std::uint64_t, kCountOf<Enum>> counts_{};
};

/// What the cases of a run came to.
struct Tally {
  std::uint64_t cases = 0;
  std::uint64_t overflows = 0;
  std::uint64_t unchecked_answers = 0;   ///< Answered, and yet could not be graded.
  std::uint64_t accepted_with_data = 0;  ///< Whose elements show more than their strides do.
  Counts<Field> compared;
  Counts<Field> expects_left_out;
  FieldSet asked_in_vain;
  Counts<Verdict> verdicts;
  Counts<Reason> reasons;  ///< Those that the rules gave.
  Counts<GradeKind> grades;
  Counts<CallStatus> call_statuses;
  Counts<Difference> differences;
  Counts<Hazard> hazards;

  /// A case that a stop cut short is not counted.
  void add(const CaseRun& case_run) {
    const auto verdict = case_run.verdict();
    if (!verdict) return;
    const Grade& grade = case_run.grade;
    ++cases;
    ++verdicts[*verdict];
    ++grades[grade.kind()];
    if (grade.call_status) ++call_statuses[*grade.call_status];
    if (!grade.checked && verdict <= Verdict::Reject) ++unchecked_answers;
    FieldSet fields = grade.compared;
    if (grade.checked) fields.add(Field::Verdict);
    compared.add_each(fields.bits);
    expects_left_out.add_each(grade.expect_left_out.bits);
    asked_in_vain |= grade.asked_in_vain;
    if (grade.moves_data) ++accepted_with_data;
    if (grade.excuse) return;
    if (case_run.actual.overflow == true) ++overflows;
    if (case_run.expected.reason) ++reasons[*case_run.expected.reason];
    if (grade.failure) return;
    if (grade.hazard) {
      ++hazards[*grade.hazard];
    } else if (grade.difference) {
      ++differences[*grade.difference];
    }
  }

  void operator+=(const Tally& other) {
    cases += other.cases;
    overflows += other.overflows;
    call_statuses += other.call_statuses;
    unchecked_answers += other.unchecked_answers;
    accepted_with_data += other.accepted_with_data;
    compared += other.compared;
    expects_left_out += other.expects_left_out;
    asked_in_vain |= other.asked_in_vain;
    verdicts += other.verdicts;
    reasons += other.reasons;
    grades += other.grades;
    differences += other.differences;
    hazards += other.hazards;
  }

  std::uint64_t checked() const { return cases - grades[GradeKind::Unchecked]; }
  friend bool operator==(const Tally&, const Tally&) = default;
};

}  // namespace layoutcheck

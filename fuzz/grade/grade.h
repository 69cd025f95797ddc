#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/grade/fields.h"
#include "fuzz/rules/hazard.h"
#include "fuzz/targets/backend.h"
#include "layoutcheck/model/names.h"
#include "layoutcheck/model/reason.h"
#include "layoutcheck/model/symptom.h"

namespace layoutcheck {

/// A way in which a target may differ from PyTorch. docs/rules.md explains each.
// clang-format off
enum class Difference : std::uint8_t {
  RankLimit, DenseOnly, NarrowIntegers, Size1Stride, ExactBuffer, AliasPolicy, ResizePolicy,
  CastPolicy, DevicePolicy, OverlapPolicy, AtenOverflow, CloneOrder, DimOrderCheck, NegativeSize,
  LossyValues, BeyondPyTorch,
};
// clang-format on

constexpr auto names(Difference) {
  return word_list("rank-limit", "dense-only", "narrow-integers", "size1-stride", "exact-buffer",
                   "alias-policy", "resize-policy", "cast-policy", "device-policy",
                   "overlap-policy", "aten-overflow", "clone-order", "dim-order-check",
                   "negative-size", "lossy-values", "beyond-pytorch");
}

/// What came of an operator call.
enum class CallStatus : std::uint8_t {
  Right,
  Refused,        ///< The target takes the call row-major, and cleanly refuses this layout.
  Wrong,          ///< A finding.
  WrongRowMajor,  ///< A finding that needs no layout: the control is wrong.
  Undecided,      ///< The control is right, and no probe could show the call right or wrong.
  NotReached,     ///< The target or ATen refuses the control, or the call has no one right result.
};

constexpr auto names(CallStatus) {
  return word_list("right", "refused", "wrong", "wrong-row-major", "undecided", "not-reached");
}

/// Why a case shows nothing of its target, whatever the target answered.
enum class Excuse : std::uint8_t {
  // These count as unsupported.
  NoOperators,
  Declined,
  RefusesControl,
  // This counts as what the other target made of the case.
  PeerDeclines,
  // These count as skipped.
  Excluded,
  BrokenPrecondition,
  ReferenceRefuses,
  ResizesOutput,
  ReadsPast,
  NoClearValues,
  NoTrip,
};

/// Where the results of an operator call differ from those expected.
struct WrongResult {
  std::size_t result = 0;
  std::size_t number = 0;
  bool is_shape = false;
  std::string_view probe{};  ///< The probe that showed it, if the call's own values did not.
};

/// What a failure has for its call if it was the `--against` target's, or took down a worker.
inline constexpr std::string_view kPeer = "against";
inline constexpr std::string_view kWorker = "worker";

/// How a case failed. Its texts are constants or the names of operators, so it can pass between
/// forked processes as bytes.
struct Failure {
  Symptom symptom;
  std::optional<Reason> reason{};  ///< The one that the rules give, if they refuse.
  std::string_view field{};        ///< The first field of the outcome that differs.
  std::string_view call{};         ///< If not the last call of the case.
  std::size_t steps = 0;           ///< How many steps the case needs to fail. `locate` sets it.
  bool is_row_major = false;       ///< Of an operator call whose control fails.
  bool is_intermittent = false;    ///< The call was run again at once, and then worked.

  bool same_way_as(const Failure& other) const {
    return symptom == other.symptom && reason == other.reason && call == other.call &&
           is_row_major == other.is_row_major && is_intermittent == other.is_intermittent;
  }
};

enum class GradeKind : std::uint8_t { Agree, Difference, Hazard, Finding, Unchecked };

constexpr auto names(GradeKind) {
  return word_list("agree", "difference", "hazard", "finding", "unchecked");
}

/// The judgement of one case. A failure outranks a hazard, and a hazard a difference.
struct Grade {
  bool checked = false;
  std::optional<Failure> failure{};
  std::optional<Hazard> hazard{};
  std::optional<Difference> difference{};
  std::optional<CallStatus> call_status{};  ///< Of an operator call or a program.
  FieldSet compared{};
  FieldSet expect_left_out{};  ///< The fields of its `expect` that were not compared.
  FieldSet asked_in_vain{};    ///< Those of them without which the case shows nothing.
  std::optional<Excuse> excuse{};
  std::optional<WrongResult> wrong_result{};
  std::optional<Stage> stage{};           ///< At which a backend refused or crashed.
  std::optional<bool> is_about_layout{};  ///< Of a failing program, if that is known.
  bool moves_data = false;  ///< The case's elements would show more than its strides do.

  GradeKind kind() const {
    if (failure) return GradeKind::Finding;
    if (hazard) return GradeKind::Hazard;
    if (difference) return GradeKind::Difference;
    return checked ? GradeKind::Agree : GradeKind::Unchecked;
  }
  /// Empty if the grade has no class.
  std::string_view class_name() const {
    if (failure) return name_of(failure->symptom);
    if (hazard) return name_of(*hazard);
    return difference ? name_of(*difference) : "";
  }
};

}  // namespace layoutcheck

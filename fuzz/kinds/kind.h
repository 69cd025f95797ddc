#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/kinds/checker.h"
#include "fuzz/operators/catalog.h"
#include "fuzz/targets/script_target.h"
#include "layoutcheck/explain/sketch.h"
#include "layoutcheck/tensor/layout_kind.h"

namespace layoutcheck {

/// What a run's cases are given to.
struct Executors {
  std::shared_ptr<Target> target;
  std::shared_ptr<Target> peer;  ///< Null to hold the target to PyTorch.
  std::shared_ptr<Target> aten;
  std::shared_ptr<ScriptTarget> python = nullptr;  ///< Set if the target is a backend.
  Device device{};                                 ///< Where the target runs.
  bool target_is_aten = false;
  std::int64_t max_bytes = 0;
};

/// Where a case counts in the support table. The name points into the case.
struct SupportCell {
  std::string_view name;
  LayoutKind layout;
  std::size_t rank;  ///< Of its first tensor.
};

/// Takes one thing about a case that a baseline should have a passing example of. A fine trait is
/// kept only beside a finding in the same call.
using TraitSink = std::function<void(bool is_fine, std::initializer_list<std::size_t> parts)>;

/// A program that shows a failure without layoutcheck.
struct Reproducer {
  std::string_view label;
  std::string text;
  std::string_view extension{};  ///< Empty for a few lines that are no whole file.
};

/// All that the engine knows of one kind of case. A member with a body suits a kind that has no
/// such thing.
class Kind {
 public:
  virtual ~Kind() = default;

  virtual std::unique_ptr<Checker> make_checker(const Executors& executors) const = 0;
  /// Adds the fields that a built-in target leaves implied. Returns whether it then has them all.
  virtual bool add_implied_fields(const AnyCase&, Outcome&) const { return false; }

  /// Its last op, step or operator. The text is never freed.
  virtual std::string_view last_call(const AnyCase& test) const = 0;
  /// What its failure is filed under. That text is never freed either.
  virtual std::string_view cause(const AnyCase& test) const { return last_call(test); }
  /// Whether a run takes a compile, so that none is repeated without need.
  virtual bool is_slow() const { return false; }
  /// How many small cases take as long, and as much memory. A heavy case is repeated less.
  virtual std::size_t weight(const AnyCase&) const { return 1; }
  virtual std::size_t count_steps(const AnyCase&) const { return 0; }
  /// Leaves only the part of a case that had this failure.
  virtual void cut_to(const Failure& failure, AnyCase& test) const = 0;
  /// Whether shrinking may reach the same bug through another call.
  virtual bool shrinks_to_other_calls() const { return false; }

  virtual std::optional<SupportCell> cell_of(const AnyCase&) const { return std::nullopt; }
  virtual void list_traits(const CaseRun& passing, const TraitSink& add) const = 0;
  /// The right outcome, to save with a finding.
  virtual std::optional<Outcome> expect_of(const CaseRun&, const Failure&) const { return {}; }
  /// For baselines of formats 1 and 2: a case that passed if this one is the smallest to fail so.
  virtual std::optional<AnyCase> barest_case(const AnyCase&, Symptom) const { return {}; }
  /// For those too: the symptom that their release gave to what is now this one.
  virtual Symptom former_symptom(const AnyCase&, Symptom symptom) const { return symptom; }

  /// The whole case, on one line.
  virtual std::string text(const AnyCase& test) const = 0;
  /// What `check` calls it. `runtime` is the version of what ran the kernels, if any did.
  virtual std::string heading(const AnyCase& test, std::string_view runtime) const = 0;
  /// How a user can meet its operator, where that differs from one operator to another.
  virtual std::optional<Exposure> exposure(const AnyCase&) const { return std::nullopt; }
  /// Which of its tensors are not row-major, for a row in the table of findings.
  virtual std::string layouts_text(const AnyCase&) const { return ""; }
  /// The outcome as a report shows it: without elements, and with the judgement's words.
  virtual Outcome shown_outcome(const CaseRun& case_run) const = 0;
  /// What went wrong, if no field of the outcome is to blame.
  virtual std::string fault_text(const CaseRun& case_run, const Failure& failure) const = 0;
  /// The labelled lines under a finding. A short report has only the first few.
  virtual std::vector<std::pair<std::string_view, std::string>> rows(const CaseRun&) const = 0;
  virtual std::size_t count_short_rows() const { return 1; }
  /// The graph of a failing case that has one.
  virtual Sketch sketch(const CaseRun&) const { return {}; }
  /// `is_steady` says that one run of the case shows its failure.
  virtual std::optional<Reproducer> reproducer(const CaseRun& case_run, const Failure& failure,
                                               bool is_steady) const = 0;
};

const Kind& tensor_kind();
const Kind& call_kind();
const Kind& program_kind();
const Kind& kind_of(const AnyCase& test);

/// Gives each case to the checker of its kind. Its batches are sized for the `expected` kind.
std::unique_ptr<Checker> make_any_checker(const Executors& executors, const Kind& expected);

/// What went wrong, in one line: the first field or element that differs, or the fault.
std::string first_difference(const CaseRun& case_run, const Failure& failure);

/// Reports leave out what is only there to be judged, such as the elements.
Outcome without_elements(Outcome outcome);

}  // namespace layoutcheck

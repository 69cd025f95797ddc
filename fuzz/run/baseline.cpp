#include "fuzz/run/baseline.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "fuzz/exec/stop.h"
#include "fuzz/operators/layouts.h"
#include "fuzz/run/block.h"
#include "fuzz/run/expect.h"
#include "fuzz/run/reduce.h"

namespace layoutcheck {
namespace {

class Loader {
 public:
  Loader(Checker& checker, FindingBook& book) : checker_(checker), book_(book) {}

  void load_finding(const PlacedCase& placed) {
    const SavedCase& saved = placed.saved;
    if (is_intermittent(saved) && saved.sequence.is_alone()) {
      // Running it would show nothing, so it stays known.
      state_.unchecked.push_back(placed.origin);
      for (const Way& way : ways_unseen(saved)) add_known(saved, {.test = saved.any()}, way);
      return;
    }
    const CaseRun case_run = run(saved);
    if (!case_run.grade.failure) {
      if (!was_interrupted()) {
        (case_run.grade.checked ? state_.fixed : state_.unchecked).push_back(placed.origin);
      }
      return;
    }
    const Failure located = case_run.grade.failure->symptom == Symptom::MissedExpect
                                ? *case_run.grade.failure
                                : locate(checker_, case_run);
    // Formats 1 and 2 do not record the failure, so it is the one that the case's last call has
    // now. Their cases were cut off after the first call that failed.
    const Way way = saved.failure ? way_of(*saved.failure) : way_of(located, saved.any());
    const bool is_at_last_call = saved.call || located.steps == saved.test.then.size() ||
                                 way.symptom == Symptom::MissedExpect;
    if (saved.failure || is_at_last_call) add_known(saved, case_run, way);
    // Format 2 may have saved PyTorch's overrun of its own memory as a wrong result. It is a crash.
    if (!saved.failure && saved.call && saved.call->profile == Profile::PyTorch &&
        way.symptom == Symptom::Crash) {
      add_known(saved, case_run, {way.call, Symptom::WrongElements});
    }
    if (!saved.failure && !saved.call && is_at_last_call) check_barest_case(placed, way);
    if (saved.sequence.is_alone() && located.symptom != Symptom::MissedExpect) {
      failing_.push_back({located, [test = case_run.test] { return test; }, 1, {}, placed.origin});
    }
  }

  // Only once every finding is known, since one may fail as another was saved.
  void file_new_ways() {
    for (const Sighting& sighting : failing_) {
      if (!book_.is_known(way_of(sighting.located, {}))) book_.add(sighting);
    }
  }

  void hold_to_passing(std::span<const PlacedCase* const> cases, PassingCases& passing) {
    checker_.restart();  // The findings may have damaged the target's memory.
    state_.passing = cases.size();
    // A short run calls each kernel too seldom to show a race or a leak, so some calls are
    // repeated.
    constexpr std::size_t kRepeats = 64;
    std::set<std::tuple<std::string, LayoutKind, std::size_t>> repeated;
    std::vector<const PlacedCase*> repeats;
    expect_to_work(cases, [&](const PlacedCase* placed, const CaseRun& case_run) {
      passing.keep(case_run);
      const OperatorCall* const call = case_run.call();
      if (call != nullptr && !call->tensors.empty() &&
          repeated.emplace(call->name, kind_of(*call), call->tensors[0].sizes.size()).second) {
        repeats.insert(repeats.end(), kRepeats, placed);
      }
    });
    expect_to_work(repeats, [](const PlacedCase*, const CaseRun&) {});
  }

  BaselineState state() && { return std::move(state_); }

 private:
  void expect_to_work(std::span<const PlacedCase* const> cases, const auto& on_working) {
    for (std::size_t first = 0; first < cases.size() && !was_interrupted();
         first += checker_.batch_size()) {
      const auto part = cases.subspan(first, std::min(checker_.batch_size(), cases.size() - first));
      std::vector<CaseRun> case_runs;
      case_runs.reserve(part.size());
      for (const PlacedCase* const placed : part) {
        case_runs.push_back({.test = placed->saved.any()});
      }
      checker_.check(case_runs);
      for (std::size_t i = 0; i < part.size() && !was_interrupted(); ++i) {
        if (has_worked(case_runs[i]) || case_runs[i].grade.call_status == CallStatus::Undecided) {
          on_working(part[i], case_runs[i]);
        } else {
          file_regression(case_runs[i], part[i]->origin,
                          history_of(cases.first(first + part.size())));
        }
      }
    }
  }

  static std::vector<Way> ways_unseen(const SavedCase& saved) {
    if (saved.failure) return {way_of(*saved.failure)};
    // The symptom was not recorded. What the rules expected leaves few that it could have been.
    const auto reason = saved.expect ? saved.expect->reason : std::nullopt;
    const std::string call = saved.call ? saved.call->name : std::string(saved.test.last_call());
    std::vector<Way> ways;
    for (const Symptom symptom : kAll<Symptom>) {
      if (symptom <= Symptom::Overflow) {
        ways.push_back(
            {call, symptom, symptom == Symptom::Accepts ? reason : std::nullopt, false, true});
      }
    }
    return ways;
  }

  static History history_of(std::span<const PlacedCase* const> cases) {
    return [cases](std::uint64_t count) {
      std::vector<AnyCase> tests;
      for (const PlacedCase* const placed :
           cases.last(std::min<std::size_t>(count, cases.size()))) {
        tests.push_back(placed->saved.any());
      }
      return tests;
    };
  }

  CaseRun run(const SavedCase& saved) {
    if (!saved.sequence.is_alone()) return check_after(checker_, saved.any(), saved.sequence);
    CaseRun case_run = checker_.check_one(saved.any());
    // An earlier finding may have damaged the target, and so have hidden or changed this failure.
    const auto& failure = case_run.grade.failure;
    if (!failure || !saved.failure || failure->symptom != saved.failure->symptom) {
      case_run = check_alone(checker_, saved.any());
    }
    // Every other finding has an `expect` too, which is only what the rules gave at the time.
    const bool may_miss = !saved.failure || saved.failure->symptom == Symptom::MissedExpect;
    if (!case_run.grade.failure && saved.expect && may_miss) {
      const bool is_outside = checker_.is_outside();
      case_run = checker_.check_one(saved.any(), needs_elements(saved.expect, is_outside));
      if (case_run.grade.difference < Difference::LossyValues || saved.failure) {
        hold_to_expect(case_run, *saved.expect, is_outside);
      }
    }
    return case_run;
  }

  void add_known(const SavedCase& saved, const CaseRun& case_run, const Way& way) {
    Finding known{.case_run = case_run,
                  .failure = case_run.grade.failure.value_or(Failure{way.symptom}),
                  .way = way,
                  .sequence = saved.sequence};
    if (saved.failure) {
      known.other_calls = {saved.failure->calls.begin(), saved.failure->calls.end()};
    }
    book_.add_known(std::move(known));
  }

  // Formats 1 and 2 have no passing cases. But their findings were shrunk, so one that is larger
  // than a scalar shows that the scalar did not fail in its way.
  void check_barest_case(const PlacedCase& placed, const Way& way) {
    const Case& test = placed.saved.test;
    if (test.sizes.empty() || !test.then.empty() || !placed.saved.note.empty() ||
        way.symptom != Symptom::Rejects) {
      return;
    }
    const CaseRun barest = checker_.check_one(Case{.profile = test.profile, .op = test.op});
    if (barest.grade.failure && way_of(*barest.grade.failure, barest.test) == way) {
      add_regression(barest, placed.origin);
    }
  }

  void add_regression(const CaseRun& case_run, const Origin& origin) {
    Finding finding = finding_of(case_run);
    finding.is_regression = true;
    book_.add_as_it_is(std::move(finding), origin);
  }

  void file_regression(CaseRun& case_run, const Origin& origin, const History& history) {
    if (!case_run.actual.verdict) return;
    if (!case_run.grade.failure) {
      case_run.grade.failure = {Symptom::Refuses};
      return add_regression(case_run, origin);
    }
    const Failure located = locate(checker_, case_run);
    const Way way = way_of(located, {});
    if (!book_.is_known(way)) {
      book_.add({located, [&] { return case_run.test; }, 1, history, origin});
    }
    // A known finding would cover it, though it used to work.
    if (book_.is_known(way) &&
        (confirmed_ways_.contains(way) || confirm(checker_, case_run.test))) {
      confirmed_ways_.insert(way);
      add_regression(at_first_failure(checker_, case_run), origin);
    }
  }

  Checker& checker_;
  FindingBook& book_;
  BaselineState state_;
  std::vector<Sighting> failing_;
  std::set<Way> confirmed_ways_;
};

}  // namespace

BaselineState load_baseline(std::span<const PlacedCase> cases, Checker& checker, FindingBook& book,
                            PassingCases& passing) {
  Loader loader(checker, book);
  std::vector<const PlacedCase*> passing_cases;
  for (const PlacedCase& placed : cases) {
    placed.saved.passes ? passing_cases.push_back(&placed) : loader.load_finding(placed);
  }
  loader.file_new_ways();
  loader.hold_to_passing(passing_cases, passing);
  return std::move(loader).state();
}

}  // namespace layoutcheck

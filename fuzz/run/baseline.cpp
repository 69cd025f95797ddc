#include "fuzz/run/baseline.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "fuzz/exec/stop.h"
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
    if (saved.is_intermittent() && saved.sequence.is_alone()) {
      // Running it would show nothing, so it stays known.
      state_.unchecked.push_back(placed.origin);
      for (const Way& way : ways_unseen(saved)) add_known(saved, {.test = saved.test}, way);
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
    const Way way = saved.failure ? way_of(*saved.failure) : way_of(located, saved.test);
    const Kind& kind = kind_of(saved.test);
    const bool is_at_last_call =
        located.steps == kind.count_steps(saved.test) || way.symptom == Symptom::MissedExpect;
    if (saved.failure || is_at_last_call) add_known(saved, case_run, way);
    if (!saved.failure && is_at_last_call) {
      const Symptom former = kind.former_symptom(saved.test, way.symptom);
      if (former != way.symptom) add_known(saved, case_run, {way.call, former});
      check_barest_case(placed, way);
    }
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
    // repeated. Fake tensors run no kernel.
    constexpr std::size_t kRepeats = 64;
    std::set<std::tuple<std::string, LayoutKind, std::size_t>> repeated;
    std::vector<const PlacedCase*> repeats;
    expect_to_work(cases, [&](const PlacedCase* placed, const CaseRun& case_run) {
      passing.keep(case_run);
      const auto cell = kind_of(case_run.test).cell_of(case_run.test);
      if (cell && !case_run.backend && kind_of(case_run.test).weight(case_run.test) == 1 &&
          repeated.emplace(cell->name, cell->layout, cell->rank).second) {
        repeats.insert(repeats.end(), kRepeats, placed);
      }
    });
    expect_to_work(repeats, [](const PlacedCase*, const CaseRun&) {});
  }

  BaselineState state() && { return std::move(state_); }

 private:
  void expect_to_work(std::span<const PlacedCase* const> cases, const auto& on_working) {
    const auto make = [&](std::size_t i, CaseRun& case_run) {
      case_run.test = cases[i]->saved.test;
      case_run.may_pack = true;
    };
    Loop(checker_, was_interrupted)
        .run(0, cases.size(), make, [&](std::size_t i, CaseRun& case_run) {
          if (has_worked(case_run) || case_run.grade.call_status == CallStatus::Undecided) {
            on_working(cases[i], case_run);
          } else {
            file_regression(
                case_run, cases[i]->origin,
                history_of(cases.size(), i, checker_.batch_size(),
                           [cases](std::uint64_t at) { return cases[at]->saved.test; }));
          }
          return !was_interrupted();
        });
  }

  static std::vector<Way> ways_unseen(const SavedCase& saved) {
    if (saved.failure) return {way_of(*saved.failure)};
    // The symptom was not recorded. What the rules expected leaves few that it could have been.
    const auto reason = saved.expect ? saved.expect->reason : std::nullopt;
    const std::string call = std::string(kind_of(saved.test).last_call(saved.test));
    std::vector<Way> ways;
    for (const Symptom symptom : kAll<Symptom>) {
      if (symptom <= Symptom::Overflow) {
        ways.push_back(
            {call, symptom, symptom == Symptom::Accepts ? reason : std::nullopt, false, true});
      }
    }
    return ways;
  }

  CaseRun run(const SavedCase& saved) {
    if (!saved.sequence.is_alone()) return check_after(checker_, saved.test, saved.sequence);
    CaseRun case_run = checker_.check_one(saved.test);
    // An earlier finding may have damaged the target, and so have hidden or changed this failure.
    const auto& failure = case_run.grade.failure;
    if (!failure || !saved.failure || failure->symptom != saved.failure->symptom) {
      case_run = check_alone(checker_, saved.test);
    }
    // Every other finding has an `expect` too, which is only what the rules gave at the time.
    const bool may_miss = !saved.failure || saved.failure->symptom == Symptom::MissedExpect;
    if (!case_run.grade.failure && saved.expect && may_miss) {
      const bool is_outside = checker_.is_outside();
      case_run = checker_.check_one(saved.test, needs_elements(saved.expect, is_outside));
      if (case_run.grade.difference < Difference::LossyValues || saved.failure) {
        hold_to_expect(case_run, saved, is_outside);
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

  // Formats 1 and 2 have no passing cases, but a finding that was shrunk may imply one.
  void check_barest_case(const PlacedCase& placed, const Way& way) {
    const auto test = kind_of(placed.saved.test).barest_case(placed.saved.test, way.symptom);
    if (!test || !placed.saved.note.empty()) return;
    const CaseRun barest = checker_.check_one(*test);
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
    if (!case_run.verdict()) return;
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

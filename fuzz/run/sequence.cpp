#include "fuzz/run/sequence.h"

#include <algorithm>
#include <cmath>

#include "fuzz/exec/stop.h"
#include "fuzz/kinds/kind.h"
#include "fuzz/run/loop.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

using Cases = std::vector<AnyCase>;

// Runs cases in a new process, until `visit(position, case_run)` returns false.
void run_in_order(Checker& checker, const Cases& cases, const auto& visit) {
  constexpr std::size_t kBatch = 256;  // Fixed, so that every command sends a sequence alike.
  checker.restart();
  Loop(checker, was_interrupted, kBatch)
      .run(
          0, cases.size(), [&](std::size_t i, CaseRun& case_run) { case_run.test = cases[i]; },
          [&](std::size_t i, CaseRun& case_run) {
            return case_run.verdict() && visit(i, case_run);
          });
}

class Search {
 public:
  Search(Checker& checker, const std::function<bool(const CaseRun&)>& is_it,
         const std::function<bool()>& keep_going)
      : checker_(checker), is_it_(is_it), keep_going_(keep_going) {}

  // A case that fails by chance, or once the target has run enough of them.
  std::optional<Recurrence> repeat(const AnyCase& test, std::size_t runs) {
    const Cases cases(runs, test);
    std::size_t failures = 0;
    run_in_order(checker_, cases, [&](std::size_t, const CaseRun& case_run) {
      if (is_it_(case_run) && failures++ == 0) hit_ = case_run;
      return true;
    });
    if (failures == 0) return std::nullopt;
    // Without chance, the first failure comes at the same run each time.
    const auto first = first_hit(cases);
    const auto is_steady = [&](int) { return first_hit(cases) == first; };
    if (first > 0 && std::ranges::all_of(std::array{0, 1, 2}, is_steady)) {
      return {{hit_, {.runs = static_cast<std::int64_t>(first.value()) + 1}}};
    }
    const double chance = static_cast<double>(failures) / static_cast<double>(runs);
    constexpr double kExpectedFailures = 20;  // So many that a replay is all but sure to have one.
    return {{hit_, {.runs = std::llround(kExpectedFailures / chance)}, chance}};
  }

  // A case that fails after certain others.
  std::optional<Recurrence> follow(Cases cases) {
    const std::size_t given = cases.size();
    if (!cut_at_failure(cases)) return std::nullopt;
    const AnyCase last = cases.back();
    // Ever smaller pieces are taken out of the cases before the last.
    for (std::size_t piece = cases.size() / 2; piece > 0 && has_budget(); piece /= 2) {
      for (std::size_t start = 0; start + 1 < cases.size() && has_budget();) {
        Cases fewer = cases;
        fewer.erase(
            fewer.begin() + static_cast<std::ptrdiff_t>(start),
            fewer.begin() + static_cast<std::ptrdiff_t>(std::min(start + piece, cases.size() - 1)));
        if (cut_at_failure(fewer)) {
          cases = std::move(fewer);
        } else {
          start += piece;
        }
      }
    }
    hit_.test = cases.back();
    cases.pop_back();
    if (cases.size() <= kMaxListLength && dump(cases).size() < kMaxCaseBytes / 2) {
      return {{hit_, {.after = std::move(cases)}}};
    }
    return repeat(last, 2 * given);
  }

 private:
  // A count and not a time, so that a search ends the same way on every machine.
  bool has_budget() const { return attempts_ < 300 && cases_run_ < 1'000'000 && keep_going_(); }

  // Returns whether the cases have the failure. If so, they are left to end with it.
  bool cut_at_failure(Cases& cases) {
    const auto position = first_hit(cases);
    if (!position || *position + 1 == cases.size()) return position.has_value();
    Cases shorter(cases.begin(), cases.begin() + static_cast<std::ptrdiff_t>(*position) + 1);
    if (first_hit(shorter)) {
      cases = std::move(shorter);
      return true;
    }
    // The controls of a batch run first, so a later case may be what did the damage.
    std::rotate(cases.begin() + static_cast<std::ptrdiff_t>(*position),
                cases.begin() + static_cast<std::ptrdiff_t>(*position) + 1, cases.end());
    return first_hit(cases).has_value();
  }

  std::optional<std::size_t> first_hit(const Cases& cases) {
    ++attempts_;
    std::optional<std::size_t> first;
    run_in_order(checker_, cases, [&](std::size_t position, const CaseRun& case_run) {
      ++cases_run_;
      if (!is_it_(case_run)) return true;
      first = position;
      hit_ = case_run;
      return false;
    });
    return first;
  }

  Checker& checker_;
  const std::function<bool(const CaseRun&)>& is_it_;
  const std::function<bool()>& keep_going_;
  CaseRun hit_;
  std::size_t attempts_ = 0;
  std::size_t cases_run_ = 0;
};

}  // namespace

History history_of(std::uint64_t size, std::uint64_t index, std::uint64_t batch_size,
                   std::function<AnyCase(std::uint64_t)> case_at) {
  const std::uint64_t end = std::min(size, ((index / batch_size) + 1) * batch_size);
  return [end, make = std::move(case_at)](std::uint64_t count) {
    Cases tests;
    for (std::uint64_t i = end - std::min(count, end); i < end; ++i) tests.push_back(make(i));
    return tests;
  };
}

CaseRun check_alone(Checker& checker, const AnyCase& test, bool lists_elements) {
  checker.restart();
  return checker.check_one(test, lists_elements);
}

CaseRun check_after(Checker& checker, const AnyCase& test, const Sequence& sequence) {
  Cases cases = sequence.after;
  cases.resize(cases.size() + sequence.runs, test);
  CaseRun last{.test = test};
  run_in_order(checker, cases, [&](std::size_t position, CaseRun& case_run) {
    if (position < sequence.after.size()) return true;
    last = case_run;
    return !last.grade.failure;
  });
  checker.restart();
  return last;
}

std::optional<Recurrence> find_recurrence(Checker& checker, const AnyCase& test, Symptom symptom,
                                          const History& history,
                                          const std::function<bool(const CaseRun&)>& is_it,
                                          const std::function<bool()>& keep_going) {
  Search search(checker, is_it, keep_going);
  // Each hang costs a timeout.
  const bool is_hang = symptom == Symptom::Hang;
  if (!keep_going()) return std::nullopt;
  if (kind_of(test).is_slow()) return search.repeat(test, is_hang ? 1 : 8);
  if (auto found = search.repeat(
          test, (is_hang ? 64 : 512) / std::min<std::size_t>(kind_of(test).weight(test), 32))) {
    return found;
  }
  std::size_t tried = 0;
  for (const std::uint64_t count : {1U << 9U, 1U << 12U, 1U << 16U}) {
    if (!history || !keep_going()) break;
    Cases cases = history(count);
    if (std::exchange(tried, cases.size()) == cases.size()) break;
    if (auto found = search.follow(std::move(cases))) return found;
  }
  return std::nullopt;
}

}  // namespace layoutcheck

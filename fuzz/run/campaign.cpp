#include "fuzz/run/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/protocol/stop.h"
#include "fuzz/run/expect.h"
#include "fuzz/run/reduce.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// Large enough that reporting a block costs nothing beside running it.
constexpr std::uint64_t kBlockSize = 8192;

AnyCase case_at(const CaseSource& source, std::uint64_t index) {
  AnyCase test;
  source.make(index, test);
  return test;
}

// Runs a dead worker's batch again, one case at a time. If none kills a worker, the first stands.
DeadWorker pin_down(const DeadWorker& death, const CaseSource& source, std::uint64_t batch_size,
                    const CheckerFactory& make_checker) {
  const CaseSource batch{
      std::min(batch_size, source.size - death.index),
      [&](std::uint64_t index, AnyCase& test) { source.make(death.index + index, test); }};
  for (Workers again(batch, 1, 1, std::nullopt, make_checker);
       again.running() && !stop_requested();) {
    for (const WorkerNews& news : again.listen()) {
      if (const auto* const dead = std::get_if<DeadWorker>(&news)) {
        return {death.index + dead->index, dead->how};
      }
    }
  }
  return {death.index, death.how + ", on it or one of the next, and not when they were run again"};
}

}  // namespace

Campaign::Campaign(Checker& checker, FindingBook& book, CampaignLimits limits,
                   std::function<void(const Tally&)> on_progress)
    : checker_(checker), book_(book), limits_(limits), on_progress_(std::move(on_progress)) {
  if (limits_.time) set_time_limit(*limits_.time);
}

void Campaign::note_wrong_row_major(const CaseRun& case_run) {
  const auto is_wrong = [](const CaseRun& other) {
    return other.grade.call_status == CallStatus::WrongRowMajor;
  };
  if (!is_wrong(case_run)) return;
  const Operator& op = *find_operator(case_run.call()->name);
  if (wrong_row_major_.contains(op.name())) return;
  // It is only listed, so it gets a moment to shrink where a finding gets a minute.
  int attempts_left = case_run.actual.message.contains("the target") ? 5 : 300;
  CaseRun& smallest = wrong_row_major_[op.name()] = case_run;
  smallest.test = control_of(op, *case_run.call());
  const auto still_wrong = [&](const AnyCase& test) {
    CaseRun attempt = checker_.check_one(test);
    if (!is_wrong(attempt)) return false;
    smallest = std::move(attempt);
    return true;
  };
  checker_.shrink(smallest.test, still_wrong, [&] { return attempts_left-- > 0 && may_shrink(); });
}

void Campaign::absorb(const Trouble& trouble) {
  tally_.unconfirmed_faults += trouble.unconfirmed_faults;
  if (bad_exit_.empty()) bad_exit_ = trouble.bad_exit;
  if (trouble.fatal_case.empty() || has_enough()) return;
  CaseRun case_run{.test = parse_case(trouble.fatal_case).value().test};
  case_run.grade.failure = {Symptom::Crash};
  const bool has_origin = last_replayed_ && last_replayed_->saved.any() == case_run.test;
  book_.add(
      locate(checker_, case_run), [&] { return case_run.test; }, 1,
      has_origin ? std::optional(last_replayed_->origin) : std::nullopt);
}

void Campaign::absorb(const CaseSource& source, const BlockResult& result) try {
  if (has_enough()) return;
  tally_ += result.tally;
  for (const Hazard hazard : kAll<Hazard>) {
    const auto index = result.first_hazards[index_of(hazard)];
    if (index && !hazard_examples_.contains(hazard)) {
      hazard_examples_[hazard].saved = to_saved_case(case_at(source, *index));
    }
  }
  for (const FailingCases& group : result.failing) {
    // Making a call again takes ATen's help, so that is done only for one that has to be shrunk.
    const auto example = [&] { return case_at(source, group.first_index); };
    if (has_enough()) break;
    tally_.unconfirmed_faults += group.count - book_.add(group.failure, example, group.count);
  }
  for (const OperatorSupport& support : result.support) {
    support_.try_emplace(support.name, support.name).first->second += support;
    if (support.first_wrong_row_major && !wrong_row_major_.contains(support.name)) {
      checker_.restart();  // An earlier call may have damaged the target's memory.
      note_wrong_row_major(checker_.check_one(case_at(source, *support.first_wrong_row_major)));
    }
  }
  absorb(result.trouble);
  if (on_progress_) on_progress_(tally_);
} catch (const CannotRun&) {
  if (!must_end()) throw;  // There was no time to make a call again.
}

void Campaign::report_fatal(const CaseRun& case_run) {
  tally_.add(case_run);
  book_.add_as_it_is(case_run, case_run.grade.failure.value());
}

// Running the case again, as shrinking would, could take this process down too.
void Campaign::report_death(const CaseSource& source, const DeadWorker& death) {
  CaseRun case_run{.test = case_at(source, death.index)};
  case_run.actual = {.verdict = Verdict::Crash,
                     .message = "the worker that ran this case " + death.how};
  case_run.grade = {true, Failure{.symptom = Symptom::Crash, .call = "worker"}};
  report_fatal(case_run);
}

void Campaign::run_in_workers(const CaseSource& source, std::size_t jobs,
                              const CheckerFactory& make_checker) {
  const std::uint64_t block_size =
      checker_.is_outside() || source.group_size > 1 ? checker_.batch_size() : kBlockSize;
  const std::uint64_t blocks = (source.size + block_size - 1) / block_size;

  Workers workers(source, block_size, std::min<std::uint64_t>(jobs, blocks),
                  limits_.time.transform(time_for_cases), make_checker);
  std::multimap<std::uint64_t, BlockResult> early;
  std::uint64_t next_block = 0;
  std::optional<DeadWorker> death;
  for (bool is_stopping = false; workers.running();) {
    for (WorkerNews& news : workers.listen()) {
      if (auto* const block = std::get_if<FinishedBlock>(&news)) {
        early.emplace(block->number, std::move(block->result));
      } else if (!death) {
        death = std::get<DeadWorker>(news);
      }
    }
    for (; early.contains(next_block); ++next_block) {
      absorb(source, early.extract(next_block).mapped());
    }
    if ((death || has_enough() || stop_requested()) && !std::exchange(is_stopping, true)) {
      workers.stop();
    }
  }
  for (const auto& [number, result] : early) absorb(source, result);
  if (death) report_death(source, pin_down(*death, source, checker_.batch_size(), make_checker));
  if (!death && !limits_.time && !has_enough() && !stop_requested() && tally_.cases < source.size) {
    throw CannotRun(
        fmt::format("a worker was stopped, and {} cases were not run", source.size - tally_.cases));
  }
}

void Campaign::run_here(const CaseSource& source) {
  constexpr std::uint64_t kSmallBlock = 256;
  if (limits_.time) stop_after(time_for_cases(*limits_.time));
  std::atomic<std::uint64_t> in_hand;
  BlockRunner runner(source, checker_, in_hand);
  for (std::uint64_t first = 0; first < source.size && !has_enough() && !stop_requested();
       first += kSmallBlock) {
    absorb(source, runner.run(first, std::min(first + kSmallBlock, source.size)));
  }
}

void Campaign::end_replay() { absorb(checker_.take_trouble(true)); }

void Campaign::file_if_failing(CaseRun& case_run, const PlacedCase& placed) {
  // An earlier case may have damaged the target's memory in a way that hides a crash.
  if (!case_run.grade.failure && saved_symptom(placed.saved) == Symptom::Crash) {
    // A restart would kill the process that ran the batch, and so lose how it exits.
    absorb(checker_.take_trouble(true));
    case_run = check_alone(checker_, case_run.test, case_run.lists_elements);
  }
  if (!case_run.grade.failure) return;
  if (book_.add(locate(checker_, case_run), [&] { return case_run.test; }, 1, placed.origin) == 0) {
    ++tally_.unconfirmed_faults;
    unconfirmed_.push_back(placed.origin);
  }
}

void Campaign::replay(std::span<const PlacedCase> cases,
                      const std::function<void(const Origin&, const std::string&)>& refuse) {
  std::vector<CaseRun> case_runs;
  for (const PlacedCase& placed : cases) {
    const auto& expect = placed.saved.expect;
    case_runs.push_back({.test = placed.saved.any(),
                         .lists_elements = needs_elements(expect, checker_.is_outside())});
  }
  checker_.check(case_runs);
  absorb(checker_.take_trouble(false));
  if (!cases.empty()) last_replayed_ = cases.back();
  for (std::size_t i = 0; i < case_runs.size() && !has_enough(); ++i) {
    CaseRun& case_run = case_runs[i];
    const auto& [saved, origin] = cases[i];
    file_if_failing(case_run, cases[i]);
    if (!case_run.grade.failure && saved.expect) {
      try {
        hold_to_expect(case_run, *saved.expect, checker_.is_outside());
      } catch (const InputError& error) {
        refuse(origin, error.what());
        continue;
      }
      if (const auto missed = case_run.grade.failure) book_.add_as_it_is(case_run, *missed, origin);
    }
    tally_.add(case_run);
    if (case_run.grade.call_status && case_run.actual.verdict != Verdict::Unsupported) {
      const std::string_view name = find_operator(case_run.call()->name)->name();
      support_.try_emplace(name, name).first->second.add(case_run, i);
      note_wrong_row_major(case_run);
    }
    if (case_run.grade.kind() == GradeKind::Hazard) {
      hazard_examples_.try_emplace(case_run.grade.hazard.value(), cases[i]);
    }
  }
  if (on_progress_) on_progress_(tally_);
}

}  // namespace layoutcheck

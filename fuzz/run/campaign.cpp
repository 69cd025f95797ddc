#include "fuzz/run/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/exec/stop.h"
#include "fuzz/run/expect.h"
#include "fuzz/run/reduce.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

// Large enough that reporting a block costs nothing beside running it.
constexpr std::uint64_t kBlockSize = 8192;
constexpr std::size_t kMostRemembered = 4096;

AnyCase case_at(const CaseSource& source, std::uint64_t index) {
  AnyCase test;
  source.make(index, test);
  return test;
}

// Runs a dead worker's batch again, one case at a time, until one kills a worker.
std::optional<DeadWorker> pin_down(const DeadWorker& death, const CaseSource& source,
                                   std::uint64_t batch_size, const CheckerFactory& make_checker) {
  const CaseSource batch{
      std::min(batch_size, source.size - death.index),
      [&](std::uint64_t index, AnyCase& test) { source.make(death.index + index, test); }};
  for (Workers again(batch, 1, 1, std::nullopt, make_checker);
       again.running() && !stop_requested();) {
    for (const WorkerNews& news : again.listen()) {
      if (const auto* const dead = std::get_if<DeadWorker>(&news)) {
        return DeadWorker{death.index + dead->index, dead->how};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Campaign::Campaign(Checker& checker, FindingBook& book, CampaignLimits limits,
                   std::function<void(const Tally&)> on_progress)
    : checker_(checker), book_(book), limits_(limits), on_progress_(std::move(on_progress)) {}

BaselineState Campaign::load_baseline(std::span<const PlacedCase> cases) {
  return layoutcheck::load_baseline(cases, checker_, book_, passing_);
}

void Campaign::begin(CaseSource& source) {
  source.picks_witnesses = book_.saves();
  checker_.start();
  if (limits_.time) set_time_limit(*limits_.time);
}

Trouble Campaign::trouble() const {
  Trouble trouble = trouble_;
  if (const auto& call = book_.stalled_call()) {
    trouble += {.undecided = fmt::format(
                    "the target once gave no answer in time to {}, and did when it was run again. "
                    "It may hang by chance, or the machine was busy: raise --timeout",
                    *call)};
  }
  return trouble;
}

SupportTable Campaign::support() const {
  SupportTable table = support_;
  for (const Finding& finding : book_.findings()) {
    const auto cell = kind_of(finding.case_run.test).cell_of(finding.case_run.test);
    const auto row = cell && cell->name == finding.way.call ? table.find(cell->name) : table.end();
    if (cell && row != table.end() && finding.way.symptom != Symptom::Refuses) {
      row->second.add_failing(cell->layout);
    }
  }
  return table;
}

void Campaign::absorb(const Trouble& trouble) {
  trouble_ += trouble;
  if (trouble.fatal_case.empty() || has_enough()) return;
  CaseRun case_run{.test = parse_case(trouble.fatal_case).value().test};
  case_run.grade.failure = {Symptom::Crash};
  const bool has_origin = last_replayed_ && last_replayed_->saved.test == case_run.test;
  book_.add({.located = locate(checker_, case_run),
             .example = [&] { return case_run.test; },
             .origin = has_origin ? std::optional(last_replayed_->origin) : std::nullopt});
}

void Campaign::absorb(const std::vector<OperatorSupport>& rows) {
  for (const OperatorSupport& row : rows) {
    support_.try_emplace(row.name, row.name).first->second += row;
  }
}

void Campaign::absorb(const CaseSource& source, const BlockResult& result) try {
  if (has_enough()) return;
  tally_ += result.tally;
  backend_tally_ += result.backend;
  for (const Hazard hazard : kAll<Hazard>) {
    const auto index = result.first_hazards[index_of(hazard)];
    if (index && !hazard_examples_.contains(hazard)) {
      hazard_examples_[hazard].saved.test = case_at(source, *index);
    }
  }
  for (const FailingCases& group : result.failing) {
    if (has_enough()) break;
    book_.add({group.failure, [&] { return case_at(source, group.first_index); }, group.count,
               history_of(source.size, group.first_index, checker_.batch_size(),
                          std::bind_front(case_at, std::cref(source)))});
  }
  absorb(result.support);
  passing_.add(result.witnesses);
  absorb(result.trouble);
  if (on_progress_) on_progress_(tally_);
} catch (const CannotRun&) {
  if (!must_end()) throw;
  trouble_ += {.undecided = "time ran out before a failing call could be made again: raise --time"};
}

void Campaign::report_fatal(const CaseRun& case_run) {
  tally_.add(case_run);
  book_.add_as_it_is(finding_of(case_run));
}

// Running the case again, as shrinking would, could take this process down too.
void Campaign::report_death(const CaseSource& source, const DeadWorker& death,
                            const CheckerFactory& make_checker) {
  const auto again = pin_down(death, source, checker_.batch_size(), make_checker);
  if (!again && death.was_killed) {
    throw CannotRun(fmt::format(
        "a worker was ended from outside, as when memory runs out, so run it again: it {}",
        death.how));
  }
  CaseRun case_run{.test = case_at(source, again.value_or(death).index)};
  case_run.actual = {
      .verdict = Verdict::Crash,
      .message =
          "the worker that ran this case " +
          (again ? again->how
                 : death.how + ", on it or one of the next, and not when they were run again")};
  case_run.grade = {true, Failure{.symptom = Symptom::Crash, .call = kWorker}};
  report_fatal(case_run);
}

void Campaign::run_in_workers(CaseSource source, std::size_t jobs,
                              const CheckerFactory& make_checker) {
  begin(source);
  const std::uint64_t block_size =
      checker_.is_outside() || source.group_size > 1 ? checker_.batch_size() : kBlockSize;
  const std::uint64_t blocks = (source.size + block_size - 1) / block_size;

  Workers workers(source, block_size, std::min<std::uint64_t>(jobs, blocks), limits_.time,
                  make_checker);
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
  if (was_interrupted()) return;
  if (death) return report_death(source, *death, make_checker);
  if (book_.saves()) passing_.save(source, checker_, book_);
}

void Campaign::run_here(CaseSource source) {
  begin(source);
  const std::uint64_t block_size = checker_.is_outside() ? checker_.batch_size() : 256;
  if (limits_.time) stop_after(*limits_.time);
  std::atomic<std::uint64_t> in_hand;
  BlockRunner runner(source, checker_, in_hand);
  for (std::uint64_t first = 0; first < source.size && !has_enough() && !stop_requested();
       first += block_size) {
    absorb(source, runner.run(first, std::min(first + block_size, source.size)));
  }
  if (book_.saves()) passing_.save(source, checker_, book_);
}

void Campaign::end_replay() { absorb(checker_.take_trouble(true)); }

void Campaign::file_if_failing(CaseRun& case_run, const PlacedCase& placed) {
  const SavedCase& saved = placed.saved;
  // An earlier case may have damaged the target's memory in a way that hides a crash.
  const bool may_be_hidden = !case_run.grade.failure && case_run.grade.checked && saved.failure &&
                             saved.failure->symptom == Symptom::Crash;
  if (may_be_hidden || !saved.sequence.is_alone()) {
    // A restart would kill the process that ran the batch, and so lose how it exits.
    absorb(checker_.take_trouble(true));
    case_run = check_after(checker_, saved.test, saved.sequence);
  }
  if (!case_run.grade.failure) return;
  if (!saved.sequence.is_alone() && !confirm(checker_, saved.test)) {
    Finding finding = finding_of(case_run);
    finding.sequence = saved.sequence;
    finding.caveat = Caveat::NeedsEarlierCases;
    finding.way = intermittent(finding.way);
    if (saved.failure) finding.way.call = saved.failure->calls.front();
    return book_.add_as_it_is(std::move(finding), placed.origin);
  }
  const History history = [&](std::uint64_t count) {
    const auto kept = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(count, replayed_.size()));
    return std::vector(replayed_.end() - kept, replayed_.end());
  };
  book_.add({locate(checker_, case_run), [&] { return case_run.test; }, 1, history, placed.origin});
}

void Campaign::replay(std::span<const PlacedCase> cases,
                      const std::function<void(const Origin&, const std::string&)>& refuse) {
  const auto make = [&](std::size_t i, CaseRun& case_run) {
    case_run.test = cases[i].saved.test;
    case_run.may_pack = cases[i].saved.passes;
    case_run.lists_elements = needs_elements(cases[i].saved.expect, checker_.is_outside());
  };
  std::vector<OperatorSupport> rows;
  Loop(checker_, was_interrupted).run(0, cases.size(), make, [&](std::size_t i, CaseRun& case_run) {
    if (i == 0) {
      absorb(checker_.take_trouble(false));
      last_replayed_ = cases.back();
    }
    if (has_enough()) return false;
    const auto& [saved, origin] = cases[i];
    if (checker_.is_outside()) replayed_.push_back(case_run.test);
    if (replayed_.size() > kMostRemembered) replayed_.pop_front();
    file_if_failing(case_run, cases[i]);
    if (!case_run.grade.failure && saved.expect) {
      try {
        hold_to_expect(case_run, saved, checker_.is_outside());
      } catch (const InputError& error) {
        refuse(origin, error.what());
        return true;
      }
      if (case_run.grade.failure) book_.add_as_it_is(finding_of(case_run), origin);
    }
    tally_.add(case_run);
    backend_tally_.add(case_run);
    if (case_run.grade.call_status && case_run.verdict() != Verdict::Unsupported) {
      count_support(case_run, rows);
    }
    if (case_run.grade.kind() == GradeKind::Hazard) {
      hazard_examples_.try_emplace(case_run.grade.hazard.value(), cases[i]);
    }
    return true;
  });
  absorb(rows);
  if (on_progress_) on_progress_(tally_);
}

}  // namespace layoutcheck

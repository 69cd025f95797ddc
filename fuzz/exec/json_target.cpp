#include "fuzz/exec/json_target.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kLongestLine = 160 * kMaxCaseBytes;

// A few at a time, so that the target starts on them while the next are written. Returns where the
// next piece starts.
std::size_t write_piece(std::span<const Job> jobs, std::size_t start, std::string& text) {
  const std::size_t end = std::min(start + 64, jobs.size());
  text.clear();
  for (const Job& job : jobs.subspan(start, end - start)) {
    Json request = std::visit([](const auto* test) { return Json(*test); }, job.test);
    if (job.data != DataUse::Digest) request["data"] = job.data;
    text.append(dump(std::move(request))).append("\n");
  }
  return end;
}

}  // namespace

// The first `searched` bytes of the output are known to hold no end of a line.
void JsonTarget::take_answers(std::span<const Job> jobs, std::size_t searched, Exchange& progress) {
  std::string& output = child_->output();
  if (child_->has_finished() && !output.empty()) output += '\n';
  Outcome surplus;
  std::size_t start = 0;
  for (std::size_t end = 0;
       !progress.fault && (end = output.find('\n', std::max(start, searched))) != std::string::npos;
       start = end + 1) {
    const std::string_view line = std::string_view(output).substr(start, end - start);
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    const auto outcome = parse_outcome(
        line, progress.answered < jobs.size() ? *jobs[progress.answered].outcome : surplus);
    if (!outcome) {
      // Half a line before a crash is the crash's doing.
      if (child_->has_finished() && end + 1 == output.size()) break;
      progress.fault = {Verdict::Protocol, fmt::format("printed {}, which is no outcome: {}",
                                                       quote(line), outcome.error())};
    } else if (progress.answered == jobs.size()) {
      progress.fault = {Verdict::Protocol, "printed more outcomes than it was sent cases"};
    } else {
      ++progress.answered;
    }
  }
  output.erase(0, start);
  if (output.size() > kLongestLine) {
    progress.fault = {Verdict::Protocol, "printed a line with no end"};
  }
}

// Returns the time to allow for its start.
JsonTarget::Duration JsonTarget::start_if_needed(bool ends_input) {
  if (child_) return {};
  child_ = std::make_unique<ChildProcess>(settings_.program, &channel_);
  child_has_answered_ = false;
  if (start_up_) return 2 * *start_up_;
  return ends_input && !std::exchange(start_up_was_awaited_, true) ? kStartUpAllowance : Duration{};
}

JsonTarget::Exchange JsonTarget::exchange(std::span<const Job> jobs, bool ends_input) {
  if (must_end()) return {};
  const auto started = Clock::now();
  auto last_news = started + start_if_needed(ends_input);

  Exchange progress;
  std::string text;
  std::string_view unsent;
  std::size_t written = 0;
  while (!progress.fault && (progress.answered < jobs.size() || ends_input)) {
    if (unsent.empty() && written < jobs.size()) {
      written = write_piece(jobs, written, text);
      unsent = text;
    }
    if (unsent.empty() && ends_input) child_->close_input();
    const std::size_t searched = child_->output().size();
    child_->pump(unsent);
    const std::size_t before = progress.answered;
    take_answers(jobs, searched, progress);
    const auto now = Clock::now();
    if (progress.answered > before) {
      if (!start_up_) start_up_ = now - started;
      last_news = now;
      child_has_answered_ = true;
    }
    if (progress.fault) break;
    const Duration silence = now - last_news;
    if (gives_up(jobs.size(), silence)) {
      if (start_up_ && progress.answered < jobs.size()) note_silence(silence);
      break;
    }
    const Duration timeout = timeout_at(jobs, progress.answered);
    if (!child_->has_finished() && silence < timeout) continue;
    if (progress.answered == jobs.size()) break;
    progress.fault = fault_of_child(timeout);
  }

  if (progress.fault || ends_input || progress.answered < jobs.size()) {
    end_child(progress, progress.answered == jobs.size());
  }
  return progress;
}

void JsonTarget::end_child(Exchange& progress, bool has_all_answers) {
  const std::string how = child_->finish();
  const std::string tail = stderr_of_child();
  if (progress.fault) {
    progress.fault->message += tail;
  } else if (has_all_answers && child_->has_failed()) {
    progress.bad_exit = how + " at the end of its input" + tail;
  } else if (has_all_answers && !child_->has_exited()) {
    progress.lingers = true;
  }
  child_.reset();
}

// A target that dies of a case never answers it twice, and one that only exits badly does.
bool JsonTarget::dies_after(const Job& job) {
  if (!job.is_whole_case) return false;
  Outcome unused;
  const Job again{job.test, job.data, &unused};
  const Exchange twice = exchange(std::array{again, again}, true);
  if (!twice.fault || twice.fault->verdict != Verdict::Crash || twice.answered != 1) return false;
  *job.outcome = {.verdict = Verdict::Crash,
                  .message = "answered, and then " + twice.fault->message};
  return repeats_last_case_ = true;
}

// After a crash that the first unanswered case may not have caused.
bool JsonTarget::blames_previous(std::span<const Job> jobs, std::size_t answered) {
  if (answered > 0) return jobs[answered - 1].is_whole_case && fails_alone(jobs[answered - 1]);
  const auto last = std::exchange(last_case_, std::nullopt);
  Outcome unused;
  if (!last || !fails_alone(job_for(last->first, last->second, unused))) return false;
  trouble_.fatal_case = dump(last->first);
  return true;
}

void JsonTarget::note_bad_exit(const Exchange& progress) {
  if (progress.bad_exit && !blames_previous({}, 0)) trouble_ += {.bad_exit = *progress.bad_exit};
  last_case_.reset();
}

// Tells a target that cannot work at all from one that met a bad case first.
void JsonTarget::check_that_it_can_answer() {
  const Case simplest{.sizes = {1}};
  Outcome unused;
  const Job job{&simplest, DataUse::Digest, &unused};
  const auto fault = exchange({&job, 1}, true).fault;
  if (fault && fault->verdict == Verdict::Crash) refuse_to_start(*fault);
  if (!start_up_) constant_fault_ = fault;
}

bool JsonTarget::fails_alone(const Job& job) {
  auto [answered, fault, bad_exit, lingers] = exchange({&job, 1}, true);
  if (bad_exit && dies_after(job)) return true;
  if (bad_exit) trouble_ += {.bad_exit = *bad_exit};
  if (!fault) return false;
  *job.outcome = {.verdict = fault->verdict, .message = std::move(fault->message)};
  if (!start_up_) check_that_it_can_answer();
  return true;
}

void JsonTarget::note_stray_fault(const Job& job, const Fault& fault) {
  if (settings_.stray_faults == StrayFaults::Reported) {
    *job.outcome = {.verdict = fault.verdict, .message = fault.message};
  }
}

// After a fault that the first unanswered case, the suspect, does not cause alone. Answers may have
// been lost in a buffer, or be out of step. Returns how many jobs are done.
std::size_t JsonTarget::run_one_by_one(std::span<const Job> jobs, const Fault& fault,
                                       std::size_t suspect) {
  for (std::size_t done = 0; done < jobs.size(); ++done) {
    if (stop_requested()) return done;
    const auto again = exchange(jobs.subspan(done, 1), ends_each_window_).fault;
    if (!again) continue;
    if (!fails_alone(jobs[done]) &&
        (again->verdict != Verdict::Crash || !blames_previous(jobs, done))) {
      // Alone, its input was closed: that is what a target that never flushes waits for.
      if (again->verdict == Verdict::Hang && done == 0 && !ends_each_window_) {
        ends_each_window_ = true;
      } else {
        note_stray_fault(jobs[done], *again);
      }
    }
    return done + 1;
  }
  if (fault.is_kill && settings_.stray_faults == StrayFaults::Reported) {
    note_kill(fault);
  } else if (suspect < jobs.size()) {
    note_stray_fault(jobs[suspect], fault);
  }
  // A slow target that holds its answers back only needs fewer at once.
  if (fault.verdict == Verdict::Hang) window_ = std::max<std::size_t>(jobs.size() / 8, 1);
  return jobs.size();
}

// After surplus answers, which only the end of the output is sure to show. Returns whether a case
// was to blame.
bool JsonTarget::run_by_halves(std::span<const Job> jobs) {
  for (const Job& job : jobs) job.outcome->clear();
  if (stop_requested()) return false;
  if (jobs.size() == 1) return fails_alone(jobs.front());
  if (!exchange(jobs, true).fault) return false;
  const bool in_first_half = run_by_halves(jobs.first(jobs.size() / 2));
  return run_by_halves(jobs.subspan(jobs.size() / 2)) || in_first_half;
}

std::size_t JsonTarget::run_window(std::span<const Job> jobs) {
  if (!std::exchange(was_out_of_step_, false)) {
    const auto [answered, fault, bad_exit, lingers] = exchange(jobs, ends_each_window_);
    if (bad_exit && !blames_previous(jobs, answered)) trouble_ += {.bad_exit = *bad_exit};
    if (!fault) return answered;
    if (answered < jobs.size()) {
      const bool start_up_was_known = start_up_.has_value();
      const bool is_crash = fault->verdict == Verdict::Crash;
      // A child that has yet to answer may be slow to start, or be holding its answers back.
      const bool has_suspect =
          fault->verdict != Verdict::Hang || (child_has_answered_ && !ends_each_window_);
      const bool suspects_previous = is_crash && repeats_last_case_;
      if (suspects_previous && blames_previous(jobs, answered)) return answered;
      if (fails_alone(jobs[answered])) return answered + 1;
      if (is_crash && !suspects_previous && blames_previous(jobs, answered)) return answered;
      if (!start_up_was_known && fault->verdict == Verdict::Hang) {
        return 0;  // It was still starting.
      }
      for (const Job& job : jobs) job.outcome->clear();
      return run_one_by_one(jobs, *fault, has_suspect ? answered : jobs.size());
    }
  }
  ends_each_window_ = true;
  if (!run_by_halves(jobs) && !stop_requested()) {
    trouble_ += {.bad_exit = "printed more outcomes than it was sent cases, and for no one case"};
  }
  return jobs.size();
}

bool JsonTarget::proves_in_step() {
  const Exchange end = child_ ? exchange({}, true) : Exchange{};
  note_bad_exit(end);
  was_out_of_step_ = end.fault.has_value();
  return !was_out_of_step_;
}

void JsonTarget::restart() {
  last_case_.reset();
  child_.reset();
  next_is_alone_ = true;
}

Trouble JsonTarget::take_trouble(bool is_last) {
  if (is_last && child_ && !was_interrupted()) {
    const Exchange end = exchange({}, true);
    note_bad_exit(end);
    if (end.fault) trouble_ += {.bad_exit = end.fault->message};
    if (end.lingers) trouble_ += {.bad_exit = std::string(kLingers)};
  }
  return std::exchange(trouble_, {});
}

void JsonTarget::run(std::span<const Job> jobs) {
  for (const Job& job : jobs) job.outcome->clear();
  std::vector<Job> sendable(jobs.begin(), jobs.end());
  const Job last = sendable.back();
  if (std::exchange(next_is_alone_, false) && jobs.size() == 1 && last.is_whole_case &&
      !constant_fault_) {
    fails_alone(last);
    return;
  }
  Outcome unused;
  const std::size_t repeats = repeats_last_case_ && last.is_whole_case ? 1 : 0;
  sendable.resize(sendable.size() + repeats, {last.test, last.data, &unused});
  std::span<const Job> left = sendable;
  while (left.size() > repeats && !constant_fault_) {
    left = left.subspan(run_window(left.first(std::min(window_, left.size()))));
    if (left.size() > repeats && (stop_requested() || must_end())) return;
  }
  last_case_.reset();
  if (child_ && last.is_whole_case) {
    std::visit([&](const auto* test) { last_case_.emplace(*test, last.data); }, last.test);
  }
  for (const Job& job : left) job.outcome->verdict = Verdict::Skipped;
  // A run is told once. A case on its own, as in shrinking, is told each time.
  if (constant_fault_ && jobs.size() == 1 && !left.empty()) {
    *left.front().outcome = {.verdict = constant_fault_->verdict,
                             .message = constant_fault_->message};
  }
}

}  // namespace layoutcheck

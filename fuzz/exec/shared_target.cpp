#include "fuzz/exec/shared_target.h"

#include <algorithm>

#include "fuzz/exec/channel.h"
#include "fuzz/exec/stop.h"
#include "fuzz/exec/wire.h"

namespace layoutcheck {

using std::chrono::steady_clock;

// Returns how many of the jobs are in the window.
std::size_t SharedTarget::send(std::span<const Job> jobs) {
  WireWriter wire(channel_.requests());
  std::uint32_t count = 0;
  for (; count < jobs.size() && wire.used() < Channel::kWindowBytes; ++count) {
    const Job& job = jobs[count];
    wire.bounded(static_cast<std::uint8_t>(job.test.index()));  // As an `AnyCase` is carried.
    std::visit([&](const auto* test) { carry_all(wire, *test, job.data); }, job.test);
  }
  Channel::Header& header = channel_.header();
  header.is_open = 1;
  header.done = 0;
  header.is_idle = 0;
  header.requests = count;
  return count;
}

std::optional<SharedTarget::Fault> SharedTarget::wait(std::span<const Job> sent) {
  const Channel::Header& header = channel_.header();
  std::string_view bell = "\n";
  std::pair<std::uint32_t, std::uint32_t> seen{header.is_attached, 0};
  for (auto last_news = steady_clock::now();;) {
    child_->pump(bell);
    child_->output().clear();  // What a kernel prints only wakes this process.
    if (header.is_idle != 0 && header.done > 0) return std::nullopt;
    const auto now = steady_clock::now();
    if (const decltype(seen) state{header.is_attached, header.done};
        std::exchange(seen, state) != state) {
      last_news = now;
    }
    const Duration silence = now - last_news - (seen.first != 0 ? Duration{} : kStartUpAllowance);
    const Duration timeout = timeout_at(sent, seen.second);
    if (child_->has_finished() || silence > timeout) return fault_of_child(timeout);
    if (gives_up(sent.size(), silence)) {
      note_silence(silence);
      child_.reset();
      return std::nullopt;
    }
  }
}

// Returns how many of the answers are sound.
std::size_t SharedTarget::receive(std::span<const Job> jobs) {
  WireReader wire(channel_.answers());
  const auto is_sound = [&](const Job& job) {
    try {
      carry(wire, *job.outcome);
      if (job.outcome->verdict &&
          std::ranges::all_of(job.outcome->call_results, &CallResult::is_whole)) {
        return true;
      }
    } catch (const WireError&) {  // NOLINT(bugprone-empty-catch): the answer is unsound.
    }
    job.outcome->clear();
    return false;
  };
  return std::ranges::find_if_not(jobs, is_sound) - jobs.begin();
}

SharedTarget::Window SharedTarget::run_window(std::span<const Job> jobs) {
  if (must_end()) return {};
  const std::size_t sent = send(jobs);
  if (!child_) child_ = std::make_unique<ChildProcess>(settings_.program, &channel_);
  std::optional<Fault> fault = wait(jobs.first(sent));
  // A child that fails after its last answer has that case to blame.
  const std::size_t claimed =
      std::min<std::size_t>(channel_.header().done, fault ? sent - 1 : sent);
  const std::size_t done = receive(jobs.first(claimed));
  if (done < claimed) fault = {Verdict::Protocol, "overwrote its answer in the shared memory"};
  if (fault && child_) fault->message += stderr_of_child();
  if (fault) child_.reset();
  has_started_ |= channel_.header().is_attached != 0;
  if (fault && fault->verdict == Verdict::Crash && !has_started_) refuse_to_start(*fault);
  return {done, std::move(fault)};
}

void SharedTarget::blame(const Job& job, const Fault& fault) {
  const bool is_reported = settings_.stray_faults == StrayFaults::Reported;
  const auto repeated = is_reported && !fault.is_kill ? fault : run_window({&job, 1}).fault;
  if (repeated) {
    *job.outcome = {.verdict = repeated->verdict, .message = repeated->message};
  } else if (is_reported) {
    note_kill(fault);
  }
}

void SharedTarget::run(std::span<const Job> jobs) {
  while (!jobs.empty()) {
    const auto [done, fault] = run_window(jobs);
    if (fault) blame(jobs[done], *fault);
    jobs = jobs.subspan(done + (fault ? 1 : 0));
    if (gives_up(jobs.size(), {}) || (done == 0 && !fault)) break;
  }
  for (const Job& job : jobs) job.outcome->clear();
}

Trouble SharedTarget::take_trouble(bool is_last) {
  if (is_last && child_ && !was_interrupted()) {
    child_->close_input();
    const auto deadline = steady_clock::now() + timeout_at({}, 0);
    for (std::string_view nothing;
         !child_->has_finished() && steady_clock::now() < deadline && !must_end();) {
      child_->pump(nothing);
    }
    const std::string how = child_->finish();
    if (child_->has_failed()) {
      trouble_ += {.bad_exit = how + " at the end of its input" + stderr_of_child()};
    }
    if (!child_->has_exited()) trouble_ += {.bad_exit = std::string(kLingers)};
    child_.reset();
  }
  return std::exchange(trouble_, {});
}

}  // namespace layoutcheck

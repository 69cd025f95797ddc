#include "fuzz/exec/child_target.h"

#include <fmt/format.h>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/input_error.h"

namespace layoutcheck {
namespace {

constexpr std::chrono::seconds kSuspectSilence{1};

double seconds_in(ChildTarget::Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace

bool ChildTarget::gives_up(std::size_t cases, Duration silence) const {
  // A target that has gone silent gets the rest of its timeout, if that is soon over.
  const bool is_awaited = silence > kSuspectSilence && settings_.timeout < kShrinkingBudget;
  return (cases > 2 && stop_requested() && !is_awaited) || must_end();
}

void ChildTarget::note_silence(Duration silence) {
  if (silence <= kSuspectSilence || was_interrupted()) return;
  trouble_ += {.undecided = fmt::format("the target had given no answer for {:.0f} s when the run "
                                        "ended, so it may hang: lower --timeout, or raise --time",
                                        seconds_in(silence))};
}

void ChildTarget::note_kill(const Fault& fault) {
  trouble_ +=
      {.undecided =
           "the target was ended from outside, as when memory runs out, so run it again: it " +
           fault.message};
}

ChildTarget::Duration ChildTarget::timeout_at(std::span<const Job> jobs,
                                              std::size_t position) const {
  const auto* const call =
      position < jobs.size() ? std::get_if<const OperatorCall*>(&jobs[position].test) : nullptr;
  return (settings_.timeout * (call != nullptr ? weight_of(**call) : 1)) +
         (settings_.program.device.is_cpu() ? Duration{} : kGpuLoadAllowance);
}

ChildTarget::Fault ChildTarget::fault_of_child(Duration timeout) {
  if (child_->has_finished()) return {Verdict::Crash, child_->finish(), child_->was_killed()};
  return {Verdict::Hang, fmt::format("gave no answer in {:g}s", seconds_in(timeout))};
}

std::string ChildTarget::stderr_of_child() {
  child_->finish();
  return child_->error_tail().empty() ? "" : "; its stderr ends:\n" + child_->error_tail();
}

void ChildTarget::refuse_to_start(const Fault& fault) const {
  throw CannotRun(fmt::format("the target {} did not start: it {}",
                              quote(settings_.program.command), fault.message));
}

}  // namespace layoutcheck

#include "fuzz/exec/process_target.h"

#include "fuzz/exec/json_target.h"
#include "fuzz/exec/shared_target.h"
#include "fuzz/targets/footprint.h"

namespace layoutcheck {

ProcessTarget::ProcessTarget(ChildCommand program, ChildTarget::Duration timeout,
                             StrayFaults stray_faults)
    : settings_{std::move(program), timeout, stray_faults},
      is_shared_(settings_.program.function != nullptr) {
  if (is_shared_) {
    child_ = std::make_unique<SharedTarget>(settings_, channel_);
  } else {
    child_ = std::make_unique<JsonTarget>(settings_, channel_);
  }
}

void ProcessTarget::run(std::span<const Job> jobs) {
  if (!is_shared_ && channel_.header().is_attached != 0) {
    earlier_trouble_ = child_->take_trouble(true);
    child_ = std::make_unique<SharedTarget>(settings_, channel_);
    is_shared_ = true;
  }
  sendable_.clear();
  for (const Job& job : jobs) {
    const auto* const test = std::get_if<const Case*>(&job.test);
    if (test == nullptr || can_leave_process(**test, job.data)) {
      sendable_.push_back(job);
    } else {
      *job.outcome = {.verdict = Verdict::Skipped};
    }
  }
  if (!sendable_.empty()) child_->run(sendable_);
}

Trouble ProcessTarget::take_trouble(bool is_last) {
  Trouble trouble = std::exchange(earlier_trouble_, {});
  trouble += child_->take_trouble(is_last);
  return trouble;
}

}  // namespace layoutcheck

#pragma once

#include <optional>

#include "fuzz/exec/child_target.h"

namespace layoutcheck {

/// One of our own programs, which takes its cases through the channel. It counts there the cases
/// that it has done, so the case to blame for a crash or a hang is read, and not guessed.
class SharedTarget final : public ChildTarget {
 public:
  using ChildTarget::ChildTarget;

  void run(std::span<const Job> jobs) override;
  void restart() override { child_.reset(); }
  Trouble take_trouble(bool is_last) override;

 private:
  struct Window {
    std::size_t done = 0;
    std::optional<Fault> fault{};  // Of the job after those.
  };

  Window run_window(std::span<const Job> jobs);
  std::size_t send(std::span<const Job> jobs);
  std::optional<Fault> wait(std::span<const Job> sent);
  std::size_t receive(std::span<const Job> jobs);
  void blame(const Job& job, const Fault& fault);

  bool has_started_ = false;
};

}  // namespace layoutcheck

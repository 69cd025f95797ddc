#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "fuzz/exec/child_process.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// What becomes of a crash, a hang or a bad answer that its case does not repeat in a new process.
enum class StrayFaults : std::uint8_t {
  Reported,   ///< It is the case's verdict all the same, since the target is under test.
  Forgotten,  ///< The second answer stands, since the target only helps to test another.
};

/// What the two ways of talking to a child process share.
class ChildTarget : public Target {
 public:
  using Duration = std::chrono::steady_clock::duration;

  struct Settings {
    ChildCommand program;
    Duration timeout;  ///< For one small case.
    StrayFaults stray_faults = StrayFaults::Reported;
  };

  /// The child starts with the first case, and is offered the channel.
  ChildTarget(Settings settings, Channel& channel)
      : settings_(std::move(settings)), channel_(channel) {}

 protected:
  struct Fault {
    Verdict verdict;
    std::string message;
    bool is_kill = false;
  };

  /// Whether the run is ending, and the answers that are missing should not be waited for.
  bool gives_up(std::size_t cases, Duration silence) const;
  /// With a long timeout, the end of a run can come before a hang is known to be one.
  void note_silence(Duration silence);
  void note_kill(const Fault& fault);
  /// How long the child has to answer the job at this position, or to exit if there is none.
  Duration timeout_at(std::span<const Job> jobs, std::size_t position) const;
  /// Of a child that has ended or has run out of this time.
  Fault fault_of_child(Duration timeout);
  /// Ends the child, and returns words to follow a fault's.
  std::string stderr_of_child();
  [[noreturn]] void refuse_to_start(const Fault& fault) const;

  static constexpr std::string_view kLingers =
      "did not exit within --timeout of the end of its input";

  Settings settings_;
  Channel& channel_;
  std::unique_ptr<ChildProcess> child_;
  Trouble trouble_;
};

}  // namespace layoutcheck

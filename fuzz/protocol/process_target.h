#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "fuzz/protocol/child_process.h"
#include "fuzz/targets/target.h"

namespace layoutcheck {

/// What becomes of a crash, a hang or a bad line that its case does not repeat in a new process.
enum class StrayFaults : std::uint8_t {
  Reported,   ///< It is the case's verdict all the same, since the target is under test.
  Forgotten,  ///< The second answer stands, since the target only helps to test another.
};

/// A command that answers cases in JSON Lines. Many are in flight at once, so after a crash, a hang
/// or a bad line they are run again to find the one to blame.
class ProcessTarget final : public Target {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// The command starts with the first case. `timeout` is for one case.
  ProcessTarget(Program program, Duration timeout, StrayFaults stray_faults = StrayFaults::Reported)
      : program_(std::move(program)), timeout_(timeout), stray_faults_(stray_faults) {}

  /// Throws `CannotRun` if the command dies without ever answering.
  void run(std::span<const Job> jobs) override;
  bool takes_calls() const override { return true; }
  Outcome describe() override;
  bool is_outside() const override { return true; }
  bool proves_in_step() override;
  void restart() override;
  Trouble take_trouble(bool is_last) override;

 private:
  class RecentAnswers;
  struct Fault {
    Verdict verdict;
    std::string message;
    bool is_kill = false;
  };
  struct Exchange {
    std::size_t answered = 0;
    std::optional<Fault> fault;
    std::optional<std::string> bad_exit;  // After it had answered every case.
    bool lingers = false;                 // The child answered every case but did not exit.
  };

  Duration start_if_needed(bool ends_input);
  std::size_t write_piece(std::span<const Job> jobs, std::size_t start, std::string& text) const;
  Exchange exchange(std::span<const Job> jobs, bool ends_input);
  void take_answers(std::span<const Job> jobs, std::size_t searched, RecentAnswers& recent,
                    Exchange& progress);
  void note_silence(Duration since_last_answer);
  void end_child(Exchange& progress, bool has_all_answers);
  bool fails_alone(const Job& job);
  bool dies_after(const Job& job);
  bool blames_previous(std::span<const Job> jobs, std::size_t answered);
  void note_bad_exit(const Exchange& progress);
  void check_that_it_can_answer();
  std::size_t run_window(std::span<const Job> jobs);
  bool run_by_halves(std::span<const Job> jobs);
  std::size_t run_one_by_one(std::span<const Job> jobs, const Fault& fault, std::size_t suspect);
  void note_stray_fault(const Job& job, const Fault& fault);

  Program program_;
  Duration timeout_;
  StrayFaults stray_faults_;
  bool child_has_answered_ = false;
  std::unique_ptr<ChildProcess> child_;
  std::optional<Duration> start_up_;  // The time to its first answer, once it has given one.
  bool start_up_was_awaited_ = false;
  // Each window gets its own process, since the target does not flush, or prints too much.
  bool ends_each_window_ = false;
  std::optional<Fault> constant_fault_;  // Of a target that fails even on the simplest case.
  bool was_out_of_step_ = false;
  bool takes_layout_lists_ = false;
  std::size_t window_ = 4096;
  bool next_is_alone_ = false;
  // It has died just after an answer, so the last case of each run is sent twice to show that.
  bool repeats_last_case_ = false;
  std::optional<std::pair<Case, DataUse>>
      last_case_;  // Of the run before, if the child has lived since.
  Trouble trouble_;
};

}  // namespace layoutcheck

#pragma once

#include <optional>
#include <string>
#include <utility>

#include "fuzz/exec/child_target.h"

namespace layoutcheck {

/// A command that answers cases in JSON Lines. Many are in flight at once, so after a crash, a hang
/// or a bad line they are run again to find the one to blame.
class JsonTarget final : public ChildTarget {
 public:
  using ChildTarget::ChildTarget;

  void run(std::span<const Job> jobs) override;
  bool proves_in_step() override;
  void restart() override;
  Trouble take_trouble(bool is_last) override;

 private:
  struct Exchange {
    std::size_t answered = 0;
    std::optional<Fault> fault;
    std::optional<std::string> bad_exit;  // After it had answered every case.
    bool lingers = false;                 // The child answered every case but did not exit.
  };

  Duration start_if_needed(bool ends_input);
  Exchange exchange(std::span<const Job> jobs, bool ends_input);
  void take_answers(std::span<const Job> jobs, std::size_t searched, Exchange& progress);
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

  bool child_has_answered_ = false;
  std::optional<Duration> start_up_;  // The time to its first answer, once it has given one.
  bool start_up_was_awaited_ = false;
  // Each window gets its own process, since the target does not flush, or prints too much.
  bool ends_each_window_ = false;
  std::optional<Fault> constant_fault_;  // Of a target that fails even on the simplest case.
  bool was_out_of_step_ = false;
  std::size_t window_ = 4096;
  bool next_is_alone_ = false;
  // It has died just after an answer, so the last case of each run is sent twice to show that.
  bool repeats_last_case_ = false;
  std::optional<std::pair<AnyCase, DataUse>>
      last_case_;  // Of the run before, if the child has lived since.
};

}  // namespace layoutcheck

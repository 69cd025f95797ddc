#pragma once

#include <sys/types.h>
#include <sys/wait.h>

#include <chrono>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "fuzz/exec/descriptor.h"
#include "layoutcheck/model/device.h"

namespace layoutcheck {

class Channel;

/// What a child runs: a shell command, or a function in a fork of this process. A fork starts in a
/// hundredth of the time that loading LibTorch takes.
struct ChildCommand {
  std::string command;  ///< With a function, only a name for messages.
  std::function<void(std::istream& input, std::ostream& output)> function = nullptr;
  Device device{};  ///< Where it computes.
};

/// Whether a process was ended by a signal that a person or the system sends, such as SIGKILL.
bool is_kill(int wait_status);

/// A program on three pipes. It and all that it starts end with this object, and with this
/// process however that dies.
class ChildProcess {
 public:
  explicit ChildProcess(const ChildCommand& program, Channel* offered = nullptr);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Waits briefly for any pipe, writes what it can off the front of `input`, and reads.
  void pump(std::string_view& input);
  void close_input() { input_.close(); }

  /// What it has printed. The caller erases what it has used.
  std::string& output() { return output_text_; }
  /// Whether it will print nothing more.
  bool has_finished() const { return !output_.is_open(); }
  const std::string& error_tail() const { return error_tail_; }
  std::string_view last_error_line() const;
  /// Ends it, and says how it ended.
  std::string finish();
  /// After `finish`, whether it ended by itself with a signal or a status other than 0.
  bool has_failed() const { return has_exited_ && status_ != 0; }
  bool has_exited() const { return has_exited_; }
  /// After `finish`, whether a signal that comes from outside a program ended it.
  bool was_killed() const { return has_exited_ && is_kill(status_); }
  /// After `finish`, whether any other signal did.
  bool has_crashed() const { return has_exited_ && WIFSIGNALED(status_) && !was_killed(); }

 private:
  void read_errors();
  void end_group();
  bool wait_for_exit(std::chrono::milliseconds patience);

  pid_t group_ = -1;  // Led by a keeper, which kills the group when `lifeline_` closes.
  pid_t shell_ = -1;
  int status_ = 0;
  bool has_exited_ = false;
  Descriptor lifeline_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string output_text_;
  std::string error_tail_;
};

/// Call it before a fork. A launcher may leave SIGCHLD ignored, and a dead child then looks clean.
void keep_exit_statuses();

/// "exited with status 1", "was killed by signal 11 (Segmentation fault)".
std::string describe_exit(int wait_status);

}  // namespace layoutcheck

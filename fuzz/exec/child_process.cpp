#include "fuzz/exec/child_process.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "fuzz/exec/channel.h"
#include "fuzz/exec/stop.h"

namespace layoutcheck {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kErrorTailBytes = 2000;

// What a child has as its standard streams and its channel. -1 leaves one closed.
using Streams = std::array<int, Channel::kDescriptor + 1>;

// Runs a script in a process group, or with 0 in a new one.
pid_t spawn_shell(const char* script, pid_t group, Streams streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < std::ssize(streams); ++stream) {
    if (streams[stream] < 0) {
      posix_spawn_file_actions_addclose(&actions, stream);
    } else {
      posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    }
  }
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);

  pid_t pid = -1;
  const std::array<const char*, 4> arguments{"sh", "-c", script, nullptr};
  const int error = posix_spawn(&pid, "/bin/sh", &actions, &attributes,
                                const_cast<char* const*>(arguments.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw CannotRun(fmt::format("/bin/sh did not start: {}", std::strerror(error)));
  return pid;
}

// A fork's copies of other children's pipes would keep those from ever ending. `close_range` would
// do this, but older kernels and some sandboxes lack it.
void close_other_descriptors() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  for (const int number : numbers) {
    if (number > Channel::kDescriptor) close(number);
  }
}

pid_t fork_function(const ChildCommand& program, pid_t group, Streams streams) {
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid < 0) {
    throw CannotRun(fmt::format("{} did not start: {}", program.command, std::strerror(errno)));
  }
  setpgid(pid, group);  // On both sides, since either may run first.
  if (pid > 0) return pid;
  for (int stream = 0; stream < std::ssize(streams); ++stream) dup2(streams[stream], stream);
  close_other_descriptors();
  for (const int number : {SIGINT, SIGTERM, SIGPIPE, SIGALRM, SIGSEGV, SIGFPE, SIGABRT, SIGBUS}) {
    std::signal(number, SIG_DFL);
  }
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // New streams, as the standard ones may hold what the parent has read.
  std::ifstream input("/proc/self/fd/0");
  std::ofstream output("/proc/self/fd/1");
  [&]() noexcept { program.function(input, output); }();
  _exit(0);  // The parent's objects are not this process's to destroy.
}

void reap(pid_t pid, int* status) {
  while (waitpid(pid, status, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

void keep_exit_statuses() { std::signal(SIGCHLD, SIG_DFL); }

std::string describe_exit(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

bool is_kill(int wait_status) {
  // A shell reports the signal that ended its command as a status above 128.
  const int number =
      WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) - 128 : WTERMSIG(wait_status);
  return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

ChildProcess::ChildProcess(const ChildCommand& program, Channel* offered) {
  keep_exit_statuses();
  std::signal(SIGPIPE, SIG_IGN);  // A child may die while it is being written to.
  Pipe lifeline;
  Pipe input;
  Pipe output;
  Pipe errors;
  group_ = spawn_shell("read -r _; kill -s KILL 0", 0, {lifeline.read_end.number(), -1, -1, -1});
  const Streams streams{input.read_end.number(), output.write_end.number(),
                        errors.write_end.number(),
                        offered != nullptr ? offered->offer(input, output) : -1};
  shell_ = program.function ? fork_function(program, group_, streams)
                            : spawn_shell(program.command.c_str(), group_, streams);
  lifeline_ = std::move(lifeline.write_end);
  input_ = std::move(input.write_end);
  output_ = std::move(output.read_end);
  errors_ = std::move(errors.read_end);
  for (const Descriptor* const end : {&input_, &output_, &errors_}) {
    fcntl(end->number(), F_SETFL, O_NONBLOCK);
  }
}

ChildProcess::~ChildProcess() { end_group(); }

void ChildProcess::read_errors() {
  errors_.read_into(error_tail_);
  if (error_tail_.size() > kErrorTailBytes) {
    error_tail_.erase(0, error_tail_.size() - kErrorTailBytes);
  }
}

void ChildProcess::pump(std::string_view& input) {
  const ssize_t written = input.empty() ? 0 : write(input_.number(), input.data(), input.size());
  if (written > 0) input.remove_prefix(written);
  if (written < 0 && errno == EPIPE) close_input();
  // After text, the caller may have more to send. After one byte, it only waits for the answer.
  const bool wants_room = !input.empty() || written > 1;
  std::array<pollfd, 3> ends{{{wants_room ? input_.number() : -1, POLLOUT, 0},
                              {output_.number(), POLLIN, 0},
                              {errors_.number(), POLLIN, 0}}};
  poll(ends.data(), ends.size(), 20);
  if (ends[2].revents != 0) read_errors();
  if (ends[1].revents != 0) {
    output_.read_into(output_text_);
  } else if (ends[0].revents == 0 && wait_for_exit(0ms)) {
    // Something that it started may hold the pipe open, so the end of the output may never come.
    const std::size_t before = output_text_.size();
    output_.read_into(output_text_);
    if (output_text_.size() == before) output_.close();
  }
}

bool ChildProcess::wait_for_exit(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;;) {
    has_exited_ = has_exited_ || waitpid(shell_, &status_, WNOHANG) == shell_;
    if (has_exited_ || std::chrono::steady_clock::now() >= deadline) return has_exited_;
    pollfd errors{errors_.number(), POLLIN, 0};
    if (poll(&errors, 1, 1) > 0) read_errors();
  }
}

void ChildProcess::end_group() {
  if (group_ > 0) {
    // The end of its input is a target's cue to exit, and perhaps to write coverage first.
    close_input();
    wait_for_exit(was_interrupted() ? 50ms : 250ms);
    kill(-group_, SIGKILL);
    reap(std::exchange(group_, -1), nullptr);
    if (!has_exited_) {
      kill(shell_, SIGKILL);  // It may have left the group.
      reap(shell_, nullptr);
    }
    if (errors_.is_open()) read_errors();
  }
}

std::string ChildProcess::finish() {
  end_group();
  return has_exited_ ? describe_exit(status_) : "closed its output";
}

std::string_view ChildProcess::last_error_line() const {
  const std::string_view text(error_tail_.data(), error_tail_.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace layoutcheck

#include "fuzz/exec/stop.h"

#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace layoutcheck {
namespace {

volatile std::sig_atomic_t time_is_up = 0;

using Clock = std::chrono::steady_clock;
constexpr Clock::time_point kNever = Clock::time_point::max();
std::atomic<Clock::time_point> interrupted_at = kNever;
Clock::time_point time_runs_out_at = kNever;
int untimed_scopes = 0;

bool is_past(Clock::time_point moment, Clock::duration grace) {
  return moment != kNever && Clock::now() > moment + grace;
}

void handle(int signal_number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;  // Without SA_RESTART, so that a blocked read returns.
  sigaction(signal_number, &action, nullptr);
}

void interrupt(int) {
  if (was_interrupted()) return;
  interrupted_at = Clock::now();
  // A stream tries a read again after a signal, so an idle stdin has to be ended.
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
}

}  // namespace

void stop_on_signals() {
  handle(SIGINT, [](int) {
    // timeout(1) sends one signal twice, so only a later one counts as a second press.
    if (is_past(interrupted_at, std::chrono::seconds(2))) _exit(130);
    interrupt(SIGINT);
  });
  handle(SIGTERM, interrupt);
  struct sigaction on_hangup{};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) handle(SIGHUP, interrupt);
}

void stop_after(std::chrono::microseconds delay) {
  handle(SIGALRM, [](int) { time_is_up = 1; });
  const auto micros = std::max<std::chrono::microseconds::rep>(delay.count(), 1);
  const itimerval timer{.it_interval = {}, .it_value = {micros / 1'000'000, micros % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void set_time_limit(std::chrono::microseconds delay) { time_runs_out_at = Clock::now() + delay; }

Untimed::Untimed() { ++untimed_scopes; }
Untimed::~Untimed() { --untimed_scopes; }

bool may_shrink() { return !was_interrupted() && !is_past(time_runs_out_at, kShrinkingBudget); }

bool must_end() {
  // The last second is for ending the targets and writing the report.
  return is_past(interrupted_at, std::chrono::milliseconds(500)) ||
         (untimed_scopes == 0 && is_past(time_runs_out_at, kStartUpAllowance + kShrinkingBudget -
                                                               std::chrono::seconds(1)));
}

bool stop_requested() { return (time_is_up != 0 && untimed_scopes == 0) || was_interrupted(); }

bool was_interrupted() { return interrupted_at.load(std::memory_order_relaxed) != kNever; }

}  // namespace layoutcheck

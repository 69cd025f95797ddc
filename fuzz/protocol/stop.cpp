#include "fuzz/protocol/stop.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace layoutcheck {
namespace {

volatile std::sig_atomic_t time_is_up = 0;
volatile std::sig_atomic_t interrupted = 0;

void handle(int signal_number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;  // Without SA_RESTART, so that a blocked read returns.
  sigaction(signal_number, &action, nullptr);
}

void interrupt(int) { interrupted = 1; }

}  // namespace

void stop_on_signals() {
  handle(SIGINT, [](int) {
    // timeout(1) sends one signal twice, so only a later one counts as a second press.
    static timespec first{};
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (first.tv_sec == 0) {
      first = now;
    } else if (now.tv_sec - first.tv_sec >= 2) {
      _exit(130);
    }
    interrupted = 1;
  });
  handle(SIGTERM, interrupt);
  handle(SIGHUP, interrupt);
  handle(SIGPIPE, SIG_IGN);
}

void stop_after(std::chrono::microseconds delay) {
  handle(SIGALRM, [](int) { time_is_up = 1; });
  const auto micros = std::max<std::chrono::microseconds::rep>(delay.count(), 1);
  const itimerval timer{.it_interval = {}, .it_value = {micros / 1'000'000, micros % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

bool stop_requested() { return time_is_up != 0 || interrupted != 0; }

bool was_interrupted() { return interrupted != 0; }

}  // namespace layoutcheck

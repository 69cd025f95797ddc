#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <iostream>
#include <utility>

#include "fuzz/exec/stop.h"
#include "layoutcheck/formats/case_schema.h"
#include "layoutcheck/formats/input_error.h"
#include "tool/commands/adapter.h"
#include "tool/commands/commands.h"
#include "tool/commands/targets.h"
#include "tool/report/terminal.h"

namespace layoutcheck {
namespace {

ExitStatus dispatch(const Options& options) {
  std::ranges::for_each(options.schemas, declare_operators_in);
  switch (options.command) {
    case Command::Check: return run_check(options);
    case Command::Fuzz: return run_fuzz(options);
    case Command::Sweep: return run_sweep(options);
    case Command::Replay:
    case Command::Shrink: return run_replay(options);
    case Command::Roundtrip: return run_roundtrip(options);
    case Command::Gen: return run_gen(options);
    case Command::Serve: return run_serve(options);
    case Command::BuildAdapter: build_adapter(options);
    case Command::Schema: std::cout << case_schema() << std::flush; return ExitStatus::Clean;
  }
  std::unreachable();
}

// Otherwise the first file to be opened would get a closed stream's number, and all its output.
void occupy_closed_streams() {
  for (int number = 0; number >= 0 && number <= STDERR_FILENO;) {
    number = open("/dev/null", O_RDWR);
    if (number > STDERR_FILENO) close(number);
  }
}

ExitStatus run(int argc, const char* const* argv) try {
  occupy_closed_streams();
  std::ios::sync_with_stdio(false);  // Gives std::cin a buffer.
  const auto parsed = parse_options(argc, argv);
  if (const auto* const status = std::get_if<ExitStatus>(&parsed)) return *status;
  const ExitStatus status = dispatch(std::get<Options>(parsed));
  // A reader such as `head` may have had all that it wanted.
  std::fflush(stdout);
  if (std::error_code unused;
      std::ferror(stdout) != 0 && !std::filesystem::is_fifo("/dev/stdout", unused)) {
    throw CannotRun("the results could not be written");
  }
  return was_interrupted() ? ExitStatus::Interrupted : status;
} catch (const InputError& error) {
  say(error.what());
  return ExitStatus::BadInput;
} catch (const std::exception& error) {
  say(error.what());
  return ExitStatus::CouldNotRun;
}

}  // namespace
}  // namespace layoutcheck

int main(int argc, char** argv) { return std::to_underlying(layoutcheck::run(argc, argv)); }

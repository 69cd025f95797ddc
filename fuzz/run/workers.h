#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fuzz/exec/descriptor.h"
#include "fuzz/run/block.h"

namespace layoutcheck {

using CheckerFactory = std::function<std::unique_ptr<Checker>()>;

struct FinishedBlock {
  /// The number of each worker's last message, which has only its target's trouble.
  static constexpr std::uint64_t kLast = UINT64_MAX;

  std::uint64_t number;
  BlockResult result;
};

struct DeadWorker {
  std::uint64_t index;  ///< Of the first case in the batch that it was running.
  std::string how;
  bool was_killed = false;  ///< By a signal that may have come from outside.
};

using WorkerNews = std::variant<FinishedBlock, DeadWorker>;

/// Forked processes that take blocks of a source in turn. They are not threads, since LibTorch
/// refuses by throwing, and threads that throw wait on one another.
class Workers {
 public:
  Workers(const CaseSource& source, std::uint64_t block_size, std::size_t count,
          std::optional<std::chrono::microseconds> time_limit, const CheckerFactory& make_checker);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  bool running() const;
  /// Waits briefly for news. Throws `CannotRun` if a worker did.
  std::vector<WorkerNews> listen();
  /// Has each worker report the part of its block that is done, and exit.
  void stop();

 private:
  struct Board;
  struct Worker {
    pid_t pid;
    Descriptor pipe;
    std::string received;
  };

  std::shared_ptr<Board> board_;
  std::vector<Worker> workers_;
  bool is_stopping_ = false;
};

/// The cores that this process may run on.
std::size_t available_cores();

inline constexpr std::size_t kMostWorkers = 1024;

}  // namespace layoutcheck

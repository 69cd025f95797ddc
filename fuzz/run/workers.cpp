#include "fuzz/run/workers.h"

#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <ranges>
#include <type_traits>

#include "fuzz/exec/child_process.h"
#include "fuzz/exec/stop.h"

namespace layoutcheck {

// In memory that all the processes share. Each counter has a cache line to itself.
struct Workers::Board {
  struct alignas(64) Counter {
    std::atomic<std::uint64_t> value;
  };
  Counter next_block;
  std::array<Counter, kMostWorkers> in_hand;
};

namespace {

// A message is this, then its three lists, then its four texts. Both ends are the same
// program at the same addresses, so plain bytes will do.
struct Header {
  std::uint64_t block;
  Tally tally;
  FirstHazards first_hazards;
  std::size_t failing;
  std::size_t support;
  std::size_t witnesses;
  std::array<std::size_t, 4> text_bytes;  // An error, and then the three of a `Trouble`.
};
static_assert(std::is_trivially_copyable_v<Header> && std::is_trivially_copyable_v<FailingCases> &&
              std::is_trivially_copyable_v<OperatorSupport> &&
              std::is_trivially_copyable_v<Witness>);

template <class Item>
std::string_view bytes_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

// Returns where the items end.
template <class Item>
const char* read_items(const char* bytes, std::size_t count, std::vector<Item>& items) {
  items.resize(count);
  std::copy_n(bytes, count * sizeof(Item), reinterpret_cast<char*>(items.data()));
  return bytes + (count * sizeof(Item));
}

void send(const Descriptor& pipe, std::uint64_t block, const BlockResult& result,
          std::string_view error = {}) {
  const auto& [undecided, bad_exit, fatal_case] = result.trouble;
  const Header header{block,
                      result.tally,
                      result.first_hazards,
                      result.failing.size(),
                      result.support.size(),
                      result.witnesses.size(),
                      {error.size(), undecided.size(), bad_exit.size(), fatal_case.size()}};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(bytes_of(result.failing))
      .append(bytes_of(result.support))
      .append(bytes_of(result.witnesses));
  bytes.append(error).append(undecided).append(bad_exit).append(fatal_case);
  for (std::string_view left = bytes; !left.empty();) {
    const ssize_t written = write(pipe.number(), left.data(), left.size());
    if (written >= 0) {
      left.remove_prefix(written);
    } else if (errno != EINTR) {
      _exit(1);
    }
  }
}

std::optional<FinishedBlock> take_message(std::string& received) {
  Header header{};
  if (received.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, received.data(), sizeof header);
  std::size_t end = sizeof header + (header.failing * sizeof(FailingCases)) +
                    (header.support * sizeof(OperatorSupport)) +
                    (header.witnesses * sizeof(Witness));
  std::array<std::string, 4> texts;
  for (auto [text, bytes] : std::views::zip(texts, header.text_bytes)) {
    if (received.size() < end + bytes) return std::nullopt;
    text = received.substr(std::exchange(end, end + bytes), bytes);
  }
  if (!texts[0].empty()) throw CannotRun(texts[0]);
  FinishedBlock block{header.block,
                      {.tally = header.tally,
                       .first_hazards = header.first_hazards,
                       .trouble = {texts[1], texts[2], texts[3]}}};
  const char* items = received.data() + sizeof header;
  items = read_items(items, header.failing, block.result.failing);
  items = read_items(items, header.support, block.result.support);
  read_items(items, header.witnesses, block.result.witnesses);
  received.erase(0, end);
  return block;
}

int reap(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

// An exception of any other kind ends the worker, which is then reported with its case.
// NOLINTNEXTLINE(bugprone-exception-escape)
void work(const CaseSource& source, std::uint64_t block_size, const CheckerFactory& make_checker,
          std::atomic<std::uint64_t>& next_block, std::atomic<std::uint64_t>& in_hand,
          const Descriptor& pipe) noexcept {
  try {
    const auto checker = make_checker();
    BlockRunner runner(source, *checker, in_hand);
    while (!stop_requested()) {
      const std::uint64_t block = next_block++;
      const std::uint64_t first = block * block_size;
      if (first >= source.size) break;
      send(pipe, block, runner.run(first, std::min(first + block_size, source.size)));
    }
    send(pipe, FinishedBlock::kLast, {.trouble = checker->take_trouble(true)});
  } catch (const CannotRun& error) {
    // A stop can cut short the making of a case.
    if (!must_end()) send(pipe, 0, {}, error.what());
  }
}

}  // namespace

Workers::Workers(const CaseSource& source, std::uint64_t block_size, std::size_t count,
                 std::optional<std::chrono::microseconds> time_limit,
                 const CheckerFactory& make_checker) {
  void* const shared =
      mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw CannotRun("no memory for the workers to share");
  board_.reset(new (shared) Board, [](Board* board) { munmap(board, sizeof(Board)); });
  std::fflush(nullptr);
  keep_exit_statuses();
  for (std::size_t i = 0; i < count; ++i) {
    Pipe pipe;
    const pid_t pid = fork();
    if (pid < 0) throw CannotRun(std::string("a worker did not start: ") + std::strerror(errno));
    if (pid == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      pipe.read_end.close();
      stop_on_signals();
      if (time_limit) stop_after(*time_limit);
      work(source, block_size, make_checker, board_->next_block.value, board_->in_hand[i].value,
           pipe.write_end);
      // The parent's objects are not this process's to destroy.
      _exit(was_interrupted() ? 128 + SIGTERM : 0);
    }
    workers_.push_back({pid, std::move(pipe.read_end), {}});
  }
}

Workers::~Workers() {
  stop();
  for (Worker& worker : workers_) {
    if (!worker.pipe.is_open()) continue;
    while (worker.pipe.is_open()) worker.pipe.read_into(worker.received);
    reap(worker.pid);
  }
}

bool Workers::running() const {
  return std::ranges::any_of(workers_, [](const Worker& worker) { return worker.pipe.is_open(); });
}

void Workers::stop() {
  is_stopping_ = true;
  for (const Worker& worker : workers_) {
    if (worker.pipe.is_open()) kill(worker.pid, SIGTERM);
  }
}

std::vector<WorkerNews> Workers::listen() {
  std::vector<pollfd> pipes;
  pipes.reserve(workers_.size());
  for (const Worker& worker : workers_) pipes.push_back({worker.pipe.number(), POLLIN, 0});
  poll(pipes.data(), pipes.size(), 100);
  std::vector<WorkerNews> news;
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    if (pipes[i].revents == 0) continue;
    Worker& worker = workers_[i];
    worker.pipe.read_into(worker.received);
    while (auto block = take_message(worker.received)) news.emplace_back(std::move(*block));
    if (worker.pipe.is_open()) continue;
    if (const int status = reap(worker.pid); status != 0 && !(is_stopping_ && is_kill(status))) {
      news.emplace_back(
          DeadWorker{board_->in_hand[i].value, describe_exit(status), is_kill(status)});
    }
  }
  return news;
}

std::size_t available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace layoutcheck

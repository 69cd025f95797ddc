#include "fuzz/operators/pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <new>
#include <tuple>
#include <utility>

namespace layoutcheck {
namespace {

// A multiple of any page size.
constexpr std::size_t kRoomStep = std::size_t{1} << 16U;
// A kernel that takes a broadcast tensor for a dense one still stays inside the fence.
constexpr std::size_t kFenceBytes = std::size_t{32} << 20U;

}  // namespace

void keep_freed_pages() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

struct FaultHandler {
  static inline struct sigaction earlier{};

  // On return the instruction runs again: on the open page, or into the earlier handler.
  static void handle(int /*signal*/, siginfo_t* fault, void* /*context*/) {
    const auto* const address = static_cast<std::byte*>(fault->si_addr);
    for (Pages* pages = Pages::newest; pages != nullptr; pages = pages->older_) {
      const std::span closed = pages->closed_;
      if (address < closed.data() || address >= closed.data() + closed.size()) continue;
      const std::size_t start = (address - closed.data()) / pages->step_ * pages->step_;
      if (++pages->touches_ <= pages->most_touches_ &&
          mprotect(&closed[start], pages->step_, PROT_READ | PROT_WRITE) == 0) {
        return;
      }
    }
    sigaction(SIGSEGV, &earlier, nullptr);
    // A signal that was sent, and not caused, does not come again by itself.
    if (fault->si_code <= 0) std::ignore = std::raise(SIGSEGV);
  }

  static void install() {
    struct sigaction ours{};
    ours.sa_sigaction = handle;
    ours.sa_flags = SA_SIGINFO;
    struct sigaction found{};
    sigaction(SIGSEGV, &ours, &found);
    if (found.sa_sigaction != handle) earlier = found;
  }
};

Pages::Pages(std::size_t bytes, int protection) {
  void* const start =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, bytes, MADV_NOHUGEPAGE);
  all_ = room_ = {static_cast<std::byte*>(start), bytes};
  older_ = std::exchange(newest, this);
  FaultHandler::install();
}

Pages::Pages(Fenced fenced)
    : Pages((((fenced.bytes / kRoomStep) + 1) * kRoomStep) + kFenceBytes, PROT_READ | PROT_WRITE) {
  room_ = all_.first(all_.size() - kFenceBytes);
  closed_ = all_.last(step_ = kFenceBytes);
  mprotect(closed_.data(), closed_.size(), PROT_NONE);
}

Pages::Pages(Sparse sparse) : Pages(sparse.bytes, PROT_READ) {
  closed_ = all_;
  step_ = getpagesize();
  most_touches_ = sparse.most_pages;
}

Pages::~Pages() {
  Pages** link = &newest;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
  munmap(all_.data(), all_.size());
}

bool Pages::close_fence() {
  if (touches_.exchange(0) == 0) return false;
  madvise(closed_.data(), closed_.size(), MADV_DONTNEED);
  mprotect(closed_.data(), closed_.size(), PROT_NONE);
  return true;
}

}  // namespace layoutcheck

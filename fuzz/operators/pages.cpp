#include "fuzz/operators/pages.h"

#include <malloc.h>
#include <sys/mman.h>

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

Pages::Pages(std::size_t bytes) {
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, bytes, MADV_NOHUGEPAGE);
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

Pages::~Pages() { munmap(bytes_.data(), bytes_.size()); }

struct FaultHandler {
  static inline struct sigaction earlier{};

  // On return the instruction runs again: through the open fence, or into the earlier handler.
  static void handle(int /*signal*/, siginfo_t* fault, void* /*context*/) {
    const auto* const address = static_cast<std::byte*>(fault->si_addr);
    for (FencedPages* pages = FencedPages::newest; pages != nullptr; pages = pages->older_) {
      const std::span fence = pages->fence();
      if (address < fence.data() || address >= fence.data() + fence.size()) continue;
      pages->is_open_ = true;
      if (mprotect(fence.data(), fence.size(), PROT_READ | PROT_WRITE) == 0) return;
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

FencedPages::FencedPages(std::size_t bytes)
    : pages_((((bytes / kRoomStep) + 1) * kRoomStep) + kFenceBytes),
      older_(std::exchange(newest, this)) {
  FaultHandler::install();
  close();
}

FencedPages::~FencedPages() {
  FencedPages** link = &newest;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

std::span<std::byte> FencedPages::room() const {
  return pages_.bytes().first(pages_.bytes().size() - kFenceBytes);
}

std::span<std::byte> FencedPages::fence() const { return pages_.bytes().last(kFenceBytes); }

bool FencedPages::close() {
  if (!is_open_.exchange(false)) return false;
  madvise(fence().data(), kFenceBytes, MADV_DONTNEED);
  mprotect(fence().data(), kFenceBytes, PROT_NONE);
  return true;
}

}  // namespace layoutcheck

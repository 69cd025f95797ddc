#include "reference/new_memory.h"

#include <ATen/core/Tensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "reference/aten.h"

namespace layoutcheck::reference {
namespace {

constexpr std::size_t kLargestAllocation = std::size_t{256} << 20U;

// Guard bytes follow each block, so that an overrun fails its own call and not some later one.
class FillingAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t nbytes) override {
    TORCH_CHECK(nbytes <= kLargestAllocation, "the call allocates more than 256 MiB at once");
    if (nbytes == 0) return {nullptr, nullptr, release, at::kCPU};
    // Aligning by hand is much faster than `posix_memalign`, which splits the heap.
    std::size_t room = c10::gAlignment + nbytes + kGuardBytes;
    auto* const block = static_cast<Header*>(std::malloc(sizeof(Header) + room));
    TORCH_CHECK(block != nullptr, "there is no memory for the call");
    void* data = block + 1;
    std::align(c10::gAlignment, nbytes + kGuardBytes, data, room);
    new (static_cast<Header*>(data) - 1) Header{block, nbytes, static_cast<unsigned char>(filler)};
    std::memset(data, filler, nbytes + kGuardBytes);
    return {data, data, release, at::kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, std::size_t count) const override {
    default_copy_data(to, from, count);
  }

  int filler = 0;

 private:
  static constexpr std::size_t kGuardBytes = 256;

  struct Header {
    void* block;
    std::size_t nbytes;
    unsigned char filler;
  };

  static void release(void* data) {
    if (data == nullptr) return;
    Header* const header = static_cast<Header*>(data) - 1;
    const std::span guard(static_cast<unsigned char*>(data) + header->nbytes, kGuardBytes);
    if (guard[0] != header->filler || std::memcmp(guard.data(), &guard[1], kGuardBytes - 1) != 0) {
      std::fputs("heap overflow: the operator wrote past the end of a tensor that it allocated\n",
                 stderr);
      std::abort();
    }
    // An operator that reads a tensor after freeing it then gives a wrong result every time.
    std::memset(data, header->filler, header->nbytes);
    std::free(header->block);
  }
};

FillingAllocator& filling_allocator() {
  static auto* const allocator = new FillingAllocator;  // ATen may use it until the process ends.
  return *allocator;
}

// CUDA's kernels ask their caching allocator directly, so it cannot be replaced, and it hands back
// the block that holds the last right answer. But it tells the profiler of each block that it
// gives.
class FillingProfiler final : public c10::MemoryReportingInfoBase {
 public:
  FillingProfiler(int filler, c10::Device device) : filler_(filler), device_(device) {}

  bool memoryProfilingEnabled() const override { return true; }
  void reportMemoryUsage(void* data, std::int64_t nbytes, std::size_t, std::size_t,
                         c10::Device device) override {
    // A block that is freed has a negative size.
    if (nbytes <= 0 || device.type() != device_.type()) return;
    const at::Tensor block = over_memory(data, nbytes, at::kByte, device);
    block.unsafeGetTensorImpl()->set_sizes_contiguous({nbytes});
    block.fill_(filler_);
  }

 private:
  int filler_;
  c10::Device device_;
};

}  // namespace

void use_filling_allocator() { c10::SetCPUAllocator(&filling_allocator(), 100); }

FilledMemory::FilledMemory(int filler, std::optional<c10::Device> staged_on) {
  filling_allocator().filler = filler;
  if (!staged_on) return;
  watch_.emplace(c10::DebugInfoKind::PROFILER_STATE,
                 std::make_shared<FillingProfiler>(filler, *staged_on));
}

}  // namespace layoutcheck::reference

#include "fuzz/adapters/abort_trap.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

// ExecuTorch is often built without exceptions, and unwinding is slow, so an abort leaves by
// longjmp. That runs no destructor. To stay in bounded memory, operator new keeps a list of the
// blocks that a trapped call takes, and those still on it after the case are freed.

namespace {

struct alignas(std::max_align_t) BlockHeader {
  BlockHeader* previous;
  BlockHeader* next;
};

constinit BlockHeader trapped_blocks{&trapped_blocks, &trapped_blocks};
thread_local bool in_trap = false;  // Only the thread that made the call can jump out of it.
bool has_aborted = false;
std::jmp_buf way_out;
std::array<char, 256> last_message{};

void release(BlockHeader* block) {
  block->previous->next = block->next;
  block->next->previous = block->previous;
  std::free(block);
}

}  // namespace

void* operator new(std::size_t size) {
  auto* const block = size < PTRDIFF_MAX
                          ? static_cast<BlockHeader*>(std::malloc(sizeof(BlockHeader) + size))
                          : nullptr;
  if (block == nullptr) throw std::bad_alloc();
  *block = in_trap ? BlockHeader{&trapped_blocks, trapped_blocks.next} : BlockHeader{block, block};
  block->previous->next = block->next->previous = block;
  return block + 1;
}

void operator delete(void* data) noexcept {
  if (data != nullptr) release(static_cast<BlockHeader*>(data) - 1);
}

void operator delete(void* data, std::size_t) noexcept { operator delete(data); }

namespace layoutcheck {

// The first failed check names the cause. Those after it only pass the failure on.
void keep_log_message(std::string_view message, bool is_fatal) {
  if (!is_fatal && last_message[0] != '\0') return;
  // These endings lead into a message that is not kept.
  for (const std::string_view ending : {": ", ", but got"}) {
    if (message.ends_with(ending)) message.remove_suffix(ending.size());
  }
  last_message[message.copy(last_message.data(), last_message.size() - 1)] = '\0';
}

void leave_trapped_call() {
  if (in_trap) std::longjmp(way_out, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
  std::fprintf(stderr, "the library aborted outside a call: %s\n", last_message.data());
  std::abort();
}

std::optional<std::string> run_trapped(const std::function<void()>& call) {
  forget_log_message();
  if (setjmp(way_out) != 0) {  // NOLINT(modernize-avoid-setjmp-longjmp)
    in_trap = false;
    has_aborted = true;
    return last_message.data();
  }
  in_trap = true;
  call();
  in_trap = false;
  return std::nullopt;
}

const char* last_log_message() { return last_message.data(); }

void forget_log_message() { last_message[0] = '\0'; }

void keep_abandoned_memory() {
  has_aborted = false;
  free_abandoned_memory();
}

void free_abandoned_memory() {
  // After calls that returned, what is left is ExecuTorch's to keep, and only comes off the list.
  const bool is_abandoned = std::exchange(has_aborted, false);
  BlockHeader* block = std::exchange(trapped_blocks, {&trapped_blocks, &trapped_blocks}).next;
  while (block != &trapped_blocks) {
    BlockHeader* const taken = std::exchange(block, block->next);
    if (is_abandoned) {
      std::free(taken);
    } else {
      *taken = {taken, taken};
    }
  }
}

}  // namespace layoutcheck

// Memory for the tensors that cannot lie among the others.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace layoutcheck {

/// Has `malloc` keep the large blocks that are freed. Taking new pages for each large call would
/// cost as much as the call.
void keep_freed_pages();

/// Zeroed memory, of which a part is closed until it is touched. A touch opens it, so that the call
/// goes on and costs no new process. The constructors throw `std::bad_alloc`.
class Pages {
 public:
  /// At least this many bytes, which end at a fence that cannot be read.
  struct Fenced {
    std::size_t bytes;
  };
  /// It takes room only where it is written. A write to more pages than these is a crash, since a
  /// loop that runs away would otherwise fill the machine's memory.
  struct Sparse {
    std::size_t bytes;
    std::size_t most_pages;
  };

  explicit Pages(Fenced fenced);
  explicit Pages(Sparse sparse);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  /// All but a fence.
  std::span<std::byte> room() const { return room_; }

  /// Closes the fence again, and returns whether it had been touched.
  bool close_fence();

 private:
  friend struct FaultHandler;

  explicit Pages(std::size_t bytes, int protection);

  std::span<std::byte> all_;
  std::span<std::byte> room_;
  std::span<std::byte> closed_;
  std::size_t step_ = 0;  // How much one touch opens.
  std::size_t most_touches_ = SIZE_MAX;
  std::atomic<std::size_t> touches_ = 0;
  Pages* older_ = nullptr;  // The fault handler walks this list.
  static inline Pages* newest = nullptr;
};

}  // namespace layoutcheck

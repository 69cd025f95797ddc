// Memory for the tensors that cannot lie among the others.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>

namespace layoutcheck {

/// Has `malloc` keep the large blocks that are freed. Taking new pages for each large call would
/// cost as much as the call.
void keep_freed_pages();

/// Zeroed memory that takes room only where it is written.
class Pages {
 public:
  /// Throws `std::bad_alloc`.
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

/// Memory that ends at unreadable pages, its fence. Touching the fence opens it, so that the call
/// goes on and costs no new process.
class FencedPages {
 public:
  /// It has room for at least this many bytes.
  explicit FencedPages(std::size_t bytes);
  FencedPages(const FencedPages&) = delete;
  FencedPages& operator=(const FencedPages&) = delete;
  ~FencedPages();

  std::span<std::byte> room() const;

  /// Closes the fence, and returns whether it had been touched.
  bool close();

 private:
  std::span<std::byte> fence() const;

  Pages pages_;
  std::atomic<bool> is_open_ = true;
  FencedPages* older_;  // The fault handler walks this list.
  static inline FencedPages* newest = nullptr;

  friend struct FaultHandler;
};

}  // namespace layoutcheck

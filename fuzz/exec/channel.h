#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "fuzz/exec/descriptor.h"

namespace layoutcheck {

/// Memory that a parent shares with a child that is one of our own programs. The child's stdin and
/// stdout then carry only a newline each way, to say that a window of cases is ready or is done.
class Channel {
 public:
  /// The descriptor on which a child is offered a channel.
  static constexpr int kDescriptor = 3;
  /// Either side ends a window once it has written this much, so that the memory stays in a cache.
  static constexpr std::size_t kWindowBytes = std::size_t{1} << 20U;

  struct Header {
    std::uint64_t format = 0;
    std::uint64_t input_pipe = 0;  ///< Inodes. A program behind a filter has other pipes.
    std::uint64_t output_pipe = 0;
    std::atomic<std::uint32_t> is_open;      ///< Unset while it is only offered, beside JSON Lines.
    std::atomic<std::uint32_t> is_attached;  ///< The child's answer to the offer.
    std::atomic<std::uint32_t> requests;
    std::atomic<std::uint32_t> done;  ///< The next request is the one that the child has in hand.
    std::atomic<std::uint32_t> is_idle;
  };

  /// The parent's end. Throws `CannotRun`.
  Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// The child's end. Null unless the parent offers one, and has this program's stdin and stdout.
  static std::unique_ptr<Channel> attach();

  /// Prepares it for a new child, and returns the descriptor to give that child.
  int offer(const Pipe& input, const Pipe& output);

  Header& header() { return *reinterpret_cast<Header*>(memory_.data()); }
  std::span<std::byte> requests();
  std::span<std::byte> answers();

 private:
  explicit Channel(Descriptor file);

  Descriptor file_;
  std::span<std::byte> memory_;
};

}  // namespace layoutcheck

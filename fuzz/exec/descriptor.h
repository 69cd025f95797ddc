#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "fuzz/targets/target.h"

namespace layoutcheck {

/// Owns a file descriptor. A closed one is -1, which `poll` skips.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void close() {
    if (is_open()) ::close(std::exchange(number_, -1));
  }
  /// Appends what one read gives, and closes at the end of the input.
  void read_into(std::string& text) {
    std::array<char, 1U << 16U> chunk;
    const ssize_t count = read(number_, chunk.data(), chunk.size());
    if (count > 0) {
      text.append(chunk.data(), count);
    } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
      close();
    }
  }

 private:
  int number_;
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw CannotRun(std::string("no pipe: ") + std::strerror(errno));
    }
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }

  Descriptor read_end;
  Descriptor write_end;
};

}  // namespace layoutcheck
